"""Plots of the fit itself: the subtrees on offer, and the importance of inputs."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from splitwood.assess.tables import importance_table, sequence_table
from splitwood.errors import counted
from splitwood.present.plots.canvas import TEXT_SIZE, chart, legend, plain_number
from splitwood.present.plots.colours import BLUE, INK, MUTED, ORANGE
from splitwood.present.text import STATISTICS, size_text
from splitwood.results.result import Result

MOST_INPUTS, LONGEST_NAME = 25, 28
LONGEST_LINEAR_AXIS = 40
MEASURES = STATISTICS | {
    "blend": "Blended error",
    "squared_error": "Average squared error",
    "cost": "Average cost",
    "profit": "Average profit",
    "loss": "Average loss",
}


def sequence_plot(result: Result) -> Figure:
    table, pruning = sequence_table(result), result.pruning
    measure = MEASURES.get(pruning.measure, pruning.measure.replace("_", " ").capitalize())
    subtitle = f"{size_text(result)}."
    if "standard_error" in table:
        subtitle += " The band is one standard error either way."
    figure, axes = chart(f"{measure} by size of tree", subtitle, "Leaves", measure)
    leaves, size = table["leaves"], 3.5 if len(table["leaves"]) <= 60 else 0
    (line,) = axes.plot(leaves, table["training"], "s--", color=ORANGE, markersize=size)
    entries = [(line, "Training")]
    if "held_out" in table:
        held_out = np.array(table["held_out"], dtype=float)
        (line,) = axes.plot(leaves, held_out, "o-", color=BLUE, markersize=size)
        entries.append((line, "Cross-validated" if pruning.folds else "Validation"))
        if "standard_error" in table:
            error = np.array(table["standard_error"], dtype=float)
            axes.fill_between(leaves, held_out - error, held_out + error, fc=BLUE, alpha=0.18)
    n = result.predictor.n_leaves
    line = axes.axvline(n, color=INK, linewidth=1, linestyle=":")
    legend(axes, [*entries, (line, f"Chosen: {counted(n, 'leaf', 'leaves')}")])
    axes.yaxis.set_major_formatter(plain_number)
    _scale_leaves(axes, max(leaves))
    return figure


def _scale_leaves(axes: Axes, most: int) -> None:
    if most <= LONGEST_LINEAR_AXIS:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.label.set_text("Leaves (log scale)")


def importance_plot(result: Result) -> Figure:
    table = importance_table(result)
    names, values = table["input"][:MOST_INPUTS], table["importance"][:MOST_INPUTS]
    subtitle = "The square root of the training error that each removes, relative to the first."
    if len(names) < len(table["input"]):
        subtitle += f" The top {len(names)} of {len(table['input']):,} in use."
    height = 60 + 17 * len(names)
    figure, axes = chart("Importance of inputs", subtitle, "Relative importance", "", height=height)
    bars = axes.barh(range(len(names)), values, 0.68, color=BLUE)
    axes.bar_label(bars, fmt="%.2f", padding=3, size=TEXT_SIZE - 1, color=MUTED)
    axes.set_yticks(
        range(len(names)), [result.schema.short_title(name, LONGEST_NAME) for name in names]
    )
    axes.set(xlim=(0, 1.09), ylim=(len(names) - 0.4, -0.6))
    axes.grid(False, axis="y")
    axes.tick_params(axis="y", length=0)
    return figure
