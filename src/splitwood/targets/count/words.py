"""Counts and their rates, in words."""

from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.count.deviance import EVENTS, EXPOSURE
from splitwood.targets.views import Nodes
from splitwood.targets.words import Bounds, Highlight, Words
from splitwood.wording import count, figure, quoted, rows, span

if TYPE_CHECKING:
    from splitwood.targets.count.target import Count


def events_text(events: float) -> str:
    return f"{count(events)} {'event' if count(events) == '1' else 'events'}"


def _rate_text(tree: Nodes, node: int) -> str:
    return figure(tree.stats[node, EVENTS] / tree.stats[node, EXPOSURE])


class CountWords(Words):
    target: "Count"

    amounts = amount_column = "events"

    @property
    def family(self) -> str:
        return "Poisson"

    @property
    def kind(self) -> str:
        return "counts"

    def amount_text(self, amount: float) -> str:
        return events_text(amount)

    @property
    def description(self) -> str:
        exposure = self.target.exposure
        return f"{self.kind}, with exposure {quoted(exposure)}" if exposure else self.kind

    @property
    def subject(self) -> str:
        exposure = self.target.exposure
        return f"{self.amounts} for each {f'unit of {quoted(exposure)}' if exposure else 'row'}"

    def node_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        own = {self.amount_column: tree.stats[:, EVENTS], "exposure": tree.stats[:, EXPOSURE]}
        return {"prediction": tree.value[:, 0], **own}

    def node_facts(self, tree: Nodes, node: int) -> list[str]:
        events, exposure = tree.stats[node, [EVENTS, EXPOSURE]]
        return [
            self.amount_text(events),
            *([f"exposure {figure(exposure)}"] if self.target.exposure else []),
        ]

    def node_summary(self, tree: Nodes, node: int) -> str:
        rate = f"{self.target.checks.noun} {_rate_text(tree, node)}"
        return ", ".join([rows(tree.weight[node]), *self.node_facts(tree, node), rate])

    def score_text(self, value: np.ndarray) -> str:
        return f"{self.target.checks.rate_name} {figure(value[0])}"

    def highlights(
        self, statistics: dict[str, float], confusion: list[list[float]], intervals: Bounds
    ) -> list[Highlight]:
        found = []
        for name, words, form, note in (
            ("concordance", "concordance", ".3f", "chance gives 0.5"),
            ("deviance_explained", "of the deviance explained", ".1%", "one rate for all gives 0"),
            (
                self.target.checks.deviance_name,
                f"mean {self.family} deviance",
                "#.4g",
                "less is better",
            ),
            ("actual_to_expected", f"actual over expected {self.amounts}", ".3f", "1 is right"),
        ):
            lead = f"95% interval {span(intervals[name])}; " if name in intervals else ""
            if name in statistics:
                found.append(Highlight(format(statistics[name], form), words, lead + note))
        return found
