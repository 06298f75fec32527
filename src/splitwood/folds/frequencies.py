"""Folds of a frequency table, whose counted rows are dealt one copy at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from splitwood.folds.checks import Seed, fixed_seed
from splitwood.folds.resolve import Fold, Folds
from splitwood.folds.splitter import Pair


@dataclass(frozen=True)
class FrequencyFolds(Folds):
    held_out: list[np.ndarray] = field(repr=False)  # For each fold, how many of each row it tests.

    def weighted(self, weight: np.ndarray) -> Iterator[Fold]:
        for (train, test), held in zip(self, self.held_out, strict=True):
            kept = weight - held
            yield Fold(train, test, kept[train], held[test], int(kept.sum()), int(held.sum()))


def deal_frequencies(
    counts: np.ndarray, order: np.ndarray, k: int, seed: Seed, repeats: int = 1
) -> Folds:
    """Holding out a whole cell would test a tree on a kind of row that it has never seen."""
    counts, rng = counts.astype(np.int64), np.random.default_rng(fixed_seed(seed))
    k = min(k, int(counts.sum()))
    dealt = np.zeros((repeats * k, len(counts)), np.int64)
    for block in np.split(dealt, repeats):
        block[:, order] = rng.multinomial(counts[order], np.full(k, 1 / k)).T
    tests = [test.astype(float) for test in dealt if 0 < test.sum() < counts.sum()]
    times = f" repeated {repeats} times" if repeats > 1 else ""
    description = f"{len(tests) if repeats == 1 else k}-fold{times}, over the counted rows"
    return FrequencyFolds(description, len(tests), partial(_rows_of, counts, tests), tests)


def _rows_of(counts: np.ndarray, tests: list[np.ndarray]) -> Iterator[Pair]:
    return ((np.flatnonzero(counts > test), np.flatnonzero(test)) for test in tests)
