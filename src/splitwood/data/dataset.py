"""Training data: encoded inputs, target and weights."""

from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, Self

import numpy as np

from splitwood.columns.column import MAX_COLUMNS, MAX_ROWS
from splitwood.columns.frames import as_frame, as_series
from splitwood.columns.infer import Scale, Scales, infer_column
from splitwood.columns.series import Cells, Series, cells_at
from splitwood.data.dependence import (
    ALONE,
    Dependence,
    errors_from_mean,
    group_keys,
    lightest_observation,
)
from splitwood.data.hashing import hash_cells, hash_rows
from splitwood.data.inputs import Codes, codes_by_input, input_position, read_inputs
from splitwood.data.outcomes import (
    check_aligned,
    check_partners,
    name_of,
    read_outcomes,
    read_target,
)
from splitwood.data.repeats import Repeats, fills_grid, one_number
from splitwood.data.schema import Schema
from splitwood.data.table import Table, encode
from splitwood.errors import SplitwoodError, counted
from splitwood.targets.base import Target

WeightKind = Literal["counts", "relative"]


@dataclass(frozen=True)
class Sample:
    """Rows with known outcomes. A row of weight zero takes no part in anything.

    `y` is the target's own encoding, with an entry for each row.
    """

    table: Table
    y: np.ndarray
    weight: np.ndarray

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def target(self) -> Target:
        return self.table.schema.target

    @property
    def strata(self) -> np.ndarray | None:
        return self.target.strata(self.y)

    @property
    def n_classes(self) -> int:
        return len(self.schema.target.classes)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.weight != 0)

    def weighted(self, weight: np.ndarray) -> "Sample":
        return Sample(self.table, self.y, weight)

    def only(self, rows: np.ndarray, weight: np.ndarray | None = None) -> "Sample":
        """These rows, with their own weights or the ones given for them."""
        weight = self.weight[rows] if weight is None else weight
        return self.weighted(np.bincount(rows, weight, len(self.y)))

    def add_up(self, job: Callable[..., Any], *columns: Any, add: Any = None) -> Any:
        """What `job` makes of these rows and of further columns. Rows that lie in partitions
        give it a part at a time, and `add` the results, by default with `+`."""
        return job(self, *columns)

    def by_row(self, job: Callable[..., np.ndarray], *columns: Any) -> np.ndarray:
        """The same for a job that makes a column, which stays where the rows are."""
        return job(self, *columns)

    def with_schema(self, schema: Schema) -> Self:
        """The same cells, so what is known of them is kept."""
        other = replace(self, table=replace(self.table, schema=schema))
        vars(other).update(vars(self) | vars(other))
        return other

    def fingerprints(self) -> np.ndarray:
        """A number for each of `rows`, the same for rows of equal inputs and target."""
        return self.repeats.hashes + hash_cells(self.repeats.y, len(self.table.inputs))

    def row_keys(self) -> np.ndarray:
        """A hash of each row's inputs."""
        return hash_rows([self.table.columns[j] for j in self.table.inputs], len(self.y))

    @cached_property
    def repeats(self) -> Repeats:
        """Which of `rows` are alike, and why."""
        rows = self.rows
        columns = [partial(_cells_among, self.table.columns[j], rows) for j in self.table.inputs]
        return Repeats(
            self.row_keys()[rows],
            partial(fills_grid, columns, len(rows)),
            one_number(self.target.recorded(self.y))[rows],
            self.weight[rows],
        )

    def class_totals(self) -> np.ndarray:
        return np.bincount(self.y, self.weight, self.n_classes)[: self.n_classes]


def _cells_among(cells: Cells | None, rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    has_every_row = rows[-1] == len(rows) - 1
    return cells_at(cells, chosen if has_every_row else rows[chosen])


@dataclass(frozen=True)
class Given:
    """The training data as the user gave them, before anything is learned."""

    inputs: list[Series]
    habits: dict[str, Any]  # The schema's fields for how their text was spelt.
    named: bool
    target: Series
    kind: type[Target]
    levels: dict[int, Scale]
    weight: np.ndarray
    weight_kind: WeightKind | None
    groups: Any = None
    told: Any = None
    codes: Codes = field(default_factory=dict)
    scope: np.ndarray | None = (
        None  # In a fold: its rows, which a splitter sees as the whole table.
    )


@dataclass(frozen=True)
class Dataset(Sample):
    """A sample together with what was decided while reading it."""

    given: Given
    weight_kind: WeightKind | None
    notices: list[str]
    whole: "Dataset | None" = field(default=None, kw_only=True)  # Before an editor held rows out.

    def subset(self, rows: np.ndarray, weight: np.ndarray) -> "Dataset":
        """What these rows alone would give: their own levels, classes and scale of weights."""
        given = replace(self.given, weight=self.only(rows, weight).weight, scope=rows)
        own = _learn(given, self.weight_kind)
        return own.with_schema(own.schema.with_target(own.target.as_part_of(self.target)))

    @cached_property
    def is_frequency_table(self) -> bool:
        """Whether the weights count independent rows, and not copies, exposure or a population."""
        if self.weight_kind != "counts" or self.given.groups is not None:
            return False
        return self.repeats.are_tabulated(self.n_classes > 0, self.given.weight_kind == "counts")

    @cached_property
    def originals(self) -> np.ndarray | None:
        """A code for each of `rows`, shared by those of equal inputs that stay together."""
        return self.repeats.originals(self.weight[self.rows] if self.is_frequency_table else None)

    @cached_property
    def dependence(self) -> Dependence:
        keys = None if self.given.groups is None else self.by_row(group_keys, self.given.groups)
        if self.originals is None and not self.weight_kind and keys is None:
            return Dependence()
        weight, load = self.weight[self.rows], np.ones(len(self.y))
        codes = np.arange(len(weight)) if self.originals is None else self.originals
        load[self.rows] = np.bincount(codes, weight)[codes]
        lightest = lightest_observation(codes, self.repeats.y, weight)
        shared = np.full(len(self.y), ALONE)
        shared[self.rows] = codes
        if self.is_frequency_table:
            in_cells = self.rows[self.repeats.in_cells(weight)]
            lightest, load[in_cells], shared[in_cells] = 1, 1, ALONE
        return Dependence(lightest, load, shared, int(codes.max()) + 1, keys)

    @cached_property
    def unit(self) -> float:
        """The weight of one effective row. It is rounded, so the order of a sum cannot matter."""
        if not (dependence := self.dependence):
            return 1
        load = self.add_up(lambda rows, own: (rows.weight * own).sum(), dependence.load)
        correlations = dependence.correlations(self, errors_from_mean(self))
        return float(f"{dependence.unit(load / self.weight.sum(), correlations):.9e}")

    @property
    def n_independent(self) -> float:
        """The number of independent rows of equal weight that would tell as much."""
        return float(self.weight.sum()) / self.unit


def make_dataset(
    X: Any,
    y: Any,
    kind: type[Target],
    *,
    sample_weight: Any = None,
    groups: Any = None,
    levels: Scales | None = None,
    weight_kind: WeightKind | None = None,
    told: Any = None,
    missing_values: Any = None,
) -> Dataset:
    _check_width(X)
    frame = as_frame(X)
    if not frame.n_rows:
        raise SplitwoodError("The table has no rows.")
    if not frame.names:
        raise SplitwoodError(
            f"The table has no inputs: 0 feature(s) (shape=({frame.n_rows}, 0)) while a minimum "
            "of 1 is required."
        )
    if frame.n_rows > MAX_ROWS:
        raise SplitwoodError(f"The table has more than {MAX_ROWS:,} rows. Fit on a sample.")
    if groups is not None and (isinstance(groups, str) or not isinstance(groups, Sized)):
        raise SplitwoodError(f"groups must hold a label for each row, not {groups!r}.")
    if groups is not None and len(groups) != frame.n_rows:
        raise SplitwoodError(f"X has {frame.n_rows:,} rows but groups has {len(groups):,}.")
    check_aligned(X=X, y=y, sample_weight=sample_weight, groups=groups)
    target = read_target(y, frame.n_rows)
    check_partners(target, kind)
    scales = {input_position(key, frame.names): scale for key, scale in (levels or {}).items()}
    codes = codes_by_input(missing_values, frame.names)
    inputs, habits = read_inputs(frame, scales, codes)
    given = Given(
        inputs=inputs,
        habits=habits,
        named=frame.named,
        target=kind.prepared(target, told),
        kind=kind,
        levels=scales,
        weight=read_weights(sample_weight, frame.n_rows),
        weight_kind=weight_kind,
        groups=groups,
        told=told,
        codes=codes,
    )
    return _learn(given)


def _check_width(X: Any) -> None:
    """Goes by the shape, since even naming the columns of a vast sparse matrix is slow."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] > MAX_COLUMNS:
        raise SplitwoodError(
            f"The table has {shape[1]:,} columns; the limit is {MAX_COLUMNS:,}. Keep fewer."
        )


def _learn(given: Given, kind: WeightKind | None = None) -> Dataset:
    notices: list[str] = []
    has_target = ~np.isnan(given.target.values)
    if not has_target.any():
        raise SplitwoodError(f"No row has a value for the target {given.target.name!r}.")
    if n_without := int(np.count_nonzero(given.weight[~has_target])):
        notices.append(f"Left out {counted(n_without, 'row')} without a target.")
    weight, weight_kind = scale_weights(given.weight * has_target, kind or given.weight_kind)
    target, y = given.kind.learn(given.target, weight, given.told)
    inferred = [
        infer_column(series, given.levels.get(j), weight, notices)
        for j, series in enumerate(given.inputs)
    ]
    schema = Schema(tuple(column for column, _ in inferred), target, given.named, **given.habits)
    schema = schema.with_codes(given.codes)
    table = Table(schema, [cells for _, cells in inferred], len(y))
    return Dataset(table, y, weight, given, weight_kind, notices)


def make_sample(
    X: Any, y: Any, schema: Schema, needed: Iterable[int], sample_weight: Any = None
) -> Sample:
    """Held-out rows, read as the schema says."""
    check_aligned(X=X, y=y, sample_weight=sample_weight)
    table = encode(X, schema, needed)
    target = read_outcomes(X, y, schema.target, table.n_rows)
    weight = read_weights(sample_weight, table.n_rows) * ~np.isnan(target.values)
    if not weight.any():
        raise SplitwoodError("None of the held-out rows has a target.")
    return Sample(table, schema.target.encode(target, weight), weight)


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    series = as_series(sample_weight, name_of(sample_weight) or "sample_weight")
    weight = np.asarray(series.numbers())
    if len(weight) != n_rows:
        raise SplitwoodError(f"X has {n_rows:,} rows but the weights have {len(weight):,}.")
    if (bad := ~np.isfinite(weight) | (weight < 0)).any():
        row = int(bad.argmax())
        fault = (
            "missing" if np.isnan(weight[row]) else "negative" if weight[row] < 0 else "infinite"
        )
        raise SplitwoodError(
            f"The weight {series.name!r} is {fault} in row {row + 1}. "
            "Weights must be finite numbers, zero or more."
        )
    return weight


def scale_weights(
    weight: np.ndarray, kind: WeightKind | None
) -> tuple[np.ndarray, WeightKind | None]:
    """Whole numbers are counts; other weights are scaled to mean 1. No weights have no kind."""
    used = weight[weight > 0]
    if not len(used):
        raise SplitwoodError("Every row with a target has a weight of zero.")
    if (used == 1).all():
        return weight, None
    if (kind or ("counts" if (used == used.round()).all() else "relative")) == "counts":
        if used.max() > 2**53 / len(used):
            raise SplitwoodError("The weights are too large for counts. Declare them relative.")
        return weight, "counts"
    # Dividing by the largest first makes equal weights exactly 1, and cannot overflow.
    return weight / used.max() / np.mean(used / used.max()), "relative"
