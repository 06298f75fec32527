"""Checks of rates."""

import math
from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.checks import USUAL_TAIL, Band, Checks, Rates
from splitwood.targets.count.deviance import (
    EVENTS,
    EXPOSURE,
    SQUARED_EVENTS,
    deviance,
    own_deviance,
    rate_of,
    squared_residuals,
)
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting, Totals, ratio
from splitwood.targets.views import Nodes

if TYPE_CHECKING:
    from splitwood.targets.words import Bounds

ROW = ("exposure", "events", "logs")


class CountChecks(Checks):
    rate_name = "rate"
    least_rate = 0
    share_name = "share_of_events"
    main_statistics: tuple[str, ...] = ("poisson_deviance", "deviance_explained")
    skill_name = "deviance_explained"
    noun = "rate"
    deviance_name = "poisson_deviance"

    def deviance_base(self, exposure: float) -> float:
        """What the mean deviance of a row with this exposure is divided by."""
        return 1

    @property
    def title(self) -> str:
        return self.noun.capitalize()

    @property
    def subject(self) -> str:
        return f"the {self.noun}"

    @property
    def caption(self) -> str:
        return self.rate_name

    @property
    def score_name(self) -> str:
        return f"the predicted {self.noun}"

    @property
    def base_name(self) -> str:
        return "exposure" if self.target.exposure else "rows"

    def amount(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.y[:, 1]

    def base(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.y[:, 0]

    def quantities(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        y, rate = outcomes.y, outcomes.value[:, 0]
        loss = deviance(np.column_stack([outcomes.weight, y[:, :3]]), rate, self.target.power)
        own = {"deviance": loss, "expected": rate * y[:, 0], "residual": y[:, 1] - rate * y[:, 0]}
        return own | dict(zip(ROW, y.T, strict=False))

    def statistics(self, totals: Totals) -> dict[str, float]:
        means = {name: moments.mean() for name, moments in totals.moments.items()}
        sums = np.array([1, *(means[name] for name in ROW)])
        return self.of_means(sums, means["deviance"], means["expected"])

    def of_means(self, sums: np.ndarray, loss: float, expected: float) -> dict[str, float]:
        """From the rows' sums, deviance and expected events, all per row."""
        found = {self.deviance_name: float(loss / self.deviance_base(sums[EXPOSURE]))}
        if of_one_rate := own_deviance(sums[None], self.target.power).item():
            found["deviance_explained"] = float(1 - loss / of_one_rate)
        if expected:
            found["actual_to_expected"] = float(sums[EVENTS] / expected)
        return found

    def intervals(self, totals: Totals, counting: Counting) -> "Bounds":
        moments = totals.moments
        expected = moments["expected"].mean() or math.nan
        low, high = (1 + end / expected for end in moments["residual"].interval(counting))
        least, most = moments["deviance"].interval(counting)
        base = self.deviance_base(moments["exposure"].mean())
        return {
            self.deviance_name: (least / base, most / base),
            "actual_to_expected": (max(low, 0), high),
        }

    def event_size(self, rate: np.ndarray, variance: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """By node, the amount that varies as one Poisson event does."""
        return np.fmax(ratio(variance, sums[:, EVENTS]), 1)

    def band_rates(
        self, band: Band, as_sampled: Band, rows: np.ndarray, tail: float, usual: np.ndarray
    ) -> Rates:
        """Rows with few events tell little of their size, so it is at least that in training."""
        least = self.event_size(rate_of(usual), squared_residuals(usual), usual)
        size = np.fmax(ratio(band.squares, np.maximum(band.amount, band.expected)), least)
        return _garwood(np.column_stack(band[:3]), size, rows, tail)

    def unit(self, score: np.ndarray, statistics: dict[str, float]) -> np.ndarray:
        return score

    def at_least_as_spread(self, sums: np.ndarray, usual: np.ndarray) -> np.ndarray:
        least = ratio(squared_residuals(usual), usual[:, EVENTS]) * sums[:, EVENTS]
        raised = sums.copy()
        raised[:, SQUARED_EVENTS] += np.fmax(least - squared_residuals(sums), 0)
        return raised

    def total_columns(self, base: np.ndarray, amount: np.ndarray) -> dict[str, np.ndarray]:
        words = self.target.words  # Survival times are rescaled to the events that they expect.
        name = "expected_events" if self.rate_name == "hazard" else "exposure"
        return ({} if self.base_name == "rows" else {name: base}) | {words.amount_column: amount}

    def with_parents_spread(self, sums: np.ndarray, tree: Nodes) -> np.ndarray:
        return sums

    def rates(
        self, value: np.ndarray, sums: np.ndarray, rows: np.ndarray, tail: float | None = None
    ) -> Rates:
        variance = squared_residuals(sums) * ratio(rows, rows - 1)
        size = self.event_size(value[:, 0], variance, sums)
        return _garwood(sums, size, rows, tail or USUAL_TAIL)


def _garwood(sums: np.ndarray, size: np.ndarray, rows: np.ndarray, tail: float) -> Rates:
    """Garwood's (1936) exact interval, with the events counted in units of their dispersion."""
    from scipy.special import gammaincinv

    weight, exposure, events = sums[:, :3].T
    unit = size * ratio(weight, rows)
    n, scale = ratio(events, unit), ratio(unit, exposure)
    low, high = np.where(n == 0, 0, gammaincinv(n, tail)), gammaincinv(n + 1, 1 - tail)
    overall = np.full(len(sums), ratio(events[0], exposure[0]))
    return Rates(weight, exposure, events, overall, low * scale, high * scale)
