"""What an option is, and how its values are checked."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from splitwood.errors import SplitwoodError, listing


class Group(StrEnum):
    """The headings under which the command lists options, in order."""

    COMMON = "Options"
    DATA = "Columns and rows"
    FOLDS = "Folds"
    SIZE = "Size and pruning"
    COSTS = "Priors, costs and decisions"
    SPLITS = "Splits and missing values"
    OWN = "One method's own"
    FILE = "Reading a file"
    OUTPUT = "Other output"
    RUNNING = "Running"


@dataclass(frozen=True)
class Option:
    help: str
    kind: type | None = None  # int, float, bool or str; None for words only, or for `accepts`.
    low: float = -math.inf
    high: float = math.inf
    words: tuple[str, ...] = ()
    optional: bool = False
    accepts: Callable[[Any], bool] | None = None  # For values that are not simple.
    form: str = ""  # What `accepts` looks for.
    group: Group = Group.SPLITS  # But one that the default tree lacks is listed as a method's own.

    def allowed(self) -> str:
        """The allowed values, in words."""
        forms = [listing(self.words, 20)] if self.words else []
        if self.kind is bool:
            forms.append("True or False")
        elif self.kind in (int, float):
            bounds = f" from {self.low:,} to {self.high:,}" if self.high < math.inf else ""
            bounds = bounds or (f" of {self.low:,} or more" if self.low > -math.inf else "")
            forms.append(("a whole number" if self.kind is int else "a number") + bounds)
        return ", or ".join(
            forms + ([self.form] if self.form else []) + (["None"] if self.optional else [])
        )

    def allows(self, value: Any) -> bool:
        if value is None:
            return self.optional
        if isinstance(value, str):
            return value in self.words or self.kind is str
        if self.accepts and self.accepts(value):
            return True
        if isinstance(value, bool | np.bool_):
            return self.kind is bool
        number: Any = {int: Integral, float: Real}.get(self.kind, ())  # type: ignore[arg-type]
        return isinstance(value, number) and self.low <= value <= self.high


def options_of(method: type) -> dict[str, Option]:
    return _options_of(method)


@cache
def _options_of(method: Any) -> dict[str, Option]:
    hints = get_type_hints(method, include_extras=True)
    return {field.name: _option_of(hints[field.name]) for field in fields(method)}


def _option_of(definition: Any) -> Option:
    """The option with which a type is annotated. The type's literals are its words."""
    kind, option = get_args(definition)
    literals = [own for own in (kind, *get_args(kind)) if get_origin(own) is Literal]
    return replace(option, words=get_args(literals[0])) if literals else option


class OptionError(SplitwoodError):
    """Keeps the option's name apart, so that the command can spell it as a flag."""

    def __init__(self, option: str, fault: str) -> None:
        super().__init__(option, fault)
        self.option, self.fault = option, fault

    def __str__(self) -> str:
        return f"{self.option} {self.fault}"


def check_value(name: str, definition: Any, value: Any) -> None:
    """`definition` is an option, or the type that is annotated with it."""
    option = definition if isinstance(definition, Option) else _option_of(definition)
    if not option.allows(value):
        raise OptionError(name, f"must be {option.allowed()}, not {value!r}.")


def check_options(method: Any) -> None:
    for name, option in options_of(type(method)).items():
        if (value := getattr(method, name)) is not getattr(type(method), name):
            check_value(name, option, value)
