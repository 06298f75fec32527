"""Unordered classes, predicted by their probabilities, with priors, costs and decisions."""

from collections.abc import Sized
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from splitwood.columns.column import MAX_CLASSES, Column, Label, show_label
from splitwood.columns.frames import as_series
from splitwood.columns.infer import match_levels, observed
from splitwood.columns.series import Series
from splitwood.errors import SplitwoodError, listing, require
from splitwood.targets.base import Target
from splitwood.targets.classes.checks import ClassChecks
from splitwood.targets.classes.objective import ClassObjective
from splitwood.targets.classes.words import ClassWords
from splitwood.targets.decisions import Actions, Decisions, PayoffKind
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.outputs import Output, class_outputs
from splitwood.targets.policy import Ruling
from splitwood.targets.views import Nodes, Rows

# The event and its opposite.
FLAGS = ("1", "0"), ("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n")
NEARLY_BALANCED = 0.4  # From this share on, another sample may well have the other class rarer.


class Action(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    amounts: list[float]  # By class.
    cost: float = 0  # With a cost column, its training mean.
    cost_column: str | None = None


class Classes(Target, frozen=True, tag="classes"):
    """A row is encoded as its class's position; one unseen in training comes after the last."""

    task: ClassVar[str] = "classification"
    score_name: ClassVar[str] = "accuracy"
    error_names: ClassVar[tuple[str, ...]] = (
        "average_cost",
        "misclassification_under_priors",
        "misclassification",
    )
    plots: ClassVar[tuple[str, ...]] = ("confusion", "roc", "lift", "gains", "calibration")

    classes: tuple[Label, ...]
    event: int  # The position of the class of interest.
    is_guess: bool = False  # The event is only the rarer of two classes of nearly equal size.
    costs: list[list[float]] | None = None  # By actual and predicted class.
    priors: list[float] | None = None
    decision_type: PayoffKind | None = None
    actions: tuple[Action, ...] = ()

    @cached_property
    def objective(self) -> ClassObjective:
        return ClassObjective(self)

    @cached_property
    def words(self) -> ClassWords:
        return ClassWords(self)

    @cached_property
    def decisions(self) -> Decisions:
        actions = None
        if self.decision_type:
            names, amounts, costs, columns = zip(
                *map(msgspec.structs.astuple, self.actions), strict=True
            )
            payoff = np.array(amounts, float).T
            actions = Actions(names, self.decision_type, payoff, np.array(costs, float), columns)
            actions = replace(actions, ruling=self._ruling("action", actions.at_mean_cost().loss))
        loss = 1 - np.eye(len(self.classes)) if self.costs is None else np.array(self.costs, float)
        priors = None if self.priors is None else np.array(self.priors)
        return Decisions(loss, priors, actions, self._ruling("prediction", 1 - np.eye(len(loss))))

    def _ruling(self, field: str, loss: np.ndarray) -> Ruling | None:
        """A cut-off settles a choice between two, if each class is best served by another."""
        if not (policy := self.policy):
            return None
        below, above = loss.argmin(axis=1)[[self.event - 1, self.event]].tolist()
        cutoff = policy.cutoff if loss.shape == (2, 2) and below != above else None
        by_hand = [(own.value, own.prediction) for own in policy.overrides]
        if field == "action":  # A class that is set by hand brings the decision that suits it.
            best = loss.argmin(axis=1).tolist()
            by_hand = [
                (own.value, own.action if own.prediction is None else best[own.prediction])
                for own in policy.overrides
            ]
        chosen = tuple((value, choice) for value, choice in by_hand if choice is not None)
        return Ruling(self.event, cutoff, (below, above), chosen)

    @property
    def event_label(self) -> Label | None:
        return self.classes[self.event] if len(self.classes) == 2 else None

    @classmethod
    def prepared(cls, series: Series, told: Any = None) -> Series:
        return series.labelled()

    @classmethod
    def in_order(cls, codes: list[int], labels: Any) -> list[int]:
        return sorted(codes, key=labels.__getitem__)

    @classmethod
    def learn(cls, series: Series, weight: np.ndarray, told: Any = None) -> tuple[Self, np.ndarray]:
        values = series.labels or ()
        present = cls.in_order(observed(series, weight), values)
        if len(present) > MAX_CLASSES:
            raise SplitwoodError(
                f"The target {series.name!r} has {len(present):,} classes; the limit is "
                f"{MAX_CLASSES:,}. If it is a quantity, fit a regression."
            )
        labels = series.texts() if series.unit == "datetime" else values
        classes: list[Label] = [labels[code] for code in present]
        if any(isinstance(label, float) and np.isinf(label) for label in classes):
            raise SplitwoodError(f"The target {series.name!r} contains infinity.")
        if all(isinstance(label, float) and label.is_integer() for label in classes):
            classes = [int(label) for label in classes]
        codes = np.zeros(len(values))
        codes[present] = np.arange(len(present))
        y = np.fmax(series.recoded(codes), 0).astype(np.int32)
        return cls(series.name, tuple(classes), *_usual_event(classes, np.bincount(y, weight))), y

    def as_part_of(self, whole: Any) -> Self:
        if (event := whole.classes[whole.event]) not in self.classes:
            return self
        position = self.classes.index(event)
        return msgspec.structs.replace(self, event=position, is_guess=whole.is_guess)

    def check_event(self, needed_by: str) -> None:
        if self.is_guess:
            raise SplitwoodError(
                f"{needed_by} depends on which class is the event, and {listing(self.labels)} are "
                "about equally common. Name it when fitting, with event= or --event."
            )

    @classmethod
    def training_reading(cls) -> Any:
        return "levels"

    @property
    def reading(self) -> Any:
        return "levels" if isinstance(self.classes[0], str) else "codes"

    def encode(self, series: Series, weight: np.ndarray, any_classes: bool = False) -> np.ndarray:
        series = series.labelled()
        codes = match_levels(series, self.labels)
        if not any_classes and np.isnan(codes[observed(series, weight)]).all():
            raise SplitwoodError(
                f"The held-out rows have the classes {listing(series.texts())}, but the training "
                f"rows have {listing(self.labels)}."
            )
        return np.fmin(series.recoded(codes), len(self.classes)).astype(np.int32)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def class_codes(self, y: np.ndarray) -> np.ndarray:
        """An entry has no room for an unseen class, which only a row of no weight can have."""
        return np.minimum(y, len(self.classes) - 1)

    def absent_classes(self, y: np.ndarray) -> list[int]:
        return np.flatnonzero(np.bincount(y, minlength=len(self.classes)) == 0).tolist()

    def check(self, columns: tuple[Column, ...]) -> None:
        k = len(self.classes)
        require(len(set(self.labels)) == k <= MAX_CLASSES, "its classes repeat or are too many")
        require(0 <= self.event < k, "its event is not one of its classes")
        vectors: list[Sized] = [action.amounts for action in self.actions]
        vectors += [] if self.costs is None else [self.costs, *self.costs]
        require(
            all(len(vector) == k for vector in vectors)
            and (self.priors is None or (len(self.priors) == k and min(self.priors) > 0)),
            "its costs, priors or decisions do not fit the classes",
        )
        require(bool(self.decision_type) == bool(self.actions), "its decisions are incomplete")
        require(
            set(self.cost_columns) <= {c.name for c in columns if c.kind == "cost"},
            "a decision names a cost column that it lacks",
        )

    @property
    def class_costs(self) -> np.ndarray | None:
        return self.decisions.class_costs

    @property
    def has_costs(self) -> bool:
        return bool(self.actions) or self.costs is not None

    def predict(self, value: np.ndarray) -> np.ndarray:
        return self.class_array()[self.decisions.choose(value)]

    @cached_property
    def outputs(self) -> list[Output]:
        return class_outputs(self.classes, self.decisions)

    def residuals(self, y: np.ndarray, value: np.ndarray) -> np.ndarray:
        is_own = y[:, None] == np.arange(len(self.classes))
        return np.where(np.isnan(y)[:, None], np.nan, is_own - value)

    def without_costs(self) -> Self:
        return msgspec.structs.replace(self, costs=None, policy=None)

    def outcomes(self, sample: Rows, value: np.ndarray, own: Target | None = None) -> Outcomes:
        """A fold that lacked some classes gives them no probability, and never predicts them."""
        own = own if isinstance(own, Classes) else self
        choice = own.decisions.choose(value)
        if own.classes != self.classes:
            positions = self._positions(own.classes)
            value, choice = self._widened(value, positions), positions[choice]
        return self._of_rows(sample, value, choice)

    def test(self, predictor: Any, sample: Rows, sums: np.ndarray | None = None) -> Outcomes:
        if not (tree := predictor.crisp_tree) or self.cost_columns:
            return super().test(predictor, sample)
        return self.test_leaves(tree, tree.sum_rows(sample) if sums is None else sums)

    def test_estimator(self, fitted: Any, X: Any, sample: Rows) -> Outcomes:
        choice, is_probability = (
            self._positions(fitted.predict(X)),
            hasattr(fitted, "predict_proba"),
        )
        if is_probability:
            value = self._widened(fitted.predict_proba(X), self._positions(fitted.classes_))
        elif len(self.classes) == 2 and hasattr(fitted, "decision_function"):
            value = np.outer(fitted.decision_function(X), [-1, 1])
        else:
            value = np.eye(len(self.classes))[choice]
        return replace(self._of_rows(sample, value, choice), is_probability=is_probability)

    def test_leaves(self, tree: Nodes, sums: np.ndarray) -> Outcomes:
        leaves, y = np.divmod(np.flatnonzero((sums != 0) & tree.is_leaf[:, None]), sums.shape[1])
        value, actions = tree.value.take(leaves, axis=0), self.decisions.actions
        costs = np.tile(actions.costs, (len(y), 1)) if actions and not actions.columns else None
        choice = self.decisions.choose(value)
        amounts = self.decisions.amounts(y, value, choice, costs)
        return Outcomes(self, y, value, sums[leaves, y], choice, amounts)

    def _of_rows(self, sample: Rows, value: np.ndarray, choice: np.ndarray) -> Outcomes:
        rows, actions = sample.rows, self.decisions.actions
        costs = actions.costs_of(sample.table, rows) if actions else None
        amounts = self.decisions.amounts(sample.y[rows], value, choice, costs)
        return Outcomes(self, sample.y[rows], value, sample.weight[rows], choice, amounts)

    def _positions(self, labels: Any) -> np.ndarray:
        series = as_series(labels, "prediction").labelled()
        return series.recoded(match_levels(series, self.labels)).astype(np.intp)

    def _widened(self, value: np.ndarray, positions: np.ndarray) -> np.ndarray:
        wide = np.zeros((len(value), len(self.classes)))
        wide[:, positions] = value
        return wide

    @property
    def checks(self) -> ClassChecks:
        return ClassChecks(self)

    def confusion(self, outcomes: Outcomes) -> list[list[float]]:
        k = len(self.classes)
        table = np.bincount(outcomes.y * k + outcomes.choice, outcomes.weight, (k + 1) * k)
        return (table if table[-k:].any() else table[:-k]).astype(float).reshape(-1, k).tolist()

    def score(self, outcomes: Outcomes) -> float:
        return float(np.average(outcomes.choice == outcomes.y, weights=outcomes.weight))


def _usual_event(classes: list[Label], totals: np.ndarray) -> tuple[int, bool]:
    """Its position, and whether that is a guess."""
    texts, event = [show_label(label).lower() for label in classes], rarest(totals)
    for flag in FLAGS:
        if sorted(texts) == sorted(flag):
            return texts.index(flag[0]), False
    return event, len(classes) == 2 and bool(totals[event] >= NEARLY_BALANCED * totals.sum())


def rarest(totals: np.ndarray) -> int:
    """Of equally rare classes, the last."""
    return len(totals) - 1 - int(totals[::-1].argmin())
