"""What the fit of a sum asks of its rows. Each answer adds up, so the rows may be anywhere."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from splitwood.data.dataset import Dataset, Sample
from splitwood.data.dependence import Correlations, Dependence, errors_from_mean
from splitwood.grow.rows.bins import Coding
from splitwood.methods.sums import _terms
from splitwood.methods.sums.terms import Sets, Side, Term, as_sums_of_terms
from splitwood.targets.links import Link, Log
from splitwood.tolerances import TINY
from splitwood.workers import Workers

# Blocks are the same for any number of threads, and so are the sums.
FEWEST_A_BLOCK, MOST_A_BLOCK = 2**12, 2**15
# So much of a term's variance is taken from its own rows' residuals. Then the quadratic evidence is
# close to the likelihood ratio of a few rare events, and a few huge values are weak evidence.
OWN_SHARE = 1 / 3
MOST_GROUPS = 2**13  # Of more, those with the lowest keys stand for all.


class Block(NamedTuple):
    codes: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    more: list[np.ndarray]  # Any further columns.


class Moments(NamedTuple):
    """By term, after all rows."""

    gradient: np.ndarray
    curvature: np.ndarray  # By pair of terms.
    scatter: np.ndarray  # The variance of the gradient, as the residuals show it.
    expected_scatter: float  # That of all rows, as the likelihood expects it.
    largest_scatter: float  # About as much of the scatter as the one largest residual gives.


@dataclass
class Rows:
    data: Dataset
    coding: Coding
    codes: Any  # By row: the bin of each input.
    workers: Workers
    _last: tuple[list[Term], Sets] | None = None

    def __post_init__(self) -> None:
        self.link, self.dependence = self.data.target.objective.link, self.data.dependence
        self.correlations, self.groups = Correlations(0, 0), np.zeros(0)
        if self.dependence:
            self.correlations = self.dependence.correlations(self.data, errors_from_mean(self.data))
        if self.dependence.keys is not None:
            self.groups = self.dependence.sampled_groups(self.data)[:MOST_GROUPS]

    def _sets(self, terms: Sequence[Term]) -> Sets:
        """All rows come first, for the baseline. Most passes have the terms of the last."""
        if not self._last or self._last[0] != terms:
            self._last = [*terms], Sets(self.coding, [(), *(term.sides for term in terms)])
        return self._last[1]

    def _add_up(self, job: Callable[[Block], np.ndarray], *columns: Any) -> np.ndarray:
        self.workers.advance()
        return self.data.add_up(partial(_in_blocks, job, self.workers), self.codes, *columns)

    def amounts(self, sets: Sequence[Sequence[Side]], class_weight: np.ndarray) -> np.ndarray:
        """By set of rows: their weight, then their outcomes and base under the priors."""
        return self._add_up(partial(_amounts, self.link, Sets(self.coding, sets), class_weight))

    def moments(self, terms: Sequence[Term], amounts: np.ndarray) -> Moments:
        """Terms beyond the `amounts` have none yet."""
        unit = partial(Dependence(self.dependence.lightest).unit, correlations=self.correlations)
        job = partial(_moments, self.link, self._sets(terms), amounts, unit)
        sums = self._add_up(job, *([self.dependence.load] if self.dependence else []))
        lower = sums[:, 4:]
        curvature = lower + np.tril(lower, -1).T
        return Moments(sums[:, 0], curvature, sums[:, 1], sums[0, 2], sums[0, 3] ** 0.5)

    def shift_to_total(self, terms: Sequence[Term], amounts: np.ndarray) -> float:
        """What the baseline must gain for the predictions to add up to the outcomes. Of all the
        likelihoods, only those of costs do not see to that by themselves."""
        if not isinstance(self.link, Log) or self.link.power == 1:
            return 0
        sums = self._add_up(partial(_moments, Log(), self._sets(terms), amounts, None))
        return float(np.log1p(sums[0, 0] / sums[0, 2]))

    def histograms(
        self,
        terms: Sequence[Term],
        amounts: np.ndarray,
        n_sets: int,
        columns: np.ndarray,
        dispersion: float,
    ) -> np.ndarray:
        """By bin of the columns, for all rows and the first terms: the variance of the gradient
        over the dispersion, as the selection will judge it; and the gradient."""
        sets, scale = self._sets(terms), self.data.unit / dispersion
        return self._add_up(partial(_histograms, self.link, sets, amounts, n_sets, columns, scale))

    def scores(self, terms: Sequence[Term], amounts: np.ndarray) -> Any:
        sets = self._sets(terms)
        return self.data.by_row(partial(_scores, sets, amounts), self.codes)

    def estimate_correlations(self, terms: Sequence[Term], amounts: np.ndarray) -> None:
        """Rows that are alike because of their inputs are no less independent for that."""
        if self.dependence:
            errors = self.data.by_row(partial(_errors, self.link), self.scores(terms, amounts))
            rows = replace(self.data, y=errors)
            self.correlations = self.dependence.correlations(rows, lambda part: part.y[part.rows])

    def group_effects(self, terms: Sequence[Term]) -> Any:
        """By term, the factor by which groups raise its variance, as in `effective_rows`."""
        if not self.correlations.of_groups:
            return 1
        job = partial(_by_group, self._sets(terms), self.groups)
        weights = self._add_up(job, self.dependence.keys)
        own, node = weights[:, 1:], weights @ as_sums_of_terms([t.node for t in terms], terms).T
        share = own.sum(axis=0) / node.sum(axis=0).clip(TINY)
        together = ((own - share * node) ** 2).sum(axis=0)
        size = together / (own.sum(axis=0) * (1 - share)).clip(TINY) / self.data.unit
        return 1 + self.correlations.of_groups * (size - 1).clip(0)


def _in_blocks(
    job: Callable[[Block], np.ndarray], workers: Workers, rows: Sample, *columns: np.ndarray
) -> np.ndarray:
    n_rows = len(rows.y)
    n_blocks = 2 * math.ceil(n_rows / 2 / MOST_A_BLOCK) if n_rows >= 2 * FEWEST_A_BLOCK else 1

    def run(block: int) -> np.ndarray:
        own = slice(block * n_rows // n_blocks, (block + 1) * n_rows // n_blocks)
        codes, *more = (column[own] for column in columns)
        return job(Block(codes, rows.y[own], rows.weight[own], more))

    return reduce(np.add, workers.map(run, range(n_blocks)))


def _amounts(link: Link, sets: Sets, class_weight: np.ndarray, block: Block) -> np.ndarray:
    weight = (
        block.weight * class_weight.take(block.y, mode="clip")
        if len(class_weight)
        else block.weight
    )
    figures = [block.weight, *(weight * own for own in link.amounts(block.y))]
    return _terms.totals(sets.bits(block.codes), np.column_stack(figures), sets.n)


def _moments(link: Link, sets: Sets, amounts: np.ndarray, unit: Any, block: Block) -> np.ndarray:
    bits = sets.bits(block.codes)
    gradient, curvature = link.slopes(block.y, _terms.scores(bits, amounts))
    heavy = block.weight * unit(block.more[0]) if block.more else block.weight
    squares = heavy * gradient**2
    fourths = squares**2 / block.weight.clip(TINY)
    figures = np.column_stack([block.weight * gradient, squares, heavy * curvature, fourths])
    overlaps = _terms.overlaps(bits, block.weight * curvature, sets.n)
    return np.hstack([_terms.totals(bits, figures, sets.n), overlaps])


def _histograms(
    link: Link,
    sets: Sets,
    amounts: np.ndarray,
    n_sets: int,
    columns: np.ndarray,
    scale: float,
    block: Block,
) -> np.ndarray:
    bits = sets.bits(block.codes)
    gradient, curvature = link.slopes(block.y, _terms.scores(bits, amounts))
    variance = (1 - OWN_SHARE) * curvature + OWN_SHARE * scale * gradient**2
    figures = np.column_stack([block.weight * variance, block.weight * gradient])
    return _terms.histograms(block.codes, sets.offsets, columns, bits, figures, n_sets)


def _scores(sets: Sets, amounts: np.ndarray, rows: Sample, codes: np.ndarray) -> np.ndarray:
    return _terms.scores(sets.bits(codes), amounts)


def _errors(link: Link, rows: Sample, scores: np.ndarray) -> np.ndarray:
    return link.slopes(rows.y, scores)[0]


def _by_group(sets: Sets, groups: np.ndarray, block: Block) -> np.ndarray:
    """The weight in each of these groups and each set."""
    from scipy.sparse import csr_array

    own = np.flatnonzero((block.more[0] <= groups[-1]) & (block.weight > 0))
    places = groups.searchsorted(block.more[0][own]), np.arange(len(own))
    bits = sets.bits(block.codes[own]).astype("<u8").view(np.uint8)
    is_in = np.unpackbits(bits, axis=1, count=sets.n, bitorder="little")
    return csr_array((block.weight[own], places), (len(groups), len(own))) @ is_in
