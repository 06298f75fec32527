"""What is written on a tree's nodes and branches."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from splitwood.data.schema import Schema
from splitwood.errors import counted
from splitwood.present.brief import brief_condition
from splitwood.present.leaves import leaf_words
from splitwood.present.plots.lettering import BOLD_WIDTH, width_of, wrapped
from splitwood.present.significance import split_tests
from splitwood.results.result import Result
from splitwood.trees.conditions import Condition, walk
from splitwood.trees.tree import Tree
from splitwood.wording import rows, short

SIZE = 8.5
LABEL_WIDTH, OVERHANG, MOST_LABEL_LINES = 108, 40, 4
QUESTION_WIDTH, LONGEST_QUESTION, LONGEST_ANSWER = 140, 100, 40
NARROWEST_CARD, PADDING = 76, 6
MOST_LEVELS, MOST_FACTS, LONGEST_NAME = 16, 4, 26


@dataclass(frozen=True)
class Card:
    branch: list[str]  # The lines of the condition that leads here.
    prediction: str
    details: list[str]
    split: list[str]  # The label of the input that it asks about, and its test.
    footer: str

    @property
    def width(self) -> float:
        widths = [width_of(line, SIZE) for line in (*self.details, *self.split, self.footer)]
        widths.append(width_of(self.prediction, (SIZE + 1) * BOLD_WIDTH))
        return max(NARROWEST_CARD, max(widths) + 2 * PADDING)

    @property
    def room(self) -> float:
        return max([self.width, *(width_of(line, SIZE) + PADDING for line in self.branch)])


def cards_of(result: Result, top: Tree, nodes: np.ndarray) -> list[Card]:
    """A card for each node of `top`, which are the `nodes` of the result's tree."""
    tree, target, cards = result.tree, result.target, {}
    leaves_under, leaves, tests = tree.up(tree.is_leaf), leaf_words(result), split_tests(result)
    for step in walk(top, result.schema):
        node = int(nodes[step.node])
        lead, footer = target.words.score_text(tree.raw_value[node]), f"node {tree.ids[node]}"
        details = [rows(tree.weight[node]), *target.words.node_facts(tree, node)]
        split = []
        if own := leaves.get(node):
            footer += f" · leaf {tree.leaf_number[node]}"
            lead, details = own.score, [own.interval, *own.facts[:MOST_FACTS]]
            details += f"→ {own.verdict}".split(", expected ") if own.verdict else []
        elif top.is_leaf[step.node]:
            footer = f"+ {counted(leaves_under[node], 'leaf', 'leaves')}"
        else:
            if _name_at(tree, node, result.schema) in result.schema.labels:
                split = wrapped(question_of(tree, node, result.schema), QUESTION_WIDTH, SIZE)
            split += tests[node].parts if node in tests else []
        branch = branch_lines(step.condition, result.schema) if step.condition else []
        lines = [_shortened(line) for line in details if line]
        cards[step.node] = Card(branch, _shortened(lead), lines, split, footer)
    return [cards[node] for node in range(len(top))]


def _shortened(line: str) -> str:
    """A long name is cut, and the figure after it is kept."""
    name, _, last = line.rpartition(" ")
    return f"{short(name, LONGEST_NAME)} {short(last, LONGEST_NAME)}".lstrip()


def _name_at(tree: Tree, node: int, schema: Schema) -> str:
    return schema.columns[tree.splits["input"][tree.first_split[node]]].name


def question_of(tree: Tree, node: int, schema: Schema) -> str:
    return schema.short_title(_name_at(tree, node, schema), LONGEST_QUESTION)


def branch_lines(condition: Condition, schema: Schema) -> list[str]:
    """A label is too long to repeat on each branch, so it is in the node above."""
    if (name := schema.columns[condition.input].name) in schema.labels:
        return answer_lines(condition, schema, LABEL_WIDTH, SIZE, MOST_LABEL_LINES)
    texts = _ever_briefer(condition, schema, short(name), 22)
    return _first_to_fit(
        (wrapped(text, LABEL_WIDTH, SIZE, OVERHANG) for text in texts), MOST_LABEL_LINES
    )


def answer_lines(
    condition: Condition, schema: Schema, width: float, size: float, most_lines: int
) -> list[str]:
    """A condition without its input, which the node above names."""

    def answer(text: str) -> str:
        if condition.levels is None:
            text = re.sub(r"^(.+) <(=?) x ", r"x >\2 \1, ", text)
            text = text.replace("<= ", "≤ ").replace(">= ", "≥ ")
        text = re.sub(r"\} or missing$", "; or missing}", text)
        return re.sub(r"^x (?:in \{(.*)\}|= |is )?", r"\1", text)

    texts = map(answer, _ever_briefer(condition, schema, "x", LONGEST_ANSWER))
    return _first_to_fit((wrapped(text, width, size, size / 2) for text in texts), most_lines)


def _ever_briefer(condition: Condition, schema: Schema, name: str, longest: int) -> Iterator[str]:
    """Levels that are left out are counted; cuts keep their digits."""
    column = schema.columns[condition.input]
    levels = column.levels and tuple(short(level, longest) for level in column.levels)
    schema = replace(schema, columns=(replace(column, name=name, levels=levels),), labels={})
    for most in range(min(len(condition.levels or ()), MOST_LEVELS) or 1, 0, -1):
        yield brief_condition(replace(condition, input=0), schema, most)


def _first_to_fit(choices: Iterable[list[str]], most_lines: int) -> list[str]:
    for lines in choices:
        if len(lines) <= most_lines:
            break
    return lines
