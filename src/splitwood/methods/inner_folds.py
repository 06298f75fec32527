"""The folds of a training table."""

from numbers import Number
from typing import Any

import numpy as np

from splitwood.data.dataset import Dataset
from splitwood.folds import Folds, make_folds
from splitwood.folds.dealing import deal, noting_copies
from splitwood.folds.hashed import FoldSamples, hashed_folds
from splitwood.folds.labels import encode
from splitwood.grow.binning import Binned


def folds_of(data: Dataset, cv: Any, seed: int, shrink: bool = False) -> Folds:
    """A number of folds is dealt; any other `cv` is kept as the user gave it."""
    if isinstance(cv, Number):
        return deal(data, cv, seed, shrink=shrink)
    groups, scope = data.given.groups, data.given.scope
    if scope is None:
        scope = np.arange(len(data.y))
    elif groups is not None:
        groups = encode(groups, "groups").codes[scope]
    # Inside an outer fold, a splitter sees that fold's rows as the whole table.
    folds = make_folds(
        cv,
        np.flatnonzero(data.weight[scope]),
        len(scope),
        classes=data.target.strata(data.y[scope]),
        groups=groups,
        seed=seed,
        shrink=shrink,
    )
    return noting_copies(folds.among(scope), data)


def pruning_folds(data: Dataset, cv: Any, seed: int) -> FoldSamples:
    if isinstance(data, Binned) and isinstance(cv, Number):
        return hashed_folds(data, cv, seed, data.keys, data.patterns)
    folds = folds_of(data, cv, seed, shrink=True)
    samples = (
        (data.only(fold.train, fold.train_weight), data.only(fold.test, fold.test_weight))
        for fold in folds.weighted(data.weight)
    )
    return FoldSamples(len(folds), folds.description, samples)


def weight_per_row(data: Dataset, cv: Any) -> float:
    """How much weight is one independent row, when the size of a tree is chosen.

    Under folds or groups that the user gives, a weight of k must act as k copies do."""
    if not isinstance(cv, Number | str) or data.given.groups is not None:
        return 1
    return round(float(data.weight.sum()) / data.n_independent, 6)
