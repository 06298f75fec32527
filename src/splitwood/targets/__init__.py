"""The kinds of target. Code elsewhere asks the target, and does not branch on its kind."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np

from splitwood.columns.series import Series
from splitwood.errors import SplitwoodError, listing, notify, unknown_name
from splitwood.targets.base import Target
from splitwood.targets.classes.target import Classes
from splitwood.targets.cost.target import Cost
from splitwood.targets.count.target import Count
from splitwood.targets.interval.target import Interval
from splitwood.targets.ordinal.target import Ordinal
from splitwood.targets.survival.target import Survival
from splitwood.targets.uplift.target import Uplift

__all__ = [
    "RATES",
    "AnyTarget",
    "Classes",
    "Cost",
    "Count",
    "Interval",
    "Ordinal",
    "Survival",
    "Target",
    "Task",
    "Uplift",
    "asked_kind",
    "infer_kind",
    "kind_for",
]

# As a model file may hold it.
AnyTarget = Classes | Interval | Count | Cost | Survival | Ordinal | Uplift
Task = Literal["classification", "regression", "count", "cost", "survival", "ordinal", "uplift"]
# The criteria that make a number a rate over an exposure.
RATES: dict[str, type[Target]] = {"poisson": Count, "tweedie": Cost, "gamma": Cost}
MOST_WHOLE_NUMBER_CLASSES = 10
TAIL = 5  # A count's largest value is at least this many times rarer than its commonest.


def kind_for(task: str) -> type[Target]:
    kinds = {kind.task: kind for kind in get_args(AnyTarget)}
    if task not in kinds:
        raise unknown_name("task", task, kinds)
    return kinds[task]


def asked_kind(task: str | None, given: Mapping[str, Any]) -> type[Target] | None:
    """The kind that the task names, or that an option or a second column implies."""
    implied: dict[str, type[Target]] = {"observed": Survival, "exposure": Count, "order": Ordinal}
    implied |= {"treatment": Uplift, "propensity": Uplift}
    kinds = {kind for name, kind in implied.items() if given.get(name) is not None}
    named = RATES.get(str(given.get("criterion")).lower())
    if named is Cost or task == Cost.task or given.get("power") is not None:
        kinds = kinds - {Count} | {Cost}
    elif named and not kinds:
        kinds = {named}
    if task and not any(issubclass(kind, kind_for(task)) for kind in kinds):
        kinds.add(kind_for(task))
    if len(kinds) > 1:
        tasks = listing(sorted(kind.task for kind in kinds))
        raise SplitwoodError(f"The options ask for different tasks: {tasks}. Keep one.")
    return kinds.pop() if kinds else None


def infer_kind(target: Series) -> type[Target]:
    """Text, two values, or a few whole numbers are classes; other numbers are an interval."""
    if target.partner and target.partner.unit != "boolean":
        raise SplitwoodError(
            "y has two columns. Give the task: 'count', 'cost', 'survival' or 'uplift'."
        )
    if target.partner:
        return Survival
    if target.unit != "number" or target.declared:
        return Classes
    distinct, sizes = np.unique(target.values[~np.isnan(target.values)], return_counts=True)
    if target.labels is not None:
        distinct = np.array(target.labels, dtype=float)[distinct.astype(np.intp)]
    few_whole = len(distinct) <= MOST_WHOLE_NUMBER_CLASSES and (distinct == distinct.round()).all()
    if few_whole and _look_like_counts(distinct, sizes):
        notify(
            f"{target.name!r} is taken as {len(distinct)} classes, but looks like a count. To "
            "predict its rate give --criterion poisson, or --exposure COLUMN if the rows were "
            "watched for different times."
        )
    return Classes if len(distinct) <= 2 or few_whole else Interval


def _look_like_counts(distinct: np.ndarray, sizes: np.ndarray) -> bool:
    """Small whole numbers from 0 that thin out towards the largest."""
    if len(distinct) < 3 or sorted(distinct)[:3] != [0, 1, 2]:
        return False
    *_, before, last = sizes[np.argsort(distinct)]
    return bool(last * TAIL <= sizes.max() and before < sizes.max())
