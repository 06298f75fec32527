"""Tables down the ranking of rows by their risk scores."""

import numpy as np

from splitwood.assess.tables import Columns
from splitwood.targets.checks import Band, Checks, Rates
from splitwood.targets.totals import Counting, Ranked, Ranking, effective_rows, ratio
from splitwood.tolerances import NEAR

N_BANDS = 10
MOST_CUTOFFS = 1000
EDGES = np.arange(N_BANDS + 1) / N_BANDS


def _up_to_edges(base: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Running totals by tenth of the base. Rows that tie at an edge are shared in proportion."""
    reached = np.append(0, base.cumsum())
    return np.interp(EDGES, reached / reached[-1], np.append(0, sums.cumsum()))


class Tenths:
    """All the rows, then each tenth by score, in the order of the ranking."""

    def __init__(
        self,
        ranking: Ranking,
        checks: Checks,
        scale: float,
        counting: Counting,
        training: tuple[float, np.ndarray],
        whole: "Tenths | None" = None,
    ) -> None:
        """`training` has the number of training rows, and their sums."""
        sums, self.checks, (n_training, self._usual) = checks.by_score(ranking), checks, training
        n_training *= checks.honest_share or 1
        factors = checks.factors(sums[:, :, 0].sum(axis=0))
        weighted = (sums if factors is None else sums * factors[:, None]).sum(axis=1).T

        def banded(columns: np.ndarray) -> Band:
            running = (_up_to_edges(weighted[1], column * scale) for column in columns)
            return Band(*(np.append(own[-1], np.diff(own)) for own in running))

        self.band: Band = banded(weighted)
        self.as_sampled = banded(sums.sum(axis=1).T)
        weight, squares = self.as_sampled.rows, self.as_sampled.squared_weight * scale
        # The scores are estimates too, so the effective number of rows is reduced.
        rows = effective_rows(weight, squares, counting)
        self.rows = rows * n_training / (n_training + rows[0])
        self.score = self.band.expected / self.band.base
        self.rate = self.band.amount / self.band.base
        if whole:  # A group may happen to lack large values, so it varies at least as the whole.
            least = whole.band.squares / whole.band.base * self.band.base
            self.band = self.band._replace(squares=np.maximum(self.band.squares, least))

    def rates(self, tail: float) -> Rates:
        return self.checks.band_rates(self.band, self.as_sampled, self.rows, tail, self._usual)


def gains_table(ranked: Ranked, checks: Checks) -> Columns:
    rows, base, amount, expected = (_up_to_edges(ranked.base, sums) for sums in ranked[1:])
    ends = ranked.base.cumsum() / ranked.base.sum()
    rate, so_far = np.diff(amount) / np.diff(base), amount[1:] / base[1:]
    extremes = ranked.risk[np.searchsorted(ends, [EDGES[:-1] + NEAR, EDGES[1:] - NEAR])]
    columns = {
        "decile": np.arange(N_BANDS) + 1,
        "rows": np.diff(rows),
        **checks.total_columns(np.diff(base), np.diff(amount)),
        "highest": extremes.max(axis=0),
        "lowest": extremes.min(axis=0),
        "predicted": np.diff(expected) / np.diff(base),
        checks.rate_name: rate,
        "lift": ratio(rate, so_far[-1]),
        checks.share_name: ratio(np.diff(amount), amount[-1]),
        f"cumulative_{checks.rate_name}": so_far,
        "cumulative_lift": ratio(so_far, so_far[-1]),
        f"cumulative_{checks.share_name}": ratio(amount[1:], amount[-1]),
    }
    ratios = () if checks.has_lift else ("lift", checks.share_name)
    return {name: own.tolist() for name, own in columns.items() if not name.endswith(ratios)}


def cutoffs_table(ranked: Ranked, checks: Checks) -> Columns:
    """For each threshold, the rows down the ranking as far as that score."""
    base = ranked.base.cumsum()
    selected = base / base[-1]
    columns = {"threshold": ranked.risk, "rows": ranked.rows.cumsum(), "selected": selected}
    columns |= checks.total_columns(base, ranked.amount.cumsum())
    columns |= checks.cutoff_columns(base, ranked.amount.cumsum())
    marks = checks.cutoff_marks(columns)
    kept = np.union1d(spread(selected, MOST_CUTOFFS), list(marks.values())).astype(int)
    table = {name: column[kept].tolist() for name, column in columns.items()}
    if marks:
        table["note"] = [", ".join(n for n, at in marks.items() if at == i) or None for i in kept]
    return table


def spread(selected: np.ndarray, most: int) -> np.ndarray:
    """The positions of all these rising shares or, if too many, of the first at each even step."""
    if len(selected) <= most:
        return np.arange(len(selected))
    return np.unique(np.searchsorted(selected, np.arange(1, most + 1) / most - NEAR))
