"""The plots, as images that the page carries within it."""

from base64 import b64encode
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from splitwood.assess.findings import Findings
from splitwood.present.report.performance import Validated
from splitwood.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_VECTOR_POINTS = 500
CAPTIONS = {
    "card": "What each band adds, beside its training rows.",
    "sequence": "Error against the number of leaves, with the chosen size marked.",
    "importance": "How much each input contributes, relative to the strongest.",
    "confusion": "Actual against predicted classes; the diagonal holds the correct predictions.",
    "roc": "Cases found against false alarms; the further above the diagonal, the better.",
    "lift": "How many times richer in the class the top-ranked rows are than all rows.",
    "gains": "The share of the class that is reached by taking the top-ranked rows.",
    "calibration": "Predicted probabilities against the rates observed.",
    "predicted": "Predicted against actual values; the nearer the diagonal, the better.",
    "residuals": "The errors against the predictions.",
    "survival": "The share of each leaf's training rows that are still without the event.",
    "rates": "Actual against predicted, for like rows; the nearer the diagonal, the better.",
    "qini": "What is gained by treating the top-ranked rows; the higher the arch, the better.",
    "leaves": "Each segment against what the model claims; the nearer the diagonal, the better.",
    "drift": "How far the predictions and each input in use are from training.",
    "groups": "Outcomes, fit and drift in each group.",
}


class Picture(NamedTuple):
    source: str
    caption: str


def pictures_of(result: Result, validated: Validated | None) -> dict[str, Picture]:
    # Imported here so that a notebook's summary does not load matplotlib.
    from splitwood.present.plots import available, plot

    folds = {"folds": validated.roc_curves} if validated and validated.roc_curves else {}
    return {
        kind: _picture(plot(result, kind, None, **(folds if kind == "roc" else {})), kind)
        for kind in available(result)
        if kind != "tree"
    }


def findings_pictures(checked: Findings) -> dict[str, Picture]:
    from splitwood.present.plots import plot_findings

    wanted = {
        "leaves": checked.rates and checked.segments.are_judged and not checked.repeated,
        "drift": checked.result.profile,
        "groups": checked.groups,
    }
    return {k: _picture(plot_findings(checked, k), k) for k, can in wanted.items() if can}


def _picture(figure: "Figure", kind: str) -> Picture:
    from splitwood.present.plots import svg_text

    drawing = b64encode(svg_text(_lightened(figure)).encode()).decode()
    return Picture(f"data:image/svg+xml;base64,{drawing}", CAPTIONS.get(kind, f"The {kind} plot."))


def _lightened(figure: "Figure") -> "Figure":
    """Thousands of points as shapes take megabytes and slow the page, so they become pixels."""
    for axes in figure.axes:
        for points in axes.collections:
            if np.shape(points.get_offsets())[0] > MOST_VECTOR_POINTS:
                points.set_rasterized(True)
    return figure
