"""Harrell's concordance, in n log n steps.

A pair of rows counts if one has an event, and the other outlasts it or is censored at that time.
It is concordant if the first has the higher risk, and half so if their risks are equal.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitwood.targets._passes import outlasting
from splitwood.targets.intervals import Z
from splitwood.targets.totals import SIGNIFICAND_BITS

MOST_KEPT = 2**20


def order_of_time(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Events before rows censored at the same time. Positive floats sort as their bits do."""
    return np.argsort(time.view(np.uint64) << 1 | (event == 0))


@dataclass(frozen=True)
class Lifetimes:
    """Rows with their risk scores. If batches add up to too many, times and scores lose digits."""

    time: np.ndarray
    event: np.ndarray
    risk: np.ndarray
    weight: np.ndarray

    def __add__(self, other: "Lifetimes") -> "Lifetimes":
        names = "time", "event", "risk", "weight"
        *rows, weight = (np.append(getattr(self, name), getattr(other, name)) for name in names)
        bits = SIGNIFICAND_BITS
        while len(weight) > MOST_KEPT:
            fraction, exponent = np.frexp(rows)
            rounded = np.ldexp(np.floor(np.ldexp(fraction, bits)), exponent - bits)
            rounded, weight = rounded[:, (order := np.lexsort(rounded))], weight[order]
            firsts = np.flatnonzero(np.append(True, np.diff(rounded).any(axis=0)))
            rows, weight = list(rounded[:, firsts]), np.add.reduceat(weight, firsts)
            bits = min(bits - 1, SIGNIFICAND_BITS // 4)
        return Lifetimes(rows[0], rows[1], rows[2], weight)

    @cached_property
    def _in_order(self) -> tuple[np.ndarray, ...]:
        """A key that rises with time, events first; the rank of the risk; events; weights."""
        order = order_of_time(self.time, self.event)
        time, event = self.time[order], self.event[order]
        key = np.append(0, (np.diff(time) != 0) | (np.diff(event) != 0)).cumsum(dtype=float)
        rank = np.unique(self.risk, return_inverse=True)[1][order]
        return key, rank, event, self.weight[order]

    @cached_property
    def _as_first(self) -> np.ndarray:
        """By row, the weight of its concordant pairs and of all, in which it has the event."""
        key, rank, event, weight = self._in_order
        return event * _pairs(key, rank, weight)

    @property
    def concordance(self) -> float:
        """NaN if no pair counts."""
        concordant, pairs = self._as_first @ self._in_order[-1]
        return float(concordant / pairs) if pairs else math.nan

    @property
    def ordered_weight(self) -> np.ndarray:
        return self._in_order[-1]

    @property
    def influence(self) -> np.ndarray:
        """By row in order of time, how much a unit of its weight raises the concordance."""
        key, rank, event, weight = self._in_order
        as_second = _pairs(
            -key[::-1], (rank.max() - rank)[::-1].copy(), (weight * event)[::-1].copy()
        )
        concordant, pairs = self._as_first + as_second[:, ::-1]
        return (concordant - self.concordance * pairs) / (self._as_first[1] @ weight)

    def interval(self, weight_per_row: float) -> tuple[float, float]:
        """At 95%, by the infinitesimal jackknife, on the scale of log odds."""
        if not 0 < (c := self.concordance) < 1:
            return math.nan, math.nan
        error = math.sqrt(weight_per_row * self.ordered_weight @ self.influence**2)
        factor = math.exp(Z * error / (c * (1 - c)))
        return c / (c + (1 - c) * factor), c / (c + (1 - c) / factor)


def _pairs(key: np.ndarray, rank: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """By row, the weight of later rows of lower rank, and that of all later rows."""
    later = 2 * outlasting(key, np.zeros_like(rank), weight, 1)
    return np.array([outlasting(key, rank, weight, rank.max() + 1), later])
