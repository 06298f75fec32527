"""Plots of what new rows say of a model: its leaves, its drift, and both by group."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.assess.changes import LARGE, MODERATE, RAISED
from splitwood.assess.findings import Findings, drift_table, groups_table
from splitwood.errors import SplitwoodError
from splitwood.present.plots.canvas import (
    TEXT_SIZE,
    chart,
    legend,
    plain_number,
    styled,
    titled_figure,
)
from splitwood.present.plots.colours import BLUE, FAINT, INK, MUTED, ORANGE
from splitwood.present.text import STATISTICS
from splitwood.wording import rows, short

MOST_INPUTS, MOST_TICKS, MOST_SEGMENTS = 25, 24, 300
PANEL_HEIGHT = 115


def _rate_ticks(found: Findings, *directions: Any) -> None:
    is_share = bool(found.result.target.classes)
    for axis in directions:
        axis.set_major_formatter(
            lambda value, _: f"{100 * value:.4g}%" if is_share else plain_number(value)
        )


def leaves_plot(found: Findings) -> Figure:
    if not (now := found.rates):
        raise SplitwoodError("The leaves plot needs rows with a target. Give y.")
    segments, ends = found.segments, found.segments.ends
    order = np.lexsort((-now.rows[ends], ~found.differs[ends]))[:MOST_SEGMENTS]
    ends = ends[order][now.rows[ends[order]] > 0]
    title, then = segments.checks.title, segments.claims[ends]
    subtitle = (
        f"On the {rows(found.rows)} given. Bars are 95% intervals; larger dots hold more rows."
    )
    claim = "Score" if segments.has_scores else "In training"
    figure, axes = chart(f"{title} by {segments.noun}", subtitle, claim, "Here")
    axes.vlines(then, now.low[ends], now.high[ends], FAINT, linewidth=0.8)
    areas = 18 + 160 * now.rows[ends] / now.rows[ends].max(initial=1)
    colours = np.where(found.differs[ends], ORANGE, BLUE)
    axes.scatter(then, now.rate[ends], areas, colours, ec="white", lw=0.5, zorder=3)
    start, limits = float(now.rate[0]), (*axes.get_xlim(), *axes.get_ylim())
    axes.set(xlim=(min(limits), max(limits)), ylim=(min(limits), max(limits)))
    line = axes.axline((start, start), slope=1, color=MUTED, linewidth=1, linestyle=":")
    (marked,) = axes.plot([], [], "o", color=ORANGE)
    legend(axes, [(line, "No difference"), (marked, "Clearly off")])
    _rate_ticks(found, axes.xaxis, axes.yaxis)
    axes.locator_params(axis="x", nbins=6)
    return figure


def drift_plot(found: Findings) -> Figure:
    table = drift_table(found)
    entries = zip(
        table.get("input", ()), table.get("psi", ()), table.get("shift", ()), strict=False
    )
    if not (shown := [entry for entry in entries if entry[1] is not None][:MOST_INPUTS]):
        raise SplitwoodError("This model holds no summary of its training rows. Fit it again.")
    names, values, sizes = zip(*shown, strict=True)
    subtitle = f"The lines are at {MODERATE} (moderate) and {LARGE} (large)."
    height = 70 + 17 * len(names)
    figure, axes = chart(
        "Drift from training", subtitle, "Population stability index", "", height=height
    )
    colours = [ORANGE if size in RAISED else BLUE for size in sizes]
    bars = axes.barh(range(len(names)), values, 0.68, color=colours)
    axes.bar_label(bars, fmt="%.3f", padding=3, size=TEXT_SIZE - 1, color=MUTED)
    for level in (MODERATE, LARGE):
        axes.axvline(level, color=INK, linewidth=0.8, linestyle=":")
    axes.set_yticks(
        range(len(names)), [found.result.schema.short_title(name, 28) for name in names]
    )
    axes.set(xlim=(0, 1.15 * max(*values, LARGE)), ylim=(len(names) - 0.4, -0.6))
    axes.grid(False, axis="y")
    axes.tick_params(axis="y", length=0)
    return figure


def groups_plot(found: Findings) -> Figure:
    if not found.groups:
        raise SplitwoodError("The groups plot needs groups. Evaluate with `by`.")
    table, checks = groups_table(found), found.result.target.checks
    statistic = checks.main_statistics[0]
    panels = [name for name in (checks.rate_name, statistic, "its_psi") if name in table] + ["rows"]
    subtitle = "Bars are 95% intervals. Dotted lines: the fit on all rows, and limits of drift."
    height = 50 + PANEL_HEIGHT * len(panels)
    figure = titled_figure(f"By {short(found.by)}", subtitle, 640, height)
    grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    x = np.arange(len(table["group"]))

    def points(axes: Axes, name: str, style: str = "o", colour: str = BLUE) -> Artist:
        return axes.plot(x, np.array(table[name], float), style, color=colour, markersize=5)[0]

    for axes, name in zip(grid, panels, strict=True):
        levels: tuple[float, ...] = ()
        if name == "rows":
            styled(axes, "", "Rows").bar(x, table["rows"], 0.6, color=FAINT)
        elif name == "its_psi":
            colours = [ORANGE if level in RAISED else BLUE for level in table["its_shift"]]
            styled(axes, "", "Most shifted\ninput (PSI)").bar(x, table[name], 0.6, color=colours)
            levels = MODERATE, LARGE
        elif name == statistic:
            points(styled(axes, "", STATISTICS[name].replace(" ROC", "\nROC")), name)
            bounds = [own.intervals.get(name, (np.nan,) * 2) for own in found.groups.values()]
            axes.vlines(x, *np.array(bounds).T, BLUE, linewidth=1)
            levels = (found.statistics[name],)
        else:
            styled(axes, "", checks.title)
            rates = [own.rates for own in found.groups.values()]
            if checks.has_one_rate:
                ends = [(own.low[0], own.high[0]) if own else (np.nan,) * 2 for own in rates]
                axes.vlines(x, *np.array(ends).T, BLUE, linewidth=1)
            actual, predicted = points(axes, name), points(axes, "predicted", "x", ORANGE)
            legend(axes, [(actual, "Actual"), (predicted, "Score")], beside=True)
            _rate_ticks(found, axes.yaxis)
        for level in levels:
            axes.axhline(level, color=INK, linewidth=0.8, linestyle=":")
    step = -(-len(x) // MOST_TICKS)
    labels = [short(label, 16) for label in table["group"][::step]]
    turned = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 60 else {}
    grid[-1].set_xticks(x[::step], labels, **turned)
    return figure
