"""The plots of counts and of survival times."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from splitwood.present.plots.canvas import chart, in_percent, legend, plain_number
from splitwood.present.plots.colours import BLUE, INK
from splitwood.present.plots.shown import Shown
from splitwood.results.result import Result
from splitwood.wording import figure as number
from splitwood.wording import rows, short

N_BANDS = 10
MOST_CURVES = 12


def rates_plot(result: Result, shown: Shown) -> Figure:
    """Rows of one prediction stay together, so a small tree's bands are its leaves."""
    checks, outcomes = result.target.checks, shown.outcomes
    ranked = checks.ranked(checks.totals(outcomes, with_ranking=True))
    band = np.arange(len(ranked.base))
    if len(band) > 2 * N_BANDS:
        middle = (ranked.base.cumsum() - ranked.base / 2) / ranked.base.sum()
        band = np.unique((middle * N_BANDS).astype(int), return_inverse=True)[1]
    base, amount, expected = (np.bincount(band, sums) for sums in ranked[2:])
    figure, axes = chart(
        f"Actual against predicted {checks.title.lower()}",
        f"{shown.caption} Larger dots hold more {checks.base_name}.",
        f"Predicted {checks.title.lower()}",
        f"Actual {checks.title.lower()}",
    )
    areas = 10 + 200 * base / base.max()
    axes.scatter(expected / base, amount / base, areas, BLUE, ec="white", zorder=3, clip_on=False)
    axes.axline((0, 0), slope=1, color=INK, linewidth=1, linestyle=":")
    top = 1.08 * (np.maximum(amount, expected) / base).max() or 1
    axes.set(xlim=(0, top), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(plain_number)
    return figure


def survival_plot(result: Result) -> Figure:
    tree = result.tree
    assert tree.curves
    observed = tree.raw_value[:, 0]  # The curves are as observed, and the scores are not.
    leaves = tree.leaves[np.argsort(observed[tree.leaves], kind="stable")]
    subtitle = "Kaplan-Meier curves of the training rows, each to the end of its follow-up."
    if len(leaves) > MOST_CURVES:
        subtitle += f" {MOST_CURVES} of the {len(leaves):,} leaves, from best to worst."
        leaves = leaves[np.linspace(0, len(leaves) - 1, MOST_CURVES).round().astype(int)]
    name = short(result.target.name)
    figure, axes = chart("Survival by leaf", subtitle, name, "Without the event", width=680)
    entries, colours = [], colormaps["plasma"](np.linspace(0, 0.85, len(leaves)))
    for leaf, colour in zip(leaves, colours, strict=True):
        time, survival = np.vstack([(0, 1), tree.curves.of_node(leaf)]).T
        (line,) = axes.step(time, survival, where="post", color=colour, linewidth=1.5)
        hazard, score = number(observed[leaf], 3), number(tree.value[leaf, 0], 3)
        hazard += "" if score == hazard else f" (scored {score})"
        size = rows(tree.weight[leaf])
        entries.append((line, f"Leaf {tree.leaf_number[leaf]}: hazard {hazard}, {size}"))
    legend(axes, entries, beside=True)
    axes.set(xlim=(0, None), ylim=(max(axes.get_ylim()[0], -0.01), None))
    axes.xaxis.set_major_formatter(plain_number)
    in_percent(axes.yaxis)
    return figure
