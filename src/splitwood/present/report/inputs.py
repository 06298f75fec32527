"""How each column was read, and what the method was told."""

import numpy as np

from splitwood.assess.tables import importance_table
from splitwood.columns.column import Column
from splitwood.errors import counted
from splitwood.present.brief import brief_split
from splitwood.present.grid import Grid
from splitwood.results.result import Result
from splitwood.targets import Classes
from splitwood.wording import printable, quoted

MOST_LEVELS_SHOWN = 8
KINDS = {
    "interval": "Interval",
    "ordinal": "Ordered levels",
    "nominal": "Unordered levels",
    "identifier": "Identifier, left out",
    "cost": "Cost of a decision",
}


def columns_grid(result: Result) -> Grid:
    table = importance_table(result)
    importance = dict(zip(table["input"], table["importance"], strict=True))
    labels = result.schema.labels
    body = [
        [
            quoted(column.name),
            *([printable(labels.get(column.name, ""))] if labels else []),
            KINDS[column.kind],
            _values(column),
            f"{importance[column.name]:.3f}" if column.name in importance else "not used",
        ]
        for column in sorted(result.schema.columns, key=lambda c: -importance.get(c.name, -1))
    ]
    header = ["Column", *(["Label"] if labels else []), "Read as", "Values", "Importance"]
    return Grid(header, body, len(header) - 1)


def stability_grid(result: Result) -> Grid | None:
    if not (stability := result.stability) or not stability.inputs:
        return None
    by_folds = sorted(stability.inputs.items(), key=lambda entry: -entry[1])
    inputs = [
        [f"Uses {result.schema.title(name)}", f"{n} of {stability.n_folds}"] for name, n in by_folds
    ]
    tree, splits = result.tree, []
    for node in np.flatnonzero(np.isin(tree.ids, list(stability.splits)) & ~tree.is_leaf):
        branch = brief_split(tree.splits, tree.first_split[node], result.schema, MOST_LEVELS_SHOWN)
        found = f"{stability.splits[int(tree.ids[node])]} of {stability.n_folds}"
        splits.append([f"Splits near the top as node {tree.ids[node]} does: {branch[0]}", found])
    return Grid(["The tree", "So do the trees of this many folds"], splits + inputs, 1)


def _values(column: Column) -> str:
    if not column.levels:
        return column.unit
    shown = [quoted(level) for level in column.levels[:MOST_LEVELS_SHOWN]]
    shown += ["…"] if len(column.levels) > MOST_LEVELS_SHOWN else []
    separator = " < " if column.kind == "ordinal" else ", "
    return f"{counted(len(column.levels), 'level', 'levels')}: {separator.join(shown)}"


def payoffs_grid(result: Result) -> Grid | None:
    """What each decision brings on a row of each class."""
    if not isinstance(target := result.target, Classes) or not target.actions:
        return None
    kind, has_costs = (
        str(target.decision_type),
        any(a.cost or a.cost_column for a in target.actions),
    )
    header = [
        f"{kind.capitalize()} if {result.schema.title(target.name)} is {quoted(c)}"
        for c in target.labels
    ]
    body = [
        [quoted(action.name), *(f"{amount:,g}" for amount in action.amounts)]
        + ([quoted(action.cost_column or f"{action.cost:g}")] if has_costs else [])
        for action in target.actions
    ]
    return Grid(["Decision", *header, *(["Its cost"] if has_costs else [])], body)


def _unused_options(result: Result) -> set[str]:
    """Those that only count under a choice that this fit did not make."""
    options, pruning, target = result.options, result.pruning, result.target
    criterion = str(options.get("criterion"))
    applied = {
        ("cv",): pruning.basis == "cv",
        ("se_rule", "assess"): pruning.basis in ("cv", "validation", "training"),
        ("subtree",): bool(pruning.sequence),
        ("lift_depth",): pruning.measure == "lift",
        ("confidence", "raise_subtrees", "global_pruning"): options.get("prune") == "pessimistic",
        ("alpha", "p_adjust", "p_inputs"): result.method == "chaid"
        or criterion.startswith("prob_"),
        ("power",): criterion == "tweedie",
        ("cost_split",): target.has_costs,
        ("decision_type",): bool(payoffs_grid(result)),
        ("early_stopping",): options.get("trials") != 1,
        ("exhaustive", "merge_levels"): any(c.kind == "nominal" for c in result.schema.columns),
    }
    return {name for names, is_applied in applied.items() if not is_applied for name in names}


def options_grid(result: Result) -> Grid:
    def text(value: object) -> str:
        if isinstance(value, dict):
            value = tuple(f"{name}: {word}" for name, word in value.items())
        return ", ".join(value) if isinstance(value, tuple) else str(value)

    options = result.options | result.pruning.settings
    unused = _unused_options(result)
    body = [
        [n, text(value)] for n, value in options.items() if value is not None and n not in unused
    ]
    return Grid(["Option", "Value"], body, 2)
