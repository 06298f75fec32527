"""The rounds in which a sum is fitted: propose splits, select among them, and refit all amounts."""

from collections.abc import Callable

import numpy as np

from splitwood.constants import DOUBT, FIRMNESS, RIDGE
from splitwood.methods.sums.rows import Moments, Rows
from splitwood.methods.sums.search import Proposer
from splitwood.methods.sums.selection import Selection, dispersions
from splitwood.methods.sums.terms import Term
from splitwood.tolerances import NEAR, TINY

MOST_ROUNDS = 30  # At each depth.
MOST_STEPS = 50
LONGEST_STEP = 2  # On a log scale, a longer Newton step overshoots.
ROUGH, FINE = 0.5, 0.01  # After a step so short, the amounts will do for searching, or for good.
LEAST_PROGRESS = 0.02  # A round that adds less than this share of the evidence is the last.


class Fit:
    """`amounts` has the baseline, and then an entry for each of `terms`."""

    def __init__(self, rows: Rows, given: list[Term], after_step: Callable[["Fit"], None]) -> None:
        self.rows, self.terms, self.after_step = rows, given, after_step
        self.gained = 0.0  # By the splits so far, in nats.
        _, amount, base = rows.amounts([()], np.zeros(0))[0]
        self.amounts = np.append(rows.link.score_of(amount / base), np.zeros(len(given)))
        start = rows.moments([], self.amounts[:1])
        self.is_linear = rows.link.name == "identity"
        self.spread = start.scatter[0] / start.expected_scatter if self.is_linear else 1
        self.least_dispersion = NEAR * start.scatter[0] / max(start.curvature[0, 0], TINY)
        self.is_constant = not (self.least_dispersion > 0 and (amount or self.is_linear))
        self._measure(start)

    def _measure(self, moments: Moments) -> None:
        """The dispersion is the variance of the gradient for each unit of curvature. One huge
        value would set it for all rows, so that counts only against the terms that hold it."""
        n_rows, least = self.rows.data.n_independent, self.rows.link.least_dispersion
        scatter = (
            (moments.scatter[0] - moments.largest_scatter)
            * n_rows
            / max(n_rows - len(self.terms) - 1, 1)
        )
        found = max(scatter, least * moments.expected_scatter) / max(moments.curvature[0, 0], TINY)
        self.dispersion = max(found, self.least_dispersion)
        self.ridge = RIDGE * self.dispersion / max(self.spread, TINY)

    def _selection(self, proposed: list[Term], ridges: np.ndarray | float = 0) -> Selection:
        terms = self.terms + proposed
        self._measure(moments := self.rows.moments(terms, self.amounts))
        penalty = np.append(0, np.full(len(terms), self.ridge) + ridges)
        own = dispersions(terms, moments, self.dispersion, self.ridge)
        return Selection(
            terms,
            moments.curvature + np.diag(penalty),
            moments.gradient + moments.curvature[:, : len(self.amounts)] @ self.amounts,
            np.append(self.dispersion, own * self.rows.group_effects(terms)),
            np.arange(len(terms) + 1) < len(self.amounts),
        )

    def _step(self, selection: Selection, longest: float = LONGEST_STEP) -> float:
        """Take the selected terms, and move towards their best amounts. Returns the distance."""
        start = np.append(self.amounts, np.zeros(len(selection.is_in) - len(self.amounts)))
        step = selection.amounts - start[selection.is_in]
        length = 0 if self.is_linear else float(np.abs(step).max())
        self.terms = [
            t for t, is_in in zip(selection.terms, selection.is_in[1:], strict=True) if is_in
        ]
        self.amounts = start[selection.is_in] + step / max(length / longest, 1)
        self.after_step(self)
        return length

    def settle(self, enough: float, ridges: np.ndarray | float = 0) -> Selection:
        """Newton's method. Its steps are shortened whenever it overshoots."""
        longest, before = float(LONGEST_STEP), np.inf
        for _ in range(MOST_STEPS):
            selection = self._selection([], ridges)
            if (length := self._step(selection, longest)) < enough:
                break
            longest, before = longest / 2 if length > before else longest, length
        return selection

    def grow(self, proposer: Proposer, depth: int, most: int) -> None:
        for _ in range(MOST_ROUNDS):
            at = self.terms, self.amounts, depth, self.dispersion, self.ridge
            selection = self._selection(proposer.propose(*at))
            # As a tree's first split must, the first splits must show that the inputs say anything.
            surplus = (selection.evidence - selection.cost)[~selection.is_in].clip(0).sum()
            if surplus < DOUBT and not any(term.cost for term in self.terms):
                return
            before = selection.fit
            selection.improve(most)
            self.gained += (gained := selection.fit - before)
            if self._step(selection) > ROUGH:
                self.settle(ROUGH)
            if gained <= LEAST_PROGRESS * self.gained:
                return

    def finish(self, most: int) -> None:
        """Shrink each amount by its split's strength, as the default tree does."""
        while True:
            selection = self._selection([])
            evidence, is_found = selection.evidence, selection.is_found
            cost = selection.costs(evidence)
            selection.improve(most)
            if selection.is_in.all():
                odds = np.where(is_found, (evidence / cost).clip(1) ** FIRMNESS, np.inf)
                selection = self.settle(FINE, (selection.precision / odds)[1:])
                # Shrinking one amount may reverse another of a monotone input.
                if (selection.sign * self.amounts >= 0).all():
                    return
                selection.flip(int((selection.sign * self.amounts).argmin()))
            self._step(selection)
