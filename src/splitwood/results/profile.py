"""How the inputs were distributed in training, and how far other rows are from that."""

import math
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from splitwood.columns.column import Column
from splitwood.columns.series import Cells, Sparse, cells_at
from splitwood.data.dataset import Sample
from splitwood.data.schema import Schema
from splitwood.data.sketch import Sketch, stored
from splitwood.errors import require
from splitwood.grow.binning import Binning, roundest
from splitwood.grow.rows._lists import MAX_SLOTS, Block
from splitwood.grow.rows.lists import inputs_with_gaps, sorted_entries, weigh_values
from splitwood.results._deciles import Deciles
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.policy import grades_of
from splitwood.trees.score_bands import sums_by_score

N_BINS = 10
MOST_BANDS, ROWS_A_BAND = 100, 10
MOST_LEVELS = 20
MISSING, BELOW, ABOVE = -3, -2, -1  # The last entries of `Bins.count`.


class Bins(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Numbers by the `cuts` that they are at most; or the commonest `levels`, then all others."""

    cuts: list[float] = []
    levels: list[int] = []
    range: tuple[float, float] | None = None
    shares: list[float] = []  # Of each bin, then of missing values.
    shares_under_priors: list[float] = []

    @property
    def size(self) -> int:
        return len(self.cuts) + len(self.levels) + 1

    def places(self, values: np.ndarray) -> np.ndarray:
        """Each value's bin. Missing values come after the last."""
        if self.levels:
            places = np.full(max(self.levels) + 2, len(self.levels))
            places[self.levels] = np.arange(len(self.levels))
            bins = places[np.fmin(values, len(places) - 1).astype(np.intp)]
        else:
            bins = np.zeros(len(values), np.uint8)
            for cut in self.cuts:  # For so few, this is quicker than a search.
                bins += values > cut
        bins[np.isnan(values)] = self.size
        return bins

    def count(self, cells: Cells, weight: np.ndarray) -> np.ndarray:
        """The weight in each bin, then that missing, and that below and above the range."""
        (values, weight), (low, high) = stored(cells, weight), self.range or (-math.inf, math.inf)
        beyond = weight[values < low].sum(), weight[values > high].sum()
        return np.append(np.bincount(self.places(values), weight, self.size + 1), beyond)


class ScoreBands(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The training rows in narrow bands of their scores, from which grades are made."""

    bounds: list[float]
    scores: list[float]  # The mean of each band.
    sums: list[list[float]]


class Profile(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    rows: float  # The number of independent rows that would tell as much.
    inputs: dict[str, Bins]
    risk: Bins | None = None  # For a model that is not one tree; a tree has its leaves.
    # For a boosted model, the training rows by segment, since its trials saw them reweighted.
    segments: list[list[float]] = []
    bands: ScoreBands | None = None  # If a row's score is not just that of one leaf.
    group: str | None = None  # The column that kept rows together; `evaluate` looks for it.
    # By column, the factor by which groups raise the variance of its mean bin or outcome.
    design_effects: dict[str, float] = {}

    def rows_for(self, name: str) -> float:
        """The independent rows that a column is worth. One that the fit did not use counts as
        the least sure."""
        effects = self.design_effects
        return self.rows / effects.get(name, max(effects.values(), default=1))

    def of_inputs(self, names: Iterable[str]) -> "Profile":
        kept = set(names)
        inputs = {name: bins for name, bins in self.inputs.items() if name in kept}
        return msgspec.structs.replace(self, inputs=inputs)

    def check(self, schema: Schema) -> None:
        levels = {column.name: len(column.levels or ()) for column in schema.columns}
        require(self.rows > 0 and self.inputs.keys() <= levels.keys(), "its profile is not its own")
        require(min(self.design_effects.values(), default=1) >= 1, "a design effect is below 1")
        every = [(bins, levels[name]) for name, bins in self.inputs.items()]
        for bins, n_levels in every + ([(self.risk, 0)] if self.risk else []):
            require(
                len(bins.shares) == bins.size + 1 <= MOST_LEVELS + 2
                and len(bins.shares_under_priors) in (0, len(bins.shares))
                and all(0 <= share <= 1 for share in (*bins.shares, *bins.shares_under_priors))
                and all(0 <= level < n_levels for level in bins.levels)
                and not (bins.cuts and n_levels),
                "the bins of its profile do not fit their input",
            )


def profile_of(
    sample: Sample,
    inputs: list[int],
    n_independent: float,
    lists: Sequence[Block] = (),
) -> Profile:
    """The sample's sorted `lists`, if they are at hand, save sorting it again."""
    weight, weights = sample.weight, _weights(sample)
    entries, weighed = sorted_entries(lists), [weigh_values(lists, own) for own in weights]
    counted = np.arange(len(weight) + 1.0)
    even = [counted if own.min() == own.max() else None for own in weights]

    def of_input(j: int) -> Bins:
        cells, column = sample.table.columns[j], sample.schema.columns[j]
        assert cells is not None
        if j in weighed[0]:
            values = np.append(cells_at(cells, weighed[0][j][0]), np.nan)
            return bins_of(column, values, [own[j][1] for own in weighed])
        if j not in entries or isinstance(cells, Sparse) or column.levels is not None:
            values = stored(cells, weight)[0]
            return bins_of(column, values, [stored(cells, own)[1] for own in weights])
        order = entries[j].view(np.int64)
        running = zip(weights, even, strict=True)
        return _deciles(cells, order, [_running(w, order) if r is None else r for w, r in running])

    names = [sample.schema.columns[j].name for j in inputs]
    return Profile(n_independent, dict(zip(names, map(of_input, inputs), strict=True)))


def with_risk(profile: Profile, training: Outcomes, class_weight: np.ndarray) -> Profile:
    checks, weights = training.target.checks, [training.weight]
    if checks.has_priors:
        weights.append(training.weight * class_weight[training.y])
    bins = _decile_bins(checks.risk(training.value), weights)
    return msgspec.structs.replace(profile, risk=bins)


def with_bands(profile: Profile, training: Outcomes | None) -> Profile:
    """A changed tree has other scores, so without its `training` outcomes it has no bands."""
    has_bands = training and training.target.checks.has_one_rate
    return msgspec.structs.replace(
        profile, bands=_score_bands(training) if training and has_bands else None
    )


def _score_bands(training: Outcomes) -> ScoreBands:
    checks = training.target.checks
    ranked = checks.ranked(checks.totals(training, with_ranking=True))
    score, base = ranked.risk[:: -checks.direction], ranked.base[:: -checks.direction]
    binning = Binning(int(np.clip(len(training.y) // ROWS_A_BAND, 2, MOST_BANDS)), rounds=True)
    edges = binning.edges_of(Column("score", "interval", "number"), Sketch.of_sorted(score, base))
    bounds = edges.cuts if edges else roundest(score[:-1], score[1:], score[1:], score)
    band = grades_of(score, tuple(bounds))
    kept, band = np.unique(band, return_inverse=True)
    bounds, means = bounds[kept[1:] - 1], np.bincount(band, base * score) / np.bincount(band, base)
    sums = sums_by_score(training, bounds, means)
    return ScoreBands(bounds.tolist(), means.tolist(), sums.tolist())


def _weights(sample: Sample) -> list[np.ndarray]:
    """As sampled, then under the priors if there are any."""
    target = sample.target
    if not target.checks.has_priors:
        return [sample.weight]
    factors = np.append(target.objective.class_weight(sample), 1)
    return [sample.weight, sample.weight * factors[target.class_codes(sample.y)]]


def bins_of(column: Column, values: np.ndarray, weights: list[np.ndarray]) -> Bins:
    return (_decile_bins if column.levels is None else _level_bins)(values, weights)


def with_gaps_marked(sample: Sample, lists: Sequence[Block]) -> Schema:
    """The schema, saying which inputs have a value in every one of these rows."""
    columns, gaps = list(sample.schema.columns), inputs_with_gaps(lists, sample.weight)
    for j in sample.table.inputs:
        if j not in gaps:
            columns[j] = msgspec.structs.replace(columns[j], has_gaps=False)
    return sample.schema.with_columns(tuple(columns))


def _level_bins(values: np.ndarray, weights: list[np.ndarray]) -> Bins:
    codes = np.fmax(values + 1, 0).astype(np.intp)  # Missing values first.
    totals = [np.bincount(codes, weight) for weight in weights]
    commonest = np.argsort(-totals[0][1:], kind="stable")[:MOST_LEVELS] + 1
    kept = np.sort(commonest[totals[0][commonest] > 0])
    counts = (np.array([*t[kept], np.delete(t, [0, *kept]).sum(), t[0]]) for t in totals)
    return Bins([], (kept - 1).tolist(), None, *((own / own.sum()).tolist() for own in counts))


def _decile_bins(values: np.ndarray, weights: list[np.ndarray]) -> Bins:
    order = np.argsort(values).astype(np.int64, copy=False)
    return _deciles(values, order, [_running(weight, order) for weight in weights])


def _deciles(values: np.ndarray, order: np.ndarray, running: list[np.ndarray]) -> Bins:
    found = Deciles(np.asarray(values, float), order, running[0], N_BINS)
    ends = (own[found.bounds] / own[-1] for own in running)
    return Bins(found.cuts, [], found.extremes, *((e[1:] - e[:-1]).tolist() for e in ends))


def _running(weight: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The weight before each place in an order of rows or of entries."""
    return np.append(0, weight[order & MAX_SLOTS].cumsum())


def psi(expected: np.ndarray, actual: np.ndarray, n_expected: float, n_actual: float) -> float:
    """The population stability index of two sets of shares. An empty bin counts as half a row."""
    used = (expected > 0) | (actual > 0)
    expected, actual = expected[used], actual[used]
    first = np.where(expected > 0, expected, np.minimum(0.5 / n_expected, actual))
    second = np.where(actual > 0, actual, np.minimum(0.5 / n_actual, expected))
    return float(((second - first) * np.log(second / first)).sum())


def psi_by_chance(n_bins: int, n_expected: float, n_actual: float, chance: float) -> float:
    """What two samples of one population pass with at most this chance. Their index is a scaled
    chi-square, here bounded as by Laurent and Massart (2000)."""
    df, surprise = max(n_bins - 1, 1), -math.log(chance)
    return (df + 2 * math.sqrt(df * surprise) + 2 * surprise) * (1 / n_expected + 1 / n_actual)
