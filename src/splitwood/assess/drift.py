"""Whether rows are like the training rows. It needs no target."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from splitwood.assess.changes import CHANCE, Change
from splitwood.assess.clusters import Clusters, input_clusters
from splitwood.columns.series import cells_at
from splitwood.data.table import Table
from splitwood.errors import listing
from splitwood.results.profile import ABOVE, BELOW, MISSING, Bins, psi, psi_by_chance
from splitwood.results.result import Result
from splitwood.wording import percent

GROSS = 1.0  # Of the population stability index.
GROSSLY_BEYOND = 0.1  # A share of the rows, outside the training range.
FEWEST_ROWS_TO_JUDGE = 20
MOST_NAMED = 4
MOST_DRAWN = 5000
LEAVES, RISK = "(leaves)", "(risk score)"


@dataclass(frozen=True)
class InputCounts:
    """By input in use, the weights that `Bins.count` gives."""

    bins: dict[int, np.ndarray]
    unseen: dict[int, float] = field(default_factory=dict)  # Part of the missing weight.
    clusters: Clusters | None = None  # In the order of `bins`, if the rows come in groups.

    @staticmethod
    def of(
        result: Result,
        table: Table,
        weight: np.ndarray,
        unseen: dict[int, np.ndarray],
        keys: np.ndarray | None,
    ) -> "InputCounts":
        cells = {j: own for j in result.needed if (own := table.columns[j]) is not None}
        bins = {j: _bins_of(result, j) for j in cells}
        return InputCounts(
            {j: bins[j].count(own, weight) for j, own in cells.items()},
            {j: float(weight[rows].sum()) for j, rows in unseen.items()},
            None if keys is None else input_clusters(bins, table, weight, keys),
        )

    @staticmethod
    def estimated(result: Result, table: Table) -> "InputCounts":
        """From a sample, so as not to slow scoring; from all rows if that holds only gaps."""
        n, bins = table.n_rows, {}
        drawn = np.random.default_rng(0).integers(0, n, MOST_DRAWN) if n > MOST_DRAWN else None
        for j in result.needed:
            cells, count = table.columns[j], _bins_of(result, j).count
            assert cells is not None
            if drawn is None or np.isnan(values := cells_at(cells, drawn)).all():
                bins[j] = count(cells, np.ones(n))
            else:
                bins[j] = count(values, np.full(MOST_DRAWN, n / MOST_DRAWN))
        return InputCounts(bins)

    def __add__(self, other: "InputCounts") -> "InputCounts":
        return InputCounts(
            {j: counts + other.bins[j] for j, counts in self.bins.items()},
            {j: self.unseen.get(j, 0) + other.unseen.get(j, 0) for j in self.bins},
            self.clusters and other.clusters and self.clusters + other.clusters,
        )


def _bins_of(result: Result, j: int) -> Bins:
    """Without a profile, all that can be counted is the gaps."""
    inputs = result.profile.inputs if result.profile else {}
    return inputs.get(result.schema.columns[j].name, Bins())


class Drift:
    """Rows against the training rows.

    A model with priors may meet rows that are mixed as its training rows were, or as its priors
    say. They are compared with whichever of the two is nearer.
    """

    def __init__(
        self,
        result: Result,
        counts: InputCounts,
        n_rows: float,
        chance: float = CHANCE,
        under_priors: bool | None = None,
    ) -> None:
        self.result, self.counts, self.n_rows = result, counts, n_rows
        self._chance = chance / (len(counts.bins) + 1)
        profile, names, clusters = result.profile, result.schema.names, counts.clusters
        tree = result.predictor.single_tree
        without_profile = float(tree.weight[0]) if tree else n_rows
        # By input, the independent rows in training and here.
        self._sizes = {
            j: (
                profile.rows_for(names[j]) if profile else without_profile,
                n_rows / (clusters.design_effect(i) if clusters else 1),
            )
            for i, j in enumerate(counts.bins)
        }
        if under_priors is None:
            distances = [
                sum(s.size for j in counts.bins if (s := self._input_shift(j, weighted)))
                for weighted in (False, True)[: 1 + result.target.checks.has_priors]
            ]
            under_priors = distances[-1] < distances[0]
        self.under_priors = under_priors

    def _shift(self, expected: np.ndarray, counts: np.ndarray, then: float, now: float) -> Change:
        """`then` and `now` are the independent rows in training and here."""
        actual = counts / counts.sum()
        n_bins = int(np.count_nonzero(expected + actual))
        by_chance = psi_by_chance(n_bins, then, now, self._chance)
        return Change(psi(expected, actual, then, now), by_chance)

    def shifts(self, predictions: np.ndarray | None) -> dict[str, Change]:
        """Of the predictions, then of each input in use. Their size is the stability index."""
        names = self.result.schema.names
        every = [(names[j], self._input_shift(j, self.under_priors)) for j in self.counts.bins]
        return {name: own for name, own in [self._of_predictions(predictions), *every] if own}

    def _input_shift(self, j: int, under_priors: bool) -> Change | None:
        expected = _shares(_bins_of(self.result, j), under_priors)
        counts = self.counts.bins[j][:BELOW]
        return self._shift(expected, counts, *self._sizes[j]) if len(expected) else None

    def _of_predictions(self, counts: np.ndarray | None) -> tuple[str, Change | None]:
        """`counts` are by node for a tree, and else by the bins of the risk score."""
        tree, profile = self.result.predictor.single_tree, self.result.profile
        if counts is None:
            return RISK, None
        # Predictions are as unsure as the least sure of the inputs behind them.
        then = min((own[0] for own in self._sizes.values()), default=self.n_rows)
        now = min((own[1] for own in self._sizes.values()), default=self.n_rows)
        if tree:
            weight = (tree.training_sums.weight if self.under_priors else tree.weight)[tree.leaves]
            return LEAVES, self._shift(weight / weight.sum(), counts[tree.leaves], then, now)
        assert profile and profile.risk
        expected = _shares(profile.risk, self.under_priors)
        return RISK, self._shift(expected, counts[:BELOW], then, now)

    def rows(self) -> list[dict[str, Any]]:
        """A row of the table for each input in use, the most shifted first."""
        return sorted(map(self._row, self.counts.bins), key=lambda row: -(row["psi"] or 0))

    def _row(self, j: int) -> dict[str, Any]:
        column, bins = self.result.schema.columns[j], _bins_of(self.result, j)
        counts, shift = self.counts.bins[j], self._input_shift(j, self.under_priors)
        total = counts[:BELOW].sum()
        shares, unseen = (counts / total).tolist(), float(self.counts.unseen.get(j, 0) / total)
        return {
            "input": column.name,
            "psi": shift and shift.size,
            "shift": shift and shift.level,
            "training_missing": shift and float(_shares(bins, self.under_priors)[-1]),
            "missing": max(shares[MISSING] - unseen, 0.0),
            "unseen": None if column.levels is None else unseen,
            "below_range": bins.range and shares[BELOW],
            "above_range": bins.range and shares[ABOVE],
        }

    def notice(self) -> str | None:
        """One message for all the inputs that are grossly unlike training."""
        if self.n_rows < FEWEST_ROWS_TO_JUDGE:
            return None
        names, parts = self.result.schema.names, []
        empty = [j for j, counts in self.counts.bins.items() if not counts[:MISSING].any()]
        if empty:
            absent = listing(names[j] for j in empty)
            parts.append(f"No row has a value for {absent}, which the model uses.")
        faults = {j: self._gross_fault(j) for j in self.counts.bins if j not in empty}
        if odd := [f"{names[j]!r} ({fault})" for j, fault in faults.items() if fault]:
            more = f" and {len(odd) - MOST_NAMED:,} more" if len(odd) > MOST_NAMED else ""
            parts.append(
                f"These rows are far from training in {', '.join(odd[:MOST_NAMED])}{more}."
            )
        advice = "Check their units and codes; `evaluate` shows the drift."
        return " ".join([*parts, advice]) if parts else None

    def _gross_fault(self, j: int) -> str:
        if not (profile := self.result.profile):
            return ""
        counts, shift = self.counts.bins[j], self._input_shift(j, self.under_priors)
        beyond = counts[BELOW:].sum() / counts[:BELOW].sum()
        if beyond >= max(GROSSLY_BEYOND, FEWEST_ROWS_TO_JUDGE / 2 / min(self.n_rows, profile.rows)):
            return f"{percent(beyond)} beyond its range"
        is_gross = shift and shift.size >= max(GROSS, shift.by_chance)
        return f"stability index {shift.size:.1f}" if shift and is_gross else ""


def _shares(bins: Bins, under_priors: bool) -> np.ndarray:
    return np.array((under_priors and bins.shares_under_priors) or bins.shares)
