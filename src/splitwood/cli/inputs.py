"""From files and flags to training data, and to rows that a model can score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import click
import polars as pl

from splitwood.assess.summary import fitted_group
from splitwood.cli.flags import (
    Flags,
    file_flags,
    make_method,
    missing_codes,
    read_options,
    together,
)
from splitwood.cli.help import flag
from splitwood.columns.column import show_label
from splitwood.columns.frames import Frame, as_frame, as_series
from splitwood.columns.series import Series
from splitwood.data.dataset import Dataset
from splitwood.data.files import Reading, Source, open_table
from splitwood.data.files.for_model import read_for_model
from splitwood.data.outcomes import partner_roles
from splitwood.data.schema import Schema
from splitwood.data.table import find_columns
from splitwood.errors import SplitwoodError, counted, notify, unknown_name
from splitwood.methods.base import Method
from splitwood.methods.option import Group
from splitwood.results.result import Result
from splitwood.targets import Classes, Target, Task, asked_kind, infer_kind

LEAST_SURVEY_WEIGHT = 20

training_flags = together(
    click.argument("data"),
    click.option("--target", metavar="COLUMN", help="The column to predict, unless the file says."),
    flag(
        Group.DATA,
        "--task",
        type=click.Choice(get_args(Task), case_sensitive=False),
        help="By default text, two values, or up to ten whole numbers are classes.",
    ),
    flag(
        Group.DATA,
        "--exposure",
        metavar="COLUMN",
        help="The target is a count or a cost over this.",
    ),
    flag(
        Group.DATA,
        "--observed",
        metavar="COLUMN",
        help="The target is a time, and this says whether it ends in the event or is censored.",
    ),
    flag(
        Group.DATA,
        "--treatment",
        metavar="COLUMN",
        help="Predict the effect on the target of this treatment, which was given at random.",
    ),
    flag(
        Group.DATA,
        "--propensity",
        metavar="COLUMN",
        help="Each row's known chance of being treated, unless all had the same.",
    ),
    click.option("--drop", multiple=True, metavar="COLUMNS", help="Columns to leave out."),
    flag(
        Group.DATA,
        "--nominal",
        multiple=True,
        metavar="COLUMNS",
        help="Columns of unordered codes.",
    ),
    flag(Group.DATA, "--interval", multiple=True, metavar="COLUMNS", help="Columns of quantities."),
    flag(
        Group.DATA,
        "--ordinal",
        multiple=True,
        metavar="COLUMN[=LOW,...,HIGH]",
        help="A column of ordered levels, which may be the target.",
    ),
    flag(Group.DATA, "--weight", metavar="COLUMN", help="The column of row weights or counts."),
    flag(Group.DATA, "--group", metavar="COLUMN", help="Rows that share this stay in one fold."),
    file_flags,
)


@dataclass(frozen=True)
class Problem:
    """A training file, read as the flags say."""

    source: Source
    X: pl.DataFrame
    y: pl.DataFrame  # The target, and any second column.
    kind: type[Target]
    options: dict[str, Any]  # The inputs' levels, and the order of the classes.
    weight: pl.Series | None
    groups: pl.Series | None
    is_inferred: bool  # The kind is, from the target's values.

    @property
    def inputs(self) -> Frame:
        return _in_declared_order(self.X, self.source)

    def method(self, name: str, flags: Flags) -> Method:
        return make_method(name, self.kind, flags, self.options, self.y.to_series())

    def dataset(self, method: Method) -> Dataset:
        data = method.read(self.inputs, self.y, self.weight, self.groups)
        if self.groups is not None:
            _refuse_missing_groups(self.groups[data.rows], self.source.rows[data.rows])
        if data.weight_kind == "counts" and not method.weight_kind:
            _notify_of_survey_weights(data)
        schema = self.source.described(data.schema)
        return data.with_schema(schema)


def _notify_of_survey_weights(data: Dataset) -> None:
    mean = data.weight[data.rows].mean()
    if mean >= LEAST_SURVEY_WEIGHT and not data.is_frequency_table:
        notify(
            f"The weights are whole numbers, so a row counts as {mean:,.0f} rows on average. "
            "If they are survey weights, give --weight-kind relative."
        )


def _in_declared_order(X: pl.DataFrame, source: Source) -> Frame:
    """The inputs as the file's options typed them, with the order of nominal levels that a
    polars column cannot carry."""
    frame = as_frame(X)

    def series(j: int) -> Series:
        name = frame.names[j]
        coding = source.declared.codings.get(name)
        if coding is None or X[name].dtype != pl.Categorical:
            return replace(frame.series(j), untyped=False)
        order = pl.Enum(list(coding.levels(source.cells[name]).values()))
        return replace(as_series(X[name].cast(pl.String).cast(order), name), ordered=False)

    return Frame(frame.names, frame.n_rows, series)


def _declared_target(source: Source, path: str) -> str:
    target = source.declared.target
    if target is None:
        raise SplitwoodError(f"{path} does not say which column to predict. Give --target.")
    if source.declared.target_is_guessed:
        notify(f"The target is {target!r}, the last attribute. For another, give --target.")
    return target


def read_problem(flags: Flags, not_inputs: Iterable[str | None] = ()) -> Problem:
    return problem_of(open_table(flags["data"], read_options(flags)), flags, not_inputs)


def problem_of(
    source: Source, flags: Flags, not_inputs: Iterable[str | None] = (), with_inputs: bool = True
) -> Problem:
    if len(source.names) == 1:
        raise SplitwoodError(
            f"{flags['data']} has one column, {source.names[0][:60]!r}, and fitting needs two. If "
            "its cells were not split, give --separator: one character, 'tab' or 'spaces'."
        )
    target, weight, group = (
        flags[key] and column_name(source, flags[key]) for key in ("target", "weight", "group")
    )
    target = target or _declared_target(source, flags["data"])
    if target in (weight, group):
        raise SplitwoodError("The target must be a column of its own, not the weight or the group.")
    levels = _declared_levels(source, flags)
    scale = levels.get(target, "nominal")
    order = {} if scale == "nominal" else {"order": "auto" if scale == "ordinal" else scale}
    kind = asked_kind(flags["task"], flags | order) or (Classes if target in levels else None)
    is_inferred = kind is None
    kind = kind or infer_kind(as_series(read_column(source, target, "infer"), target))
    readings: dict[str, Reading] = {target: kind.training_reading()}
    for role in partner_roles(kind):
        if not flags[role]:
            break
        if (partner := column_name(source, flags[role])) in (*readings, weight, group):
            raise SplitwoodError(f"--{role} names {partner!r}, which has another role.")
        readings[partner] = kind.partner_reading if role == kind.partner_role else "number"
    y = source.read(readings)
    others = [column_name(source, name) for name in not_inputs if name]
    left_out = {*y.columns, weight, group, *others, *_column_list(source, flags["drop"])}
    left_out.update(source.declared.ignored)
    inputs = [name for name in source.names if name not in left_out]
    if not inputs:
        raise SplitwoodError(f"{flags['data']} has no column left to predict {target!r} from.")
    readings = {name: "levels" if name in levels else "infer" for name in inputs}
    for name in _column_list(source, flags.get("interval", ())):
        if name in levels or name not in readings:
            raise SplitwoodError(f"--interval names {name!r}, which has another role. Keep one.")
        readings[name], levels[name] = "number", "interval"
    codes = {column_name(source, name): own for name, own in missing_codes(flags).items()}
    for name in codes.keys() & source.declared.codings.keys():  # Such a column holds its labels.
        labels = source.declared.codings[name].labels.items()
        codes[name] += [label for code, label in labels if show_label(code) in codes[name]]
    X = source.read(readings if with_inputs else {})
    return Problem(
        source,
        X,
        y,
        kind,
        {
            "levels": {name: own for name, own in levels.items() if name not in left_out},
            "missing_values": codes or None,
            **order,
        },
        read_column(source, weight, "number") if weight else None,
        read_column(source, group, "levels") if group else None,
        is_inferred,
    )


def _refuse_missing_groups(groups: pl.Series, file_rows: pl.Series) -> None:
    if len(rows := file_rows.filter(groups.is_null())):
        raise SplitwoodError(
            f"The group {groups.name!r} is missing in {counted(len(rows), 'row')}, first in row "
            f"{rows[0]}. Fill it in, or remove those rows."
        )


def _declared_levels(source: Source, flags: Flags) -> dict[str, Any]:
    nominal = _column_list(source, flags["nominal"])
    levels: dict[str, Any] = dict.fromkeys(nominal, "nominal")
    for entry in flags["ordinal"]:
        names, has_order, order = (entry, "", "") if entry in source.names else entry.partition("=")
        for name in _column_list(source, [names]):
            if name in nominal:
                raise SplitwoodError(f"Column {name!r} is both --nominal and --ordinal. Keep one.")
            levels[name] = [level.strip() for level in order.split(",")] if has_order else "ordinal"
    return levels


def read_column(source: Source, name: str, reading: Reading) -> pl.Series:
    return source.read({column_name(source, name): reading}).to_series()


def column_name(source: Source, typed: str) -> str:
    """The column that the user means, in whatever letter case they typed it."""
    try:
        return find_columns(source.names, [typed])[typed]
    except SplitwoodError:
        raise unknown_name("column", typed, source.names) from None


def _column_list(source: Source, entries: Sequence[str]) -> list[str]:
    names = [name for e in entries for name in ([e] if e in source.names else e.split(","))]
    return [column_name(source, name) for name in names]


def read_fitted_group(source: Source, *results: Result | None, given: str | None = None) -> Any:
    """The `given` column of groups; else the one that grouped a fit, if the file has it."""
    name = given or fitted_group(source.names, *results)
    return read_column(source, name, "text") if name else None


def ask_for_weights(fitted_kind: str | None, flags: Flags) -> None:
    if fitted_kind and not flags["weight"]:
        notify("The model was fitted with weights. If these rows have some too, give --weight.")


def read_rows(
    path: str, flags: Flags, schema: Schema, grown_on: pl.Series | None = None
) -> tuple[Frame, pl.DataFrame, Any]:
    """The inputs, target and weights of a file of rows with known outcomes. None of its rows may
    be of the groups that the tree is `grown_on`."""
    return grouped_rows(path, flags, schema, grown_on)[0]


def grouped_rows(
    path: str, flags: Flags, schema: Schema, grown_on: pl.Series | None
) -> tuple[tuple[Frame, pl.DataFrame, Any], pl.Series | None]:
    """The same, and the rows' groups if the file has them."""
    source, groups = open_table(path, read_options(flags)), None
    if grown_on is not None and grown_on.name in source.names:
        _check_groups_apart(grown_on, groups := read_column(source, grown_on.name, "levels"))
    return rows_of(source, flags, schema), groups


def rows_of(source: Source, flags: Flags, schema: Schema) -> tuple[Frame, pl.DataFrame, Any]:
    y = read_outcomes(source, schema, column_name(source, schema.target.name))
    weight = read_column(source, flags["weight"], "number") if flags.get("weight") else None
    return read_for_model(source, schema, schema.read_columns), y, weight


def read_outcomes(source: Source, schema: Schema, name: str) -> pl.DataFrame:
    """A fitted model's target, from the column of this name, and any second column."""
    target = schema.target
    readings = {name: target.reading}
    if target.partner:
        readings[column_name(source, target.partner)] = target.partner_reading
    if target.propensity:
        readings[column_name(source, target.propensity)] = "number"
    return source.read(readings, schema)


def _check_groups_apart(ours: pl.Series, theirs: pl.Series) -> None:
    ours, theirs = ours.cast(pl.String), theirs.cast(pl.String)
    if len(shared := theirs.filter(theirs.is_in(ours.implode()))):
        raise SplitwoodError(
            f"{theirs.name} {shared[0]!r} is in both the training file and the held-out one. "
            "Keep each group in one of them, or leave out --group."
        )
