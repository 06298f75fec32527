"""The deviance of a rate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from splitwood.errors import require
from splitwood.targets.count.deviance import (
    EVENTS,
    EXPOSURE,
    LOGS,
    WEIGHT,
    deviance,
    own_deviance,
    per_event,
    rate_of,
    saved,
    slope_and_level,
    squared_residuals,
)
from splitwood.targets.links import Log
from splitwood.targets.measures import Lift, Loss, Measure, NodeSums
from splitwood.targets.objective import Objective
from splitwood.targets.views import Nodes, Rows
from splitwood.tolerances import NEAR, NO_WEIGHT, TINY

if TYPE_CHECKING:
    from splitwood.targets.count.target import Count


# A node's statistics begin as its sums do, with weight, exposure and events. These two follow, at
# the node's own rate; then the sums of exposure squared and of exposure times events.
DEVIANCE, SQUARES = 3, 4

N_STATS = 7


def squares_per_event(stats: np.ndarray) -> np.ndarray:
    return stats[:, SQUARES] / np.maximum(stats[:, EVENTS], TINY)


@dataclass(frozen=True)
class Deviance(Loss):
    power: float

    def sums(self, tree: Nodes, rows: NodeSums) -> np.ndarray:
        rate, (tt, ty, yy, at, ay, aa) = tree.value[:, 0], rows.sums[:, 4:].T
        slope, level = slope_and_level(rate, self.power)
        squares = aa + slope * (slope * yy - 2 * ay) + level * (level * tt + 2 * (at - slope * ty))
        return np.column_stack([deviance(rows.sums, rate, self.power), 4 * squares.clip(0)])

    def most_saved(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return stats[:, DEVIANCE]


class RateShortfall(Loss):
    """Minus the rate, for ranking leaves by it."""

    def sums(self, tree: Nodes, rows: NodeSums) -> np.ndarray:
        weight, exposure, events = rows.sums[:, :3].T
        return -(weight * events / np.maximum(exposure, TINY))[:, None]


class CountObjective(Objective):
    target: "Count"

    @property
    def link(self) -> Log:
        return Log(least_dispersion=float(self.target.power == 1), power=self.target.power)

    def criterion(self, asked: str) -> tuple[Any, ...]:
        return "deviance", self.target.power

    def _stats_of(self, sums: np.ndarray) -> np.ndarray:
        own = own_deviance(sums, self.target.power), squared_residuals(sums)
        return np.column_stack([sums[:, :LOGS], *own, sums[:, LOGS + 1 : -1]])

    def _sums_of(self, stats: np.ndarray) -> np.ndarray:
        (weight, t, y, own, squares, tt, ty), rate = stats.T, rate_of(stats)
        slope, level = slope_and_level(rate, self.target.power)
        a, yy = own / 2 + (y * slope - level * t), squares + rate * (2 * ty - rate * tt)
        return np.column_stack([weight, t, y, a, tt, ty, yy])

    def dispersion(self, stats: np.ndarray) -> np.ndarray:
        """By node, the variance of the counts over that of Poisson counts, and at least 1."""
        return np.maximum(squares_per_event(stats), 1)

    def count(self, slots: Any, y: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
        sums, n_slots = slots.sum_terms(y, n_nodes, 2, 3)
        return self._stats_of(sums), n_slots

    def pooled(self, stats: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self._stats_of(self._sums_of(stats) + self._sums_of(other))

    def terms_of_rows(
        self, y: np.ndarray, weight: np.ndarray, stats: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        return np.column_stack([weight, weight[:, None] * y[:, :2]])

    def check_nodes(self, stats: list[list[float]], value: list[list[float]]) -> None:
        require(
            {*map(len, stats)} == {N_STATS} and {*map(len, value)} == {1},
            "a node's statistics do not fit the target",
        )
        require(min(np.min(stats), np.min(value)) >= 0, "a count or a rate is negative")

    def base_weight(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return stats[:, EXPOSURE]

    def impurity(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return stats[:, DEVIANCE]

    def value(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return rate_of(stats)[:, None]

    def shrunk(self, tree: Nodes) -> np.ndarray:
        """The posterior mean, under a gamma prior of one event at the root's rate."""
        events, exposure = tree.stats[:, [EVENTS]], tree.stats[:, [EXPOSURE]]
        rate = events[0] / exposure[0]
        return rate * (events + 1) / (exposure * rate + 1)

    def information(self, stats: np.ndarray) -> np.ndarray:
        return stats[:, DEVIANCE] / 2 / self.dispersion(stats)

    def evidence(self, gain: np.ndarray, stats: np.ndarray, node: Any, unit: Any) -> np.ndarray:
        """Counts that vary more than Poisson's tell so much the less."""
        return gain / 2 / self.dispersion(stats)[node] / unit

    def gains(self, tree: Nodes) -> np.ndarray:
        """A branch that is more dispersed than its node counts for so much the less. Its
        dispersion counts one more row at the node's rate.

        Its rate counts one more event at the node's rate. Otherwise a single event on a tiny
        exposure would be strong evidence for a huge rate.
        """
        events, squares, rows = tree.stats[:, EVENTS], tree.stats[:, SQUARES], tree.effective_rows
        parent, power = tree.parent.clip(0), self.target.power
        rate = tree.raw_value[parent, 0]
        expected = np.maximum(rate * tree.stats[:, EXPOSURE], TINY)
        squares = squares + (events - expected) ** 2 / np.maximum(tree.weight * (rows + 1), TINY)
        dispersion = self.dispersion(tree.stats)[parent]
        own = squares / np.maximum(events, expected) / dispersion
        own *= per_event(np.maximum(rate, rate_of(tree.stats)), power)
        one = dispersion * tree.unit[parent] / per_event(rate, power)
        ratio = (events + one) / (expected + one)
        gain = saved(events, expected, rate, power)
        gain -= saved(events, expected * ratio, rate * ratio, power)
        return tree.of_children(gain / np.maximum(own, 1))

    def node_losses(self, tree: Nodes, rows: NodeSums, value: np.ndarray) -> np.ndarray:
        return deviance(rows.sums, value[:, 0], self.target.power)

    def sum_rows(self, tree: Nodes, sample: Rows) -> np.ndarray:
        """The weighted sums of 1, t, y and the deviance's a; then of tt, ty, yy, at, ay and aa."""
        row, leaf, share = tree.router.visits(sample.table.matrix, sample.rows)
        weight, (t, y, a) = sample.weight[row] * share, sample.y[row, :3].T
        wt, wy, wa = weight * t, weight * y, weight * a
        terms = weight, wt, wy, wa, wt * t, wt * y, wy * y, wa * t, wa * y, wa * a
        return tree.up(np.column_stack([np.bincount(leaf, term, len(tree)) for term in terms]))

    def training_sums(self, tree: Nodes) -> np.ndarray:
        """A tree does not keep the last three, which only held-out standard errors need."""
        return np.column_stack([self._sums_of(tree.stats), np.zeros((len(tree), 3))])

    def was_grown_on(self, tree: Nodes, sums: np.ndarray) -> bool:
        own = tree.stats[:, :LOGS]
        return np.allclose(own, sums[:, :LOGS], rtol=NO_WEIGHT, atol=NEAR * own[0] + TINY)

    def measure(self, name: str, lift_depth: float = 0.25) -> Measure:
        loss = Deviance(self.target.power)
        if name == "lift":
            return Measure(name, loss, Lift(lift_depth, RateShortfall()))
        return Measure("deviance", loss)

    def leaf_statistics(self, tree: Nodes, sums: np.ndarray) -> dict[str, float]:
        leaves, rate = sums[tree.is_leaf], tree.value[tree.is_leaf, 0]
        totals = np.array(
            [deviance(leaves, rate, self.target.power).sum(), leaves[:, EXPOSURE] @ rate]
        )
        return self.target.checks.of_means(sums[0] / sums[0, WEIGHT], *totals / sums[0, WEIGHT])
