"""The distribution of a column in bounded room, the same however its rows are partitioned."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from splitwood.columns.series import Cells, Sparse
from splitwood.data._sketch import count_cells
from splitwood.tolerances import NEAR, ROUNDING

MOST_CELLS = 2**15


@dataclass(frozen=True)
class Sketch:
    """Ascending cells of values that agree in all but their last `shift` bits.

    The shift is the least that keeps the cells few, so it depends only on the set of values.
    """

    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray
    missing: float  # Their weight.
    shift: int = 0

    @staticmethod
    def of(cells: Cells, weight: np.ndarray) -> "Sketch":
        values, weight = stored(cells, weight)
        sketch = Sketch(np.zeros(0), np.zeros(0), np.zeros(0), 0.0)
        while len(values):
            found, missing, n = count_cells(values, weight, sketch.shift, 2 * MOST_CELLS)
            sketch += Sketch(found[0], found[1], found[2], missing, sketch.shift)
            values, weight = values[n:], weight[n:]
        return sketch

    @staticmethod
    def of_sorted(values: np.ndarray, weight: np.ndarray) -> "Sketch":
        """Missing values come last."""
        n_known = int(np.searchsorted(values, np.nan))
        kept = slice(n_known) if weight.all() else np.flatnonzero(weight[:n_known])
        known = np.add(values[kept], 0, dtype=float)  # Negative zero counts as zero.
        return _merged(known, known, weight[kept], float(weight[n_known:].sum()), 0)

    def __add__(self, other: "Sketch") -> "Sketch":
        order = np.argsort(low := np.append(self.low, other.low))
        high, weight = np.append(self.high, other.high), np.append(self.weight, other.weight)
        missing, shift = self.missing + other.missing, max(self.shift, other.shift)
        return _merged(low[order], high[order], weight[order], missing, shift)

    def reaching(self, shares: np.ndarray) -> np.ndarray:
        """The first cell by which each of these shares of the known weight is reached."""
        below = self.weight.cumsum()
        return np.searchsorted(below, below[-1] * shares * (1 - ROUNDING))


def _merged(
    low: np.ndarray, high: np.ndarray, weight: np.ndarray, missing: float, least_shift: int
) -> Sketch:
    starts, shift = _cells(low, least_shift)
    if len(starts) < len(low):
        low, high = low[starts], np.maximum.reduceat(high, starts)
        weight = np.add.reduceat(weight, starts)
    return Sketch(low, high, weight, missing, shift)


def _cells(ascending: np.ndarray, least_shift: int) -> tuple[np.ndarray, int]:
    """Where each cell starts, and the shift."""
    bits = ascending.view(np.uint64)
    changes = np.full(len(bits), 2**64 - 1, np.uint64)
    np.bitwise_xor(bits[1:], bits[:-1], out=changes[1:])

    def are_few(shift: int) -> bool:
        return bool(np.count_nonzero(changes >= 2**shift) <= MOST_CELLS)

    shift = least_shift
    if not are_few(shift):
        shift = bisect_left(range(64), True, shift, key=are_few)
    return np.flatnonzero(changes >= 2**shift), shift


def stored(cells: Cells, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and their weights, with one entry for all the zeros of a sparse column."""
    if not isinstance(cells, Sparse):
        return cells, weight
    own = weight[cells.rows]
    rest = weight.sum() - own.sum()
    return np.append(cells.values, 0), np.append(own, rest * (rest > NEAR * own.sum()))
