"""A model in a notebook: light, bounded in size, and without scripts."""

from typing import NamedTuple

import numpy as np

from splitwood.present.brief import brief_condition
from splitwood.present.report.overview import overview
from splitwood.present.report.templates import asset, template
from splitwood.present.tree_text import node_predictions, node_summary
from splitwood.results.result import Result
from splitwood.trees.conditions import walk
from splitwood.wording import short

MOST_NODES = 80
DEEPEST = 12
LONGEST_LINE = 200
MOST_LEVELS = 8


class Line(NamedTuple):
    """A node of the outline, after which `n_closed` of the nodes above it end."""

    condition: str
    figures: str
    prediction: str
    depth: int
    has_children: bool
    n_closed: int


def render_summary(result: Result) -> str:
    context = overview(result)
    context["facts"] = [short(fact, LONGEST_LINE) for fact in context["facts"]]
    return template("summary.html.j2").render(
        **context,
        style=asset("summary.css"),
        outline=_outline(result) if result.predictor.single_tree else [],
    )


def _outline(result: Result) -> list[Line]:
    """The top of the tree, in reading order."""
    whole = result.tree
    # Nodes are in level order, so this keeps the top levels.
    splitting = (whole.first_child + whole.n_children <= MOST_NODES) & (whole.depth < DEEPEST)
    tree = whole.pruned(splitting)
    is_cut = ~whole.is_leaf[whole.kept_by(splitting)] & tree.is_leaf
    predictions, depths = node_predictions(tree, result), tree.depth[tree.preorder]
    falls = np.maximum(depths - np.append(depths[1:], 0), 0).tolist()
    lines = []
    for step, fall in zip(walk(tree, result.schema), falls, strict=True):
        node = step.node
        text = "All rows"
        if step.condition:
            text = brief_condition(step.condition, result.schema, MOST_LEVELS)
        figures = node_summary(tree, node, result) + ("; splits further" if is_cut[node] else "")
        prediction = predictions[node] if tree.is_leaf[node] and not is_cut[node] else ""
        depth = int(tree.depth[node])
        lines.append(Line(text, figures, prediction, depth, not tree.is_leaf[node], fall))
    return lines
