"""The ways in which a recipe chooses the size of its tree."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from splitwood.constants import FOLDS
from splitwood.data.dataset import Dataset, Sample
from splitwood.folds.hashed import FoldSamples
from splitwood.grow.rows.lists import map_roots
from splitwood.methods.effective_rows import root_stats
from splitwood.methods.inner_folds import pruning_folds, weight_per_row
from splitwood.methods.option import OptionError
from splitwood.methods.recipe import Fitted, Recipe, Test, Training
from splitwood.prune.complexity import Estimates, FoldResult, Path, list_path, typical_alphas
from splitwood.prune.evidence import Trial, by_strength, checked_scale, choose_by_evidence
from splitwood.prune.sequence import MOST_LISTED, Grown, Pruning
from splitwood.prune.subtrees import choose_subtree
from splitwood.targets.measures import NodeSums
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

# With no folds to choose a cp by, a leaf must remove this share of the root's loss.
CP_WITHOUT_FOLDS = 0.01


def _grown(recipe: Recipe, training: Training) -> Tree:
    tree = recipe.grow_one(training.data, training.lists, training.workers)
    return recipe.finished(tree, training.data)


def by_trimming(recipe: Recipe, training: Training, basis: Any = "none") -> Fitted:
    """The grown tree, less what the recipe trims on the training rows."""
    data, workers = training.data, training.workers
    grown = recipe.grow_one(data, training.lists, workers)
    tree = recipe.finished(recipe.trim(grown, recipe.weighted(data), workers), data)
    return Fitted(data.target, tree, Pruning(basis, grown.n_leaves))


def by_validation(recipe: Recipe, training: Training, weighs_evidence: bool = False) -> Fitted:
    if not training.validation:
        raise OptionError("prune", "is 'validation', but no validation rows were given.")
    choose = by_evidence if weighs_evidence else by_assessment
    return choose(recipe, training, training.validation)


def by_evidence(recipe: Recipe, training: Training, rows: Sample | None = None) -> Fitted:
    """At the usual scale, or at the one that validation rows call for."""
    grown = _grown(recipe, training)
    chosen = choose_by_evidence(grown, recipe.smooth, recipe.measure, recipe.size, rows)
    return Fitted(training.data.target, *chosen)


def by_assessment(recipe: Recipe, training: Training, rows: Sample | None = None) -> Fitted:
    """The best subtree of each size on the validation rows or, without them, in training."""
    grown, target = _grown(recipe, training), training.data.target
    if recipe.cp is not None:
        path = recipe.path(grown)
        grown = path.at(recipe.cp * path.unit)
    sums = grown.sum_rows(rows) if rows else None
    held_out = None if sums is None else target.objective.node_sums(sums)
    tree, sequence = choose_subtree(grown, recipe.measure, held_out, recipe.size)
    basis: Any = "validation" if rows else "training"
    pruning = Pruning(basis, grown.n_leaves, recipe.measure.name, "", sequence)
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
    """By cost-complexity or, without an `se_rule`, by evidence at a scale that the folds check."""
    data, measure = training.data, recipe.measure
    folds = pruning_folds(data, _n_folds(data) if isinstance(cv, str) else cv, seed)
    if not folds.n_folds:
        return _without_folds(recipe, training, se_rule is None)

    find_path = by_strength if se_rule is None else recipe.path
    (path, *_), *tested = _grown_in_folds(recipe, training, folds, find_path)
    scale = None
    if se_rule is None:
        scale = checked_scale([Trial(own, sums) for own, _, sums in tested], recipe.smooth)
        if scale != recipe.scale:
            path = path.with_tree(recipe.smooth(path.tree, scale))
            tested = [_at_scale(recipe, scale, *fold) for fold in tested]
    results = [
        FoldResult(own, rows, sums, measure.loss.sums(own.tree, sums)) for own, rows, sums in tested
    ]
    alphas = path.alphas(0 if scale else recipe.cp or 0)[: MOST_LISTED if measure.lift else None]
    typical = typical_alphas(alphas)
    if scale:
        typical[best := path.place(alphas, scale)] = scale
    estimates = (
        Estimates.of_lift(results, typical, measure.lift)
        if measure.lift
        else Estimates.of(results, typical, data.given.groups is not None, weight_per_row(data, cv))
    )
    if se_rule is not None:
        best = estimates.choose(se_rule)
    chosen = path.position(alphas, recipe.size, best)
    pruning = Pruning(
        "cv",
        path.tree.n_leaves,
        measure.name,
        folds.description,
        list_path(path, alphas, [best, chosen], measure, estimates),
        best_leaves=int(path.sizes(alphas)[best]),
        scale=scale,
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


def _without_folds(recipe: Recipe, training: Training, weighs_evidence: bool) -> Fitted:
    notice = "There are too few rows or groups for folds, so the tree was pruned without them"
    if weighs_evidence:
        return replace(by_evidence(recipe, training), notices=[f"{notice}, by its evidence."])
    cp = recipe.cp or CP_WITHOUT_FOLDS
    notice += f": each leaf must remove {100 * cp:g}% of the training loss."
    return replace(by_cp(recipe, training, cp), notices=[notice])


def _grown_in_folds(
    recipe: Recipe, training: Training, folds: FoldSamples, find_path: Callable[[Tree], Path]
) -> list[Any]:
    """The path of all the rows' tree; then each fold's, with its held-out rows and their sums."""
    data = training.data
    class_weight = data.target.objective.class_weight(data)

    def run(batch: Sequence[tuple[Sample, Sample | None]], workers: Workers) -> list[Any]:
        roots = [recipe.root(train, is_fold=test is not None) for train, test in batch]
        trees, results = recipe.grow(data, training.lists, roots, workers), []
        for (train, test), grown in zip(batch, trees, strict=True):
            tree = recipe.finished(grown, train)
            results.append((find_path(tree), test, test and _held_out(tree, test, class_weight)))
        return results

    n_trees, samples = folds.n_folds + 1, chain([(data, None)], folds.samples)
    workers = training.workers.part(1 / n_trees)
    return map_roots(run, samples, n_trees, training.lists, data.table.n_rows, workers)


def _at_scale(
    recipe: Recipe, scale: float, path: Path, rows: Sample, sums: NodeSums
) -> tuple[Path, Sample, NodeSums]:
    tree = recipe.smooth(path.tree, scale)
    if tree.target.objective.sums_follow_value:
        sums = _held_out(tree, rows, sums.class_weight)
    return path.with_tree(tree), rows, sums


def _n_folds(data: Dataset) -> int:
    """Fewer folds for more information. A row gives half a nat at most, less for a rare outcome."""
    nats = (
        min(data.target.objective.information(root_stats(data)).item(), data.weight.sum() / 2)
        / data.unit
    )
    return min(max(round(FOLDS / max(nats, 1) ** 0.5), 2), 10)


def _held_out(tree: Tree, rows: Sample, class_weight: np.ndarray | None = None) -> NodeSums:
    return tree.target.objective.node_sums(tree.sum_rows(rows), class_weight)
