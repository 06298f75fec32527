"""Inputs, expressions and outputs in SQL."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from splitwood.columns.column import Label, show_label
from splitwood.columns.series import LARGEST_SAFE_INTEGER
from splitwood.export import form as f
from splitwood.export.infix import BREAK, LINE, Infix, dated, indented, packed
from splitwood.export.levels import levels_by_value
from splitwood.export.sql.dialect import Dialect


def _is_in(value: str, literals: Sequence[str], most: int) -> str:
    if len(literals) > most:
        lists = [literals[at : at + most] for at in range(0, len(literals), most)]
        return f"({' OR '.join(_is_in(value, own, most) for own in lists)})"
    return f"{value} IN ({packed(literals, ', ')})" if literals[1:] else f"{value} = {literals[0]}"


def _case(head: str, arms: list[str]) -> str:
    line = " ".join([head, *arms, "END"])
    if len(line) < LINE and BREAK not in line and "--" not in line:
        return line
    return BREAK.join([head, *map(indented, arms), "END"])


class Printer(Infix):
    AND, OR, NOT, EXP = "AND", "OR", "NOT", "EXP"

    def __init__(self, dialect: Dialect) -> None:
        super().__init__()
        self.dialect, self.LEAST = dialect, dialect.least
        self.literals: dict[f.Input, dict[str, list[str]]] = {}  # The values that match a level.

    def read(self, x: f.Input, cell: str) -> str:
        """A column as a double or as text. A missing number is NULL."""
        dialect, column = self.dialect, x.column
        levels = levels_by_value(column)
        is_huge = any(isinstance(v, int) and abs(v) >= LARGEST_SAFE_INTEGER for v in levels)
        if column.unit == "text" or (is_huge and all(isinstance(v, int) for v in levels)):
            self.literals[x] = {level: [dialect.text(level)] for level in column.levels or ()}
            return dialect.converted(column, cell, as_text=True)
        if any(float(value) != value for value in levels):
            raise dialect.refusal(f"{column.name!r} mixes fractions with very large whole numbers")
        self.literals[x] = defaultdict(list)
        for value, level in levels.items():
            self.literals[x][level].append(dialect.cut(float(value)))
        number = dialect.converted(column, cell, as_text=False)
        for marker in x.markers:
            number = f"NULLIF({number}, {dialect.cut(marker)})"
        return number

    def constant(self, constant: f.Constant) -> str:
        if (value := constant.value) is None or isinstance(value, int):
            return self.dialect.null if value is None else str(value)
        return self.dialect.exact(value) if constant.exact else self.dialect.number(value)

    def cut(self, x: f.Input, value: float) -> str:
        return self.dialect.cut(value) + dated(x, value)

    def choice(self, choice: f.Case | f.Lookup) -> str:
        if isinstance(choice, f.Case):
            head, arms = "CASE", [(f"WHEN {self.test(t)} THEN", v) for t, v in choice.arms]
        else:
            head = f"CASE {self.value(choice.key)}"
            arms = [(f"WHEN {at} THEN", value) for at, value in choice.table.items()]
        arms += [("ELSE", choice.default)] if choice.default != f.MISSING else []
        lines = []
        for opening, value in arms:
            comment = value.comment if isinstance(value, f.Constant) else ""
            lines.append(f"{opening} {self.value(value)}" + (f"  -- {comment}" if comment else ""))
        return _case(head, lines)

    def among(self, x: f.Input, levels: Sequence[str]) -> str:
        literals = [literal for level in levels for literal in self.literals[x][level]]
        return (
            _is_in(self.names[x], literals, self.dialect.longest_list) if literals else self.FALSE
        )

    def is_missing(self, x: f.Input) -> str:
        return f"{self.names[x]} IS NULL"

    def output(self, output: f.Output, key: f.Variable, entries: Mapping[int, Label]) -> str:
        dialect, name = self.dialect, self.names[key]
        if not entries:
            return name
        if not output.labels:
            arms = [f"WHEN {at} THEN {self.value(f.Constant(v))}" for at, v in entries.items()]  # type: ignore[arg-type]
            return _case(f"CASE {name}", [packed(arms, "  ").replace(f"{BREAK}    ", BREAK)])
        keys, kinds = defaultdict(list), set(map(type, output.labels))
        for at, label in entries.items():
            if str in kinds:
                literal = dialect.text(show_label(label))
            elif float in kinds:
                literal = dialect.exact(float(label))
            else:
                literal = dialect.truths[label] if isinstance(label, bool) else str(label)
            keys[literal].append(str(at))
        return _case(
            "CASE",
            [
                f"WHEN {_is_in(name, own, self.dialect.longest_list)} THEN {v}"
                for v, own in keys.items()
            ],
        )
