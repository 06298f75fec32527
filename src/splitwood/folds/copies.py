"""A row is never tested by a model that saw its copy."""

from dataclasses import dataclass

import numpy as np

from splitwood.data.dataset import Dataset, Sample
from splitwood.data.dependence import errors_from_mean
from splitwood.folds.resolve import Folds

# If no training rows agree, up to this many matches are still plausible (the rule of three).
UNSEEN_MATCHES = 3
BEYOND_CHANCE = 4  # Times the matches that chance gives.
ALIKE = 0.95  # Copies have the same outcome, so their correlation is 1 or next to it.
FEW = 0.05  # Real tables have some copies. Under this share, they stay in a test.


def joined(groups: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """The groups, with those merged that share copies of a row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups = groups.max() + 1
    size = n_groups + originals.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, n_groups + originals)), (size, size))
    return connected_components(links, directed=False)[1][groups]


def count_crossing(folds: Folds, data: Dataset) -> int:
    """How many rows some fold tests after training on a copy."""
    if (originals := data.originals) is None:
        return 0
    codes, crosses = np.zeros(len(data.y), np.intp), np.zeros(len(data.y), bool)
    codes[data.rows] = originals
    for train, test in folds:
        crosses[test] |= np.isin(codes[test], codes[train], kind="table")
    return int(crosses.sum())


@dataclass(frozen=True, eq=False)
class Seen:
    """Knows a model's training rows among the rows that are to test it, by their inputs alone."""

    hashes: np.ndarray  # Of the training rows' inputs.
    in_cells: np.ndarray | None = None
    chance: float = 0  # The share of training rows that agree with another without being copies.

    @staticmethod
    def of(training: Dataset) -> "Seen":
        repeats, originals = training.repeats, training.originals
        if not repeats.has_any:
            return Seen(repeats.hashes)
        counts = training.weight[training.rows] if training.is_frequency_table else None
        if (in_cells := repeats.in_cells(counts)).all() or originals is None:
            return Seen(repeats.hashes, in_cells)
        repeated = np.mean(np.bincount(originals)[originals] > 1)
        alike = training.dependence.correlations(training, errors_from_mean(training)).of_copies
        return Seen(repeats.hashes, in_cells, float(repeated) if alike < ALIKE else 0)

    def among(self, sample: Sample) -> np.ndarray:
        """The rows with the inputs of a training row, if far more have them than chance gives."""
        theirs = sample.repeats.hashes
        if np.array_equal(np.sort(theirs), np.sort(self.hashes)):
            return sample.rows
        own = self.hashes if self.in_cells is None else self.hashes[~self.in_cells]
        is_seen = np.isin(theirs, own)
        chance = self.chance + UNSEEN_MATCHES / len(self.hashes)
        return sample.rows[is_seen & (is_seen.mean() > max(BEYOND_CHANCE * chance, FEW))]


def without_seen(training: Dataset, held_out: Sample) -> Sample:
    """The held-out rows, with no weight on copies of training rows.

    Both samples must hold all inputs, encoded by the same schema.
    """
    return held_out.only(np.setdiff1d(held_out.rows, Seen.of(training).among(held_out), True))
