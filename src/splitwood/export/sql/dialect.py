"""How an engine spells names, literals and conversions, and where its limits lie."""

import math
import re
from dataclasses import dataclass, field
from typing import Literal

from splitwood.columns.column import Column
from splitwood.errors import SplitwoodError

# One part of a table's name: in any engine's quotes, or up to the next dot.
TRUTHS = dict.fromkeys(["yes", "y", "t", "true"], "true")
TRUTHS |= dict.fromkeys(["no", "n", "f", "false"], "false")
NAME_PART = r'"((?:[^"]|"")*)"|`((?:[^`]|``)*)`|\[((?:[^]]|]])*)]|([^."`[][^.]*|)'


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """Standard SQL. In a template, `{0}` stands for a column or a literal."""

    title: str
    layout: Literal["star", "row", "subqueries"] = "star"  # See query.py.
    exclude: str = ""  # The word by which `*` leaves columns out.
    fence: str = ""  # Ends a stage, so that its expressions are not copied into their uses.
    hint: str = ""  # Precedes a stage.
    unpacked: str = "{0}.*"  # The columns of a row value.
    least: str = "LEAST"

    # Conversions of a column. An empty one means that the engine has none that is exact.
    as_number: str
    as_truth: str = "CAST({0} AS INTEGER)"
    as_text: str = ""
    as_trimmed: str
    as_microseconds: str = ""
    as_instant: str = ""  # The same, but a time without a zone raises the error `{1}`.
    is_boolean: str = ""  # The test of a column's type, if the engine reads yes and no as truths.

    quotes: str = '""'
    name_escapes: dict[str, str] = field(default_factory=dict)
    string: str = "'{0}'"
    escapes: dict[str, str] = field(default_factory=lambda: {"'": "''"})
    double: str = ""  # If empty, an exponent makes a literal a double.
    infinity: str = ""
    null: str = "NULL"
    truths: tuple[str, str] = ("FALSE", "TRUE")
    reads_decimals: bool = False  # Whether a short decimal is compared as the nearest double.

    not_in_names: str = r"\0"  # Patterns for what cannot be written.
    not_in_text: str = r"\0"
    folds_case: bool = True
    longest_name: float = math.inf
    longest_text: float = math.inf
    magnitudes: tuple[float, float] = (0, math.inf)
    most_columns: float = math.inf
    most_stages: int = 150
    longest_query: float = math.inf
    longest_list: int = 1000  # Of IN; this is Oracle's limit.
    takes_arithmetic: bool = True  # False if only a tree's leaf can safely be worked out.

    def refusal(self, reason: str) -> SplitwoodError:
        return SplitwoodError(
            f"The model cannot be written exactly for {self.title}: {reason}. "
            "The Python export has no such limit."
        )

    def name(self, name: str) -> str:
        if not name:
            raise self.refusal("a name is empty")
        self._check("name", name, self.not_in_names, self.longest_name)
        opening, closing = self.quotes[0], self.quotes[1]
        escapes = {closing: closing * 2} | self.name_escapes
        return opening + name.translate(str.maketrans(escapes)) + closing

    def table(self, table: str) -> str:
        """`risk.applicants` is a schema and a table; a part in quotes keeps its dots."""
        parts, at = [], 0
        while at <= len(table):
            if not (found := re.compile(rf"(?:{NAME_PART})(?=\.|\Z)").match(table, at)):
                raise SplitwoodError(f'Cannot read the table {table!r}. Write it as a.b or "a.b".')
            part, quote = (
                found[found.lastindex or 0],
                ('"', "`", "]", "")[(found.lastindex or 0) - 1],
            )
            parts.append(self.name(part.replace(quote * 2, quote)))
            at = found.end() + 1
        return ".".join(parts)

    def text(self, text: str) -> str:
        self._check("label", text, self.not_in_text, self.longest_text)
        return self.string.format(text.translate(str.maketrans(self.escapes)))

    def _check(self, noun: str, text: str, forbidden: str, longest: float) -> None:
        if found := re.search(rf"{forbidden}|[\ud800-\udfff]", text):
            what = "a NUL character" if found[0] == "\0" else repr(found[0])
            raise self.refusal(f"the {noun} {text!r} holds {what}")
        if len(text.encode()) > longest:
            raise self.refusal(f"the {noun} {text[:80]!r} is longer than {longest} bytes")

    def number(self, value: float) -> str:
        """A double, never a DECIMAL."""
        if math.isinf(value) and self.infinity:
            return self.infinity.format("-" if value < 0 else "")
        if value and not self.magnitudes[0] <= abs(value) < self.magnitudes[1]:
            raise self.refusal(f"it has no literal for the number {value}")
        text = repr(float(value)).removesuffix(".0")
        return self.double.format(text) if self.double else text if "e" in text else f"{text}e0"

    def exact(self, value: float) -> str:
        """A double whose last bit counts."""
        return self.number(value)

    def cut(self, value: float) -> str:
        """What a double is compared with."""
        text = repr(float(value)).removesuffix(".0")
        is_short = re.fullmatch(r"-?[0-9.]{1,15}", text)
        return text if self.reads_decimals and is_short else self.exact(value)

    def converted(self, column: Column, cell: str, as_text: bool) -> str:
        """A cell as text or as a double."""
        if column.zone not in (None, "UTC"):
            # Engines differ from `predict` on the hour that the clocks repeat.
            reason = f"{column.name!r} needs times with a zone, as plain ones are in {column.zone}"
            if not self.as_instant:
                raise self.refusal(reason)
            return self.as_instant.format(cell, self.text(reason))
        if as_text:
            template = self.as_trimmed if column.trims else self.as_text
        else:
            by_unit = {"datetime": self.as_microseconds, "boolean": self.as_truth, "duration": ""}
            template = by_unit.get(column.unit, self.as_number)
        if not template:
            kinds = {"datetime": "dates", "duration": "durations"}
            what = kinds.get(column.unit, "an empty or padded level")
            cure = "fit again" if as_text else "make it a number and fit again"
            raise self.refusal(f"{column.name!r} holds {what}; {cure}")
        truths = {TRUTHS.get(level.lower()): level for level in column.levels or ()}
        if not (as_text and self.is_boolean and truths and None not in truths):
            return template.format(cell)
        arms = " ".join(f"WHEN '{own}' THEN {self.text(level)}" for own, level in truths.items())
        spelt = f"CASE CAST({cell} AS TEXT) {arms} END"
        test = self.is_boolean.format(cell)
        return f"CASE WHEN {test} THEN {spelt} ELSE {template.format(cell)} END"
