"""What every kind of target provides. The defaults are for a kind that predicts one number."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import msgspec
import numpy as np

from splitwood.columns.column import Column, Label, show_label
from splitwood.columns.series import Series
from splitwood.errors import SplitwoodError, unknown_name
from splitwood.targets.checks import Checks
from splitwood.targets.objective import Objective
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.outputs import Entry, Output
from splitwood.targets.policy import Policy
from splitwood.targets.views import Columns, Nodes, Rows
from splitwood.targets.words import Words
from splitwood.tolerances import NO_WEIGHT


class Coded(NamedTuple):
    """A column of labels, by their positions; -1 is missing."""

    labels: tuple[Label, ...]
    codes: np.ndarray

    def as_array(self) -> np.ndarray:
        return np.array([*self.labels, None], dtype=object)[self.codes]


def is_smoothed(tree: Nodes) -> bool:
    return not np.allclose(tree.value, tree.raw_value, rtol=0, atol=NO_WEIGHT * np.ptp(tree.value))


class _WithPolicy(msgspec.Struct, frozen=True, kw_only=True):
    policy: Policy | None = None


class Target(
    _WithPolicy,
    frozen=True,
    dict=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    tag_field="kind",
):
    """What is predicted. The fields and the tag are its entry in the model file."""

    task: ClassVar[str]
    score_name: ClassVar[str]  # The statistic that scikit-learn's `score` gives.
    error_names: ClassVar[tuple[str, ...]]  # Those that compare models; the first present counts.
    needs_all_rows: ClassVar[bool] = False  # To encode any one, so that partitions will not do.
    plots: ClassVar[tuple[str, ...]]  # Of predictions against outcomes.
    partner_role: ClassVar[str | None] = None  # The keyword of a second column that it may have.
    partner_reading: ClassVar[Any] = "number"
    is_ordered: ClassVar[bool] = False  # Its classes have an order.

    name: str

    @cached_property
    def objective(self) -> Objective:
        return Objective(self)

    @cached_property
    def words(self) -> Words:
        return Words(self)

    @property
    def exposure(self) -> str | None:
        return None

    @property
    def propensity(self) -> str | None:
        """The name of a third column, if training had one. It is the partner's partner."""
        return None

    @property
    def partner(self) -> str | None:
        """The name of the second column, if training had one."""
        return self.exposure

    @property
    def classes(self) -> tuple[Label, ...]:
        return ()

    @property
    def labels(self) -> list[str]:
        return [show_label(label) for label in self.classes]

    @property
    def event_label(self) -> Label | None:
        """Of two classes, the one that every rate, lift and curve is about."""
        return None

    def check_event(self, needed_by: str) -> None:
        """Refuse if the event is only a guess."""

    def as_part_of(self, whole: Any) -> Self:
        """A fold's target, with the event of the whole table's."""
        return self

    def position(self, label: object) -> int:
        if show_label(label) not in self.labels:
            raise unknown_name("class", label, self.labels)
        return self.labels.index(show_label(label))

    def class_array(self) -> np.ndarray:
        is_text = any(isinstance(label, str) for label in self.classes)
        return np.array(self.classes, dtype=object if is_text else None)

    @property
    def sorted_classes(self) -> Any:
        """The index that puts the classes in scikit-learn's order."""
        return slice(None)

    # Reading the column.

    @classmethod
    def prepared(cls, series: Series, told: Any = None) -> Series:
        """The work on the column that all folds share. `told` is an option about the target."""
        return series

    @classmethod
    def learn(cls, series: Series, weight: np.ndarray, told: Any = None) -> tuple[Self, np.ndarray]:
        """The target as the rows of positive weight show it, and every row encoded."""
        raise NotImplementedError

    @classmethod
    def training_reading(cls) -> Any:
        """How a file's column is read for fitting."""
        return "number"

    @property
    def reading(self) -> Any:
        """How a file's column is read for a fitted model."""
        return self.training_reading()

    def encode(self, series: Series, weight: np.ndarray, any_classes: bool = False) -> np.ndarray:
        """Held-out outcomes."""
        raise NotImplementedError

    def recorded(self, y: np.ndarray) -> np.ndarray:
        """The encoded outcomes without what was derived from them."""
        return y

    def amounts(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's outcome as one number, and the base of which it is a rate."""
        return y, np.ones(len(y))

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """A code for each row, which folds balance."""
        return None

    def class_codes(self, y: np.ndarray) -> np.ndarray:
        """The class that each row's entries in the sorted lists carry."""
        return np.zeros(len(y), np.int32)

    def absent_classes(self, y: np.ndarray) -> list[int]:
        return []

    def check(self, columns: tuple[Column, ...]) -> None:
        """Raise `Damage` if the target, as loaded from a file, makes no sense."""

    @property
    def class_costs(self) -> np.ndarray | None:
        """What wrong decisions cost on a row of each class, if the classes differ in that."""
        return None

    @property
    def has_costs(self) -> bool:
        return False

    # Predictions and their statistics.

    def predict(self, value: np.ndarray) -> np.ndarray:
        return value[:, 0]

    @property
    def outputs(self) -> list[Output]:
        """What scoring and every export give, the prediction first."""
        return [Entry(name="prediction", role="prediction")]

    def with_exposure(self, name: str) -> "Target":
        """The target for scoring rows that have their exposure in this column."""
        raise SplitwoodError("Only a model of counts or costs takes an exposure.")

    @property
    def cost_columns(self) -> list[str]:
        """The columns that scoring reads, beside the inputs."""
        return list(dict.fromkeys(name for output in self.outputs for name in output.reads))

    def columns(
        self, value: np.ndarray, table: Columns | None = None, outputs: Sequence[Output] = ()
    ) -> dict[str, Any]:
        """Its own output columns or others, as arrays or `Coded`. Without a table, costs are at
        their means."""
        found = [(output, output.compute(value, table)) for output in outputs or self.outputs]
        return {o.name: Coded(o.labels, cells) if o.labels else cells for o, cells in found}

    def residuals(self, y: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Actual less predicted, with a column for each of `value`'s; NaN where `y` is."""
        return y[:, None] - value

    def without_costs(self) -> Self:
        """The target of a boosted model's trials."""
        return self

    def outcomes(self, sample: Rows, value: np.ndarray, own: "Target | None" = None) -> Outcomes:
        """For the predictions of the sample's rows, by a model whose `own` target may differ."""
        return Outcomes(self, sample.y[sample.rows], value, sample.weight[sample.rows])

    def test(self, predictor: Any, sample: Rows, sums: np.ndarray | None = None) -> Outcomes:
        """The outcomes, with rows that fare alike pooled if that is quicker. `sums` are a tree's
        `sum_rows` of the sample, if they are at hand."""
        return self.outcomes(sample, predictor.score(sample.table, sample.rows)[0])

    def test_estimator(self, fitted: Any, X: Any, sample: Rows) -> Outcomes:
        """The outcomes of any scikit-learn estimator on the sample's rows, which are `X`."""
        return self.outcomes(sample, np.asarray(fitted.predict(X), dtype=float).reshape(-1, 1))

    def test_leaves(self, tree: Nodes, sums: np.ndarray) -> Outcomes | None:
        """The outcomes of a crisp tree from its nodes' sums, if those hold enough."""
        return None

    @property
    def checks(self) -> Checks:
        """The statistics, and what the tables of leaves, gains and drift ask."""
        return Checks(self)

    def statistics(self, outcomes: Outcomes) -> dict[str, float]:
        checks = self.checks
        return checks.statistics(checks.totals(outcomes))

    def confusion(self, outcomes: Outcomes) -> list[list[float]]:
        return []

    def score(self, outcomes: Outcomes) -> float:
        """scikit-learn's `score`."""
        return self.statistics(outcomes)[self.score_name]
