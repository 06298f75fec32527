"""The grower's rows, on partitions. The workers sum their slots into histograms to search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from splitwood.data.table import Table
from splitwood.errors import SplitwoodError
from splitwood.grow.grower import Grower, grower_for
from splitwood.grow.growth import Root
from splitwood.grow.rows._bins import add_histograms, descend, histogram
from splitwood.grow.rows._children import Children
from splitwood.grow.rows._lists import Block, Move
from splitwood.grow.rows._slots import Slots
from splitwood.grow.rows.bins import Cells, Coding
from splitwood.grow.search.frontier import Found, Frontier, FrontierSearch
from splitwood.grow.search.histograms import Entries, HistogramSearch
from splitwood.partitions.dataset import Partitions
from splitwood.partitions.tasks import Task, kept, on_each, results, summed
from splitwood.targets import Target
from splitwood.trees.splits import Splits
from splitwood.workers import Workers

CELLS_A_TASK = 2**22  # A wider frontier is searched in runs of nodes.
MOST_CELLS_A_NODE = 2**25
SPARSEST = 512  # A node counts for this part of its cells at least, so that keys fit 32 bits.


class Placed(NamedTuple):
    """One partition's slots, in order of node."""

    row: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    sizes: np.ndarray  # By node.

    @staticmethod
    def at_roots(y: np.ndarray, *weights: np.ndarray) -> "Placed":
        rows = [np.flatnonzero(weight).astype(np.int32) for weight in weights]
        weight = np.concatenate([own[kept] for own, kept in zip(weights, rows, strict=True)])
        row = np.concatenate(rows)
        return Placed(row, y[row], weight, np.array([*map(len, rows)], np.int64))


@dataclass
class PartitionedSlots:
    data: Partitions
    placed: list[Task]
    primary: Any = None  # The splits that they were last routed by.
    weight = terms = unweighted = None

    def count(self) -> tuple[np.ndarray, np.ndarray]:
        target = self.data.target
        counts = on_each(partial(_count, target), self.placed)
        return results([summed(counts, partial(_add_counts, target))])[0]

    def descend(self, children: Children, fractional: bool) -> None:
        fallback = children.fallback[self.primary["node"]]
        job = partial(_descend, self.data.coding, self.primary, fallback)
        self.placed = kept(on_each(job, self.data.cells, self.placed))


def _count(target: Target, placed: Placed) -> tuple[np.ndarray, np.ndarray]:
    slots = Slots.in_nodes(placed.weight, placed.sizes)
    return target.objective.count(slots, placed.y, len(placed.sizes))[0], placed.sizes


def _add_counts(target: Target, first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    return target.objective.pooled(first[0], second[0]), first[1] + second[1]


def _descend(
    coding: Coding, splits: Splits, fallback: np.ndarray, cells: Cells, placed: Placed
) -> Placed:
    column = np.searchsorted(coding.inputs, splits["input"]).astype(np.int32)
    rows = cells.codes, coding.offsets, coding.searched, placed.row, placed.sizes
    order, sizes = descend(*rows, splits, column, fallback)
    return Placed(*(own.take(order, axis=0, mode="clip") for own in placed[:3]), sizes)  # type: ignore[call-arg]


def _histogram(
    coding: Coding,
    target: Target,
    nodes: slice,
    stats: np.ndarray,
    is_open: np.ndarray,
    cells: Cells,
    placed: Placed,
) -> tuple[np.ndarray, np.ndarray]:
    sizes, start = placed.sizes[nodes], placed.sizes[: nodes.start].sum()
    row, y, weight = (own[start : start + sizes.sum()] for own in placed[:3])
    classes, terms = target.class_codes(y), target.objective.terms_of_rows(y, weight, stats, sizes)
    n_classes = max(len(target.classes), 1)
    return histogram(
        cells.codes, coding.offsets, n_classes, row, classes, terms, sizes, is_open.view(np.uint8)
    )


class PartitionedSearch(HistogramSearch):
    """The workers keep the histograms, and search them."""

    def __init__(self, slots: PartitionedSlots, is_open: Callable[[], np.ndarray], *settings: Any):
        self.slots, self.is_open, data = slots, is_open, slots.data
        coding, offsets = data.coding, data.coding.offsets
        self.n_cells = int(offsets[-1]) * max(data.n_classes, 1)
        if self.n_cells > MOST_CELLS_A_NODE:
            raise SplitwoodError(
                f"A node's histogram would have {self.n_cells:,} cells; the limit is "
                f"{MOST_CELLS_A_NODE:,}. Use fewer bins, inputs or classes."
            )
        self.local = partial(HistogramSearch, data.schema, coding, *settings[:-1])
        super().__init__(data.schema, coding, *settings)
        self.runs: list[Task] = []

    def find(self, frontier: Frontier, move: Move | None, keep: np.ndarray | None = None) -> Found:
        data, is_open = self.slots.data, self.is_open() & bool(self.n_cells)
        coding, target, self.runs = data.coding, data.target, []
        sizes = (frontier.n_slots * len(coding.inputs)).clip(max=self.n_cells) * is_open
        run = np.maximum(sizes, self.n_cells / SPARSEST).cumsum() // CELLS_A_TASK
        for number in np.unique(run[is_open]):
            nodes = slice(*np.searchsorted(run, [number, number + 1]).tolist())
            job = partial(_histogram, coding, target, nodes, frontier.stats[nodes], is_open[nodes])
            total = summed(on_each(job, data.cells, self.slots.placed), add_histograms)
            self.runs += on_each(partial(Entries.of, coding, target, nodes), [total])
        self.runs = kept(self.runs)
        return Found.join(self._on_each_run(_find, frontier), len(self.nominal))

    def round(self, frontier: Frontier, splits: Splits, is_wanted: np.ndarray) -> None:
        if not is_wanted.any():
            return
        for points, cuts, which, gains in self._on_each_run(_round, frontier, splits, is_wanted):
            splits.points[points], splits["gain"][which] = cuts, gains

    def route(self, splits: Splits, slots: Any, children: Children) -> None:
        """The histograms tell what each child gets. The slots move when they descend."""
        slots.primary = splits.primary
        job = partial(_route, self.table, slots.primary, children.first, len(children.routed))
        children.routed[:] = results([summed(on_each(job, self.runs))])[0]
        self.runs = []

    def _on_each_run(self, job: Any, frontier: Frontier, *arguments: Any) -> list[Any]:
        tasks = on_each(partial(_with_search, self.local, job, frontier, arguments), self.runs)
        return [result for result in results(tasks) if result]


def _with_search(local: Any, job: Any, frontier: Frontier, arguments: Any, run: Entries) -> Any:
    if not len(run.segments):
        return None
    search = local(Workers())
    return job(search, search.take(run, frontier), *arguments)


def _find(search: FrontierSearch, frontier: Frontier) -> tuple[bytes, bytes]:
    found = search.find(frontier, None)
    return found.candidates.tobytes(), found.parts


def _round(search: FrontierSearch, frontier: Frontier, splits: Splits, is_wanted: Any) -> Any:
    """The points and the gains that change."""
    own = splits.copy()
    search.round(frontier, own, is_wanted)
    points, gains = (
        np.flatnonzero(own.points != splits.points),
        np.flatnonzero(own["gain"] != splits["gain"]),
    )
    return points, own.points[points], gains, own["gain"][gains]


def _route(table: Table, splits: Splits, first_child: np.ndarray, n: int, run: Entries) -> Any:
    routed, branch = np.zeros(n), np.empty(len(run.row), np.uint16)
    slots = SimpleNamespace(row=run.row, weight=run.weight, branch=branch, unweighted=False)
    if len(run.segments):
        Block(run.entries, run.segments).route(table.matrix, splits, slots, first_child, routed)
    return routed


class PartitionedGrower(Grower):
    sample: Any
    slots: Any

    def _slots(self, roots: Sequence[Root]) -> Any:
        columns: list[Any] = [self.sample.y, *(root.weight for root in roots)]
        placed = on_each(Placed.at_roots, *(column.parts for column in columns))
        return PartitionedSlots(self.sample, kept(placed))

    def _search(self, lists: Sequence[Block]) -> FrontierSearch:
        growth = self.growth
        settings = growth.search, self.search_weight, growth.barred, growth.monotone, self.workers
        return PartitionedSearch(self.slots, self._may_split, *settings)

    def _count(self) -> Frontier:
        stats, n_slots = self.slots.count()
        self.nodes.stats.append(stats)
        root = self.nodes.roots[-1]
        return Frontier.of(self.slots, root, stats, self.target.objective.weight(stats), n_slots)


grower_for.register(Partitions, lambda sample: PartitionedGrower)
