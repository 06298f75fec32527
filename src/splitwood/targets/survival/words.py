"""Hazards and survival times, in words."""

import math
from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.count.deviance import EVENTS, EXPOSURE
from splitwood.targets.count.words import CountWords, events_text
from splitwood.targets.survival.bands import SECONDS, unit_of
from splitwood.targets.views import Nodes
from splitwood.wording import figure, quoted

if TYPE_CHECKING:
    from splitwood.targets.survival.target import Survival


def _median(tree: Nodes, node: int) -> float:
    return tree.curves.median(node) if tree.curves else math.nan


class SurvivalWords(CountWords):
    target: "Survival"

    @property
    def description(self) -> str:
        return f"time to the event {self._event}"

    @property
    def _event(self) -> str:
        return f"{quoted(self.target.observed)} = {quoted(self.target.marks[0])}"

    @property
    def subject(self) -> str:
        return f"the hazard of {self._event}, relative to all rows"

    def node_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        return {
            "prediction": tree.value[:, 0],
            "events": tree.stats[:, EVENTS],
            "expected_events": tree.stats[:, EXPOSURE],
            "median_survival": np.array([_median(tree, node) for node in range(len(tree))]),
        }

    def _time_text(self, time: float) -> str:
        if not self.target.is_duration:
            return figure(time)
        unit = unit_of(time)
        return f"{figure(time / SECONDS[unit])} {unit}"

    def node_facts(self, tree: Nodes, node: int) -> list[str]:
        median = _median(tree, node)
        text = "not reached" if math.isnan(median) else self._time_text(median)
        return [events_text(tree.stats[node, EVENTS]), f"median {text}"]
