"""Splits as a person gives them: cuts, groups of levels, and a branch for missing values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from splitwood.columns.column import Column
from splitwood.columns.frames import as_series
from splitwood.columns.infer import match_levels
from splitwood.columns.series import dense, parse
from splitwood.errors import SplitwoodError, listing
from splitwood.trees.splits import BELOW, EQUAL, Splits

MOST_BRANCHES = 100
BY_METHOD = -1  # In place of a branch for missing values: the method's own rule.


def read_split(column: Column, input: int, cuts: Any, groups: Any, values: np.ndarray) -> Splits:
    """`values` are those of the node's rows."""
    if (groups is None) == (column.kind == "nominal") or not (cuts is None or groups is None):
        wanted = "groups of levels" if column.kind == "nominal" else "cuts"
        raise SplitwoodError(f"{column.name!r} is {column.kind}, so give {wanted} alone.")
    split = _of_cuts(column, cuts) if groups is None else _of_groups(column, groups, values)
    split["input"][:] = input
    return split


def with_missing(split: Splits, missing: Any) -> Splits:
    """The branch after the last is one for missing values alone. None leaves them to the method."""
    split, n = split.copy(), int(split.branches.max()) + 1
    is_number = isinstance(missing, int | np.integer) and not isinstance(missing, bool)
    if missing is not None and not (is_number and 0 <= missing <= n):
        raise SplitwoodError(
            f"missing must be a branch from 0 to {n - 1}, or {n} for a branch of its own, "
            f"not {missing!r}."
        )
    split["missing"][:] = BY_METHOD if missing is None else missing
    split["n_branches"][:] = n + (missing == n)
    if not 2 <= split["n_branches"][0] <= MOST_BRANCHES:
        raise SplitwoodError(
            f"A split by hand must make from 2 to {MOST_BRANCHES} branches, "
            f"not {split['n_branches'][0]:,}."
        )
    return split


def branches_of(split: Splits, values: np.ndarray) -> np.ndarray:
    """The branch of each value; `BY_METHOD` where the split leaves that open."""
    branch = split.branch_of(0, values)
    return np.where(branch < 0, split["missing"][0], branch)


def without_empty(split: Splits, values: np.ndarray) -> tuple[Splits | None, np.ndarray]:
    """The split without the branches that get none of the values, if two are left; and those."""
    branch = branches_of(split, values)
    kept = np.flatnonzero(np.bincount(branch[branch >= 0]))
    is_kept = np.isin(split.branches, kept)
    if len(kept) < 2 or not is_kept.any():
        return None, kept
    points, branches = split.points[is_kept], np.searchsorted(kept, split.branches[is_kept])
    if split["test"][0] != EQUAL:
        points[-1] = np.inf
    fields = {name: split[name][0] for name in ("input", "test", "float32")}
    missing = split["missing"][0]
    placed = int(np.searchsorted(kept, missing)) if missing in kept else None
    return with_missing(Splits.one(points, branches, **fields), placed), kept


def _codes(column: Column, levels: Sequence[Any]) -> np.ndarray:
    series = as_series(list(levels), column.name).labelled()
    codes = series.recoded(match_levels(series, column.levels or ()))
    if np.isnan(codes).any():
        unknown = [level for level, code in zip(levels, codes, strict=True) if np.isnan(code)]
        raise SplitwoodError(
            f"{column.name!r} has no level {listing(unknown)}. "
            f"Its levels are {listing(column.levels or ())}."
        )
    return codes


def _of_cuts(column: Column, cuts: Any) -> Splits:
    cuts = list(cuts) if np.ndim(cuts) else [cuts]
    if column.levels is not None:
        points = np.unique(_codes(column, cuts)) - 0.5
    else:
        cuts = [_spelt_plainly(cut, column) if isinstance(cut, str) else cut for cut in cuts]
        points = np.unique(dense(as_series(cuts, "cuts").numbers(column.unit, column.zone)))
    if len(points) >= MOST_BRANCHES or not np.isfinite(points).all():
        raise SplitwoodError("Give from 1 to 99 cuts, each a finite value of the input.")
    return Splits.one([*points, np.inf], range(len(points) + 1), test=BELOW)


def _spelt_plainly(cut: str, column: Column) -> str:
    """A number may be typed as a table would have it, such as 1,500."""
    if parse(cut, column.unit) is not None:
        return cut
    import polars as pl

    from splitwood.data.cells.numbers import parse_numbers

    if column.unit == "number" and (plain := parse_numbers(pl.Series([cut.strip()]), ".")[0]):
        return plain
    raise SplitwoodError(f"A cut of {column.name!r} must be a {column.unit}, not {cut!r}.")


def _of_groups(column: Column, groups: Any, values: np.ndarray) -> Splits:
    """Levels that no group lists form one more, if the node has any of them."""
    groups = [group if np.ndim(group) else [group] for group in groups]
    if not groups or not all(map(len, groups)):
        raise SplitwoodError(f"Each group needs a level of {column.name!r}.")
    branches = np.full(len(column.levels or ()), len(groups))
    for branch, group in enumerate(groups):
        codes = _codes(column, group).astype(int)
        if (branches[codes] < len(groups)).any():
            raise SplitwoodError(f"A level of {column.name!r} is in two groups.")
        branches[codes] = branch
    is_listed = branches < len(groups)
    is_listed |= np.isin(values, np.flatnonzero(~is_listed)).any()
    return Splits.one(np.flatnonzero(is_listed), branches[is_listed], test=EQUAL)
