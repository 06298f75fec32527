"""Flags that several commands share. Those of the methods come from their options."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

import click
from msgspec import structs

from splitwood.cli.costs import PARSERS
from splitwood.cli.help import flag
from splitwood.columns.frames import as_series
from splitwood.data.files import ReadOptions
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError
from splitwood.methods.base import Method
from splitwood.methods.catalogue import METHODS, find_method
from splitwood.methods.option import Group, Option, OptionError, options_of
from splitwood.targets import Target

Flags = dict[str, Any]
Decorator = Callable[[Any], Any]
DEFAULT_METHOD = "tree"


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


json_flag = flag(Group.OUTPUT, "--json", "as_json", is_flag=True, help="Print JSON, for programs.")

file_flags = together(
    flag(
        Group.FILE,
        "--missing-values",
        multiple=True,
        metavar="WORDS",
        help="The cells that mean missing, such as NA,-999; in fitting, Months=-9,-8 gives one "
        "input its own.",
    ),
    flag(Group.FILE, "--date-order", type=click.Choice(["dmy", "mdy"]), help="For 01/02/2024."),
    flag(Group.FILE, "--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    flag(
        Group.FILE,
        "--separator",
        metavar="CHARACTER",
        help="What separates cells, or 'tab' or 'spaces'.",
    ),
    flag(Group.FILE, "--encoding", metavar="NAME", help="The text encoding, such as cp1252."),
    flag(
        Group.FILE,
        "--header-row",
        type=int,
        metavar="N",
        help="The row with the column names; 0 for none.",
    ),
    flag(Group.FILE, "--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
)


def missing_codes(flags: Flags) -> dict[str, list[str]]:
    """By input, those that --missing-values gives it alone."""
    entries = (entry.rpartition("=") for entry in flags["missing_values"] if "=" in entry)
    return {name: [code.strip() for code in codes.split(",")] for name, _, codes in entries}


def with_given_markers(schema: Schema, flags: Flags) -> Schema:
    """For new rows, --missing-values replaces the words that meant missing in training."""
    if missing_codes(flags):
        raise SplitwoodError("One input's missing values are given in fitting; the model has them.")
    return structs.replace(schema, missing_markers=()) if flags["missing_values"] else schema


def read_options(flags: Flags) -> ReadOptions:
    given = {field.name: flags[field.name] for field in fields(ReadOptions)}
    entries = [entry for entry in given["missing_values"] if "=" not in entry]
    words = [word for entry in entries for word in entry.split(",")]
    given["missing_values"] = words or None
    return ReadOptions(**given)


def _method_options() -> dict[str, list[Option]]:
    """Every method's options that have a flag of their own."""
    found: dict[str, list[Option]] = {}
    for method in METHODS:
        for name, option in options_of(method).items():
            if name not in ("levels", "missing_values", "order"):
                found.setdefault(name, []).append(option)
    return found


def _method_flag(name: str, options: list[Option]) -> Decorator:
    spelling, option = flag_of(name), options[0]
    group, help = option.group, option.help
    takers = list(dict.fromkeys(m.name for m in METHODS if name in options_of(m)))
    if DEFAULT_METHOD not in takers:
        group, help = Group.OWN, f"{', '.join(takers)}: {help}"
    if option.kind is bool:
        return flag(group, f"{spelling}/--no-{spelling[2:]}", name, default=None, help=help)
    if gap := {"monotone": ",", "cuts": "\n"}.get(name):  # These may be given for each input.
        joined: Flags = {"multiple": True, "callback": lambda _, __, own: gap.join(own) or None}
        return flag(group, spelling, name, metavar=PARSERS[name][0], help=help, **joined)
    if name in PARSERS:
        choices = f" From {', '.join(option.words)}." if name == "p_adjust" else ""
        return flag(group, spelling, name, metavar=PARSERS[name][0], help=help + choices)
    forms = list(dict.fromkeys(word for each in options for word in each.words))
    forms += {int: ["N"], float: ["X"], str: ["LEVEL"]}.get(option.kind, [])  # type: ignore[arg-type]
    return flag(group, spelling, name, metavar="|".join(forms), help=help)


def some_option_flags(names: Iterable[str]) -> Decorator:
    options = _method_options()
    return together(*(_method_flag(name, options[name]) for name in names))


method_flags = together(
    click.option(
        "--method",
        type=click.Choice(list(dict.fromkeys(m.name for m in METHODS)), case_sensitive=False),
        default=DEFAULT_METHOD,
        help="By default tree. Each has its own defaults.",
    ),
    some_option_flags(_method_options()),
)


def make_method(
    name: str, kind: type[Target], flags: Flags, read: dict[str, Any], y: Any
) -> Method:
    """`read` has the options that come from the flags about columns."""
    method = find_method(name, kind)
    options = options_of(method)
    chosen: dict[str, Any] = method.kinds[kind] | read | {"n_jobs": -1}
    for key in _method_options():
        if flags.get(key) is None:
            continue
        if key not in options:
            takers = [m.name for m in METHODS if kind in m.kinds and key in options_of(m)]
            cure = f"It goes with {' or '.join(takers)}." if takers else "Leave it out."
            raise SplitwoodError(
                f"{flag_of(key)} does not apply to --method {name} for {kind.task}. {cure}"
            )
        if key in PARSERS:
            chosen[key] = PARSERS[key][1](flags[key], as_series(y, "y").labelled().texts())
        else:
            chosen[key] = _parse(key, options[key], flags[key])
    made = method(**chosen)
    made.check()
    if made.kind is not kind:
        raise OptionError(
            "criterion", f"{flags['criterion']} does not suit the task {kind.task!r}."
        )
    of_p_values = chosen.keys() & {"alpha", "p_adjust", "p_inputs"}
    if (
        of_p_values
        and name == DEFAULT_METHOD
        and not str(chosen.get("criterion")).startswith("prob_")
    ):
        raise OptionError(min(of_p_values), "needs --criterion prob_chisq or prob_f.")
    return made


def _parse(name: str, option: Option, text: str | bool) -> Any:
    if isinstance(text, bool) or option.kind is str:
        return text
    word = text.lower().replace("-", "_")
    if word in option.words:
        return word
    if word == "none" and option.optional:
        return None
    try:
        number = float(text)
    except ValueError:
        raise OptionError(name, f"must be {option.allowed()}, not {text!r}.") from None
    return int(number) if number.is_integer() else number
