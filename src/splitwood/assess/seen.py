"""Recognising a model's training rows among the rows that are to test it."""

from dataclasses import dataclass

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.repeats import CHANCE_SHARE

UNSEEN_MATCHES = 3  # Where no training rows agree, so many still might: the rule of three.
FEW = 0.05  # Real tables have some copies. Under this share of every class, they stay in a test.


@dataclass(frozen=True, eq=False)
class Seen:
    fingerprints: np.ndarray  # Of the training rows; a row and its copies have one entry.

    @staticmethod
    def of(training: Sample) -> "Seen":
        fingerprints, originals = training.fingerprints(), training.repeats.originals
        if originals is None:
            return Seen(fingerprints)
        first = np.full(originals.max() + 1, len(originals))
        np.minimum.at(first, originals, np.arange(len(originals)))
        return Seen(fingerprints[first])

    def among(self, sample: Sample) -> np.ndarray:
        """The rows that equal a training row, unless they are few or could well be chance.

        A new row agrees with some training row about as often as a training row does with another.
        """
        distinct, counts = np.unique(self.fingerprints, return_counts=True)
        by_chance = (counts[counts > 1].sum() + UNSEEN_MATCHES) / counts.sum()
        is_seen = np.isin(sample.fingerprints(), distinct)
        strata = sample.target.class_codes(sample.y)[sample.rows]
        weight = sample.weight[sample.rows]
        are_many = (np.bincount(strata, weight * is_seen) > FEW * np.bincount(strata, weight)).any()
        return sample.rows[is_seen & are_many & (by_chance < CHANCE_SHARE * is_seen.mean())]
