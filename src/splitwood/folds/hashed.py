"""Folds for which a row needs to know only itself, so that partitions deal as one table does.

A row goes where the hash of its group or of its inputs sends it, and its copies go with it. The
rows of a cell must be parted instead: they are counted, and their weight is shared out.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from splitwood.data.dataset import Dataset, Sample
from splitwood.data.hashing import hash_cells
from splitwood.data.patterns import Patterns, frequent_keys, places_among
from splitwood.data.repeats import one_number
from splitwood.folds.checks import whole_number


class FoldSamples(NamedTuple):
    n_folds: int
    description: str
    samples: Iterable[tuple[Sample, Sample]]  # The training and the held-out rows.


def hashed_folds(data: Dataset, k: Any, seed: int, keys: Any, patterns: Patterns) -> FoldSamples:
    """Up to `k` folds: one that gets no rows is left out."""
    k = whole_number("cv, the number of folds,", k, 2)
    common, counts = np.zeros(0, np.uint64), np.zeros(0)
    if data.given.groups is not None:
        keys = data.dependence.keys
    elif patterns.cells is None or len(patterns.cells):
        in_cells = data.weighted(
            data.by_row(lambda r, own: r.weight * patterns.in_cells(own), keys)
        )
        keys = data.by_row(partial(_parted_keys, patterns), keys)
        common, counts = frequent_keys(in_cells, keys, data.is_frequency_table)
    drawn = np.random.default_rng(seed).multinomial(counts.round().astype(int), np.full(k, 1 / k))
    dealer = _Dealer(seed, common, drawn / drawn.sum(axis=1, keepdims=True))
    used = np.flatnonzero(data.add_up(dealer.totals, keys)).tolist()
    used = used if len(used) > 1 else []

    def side(fold: int, is_held_out: bool) -> Sample:
        return data.weighted(data.by_row(partial(dealer.weight, fold, is_held_out), keys))

    how = "content" if data.given.groups is None else "group"
    samples = ((side(fold, False), side(fold, True)) for fold in used)
    return FoldSamples(len(used), f"{len(used)} folds by {how}", samples)


def _parted_keys(patterns: Patterns, rows: Sample, keys: np.ndarray) -> np.ndarray:
    """In a cell, rows of different outcomes get different keys."""
    y = one_number(rows.target.recorded(rows.y)).astype(float)
    return keys + hash_cells(y, len(rows.table.inputs)) * patterns.in_cells(keys)


@dataclass(frozen=True)
class _Dealer:
    seed: int
    common: np.ndarray
    shares: np.ndarray  # By common key and fold.

    def _deal(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Shares by fold, and the row of them that each key gets."""
        k, places = self.shares.shape[1], places_among(self.common, keys)
        fold = (hash_cells(keys >> 11, self.seed) % np.uint64(k)).astype(np.intp)
        return np.vstack([self.shares, np.eye(k)]), places + fold * (places == len(self.common))

    def totals(self, rows: Sample, keys: np.ndarray) -> np.ndarray:
        shares, row = self._deal(keys)
        return np.bincount(row, rows.weight, len(shares)) @ shares

    def weight(self, fold: int, is_held_out: bool, rows: Sample, keys: np.ndarray) -> np.ndarray:
        shares, row = self._deal(keys)
        return rows.weight * (shares[:, fold] if is_held_out else 1 - shares[:, fold])[row]
