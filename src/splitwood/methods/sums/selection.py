"""Which terms a sum keeps. As in the default tree, a split's evidence must exceed its cost.

The evidence is judged beside all the other terms, on a quadratic approximation of the likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from splitwood.constants import LEAST_SUM_COST, SAME_WAY
from splitwood.grow.worth.evidence import least_cost
from splitwood.methods.sums.rows import OWN_SHARE, Moments
from splitwood.methods.sums.terms import Term, as_sums_of_terms
from splitwood.tolerances import NO_WEIGHT, TINY

WAYS = 2 * np.array([0.5, SAME_WAY, 1 - SAME_WAY])  # With no trend, along it, and against it.


def dispersions(
    terms: Sequence[Term], moments: Moments, dispersion: float, ridge: float
) -> np.ndarray:
    """By term, a blend of the dispersion of all rows and that of its own."""
    nodes = as_sums_of_terms([term.node for term in terms], terms)
    weight, scatter = moments.curvature[0], moments.scatter
    share = weight[1:] / np.maximum(nodes @ weight, ridge)
    own = (1 - 2 * share) * scatter[1:] + share**2 * (nodes @ scatter)
    own = (own + ridge * dispersion) / (weight[1:] * (1 - share) + ridge)
    return (1 - OWN_SHARE) * dispersion + OWN_SHARE * own


@dataclass
class Selection:
    """Arrays have an entry for the baseline, and then one for each term."""

    terms: Sequence[Term]
    curvature: np.ndarray  # With the ridge.
    pull: np.ndarray  # The best amounts of any terms solve `curvature @ amounts = pull`.
    dispersion: np.ndarray
    is_in: np.ndarray

    def __post_init__(self) -> None:
        place = {term: i for i, term in enumerate(self.terms, 1)}
        self.parent = np.array([0, *(place.get(t.parent, 0) for t in self.terms)])  # type: ignore[arg-type]
        self.cost = np.array([0, *(term.cost for term in self.terms)])
        self.is_found, self.kind = self.cost > 0, np.sign(self.parent)
        self.column = np.array([0, *(term.side.column for term in self.terms)])
        self.rise = np.array([0, *(term.rise for term in self.terms)])
        self.sign = self.rise * [0, *(term.monotone for term in self.terms)]
        # Swept on the terms that are in, the last column has their amounts.
        self.table = np.column_stack([self.curvature, self.pull])
        own, rest = np.flatnonzero(self.is_in), np.flatnonzero(~self.is_in)
        inverse = np.linalg.inv(self.curvature[np.ix_(own, own)])
        solved = inverse @ self.table[own]
        self.table -= self.curvature[:, own] @ solved
        self.table[own], self.table[np.ix_(rest, own)] = solved, solved[:, rest].T
        self.table[np.ix_(own, own)] = -inverse

    @property
    def amounts(self) -> np.ndarray:
        return self.table[self.is_in, -1]

    @property
    def precision(self) -> np.ndarray:
        """The curvature along each term, when the others that are in may move too."""
        diagonal = np.maximum(np.abs(self.table.diagonal()), TINY)
        return np.where(self.is_in, 1 / diagonal, diagonal)

    @property
    def evidence(self) -> np.ndarray:
        last, diagonal = self.table[:, -1], np.abs(self.table.diagonal())
        return last**2 / (2 * self.dispersion * diagonal + TINY)

    def costs(self, evidence: np.ndarray) -> np.ndarray:
        """The same k terms could be found in any order, so the k-th of its kind costs log k less. A
        step
        that continues its input's trend is likelier than one that turns it."""
        held = evidence * self.is_in * self.is_found
        n_alike = np.bincount(self.kind, self.is_in & self.is_found)[self.kind] + ~self.is_in
        slope = self.rise * np.sign(self.table[:, -1])
        trend = np.bincount(self.column, own := slope * held)[self.column] - own
        odds = WAYS[np.sign(slope * np.rint(trend / NO_WEIGHT)).astype(np.intp)]
        cost = self.cost - np.log(odds * np.maximum(n_alike, 1))
        return np.maximum(cost, max(least_cost(held.max()), LEAST_SUM_COST))

    def flip(self, i: int) -> None:
        """Put a term in or take it out, by the sweep operator."""
        table, sign = self.table, -1 if self.is_in[i] else 1
        pivot, line = table[i, i], table[i].copy()
        table -= line[:-1, None] * (line / pivot)
        table[i] = sign * line / pivot
        table[:, i], table[i, i] = table[i, :-1], -1 / pivot
        self.is_in[i] = sign > 0

    @property
    def fit(self) -> float:
        """The log likelihood of the terms that are in, apart from a constant."""
        return float(self.pull[self.is_in] @ self.amounts / 2 / self.dispersion[0])

    def improve(self, most: int) -> None:
        """Stepwise selection, with at most so many terms found.

        A term that has left does not come back, so the steps end.
        """
        is_new = ~self.is_in
        while True:
            evidence = self.evidence
            # Rounded, so that the order of a sum decides no tie.
            net = (evidence - self.costs(evidence)).astype(np.float32)
            is_reversed = self.sign * self.table[:, -1] < 0
            has_child = np.bincount(self.parent[self.is_in], minlength=len(net)) > 0
            held = np.where(self.is_in & ~has_child & self.is_found, net, np.inf)
            held[self.is_in & is_reversed] = -np.inf
            offered = np.where(is_new & self.is_in[self.parent] & ~is_reversed, net, -np.inf)
            if held.min() < 0 or np.count_nonzero(self.cost[self.is_in]) > most:
                self.flip(int(held.argmin()))
            elif offered.max() > 0:
                self.flip(i := int(offered.argmax()))
                is_new[i] = False
            else:
                return
