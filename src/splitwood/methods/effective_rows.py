"""Each node's effective rows, and those of the differences between its children.

Moulton (1986), Random group effects and the precision of regression estimates.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.dependence import Dependence, Errors, errors_from_mean, errors_within
from splitwood.grow.rows._slots import Slots
from splitwood.prune.evidence import by_strength
from splitwood.tolerances import NEAR, TINY
from splitwood.trees.tree import Tree


def root_stats(rows: Sample) -> np.ndarray:
    """The statistics of all the rows, as those of one node."""
    return rows.add_up(
        lambda part: part.target.objective.count(Slots(part.weight[None]), part.y, 1)[0],
        add=rows.target.objective.pooled,
    )


def with_effective_rows(tree: Tree, rows: Sample, dependence: Dependence) -> Tree:
    """`rows` are its training rows.

    Rows that are alike because of their inputs are no less independent for that. So a first count,
    which is too cautious, finds the splits that are sure, and a second looks within their leaves.
    """
    if not dependence:
        return tree
    total = rows.add_up(partial(_loads, tree), dependence.load)
    load = _ratio(total, tree.weight, dependence.lightest)
    # Heavy rows may all have one outcome. A branch that happens to lack them must not seem surer.
    above = np.column_stack([load[tree.parent.clip(0)], load])
    loads = np.maximum(_with_splits(tree, load), above)
    in_groups = cache(lambda: _ratio(*_group_weights(tree, rows, dependence), load))

    def counted(errors: Errors) -> Tree:
        correlations = dependence.correlations(rows, errors)
        units = dependence.unit(loads, correlations)
        if correlations.of_groups:
            # A split within groups is no surer than one of independent rows.
            excess = _with_splits(tree, in_groups()) - _with_splits(tree, load)
            units += correlations.of_groups * excess.clip(0)
        return replace(tree, units=units)

    cautious = counted(errors_from_mean(rows))
    if len(sure := by_strength(cautious).at(1)) == 1:
        return cautious
    return counted(errors_within(rows, partial(_leaves, sure), len(sure)))


def _loads(tree: Tree, rows: Sample, load: np.ndarray) -> np.ndarray:
    return tree.weigh(rows.table, rows.weight * load)


def _leaves(tree: Tree, rows: Sample) -> np.ndarray:
    return tree.score(rows.table, rows.rows)[1]


def _ratio(total: np.ndarray, weight: np.ndarray, otherwise: Any) -> np.ndarray:
    return np.where(weight > 0, total / np.maximum(weight, TINY), otherwise)


def _with_splits(tree: Tree, units: np.ndarray) -> np.ndarray:
    """The nodes' units, and beside them those of the differences between their children."""
    of_splits = tree.change_by_split(units) / np.maximum(tree.n_children - 1, 1)
    return np.column_stack([units, np.where(tree.is_leaf, units, of_splits.clip(NEAR * units))])


def _group_weights(
    tree: Tree, rows: Sample, dependence: Dependence
) -> tuple[np.ndarray, np.ndarray]:
    """By node, the sum over the groups of their weight there squared, and of that weight."""
    from scipy.sparse import csr_array

    def in_leaves(part: Sample, keys: np.ndarray) -> Any:
        own = part.rows[keys[part.rows] <= sampled[-1]]
        row, leaf, share = tree.router.visits(part.table.matrix, own)
        places = sampled.searchsorted(keys[row]), leaf
        return csr_array((part.weight[row] * share, places), (len(sampled), n))

    n, sampled = len(tree), dependence.sampled_groups(rows)
    step_up = csr_array((np.ones(n - 1), (np.arange(1, n), tree.parent[1:])), (n, n))
    weights = rows.add_up(in_leaves, dependence.keys)
    while step_up.nnz:  # Each round doubles the number of ancestors reached.
        weights, step_up = weights + weights @ step_up, step_up @ step_up
    return (weights * weights).sum(axis=0), weights.sum(axis=0)
