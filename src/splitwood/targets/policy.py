"""What people decide on top of a model's scores: a cut-off, grades, and leaves set by hand."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from splitwood.tolerances import ROUNDING

BY_HAND = "set by hand"
Position = Annotated[int, msgspec.Meta(ge=0)]


class _Stored(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Override(_Stored, frozen=True):
    """No other leaf of classes has this `value`, so a row's probabilities tell that it is here."""

    node: int
    value: tuple[float, ...]
    replaced: tuple[float, ...]  # The leaf's own value.
    prediction: Position | None = None  # Among the classes.
    action: Position | None = None


class Policy(_Stored, frozen=True):
    cutoff: float | None = None  # From this score on, the prediction is the event.
    bounds: tuple[float, ...] = ()  # The scores at which each grade but the first begins.
    overrides: tuple[Override, ...] = ()

    def is_overridden(self, value: np.ndarray) -> np.ndarray:
        found = np.zeros(len(value), bool)
        for override in self.overrides:
            found |= (value == override.value).all(axis=1)
        return found


def least_reaching(bound: float) -> float:
    """The least score that reaches a bound. Programs differ in a score's last digit, and a bound
    is often one of the scores."""
    return bound - ROUNDING * abs(bound)


def grades_of(score: np.ndarray, bounds: tuple[float, ...]) -> np.ndarray:
    """Counted from 0."""
    return np.searchsorted([*map(least_reaching, bounds)], score, "right")


@dataclass(frozen=True)
class Ruling:
    """The choices that a policy puts in place of those of least expected loss."""

    event: int
    cutoff: float | None
    sides: tuple[int, int]  # The choices below the cut-off, and from it on.
    by_hand: tuple[tuple[tuple[float, ...], int], ...]  # A leaf's value, and its choice.

    def applied(self, value: np.ndarray, choice: np.ndarray) -> np.ndarray:
        if self.cutoff is not None:
            choice = np.take(self.sides, grades_of(value[:, self.event], (self.cutoff,)))
        for own, chosen in self.by_hand:
            choice = np.where((value == own).all(axis=1), chosen, choice)
        return choice
