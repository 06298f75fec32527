"""Actual against predicted rates, of counts and of survival times."""

import numpy as np
from matplotlib.figure import Figure

from splitwood.present.plots.canvas import chart, plain_number
from splitwood.present.plots.colours import BLUE, INK
from splitwood.present.plots.shown import Shown
from splitwood.results.result import Result

N_BANDS = 10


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
