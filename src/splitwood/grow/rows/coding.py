"""Inputs of few values, which are counted into histograms and need no sorted lists."""

from typing import NamedTuple

import numpy as np

from splitwood.columns.series import Sparse
from splitwood.data.dataset import Sample
from splitwood.data.table import Table
from splitwood.grow.rows._coding import number_values, renumber
from splitwood.workers import Workers

MOST_VALUES = 255  # A code is one byte.
MOST_CELLS = 512  # Of an input's histogram, by value and class. A small node reads many of them.
ROWS_A_VALUE = 16
# The coded inputs share a list of the rows, so it is those beyond the first that save work.
FEWEST_ENTRIES_SAVED = 10_000
CELLS_A_THREAD = 100_000
ROWS_PROBED_A_VALUE = 4


class Codes(NamedTuple):
    """Each array has an entry for each input, but `cells`, which has a column.

    Like the sorted lists, they hold no values, since each fold numbers its own levels."""

    inputs: np.ndarray
    n_values: np.ndarray
    has_gaps: np.ndarray
    rows: np.ndarray  # By rank: a row that has the value.
    cells: np.ndarray  # By row: the rank of its value, or `n_values` if it has none.

    def parts(self, most: int) -> list["Codes"]:
        """The inputs in so many runs, if there are enough."""
        return [
            Codes._make([*(by_input[span] for by_input in self[:-1]), self.cells[:, span]])
            for span in _spans(len(self.inputs), min(most, len(self.inputs)))
        ]


def code_inputs(sample: Sample, workers: Workers) -> Codes | None:
    """None if too few inputs have few values."""
    table = sample.table
    inputs = np.array([j for j in table.inputs if not isinstance(table.columns[j], Sparse)], "i4")
    most = min(MOST_VALUES, MOST_CELLS // max(sample.n_classes, 1), table.n_rows // ROWS_A_VALUE)

    def is_worth_it() -> bool:
        return (len(inputs) - 1) * table.n_rows >= FEWEST_ENTRIES_SAVED

    if most < 2 or not is_worth_it():
        return None
    probed = np.empty((ROWS_PROBED_A_VALUE * most, len(inputs)), np.uint8)
    inputs = inputs[number_values(table.matrix, inputs, most, probed, 0)[-1] <= most]
    if not is_worth_it():
        return None
    codes = _coded(table, inputs, most, workers)
    inputs = codes.inputs
    return codes if is_worth_it() else None


def _coded(table: Table, inputs: np.ndarray, most: int, workers: Workers) -> Codes:
    """Those that have at most so many values. Each thread numbers the values of its own rows as it
    meets them, and the numbers then become ranks."""
    cells = np.zeros((table.n_rows, len(inputs)), np.uint8)
    spans = _spans(table.n_rows, min(workers.n_threads, cells.size // CELLS_A_THREAD) or 1)
    parts = workers.map(
        lambda span: number_values(table.matrix, inputs, most, cells[span], span.start), spans
    )
    found, examples, sizes = map(np.stack, zip(*parts, strict=True))
    used = np.s_[:, :, : sizes.max() + 1]
    values, ranks = _ranked(np.hstack([*found[used]]))
    rows = np.zeros(ranks.shape, np.int32)
    np.put_along_axis(rows, ranks, np.hstack([*examples[used]]), axis=1)
    numbers = [own.astype(np.uint8, order="C") for own in np.split(ranks, len(spans), axis=1)]
    workers.map(lambda i: renumber(cells[spans[i]], numbers[i]), range(len(spans)))
    n_values = (~np.isnan(values)).sum(axis=1, dtype=np.int32)
    has_gaps = (sizes > (~np.isnan(found)).sum(axis=2)).any(axis=0)
    is_few = np.maximum(n_values + has_gaps, sizes.max(axis=0)) <= most
    # No finite cut separates the largest float from infinity, so such an input is not coded.
    is_few &= (np.abs(values) != np.finfo(float).max).all(axis=1)
    cells = cells if is_few.all() else cells.compress(is_few, axis=1)
    return Codes(inputs[is_few], n_values[is_few], has_gaps[is_few], rows[is_few], cells)


def _spans(n: int, n_parts: int) -> list[slice]:
    return [slice(n * i // n_parts, n * (i + 1) // n_parts) for i in range(n_parts)]


def _ranked(found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row: its distinct values in order, then NaN; and the place among them of each."""
    order, rows = found.argsort(axis=1), np.arange(len(found))[:, None]
    ordered, places = found[rows, order], np.zeros(found.shape, np.intp)
    places[:, 1:] = ((ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])).cumsum(1)
    values, ranks = np.full(found.shape, np.nan), np.empty_like(places)
    values[rows, places], ranks[rows, order] = ordered, places
    return values, ranks
