"""Rulesets and ensembles as they stand in a model file."""

import math
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from splitwood.data.schema import Schema
from splitwood.errors import require
from splitwood.model.stored_tree import (
    Index,
    Inputs,
    Positive,
    Stored,
    StoredTree,
    restore_tree,
    store_tree,
)
from splitwood.trees.conditions import Condition, Missing
from splitwood.trees.ensemble import Ensemble, Member, Predictor, Vote
from splitwood.trees.ruleset import Rule, Ruleset
from splitwood.trees.sums import AMOUNT, DEEPEST, Points, Sum
from splitwood.trees.tree import Tree

Amount = Annotated[float, msgspec.Meta(ge=0, le=1e100)]


class StoredCondition(Stored, frozen=True):
    input: str
    levels: list[str] | None = None
    lower: tuple[Literal[">", ">="], float] | None = None
    upper: tuple[Literal["<", "<="], float] | None = None
    float32_lower: bool = False
    float32_upper: bool = False


class StoredRule(Stored, frozen=True):
    conditions: list[StoredCondition]
    label: Index
    cover: Amount
    correct: Amount
    vote: list[Amount]


class StoredRuleset(Stored, frozen=True, tag="ruleset"):
    rules: list[StoredRule]
    ordered: bool
    default: list[Amount]
    class_totals: list[Amount]


class StoredEnsemble(Stored, frozen=True, tag="ensemble"):
    members: list[StoredTree | StoredRuleset]
    class_scale: list[Amount]


class StoredSum(Stored, frozen=True, tag="sum"):
    members: list[StoredTree]
    n_splits: Index
    whole: StoredTree
    observed: list[list[float]]
    points: tuple[float, Positive, Positive] | None = None


StoredPredictor = StoredTree | StoredRuleset | StoredEnsemble | StoredSum


def store_predictor(predictor: Predictor, schema: Schema) -> StoredPredictor:
    members: list[Any] = [_store_member(member, schema) for member in predictor.members]
    match predictor.combiner:
        case Vote(class_scale):
            return StoredEnsemble(members, class_scale.tolist())
        case Sum(_, n_splits, whole, observed, points):
            rates = [own.tolist() for own in observed]
            return StoredSum(members, n_splits, store_tree(whole, schema), rates, points)
    return members[0]


def _store_member(member: Member, schema: Schema) -> StoredTree | StoredRuleset:
    if isinstance(member, Tree):
        return store_tree(member, schema)
    rules = [
        StoredRule(
            [_store_condition(c, schema) for c in rule.conditions],
            rule.label,
            rule.cover,
            rule.correct,
            rule.vote.tolist(),
        )
        for rule in member.rules
    ]
    return StoredRuleset(
        rules, member.ordered, member.default.tolist(), member.class_totals.tolist()
    )


def _store_condition(condition: Condition, schema: Schema) -> StoredCondition:
    column = schema.columns[condition.input]
    if condition.levels is not None:
        return StoredCondition(
            column.name, [(column.levels or ())[c] for c in sorted(condition.levels)]
        )
    low, high = condition.low, condition.high
    return StoredCondition(
        column.name,
        lower=(">=" if condition.includes_low else ">", low) if low > -math.inf else None,
        upper=("<=" if condition.includes_high else "<", high) if high < math.inf else None,
        float32_lower=condition.float32_low,
        float32_upper=condition.float32_high,
    )


def restore_predictor(stored: StoredPredictor, schema: Schema) -> Predictor:
    if isinstance(stored, StoredSum):
        return _restore_sum(stored, schema)
    if not isinstance(stored, StoredEnsemble):
        return _restore_member(stored, schema)
    scale = stored.class_scale
    require(
        stored.members and scale and len(scale) == len(schema.target.classes) and min(scale) > 0,
        "its ensemble is empty or does not fit the target",
    )
    return Ensemble(
        tuple(_restore_member(m, schema) for m in stored.members), Vote(np.array(scale))
    )


def _restore_sum(stored: StoredSum, schema: Schema) -> Ensemble:
    trees = [restore_tree(member, schema.with_target(AMOUNT)) for member in stored.members]
    require(
        len(schema.target.classes) in ((2,) if stored.points else (0, 2))
        and len(stored.whole.nodes) == 1
        and [*map(len, trees)] == [*map(len, stored.observed)]
        and [len(tree) == 1 for tree in trees] == [True] + [False] * (len(trees) - 1)
        and all(tree.is_crisp and tree.depth[-1] <= DEEPEST for tree in trees),
        "its sum of trees is malformed",
    )
    link, whole = schema.target.objective.link, restore_tree(stored.whole, schema)
    observed, points = map(np.array, stored.observed), stored.points and Points(*stored.points)
    return Ensemble(tuple(trees), Sum(link, stored.n_splits, whole, tuple(observed), points))


def _restore_member(stored: StoredTree | StoredRuleset, schema: Schema) -> Member:
    if isinstance(stored, StoredTree):
        return restore_tree(stored, schema)
    k, inputs, totals = len(schema.target.classes), Inputs(schema), stored.class_totals
    vectors = [stored.default, totals, *(rule.vote for rule in stored.rules)]
    require(
        all(len(vector) == k and any(vector) for vector in vectors)
        and all(rule.label < k and totals[rule.label] and rule.conditions for rule in stored.rules),
        "a rule does not fit the target",
    )
    rules = [
        Rule(
            tuple(_restore_condition(c, inputs) for c in rule.conditions),
            rule.label,
            rule.cover,
            rule.correct,
            np.array(rule.vote),
        )
        for rule in stored.rules
    ]
    return Ruleset(tuple(rules), stored.ordered, np.array(stored.default), np.array(totals))


def _restore_condition(stored: StoredCondition, inputs: Inputs) -> Condition:
    j, column = inputs.find(stored.input)
    bounds = [bound[1] for bound in (stored.lower, stored.upper) if bound]
    require(
        (column.levels is None) == (stored.levels is None) == bool(bounds)
        and (column.unit != "datetime" or all(abs(bound) < 9e18 for bound in bounds)),
        f"a condition on {column.name!r} is malformed",
    )
    if stored.levels is not None:
        return Condition(j, levels=frozenset(inputs.codes(column, stored.levels)))
    (above, low), (below, high) = (
        stored.lower or (">=", -math.inf),
        stored.upper or ("<=", math.inf),
    )
    ends = low, high, above == ">=", below == "<=", stored.float32_lower, stored.float32_upper
    return Condition(j, Missing.NO, None, *ends)
