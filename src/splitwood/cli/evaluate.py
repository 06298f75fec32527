"""`splitwood evaluate`."""

from dataclasses import replace
from functools import partial
from typing import Any

import click

from splitwood.assess.challenger import Paired, check_comparable
from splitwood.assess.summary import Summaries, read_batch, summarise
from splitwood.cli import partitions
from splitwood.cli.flags import Flags, file_flags, json_flag, read_options, with_given_markers
from splitwood.cli.help import Command
from splitwood.cli.inputs import (
    ask_for_weights,
    column_name,
    read_column,
    read_fitted_group,
    read_outcomes,
)
from splitwood.cli.outputs import (
    CHECK_TABLES,
    assessment_content,
    check_outputs,
    report_flag,
    tables_flag,
    write_tables,
)
from splitwood.cli.terminal import print_json, progress_bar
from splitwood.data.files import Source
from splitwood.data.files.batches import open_batches
from splitwood.data.files.for_model import read_for_model
from splitwood.data.schema import Schema
from splitwood.data.table import Unseen
from splitwood.errors import SplitwoodError, notify
from splitwood.model import load
from splitwood.model.assessment import Assessment
from splitwood.partitions.checking import summaries_of
from splitwood.partitions.parts import Part
from splitwood.results.result import Result
from splitwood.workers import Progress


@click.command(
    short_help="Check a saved model on new rows.",
    cls=Command,
    examples="""
    splitwood evaluate credit.json new.csv
    splitwood evaluate credit.json new.csv --by Job --report checks.html
    """,
)
@click.argument("path", metavar="MODEL")
@click.argument("data")
@click.option("--target", metavar="COLUMN", help="The outcome, if not named as in training.")
@click.option("--weight", metavar="COLUMN", help="The column of row weights or counts.")
@click.option(
    "--weight-kind",
    type=click.Choice(["counts", "relative"]),
    help="By default whole numbers are read as the model's own weights were.",
)
@click.option("--by", metavar="COLUMN", help="Also check each segment, or each month of a date.")
@click.option(
    "--group", metavar="COLUMN", help="Allow for rows that are alike; by default as fitted."
)
@click.option("--against", metavar="MODEL", help="Compare it with this model, the one in use.")
@partitions.scheduler_flag
@report_flag
@tables_flag
@json_flag
@file_flags
def evaluate(path: str, data: str, as_json: bool, **flags: Any) -> None:
    """Check MODEL on DATA: statistics, leaves, gains, cut-offs and drift.

    If DATA has no target, only the drift.
    """
    is_partitioned = partitions.is_partitioned(flags, data)
    files = partitions.files_of(data) if is_partitioned else [data]
    check_outputs(flags, [path, flags["against"], *files], CHECK_TABLES)
    result = load(path).result
    result = replace(result, schema=with_given_markers(result.schema, flags))
    in_use = load(flags["against"]).result if flags["against"] else None
    if in_use:
        check_comparable(result, in_use, is_partitioned)
    pairs: list[Paired | None] = []
    with progress_bar("Evaluating") as progress:
        if is_partitioned:
            parts = partitions.parts_of(data, flags, partial(_read, flags, result, None), progress)
            with partitions.on_cluster(flags):
                summaries = summaries_of(result, parts)
        else:
            summaries = _summarise_file(result, data, flags, progress, in_use, pairs)
    checked = Assessment(result, summaries, flags["weight_kind"], flags["by"] or "")
    if in_use:
        checked.against(in_use, Paired.join(pairs))
    if not checked.summary.tested:
        name = flags["target"] or result.target.name
        notify(f"No row has a value for the target {name!r}, so only the drift is measured.")
    ask_for_weights(result.weight_kind, flags)
    for notice in checked.notices:
        notify(notice)
    if flags["report"]:
        checked.report(flags["report"])
    if flags["tables"]:
        write_tables(flags["tables"], {name: checked.table(name) for name in CHECK_TABLES})
    if as_json:
        print_json(assessment_content(checked))
    else:
        click.echo(checked)


def _summarise_file(
    result: Result,
    data: str,
    flags: Flags,
    progress: Progress | None,
    in_use: Result | None,
    pairs: list[Paired | None],
) -> Summaries:
    """If there is a model `in_use`, each batch adds to the `pairs`."""
    summaries, unseen, schema = Summaries(), Unseen(), result.schema
    for source, share in open_batches(data, read_options(flags)):
        X, y, weight, groups, by, _ = _read(flags, result, in_use, source, schema)
        is_checked = bool(summaries.whole and summaries.whole.tested)
        batch = read_batch(result, X, y, weight, groups, counter=unseen, any_classes=is_checked)
        summaries += summarise(result, batch, by)
        if in_use:
            theirs = flags | {"target": flags["target"] or schema.target.name}
            X, y, *_ = _read(theirs, in_use, None, source, in_use.schema)
            other = read_batch(in_use, X, y, weight, counter=unseen, any_classes=is_checked)
            pairs.append(Paired.of([result, in_use], [batch, other]))
        if progress:
            progress(share)
    unseen.report()
    return summaries


def _read(
    flags: Flags, result: Result, other: Result | None, source: Source, schema: Schema
) -> Part:
    """For one model. The rows are grouped as its fit's were, or else as the other model's."""
    name = _target_name(source, schema, flags["target"])
    y = read_outcomes(source, schema, name) if name else None
    weight = read_column(source, flags["weight"], "number") if flags["weight"] else None
    by = read_column(source, flags["by"], "infer") if flags["by"] else None
    groups = read_fitted_group(source, result, other, given=flags["group"])
    needed = result.needed
    if result.target.checks.honest_share:  # Any input may show that the rows are no experiment.
        needed = sorted(
            {*needed, *(j for j in schema.read_columns if schema.names[j] in source.names)}
        )
    return Part(read_for_model(source, schema, needed), y, weight, groups, by)


def _target_name(source: Source, schema: Schema, given: str | None) -> str | None:
    try:
        return column_name(source, given or schema.target.name)
    except SplitwoodError:
        if given:
            raise
        return None
