"""Tests and arithmetic as text: what SQL, SAS and Python spell alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from decimal import Decimal

from splitwood.export import form as f

LINE = 88
# A line end of the layout. No literal holds it, so indenting cannot alter a level.
BREAK = "\0"


def indented(text: str, by: str = "  ") -> str:
    return by + text.replace(BREAK, BREAK + by)


def packed(parts: Iterable[str], gap: str = " ") -> str:
    """The parts, as many to a line as fit."""
    lines: list[str] = []
    for part in parts:
        if lines and BREAK not in part and len(lines[-1] + gap + part) <= LINE:
            lines[-1] += gap + part
        else:
            lines.append(part.replace(BREAK, BREAK + "    "))
    return f"{gap.rstrip()}{BREAK}    ".join(lines)


def finished(lines: Iterable[str]) -> str:
    return BREAK.join([*lines, ""]).replace(BREAK, "\n")


def as_ratio(value: float) -> tuple[int, int] | None:
    """Exact integers whose quotient is the value, for engines that misread decimal fractions."""
    decimal = Decimal(repr(float(value)))
    places = -int(decimal.as_tuple().exponent)
    digits = int(decimal.scaleb(places))
    return (digits, 10**places) if 0 < places <= 15 and abs(digits) < 1e15 else None


class Infix(ABC):
    AND, OR, NOT, LEAST, EXP = "and", "or", "not", "min", "exp"
    TRUE, FALSE = "1 = 1", "1 = 0"

    def __init__(self) -> None:
        self.names: dict[f.Input | f.Variable, str] = {}

    @abstractmethod
    def constant(self, constant: f.Constant) -> str: ...

    @abstractmethod
    def choice(self, choice: f.Case | f.Lookup) -> str: ...

    @abstractmethod
    def among(self, x: f.Input, levels: Sequence[str]) -> str: ...

    @abstractmethod
    def is_missing(self, x: f.Input) -> str: ...

    def comparisons(self, x: f.Input, bounds: Sequence[tuple[str, float]]) -> list[str]:
        return [f"{self.names[x]} {sign} {self.cut(x, cut)}" for sign, cut in bounds]

    def cut(self, x: f.Input, value: float) -> str:
        return self.constant(f.Constant(value, exact=True))

    def value(self, expression: f.Expression) -> str:
        match expression:
            case f.Constant():
                return self.constant(expression)
            case f.Arithmetic("min", terms):
                return f"{self.LEAST}({packed(map(self.value, terms), ', ')})"
            case f.Arithmetic("exp", [term]):
                return f"{self.EXP}({self.value(term)})"
            case f.Arithmetic(operator, terms):
                return f"({packed(map(self.value, terms), f' {operator} ')})"
            case f.Case() | f.Lookup():
                return self.choice(expression)
        return self.names[expression]

    def test(self, test: f.Test) -> str:
        match test:
            case f.Within(x, bounds):
                known = f"{self.NOT} ({self.is_missing(x)})"
                return f" {self.AND} ".join(self.comparisons(x, bounds) if bounds else [known])
            case f.Among(x, levels):
                return self.among(x, levels)
            case f.Outside(x, levels) if levels:
                return f"({self.is_missing(x)} {self.OR} {self.NOT} ({self.among(x, levels)}))"
            case f.Outside(x):
                return self.is_missing(x)
            case f.AtMost(left, right):
                return f"{self.value(left)} <= {self.value(right)}"
            case f.All(tests):
                return packed(map(self.test, tests), f" {self.AND} ") or self.TRUE
        ways = f"{BREAK}    {self.OR} ".join(map(self.test, test.tests))
        return f"({ways})" if ways else self.FALSE


def dated(x: f.Input, cut: float) -> str:
    """A comment that gives the moment which a count of microseconds stands for."""
    return f" /* {x.column.show(cut)} */" if x.column.unit == "datetime" and abs(cut) < 9e18 else ""
