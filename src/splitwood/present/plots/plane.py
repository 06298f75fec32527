"""Two inputs as the axes of a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from splitwood.assess.importance import squares_removed
from splitwood.columns.column import Column
from splitwood.columns.series import cells_at
from splitwood.columns.zones import MICROSECONDS_A_DAY
from splitwood.data.dataset import Sample
from splitwood.data.table import Table
from splitwood.errors import SplitwoodError
from splitwood.present.plots.canvas import plain_number
from splitwood.results.result import Result
from splitwood.wording import short

MOST_LEVELS, MOST_STEPS, GRID_STEPS = 30, 60, 160


@dataclass(frozen=True)
class Direction:
    """An input, with its value in each of the sample's rows; infinities count as missing."""

    input: int
    column: Column
    values: np.ndarray
    name: str  # As an axis gives it.

    @staticmethod
    def of(sample: Sample, j: int) -> "Direction":
        values = cells_at(sample.table.columns[j], sample.rows).astype(float)
        column, values = sample.schema.columns[j], np.where(np.isinf(values), np.nan, values)
        return Direction(j, column, values, sample.schema.short_title(column.name, 40))

    @cached_property
    def is_stepped(self) -> bool:
        """Whether it holds levels or a short run of whole numbers, on which rows pile up."""
        known = self.values[~np.isnan(self.values)]
        is_whole = self.column.unit != "datetime" and (known == known.round()).all()
        return self.column.levels is not None or bool(is_whole and np.ptp(known) <= MOST_STEPS)

    @property
    def edges(self) -> np.ndarray:
        """Of the cells of a grid."""
        if self.column.levels is not None:
            return np.arange(len(self.column.levels) + 1) - 0.5
        low, high = np.nanmin(self.values), np.nanmax(self.values)
        if self.is_stepped:
            return np.arange(low, high + 2) - 0.5
        margin = 0.02 * ((high - low) or abs(high) or 1)
        return np.linspace(low - margin, high + margin, GRID_STEPS + 1)

    def places(self, positions: np.ndarray) -> np.ndarray:
        """Where rows are drawn: those of one step are spread, so that they can be seen."""
        if not self.is_stepped:
            return self.values[positions]
        spread = np.random.default_rng(self.input).uniform(-0.36, 0.36, len(positions))
        return self.values[positions] + spread

    def typical(self, weight: np.ndarray) -> float:
        """The commonest level, or the median."""
        known = ~np.isnan(self.values)
        values, which = np.unique(self.values[known], return_inverse=True)
        if not len(values):
            return np.nan
        totals = np.bincount(which, weight[known])
        if self.column.kind == "nominal":
            return values[totals.argmax()]
        return values[np.searchsorted(totals.cumsum(), totals.sum() / 2)]

    def mark(self, axis: Axis) -> None:
        if levels := self.column.levels:
            step = -(-len(levels) // MOST_LEVELS)
            names = [short(level, 18) for level in levels[::step]]
            is_turned = axis is axis.axes.xaxis and len(names) * max(map(len, names)) > 40
            axis.set_ticks(range(0, len(levels), step), names, rotation=90 * is_turned)
        elif self.column.unit == "datetime":
            span = np.ptp(self.edges)
            unit = next(u for u in (MICROSECONDS_A_DAY, 1e6, 1) if span > 4 * u or u == 1)
            ticks = np.linspace(self.edges[0], self.edges[-1], 7)[1::2] // unit * unit
            axis.set_ticks(ticks, [self.column.show(tick) for tick in ticks])
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=self.is_stepped))
            axis.set_major_formatter(plain_number)


def plane_of(
    result: Result, sample: Sample, inputs: Sequence[str] | None
) -> tuple[Direction, Direction]:
    chosen = _most_important(result, sample) if inputs is None else _named(sample, inputs)
    x, y = (Direction.of(sample, j) for j in chosen)
    if np.isnan(x.values + y.values).all():
        raise SplitwoodError(f"No row has both {x.name!r} and {y.name!r}. Name other inputs.")
    return x, y


def _named(sample: Sample, inputs: Sequence[str]) -> list[int]:
    if not isinstance(inputs, list | tuple) or len(inputs) != 2 or inputs[0] == inputs[1]:
        raise SplitwoodError(f"inputs must name two different inputs, not {inputs!r}.")
    chosen = [sample.schema.position(name) for name in inputs]
    for name, j in zip(inputs, chosen, strict=True):
        if j not in sample.table.inputs:
            raise SplitwoodError(f"{name!r} is not an input of the model. Name another.")
    return chosen


def _most_important(result: Result, sample: Sample) -> list[int]:
    columns = result.schema.columns
    squares = squares_removed(result.predictor, len(columns))
    if len(sample.table.inputs) < 2:
        raise SplitwoodError("This plot needs a model with two inputs or more.")
    return sorted(
        sample.table.inputs, key=lambda j: (len(columns[j].levels or ()) > MOST_LEVELS, -squares[j])
    )[:2]


def predictions_over(result: Result, sample: Sample, x: Direction, y: Direction) -> np.ndarray:
    """By cell of y, cell of x and class, with the other inputs at their typical values."""
    across, up = np.meshgrid(*((d.edges[1:] + d.edges[:-1]) / 2 for d in (x, y)))
    cells = {x.input: across.ravel(), y.input: up.ravel()}
    for j in set(result.predictor.inputs) - set(cells):
        cells[j] = np.full(up.size, Direction.of(sample, j).typical(sample.weight[sample.rows]))
    table = Table(result.schema, [cells.get(j) for j in range(len(result.schema.columns))], up.size)
    return result.predictor.score(table)[0].reshape(*up.shape, -1)
