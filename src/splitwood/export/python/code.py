"""Steps as Python source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from splitwood.export import form as f
from splitwood.export.flatten import reads
from splitwood.export.infix import BREAK, LINE, Infix, indented, packed
from splitwood.export.names import Names, identifier

TAB = "    "


def display(brackets: str, items: Iterable[str]) -> str:
    """Items in brackets. Long ones get lines of their own, and one each if they nest."""
    items = list(items)
    text = packed(items, ", ")
    if len(text) > LINE * 0.7:
        if any("{" in item for item in items):
            text = f",{BREAK}{TAB}".join(item.replace(BREAK, BREAK + TAB) for item in items)
        text = f"{BREAK}{TAB}{text},{BREAK}"
    return brackets[0] + text + brackets[1]


def table(entries: Mapping) -> str:
    return display("{}", (f"{key!r}: {source}" for key, source in entries.items()))


def block(head: str, lines: Iterable[str]) -> str:
    return BREAK.join([head, *(indented(line, TAB) for line in lines)])


class Code(Infix):
    TRUE, FALSE = "True", "False"

    def __init__(self, inputs: Sequence[f.Input]) -> None:
        self.names = {x: f"x[{x.column.name!r}]" for x in inputs}
        self.definitions: list[str] = []  # Functions and tables, which are built only once.
        self.own_names, self.hint = Names(), ""

    def step(self, step: f.Let | f.Blend) -> str:
        if isinstance(step, f.Let):
            self.hint = step.variable.hint
            return f"{self._declare(step.variable)} = {self.value(step.value)}"
        self.hint = "way"
        forks = self.define("FORKS", {n: self._fork(fork) for n, fork in step.forks.items()})
        leaves = self.define(
            "LEAVES", {n: (i, step.leaves[n]) for i, n in enumerate(step.leaves, 1)}
        )
        names = ", ".join(map(self._declare, [*step.values, step.heaviest]))
        return f"{names} = _blend({forks}, {leaves}, {step.tie}, {len(step.values)}, x)"

    def define(self, hint: str, entries: Mapping) -> str:
        name = self.own_names.new(f"_{identifier(hint).upper()}")
        self.definitions.append(f"{name} = {table(entries)}")
        return name

    def _declare(self, variable: f.Variable) -> str:
        return self.names.setdefault(variable, self.own_names.new(variable.hint))

    def _fork(self, fork: f.Fork) -> str:
        """Children and their parts, from right to left, as they go on a stack."""
        ways = [
            "(" + " ".join(f"({n}, {self.value(way[n])})," for n in sorted(way)[::-1]) + ")"
            for way in fork.ways
        ]
        return f"lambda x: {display('[]', ways)}[{self.value(fork.way)}]"

    def constant(self, constant: f.Constant) -> str:
        return repr(constant.value)

    def choice(self, choice: f.Case | f.Lookup) -> str:
        used = {self.names[name] for name in reads(choice) if isinstance(name, f.Variable)}
        arguments = ", ".join(["x", *sorted(used)])
        if isinstance(choice, f.Case):
            body = list(self._returns(choice))
            name = self.own_names.new(f"_find_{self.hint}")
            self.definitions.append(block(f"def {name}({arguments}):", body))
            return f"{name}({arguments})"
        key, default = self.value(choice.key), self.value(choice.default)
        entries = {at: self.value(entry) for at, entry in choice.table.items()}
        if all(isinstance(entry, f.Constant) for entry in choice.table.values()):
            return f"{self.define(self.hint, entries)}.get({key}, {default})"
        name = self.define(self.hint, {at: f"lambda {arguments}: {v}" for at, v in entries.items()})
        return f"({name}[{key}]({arguments}) if {key} in {name} else {default})"

    def _returns(self, expression: f.Expression) -> Iterator[str]:
        """Early returns, since a long chain of `elif` overflows Python's parser."""
        if isinstance(expression, f.Case):
            for test, result in expression.arms:
                source = self.test(test)
                source = f"({source})" if isinstance(test, f.All) and BREAK in source else source
                yield block(f"if {source}:", self._returns(result))
            yield from self._returns(expression.default)
        else:
            comment = expression.comment if isinstance(expression, f.Constant) else ""
            yield f"return {self.value(expression)}" + (f"  # {comment}" if comment else "")

    def among(self, x: f.Input, levels: Sequence[str]) -> str:
        if len(levels) == 1:
            return f"{self.names[x]} == {levels[0]!r}"
        return f"{self.names[x]} in {{{packed(map(repr, levels), ', ')}}}"

    def is_missing(self, x: f.Input) -> str:
        return f"isnan({self.names[x]})" if x.column.levels is None else f"{self.names[x]} is None"
