"""C5.0's rules: unordered, and chosen together for how they vote."""

import math
from functools import cache

import numpy as np

from splitwood.methods._rule_sets import Ballot
from splitwood.methods.rules.drafts import (
    Cover,
    Draft,
    Drafting,
    first_best,
    heaviest,
    log2_factorial,
    n_tests,
)
from splitwood.prune.pessimistic import training_errors
from splitwood.tolerances import NEAR, NO_WEIGHT, ROUNDING
from splitwood.trees.conditions import Condition
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.tree import Tree

THEORY_WEIGHT = 0.23
LEAST_LIFT = 0.95


def c50_rules(tree: Tree, drafting: Drafting, min_leaf: float) -> Ruleset:
    k, worth = len(drafting.totals), _Worth(drafting)
    drafts = [
        draft
        for draft in drafting.generalised(tree, np.ones(len(tree), bool), worth.drop)
        if worth.pays(draft)
        and draft.confidence + ROUNDING >= LEAST_LIFT * drafting.totals[draft.label] / drafting.n
    ]
    drafts.sort(key=lambda draft: (draft.label, -draft.thousandths, -round(draft.cover, 6)))
    cover = drafting.cover(drafts)
    used = _first_cover(drafts, cover, drafting, min_leaf)
    if used.any():
        rate = (training_errors(tree)[tree.is_leaf].sum() + k - 1) / (drafting.n + k)
        error_bits = math.log2((k - 1) * (1 - rate) / rate)
        _climb(used, drafts, cover, drafting, np.array([*map(worth.bits, drafts)]), error_bits)

    uncovered = np.ones(len(drafting.y), bool)
    uncovered[cover.rows[used.repeat(np.diff(cover.rule_starts))]] = False
    left = np.bincount(drafting.y, drafting.weight * uncovered, k)
    default = (left + 1) / (left.sum() + 2) + drafting.totals / drafting.n
    rules = [drafts[r].as_rule(k, int(heaviest(default))) for r in np.flatnonzero(used)]
    return Ruleset(tuple(rules), False, default / default.sum(), drafting.totals)


class _Worth:
    """A rule must tell more about its class than it takes to state."""

    def __init__(self, drafting: Drafting) -> None:
        self.drafting, self.totals = drafting, drafting.totals.tolist()
        self.condition_bits = cache(self._condition_bits)

    def _condition_bits(self, condition: Condition) -> float:
        column = self.drafting.sample.schema.columns[condition.input]
        value_bits = self.drafting.value_bits
        value = value_bits[condition.input]
        if column.kind == "nominal":
            value = math.log2(math.comb(len(column.levels or ()), len(condition.levels or ())))
        return n_tests(condition) * (math.log2(len(value_bits)) + value)

    def bits(self, draft: Draft) -> float:
        return sum(map(self.condition_bits, draft.conditions))

    def pays(self, draft: Draft) -> bool:
        n, n_class = self.drafting.n, self.totals[draft.label]
        rest = _information(n - draft.cover, n_class - draft.correct)
        gain = _information(n, n_class) - _information(draft.cover, draft.correct) - rest
        return THEORY_WEIGHT * self.bits(draft) <= gain + NEAR

    def drop(self, draft: Draft, without: list[tuple[float, float]]) -> int | None:
        confidences = [(correct + 1) / (cover + 2) for cover, correct in without]
        is_no_worse = max(confidences) >= draft.confidence - ROUNDING
        if len(without) > 1 and (is_no_worse or not self.pays(draft)):
            return first_best(confidences)
        return None


def _information(n: float, part: float) -> float:
    return -sum(size * math.log2(size / n) for size in (part, n - part) if size > NEAR)


def _first_cover(
    drafts: list[Draft], cover: Cover, drafting: Drafting, margin: float
) -> np.ndarray:
    """For each class, surest first: the rules that add more right rows than wrong by a margin."""
    used, label = np.zeros(len(drafts), bool), -1
    for r, draft in enumerate(drafts):
        if draft.label != label:
            label = draft.label
            unclaimed = np.where(drafting.y == label, drafting.weight, -drafting.weight)
        if unclaimed[cover.of(r)].sum() >= margin - NO_WEIGHT:
            used[r], unclaimed[cover.of(r)] = True, 0
    return used


def _climb(
    used: np.ndarray,
    drafts: list[Draft],
    cover: Cover,
    drafting: Drafting,
    bits: np.ndarray,
    error_bits: float,
) -> None:
    """Add or drop single rules while that shortens the description, but end with no more rules."""
    labels = np.array([draft.label for draft in drafts], np.int32)
    votes = [draft.thousandths for draft in drafts]
    ballot = Ballot(cover, drafting.weight, drafting.y, labels, votes, len(drafting.totals))
    ballot.start(np.flatnonzero(used))
    most, may_add = used.sum(), True
    while True:
        drafting.workers.advance()
        n = int(used.sum())
        credit = log2_factorial(n) - np.where(
            used, log2_factorial(max(n - 1, 0)), log2_factorial(n + 1)
        )
        change = (
            THEORY_WEIGHT * (np.where(used, -bits, bits) + credit) + error_bits * ballot.changes
        )
        change = np.where(used | may_add, change.round(6), np.inf)
        if change.min() >= 0 and n <= most:
            return
        if change.min() >= 0 and may_add:
            may_add = False
            continue
        rule = int(change.argmin())
        used[rule] ^= True
        ballot.toggle(rule)
