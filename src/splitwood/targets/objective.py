"""What a tree minimises for a kind of target: a node's statistics, its value and its losses.

The defaults are for a kind that predicts one number.
"""

from typing import Any, ClassVar

import numpy as np

from splitwood.targets._passes import smoothed_values
from splitwood.targets.links import Link
from splitwood.targets.measures import Measure, NodeSums
from splitwood.targets.views import Nodes, Rows
from splitwood.tolerances import NO_WEIGHT


class Objective:
    def __init__(self, target: Any) -> None:
        self.target = target

    sums_follow_value: ClassVar[bool] = True  # Whether `sum_rows` changes with the predictions.

    @property
    def link(self) -> Link:
        """The scale on which a sum of trees adds up."""
        return Link()

    def criterion(self, asked: str) -> tuple[Any, ...]:
        """The name in `grow.criteria` of its criterion of this family, and any parameters."""
        return (asked,)

    def count(self, slots: Any, y: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
        """The statistics and the number of slots of each node of a growing tree."""
        raise NotImplementedError

    def pooled(self, stats: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The statistics of two sets of rows in the same nodes, taken together."""
        return stats + other

    def terms_of_rows(
        self, y: np.ndarray, weight: np.ndarray, stats: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """What each row adds to a histogram, its weight first. The rows are in order of node,
        and the nodes have these statistics and sizes."""
        return weight[:, None]

    def stand_ins(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and terms of slots in which the search finds these sums of terms.
        Each sum has equally many."""
        return np.ascontiguousarray(sums[:, 0]), np.ascontiguousarray(sums[:, 1:])

    def check_nodes(self, stats: list[list[float]], value: list[list[float]]) -> None:
        """Raise `Damage` if a loaded tree's figures do not fit the target."""
        raise NotImplementedError

    def class_weight(self, sample: Rows) -> np.ndarray:
        """The factor that priors put on each class of these rows."""
        return np.zeros(0)

    def weight(self, stats: np.ndarray) -> np.ndarray:
        return stats[:, 0]

    def prior_weight(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        """The weight under the priors. `class_weight` may have a row for each node."""
        return self.weight(stats)

    def base_weight(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        """What a node's prediction is multiplied by to give its total."""
        return self.prior_weight(stats, class_weight)

    def is_mixed(self, stats: np.ndarray, pure_weight: np.ndarray) -> np.ndarray:
        """Whether a node's rows differ enough to be split; no class may have `pure_weight`."""
        return self.impurity(stats, np.zeros(0)) > 0

    def impurity(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        """Each node's total squared error or deviance, by which importance is measured."""
        raise NotImplementedError

    def value(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        """Each node's prediction, before smoothing."""
        raise NotImplementedError

    def information(self, stats: np.ndarray) -> np.ndarray:
        """By node, the nats that there are to explain, if each unit of weight is a row."""
        raise NotImplementedError

    def evidence(self, gain: np.ndarray, stats: np.ndarray, node: Any, unit: Any) -> np.ndarray:
        """The log likelihood ratio of splits with these gains, by the default criterion. They
        are of the nodes at `node` in `stats`, and `unit` is the weight of an effective row."""
        raise NotImplementedError

    def gains(self, tree: Nodes) -> np.ndarray:
        """By node, what its split gains by the default criterion; zero for a leaf."""
        raise NotImplementedError

    def smoothed(self, tree: Nodes, kept: np.ndarray) -> np.ndarray:
        """The predictions, if each split keeps this share of its children's steps away from the
        parent. The children's predictions add up to their parent's total."""
        base = np.ascontiguousarray(self.base_weight(tree.stats, tree.class_weight))
        return smoothed_values(tree.parent, tree.raw_value, kept, base, None)

    def moved_to(self, tree: Nodes, root_value: np.ndarray) -> np.ndarray:
        """The tree's predictions, moved together so that they average to this one."""
        base = np.ascontiguousarray(self.base_weight(tree.stats, tree.class_weight))
        value, alike = np.vstack([root_value, tree.value[1:]]), np.ones_like(tree.class_weight)
        return smoothed_values(
            tree.parent, value, np.ones(len(tree)), base, alike if len(alike) else None
        )

    def shrunk(self, tree: Nodes) -> np.ndarray:
        """CART's predictions."""
        return tree.value

    def curves(self, tree: Nodes, sample: Rows) -> Any:
        """The survival curves of these training rows, if the kind has any."""

    def node_losses(self, tree: Nodes, rows: NodeSums, value: np.ndarray) -> np.ndarray:
        """By node, the total loss of its rows by a proper score, if they got `value`."""
        raise NotImplementedError

    def sum_rows(self, tree: Nodes, sample: Rows) -> np.ndarray:
        """By node, the sums over these rows from which its losses follow."""
        raise NotImplementedError

    def training_sums(self, tree: Nodes) -> np.ndarray:
        """`sum_rows` for the training rows, from the tree's own statistics."""
        raise NotImplementedError

    def was_grown_on(self, tree: Nodes, sums: np.ndarray) -> bool:
        """Whether rows with these sums are the training rows, as far as any node can tell."""
        return np.allclose(self.training_sums(tree), sums, rtol=NO_WEIGHT, atol=NO_WEIGHT)

    def node_sums(self, sums: np.ndarray, class_weight: np.ndarray | None = None) -> NodeSums:
        """Without `class_weight`, the rows are weighted to the priors by their own totals."""
        return NodeSums(sums, np.zeros(0), sums[:, 0])

    def measure(self, name: str, lift_depth: float = 0.25) -> Measure:
        """`profit` stands for whatever the decisions earn or cost."""
        raise NotImplementedError

    def leaf_statistics(self, tree: Nodes, sums: np.ndarray) -> dict[str, float]:
        """Where `test_leaves` gives nothing: the statistics that the sums do tell."""
        raise NotImplementedError
