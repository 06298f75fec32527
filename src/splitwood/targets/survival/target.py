"""Right-censored times to an event, predicted by a hazard relative to that of all rows.

Time is rescaled so that the whole table's hazard is 1. The events are then counts, with that time
as their exposure. LeBlanc and Crowley (1992), Relative risk trees for censored survival data.
"""

import math
import re
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from msgspec import structs

from splitwood.columns.column import Column, show_label
from splitwood.columns.infer import match_levels
from splitwood.columns.series import Series
from splitwood.errors import SplitwoodError, listing, notify, require
from splitwood.targets.base import Target
from splitwood.targets.count.checks import CountChecks
from splitwood.targets.count.target import LARGEST, Count, checked_numbers
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.survival.concordance import Lifetimes
from splitwood.targets.survival.objective import EVENT, TIME, SurvivalObjective
from splitwood.targets.survival.words import SurvivalWords
from splitwood.targets.totals import Counting, Totals
from splitwood.targets.views import Rows
from splitwood.targets.words import Bounds

MOST_EVENT_TIMES = 1000
# The usual ways to write an event and a censored time.
FLAGS = ("1", "0"), ("2", "1"), ("yes", "no")
WORDS = ("event", "censored"), ("dead", "alive")
# Under such a name, 1 means censored in some files and the event in others.
DOUBTFUL_NAME = re.compile(
    r"censor|cnsr|alive|surviv|(?<![a-z])(cens|active|living|retained|ongoing|free)(?![a-z])",
    re.IGNORECASE,
)


def cumulative_hazard(
    time: np.ndarray, event: np.ndarray, weight: np.ndarray, risk: Any = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Its knots and its values there, for a row whose relative hazard, or `risk`, is 1. Between the
    times of events, the hazard is constant."""
    ends = np.unique(time[event > 0])
    if len(ends) > MOST_EVENT_TIMES:
        ends = np.quantile(ends, np.linspace(0, 1, MOST_EVENT_TIMES + 1))
    knots = np.unique([0, *ends[:-1], time.max()])
    span, widths = knots.searchsorted(time) - 1, np.diff(knots)
    ending, events, within = (
        np.bincount(span, weight * part, len(widths))
        for part in (risk, event, risk * (time - knots[span]))
    )
    beyond = np.append(ending[:0:-1].cumsum()[::-1], 0)
    return knots, np.append(0, (events / (within + widths * beyond) * widths).cumsum())


class SurvivalChecks(CountChecks):
    rate_name = "hazard"
    main_statistics = ("concordance", "deviance_explained")
    noun = "relative hazard"

    @property
    def base_name(self) -> str:
        return "time at risk"

    def totals(self, outcomes: Outcomes, with_ranking: bool = False) -> Totals:
        y, risk = outcomes.y, outcomes.value[:, 0]
        lifetimes = Lifetimes(y[:, TIME], y[:, EVENT], risk, outcomes.weight)
        return replace(super().totals(outcomes, with_ranking), lifetimes=lifetimes)

    def statistics(self, totals: Totals) -> dict[str, float]:
        c = totals.lifetimes.concordance
        return ({} if math.isnan(c) else {"concordance": c}) | super().statistics(totals)

    def intervals(self, totals: Totals, counting: Counting) -> Bounds:
        events = totals.moments["events"]
        bounds = totals.lifetimes.interval(events.weight.sum() / events.rows(counting))
        return {"concordance": bounds} | super().intervals(totals, counting)


class Survival(Count, frozen=True, tag="survival"):
    """A row is encoded as a count of 0 or 1 on rescaled time, and then its own time."""

    task: ClassVar[str] = "survival"
    needs_all_rows: ClassVar[bool] = True
    score_name: ClassVar[str] = "concordance"
    error_names: ClassVar[tuple[str, ...]] = ("concordance", "poisson_deviance")
    partner_role: ClassVar[str | None] = "observed"
    partner_reading: ClassVar[Any] = "levels"

    observed: str = ""  # The name of the column that tells events from censored times,
    marks: tuple[str, ...] = ()  # its value for an event, and any other that training saw.
    knots: tuple[float, ...] = ()
    hazards: tuple[float, ...] = ()  # Cumulative, at the knots.
    is_duration: bool = False  # The times are durations, held as seconds.

    @cached_property
    def objective(self) -> SurvivalObjective:
        return SurvivalObjective(self)

    @cached_property
    def words(self) -> SurvivalWords:
        return SurvivalWords(self)

    @property
    def partner(self) -> str:
        return self.observed

    @classmethod
    def prepared(cls, series: Series, told: Any = None) -> Series:
        """`told` is the value that marks an event. It becomes the partner's first label."""
        if not series.partner:
            raise SplitwoodError(
                f"The times {series.name!r} need observed= or --observed: a column that says "
                "which of them end in the event, and which are censored."
            )
        observed = _marks(series.partner, just_two=told is None)
        texts = observed.texts()
        event = _usual_event(observed) if told is None else show_label(told)
        if np.isnan(codes := match_levels(observed, [event])).all():
            raise SplitwoodError(
                f"No row of {observed.name!r} marks an event by {event!r}; it has {listing(texts)}."
            )
        is_other = np.isnan(codes)
        order = np.argsort(is_other, kind="stable")
        labels, codes = [texts[j] for j in order], observed.recoded(np.argsort(order))
        if labels[2:]:
            notify(f"In {observed.name!r}, {listing(labels[1:])} are all taken as censored.")
        return replace(series, partner=Series(observed.name, "text", codes, labels))

    @classmethod
    def learn(cls, series: Series, weight: np.ndarray, told: Any = None) -> tuple[Self, np.ndarray]:
        assert series.partner
        time, used = checked_numbers(series, "time", weight, 0), weight > 0
        event = (series.partner.values == 0).astype(float)
        if not event[used].any():
            raise SplitwoodError(f"By {series.partner.name!r}, no training row has an event.")
        if not time[used].any():
            raise SplitwoodError(f"Every time in {series.name!r} is 0.")
        at_risk = _at_risk(time, event, time[used & (time > 0)].min() / 2)
        knots, hazards = cumulative_hazard(at_risk[used], event[used], weight[used])
        target = cls(
            series.name,
            observed=series.partner.name,
            marks=tuple(series.partner.texts()),
            knots=tuple(knots.tolist()),
            hazards=tuple(hazards.tolist()),
            is_duration=series.unit == "duration",
        )
        return target, target.rescaled(time, event)

    def encode(self, series: Series, weight: np.ndarray, any_classes: bool = False) -> np.ndarray:
        assert series.partner
        self.check_times(series)
        if _is_doubtful(series.partner) and not DOUBTFUL_NAME.search(self.observed):
            raise SplitwoodError(
                f"The model's events are {self.observed!r} = {self.marks[0]!r}, but these have "
                f"{series.partner.name!r}. If it means the same, give it that name."
            )
        observed = _marks(series.partner, just_two=False)
        codes = observed.recoded(match_levels(observed, self.marks))
        if (is_new := np.isnan(codes) & (weight > 0)).any():
            cure = "It must have only the values that it had in training."
            _refuse(observed, int(is_new.argmax()), list(self.marks), cure)
        time = checked_numbers(series, "time", weight, 0)
        return self.rescaled(time, (codes == 0).astype(float))

    def check_times(self, series: Series) -> None:
        if self.is_duration and series.unit != "duration":
            raise SplitwoodError(
                f"The model's times are durations, so {series.name!r} must be too."
            )

    def rescaled(self, time: np.ndarray, event: np.ndarray) -> np.ndarray:
        at_risk = _at_risk(time, event, self.knots[1])
        return self.encoded(np.interp(at_risk, self.knots, self.hazards), event, time)

    def given_risks(self, rows: Rows, risk: np.ndarray) -> tuple[Self, np.ndarray]:
        """Breslow's estimate of the hazard that these relative hazards multiply, and the rows
        encoded by it."""
        time, event, used = rows.y[:, TIME], rows.y[:, EVENT], rows.rows
        at_risk = _at_risk(time, event, self.knots[1])[used]
        knots, hazards = cumulative_hazard(at_risk, event[used], rows.weight[used], risk[used])
        target = structs.replace(self, knots=tuple(knots.tolist()), hazards=tuple(hazards.tolist()))
        return target, target.rescaled(time, event)

    def recorded(self, y: np.ndarray) -> np.ndarray:
        return y[:, [EVENT, TIME]]

    def check(self, columns: tuple[Column, ...]) -> None:
        require(
            len(self.knots) == len(self.hazards) > 1
            and self.knots[0] == self.hazards[0] == 0 < self.hazards[1]
            and (np.diff([self.knots, self.hazards]) >= 0).all(),
            "its cumulative hazard is malformed",
        )
        require(self.observed and self.marks, "it does not say what marks an event")

    def with_exposure(self, name: str) -> Any:
        return Target.with_exposure(self, name)

    def outcomes(self, sample: Rows, value: np.ndarray, own: Target | None = None) -> Outcomes:
        """A model is tested on time as its own fit rescaled it."""
        found, own = super().outcomes(sample, value), own if isinstance(own, Survival) else self
        return replace(found, y=own.rescaled(found.y[:, TIME], found.y[:, EVENT]))

    @property
    def checks(self) -> SurvivalChecks:
        return SurvivalChecks(self)


def _at_risk(time: np.ndarray, event: np.ndarray, first: float) -> np.ndarray:
    """An event needs some time at risk, so one at a time of 0 is put at the `first` knot."""
    return np.where(time > 0, time, np.where(event > 0, first, 1 / LARGEST))


def _marks(observed: Series, just_two: bool) -> Series:
    """With only the labels that rows have. If `just_two`, a rarer third value is a mistake."""
    observed = observed.trimmed().labelled()
    labels, known = observed.labels or (), observed.values[~np.isnan(observed.values)]
    sizes = np.bincount(known.astype(np.intp), minlength=len(labels))
    usual, others = np.split(np.argsort(-sizes, kind="stable"), [2])
    if just_two and (is_other := np.isin(observed.values, others)).any():
        cure = "It must have just two values, unless the option event names one in fitting."
        _refuse(observed, int(is_other.argmax()), [observed.texts()[j] for j in usual], cure)
    return observed.relabelled(
        [label if n else None for label, n in zip(labels, sizes, strict=True)]
    )


def _refuse(observed: Series, row: int, usual: list[str], cure: str) -> None:
    raise SplitwoodError(
        f"{observed.name!r} is {observed.texts()[int(observed.values[row])]!r} in row {row + 1}, "
        f"beside {listing(usual)}. {cure}"
    )


def _is_doubtful(observed: Series) -> bool:
    is_declared = observed.unit == "boolean" and observed.declared
    return bool(DOUBTFUL_NAME.search(observed.name)) and not is_declared


def _usual_event(observed: Series) -> str:
    texts = observed.texts()
    lowered = replace(observed, unit="text", labels=[text.lower() for text in texts])
    for coding in WORDS if _is_doubtful(observed) else FLAGS + WORDS:
        if not np.isnan(codes := match_levels(lowered, coding)).any():
            return texts[codes.argmin()] if 0 in codes else coding[0]
    raise SplitwoodError(
        f"{observed.name!r} has {listing(texts)}. Say which marks an event, with the option event."
    )
