"""What checking a model on rows asks of its target. The defaults are for one predicted number.

A row has an actual amount, such as 1 for an event, and a base, such as its exposure. A group's
rate is its amount over its base, and a prediction's risk score is the rate that it expects.
"""

import math
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting, Moments, Ranked, Ranking, Totals, ratio
from splitwood.targets.views import Nodes
from splitwood.tolerances import NEAR
from splitwood.wording import figure

if TYPE_CHECKING:
    from splitwood.targets.words import Bounds

FEWEST_FOR_INTERVAL = 4
USUAL_TAIL = 0.025


class Rates(NamedTuple):
    """By node or rule, after a first entry for all rows. All but `rows` are under any priors."""

    rows: np.ndarray
    base: np.ndarray
    amount: np.ndarray
    overall: np.ndarray  # The rate among all rows of what this entry's rate counts.
    low: np.ndarray
    high: np.ndarray

    @property
    def rate(self) -> np.ndarray:
        return ratio(self.amount, self.base)

    @property
    def lift(self) -> np.ndarray:
        return ratio(self.rate, self.overall)

    @property
    def share_of_amount(self) -> np.ndarray:
        return ratio(self.amount, self.overall * self.base[0])


class Band(NamedTuple):
    """Sums by band of scores, after a first entry for all rows. They begin as `Ranked`'s do."""

    rows: np.ndarray
    base: np.ndarray
    amount: np.ndarray
    expected: np.ndarray
    squares: np.ndarray  # Of the amounts less those expected.
    squared_weight: np.ndarray


class Checks:
    rate_name = "mean"  # The columns of tables.
    share_name = "share_of_total"
    extremes = ("Highest", "Lowest")  # The segments at the two ends of the ranking.
    main_statistics: tuple[str, ...] = ("rmse", "r_squared")
    skill_name = "r_squared"  # The statistic that is above zero if the model beats one prediction.
    # The statistic that tells how well rows are ranked, its words, and what guessing gives.
    rank_statistic: tuple[str, str, float] | None = None
    mix: np.ndarray | None = None  # See `weighted_as`.
    has_priors = has_event = False
    least_rate, most_rate = -math.inf, math.inf
    has_one_rate = True  # All segments' rates are of the same thing.
    has_lift = True  # A rate may be read as a multiple of all rows' rate.
    direction = 1  # Or -1, if the rows to act on first are those of the lowest scores.
    honest_share = 0.0  # Of the training rows, if only some that the search never saw give scores.
    held_out_statistics: tuple[str, ...] = ()  # The training rows would flatter these too much.

    def __init__(self, target: Any) -> None:
        self.target = target

    # Words.

    @property
    def title(self) -> str:
        """What a rate is, as a heading."""
        return "Mean"

    @property
    def subject(self) -> str:
        """The same, within a sentence."""
        return "the mean"

    @property
    def caption(self) -> str:
        """The same, to stand before a figure on a node."""
        return "mean"

    def show(self, rate: float) -> str:
        return figure(rate)

    @property
    def score_name(self) -> str:
        """What `risk` is, within a sentence."""
        return "the prediction"

    @property
    def base_name(self) -> str:
        """What shares and tenths are of."""
        return "rows"

    # Rows.

    def amount(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.y

    def base(self, outcomes: Outcomes) -> np.ndarray:
        return np.ones(len(outcomes.weight))

    def risk_columns(self, value: np.ndarray) -> np.ndarray:
        """The scores among which `risk_choice` picks. They must be linear in the prediction."""
        return value[:, :1]

    def risk_choice(self, value: np.ndarray) -> np.ndarray:
        return np.zeros(len(value), np.int64)

    def risk(self, value: np.ndarray) -> np.ndarray:
        return self.risk_columns(value)[np.arange(len(value)), self.risk_choice(value)]

    def errors(self, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
        """Each row's error, and whether it is in the second of two arms that are compared."""
        error = self.amount(outcomes) - self.base(outcomes) * self.risk(outcomes.value)
        return error, np.zeros(len(error), bool)

    def quantities(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        """The figures of each row from whose moments the statistics follow."""
        error = np.abs(outcomes.y - outcomes.value[:, 0])
        return {"squared_error": error**2, "absolute_error": error, "actual": outcomes.y}

    def strata(self, outcomes: Outcomes) -> tuple[np.ndarray, int]:
        """Each row's group among those that priors reweight, and the number of groups."""
        return np.zeros(len(outcomes.weight), np.int8), 1

    def factors(self, totals: np.ndarray) -> np.ndarray | None:
        """What priors put on strata of these weights, if there are priors."""
        return None

    def weighted_as(self, totals: np.ndarray) -> Self:
        """For part of a file with strata of these weights. Priors then weight all parts alike."""
        checks = copy(self)
        checks.mix = totals
        return checks

    # Statistics.

    @property
    def has_rank_statistics(self) -> bool:
        return False

    def totals(self, outcomes: Outcomes, with_ranking: bool = False) -> Totals:
        weight, strata = outcomes.weight, self.strata(outcomes)
        quantities = self.quantities(outcomes).items()
        moments = {name: Moments.of(values, weight, *strata) for name, values in quantities}
        if not (with_ranking or self.has_rank_statistics):
            return Totals(moments)
        return Totals(moments, self.ranking(outcomes))

    def ranking(self, outcomes: Outcomes, with_squares: bool = False) -> Ranking:
        """With squares, it has the sums of `Band`."""
        weight, risk = outcomes.weight, self.risk(outcomes.value)
        base, amount = self.base(outcomes), self.amount(outcomes)
        terms = [weight, weight * base, weight * amount, weight * base * risk]
        if with_squares:
            terms += [weight * (amount - base * risk) ** 2, weight**2]
        strata = self.strata(outcomes) if self.has_priors else (np.zeros(len(risk), np.int8), 1)
        return Ranking.of(risk, terms, *strata)

    def by_score(self, ranking: Ranking) -> np.ndarray:
        """The sums of `Band` by score, in the order of `direction`, and by stratum."""
        return ranking.sums[::-1]

    def ranked(self, totals: Totals) -> Ranked:
        """All but the rows are under any priors."""
        ranking = totals.ranking
        assert ranking
        weighted = ranking.ranked(self.factors(ranking.sums[:, :, 0].sum(axis=0)))
        return weighted._replace(rows=ranking.ranked().rows)

    def statistics(self, totals: Totals) -> dict[str, float]:
        squared, actual = totals.moments["squared_error"].mean(), totals.moments["actual"]
        statistics = {
            "rmse": math.sqrt(squared),
            "average_squared_error": squared,
            "mean_absolute_error": totals.moments["absolute_error"].mean(),
            "largest_absolute_error": float(totals.moments["absolute_error"].largest),
        }
        if actual.least < actual.largest and actual.variance:
            statistics["r_squared"] = 1 - squared / actual.variance
        return statistics

    def intervals(self, totals: Totals, counting: Counting) -> "Bounds":
        """At 95%, for the statistics that can have one; the others' are NaN or absent."""
        low, high = totals.moments["squared_error"].interval(counting)
        variance = totals.moments["actual"].variance or math.nan
        return {
            "rmse": (math.sqrt(low), math.sqrt(high)),
            "average_squared_error": (low, high),
            "mean_absolute_error": totals.moments["absolute_error"].interval(counting),
            "r_squared": (1 - high / variance, 1 - low / variance),
        }

    # Groups of rows.

    def rates(
        self, value: np.ndarray, sums: np.ndarray, rows: np.ndarray, tail: float | None = None
    ) -> Rates:
        """Of nodes with these predictions, `sum_rows` and effective numbers of rows.

        The bounds are a 95% interval, or else leave at most `tail` on each side.
        """
        from scipy.special import stdtrit

        weight, errors, squares = sums[:, :3].T
        bias = ratio(errors, weight)
        variance = ratio(squares, weight) - bias**2
        variance[variance <= NEAR * bias**2] = 0
        df = np.where(rows >= FEWEST_FOR_INTERVAL, rows - 1, np.nan)
        # Adding one row with the overall variance keeps a few similar values from seeming certain.
        if tail:
            variance = variance + ratio(variance[0], rows)
        error = np.sqrt(np.where(variance > 0, variance, np.nan) / df)
        mean, margin = value[:, 0] + bias, stdtrit(df, 1 - (tail or USUAL_TAIL)) * error
        amount, overall = weight * value[:, 0] + errors, np.full(len(sums), mean[0])
        return Rates(weight, weight, amount, overall, mean - margin, mean + margin)

    def band_rates(
        self, band: Band, as_sampled: Band, rows: np.ndarray, tail: float, usual: np.ndarray
    ) -> Rates:
        """As `rates`, for bands of scores. `band` is under any priors, and `usual` has the sums
        of all training rows."""
        sums = np.column_stack([band.rows, band.amount - band.expected, band.squares])
        return self.rates(ratio(band.expected, band.base)[:, None], sums, rows, tail)

    def unit(self, score: np.ndarray, statistics: dict[str, float]) -> np.ndarray:
        """What the error of each score is measured in: the fit's typical error on a row or, for
        amounts that are so skewed that it is less, the score itself."""
        typical = np.full(len(score), statistics.get("rmse", 0))
        return np.fmin(typical, score) if (score > 0).all() else typical

    def at_least_as_spread(self, sums: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """Skewed rows that happen to lack large values seem both low and sure. So by node they
        are taken to vary at least as the `usual` rows do."""
        variance = ratio(usual[:, 2], usual[:, 0]) - ratio(usual[:, 1], usual[:, 0]) ** 2
        raised = sums.copy()
        raised[:, 2] = np.fmax(
            sums[:, 2], variance * sums[:, 0] + ratio(sums[:, 1] ** 2, sums[:, 0])
        )
        return raised

    def total_columns(self, base: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        """What a reader needs, beside the rows, to work out a rate."""
        return {}

    def with_parents_spread(self, sums: np.ndarray, tree: Nodes) -> np.ndarray:
        """The search favours rows that happen to be alike, so each node's variance counts two more
        rows that vary as its parent's do."""
        variance = ratio(tree.impurity, tree.weight)
        added = 2 * variance[tree.parent] * tree.weight / tree.effective_rows.clip(1)
        added[0] = 0
        return sums + np.outer(added, [0, 0, 1, 0])

    def unmeasured_rows(self, totals: Totals) -> float:
        """The weight of the rows that have an outcome, yet cannot show their rate."""
        return 0

    def cutoff_columns(self, base: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        """From running totals down the ranking, whose last entries are those of all rows."""
        return {self.rate_name: ratio(amount, base), self.share_name: ratio(amount, amount[-1])}

    def promises(self, tree: Nodes) -> dict[str, tuple[float, float, float, float]]:
        """For each policy, the rows that it treats, and its profit with a 95% interval."""
        return {}

    def cutoff_marks(self, columns: dict[str, np.ndarray]) -> dict[str, int]:
        """The rows of the table of cut-offs that a reader looks for, by what they are."""
        return {}
