"""The search splits a signal whose mean is the effect. Other rows then measure each node's effect.

Athey and Imbens (2016), Recursive partitioning for heterogeneous causal effects.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from splitwood.errors import require
from splitwood.targets.interval.objective import MEAN, SQUARES, WEIGHT, IntervalObjective
from splitwood.targets.measures import Loss, Measure, NodeSums
from splitwood.targets.uplift.arms import HONEST, N_ARM_SUMS, SIGNAL, Arms, arm_terms
from splitwood.targets.views import Nodes, Rows
from splitwood.tolerances import NEAR, NO_WEIGHT, TINY

# A node's statistics are the weight of all its rows, the mean and the squares of the signal in the
# search's rows, and the `Arms` of the honest rows. Its sums differ only in that they add up: they
# have the signal's total, and its squares about zero.
N_STATS = 3 + N_ARM_SUMS


def _searched(stats: np.ndarray) -> np.ndarray:
    """The statistics of the search's rows, as those of any number."""
    own = stats[:, :3].copy()
    own[:, WEIGHT] = (own[:, WEIGHT] - Arms.of(stats).size).clip(0)
    return own


def stats_of(sums: np.ndarray) -> np.ndarray:
    stats = sums.copy()
    stats[:, MEAN] /= _searched(sums)[:, WEIGHT].clip(TINY)
    stats[:, SQUARES] = (sums[:, SQUARES] - sums[:, MEAN] * stats[:, MEAN]).clip(0)
    return stats


class EffectError(Loss):
    """The squared error of the effects, less what it would be if all were scored as zero. No row's
    own effect is ever seen, so only that difference can be measured."""

    def sums(self, tree: Nodes, rows: NodeSums) -> np.ndarray:
        score, found = tree.value[:, 0], np.nan_to_num(Arms.of(rows.sums).effect)
        return np.column_stack([rows.weight * score * (score - 2 * found), np.zeros(len(tree))])


class UpliftObjective(IntervalObjective):
    sums_follow_value = False

    def count(self, slots: Any, y: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
        """A growing tree has no honest rows."""
        stats, n_slots = slots.moments(np.ascontiguousarray(y[:, SIGNAL]), n_nodes)
        return np.pad(stats, [(0, 0), (0, N_ARM_SUMS)]), n_slots

    def terms_of_rows(
        self, y: np.ndarray, weight: np.ndarray, stats: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        return super().terms_of_rows(y[:, SIGNAL], weight, stats, sizes)

    def check_nodes(self, stats: list[list[float]], value: list[list[float]]) -> None:
        require({*map(len, stats)} == {N_STATS}, "a node's statistics do not fit the target")
        super().check_nodes([own[:3] for own in stats], value)
        require(Arms.of(np.array(stats)).weight.min() > 0, "a node lacks one of the arms")

    def value(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return np.nan_to_num(Arms.of(stats).effect)[:, None]

    def evidence(self, gain: np.ndarray, stats: np.ndarray, node: Any, unit: Any) -> np.ndarray:
        return super().evidence(gain, _searched(stats), node, unit)

    def gains(self, tree: Nodes) -> np.ndarray:
        stats = _searched(tree.stats)
        seen: Any = SimpleNamespace(stats=stats, parent=tree.parent, of_children=tree.of_children)
        seen.weight = stats[:, WEIGHT]
        seen.effective_rows = tree.effective_rows * seen.weight / tree.weight
        return super().gains(seen)

    def sum_rows(self, tree: Nodes, sample: Rows) -> np.ndarray:
        row, leaf, share = tree.router.visits(sample.table.matrix, sample.rows)
        y, weight = sample.y[row], sample.weight[row] * share
        signal = weight * (1 - y[:, HONEST]) * y[:, SIGNAL]
        terms = weight, signal, signal * y[:, SIGNAL], *arm_terms(y, weight * y[:, HONEST])
        return tree.up(np.column_stack([np.bincount(leaf, term, len(tree)) for term in terms]))

    def training_sums(self, tree: Nodes) -> np.ndarray:
        sums = tree.stats.copy()
        sums[:, MEAN] *= _searched(tree.stats)[:, WEIGHT]
        sums[:, SQUARES] += sums[:, MEAN] * tree.stats[:, MEAN]
        return sums

    def was_grown_on(self, tree: Nodes, sums: np.ndarray) -> bool:
        """The same rows must be the honest ones, too."""
        own, theirs = (
            np.vstack([s[:, WEIGHT], Arms.of(s).rows, Arms.of(s).outcomes])
            for s in (tree.stats, sums)
        )
        return np.allclose(own, theirs, rtol=NO_WEIGHT, atol=NEAR * abs(own[:, :1]) + TINY)

    def measure(self, name: str, lift_depth: float = 0.25) -> Measure:
        return Measure("effect_error", EffectError())
