"""What the commands that make or show a model print and write."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import polars as pl

from splitwood.assess.findings import TABLES as CHECK_TABLES
from splitwood.atomic import check_output
from splitwood.cli.flags import Flags, together
from splitwood.cli.help import flag
from splitwood.cli.terminal import print_json
from splitwood.data.files import TABLE_SUFFIXES, write_table
from splitwood.errors import SplitwoodError, listing, notify
from splitwood.methods.option import Group
from splitwood.model import Model
from splitwood.model.assessment import Assessment
from splitwood.present.findings import findings_text
from splitwood.present.tables import TABLES

TEST_TABLES = {f"test_{name}": name for name in CHECK_TABLES}
tables_flag = flag(
    Group.OUTPUT, "--tables", metavar="FOLDER", help="Write each table there, as CSV."
)
all_flag = flag(
    Group.OUTPUT, "--all", "whole", is_flag=True, help="Print every leaf of a large tree."
)
labels_flag = flag(
    Group.OUTPUT, "--labels", metavar="FILE", help="A table of name, label and perhaps reason."
)
report_flag = click.option("--report", metavar="HTML", help="Write a report to this file.")
output_flags = together(
    click.option("--out", metavar="MODEL", help="Save the model to this JSON file."),
    flag(Group.OUTPUT, "--keep-grown", is_flag=True, help="Also save the tree before pruning."),
    report_flag,
    tables_flag,
)


def check_outputs(
    flags: Flags, inputs: Sequence[str | None], tables: Iterable[str] = TABLES
) -> None:
    inputs = [*inputs, flags.get("costs"), flags.get("decisions"), flags.get("labels")]
    outputs = [Path(flags[name]) for name in ("out", "report") if flags.get(name)]
    for output in outputs:
        check_output(output, inputs)
        if output.name.lower().endswith(TABLE_SUFFIXES):
            raise SplitwoodError(
                f"{output} is named as a table. End a model in .json, and a report in .html."
            )
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise SplitwoodError("--out and --report name the same file. Give each its own.")
    if folder := flags.get("tables"):
        is_there = Path(folder).is_dir()
        if not is_there and Path(folder).exists():
            raise SplitwoodError(f"--tables needs a folder, but {folder} is a file.")
        for path in [Path(folder, f"{name}.csv") for name in tables] if is_there else [folder]:
            check_output(path, inputs)


def write_outputs(model: Model, flags: Flags, checked: Assessment | None = None) -> None:
    if flags.get("out"):
        model.save(flags["out"], keep_grown=flags["keep_grown"])
    if flags.get("report"):
        (checked or model).report(flags["report"])
    if folder := flags.get("tables"):
        tables = {name: model.table(name) for name in TABLES}
        if checked:
            tables |= {name: checked.table(own) for name, own in TEST_TABLES.items()}
        write_tables(folder, tables)


def write_tables(folder: str, tables: dict[str, pl.DataFrame]) -> None:
    try:
        Path(folder).mkdir(exist_ok=True)
    except OSError as error:
        raise SplitwoodError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    paths = {name: Path(folder, f"{name}.csv") for name in tables}
    for name, table in tables.items():
        if table.width:
            write_table(table, paths[name])
    if stale := [path.name for n, path in paths.items() if not tables[n].width and path.exists()]:
        notify(f"{folder} also holds {listing(stale)}, which this run did not write.")


def assessment_content(checked: Assessment) -> dict[str, Any]:
    target = checked.result.target
    return {
        "target": target.name,
        "event": target.event_label,
        "rows": checked.rows,
        "effective_rows": checked.effective_rows,
        "statistics": checked.statistics,
        "intervals": checked.intervals,
        "confusion": checked.confusion,
        **{
            n: checked.table(n).to_dicts()
            for n in CHECK_TABLES
            if n not in ("statistics", "confusion")
        },
        "notices": checked.notices,
    }


def print_model(
    model: Model, as_json: bool, checked: Assessment | None = None, whole: bool = False
) -> None:
    if not as_json:
        click.echo(model.describe(all=whole))
        if checked and not checked.repeated:
            click.echo(f"\n{findings_text(checked, 'Tested on')}")
        return
    result = model.result
    print_json(
        {
            "method": result.method,
            "task": result.target.task,
            "target": result.schema.target.name,
            "classes": result.schema.target.classes,
            "n_leaves": model.n_leaves,
            "weight_kind": result.weight_kind,
            "options": result.options,
            "pruning": result.pruning,
            "evaluations": result.evaluations,
            "importance": model.table("importance").to_dicts(),
            "leaves": model.table("leaves").to_dicts(),
            "policy": result.target.policy,
            "grades": model.table("grades").to_dicts(),
            "notices": result.notices,
        }
        | ({"test": assessment_content(checked)} if checked else {})
    )
