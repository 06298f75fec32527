"""A predictor is its members, each a tree or a ruleset, and a combiner of their predictions.

A lone member is a predictor itself, with no combiner.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splitwood.data.table import Table
from splitwood.targets.decisions import likeliest
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.sums import Sum
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

Member = Tree | Ruleset

ROWS_A_PART = 2**15  # So few that what is worked out for them stays in the cache.
ROWS_FOR_ALL = 2**12  # So few that their cells stay there for all members.


def ballots(probabilities: np.ndarray) -> np.ndarray:
    """A member gives its likeliest class that probability, and shares the rest among all."""
    choice, confidence = likeliest(probabilities)
    votes = np.repeat((1 - confidence[:, None]) / probabilities.shape[1], probabilities.shape[1], 1)
    votes[np.arange(len(votes)), choice] += confidence
    return votes


@dataclass(frozen=True, eq=False)
class Vote:
    class_scale: np.ndarray  # Undoes any weighting by costs that the members were grown with.

    def combine(self, values: Iterable[np.ndarray]) -> np.ndarray:
        votes = self.class_scale * sum(map(ballots, values))
        return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: tuple[Member, ...]
    combiner: Vote | Sum

    single_tree = crisp_tree = ruleset = None

    @property
    def trees(self) -> list[Tree]:
        return [member for member in self.members if isinstance(member, Tree)]

    @property
    def card(self) -> Sum | None:
        return self.combiner if isinstance(self.combiner, Sum) else None

    @property
    def nouns(self) -> tuple[str, str]:
        """What `n_leaves` counts."""
        return ("line", "lines") if self.card else self.members[0].nouns

    @property
    def n_leaves(self) -> int:
        """Of a sum, the lines of its card."""
        if self.card:
            return sum(m.n_leaves if len(m.tested_inputs()) < 2 else 1 for m in self.members)
        return sum(member.n_leaves for member in self.members)

    @cached_property
    def inputs(self) -> list[int]:
        return sorted({j for member in self.members for j in member.inputs})

    def score(self, table: Table, rows: np.ndarray | None = None) -> tuple[np.ndarray, None]:
        rows = np.arange(table.n_rows) if rows is None else rows
        parts = (rows[at : at + ROWS_FOR_ALL] for at in range(0, len(rows) or 1, ROWS_FOR_ALL))
        values = [
            self.combiner.combine(m.score(table, own)[0] for m in self.members) for own in parts
        ]
        return np.concatenate(values), None


Predictor = Member | Ensemble


def score_in_parts(
    predictor: Predictor, table: Table, rows: np.ndarray, workers: Workers
) -> np.ndarray:
    """The predictions for the rows, in parts that the threads take in turn."""
    value = np.empty((len(rows), predictor.score(table, rows[:0])[0].shape[1]))
    size = min(ROWS_A_PART, len(rows) // workers.n_threads + 1)

    def fill(at: int) -> None:
        value[at : at + size] = predictor.score(table, rows[at : at + size])[0]

    workers.map(fill, range(0, len(rows), size))
    return value
