"""The columns that scoring gives. `score` works them out, and the exports write them as code."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from splitwood.columns.column import Label, show_label
from splitwood.targets.decisions import Actions, Decisions
from splitwood.targets.policy import Policy, grades_of
from splitwood.targets.views import Columns

# Formats have their own names for some outputs. One of the role "other" keeps its name.
Role = Literal["prediction", "probability", "decision", "profit", "loss", "leaf", "node", "other"]


@dataclass(frozen=True, kw_only=True)
class Output:
    """A further subclass that `reads` nothing is exported as a table by leaf, if that is exact."""

    name: str
    role: Role = "other"
    labels: tuple[Label, ...] = ()  # With these, a value is a position among them; -1 is missing.
    of: Label | None = None  # The class of a probability.

    @property
    def reads(self) -> list[str]:
        """The columns of the row that it depends on, beside the predictor's values."""
        return []

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        """For each row of the predictor's values."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Entry(Output):
    """One of the predictor's values, perhaps times a column such as an exposure."""

    position: int = 0
    times: str | None = None

    @property
    def reads(self) -> list[str]:
        return [] if self.times is None else [self.times]

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        if self.times is None or table is None:
            return value[:, self.position]
        return value[:, self.position] * table.numbers(self.times)


@dataclass(frozen=True, kw_only=True)
class LeastLoss(Output):
    """The label of least expected loss."""

    decisions: Decisions

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        return self.decisions.choose(value)


@dataclass(frozen=True, kw_only=True)
class BestAction(Output):
    """With labels, the best action; without, its expected amount."""

    actions: Actions

    @property
    def reads(self) -> list[str]:
        return self.actions.columns

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        actions = self.actions
        costs = actions.costs_of(table, np.arange(len(value))) if table else actions.costs[None]
        best, expected = actions.choose(value, costs)
        return best if self.labels else expected


@dataclass(frozen=True, kw_only=True)
class Grade(Output):
    """From 1, for the lowest scores."""

    position: int
    bounds: tuple[float, ...]

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        return grades_of(value[:, self.position], self.bounds) + 1


@dataclass(frozen=True, kw_only=True)
class Overridden(Output):
    """1 in a leaf that was set by hand, and else 0."""

    policy: Policy

    def compute(self, value: np.ndarray, table: Columns | None = None) -> np.ndarray:
        return self.policy.is_overridden(value).astype(np.int64)


def policy_outputs(policy: Policy | None, position: int) -> Iterator[Output]:
    """`position` is that of the score among the predictor's values."""
    if policy and policy.bounds:
        yield Grade(name="grade", position=position, bounds=policy.bounds)
    if policy and policy.overrides:
        yield Overridden(name="overridden", policy=policy)


def class_outputs(classes: tuple[Label, ...], decisions: Decisions) -> list[Output]:
    outputs: list[Output] = [
        LeastLoss(name="prediction", role="prediction", labels=classes, decisions=decisions)
    ]
    for j, label in enumerate(classes):
        name = f"probability_{show_label(label)}"
        outputs.append(Entry(name=name, role="probability", of=label, position=j))
    if actions := decisions.actions:
        role: Role = "loss" if actions.kind == "loss" else "profit"
        outputs += [
            BestAction(name="decision", role="decision", labels=actions.names, actions=actions),
            BestAction(name=f"expected_{role}", role=role, actions=actions),
        ]
    return outputs
