"""Stratified folds of a table in memory, dealt from the rows' content, whatever their order."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from splitwood.data.dataset import Dataset
from splitwood.errors import counted
from splitwood.folds.checks import fold_count, whole_number
from splitwood.folds.copies import count_crossing, joined
from splitwood.folds.frequencies import deal_frequencies
from splitwood.folds.kfold import RepeatedKFold
from splitwood.folds.leave_out import LeaveOneLabelOut, LeaveOneOut
from splitwood.folds.resolve import Folds, make_folds, pairs_of, read_groups, shuffled_folds


def deal(data: Dataset, k: Any, seed: int, repeats: int = 1, shrink: bool = False) -> Folds:
    """`k` stratified folds that part no group, and no row from its copies."""
    k = whole_number("cv, the number of folds,", k, 2)
    order = data.repeats.order
    rows = data.rows[order]
    if data.is_frequency_table:
        return deal_frequencies(data.weight, rows, k, seed, repeats)
    strata = None if data.strata is None else data.strata[rows]
    units = None if (codes := units_of(data, k)) is None else codes[order]
    if units is None or data.given.groups is not None:
        return noting_copies(shuffled_folds(k, rows, strata, units, seed, shrink, repeats), data)
    # Sets of copies are small and many. Dealt in turn, by class and size, they balance well.
    sizes = np.bincount(units)
    kinds = sizes.copy()
    if strata is not None:
        kinds[units] += len(rows) * strata.astype(int)
    k = min(k if shrink else fold_count(k, len(rows), "row"), len(sizes))
    folds = shuffled_folds(k, rows, strata, None, seed, shrink, repeats)
    if len(folds):
        splitter = RepeatedKFold(kinds, k, repeats, random_state=seed)
        folds = replace(folds, _generate=partial(pairs_of, splitter, rows, units))
    return noting_copies(folds, data, may_cross=False)


def leave_one_out(data: Dataset) -> Folds:
    """A fold for each group, or for each row with its copies."""
    units, n = units_of(data, 2), len(data.rows)
    splitter = LeaveOneOut(n) if units is None else LeaveOneLabelOut(units)
    folds = make_folds(splitter, np.arange(n), n).among(data.rows)
    if data.given.groups is None:
        folds = replace(folds, description="leave-one-out")
    return noting_copies(folds, data)


def units_of(data: Dataset, k: int) -> np.ndarray | None:
    """A code for each of the data's `rows`, shared by those that stay together, if any do."""
    originals = data.originals
    if data.given.groups is None:
        return originals
    groups = read_groups(data.given.groups, data.rows, len(data.y)).codes[data.rows]
    if originals is None:
        return groups
    merged = joined(groups, originals)
    # Copies that span large groups, such as sites, could merge them into too few for folds.
    sizes = np.bincount(merged)
    return merged if np.count_nonzero(sizes) >= k and 2 * sizes.max() <= len(merged) else groups


def noting_copies(folds: Folds, data: Dataset, may_cross: bool = True) -> Folds:
    """With a description that says what became of any copies."""
    if (originals := data.originals) is None or not len(folds):
        return folds
    if n_crossing := count_crossing(folds, data) if may_cross else 0:
        note = f"{counted(n_crossing, 'row')} tested after training on a copy"
    else:
        n_copies = len(originals) - int(originals.max()) - 1
        note = f"{counted(n_copies, 'repeated row')} kept with the original"
    return replace(folds, description=f"{folds.description}, {note}", n_crossing=n_crossing)
