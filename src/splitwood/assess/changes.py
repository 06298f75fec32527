"""The one rule by which new rows are judged: a change must be beyond chance, and must matter.

Each test gets a share of one chance of a false alarm (Bonferroni's rule).
"""

from typing import Any, NamedTuple

import numpy as np

FALSE_ALARMS = 0.05  # The chance that any verdict is raised when nothing has changed.
# Each of the four verdicts spends half its share on all the rows, and half on their groups.
CHANCE = FALSE_ALARMS / 4 / 2
MODERATE, LARGE = 0.1, 0.25  # The sizes that matter.
LEVELS = ("none", "too few rows", "moderate", "large")
RAISED = LEVELS[2:]


class Change(NamedTuple):
    """One figure, or an array of them, in units in which `MODERATE` and `LARGE` apply."""

    size: Any
    by_chance: Any  # The size that chance alone seldom passes; NaN if that is unknown.

    @property
    def is_raised(self) -> Any:
        return (self.size >= MODERATE) & (self.size > self.by_chance)

    @property
    def level(self) -> str:
        if self.is_raised:
            return "moderate" if self.size < LARGE else "large"
        return "too few rows" if self.size >= MODERATE else "none"

    @property
    def is_clear(self) -> bool:
        """Whether the rows settle it: the change is a finding, or is small and unlikely to be
        large. Half of the margin for a false alarm is about the usual one-sided 95% margin."""
        is_small = self.size < MODERATE and max(self.size, 0) + self.by_chance / 2 < LARGE
        return bool(self.is_raised or is_small)

    def at(self, entry: int) -> "Change":
        return Change(float(self.size[entry]), float(self.by_chance[entry]))


def margin_towards(value: Any, estimate: Any, low: Any, high: Any) -> Any:
    """How far an estimate's interval reaches on the side of a value."""
    return np.where(value > estimate, high - estimate, estimate - low)
