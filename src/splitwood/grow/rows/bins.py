"""Inputs as the numbers of their bins, two bytes to a cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any, NamedTuple

import numpy as np

from splitwood.columns.series import Sparse, cells_at, dense
from splitwood.data.dataset import Sample
from splitwood.data.schema import Schema
from splitwood.data.sketch import Sketch
from splitwood.data.table import Table
from splitwood.errors import SplitwoodError
from splitwood.grow.binning import Binning, Edges, sketches_of
from splitwood.grow.rows._bins import decode, find_bins
from splitwood.grow.rows._lists import Block
from splitwood.workers import Workers

MOST_CODES = 2**16 - 1
MOST_CELLS = 2**31
ROWS_IN_CACHE = 16_384


class Cells(NamedTuple):
    """Of a table, or of one partition."""

    codes: np.ndarray
    plain: dict[int, np.ndarray]  # The columns that are not binned.


@dataclass(frozen=True)
class Coding:
    """The bins of all inputs end to end, each input's followed by one for missing values."""

    inputs: np.ndarray
    offsets: np.ndarray  # Of each input, and of the end.
    bounds: np.ndarray  # The least value of each bin.
    values: np.ndarray
    searched: np.ndarray
    binned: frozenset[int] = frozenset()  # The inputs whose bins may hold several values.

    @staticmethod
    def of(schema: Schema, sketches: Mapping[int, Sketch], edges: Mapping[int, Edges]) -> "Coding":
        """An input without edges has a bin for each of its values."""
        tables = [np.zeros((3, 0))]
        for j, sketch in sketches.items():
            column = schema.columns[j]
            exact = sketch.low if column.levels is None else np.arange(float(len(column.levels)))
            if j not in edges and (len(exact) > MOST_CODES or (sketch.shift and not column.levels)):
                raise SplitwoodError(
                    f"Column {column.name!r} has too many values to keep apart in bins. "
                    "Group them, make it an interval input, or leave it out."
                )
            exact = exact if len(exact) else np.zeros(1)
            own = edges.get(j) or Edges(exact[1:], exact, exact)
            cuts = own.cuts if own.above is None else np.nextafter(own.cuts, np.inf)
            table = np.array([np.append(-np.inf, cuts), own.values, own.searched])
            tables.append(np.column_stack([table, np.full(3, np.nan)]))
        offsets = np.cumsum([table.shape[1] for table in tables])
        bounds, values, searched = np.ascontiguousarray(np.hstack(tables))
        inputs = np.array([*sketches], np.int32)
        return Coding(inputs, offsets, bounds, values, searched, frozenset(edges))

    def encode(self, table: Table, rows: np.ndarray | slice) -> Cells:
        others = set(range(len(table.columns))) - set(self.inputs.tolist())
        plain = {
            j: dense(c)[rows].astype(float) for j in others if (c := table.columns[j]) is not None
        }
        return Cells(self.codes_of(table, Workers())[rows], plain)

    def codes_of(self, table: Table, workers: Workers) -> np.ndarray:
        """By row and input."""
        codes = np.empty((table.n_rows, len(self.inputs)), np.uint16)

        def fill(start: int) -> None:
            some = slice(start, min(start + ROWS_IN_CACHE, table.n_rows))
            for i, j in enumerate(self.inputs.tolist()):
                cells: Any = table.columns[j]
                is_sparse = isinstance(cells, Sparse)
                values = cells_at(cells, np.arange(start, some.stop)) if is_sparse else cells[some]
                find_bins(values, self.bounds[self.span(i)][:-1], codes[some, i])

        workers.map(fill, range(0, table.n_rows, ROWS_IN_CACHE))
        return codes

    def span(self, i: int) -> slice:
        """The bins of the input at this position in `inputs`."""
        return slice(self.offsets[i], self.offsets[i + 1])


@singledispatch
def in_codes(
    data: Sample, lists: list[Block], binning: Binning, workers: Workers
) -> tuple[Coding, Any, Workers]:
    """The bins, each row's codes, and the threads that may work on those. Rows that lie elsewhere
    register their own."""
    if (n_cells := data.table.n_rows * len(data.table.inputs)) > MOST_CELLS:
        raise SplitwoodError(
            f"The table has {n_cells:,} cells, zeros included, and this method's limit is "
            f"{MOST_CELLS:,}. Keep fewer inputs, or fit a single tree."
        )
    sketches = sketches_of(data, lists, workers)
    coding = Coding.of(data.schema, sketches, binning.edges(data.schema, sketches))
    return coding, coding.codes_of(data.table, workers), workers


@dataclass(frozen=True)
class Decoded(Sequence[Any]):
    """Some rows' columns, with a value from each cell's bin. A tree that cuts on the edges
    cannot tell them from the rows themselves."""

    coding: Coding
    cells: Cells
    rows: slice
    n_columns: int

    @cached_property
    def _columns(self) -> dict[int, np.ndarray]:
        coding = self.coding
        decoded = decode(self.cells.codes[self.rows], coding.offsets, coding.values)
        plain = {j: values[self.rows] for j, values in self.cells.plain.items()}
        return dict(zip(coding.inputs.tolist(), decoded.T, strict=True)) | plain

    def __getitem__(self, j: Any) -> Any:
        return self._columns.get(range(self.n_columns)[j])

    def __len__(self) -> int:
        return self.n_columns
