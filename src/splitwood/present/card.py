"""A sum of trees as a card: each input's bands and what each adds, and then the interactions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from splitwood.assess.tables import Columns, from_rows
from splitwood.columns.column import show_label
from splitwood.present.words import rule_text
from splitwood.results.result import Result
from splitwood.targets.links import Log
from splitwood.trees.conditions import Condition, walk
from splitwood.trees.ensemble import Ensemble
from splitwood.trees.splits import EQUAL
from splitwood.trees.sums import Sum
from splitwood.wording import count, figure, quoted


class Line(NamedTuple):
    member: int
    node: int
    conditions: list[Condition]  # None for the baseline, and several for an interaction.
    rows: float
    observed: float
    amount: float

    def text(self, result: Result, in_full: bool = False) -> str:
        return rule_text(self.conditions, result.schema, in_full)

    def inputs(self, result: Result) -> str:
        return " and ".join(result.schema.columns[c.input].name for c in self.conditions)


def card_of(result: Result) -> tuple[Ensemble, Sum]:
    predictor = result.predictor
    assert isinstance(predictor, Ensemble) and predictor.card
    return predictor, predictor.card


def lines_of(result: Result) -> Iterator[Line]:
    predictor, card = card_of(result)
    for member, (tree, observed) in enumerate(zip(predictor.trees, card.observed, strict=True)):
        for step in walk(tree, result.schema):
            node, amount = step.node, float(tree.value[step.node, 0])
            if tree.is_leaf[node] and (amount or len(tree.splits) < 2):
                figures = float(tree.weight[node]), float(observed[node]), amount
                yield Line(member, node, [*step.path.values()], *figures)


def card_table(result: Result) -> Columns:
    if not (card := result.predictor.card):
        return {}
    return from_rows(
        {
            "input": line.inputs(result) or "baseline",
            "band": line.text(result, in_full=True),
            "rows": line.rows,
            result.target.checks.rate_name: line.observed if line.rows else np.nan,
            card.unit: int(line.amount) if card.points else line.amount,
        }
        for line in lines_of(result)
    )


def amount_text(amount: float, card: Sum) -> str:
    if card.points:
        return f"{amount:+,.0f}"
    if card.link.name != "identity":
        return f"{amount:+.3f}"
    return f"+{figure(amount)}" if amount >= 0 else figure(amount)


def card_cells(result: Result, in_full: bool = False) -> tuple[list[str], list[list[list[str]]]]:
    """The headings, and the lines in a block for the baseline, each input and the interactions."""
    card, checks = card_of(result)[1], result.target.checks
    has_factors = isinstance(card.link, Log)
    blocks: dict[int, list[list[str]]] = {}
    for line in lines_of(result):
        cells = [amount_text(line.amount, card)]
        cells += [figure(np.exp(line.amount))] if has_factors else []
        cells += [count(line.rows), checks.show(line.observed) if line.rows else ""]
        key = line.member if len(line.conditions) < 2 else -1
        blocks.setdefault(key, []).append([*cells, line.text(result, in_full)])
    header = ["Points" if card.points else "Adds", *(["Factor"] if has_factors else [])]
    return [*header, "Rows", "Observed", "Band"], [*blocks.values()]


def card_text(result: Result, in_full: bool = False) -> str:
    header, blocks = card_cells(result, in_full)
    widths = [*map(len, header[:-1])]
    for cells in (cells for block in blocks for cells in block):
        widths = [*map(max, widths, map(len, cells))]
    blocks[0].insert(0, header)
    texts = [
        "\n".join("  ".join([*map(str.rjust, cells, widths), cells[-1]]) for cells in block)
        for block in blocks
    ]
    return "\n\n".join([*texts, "\n".join(card_notes(result, in_full))])


def card_notes(result: Result, in_full: bool = False) -> list[str]:
    (predictor, card), target = card_of(result), result.target
    event = f"{result.schema.title(target.name)} = {quoted(show_label(target.event_label))}"
    what = card.link.scale_name.replace("the event", event)
    notes = [f"Add up the lines that a row meets. The total is {what}."]
    if points := card.points:
        notes = [
            f"Add up the lines that a row meets. At {points.points:g} points the odds against "
            f"{event} are {points.odds:g} to 1, and every {points.to_double:g} more double them."
        ]
    notes.append(f"Observed is {target.checks.subject} in the band's training rows.")
    if any((tree.splits["test"] == EQUAL).any() for tree in predictor.trees):
        notes.append("A level that no band lists goes as a missing value.")
    if not in_full and not all(result.schema.columns[j].has_gaps for j in predictor.inputs):
        notes.append("If an input had no gaps in training, a row without it gets its largest band.")
    return notes


def size_of_card(result: Result) -> tuple[int, int]:
    """Its numbers of inputs with bands, and of interactions."""
    sizes = [len(tree.splits) for tree in card_of(result)[0].trees]
    return sizes.count(1), sum(size > 1 for size in sizes)
