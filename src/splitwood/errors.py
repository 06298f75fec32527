"""The one error and the one warning that splitwood raises on purpose."""

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)
_given: ContextVar[set[str] | None] = ContextVar("given", default=None)


class SplitwoodError(ValueError):
    """A mistake in the data or the options. The message names the cause and the cure."""


class SplitwoodWarning(UserWarning):
    """Something that splitwood decided for the user, who should know of it."""


def notify(message: str) -> None:
    """Give a notice: a warning in Python, a line on stderr from the command."""
    if (given := _given.get()) is not None:
        if (gist := re.sub(r"[\d,.]+(?= |%|$)", "", message)) in given:
            return
        given.add(gist)
    if (collected := _collected.get()) is None:
        warnings.warn(message, SplitwoodWarning, stacklevel=3)
    else:
        collected.append(message)


@contextmanager
def collected_notices() -> Iterator[list[str]]:
    """This thread's notices go to a list, for work that is done far from the user."""
    token = _collected.set(notices := list[str]())
    try:
        yield notices
    finally:
        _collected.reset(token)


@contextmanager
def new_notices_only(given: set[str] | None) -> Iterator[None]:
    """Leave out the notices that were `given` already, though perhaps with other figures."""
    token = _given.set(given)
    try:
        yield
    finally:
        _given.reset(token)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote a few items for a message, and count the rest."""
    every = list(items)
    shown = ", ".join(repr(str(i) if isinstance(i, str | Path) else i) for i in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"


def unknown_name(what: str, name: object, known: Iterable[str]) -> SplitwoodError:
    """The error for a name that is not among `known`, with the likeliest correction."""
    by_folded = {option.casefold(): option for option in known}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = (
        f"Did you mean {by_folded[close[0]]!r}?"
        if close
        else f"The choices are {listing(by_folded.values(), 20)}."
    )
    return SplitwoodError(f"There is no {what} {name!r}. {hint}")


def counted(n: float, noun: str, plural: str = "") -> str:
    """`1 row`, `2,000 rows`."""
    return f"{n:,.0f} {noun if n == 1 else plural or noun + 's'}"


class Damage(Exception):
    """What is wrong with a model file that is well-formed but makes no sense."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Damage(fault)
