"""Fitting an estimator without one fold, and testing it on that fold."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from splitwood.assess.leaks import leak_notices
from splitwood.cross_val.foreign import UserRows, clone
from splitwood.data.dataset import Dataset
from splitwood.folds import Fold
from splitwood.grow.rows._lists import Block
from splitwood.grow.rows.lists import sort_inputs
from splitwood.methods.base import Method
from splitwood.methods.catalogue import as_method
from splitwood.methods.parameters import Parameters
from splitwood.methods.recipe import Training
from splitwood.model import Model
from splitwood.results.result import Result
from splitwood.targets.outcomes import Outcomes
from splitwood.workers import Workers


@dataclass(frozen=True)
class FoldResult:
    """A fold's test rows, and what the model fitted without them predicted."""

    test: np.ndarray
    n_train: int
    n_test: int
    outcomes: Outcomes  # By test row, with the classes of the whole table.
    absent_classes: Sequence[int] = ()  # Those that the training rows lack.
    n_leaves: int | None = None
    seconds: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)
    notices: Sequence[str] = ()
    size_unit: str = "leaves"  # What `n_leaves` counts.


def learns_from_lists(estimator: Any) -> bool:
    """Whether it is one of our methods, and has no `fit` of its own."""
    fit = getattr(type(estimator), "fit", Method.learn)
    return isinstance(estimator, Parameters) and fit.__module__.startswith("splitwood.")


@dataclass(frozen=True)
class FoldJob:
    """Our methods share the table as it was encoded and sorted; others get the user's `rows`."""

    data: Dataset
    lists: list[Block]
    rows: UserRows | None

    def __call__(self, task: tuple[Any, Fold], workers: Workers | None = None) -> FoldResult:
        (estimator, fold), data, start = task, self.data, time.perf_counter()
        if method := as_method(estimator):
            data = data.with_schema(data.schema.with_target(method.target_for(data)))
        test = data.only(fold.test, fold.test_weight)
        if method and learns_from_lists(estimator):
            own = data.subset(fold.train, fold.train_weight)
            result, notices = self._learn(method, own, workers or Workers())
            seconds = time.perf_counter() - start
            model: Any = Model(result)
            value = result.predictor.score(own.table, test.rows)[0]
            outcomes = data.target.outcomes(test, value, result.target)
            fitted = self.rows and self.rows.scorers and clone(estimator).with_model(model)
        else:
            assert self.rows
            with warnings.catch_warnings(record=True) as said:
                fitted = self.rows.fit(estimator, fold, data)
                seconds = time.perf_counter() - start
                outcomes = data.target.test_estimator(fitted, self.rows.test_X(fitted, fold), test)
            notices, model = [str(w.message) for w in said], getattr(fitted, "model_", None)
        return FoldResult(
            fold.test,
            fold.n_train,
            fold.n_test,
            outcomes,
            data.target.absent_classes(data.y[fold.train]),
            model.n_leaves if isinstance(model, Model) else None,
            seconds,
            self.rows.score(fitted, fold, data) if self.rows and self.rows.scorers else {},
            notices,
            model.result.predictor.nouns[1] if isinstance(model, Model) else "",
        )

    def _learn(self, method: Method, own: Dataset, workers: Workers) -> tuple[Result, list[str]]:
        # The lists hold ranks, which serve whatever levels the fold has, but also class positions.
        reusable = (
            own.n_classes == self.data.n_classes and own.table.inputs == self.data.table.inputs
        )
        lists = self.lists if reusable else sort_inputs(own, workers)
        fitted = method.learn(Training(own, lists, workers, is_fold=True))
        schema = own.schema.with_target(fitted.target)
        notices = [*fitted.notices, *leak_notices(fitted.predictor, own)]
        return Result(schema, fitted.predictor, fitted.pruning, method.name), notices
