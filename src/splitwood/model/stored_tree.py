"""A tree as it stands in a model file, and the checks that make a loaded one safe to run."""

import math
from typing import Annotated, Literal

import msgspec
import numpy as np

from splitwood.columns.column import Column
from splitwood.data.schema import Schema
from splitwood.errors import Damage, require
from splitwood.targets.survival.bands import Risk
from splitwood.targets.survival.curves import Curves, Step
from splitwood.trees.splits import (
    AT_MOST,
    BELOW,
    EQUAL,
    FRACTIONAL,
    PRIMARY,
    SPLIT,
    Splits,
    starts_of,
)
from splitwood.trees.tree import Tree

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
NotNegative = Annotated[float, msgspec.Meta(ge=0)]


class Stored(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class StoredSplit(Stored, frozen=True):
    input: str
    n_branches: Index
    branches: list[Index]  # One for each level, or for each interval that the cuts make.
    worth: float  # The value by which it competed; a surrogate's agreement.
    gain: float  # Its fall in weighted impurity; a surrogate's adjusted agreement.
    cuts: list[float] = []
    levels: list[str] = []
    cut_goes: Literal["left", "right"] | None = None
    missing: Index | Literal["spread"] | None = None
    fuzzy: tuple[float, float] | None = None
    float32: bool = False
    cost: NotNegative = 0  # Of finding it, in nats.
    missing_rows: NotNegative = 0  # The weight of the training rows without the input.


class StoredNode(Stored, frozen=True):
    """`stats` are sums of its training rows, which depend on the target:

    - Classes: the weight of each.
    - A number: weight, mean, and sum of squared deviations.
    - Counts, costs and survival: weight, exposure, events, deviance, squared residuals, exposure
      squared, and exposure times events.
    - Uplift: those of a number, for the signal that the search split; then the seven sums of `Arms`
      for the honest rows of each arm, the control first.
    """

    id: Index
    stats: list[float]
    value: list[float]
    share: Share
    split: StoredSplit | None = None
    surrogates: list[StoredSplit] = []
    competitors: list[StoredSplit] = []  # Splits that lost; scoring ignores them.


class StoredRisk(Stored, frozen=True):
    times: list[NotNegative]
    at_risk: list[list[NotNegative]]  # By node and time.
    variance: list[NotNegative]  # Greenwood's, of the log of survival at each step of each curve.


class StoredTree(Stored, frozen=True, tag="tree"):
    nodes: list[StoredNode]
    class_weight: list[NotNegative] = []  # The factor that the priors put on each class.
    curves: list[list[Step]] = []  # By node.
    # By node, the weight of one effective row: for its own figures, and for its split's evidence.
    units: list[tuple[Positive, Positive]] = []
    risk: StoredRisk | None = None


def store_tree(tree: Tree, schema: Schema) -> StoredTree:
    by_role: list[list[list[StoredSplit]]] = [[[], [], []] for _ in range(len(tree))]
    for s, (node, role) in enumerate(tree.splits.table[["node", "role"]].tolist()):
        by_role[node][role].append(_store_split(tree.splits, s, schema))
    columns = (array.tolist() for array in (tree.ids, tree.stats, tree.value, tree.share))
    nodes = [
        StoredNode(id, stats, value, share, primary[0] if primary else None, *others)
        for id, stats, value, share, (primary, *others) in zip(*columns, by_role, strict=True)
    ]
    curves = [tree.curves.of_node(n).tolist() for n in range(len(tree))] if tree.curves else []
    units = [] if tree.units is None else tree.units.tolist()
    risk = tree.curves.risk if tree.curves else None
    stored = StoredRisk(*(array.tolist() for array in risk)) if risk else None
    return StoredTree(nodes, tree.class_weight.tolist(), curves, units, stored)


def _store_split(splits: Splits, s: int, schema: Schema) -> StoredSplit:
    record = dict(zip(SPLIT.names or (), splits.table[s].item(), strict=True))
    points, branches = splits.parts(s)
    column, test, missing = schema.columns[record["input"]], record["test"], record["missing"]
    levels = column.levels or ()
    return StoredSplit(
        column.name,
        record["n_branches"],
        branches.tolist(),
        record["worth"],
        record["gain"],
        cuts=[] if test == EQUAL else points[:-1].tolist(),
        levels=[levels[int(code)] for code in points] if test == EQUAL else [],
        cut_goes=None if test == EQUAL else "left" if test == AT_MOST else "right",
        missing=missing if missing >= 0 else "spread" if record["role"] == PRIMARY else None,
        fuzzy=(record["lower"], record["upper"]) if record["lower"] < record["upper"] else None,
        float32=bool(record["float32"]),
        cost=record["cost"],
        missing_rows=record["missing_rows"],
    )


def restore_tree(stored: StoredTree, schema: Schema) -> Tree:
    nodes, k = stored.nodes, len(schema.target.classes)
    n_children = [node.split.n_branches if node.split else 0 for node in nodes]
    require(sum(n_children) == len(nodes) - 1, "its branches and nodes differ in number")
    parent = np.append(-1, np.arange(len(nodes)).repeat(n_children)).astype(np.int32)
    require((parent < np.arange(len(nodes))).all(), "its nodes are not in level order")
    require(len({node.id for node in nodes}) == len(nodes), "two nodes have one id")
    require(len(stored.class_weight) == k, "its priors do not fit the target")
    schema.target.objective.check_nodes([n.stats for n in nodes], [n.value for n in nodes])
    stats, value = np.array([n.stats for n in nodes]), np.array([n.value for n in nodes])
    share = np.array([node.share for node in nodes])
    require(stats[0].any() and np.isfinite(stats.sum()), "its counts are out of range")
    require(
        np.allclose(np.bincount(parent[1:], share[1:])[parent[1:]], 1),
        "the shares of a node's branches do not add up to 1",
    )
    ids = np.array([node.id for node in nodes])
    splits = _restore_splits(nodes, schema)
    require(len(stored.curves) in (0, len(nodes)), "its curves and nodes differ in number")
    require(len(stored.units) in (0, len(nodes)), "its units and nodes differ in number")
    curves = _restore_curves(stored) if stored.curves else None
    factors, units = np.array(stored.class_weight), np.array(stored.units) if stored.units else None
    return Tree(schema.target, parent, ids, stats, value, share, splits, factors, curves, units)


def _restore_curves(stored: StoredTree) -> Curves:
    curves = Curves.restored(stored.curves)
    if not (risk := stored.risk):
        return curves
    require(
        risk.times
        and [*map(len, risk.at_risk)] == [len(risk.times)] * len(stored.nodes)
        and len(risk.variance) == len(curves.steps),
        "its numbers at risk do not fit its curves",
    )
    return curves._replace(risk=Risk(*map(np.array, msgspec.structs.astuple(risk))))


class Inputs:
    """Finds the inputs and levels that a file names."""

    def __init__(self, schema: Schema) -> None:
        self._columns = {column.name: (j, column) for j, column in enumerate(schema.columns)}
        self._codes: dict[str, dict[str, int]] = {}

    def find(self, name: str) -> tuple[int, Column]:
        found = self._columns.get(name)
        if found is None or not found[1].is_input:
            raise Damage(f"it tests {name!r}, which is not an input")
        return found

    def codes(self, column: Column, levels: list[str]) -> list[int]:
        if column.name not in self._codes:
            self._codes[column.name] = {level: c for c, level in enumerate(column.levels or ())}
        codes = self._codes[column.name]
        require(all(level in codes for level in levels), f"{column.name!r} lacks a tested level")
        return [codes[level] for level in levels]


def _restore_splits(nodes: list[StoredNode], schema: Schema) -> Splits:
    inputs, records, points, branches = Inputs(schema), [], [], []
    for position, node in enumerate(nodes):
        if node.split is None:
            require(not node.surrogates + node.competitors, f"leaf {node.id} has splits")
            continue
        require(node.split.missing is not None, f"node {node.id} has no rule for missing values")
        require(
            all(other.n_branches == node.split.n_branches for other in node.surrogates),
            f"a surrogate of node {node.id} has other branches than its split",
        )
        for role, splits in enumerate([[node.split], node.surrogates, node.competitors]):
            for split in splits:
                j, column = inputs.find(split.input)
                test, own = _restore_points(split, column, inputs)
                missing = split.missing if isinstance(split.missing, int) else FRACTIONAL
                require(
                    split.n_branches > max(1, missing, *split.branches),
                    f"a split of node {node.id} names a branch that it lacks",
                )
                head = (0, len(own), position, j, split.n_branches, missing, role, test)
                band = split.fuzzy or (0, 0)
                figures = split.worth, split.gain, split.cost, split.missing_rows
                records.append((*head, split.float32, *figures, *band))
                points += own
                branches += split.branches
    table = np.array(records, SPLIT)
    table["start"] = starts_of(table["size"])
    return Splits(table, np.array(points, np.float64), np.array(branches, np.int32))


def _restore_points(split: StoredSplit, column: Column, inputs: Inputs) -> tuple[int, list[float]]:
    fault = f"a split on {column.name!r} is malformed"
    points: list[float]
    if column.kind == "nominal":
        require(split.levels and not (split.cuts or split.cut_goes or split.fuzzy), fault)
        test, points = EQUAL, list(inputs.codes(column, split.levels))
    else:
        require(split.cut_goes and not split.levels, fault)
        require(len(set(split.branches)) == len(split.branches), fault)
        require(column.unit != "datetime" or all(abs(cut) < 9e18 for cut in split.cuts), fault)
        test, points = AT_MOST if split.cut_goes == "left" else BELOW, [*split.cuts, math.inf]
    require(len(points) == len(split.branches) and points == sorted(set(points)), fault)
    require(not split.float32 or (test == AT_MOST and not split.fuzzy), fault)
    if split.fuzzy:
        require(split.branches == [0, 1] and split.fuzzy[0] < points[0] < split.fuzzy[1], fault)
    return test, points
