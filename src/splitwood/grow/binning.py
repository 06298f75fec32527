"""Growing on a few ordered bins of each input, and putting the cuts on their edges."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from splitwood.columns.column import Column
from splitwood.columns.series import Sparse
from splitwood.data.dataset import Dataset, Sample
from splitwood.data.dependence import Dependence, group_keys
from splitwood.data.patterns import Patterns
from splitwood.data.schema import Schema
from splitwood.data.sketch import Sketch
from splitwood.data.table import Table
from splitwood.grow.rows._lists import MAX_SLOTS, Block
from splitwood.grow.rows.lists import sorted_entries
from splitwood.grow.search._choice import cut_between
from splitwood.trees.splits import AT_MOST, float32_bound
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

LARGEST = np.finfo(float).max
CHANCE_SHARE = 0.25
MOST_EXPONENT = 22  # Powers of ten are exact up to here.


class Edges(NamedTuple):
    """One input's bins, none of them empty."""

    cuts: np.ndarray
    values: np.ndarray  # A value within each bin.
    searched: np.ndarray  # What the search sees in place of each bin's values. Zero stays zero.
    above: np.ndarray | None = None  # If a cut belongs to the bin below: the next value after it.

    def bin_of(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.cuts, values, "right" if self.above is None else "left")


@dataclass(frozen=True)
class Binning:
    n_bins: int
    rounds: bool = False
    at_most: bool = False  # As CHAID has it: a cut is the largest value of its bin.

    @property
    def shares(self) -> np.ndarray:
        """Of the rows, those that lie below each edge."""
        return np.arange(1, self.n_bins) / self.n_bins

    def edges(self, schema: Schema, sketches: Mapping[int, Sketch]) -> dict[int, Edges]:
        """For the inputs that do not stay exact."""
        found = {j: self.edges_of(schema.columns[j], sketch) for j, sketch in sketches.items()}
        return {j: edges for j, edges in found.items() if edges}

    def edges_of(self, column: Column, sketch: Sketch) -> Edges | None:
        low, high = sketch.low, sketch.high
        if column.levels is not None or not len(low):
            return None
        if len(low) > self.n_bins:
            # A top value that holds whole quantiles is still parted from those below it.
            last = sketch.reaching(self.shares).clip(max=len(low) - 2)
        else:
            last = np.arange(len(low) - 1)
        if self.at_most:
            return _upper_ends(sketch, np.unique(last)) if column.kind == "interval" else None
        if len(low) <= self.n_bins:
            return None
        cuts = low[last + 1].clip(max=LARGEST)
        if column.unit != "datetime":
            cuts = np.array([*map(cut_between, high[last].tolist(), low[last + 1].tolist())])
        if self.rounds and (column.kind, column.unit) == ("interval", "number"):
            halves = sketch.reaching((np.append(0, self.shares) + np.append(self.shares, 1)) / 2)
            start, stop = np.minimum(halves[:-1], last), np.maximum(halves[1:], last + 1)
            cuts = np.sort(roundest(high[start], low[stop], cuts, low))
        cuts = cuts[np.unique(np.searchsorted(low, cuts), return_index=True)[1]]
        values = np.append(low[0], cuts)
        if low[0] <= 0 <= high[-1]:
            values[np.searchsorted(cuts, 0, "right")] = 0
        return Edges(cuts, values, values)


def _upper_ends(sketch: Sketch, last: np.ndarray) -> Edges:
    cuts = sketch.high[last].clip(-LARGEST)
    numbers = np.arange(len(cuts) + 1.0) - np.searchsorted(cuts, 0)
    return Edges(cuts, np.append(cuts, sketch.high[-1]), numbers, sketch.low[last + 1])


def roundest(low: np.ndarray, high: np.ndarray, cuts: np.ndarray, held: np.ndarray) -> np.ndarray:
    """For each cut, the roundest number above `low` and at most `high`, in steps of 1, 5, 10 and
    so on. A value that rows hold must not drop below itself when it is stored in 32 bits."""
    is_finite = np.isfinite(low) & np.isfinite(high)
    low, high = np.where(is_finite, low, 0), np.where(is_finite, high, 0)
    widths = (high / 2 - low / 2)[is_finite]
    first = math.floor(math.log10(max(widths.min(initial=1), 1e-300))) - 1
    last = math.ceil(math.log10(max(np.abs([low, high]).max(initial=0), 1e-300)))
    exponent = np.arange(max(first, -MOST_EXPONENT), min(last + 1, MOST_EXPONENT) + 1).repeat(2)
    up, down = 10.0 ** exponent.clip(0)[:, None], 10.0 ** (-exponent).clip(0)[:, None]
    multiple = np.resize([1, 5], len(exponent))[:, None]
    with np.errstate(over="ignore"):
        trial = np.floor(high * down / up / multiple) * multiple * up / down + 0.0
        narrow = trial.astype(np.float32)
    fits = (low < trial) & (trial <= high)
    at = np.nonzero(fits & (narrow < trial) & (down > 1))
    for own in trial[at], narrow[at]:
        fits[at] &= held.take(held.searchsorted(own), mode="clip") != own
    place = (fits * np.arange(1, len(fits) + 1)[:, None]).max(axis=0, initial=0)
    return np.vstack([cuts, trial])[place, np.arange(len(cuts))]


def sketches_of(
    sample: Sample, lists: Sequence[Block] = (), workers: Workers | None = None
) -> dict[int, Sketch]:
    """The sample's sorted `lists`, if they are at hand, save sorting it again."""
    entries, inputs = sorted_entries(lists), sample.table.inputs

    def sketch(j: int) -> Sketch:
        cells: Any = sample.table.columns[j]
        if j not in entries or isinstance(cells, Sparse) or sample.schema.columns[j].levels:
            return Sketch.of(cells, sample.weight)
        order = entries[j].view(np.int64) & MAX_SLOTS
        return Sketch.of_sorted(cells[order], sample.weight[order])

    return dict(zip(inputs, (workers or Workers()).map(sketch, inputs), strict=True))


def in_bins(table: Table, edges: Mapping[int, Edges]) -> Table:
    """The table as the search sees it."""
    columns = list(table.columns)
    for j, own in edges.items():
        cells = columns[j]
        values = cells.values if isinstance(cells, Sparse) else np.asarray(cells)
        columns[j] = seen = np.where(np.isnan(values), np.nan, own.searched[own.bin_of(values)])
        if isinstance(cells, Sparse):
            columns[j] = Sparse(cells.rows[seen != 0], seen[seen != 0], table.n_rows)
    return replace(table, columns=columns)


def on_edges(tree: Tree, edges: Mapping[int, Edges], schema: Schema) -> Tree:
    """The tree with each cut between bins moved to the edge that parts the same bins."""
    splits = tree.splits.copy()
    for j in edges.keys() & set(splits["input"].tolist()):
        own, is_own = edges[j], splits["input"] == j
        owner = np.arange(len(splits)).repeat(splits["size"])
        at = np.flatnonzero(is_own[owner] & (splits.points < np.inf))
        place = np.searchsorted(own.searched, splits.points[at]) - 1
        splits.points[at] = cuts = own.cuts[place]
        if own.above is not None:
            splits["test"][is_own] = AT_MOST
            bounds = float32_bound(cuts, schema.columns[j].unit == "number")
            splits["float32"][owner[at][bounds > cuts]] = True
            splits["float32"][owner[at][bounds >= own.above[place]]] = False
    return replace(tree, splits=splits)


@dataclass(frozen=True)
class Binned(Dataset):
    """Training data in bins. All that a fit asks of them follows from sums over rows and from a
    sample of their patterns, so partitions give the same answers."""

    edges: dict[int, Edges]
    repeats_by_chance: bool  # The inputs have so few bins that equal rows are to be expected.
    keys: Any  # By row: a hash of its inputs, as they were before binning.

    @staticmethod
    def of(data: Dataset, binning: Binning) -> "Binned":
        sketches = sketches_of(data)
        edges = binning.edges(data.schema, sketches)
        return Binned(
            in_bins(data.table, edges),
            data.y,
            data.weight,
            data.given,
            data.weight_kind,
            data.notices,
            edges=edges,
            repeats_by_chance=expects_repeats(sketches, edges, len(data.rows)),
            keys=data.row_keys(),
        )

    @cached_property
    def is_frequency_table(self) -> bool:
        are_counts = self.weight_kind == "counts" and self.given.groups is None
        return are_counts and self.repeats_by_chance and self.n_classes > 0

    @cached_property
    def patterns(self) -> Patterns:
        fills_grid = self.repeats_by_chance and not self.edges
        return Patterns.of(self, self.keys, fills_grid, self.is_frequency_table)

    @cached_property
    def dependence(self) -> Dependence:
        keys = None if self.given.groups is None else self.by_row(group_keys, self.given.groups)
        if len(self.patterns.sets) and not self.is_frequency_table:
            return self.patterns.dependence(self, self.keys, keys)
        if keys is None and (self.is_frequency_table or not self.weight_kind):
            return Dependence()
        lightest = self.add_up(lambda rows: rows.weight[rows.rows].min(), add=min)
        return Dependence(float(lightest), self.weight, keys=keys)


def expects_repeats(sketches: Mapping[int, Sketch], edges: Mapping[int, Edges], n: int) -> bool:
    """Whether, among `n` rows of independent inputs, many would have another in the same bins."""
    others = float(n)
    for j, sketch in sketches.items():
        known = sketch.weight
        if j in edges:
            known = np.bincount(edges[j].bin_of(sketch.low), known)
        shares = np.append(known, sketch.missing) / (known.sum() + sketch.missing)
        others *= float((shares**2).sum())
    return others >= CHANCE_SHARE
