"""Splits and pruning of ordered classes go by their cumulative shares."""

from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.classes.objective import ClassObjective
from splitwood.targets.classes.scores import ClassLoss, entropy
from splitwood.targets.measures import Measure
from splitwood.tolerances import TINY

if TYPE_CHECKING:
    from splitwood.targets.ordinal.target import Ordinal


SCORE = "ranked_probability_score"


class RankedProbability(ClassLoss):
    """The squared error of the cumulative probabilities, averaged over the cuts (Epstein, 1969)."""

    def by_class(self, value: np.ndarray) -> np.ndarray:
        below = value.cumsum(axis=1)[:, :-1]
        # Each step up in class puts the row above one more cut of the order.
        steps = np.column_stack([((1 - below) ** 2).sum(axis=1), 2 * below - 1])
        loss = steps.cumsum(axis=1).clip(0) / max(below.shape[1], 1)
        return np.column_stack([loss, np.ones(len(value))])


class OrdinalObjective(ClassObjective):
    target: "Ordinal"

    def criterion(self, asked: str) -> tuple[str]:
        return (f"ordered {asked}",)

    def impurity(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        below = (stats * class_weight).cumsum(axis=1)
        total = below[:, -1:]
        return (below * (total - below) / np.maximum(total, TINY)).sum(axis=1)

    def information(self, stats: np.ndarray) -> np.ndarray:
        """The mean over the ways to cut the order in two."""
        below = stats.cumsum(axis=1)
        sides = np.stack([below, below[:, -1:] - below], axis=-1)
        return entropy(sides).sum(axis=1) / max(stats.shape[1] - 1, 1)

    def measure(self, name: str, lift_depth: float = 0.25) -> Measure:
        if name in (SCORE, "squared_error", "impurity") or (
            name == "profit" and not self.target.has_costs
        ):
            return Measure(SCORE, RankedProbability())
        return super().measure(name, lift_depth)
