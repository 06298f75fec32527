"""Evidence for and against a fitted tree: how stable it is, and whether an input leaks."""

from collections.abc import Sequence
from functools import cache

import msgspec
import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.series import cells_at
from splitwood.trees.ensemble import Predictor, members_of
from splitwood.trees.tree import Tree

TOP_LEVELS = 2
SAME_SPLIT_AGREEMENT = 0.9
MOST_ROWS_COMPARED = 2000
# An input leaks if its own splits leave less than this share of the squared error.
LEAK_SHARE = 0.02
FEWEST_ROWS_TO_SUSPECT = 100


class Stability(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In how many of the pruning folds' trees each input and each top split occurs."""

    n_folds: int
    inputs: dict[str, int]
    splits: dict[int, int]  # By node id.


def stability(tree: Tree, fold_trees: Sequence[Tree], sample: Sample) -> Stability:
    """A top split recurs where a fold's top levels send nine rows in ten the same way."""
    own, theirs = _top_splits(tree), [_top_splits(t) for t in fold_trees]
    pairs = [
        (node_id, fold, split, other)
        for node_id, split in own.items()
        for fold, top in enumerate(theirs)
        for other in top.values()
        if tree.splits["input"][split] == fold_trees[fold].splits["input"][other]
    ]

    def cross_tables(part: Sample) -> list[np.ndarray]:
        rows = part.rows[:: len(part.rows) // MOST_ROWS_COMPARED + 1]

        @cache
        def sides(of: Tree, split: int) -> tuple[np.ndarray, int]:
            fields = of.splits.table[split]
            branch = of.splits.branch_of(split, cells_at(part.table.columns[fields["input"]], rows))
            return np.where(branch < 0, fields["missing"], branch) + 1, fields["n_branches"] + 1

        both = ((*sides(tree, split), *sides(fold_trees[f], other)) for _, f, split, other in pairs)
        return [np.bincount(a * m + b, minlength=n * m).reshape(n, m) for a, n, b, m in both]

    tables = zip(pairs, sample.add_up(cross_tables), strict=True)
    alike = {(node_id, fold) for (node_id, fold, _, _), table in tables if _agree(table)}
    used = [set(t.inputs) for t in fold_trees]
    return Stability(
        len(fold_trees),
        {sample.schema.columns[j].name: sum(j in inputs for inputs in used) for j in tree.inputs},
        {node_id: sum(node_id == other for other, _ in alike) for node_id in own},
    )


def _top_splits(tree: Tree) -> dict[int, int]:
    nodes = np.flatnonzero(~tree.is_leaf & (tree.depth < TOP_LEVELS))
    return dict(zip(tree.ids[nodes].tolist(), tree.first_split[nodes].tolist(), strict=True))


def _agree(table: np.ndarray) -> bool:
    """Whatever the order of their branches."""
    agreeing = min(table.max(axis=0).sum(), table.max(axis=1).sum())
    return bool(agreeing >= SAME_SPLIT_AGREEMENT * table.sum())


def leak_notices(predictor: Predictor, sample: Sample) -> list[str]:
    """A warning if the splits on one input, from the root on, all but give the target away."""
    first = members_of(predictor)[0]
    if (
        len(sample.rows) < FEWEST_ROWS_TO_SUSPECT
        or len(sample.table.inputs) < 2
        or not first.inputs
    ):
        return []
    if isinstance(first, Tree):
        suspect, inner = int(first.splits["input"][0]), np.flatnonzero(~first.is_leaf)
        splitting = np.zeros(len(first), bool)
        splitting[inner] = first.splits["input"][first.first_split[inner]] == suspect
        nodes = np.append(0, np.flatnonzero(first.kept_by(splitting) & ~splitting))
        squares = first.target.impurity(first.stats[nodes], first.class_weight)
        left = squares[1:].sum() / squares[0]
    else:
        suspect, totals = first.inputs[0], first.class_totals
        alone = [rule for rule in first.rules if [c.input for c in rule.conditions] == [suspect]]
        wrong = sum(rule.cover - rule.correct for rule in alone)
        reached = sum(rule.cover for rule in alone) >= totals.sum() - totals.max()
        left = wrong / (totals.sum() - totals.max()) if len(first.inputs) == 1 and reached else 1
    if left >= LEAK_SHARE:
        return []
    name = sample.schema.columns[suspect].name
    return [
        f"{name!r} alone all but gives the target away. If it is not known before the outcome, "
        "the figures are too good to be true: leave it out."
    ]
