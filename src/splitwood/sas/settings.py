"""Checking a statement's options against a table of those that it takes."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from splitwood.errors import unknown_name
from splitwood.sas.errors import at_line
from splitwood.sas.grammar import Item

# Turns an option, as `NAME` or `NAME=value`, into what it means.
Reader = Callable[[Item], Any]


@dataclass(frozen=True)
class Several:
    """An option whose value runs on until the next option."""

    read: Callable[[Item], Any] = Item.bare


Known = Mapping[str, Reader | Several]


class Settings(dict[str, Any]):
    """Values by option name; `source` has each option as it was written."""

    def __init__(self) -> None:
        super().__init__()
        self.source: dict[str, Item] = {}


def read_settings(items: Sequence[Item], known: Known, owner: str) -> Settings:
    settings, running = Settings(), ""
    for item in items:
        if isinstance(last := known.get(running), Several) and not (
            item.value or item.key in known
        ):
            settings[running].append(last.read(item))
            continue
        if item.key not in known or item.is_quoted:
            if not known:
                raise item.error(f"{owner} takes no option such as {item.text!r} here.")
            with at_line(item.line):
                raise unknown_name(f"{owner} option", item.key, known)
        if item.key in settings:
            raise item.error(f"{item.key} is given twice. Keep one.")
        running, reader = item.key, known[item.key]
        settings.source[running] = item
        if isinstance(reader, Several):
            value = value_of(item)
            values = [value] if value.text else value.group or ()
            settings[running] = [reader.read(each) for each in values]
        else:
            settings[running] = reader(item)
    return settings


def around_slash(items: Sequence[Item]) -> tuple[Sequence[Item], Sequence[Item]]:
    for position, item in enumerate(items):
        if item.text == "/" and not item.is_quoted:
            item.bare()
            return items[:position], items[position + 1 :]
    return items, ()


def value_of(option: Item) -> Item:
    if not option.value or option.group is not None:
        raise option.error(f"Write this option as {option.key}=value.")
    return option.value


def flag(option: Item) -> bool:
    return bool(option.bare())


def word(option: Item) -> Item:
    return value_of(option).bare()


def anything(option: Item) -> Item:
    """For options that only affect what SAS displays."""
    return option


def refused(reason: str) -> Reader:
    def read(option: Item) -> None:
        raise option.error(f"{option.key}{'=' if option.value else ''} is not supported: {reason}")

    return read


def as_number(item: Item) -> float | None:
    try:
        value = float(item.bare().text)
    except ValueError:
        item.bare()
        return None
    return value if math.isfinite(value) and not item.is_quoted else None


def number(low: float, high: float = math.inf) -> Reader:
    return _bounded(float, low, high, {})


def whole(low: int, high: int = 2**31 - 1, **words: Any) -> Reader:
    return _bounded(int, low, high, words)


def _bounded(kind: type, low: float, high: float, words: Mapping[str, Any]) -> Reader:
    def read(option: Item) -> Any:
        given = word(option)
        if given.key in words:
            return words[given.key]
        value = as_number(given)
        if value is not None and low <= value <= high and kind(value) == value:
            return kind(value)
        bounds = f"from {low:,} to {high:,}" if high < math.inf else f"of {low:,} or more"
        forms = " or ".join([*words, f"a {'whole ' if kind is int else ''}number {bounds}"])
        raise given.error(f"{option.key}= must be {forms}, not {given.text!r}.")

    return read


def among(given: Item, choices: Sequence[str], what: str) -> str:
    if given.key not in choices:
        raise given.error(f"{what} must be one of {', '.join(choices)}, not {given.text!r}.")
    return given.key


def one_of(*choices: str) -> Reader:
    return lambda option: among(word(option), choices, f"{option.key}=")
