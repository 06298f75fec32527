"""The one tree type."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.table import Table
from splitwood.errors import SplitwoodError
from splitwood.targets import Target
from splitwood.targets.measures import NodeSums
from splitwood.targets.survival.curves import Curves
from splitwood.trees._routing import Router
from splitwood.trees._walks import sum_down, sum_up
from splitwood.trees.splits import COMPETITOR, FRACTIONAL, PRIMARY, SURROGATE, Splits, starts_of


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in level order, the root first; the children of a node are consecutive."""

    target: Target
    parent: np.ndarray  # -1 for the root.
    ids: np.ndarray  # The numbers that users see; pruning keeps them.
    stats: np.ndarray  # The target's sufficient statistics of the training rows.
    value: np.ndarray  # The prediction: class probabilities, or one number.
    share: np.ndarray  # The part of a fractional row at the parent that comes here.
    splits: Splits  # In node order.
    class_weight: np.ndarray  # The factor that priors put on each class, if there are classes.
    curves: Curves | None = None  # Of a finished survival tree.
    # By node, the weight of one effective row: for its own figures, then for its split's evidence.
    # None if each unit of weight is an independent row.
    units: np.ndarray | None = None

    ruleset = combiner = card = None
    nouns = "leaf", "leaves"

    def __len__(self) -> int:
        return len(self.parent)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def weight(self) -> np.ndarray:
        return self.target.objective.weight(self.stats)

    @property
    def effective_rows(self) -> np.ndarray:
        return self.weight if self.units is None else self.weight / self.units[:, 0]

    @property
    def unit(self) -> np.ndarray:
        """By node, the weight that gives as much evidence as one independent row."""
        return np.ones(len(self)) if self.units is None else self.units[:, 1]

    @cached_property
    def evidence(self) -> np.ndarray:
        """By node, the log likelihood ratio of its split, in nats."""
        return self.target.objective.evidence(
            self.target.objective.gains(self).clip(0), self.stats, slice(None), self.unit
        )

    @cached_property
    def raw_value(self) -> np.ndarray:
        return self.value_under(self.class_weight)

    def value_under(self, class_weight: np.ndarray) -> np.ndarray:
        return raw_value(self.target, self.stats, self.parent, class_weight)

    def unsmoothed(self) -> "Tree":
        return self.with_value(self.raw_value)

    def smoothed(self, kept: np.ndarray) -> "Tree":
        """`kept` is by node: the share of its children's steps away from it that they keep."""
        return self.with_value(self.target.objective.smoothed(self, kept))

    def with_curves(self, sample: Sample) -> "Tree":
        curves = self.target.objective.curves(self, sample)
        return replace(self, curves=curves) if curves else self

    def with_value(self, value: np.ndarray) -> "Tree":
        """What is cached is kept, since none of it depends on the predictions."""
        other = object.__new__(Tree)
        vars(other).update(vars(self), value=value)
        return other

    @cached_property
    def n_children(self) -> np.ndarray:
        return np.bincount(self.parent[1:], minlength=len(self))

    @cached_property
    def first_child(self) -> np.ndarray:
        return starts_of(self.n_children) + 1

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.n_children == 0

    @property
    def n_leaves(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def depth(self) -> np.ndarray:
        return self.down(np.ones(len(self))).astype(np.intp) - 1

    @cached_property
    def preorder(self) -> np.ndarray:
        """The nodes as one reads them: each followed by its subtrees, left to right."""
        before = starts_of(self.up(np.ones(len(self))).astype(np.int64))
        step = before - before[self.first_child[self.parent].clip(max=len(self) - 1)] + 1
        step[0] = 0
        return np.argsort(self.down(step))

    @cached_property
    def leaves(self) -> np.ndarray:
        """The leaves from left to right."""
        return self.preorder[self.is_leaf[self.preorder]]

    @cached_property
    def leaf_number(self) -> np.ndarray:
        """Leaves count from 1, left to right; other nodes have 0."""
        numbers = np.zeros(len(self), dtype=np.int64)
        numbers[self.leaves] = np.arange(1, len(self.leaves) + 1)
        return numbers

    @cached_property
    def first_split(self) -> np.ndarray:
        """Node i has the splits from first_split[i] to first_split[i + 1], its primary first."""
        return np.searchsorted(self.splits["node"], np.arange(len(self) + 1))

    @cached_property
    def inputs(self) -> list[int]:
        """The inputs that routing reads."""
        return (
            np.bincount(self.splits["input"][self.splits["role"] != COMPETITOR])
            .nonzero()[0]
            .tolist()
        )

    @cached_property
    def router(self) -> Router:
        return Router(self.splits, self.first_split, self.first_child, self.share)

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.n_children[node])

    def ancestors(self, node: int) -> list[int]:
        """From the parent up to the root."""
        above = []
        while (node := int(self.parent[node])) >= 0:
            above.append(node)
        return above

    def splits_of(self, node: int, role: int = PRIMARY) -> list[int]:
        span = range(self.first_split[node], self.first_split[node + 1])
        return [split for split in span if self.splits["role"][split] == role]

    def node(self, node_id: int) -> int:
        """The position of the node that users know by this number."""
        found = np.flatnonzero(self.ids == node_id)
        if not len(found):
            raise SplitwoodError(f"The tree has no node {node_id}. Its printout gives the numbers.")
        return int(found[0])

    def up(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of `values` over it and all below it."""
        sums = np.array(values, dtype=np.float64, order="C")
        sum_up(self.parent, sums.reshape(len(self), -1))
        return sums

    def down(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of `values` over the path from the root to it."""
        sums = np.array(values, dtype=np.float64)
        sum_down(self.parent, sums)
        return sums

    def of_children(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of its children's values."""
        return np.bincount(self.parent[1:], values[1:], len(self)).astype(float, copy=False)

    def change_by_split(self, values: np.ndarray) -> np.ndarray:
        """For each node, the sum of its children's values less its own; zero for a leaf."""
        return np.where(self.is_leaf, 0, self.of_children(values) - values)

    def kept_by(self, splitting: np.ndarray) -> np.ndarray:
        """Which nodes remain if only those in the mask `splitting` keep their children."""
        stops = ~splitting
        return self.down(stops) == stops

    def pruned(self, splitting: np.ndarray) -> "Tree":
        """The subtree in which only the nodes in the mask `splitting` keep their children."""
        is_kept = self.kept_by(splitting)
        kept, position = is_kept.nonzero()[0], is_kept.cumsum(dtype=np.int32) - 1
        splits = self.splits.take((is_kept & splitting)[self.splits["node"]])
        splits["node"][:] = position[splits["node"]]
        parent = position[self.parent[kept]]
        parent[0] = -1
        by_node = self.ids, self.stats, self.value, self.share
        ids, stats, value, share = (own.take(kept, axis=0) for own in by_node)
        curves = self.curves and self.curves.only(is_kept)
        units = None if self.units is None else self.units[kept]
        return Tree(
            self.target, parent, ids, stats, value, share, splits, self.class_weight, curves, units
        )

    def score(
        self, table: Table, rows: np.ndarray | None = None, start: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's prediction, blended over the leaves that it reaches, and its heaviest leaf."""
        rows = np.arange(table.n_rows) if rows is None else rows
        return self.router.blend(table.matrix, rows, self.value, start)

    def reach(self, table: Table, row: int) -> tuple[np.ndarray, np.ndarray]:
        """The leaves that one row reaches, left to right, and its weight in each."""
        return self.router.reach(table.matrix, row)

    def weigh(self, table: Table, weight: np.ndarray) -> np.ndarray:
        """By node, the weight of these rows that reaches it."""
        rows = table.matrix, np.flatnonzero(weight), weight, np.zeros(len(weight), np.int32)
        return self.up(self.router.count_classes(*rows, 1)[:, 0])

    def sum_rows(self, sample: Sample) -> np.ndarray:
        return sample.add_up(partial(self.target.objective.sum_rows, self))

    @property
    def training_sums(self) -> NodeSums:
        return self.target.objective.node_sums(
            self.target.objective.training_sums(self), self.class_weight
        )

    @property
    def impurity(self) -> np.ndarray:
        return self.target.objective.impurity(self.stats, self.class_weight)

    def squares_removed(self, n_inputs: int) -> np.ndarray:
        """By input. A surrogate is credited with the fall at its node times its agreement."""
        fall, splits = np.maximum(-self.change_by_split(self.impurity), 0), self.splits
        credit = np.where(splits["role"] == SURROGATE, splits["worth"], splits["role"] == PRIMARY)
        return np.bincount(splits["input"], credit * fall[splits["node"]], n_inputs)

    def tested_inputs(self, role: int = PRIMARY) -> list[int]:
        """The input of each split in this role."""
        return self.splits["input"][self.splits["role"] == role].tolist()

    def tests_met(self, table: Table, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Inputs, each with an index of those of `rows` that meet a test of it."""
        leaf, primary = self.score(table, rows)[1], self.splits["role"] == PRIMARY
        for j in self.inputs:
            nodes = self.splits["node"][primary & (self.splits["input"] == j)]
            yield j, (self.down(np.bincount(nodes, minlength=len(self))) > 0)[leaf]

    @property
    def members(self) -> tuple["Tree"]:
        return (self,)

    @property
    def single_tree(self) -> "Tree":
        return self

    @property
    def crisp_tree(self) -> "Tree | None":
        return self if self.is_crisp else None

    @cached_property
    def is_crisp(self) -> bool:
        """Whether every row ends in just one leaf."""
        splits = self.splits
        is_soft = (splits["missing"] == FRACTIONAL) | (splits["lower"] < splits["upper"])
        return not (is_soft & (splits["role"] == PRIMARY)).any()


def raw_value(
    target: Target, stats: np.ndarray, parent: np.ndarray, class_weight: np.ndarray
) -> np.ndarray:
    """The predictions before smoothing. A leaf that no row reached has its parent's."""
    is_empty = ~stats.any(axis=1, keepdims=True)
    if is_empty.any():
        stats = np.where(is_empty, stats[parent], stats)
    return target.objective.value(stats, class_weight)
