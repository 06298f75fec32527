"""Rows of equal inputs, where no one process may hold all the rows.

A row's key is a hash of its inputs. The lowest keys give a fair sample of the patterns, each with
all its rows, so `Repeats` can judge them. In a table of moderate size the sample is every row.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.dependence import ALONE, NOT_SAMPLED, Dependence, lightest_observation
from splitwood.data.repeats import COMMON_SHARE, Repeats, one_number

ROWS_SAMPLED = 2**18
MOST_FREQUENT = 2**17  # A key is frequent if more than one row in so many has it.


@dataclass(frozen=True)
class Patterns:
    """Each pattern is a cell of a table, or a set of rows that stay together, or a single row."""

    limit: np.uint64  # Of the keys that were sampled.
    cells: np.ndarray | None  # Their keys, ascending. None if every pattern is one.
    sets: np.ndarray  # Their keys, ascending.
    loads: np.ndarray  # The weight of each set.
    usual_sizes: np.ndarray  # By stratum: a row's load over its weight, on average.
    lightest: float

    @staticmethod
    def of(data: Sample, keys: Any, fills_grid: bool, are_counts: bool) -> "Patterns":
        n_rows, common = len(data.rows), np.zeros(0, np.uint64)
        limit = np.uint64(min(2**64 * ROWS_SAMPLED // n_rows, 2**64 - 1))
        # Frequent keys are counted apart, as they could swamp the sample or be missed by it.
        if n_rows > ROWS_SAMPLED:
            frequent, sizes = frequent_keys(data, keys, by_weight=False)
            common = frequent[sizes >= COMMON_SHARE * n_rows]
        parts = data.add_up(partial(_sampled, limit, common), keys, add=list.__add__)
        hashes, y, weight, strata = map(np.concatenate, zip(*parts, strict=True))
        if not len(hashes):
            return Patterns(limit, None, hashes, weight, weight, 1)
        repeats = Repeats(hashes, lambda _: fills_grid, y, weight)
        in_cells = repeats.in_cells(weight if are_counts else None)
        distinct, place, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        is_set, loads = (
            (sizes > 1) & ~np.isin(distinct, hashes[in_cells]),
            np.bincount(place, weight),
        )
        load = np.where(is_set[place], loads[place], weight)
        codes = np.where(is_set[place], place, len(distinct) + np.arange(len(y)))
        return Patterns(
            limit,
            None if in_cells.all() else np.union1d(common, hashes[in_cells]),
            distinct[is_set],
            loads[is_set],
            np.bincount(strata, load) / np.bincount(strata, weight).clip(weight.min()),
            lightest_observation(codes, y, weight),
        )

    def in_cells(self, keys: np.ndarray) -> np.ndarray:
        return np.ones(len(keys), bool) if self.cells is None else np.isin(keys, self.cells)

    def dependence(self, data: Sample, keys: Any, group_keys: Any) -> Dependence:
        load, codes = (data.by_row(job, keys) for job in (self._loads, self._codes))
        return Dependence(self.lightest, load, codes, len(self.sets), group_keys)

    def _codes(self, rows: Sample, keys: np.ndarray) -> np.ndarray:
        codes = places_among(self.sets, keys).astype(np.int32)
        codes[codes == len(self.sets)] = ALONE
        return np.where(keys > self.limit, NOT_SAMPLED, codes)

    def _loads(self, rows: Sample, keys: np.ndarray) -> np.ndarray:
        """Outside the sample, a row is taken to have the copies that are usual for its outcome."""
        codes, usual = self._codes(rows, keys), self.usual_sizes.take(_strata(rows), mode="clip")
        sizes = np.where((codes == NOT_SAMPLED) & ~self.in_cells(keys), usual.clip(1), 1)
        return np.where(codes < 0, rows.weight * sizes, self.loads[codes.clip(0)])


def _strata(rows: Sample) -> np.ndarray:
    return np.zeros(len(rows.y), np.int32) if rows.strata is None else rows.strata


def _sampled(limit: np.uint64, common: np.ndarray, rows: Sample, keys: np.ndarray) -> list[Any]:
    own = np.flatnonzero((keys <= limit) & (rows.weight > 0) & ~np.isin(keys, common))
    y = one_number(rows.target.recorded(rows.y[own]))
    return [(keys[own], y, rows.weight[own], _strata(rows)[own])]


@dataclass(frozen=True)
class _Frequent:
    """The keys that may be frequent, among others: Misra and Gries's (1982) summary."""

    keys: np.ndarray
    counts: np.ndarray

    @staticmethod
    def of(keys: np.ndarray, counts: np.ndarray) -> "_Frequent":
        keys, place = np.unique(keys, return_inverse=True)
        counts = np.bincount(place, counts, len(keys))
        if len(keys) > MOST_FREQUENT:
            counts -= np.partition(counts, -MOST_FREQUENT - 1)[-MOST_FREQUENT - 1]
        return _Frequent(keys[counts > 0], counts[counts > 0])

    def __add__(self, other: "_Frequent") -> "_Frequent":
        return self.of(np.append(self.keys, other.keys), np.append(self.counts, other.counts))


def frequent_keys(data: Sample, keys: Any, by_weight: bool) -> tuple[np.ndarray, np.ndarray]:
    """The keys that many rows have, ascending, and how many have each."""

    def sizes(rows: Sample) -> np.ndarray:
        return rows.weight if by_weight else np.sign(rows.weight)

    def count(rows: Sample, keys: np.ndarray) -> np.ndarray:
        return np.bincount(places_among(possible, keys), sizes(rows), len(possible) + 1)

    possible = data.add_up(lambda rows, keys: _Frequent.of(keys, sizes(rows)), keys).keys
    counts = data.add_up(count, keys)
    is_frequent = counts[:-1] > max(counts.sum() / MOST_FREQUENT, 1)
    return possible[is_frequent], counts[:-1][is_frequent]


def places_among(ascending: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key is, or the place after the last."""
    places = np.searchsorted(ascending, keys)
    return np.where(np.append(ascending, np.uint64(0))[places] == keys, places, len(ascending))
