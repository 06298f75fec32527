"""How much less some test rows tell because they come in groups, such as a shop's customers."""

from dataclasses import dataclass

import numpy as np

from splitwood.data.dependence import merged_by_key
from splitwood.targets.outcomes import Outcomes
from splitwood.tolerances import TINY


@dataclass(frozen=True)
class Clusters:
    keys: np.ndarray
    sums: np.ndarray  # By group and arm, those of w, we, ww, wwe and wwee: weight and error.

    @staticmethod
    def of(outcomes: Outcomes, keys: np.ndarray) -> "Clusters":
        (e, is_second), w = outcomes.target.checks.errors(outcomes), outcomes.weight
        terms = np.column_stack([w, w * e, w * w, w * w * e, (w * e) ** 2])
        by_arm = [terms * own[:, None] for own in (~is_second, is_second)]
        return Clusters(*merged_by_key(keys, np.hstack(by_arm)))

    def __add__(self, other: "Clusters") -> "Clusters":
        both = np.append(self.keys, other.keys), np.vstack([self.sums, other.sums])
        return Clusters(*merged_by_key(*both))

    @property
    def design_effect(self) -> float:
        """The cluster-robust variance of the mean error, over that of independent rows. With two
        arms, the mean is that of the second less that of the first."""
        w, we, ww, wwe, wwee = self.sums.reshape(-1, 2, 5).transpose(2, 0, 1)
        if (n := len(self.keys)) < 2:
            return 1
        total = w.sum(axis=0).clip(TINY)
        mean, factor = we.sum(axis=0) / total, np.where(w.any(axis=0), [-1, 1] / total, 0)
        together = (((we - mean * w) @ factor) ** 2).sum() * n / (n - 1)
        apart = (wwee - mean * (2 * wwe - mean * ww)).sum(axis=0) @ factor**2
        return max(float(together / max(apart, TINY)), 1)
