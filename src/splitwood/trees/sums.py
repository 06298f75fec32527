"""A sum of small trees, as the card that people read.

Its members are a tree of one node, the baseline; then one split for each input, into its bands;
then a tree for each interaction, in which one leaf has an amount. Their target is `AMOUNT`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from splitwood.targets import Interval
from splitwood.targets.links import Link, Logit
from splitwood.targets.outputs import Output
from splitwood.targets.views import Columns
from splitwood.trees.tree import Tree

AMOUNT = Interval("amount")
DEEPEST = 8  # An export writes each member as one nested choice.


class Points(NamedTuple):
    """So many `points` at `odds` to 1 against the event, and `to_double` more at twice those."""

    points: float
    odds: float
    to_double: float

    @property
    def per_point(self) -> float:
        """What one point adds to the log odds of the event."""
        return -math.log(2) / self.to_double

    @property
    def at_even_odds(self) -> float:
        return self.points + math.log(self.odds) / self.per_point


@dataclass(frozen=True, kw_only=True)
class TotalPoints(Output):
    points: Points
    event: int

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        log_odds = np.log(value[:, self.event] / value[:, 1 - self.event])
        return np.rint(self.points.at_even_odds + log_odds / self.points.per_point).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Sum:
    link: Link
    n_splits: int
    whole: Tree  # One node, with the statistics of all the training rows.
    observed: tuple[np.ndarray, ...]  # By member and node: the rate in its training rows.
    points: Points | None = None  # With these, the members' amounts are whole points.

    @property
    def unit(self) -> str:
        """What the amounts are."""
        return "points" if self.points else "amount"

    @property
    def risk_sign(self) -> int:
        """1 if a larger amount is a higher risk, and else -1."""
        return -1 if self.points else 1

    @property
    def outputs(self) -> list[Output]:
        if not (self.points and isinstance(self.link, Logit)):
            return []
        return [TotalPoints(name="points", points=self.points, event=self.link.event)]

    def combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        total = np.asarray(sum(value[:, 0] for value in values))
        if points := self.points:
            total = (total - points.at_even_odds) * points.per_point
        return self.link.value(total)
