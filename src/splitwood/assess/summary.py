"""A batch of rows boiled down to what checking a model needs.

Summaries add up, in any order, and do not grow with the rows. So a file is checked a batch at a
time, and partitions can be summarised where they lie.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from splitwood.assess.balance import Balance
from splitwood.assess.clusters import Clusters, outcome_clusters
from splitwood.assess.drift import InputCounts
from splitwood.assess.grades import training_grades
from splitwood.assess.segments import Segments, segments_of
from splitwood.columns.frames import Frame, as_frame, as_series
from splitwood.columns.series import Series, cells_at, dense
from splitwood.data.dataset import Sample, read_weights
from splitwood.data.dependence import group_numbers
from splitwood.data.hashing import hash_cells
from splitwood.data.outcomes import check_aligned, read_outcomes
from splitwood.data.table import Table, Unseen, encode, locate
from splitwood.errors import SplitwoodError, listing
from splitwood.results.result import Result
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.policy import grades_of
from splitwood.targets.totals import Counting, Ranking, Totals, effective_rows
from splitwood.trees.score_bands import sums_by_score

MOST_GROUPS = 240

Group = str | float | None  # A level, a month, a number, or missing.


@dataclass(frozen=True)
class Batch:
    table: Table
    weight: np.ndarray
    sample: Sample | None = None  # The rows that have a target.
    unseen: dict[int, np.ndarray] = field(default_factory=dict)  # Where an input has a new level.
    # The training rows among them. They are kept out of `sample`, unless it holds no others.
    is_seen: np.ndarray | None = None
    keys: np.ndarray | None = None  # A hash of each row's group.
    balance: Balance | None = None  # Of an experiment.

    def only(self, rows: np.ndarray) -> "Batch":
        columns = [None if cells is None else cells_at(cells, rows) for cells in self.table.columns]
        table, sample = Table(self.table.schema, columns, len(rows)), self.sample
        sample = sample and Sample(table, sample.y[rows], sample.weight[rows])
        unseen = {j: is_new[rows] for j, is_new in self.unseen.items()}
        is_seen = None if self.is_seen is None else self.is_seen[rows]
        keys = None if self.keys is None else self.keys[rows]
        return Batch(table, self.weight[rows], sample, unseen, is_seen, keys)


def read_batch(
    result: Result,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    counter: Unseen | None = None,
    any_classes: bool = False,
) -> Batch:
    check_aligned(X=X, y=y, sample_weight=sample_weight)
    frame, schema = as_frame(X), result.schema
    table = encode(frame, schema, result.needed, counter)
    weight, sample, unseen = read_weights(sample_weight, table.n_rows), None, {}
    for j, position in locate(frame, schema, result.needed).items():
        if schema.columns[j].levels and (is_gap := np.isnan(dense(table.columns[j]))).any():
            unseen[j] = is_gap & ~np.isnan(frame.series(position).values)
    if y is not None:
        target = read_outcomes(frame, y, schema.target, table.n_rows)
        if (known := weight * ~np.isnan(target.values)).any():
            sample = Sample(table, schema.target.encode(target, known, any_classes), known)
            _refuse_third_class(target, sample)
    keys = read_groups(frame, groups)
    is_experiment = schema.target.checks.honest_share
    balance = Balance.of(result.tree, frame, sample, keys) if sample and is_experiment else None
    batch = Batch(table, weight, sample, unseen, keys=keys, balance=balance)
    if not sample or not (is_seen := _are_seen(result, frame, sample)).any():
        return batch
    fresh = sample.weighted(sample.weight * ~is_seen)
    return replace(batch, sample=fresh if len(fresh.rows) else sample, is_seen=is_seen)


def _refuse_third_class(outcomes: Series, sample: Sample) -> None:
    """Every statistic of the event would count such a row as one without the event."""
    if sample.n_classes == 2 and len(rows := sample.rows[sample.y[sample.rows] == 2]):
        outcomes = outcomes.labelled()
        others = [outcomes.texts()[int(code)] for code in np.unique(outcomes.values[rows])]
        raise SplitwoodError(
            f"{outcomes.name!r} has {listing(others)}, but the model knows only "
            f"{listing(sample.target.labels)}. If those outcomes are not yet known, make them "
            "blank or leave their rows out."
        )


def fitted_group(names: Sequence[str] | None, *results: Result | None) -> str | None:
    """The column among these that grouped the rows of a fit, if any."""
    fitted = [own.profile.group for own in results if own and own.profile and own.profile.group]
    return next((name for name in fitted if name in (names or ())), None)


def read_groups(frame: Frame, groups: Any) -> np.ndarray | None:
    """A hash of each row's group. `groups` are labels, or the name of a column."""
    if groups is None:
        return None
    keys = hash_cells(group_numbers(frame.column(groups) if isinstance(groups, str) else groups), 0)
    if len(keys) != frame.n_rows:
        raise SplitwoodError(f"X has {frame.n_rows:,} rows but groups has {len(keys):,}.")
    return keys


def _are_seen(result: Result, frame: Frame, sample: Sample) -> np.ndarray:
    is_seen = np.zeros(frame.n_rows, bool)
    if result.seen:
        with suppress(SplitwoodError):  # Rows that lack an unused input are still good to test.
            table = encode(frame, result.schema, result.schema.read_columns, Unseen())
            is_seen[result.seen.among(replace(sample, table=table))] = True
    return is_seen


class _Additive:
    """Adds field by field. A field that is None on one side is the other's."""

    def __add__(self: Any, other: Any) -> Any:
        pairs = ((getattr(self, f.name), getattr(other, f.name)) for f in fields(self))
        return type(self)(*(a if b is None else b if a is None else a + b for a, b in pairs))


@dataclass(frozen=True)
class Size(_Additive):
    rows: int
    weight: float
    squared_weight: float
    fractional: int  # The rows whose weight is not a whole number.

    @staticmethod
    def of(weight: np.ndarray) -> "Size":
        n_rows, fractional = np.count_nonzero(weight), np.count_nonzero(weight != weight.round())
        return Size(int(n_rows), float(weight.sum()), float((weight**2).sum()), int(fractional))

    def effective(self, counting: Counting) -> float:
        return float(effective_rows(self.weight, self.squared_weight, counting))


@dataclass(frozen=True)
class Plotted:
    outcomes: Outcomes

    def __add__(self, other: "Plotted") -> "Plotted":
        return Plotted(Outcomes.join([self.outcomes, other.outcomes]).thinned())


@dataclass(frozen=True)
class Tested(_Additive):
    """Of the rows that have a target."""

    size: Size
    totals: Totals
    confusion: np.ndarray  # With a last row for classes unseen in training.
    sums: np.ndarray  # By segment.
    squared_weight: np.ndarray  # By segment.
    bands: Ranking  # With the sums of `Band`.
    plotted: Plotted | None
    grades: np.ndarray | None = None  # By grade: its sums, and then its squared weight.
    clusters: Clusters | None = None


@dataclass(frozen=True)
class Summary(_Additive):
    size: Size
    inputs: InputCounts
    segments: np.ndarray  # The weight in each.
    predictions: np.ndarray | None  # As `Drift.shifts` takes them.
    tested: Tested | None
    n_seen: int  # The training rows among them,
    n_seen_tested: int  # and those of them that are tested for want of others.
    balance: Balance | None


@dataclass(frozen=True)
class Summaries:
    """Of all rows, unless none has any weight; and of each group."""

    whole: Summary | None = None
    groups: dict[Group, Summary] = field(default_factory=dict)

    def __add__(self, other: "Summaries") -> "Summaries":
        if not (self.whole and other.whole):
            return self if self.whole else other
        groups = self.groups | other.groups
        groups |= {g: own + other.groups[g] for g, own in self.groups.items() if g in other.groups}
        _check_groups(len(groups))
        return Summaries(self.whole + other.whole, groups)


def summarise(result: Result, batch: Batch, by: Any = None) -> Summaries:
    """`by` has a label or a date for each row."""
    if not batch.weight.any():
        return Summaries()
    segments, groups = segments_of(result), {}
    if by is not None:
        for group, rows in _groups(as_series(by, "by"), batch.weight).items():
            groups[group] = _summary(result, segments, batch.only(rows), for_plots=False)
    return Summaries(_summary(result, segments, batch, for_plots=True), groups)


def _summary(result: Result, segments: Segments, batch: Batch, for_plots: bool) -> Summary:
    table, weight, predictor = batch.table, batch.weight, result.predictor
    by_segment, value, tested = segments.weigh(table, weight), None, None
    predictions = by_segment if predictor.single_tree else None
    if result.profile and result.profile.risk:
        value = predictor.score(table)[0]
        predictions = result.profile.risk.count(result.target.checks.risk(value), weight)
    if (sample := batch.sample) and len(sample.rows):
        value = predictor.score(table, sample.rows)[0] if value is None else value[sample.rows]
        tested = _tested(result, segments, sample, value, batch.keys, for_plots)
    inputs = InputCounts.of(result, table, weight, batch.unseen, batch.keys)
    seen = np.flatnonzero([] if batch.is_seen is None else batch.is_seen)
    n_tested = int(np.count_nonzero(sample.weight[seen])) if sample else 0
    size = Size.of(weight)
    return Summary(
        size, inputs, by_segment, predictions, tested, len(seen), n_tested, batch.balance
    )


def _tested(
    result: Result,
    segments: Segments,
    sample: Sample,
    value: np.ndarray,
    keys: np.ndarray | None,
    for_plots: bool,
) -> Tested:
    target, k, tree = result.target, len(result.target.classes), result.predictor.crisp_tree
    # Effective sizes need each row's own weight. Plots can do with rows pooled by leaf.
    outcomes, sums = target.outcomes(sample, value), segments.sum_rows(sample)
    plotted = for_plots and ((tree and target.test_leaves(tree, sums)) or outcomes)
    confusion, found = np.zeros((k + 1, k)), target.confusion(outcomes)
    confusion[: len(found)] = found
    return Tested(
        Size.of(sample.weight),
        target.checks.totals(outcomes, with_ranking=True),
        confusion,
        sums,
        segments.weigh(sample.table, sample.weight**2),
        target.checks.ranking(outcomes, with_squares=True),
        Plotted(plotted.thinned()) if plotted else None,
        _by_grade(result, outcomes),
        None if keys is None else outcome_clusters(outcomes, keys[sample.rows]),
    )


def _by_grade(result: Result, outcomes: Outcomes) -> np.ndarray | None:
    if not ((policy := result.target.policy) and policy.bounds):
        return None
    scores = training_grades(result)[0]
    grade = grades_of(result.target.checks.risk(outcomes.value), policy.bounds)
    squares = np.bincount(grade, outcomes.weight**2, len(scores))
    return np.column_stack([sums_by_score(outcomes, policy.bounds, scores), squares])


def _groups(series: Series, weight: np.ndarray) -> dict[Group, np.ndarray]:
    """The rows of each label. Dates are grouped by month."""
    if len(series.values) != len(weight):
        raise SplitwoodError(f"X has {len(weight):,} rows but by has {len(series.values):,}.")
    if is_date := series.unit == "datetime":
        moments = dense(series.numbers("datetime"))
        months = np.nan_to_num(moments).astype("datetime64[us]").astype("datetime64[M]")
        cells = np.where(np.isnan(moments), np.nan, months.astype(np.int64))
        series = replace(series, cells=cells, labels=None)
    series = series.labelled()
    labels: list[Any] = [*(series.labels or ())] if series.unit == "number" else []
    if is_date:
        labels = [str(np.datetime64(int(month), "M")) for month in series.labels or ()]
    labels = [*(labels or series.texts()), None]
    rows = np.flatnonzero(weight)
    codes = np.fmin(series.values[rows], len(labels) - 1).astype(np.intp)
    present, sizes = np.unique(codes, return_counts=True)
    _check_groups(len(present))
    members = np.split(rows[np.argsort(codes, kind="stable")], sizes.cumsum()[:-1])
    return {labels[code]: own for code, own in zip(present, members, strict=True)}


def _check_groups(n_groups: int) -> None:
    if n_groups > MOST_GROUPS:
        raise SplitwoodError(
            f"The column to group by has more than {MOST_GROUPS} values. Give one of months or "
            "segments; dates are grouped by month."
        )
