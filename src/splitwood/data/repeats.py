"""Telling copies of a row, as oversampling or a bad join makes, from rows that agree by chance.

Copies are one observation, and chance repeats are many. Two things give chance away: rows of equal
inputs differ in their target, as copies never do; or the inputs have so few values that equal rows
are to be expected.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitwood.data._hashing import count_equal
from splitwood.data.hashing import hash_cells, hash_rows

# Chance is ruled out where it accounts for less than this share of what is seen.
CHANCE_SHARE = 0.25
FULL_GRID = 0.2  # Where this share of all combinations of values occurs, repeats are the rule.
COMMON_ROW = 0.1  # A row that makes up more of the table is a common case, such as all zeros.
FEW_VALUES, ROWS_PER_CODE = 20, 5
FINE_TARGET = 0.01  # Two rows agree less often than this on a target that is a measurement.
NEGLIGIBLE = 1e-6
MOST_ROWS_PROBED, MOST_COLUMNS_PROBED = 20_000, 16

Column = Callable[[np.ndarray], np.ndarray]  # Its cells in the given rows.


@dataclass(frozen=True)
class Repeats:
    """The rows of a table, sorted into patterns: sets of rows with equal inputs."""

    hashes: np.ndarray  # Of `columns`, as `hash_rows` gives them.
    columns: Sequence[Column]
    y: np.ndarray  # One number for each row.
    weight: np.ndarray

    @cached_property
    def order(self) -> np.ndarray:
        """The rows in an order that follows from their content."""
        # Sorting is far quicker than finding an order, so the last bits give way to the row.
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
    def originals(self) -> np.ndarray | None:
        """A code for each row, in which only copies agree; None if there are no copies."""
        ordered = np.sort(self.hashes)
        if (ordered[1:] != ordered[:-1]).all():
            return None
        n, sizes = len(self.y), self._sizes
        if self._targets_differ(sizes):
            return self.with_target().originals if self._target_agreement < FINE_TARGET else None
        are_copies = (sizes > 1) & (sizes <= max(COMMON_ROW * n, 2))
        seen, expected = sizes @ (sizes - 1) / n, n * self._input_agreement
        if self._fills_grid or expected >= CHANCE_SHARE * seen:
            return None
        if expected > NEGLIGIBLE * seen:
            which = np.flatnonzero(are_copies)
            foretold = self._expected_from_neighbours(which)
            are_copies[which] = foretold < CHANCE_SHARE * (sizes[which] - 1)
        if not are_copies.any():
            return None
        is_new = ~np.repeat(are_copies, sizes)
        is_new[self._starts] = True
        codes = np.empty(n, np.intp)
        codes[self.order] = is_new.cumsum() - 1
        return codes

    def are_tabulated(self, has_classes: bool, are_declared: bool) -> bool:
        """Whether whole weights count rows that agree by chance, as in a frequency table.

        Such a table lists each row once. Survey weights and exposures come with rows that repeat.
        """
        n = len(self.y)
        if len(self.with_target()._sizes) < n and not are_declared:
            return False
        differ = self._targets_differ(np.add.reduceat(self.weight[self.order], self._starts))
        if has_classes:
            return differ or self._fills_grid
        # A number must be a side of the table. A rate or a mean is a summary of its rows.
        return differ and 2 * len(np.unique(self.y)) <= n + 1

    @property
    def _fills_grid(self) -> bool:
        return len(self._sizes) * self._input_agreement >= FULL_GRID

    def with_target(self) -> "Repeats":
        """With the target as one more input."""
        hashes = self.hashes + hash_cells(self.y, len(self.columns))
        return Repeats(
            hashes,
            [*self.columns, self.y.take],
            np.zeros(len(self.y)),
            self.weight,
        )

    def _targets_differ(self, sizes: np.ndarray) -> bool:
        """Whether they do within patterns of these sizes, nearly as often as in unrelated rows."""
        y = self.y[self.order]
        mixed = np.count_nonzero(y[self._starts] != y[self._starts + self._sizes - 1])
        if not mixed:
            return False
        return bool(mixed >= CHANCE_SHARE * (1 - self._target_agreement ** (sizes - 1)).sum())

    @cached_property
    def _target_agreement(self) -> float:
        return float(((np.unique(self.y, return_counts=True)[1] / len(self.y)) ** 2).sum())

    @cached_property
    def _input_agreement(self) -> float:
        """The chance that two rows agree in all inputs, if those are independent."""
        rows, chance = np.sort(self.order[self._starts[:MOST_ROWS_PROBED]]), 1.0
        for column in self.columns:
            values, counts = np.unique(column(rows), return_counts=True)
            are_codes = (
                ROWS_PER_CODE * len(values) <= len(self.y) and not (values > np.floor(values)).any()
            )
            # A measurement that one pattern has is no sign that another row could have it too.
            own = not (are_codes or len(values) <= FEW_VALUES)
            chance *= int(counts @ (counts - own)) / (len(rows) * (len(rows) - own))
            if chance * len(self.y) ** 2 < NEGLIGIBLE:
                break
        return chance

    def _expected_from_neighbours(self, patterns: np.ndarray) -> np.ndarray:
        """Each pattern's size as the rows that differ from it in one input foretell it.

        Related inputs crowd the rows into a corner of the grid, where they meet by chance.
        """
        rows, sizes, estimates = self.order[self._starts[patterns]], self._sizes[patterns], []
        every = np.arange(len(self.y))
        for j in range(0, len(self.columns), len(self.columns) // MOST_COLUMNS_PROBED + 1):
            cells = hash_cells(self.columns[j](every), j)
            neighbours = count_equal(self.hashes - cells, rows) - sizes
            alike = count_equal(cells, rows)
            estimates.append(neighbours * (alike - sizes) / np.maximum(len(self.y) - alike, 1))
        return np.mean(estimates, axis=0)


def one_number(y: np.ndarray) -> np.ndarray:
    """An outcome of several columns as one number, which is equal where they all are."""
    return y if y.ndim == 1 else (hash_rows(y.T, len(y)) >> 11).astype(float)
