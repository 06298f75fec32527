"""A sum of trees: what each band adds, beside its rows."""

import numpy as np
from matplotlib.figure import Figure

from splitwood.present.brief import brief_clauses
from splitwood.present.card import amount_text, card_notes, card_of, lines_of
from splitwood.present.plots.canvas import TEXT_SIZE, plain_number, styled, titled_figure
from splitwood.present.plots.colours import BLUE, FAINT, INK, MUTED, ORANGE
from splitwood.results.result import Result
from splitwood.wording import short

MOST_LINES = 120
LONGEST_LABEL, MOST_LEVELS = 62, 4
LINE, GAP = 13, 0.6  # The height of a band in points, and the lines between two inputs.


def card_plot(result: Result) -> Figure:
    card, (baseline, *every) = card_of(result)[1], lines_of(result)
    lines, subtitle = every[:MOST_LINES], card_notes(result)[0]
    subtitle = f"The baseline is {amount_text(baseline.amount, card)}. {subtitle}"
    if len(lines) < len(every):
        subtitle += f" These are the first {len(lines)} of {len(every):,} lines."
    blocks = [line.member if len(line.conditions) < 2 else -1 for line in lines]
    y = np.arange(len(lines)) + GAP * np.cumsum(np.diff(blocks, prepend=blocks[:1]) != 0)
    bottom = y.max(initial=0) + 0.8
    figure = titled_figure("What each band adds", subtitle, 640, 50 + LINE * bottom)
    steps, rows = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])

    amounts = np.array([line.amount for line in lines])
    colours = np.where(amounts * card.risk_sign > 0, ORANGE, BLUE)
    bars = steps.barh(y, amounts, 0.8, color=colours.tolist())
    texts = [amount_text(amount, card) for amount in amounts]
    steps.bar_label(bars, texts, padding=3, size=TEXT_SIZE - 1.5, color=MUTED)
    steps.axvline(0, color=INK, linewidth=0.8)
    steps.use_sticky_edges = False
    steps.margins(x=0.2)
    rows.barh(y, [line.rows for line in lines], 0.8, color=FAINT)
    rows.xaxis.set_major_formatter(plain_number)
    rows.locator_params(axis="x", nbins=3)
    for axes, name in (steps, "Points" if card.points else "Adds"), (rows, "Training rows"):
        styled(axes, name, "").grid(False, axis="y")
        axes.tick_params(axis="y", length=0)
    clauses = (brief_clauses(line.conditions, result.schema, MOST_LEVELS, 999) for line in lines)
    steps.set_yticks(y, [short(" and ".join(own), LONGEST_LABEL) for own in clauses])
    steps.set_ylim(bottom, -0.8)
    return figure
