"""Keeping a tree's splits while the rows that reach them change."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from splitwood.columns.series import cells_at
from splitwood.data.dataset import Sample
from splitwood.methods.hand_splits import BY_METHOD, without_empty
from splitwood.trees.editing import attached, in_level_order, stump_at
from splitwood.trees.node_rows import NodeRows
from splitwood.trees.splits import EQUAL, SURROGATE, Splits
from splitwood.trees.tree import Tree


@dataclass(frozen=True)
class Keeper:
    old: Tree
    sample: Sample
    # The stump that a split makes of some rows, given `log_branches_above` its node.
    impose: Callable[[Splits, NodeRows, float], Tree]

    def whole(self, root: Tree, rows: NodeRows) -> Tree:
        return self._refilled(root, [(0, 0, rows)])

    def under(self, stump: Tree, node: int, rows: NodeRows) -> Tree:
        """A new split of an old node, with the old subtrees under its branches."""
        pending = [
            (
                1 + new,
                self.old.first_child[node] + old,
                rows.of_branch(stump, new, self.sample.table),
            )
            for old, new in self._heirs(stump_at(self.old, node), stump, rows)
        ]
        return self._refilled(stump, pending)

    def _heirs(self, old: Tree, new: Tree, rows: NodeRows) -> list[tuple[int, int]]:
        """Pairs of an old branch and the new one that takes its subtree: the same branch if only
        cuts moved, or else the one that gets most of its rows."""
        is_missing_moved = placed_missing(old, 0) != placed_missing(new, 0)
        if only_moves_cuts(old.splits, new.splits) and not (
            is_missing_moved and new.splits["missing_rows"][0]
        ):
            return [(branch, branch) for branch in range(min(len(old), len(new)) - 1)]
        from scipy.optimize import linear_sum_assignment

        before, after = (stump.score(self.sample.table, rows.rows)[1] for stump in (old, new))
        weight, size = self.sample.weight[rows.rows] * rows.share, len(old) * len(new)
        shared = np.bincount(before * len(new) + after, weight, size).reshape(len(old), -1)
        pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
        return [(int(a) - 1, int(b) - 1) for a, b in pairs if shared[a, b]]

    def _refilled(self, top: Tree, pending: list[tuple[int, int, NodeRows]]) -> Tree:
        """Each pending leaf of `top` takes over a node of the old tree, with all below it."""
        stumps, ids, n_nodes, queue = {}, {}, len(top), deque(pending)
        while queue:
            leaf, node, rows = queue.popleft()
            ids[leaf] = self.old.ids[node]
            stump, children = self._again(node, rows)
            if stump:
                stumps[leaf] = stump
                for branch, child in enumerate(children):
                    own = rows.of_branch(stump, branch, self.sample.table)
                    queue.append((n_nodes + branch, child, own))
                n_nodes += len(stump) - 1
        tree = attached(top, stumps)
        tree.ids[list(ids)] = list(ids.values())
        return in_level_order(tree)

    def _again(self, node: int, rows: NodeRows) -> tuple[Tree | None, list[int]]:
        """An old node's split on other rows, and its children that still get some."""
        old = self.old
        while not old.is_leaf[node]:
            split = old.splits.take(old.first_split[[node]])
            if placed_missing(old, node) is None:
                split["missing"][:] = BY_METHOD
            values = cells_at(self.sample.table.columns[split["input"][0]], rows.rows)
            left, kept = without_empty(split, values)
            children = (old.first_child[node] + kept).tolist()
            if left:
                stump = self.impose(left, rows, log_branches_above(old, node))
                return stump if len(stump) > 1 else None, children
            if not children:
                break
            node = children[0]  # All the rows go one way, so that child's split moves up.
        return None, []


def placed_missing(tree: Tree, node: int) -> int | None:
    """The branch that a node gives all missing values, unless surrogates or fractions decide."""
    missing = int(tree.splits["missing"][tree.first_split[node]])
    return None if missing < 0 or tree.splits_of(node, SURROGATE) else missing


def only_moves_cuts(old: Splits, new: Splits) -> bool:
    return old["test"][0] != EQUAL and all(old[key][0] == new[key][0] for key in ("input", "size"))


def log_branches_above(tree: Tree, node: int) -> float:
    return float(np.log(tree.n_children[tree.ancestors(node)]).sum())
