"""The result of a cross-validation."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from splitwood.assess.gains import gains_table
from splitwood.assess.tables import Columns, from_rows
from splitwood.cross_val.fold import FoldResult
from splitwood.data.dataset import Dataset
from splitwood.errors import SplitwoodError, notify
from splitwood.present.text import STATISTICS, columns, confusion_text, target_line
from splitwood.results.statistics import Evaluation, evaluate
from splitwood.targets.intervals import Z, corrected_interval, wilson_interval
from splitwood.targets.outcomes import Outcomes, roc_curve
from splitwood.targets.totals import Counting
from splitwood.tolerances import NEAR
from splitwood.wording import count, figure

ROC_POINTS = 101
# Statistics that are means over rows or pairs of rows, with the range of each.
MEANS = {
    "accuracy": (0, 1),
    "misclassification": (0, 1),
    "auc": (0, 1),
    "gini": (-1, 1),
    "average_squared_error": (0, math.inf),
    "log_loss": (0, math.inf),
    "mean_absolute_error": (0, math.inf),
    "misclassification_under_priors": (0, 1),
    "log_loss_under_priors": (0, math.inf),
    "poisson_deviance": (0, math.inf),
    "tweedie_deviance": (0, math.inf),
    "concordance": (0, 1),
    "ranked_probability_score": (0, math.inf),
    "average_cost": (0, math.inf),
    "average_profit": (-math.inf, math.inf),
    "average_loss": (-math.inf, math.inf),
    "qini": (-math.inf, math.inf),
    "average_effect": (-math.inf, math.inf),
    "incremental_profit": (-math.inf, math.inf),
    "profit_of_treating_all": (-math.inf, math.inf),
}
# These compare pairs of rows, which is fair only if one model scored both.
RANK_STATISTICS = ("auc", "gini", "concordance", "qini")


class Roc(NamedTuple):
    """ROC curves as (false positive rates, true positive rates)."""

    folds: list[tuple[np.ndarray, np.ndarray]]  # Of the folds that have both kinds of row.
    aucs: np.ndarray  # The area under each of those.
    mean: tuple[np.ndarray, np.ndarray]  # Their mean height; the pooled curve if there are none.
    pooled: tuple[np.ndarray, np.ndarray]


class CrossValidation:
    """What `cross_validate` found. Printing it gives a summary."""

    def __init__(self, data: Dataset, folds: Sequence[FoldResult], description: str) -> None:
        self.folds, self.description = list(folds), description
        self.target = folds[0].outcomes.target  # With the estimator's event and costs.
        self._y, self._weight, self._weight_kind = data.y, data.weight, data.weight_kind
        self._n_independent, self._counting = data.n_independent, Counting(data.is_frequency_table)
        absent = Counter(position for fold in folds for position in fold.absent_classes)
        for position, n in sorted(absent.items()):
            notify(
                f"The training rows of {n:,} of the {len(folds):,} folds have no "
                f"{self.target.labels[position]!r}, so those folds give that class no probability."
            )
        for notice in dict.fromkeys(notice for fold in folds for notice in fold.notices):
            notify(notice)

    @property
    def classes(self) -> np.ndarray:
        """The order of the columns of `probabilities`, and of both sides of `confusion`."""
        return self.target.class_array()

    @cached_property
    def scores(self) -> Any:
        """The score of each fold; for several scorers, a dict of those."""
        if not self.folds[0].scores:
            return self.by_fold(self.target.score_name)
        scores = {n: np.array([f.scores[n] for f in self.folds]) for n in self.folds[0].scores}
        return scores.get("", scores)

    @property
    def interval(self) -> Any:
        """A 95% confidence interval for the mean of `scores`; for several scorers, a dict."""
        if self.target.score_name in MEANS and not self.folds[0].scores:
            return self._interval(self.target.score_name, float(self.scores.mean()))
        if isinstance(self.scores, dict):
            return {n: corrected_interval(s, self.overlap) for n, s in self.scores.items()}
        return corrected_interval(self.scores, self.overlap)

    @property
    def metrics(self) -> dict[str, float]:
        """Statistics of all folds' predictions pooled, in which each row counts once.

        The AUC and the Gini coefficient are means over the folds that have both classes, if any do.
        """
        return self.evaluation.statistics

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """A 95% confidence interval for each of the `metrics` that can have one."""
        found = {n: self._interval(n, centre) for n, centre in self.metrics.items() if n in MEANS}
        if "rmse" in self.metrics:
            low, high = found["average_squared_error"]
            found["rmse"] = math.sqrt(low), math.sqrt(high)
        return {name: bounds for name, bounds in found.items() if not math.isnan(bounds[0])}

    @property
    def confusion(self) -> np.ndarray | None:
        """The weight of rows by actual and predicted class."""
        return np.array(self.evaluation.confusion) if self.evaluation.confusion else None

    @cached_property
    def tested(self) -> np.ndarray:
        """How many folds tested each row."""
        return np.bincount(np.concatenate([f.test for f in self.folds]), minlength=len(self._y))

    @cached_property
    def predictions(self) -> np.ndarray:
        """Each row's prediction by the first fold that tested it; None or NaN if none did."""
        folds = self.folds[::-1]
        found = np.concatenate([fold.outcomes.predictions for fold in folds])
        if not self.tested.all():
            found = np.append(found, [np.nan if self.outcomes.choice is None else None])
        place = np.full(len(self._y), -1)
        place[np.concatenate([fold.test for fold in folds])] = np.arange(len(self.outcomes.y))
        return found[place]

    @property
    def probabilities(self) -> np.ndarray | None:
        """The class probabilities behind `predictions`, if the estimator gives any."""
        return self._values if "log_loss" in self.metrics else None

    @property
    def n_leaves(self) -> np.ndarray | None:
        """The size of each fold's model, for splitwood's estimators."""
        sizes = [fold.n_leaves for fold in self.folds]
        return None if None in sizes else np.array(sizes)

    @cached_property
    def effects(self) -> dict[str, Columns]:
        """Of an uplift model, two tables of the held-out rows: `gains` has the effect in each
        tenth, and `leaves` that in each leaf of each fold's tree."""
        if not (checks := self.target.checks).honest_share:
            return {}
        by_fold = (checks.ranked(checks.totals(fold.outcomes)) for fold in self.folds)
        leaves = from_rows(
            {"fold": fold, "score": score, "rows": rows, checks.rate_name: amount / rows}
            for fold, ranked in enumerate(by_fold, 1)
            for score, rows, _, amount, _ in np.transpose(ranked).tolist()
        )
        gains = gains_table(checks.ranked(checks.totals(self.outcomes)), checks)
        return {"gains": gains, "leaves": leaves}

    def _gains_text(self) -> str:
        if not (gains := self.effects.get("gains")):
            return ""
        names, show = ("predicted", "effect", "cumulative_effect"), self.target.checks.show
        body = [[str(n), *(show(gains[name][n - 1]) for name in names)] for n in gains["decile"]]
        return columns(["Tenth", "Score", "Effect", "Effect so far"], body)

    def roc(self, event: Any = None) -> Roc:
        """The curves of the class `event` against the rest; by default the model's event, or
        the last of more than two classes."""
        labels = self.target.labels
        if len(labels) < 2:
            raise SplitwoodError("A ROC curve needs a target with two classes or more.")
        event = self.target.event_label if event is None else event
        position = len(labels) - 1 if event is None else self.target.position(event)
        curves = [
            roc_curve(fold.outcomes, position)
            for fold in self.folds
            if 0 < np.count_nonzero(self._y[fold.test] == position) < len(fold.test)
        ]
        mean = pooled = roc_curve(self.outcomes, position)
        if curves:
            grid = np.linspace(0, 1, ROC_POINTS)
            heights = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
            mean = np.append(0, grid), np.append(0, heights)
        return Roc(curves, np.array([np.trapezoid(y, x) for x, y in curves]), mean, pooled)

    @cached_property
    def outcomes(self) -> Outcomes:
        """Every test of a row, with the row's weight shared among its tests."""
        pooled = Outcomes.join([fold.outcomes for fold in self.folds])
        rows = np.concatenate([fold.test for fold in self.folds])
        in_all = np.bincount(rows, pooled.weight)
        return replace(pooled, weight=pooled.weight * (self._weight[rows] / in_all[rows]))

    @cached_property
    def evaluation(self) -> Evaluation:
        evaluation = self._evaluate(self.outcomes)
        for name in evaluation.statistics.keys() & set(RANK_STATISTICS):
            if not np.isnan(by_fold := self.by_fold(name)).all():
                evaluation.statistics[name] = float(np.nanmean(by_fold))
        return evaluation

    @cached_property
    def _values(self) -> np.ndarray:
        values = np.full((len(self._y), self.folds[0].outcomes.value.shape[1]), np.nan)
        for fold in reversed(self.folds):
            values[fold.test] = fold.outcomes.value
        return values

    def _evaluate(self, outcomes: Outcomes) -> Evaluation:
        evaluation = evaluate(outcomes, "cv")
        if (wrong := evaluation.statistics.get("misclassification")) is not None:
            evaluation.statistics["accuracy"] = 1 - wrong
        return evaluation

    @cached_property
    def fold_metrics(self) -> list[dict[str, float]]:
        """The statistics of each fold by itself."""
        return [self._evaluate(fold.outcomes).statistics for fold in self.folds]

    def by_fold(self, name: str) -> np.ndarray:
        """One of the `metrics` for each fold; NaN where a fold has none."""
        return np.array([metrics.get(name, np.nan) for metrics in self.fold_metrics])

    @cached_property
    def overlap(self) -> float:
        """The ratio of test rows to training rows."""
        return sum(f.n_test for f in self.folds) / sum(f.n_train for f in self.folds)

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the predictions tell rows apart: for two classes, by Mann and Whitney's test."""
        if self.confusion is None:
            return self.metrics.get(self.target.checks.skill_name, 1) > 0
        shares = self.confusion.sum(axis=1) / self.confusion.sum()
        if "auc" not in self.metrics:
            return bool(self.metrics["accuracy"] > shares.max() + NEAR)
        error = math.sqrt(1 / (12 * self._n_independent * shares[0] * shares[1]))
        return self.metrics["auc"] > 0.5 + Z * error

    @cached_property
    def _intervals_of_rows(self) -> dict[str, tuple[float, float]]:
        checks = self.target.checks
        found = checks.intervals(checks.totals(self.outcomes), self._counting)
        return {name: own for name, own in found.items() if name not in RANK_STATISTICS}

    def _interval(self, name: str, centre: float) -> tuple[float, float]:
        low, high = corrected_interval(self.by_fold(name), self.overlap, centre)
        # Stratified folds agree more than samples do, so the interval holds the rows' own too.
        if name in ("accuracy", "misclassification"):
            share = self._weight[self.tested > 0].sum() / self._weight.sum()
            least, most = wilson_interval(centre, share * self._n_independent)
        else:
            least, most = self._intervals_of_rows.get(name, (low, high))
        low, high = np.fmin(low, least), np.fmax(high, most)
        return float(np.maximum(low, MEANS[name][0])), float(np.minimum(high, MEANS[name][1]))

    def __str__(self) -> str:
        lines = [
            target_line(self.target),
            f"Cross-validation: {self.description}; {count(self.evaluation.rows)} rows tested",
        ]
        if self._weight_kind:
            lines.append(f"Weights: {self._weight_kind}")
        if (sizes := self.n_leaves) is not None:
            mean = f"{sizes.mean():,.1f} {self.folds[0].size_unit}"
            lines.append(f"Size: {mean} on average ({sizes.min():,} to {sizes.max():,})")
        body = [
            [
                STATISTICS[name],
                figure(value),
                " to ".join(map(figure, self.intervals.get(name, ()))),
            ]
            for name, value in self.metrics.items()
        ]
        sections = [
            "\n".join(lines),
            columns(["Held-out rows", "Estimate", "95% interval"], body),
            confusion_text([self.evaluation], self.target.labels),
            self._gains_text(),
        ]
        return "\n\n".join(filter(None, sections))

    def __repr__(self) -> str:
        name = "accuracy" if "accuracy" in self.metrics else self.target.error_names[-1]
        return f"CrossValidation({self.description}; {name}={figure(self.metrics[name])})"
