"""A tree for print: questions in its nodes, answers on its branches, and a panel for each leaf."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle

from splitwood.errors import SplitwoodError, counted
from splitwood.present.folding import most_important_splits
from splitwood.present.plots.colours import GRID, INK, MUTED
from splitwood.present.plots.lettering import BOLD_WIDTH, width_of, wrapped
from splitwood.present.plots.panels import panels_of
from splitwood.present.plots.print_size import EDGE, LINE, PAGE_WIDTH, SIZE, Sheet, in_points
from splitwood.present.plots.shown import GivenRows
from splitwood.present.plots.tree import drawn_notes, key_places, splits_to_draw
from splitwood.present.plots.tree_cards import answer_lines, question_of
from splitwood.present.significance import split_tests, tests_note
from splitwood.results.result import Result
from splitwood.targets.policy import BY_HAND, Policy
from splitwood.trees.conditions import walk
from splitwood.trees.tree import Tree
from splitwood.wording import count

AXIS, GAP, PADDING, STEM = (
    26,
    5,
    3,
    5,
)  # In points. The first is the usual room for the panels' scale.
NARROWEST_PANEL, PANEL_HEIGHT, WIDEST_TEXT = 40, 58, 170
MOST_LINES, LONGEST_TITLE = 9, 120


def panels_plot(
    result: Result,
    sample: GivenRows | None,
    *,
    width: float = PAGE_WIDTH,
    max_depth: int | None = None,
    heading: bool = True,
) -> Figure:
    """Each leaf has a column, and no text is wider than the columns under it, so none overlap."""
    tree, across = result.tree, in_points(width)
    splitting = _splits_that_fit(
        tree, max_depth, int((across - AXIS - 2 * EDGE) // NARROWEST_PANEL)
    )
    top, nodes = tree.pruned(splitting), np.flatnonzero(tree.kept_by(splitting))
    panels = panels_of(result, sample, nodes[top.leaves])
    margin = EDGE + max(width_of(text, SIZE) for text in panels.ticks.values()) + 1
    column = (across - margin - EDGE) / top.n_leaves
    spans = top.up(top.is_leaf) * column
    x = margin + top.up(top.is_leaf * (top.leaf_number - 0.5) * column) * column / spans
    rooms = (spans - GAP).clip(max=WIDEST_TEXT)
    answers = {
        step.node: answer_lines(step.condition, result.schema, rooms[step.node], SIZE, MOST_LINES)
        for step in walk(top, result.schema)
        if step.condition
    }
    texts = _node_texts(result, sample, top, nodes, rooms)
    heights = np.array([LINE * len(bold + plain) + 2 * PADDING for bold, plain in texts])
    y = np.full(len(top), float(EDGE))
    for node in np.flatnonzero(~top.is_leaf).tolist():
        lines = max(len(answers[child]) for child in top.children(node))
        y[top.children(node)] = y[node] + heights[node] + 3 * STEM + LINE * lines + 2
    y[top.is_leaf] = y[top.is_leaf].max()
    panel_top = (y + heights).max()
    foot = panel_top + PANEL_HEIGHT + (2.6 * LINE if panels.x_label else PADDING)
    keys = key_places([label for label, _ in panels.key], across - AXIS, SIZE)

    notes = [*tests_note(result), panels.caption, *drawn_notes(top)]
    if len(top) < len(tree):
        notes.insert(0, f"Its {tree.n_leaves:,} leaves are folded to {top.n_leaves}.")
    title = result.schema.short_title(result.target.name, LONGEST_TITLE)
    height = foot + (keys[-1][1] + LINE / 2 if keys else 0) + EDGE
    sheet = Sheet(across, height, title, " ".join(notes), heading)
    for node, (bold, plain) in enumerate(texts):
        if node:
            parent = top.parent[node]
            start = y[parent] + heights[parent]
            rail, under = start + STEM, start + 2 * STEM + LINE * len(answers[node]) + 2
            xs = [x[parent], x[parent], x[node], x[node]]
            sheet.page.plot(xs, [start, rail, rail, rail + STEM], color=MUTED, lw=0.6)
            sheet.page.plot(
                [x[node]] * 2,
                [under, y[node] + PADDING * top.is_leaf[node] / 2],
                color=MUTED,
                lw=0.6,
            )
            sheet.write(x[node], rail + STEM, answers[node])
        if not top.is_leaf[node]:
            widths = [width_of(text, SIZE * BOLD_WIDTH) for text in bold]
            wide = max([*widths, *(width_of(text, SIZE) for text in plain)]) + 2 * PADDING
            corner, shape = (x[node] - wide / 2, y[node]), "round,pad=0,rounding_size=3"
            box = FancyBboxPatch(corner, wide, heights[node], shape, fc="white", ec=INK, lw=0.6)
            sheet.page.add_artist(box)
        sheet.write(x[node], y[node] + PADDING, bold, weight="bold")
        sheet.write(x[node], y[node] + PADDING + LINE * len(bold), plain)
    for leaf in top.leaves.tolist():
        axes = sheet.axes(x[leaf] - rooms[leaf] / 2, panel_top, rooms[leaf], PANEL_HEIGHT)
        panels.draw(axes, nodes[leaf])
        axes.set_yticks([*panels.ticks], panels.ticks.values())
        axes.set_ylim(panels.limits)
        axes.tick_params(axis="y", left=leaf == top.leaves[0], labelleft=leaf == top.leaves[0])
        axes.grid(axis="y", color=GRID, linewidth=0.4)
        axes.set_axisbelow(True)
    sheet.write(x[0], foot - LINE, [panels.x_label])
    for (left, middle, label), (_, style) in zip(keys, panels.key, strict=True):
        sheet.page.add_artist(Rectangle((AXIS + left - 3, foot + middle - 3), 6, 6, **style))
        sheet.write(AXIS + left + 6, foot + middle - LINE / 2, [label], ha="left")
    return sheet.figure


def _splits_that_fit(tree: Tree, max_depth: int | None, most: int) -> np.ndarray:
    if max_depth is not None:
        splitting = splits_to_draw(tree, max_depth)
    else:
        splitting = most_important_splits(tree, most) if tree.n_leaves > most else ~tree.is_leaf
    if (n := tree.pruned(splitting).n_leaves) > most:
        least = np.ceil((n * NARROWEST_PANEL + AXIS + 2 * EDGE) / in_points(100) * 100)
        raise SplitwoodError(f"{n} panels need a width of {least:.0f} mm or more. Give that width.")
    return splitting


def _node_texts(
    result: Result, sample: GivenRows | None, top: Tree, nodes: np.ndarray, rooms: np.ndarray
) -> list[tuple[list[str], list[str]]]:
    """For each node, its lines in bold and those that follow."""
    tree, tests, texts = result.tree, split_tests(result), []
    sizes = tree.weigh(sample.table, sample.weight) if sample else tree.weight
    n_leaves = tree.up(tree.is_leaf)
    by_hand = (result.target.policy or Policy()).is_overridden(tree.value)
    for node, is_end, room in zip(nodes.tolist(), top.is_leaf, rooms, strict=True):
        if is_end:
            head = f"Leaf {tree.leaf_number[node]}"
            head = head if tree.is_leaf[node] else counted(n_leaves[node], "leaf", "leaves")
            parts = [f"n = {count(round(sizes[node]))}", *([BY_HAND] if by_hand[node] else [])]
        else:
            head, room = question_of(tree, node, result.schema), room - 2 * PADDING
            parts = tests[node].parts if node in tests else []
            parts = [", ".join(parts)] if 0 < width_of(", ".join(parts), SIZE) <= room else parts
        plain = [line for part in parts for line in wrapped(part, room + GAP, SIZE)]
        texts.append((wrapped(head, room, SIZE * BOLD_WIDTH, GAP), plain))
    return texts
