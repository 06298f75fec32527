"""Searching and growing at the nodes of a fitted tree, on its training rows and by its recipe.

The trees here are sharp: fuzzy bands are added last, so the training rows never went down both
sides. New nodes are left unnumbered.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from splitwood.columns.column import Column
from splitwood.columns.series import cells_at
from splitwood.data.dataset import Sample
from splitwood.data.table import Table
from splitwood.errors import SplitwoodError
from splitwood.grow.budget import LeafBudget
from splitwood.grow.cuts import snap_cuts
from splitwood.grow.grower import grow
from splitwood.grow.growth import Growth, Root
from splitwood.grow.rows.lists import map_roots, sort_inputs
from splitwood.grow.search.frontier import CANDIDATE, Grouping
from splitwood.grow.worth.evidence import NetEvidence, least_cost, search_cost
from splitwood.grow.worth.plain import Context, Worth, by_gain, by_gain_ratio
from splitwood.methods.hand_splits import (
    BY_METHOD,
    branches_of,
    read_split,
    with_missing,
)
from splitwood.methods.keeping import Keeper, log_branches_above, only_moves_cuts, placed_missing
from splitwood.methods.recipe import Recipe
from splitwood.tolerances import ROUNDING
from splitwood.trees.editing import graft, sharpened, smoothed_below, stump_at, under, unnumbered
from splitwood.trees.monotone import is_reversed
from splitwood.trees.node_rows import NodeRows, RowFinder
from splitwood.trees.splits import PRIMARY, Splits
from splitwood.trees.tree import Tree
from splitwood.workers import Workers, start_workers

# A node with this share of the rows filters the table's sorted lists. A smaller one sorts its own.
LEAST_SHARE_TO_FILTER = 1 / 8
BRANCHES = Column("", "ordinal", "number")  # A column that says which branch each row takes.


@dataclass(frozen=True)
class Workbench:
    sample: Sample
    recipe: Recipe
    n_jobs: int | None = -1

    @cached_property
    def finder(self) -> RowFinder:
        return RowFinder(self.sample)

    @cached_property
    def lists(self) -> list[Any]:
        with start_workers(self.n_jobs) as workers:
            return sort_inputs(self.sample, workers)

    @cached_property
    def _top(self) -> Root:
        return self.recipe.root(self.sample)

    @property
    def _ranks_by_ratio(self) -> bool:
        """Whether a split's worth depends on those of the other inputs."""
        worth = self.recipe.growth.worth
        return isinstance(worth, NetEvidence) and worth.favours_purity

    def has_grown(self, tree: Tree) -> bool:
        tree = sharpened(tree)
        return tree.target.objective.was_grown_on(tree, tree.sum_rows(self.sample))

    def rows_at(self, tree: Tree, node: int) -> NodeRows:
        rows = self.finder.at(tree, node)
        if not len(rows.rows):
            raise SplitwoodError(f"No training row reaches node {tree.ids[node]}.")
        return rows

    def candidates(self, tree: Tree, node: int) -> Splits:
        """Each input's best split, the worthiest first, whether or not the method would take it."""
        n_inputs = len(self.sample.schema.columns)
        growth = replace(self._unbounded(), n_competitors=n_inputs, n_surrogates=0)
        stump = self._searched(tree, node, growth, self.sample.table.inputs)
        return (snap_cuts(stump, self.sample) if self.recipe.snaps_cuts else stump).splits

    def grow(self, tree: Tree, leaves: Sequence[int], levels: int | None = None) -> Tree:
        """The tree grown on from these leaves, as the method would grow it.

        `levels` replaces the limit on depth, and nothing is then trimmed.
        """
        recipe, most = self.recipe, self.recipe.growth.max_leaves
        spare = max((most or 0) - tree.n_leaves, 0)
        growth = replace(recipe.growth, max_leaves=most and spare + 1)
        if levels is not None:
            growth = replace(growth, max_depth=levels, loss=None, patience=np.inf)
        starts = [(leaf, self.rows_at(tree, leaf)) for leaf in leaves]
        is_reached = np.zeros(len(self.sample.y), bool)
        for _, own in starts:
            is_reached[own.rows] = True
        root_loss = recipe.path(tree).unit * float(tree.weight[0]) if recipe.cp else 0

        def run(batch: Sequence[tuple[int, NodeRows]], workers: Workers) -> list[Tree]:
            roots = [self._root(tree, leaf, own, held, levels is None) for leaf, own in batch]
            grown = replace(recipe, growth=growth).grow(sample, lists, roots, workers)
            return grown if levels else [trim(*p, workers) for p in zip(grown, roots, strict=True)]

        def trim(subtree: Tree, root: Root, workers: Workers) -> Tree:
            if recipe.cp is not None:
                subtree = recipe.path(subtree).at(recipe.cp * root_loss / subtree.weight[0])
            return recipe.trim(subtree, sample.weighted(root.weight), workers)

        with start_workers(self.n_jobs) as workers:
            inputs = self.sample.table.inputs
            sample, lists, held = self._table(np.flatnonzero(is_reached), inputs, workers)
            subtrees = map_roots(run, starts, len(starts), lists, len(sample.y), workers)
        grown = graft(tree, dict(zip(leaves, map(self._new, subtrees), strict=True)))
        if most:
            grown = _within_budget(grown, tree.ids[list(leaves)], tree.ids[~tree.is_leaf], spare)
        return self._finished(grown, tree, leaves)

    def split(
        self,
        tree: Tree,
        node: int,
        input: int,
        cuts: Any = None,
        groups: Any = None,
        missing: Any = None,
        keep_subtrees: bool = False,
    ) -> Tree:
        """The tree with the node split on an input."""
        column, rows = self.sample.schema.columns[input], self.rows_at(tree, node)
        if not column.is_input:
            raise SplitwoodError(f"{column.name!r} is not one of the inputs.")
        if cuts is None and groups is None:
            stump = self._best(tree, node, input)
            given = None if missing is None else stump.splits.take(np.arange(1))
        else:
            given = read_split(column, input, cuts, groups, self._values(input, rows))
        old = stump_at(tree, node) if keep_subtrees and not tree.is_leaf[node] else None
        if given:
            if old and missing is None and only_moves_cuts(old.splits, given):
                missing = placed_missing(tree, node)
            given = with_missing(given, missing)
            stump = self._imposed(given, rows, log_branches_above(tree, node))
            if len(stump) == 1:
                raise SplitwoodError(self._fault(given, rows, int(tree.ids[node])))
            if is_reversed(stump, self.recipe.growth.monotone):
                raise SplitwoodError(
                    f"That split of node {tree.ids[node]} goes against the monotone rule for "
                    f"{column.name!r}: its training rows run the other way. Choose other cuts."
                )
        if old:
            stump = Keeper(tree, self.sample, self._imposed).under(stump, node, rows)
        edited = self._finished(graft(tree, {node: stump}), tree, [node])
        if edited.is_leaf[edited.node(tree.ids[node])]:
            raise SplitwoodError(
                f"That split of node {tree.ids[node]} leaves a branch with too few rows to measure "
                "its effect. Choose another."
            )
        return edited

    def recounted(self, tree: Tree) -> Tree:
        """The same splits, with the figures of these rows."""
        with start_workers(self.n_jobs) as workers:
            growth = replace(self._unbounded(), max_depth=0, n_bins=None)
            root = self._new(grow(self.sample, self.lists, growth, [self._top], workers)[0])
        return self._finished(Keeper(tree, self.sample, self._imposed).whole(root, self.finder.all))

    def worths(self, sample: Sample, tree: Tree, node: int) -> np.ndarray:
        """For each column of a table of branches, the worth of splitting the node's rows by it."""
        n_columns, growth = len(sample.table.columns), self._imposing(2)
        growth = replace(growth, n_competitors=n_columns, n_surrogates=0, monotone={})
        if growth.search.is_quinlans or self._ranks_by_ratio:
            growth = replace(growth, worth=_of_size(by_gain, 2))  # These choose a cut by its gain.
        weight, above = self.recipe.weighted(sample).weight, log_branches_above(tree, node)
        root, worths = (
            self._top._replace(weight=weight, log_branches=above),
            np.full(n_columns, np.nan),
        )
        with start_workers(self.n_jobs) as workers:
            splits = grow(sample, sort_inputs(sample, workers), growth, [root], workers)[0].splits
        worths[splits["input"]] = splits["worth"]
        return worths

    def _finished(self, tree: Tree, old: Tree | None = None, edited: Sequence[int] = ()) -> Tree:
        """Only what lies below the `edited` nodes of the old tree gets new figures."""
        recipe = replace(self.recipe, weighting=None)
        tree = recipe.counted(tree.unsmoothed(), self.sample)
        if old is None:
            tree = recipe.smooth(tree, recipe.scale)
        else:
            smooth = partial(_at_scale, recipe)
            old = smooth(old.unsmoothed()) if recipe.growth.monotone else old  # To pool afresh.
            tree = smoothed_below(tree, old, edited, smooth)
        return recipe.softened(tree, self.sample).with_curves(self.sample)

    def _new(self, subtree: Tree) -> Tree:
        return unnumbered(self.recipe.unweighted(subtree))

    def _values(self, input: int, rows: NodeRows) -> np.ndarray:
        return cells_at(self.sample.table.columns[input], rows.rows)

    # Searching.

    def _table(
        self, rows: np.ndarray, inputs: list[int], workers: Workers
    ) -> tuple[Sample, list[Any], np.ndarray]:
        """A table that has these rows and inputs, its sorted lists, and all the rows it has."""
        n_rows = len(self.sample.y)
        if len(rows) >= LEAST_SHARE_TO_FILTER * n_rows and len(inputs) > 1:
            return self.sample, self.lists, np.arange(n_rows)
        sample = NodeRows(rows, np.ones(len(rows))).sample(self.sample, inputs)
        return sample, sort_inputs(sample, workers), rows

    def _weight(self, own: NodeRows, held: np.ndarray) -> np.ndarray:
        """Of each of the `held` rows, in a node."""
        if len(held) == len(own.rows):
            return self._top.weight[held] * own.share
        weight = np.zeros(len(held))
        places = own.rows if len(held) == len(self.sample.y) else held.searchsorted(own.rows)
        weight[places] = self._top.weight[own.rows] * own.share
        return weight

    def _root(self, tree: Tree, node: int, own: NodeRows, held: np.ndarray, from_top: bool) -> Root:
        """In a table of the `held` rows. Unless `from_top`, depth counts from the node."""
        above = tree.ancestors(node)
        return self._top._replace(
            weight=self._weight(own, held),
            depth=len(above) * from_top,
            least_cost=self._least_cost(tree, node),
            log_branches=log_branches_above(tree, node),
            inputs_above=tuple(tree.splits["input"][tree.first_split[above]].tolist()),
        )

    def _least_cost(self, tree: Tree, node: int) -> float:
        if not (node and self.recipe.growth.n_inputs):
            return 0
        gain, unit = tree.splits["gain"][:1], self.recipe.growth.search.unit
        return least_cost(tree.target.objective.evidence(gain, tree.stats, [0], unit)).item()

    def _unbounded(self) -> Growth:
        growth = self.recipe.growth
        limits: dict[str, Any] = {"min_worth": -np.inf, "min_split": 0, "use_input_once": False}
        return replace(growth, max_depth=1, max_leaves=None, node_sample=None, loss=None, **limits)

    def _searched(self, tree: Tree, node: int, growth: Growth, inputs: list[int]) -> Tree:
        own = self.rows_at(tree, node)
        with start_workers(self.n_jobs) as workers:
            sample, lists, held = self._table(own.rows, inputs, workers)
            root = self._root(tree, node, own, held, from_top=False)
            return grow(sample, lists, growth, [root], workers)[0]

    def _best(self, tree: Tree, node: int, input: int) -> Tree:
        growth = self._unbounded()
        inputs = self.sample.table.inputs if growth.n_surrogates else [input]
        growth = replace(growth, barred=tuple(j for j in inputs if j != input))
        stump = self._searched(tree, node, growth, inputs)
        if len(stump) == 1:
            raise SplitwoodError(
                f"{self.sample.schema.columns[input].name!r} gives no split of node "
                f"{tree.ids[node]} that the method allows. Give the cuts or groups, or choose "
                "another input."
            )
        if self._ranks_by_ratio:
            listed = self.candidates(tree, node)
            stump.splits["worth"][:1] = listed["worth"][listed["input"] == input]
        return self._new(stump)

    # Splits that are given.

    def _imposing(self, n_branches: int) -> Growth:
        """Growth that splits a column of branch numbers into just those branches."""
        growth = self._unbounded()
        search = replace(
            growth.search,
            min_leaf=ROUNDING,
            max_branches=n_branches + 1,  # Missing values may do best by themselves.
            exhaustive=np.inf if n_branches < 20 else 0,
            grouping=Grouping.BEST,
        )
        worth = by_gain_ratio if growth.search.is_quinlans else growth.worth
        return replace(growth, search=search, worth=_of_size(worth, n_branches), n_bins=None)

    def _imposed(self, split: Splits, rows: NodeRows, log_branches: float) -> Tree:
        """Add a column of the branch that each row must take, and let the engine find that split.
        So its worth, its surrogates and its rule for missing values are the usual ones."""
        input, is_placed = int(split["input"][0]), split["missing"][0] != BY_METHOD
        growth = self._imposing(int(split["n_branches"][0]))
        n_surrogates = 0 if is_placed else growth.n_surrogates
        inputs = self.sample.table.inputs if n_surrogates else []
        # The input itself is the best surrogate for its branches, and is dropped below.
        n_surrogates += bool(inputs) and input not in growth.monotone
        growth = replace(growth, barred=tuple(inputs), n_surrogates=n_surrogates)
        with start_workers(self.n_jobs) as workers:
            sample, lists, held = self._table(rows.rows, inputs, workers)
            branch = branches_of(split, cells_at(self.sample.table.columns[input], held))
            cells, columns = np.where(branch < 0, np.nan, branch), sample.table.columns
            schema = sample.schema.with_columns((*sample.schema.columns, BRANCHES))
            alone, joined = (
                replace(sample, table=Table(schema, [*others, cells], len(held)))
                for others in ([None] * len(columns), columns)
            )
            root = self._top._replace(weight=self._weight(rows, held), log_branches=log_branches)
            lists = [*lists, *sort_inputs(alone, workers)]
            stump = self._new(grow(joined, lists, growth, [root], workers)[0])
        if len(stump) == 1:
            return stump
        head = stump.splits.table[:1].copy()
        for name in "input", "size", "test", "float32", *(["missing"] if is_placed else []):
            head[name] = split[name]
        is_missing = np.isnan(self._values(input, rows))
        head["missing_rows"] = (self.sample.weight[rows.rows] * rows.share) @ is_missing
        if growth.n_inputs:
            head["cost"] = self._cost(stump, input, rows)
        others = np.flatnonzero(stump.splits["input"] != input)[1:]
        splits = Splits.join([replace(split, table=head), stump.splits.take(others)])
        return replace(stump, splits=splits)

    def _cost(self, stump: Tree, input: int, rows: NodeRows) -> np.ndarray:
        """A given split costs what it would have if the search had found it."""
        growth, values = self.recipe.growth, np.unique(self._values(input, rows))
        has_gaps, found = bool(np.isnan(values[-1])), np.zeros(1, CANDIDATE)
        is_placed = has_gaps and growth.search.place_missing
        found["n_branches"], found["missing"] = len(stump) - 1, 0 if is_placed else -1
        found["n_values"] = max(len(values) - has_gaps + is_placed, len(stump) - 1)
        if stump.target.classes and not stump.target.is_ordered:
            found["n_classes"] = np.count_nonzero(stump.stats[0])
        is_nominal = np.array([self.sample.schema.columns[input].kind == "nominal"])
        return search_cost(found, is_nominal, growth.n_inputs)

    def _fault(self, split: Splits, rows: NodeRows, node_id: int) -> str:
        branch = branches_of(split, self._values(split["input"][0], rows))
        if len(np.unique(branch[branch >= 0])) < split["n_branches"][0]:
            return f"That split of node {node_id} leaves a branch without rows. Choose another."
        return f"That split of node {node_id} parts rows of one outcome. Choose another node."


def _at_scale(recipe: Recipe, tree: Tree) -> Tree:
    return recipe.smooth(tree, recipe.scale)


def open_leaves(tree: Tree, node: int, locked: Sequence[int] = ()) -> list[int]:
    """The leaves at or under a node that have rows and no lock above them, left to right."""
    is_open = under(tree, node) & ~under(tree, locked) & (tree.weight > 0)
    return tree.leaves[is_open[tree.leaves]].tolist()


def _within_budget(tree: Tree, start_ids: np.ndarray, kept_ids: np.ndarray, spare: int) -> Tree:
    """The subtrees were each grown with all the spare leaves, which they must share."""
    budget = LeafBudget([np.flatnonzero(np.isin(tree.ids, start_ids)).tolist()], spare)
    primary = tree.splits.take(tree.splits["role"] == PRIMARY)
    budget.add(primary, primary["node"], tree.first_child[primary["node"]])
    return tree.pruned(budget.splitting(len(tree)) | np.isin(tree.ids, kept_ids))


def _of_size(worth: Worth, n_intervals: int) -> Worth:
    def of_size(candidates: np.ndarray, context: Context) -> np.ndarray:
        wanted = np.flatnonzero(candidates["size"] == n_intervals)
        # Each input's first has the fewest branches.
        wanted = wanted[np.unique(candidates["input"][wanted], return_index=True)[1]]
        worths = np.full(len(candidates), -np.inf)
        if len(wanted):
            worths[wanted] = worth(candidates[wanted], context._replace(cost=context.cost[wanted]))
        return worths

    return of_size
