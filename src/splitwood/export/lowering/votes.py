"""The votes of rules, and the ballots of boosted members."""

from collections.abc import Iterable

from splitwood.export import form as f
from splitwood.export.lowering.splits import Inputs, meets
from splitwood.export.lowering.trees import lower_tree
from splitwood.tolerances import ROUNDING
from splitwood.trees.ensemble import Predictor, Vote
from splitwood.trees.ruleset import Ruleset


def values_of(steps: f.Steps, inputs: Inputs, predictor: Predictor) -> f.Values:
    """The vector that the predictor's `score` gives."""
    if tree := predictor.single_tree:
        return lower_tree(steps, inputs, tree).values
    if ruleset := predictor.ruleset:
        terms = _votes(steps, inputs, ruleset)
    else:
        assert isinstance(predictor.combiner, Vote)
        members = (values_of(steps, inputs, member) for member in predictor.members)
        terms = _ballots(steps, members, predictor.combiner)
    votes = [steps.let("vote", term) for term in terms]
    whole = steps.let("total", f.total(votes))
    return [steps.let("p", f.over(vote, whole)) for vote in votes]


def _votes(steps: f.Steps, inputs: Inputs, ruleset: Ruleset) -> list[f.Expression]:
    tests = [f.All([meets(inputs, c) for c in rule.conditions]) for rule in ruleset.rules]
    amounts = [
        {r: f.Constant(float(rule.vote[j])) for r, rule in enumerate(ruleset.rules) if rule.vote[j]}
        for j in range(len(ruleset.default))
    ]
    terms: list[f.Expression]
    if ruleset.ordered:
        arms = [(test, f.Constant(r)) for r, test in enumerate(tests)]
        first = steps.let("rule", f.case(arms, f.Constant(len(arms))))
        terms = [f.lookup(first, own, f.ZERO) for own in amounts]
    else:
        terms = [f.total([f.case([(tests[r], own[r])], f.ZERO) for r in own]) for own in amounts]
    votes = [steps.let("vote", term) for term in terms]
    none = f.AtMost(steps.let("total", f.total(votes)), f.ZERO)
    defaults = map(f.Constant, ruleset.default.tolist())
    return [f.case([(none, default)], v) for default, v in zip(defaults, votes, strict=True)]


def _ballots(steps: f.Steps, members: Iterable[f.Values], vote: Vote) -> list[f.Expression]:
    """A member gives its likeliest class that probability, and shares the rest among all."""
    verdicts = []
    for values in members:
        choice = steps.let("choice", steps.first_greatest(values, ROUNDING))
        verdicts.append((choice, steps.let("sure", f.pick(choice, values))))
    doubt = f.total([f.minus(f.ONE, sure) for _, sure in verdicts])
    rest = steps.let("rest", f.over(doubt, f.Constant(float(len(vote.class_scale)))))
    votes = []
    for j, scale in enumerate(vote.class_scale.tolist()):
        own = [f.Lookup(choice, {j: sure}, f.ZERO) for choice, sure in verdicts]
        votes.append(f.times(f.Constant(scale), f.total([rest, *own])))
    return votes
