"""Growing trees one depth at a time. Several roots share the one loop, as nodes of depth zero."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial, singledispatch

import numpy as np

from splitwood.columns.series import Sparse
from splitwood.data.dataset import Sample
from splitwood.grow.binning import Binned, Binning, in_bins, on_edges, sketches_of
from splitwood.grow.budget import LeafBudget
from splitwood.grow.growth import Growth, Root
from splitwood.grow.nodes import GrownNodes
from splitwood.grow.rows._children import Children
from splitwood.grow.rows._lists import Block, Move
from splitwood.grow.rows._slots import Slots
from splitwood.grow.rows.lists import sort_inputs
from splitwood.grow.sampling import sample_frontier
from splitwood.grow.search._choice import range_over_gap
from splitwood.grow.search.frontier import Found, Frontier, FrontierSearch, Routing
from splitwood.grow.worth.evidence import least_cost, search_cost
from splitwood.grow.worth.plain import Context
from splitwood.targets.measures import Loss
from splitwood.tolerances import NEAR, ROUNDING
from splitwood.trees.splits import (
    NO_SPLITS,
    PRIMARY,
    SURROGATE,
    Splits,
)
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

MOST_ENTRIES_A_PART = 5_000_000
LEAST_AGREEMENT = 1e-10  # The share of a node by which a surrogate must beat the largest branch.
LEAST_SHARE_READ = 0.005  # The competitors of a smaller node are not worth rounding.


def grow(
    sample: Sample, lists: Sequence[Block], growth: Growth, roots: Sequence[Root], workers: Workers
) -> list[Tree]:
    """A tree for each root. `lists` are the sorted inputs of the sample's table; they are kept."""
    bins_now = growth.n_bins and not isinstance(sample, Binned)
    if len(roots) > 1 and (bins_now or growth.node_sample):  # Each has its own bins or draws.
        return [grow(sample, lists, growth, [root], workers)[0] for root in roots]
    edges = sample.edges if isinstance(sample, Binned) else {}
    if growth.n_bins and bins_now:
        sample = sample.weighted(roots[0].weight)
        edges = Binning(growth.n_bins, at_most=True).edges(sample.schema, sketches_of(sample))
        sample = replace(sample, table=in_bins(sample.table, edges))
        lists = sort_inputs(sample, workers)
    trees = grower_for(sample)(sample, lists, growth, roots, workers).grow()
    return [on_edges(tree, edges, sample.schema) for tree in trees] if edges else trees


@singledispatch
def grower_for(sample: Sample) -> type["Grower"]:
    """Rows that lie elsewhere register a grower with its own `_slots`, `_search` and `_count`."""
    return Grower


class Grower:
    def __init__(
        self,
        sample: Sample,
        lists: Sequence[Block],
        growth: Growth,
        roots: Sequence[Root],
        workers: Workers,
    ) -> None:
        self.sample, self.target, self.growth = sample, sample.target, growth
        self.workers, self.reported = workers, 0.0
        self.slots, self.nodes = self._slots(roots), GrownNodes(len(roots))
        # By root.
        self.class_weight = np.array([root.class_weight for root in roots])
        self.is_fold = np.array([root.is_fold for root in roots])
        most = min(1 + growth.n_competitors, len(sample.schema.columns))
        self.n_kept = np.where(self.is_fold, 1, most).astype(np.int32)  # Of each node's splits.
        self.least_saving = np.array([root.least_saving for root in roots])
        self.alpha = np.array([root.alpha for root in roots])
        self.depth_left = np.array([-root.depth for root in roots]) + (
            np.inf if growth.max_depth is None else growth.max_depth
        )
        # By node of the frontier.
        self.frontier, self.has_copies = self._count(), False
        self.debt = np.zeros(len(roots))
        self.root_weight = self.frontier.node_weight
        self.least_cost = np.array([root.least_cost for root in roots], float)
        self.first = [root.first for root in roots if root.first]
        self.move: Move | None = None  # What the lists have yet to do to reach the frontier.
        self.chosen = NO_SPLITS  # The splits that the slots have yet to go down.
        self.parent = np.arange(len(roots))
        # Until some split has paid for itself, a path may have three times as many that do not.
        self.n_unpaid = np.array([0 if r.log_branches else -2 * growth.patience for r in roots])
        self.log_branches = np.array([root.log_branches for root in roots], float)
        above = [root.inputs_above * growth.use_input_once for root in roots]
        self.inputs_above = np.array(
            [inputs + (-1,) * (max(map(len, above)) - len(inputs)) for inputs in above], np.int32
        )

        self.search_weight = self._search_weight()
        self.has_priors = bool((self.search_weight != 1).any())
        self.search = self._search(lists)
        self.budget = growth.max_leaves and LeafBudget(
            [[root] for root in range(len(roots))], growth.max_leaves - 1
        )
        self.rng = np.random.default_rng(growth.seed) if growth.node_sample else None

    def _slots(self, roots: Sequence[Root]) -> Slots:
        return Slots(np.stack([r.weight for r in roots]) if roots[1:] else roots[0].weight[None])

    def _search(self, lists: Sequence[Block]) -> FrontierSearch:
        table, growth = self.sample.table, self.growth
        search = FrontierSearch(
            table,
            lists,
            growth.search,
            self.search_weight,
            growth.barred,
            growth.monotone,
            self.workers,
        )
        search.start(self.slots.weight.reshape(-1, table.n_rows) > 0, self.frontier.n_slots)
        return search

    def _search_weight(self) -> np.ndarray:
        """By root, the factor on each class in the search."""
        if not self.growth.search_uses_priors:
            return np.ones_like(self.class_weight)
        if self.growth.class_cost is None:
            return self.class_weight
        altered, totals = self.class_weight * self.growth.class_cost, self.frontier.stats
        scale = (altered * totals).sum(axis=1, keepdims=True)
        scaled = altered * totals.sum(axis=1, keepdims=True)
        return np.divide(scaled, scale, out=altered, where=scale > 0)

    def grow(self) -> list[Tree]:
        self.is_open = self._may_split()
        waiting, work = [self], self._work_left()
        while waiting:
            waiting += waiting.pop()._deepen()
            if work:
                self._report(1 - sum(part._work_left() for part in waiting) / work)
        self._report(1)
        splitting = self.budget.splitting(self.nodes.n_nodes) if self.budget else None
        return self.nodes.trees(self.target, self.class_weight, splitting)

    def _deepen(self) -> list["Grower"]:
        """Grow one depth more. Returns what remains to be grown, the next part last."""
        if not len(self.chosen) and self.is_open.any():
            self.chosen = self._choose(self.move, self.is_open)
        if self.first:
            self.chosen, self.first = Splits.join(self.first), []
            self.chosen["node"][:] = np.arange(len(self.chosen))
        if not len(splits := self.chosen):
            return []
        if self.growth.n_inputs and not self.log_branches.any():
            self._set_least_cost(splits.primary)
        is_first, has_small_rest = self._first_part(splits)
        if is_first is None:
            self._step(splits)
            return [self]
        first = self._fork()
        first._step(splits.take(is_first))
        self.chosen = splits.take(~is_first)
        if has_small_rest:  # Partitioned now, it need not keep the whole frontier's lists.
            self._step(self.chosen)
            assert self.move
            self.search.partition(self.move)
            self.move = None
        return [self, first]

    def _set_least_cost(self, first: Splits) -> None:
        """While a tree grows, its first split stands for its strongest."""
        root, unit = first["node"], self.growth.search.unit
        evidence = self.target.objective.evidence(first["gain"], self.frontier.stats, root, unit)
        self.least_cost[root] = least_cost(evidence)

    def _first_part(self, splits: Splits) -> tuple[np.ndarray | None, bool]:
        """Fractional rows multiply with depth, so a large frontier of them goes on in parts.

        Returns the first part's splits, if any, and whether the rest will need less memory."""
        if not self.has_copies or self.budget:
            return None, False
        nodes, n_slots = splits["node"], self.frontier.n_slots
        held = self.search.n_entries + n_slots.sum()
        if held * splits["n_branches"].max() <= MOST_ENTRIES_A_PART:
            return None, False
        copies = splits["n_branches"] * (splits["role"] == PRIMARY)  # At most, of each slot.
        needed = (held / n_slots.sum() * n_slots[nodes] * copies).cumsum()
        each = needed[-1] / math.ceil(needed[-1] / MOST_ENTRIES_A_PART)
        is_first = needed <= max(each, needed[0])
        return None if is_first.all() else is_first, needed[-1] - needed[is_first][-1] <= held

    def _fork(self) -> "Grower":
        other = copy(self)
        other.slots, other.search = copy(self.slots), self.search.fork()
        other.nodes = copy(self.nodes)
        return other

    def _step(self, splits: Splits) -> None:
        self.move, above, self.chosen = self._descend(splits), self.frontier, NO_SPLITS
        self.frontier = self._count()
        self.is_open = self._may_split()
        if self.growth.loss and self.alpha.any():
            self.is_open &= self._could_survive(self.growth.loss, above)
        if self.move:  # Rows on partitions have no sorted lists to move.
            self.move.open(self.frontier.n_slots * self.is_open)
            self.has_copies = self.move.has_copies

    def _count(self) -> Frontier:
        slots, root = self.slots, self.nodes.roots[-1]
        stats, n_slots = self.target.objective.count(slots, self.sample.y, len(root))
        self.nodes.stats.append(stats)
        return Frontier.of(slots, root, stats, self.target.objective.weight(stats), n_slots)

    def _may_split(self) -> np.ndarray:
        growth, stats, root = self.growth, self.frontier.stats, self.frontier.root
        smallest = max(growth.min_split, 2 * growth.search.min_leaf)
        is_open = self.frontier.node_weight >= smallest * (1 - NEAR)
        is_open &= self.target.objective.is_mixed(
            stats, self.frontier.node_weight * growth.max_purity
        )
        if growth.patience < np.inf:
            is_open &= self.n_unpaid < growth.patience
        if growth.max_depth is not None:
            is_open &= self.depth_left[root] > 0
        if growth.loss:
            saving = growth.loss.most_saved(stats, self.class_weight[root])
            is_open &= saving > self.least_saving[root]
        if self.budget:
            is_open &= self.budget.within(self.nodes.base, len(stats))
        return is_open

    def _could_survive(self, loss: Loss, above: Frontier) -> np.ndarray:
        """Whether pruning could keep a split of each node. Where the splits above it saved less
        than they cost, a node has a debt: what it must repay even if its siblings do their best."""
        parent, alpha = self.parent, self.alpha[self.frontier.root]
        own, before = (
            loss.most_saved(at.stats, self.class_weight[at.root]) for at in (self.frontier, above)
        )
        at_best = np.maximum(own - alpha, 0)
        cost = np.bincount(parent, own + alpha - at_best)[parent]
        surplus = (before - self.debt)[parent] + alpha - cost
        self.debt = np.maximum(at_best - surplus, 0)
        return surplus > 0

    def _choose(self, move: Move | None, is_open: np.ndarray) -> Splits:
        """Each node's primary split and its competitors."""
        growth, frontier, keep = self.growth, self.frontier, None
        if self.rng and growth.node_sample and frontier.n_slots.max() > growth.node_sample:
            frontier, keep = sample_frontier(
                frontier, self.slots, self.sample, growth.node_sample, self.rng
            )
        found = self.search.find(frontier, move, keep)
        candidates = found.candidates
        if not move and not is_open.all():  # Deeper, the lists hold no closed nodes.
            candidates = candidates[is_open[candidates["node"]]]
        if growth.use_input_once:
            is_used = (candidates["input"] == self.inputs_above[candidates["node"]].T).any(axis=0)
            candidates = candidates[~is_used]
        if not len(candidates):
            return NO_SPLITS
        prior_weight = frontier.node_weight
        if self.has_priors:
            prior_weight = self.target.objective.prior_weight(
                frontier.stats, self.search_weight[frontier.root]
            )
        context = Context(
            frontier.stats,
            frontier.node_weight,
            prior_weight,
            self.log_branches,
            self.search.nominal,
            partial(range_over_gap, self.search.values, found.parts),
            self._costs(candidates),
            self.least_cost[frontier.root],
            self.n_unpaid < 0,
        )
        worth = growth.worth(candidates, context)
        if growth.min_worth > -np.inf:
            worth = np.where(worth >= growth.min_worth, worth, -np.inf)
        n_kept = self.n_kept[frontier.root]
        splits = self.search.best(Found(candidates, found.parts), worth, n_kept, context.cost)
        if growth.rounds_cuts:
            is_read = frontier.node_weight > LEAST_SHARE_READ * self.root_weight[frontier.root]
            is_wanted = is_read[splits["node"]] | (splits["role"] == PRIMARY)
            self.search.round(frontier, splits, is_wanted)
        return splits

    def _costs(self, candidates: np.ndarray) -> np.ndarray:
        if not self.growth.n_inputs:
            return np.zeros(len(candidates))
        is_nominal = self.search.nominal.take(candidates["input"]).view(bool)
        return search_cost(candidates, is_nominal, self.growth.n_inputs)

    def _descend(self, splits: Splits) -> Move | None:
        """Send the slots down the primary splits, and record the splits and their children."""
        children = Children(splits, len(self.frontier.root))
        is_fractional = self.growth.unplaced == "fractional"
        if self.sample.table.matrix.has_sparse:
            self._route(splits.primary, children, children.routed, only_unrouted=False)
        else:
            self.search.route(splits, self.slots, children)
        wanted = self._needs_surrogates(splits, children)
        children.settle(splits, self.frontier.node_weight, is_fractional)
        if np.count_nonzero(wanted):
            surrogates = self._surrogates(children, children.n * wanted)
            has_unrouted = children.total < self.frontier.node_weight * (1 - ROUNDING)
            if has_unrouted[surrogates["node"]].any():
                self._route(surrogates, children, children.routed.copy(), only_unrouted=True)
            splits = Splits.join([splits, surrogates])
        move, parent = self.slots.descend(children, is_fractional), children.parent

        if self.budget:
            base, primary = self.nodes.base, splits.primary
            nodes = primary["node"]
            self.budget.add(primary, base + nodes, base + len(children.n) + children.first[nodes])
        self.parent = parent
        if self.growth.patience < np.inf:
            is_unpaid = np.zeros(len(children.n), bool)
            is_unpaid[splits["node"][(splits["role"] == PRIMARY) & (splits["worth"] < 0)]] = True
            self.n_unpaid = np.where(is_unpaid, self.n_unpaid + 1, 0)
        self.n_unpaid = self.n_unpaid[parent]
        self.depth_left = self.depth_left - 1
        self.log_branches = self.log_branches[parent] + np.log(children.n[parent])
        if self.growth.use_input_once:
            self.inputs_above = np.column_stack([self.inputs_above, children.input])[parent]
        self.nodes.add(splits, parent, children.share)
        return move

    def _route(
        self, splits: Splits, children: Children, routed: np.ndarray, only_unrouted: bool
    ) -> None:
        """Give slots their branches by reading the table, and add up what each child gets."""
        first_split = np.searchsorted(splits["node"], np.arange(len(children.n) + 1))
        matrix = self.sample.table.matrix
        self.slots.route(matrix, splits, first_split, children.first, routed, only_unrouted)

    @cached_property
    def _has_gaps(self) -> np.ndarray:
        columns = self.sample.table.columns
        stored = (cells.values if isinstance(cells, Sparse) else cells for cells in columns)
        return np.array([values is None or np.isnan(values).any() for values in stored])

    def _needs_surrogates(self, splits: Splits, children: Children) -> np.ndarray:
        """By node, before the splits' rules for missing values are settled."""
        if not self.growth.n_surrogates:
            return np.zeros(len(children.n), bool)
        primary = splits.primary
        inputs, nodes, missing = primary["input"], primary["node"], primary["missing"]
        # Surrogates would empty a branch that is for missing values alone.
        placed = children.routed[children.first[nodes] + np.maximum(missing, 0)]
        needs = (missing < 0) | (placed > 0)
        if self.is_fold.any():
            is_nominal = self.search.nominal[inputs].view(bool)
            omits_levels = is_nominal & (primary["size"] < self.search.n_levels[inputs])
            needs &= (
                ~self.is_fold[self.frontier.root[nodes]] | self._has_gaps[inputs] | omits_levels
            )
        return np.bincount(nodes, needs, len(children.n)) > 0

    def _surrogates(self, children: Children, n_branches: np.ndarray) -> Splits:
        """The best of those that agree with the primary more than its largest branch does."""
        majority, routed, total = children.majority, children.routed, children.total
        routing = Routing(
            self.slots.branch, children.first, n_branches, children.input, routed, total
        )
        found = self.search.find_surrogates(self.frontier, routing)
        node, agreeing, total = (found.candidates[name] for name in ("node", "gain", "weight"))
        is_better = agreeing > majority[node] + LEAST_AGREEMENT * total
        agreement = np.where(is_better, agreeing / total, -np.inf)
        wanted = np.full(
            len(majority), min(self.growth.n_surrogates, len(self.search.nominal)), "i4"
        )
        splits = self.search.best(found, agreement, wanted)
        baseline, total = majority[splits["node"]], routing.routed_total[splits["node"]]
        splits["gain"][:] = (splits["gain"] - baseline) / (total - baseline)
        splits["role"][:] = SURROGATE
        return splits

    def _work_left(self) -> float:
        """A node of n rows has about log n depths to go, at a cost of n each."""
        if not self.workers.progress:
            return 0
        sizes, root = self.frontier.n_slots[self.is_open], self.frontier.root[self.is_open]
        return float((sizes * np.minimum(np.log2(sizes), self.depth_left[root])).sum())

    def _report(self, done: float) -> None:
        if done > self.reported:
            self.workers.advance((done - self.reported) * len(self.is_fold))
            self.reported = done
