"""What the summary of some rows says of a model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np
from msgspec import structs

from splitwood.assess.challenger import Contest, Paired
from splitwood.assess.changes import CHANCE, Change, margin_towards
from splitwood.assess.clusters import CLASSES, ERRORS
from splitwood.assess.drift import LEAVES, RISK, Drift
from splitwood.assess.gains import N_BANDS, Tenths, cutoffs_table, gains_table
from splitwood.assess.grades import tested_grades_table
from splitwood.assess.periods import times_of
from splitwood.assess.segments import Segments, error_unit, segments_of
from splitwood.assess.summary import Size, Summaries, Summary
from splitwood.assess.tables import Columns, confusion_table, from_rows
from splitwood.assess.verdicts import Verdict, verdicts_of
from splitwood.columns.column import show_label
from splitwood.errors import SplitwoodError, counted
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation
from splitwood.targets.checks import Checks, Rates
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting, Ranked, effective_rows
from splitwood.targets.words import Bounds
from splitwood.tolerances import NEAR
from splitwood.trees.score_bands import values_at

NO_GROUP = "(missing)"
LONGEST_RUN = 12  # Of the latest periods, which are also judged together.


class Findings:
    """Without a target, the statistics are empty and the tables say only where the rows went."""

    contest: Contest | None = None

    def __init__(
        self, result: Result, summaries: Summaries, weight_kind: str | None = None, by: str = ""
    ) -> None:
        if not summaries.whole:
            raise SplitwoodError("There are no rows to evaluate, or every weight is zero.")
        if balance := summaries.whole.balance:
            balance.check()
        self.result, self.summary, self.by = result, summaries.whole, by
        self._groups, self._tested = summaries.groups, summaries.whole.tested
        # For a part of the rows: all of them, its groups, and its share of the false alarms.
        self._whole, self.labels, self.chance = self, tuple[str, ...](), CHANCE
        self._scale, self._are_counts = read_as(result, self.summary.size, weight_kind)

    def _counting_of(self, *quantities: int) -> Counting:
        clusters = self._tested and self._tested.clusters
        return Counting(self._are_counts, clusters.design_effect(*quantities) if clusters else 1)

    @cached_property
    def counting(self) -> Counting:
        return self._counting_of(*ERRORS)

    def _as_in_whole(self, checks: Checks) -> Checks:
        tested = self._whole._tested
        return checks.weighted_as(tested.confusion.sum(axis=1)) if tested else checks

    @cached_property
    def checks(self) -> Checks:
        """Any priors put the same weights on every group, so that a changing rate shows."""
        return self._as_in_whole(self.result.target.checks)

    def _part(self, summary: Summary, labels: tuple[str, ...]) -> Self:
        """The latest period is the one to act on, so it gets half of the groups' false alarms."""
        n_parts = len(self._groups) + self._n_runs
        if len(self.times) > 1:
            n_parts = 2 if labels == tuple(self.times)[-1:] else 2 * (n_parts - 1)
        part = type(self)(self.result, Summaries(summary))
        part._scale, part._are_counts = self._scale, self._are_counts
        part._whole, part.labels, part.chance = self, labels, CHANCE / n_parts
        return part

    @cached_property
    def times(self) -> dict[str, float]:
        """If the groups are periods, the place of each in time, in order."""
        labels = [show_label(group) for group in self._groups if group is not None]
        times = zip(labels, times_of(labels, self.by) or (), strict=False)
        return dict(sorted(times, key=lambda entry: entry[1]))

    @property
    def _n_runs(self) -> int:
        return max(min(len(self.times) - 1, LONGEST_RUN) - 1, 0)

    @cached_property
    def groups(self) -> dict[str, Self]:
        """The same for each label or month of `by`, in order."""
        labels = {g: NO_GROUP if g is None else show_label(g) for g in self._groups}
        ordered = sorted(
            labels, key=lambda g: (g is None, self.times.get(labels[g], 0), isinstance(g, str), g)
        )
        return {labels[g]: self._part(self._groups[g], (labels[g],)) for g in ordered}

    @property
    def parts(self) -> Iterator[Self]:
        """Each group; then the last two periods, the last three, and so on, since a lasting
        change may be too small to show in any one."""
        yield from self.groups.values()
        periods = tuple(self.times)
        latest = (self.groups[period].summary for period in periods[::-1][: self._n_runs + 1])
        for n, summary in enumerate(accumulate(latest), 1):
            if n > 1:
                yield self._part(summary, periods[-n:])

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """On `ranking`, `calibration`, `drift` and `volume`; the first two need outcomes."""
        return verdicts_of(self) if self._whole is self else {}

    @property
    def all_rows(self) -> float:
        return self.summary.size.weight * self._scale

    @property
    def training_rows(self) -> float:
        """The number of independent rows that the model learned from."""
        if profile := self.result.profile:
            return profile.rows_for(self.result.target.name)
        return float(self.segments.training_rows[0])

    @property
    def rows(self) -> float:
        """The weight of the rows that have a target; without any, of all rows."""
        return (self._tested or self.summary).size.weight * self._scale

    @property
    def effective_rows(self) -> float:
        """The number of rows on which the intervals rest."""
        return (self._tested or self.summary).size.effective(self.counting)

    @property
    def rows_for_classes(self) -> float:
        """The same for the shares of the classes."""
        return (self._tested or self.summary).size.effective(self._counting_of(CLASSES))

    @cached_property
    def statistics(self) -> dict[str, float]:
        """The fit statistics; for two classes also `auc`, `gini` and `ks`."""
        return self.checks.statistics(self._tested.totals) if self._tested else {}

    @cached_property
    def intervals(self) -> Bounds:
        """A 95% interval for each of the `statistics` that can have one."""
        found = self._tested and self.checks.intervals(self._tested.totals, self.counting)
        return {
            name: (float(low), float(high))
            for name, (low, high) in (found or {}).items()
            if name in self.statistics and math.isfinite(high - low)
        }

    @property
    def confusion(self) -> list[list[float]]:
        """Weight by actual and predicted class; a further row holds classes unseen in training."""
        if not self._tested:
            return []
        table = self._tested.confusion * self._scale
        return (table if table[-1].any() else table[:-1]).tolist()

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation("test", self.rows, self.statistics, self.confusion)

    @property
    def outcomes(self) -> Outcomes | None:
        """A sample of the predictions, for plots."""
        if not (plotted := self._tested and self._tested.plotted):
            return None
        return replace(plotted.outcomes, weight=plotted.outcomes.weight * self._scale)

    @cached_property
    def repeated(self) -> Evaluation | None:
        """The fit's own evaluation, if these rows are among its rows or have the same statistics.

        A perfect fit, or a single leaf, may well score the same on other rows, so proves nothing.
        """
        result = self.result
        for known in filter(None, (*result.evaluations, *result.before_policy, result.all_rows)):
            if known.role == "training" and self.summary.n_seen_tested:
                return known
            is_used = known.role == "training" or (known.chose_size and known.role != "cv")
            errors = [
                known.statistics.get(name) for name in (*self.result.target.error_names, "log_loss")
            ]
            if is_used and any(errors) and self.result.predictor.inputs and self.equals(known):
                return known
        return None

    def equals(self, known: Evaluation) -> bool:
        # A policy changes predictions, but no probability.
        names = ["log_loss"] if known in self.result.before_policy else known.statistics
        shared = [name for name in names if name in known.statistics and name in self.statistics]
        ours, theirs = ([e.rows, *(e.statistics[n] for n in shared)] for e in (known, self))
        return bool(shared) and np.allclose(ours, theirs, NEAR, 0)

    @property
    def tested_result(self) -> Result:
        """The model with these rows as its test rows, if they are a test."""
        if not self._tested or self.repeated:
            return self.result
        kept = (evaluation for evaluation in self.result.evaluations if evaluation.role != "test")
        outcomes = dict(self.result.outcomes)
        if own := self.outcomes:
            outcomes["test"] = own
        return replace(self.result, evaluations=(*kept, self.evaluation), outcomes=outcomes)

    @property
    def notices(self) -> list[str]:
        """What a reader of these figures should know."""
        found, summary = [], self.summary
        if known := self.repeated:
            how = "are among" if summary.n_seen_tested else "score just as"
            found.append(f"The rows given {how} the {known.role} rows, so they are no test.")
        if n_left_out := summary.n_seen - summary.n_seen_tested:
            found.append(
                f"{n_left_out:,} of the {summary.size.rows:,} test rows are also training rows, "
                "so they are left out of all but the drift."
            )
        if self._tested and (n := summary.size.rows - self._tested.size.rows - n_left_out):
            found.append(f"Only the drift counts the {counted(n, 'row')} without a usable target.")
        if self._tested and (unmeasured := self.checks.unmeasured_rows(self._tested.totals)):
            found.append(
                f"Leaves with {counted(unmeasured * self._scale, 'row')} have only one arm, so the "
                "statistics that need their effects are not given, and the gains leave them out."
            )
        profile = self.result.profile
        if profile and profile.group and self._tested and not self._tested.clusters:
            found.append(
                f"The fit was grouped by {profile.group!r}, but these rows count as independent."
            )
        if not profile:
            found.append(
                "This model holds no summary of its inputs. For their drift, fit it again."
            )
        return found

    @cached_property
    def segments(self) -> Segments:
        return segments_of(self.result) if self._whole is self else self._whole.segments

    @property
    def segment_sums(self) -> np.ndarray | None:
        return self._tested.sums * self._scale if self._tested else None

    @cached_property
    def segment_rows(self) -> np.ndarray:
        return self.rates.rows if self.rates else self.summary.segments * self._scale

    def _sums_and_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        assert self._tested
        sums = self._tested.sums
        weight = self.segments.checks.rates(self.segments.value, sums, np.ones(len(sums))).rows
        sizes = effective_rows(weight, self._tested.squared_weight, self.counting)
        return sums * self._scale, sizes

    @cached_property
    def rates(self) -> Rates | None:
        if not self._tested:
            return None
        checks = self._as_in_whole(self.segments.checks)
        return checks.rates(self.segments.value, *self._sums_and_sizes())

    # Calibration shares its chance among the average, the leaves and the tenths.

    @cached_property
    def segment_changes(self) -> Change:
        checks = self._as_in_whole(self.segments.checks)
        return self.segments.changes(*self._sums_and_sizes(), self.chance / 3, checks)

    @cached_property
    def differs(self) -> np.ndarray:
        """By segment, whether its rate is clearly off its score."""
        if not self._tested:
            return np.zeros(len(self.segment_rows), bool)
        return self.segment_changes.is_raised

    @cached_property
    def tenths(self) -> Tenths | None:
        if not self._tested:
            return None
        training = self.training_rows, self.segments.training_sums[:1]
        whole = None if self._whole is self else self._whole.tenths
        bands = self._tested.bands
        return Tenths(bands, self.checks, self._scale, self.counting, training, whole)

    @cached_property
    def tenth_changes(self) -> Change:
        """How far the rate is from the score in all the rows, then in each tenth."""
        tenths, tail = self.tenths, self.chance / 3 / 2
        assert tenths
        of_all, of_each = (
            margin_towards(tenths.score, tenths.rate, own.low, own.high)
            for own in map(tenths.rates, (tail, tail / N_BANDS))
        )
        margin, unit = np.append(of_all[0], of_each[1:]), error_unit(self.result, tenths.score)
        return Change(np.abs(tenths.rate - tenths.score) / unit, margin / unit)

    @cached_property
    def grades(self) -> Columns:
        if not self._tested or (found := self._tested.grades) is None:
            return {}
        sums, checks = found[:, :-1], self._as_in_whole(self.result.target.checks)
        weight = sums.sum(axis=1) if checks.has_event else sums[:, 0]
        rows = effective_rows(weight, found[:, -1], self.counting)
        return tested_grades_table(self.result, checks, sums * self._scale, rows)

    def against(self, in_use: Result, paired: Paired | None) -> Self:
        """With the findings of comparing the model with the one in use."""
        if not paired:
            raise SplitwoodError(
                "Comparing two models needs rows with a target that are new to both."
            )
        self.contest = Contest(paired, [self.result, in_use], self.counting, self._scale)
        return self

    @cached_property
    def ranked(self) -> Ranked | None:
        if not self._tested:
            return None
        risk, *sums = self.checks.ranked(self._tested.totals)
        return Ranked(risk, *(own * self._scale for own in sums))

    @cached_property
    def drift(self) -> Drift:
        under_priors = None if self._whole is self else self._whole.drift.under_priors
        n_rows = self.summary.size.effective(Counting(self._are_counts))
        return Drift(self.result, self.summary.inputs, n_rows, self.chance, under_priors)

    @cached_property
    def shifts(self) -> dict[str, Change]:
        return self.drift.shifts(self.summary.predictions)

    @cached_property
    def explained(self) -> set[str]:
        """The `shifts` that follow from grouping by an input. A segment differs from all rows in
        whatever goes with it, and a period in that input and the scores."""
        by, schema = self._whole.by, self.result.schema
        if self._whole is self or not any(c.is_input and c.name == by for c in schema.columns):
            return set()
        if not self._whole.times:
            return set(self.shifts)
        return {by, LEAVES, RISK} if by in self.shifts else set()


def read_as(result: Result, size: Size, weight_kind: str | None = None) -> tuple[float, bool]:
    """The factor that turns these weights into rows, and whether they count independent ones.
    Relative weights are scaled to mean 1, as in fitting."""
    are_relative = size.fractional or result.weight_kind == "relative"
    if weight_kind == "relative" or (are_relative and not weight_kind):
        return size.rows / size.weight, False
    return 1, weight_kind == "counts" or _counted_rows(result)


def _counted_rows(result: Result) -> bool:
    """Whether whole weights stood for independent rows in training, and not for exposure."""
    if result.weight_kind != "counts" or not result.profile:
        return result.weight_kind == "counts"
    return bool(result.profile.rows >= (1 - NEAR) * segments_of(result).training_rows[0])


def statistics_table(found: Findings) -> Columns:
    return from_rows(
        {"statistic": name, "value": value}
        | dict(zip(("low", "high"), found.intervals.get(name, ()), strict=False))
        for name, value in found.statistics.items()
    )


def segments_table(found: Findings) -> Columns:
    """Each leaf or rule, in training and here. Shares and rates are under any priors."""
    if found.result.predictor.card:
        return {}
    segments, now, checks = found.segments, found.rates, found.segments.checks
    then, rate = segments.training_rates(), checks.rate_name
    before = then.base if now or found.drift.under_priors else then.rows
    after = now.base if now else found.segment_rows
    columns = {
        "training_rows": then.rows,
        "training_share": before / before[0],
        f"training_{rate}": then.rate,
        "rows": found.segment_rows,
        "share": after / after[0],
    }
    if segments.has_scores and segments.are_judged:
        columns["score"] = segments.claims
    if now:
        columns |= checks.total_columns(now.base, now.amount)
        columns |= {rate: now.rate, f"{rate}_low": now.low, f"{rate}_high": now.high}
        if checks.has_lift:
            columns |= {"lift": now.lift, checks.share_name: now.share_of_amount}
        columns["differs"] = found.differs
    numbers = {"leaf" if segments.noun == "leaf" else "number": [*range(1, len(segments.ends) + 1)]}
    return numbers | {name: column[segments.ends].tolist() for name, column in columns.items()}


def tenths_table(found: Findings) -> Columns:
    if not found.ranked:
        return {}
    differs = found.tenth_changes.is_raised[1:].tolist()
    return gains_table(found.ranked, found.checks) | {"differs": differs}


def drift_table(found: Findings) -> Columns:
    scores = [(name, found.shifts[name]) for name in (LEAVES, RISK) if name in found.shifts]
    lines = [{"input": name, "psi": own.size, "shift": own.level} for name, own in scores]
    return from_rows(
        line | {"shift": "expected"} if line["input"] in found.explained else line
        for line in [*lines, *found.drift.rows()]
    )


def groups_table(found: Findings) -> Columns:
    """A line for each group: its outcome beside the prediction, its fit, and its drift."""
    checks = found.checks

    def cells(own: Findings) -> Iterator[tuple[str, Any]]:
        yield "rows", own.rows
        if tenths := own.tenths:
            totals = checks.total_columns(tenths.band.base, tenths.band.amount)
            yield from ((name, float(column[0])) for name, column in totals.items())
            yield checks.rate_name, float(tenths.rate[0])
            yield "predicted", float(tenths.score[0])
            yield "differs", bool(own.tenth_changes.is_raised[0])
            yield from ((name, own.statistics.get(name)) for name in checks.main_statistics)
            yield "differing", int(own.differs.sum()) if own.segments.are_judged else None
            yield "differing_tenths", int(own.tenth_changes.is_raised[1:].sum())
        shifts = {name: shift for name, shift in own.shifts.items() if name not in own.explained}
        if scores := shifts.pop(LEAVES, None) or shifts.pop(RISK, None):
            yield from (("psi", scores.size), ("shift", scores.level))
        if shifts:
            name = max(shifts, key=lambda name: (shifts[name].is_raised, shifts[name].size))
            yield from (("most_shifted", name), ("its_psi", shifts[name].size))
            yield "its_shift", shifts[name].level

    return from_rows({"group": group, **dict(cells(own))} for group, own in found.groups.items())


def verdicts_table(found: Findings) -> Columns:
    return from_rows(
        {"topic": topic, "level": verdict.level, "text": verdict.text}
        for topic, verdict in found.verdicts.items()
    )


def _cutoffs(found: Findings) -> Columns:
    """A scorecard's thresholds are in points too: as for a cut-off, the fewest that are not
    selected. Overrides are no part of a cut-off."""
    assert found.ranked
    target, card = found.result.target, found.result.predictor.card
    policy = target.policy and structs.replace(target.policy, overrides=())
    table = dict(cutoffs_table(found.ranked, structs.replace(target, policy=policy).checks))
    scores = table.pop("threshold")
    outputs = card.outputs if card else []
    points = {
        own.name: (own.compute(values_at(target, np.array(scores))) + 1).tolist() for own in outputs
    }
    return {"threshold": scores, **points, **table}


TABLES = {
    "verdicts": verdicts_table,
    "statistics": statistics_table,
    "confusion": lambda f: confusion_table(replace(f.result, evaluations=(f.evaluation,))),
    "leaves": segments_table,
    "gains": tenths_table,
    "cutoffs": lambda f: _cutoffs(f) if f.ranked else {},
    "grades": lambda f: f.grades,
    "against": lambda f: f.contest.differences if f.contest else {},
    "swaps": lambda f: f.contest.swaps if f.contest else {},
    "drift": drift_table,
    "groups": groups_table,
}
