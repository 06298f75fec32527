"""Priors, costs, decisions and other such options as they are typed, or kept in a file."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from splitwood.columns.series import parse
from splitwood.data.files import open_table
from splitwood.methods.option import OptionError

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def _entries(option: str, text: str, example: str, value: str = _NUMBER) -> dict[str, Any]:
    """A name may hold `=` or `,` itself, so only a value ends an entry."""
    entry = re.compile(rf"\s*(.+?)\s*=\s*({value})\s*(?:[,;]|$)")
    if entry.sub("", text) or not text:
        raise OptionError(option, f"must look like {example}, not {text!r}.")
    return {name: v if parse(v) is None else parse(v) for name, v in entry.findall(text)}


def _matrix(path: str) -> dict[str, dict[Any, Any]]:
    """By column, then by the class in the first column."""
    source = open_table(path)
    first, *others = source.names
    table = source.read({first: "levels", **dict.fromkeys(others, "number")})
    return {name: dict(zip(table[first], table[name], strict=True)) for name in others}


def parse_priors(text: str, classes: Sequence[str]) -> Any:
    if text.lower() == "equal":
        return "equal"
    return _entries("priors", text, "equal or bad=0.05,good=0.95")


def parse_costs(text: str, classes: Sequence[str]) -> Any:
    if "=" not in text and Path(text).suffix:
        return {
            (actual, predicted): cost
            for predicted, column in _matrix(text).items()
            for actual, cost in column.items()
        }
    costs = {}
    for pair, cost in _entries("costs", text, "ACTUAL:PREDICTED=COST,... or name a file").items():
        cuts = [
            (pair[: m.start()].strip(), pair[m.end() :].strip()) for m in re.finditer(":", pair)
        ]
        if not cuts:
            raise OptionError("costs", f"must give ACTUAL:PREDICTED=COST, not {pair!r}.")
        costs[next((cut for cut in cuts if set(cut) <= set(classes)), cuts[0])] = cost
    return costs


def parse_decision_costs(text: str, classes: Sequence[str]) -> Any:
    return _entries("decision_costs", text, "mail=2,call=COLUMN", "[^,=]+?")


def parse_monotone(text: str, classes: Sequence[str]) -> Any:
    rules = _entries("monotone", text, "COLUMN=increasing,COLUMN=decreasing", r"[-+]?\w+")
    return {name: w.lower() if isinstance(w, str) else w for name, w in rules.items()}


def parse_cuts(text: str, classes: Sequence[str]) -> Any:
    """A line for each input. A group's levels are joined by `+`."""
    cuts = {}
    for entry in text.split("\n"):
        name, equals, values = entry.partition("=")
        if not equals:
            raise OptionError("cuts", f"must look like Income=100,200 or Job=a+b,c, not {entry!r}.")
        if name.strip() in cuts:
            raise OptionError("cuts", f"names {name!r} twice. Give its cuts together, as in x=1,2.")
        bands = [[own.strip() for own in band.split("+")] for band in values.split(",")]
        cuts[name.strip()] = [band if band[1:] else band[0] for band in bands]
    return cuts


def parse_points(text: str, classes: Sequence[str]) -> Any:
    return tuple(own if parse(own) is None else parse(own) for own in text.split(","))


# The options whose values need more than a word or a number, with how their help shows them.
PARSERS: dict[str, tuple[str, Callable[[str, Sequence[str]], Any]]] = {
    "priors": ("equal|CLASS=SHARE,...", parse_priors),
    "costs": ("ACTUAL:PREDICTED=COST,...|FILE", parse_costs),
    "decisions": ("FILE", lambda path, _: _matrix(path)),
    "decision_costs": ("DECISION=COST,...", parse_decision_costs),
    "monotone": ("COLUMN=increasing|decreasing,...", parse_monotone),
    "cuts": ("COLUMN=CUT,CUT,...", parse_cuts),
    "points": ("POINTS,ODDS,TO_DOUBLE", parse_points),
    "event": ("CLASS", lambda label, _: label),
    "p_adjust": ("NAME,...", lambda names, _: names.lower().replace("-", "_").split(",")),
}
