"""The scales on which effects add up: a number's own, log odds, or the logarithm of a rate."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np


@dataclass(frozen=True)
class Link:
    """For a number, under squared error. A score is a prediction on the link's scale."""

    name: ClassVar[str] = "identity"
    scale_name: ClassVar[str] = "the prediction"
    # The variance of the outcomes over what the likelihood expects is taken to be at least this.
    least_dispersion: float = 0

    def amounts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's outcome as one number, and the base of which it is a rate."""
        return y, np.ones(len(y))

    def score_of(self, rate: float) -> float:
        return rate

    def value(self, score: np.ndarray) -> np.ndarray:
        """The predictions, as a tree would give them."""
        return score[:, None]

    def slopes(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of each row's log likelihood, and its expected curvature."""
        return y - score, np.ones(len(y))


@dataclass(frozen=True)
class Logit(Link):
    name: ClassVar[str] = "logit"
    scale_name: ClassVar[str] = "the log odds of the event"
    least_dispersion: float = 1
    event: int = 1

    def amounts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return 1.0 * (y == self.event), np.ones(len(y))

    def score_of(self, rate: float) -> float:
        return float(np.log(rate / (1 - rate)))

    def value(self, score: np.ndarray) -> np.ndarray:
        signs = [1, -1] if self.event else [-1, 1]
        return 1 / (1 + np.exp(np.multiply.outer(score, signs)))

    def slopes(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chance = 1 / (1 + np.exp(-score))
        return (y == self.event) - chance, chance * (1 - chance)


@dataclass(frozen=True)
class Log(Link):
    name: ClassVar[str] = "log"
    scale_name: ClassVar[str] = (
        "the logarithm of the prediction, which is the product of their factors"
    )
    power: float = 1

    def amounts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y[:, 1], y[:, 0]

    def score_of(self, rate: float) -> float:
        return float(np.log(max(rate, np.finfo(float).tiny)))

    def value(self, score: np.ndarray) -> np.ndarray:
        return np.exp(score)[:, None]

    def slopes(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        expected = y[:, 0] * np.exp(score)
        factor = 1 if self.power == 1 else np.exp((1 - self.power) * score)
        return (y[:, 1] - expected) * factor, expected * factor
