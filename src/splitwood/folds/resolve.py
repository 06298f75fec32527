"""From any `cv=` value to folds of row numbers."""

from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from splitwood.errors import SplitwoodError, counted
from splitwood.folds.checks import Seed, fixed_seed, fold_count, readable_count, whole_number
from splitwood.folds.foreign import ForeignSplitter
from splitwood.folds.kfold import RepeatedKFold
from splitwood.folds.labels import MISSING, Labels, encode, refuse_missing
from splitwood.folds.splitter import Pair, Splitter
from splitwood.folds.supplied import usable_folds

MAX_FOLDS = 1_000_000


class Fold(NamedTuple):
    """The rows on each side, and their weights there. Only a counted row can be on both."""

    train: np.ndarray
    test: np.ndarray  # Ascending.
    train_weight: np.ndarray
    test_weight: np.ndarray
    n_train: int
    n_test: int


@dataclass(frozen=True)
class Folds:
    """(train, test) index arrays, made one at a time and the same on every pass."""

    description: str
    n_folds: int
    _generate: Callable[[], Iterable[Pair]] = field(repr=False)
    n_crossing: int = field(default=0, kw_only=True)  # Rows tested after training on a copy.

    def __len__(self) -> int:
        return self.n_folds

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._generate())

    def weighted(self, weight: np.ndarray) -> Iterator[Fold]:
        """The folds of rows that have these weights."""
        for train, test in self:
            test = test if (np.diff(test) > 0).all() else np.unique(test)
            yield Fold(train, test, weight[train], weight[test], len(train), len(test))

    def among(self, rows: np.ndarray) -> "Folds":
        """These folds of a selection of rows, renumbered by the `rows` that were selected."""
        return replace(self, _generate=partial(_renumbered, self, rows))


_NO_FOLDS = Folds("no folds", 0, tuple)


def make_folds(
    cv: Any,
    rows: np.ndarray,
    n_rows: int,
    *,
    classes: np.ndarray | None = None,
    groups: Any = None,
    seed: Seed = 0,
    shrink: bool = False,
) -> Folds:
    """Turn any `cv=` value into folds of `rows`, the sorted usable rows among `n_rows`.

    A number means that many folds, shuffled with `seed`, stratified if there are `classes` and
    grouped if there are `groups` (each with a value for all `n_rows`). A splitter, ours or
    scikit-learn's, or an iterable of (train, test) masks or indices numbers all `n_rows`; its folds
    are checked for leaks and restricted to `rows`, and those left with an empty side are dropped.

    With `shrink`, too few rows or groups give fewer folds, or none, instead of an error.
    """
    rows = np.asarray(rows, dtype=np.intp)
    classes = None if classes is None else np.asarray(classes)
    grouping = None if groups is None else read_groups(groups, rows, n_rows)
    if isinstance(cv, Number):
        k = whole_number("cv, the number of folds,", cv, 2)
        strata = None if classes is None else classes[rows]
        units = None if grouping is None else grouping.codes[rows]
        return shuffled_folds(k, rows, strata, units, seed, shrink)

    if isinstance(cv, Splitter):
        cv.check_rows(n_rows)
        _refuse_too_many(cv.n_folds)
        if len(rows) == n_rows and grouping is None:  # Nothing to drop and nothing to check.
            return Folds(cv.description, cv.n_folds, cv.split)
        pairs: Iterable[Any] = cv
    elif isinstance(cv, str | bytes | type) or not (
        hasattr(cv, "split") or isinstance(cv, Iterable)
    ):
        raise SplitwoodError(
            "cv must be a number of folds, a splitter such as KFold(n, k), or a list of "
            f"(train, test) pairs, not {cv!r:.60}."
        )
    elif hasattr(cv, "split"):
        codes = None if grouping is None else grouping.codes
        pairs = foreign = ForeignSplitter(cv, n_rows, classes, codes, fixed_seed(seed))
        _refuse_too_many(foreign.announced_count())
    else:
        pairs = _kept_pairs(cv)

    usable = np.zeros(n_rows, dtype=bool)
    usable[rows] = True
    generate = partial(usable_folds, pairs, usable, grouping)
    # One pass now gives the length, and finds a leak before anything is fitted.
    count = sum(1 for _ in islice(generate(), MAX_FOLDS + 1))
    _refuse_too_many(count, "at least ")
    if count:
        return Folds(_describe(cv, count), count, generate)
    if shrink:
        return _NO_FOLDS
    raise SplitwoodError(
        "No fold of cv has usable rows (with a target and a weight above zero) on both sides. "
        "Give other folds, or give cv as a number of folds."
    )


def read_groups(groups: Any, rows: np.ndarray, n_rows: int) -> Labels:
    found = encode(groups, "groups")
    if len(found.codes) != n_rows:
        raise SplitwoodError(
            f"The groups have {counted(len(found.codes), 'value')} for {counted(n_rows, 'row')}. "
            "Give one for each row."
        )
    missing = found.codes == MISSING
    refuse_missing(rows[missing[rows]], "groups")
    # Unused rows join some real group, or another library's splitter would give them a fold.
    found.codes[missing] = found.codes[rows[0]] if len(rows) else 0
    return found


def shuffled_folds(
    k: int,
    rows: np.ndarray,
    classes: np.ndarray | None,
    groups: np.ndarray | None,
    seed: Seed,
    shrink: bool,
    repeats: int = 1,
) -> Folds:
    """Folds of `rows`, shuffled from the order given, which `classes` and `groups` follow."""
    available = len(rows) if groups is None else int(np.count_nonzero(np.bincount(groups)))
    if shrink and available < 2:
        return _NO_FOLDS
    unit = "row" if groups is None else "group"
    k = min(k, available) if shrink else fold_count(k, available, unit)
    _refuse_too_many(k * repeats)
    n_or_classes = len(rows) if classes is None else classes
    splitter = RepeatedKFold(n_or_classes, k, repeats, groups=groups, random_state=seed)
    return Folds(splitter.description, k * repeats, partial(pairs_of, splitter, rows))


def pairs_of(splitter: RepeatedKFold, rows: np.ndarray, places: Any = ...) -> Iterator[Pair]:
    """The folds as ascending `rows`, each of which goes with the splitter's entry at its place."""
    fold_of = np.full(rows.max() + 1, -1, np.int32)
    for assigned in splitter.assignments():
        fold_of[rows] = assigned[places]
        for fold in range(splitter.k):
            is_tested = fold_of == fold
            yield np.flatnonzero(~is_tested & (fold_of >= 0)), np.flatnonzero(is_tested)


def _renumbered(folds: Folds, rows: np.ndarray) -> Iterator[Pair]:
    return ((rows[train], rows[test]) for train, test in folds)


def _kept_pairs(cv: Iterable[Any]) -> list[Any]:
    """The pairs in a list, since an iterable may give them only once."""
    if isinstance(cv, Sized):
        _refuse_too_many(len(cv))
    pairs = list(islice(cv, MAX_FOLDS + 1))
    _refuse_too_many(len(pairs), "at least ")
    if not pairs:
        raise SplitwoodError(
            "cv holds no folds. A generator is empty after its first use: give a list instead."
        )
    return pairs


def _refuse_too_many(count: int, qualifier: str = "") -> None:
    if count > MAX_FOLDS:
        raise SplitwoodError(
            f"cv has {qualifier}{readable_count(count)} folds, each a fit of its own; the limit is "
            f"{MAX_FOLDS:,}. Use k-fold or repeated k-fold instead."
        )


def _describe(cv: Any, count: int) -> str:
    if isinstance(cv, Splitter):
        return cv.description + (f" ({count:,} usable)" if count < cv.n_folds else "")
    if hasattr(cv, "split"):
        return f"{counted(count, 'fold')} from {type(cv).__name__}"
    return counted(count, "supplied fold")
