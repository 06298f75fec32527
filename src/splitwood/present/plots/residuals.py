"""The predictions and errors of a model of an interval target."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.present.plots.canvas import chart, plain_number
from splitwood.present.plots.colours import BLUE, INK
from splitwood.present.plots.shown import Shown, point_areas, points_to_draw
from splitwood.results.result import Result
from splitwood.wording import figure as number


def predicted_plot(result: Result, shown: Shown) -> Figure:
    outcomes = shown.outcomes
    figure, axes = _against_predicted(result, shown, "Actual", "Actual", outcomes.y)
    start = float(outcomes.value.mean())
    axes.axline((start, start), slope=1, color=INK, linewidth=1, linestyle=":")
    return figure


def residuals_plot(result: Result, shown: Shown) -> Figure:
    errors = shown.outcomes.y - shown.outcomes.value[:, 0]
    figure, axes = _against_predicted(result, shown, "Residuals", "Actual less predicted", errors)
    axes.axhline(0, color=INK, linewidth=1, linestyle=":")
    return figure


def _against_predicted(
    result: Result, shown: Shown, subject: str, label: str, y: np.ndarray
) -> tuple[Figure, Axes]:
    outcomes = shown.outcomes
    statistics = (
        shown.evaluation.statistics if shown.evaluation else result.target.statistics(outcomes)
    )
    kept, note = points_to_draw(len(y))
    title = f"{subject} against predicted {result.schema.short_title(result.target.name, 28)}"
    subtitle = f"{shown.caption}{note} Root mean squared error {number(statistics['rmse'])}."
    figure, axes = chart(title, subtitle, "Predicted", label)
    areas = point_areas(outcomes.weight[kept])
    axes.scatter(outcomes.value[kept, 0], y[kept], areas, BLUE, alpha=0.35, linewidths=0)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(plain_number)
    axes.locator_params(axis="x", nbins=6)
    return figure, axes
