"""The kinds of plot, and the models that each fits."""

import inspect
from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from splitwood.assess.findings import Findings
from splitwood.data.dataset import Sample
from splitwood.errors import SplitwoodError, listing, unknown_name
from splitwood.present.plots import (
    card,
    confusion,
    curves,
    findings,
    maps,
    panel_tree,
    rates,
    residuals,
    summaries,
    survival,
    tree,
)
from splitwood.present.plots.canvas import with_literal_text
from splitwood.present.plots.shown import Shown, has_rows, rows_to_show
from splitwood.results.result import Result
from splitwood.wording import rows

Plots = dict[str, Callable[..., Figure]]
OF_THE_FIT: Plots = {
    "tree": tree.tree_plot,
    "card": card.card_plot,
    "sequence": summaries.sequence_plot,
    "importance": summaries.importance_plot,
}
# These show the rows that are given, or else what the model holds of its training rows.
FOR_PRINT: Plots = {"panels": panel_tree.panels_plot, "survival": survival.survival_plot}
CURVES: Plots = {
    "roc": curves.roc_plot,
    "lift": curves.lift_plot,
    "gains": curves.gains_plot,
    "calibration": curves.calibration_plot,
}
OF_PREDICTIONS: Plots = {
    "confusion": confusion.confusion_plot,
    **CURVES,
    "predicted": residuals.predicted_plot,
    "residuals": residuals.residuals_plot,
    "rates": rates.rates_plot,
    "qini": curves.qini_plot,
}
OVER_TWO_INPUTS: Plots = {
    "scatter": maps.scatter_plot,
    "contour": maps.contour_plot,
    "leaves": maps.leaves_plot,
}
KINDS = OF_THE_FIT | FOR_PRINT | OF_PREDICTIONS | OVER_TWO_INPUTS
OF_FINDINGS: Plots = {
    "groups": findings.groups_plot,
    "drift": findings.drift_plot,
    "leaves": findings.leaves_plot,
}


def plot(result: Result, kind: str, sample: Sample | None = None, **options: Any) -> Figure:
    """A figure that pyplot does not know of. Plots of predictions show `sample`, if given."""
    if not isinstance(kind, str) or kind not in KINDS:
        raise unknown_name("plot", kind, KINDS)
    kind = "card" if kind == "tree" and result.predictor.card else kind
    _check_options(kind, options)
    if need := _unmet_need(result, kind):
        raise SplitwoodError(f"The {kind} plot needs {need}.")
    if kind in OF_THE_FIT:
        return with_literal_text(KINDS[kind](result, **options))
    if kind in OVER_TWO_INPUTS and sample is None:
        raise SplitwoodError(f"The {kind} plot needs rows. Give X and y.")
    shown = rows_to_show(result, sample) if kind in OF_PREDICTIONS else sample
    return with_literal_text(KINDS[kind](result, shown, **options))


def plot_findings(found: Findings, kind: str) -> Figure:
    if kind in OF_FINDINGS:
        return with_literal_text(OF_FINDINGS[kind](found))
    if kind not in found.result.target.plots:
        raise unknown_name("plot", kind, [*OF_FINDINGS, *found.result.target.plots])
    if not (outcomes := found.outcomes):
        raise SplitwoodError(f"The {kind} plot needs all the rows, with their target.")
    shown = Shown(outcomes, f"On the {rows(found.rows)} given.", found.evaluation)
    return with_literal_text(KINDS[kind](found.result, shown))


def available(result: Result, sample: Sample | None = None) -> list[str]:
    """The kinds that can be drawn, but for the panels and those over two inputs."""
    kinds = [*OF_THE_FIT, "survival"]
    if has_rows(result, sample):
        kinds += result.target.plots
        if CURVES.keys() & kinds and not curves.rankable(rows_to_show(result, sample).outcomes):
            kinds = [kind for kind in kinds if kind not in CURVES]
    return [kind for kind in kinds if not _unmet_need(result, kind)]


def _check_options(kind: str, options: dict[str, Any]) -> None:
    known = inspect.getfullargspec(KINDS[kind]).kwonlyargs
    for name in options:
        if not known:
            raise SplitwoodError(f"The {kind} plot takes no options, but was given {name!r}.")
        if name not in known:
            raise unknown_name(f"{kind} plot option", name, known)


def _unmet_need(result: Result, kind: str) -> str | None:
    if kind == "tree" and not result.members[0].predictor.single_tree:
        return "a tree, but this model is made of rules. Print them instead"
    if kind == "card" and not result.predictor.card:
        return "a sum of trees"
    if kind in ("leaves", "panels") and not result.predictor.single_tree:
        return "a single tree"
    if kind == "sequence" and not result.pruning.sequence:
        return "a tree that was chosen from a sequence of subtrees"
    if kind == "survival" and not getattr(result.predictor, "curves", None):
        return "a tree of survival times"
    if kind == "importance" and not result.predictor.inputs:
        return "a model that uses an input"
    if kind in OF_PREDICTIONS and kind not in result.target.plots:
        return f"another kind of target. Try {listing(result.target.plots)}"
    return None
