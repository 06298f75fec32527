"""A frame's columns of text, read as the same cells in a file would be."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from splitwood.columns.column import Column
from splitwood.columns.frames import as_series
from splitwood.columns.series import Series
from splitwood.data.cells import dates, numbers
from splitwood.data.cells.spelling import CellError, Reading
from splitwood.data.cells.table import TextTable
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError, listing, notify

_VALUE_LIKE = "|".join(
    [numbers.NUMBER_LIKE, numbers.SUFFIXED, dates.DATE_LIKE, dates.CLOCK, "^(?i:true|false)$"]
)


def read_text(
    inputs: list[Series], scales: Mapping[int, Any]
) -> tuple[list[Series], dict[str, Any]]:
    """The inputs with their text typed, and the fields of a schema that say how it was spelt."""
    read = {j: series.trimmed() for j, series in enumerate(inputs) if series.untyped}
    readings: dict[int, Reading] = {}
    for j, series in read.items():
        if isinstance(scales.get(j), str) and scales[j] == "interval":
            readings[j] = "number"
        elif scales.get(j) is None and _may_hold_values(series):
            readings[j] = "infer"
    if not readings:
        return inputs, {}
    table = _text_table([read[j] for j in readings])
    for j, series in read.items():
        cure = f"Correct or convert it, or give levels={{{series.name!r}: 'nominal'}}."
        if j in readings and (typed := _typed(table, series.name, readings[j], cure)):
            read[j] = typed
        elif marked := sorted(set(table.markers).intersection(series.labels or ())):
            notify(f"In column {series.name!r}, {listing(marked)} was read as missing.")
            read[j] = series.relabelled([None if t in marked else t for t in series.texts()])
    habits = {"missing_markers": table.markers, **table.habits()}
    return [read.get(j, series) for j, series in enumerate(inputs)], habits


def read_as(series: Series, column: Column, schema: Schema) -> Series:
    """New rows' text as the numbers or times that the model's column holds."""
    reading: Reading = "datetime" if column.unit == "datetime" else "number"
    series, cure = replace(series, name=column.name), "Correct the cell or leave it empty."
    return _typed(_text_table([series]), series.name, reading, cure, schema) or series


def _may_hold_values(series: Series) -> bool:
    labels = series.texts()
    # Most text columns are plain words, and need no parsing.
    if not re.search("(?i)[0-9]|true|false|inf", "".join(labels)):
        return False
    return bool(pl.Series(labels).str.strip_chars().str.contains(_VALUE_LIKE).any())


def _text_table(columns: list[Series]) -> TextTable:
    cells = {}
    for series in columns:
        labels = pl.Series(series.name, [*series.texts(), None], pl.String)
        cells[series.name] = labels.gather(np.fmin(series.values, len(labels) - 1).astype(np.int64))
    return TextTable(cells, pl.int_range(1, len(columns[0].values) + 1, eager=True))


def _typed(
    table: TextTable, name: str, reading: Reading, cure: str, trained: Schema | None = None
) -> Series | None:
    try:
        values = table.values(name, reading, trained.missing_markers if trained else (), trained)
    except CellError as error:
        raise SplitwoodError(f"{error.fault} {cure}") from None
    return None if values is None else as_series(values, name)
