"""The data files of SAS, SPSS and Stata."""

import codecs
import datetime as dt
import io
import math
import re
from collections.abc import Collection
from typing import Any

import polars as pl

from splitwood.columns.column import to_microseconds
from splitwood.columns.zones import MICROSECONDS_A_DAY as DAY
from splitwood.data.files.declared import Coding, Declarations
from splitwood.data.files.limits import check_size
from splitwood.data.files.options import ReadOptions
from splitwood.data.files.source import Source
from splitwood.errors import SplitwoodError

# SPSS calls many a measurement nominal, so its word is trusted only for this many bare codes.
_MOST_UNLABELLED_CODES = 24
# By display format: what a number means, and the microseconds in one. pyreadstat's own conversion
# knows few of these formats, and wraps a span at 24 hours.
_SAS_FORMATS = {
    "DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|(?:E|B|IS)8601D[NTXZ]|NLDATM[A-Z]*|EURDFDT": (
        "moment",
        1e6,
    ),
    "(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|DOWNAME|JUL(?:DAY|IAN)|YYMON|YEAR"
    "|MON(?:NAME|TH|YY)|QTRR?|(?:WEEK|WORD)DAT[EX]|WEEK(?:DAY|[UVW])|(?:E|B|IS)8601DA|MINGUO|NENGO"
    "|NLDATE[A-Z]*|EURDF[A-Z]+": ("date", DAY),
    "TIME|HHMM|MMSS|HOUR|(?:E|B|IS)8601TM|NLTIME": ("span", 1e6),
    "TOD|TIMEAMPM": ("clock", 1e6),
}
_FORMATS = {
    "read_sas7bdat": _SAS_FORMATS,
    "read_xport": _SAS_FORMATS,
    "read_sav": {
        "DATETIME|YMDHMS": ("moment", 1e6),
        "[AEJS]?DATE|MOYR|QYR|WKYR": ("date", 1e6),
        "[DM]?TIME": ("span", 1e6),
    },
    "read_dta": {
        "%-?t[cC][Hh:MSs._am]+": ("clock", 1e3),
        "%-?t[cC].*": ("moment", 1e3),
        "%-?t?d.*": ("date", DAY),
    },
}


def open_statistical(reader: str, data: bytes, label: str, options: ReadOptions) -> Source:
    """Open a file with the pyreadstat function of that name."""
    is_spss = reader == "read_sav"
    about = _read(reader, data, label, options, metadataonly=True)[1]
    check_size(label, about.number_rows or 0, about.number_columns)
    numbers, meta = _read(reader, data, label, options)
    stored = _with_times(numbers, meta, reader)
    cells = pl.DataFrame([_with_nulls(column) for column in stored])
    # pyreadstat tells of SPSS's declared missing values only when asked to keep them.
    coded = numbers
    if is_spss:
        meta = _read(reader, data, label, options, metadataonly=True, user_missing=True)[1]
        if meta.missing_ranges:
            coded = _read(reader, data, label, options, user_missing=True)[0]
    missing = {c.name: codes for c in coded if (codes := _missing_codes(c, meta))}
    codings = {
        column.name: coding
        for column in cells
        if (coding := _coding(column, meta, missing.get(column.name, {}))) is not None
    }

    def originals() -> pl.DataFrame:
        # SPSS's declared missing values are ordinary codes, such as 99, which scoring keeps.
        return stored if coded is numbers else _with_times(coded, meta, reader)

    serials = {c.name: numbers[c.name] for c in cells if c.dtype in (pl.Date, pl.Datetime)}
    labels = {
        name: text
        for name, text in meta.column_names_to_labels.items()
        if text and text.strip() not in ("", name)
    }
    declared = Declarations(codings, serials=serials, missing=missing, labels=labels)
    return Source(cells, options, typed=True, declared=declared, originals=originals)


def _read(
    reader: str, data: bytes, label: str, options: ReadOptions, **settings: Any
) -> tuple[pl.DataFrame, Any]:
    import pyreadstat

    if options.encoding:  # From Python's name to iconv's.
        name = codecs.lookup(options.encoding).name.removesuffix("-sig").replace("_", "-")
        settings["encoding"] = name.replace("iso8859", "iso-8859").replace("mac-roman", "macintosh")
    try:
        return getattr(pyreadstat, reader)(
            io.BytesIO(data), output_format="polars", disable_datetime_conversion=True, **settings
        )
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        pl.exceptions.PolarsError,
        ValueError,
        OverflowError,
        TypeError,  # A name that the encoding makes empty.
    ) as error:
        raise SplitwoodError(
            f"Cannot read {label}: {error}. If it is cut off or damaged, export it again; "
            "if its text is at fault, give --encoding."
        ) from error


def _with_times(numbers: pl.DataFrame, meta: Any, reader: str) -> pl.DataFrame:
    origin = to_microseconds(dt.date(1582, 10, 14) if reader == "read_sav" else dt.date(1960, 1, 1))

    def converted(column: pl.Series) -> pl.Series:
        shown = meta.original_variable_types.get(column.name) or ""
        meanings = (
            m for f, m in _FORMATS[reader].items() if re.fullmatch(f"(?:{f})[0-9.]*", shown)
        )
        kind, scale = next(meanings, (None, 1))
        if kind is None or not column.dtype.is_numeric():
            return column
        # Whole units apart from the fraction, since the product is too long for a float.
        values = column.cast(pl.Float64)
        values = values.set(~(values.abs() * scale < 2e17), None)
        ticks = values.floor().cast(pl.Int64) * int(scale)
        ticks += ((values - values.floor()) * scale).round().cast(pl.Int64)
        if kind in ("date", "moment"):
            moments = (ticks + int(origin)).cast(pl.Datetime("us"))
            return moments.dt.date() if kind == "date" else moments
        if kind == "clock" or ticks.is_between(0, DAY - 1).all():
            return (ticks % DAY * 1000).cast(pl.Time)
        return ticks.cast(pl.Duration("us"))

    return pl.DataFrame({column.name: converted(column) for column in numbers})


def _with_nulls(column: pl.Series) -> pl.Series:
    """These formats store missing text as blanks."""
    if column.dtype == pl.String:
        return column.str.strip_chars(" ").replace("", None)
    return column.cast(pl.Float64) if column.dtype == pl.Null else column


def _missing_codes(column: pl.Series, meta: Any) -> dict[Any, str]:
    """The codes declared missing, with their labels. Of a range, those that the file shows."""
    labels = meta.variable_value_labels.get(column.name, {})
    # Stata's labels for .a to .z come with letters for codes.
    codes = {code for code in labels if isinstance(code, str) and column.dtype != pl.String}
    for span in meta.missing_ranges.get(column.name, ()):
        low, high = span["lo"], span["hi"]
        shown = {low, high, *labels, *column.drop_nulls().unique()} - {-math.inf, math.inf}
        codes |= {code for code in shown if low <= code <= high}
    return {code: labels.get(code, "").strip() for code in sorted(codes)}


def _coding(column: pl.Series, meta: Any, missing: Collection[Any]) -> Coding | None:
    is_text = column.dtype == pl.String
    if not is_text and not column.dtype.is_numeric():
        return None
    measure = meta.variable_measure.get(column.name)
    given = meta.variable_value_labels.get(column.name, {})
    labels = {code: text.strip() for code, text in given.items() if code not in missing}
    ordinal = measure == "ordinal"
    if is_text:
        return Coding(labels, ordinal) if labels or ordinal else None
    unlabelled = set(column.drop_nulls().unique()) - set(labels)
    if measure in ("nominal", "ordinal") and len(unlabelled) <= _MOST_UNLABELLED_CODES:
        return Coding(labels, ordinal)
    return Coding(labels, quantity=bool(unlabelled)) if labels else None
