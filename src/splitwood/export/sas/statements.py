"""Assignments as DATA step statements."""

from collections.abc import Iterator, Sequence

from splitwood.export import form as f
from splitwood.export.infix import Infix, dated, indented, packed
from splitwood.export.sas.words import Words, exact, level_constant, number

Lines = Iterator[str]


def _block(opening: str, lines: list[str]) -> list[str]:
    if len(lines) == 1:
        return [f"{opening} {lines[0]}"]
    return [f"{opening} do;", *map(indented, lines), "end;"]


class Statements(Infix):
    def __init__(self, words: Words) -> None:
        super().__init__()
        self.words = words
        self.before: list[str] = []  # What must come before the statement being written.

    def assign(self, name: str, expression: f.Expression) -> list[str]:
        outer, self.before = self.before, []
        lines: list[str] = []
        match expression:
            case f.Case(arms, default):
                for test, result in arms:
                    opening = f"{'else ' if lines else ''}if {self.test(test)} then"
                    lines += _block(opening, self.assign(name, result))
                lines += _block("else", self.assign(name, default))
            case f.Lookup(key, table, default):
                at = self.value(key)
                lines += self.assign(name, default)
                for position, result in table.items():
                    lines += _block(f"if {at} = {position} then", self.assign(name, result))
            case f.Constant(value, _, comment) if comment:
                lines.append(f"{name} = {value};  /* {comment} */")
            case _:
                lines.append(f"{name} = {self.value(expression)};")
        lines, self.before = self.before + lines, outer
        return lines

    def choice(self, choice: f.Case | f.Lookup) -> str:
        """A choice is a statement in SAS, so one inside an expression is made before it."""
        name = self.words.scratch("term")
        self.before += self.assign(name, choice)
        return name

    def constant(self, constant: f.Constant) -> str:
        if (value := constant.value) is None:
            return "."
        spelled = exact(value) if constant.exact else number(value)
        return f"({spelled})" if spelled[0] == "-" else spelled

    def cut(self, x: f.Input, value: float) -> str:
        return exact(value) + dated(x, value)

    def comparisons(self, x: f.Input, bounds: Sequence[tuple[str, float]]) -> list[str]:
        is_bounded_below = any(">" in sign for sign, _ in bounds)  # Missing values sort lowest.
        known = [] if is_bounded_below else [f"not {self.is_missing(x)}"]
        return known + super().comparisons(x, bounds)

    def among(self, x: f.Input, levels: Sequence[str]) -> str:
        constants = [level_constant(level, x.column) for level in levels]
        if x.column.unit == "text" and constants:
            return f"{self.names[x]} in ({packed(constants, ', ')})"
        return f"({packed((f'{self.names[x]} = {c}' for c in constants), ' or ') or self.FALSE})"

    def is_missing(self, x: f.Input) -> str:
        return f"missing({self.names[x]})"
