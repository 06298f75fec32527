"""C4.5's rules: ordered, and chosen class by class for the shortest description of the data."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from splitwood.methods._rule_sets import Union, exception_bits
from splitwood.methods.rules.drafts import (
    Draft,
    Drafting,
    first_best,
    heaviest,
    log2_factorial,
    n_tests,
)
from splitwood.prune.pessimistic import Pessimism
from splitwood.tolerances import NEAR, NO_WEIGHT, ROUNDING
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.tree import Tree

WORST_RATE = 0.7
MOST_ENUMERATED = 10
THEORY_WEIGHT = 0.5  # Rules overlap, so their bits overstate what they say.


def c45_rules(tree: Tree, drafting: Drafting, pessimism: Pessimism, seed: int) -> Ruleset:
    @cache  # The paths of a tree share most of their conditions.
    def rate(cover: float, correct: float) -> float:
        return pessimism.upper_errors(cover, cover - correct) / cover if cover > NO_WEIGHT else 1.0

    def drop(draft: Draft, without: list[tuple[float, float]]) -> int | None:
        rates = [rate(*counts) for counts in without]
        if min(rates) <= rate(draft.cover, draft.correct) + ROUNDING or any(
            correct * draft.cover >= draft.correct * cover * (1 - NEAR)
            for cover, correct in without
        ):
            return first_best([1 - own for own in rates])
        return None

    k, rng = len(drafting.totals), np.random.default_rng(seed)
    useless = np.minimum(1 - (drafting.totals + 1) / (drafting.n + 2), WORST_RATE)
    drafts = [
        draft
        for draft in drafting.generalised(tree, tree.is_leaf, drop)
        if rate(draft.cover, draft.correct) < useless[draft.label]
    ]
    drafts.sort(key=lambda draft: round(rate(draft.cover, draft.correct), 9))
    by_class = [_choose([d for d in drafts if d.label == j], drafting, rng) for j in range(k)]
    ordered, uncovered = _order_classes([own for own in by_class if own], drafting)
    left = np.bincount(drafting.y, drafting.weight * uncovered, k) + drafting.totals / drafting.n
    default = int(heaviest(left))
    ordered = _without_harmful(ordered, default, drafting)
    rules = tuple(draft.as_rule(k, draft.label) for draft in ordered)
    return Ruleset(rules, True, left / left.sum(), drafting.totals)


def _rule_bits(drafts: Sequence[Draft], drafting: Drafting) -> np.ndarray:
    shares = np.array([bits for bits in drafting.value_bits.values() if bits > 0])
    shares /= shares.sum()
    input_bits, columns = -(shares * np.log2(shares)).sum(), drafting.sample.schema.columns

    def bits(draft: Draft) -> float:
        total, length = 0.0, sum(map(n_tests, draft.conditions))
        for condition in draft.conditions:
            column, value = columns[condition.input], drafting.value_bits[condition.input]
            is_subset = column.kind == "nominal" and len(condition.levels or ()) > 1
            total += n_tests(condition) * (
                input_bits + (len(column.levels or ()) if is_subset else value)
            )
        return total + math.log2(length) - log2_factorial(length)

    return np.array([bits(draft) for draft in drafts])


def _choose(drafts: list[Draft], drafting: Drafting, rng: np.random.Generator) -> list[Draft]:
    """The subset of one class's rules with the shortest description."""
    if not drafts:
        return []
    label, n = drafts[0].label, len(drafts)
    cover, bits = drafting.cover(drafts), THEORY_WEIGHT * _rule_bits(drafts, drafting)
    weights = np.stack([drafting.weight, drafting.weight * (drafting.y == label)])
    totals = drafting.n, drafting.totals[label]
    credit = THEORY_WEIGHT * np.array([log2_factorial(count) for count in range(n + 2)])
    if n <= MOST_ENUMERATED:
        subsets = np.arange(2**n)
        uses = (subsets[:, None] >> np.arange(n) & 1).astype(bool)
        pattern = np.bincount(
            cover.rows, np.repeat(1 << np.arange(n), np.diff(cover.rule_starts)), len(drafting.y)
        )
        patterns, position = np.unique(pattern.astype(int), return_inverse=True)
        hit = (subsets[:, None] & patterns) > 0
        covered, right = ((hit * np.bincount(position, w)).sum(axis=1) for w in weights)
        cost = (uses * bits).sum(axis=1) - credit[uses.sum(axis=1)]
        cost += [exception_bits(*totals, *own) for own in zip(covered, right, strict=True)]
        chosen = uses[cost.round(9).argmin()]
    else:
        by_row, starts = (
            weights.T.copy(),
            [rng.random(n) < share for share in np.linspace(0, 1, 11)],
        )

        def descend(used: np.ndarray) -> float:
            drafting.workers.advance()
            return round(Union(cover, by_row, used).descend(bits, credit, *totals), 6)

        chosen = starts[np.argmin(drafting.workers.map(descend, starts))]
    return [draft for draft, is_used in zip(drafts, chosen, strict=True) if is_used]


def _order_classes(groups: list[list[Draft]], drafting: Drafting) -> tuple[list[Draft], np.ndarray]:
    """Next comes the class with fewest false positives among the rows not yet covered."""
    rows_of = [np.flatnonzero(np.diff(drafting.cover(group).row_starts)) for group in groups]
    waiting, ordered, uncovered = list(range(len(groups))), [], np.ones(len(drafting.y), bool)

    def false_positives(g: int) -> float:
        rows = rows_of[g]
        is_false = uncovered[rows] & (drafting.y[rows] != groups[g][0].label)
        return round(drafting.weight[rows][is_false].sum(), 6)

    while waiting:
        waiting.remove(best := min(waiting, key=false_positives))
        ordered += groups[best]
        uncovered[rows_of[best]] = False
    return ordered, uncovered


def _without_harmful(ordered: list[Draft], default: int, drafting: Drafting) -> list[Draft]:
    """Drop, one at a time, the first rule whose rows would fare better under the next in line."""
    cover, kept = drafting.cover(ordered), list(range(len(ordered)))
    labels = np.array([*(draft.label for draft in ordered), default])
    while True:
        drafting.workers.advance()
        first, second = np.full((2, len(drafting.y)), len(ordered))
        for rule in reversed(kept):
            rows = cover.of(rule)
            second[rows], first[rows] = first[rows], rule
        helps = (labels[first] == drafting.y).astype(int) - (labels[second] == drafting.y)
        harmful = np.flatnonzero(np.bincount(first, drafting.weight * helps) < -NEAR)
        if not len(harmful):
            return [ordered[rule] for rule in kept]
        kept.remove(harmful[0])
