"""Inputs of few values, which are counted into histograms and need no sorted lists."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.series import Sparse
from splitwood.grow._coding import distinct_values, write_codes
from splitwood.workers import Workers

MOST_VALUES = 255  # A code is one byte.
MOST_CELLS = 512  # Of an input's histogram, by value and class. A small node reads many of them.
ROWS_A_VALUE = 16
# The coded inputs share a list of the rows, so it is those beyond the first that save work.
FEWEST_ENTRIES_SAVED = 10_000
CELLS_A_THREAD = 100_000


class Codes(NamedTuple):
    """Each array has an entry for each input, but `cells`, which has a column."""

    inputs: np.ndarray
    n_values: np.ndarray
    has_gaps: np.ndarray
    values: np.ndarray  # Ascending, then NaN.
    cells: np.ndarray  # By row: the place of its value in `values`.

    def only(self, span: slice) -> "Codes":
        return Codes._make([*(by_input[span] for by_input in self[:-1]), self.cells[:, span]])


def code_inputs(sample: Sample, workers: Workers) -> Codes | None:
    """None if too few inputs have few values."""
    table, matrix = sample.table, sample.table.matrix
    inputs = np.array([j for j in table.inputs if not isinstance(table.columns[j], Sparse)], "i4")
    most = min(MOST_VALUES, MOST_CELLS // max(sample.n_classes, 1), table.n_rows // ROWS_A_VALUE)

    def is_worth_it() -> bool:
        return (len(inputs) - 1) * table.n_rows >= FEWEST_ENTRIES_SAVED

    def shares(n: int) -> list[tuple[int, int]]:
        n_threads = min(workers.n_threads, len(inputs) * table.n_rows // CELLS_A_THREAD, n) or 1
        return list(pairwise(n * i // n_threads for i in range(n_threads + 1)))

    if most < 2 or not is_worth_it():
        return None
    parts = workers.map(
        lambda span: distinct_values(matrix, inputs[slice(*span)], most), shares(len(inputs))
    )
    values, sizes, has_gaps = map(np.concatenate, zip(*parts, strict=True))
    inputs, n_values, has_gaps, values = (
        by_input[sizes <= most] for by_input in (inputs, sizes - has_gaps, has_gaps, values)
    )
    if not is_worth_it():
        return None
    cells = np.empty((table.n_rows, len(inputs)), np.uint8)
    workers.map(
        lambda rows: write_codes(matrix, inputs, values, n_values, cells, *rows),
        shares(table.n_rows),
    )
    return Codes(inputs, n_values, has_gaps, values, cells)
