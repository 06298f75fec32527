"""Rows of equal inputs: copies, as oversampling or a bad join makes, or a cell of a table.

Nothing tells a few copies from a few rows that agree by chance, so both stay together in folds.
Only a cell is parted, since a model must see some of its rows to predict the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitwood.data.hashing import hash_rows

# This many equal rows are a common case, such as all zeros, and not copies.
COMMON_SHARE, FEWEST_COMMON = 0.1, 20
FULL_GRID, MOST_ROWS_PROBED = 0.2, 20_000
# An outcome is oversampled if it occurs just once this many times less often than by chance.
LUMPY = 8

Column = Callable[[np.ndarray], np.ndarray]  # Its cells in the given rows.


@dataclass(frozen=True)
class Repeats:
    """The rows of a table, sorted into patterns: sets of rows with equal inputs."""

    hashes: np.ndarray  # Of their inputs, as `hash_rows` gives them.
    # Given a row of each pattern: whether a good share of the combinations of values occur.
    fills_grid: Callable[[np.ndarray], bool]
    y: np.ndarray  # One number for each row.
    weight: np.ndarray

    @cached_property
    def order(self) -> np.ndarray:
        """The rows in an order that follows from their content."""
        # Sorting is far quicker than argsort, so each key's last bits are replaced by its row
        # number.
        last_bits = np.uint64(2 ** len(self.y).bit_length() - 1)
        keys = np.sort(self.hashes & ~last_bits | np.arange(len(self.y), dtype=np.uint64))
        order = (keys & last_bits).view(np.int64)
        if (ties := (keys[1:] ^ keys[:-1]) <= last_bits).any():
            places = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
            tied = order[places]
            order[places] = tied[np.lexsort((self.weight[tied], self.y[tied], self.hashes[tied]))]
        return order

    @cached_property
    def _starts(self) -> np.ndarray:
        """Where in `order` each pattern begins."""
        return np.flatnonzero(np.append(True, np.diff(self.hashes[self.order]) != 0))

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.diff(self._starts, append=len(self.y))

    @cached_property
    def has_any(self) -> bool:
        ordered = np.sort(self.hashes)
        return bool((ordered[1:] == ordered[:-1]).any())

    def originals(self, counts: np.ndarray | None = None) -> np.ndarray | None:
        """A code for each row, shared by those that stay together; None if none do.

        `counts` are the rows that each stands for, in a frequency table."""
        if not self.has_any:
            return None
        is_new = self.in_cells(counts)[self.order]
        is_new[self._starts] = True
        if is_new.all():
            return None
        codes = np.empty(len(self.y), np.intp)
        codes[self.order] = is_new.cumsum() - 1
        return codes

    def in_cells(self, counts: np.ndarray | None = None) -> np.ndarray:
        """Which rows are in a cell: a pattern that is a common case, or whose outcomes nearly all
        differ, or any pattern of inputs with so few values that chance must repeat them."""
        counts = np.ones(len(self.y)) if counts is None else counts
        is_new = np.append(True, np.diff(self.y[self.order]) != 0)
        is_new[self._starts] = True
        n_outcomes = np.add.reduceat(is_new, self._starts, dtype=np.intp)
        if self._fills_grid and not self._is_oversampled(counts, is_new.nonzero()[0], n_outcomes):
            return np.ones(len(self.y), bool)
        sizes, copies = (
            np.add.reduceat(w[self.order], self._starts) for w in (counts, self.weight)
        )
        is_cell = sizes >= max(COMMON_SHARE * counts.sum(), FEWEST_COMMON)
        is_cell |= n_outcomes > np.maximum(copies / self.weight.min() / 2, 2)
        found = np.empty(len(self.y), bool)
        found[self.order] = is_cell.repeat(self._sizes)
        return found

    def _is_oversampled(self, counts: np.ndarray, runs: np.ndarray, n_outcomes: np.ndarray) -> bool:
        """Whether some outcome was oversampled. If rows repeat by chance, an outcome that many
        patterns lack will occur exactly once in many others. Copies make that rare."""
        sizes, y = np.add.reduceat(counts[self.order], runs), self.y[self.order[runs]]
        outcome, is_mixed = np.unique(y, return_inverse=True)[1], n_outcomes.repeat(n_outcomes) > 1
        lacking = len(self._starts) - np.bincount(outcome)
        mixed, once = np.bincount(outcome, is_mixed), np.bincount(outcome, is_mixed & (sizes == 1))
        return bool((np.minimum(lacking, mixed) > LUMPY * (once + 1)).any())

    @cached_property
    def _fills_grid(self) -> bool:
        return self.fills_grid(self.order[self._starts])

    def are_tabulated(self, has_classes: bool, are_declared: bool) -> bool:
        """Whether whole weights count independent rows, as in a frequency table.

        Such a table lists each row once, and most of its patterns with several outcomes or on a
        small grid. Survey weights and exposures come with rows that repeat, or with neither.
        """
        n, y = len(self.y), self.y[self.order]
        is_again = (np.diff(self.hashes[self.order]) == 0) & (np.diff(y) == 0)
        if is_again.any() and not are_declared:
            return False
        is_listed = y[self._starts] != y[self._starts + self._sizes - 1]
        if not has_classes and 2 * len(np.unique(y)) > n + 1:
            # A column of rates or means summarises the rows, so it is no dimension of the table.
            return False
        listed = self.weight[self.order] @ is_listed.repeat(self._sizes)
        return bool(listed >= self.weight.sum() / 2) or (has_classes and self._fills_grid)


def fills_grid(columns: Sequence[Column], n_rows: int, patterns: np.ndarray) -> bool:
    """Whether a good share of the combinations of the columns' values occur. `patterns` has a row
    of each that does, in an order unrelated to the values."""
    rows, share = np.sort(patterns[:MOST_ROWS_PROBED]), float(len(patterns))
    for column in columns:
        values, counts = np.unique(column(rows), return_counts=True)
        are_codes = 5 * len(values) <= n_rows and not (values > np.floor(values)).any()
        # A value that only one pattern has is no evidence that rows could agree by chance.
        own = not (are_codes or len(values) <= FEWEST_COMMON)
        share *= int(counts @ (counts - own)) / (len(rows) * (len(rows) - own))
        if share < FULL_GRID:
            return False
    return True


def one_number(y: np.ndarray) -> np.ndarray:
    """An outcome of several columns as one number, which is equal where they all are."""
    return y if y.ndim == 1 else (hash_rows(y.T, len(y)) >> 11).astype(float)
