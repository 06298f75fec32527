"""The splits that a sum might take next: the tree's own search, on what is still unexplained."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from splitwood.grow.criteria import Variance
from splitwood.grow.search.frontier import Found, Frontier, Search
from splitwood.grow.search.histograms import Entries, HistogramSearch
from splitwood.grow.worth.evidence import search_cost
from splitwood.methods.sums.rows import Rows
from splitwood.methods.sums.terms import ROOT, Node, Side, Term, as_sums_of_terms
from splitwood.targets import Interval
from splitwood.tolerances import NEAR
from splitwood.trees.splits import EQUAL, Splits, ragged_range
from splitwood.workers import Workers

MOST_PROPOSED = 16  # At the root, and half as many below it.
MOST_INTERACTING = 64  # Of more inputs, interactions are sought among those in use and the best.
RESIDUAL = Interval("residual")


class Proposer:
    def __init__(self, rows: Rows, fixed: Sequence[int], signs: Mapping[int, int]) -> None:
        """`fixed` inputs have their bands already. Those with `signs` must stay monotone."""
        self.rows, self.signs, inputs = rows, signs, rows.coding.inputs
        self.free = np.flatnonzero(~np.isin(inputs, fixed)).astype(np.int32)
        self.may_interact = ~np.isin(inputs, [*fixed, *signs])
        self.root_gain = np.zeros(len(inputs))

    def propose(
        self, terms: list[Term], amounts: np.ndarray, depth: int, dispersion: float, ridge: float
    ) -> list[Term]:
        """The terms of at most so many sides that gain most for their cost."""
        if not len(self.free):
            return []
        nodes, columns, sums = self._histograms(terms, amounts, depth, dispersion)
        search, frontier = self._search(columns, sums, dispersion, ridge)
        if not search.blocks[0].n_entries:
            return []
        found = search.find(frontier, None)
        found = Found(found.candidates[self._are_allowed(found.candidates, nodes)], found.parts)
        if not len(candidates := found.candidates):
            return []
        cost = self._costs(candidates, search.nominal, terms, len(nodes))
        worth, is_root = candidates["gain"] / 2 / dispersion - cost, candidates["node"] == 0
        self.root_gain[self._columns(candidates[is_root])] = candidates["gain"][is_root]
        for own, n in (is_root, MOST_PROPOSED), (~is_root, MOST_PROPOSED // 2):
            worth[own & (worth < np.sort(worth[own])[-n:].min(initial=np.inf))] = -np.inf
        splits = search.best(found, worth, np.full(len(nodes), MOST_PROPOSED, np.int32), cost)
        # The rounding estimates the noise as the squares less the gain, so the gain is added first.
        frontier.stats[:, 2] += splits["gain"].max()
        search.round(frontier, splits, np.ones(len(splits), bool))
        starts = np.diff(self.rows.coding.offsets)[columns].cumsum()
        by_column = dict(
            zip(columns.tolist(), np.split(sums[:, :, 0], starts[:-1], axis=1), strict=True)
        )
        found_terms = [self._term(splits, s, nodes, by_column) for s in range(len(splits))]
        # Either side of an interaction fits as well, but one may need fewer other lines.
        return found_terms + [replace(t, side=t.side.other) for t in found_terms if t.parent]

    def _columns(self, splits: np.ndarray) -> np.ndarray:
        return self.rows.coding.inputs.searchsorted(splits["input"])

    def _histograms(
        self, terms: list[Term], amounts: np.ndarray, depth: int, dispersion: float
    ) -> tuple[list[Node], np.ndarray, np.ndarray]:
        """The nodes that may split, the columns to search, and their sums by node and bin."""
        is_open = [len(t.sides) < depth and self.may_interact[t.side.column] for t in terms]
        order = np.argsort(~np.array(is_open, bool), kind="stable")
        parents, columns = [terms[i] for i in order[: sum(is_open)]], self.free
        if parents and len(columns) > MOST_INTERACTING:
            self.root_gain[[term.side.column for term in terms]] = np.inf
            best = np.argsort(-self.root_gain[columns], kind="stable")[:MOST_INTERACTING]
            columns = np.sort(columns[best])
        nodes = [ROOT, *(Node(term, is_own) for term in parents for is_own in (True, False))]
        amounts = amounts[np.append(0, order + 1)]
        sums = self.rows.histograms(
            [terms[i] for i in order], amounts, len(parents) + 1, columns, dispersion
        )
        # Few factors are not zero. A full product would also wake BLAS's threads, which slow ours.
        by_node = [
            sum(factors[i] * sums[i] for i in factors.nonzero()[0])
            for factors in as_sums_of_terms(nodes, parents)
        ]
        return nodes, columns, np.array(by_node)

    def _search(
        self, columns: np.ndarray, sums: np.ndarray, dispersion: float, ridge: float
    ) -> tuple[HistogramSearch, Frontier]:
        """A row's variance is its weight, and its gradient is its weighted residual."""
        rows, offsets = self.rows, self.rows.coding.offsets
        sizes = np.diff(offsets)[columns]
        total, gradient = sums[:, : sizes[0]].sum(axis=1).T
        node, place = np.nonzero(sums[:, :, 0] > NEAR * total[0])
        weight, residual = sums[node, place].T
        residual = residual - weight * gradient[node] / total[node]
        keys = (node * offsets[-1] + ragged_range(offsets[columns], sizes)[place]).astype(np.uint32)
        cells = keys, np.column_stack([weight, residual, residual**2 / weight])
        unit = total[0] / rows.data.n_independent
        settings = Search(Variance(), min_leaf=ridge, count_values=True, unit=unit)
        search = HistogramSearch(
            rows.data.schema, rows.coding, settings, np.zeros((1, 0)), (), self.signs, Workers()
        )
        stats = np.column_stack([total, np.zeros(len(total)), dispersion * total / unit])
        frontier = Frontier(
            np.zeros(len(total), np.int32), stats, total, total, total, total, False
        )
        entries = Entries.of(rows.coding, RESIDUAL, slice(0, len(total)), cells)
        return search, search.take(entries, frontier)

    def _are_allowed(self, candidates: np.ndarray, nodes: list[Node]) -> np.ndarray:
        """Splitting a band by its own input again is no interaction."""
        alone = [c.pop() if len(c := {s.column for s in node.sides}) == 1 else -1 for node in nodes]
        column, node = self._columns(candidates), candidates["node"]
        return (node == 0) | (self.may_interact[column] & (column != np.take(alone, node)))

    def _costs(
        self, candidates: np.ndarray, nominal: np.ndarray, terms: list[Term], n_nodes: int
    ) -> np.ndarray:
        """An input in use is chosen among fewer inputs. An interaction also pays for its choice of
        node."""
        used = list({term.side.column for term in terms})
        n_inputs = np.where(np.isin(self._columns(candidates), used), len(used), len(self.free))
        is_nominal = nominal.take(candidates["input"]).view(bool)
        n_places = np.where(candidates["node"] > 0, n_nodes, 1)
        return search_cost(candidates, is_nominal, n_inputs * n_places)

    def _term(
        self, splits: Splits, s: int, nodes: list[Node], weights: dict[int, np.ndarray]
    ) -> Term:
        """Its rows are those of the lighter side."""
        coding, record = self.rows.coding, splits.table[s]
        column, points = int(self._columns(record)), splits.parts(s)[0]
        span, weight = coding.span(column), weights[column][record["node"]]
        branch = splits.branch_of(s, coding.searched[span])
        if record["missing"] >= 0:
            branch[branch < 0] = record["missing"]
        is_upper = bool(weight @ (branch == 1) < weight @ (branch == 0))
        side = Side(column, branch == is_upper)
        if record["test"] == EQUAL or len(points) < 2:
            return Term(nodes[record["node"]], side, float(record["cost"]))
        above = int(np.argmax(branch[:-1] != branch[0]))
        cut = coding.bounds[span][above] if record["input"] in coding.binned else points[0]
        sign = self.signs.get(int(record["input"]), 0)
        return Term(nodes[record["node"]], side._replace(cut=cut), float(record["cost"]), sign)
