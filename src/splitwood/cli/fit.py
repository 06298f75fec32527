"""`splitwood fit`."""

from typing import Any

import click

from splitwood.cli import partitions
from splitwood.cli.flags import Flags, json_flag, method_flags
from splitwood.cli.help import Command, flag
from splitwood.cli.inputs import grouped_rows, read_problem, read_rows, training_flags
from splitwood.cli.outputs import (
    TEST_TABLES,
    all_flag,
    check_outputs,
    labels_flag,
    output_flags,
    print_model,
    write_outputs,
)
from splitwood.cli.terminal import progress_bar
from splitwood.data.labels import labelled
from splitwood.errors import SplitwoodError, notify
from splitwood.methods.option import Group
from splitwood.model import Model, fit_model
from splitwood.model.assessment import Assessment
from splitwood.model.fitting import read_validation
from splitwood.partitions.checking import summaries_of
from splitwood.partitions.reading import read_held_out
from splitwood.present.tables import TABLES


@click.command(
    short_help="Fit a tree to a table, print it and save it.",
    cls=Command,
    examples="""
    splitwood fit credit.csv --target Status --out credit.json --report credit.html
    splitwood fit credit.csv --target Status --test new.csv --min-samples-leaf 0.02
    splitwood fit credit.csv --target Status --max-leaves 8 --monotone Income=decreasing
    splitwood fit credit.csv --target Status --priors bad=0.05 --costs bad:good=5
    splitwood fit credit.csv --target Status --method c50 --rules
    """,
)
@training_flags
@flag(Group.SIZE, "--validation", metavar="FILE", help="Rows on which to choose the tree's size.")
@click.option("--test", metavar="FILE", help="Rows on which to test the finished model.")
@partitions.scheduler_flag
@labels_flag
@output_flags
@all_flag
@json_flag
@method_flags
def fit(validation: str | None, test: str | None, as_json: bool, **flags: Any) -> None:
    """Fit a tree to DATA, and print it with its statistics."""
    paths, fitting = [flags["data"], validation, test], _fit_table
    if partitions.is_partitioned(flags, flags["data"]):
        paths, fitting = [*partitions.files_of(*paths)], _fit_partitions
    check_outputs(flags, paths, [*TABLES, *TEST_TABLES])
    model, checked = fitting(flags, validation, test)
    for notice in checked.notices if checked else ():
        notify(notice)
    model = Model(checked.tested_result) if checked else model
    write_outputs(model, flags, checked)
    print_model(model, as_json, checked, flags["whole"])


def _fit_table(
    flags: Flags, validation: str | None, test: str | None
) -> tuple[Model, Assessment | None]:
    with progress_bar("Fitting") as progress:
        problem = read_problem(flags)
        method = problem.method(flags["method"], flags)
        data = problem.dataset(method)
        data = data.with_schema(labelled(data.schema, flags["labels"], None, problem.source.names))
        rows = (
            read_rows(validation, flags, data.schema, problem.groups)
            if validation
            else (None, None)
        )
        test_rows, groups = (
            grouped_rows(test, flags, data.schema, problem.groups) if test else (None, None)
        )
        model = fit_model(method, data, read_validation(data, *rows), progress)
    checked = test_rows and model.evaluate(
        *test_rows, groups=groups, weight_kind=flags["weight_kind"]
    )
    return model, checked


def _fit_partitions(
    flags: Flags, validation: str | None, test: str | None
) -> tuple[Model, Assessment | None]:
    with partitions.on_cluster(flags):
        with progress_bar("Reading") as progress:
            each_pass = progress and (lambda done: progress(done / 3))
            method, data = partitions.read_training(flags, each_pass)
            left_out = [*",".join(flags["drop"]).split(","), flags["weight"], flags["group"]]
            data = data.with_schema(labelled(data.schema, flags["labels"], None, left_out))
        with progress_bar("Fitting") as progress:
            held_out = None
            if validation:
                held_out = read_held_out(data, partitions.held_out_parts(validation, flags))
            model = fit_model(method, data, held_out, progress)
        if not test:
            return model, None
        with progress_bar("Evaluating") as progress:
            parts = partitions.held_out_parts(test, flags, progress, model.result)
            summaries = summaries_of(model.result, parts)
    if not (summaries.whole and summaries.whole.tested):
        raise SplitwoodError("None of the held-out rows has a target.")
    return model, Assessment(model.result, summaries, flags["weight_kind"], "")
