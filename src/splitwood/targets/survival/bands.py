"""How sure a Kaplan-Meier curve is: Greenwood's variance, and the numbers at risk."""

import math
from typing import Any, NamedTuple

import numpy as np

from splitwood.tolerances import ROUNDING

MOST_TIMES = 6
SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
Z = 1.959963984540054


class Risk(NamedTuple):
    times: np.ndarray  # A few round ones, from 0.
    at_risk: np.ndarray  # By node and time: the weight that is followed for so long or longer.
    variance: np.ndarray  # By step of the curves: that of the log of survival.

    def only(self, nodes: np.ndarray, steps: np.ndarray) -> "Risk":
        return Risk(self.times, self.at_risk[nodes], self.variance[steps])


def risk_of(
    tree: Any,
    leaf: np.ndarray,
    time: np.ndarray,
    weight: np.ndarray,
    event: np.ndarray,
    steps: list[np.ndarray],
) -> Risk:
    """From an entry for each leaf that each row reaches, in order of time with events first.

    `steps` are the times of each node's curve.
    """
    times = round_times(time[-1], tree.target.is_duration)
    starts = time.searchsorted(times)
    at_risk = np.column_stack([np.bincount(leaf[n:], weight[n:], len(tree)) for n in starts])
    # In the order of the leaves, each node's entries are together.
    by_leaf = np.argsort(tree.leaf_number[leaf], kind="stable")
    sizes, firsts = np.bincount(leaf, minlength=len(tree)), np.empty(len(tree), np.intp)
    firsts[tree.preorder] = sizes[tree.preorder].cumsum() - sizes[tree.preorder]
    variances = []
    for first, size, at in zip(firsts, tree.up(sizes).astype(np.intp), steps, strict=True):
        own = np.sort(by_leaf[first : first + size])
        variances.append(_greenwood(time[own], event[own], weight[own], at))
    return Risk(times, tree.up(at_risk), np.concatenate(variances))


def unit_of(seconds: float) -> str:
    return next((unit for unit, size in SECONDS.items() if seconds >= 2 * size), "seconds")


def round_times(longest: float, is_duration: bool) -> np.ndarray:
    unit = SECONDS[unit_of(longest)] if is_duration else 1
    least = longest / unit / MOST_TIMES or 1
    power = 10.0 ** math.floor(math.log10(least))
    step = unit * next(k * power for k in (1, 2, 5, 10, 20) if k * power > least)
    # Rounded, so that a time of 0.3 is still at risk at three steps of 0.1.
    return np.array([float(f"{k * step:.12g}") for k in range(int(longest / step + ROUNDING) + 1)])


def _greenwood(
    time: np.ndarray, event: np.ndarray, weight: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """The terms of tied events, taken one at a time, add up to the term for them all."""
    at_risk = weight[::-1].cumsum()[::-1]
    left = np.append(at_risk, 0)[1:]
    terms = np.divide(event * weight, at_risk * left, np.zeros(len(time)), where=left > 0)
    return np.append(0, terms.cumsum())[time.searchsorted(at, "right")]


def band(survival: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval at each step, on the log-log scale, so that it stays between 0 and 1."""
    is_inside = (survival > 0) & (survival < 1)
    hazard = -np.log(np.where(is_inside, survival, 0.5))
    factor = np.exp((Z * np.sqrt(variance) / hazard).clip(max=100))
    return survival**factor, survival ** (1 / factor)
