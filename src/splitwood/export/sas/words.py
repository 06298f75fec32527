"""Names, constants and inputs as SAS reads them."""

import math
import re
import struct
from collections import Counter
from collections.abc import Iterable

from splitwood.columns.column import Column
from splitwood.columns.series import parse
from splitwood.columns.zones import MICROSECONDS_A_DAY
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError
from splitwood.export.form import Input
from splitwood.export.infix import as_ratio
from splitwood.export.names import Names, identifier

LONGEST_NAME = 32
# Even in hexadecimal, a constant must fit a line of 32,767 bytes.
LONGEST_TEXT = 16_000
DAYS_FROM_1960_TO_1970 = 3653
AUTOMATIC_NAMES = {"_N_", "_ERROR_", "_ALL_", "_NUMERIC_", "_CHARACTER_", "_CHAR_", "_NULL_"}
OPERATORS = {"AND", "OR", "NOT", "IN", "EQ", "NE", "LT", "LE", "GT", "GE", "MIN", "MAX", "OF"}
KEYWORDS = OPERATORS | {"IF", "THEN", "ELSE", "DO", "END"}


def refusal(reason: str) -> SplitwoodError:
    return SplitwoodError(f"SAS code cannot score this model exactly: {reason}")


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def exact(value: float) -> str:
    """A number to compare with. SAS may read a decimal fraction a bit off, so avoid them."""
    if abs(value) < 1e15 and value * 4 % 1 == 0:
        return number(value)
    if ratio := as_ratio(value):
        return "({} / {})".format(*ratio)
    bits = struct.pack(">d", abs(value)).hex().upper()
    return f"{'-' if value < 0 else ''}input('{bits}', hex16.) /* {number(value)} */"


def text(value: str) -> str:
    """Single quotes hide `%`, `&`, `;` and comment marks; hexadecimal hides line ends."""
    encoded = value.encode(errors="surrogatepass")
    if len(encoded) > LONGEST_TEXT:
        raise refusal(f"the label {value[:20]!r}… is too long for a line. Shorten it.")
    if not value.isprintable():
        return f"'{encoded.hex().upper()}'x"
    return "'" + (value or " ").replace("'", "''") + "'"


def variable(name: str) -> str:
    is_valid = name.isprintable() and name == name.strip() and name.upper() not in AUTOMATIC_NAMES
    if not is_valid or not 0 < len(name.encode()) <= LONGEST_NAME:
        raise refusal(
            f"{name!r} cannot name a variable, which takes 1 to {LONGEST_NAME} printable bytes, "
            "no blanks at its ends and no reserved word. Rename the column and fit again."
        )
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.upper() not in KEYWORDS
    return name if is_plain else text(name) + "n"


def require_distinct(labels: Iterable[str], where: str) -> None:
    """SAS ignores trailing blanks, and takes blank text for missing."""
    for label, n in Counter(label.rstrip(" ") for label in labels).items():
        if not label:
            raise refusal(f"{where} has a blank label, which SAS takes for missing. Recode it.")
        if n > 1:
            raise refusal(f"{where} has {label!r} with and without trailing blanks. Trim them.")


class Words(Names):
    """The variables of one program."""

    def __init__(self, schema: Schema) -> None:
        self.spellings = Counter(name.upper() for name in (*schema.names, schema.target.name))
        super().__init__(self.spellings, str.upper, LONGEST_NAME)
        self.scratch_names: list[str] = []

    def new(self, wish: str) -> str:
        return super().new(identifier(wish))

    def scratch(self, purpose: str) -> str:
        """A working variable, which the program drops."""
        self.scratch_names.append(self.new(f"_SW_{purpose.upper()}"))
        return self.scratch_names[-1]

    def read(self, x: Input) -> tuple[str, list[str]]:
        """An input in the model's units, and the statements that must come first."""
        column = x.column
        if self.spellings[column.name.upper()] > 1:
            raise refusal(f"another column differs from {column.name!r} only in case.")
        name = variable(column.name)
        if column.unit == "text":
            require_distinct(column.levels or (), repr(column.name))
            return f"strip({name})" if column.trims else name, []
        if x.markers:
            clean = self.scratch(column.name)
            gaps = [f"if {name} = {exact(marker)} then {clean} = .;" for marker in x.markers]
            return clean, [f"{clean} = {name};", *gaps]
        if column.unit != "datetime":
            return name, []
        if column.zone not in (None, "UTC"):
            raise refusal(
                f"{column.name!r} is read in the zone {column.zone}, and SAS datetimes have none. "
                "Fit on times without a zone."
            )
        # Only its format tells whether a SAS number counts days or seconds.
        moment, kind = self.scratch(column.name), f"fmtinfo(vformatn({name}), 'cat')"
        days, seconds = DAYS_FROM_1960_TO_1970, DAYS_FROM_1960_TO_1970 * 86_400
        complaint = text(f"ERROR: Give {column.name} a date or datetime format.")
        return moment, [
            "/* Microseconds since 1970. */",
            f"if missing({name}) then {moment} = .;",
            f"else if {kind} = 'date' then {moment} = ({name} - {days}) * {MICROSECONDS_A_DAY};",
            f"else if {kind} = 'datetime' then {moment} = round(({name} - {seconds}) * 1000000);",
            f"else do; put {complaint}; abort; end;",
        ]


def level_constant(level: str, column: Column) -> str:
    if column.unit == "boolean":
        return str(int(level == "true"))
    if column.unit == "text":
        return text(level)
    value = parse(level, column.unit)
    if value is None:
        return text(level)
    if not math.isfinite(value) or float(value) != value:
        raise refusal(f"no SAS number holds the level {level} of {column.name!r}. Make it text.")
    return exact(float(value))
