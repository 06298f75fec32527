"""Sums over rows from which statistics follow. Those of two batches add up to those of both."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from splitwood.targets.intervals import t_quantile
from splitwood.tolerances import TINY

SIGNIFICAND_BITS = 53
MOST_SCORES = 2**16
MOST_RANKING_CELLS = 2**20


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


class Counting(NamedTuple):
    """How weights tell the number of independent rows."""

    are_counts: bool = False
    design_effect: float = 1  # The factor by which groups of like rows raise a variance.


def effective_rows(weight: Any, squared_weight: Any, counting: Counting) -> Any:
    """Counts are rows. For other weights, Kish's (1965) effective sample size."""
    rows = weight if counting.are_counts else np.nan_to_num(weight * ratio(weight, squared_weight))
    return rows / counting.design_effect


@dataclass(frozen=True)
class Moments:
    """Of one quantity, by stratum. Rows at which it is NaN are left out."""

    weight: np.ndarray
    squared_weight: np.ndarray
    means: np.ndarray
    squares: np.ndarray  # Of deviations from the stratum's mean.
    least: float
    largest: float

    @staticmethod
    def of(values: np.ndarray, weight: np.ndarray, strata: np.ndarray, n_strata: int) -> "Moments":
        if not (known := values == values).all():
            values, weight, strata = values[known], weight[known], strata[known]

        def sums(terms: np.ndarray) -> np.ndarray:
            if n_strata == 1:
                return terms.sum(keepdims=True)
            return np.bincount(strata, terms, n_strata)

        total = sums(weight)
        means = sums(weight * values) / np.where(total > 0, total, 1)
        squares = sums(weight * (values - (means if n_strata == 1 else means[strata])) ** 2)
        extremes = values.min(initial=np.inf), values.max(initial=-np.inf)
        return Moments(total, sums(weight**2), means, squares, *extremes)

    def __add__(self, other: "Moments") -> "Moments":
        """Chan, Golub and LeVeque's (1979) update, which loses no digits to a large mean."""
        weight, step = self.weight + other.weight, other.means - self.means
        share = other.weight / np.where(weight > 0, weight, 1)
        return Moments(
            weight,
            self.squared_weight + other.squared_weight,
            self.means + share * step,
            self.squares + other.squares + self.weight * share * step**2,
            min(self.least, other.least),
            max(self.largest, other.largest),
        )

    def mean(self, factors: np.ndarray | None = None) -> float:
        """`factors` reweight the strata."""
        weight = self.weight if factors is None else self.weight * factors
        return float((weight * self.means).sum() / weight.sum())

    @property
    def variance(self) -> float:
        between = self.weight * (self.means - self.mean()) ** 2
        return float((self.squares + between).sum() / self.weight.sum())

    def rows(self, counting: Counting) -> float:
        return float(effective_rows(self.weight.sum(), self.squared_weight.sum(), counting))

    def interval(
        self, counting: Counting, factors: np.ndarray | None = None
    ) -> tuple[float, float]:
        """For the mean, at 95%; NaN if the rows do not vary. A quantity that is never negative,
        as losses are, is skewed, so its interval is made on the scale of logarithms, and the upper
        end counts one more row like the largest. The variance is worth only as many degrees of
        freedom as it holds rows like the most extreme on that side."""
        mean, n = self.mean(factors), self.rows(counting)
        if n < 2 or self.least == self.largest:
            return np.nan, np.nan
        variance = self.variance / (n - 1)
        if factors is not None:  # The strata's shares are then fixed, and only their means vary.
            shares = self.weight * factors / (self.weight * factors).sum()
            sizes = effective_rows(self.weight, self.squared_weight, counting)
            variance = np.nansum(shares**2 * ratio(self.squares, self.weight * (sizes - 1)))
        error = np.sqrt(variance or np.nan)
        below, above = (
            t_quantile(np.clip(n * self.variance / max((end - mean) ** 2, TINY), 1, n - 1)) * error
            for end in (self.least, self.largest)
        )
        if self.least < 0:
            return mean - below, mean + above
        high = (mean + self.largest / n) * np.exp(above / mean)
        return mean * np.exp(-below / mean), min(high, self.largest)


class Ranked(NamedTuple):
    """By risk score, the highest first unless the checks' `direction` is down."""

    risk: np.ndarray
    rows: np.ndarray
    base: np.ndarray
    amount: np.ndarray
    expected: np.ndarray  # The amount that was predicted.


@dataclass(frozen=True)
class Ranking:
    """The sums of `Ranked` by risk score, ascending, and by stratum.

    Where the scores are too many to keep, all are rounded down to fewer bits. How many depends
    only on the set of scores, so not on how the rows were divided into batches.
    """

    risk: np.ndarray
    sums: np.ndarray
    bits: int = SIGNIFICAND_BITS

    @staticmethod
    def of(
        risk: np.ndarray, terms: list[np.ndarray], strata: np.ndarray, n_strata: int
    ) -> "Ranking":
        scores, place, bits = _grouped(risk, SIGNIFICAND_BITS, n_strata)
        cells = place * n_strata + strata
        sums = np.stack([np.bincount(cells, t, len(scores) * n_strata) for t in terms], axis=1)
        return Ranking(scores, sums.reshape(len(scores), n_strata, -1), bits)

    def __add__(self, other: "Ranking") -> "Ranking":
        risk, bits = np.append(self.risk, other.risk), min(self.bits, other.bits)
        scores, place, bits = _grouped(risk, bits, self.sums.shape[1])
        sums = np.zeros((len(scores), *self.sums.shape[1:]))
        np.add.at(sums, place, np.concatenate([self.sums, other.sums]))
        return Ranking(scores, sums, bits)

    def ranked(self, factors: np.ndarray | None = None) -> Ranked:
        """`factors` reweight the strata."""
        sums = self.sums if factors is None else self.sums * factors[:, None]
        return Ranked(self.risk[::-1], *sums.sum(axis=1)[::-1].T)


def _grouped(risk: np.ndarray, bits: int, n_strata: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The distinct scores, the place of each score among them, and the bits that they keep."""
    distinct, place = np.unique(risk, return_inverse=True)
    most = min(MOST_SCORES, MOST_RANKING_CELLS // n_strata)
    if bits == SIGNIFICAND_BITS and len(distinct) <= most:
        return distinct, place, bits
    fraction, exponent = np.frexp(distinct)
    while True:
        rounded = np.ldexp(np.floor(np.ldexp(fraction, bits)), exponent - bits)
        is_new = np.append(True, rounded[1:] != rounded[:-1])
        if is_new.sum() <= most or bits == 1:
            return rounded[is_new], (is_new.cumsum() - 1)[place], bits
        bits = bits - 1 if bits < SIGNIFICAND_BITS else SIGNIFICAND_BITS // 2


@dataclass(frozen=True)
class Totals:
    moments: dict[str, Moments]
    ranking: Ranking | None = None
    lifetimes: Any = None  # For the concordance of survival times.

    def __add__(self, other: "Totals") -> "Totals":
        moments = {name: own + other.moments[name] for name, own in self.moments.items()}
        ranking = self.ranking and other.ranking and self.ranking + other.ranking
        return Totals(moments, ranking, self.lifetimes and self.lifetimes + other.lifetimes)
