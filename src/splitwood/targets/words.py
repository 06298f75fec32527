"""How a kind of target's nodes and statistics are put in words and tables."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.targets.policy import BY_HAND, Policy
from splitwood.targets.views import Nodes
from splitwood.wording import figure

Bounds = dict[str, tuple[float, float]]


class Highlight(NamedTuple):
    """A figure that leads a report."""

    value: str
    name: str
    note: str = ""


class Words:
    def __init__(self, target: Any) -> None:
        self.target = target

    @property
    def description(self) -> str:
        return self.target.task

    @property
    def subject(self) -> str:
        """What a model predicts, to follow the word "predicts"."""
        raise NotImplementedError

    def terms(self) -> list[str]:
        """A line for each of priors, costs and decisions."""
        return []

    def conclusions(self, tree: Nodes) -> list[str]:
        """A line for each thing that follows from the whole tree."""
        return []

    def node_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        """The target's part of the tables of nodes and leaves."""
        raise NotImplementedError

    def rule_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        """By node, the target's part of the table of rules."""
        return {}

    def node_facts(self, tree: Nodes, node: int) -> list[str]:
        """What a node's rows show beside their number and their rate."""
        return []

    def node_summary(self, tree: Nodes, node: int) -> str:
        raise NotImplementedError

    def score_text(self, value: np.ndarray) -> str:
        """One prediction, as the figure that leads a leaf."""
        return figure(value[0])

    def observed_texts(self, tree: Nodes, node: int) -> list[str]:
        """What a node's rows show, unless its score says the same."""
        own = figure(tree.raw_value[node, 0])
        return [] if own == figure(tree.value[node, 0]) else [f"observed {own}"]

    def verdicts(self, value: np.ndarray) -> list[str]:
        """For each prediction, the class or the decision; nothing if it is itself the verdict."""
        return [BY_HAND if own else "" for own in self._are_overridden(value)]

    def _are_overridden(self, value: np.ndarray) -> np.ndarray:
        return (self.target.policy or Policy()).is_overridden(value)

    def _marked(self, texts: list[str], value: np.ndarray) -> list[str]:
        both = zip(texts, self._are_overridden(value), strict=True)
        return [f"{text} ({BY_HAND})" if is_own else text for text, is_own in both]

    def bars_key(self, tree: Nodes) -> str:
        low, high = figure(tree.value.min()), figure(tree.value.max())
        return "" if low == high else f"Bars run from {low} to {high}."

    def bars(self, tree: Nodes) -> np.ndarray:
        """By node, the shares into which a picture divides its bar."""
        share = (tree.value - tree.value.min()) / (np.ptp(tree.value) or 1)
        return np.column_stack([share, 1 - share])

    def prediction_texts(self, value: np.ndarray, digits: int = 6) -> list[str]:
        return self._marked([figure(number, digits) for number in value[:, 0]], value)

    def highlights(
        self, statistics: dict[str, float], confusion: list[list[float]], intervals: Bounds
    ) -> list[Highlight]:
        raise NotImplementedError
