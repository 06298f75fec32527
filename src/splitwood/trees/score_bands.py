"""Rows in bands of their scores. The bands are the leaves of one split on the score."""

from typing import Any

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.table import Table
from splitwood.targets import Target
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.policy import least_reaching
from splitwood.trees.splits import BELOW, Splits
from splitwood.trees.tree import Tree


def score_position(target: Target) -> int:
    """Among a predictor's values, that of the event's probability or the one number."""
    return 0 if target.event_label is None else target.position(target.event_label)


def values_at(target: Target, score: np.ndarray) -> np.ndarray:
    """A predictor's values that have these scores."""
    if not target.classes:
        return np.ascontiguousarray(score[:, None])
    return np.column_stack(
        [score, 1 - score] if score_position(target) == 0 else [1 - score, score]
    )


def sums_by_score(outcomes: Outcomes, bounds: Any, scores: np.ndarray) -> np.ndarray:
    """By band, the sums that a leaf with the band's score would have of these rows."""
    target, n = outcomes.target, len(scores)
    points = [*map(least_reaching, bounds), np.inf]
    split = Splits.one(points, range(n), test=BELOW, n_branches=n)
    parent, value = np.append(-1, np.zeros(n)).astype(np.int32), np.append(scores[0], scores)
    nodes = parent, np.arange(n + 1), np.zeros((n + 1, 0)), values_at(target, value), np.ones(n + 1)
    table = Table(None, [target.checks.risk(outcomes.value)], len(outcomes.y))  # type: ignore[arg-type]
    rows = Sample(table, outcomes.y, outcomes.weight)
    return Tree(target, *nodes, split, np.zeros(0)).sum_rows(rows)[1:]
