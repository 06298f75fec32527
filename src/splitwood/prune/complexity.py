"""Cost-complexity pruning, and the choice of its alpha by cross-validation.

Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees, chapter 3.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.prune._subtrees import least_above, sum_over_leaves, weakest_links
from splitwood.prune.sequence import Subtree, first_best, listed, tolerance
from splitwood.prune.subtrees import Size
from splitwood.targets.measures import Lift, Measure, NodeSums
from splitwood.tolerances import NEAR
from splitwood.trees.tree import Tree


@dataclass(frozen=True)
class Path:
    """Nested subtrees, by a penalty alpha. In cost-complexity pruning, they minimise the mean
    training loss plus alpha for each leaf."""

    tree: Tree
    limit: np.ndarray  # By node: it splits while the alpha is below this.
    unit: float = 1  # The alpha that a cp of 1 stands for: the root's loss.
    alpha_name: str = "cp"  # In the sequence.

    @staticmethod
    def of(tree: Tree, loss: np.ndarray, exact: bool = True) -> "Path":
        """`loss` is each node's total as a leaf."""
        loss = loss / tree.weight[0]
        added = tree.change_by_split(np.ones(len(tree)))
        own = weakest_links(tree.parent, -tree.change_by_split(loss), added, exact)
        limit = least_above(tree.parent, own)
        return Path(tree, np.where(limit > tolerance(loss), limit, 0), abs(float(loss[0])) or 1)

    @staticmethod
    def by(tree: Tree, measure: Measure, exact: bool) -> "Path":
        return Path.of(tree, measure.loss.sums(tree, tree.training_sums)[:, 0], exact)

    def alphas(self, cp: float = 0) -> np.ndarray:
        """The lowest alpha at which each subtree is best, from the root alone to the largest."""
        limits = np.unique(self.limit[_outlives(self.limit, cp * self.unit)])
        distinct = np.append(_outlives(limits[1:], limits[:-1]), True)[: len(limits)]
        return np.append(limits[distinct][::-1], cp * self.unit)

    def with_tree(self, tree: Tree) -> "Path":
        """For the same nodes with other predictions."""
        return replace(self, tree=tree)

    def place(self, alphas: np.ndarray, alpha: float) -> int:
        """Among the descending `alphas`, that of the subtree at this alpha."""
        return int(np.count_nonzero(_outlives(alphas, alpha)))

    def at(self, alpha: float) -> Tree:
        return self.tree.pruned(self.splitting(alpha))

    def splitting(self, alpha: float) -> np.ndarray:
        return _outlives(self.limit, alpha)

    def sum_over_leaves(self, values: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """For each of the descending alphas, the sum of the nodes' values over its leaves."""
        first = (alphas * -(1 + NEAR)).searchsorted(-self.limit, side="right")
        return sum_over_leaves(self.tree.parent, values, first, len(alphas))

    def sizes(self, alphas: np.ndarray) -> np.ndarray:
        return self.sum_over_leaves(np.ones(len(self.tree)), alphas).round().astype(int)

    def lifts(self, lift: Lift, rows: NodeSums, alphas: np.ndarray) -> np.ndarray:
        return lift.of_subtrees(self.tree, rows, [_outlives(self.limit, p) for p in alphas])

    def position(self, alphas: np.ndarray, size: Size, best: int) -> int:
        """The place among `alphas` of the subtree of the wanted size."""
        if isinstance(size, int):
            return int(np.searchsorted(self.sizes(alphas), size, side="right")) - 1
        return best if size == "best" else len(alphas) - 1


def _outlives(limit: np.ndarray, alpha: float | np.ndarray) -> np.ndarray:
    return limit > alpha * (1 + NEAR)


class FoldResult(NamedTuple):
    """One fold's tree, and its held-out rows."""

    path: Path
    rows: Sample
    held_out: NodeSums
    sums: np.ndarray  # As `Loss.sums` gives them.


def typical_alphas(alphas: np.ndarray) -> np.ndarray:
    """An alpha in the middle of each subtree's range, at which the folds' trees stand in for it."""
    return np.append(np.inf, np.sqrt(alphas[1:]) * np.sqrt(alphas[:-1]))


class Estimates(NamedTuple):
    """Cross-validated mean loss by subtree."""

    mean: np.ndarray
    standard_error: np.ndarray | None

    @staticmethod
    def of(
        results: Sequence[FoldResult], alphas: np.ndarray, grouped: bool, unit: float
    ) -> "Estimates":
        """`unit` is the weight of one independent row."""
        weights = np.array([result.held_out.weight[0] for result in results])
        sums, squares = (
            np.array([r.path.sum_over_leaves(r.sums[:, power], alphas) for r in results])
            for power in (0, 1)
        )
        mean = sums.sum(axis=0) / weights.sum()
        variance = (
            np.maximum(squares.sum(axis=0) / weights.sum() - mean**2, 0) * unit / weights.sum()
        )
        if grouped and len(results) > 1 and variance.any():
            # Errors within a group are correlated. The scatter among the folds measures by how
            # much.
            scatter = ((sums - np.outer(weights, mean)) ** 2).sum() / weights.sum() ** 2
            variance *= max(1, scatter * len(results) / (len(results) - 1) / variance.sum())
        return Estimates(mean, np.sqrt(variance))

    @staticmethod
    def of_lift(results: Sequence[FoldResult], alphas: np.ndarray, lift: Lift) -> "Estimates":
        lifts = np.array([result.path.lifts(lift, result.held_out, alphas) for result in results])
        return Estimates(lifts.mean(axis=0), _standard_error(lifts))

    def choose(self, se_rule: float) -> int:
        """The smallest subtree within so many standard errors of the best."""
        assert self.standard_error is not None
        return first_best(self.mean, se_rule * self.standard_error[first_best(self.mean)])


def _standard_error(by_fold: np.ndarray) -> np.ndarray:
    return by_fold.std(axis=0) / np.sqrt(max(len(by_fold) - 1, 1))


def list_path(
    path: Path,
    alphas: np.ndarray,
    kept: Sequence[int],
    measure: Measure,
    estimates: Estimates | None = None,
) -> tuple[Subtree, ...]:
    loss, lift = measure.loss.per_row(path.tree, path.tree.training_sums), measure.lift
    columns = {
        "leaves": path.sizes(alphas),
        "training": path.sum_over_leaves(loss, alphas),
        path.alpha_name: alphas / path.unit,
    }
    if lift:
        columns["training"] = path.lifts(lift, path.tree.training_sums, alphas)
    if estimates:
        columns["held_out"] = estimates.mean
        if estimates.standard_error is not None:
            columns["standard_error"] = estimates.standard_error
    return listed(kept, **columns)
