"""Checks of class probabilities. Rates are of the event, or else of the class predicted."""

from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.checks import Band, Checks, Rates
from splitwood.targets.classes import ranking
from splitwood.targets.decisions import class_weights
from splitwood.targets.intervals import wilson_interval
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting, Totals, effective_rows, ratio
from splitwood.targets.views import Nodes
from splitwood.tolerances import NEAR
from splitwood.wording import percent, short

if TYPE_CHECKING:
    from splitwood.targets.classes.target import Classes
    from splitwood.targets.words import Bounds

SMALLEST_PROBABILITY = 1e-15  # Keeps the log loss of a pure leaf finite.
# Priors do not change these.
AS_SAMPLED = ("misclassification", "average_squared_error", "log_loss")
UNDER_PRIORS = {name: f"{name}_under_priors" for name in ("misclassification", "log_loss")}


class ClassChecks(Checks):
    rate_name = "rate"
    least_rate, most_rate = 0, 1
    target: "Classes"

    def __init__(self, target: "Classes") -> None:
        super().__init__(target)
        self.has_event, self.has_priors = target.event_label is not None, bool(target.priors)
        self.has_one_rate = self.has_event
        self.share_name = "share_of_events" if self.has_event else "share_of_class"
        self.extremes = ("Riskiest", "Safest") if self.has_event else ("Surest", "Least sure")
        self.main_statistics = ("auc", "ks") if self.has_event else ("misclassification",)
        error = "misclassification_under_priors" if self.has_priors else "misclassification"
        by_error = error, "the share misclassified", 1 - 1 / max(len(target.classes), 1)
        self.rank_statistic = ("auc", "the AUC", 0.5) if self.has_event else by_error

    @property
    def event_name(self) -> str:
        """A class that is a number or a truth value means nothing without the target's name."""
        label = short(self.target.labels[self.target.event], 18)
        is_word = isinstance(self.target.event_label, str) and label[:1].isalpha()
        return label if is_word else f"{short(self.target.name, 18)} = {label}"

    @property
    def title(self) -> str:
        return f"Rate of {self.event_name}" if self.has_event else "Correct"

    @property
    def subject(self) -> str:
        return f"the rate of {self.event_name}" if self.has_event else "the predicted class's share"

    @property
    def caption(self) -> str:
        return f"{self.event_name}:" if self.has_event else "correct:"

    @property
    def score_name(self) -> str:
        return f"the probability of {self.event_name if self.has_event else 'the predicted class'}"

    def show(self, rate: float) -> str:
        return percent(rate)

    def _about(self, value: np.ndarray) -> np.ndarray:
        if self.has_event:
            return np.full(len(value), self.target.event)
        return self.target.decisions.choose(value)

    def amount(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.y == self._about(outcomes.value)

    def risk_columns(self, value: np.ndarray) -> np.ndarray:
        return value

    def risk_choice(self, value: np.ndarray) -> np.ndarray:
        return self._about(value)

    def quantities(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        y, value, k = outcomes.y, outcomes.value, outcomes.value.shape[1]
        found = {"misclassification": np.where(outcomes.choice != y, 1.0, 0.0)}
        if outcomes.is_probability:
            own = np.where(y < k, value[np.arange(len(y)), np.minimum(y, k - 1)], 0)
            squares = 1 - 2 * own + np.einsum("ij,ij->i", value, value)
            found["average_squared_error"] = np.maximum(squares, 0) / k
            found["log_loss"] = np.abs(np.log(np.maximum(own, SMALLEST_PROBABILITY)))
        if self.has_priors:
            found |= {weighted: found[n] for n, weighted in UNDER_PRIORS.items() if n in found}
        return found | outcomes.amounts

    def strata(self, outcomes: Outcomes) -> tuple[np.ndarray, int]:
        return outcomes.y, len(self.target.classes) + 1

    def factors(self, totals: np.ndarray) -> np.ndarray | None:
        if not self.has_priors:
            return None
        totals = totals if self.mix is None else self.mix
        return np.append(class_weights(self.target.decisions.priors, totals[:-1]), 1)

    @property
    def has_rank_statistics(self) -> bool:
        return self.has_event

    def _sides(self, totals: Totals) -> tuple[np.ndarray, np.ndarray] | None:
        """The weights of events and of other rows by score, if there are both."""
        if not (self.has_event and totals.ranking):
            return None
        ranked = totals.ranking.ranked()
        events, others = ranked.amount, ranked.base - ranked.amount
        return (events, others) if events.any() and others.any() else None

    def statistics(self, totals: Totals) -> dict[str, float]:
        moments, sides = totals.moments, self._sides(totals)
        found = {name: moments[name].mean() for name in AS_SAMPLED if name in moments}
        if sides:
            auc = ranking.auc(*sides)
            found |= {"auc": auc, "gini": 2 * auc - 1, "ks": ranking.ks(*sides)}
        factors = self.factors(moments["misclassification"].weight)
        return found | {
            name: own.mean(factors)
            for name, own in moments.items()
            if name not in AS_SAMPLED and own.weight.any()
        }

    def intervals(self, totals: Totals, counting: Counting) -> "Bounds":
        wrong = totals.moments["misclassification"]
        factors = self.factors(wrong.weight)
        found = {
            name: own.interval(counting, None if name in AS_SAMPLED else factors)
            for name, own in totals.moments.items()
            if own.weight.any()
        }
        found["misclassification"] = wilson_interval(wrong.mean(), wrong.rows(counting))
        if sides := self._sides(totals):
            is_other = np.arange(len(wrong.weight)) != self.target.event
            by_side = (np.bincount(is_other, w) for w in (wrong.weight, wrong.squared_weight))
            sizes = effective_rows(next(by_side), next(by_side), counting)
            low, high = found["auc"] = ranking.auc_interval(*sides, sizes)
            found |= {"gini": (2 * low - 1, 2 * high - 1), "ks": ranking.ks_interval(*sides, sizes)}
        return found

    def with_parents_spread(self, sums: np.ndarray, tree: Nodes) -> np.ndarray:
        return sums

    def at_least_as_spread(self, sums: np.ndarray, usual: np.ndarray) -> np.ndarray:
        return sums

    def unit(self, score: np.ndarray, statistics: dict[str, float]) -> np.ndarray:
        """An error is then about the change in the log odds."""
        return score * (1 - score)

    def band_rates(
        self, band: Band, as_sampled: Band, rows: np.ndarray, tail: float, usual: np.ndarray
    ) -> Rates:
        weight, hits = as_sampled.rows, as_sampled.amount
        factors = ratio(band.amount, hits), ratio(band.base - band.amount, weight - hits)
        of_hits, of_others = (np.where(f > 0, f, np.nan_to_num(f[0]) or 1) for f in factors)
        bounds = _exact_bounds(ratio(hits, weight).clip(0, 1), rows, tail)
        overall = np.full(len(rows), band.amount[0] / band.base[0])
        return Rates(weight, band.base, band.amount, overall, *_times(of_hits / of_others, bounds))

    def rates(
        self, value: np.ndarray, sums: np.ndarray, rows: np.ndarray, tail: float | None = None
    ) -> Rates:
        about, weight, factors = self._about(value), sums.sum(axis=1), self.factors(sums[0])
        factors = np.ones(sums.shape[1]) if factors is None else factors
        hits, base = sums[np.arange(len(sums)), about], (sums * factors).sum(axis=1)
        amount, in_all = hits * factors[about], (sums[0] * factors)[about]
        share, rows = ratio(hits, weight), np.where(weight > 0, rows, np.nan)
        bounds = _exact_bounds(share, rows, tail) if tail else wilson_interval(share, rows)
        usual = np.nan_to_num(ratio(base[0] - in_all, weight[0] - sums[0, about]), nan=1)
        others = np.where(weight > hits, ratio(base - amount, weight - hits), usual)
        low, high = _times(ratio(factors[about], others), bounds)
        return Rates(weight, base, amount, in_all / base[0], low, high)

    def cutoff_columns(self, base: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        columns = {"precision": ratio(amount, base), "recall": ratio(amount, amount[-1])}
        if not self.has_event:
            return columns
        decisions, others = self.target.decisions, base - amount
        sides = [self.target.event, 1 - self.target.event]
        selected = np.column_stack([amount, others])

        def mean_loss(loss: np.ndarray, taken: int, left: int) -> np.ndarray:
            total = selected @ loss[sides, taken] + (selected[-1] - selected) @ loss[sides, left]
            return total / base[-1]

        columns["false_positive_rate"] = ratio(others, others[-1])
        name = "misclassification" if decisions.is_plain else "average_cost"
        columns[name] = mean_loss(decisions.loss, *sides)
        if actions := decisions.actions:  # Selected rows get the action that suits an event best.
            loss = decisions.of_actions.loss
            best = loss[sides].argmin(axis=1)
            columns[f"average_{actions.amount}"] = actions.sign * mean_loss(loss, *best)
        return columns

    def cutoff_marks(self, columns: dict[str, np.ndarray]) -> dict[str, int]:
        if not self.has_event:
            return {}
        gains = {"KS": columns["recall"] - columns["false_positive_rate"]}
        for name in ("misclassification", "average_cost", "average_loss", "average_profit"):
            if name in columns:
                sign = 1 if name == "average_profit" else -1
                gains[name.removeprefix("average_")] = sign * columns[name]
        marks = {
            f"best {name}": int(np.argmax(gain >= gain.max() - NEAR))
            for name, gain in gains.items()
        }
        # The last line selects every row, so it errs just where selecting none would not.
        if (
            "misclassification" in columns
            and (errors := columns["misclassification"]).min() > 1 - errors[-1]
        ):
            del marks["best misclassification"]
        # The first score is that of a sure event, whose treatment the selected rows share.
        score, decisions = np.append(1, columns["threshold"]), self.target.decisions
        value = np.column_stack([1 - score, score])[:, :: 1 if self.target.event else -1]
        choice = (decisions.of_actions if decisions.actions else decisions).choose(value)
        n_selected = int((choice[1:] == choice[0]).sum())
        return ({"in use": n_selected - 1} if n_selected else {}) | marks


def _times(odds: np.ndarray, bounds: tuple[np.ndarray, np.ndarray]) -> list[np.ndarray]:
    """Priors multiply the odds, so they carry the bounds along."""
    return [odds * p / (odds * p + 1 - p) for p in bounds]


def _exact_bounds(share: np.ndarray, n: np.ndarray, tail: float) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's (1934). In the far tails, Wilson's are too narrow for few events."""
    from scipy.special import betaincinv

    hits, misses = share * n, (1 - share) * n
    low = np.where(hits == 0, 0, betaincinv(hits, misses + 1, tail))
    return low, np.where(misses <= 0, 1, betaincinv(hits + 1, misses, 1 - tail))
