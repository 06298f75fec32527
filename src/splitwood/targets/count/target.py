"""Counts of events, predicted by their rate: events for each unit of exposure."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from splitwood.columns.series import Series, dense
from splitwood.errors import SplitwoodError, notify
from splitwood.targets.base import Target
from splitwood.targets.count.checks import (
    CountChecks,
)
from splitwood.targets.count.deviance import own_term
from splitwood.targets.count.objective import CountObjective
from splitwood.targets.count.words import CountWords
from splitwood.targets.outputs import Entry, Output

LARGEST = 1e60


def checked_numbers(series: Series, what: str, weight: np.ndarray, least: float) -> np.ndarray:
    """The column, with 1 in rows of no weight that have no usable value."""
    unit = "duration" if series.unit == "duration" else "number"
    values = dense(replace(series, cells=series.values).numbers(unit))  # type: ignore[arg-type]
    is_usable = (values >= least) & (values <= LARGEST)
    if (is_bad := ~is_usable & (weight > 0)).any():
        row = int(is_bad.argmax())
        rule = "more than zero" if least else "zero or more"
        raise SplitwoodError(
            f"The {what} {series.name!r} is {values[row]:g} in row {row + 1}. It must be {rule}"
            f"{f', and within {least:g} to {LARGEST:g}' if values[row] > 0 else ''}. "
            "Correct the row or leave it out."
        )
    return np.where(is_usable, values, 1)


class Count(Target, frozen=True, tag="count"):
    """A row is encoded as its exposure t, its events y, and its own term of the deviance."""

    task: ClassVar[str] = "count"
    score_name: ClassVar[str] = "deviance_explained"
    error_names: ClassVar[tuple[str, ...]] = ("poisson_deviance",)
    plots: ClassVar[tuple[str, ...]] = ("rates",)
    partner_role: ClassVar[str | None] = "exposure"
    noun: ClassVar[str] = "count"

    exposure: str | None = None  # The column's name. Without one, each row has an exposure of 1.
    scores_count: bool = False  # Set for scoring rows that have their exposure; never saved.

    @property
    def power(self) -> float:
        """Of the mean, to which the variance is proportional."""
        return 1

    @cached_property
    def objective(self) -> CountObjective:
        return CountObjective(self)

    @cached_property
    def words(self) -> CountWords:
        return CountWords(self)

    @classmethod
    def prepared(cls, series: Series, told: Any = None) -> Series:
        if (
            cls is Count
            and series.unit == "number"
            and (np.floor(series.values) < series.values).any()
        ):
            notify(
                f"{series.name!r} is taken as a count, but is not all whole numbers. If it is a "
                "cost, give the criterion tweedie."
            )
        return series

    @classmethod
    def learn(cls, series: Series, weight: np.ndarray, told: Any = None) -> tuple[Self, np.ndarray]:
        target = cls(series.name, series.partner.name if series.partner else None)
        return target, target.encode(series, weight)

    def encode(self, series: Series, weight: np.ndarray, any_classes: bool = False) -> np.ndarray:
        least, exposure = (self.power == 2) / LARGEST, np.ones(len(weight))
        events = checked_numbers(series, self.noun, weight, least)
        if series.partner:
            exposure = checked_numbers(series.partner, "exposure", weight, 1 / LARGEST)
        return self.encoded(exposure, events)

    def encoded(self, exposure: np.ndarray, events: np.ndarray, *more: np.ndarray) -> np.ndarray:
        return np.column_stack([exposure, events, own_term(exposure, events, self.power), *more])

    def recorded(self, y: np.ndarray) -> np.ndarray:
        return y[:, :2]

    def amounts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y[:, 1], y[:, 0]

    def strata(self, y: np.ndarray) -> np.ndarray:
        """No event, one, two or three, four to seven, and so on."""
        return np.frexp(np.ceil(y[:, 1]))[1]

    @property
    def outputs(self) -> list[Output]:
        expected = Entry(name=f"expected_{self.noun}", times=self.exposure)
        return [*super().outputs, *[expected] * self.scores_count]

    def with_exposure(self, name: str) -> Self:
        return msgspec.structs.replace(self, exposure=name, scores_count=True)

    def residuals(self, y: np.ndarray, value: np.ndarray) -> np.ndarray:
        return y[:, [1]] - y[:, [0]] * value

    @property
    def checks(self) -> CountChecks:
        return CountChecks(self)

    def score(self, outcomes: Any) -> float:
        return self.statistics(outcomes).get(self.score_name, np.nan)
