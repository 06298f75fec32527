"""What both kinds of rule induction start from: a tree's paths, and the rows that they cover."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from splitwood.columns.series import cells_at
from splitwood.data.dataset import Sample
from splitwood.methods._rule_sets import Conjunction, as_set, rows_outside, rules_by_row
from splitwood.tolerances import NEAR
from splitwood.trees.conditions import Condition, branch_conditions
from splitwood.trees.ruleset import Rule
from splitwood.trees.splits import starts_of
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

MOST_CACHED_BYTES = 200_000_000
# What a rule's confidence leaves is shared among the classes, up to this limit.
MOST_DOUBT = 1.0
TIE_BREAK = 1e-7  # Added to the default class's vote, so that it wins ties.


class Draft(NamedTuple):
    conditions: tuple[Condition, ...]
    label: int
    cover: float
    correct: float

    @property
    def confidence(self) -> float:
        return (self.correct + 1) / (self.cover + 2)

    @property
    def thousandths(self) -> int:
        """The rounded confidence. Values such as 9/16 lie on a tie, which float error must not
        break."""
        return round(round(1000 * self.confidence, 6))

    def as_rule(self, n_classes: int, default: int) -> Rule:
        """Its vote is its confidence for its class, plus an equal amount for every class. That
        cannot change who wins, and makes the confidence the probability when it fires alone."""
        confidence = self.thousandths / 1000
        doubt = (
            confidence * (1 - min(self.confidence, 0.9995)) / max(n_classes * confidence - 1, NEAR)
        )
        vote = np.full(n_classes, min(doubt, MOST_DOUBT))
        vote[self.label] += confidence
        vote[default] += TIE_BREAK
        return Rule(*self, vote)


# Given a draft, and the cover and correct weight that it would have without each condition: the
# position of the one to drop, or None.
Dropper = Callable[[Draft, list[tuple[float, float]]], int | None]


class Cover(NamedTuple):
    """Which rows each rule covers, and which rules cover each row, end to end."""

    rows: np.ndarray
    rule_starts: np.ndarray
    rules: np.ndarray
    row_starts: np.ndarray

    def of(self, rule: int) -> np.ndarray:
        return self.rows[self.rule_starts[rule] : self.rule_starts[rule + 1]]


@dataclass
class Drafting:
    """The training rows, numbered from 0, and the conditions that they fail."""

    sample: Sample
    workers: Workers

    def __post_init__(self) -> None:
        rows = self.sample.rows
        self.y, self.weight = self.sample.y[rows], self.sample.weight[rows]
        self.totals, self.n = self.sample.class_totals(), float(self.weight.sum())
        self.n_words = len(as_set(self.y > 0))
        self.values = lru_cache(MOST_CACHED_BYTES // (8 * len(rows)) + 1)(self._values)
        self.failing = lru_cache(MOST_CACHED_BYTES // (8 * self.n_words) + 1)(self._failing)

    def _values(self, input: int) -> np.ndarray:
        return cells_at(self.sample.table.columns[input], self.sample.rows)

    def _failing(self, condition: Condition) -> np.ndarray:
        return as_set(~condition.holds(self.values(condition.input)))

    @cached_property
    def value_bits(self) -> dict[int, float]:
        """By input: the bits that it takes to name one of its levels or cuts."""
        bits = {}
        for j in self.sample.table.inputs:
            known = ~np.isnan(self.values(j))
            _, position = np.unique(self.values(j)[known], return_inverse=True)
            shares = np.bincount(position, self.weight[known]) / (self.weight[known].sum() or 1)
            if self.sample.schema.columns[j].kind == "nominal":
                bits[j] = float(-(shares * np.log2(shares)).sum())
            else:
                bits[j] = 1 + math.log2(max(len(shares), 1)) / 2
        return bits

    def generalised(self, tree: Tree, nodes: np.ndarray, drop: Dropper) -> Iterator[Draft]:
        """The path to each node in the mask, less the conditions that `drop` picks; no repeats."""
        fails = np.empty((tree.depth[-1] + 1, self.n_words), np.uint64)
        conjunction, columns = Conjunction(self.weight, self.y, fails), self.sample.schema.columns
        own: dict[int, Condition] = {}
        path: list[Condition] = []
        seen, labels = set(), heaviest(tree.stats).tolist()
        for node in tree.preorder[tree.weight[tree.preorder] > 0].tolist():
            self.workers.advance()
            if not tree.is_leaf[node]:
                split = int(tree.first_split[node])
                branches = branch_conditions(
                    tree.splits, split, columns[tree.splits["input"][split]]
                )
                own.update(zip(tree.children(node), branches, strict=True))
            if not node:
                continue
            path[tree.depth[node] - 1 :] = [own.pop(node)]
            fails[len(path) - 1] = self.failing(path[-1])
            if nodes[node]:
                draft = _generalise(conjunction, path, labels[node], drop)
                if (
                    draft.conditions
                    and (key := (frozenset(draft.conditions), draft.label)) not in seen
                ):
                    seen.add(key)
                    yield draft

    def cover(self, drafts: Sequence[Draft]) -> Cover:
        lists = [rows_outside([*map(self.failing, d.conditions)], len(self.y)) for d in drafts]
        starts = starts_of(np.array([*map(len, lists), 0]))
        rows = np.concatenate([*lists, np.zeros(0, np.int32)])
        return Cover(rows, starts, *rules_by_row(rows, starts, len(self.y)))


def _generalise(
    conjunction: Conjunction, path: list[Condition], label: int, drop: Dropper
) -> Draft:
    kept = list(range(len(path)))
    conjunction.start(label)
    *admitted, (cover, correct) = conjunction.weigh(kept)
    while kept:
        without = [(cover + more, correct + right) for more, right in admitted]
        dropped = drop(Draft(tuple(path[i] for i in kept), label, cover, correct), without)
        if dropped is None:
            break
        cover, correct = without[dropped]
        del kept[dropped]
        admitted = conjunction.weigh(kept)[:-1]
    merged: dict[int, Condition] = {}
    for condition in (path[i] for i in kept):
        earlier = merged.get(condition.input)
        merged[condition.input] = earlier & condition if earlier else condition
    return Draft(tuple(merged.values()), label, cover, correct)


def heaviest(weights: np.ndarray) -> np.ndarray:
    """Along the last axis, the first that is largest but for rounding."""
    return np.argmax(weights >= weights.max(axis=-1, keepdims=True) * (1 - NEAR), axis=-1)


def first_best(scores: list[float]) -> int:
    """`heaviest` for a short list, on which NumPy takes five times as long."""
    bar = (best := max(scores)) - abs(best) * NEAR
    return next(i for i, score in enumerate(scores) if score >= bar)


def log2_factorial(n: float) -> float:
    return math.lgamma(n + 1) / math.log(2)


def n_tests(condition: Condition) -> int:
    """A range with two ends is two tests."""
    return 1 + (condition.levels is None and math.isfinite(condition.low - condition.high))
