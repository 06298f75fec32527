"""How well a model predicts, and how that was measured."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splitwood.assess.findings import Findings
from splitwood.present.grid import Grid
from splitwood.present.text import STATISTICS, role_title, titled_evaluations
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.words import Bounds, Highlight
from splitwood.wording import count, figure, rows, span


class Validated(NamedTuple):
    """An outer cross-validation, in which each fold repeated the whole method."""

    description: str
    evaluation: Evaluation
    outcomes: Outcomes
    intervals: dict[str, tuple[float, float]]
    fold_metrics: list[dict[str, float]]
    roc_curves: list[tuple[np.ndarray, np.ndarray]]  # Each fold's, for the event.


class Headline(NamedTuple):
    basis: str
    explanation: str
    is_honest: bool  # The rows had no part in making the model.
    figures: list[Highlight]


def with_evidence(result: Result, checked: Findings | None, validated: Validated | None) -> Result:
    """The result with the evaluations that were made after the fit."""
    result = checked.tested_result if checked else result
    if not validated:
        return result
    evaluations = (*(e for e in result.evaluations if e.role != "cv"), validated.evaluation)
    return replace(
        result, evaluations=evaluations, outcomes={**result.outcomes, "cv": validated.outcomes}
    )


def headline(result: Result, validated: Validated | None, intervals: Bounds) -> Headline | None:
    """The most trustworthy evaluation, beside what guessing achieves on the same rows."""
    if not result.evaluations:
        return None
    best = max(reversed(result.evaluations), key=lambda e: (_is_honest(e), e.role != "training"))
    figures = result.target.words.highlights(best.statistics, best.confusion, intervals)
    return Headline(*_basis(result, best, validated), _is_honest(best), figures)


def _is_honest(evaluation: Evaluation) -> bool:
    return evaluation.role != "training" and not evaluation.chose_size


def _basis(result: Result, evaluation: Evaluation, validated: Validated | None) -> tuple[str, str]:
    size = rows(evaluation.rows)
    by_hand = result.pruning.basis == "hand"
    advice = f"For an honest figure, {'' if by_hand else 'run splitwood cv or '}evaluate new rows."
    if validated:
        return "Cross-validated", (
            f"{size}; {validated.description}. Each row was predicted by a model that was grown "
            "and pruned without it. The model shown here was then fitted to all the rows."
        )
    if evaluation.role == "training":
        return "Training figure, not a test error", (
            f"Measured on the {size} that the model learned from, which flatters it. {advice}"
        )
    if evaluation.chose_size and by_hand:
        return "Guided the edits, not a test error", (
            f"Measured on {size} held out for validation. They were in view while the tree was "
            f"shaped, so the figures are a little optimistic. {advice}"
        )
    if evaluation.chose_size:
        source = f"{size} held out for validation"
        if evaluation.role == "cv":
            source = f"{size} by cross-validation ({result.pruning.folds})"
        return "Used to choose the tree's size, not a test error", (
            f"Measured on {source}. The same rows chose the size, so the figures are a little "
            f"optimistic. {advice}"
        )
    if evaluation.role == "test":
        return "Test rows", f"Measured on {size} given as a test, after the model was made."
    return role_title(evaluation), f"Measured on {size} held out from growing and pruning."


def _cell(statistics: dict[str, float], name: str) -> str:
    return figure(statistics[name]) if math.isfinite(statistics.get(name, math.nan)) else ""


def statistics_grid(result: Result, intervals: Bounds) -> Grid:
    """The `intervals` are those of the last evaluation."""
    titled = titled_evaluations(result)
    header, evaluations = ["Statistic", *(title for title, _ in titled)], [e for _, e in titled]
    names = dict.fromkeys(name for e in evaluations for name in e.statistics)
    body = [["Rows", *(count(e.rows) for e in evaluations)]]
    body += [[STATISTICS.get(n, n), *(_cell(e.statistics, n) for e in evaluations)] for n in names]
    if intervals:
        header.append("95% interval")
        spans = ["", *(span(intervals.get(name)) for name in names)]
        body = [[*row, text] for row, text in zip(body, spans, strict=True)]
    return Grid(header, body)


def folds_grid(validated: Validated) -> Grid:
    names = dict.fromkeys(name for fold in validated.fold_metrics for name in fold)
    folds = enumerate(validated.fold_metrics, 1)
    body = [[str(number), *(_cell(fold, name) for name in names)] for number, fold in folds]
    return Grid(["Fold", *(STATISTICS.get(name, name) for name in names)], body)
