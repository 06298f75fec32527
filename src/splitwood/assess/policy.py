"""Putting a policy on a fitted result, taking it off, and carrying it over an edit."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from msgspec import structs

from splitwood.assess.advice import advice
from splitwood.assess.grades import best_bounds, training_bands
from splitwood.assess.segments import segments_of
from splitwood.columns.column import show_label
from splitwood.columns.series import parse
from splitwood.errors import SplitwoodError, require, unknown_name
from splitwood.results.result import Result
from splitwood.results.statistics import evaluate_leaves
from splitwood.targets import Classes, Target
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.policy import Override, Policy
from splitwood.trees.ensemble import Ensemble
from splitwood.trees.score_bands import score_position
from splitwood.trees.tree import Tree

MOST_GRADES = 100


def with_policy(
    result: Result, cutoff: Any = ..., grades: Any = ..., overrides: Any = ...
) -> Result:
    """A part that is not given stays as it is, and None removes one."""
    old, bare = result.target.policy or Policy(), without_policy(result)
    if result.target.checks.honest_share:
        raise SplitwoodError(
            "An uplift tree takes no policy. For its decisions, fit it with outcome_value and "
            "treatment_cost."
        )
    wanted = () if overrides is None else old.overrides
    if overrides not in (None, ...):
        changed = {own.node: own for own in wanted} | _read_overrides(bare, overrides)
        wanted = tuple(filter(None, changed.values()))
    policy = Policy(old.cutoff if cutoff is ... else _read_cutoff(bare, cutoff), old.bounds, wanted)
    if grades is not ...:
        policy = structs.replace(policy, bounds=_read_grades(carried(policy, bare), grades))
    return under_policy(policy, bare)


def under_policy(policy: Policy | None, bare: Result) -> Result:
    """With the figures that then hold, and those that they replace."""
    found = carried(policy, bare)
    if not (policy and (policy.cutoff is not None or policy.overrides)):
        return found
    outdated, tree = advice(bare) if bare.evaluations else [], found.predictor.crisp_tree
    # Without the rows, only a tree's training figures can be worked out again.
    known = (
        tree
        and bare.evaluations
        and evaluate_leaves(tree, tree.training_sums.sums, "training", False)
    )
    return replace(
        found,
        notices=tuple(notice for notice in bare.notices if notice not in outdated),
        before_policy=bare.evaluations,
        evaluations=(known,) if known else (),
    )


def without_policy(result: Result) -> Result:
    if not (policy := result.target.policy):
        return result
    bare = _with_target(result, structs.replace(result.target, policy=None))
    if tree := bare.predictor.single_tree:
        bare = replace(bare, predictor=restored(tree, policy))
    return replace(bare, evaluations=result.as_fitted, before_policy=())


def restored(tree: Tree, policy: Policy) -> Tree:
    """With their own values in the leaves that were set by hand."""
    value = tree.value.copy()
    for own in policy.overrides:
        value[(tree.ids == own.node) & (tree.value == own.value).all(axis=1)] = own.replaced
    return tree.with_value(value)


def carried(policy: Policy | None, result: Result) -> Result:
    """The result, whose leaves have their own values, under this policy."""
    if not policy or policy == Policy():
        return result
    if policy.overrides:
        tree, overrides = result.tree, []
        value = tree.value.copy()
        for own in policy.overrides:
            if not (nodes := np.flatnonzero((tree.ids == own.node) & tree.is_leaf)).size:
                raise SplitwoodError(
                    f"That would do away with a leaf that was set by hand, node {own.node}. Remove "
                    "its override first."
                )
            _set(value, node := int(nodes[0]), own, result.target)
            both = {"value": value[node], "replaced": tree.value[node]}
            overrides.append(structs.replace(own, **{n: (*v.tolist(),) for n, v in both.items()}))
        result = replace(result, predictor=tree.with_value(value))
        policy = structs.replace(policy, overrides=tuple(overrides))
    return _with_target(result, structs.replace(result.target, policy=policy))


def _set(value: np.ndarray, node: int, override: Override, target: Target) -> None:
    if not target.classes:
        value[node] = override.value
    # Overrides are matched by value, so equal leaves get different last digits, but not in the
    # score.
    while target.classes and (value == value[node]).all(axis=1).sum() > 1:
        other = score_position(target) - 1
        value[node, other] = np.nextafter(value[node, other], 0.5 if value[node, other] == 1 else 1)


def _with_target(result: Result, target: Target) -> Result:
    predictor = result.predictor
    if isinstance(predictor, Tree):
        predictor = replace(predictor, target=target)
    elif isinstance(predictor, Ensemble) and (card := predictor.card):
        predictor = replace(
            predictor, combiner=replace(card, whole=replace(card.whole, target=target))
        )
    outcomes = {role: _retargeted(own, target) for role, own in result.outcomes.items()}
    has_overrides = any(own.policy and own.policy.overrides for own in (target, result.target))
    return replace(
        result,
        schema=result.schema.with_target(target),
        predictor=predictor,
        outcomes={} if has_overrides else outcomes,
    )


def _retargeted(outcomes: Outcomes, target: Target) -> Outcomes:
    choice = target.decisions.choose(outcomes.value) if isinstance(target, Classes) else None
    return replace(outcomes, target=target, choice=choice, amounts={})


def _read_score(result: Result, given: Any, what: str) -> float:
    """On a scorecard, a number above 1 is in points. Rows with that many are on the safer side."""
    if isinstance(given, bool) or not isinstance(given, Real) or not np.isfinite(float(given)):
        raise SplitwoodError(f"{what} must be a number, not {given!r}.")
    score, card = float(given), result.predictor.card
    if card and card.points and score > 1:
        ends = [
            (own.min(), own.max())
            for own in (t.value[t.is_leaf] for t in result.predictor.members if isinstance(t, Tree))
        ]
        least, most = np.sum(ends, axis=0)
        if not least < score <= most:
            raise SplitwoodError(
                f"{what} of {score:g} parts no rows: points run from {least:g} to {most:g}."
            )
        below = np.ceil(score) - 0.5
        return float(card.combine([np.array([[below]])])[0, score_position(result.target)])
    if result.target.classes and not 0 <= score <= 1:
        raise SplitwoodError(f"{what} is a probability, so must be from 0 to 1, not {given!r}.")
    return score


def _read_cutoff(result: Result, cutoff: Any) -> float | None:
    if cutoff is None:
        return None
    if result.target.event_label is None:
        raise SplitwoodError("A cut-off needs a model of two classes. For a number, give grades.")
    result.target.check_event("A cut-off")
    if (n := len(choices_of(result.target)) - 2) > 2:
        raise SplitwoodError(f"A cut-off chooses between two decisions, and this model has {n}.")
    return _read_score(result, cutoff, "A cut-off")


def _read_grades(result: Result, grades: Any) -> tuple[float, ...]:
    if grades is None:
        return ()
    if not result.target.checks.has_one_rate:
        raise SplitwoodError("Grades need a model of two classes, a number or a rate.")
    result.target.check_event("The order of grades")
    if (
        isinstance(grades, Collection)
        and not isinstance(grades, str)
        and 0 < len(grades) < MOST_GRADES
    ):
        training_bands(result)
        return tuple(sorted({_read_score(result, own, "A grade's bound") for own in grades}))
    if not (isinstance(grades, Integral) and 2 <= int(grades) <= MOST_GRADES):
        raise SplitwoodError(
            f"grades must be a number of grades from 2 to {MOST_GRADES}, or a list of the scores "
            f"at which they begin, not {grades!r}."
        )
    return best_bounds(result, int(grades))


def _read_overrides(result: Result, given: Any) -> dict[int, Override | None]:
    """By node."""
    if not isinstance(given, Mapping):
        raise SplitwoodError(f"overrides must be a dict from leaves to predictions, not {given!r}.")
    if given and not result.predictor.single_tree:
        raise SplitwoodError("An override sets a leaf of a single tree, and this model is not one.")
    if given and not result.tree.is_crisp:
        raise SplitwoodError(
            "This tree spreads some rows over several leaves, so a leaf cannot be set by hand."
        )
    found = {}
    for leaf, wanted in given.items():
        if not (str(leaf).isdecimal() and 1 <= int(leaf) <= result.tree.n_leaves):
            raise SplitwoodError(
                f"The tree has no leaf {leaf!r}. They count from 1 to {result.tree.n_leaves:,}."
            )
        node = int(result.tree.ids[result.tree.leaves[int(leaf) - 1]])
        found[node] = None if wanted is None else _read_override(result.target, node, wanted)
    return found


def choices_of(target: Target) -> list[str]:
    """What a leaf may be set to, beside a number. Decisions come first."""
    actions = target.actions if isinstance(target, Classes) else ()
    return [*(action.name for action in actions), *target.labels]


def _read_override(target: Target, node: int, wanted: Any) -> Override:
    if choices := choices_of(target):
        if (text := show_label(wanted)) not in choices:
            raise unknown_name("class or decision", wanted, choices)
        position = choices.index(text) - (len(choices) - len(target.classes))
        if position < 0:
            return Override(node, (), (), action=choices.index(text))
        return Override(node, (), (), prediction=position)
    number = parse(wanted) if isinstance(wanted, str) else wanted
    least = target.checks.least_rate
    if not (isinstance(number, Real) and least <= float(number) and np.isfinite(float(number))):
        rule = "a number, zero or more" if least == 0 else "a number"
        raise SplitwoodError(f"A leaf's prediction must be {rule}, not {wanted!r}.")
    return Override(node, (float(number),), ())


def check_policy(result: Result) -> None:
    """Raise `Damage` if the policy or the bands, as loaded from a file, make no sense."""
    target, tree = result.target, result.predictor.crisp_tree
    if result.profile and (bands := result.profile.bands):
        width = segments_of(result).training_sums.shape[1]
        require(
            len(bands.bounds) + 1 == len(bands.scores) == len(bands.sums)
            and {*map(len, bands.sums)} == {width},
            "its bands of scores are malformed",
        )
    if not (policy := target.policy):
        return
    n_classes, n_choices = len(target.classes), len(choices_of(target))
    require(
        (policy.cutoff is None or n_classes == 2)
        and list(policy.bounds) == sorted(set(policy.bounds))
        and (not policy.bounds or target.checks.has_one_rate)
        and all(
            tree
            and [list(own.value)] == tree.value[(tree.ids == own.node) & tree.is_leaf].tolist()
            and len(own.replaced) == len(own.value)
            and (own.prediction is None or own.prediction < n_classes)
            and (own.action is None or own.action < n_choices - n_classes)
            for own in policy.overrides
        ),
        "its policy does not fit the model",
    )
