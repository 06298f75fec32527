"""Searching histograms. Each cell stands in for its rows, as one entry of a sorted list."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.data.schema import Schema
from splitwood.data.table import Table
from splitwood.grow.rows._bins import make_entries
from splitwood.grow.rows._lists import SEGMENT, Block
from splitwood.grow.rows.bins import Coding
from splitwood.grow.search.frontier import Frontier, FrontierSearch
from splitwood.targets import Target
from splitwood.trees.splits import ragged_range


class Entries(NamedTuple):
    """A histogram as a block of sorted lists, and the slots that its entries name."""

    entries: np.ndarray
    segments: np.ndarray
    row: np.ndarray  # The bin.
    weight: np.ndarray
    terms: np.ndarray

    @staticmethod
    def of(coding: Coding, target: Target, nodes: slice, summed: Any) -> "Entries":
        weight, terms = target.objective.stand_ins(summed[1])
        keys, copies = summed[0], len(weight) // len(summed[0])
        k, offsets = max(len(target.classes), 1), coding.offsets
        node = np.arange(nodes.stop - nodes.start)
        bounds = (offsets[:, None] + node * offsets[-1]) * k
        bounds = np.searchsorted(keys, bounds.astype(np.uint32)) * copies
        column, node = np.nonzero(bounds[1:] > bounds[:-1])
        start, stop = bounds[column, node], bounds[column + 1, node]
        segments = _segments(coding.inputs[column], nodes.start + node, start, stop - start)
        entries, bins = make_entries(keys, copies, _ranks(coding), k)
        varies = bins[start] != bins[stop - 1]
        return Entries(entries, segments[varies], bins, weight, terms)


def _ranks(coding: Coding) -> np.ndarray:
    """Of each bin within its input; -1 for that of missing values."""
    ranks = ragged_range(np.zeros(len(coding.inputs), np.int64), np.diff(coding.offsets))
    return np.where(np.isnan(coding.values), -1, ranks).astype(np.int32)


def _segments(inputs: Any, nodes: Any, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    segments = np.zeros(len(starts), SEGMENT)
    for name, column in {"input": inputs, "node": nodes, "start": starts, "size": sizes}.items():
        segments[name] = column
    return segments


class HistogramSearch(FrontierSearch):
    """It knows only the bins' values."""

    def __init__(self, schema: Schema, coding: Coding, *settings: Any) -> None:
        offsets = coding.offsets
        table = Table(schema, [coding.searched] * len(schema.columns), int(offsets[-1]))
        entries = make_entries(np.arange(offsets[-1], dtype=np.uint32), 1, _ranks(coding), 1)[0]
        bins = Block(entries, _segments(coding.inputs, 0, offsets[:-1], np.diff(offsets)))
        super().__init__(table, [bins], *settings)

    def take(self, run: Entries, frontier: Frontier) -> Frontier:
        """Hold these entries. Returns the frontier with the slots that they name."""
        self.hold([Block(run.entries, run.segments)])
        no_zeros = np.zeros(len(frontier.root), np.int32)
        return frontier._replace(
            n_slots=no_zeros, weight=run.weight, terms=run.terms, unweighted=False
        )
