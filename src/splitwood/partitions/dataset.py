"""Training data whose rows are on the workers. The recipes use them as they use any others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.schema import Schema
from splitwood.data.sketch import Sketch
from splitwood.data.table import Table
from splitwood.grow.binning import Binned
from splitwood.grow.rows.bins import Cells, Coding, Decoded, in_codes
from splitwood.partitions.parts import Parts
from splitwood.partitions.tasks import Task, added, kept, on_each, results, summed, total
from splitwood.workers import Workers

CELLS_A_BLOCK = 2**21


@dataclass(frozen=True)
class Column:
    """An array for each partition."""

    parts: list[Task]
    name: str | None = None

    def sum(self) -> np.float64:
        return self._totals[0]

    @property
    def count(self) -> int:
        """Of the entries that are not zero."""
        return self._totals[1]

    @cached_property
    def _totals(self) -> tuple[np.float64, int]:
        totals = on_each(lambda own: (own.sum(), np.count_nonzero(own)), self.parts)
        return results([summed(totals)])[0]


@dataclass(frozen=True)
class Partitions(Binned):
    """`table` has the schema but no rows, and `y` and `weight` are `Column`s."""

    y: Any
    weight: Any
    cells: list[Task]
    coding: Coding
    sketches: dict[int, Sketch]
    source: Parts  # For what the bins cannot tell.

    @property
    def rows(self) -> Any:
        return range(self.weight.count)

    def weighted(self, weight: Any) -> "Partitions":
        return replace(self, weight=weight)

    def class_totals(self) -> np.ndarray:
        return self.add_up(Sample.class_totals)

    def add_up(self, job: Callable[..., Any], *columns: Any, add: Any = None) -> Any:
        sums = self._on_each(partial(_add_up, job, add or added), columns)
        return results([summed(sums, add)])[0]

    def by_row(self, job: Callable[..., np.ndarray], *columns: Any) -> Any:
        return Column(kept(self._on_each(partial(_by_row, job), columns)))

    def _on_each(self, job: Callable[[Any], Any], columns: tuple[Column, ...]) -> list[Task]:
        arrays = (column.parts for column in (self.y, self.weight, *columns))
        return on_each(partial(_in_blocks, job, self.schema, self.coding), self.cells, *arrays)


Blocks = Iterator[tuple[Any, ...]]  # A sample, and its rows of further columns.


def _in_blocks(
    job: Callable[[Blocks], Any], schema: Schema, coding: Coding, cells: Cells, *arrays: np.ndarray
) -> Any:
    """Decoded, a whole partition would take four times the room."""

    def block(rows: slice) -> tuple[Any, ...]:
        y, weight, *others = (array[rows] for array in arrays)
        table = Table(schema, Decoded(coding, cells, rows, len(schema.columns)), len(y))
        return Sample(table, y, weight), *others

    step = max(CELLS_A_BLOCK // len(schema.columns), 1)
    return job(block(slice(start, start + step)) for start in range(0, len(arrays[0]), step))


def _add_up(job: Callable[..., Any], add: Any, blocks: Blocks) -> Any:
    result = None
    for block in blocks:
        result = total(add, result, job(*block) if block[0].weight.any() else None)
    return result


def _by_row(job: Callable[..., np.ndarray], blocks: Blocks) -> np.ndarray:
    return np.concatenate([job(*block) for block in blocks])


@in_codes.register
def _in_codes(data: Partitions, *_: Any) -> tuple[Coding, Any, Workers]:
    return data.coding, Column(on_each(attrgetter("codes"), data.cells)), _NoThreads()


class _NoThreads(Workers):
    """For work that is sent to a partition."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _NoThreads, ()
