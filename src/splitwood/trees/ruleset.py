"""Rules as frozen data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from splitwood.columns.series import cells_at
from splitwood.data.table import Table
from splitwood.trees.conditions import Condition
from splitwood.trees.splits import PRIMARY

MOST_CACHED_CELLS = 25_000_000


@dataclass(frozen=True, eq=False)
class Rule:
    """A row without one of the inputs does not meet the conditions."""

    conditions: tuple[Condition, ...]
    label: int
    cover: float  # The training weight that meets the conditions.
    correct: float
    vote: np.ndarray  # What the rule adds to each class's score.

    @property
    def confidence(self) -> float:
        return (self.correct + 1) / (self.cover + 2)


def meeting(rules: Iterable[Rule], table: Table, rows: np.ndarray) -> Iterator[np.ndarray]:
    """For each rule, a mask of the `rows` that meet all its conditions."""
    n_cached = MOST_CACHED_CELLS // (len(rows) + 1)
    values = lru_cache(n_cached)(lambda j: cells_at(table.columns[j], rows))
    for rule in rules:
        met = np.ones(len(rows), bool)
        for condition in rule.conditions:
            met &= condition.holds(values(condition.input))
        yield met


@dataclass(frozen=True, eq=False)
class Ruleset:
    """A row's probabilities are the votes of the rules that fire, scaled to sum to 1."""

    rules: tuple[Rule, ...]
    ordered: bool  # Only the first rule that a row meets fires.
    default: np.ndarray  # The probabilities of a row that meets none.
    class_totals: np.ndarray  # Of the training rows.

    single_tree = crisp_tree = combiner = card = None
    nouns = "rule", "rules"

    @property
    def members(self) -> tuple["Ruleset"]:
        return (self,)

    @property
    def ruleset(self) -> "Ruleset":
        return self

    @property
    def n_leaves(self) -> int:
        return len(self.rules)

    @cached_property
    def inputs(self) -> list[int]:
        return sorted({condition.input for rule in self.rules for condition in rule.conditions})

    def lift(self, rule: Rule) -> float:
        return float(rule.confidence * self.class_totals.sum() / self.class_totals[rule.label])

    def firing(self, table: Table, rows: np.ndarray) -> Iterator[np.ndarray]:
        """For each rule, the positions in `rows` for which it fires."""
        waiting = np.ones(len(rows), bool)
        for met in meeting(self.rules, table, rows):
            yield (fired := np.flatnonzero(met & waiting))
            waiting[fired] = not self.ordered

    def score(self, table: Table, rows: np.ndarray | None = None) -> tuple[np.ndarray, None]:
        rows = np.arange(table.n_rows) if rows is None else rows
        votes = np.zeros((len(rows), len(self.default)))
        for rule, fired in zip(self.rules, self.firing(table, rows), strict=True):
            votes[fired] += rule.vote
        votes[~votes.any(axis=1)] = self.default
        return votes / votes.sum(axis=1, keepdims=True), None

    def squares_removed(self, n_inputs: int) -> np.ndarray:
        """A rule's inputs share the fall that its class's indicator has on the rows it covers."""
        falls, shares = np.zeros(n_inputs), self.class_totals / self.class_totals.sum()
        for rule in self.rules:
            fall = (rule.correct - rule.cover * shares[rule.label]) ** 2 / (rule.cover or 1)
            falls[[condition.input for condition in rule.conditions]] += fall / len(rule.conditions)
        return falls

    def tested_inputs(self, role: int = PRIMARY) -> list[int]:
        """The input of each condition. They all count as primary."""
        return [c.input for rule in self.rules for c in rule.conditions] if role == PRIMARY else []

    def tests_met(self, table: Table, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Inputs, each with an index of those of `rows` that meet a test of it."""
        for rule, fired in zip(self.rules, self.firing(table, rows), strict=True):
            yield from ((condition.input, fired) for condition in rule.conditions)
