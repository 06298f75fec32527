"""Fit statistics on a set of rows."""

from typing import Literal

import msgspec
import numpy as np

from splitwood.targets import Target
from splitwood.targets.outcomes import Outcomes
from splitwood.trees.tree import Tree

Role = Literal["training", "validation", "cv", "test"]


class Evaluation(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The statistics of a model on one set of rows."""

    role: Role
    rows: float
    statistics: dict[str, float]
    # Weight by actual and predicted class; a further row holds classes unseen in training.
    confusion: list[list[float]] = []
    chose_size: bool = False  # These rows chose the subtree, so the figures flatter it a little.


def evaluate(outcomes: Outcomes, role: Role, chose_size: bool = False) -> Evaluation:
    target, rows = outcomes.target, float(outcomes.weight.sum())
    statistics = for_role(target.statistics(outcomes), target, role)
    return Evaluation(role, rows, statistics, target.confusion(outcomes), chose_size)


def for_role(statistics: dict[str, float], target: Target, role: Role) -> dict[str, float]:
    left_out = target.checks.held_out_statistics if role == "training" else ()
    return {name: value for name, value in statistics.items() if name not in left_out}


def evaluate_leaves(tree: Tree, sums: np.ndarray, role: Role, chose_size: bool) -> Evaluation:
    """As much as the nodes' sums tell, without the rows."""
    if outcomes := tree.target.test_leaves(tree, sums):
        return evaluate(outcomes, role, chose_size)
    statistics = tree.target.objective.leaf_statistics(tree, sums)
    return Evaluation(role, float(sums[0, 0]), statistics, chose_size=chose_size)
