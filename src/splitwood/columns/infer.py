"""Deciding, from the training rows alone, what each input is."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from splitwood.columns._codes import occurring
from splitwood.columns.column import MAX_LEVELS, Column, Kind, show_label
from splitwood.columns.series import Cells, Series, Sparse, check_text, parse
from splitwood.columns.zones import zone_name
from splitwood.errors import SplitwoodError, listing

Scale = str | Sequence[Any]
Scales = Mapping[str | int, Scale]

FEWEST_IDENTIFIERS = 20
IDENTIFIER_SHARE = 0.9
# With counts for weights, a short list of levels that occur once each is a frequency table.
LONGEST_FREQUENCY_TABLE = 100
_ROW_NUMBER_NAME = re.compile(
    r"(?i:^(?:index|obs|unnamed: 0|row[_ .]?(?:names?|num(?:ber)?|no)?)$|(?:^|[_ .])id$)"
    r"|[a-z]I[Dd]$"
)


def infer_column(
    series: Series, scale: Scale | None, weight: np.ndarray, notices: list[str]
) -> tuple[Column, Cells | None]:
    """The description and the encoded cells of one input; rows of weight zero do not count."""
    column, cells = _infer_column(series.trimmed(), scale, weight, notices)
    if series.zone:
        column = msgspec.structs.replace(column, zone=zone_name(series.zone))
    if column.kind == "interval" and column.unit == "number" and _is_flag(cells, weight):
        column = msgspec.structs.replace(column, is_flag=True)
    return column, cells


def _is_flag(cells: Any, weight: np.ndarray) -> bool:
    if isinstance(cells, Sparse):
        cells, weight = cells.values, weight[cells.rows]
    if len(cells) and weight[0] and cells[0] not in (0, 1) and not math.isnan(cells[0]):
        return False  # The first rows settle this for most columns.
    return not (weight.astype(bool) & (cells != 0) & (cells != 1) & ~np.isnan(cells)).any()


def _infer_column(
    series: Series, scale: Scale | None, weight: np.ndarray, notices: list[str]
) -> tuple[Column, Cells | None]:
    name, unit = series.name, series.unit
    if isinstance(scale, Collection) and not isinstance(scale, str):
        return _with_given_order(series.labelled(), scale, weight)
    if scale == "cost":
        return Column(name, "cost", "number"), series.numbers()
    if scale not in (None, "interval", "ordinal", "nominal"):
        raise SplitwoodError(
            f"The scale of {name!r} is {scale!r}. It must be 'interval', 'ordinal', 'nominal' "
            "or a list of the levels in order."
        )
    measured = unit not in ("text", "boolean")
    if scale is None and _numbers_rows(series, weight):
        notices.append(f"Left out {name!r}: by its name and its values, it only numbers the rows.")
        return Column(name, "identifier", unit), None
    if scale == "interval" or (measured and not series.declared and scale != "nominal"):
        unit = unit if measured else "number"
        kind: Kind = "ordinal" if scale == "ordinal" else "interval"
        return Column(name, kind, unit), series.numbers(unit)
    if series.ordered and scale != "nominal":
        _check_level_count(name, len(series.labels or ()))
        return Column(name, "ordinal", unit, tuple(series.texts())), series.cells
    return _with_observed_levels(series.labelled(), scale, weight, notices)


def _with_observed_levels(
    series: Series, scale: str | None, weight: np.ndarray, notices: list[str]
) -> tuple[Column, Cells | None]:
    labels, texts = series.labels or (), series.texts()
    present = observed(series, weight)
    if scale is None and series.unit == "text" and _identifies_rows(series, len(present), weight):
        notices.append(f"Left out {series.name!r}: its text only identifies rows.")
        return Column(series.name, "identifier", "text"), None
    _check_level_count(series.name, len(present))
    if scale == "ordinal" and not series.declared and series.unit == "text":
        present.sort(key=lambda code: _natural_key(texts[code]))
        order = listing([texts[code] for code in present], 20)
        notices.append(f"Ordered {series.name!r} as {order}. List its levels for another order.")
    elif not series.declared:
        present.sort(key=labels.__getitem__)
    codes = np.full(len(labels), np.nan)
    codes[present] = np.arange(len(present))
    kind: Kind = "ordinal" if scale == "ordinal" else "nominal"
    levels = tuple(texts[code] for code in present)
    return Column(series.name, kind, series.unit, levels), series.recoded(codes)


def _check_level_count(name: str, n_levels: int) -> None:
    if n_levels > MAX_LEVELS:
        raise SplitwoodError(
            f"Column {name!r} has {n_levels:,} levels; the limit is {MAX_LEVELS:,}. "
            "Group its rare levels, or leave it out."
        )


def observed(series: Series, weight: np.ndarray) -> list[int]:
    """The labels that some row of positive weight has."""
    return occurring(series.values, weight, len(series.labels or ()))


def _with_given_order(
    series: Series, order: Sequence[Any], weight: np.ndarray
) -> tuple[Column, Cells]:
    _check_level_count(series.name, len(order))
    levels = tuple(filter(None, (show_label(level).strip(" ") for level in order)))
    check_text(series.name, levels)
    column = Column(series.name, "ordinal", series.unit, levels)
    if len(set(levels)) < len(levels):
        raise SplitwoodError(f"The order given for {series.name!r} lists a level twice.")
    codes, texts = match_levels(series, levels), series.texts()
    if unlisted := [texts[code] for code in observed(series, weight) if np.isnan(codes[code])]:
        raise SplitwoodError(
            f"Column {series.name!r} has {listing(sorted(unlisted))}, which its given order "
            "lacks. List every level."
        )
    return column, series.recoded(codes)


def match_levels(series: Series, levels: Sequence[str], as_text: bool = False) -> np.ndarray:
    """The position in `levels` of each of the series' labels, NaN for one that is not there.

    Unless both sides are text, a label also matches the one level that has its value: the
    number 1 matches `1.0`, and the truth value true matches `TRUE` and `1`.
    """
    position = {level: code for code, level in enumerate(levels)}
    texts = series.texts()
    codes = np.array([position.get(text, np.nan) for text in texts], dtype=float)
    if np.isnan(codes).any() and all(level.startswith(("b'", 'b"')) for level in levels):
        # Older models hold a column of bytes as Python prints them.
        codes = np.fmax(codes, [position.get(repr(text.encode()), np.nan) for text in texts])
    if np.isnan(codes).any() and not (as_text and series.unit == "text"):
        by_value: dict[object, float] = {}
        for level, code in position.items():
            value = _value_of(level)
            by_value[value] = np.nan if value in by_value else code
        for label in np.flatnonzero(np.isnan(codes)):
            codes[label] = by_value.get(_value_of(texts[label]), np.nan)
    return codes


def _value_of(text: str) -> object:
    number = {"true": 1, "false": 0}.get(text.lower(), parse(text))
    return text if number is None else number


def _natural_key(text: str) -> list[Any]:
    """Sorts `A2` before `A10`."""
    parts = re.split(r"([0-9]+)", text)
    return [[int(part) if i % 2 else part.casefold() for i, part in enumerate(parts)], text]


def _identifies_rows(series: Series, n_levels: int, weight: np.ndarray) -> bool:
    if n_levels < FEWEST_IDENTIFIERS:
        return False
    known = weight[~np.isnan(series.values)]
    n_rows = np.count_nonzero(known)
    if n_levels <= LONGEST_FREQUENCY_TABLE:
        n_rows = max(n_rows, known.sum())
    return bool(n_levels > IDENTIFIER_SHARE * n_rows)


def _numbers_rows(series: Series, weight: np.ndarray) -> bool:
    """Files are often sorted by the outcome, which a row number then gives away."""
    is_named_so = series.unnamed or _ROW_NUMBER_NAME.search(series.name)
    if series.unit != "number" or series.labels or not (is_named_so or series.name == "column_1"):
        return False
    known = series.values[~np.isnan(series.values)]
    # In a file with no header the name says nothing, so the values must count the rows.
    if not is_named_so and not ((known >= 0) & (known <= 2 * len(known))).all():
        return False
    distinct = np.unique(series.values[(weight > 0) & ~np.isnan(series.values)])
    return (distinct == distinct.round()).all() and _identifies_rows(series, len(distinct), weight)
