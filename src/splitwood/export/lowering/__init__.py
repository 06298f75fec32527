"""From a fitted model to the scoring form. No printer knows the kinds of model or of target."""

from splitwood.export import form as f
from splitwood.export.lowering.outputs import outputs_of
from splitwood.export.lowering.sums import total_of, values_of_total
from splitwood.export.lowering.trees import lower_tree
from splitwood.export.lowering.votes import values_of
from splitwood.results.result import Result
from splitwood.targets.outputs import Output
from splitwood.trees.ensemble import Ensemble


def lower(result: Result) -> f.Program:
    schema, predictor, steps = result.schema, result.predictor, f.Steps()
    columns = {j: schema.columns[j] for j in result.needed}
    inputs = {j: f.Input(column, schema.missing_numbers(column)) for j, column in columns.items()}
    routed = lower_tree(steps, inputs, tree) if (tree := predictor.single_tree) else None
    total = None
    if isinstance(predictor, Ensemble) and (card := predictor.card):
        values = values_of_total(steps, total := total_of(steps, inputs, predictor, card), card)
    else:
        values = routed.values if routed else values_of(steps, inputs, predictor)
    outputs = list(outputs_of(steps, inputs, result, routed, values, total))
    if routed:
        outputs.append(routed.output(steps, Output(name="node", role="node"), routed.tree.ids))
    leaf = routed.leaf if routed else steps.let("leaf", f.MISSING)
    outputs.append(f.Output.like(Output(name="leaf", role="leaf"), leaf))
    n_leaves, nodes = (routed.tree.n_leaves, routed.nodes) if routed else (0, ())
    return f.Program(schema, list(inputs.values()), steps, outputs, n_leaves, nodes)
