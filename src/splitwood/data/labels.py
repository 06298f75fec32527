"""The user's own words for columns: labels for reading, and the wording of reasons."""

from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any

import polars as pl
from msgspec.structs import replace

from splitwood.atomic import StrPath
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError, listing, unknown_name

Wordings = Mapping[str, str]
HEADER = ("name", "label", "reason")


def labelled(
    schema: Schema,
    labels: Wordings | StrPath | None,
    reasons: Wordings | None = None,
    left_out: Collection[str] = (),
) -> Schema:
    """With these added to its own; an empty text removes one. `labels` may be a file of both.

    It may also name the columns that the fit `left_out`.
    """
    if isinstance(labels, str | PathLike):
        labels, of_file = _read(labels, schema, left_out)
        schema = labelled(schema, None, of_file)
    inputs = [column.name for column in schema.columns if column.is_input]
    return replace(
        schema,
        labels=_merged(schema.labels, labels, "label", "column", schema.every_name),
        reasons=_merged(schema.reasons, reasons, "reason", "input", inputs),
    )


def _merged(own: Wordings, given: Any, what: str, noun: str, names: list[str]) -> dict[str, str]:
    if not isinstance(given, Mapping | None):
        raise SplitwoodError(f"{what}s must be a dict of names and texts, such as {{'x1': 'Age'}}.")
    merged, known = dict(own), set(names)
    for name, text in (given or {}).items():
        if name not in known:
            raise SplitwoodError(f"Cannot give the {what}. {unknown_name(noun, name, names)}")
        if not isinstance(text, str):
            raise SplitwoodError(f"The {what} of {name!r} must be text, not {text!r}.")
        merged[name] = " ".join(text.split())
    return {name: text for name, text in merged.items() if text}


def _read(path: StrPath, schema: Schema, left_out: Collection[str]) -> tuple[Wordings, Wordings]:
    """A data file's variable labels, or the labels and reasons in a table of them."""
    from splitwood.data.files import open_table

    source, known = open_table(path), set(schema.every_name)
    # Spreadsheets vary in case, and a data dictionary has other columns too.
    header = {name.strip().casefold(): name for name in source.names}
    if "name" not in header or not header.keys() & HEADER[1:]:
        if own := source.labels_for(schema):
            return own, {}
        raise SplitwoodError(
            f"{path} has no labels for this model. Give a table with the columns name, label and "
            f"perhaps reason. This one has {listing(source.names)}."
        )
    table = source.cells.select(
        pl.col(header[key]).cast(pl.String).str.strip_chars().replace("", None).alias(key)
        if key in header
        else pl.lit(None).alias(key)
        for key in HEADER
    )
    table = table.filter(~pl.col("name").is_in([*set(left_out) - known]))
    if len(twice := table["name"].filter(table["name"].is_duplicated())):
        raise SplitwoodError(f"{path} lists {twice[0]!r} twice. Keep one row for it.")
    labels, reasons = (dict(table.select("name", key).drop_nulls().rows()) for key in HEADER[1:])
    return labels, reasons
