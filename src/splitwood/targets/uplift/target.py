"""The effect of a treatment on an event or a number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from splitwood.columns.column import Column, show_label
from splitwood.columns.infer import match_levels
from splitwood.columns.series import Series, dense
from splitwood.errors import SplitwoodError, listing, require
from splitwood.targets.base import Target
from splitwood.targets.classes.target import FLAGS, Classes
from splitwood.targets.decisions import Actions
from splitwood.targets.interval.target import Interval
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.outputs import BestAction, Output
from splitwood.targets.uplift.arms import HONEST, OUTCOME, SIGNAL, TREATED, Arms, arm_terms
from splitwood.targets.uplift.checks import UpliftChecks
from splitwood.targets.uplift.objective import UpliftObjective
from splitwood.targets.uplift.words import UpliftWords
from splitwood.targets.views import Nodes, Rows

CONTROLS = "control", "placebo"
# Under such a name, 1 may well mark the rows that were left alone.
DOUBTFUL_NAME = re.compile(r"control|ctrl|placebo|h[oe]ld.?out|untreated|suppress", re.IGNORECASE)


@dataclass(frozen=True)
class Effects(Outcomes):
    def thinned(self) -> Outcomes:
        """A sample would blur the effects, and rows of one score and arm can be pooled instead."""
        score, place = np.unique(self.value[:, 0], return_inverse=True)
        sums = [np.bincount(place, term) for term in arm_terms(self.y, self.weight)]
        return _pooled(self.target, score, np.column_stack(sums))


def _pooled(target: Target, score: np.ndarray, sums: np.ndarray) -> Effects:
    """An entry for each score and arm. They have the rows' effects, but not their spread."""
    arms = Arms.of(sums)
    arm, group = arms.rows.nonzero()
    rows, rate = arms.rows[arm, group], arms.rates[arm, group]
    y = [rate, arm, rate, np.ones(len(arm)), arms.weight[arm, group] / rows, arms.means[arm, group]]
    return Effects(target, np.column_stack(y), score[group, None], rows)


class Uplift(Target, frozen=True, tag="uplift"):
    """A row is encoded as the columns of `arms`. As read, it is honest and has no baseline."""

    task: ClassVar[str] = "uplift"
    score_name: ClassVar[str] = "qini"
    error_names: ClassVar[tuple[str, ...]] = ("qini",)
    plots: ClassVar[tuple[str, ...]] = ("qini",)
    partner_role: ClassVar[str | None] = "treatment"
    partner_reading: ClassVar[Any] = "levels"

    treatment: str
    arms: tuple[str, str]  # The control's label, then the treated's.
    marks: tuple[str, ...] = ()  # Of two classes: the other, then the event.
    propensity: str | None = None  # The column of each row's chance of being treated.
    origin: float = 0  # Taken off a number, so that its squares lose no digits.
    outcome_value: float = 0
    treatment_cost: float = 0

    @cached_property
    def objective(self) -> UpliftObjective:
        return UpliftObjective(self)

    @cached_property
    def words(self) -> UpliftWords:
        return UpliftWords(self)

    @property
    def checks(self) -> UpliftChecks:
        return UpliftChecks(self)

    @property
    def partner(self) -> str:
        return self.treatment

    @classmethod
    def training_reading(cls) -> Any:
        return "infer"

    @property
    def reading(self) -> Any:
        return "levels" if self.marks else "number"

    @classmethod
    def learn(cls, series: Series, weight: np.ndarray, told: Any = None) -> tuple[Self, np.ndarray]:
        """`told` has the event and the control's label, either of which may be None."""
        if not (treatment := series.partner):
            raise SplitwoodError(
                f"The effect on {series.name!r} needs treatment= or --treatment: a column that "
                "says which rows were treated."
            )
        event, control = told or (None, None)
        marks, propensity = _marks(series, weight, event), treatment.partner
        origin = 0 if marks else Interval.learn(series, weight)[1][weight > 0].min()
        arms = _arms(treatment.trimmed().labelled(), control)
        name = propensity.name if propensity else None
        target = cls(series.name, treatment.name, arms, marks, name, float(origin))
        return target, target.encode(series, weight)

    def encode(self, series: Series, weight: np.ndarray, any_classes: bool = False) -> np.ndarray:
        assert series.partner
        treated, inverse = _is_second(series.partner, self.arms, weight), np.ones(len(weight))
        if self.marks:
            outcome = _is_second(series, self.marks, weight)
        else:
            outcome = Interval(self.name).encode(series, weight)
        if propensity := series.partner.partner:
            chance = np.where(weight > 0, dense(propensity.numbers()), 0.5)
            if (is_bad := ~((chance > 0) & (chance < 1))).any():
                raise SplitwoodError(
                    f"The propensity {propensity.name!r} is {chance[is_bad][0]:g} in row "
                    f"{is_bad.argmax() + 1}. It must be above 0 and below 1. Leave out the rows "
                    "that could have been in only one arm."
                )
            inverse = 1 / np.where(treated, chance, 1 - chance)
        honest, residual = np.ones(len(weight)), outcome - self.origin
        return np.column_stack([outcome, treated, outcome, honest, inverse, residual])

    def recorded(self, y: np.ndarray) -> np.ndarray:
        return y[:, : HONEST + 1]

    def amounts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y[:, SIGNAL], np.ones(len(y))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return (y[:, TREATED] + 2 * y[:, OUTCOME] * bool(self.marks)).astype(np.int32)

    def check(self, columns: tuple[Column, ...]) -> None:
        require(len({*self.arms}) == 2, "its two arms are the same")
        require(len(self.marks) == len({*self.marks}) in (0, 2), "it does not have two classes")

    @cached_property
    def actions(self) -> Actions | None:
        payoff, costs = np.array([[0, self.outcome_value]]), np.array([0, self.treatment_cost])
        actions = Actions(("leave", "treat"), "profit", payoff, costs, (None, None))
        return actions if self.outcome_value else None

    def treats(self, effect: np.ndarray) -> np.ndarray:
        assert self.actions
        return self.actions.choose(effect[:, None], self.actions.costs[None])[0] == 1

    @property
    def outputs(self) -> list[Output]:
        if not (actions := self.actions):
            return super().outputs
        return [
            *super().outputs,
            BestAction(name="decision", role="decision", labels=actions.names, actions=actions),
            BestAction(name="expected_profit", role="profit", actions=actions),
        ]

    def residuals(self, y: np.ndarray, value: np.ndarray) -> np.ndarray:
        raise SplitwoodError("No row shows its own effect, so an uplift model has no residuals.")

    def outcomes(self, sample: Rows, value: np.ndarray, own: Target | None = None) -> Outcomes:
        return Effects(self, sample.y[sample.rows], value, sample.weight[sample.rows])

    def test_leaves(self, tree: Nodes, sums: np.ndarray) -> Outcomes:
        """A leaf's honest rows stand for all its rows."""
        leaves = tree.is_leaf & (sums[:, 0] > 0)
        own = sums[leaves]
        return _pooled(self, tree.value[leaves, 0], own * own[:, :1] / Arms.of(own).size[:, None])

    def score(self, outcomes: Outcomes) -> float:
        return self.statistics(outcomes).get(self.score_name, np.nan)


def _is_second(series: Series, labels: Sequence[str], weight: np.ndarray) -> np.ndarray:
    series = series.trimmed().labelled()
    codes = series.recoded(match_levels(series, labels))
    if (is_new := np.isnan(codes) & (weight > 0)).any():
        row = int(is_new.argmax())
        raise SplitwoodError(
            f"{series.name!r} is {series.texts()[int(series.values[row])]!r} in row {row + 1}, but "
            f"must be one of {listing(labels)}. Correct the row or leave it out."
        )
    return (codes == 1).astype(float)


def _marks(outcome: Series, weight: np.ndarray, event: Any) -> tuple[str, ...]:
    """Numbers are classes only if they are all 0 or 1, or if an event is named."""
    if outcome.unit not in ("text", "boolean") and event is None:
        values = Interval(outcome.name).encode(outcome, weight)[weight > 0]
        return ("0", "1") if np.isin(values, (0, 1)).all() else ()
    classes = Classes.learn(outcome.trimmed().labelled(), weight)[0]
    if len(labels := classes.labels) != 2:
        raise SplitwoodError(
            f"The outcome {outcome.name!r} must be a number or have two classes, but it has "
            f"{listing(labels)}."
        )
    if event is None and {label.lower() for label in labels} not in map(set, FLAGS):
        raise SplitwoodError(
            f"The outcome {outcome.name!r} has {listing(labels)}. Say which of those the effect is "
            "on, with event= or --event."
        )
    position = classes.event if event is None else classes.position(event)
    return labels[1 - position], labels[position]


def _arms(treatment: Series, control: Any) -> tuple[str, str]:
    codes = np.unique(treatment.values)
    texts = [treatment.texts()[int(code)] for code in codes[~np.isnan(codes)]]
    if len(texts) != 2:
        raise SplitwoodError(
            f"The treatment {treatment.name!r} has {listing(texts)}. It needs just two values: "
            "keep the rows of one treated arm and of the control."
        )
    if control is None:
        flags = [] if DOUBTFUL_NAME.search(treatment.name) else [no for _, no in FLAGS]
        is_control = [text.lower() in (*CONTROLS, *flags) for text in texts]
    else:
        named = Series("control", "text", np.zeros(1), [show_label(control)])
        is_control = (match_levels(named, texts) == [0, 1]).tolist()
    if sum(is_control) != 1:
        raise SplitwoodError(
            f"The treatment {treatment.name!r} has {listing(texts)}. Say which of those marks the "
            "rows that were left alone, with control= or --control."
        )
    return texts[is_control[1]], texts[is_control[0]]
