"""A sum of trees, as its card: a choice for each input and each interaction, and then the total."""

from splitwood.export import form as f
from splitwood.export.lowering.splits import Inputs, branches_at
from splitwood.targets.links import Log, Logit
from splitwood.trees.ensemble import Ensemble
from splitwood.trees.sums import Sum
from splitwood.trees.tree import Tree


def total_of(steps: f.Steps, inputs: Inputs, predictor: Ensemble, card: Sum) -> f.Variable:
    def amount(tree: Tree, node: int) -> f.Expression:
        if tree.is_leaf[node]:
            return f.Constant((int if card.points else float)(tree.value[node, 0]))
        *tested, (_, rest) = branches_at(inputs, tree, node)
        return f.case([(test, amount(tree, child)) for test, child in tested], amount(tree, rest))

    baseline, *parts = (amount(tree, 0) for tree in predictor.trees)
    return steps.let("total", f.total([baseline, *(steps.let(card.unit, own) for own in parts)]))


def values_of_total(steps: f.Steps, total: f.Expression, card: Sum) -> f.Values:
    if points := card.points:
        above_even = f.minus(total, f.Constant(points.at_even_odds))
        total = steps.let("log_odds", f.times(above_even, f.Constant(points.per_point)))
    if isinstance(card.link, Logit):
        against = [total, f.minus(f.ZERO, total)][:: 1 if card.link.event else -1]
        return [steps.let("p", f.over(f.ONE, f.total([f.ONE, _exp(own)]))) for own in against]
    return [steps.let("p", _exp(total) if isinstance(card.link, Log) else total)]


def _exp(term: f.Expression) -> f.Expression:
    return f.Arithmetic("exp", [term])
