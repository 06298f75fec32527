"""From a predictor's values to the outputs that the target asks for."""

from collections.abc import Iterator

from splitwood.errors import SplitwoodError
from splitwood.export import form as f
from splitwood.export.lowering.splits import Inputs
from splitwood.export.lowering.trees import Routed
from splitwood.results.result import Result
from splitwood.targets.decisions import Actions, Decisions
from splitwood.targets.outputs import BestAction, Entry, Grade, LeastLoss
from splitwood.targets.policy import Ruling, least_reaching
from splitwood.trees.sums import TotalPoints


def outputs_of(
    steps: f.Steps,
    inputs: Inputs,
    result: Result,
    routed: Routed | None,
    values: f.Values,
    total: f.Variable | None,
) -> Iterator[f.Output]:
    """Where each row ends in one leaf, what depends on the leaf alone is worked out here."""
    acted = None
    for output in result.outputs:
        if routed and routed.nodes and not output.reads:
            yield routed.output(steps, output, output.compute(routed.tree.value))
            continue
        columns = {name: inputs[result.schema.position(name)] for name in output.reads}
        match output:
            case Entry():
                value = _if_known(columns, f.times(values[output.position], *columns.values()))
            case LeastLoss():
                value = _least_loss(steps, values, output.decisions)
                value = _ruled(value, output.decisions.ruling, values, routed)
            case Grade():
                arms = [
                    (_reaches(values[output.position], bound), f.Constant(n))
                    for n, bound in enumerate(output.bounds, 2)
                ]
                value = f.case(arms[::-1], f.Constant(1))
            case BestAction():
                acted = acted or _best_action(steps, columns, values, output.actions, routed)
                value = _if_known(columns, acted[0 if output.labels else 1])
            case TotalPoints() if total:
                value = total
            case _:
                raise SplitwoodError(
                    f"{output.name!r} can be exported only if each row ends in one leaf of a tree."
                )
        yield f.Output.like(output, steps.let(output.role, value))


def _if_known(columns: dict[str, f.Input], value: f.Expression) -> f.Expression:
    known = f.all_of([f.Within(x) for x in columns.values()])
    return f.Case([(known, value)], f.MISSING) if columns else value


def _reaches(score: f.Expression, bound: float) -> f.Test:
    return f.AtMost(f.Constant(least_reaching(bound)), score)


def _ruled(
    choice: f.Expression, ruling: Ruling | None, values: f.Values, routed: Routed | None
) -> f.Expression:
    if not ruling:
        return choice
    if ruling.cutoff is not None:
        below, above = map(f.Constant, ruling.sides)
        choice = f.case([(_reaches(values[ruling.event], ruling.cutoff), above)], below)
    if not routed:
        return choice
    leaves, by_hand = routed.tree.value[routed.tree.leaves].tolist(), dict(ruling.by_hand)
    table = {
        n: f.Constant(by_hand[(*own,)]) for n, own in enumerate(leaves, 1) if (*own,) in by_hand
    }
    return f.lookup(routed.leaf, table, choice)


def _least_loss(steps: f.Steps, values: f.Values, decisions: Decisions) -> f.Expression:
    if decisions.is_plain:
        return steps.first_greatest(values, decisions.tie)
    losses = [steps.let("loss", f.weighted(values, costs)) for costs in decisions.loss.T]
    return steps.first_least(losses, decisions.tie)


def _best_action(
    steps: f.Steps,
    costs: dict[str, f.Input],
    values: f.Values,
    actions: Actions,
    routed: Routed | None,
) -> tuple[f.Expression, f.Expression]:
    """Its position and its expected amount, with a missing cost taken as zero."""
    amounts = []
    for a, name in enumerate(actions.cost_columns):
        cost: f.Expression = f.Constant(float(actions.costs[a]))
        if name is not None:
            cost = f.case([(f.Within(costs[name]), costs[name])], f.ZERO)
        amounts.append(steps.let("amount", f.minus(f.weighted(values, actions.payoff[:, a]), cost)))
    choose = steps.first_least if actions.kind == "loss" else steps.first_greatest
    least = choose(amounts, actions.at_mean_cost().tie)
    best = steps.let("choice", _ruled(least, actions.ruling, values, routed))
    return best, f.pick(best, amounts)
