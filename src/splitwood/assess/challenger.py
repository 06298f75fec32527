"""A challenger against the model in use, on the same rows."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from splitwood.assess.summary import Batch
from splitwood.assess.tables import Columns, from_rows
from splitwood.columns.column import show_label
from splitwood.errors import SplitwoodError
from splitwood.results.result import Result
from splitwood.targets import Survival
from splitwood.targets.classes.checks import AS_SAMPLED
from splitwood.targets.intervals import Z, wilson_interval
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting, Moments, effective_rows
from splitwood.tolerances import NEAR

# The statistic that is the mean of each of these figures of a row, where its name differs.
MEANS = {"squared_error": "average_squared_error", "absolute_error": "mean_absolute_error"}
OF_STAKES = ("average_cost", "average_profit", "average_loss")
NOT_NEW = "One of the models was trained on these rows. Compare them on rows that are new to both."


def check_comparable(challenger: Result, in_use: Result, is_partitioned: bool) -> None:
    if is_partitioned:
        raise SplitwoodError("Two models are compared on one table, not on partitions.")
    ours, theirs = (
        (type(own), own.labels, own.event_label, *_terms(own, "power"))
        for own in (challenger.target, in_use.target)
    )
    if ours != theirs:
        raise SplitwoodError(
            "The two models must have the same kind of target, with the same classes and event."
        )
    if challenger.target.checks.honest_share:
        raise SplitwoodError("To compare uplift trees, evaluate each, and see their Qini areas.")


@dataclass(frozen=True)
class Paired:
    """Each list has an entry for the challenger, and then one for the model in use."""

    outcomes: list[Outcomes]
    verdicts: list[np.ndarray]  # By row: its decision, or else its predicted class, as text.

    @staticmethod
    def of(results: list[Result], batches: list[Batch]) -> "Paired | None":
        """Of the rows that have a target, and that neither model was trained on."""
        first, second = (batch.sample for batch in batches)
        if not (first and second and len(rows := np.intersect1d(first.rows, second.rows))):
            return None
        if any(batch.is_seen is not None and batch.is_seen[rows].any() for batch in batches):
            raise SplitwoodError(NOT_NEW)
        both_decide = all(_terms(result.target, "actions")[0] for result in results)
        outcomes, verdicts = [], []
        for result, sample in zip(results, (first, second), strict=True):
            value = result.predictor.score(sample.table)[0]
            outcomes.append(result.target.outcomes(sample.only(rows), value[rows]))
            columns = result.target.columns(value, sample.table)
            own = columns["decision" if both_decide else "prediction"]
            labels = [*map(show_label, getattr(own, "labels", ())), "(none)"]
            verdicts.append(np.array(labels, object)[own.codes[rows] if labels[1:] else []])
        return Paired(outcomes, verdicts)

    @staticmethod
    def join(batches: "list[Paired | None]") -> "Paired | None":
        if not (pieces := [own for own in batches if own]):
            return None
        return Paired(
            [Outcomes.join([piece.outcomes[i] for piece in pieces]) for i in (0, 1)],
            [np.concatenate([piece.verdicts[i] for piece in pieces]) for i in (0, 1)],
        )


class Contest:
    """Differences are the challenger's figure less that of the model in use."""

    def __init__(
        self, paired: Paired, results: list[Result], counting: Counting, scale: float
    ) -> None:
        """`scale` turns weights into rows."""
        if any(map(_score_as_in_training, results, paired.outcomes)):
            raise SplitwoodError(NOT_NEW)
        self.paired, self.counting, self.scale = paired, counting, scale
        self.first, self.second = paired.outcomes
        self.weight, self.checks = self.first.weight, self.first.target.checks
        self.strata = self.checks.strata(self.first)
        self.factors = self.checks.factors(np.bincount(self.strata[0], self.weight, self.strata[1]))

    @cached_property
    def differences(self) -> Columns:
        """Each interval is paired: it allows for both models having met the same rows."""
        ours, theirs = (own.target.statistics(own) for own in self.paired.outcomes)
        bounds = self._of_ranking(ours, theirs) | self._of_losses(ours)
        return from_rows(
            {"statistic": name, "challenger": ours[name], "in_use": theirs[name]}
            | {"difference": ours[name] - theirs[name], "low": low, "high": high}
            for name, (low, high) in bounds.items()
        )

    def _of_ranking(self, ours: dict[str, float], theirs: dict[str, float]) -> dict[str, Any]:
        weight = self.weight
        if "auc" in ours:
            name, is_event = "auc", self.checks.amount(self.first) > 0
            risks = [own.target.checks.risk(own.value) for own in self.paired.outcomes]
            error = _error_of_auc_difference(risks, is_event, weight, self.counting)
        elif "concordance" in ours:
            name = "concordance"
            per_row = weight.sum() / effective_rows(weight.sum(), weight @ weight, self.counting)
            first, second = (
                own.target.checks.totals(own).lifetimes for own in self.paired.outcomes
            )
            error = math.sqrt(
                per_row * first.ordered_weight @ (first.influence - second.influence) ** 2
            )
        else:
            return {}
        return {
            name: (ours[name] - theirs[name] - Z * error, ours[name] - theirs[name] + Z * error)
        }

    def _of_losses(self, statistics: dict[str, float]) -> dict[str, Any]:
        """Losses compare only if both models count them alike."""
        a, b = self.first.target, self.second.target
        if isinstance(a, Survival) or _terms(a, "priors") != _terms(b, "priors"):
            return {}
        ours, theirs = (own.target.checks.quantities(own) for own in self.paired.outcomes)
        bounds, has_same_stakes = {}, _terms(a, "costs", "actions") == _terms(b, "costs", "actions")
        for key in [key for key in ours if key in theirs]:
            name = a.error_names[-1] if key == "deviance" else MEANS.get(key, key)
            if name not in statistics or (name in OF_STAKES and not has_same_stakes):
                continue
            factors = None if name in AS_SAMPLED else self.factors
            own, change = (
                Moments.of(values, self.weight, *self.strata)
                for values in (ours[key], ours[key] - theirs[key])
            )
            # A deviance may be for each unit of exposure, not for each row.
            scale = statistics[name] / mean if (mean := own.mean(factors)) else 1
            ends = (
                change.interval(self.counting, factors)
                if change.least < change.largest
                else [change.least] * 2
            )
            bounds[name] = [scale * end for end in ends]
        return bounds

    @cached_property
    def swaps(self) -> Columns:
        """The rows by what each model does with them, and how they did. Under any priors."""
        (ours, theirs), checks, weight = self.paired.verdicts, self.checks, self.weight
        if not len(ours):
            return {}
        factor = np.ones(self.strata[1]) if self.factors is None else self.factors
        in_all, lines = weight * factor[self.strata[0]], []
        (before, old), (after, new) = (
            np.unique(own, return_inverse=True) for own in (theirs, ours)
        )
        order = np.argsort(cell := old * len(after) + new, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(cell[order])) + 1):
            own = weight[rows]
            line = {"in_use": before[old[rows[0]]], "challenger": after[new[rows[0]]]}
            line |= {"rows": own.sum() * self.scale, "share": in_all[rows].sum() / in_all.sum()}
            if checks.has_event:
                rate = own @ checks.amount(self.first)[rows] / own.sum()
                n = effective_rows(own.sum(), own @ own, self.counting)
                event = self.first.target.position(self.first.target.event_label)
                rates = np.array([rate, *wilson_interval(rate, n)])
                rates = (
                    rates
                    * factor[event]
                    / (rates * factor[event] + (1 - rates) * factor[1 - event])
                )
                line |= dict(zip(("rate", "rate_low", "rate_high"), rates.tolist(), strict=True))
            lines.append(line)
        return from_rows(lines)


def _score_as_in_training(result: Result, outcomes: Outcomes) -> bool:
    """A model file holds no rows, so it knows its training rows only by their figures."""
    name = "log_loss" if result.target.classes else result.target.error_names[0]
    known = [own for own in (*result.evaluations, *result.before_policy) if own.role == "training"]
    here = result.target.statistics(outcomes).get(name, 0)
    is_same = any(math.isclose(own.statistics.get(name, 0), here, rel_tol=NEAR) for own in known)
    return bool(is_same and here > NEAR and result.predictor.inputs)


def _terms(target: Any, *names: str) -> list[Any]:
    return [getattr(target, name, None) for name in names]


def _error_of_auc_difference(
    risks: list[np.ndarray], is_event: np.ndarray, weight: np.ndarray, counting: Counting
) -> float:
    """DeLong, DeLong and Clarke-Pearson's (1988) standard error."""

    def placements(risk: np.ndarray, others: np.ndarray) -> np.ndarray:
        place = np.unique(risk, return_inverse=True)[1]
        at = np.bincount(place, others)
        return ((at.cumsum() - at / 2) / at.sum())[place]

    variance = 0.0
    for side in is_event, ~is_event:
        own = weight * side
        change = placements(risks[0], weight - own) - placements(risks[1], weight - own)
        spread = np.average((change - np.average(change, weights=own)) ** 2, weights=own)
        variance += spread / max(effective_rows(own.sum(), own @ own, counting) - 1, 1)
    return math.sqrt(variance)
