"""A number on an interval scale, predicted by its mean."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import msgspec
import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.series import Series
from splitwood.errors import SplitwoodError, require
from splitwood.targets.base import Bounds, Highlight, Target
from splitwood.targets.loss import Lift, Loss, Measure, NodeSums
from splitwood.targets.outcomes import Outcomes
from splitwood.tolerances import NEAR, NO_WEIGHT, ROUNDING, TINY
from splitwood.wording import figure, rows, span

if TYPE_CHECKING:
    from splitwood.trees.tree import Tree

# A node's statistics. Under a cap, the mean and squares of the capped values come before the
# raw ones, since the search reads the first three.
WEIGHT, MEAN, SQUARES = 0, -2, -1
CAPPED_MEAN, CAPPED_SQUARES = 1, 2
DOUBTFUL_F = 20  # The best of many splits of noise can have an F statistic this large.
LARGEST = 1e60  # Sums of fourth powers must stay finite.


class SquaredError(Loss):
    def sums(self, tree: "Tree", rows: NodeSums) -> np.ndarray:
        return rows.sums[:, -2:]

    def most_saved(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return stats[:, CAPPED_SQUARES]


class Shortfall(Loss):
    """Minus the target, for ranking leaves by their means."""

    def sums(self, tree: "Tree", rows: NodeSums) -> np.ndarray:
        return -(rows.sums[:, [1]] + rows.sums[:, [0]] * tree.value)


class Cap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Limits on the values that a tree learns from. What they cut off is spread over all rows."""

    low: float
    high: float
    load: float

    def applied(self, y: np.ndarray) -> np.ndarray:
        return y.clip(self.low, self.high) + self.load


class Interval(Target, frozen=True, tag="interval"):
    task: ClassVar[str] = "regression"
    score_name: ClassVar[str] = "r_squared"
    error_names: ClassVar[tuple[str, ...]] = ("rmse",)
    plots: ClassVar[tuple[str, ...]] = ("predicted", "residuals")

    cap: Cap | None = None

    @classmethod
    def learn(cls, series: Series, weight: np.ndarray) -> tuple[Self, np.ndarray]:
        target = cls(series.name)
        y = target.encode(series, weight)
        if 0 < np.abs(y[weight > 0]).max() < 1 / LARGEST:
            raise SplitwoodError(
                f"The target {series.name!r} is all within {1 / LARGEST:.0e} of zero, where "
                "squared errors vanish. Multiply it by a power of ten."
            )
        return target, y

    def encode(self, series: Series, weight: np.ndarray, any_classes: bool = False) -> np.ndarray:
        values = np.asarray(replace(series, cells=series.values).numbers())
        y = np.where(np.isnan(values), 0.0, values)
        if (too_large := np.abs(y) > LARGEST).any():
            row = int(too_large.argmax())
            raise SplitwoodError(
                f"The target {series.name!r} is {y[row]} in row {row + 1}. It must be finite, "
                f"and within {LARGEST:g} of zero."
            )
        return y

    def count(self, slots: Any, y: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
        stats, n_slots = slots.moments(y, n_nodes)
        if self.cap:
            stats = np.hstack([slots.moments(self.cap.applied(y), n_nodes)[0], stats[:, 1:]])
        return stats, n_slots

    def pooled(self, stats: np.ndarray, other: np.ndarray) -> np.ndarray:
        both, step = stats + other, other[:, 1::2] - stats[:, 1::2]
        share = other[:, :1] / np.maximum(both[:, :1], TINY)
        both[:, 1::2] = stats[:, 1::2] + share * step
        both[:, 2::2] += stats[:, :1] * share * step**2
        return both

    def terms_of_rows(
        self, y: np.ndarray, weight: np.ndarray, stats: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        error = (self.cap.applied(y) if self.cap else y) - stats[:, CAPPED_MEAN].repeat(sizes)
        return np.column_stack([weight, weight * error, weight * error**2])

    def stand_ins(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Half of the weight lies one standard deviation to either side of the mean."""
        weight, residual, squares = sums.T / 2
        spread = np.sqrt((squares * weight - residual**2).clip(0))
        return weight.repeat(2), np.column_stack([residual - spread, residual + spread]).ravel()

    def check_nodes(self, stats: list[list[float]], value: list[list[float]]) -> None:
        require(
            {*map(len, stats)} == {5 if self.cap else 3} and {*map(len, value)} == {1},
            "a node's statistics do not fit the target",
        )
        require(np.array(stats)[:, ::2].min() >= 0, "a count is negative")

    def impurity(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return stats[:, CAPPED_SQUARES]

    def value(self, stats: np.ndarray, class_weight: np.ndarray) -> np.ndarray:
        return stats[:, [CAPPED_MEAN]]

    def smoothed(self, tree: "Tree", rows: float) -> np.ndarray:
        """Each step from a parent's mean to a child's is shrunk, so the total is kept. A split far
        beyond chance is spared. Agarwal and others (2022), Hierarchical shrinkage."""
        mean, squares = tree.raw_value[:, 0], tree.impurity
        between = np.maximum(-tree.change_by_split(squares), ROUNDING * squares + TINY)
        inverse_f = (squares - between).clip(0) / between / np.maximum(tree.weight, TINY)
        shrinkage = np.minimum(rows / (tree.weight + rows + TINY), DOUBTFUL_F * inverse_f)
        given_up = (mean - mean[tree.parent]) * shrinkage[tree.parent]
        given_up[0] = 0
        return (mean - tree.down(given_up))[:, None]

    def leaf_loss(self, tree: "Tree", rows: NodeSums, value: np.ndarray) -> float:
        shift, sums = (value - tree.value)[tree.is_leaf, 0], rows.sums[tree.is_leaf]
        return float(sums[:, -2].sum() + (shift * (shift * sums[:, 0] - 2 * sums[:, -3])).sum())

    def sum_rows(self, tree: "Tree", sample: Sample) -> np.ndarray:
        """The weighted sums of the node's errors to the powers 0, 1, 2 and 4; under a cap, those
        of the capped values follow."""
        rows = sample.table.matrix, sample.rows, sample.weight
        forms = [sample.y, self.cap.applied(sample.y)] if self.cap else [sample.y]
        return np.hstack([tree.router.sum_errors(*rows, y, tree.value, tree.parent) for y in forms])

    def training_sums(self, tree: "Tree") -> np.ndarray:
        """A tree does not keep fourth powers, which only held-out standard errors need."""
        weight, columns = tree.weight, []
        for mean in [MEAN, CAPPED_MEAN] if self.cap else [MEAN]:
            bias = tree.stats[:, mean] - tree.value[:, 0]
            squares = tree.stats[:, mean + 1] + weight * bias**2
            columns += [weight, weight * bias, squares, np.zeros(len(tree))]
        return np.column_stack(columns)

    def was_grown_on(self, tree: "Tree", sums: np.ndarray) -> bool:
        own, theirs = self.training_sums(tree)[:, [0, 2]], sums[:, [0, 2]]
        return np.allclose(own, theirs, rtol=NO_WEIGHT, atol=NEAR * own[0] + TINY)

    def measure(self, name: str, lift_depth: float = 0.25) -> Measure:
        if name == "lift":
            return Measure(name, SquaredError(), Lift(lift_depth, Shortfall()))
        return Measure("squared_error", SquaredError())

    def leaf_statistics(self, tree: "Tree", sums: np.ndarray) -> dict[str, float]:
        weight, bias, squares = sums[0, :3].tolist()
        squared = float(sums[tree.is_leaf, 2].sum()) / weight
        statistics = {"rmse": squared**0.5, "average_squared_error": squared}
        if (variance := squares / weight - (bias / weight) ** 2) > 0:
            statistics["r_squared"] = 1 - squared / variance
        return statistics

    def score(self, outcomes: Outcomes) -> float:
        """On a constant target, 1 if it is predicted and else 0, as in scikit-learn."""
        statistics = self.statistics(outcomes)
        return statistics.get("r_squared", float(not statistics["rmse"]))

    @property
    def subject(self) -> str:
        return "a number"

    def node_columns(self, tree: "Tree") -> dict[str, np.ndarray]:
        deviation = np.sqrt(tree.stats[:, SQUARES] / tree.weight)
        return {"prediction": tree.value[:, 0], "sd": deviation}

    def node_summary(self, tree: "Tree", node: int) -> str:
        weight, mean, squares = tree.stats[node, [WEIGHT, MEAN, SQUARES]]
        return f"{rows(weight)}, mean {figure(mean)}, sd {figure(math.sqrt(squares / weight))}"

    def node_card(self, tree: "Tree", node: int) -> list[str]:
        deviation = math.sqrt(tree.stats[node, SQUARES] / (tree.weight[node] or 1))
        predicted = figure(tree.value[node, 0])
        mean = figure(tree.stats[node, MEAN]) if tree.weight[node] else predicted
        smoothed = [f"smoothed {predicted}"] * (predicted != mean)
        return [mean, *smoothed, f"sd {figure(deviation, 3)}"]

    def highlights(
        self, statistics: dict[str, float], confusion: list[list[float]], intervals: Bounds
    ) -> list[Highlight]:
        rmse, explained = statistics["rmse"], statistics.get("r_squared")
        note = f"95% interval {span(intervals['rmse'])}" if "rmse" in intervals else ""
        found = [Highlight(figure(rmse), "typical error (root mean squared)", note)]
        if explained is None:
            return found
        if explained < 1:
            deviation = figure(rmse / math.sqrt(1 - explained))
            found.append(Highlight(deviation, "typical error by always guessing the mean"))
        note = "R squared"
        if bounds := intervals.get("r_squared"):
            note += f"; 95% interval {bounds[0]:.1%} to {bounds[1]:.1%}"
        return [Highlight(f"{explained:.1%}", "of the variation explained", note), *found]
