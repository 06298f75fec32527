"""How much each input moves each row's risk score from the baseline."""

from typing import NamedTuple

import numpy as np

from splitwood.assess._shapley import Shapley
from splitwood.data.table import Table
from splitwood.errors import SplitwoodError
from splitwood.results.result import Result
from splitwood.targets.checks import Checks
from splitwood.targets.totals import ratio
from splitwood.trees.ensemble import Ensemble
from splitwood.trees.splits import PRIMARY
from splitwood.trees.tree import Tree
from splitwood.workers import start_workers

VISITS_A_TASK = 5_000_000  # Pairs of a row and a node; few enough that Ctrl-C acts soon.


class Contributions(NamedTuple):
    inputs: list[int]  # Those with a split of their own. A surrogate's part is its primary's.
    baseline: np.ndarray
    values: np.ndarray  # By row and input.
    # The node whose test of that input raised the row's risk most, numbered through all the trees.
    strongest: np.ndarray


def trees_to_explain(result: Result) -> list[Tree]:
    if isinstance(predictor := result.predictor, Ensemble) and predictor.card:
        return predictor.trees
    if not (tree := predictor.single_tree):
        raise SplitwoodError(
            "Contributions and reasons need a single tree or a sum. For a ruleset or a boosted "
            "model, use explain."
        )
    return [tree]


def contributions(result: Result, table: Table, n_jobs: int | None = None) -> Contributions:
    """Those of a sum are the sums of its trees', in the units of its card."""
    trees, card = trees_to_explain(result), result.predictor.card
    if not card:
        return _of_tree(trees[0], result.target.checks, table, n_jobs)
    inputs, first_node = result.predictor.inputs, 0
    baseline, values = np.zeros(table.n_rows), np.zeros((table.n_rows, len(inputs)), order="F")
    strongest, most = np.zeros_like(values, np.int64), np.full_like(values, -np.inf)
    for tree in trees:
        own = _of_tree(
            tree.with_value(tree.value * card.risk_sign), tree.target.checks, table, n_jobs
        )
        baseline += own.baseline
        for at, value, node in zip(
            map(inputs.index, own.inputs), own.values.T, own.strongest.T, strict=True
        ):
            values[:, at] += value
            np.copyto(strongest[:, at], first_node + node, where=value > most[:, at])
            np.maximum(most[:, at], value, out=most[:, at])
        first_node += len(tree)
    return Contributions(inputs, baseline * card.risk_sign, values * card.risk_sign, strongest)


def _of_tree(tree: Tree, checks: Checks, table: Table, n_jobs: int | None) -> Contributions:
    inputs = np.unique(tree.splits["input"][tree.splits["role"] == PRIMARY])
    player = np.zeros(inputs.max(initial=0) + 1, np.int64)
    player[inputs] = np.arange(len(inputs))
    weight = tree.training_sums.weight
    siblings = np.bincount(tree.parent[1:], weight[1:], len(tree))[tree.parent[1:]]
    cover = np.append(1, np.nan_to_num(ratio(weight[1:], siblings)))
    with np.errstate(divide="ignore"):
        reach = np.exp(tree.down(np.log(cover)))
    risk = checks.risk_columns(tree.value)
    means = (reach[tree.is_leaf, None] * risk[tree.is_leaf]).sum(axis=0)
    # Values are centred, since a large mean would lose digits of their differences.
    kernel = Shapley(tree, cover, np.ascontiguousarray(risk - means), player, len(inputs))
    if checks.has_one_rate:
        column = checks.risk_choice(tree.value[:1]).repeat(table.n_rows)
    else:
        column = checks.risk_choice(tree.score(table)[0])
    parts = np.array_split(np.arange(table.n_rows), table.n_rows * len(tree) // VISITS_A_TASK + 1)
    with start_workers(n_jobs) as workers:
        found = workers.map(lambda rows: kernel.explain(table.matrix, rows, column[rows]), parts)
    values, strongest = (np.hstack(own).T for own in zip(*found, strict=True))
    return Contributions(inputs.tolist(), means[column], values, strongest)
