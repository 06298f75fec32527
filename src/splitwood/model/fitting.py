"""From a method and its data to a model: the one path that Python and the command share."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from splitwood.assess.advice import advice
from splitwood.assess.clusters import with_design_effects
from splitwood.assess.importance import usage
from splitwood.assess.leaks import code_notices, leak_notices
from splitwood.assess.segments import with_segment_sums
from splitwood.cluster import is_dask_frame
from splitwood.data.dataset import Dataset, Sample, make_sample
from splitwood.data.outcomes import name_of
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError, counted, notify
from splitwood.folds.copies import Seen, without_seen
from splitwood.grow.rows.lists import sort_inputs
from splitwood.methods.base import Method
from splitwood.methods.monotone import by_name
from splitwood.methods.option import options_of
from splitwood.methods.recipe import Fitted, Test, Training
from splitwood.model.model import Model
from splitwood.partitions import checking
from splitwood.partitions.dataset import Partitions
from splitwood.partitions.parts import of_frame
from splitwood.partitions.reading import for_partitions, read_held_out, read_partitions
from splitwood.present.significance import tested_by
from splitwood.results.profile import profile_of, with_bands, with_gaps_marked, with_risk
from splitwood.results.result import OptionValue, Result
from splitwood.results.stability import stability
from splitwood.results.statistics import Evaluation, Role, evaluate
from splitwood.targets import Target
from splitwood.targets.outcomes import Outcomes
from splitwood.workers import Progress, start_workers

FEWEST_ROWS_FOR_THREADS = 10_000


def fit_model(
    method: Method,
    data: Dataset,
    validation: Sample | None = None,
    progress: Progress | None = None,
) -> Model:
    held_out, on_reading = _held_out(data, validation)
    if held_out or getattr(method, "prune", None) != "validation":
        validation = held_out
    method = method.given_validation() if validation else method
    for notice in on_reading:
        notify(notice)
    with start_workers(method.n_jobs, progress) as workers:
        # Waking a thread takes longer than summing up a small table, and partitions have their own.
        is_large = data.table.n_rows >= FEWEST_ROWS_FOR_THREADS and not isinstance(data, Partitions)
        aside = workers if is_large else workers.alone()
        preparations: list[Callable[[], Any]] = [
            lambda: [] if isinstance(data, Partitions) else sort_inputs(data, workers),
            lambda: data.n_independent,  # Found here, so that the method's copy has it too.
        ]
        lists, n_independent = aside.map(operator.call, preparations)
        method.vet(training := Training(data, lists, workers, validation))
        fitted = method.learn(training)
        # A larger subtree may be chosen later, without the rows.
        inputs = fitted.grown.tree.inputs if fitted.grown else fitted.predictor.inputs
        rows = data.with_schema(data.schema.with_target(fitted.target))
        summaries: list[Callable[[], Any]] = [
            lambda: _assess(fitted, data, held_out),
            lambda: usage(fitted.predictor, data) if method.reports_usage else {},
            lambda: (
                (rows.schema, checking.profile_of(rows, inputs))
                if isinstance(rows, Partitions)
                else (with_gaps_marked(rows, lists), profile_of(rows, inputs, n_independent, lists))
            ),
            lambda: None if isinstance(data, Partitions) else Seen.of(data),
        ]
        (evaluations, outcomes), used, (schema, profile), seen = aside.map(operator.call, summaries)
    if not fitted.predictor.single_tree:
        profile = with_risk(
            profile, outcomes["training"], fitted.target.objective.class_weight(rows)
        )
    if data.given.groups is not None:
        profile = structs.replace(profile, group=name_of(data.given.groups))
        profile = with_design_effects(profile, rows, data.dependence.keys)
    if not fitted.predictor.crisp_tree:
        profile = with_bands(profile, outcomes["training"])
    notices = [*fitted.notices, *leak_notices(fitted.predictor, data)]
    if not isinstance(data, Partitions):
        notices += code_notices(fitted.predictor, data)
    fold_trees = [test.predictor for test in fitted.fold_trees]
    result = Result(
        schema,
        fitted.predictor,
        fitted.pruning,
        method.name,
        _plain_options(method, data.schema),
        data.weight_kind,
        evaluations,
        (*on_reading, *notices),
        fitted.grown,
        used,
        {role: own.thinned() for role, own in outcomes.items()},
        stability(fitted.tree, fold_trees, data) if fold_trees else None,
        profile,
        seen=seen,
    )
    if tested_by(result):
        result = replace(result, unit=data.unit)
    if advised := advice(result):
        result = replace(result, notices=(*result.notices, *advised))
    for notice in result.notices[len(on_reading) :]:
        notify(notice)
    return Model(with_segment_sums(result, data))


def _held_out(data: Dataset, validation: Sample | None) -> tuple[Sample | None, list[str]]:
    """The validation rows that are not training rows too, if any; and the notices so far."""
    if not validation or isinstance(data, Partitions):
        return validation, data.notices
    fresh = without_seen(data, validation)
    n, n_fresh = len(validation.rows), len(fresh.rows)
    notice = (
        f"{n - n_fresh:,} of the {counted(n, 'validation row')} are also training rows, so they "
        "are left out of the held-out figures."
    )
    return fresh if n_fresh else None, data.notices + ([notice] if n_fresh < n else [])


def read_training(
    method: Method, X: Any, y: Any, sample_weight: Any, groups: Any
) -> tuple[Method, Dataset]:
    """The data, and the method as it applies to them."""
    if not is_dask_frame(X):
        return method, method.read(X, y, sample_weight, groups)
    method = for_partitions(method)
    return method, read_partitions(method, of_frame(X, y, sample_weight, groups))


def read_validation(data: Dataset, X: Any, y: Any, sample_weight: Any = None) -> Sample | None:
    if X is None and y is None:
        return None
    if X is None or y is None:
        raise SplitwoodError("X_val and y_val go together. Give both or neither.")
    if isinstance(data, Partitions) and is_dask_frame(X):
        return read_held_out(data, of_frame(X, y, sample_weight))
    return make_sample(X, y, data.schema, data.schema.read_columns, sample_weight)


def _assess(
    fitted: Fitted, data: Dataset, validation: Sample | None
) -> tuple[tuple[Evaluation, ...], dict[Role, Outcomes]]:
    predictor, target = fitted.predictor, fitted.target
    tree = predictor.single_tree
    sums = target.objective.training_sums(tree) if tree else None
    tests: dict[Role, list[Test]] = {"training": [Test(predictor, data, sums)]}
    tests |= {
        "cv": fitted.fold_trees,
        "validation": [Test(predictor, validation)] if validation else [],
    }
    evaluated = checking.evaluated if isinstance(data, Partitions) else _evaluated
    found = {
        role: evaluated(target, own, role, role == fitted.pruning.basis != "training")
        for role, own in tests.items()
        if own
    }
    return tuple(own[0] for own in found.values()), {role: own[1] for role, own in found.items()}


def _evaluated(
    target: Target, tests: Sequence[Test], role: Role, chose_size: bool
) -> tuple[Evaluation, Outcomes]:
    each = [target.test(*test) for test in tests]
    outcomes = Outcomes.join(each) if each[1:] else each[0]
    return evaluate(outcomes, role, chose_size), outcomes


def _plain_options(method: Method, schema: Schema) -> dict[str, OptionValue]:
    """The options that are simple values. The thread count has no bearing on the result."""
    values = {name: getattr(method, name) for name in options_of(type(method)) if name != "n_jobs"}
    plain: dict[str, OptionValue] = {}
    for name, value in values.items():
        if name == "monotone" and value:
            plain[name] = by_name(value, schema)
        elif isinstance(value, list | tuple) and all(isinstance(word, str) for word in value):
            plain[name] = tuple(value)
        elif isinstance(value, str | int | float | np.generic | None):
            plain[name] = value.item() if isinstance(value, np.generic) else value
    return plain
