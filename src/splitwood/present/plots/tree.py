"""The picture of a tree."""

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle

from splitwood.errors import SplitwoodError, counted
from splitwood.present.folding import shown_splits
from splitwood.present.leaves import leaf_key
from splitwood.present.plots.canvas import MARGIN, POINTS, titled_figure
from splitwood.present.plots.colours import BLUE, FAINT, GRID, INK, MUTED, class_colours, tint
from splitwood.present.plots.lettering import width_of
from splitwood.present.plots.tree_cards import PADDING, SIZE, Card, cards_of
from splitwood.present.plots.tree_layout import centres, deepest_that_fits
from splitwood.present.significance import tests_note
from splitwood.present.tree_text import gaps_note, routing_notes
from splitwood.results.result import Result
from splitwood.trees.tree import Tree
from splitwood.wording import short

DEEPEST, MOST_ENDS = 40, 128
LINE, BAR, STEM = 11.5, 7, 9
NARROWEST, MOST_KEYS = 380, 36


def tree_plot(result: Result, *, max_depth: int | None = None, trial: int | None = None) -> Figure:
    member, name = _member(result, trial)
    tree = member.tree
    splitting = splits_to_draw(tree, max_depth)
    top, nodes = tree.pruned(splitting), np.flatnonzero(tree.kept_by(splitting))
    cards = cards_of(member, top, nodes)
    rooms = np.array([card.room for card in cards])
    x = centres(top, rooms)
    span = (x + rooms / 2).max()
    width = max(span + 2 * MARGIN, NARROWEST)
    x += (width - span) / 2
    keys = key_places(result.schema.target.labels, width)
    heights = np.array(
        [LINE * (2 + len(card.details + card.split)) + BAR + 2 * PADDING + 2 for card in cards]
    )
    y = _card_tops(top, cards, heights) + (keys[-1][1] + LINE if keys else 0) + MARGIN
    height = (y + heights).max() + MARGIN
    title = f"{name} for {result.schema.short_title(result.target.name)}"
    figure = titled_figure(title, _caption(member, top, max_depth), width, height)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, height / POINTS / figure.get_figheight()))
    axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], frame_on=False)
    _draw_keys(axes, keys)
    _draw_branches(axes, top, cards, x, y, heights)
    for node, card in enumerate(cards):
        box = Rectangle((x[node] - card.width / 2, y[node]), card.width, heights[node])
        _draw_card(axes, card, box, tree.is_leaf[nodes[node]], top.is_leaf[node])
        _draw_bar(axes, top, node, box)
    return figure


def _whole(name: str, value: Any, low: int, high: float = np.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        allowed = f"from {low} to {high}" if high < np.inf else f"of {low} or more"
        raise SplitwoodError(f"{name} must be a whole number {allowed}, not {value!r}.")
    return int(value)


def _member(result: Result, trial: int | None) -> tuple[Result, str]:
    members = result.members
    trial = 1 if trial is None else _whole("trial", trial, 1, len(members))
    name = f"Trial {trial} of {len(members)}" if len(members) > 1 else "Tree"
    return members[trial - 1], name


def splits_to_draw(tree: Tree, max_depth: int | None) -> np.ndarray:
    if max_depth is None:
        return shown_splits(tree) & (tree.n_children <= MOST_ENDS)
    deepest = min(_whole("max_depth", max_depth, 0), DEEPEST)
    return tree.depth < deepest_that_fits(tree, deepest, MOST_ENDS)


def _caption(result: Result, top: Tree, max_depth: int | None) -> str:
    tree = result.tree
    notes = [f"{counted(tree.n_leaves, 'leaf', 'leaves')}."]
    if len(top) < len(tree):
        cut = "Drawn" if top.depth[-1] == max_depth else "Too large to read whole, so drawn"
        how = f"{cut} to depth {top.depth[-1]} of {tree.depth[-1]}"
        how = "The most important splits are drawn" if max_depth is None else how
        notes.append(f"{how}; dashed nodes are folded.")
    notes += [
        leaf_key(result),
        "Other nodes give what was observed.",
        *tests_note(result),
        tree.target.words.bars_key(top),
    ]
    return " ".join(filter(None, notes + drawn_notes(top) + gaps_note(top, result.schema)))


def drawn_notes(top: Tree) -> list[str]:
    spoken = (note for note in routing_notes(top) if not note.startswith("A level"))
    return [note.replace(" (see the splits table)", "") for note in spoken]


def _card_tops(top: Tree, cards: list[Card], heights: np.ndarray) -> np.ndarray:
    lines, tallest = np.zeros((2, top.depth[-1] + 1))
    np.maximum.at(tallest, top.depth, heights)
    np.maximum.at(lines, top.depth, [len(card.branch) for card in cards])
    steps = np.roll(tallest, 1) + 3 * STEM + LINE * lines
    return (steps.cumsum() - steps[0])[top.depth]


def key_places(
    labels: list[str], width: float, size: float = SIZE
) -> list[tuple[float, float, str]]:
    places, x, y = [], float(MARGIN), LINE / 2 + 2
    for label in map(short, labels if len(labels) <= MOST_KEYS else ()):
        room = width_of(label, size) + 24
        if x + room > width:
            x, y = MARGIN, y + LINE + 2
        places.append((x, y, label))
        x += room
    return places


def _draw_keys(axes: Axes, keys: list[tuple[float, float, str]]) -> None:
    for (x, y, label), colour in zip(keys, class_colours(len(keys)), strict=True):
        axes.add_artist(Rectangle((x, y - 4), 8, 8, facecolor=colour, linewidth=0))
        axes.text(x + 11, y, label, size=SIZE, color=INK, va="center_baseline")


def _draw_branches(
    axes: Axes, top: Tree, cards: list[Card], x: np.ndarray, y: np.ndarray, heights: np.ndarray
) -> None:
    """Each label stands over its own node, in room kept for it, so that none can meet another."""
    paths, bottoms = [], np.zeros(top.depth[-1] + 1)
    np.maximum.at(bottoms, top.depth, y + heights)
    for node, parent in enumerate(top.parent[1:], 1):
        start, lines = y[parent] + heights[parent], cards[node].branch
        rail, label_top = bottoms[top.depth[parent]] + STEM, y[node] - STEM - LINE * len(lines)
        paths.append([(x[parent], start), (x[parent], rail), (x[node], rail), (x[node], label_top)])
        paths.append([(x[node], y[node] - STEM + 2), (x[node], y[node])])
        _write(axes, x[node], label_top + 1, lines)
    widths = np.repeat(0.8 + 2.4 * top.weight[1:] / top.weight[0], 2)
    axes.add_collection(LineCollection(paths, colors=FAINT, linewidths=widths, zorder=0), False)


def _write(axes: Axes, x: float, y: float, lines: list[str], **style: Any) -> None:
    style = {"size": SIZE, "color": INK, "ha": "center", **style}
    for n, line in enumerate(lines):
        axes.text(x, y + n * LINE + SIZE, line, **style)


def _draw_card(axes: Axes, card: Card, box: Rectangle, is_leaf: bool, is_end: bool) -> None:
    (left, y), width, height = box.get_xy(), box.get_width(), box.get_height()
    frame = FancyBboxPatch((left, y), width, height, "round,pad=0,rounding_size=4", linewidth=0.9)
    frame.set(facecolor="#f3f6f9" if is_leaf else "white", edgecolor=MUTED if is_end else FAINT)
    frame.set_linestyle("--" if is_end and not is_leaf else "-")
    axes.add_artist(frame)
    x = left + width / 2
    _write(axes, x, y + PADDING - 1, [card.prediction], weight="bold", size=SIZE + 1)
    _write(axes, x, y + PADDING + LINE + BAR + 4, card.details)
    _write(axes, x, y + height - LINE * (1 + len(card.split)) - 3, card.split, style="italic")
    _write(axes, x, y + height - LINE - 3, [card.footer], color=MUTED, size=SIZE - 1)


def _draw_bar(axes: Axes, top: Tree, node: int, box: Rectangle) -> None:
    shares = top.target.words.bars(top)[node]
    colours = class_colours(len(top.target.classes)) or [tint(BLUE, 0.1), GRID]
    widths = shares * (box.get_width() - 2 * PADDING)
    lefts, y = box.get_x() + PADDING + widths.cumsum() - widths, box.get_y() + PADDING + LINE + 1
    parts = [
        Rectangle((left, y), width, BAR, facecolor=colour, edgecolor="white", linewidth=0.3)
        for left, width, colour in zip(lefts, widths, colours, strict=True)
        if width > 0
    ]
    axes.add_collection(PatchCollection(parts, match_original=True, zorder=2), False)
