"""Each leaf or rule in plain words: PROC SPLIT's DESCRIBE."""

from splitwood.present.card import card_text
from splitwood.present.tree_text import (
    node_predictions,
    node_summary,
    predictor_text,
    routing_notes,
)
from splitwood.present.words import condition_text
from splitwood.results.result import Result
from splitwood.trees.conditions import Condition, Missing, walk
from splitwood.trees.splits import SURROGATE


def rules_text(result: Result) -> str:
    if result.predictor.card:
        return card_text(result, in_full=True)
    if len(result.members) > 1:
        trials = enumerate(result.members, 1)
        return "\n\n".join(f"Trial {number}\n\n{rules_text(member)}" for number, member in trials)
    if not (tree := result.predictor.single_tree):
        return predictor_text(result)
    predictions, paragraphs = node_predictions(tree, result), []
    otherwise = "a surrogate says so" if (tree.splits["role"] == SURROGATE).any() else ""

    def clause(condition: Condition) -> str:
        text = condition_text(condition, result.schema, in_full=True)
        if condition.missing == Missing.SOMETIMES:
            return f"{text} (or missing, {f'if {otherwise}' if otherwise else 'in part'})"
        is_stated = condition.missing == Missing.YES or text.endswith(" is not missing")
        return text if is_stated else f"{text} (not missing)"

    for step in walk(tree, result.schema):
        if tree.is_leaf[node := step.node]:
            clauses = "\n  and  ".join(map(clause, step.path.values()))
            paragraphs.append(
                f"Leaf {tree.leaf_number[node]} (node {tree.ids[node]}): "
                f"{node_summary(tree, node, result)}\n"
                + (f"  If   {clauses}\n  then " if clauses else "  Always ")
                + f"predict {predictions[node]}."
            )
    return "\n\n".join([*paragraphs, "\n".join(routing_notes(tree))]).rstrip()
