"""Keeping and shrinking each split by its evidence against its cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from splitwood.constants import CLEAR_SHARE, CUTS_POWER, DOUBT, FIRMNESS
from splitwood.data.dataset import Sample
from splitwood.grow.worth.evidence import least_cost
from splitwood.prune._subtrees import least_above, weakest_links
from splitwood.prune.complexity import Estimates, Path, list_path
from splitwood.prune.sequence import Grown, Pruning
from splitwood.prune.subtrees import Size
from splitwood.targets.measures import Measure, NodeSums
from splitwood.tolerances import NEAR, ROUNDING
from splitwood.trees.splits import PRIMARY, Splits
from splitwood.trees.tree import Tree

# The tree with its predictions at a scale.
Smooth = Callable[[Tree, float], Tree]


def costs(tree: Tree, n_inputs: int = 1) -> np.ndarray:
    """By node. Where the method counted no cost, it is that of a cut among so many inputs."""
    cost, is_primary = np.zeros(len(tree)), tree.splits["role"] == PRIMARY
    cost[tree.splits["node"][is_primary]] = tree.splits["cost"][is_primary]
    if (is_uncounted := (cost == 0) & ~tree.is_leaf).any():
        cuts = tree.effective_rows[is_uncounted].clip(1) ** CUTS_POWER
        cost[is_uncounted] = np.log(cuts * n_inputs) + 1
    return cost


def strengths(tree: Tree, cost: np.ndarray) -> np.ndarray:
    """By node, evidence over cost. A split is judged together with the splits below it if they are
    stronger, since it may matter only with them."""
    return weakest_links(tree.parent, tree.evidence, cost, True)


def shrunk(tree: Tree, scale: float = 1) -> Tree:
    """A split that only just pays keeps half of its step, and so does any that is kept anyway."""
    return _by_odds(tree, (strengths(tree, costs(tree)) / scale).clip(1))


def supported(tree: Tree, n_inputs: int) -> Tree:
    """With the predictions that the evidence supports beyond doubt, whatever grew the tree."""
    return _by_odds(tree, strengths(tree, costs(tree, n_inputs) + DOUBT * ~tree.is_leaf))


def _by_odds(tree: Tree, strength: np.ndarray) -> Tree:
    odds = strength**FIRMNESS
    return tree.smoothed(odds / (odds + 1))


def drawn_by_rows(tree: Tree, scale: float, rows: float) -> Tree:
    """As if each split's smaller branch had so many more rows like its parent's."""
    weight = tree.weight
    size = tree.of_children(weight * (1 - weight / weight[tree.parent].clip(ROUNDING))) / 2
    return tree.smoothed(size / (size + rows))


def by_strength(tree: Tree) -> Path:
    """The subtrees in which each split's strength is above a scale."""
    cost = np.maximum(costs(tree), least_cost(tree.evidence.max()) * (tree.n_children - 1))
    cost[0] += DOUBT * (len(tree) > 1)
    limit = least_above(tree.parent, strengths(tree, cost))
    return Path(tree, np.where(limit > NEAR, limit, 0), alpha_name="scale")


def uncovered_split(tree: Tree, unit: float) -> Splits | None:
    """If the first split is kept only for the splits below it, the strongest of those.

    Two inputs that matter only together show by luck, under other splits. A tree that begins with
    one of them finds the other at once.
    """
    if len(tree) == 1 or tree.splits["worth"][0] >= 0:
        return None
    tree = replace(tree, units=np.full((len(tree), 2), unit))
    if not tree.evidence.argmax() or by_strength(tree).limit[0] <= 1:
        return None
    split = tree.splits.take(tree.first_split[[tree.evidence.argmax()]])
    split["worth"][:] = split["gain"][:] = split["missing_rows"][:] = 0
    return split


class Trial(NamedTuple):
    """A tree's subtrees by strength, and the sums of some rows that it was not grown on."""

    path: Path
    held_out: NodeSums


def checked_scale(trials: Sequence[Trial], smooth: Smooth) -> float:
    """1, unless the held-out rows clearly do better with the costs halved or doubled, or more."""

    @cache
    def predictions(scale: float) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each trial: which nodes are leaves, and the prediction that each node's rows get."""
        found = []
        for path, _ in trials:
            tree, splitting = path.tree, path.splitting(scale)
            is_leaf = tree.kept_by(splitting) & ~splitting
            leaf = tree.down(is_leaf * np.arange(len(tree))).astype(np.intp)
            found.append((is_leaf, smooth(tree, scale).value[leaf]))
        return found

    @cache
    def losses(scale: float, finest: float) -> np.ndarray:
        """At a scale, in each leaf of the trees at the `finest` scale."""
        each = zip(trials, predictions(scale), predictions(finest), strict=True)
        return np.concatenate(
            [
                path.tree.target.objective.node_losses(path.tree, rows, value)[is_leaf]
                for (path, rows), (_, value), (is_leaf, _) in each
            ]
        )

    def loss(scale: float) -> float:
        return float(losses(scale, scale).sum())

    def charged(scale: float) -> float:
        n_leaves = sum(np.count_nonzero(is_leaf) for is_leaf, _ in predictions(scale))
        return loss(scale) * (1 + CLEAR_SHARE) ** np.log2(n_leaves)

    # If the loss is almost zero, even a large relative gain is no reason to change the scale.
    least_gain = _loss_of_a_row(trials[0])
    scale = 1.0
    while charged(scale / 2) < charged(scale) and loss(scale / 2) < loss(scale) - least_gain:
        scale /= 2
    while scale >= 1 and loss(scale * 2) < loss(scale) * (1 - NEAR):
        scale *= 2
    gains = losses(1, min(scale, 1)) - losses(scale, min(scale, 1))
    # A gain of z standard errors is z * z / 2 nats.
    is_clear = gains.sum() > max((2 * DOUBT * gains @ gains) ** 0.5, CLEAR_SHARE * loss(1))
    return scale if is_clear else 1.0


def _loss_of_a_row(trial: Trial) -> float:
    """Of one effective row, if there were no tree."""
    tree, rows = trial.path.tree, trial.held_out
    mean = tree.target.objective.node_losses(tree, rows, tree.value)[0] / rows.weight[0]
    return float(mean * tree.weight[0] / tree.effective_rows[0])


def choose_by_evidence(
    grown: Tree, smooth: Smooth, measure: Measure, size: Size, rows: Sample | None
) -> tuple[Tree, Pruning, Grown]:
    """Without folds. Any validation `rows` check the scale; without them it is 1."""
    path, scale, target = by_strength(smooth(grown, 1)), 1.0, grown.target
    alphas, sums, estimates = path.alphas(), None, None
    if rows:
        trial = Trial(path, target.objective.node_sums(path.tree.sum_rows(rows)))
        path = path.with_tree(smooth(grown, scale := checked_scale([trial], smooth)))
        sums = path.tree.sum_rows(rows)
        losses = measure.loss.per_row(path.tree, target.objective.node_sums(sums))
        estimates = Estimates(path.sum_over_leaves(losses, alphas), None)
    best = path.place(alphas, scale)
    chosen = path.position(alphas, size, best)
    pruning = Pruning(
        "validation" if rows else "evidence",
        grown.n_leaves,
        measure.name,
        sequence=list_path(path, alphas, [best, chosen], measure, estimates),
        best_leaves=int(path.sizes(alphas)[best]),
        scale=scale,
    )
    return path.at(alphas[chosen]), pruning, Grown(path.tree, sums)
