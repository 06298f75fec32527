"""`splitwood cv`."""

from typing import Any

import click
import numpy as np

from splitwood.atomic import write_text
from splitwood.cli.flags import Flags, json_flag, method_flags, together
from splitwood.cli.help import Command, flag
from splitwood.cli.inputs import Problem, read_column, read_problem, training_flags
from splitwood.cli.outputs import check_outputs, report_flag
from splitwood.cli.terminal import print_json, progress_bar
from splitwood.cross_val.report import CrossValidation
from splitwood.cross_val.running import validate
from splitwood.data.dataset import Dataset
from splitwood.errors import SplitwoodError, notify
from splitwood.folds import Folds, ForwardFolds, make_folds
from splitwood.folds.dealing import deal, leave_one_out, noting_copies
from splitwood.methods.option import Group
from splitwood.model import Model, fit_model
from splitwood.present.tables import as_polars

DEFAULT_FOLDS = 10

scheme_flags = together(
    flag(
        Group.FOLDS,
        "--folds",
        type=click.IntRange(2),
        metavar="K",
        help="The number of folds; by default 10, or fewer where the rows call for that.",
    ),
    flag(Group.FOLDS, "--repeats", type=click.IntRange(1), metavar="N", help="Reshuffle N times."),
    flag(Group.FOLDS, "--time", metavar="COLUMN", help="Test each period on the ones before it."),
    flag(
        Group.FOLDS, "--leave-one-out", is_flag=True, help="A fold for each row, or for each group."
    ),
    flag(
        Group.RUNNING, "--scheduler", metavar="ADDRESS", help="Run the folds on this Dask cluster."
    ),
)


@click.command(
    short_help="Estimate a method's error on new rows.",
    cls=Command,
    examples="""
    splitwood cv credit.csv --target Status --folds 5
    splitwood cv credit.csv --target Status --method cart --report cv.html
    """,
)
@training_flags
@scheme_flags
@report_flag
@json_flag
@method_flags
def cv(as_json: bool, **flags: Any) -> None:
    """Cross-validate a method on DATA. All of it, pruning included, is redone in each fold."""
    check_outputs(flags, [flags["data"]])
    if flags["cv"] and not flags["folds"]:
        notify("--cv sets the folds that prune each tree. For those that test it, give --folds.")
    with progress_bar("Cross-validating") as progress:
        problem = read_problem(flags, not_inputs=[flags["time"]])
        method = problem.method(flags["method"], flags)
        data = problem.dataset(method)
        folds = scheme(problem, data, flags, method.seed())
        (found,) = validate(
            [method], data, folds, None, method.n_jobs, flags["scheduler"], progress
        )
    if flags["report"]:
        with progress_bar("Fitting on all rows") as progress:
            _write_report(fit_model(method, data, progress=progress), found, flags["report"])
    if as_json:
        print_json(_content(found))
    else:
        click.echo(found)


def _write_report(model: Model, found: CrossValidation, path: str) -> None:
    from splitwood.present.report import Validated, render_report

    curves = found.roc(event).folds if (event := found.target.event_label) is not None else []
    figures = found.evaluation, found.outcomes.thinned(), found.intervals, found.fold_metrics
    write_text(
        path, render_report(model.result, validated=Validated(found.description, *figures, curves))
    )


def scheme(
    problem: Problem, data: Dataset, flags: Flags, seed: int, usual: int = DEFAULT_FOLDS
) -> Folds:
    """The folds that the flags ask for. Rows without a target have no bearing on them."""
    if sum(bool(flags[name]) for name in ("time", "leave_one_out", "repeats")) > 1 or (
        flags["leave_one_out"] and flags["folds"]
    ):
        raise SplitwoodError(
            "Give only one of --time, --repeats and --leave-one-out, and no --folds with the last."
        )
    if flags["leave_one_out"]:
        return leave_one_out(data)
    rows = data.rows
    groups = None if problem.groups is None else problem.groups[rows]
    units = round(data.weight.sum()) if data.is_frequency_table else len(rows)
    k = flags["folds"] or max(2, min(usual, units if groups is None else groups.n_unique()))
    if not flags["time"]:
        return deal(data, k, seed, flags["repeats"] or 1)
    times = read_column(problem.source, flags["time"], "infer")[rows]
    splitter = ForwardFolds(times, flags["folds"] or max(2, min(k, times.n_unique() - 1)))
    folds = make_folds(splitter, np.arange(len(rows)), len(rows), groups=groups)
    return noting_copies(folds.among(rows), data)


def _content(found: CrossValidation) -> dict[str, Any]:
    return {
        "target": found.target.name,
        "task": found.target.task,
        "classes": found.target.classes,
        "scheme": found.description,
        "n_folds": len(found.folds),
        "rows": found.evaluation.rows,
        "metrics": found.metrics,
        "intervals": found.intervals,
        "confusion": found.evaluation.confusion,
        "scores": found.scores.tolist(),
        "folds": [
            {"train_rows": fold.n_train, "test_rows": fold.n_test, "n_leaves": fold.n_leaves}
            | metrics
            for fold, metrics in zip(found.folds, found.fold_metrics, strict=True)
        ],
        **{name: as_polars(table).to_dicts() for name, table in found.effects.items()},
    }
