"""The ways in which a recipe chooses the size of its tree."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from splitwood.data.dataset import Dataset, Sample
from splitwood.data.schema import MAX_CLASSES
from splitwood.grow.lists import map_roots
from splitwood.methods.inner_folds import pruning_folds, weight_per_row
from splitwood.methods.option import OptionError
from splitwood.methods.recipe import Fitted, Recipe, Test, Training, unchanged
from splitwood.prune.complexity import Estimates, FoldResult, list_path, typical_alphas
from splitwood.prune.sequence import CHANCE, MOST_LISTED, Grown, Pruning, charged
from splitwood.prune.subtrees import choose_subtree
from splitwood.targets.loss import NodeSums
from splitwood.tolerances import NEAR
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

# With no folds to choose by, a leaf must remove this share of the root's loss.
CP_WITHOUT_FOLDS = 0.01
FOLDS_BY_ROWS = (500, 10), (4_000, 5), (50_000, 3), (np.inf, 2)
ROWS_AN_EVENT = 10


def _grown(recipe: Recipe, training: Training) -> Tree:
    tree = recipe.grow_one(training.data, training.lists, training.workers)
    return recipe.finished(tree, training.data)


def by_trimming(recipe: Recipe, training: Training, basis: Any = "none") -> Fitted:
    """The grown tree, less what the recipe trims on the training rows."""
    data, workers = training.data, training.workers
    grown = recipe.grow_one(data, training.lists, workers)
    tree = recipe.finished(recipe.trim(grown, recipe.weighted(data), workers), data)
    return Fitted(data.target, tree, Pruning(basis, grown.n_leaves))


def by_validation(recipe: Recipe, training: Training) -> Fitted:
    if not training.validation:
        raise OptionError("prune", "is 'validation', but no validation rows were given.")
    return by_assessment(recipe, training, training.validation)


def by_assessment(recipe: Recipe, training: Training, rows: Sample | None = None) -> Fitted:
    """The best subtree of each size on the validation rows or, without them, in training."""
    grown, target = _grown(recipe, training), training.data.target
    settings: dict[str, float] = {}
    if rows and recipe.smoothings:
        (grown,), settings = _smoothed(recipe, [grown], [(grown, _held_out(grown, rows))], 1)
    if recipe.cp is not None:
        path = recipe.path(grown)
        grown = path.at(recipe.cp * path.unit)
    sums = grown.sum_rows(rows) if rows else None
    held_out = None if sums is None else target.node_sums(sums)
    tree, sequence = choose_subtree(grown, recipe.measure, held_out, recipe.size)
    basis: Any = "validation" if rows else "training"
    pruning = Pruning(basis, grown.n_leaves, recipe.measure.name, "", sequence, None, settings)
    return Fitted(target, tree, pruning, Grown(grown, sums))


def by_cp(recipe: Recipe, training: Training, cp: float) -> Fitted:
    path = recipe.path(_grown(recipe, training))
    alphas = path.alphas(cp)
    chosen, largest = path.position(alphas, recipe.size, len(alphas) - 1), path.at(alphas[-1])
    sequence = list_path(path, alphas, [chosen], recipe.measure)
    pruning = Pruning("cp", path.tree.n_leaves, recipe.measure.name, "", sequence, largest.n_leaves)
    return Fitted(training.data.target, path.at(alphas[chosen]), pruning, Grown(largest))


def by_cross_validation(
    recipe: Recipe, training: Training, cv: Any, seed: int, se_rule: float | None
) -> Fitted:
    data, lift = training.data, recipe.measure.lift
    folds = pruning_folds(data, _n_folds(data) if isinstance(cv, str) else cv, seed)
    if not folds.n_folds:
        cp = recipe.cp or CP_WITHOUT_FOLDS
        notice = (
            "There are too few rows or groups for folds, so the tree was pruned without them: "
            f"each leaf must remove {100 * cp:g}% of the training loss."
        )
        return replace(by_cp(recipe, training, cp), notices=[notice])

    class_weight = data.target.class_weight(data)
    recipe = replace(recipe, smooth=unchanged) if recipe.smoothings else recipe

    def run(batch: Sequence[tuple[Sample, Sample | None]], workers: Workers) -> list[Any]:
        roots = [recipe.root(train, is_fold=test is not None) for train, test in batch]
        trees, results = recipe.grow(data, training.lists, roots, workers), []
        for (train, test), grown in zip(batch, trees, strict=True):
            tree = recipe.finished(grown, train)
            results.append((tree, test, test and _held_out(tree, test, class_weight)))
        return results

    n_trees, samples = folds.n_folds + 1, chain([(data, None)], folds.samples)
    workers = training.workers.part(1 / n_trees)
    grown = map_roots(run, samples, n_trees, training.lists, data.table.n_rows, workers)
    tested = [(tree, held_out) for tree, _, held_out in grown[1:]]
    unit = weight_per_row(data, cv)
    trees, settings = _smoothed(recipe, [tree for tree, _, _ in grown], tested, unit)
    path, results = recipe.path(trees[0]), []
    for tree, (before, test, held_out) in zip(trees[1:], grown[1:], strict=True):
        if tree is not before and tree.target.sums_follow_value:
            held_out = _held_out(tree, test, class_weight)
        sums = recipe.measure.loss.sums(tree, held_out)
        results.append(FoldResult(recipe.path(tree), test, held_out, sums))
    alphas = path.alphas(recipe.cp or 0)[: MOST_LISTED if lift else None]
    typical, grouped = typical_alphas(alphas), data.given.groups is not None
    estimates = (
        Estimates.of_lift(results, typical, lift)
        if lift
        else Estimates.of(results, typical, grouped, unit)
    )
    sizes, n_rows = path.sizes(alphas), data.weight.sum() / unit * max(data.n_classes - 1, 1)
    best = estimates.choose(se_rule, charged(estimates.mean, sizes, recipe.measure, n_rows))
    chosen = path.position(alphas, recipe.size, best)
    pruning = Pruning(
        "cv",
        path.tree.n_leaves,
        recipe.measure.name,
        folds.description,
        list_path(path, alphas, [best, chosen], recipe.measure, estimates),
        best_leaves=int(sizes[best]),
        settings=settings,
    )
    if training.is_fold:
        return Fitted(data.target, path.at(alphas[chosen]), pruning)
    fold_trees = []
    for result in results:
        tree = result.path.at(typical[chosen])
        kept = result.path.tree.ids.searchsorted(tree.ids)
        fold_trees.append(Test(tree, result.rows, result.held_out.sums[kept]))
    largest = Grown(path.at(alphas[-1]))
    return Fitted(data.target, path.at(alphas[chosen]), pruning, largest, fold_trees)


def _n_folds(data: Dataset) -> int:
    """More rows need fewer folds. With a rare event, it is the events that count."""
    n_rows = data.weight.sum() / weight_per_row(data, "auto")
    if (totals := data.add_up(_stratum_totals)).any():
        n_rows *= min(ROWS_AN_EVENT * (1 - totals.max() / totals.sum()), 1)
    return next(folds for most, folds in FOLDS_BY_ROWS if n_rows < most)


def _stratum_totals(rows: Sample) -> np.ndarray:
    size = MAX_CLASSES + 1  # No target has more strata.
    return np.zeros(size) if rows.strata is None else np.bincount(rows.strata, rows.weight, size)


def _held_out(tree: Tree, rows: Sample, class_weight: np.ndarray | None = None) -> NodeSums:
    return tree.target.node_sums(tree.sum_rows(rows), class_weight)


def _smoothed(
    recipe: Recipe, trees: list[Tree], tested: list[tuple[Tree, NodeSums]], unit: float
) -> tuple[list[Tree], dict[str, float]]:
    """The trees with the smoothing under which the `tested` ones do best on their rows."""
    if not recipe.smoothings:
        return trees, {}
    smoothings = [rows * unit for rows in recipe.smoothings]

    @cache
    def loss(i: int) -> float:
        if not 0 <= i < len(smoothings):
            return np.inf
        return sum(t.target.leaf_loss(t, r, t.target.smoothed(t, smoothings[i])) for t, r in tested)

    # The loss has one valley, so a walk from the middle finds it.
    i = len(smoothings) // 2
    while loss(i + 1) < loss(i) * (1 - NEAR):
        i += 1
    while loss(i - 1) <= loss(i) * (1 + NEAR):
        i -= 1
    # If there can be none, take the least that chance cannot tell from it: exact values stay exact.
    bar = loss(i) * (1 + CHANCE * unit / sum(rows.weight[0] for _, rows in tested))
    while not smoothings[0] and loss(i - 1) <= bar:
        i -= 1
    best = smoothings[i]
    return [tree.smoothed(best) for tree in trees], {"smoothing": best}
