"""The statistics of classes are a node's weight in each."""

import math
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from splitwood.errors import require
from splitwood.targets._passes import smoothed_values, sums_of_losses
from splitwood.targets.classes.scores import Blend, Brier, ClassLoss, DecisionLoss, entropy, gini
from splitwood.targets.decisions import Decisions, class_weights
from splitwood.targets.links import Logit
from splitwood.targets.measures import Lift, Measure, NodeSums
from splitwood.targets.objective import Objective
from splitwood.targets.views import Nodes, Rows

if TYPE_CHECKING:
    from splitwood.targets.classes.target import Classes


class ClassObjective(Objective):
    target: "Classes"

    sums_follow_value: ClassVar[bool] = False

    @property
    def link(self) -> Logit:
        return Logit(event=self.target.event)

    def count(self, slots: Any, y: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
        return slots.count_classes(y, n_nodes, len(self.target.classes))

    def check_nodes(self, stats: list[list[float]], value: list[list[float]]) -> None:
        sizes = {*map(len, stats), *map(len, value)}
        require(sizes == {len(self.target.classes)}, "a node's statistics do not fit the target")
        require(np.min(stats) >= 0, "a count is negative")
        require(
            np.min(value) >= 0 and np.allclose(np.sum(value, axis=1), 1),
            "a node's probabilities do not add up to 1",
        )

    def class_weight(self, sample: Rows) -> np.ndarray:
        if self.target.priors is None:
            return np.ones(len(self.target.classes))
        return class_weights(self.target.decisions.priors, sample.class_totals())

    def weight(self, stats: np.ndarray) -> np.ndarray:
        return stats.sum(axis=1)

    def prior_weight(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return np.einsum("...j,...j->...", stats, class_weight)

    def is_mixed(self, stats: np.ndarray, pure_weight: np.ndarray) -> np.ndarray:
        return stats.max(axis=1) < pure_weight

    def impurity(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return gini(stats * class_weight)

    def value(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        counts = stats * class_weight
        return counts / counts.sum(axis=1, keepdims=True)

    def information(self, stats: np.ndarray) -> np.ndarray:
        return entropy(stats)

    def evidence(self, gain: np.ndarray, stats: np.ndarray, node: Any, unit: Any) -> np.ndarray:
        return gain * math.log(2) / unit

    def gains(self, tree: Nodes) -> np.ndarray:
        """Priors change the shares of the classes, not the evidence."""
        return -tree.change_by_split(self.information(tree.stats)) / math.log(2)

    def smoothed(self, tree: Nodes, kept: np.ndarray) -> np.ndarray:
        base = self.base_weight(tree.stats, tree.class_weight)
        shares = tree.value_under(np.ones_like(tree.class_weight))
        return smoothed_values(tree.parent, shares, kept, base, tree.class_weight)

    def node_losses(self, tree: Nodes, rows: NodeSums, value: np.ndarray) -> np.ndarray:
        loss = cast(ClassLoss, self.measure("squared_error").loss)
        return sums_of_losses(rows.sums, loss.by_class(value), rows.class_weight)[:, 0]

    def sum_rows(self, tree: Nodes, sample: Rows) -> np.ndarray:
        """The weight in each class, then in classes unseen in training."""
        rows = sample.table.matrix, sample.rows, sample.weight, sample.y
        return tree.up(tree.router.count_classes(*rows, len(self.target.classes) + 1))

    def training_sums(self, tree: Nodes) -> np.ndarray:
        return np.concatenate([tree.stats, np.zeros((len(tree), 1))], axis=1)

    def node_sums(self, sums: np.ndarray, class_weight: np.ndarray | None = None) -> NodeSums:
        if class_weight is None:
            class_weight = class_weights(self.target.decisions.priors, sums[0, :-1])
        return NodeSums(
            sums, class_weight, self.prior_weight(sums[:, :-1], class_weight) + sums[:, -1]
        )

    def measure(self, name: str, lift_depth: float = 0.25) -> Measure:
        k, actions = len(self.target.classes), self.target.decisions.actions
        costed = DecisionLoss(self.target.decisions.of_actions)
        if name == "lift":
            ranking = (
                costed if actions else DecisionLoss(Decisions(-np.eye(k)[:, [self.target.event]]))
            )
            return Measure(name, Brier(), Lift(lift_depth, ranking))
        if name == "profit" and self.target.has_costs:
            return Measure(actions.amount if actions else "cost", costed)
        if name in ("profit", "misclassification"):
            return Measure("misclassification", DecisionLoss(Decisions.plain(k)))
        return Measure(name, Blend() if name == "blend" else Brier())
