"""Checks of effects. No row shows its own effect, so every figure is of a group of rows."""

import math
from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.checks import USUAL_TAIL, Band, Checks, Rates
from splitwood.targets.intervals import Z
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting, Ranked, Ranking, Totals, effective_rows, ratio
from splitwood.targets.uplift.arms import OUTCOME, TREATED, Arms, arm_terms
from splitwood.targets.views import Nodes
from splitwood.wording import figure

if TYPE_CHECKING:
    from splitwood.targets.uplift.target import Uplift
    from splitwood.targets.words import Bounds

HONEST_ONE_IN = 4
LEAST_CHANCE = 1e-6
LUCK_WIDTH = 0.5  # In standard errors. A wider kernel is biased, and a narrower one noisy.


class UpliftChecks(Checks):
    target: "Uplift"

    rate_name = "effect"
    main_statistics = ("qini", "incremental_profit")
    held_out_statistics = ("incremental_profit", "profit_of_treating_all")
    skill_name = "qini"
    honest_share = 1 / HONEST_ONE_IN
    has_lift = False
    has_rank_statistics = True
    title, subject, caption = "Effect", "the effect", "effect"
    score_name = "the effect of treating"

    def __init__(self, target: "Uplift") -> None:
        super().__init__(target)
        self.direction = -1 if target.outcome_value < 0 else 1

    def show(self, rate: float) -> str:
        return f"{rate:+.1%}" if self.target.marks else f"{'+' if rate > 0 else ''}{figure(rate)}"

    # Statistics.

    def amount(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.y[:, OUTCOME]

    def quantities(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        return {}

    def errors(self, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
        return outcomes.y[:, OUTCOME], outcomes.y[:, TREATED] == 1

    def ranking(self, outcomes: Outcomes, with_squares: bool = False) -> Ranking:
        weight = outcomes.weight
        terms = [weight**2, *arm_terms(outcomes.y, weight)]
        return Ranking.of(outcomes.value[:, 0], terms, *self.strata(outcomes))

    def _scores(self, ranking: Ranking) -> np.ndarray:
        return ranking.risk[:: -self.direction]

    def _sizes(self, ranking: Ranking) -> np.ndarray:
        return Arms.of(ranking.sums[:: -self.direction, 0]).size

    def by_score(self, ranking: Ranking) -> np.ndarray:
        """Rows of one score that lack an arm by chance are compared with all the rows of that arm.
        If they are too many for chance, they were no part of the experiment, and are left out."""
        sums, score = ranking.sums[:: -self.direction, 0], self._scores(ranking)
        arms, whole = Arms.of(sums), Arms.of(sums.sum(axis=0, keepdims=True))
        chance = ratio(whole.rows, whole.size) ** effective_rows(arms.size, sums[:, 0], Counting())
        is_left_out = ((arms.rows[::-1] == 0) & (chance < LEAST_CHANCE)).any(axis=0)
        rows, is_event = arms.size * ~is_left_out, bool(self.target.marks)
        means = np.where(arms.weight > 0, arms.means, whole.means)
        effect, variance = means[1] - means[0], arms.variance(is_event)
        usual = whole.variance(is_event) * whole.size * rows
        squares = np.where(np.isnan(variance), usual, rows**2 * variance)
        squares += rows * (effect - score) ** 2
        band = Band(rows, rows, rows * effect, rows * score, squares, sums[:, 0] * ~is_left_out)
        return np.column_stack(band)[:, None]

    def unmeasured_rows(self, totals: Totals) -> float:
        assert totals.ranking
        return float(self._sizes(totals.ranking)[self.by_score(totals.ranking)[:, 0, 0] == 0].sum())

    def ranked(self, totals: Totals) -> Ranked:
        assert totals.ranking
        sums = self.by_score(totals.ranking)[:, 0, :4]
        is_used = sums[:, 0] > 0 if sums[:, 0].any() else slice(None)
        return Ranked(self._scores(totals.ranking)[is_used], *sums[is_used].T)

    def _estimates(self, totals: Totals, counting: Counting) -> dict[str, tuple[float, float]]:
        """Each statistic is a weighted sum of the effects by score, so it has a standard error."""
        assert totals.ranking
        sums_by_score, target = self.by_score(totals.ranking)[:, 0], self.target
        if not (is_used := sums_by_score[:, 0] > 0).any():
            return {}
        band, score = Band(*sums_by_score[is_used].T), self._scores(totals.ranking)[is_used]
        n, effect = band.rows.sum(), band.amount / band.rows
        share, unit = band.rows / n, n / effective_rows(n, band.squared_weight.sum(), counting)
        variance = unit * (band.squares / band.rows - (effect - score) ** 2).clip(0) / band.rows
        sums = {"qini": (self.direction * share * (0.5 - share.cumsum() + share / 2), 0.0)}
        sums["average_effect"] = share, 0
        if target.actions:
            treated = share * target.treats(score)
            for name, own in zip(self.held_out_statistics, (treated, share), strict=True):
                sums[name] = own * target.outcome_value, own.sum() * target.treatment_cost
        if len(unmeasured := self._scores(totals.ranking)[~is_used]):
            # Only the tree's profit is known for all the rows, and only if it leaves those alone.
            name, part = self.held_out_statistics[0], n / self._sizes(totals.ranking).sum()
            is_known = name in sums and not target.treats(unmeasured).any()
            sums = {name: (sums[name][0] * part, sums[name][1] * part)} if is_known else {}
        found = {name: (w @ effect - cost, w**2 @ variance) for name, (w, cost) in sums.items()}
        return {name: (float(x), math.sqrt(v)) for name, (x, v) in found.items() if x == x}

    def statistics(self, totals: Totals) -> dict[str, float]:
        return {name: own for name, (own, _) in self._estimates(totals, Counting()).items()}

    def intervals(self, totals: Totals, counting: Counting) -> "Bounds":
        found = self._estimates(totals, counting).items()
        return {name: (own - Z * error, own + Z * error) for name, (own, error) in found}

    # Groups of rows.

    def _variance(self, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return Arms.of(sums).variance(bool(self.target.marks), ratio(sums[:, 0], rows))

    def rates(
        self, value: np.ndarray, sums: np.ndarray, rows: np.ndarray, tail: float | None = None
    ) -> Rates:
        from scipy.special import stdtrit

        arms, weight = Arms.of(sums), sums[:, 0]
        df = arms.rows.min(axis=0) * ratio(rows, weight) - 1
        error = np.sqrt(self._variance(sums, rows))
        margin = stdtrit(np.where(df > 0, df, np.nan), 1 - (tail or USUAL_TAIL)) * error
        effect, no_lift = arms.effect, np.full(len(sums), np.nan)
        return Rates(weight, weight, weight * effect, no_lift, effect - margin, effect + margin)

    def band_rates(
        self, band: Band, as_sampled: Band, rows: np.ndarray, tail: float, usual: np.ndarray
    ) -> Rates:
        return Checks(self.target).band_rates(band, as_sampled, rows, tail, usual)

    def unit(self, score: np.ndarray, statistics: dict[str, float]) -> np.ndarray:
        """An error is large if it is half of the largest effect."""
        return np.full(len(score), 2 * np.nanmax(np.abs(score)))

    def at_least_as_spread(self, sums: np.ndarray, usual: np.ndarray) -> np.ndarray:
        return sums

    def with_parents_spread(self, sums: np.ndarray, tree: Nodes) -> np.ndarray:
        return sums

    def total_columns(self, base: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        return {"gain": amount}

    def cutoff_columns(self, base: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        return {self.rate_name: ratio(amount, base)}

    def promises(self, tree: Nodes) -> dict[str, tuple[float, float, float, float]]:
        """A leaf may be treated because its effect came out high by luck. By Stein's (1981) lemma
        that adds its variance times its estimate's density at the break-even point. A half-normal
        kernel estimates that density, and it is taken off."""
        if not (target := self.target).actions:
            return {}
        leaf = tree.is_leaf
        rows, effect = tree.weight[leaf], tree.value[leaf, 0]
        profit = rows * (target.outcome_value * effect - target.treatment_cost)
        error = np.sqrt(self._variance(tree.stats, tree.effective_rows))[leaf]
        error *= rows * abs(target.outcome_value)
        z, treats = np.nan_to_num(ratio(profit, error)), target.treats(effect)
        luck = error * math.sqrt(2 / math.pi) / LUCK_WIDTH * np.exp(-((z / LUCK_WIDTH) ** 2) / 2)

        def promise(chosen: np.ndarray, profits: np.ndarray) -> tuple[float, float, float, float]:
            total, margin = float(profits @ chosen), Z * math.sqrt(error**2 @ chosen)
            return float(rows @ chosen), total, total - margin, total + margin

        return {
            "by the tree": promise(treats, profit - luck),
            "all": promise(np.ones(len(rows)), profit),
            "none": (0.0, 0.0, 0.0, 0.0),
        }
