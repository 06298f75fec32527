"""The Kaplan-Meier curves of a tree's nodes."""

from typing import NamedTuple

import numpy as np

from splitwood.errors import require
from splitwood.targets._passes import kaplan_meier
from splitwood.targets.survival.bands import Risk, risk_of
from splitwood.targets.survival.concordance import order_of_time
from splitwood.targets.views import Nodes
from splitwood.tolerances import NEAR, TINY

# A curve with more events than this keeps a step for each such part of its fall, and the median.
BANDS = 100
MOST_STEPS = BANDS + 4

Step = tuple[float, float]


class Curves(NamedTuple):
    """Steps are pairs of a time and the survival from then on; a curve's last ends follow-up."""

    starts: np.ndarray  # By node, with the end of the last.
    steps: np.ndarray
    risk: Risk | None = None  # Older files lack it.

    @staticmethod
    def of(
        tree: Nodes, leaf: np.ndarray, time: np.ndarray, event: np.ndarray, weight: np.ndarray
    ) -> "Curves":
        """From an entry for each leaf that each row reaches."""
        order = order_of_time(time, event)
        rows = leaf[order], time[order], weight[order], event[order]
        total, n_events = (tree.up(np.bincount(leaf, w, len(tree))) for w in (weight, event))
        room = np.minimum(n_events + 1, MOST_STEPS).astype(np.int64)
        start, steps = room.cumsum() - room, np.empty((room.sum(), 2))
        # The first pass only finds how far each curve falls.
        sizes = kaplan_meier(tree.parent, *rows, total, np.full(len(tree), np.inf), start, steps)
        band = np.where(n_events > BANDS, (1 - steps[start + sizes - 1, 1]) / BANDS, 0)
        sizes = kaplan_meier(tree.parent, *rows, total, band.clip(TINY), start, steps)
        is_used = np.arange(len(steps)) < (start + sizes).repeat(room)
        starts, steps = np.append(0, sizes.cumsum()), steps[is_used]
        return Curves(starts, steps, risk_of(tree, *rows, np.split(steps[:, 0], starts[1:-1])))

    @staticmethod
    def restored(curves: list[list[Step]]) -> "Curves":
        require(all(0 < len(own) <= MOST_STEPS for own in curves), "a survival curve is malformed")
        found = Curves(np.cumsum([0, *map(len, curves)]), np.concatenate(curves))
        changes = np.delete(np.diff(found.steps, axis=0), found.starts[1:-1] - 1, axis=0)
        require(
            found.steps.min() >= 0
            and found.steps[:, 1].max() <= 1
            and (changes * [1, -1] >= 0).all(),
            "a survival curve is malformed",
        )
        return found

    def of_node(self, node: int) -> np.ndarray:
        return self.steps[self.starts[node] : self.starts[node + 1]]

    def only(self, is_kept: np.ndarray) -> "Curves":
        sizes = np.diff(self.starts)
        of_steps = is_kept.repeat(sizes)
        risk = self.risk and self.risk.only(is_kept, of_steps)
        return Curves(np.append(0, sizes[is_kept].cumsum()), self.steps[of_steps], risk)

    def at(self, times: np.ndarray) -> np.ndarray:
        """By node and time. Beyond its follow-up, a curve keeps its last value."""
        curves = np.split(self.steps, self.starts[1:-1])
        return np.array(
            [np.append(1, own[:, 1])[own[:, 0].searchsorted(times, "right")] for own in curves]
        )

    def median(self, node: int) -> float:
        """The first time at which survival is a half or less; NaN if it never is."""
        time, survival = self.of_node(node).T
        return float(np.append(time[survival <= 0.5 + NEAR], np.nan)[0])
