"""`splitwood score`."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace as with_changes
from typing import Any

import click
import polars as pl

from splitwood.assess.contributions import trees_to_explain
from splitwood.assess.drift import Drift, InputCounts
from splitwood.atomic import check_output
from splitwood.cli.flags import file_flags, read_options, with_given_markers
from splitwood.cli.help import Command
from splitwood.cli.terminal import progress_bar
from splitwood.data.files import check_table_output
from splitwood.data.files.batches import open_batches
from splitwood.data.files.for_model import read_for_model
from splitwood.data.files.writing import write_batches
from splitwood.data.table import Unseen, encode
from splitwood.errors import notify
from splitwood.export.names import free_suffix
from splitwood.model import load
from splitwood.model.scores import MOST_REASONS, score_frame
from splitwood.workers import Progress


@click.command(
    short_help="Score new rows with a saved model.",
    cls=Command,
    examples="""
    splitwood score credit.json new.csv --out scores.csv
    splitwood score credit.json new.csv --reasons 3 --out scores.parquet
    """,
)
@click.argument("path", metavar="MODEL")
@click.argument("data")
@click.option("--out", metavar="FILE", help="Write to this file, not as CSV to standard output.")
@click.option("--leaf-indicators", is_flag=True, help="Add a 0 or 1 column for each leaf.")
@click.option("--explain", is_flag=True, help="Add the path or rules behind each prediction.")
@click.option(
    "--reasons",
    type=click.IntRange(0, MOST_REASONS),
    default=0,
    metavar="N",
    help="Add the N inputs that raise each row's risk most, in words.",
)
@file_flags
def score(
    path: str,
    data: str,
    out: str | None,
    leaf_indicators: bool,
    explain: bool,
    reasons: int,
    **flags: Any,
) -> None:
    """Write DATA with each row's prediction, class probabilities and leaf."""
    if out and out != "-":
        check_output(out, [path, data])
        check_table_output(out)
    result, unseen, own_columns = load(path).result, Unseen(), set[str]()
    schema, n_rows, counts = result.schema, 0, None
    if reasons:
        trees_to_explain(result)
    schema = with_given_markers(schema, flags)

    def scored(progress: Progress | None) -> Iterator[pl.DataFrame]:
        nonlocal n_rows, counts
        for source, share in open_batches(data, read_options(flags)):
            check_table_output(out, source.cells)
            own_columns.update(source.names)
            scoring = with_changes(result, schema=schema).for_columns(source.names)
            rows = read_for_model(source, scoring.schema, scoring.needed)
            table = encode(rows, scoring.schema, scoring.needed, unseen)
            n_rows += table.n_rows
            own = InputCounts.estimated(result, table)
            counts = counts + own if counts else own
            scores = score_frame(scoring, table, leaf_indicators, explain, reasons)
            yield _beside(source.originals(), scores)
            if progress:
                progress(share)

    # A bar would be torn by rows that go to the same terminal.
    with progress_bar("Scoring") if out or not sys.stdout.isatty() else nullcontext() as progress:
        write_batches(scored(progress), out, passed_through=own_columns)
    unseen.report()
    if counts and n_rows and (notice := Drift(result, counts, n_rows).notice()):
        notify(notice)


def _beside(cells: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """The scores after the input's columns, none of which they replace."""
    if suffix := free_suffix(scores.columns, cells.columns):
        notify(f"The data already have a column of scores, so the new ones end in {suffix}.")
    return cells.hstack(scores.rename(lambda name: name + suffix))
