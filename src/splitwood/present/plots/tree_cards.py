"""What is written on a tree's nodes and branches."""

from dataclasses import dataclass

from msgspec.structs import replace

from splitwood.assess.result import Result
from splitwood.data.schema import Schema
from splitwood.errors import counted
from splitwood.present.brief import brief_condition
from splitwood.present.plots.lettering import BOLD_WIDTH, width_of, wrapped
from splitwood.present.tree_text import leaf_figures
from splitwood.trees.conditions import Condition, walk
from splitwood.trees.tree import Tree
from splitwood.wording import rows, short

SIZE = 8.5
LABEL_WIDTH, OVERHANG, MOST_LABEL_LINES = 108, 40, 4
NARROWEST_CARD, PADDING = 76, 6
MOST_LEVELS = 16


@dataclass(frozen=True)
class Card:
    branch: list[str]  # The lines of the condition that leads here.
    prediction: str
    details: list[str]
    footer: str

    @property
    def width(self) -> float:
        widths = [width_of(line, SIZE) for line in (*self.details, self.footer)]
        widths.append(width_of(self.prediction, (SIZE + 1) * BOLD_WIDTH))
        return max(NARROWEST_CARD, max(widths) + 2 * PADDING)

    @property
    def room(self) -> float:
        return max([self.width, *(width_of(line, SIZE) + PADDING for line in self.branch)])


def cards_of(result: Result, top: Tree) -> list[Card]:
    """A card for each node of `top`, the first levels of the result's tree."""
    tree, cards = result.tree, {}
    leaves_under = tree.up(tree.is_leaf)
    figures = leaf_figures(result) if result.target.checks.has_event else {}
    for step in walk(top, result.schema):
        node, footer = step.node, f"node {tree.ids[step.node]}"
        if tree.is_leaf[node]:
            footer += f" · leaf {tree.leaf_number[node]}"
        elif top.is_leaf[node]:
            footer = f"+ {counted(leaves_under[node], 'leaf', 'leaves')}"
        branch = branch_lines(step.condition, result.schema) if step.condition else []
        prediction, *details = result.target.node_card(tree, node)
        details *= bool(top.is_leaf[node] or not figures)  # Above the ends, the rate is enough.
        details = [*figures.get(node, ()), *details, rows(tree.weight[node])]
        cards[node] = Card(branch, prediction, details, footer)
    return [cards[node] for node in range(len(top))]


def branch_lines(condition: Condition, schema: Schema) -> list[str]:
    """A condition in a few lines. Levels that do not fit are counted; cuts keep their digits."""
    column = schema.columns[condition.input]
    names = column.levels and tuple(short(level, 22) for level in column.levels)
    schema = schema.with_columns((replace(column, name=short(column.name), levels=names),))
    for most in range(min(len(condition.levels or ()), MOST_LEVELS) or 1, 0, -1):
        text = brief_condition(replace(condition, input=0), schema, most)
        if len(lines := wrapped(text, LABEL_WIDTH, SIZE, OVERHANG)) <= MOST_LABEL_LINES:
            break
    return lines
