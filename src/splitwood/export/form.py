"""The scoring form: what a model is lowered to, and what each format prints.

Only inputs and outputs can be missing, and no test but `Outside` holds for a missing input.
Expressions nest to a bounded depth whatever the model, so printers may recurse on them.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from splitwood.columns.column import Column, Label
from splitwood.data.schema import Schema
from splitwood.targets.outputs import Output as Wanted
from splitwood.targets.outputs import Role

# Engines limit the depth of an expression and the number of a function's arguments.
MOST_TERMS = 40

Operator = Literal["+", "-", "*", "/", "min", "exp"]


@dataclass(frozen=True, eq=False)
class Input:
    column: Column
    markers: Sequence[float]  # Numbers that mean missing, such as -999.


@dataclass(frozen=True, eq=False)
class Variable:
    hint: str  # Printers make a unique name of it.


@dataclass(frozen=True)
class Constant:
    value: float | None  # An int is a position or a number such as a leaf's; None is missing.
    exact: bool = False  # It meets the data, so its last bit counts.
    comment: str = ""  # One line that is safe inside any format's comments.


@dataclass(frozen=True)
class Arithmetic:
    operator: Operator
    terms: Sequence[Expression]


@dataclass(frozen=True)
class Case:
    """The result of the first arm whose test holds."""

    arms: Sequence[tuple[Test, Expression]]
    default: Expression


@dataclass(frozen=True)
class Lookup:
    """The entry of a table for a whole number."""

    key: Expression
    table: Mapping[int, Expression]
    default: Expression


@dataclass(frozen=True)
class Within:
    """A numeric input is known and meets each finite bound, such as ("<=", 2.5)."""

    input: Input
    bounds: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True)
class Among:
    input: Input
    levels: Sequence[str]


@dataclass(frozen=True)
class Outside:
    """An input is missing or, if it has levels, is none of these."""

    input: Input
    levels: Sequence[str]


@dataclass(frozen=True)
class AtMost:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class All:
    tests: Sequence[Test]


@dataclass(frozen=True)
class Any:
    tests: Sequence[Test]


Expression = Input | Variable | Constant | Arithmetic | Case | Lookup
Test = Within | Among | Outside | AtMost | All | Any
Values = Sequence[Variable]  # What a predictor's `score` gives.
ZERO, ONE, MISSING = Constant(0.0), Constant(1.0), Constant(None)


@dataclass(frozen=True)
class Fork:
    way: Expression  # A position among the ways.
    ways: Sequence[Mapping[int, Expression]]  # The part of the weight that each child gets.


@dataclass(frozen=True)
class Blend:
    """A weight of 1 flows from node 0 to the leaves, and weights their values.

    A printer may visit only the nodes that a row reaches, or have `flatten` make assignments.
    """

    forks: Mapping[int, Fork]  # Parents come before their children.
    leaves: Mapping[int, Sequence[float]]  # In the order of their numbers, which start at 1.
    tie: float
    values: Values
    heaviest: Variable  # The number of the first leaf within `tie` of the greatest weight.


@dataclass(frozen=True)
class Let:
    variable: Variable
    value: Expression


@dataclass(frozen=True)
class Output:
    """One of the target's outputs, or the leaf or node, with the variable that holds it."""

    name: str
    role: Role
    labels: Sequence[Label]
    of: Label | None
    value: Variable
    by_node: Sequence[float]  # The value at each of the program's nodes, if that is constant.

    @staticmethod
    def like(wanted: Wanted, value: Variable, by_node: Sequence[float] = ()) -> Output:
        return Output(wanted.name, wanted.role, wanted.labels, wanted.of, value, by_node)


@dataclass(frozen=True)
class Node:
    id: int
    leaf: int  # Its number, or 0.
    depth: int
    weight: float  # Of the training rows.
    branches: Sequence[tuple[Test, int]]  # Tests and children; the first that holds takes a row.


@dataclass(frozen=True)
class Program:
    schema: Schema  # For the names that are taken.
    inputs: Sequence[Input]
    steps: Sequence[Let | Blend]
    outputs: Sequence[Output]  # The prediction comes first, and the leaf last.
    n_leaves: int  # Of a single tree. For any other model it is 0, and the leaf is missing.
    nodes: Sequence[Node]  # Of a tree in which each row ends in one leaf, for formats that draw it.

    def outputs_but(self, *roles: Role) -> list[Output]:
        return [output for output in self.outputs if output.role not in roles]

    def entries(self, output: Output) -> tuple[Variable, dict[int, Label]]:
        """The variable that settles an output, and the output for each of its values.

        Without entries, the variable is the output.
        """
        if not output.by_node:
            return output.value, dict(enumerate(output.labels))
        leaves = sorted((n.leaf, v) for n, v in zip(self.nodes, output.by_node, strict=True))
        entries = {n: output.labels[int(v)] if output.labels else v for n, v in leaves if n}
        return self.outputs[-1].value, entries


class Steps(list[Let | Blend]):
    def let(self, hint: str, value: Expression) -> Variable:
        """A variable that holds the value."""
        if isinstance(value, Variable):
            return value
        self.append(Let(variable := Variable(hint), value))
        return variable

    def first_least(self, terms: Sequence[Expression], tie: float, start: int = 0) -> Expression:
        """The position of the first term within `tie` of the least."""
        bound = self.let("bound", total([_grouped("min", terms), Constant(tie)]))
        arms = [(AtMost(term, bound), Constant(j)) for j, term in enumerate(terms, start)]
        return case(arms[:-1], arms[-1][1])

    def first_greatest(self, terms: Iterable[Expression], tie: float, start: int = 0) -> Expression:
        return self.first_least([minus(ZERO, term) for term in terms], tie, start)


def case(arms: Sequence[tuple[Test, Expression]], default: Expression) -> Expression:
    return Case(arms, default) if arms else default


def all_of(tests: Sequence[Test]) -> Test:
    tests = [part for test in tests for part in (test.tests if isinstance(test, All) else [test])]
    return tests[0] if len(tests) == 1 else All(tests)


def any_of(tests: Sequence[Test]) -> Test:
    return tests[0] if len(tests) == 1 else Any(tests)


def lookup(key: Expression, table: Mapping[int, Expression], default: Expression) -> Expression:
    return Lookup(key, table, default) if table else default


def pick(key: Expression, entries: Sequence[Expression]) -> Expression:
    """The entry at a position that is known to be in range."""
    return lookup(key, dict(enumerate(entries[:-1])), entries[-1])


def total(terms: Sequence[Expression]) -> Expression:
    return _grouped("+", [term for term in terms if term != ZERO] or [ZERO])


def times(*terms: Expression) -> Expression:
    return _grouped("*", [term for term in terms if term != ONE] or [ONE])


def minus(left: Expression, right: Expression) -> Expression:
    return left if right == ZERO else Arithmetic("-", (left, right))


def over(left: Expression, right: Expression) -> Expression:
    return Arithmetic("/", (left, right))


def weighted(terms: Iterable[Expression], amounts: Iterable[float]) -> Expression:
    return total([times(t, Constant(float(a))) for t, a in zip(terms, amounts, strict=True) if a])


def _grouped(operator: Operator, terms: Sequence[Expression]) -> Expression:
    while len(terms) > MOST_TERMS:
        starts = range(0, len(terms), MOST_TERMS)
        terms = [_grouped(operator, terms[at : at + MOST_TERMS]) for at in starts]
    return Arithmetic(operator, terms) if len(terms) > 1 else terms[0]
