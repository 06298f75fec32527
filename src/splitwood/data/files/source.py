"""An opened table, whose columns get their types only when someone asks for them."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, get_args
from urllib.parse import unquote

import msgspec
import polars as pl

from splitwood.columns.column import Column, show_label
from splitwood.data.cells.column import Survey
from splitwood.data.cells.spelling import Reading
from splitwood.data.cells.table import TextTable
from splitwood.data.files.declared import Declarations
from splitwood.data.files.options import ReadOptions
from splitwood.data.labels import labelled
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError, listing, notify, unknown_name


class Source:
    """A file's data rows. `cells` holds them as text or, if `typed`, in the file's own types.

    `loose_text` says that a typed file's text may spell numbers or dates, as a frame's may.
    `originals` gives the cells for writing out again, where that differs from `cells`.
    """

    def __init__(
        self,
        cells: pl.DataFrame,
        options: ReadOptions,
        *,
        typed: bool = False,
        loose_text: bool = False,
        rows: pl.Series | None = None,
        separator: str = ",",
        declared: Declarations | None = None,
        originals: Callable[[], pl.DataFrame] | None = None,
        survey: Survey = lambda name, evidence: set(),
    ) -> None:
        self.declared = declared or Declarations()
        self.originals = originals or (lambda: cells)
        self.typed = typed
        self.rows = pl.int_range(1, cells.height + 1, eager=True) if rows is None else rows
        self._options, self._loose_text = options, loose_text
        self._spelling = separator, survey
        self._hold(cells)

    def _hold(self, cells: pl.DataFrame) -> None:
        self.cells, self.names = cells, cells.columns
        self._columns = dict(zip(self.names, cells, strict=True))
        text = {name: column for name, column in self._columns.items() if column.dtype == pl.String}
        self._text = TextTable(text, self.rows, self._options, *self._spelling)

    def add_folders(self, path: str) -> None:
        """Spark and Hive keep a column in the names of folders, such as `region=north`."""
        for folder in Path(path).parent.parts:
            name, _, text = map(unquote, folder.partition("="))
            if name and text and name not in self.names:
                cell = None if text == "__HIVE_DEFAULT_PARTITION__" else text
                self._hold(self.cells.with_columns(pl.lit(cell, pl.String).alias(name)))

    @property
    def missing_markers(self) -> tuple[str, ...]:
        """The words that are missing even in text: those given, or those among the numbers."""
        if self._options.missing_values is not None:
            return tuple(str(word).strip() for word in self._options.missing_values)
        return () if self.typed else self._text.markers

    @property
    def habits(self) -> dict[str, Any]:
        """A schema's fields for how this file is spelt, as the columns read so far show it."""
        return {"missing_markers": self.missing_markers, **self._text.habits()}

    def described(self, schema: Schema) -> Schema:
        codes = {
            j: self._missing_codes(column)
            for j, column in enumerate(schema.columns)
            if column.name in self.declared.missing
        }
        schema = msgspec.structs.replace(schema, **self.habits).with_codes(codes)
        return labelled(schema, self.labels_for(schema)) if self.declared.labels else schema

    def labels_for(self, schema: Schema) -> dict[str, str]:
        labels = self.declared.labels
        return {name: labels[name] for name in schema.every_name if name in labels}

    def _missing_codes(self, column: Column) -> tuple[str, ...]:
        """The input's own codes, and the file's in each spelling that rows to score may have."""
        declared = self.declared.missing[column.name]
        words = [show_label(code) for code in declared]
        # A label is no marker of missing values if a valid code has it too.
        if column.unit == "text":
            words = [w for w in (*words, *declared.values()) if w not in (column.levels or ())]
        elif column.unit == "number":
            words = [show_label(code) for code in declared if not isinstance(code, str)]
        else:
            words = []
        return tuple(dict.fromkeys(filter(None, (*column.missing_codes, *words))))

    def read(self, columns: Mapping[str, Reading], trained: Schema | None = None) -> pl.DataFrame:
        """Type the named columns, and no others.

        The `missing_markers` of the file that a model was `trained` on replace what this file
        would suggest, but give way to the `missing_values` option.
        """
        if trained is None or self._options.missing_values is not None:
            markers = self.missing_markers
        else:
            markers = trained.missing_markers
        codes = pl.Series(list(markers), dtype=pl.String).cast(pl.Float64, strict=False)
        codes = codes.drop_nulls().drop_nans()
        typed = {}
        for name, reading in columns.items():
            if name not in self._columns:
                raise unknown_name("column", name, self.names)
            if reading not in get_args(Reading):
                raise unknown_name("reading", reading, get_args(Reading))
            if self.typed or reading == "verbatim":
                column = self._read_typed(name, reading, markers, trained)
            else:
                reading = "levels" if reading == "codes" else reading
                column = self._text.read(name, reading, markers, trained)
            if len(codes) and column.dtype.is_numeric():  # The marker -999 covers -999.0 too.
                column = _without(column, column.cast(pl.Float64).is_in(codes.implode()))
            typed[name] = column
        return pl.DataFrame(typed) if typed else self.cells.drop(pl.selectors.all())

    def _decoded(self, name: str, reading: Reading, markers: Collection[str]) -> pl.Series:
        """The column's labels or dates, unless the numbers behind them are what is wanted."""
        codes, coding = self._columns[name], self.declared.codings.get(name)
        if reading == "number":
            codes = self.declared.serials.get(name, codes)
        as_numbers = reading in ("number", "boolean") and codes.dtype.is_numeric()
        if coding is None or reading == "codes" or as_numbers:
            return codes
        if coding.quantity and reading == "infer":
            notify(
                f"Column {name!r} was read as numbers, as only some of its values have "
                f"labels ({listing(coding.labels.values(), 3)}). If it holds codes, give it to "
                "--nominal; if some codes mean missing, give them to --missing-values."
            )
            return codes
        return coding.decode(codes, markers)

    def _read_typed(
        self, name: str, reading: Reading, markers: Collection[str], trained: Schema | None
    ) -> pl.Series:
        cells = self._decoded(name, reading, markers)
        may_infer = reading == "infer" and self._loose_text and cells.dtype == pl.String
        if may_infer and (values := self._text.values(name, reading, markers)) is not None:
            return values
        suits = {
            "number": cells.dtype.is_numeric() or cells.dtype in (pl.Duration, pl.Time),
            "datetime": cells.dtype.is_temporal(),
            "boolean": cells.dtype == pl.Boolean,
        }
        if suits.get(reading, True):
            if markers and cells.dtype in (pl.String, pl.Categorical, pl.Enum):
                return _without(cells, cells.cast(pl.String).is_in(list(markers)))
            return cells
        try:
            spelt = cells.cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise SplitwoodError(
                f"Column {name!r} holds {cells.dtype}, not a {reading}. Convert it first."
            ) from error
        return self._text.column(spelt, markers, trained).read(reading)


def declared_source(
    cells: pl.DataFrame,
    rows: pl.Series,
    numeric: list[str],
    declared: Declarations,
    label: str,
    options: ReadOptions,
    written: pl.DataFrame | None = None,
) -> Source:
    """Cells of text, checked against the types and levels that their file declares."""
    for name, coding in declared.codings.items():
        if coding.labels and (strays := ~cells[name].is_in(list(coding.labels))).any():
            raise SplitwoodError(
                f"{label}, row {rows.filter(strays)[0]}: {cells[name].filter(strays)[0]!r} is not "
                f"among the levels of {name!r}, {listing(coding.labels)}. Declare it with them."
            )
    numbers = Source(cells, options, rows=rows).read(dict.fromkeys(numeric, "number"))
    cells = pl.DataFrame({column.name: column for column in [*cells, *numbers]})
    shown = cells if written is None else written
    return Source(cells, options, typed=True, rows=rows, declared=declared, originals=lambda: shown)


def _without(column: pl.Series, missing: pl.Series) -> pl.Series:
    return pl.select(pl.when(~missing).then(column)).to_series()
