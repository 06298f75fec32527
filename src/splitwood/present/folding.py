"""The part of a large tree that is shown first."""

import numpy as np

from splitwood.prune.sizes import BestBySize
from splitwood.trees.tree import Tree

MOST_LEAVES_SHOWN, FOLDED_SIZE = 20, 12


def shown_splits(tree: Tree) -> np.ndarray:
    """The nodes whose children are shown: all, or the most important."""
    if tree.n_leaves <= MOST_LEAVES_SHOWN:
        return ~tree.is_leaf
    return most_important_splits(tree, FOLDED_SIZE)


def most_important_splits(tree: Tree, n_ends: int) -> np.ndarray:
    """The root is always one."""
    by_size = BestBySize(tree, tree.impurity, max(n_ends, int(tree.n_children[0])))
    return by_size.splitting([int(by_size.sizes[-1])])[0]
