"""Notices for a model that may not be what its user hoped for: why, and what to try."""

import numpy as np

from splitwood.results.result import Result
from splitwood.wording import figure

ERROR_COUNTS = ("misclassification", "cost", "profit", "loss", "")
DOMINANT_SHARE, FEWEST_ROWS_TO_DOMINATE = 0.25, 200


def advice(result: Result) -> list[str]:
    predictor, options = result.predictor, result.options
    if 0 in (options.get("max_depth"), options.get("max_splits")) or 1 in (
        options.get("max_leaves"),
        options.get("subtree"),
    ):
        return []
    if notice := _huge_value(result):
        return [notice]
    if not predictor.inputs:
        is_constant = (tree := predictor.single_tree) and not tree.impurity[0]
        why = "the target has one value." if is_constant else _why_no_split(result)
        return [f"The model has no split, because {why}"]
    target, confusion = result.target, np.array(result.evaluations[0].confusion)
    if target.event_label is None or any(output.role == "decision" for output in target.outputs):
        return []
    if confusion[:, target.position(target.event_label)].any():
        return []
    why = "is worth its cost" if target.has_costs else "is the likelier class"
    return [
        f"The model never predicts {target.event_label!r}, since there is no group of rows in "
        f"which that {why}. Rank rows by its probability, or give costs that say what a missed "
        "one is worth."
    ]


def _huge_value(result: Result) -> str:
    training = result.evaluations[0]
    largest = training.statistics.get("largest_absolute_error")
    if not largest or result.weight_kind or training.rows < FEWEST_ROWS_TO_DOMINATE:
        return ""
    share = (largest / training.statistics["rmse"]) ** 2 / training.rows
    if share < DOMINANT_SHARE:
        return ""
    return (
        f"One value of {result.target.name!r}, {figure(largest)} from its prediction, makes "
        f"{share:.0%} of the squared error, and may hide what the inputs say. If it is a mistake "
        "or a freak, correct it or cap the target."
    )


def _why_no_split(result: Result) -> str:
    pruning = result.pruning
    if result.predictor.card:
        return "none predicted better than chance allows. Try more rows or other inputs."
    if result.target.checks.honest_share:
        return "the effect does not clearly differ between segments. More rows might show it."
    if pruning.grown_leaves == 1:
        return (
            "none was strong enough within the method's limits. Try a smaller leaf or split "
            "size, or other inputs."
        )
    if result.target.classes and pruning.measure in ERROR_COUNTS:
        return (
            "it is pruned by its wrong decisions, and no split saves enough of them. That is "
            "usual for a rare event: try the default tree, which ranks by probability, or give "
            "costs or priors."
        )
    return (
        "none predicted better than chance allows. These inputs may say little about the target; "
        "try more rows or other inputs, or turn pruning off to see what was tried."
    )
