"""A model exported by splitwood. It needs only Python's standard library.

`predict(row)`, `predict_proba(row)` and `score(row)` take a dict from column name to value.
Each input needs its key. None, NaN, blank text and a level not seen in training are missing,
and meet no comparison.
"""

from __future__ import annotations

import datetime as dt
import re
from math import exp, inf, isnan, nan  # noqa: F401 (the model may hold them)
from typing import Any

CLOCK = re.compile(r"([+-]?)([0-9]{1,15}):([0-5][0-9])(?::([0-5][0-9])(\.[0-9]+)?)?")

MODEL: dict[str, Any] = {}


def predict(row: dict) -> Any:
    """The predicted class or number."""
    return MODEL["scorer"](_read(row))[0]


def predict_proba(row: dict) -> list[float]:
    """The probability of each class, in the order of MODEL["classes"]."""
    if not MODEL["classes"]:
        raise ValueError("A model of an interval target has no probabilities.")
    scores = MODEL["scorer"](_read(row))
    return [scores[place] for place in MODEL["places"]]


def score(row: dict) -> dict[str, Any]:
    """The columns that `splitwood score` adds."""
    return dict(zip(MODEL["scores"], MODEL["scorer"](_read(row))))  # noqa: B905 (for Python 3.9)


def _read(row: dict) -> dict:
    """Each input as a number or a level. NaN or None stands for missing, and meets no test."""
    x: dict = {}
    for name, how in MODEL["inputs"].items():
        cell, levels = row[name] if name in row else _other_spelling(row, name), how.get("levels")
        if cell is None or type(cell).__name__ == "NAType" or cell != cell:
            x[name] = nan if levels is None else None
            continue
        cell = _in_zone(cell, how["zone"]) if "zone" in how else cell
        if levels is None:
            cell = "" if isinstance(cell, str) and cell.strip() in how.get("codes", ()) else cell
            number = _number(cell, how["unit"], name)
            x[name] = nan if number in how.get("markers", ()) else number
        else:
            cell = cell.strip(" ") if isinstance(cell, str) and "exact" not in how else cell
            x[name] = _level(cell, how["unit"], levels, how.get("by_value", {}))
    return x


def _other_spelling(row: dict, name: str) -> Any:
    folded = name.strip().casefold()
    keys = [k for k in row if str(k).strip().casefold() == folded and k not in MODEL["names"]]
    if len(keys) != 1:
        raise ValueError(f"The row has no key {name!r}. Give None for a missing value.")
    return row[keys[0]]


def _in_zone(cell: Any, zone: str) -> Any:
    """A time without a zone of its own is in that of the training data."""
    from zoneinfo import ZoneInfo

    if type(cell).__name__ == "datetime64":
        cell = cell.astype("M8[us]").item()
    try:
        moment = dt.datetime.fromisoformat(str(cell).strip())
    except ValueError:
        return cell
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone), fold=0)


def _number(cell: Any, unit: str, name: str) -> float:
    if isinstance(cell, str) and (not cell.strip() or cell.strip() in MODEL["missing_markers"]):
        return nan
    value = _parse(cell, unit) if isinstance(cell, str) else _plain(cell)
    if value is None:
        raise ValueError(f"Column {name!r} must hold {unit}s, not {cell!r}.")
    if isinstance(value, int) and float(value) != value:
        raise ValueError(f"Column {name!r} has {cell!r}, which float64 cannot hold.")
    return float(value)


def _level(cell: Any, unit: str, levels: set, by_value: dict) -> str | None:
    """A label matches by its text; unless both sides are text, also by its value."""
    if isinstance(cell, str):
        if cell in levels or unit == "text":
            return cell
        truth = {"true": 1, "false": 0}.get(cell.lower())
        unit = "number" if unit == "duration" else unit  # Levels of durations are seconds.
        return by_value.get(_parse(cell, unit) if truth is None else truth)
    value = _plain(cell)
    whole = isinstance(value, float) and value.is_integer()
    text = str(cell if isinstance(cell, dt.date) else int(value) if whole else value)
    text = text.lower() if isinstance(value, bool) else text
    return text if text in levels else by_value.get(value)


def _parse(text: str, unit: str) -> Any:
    text = text.strip()
    try:
        if unit == "datetime":
            return _plain(dt.datetime.fromisoformat(text))
        if unit == "duration" and (clock := CLOCK.fullmatch(text)):
            sign, h, m, s, fraction = clock.groups("")
            return float(f"{sign}{int(h) * 3600 + int(m) * 60 + int(s or 0)}{fraction}")
        return None if "_" in text else int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        return None


def _plain(cell: Any) -> Any:
    """Dates as microseconds since 1970, durations as seconds, and numbers as Python's own."""
    if type(cell) in (float, int, bool):
        return cell
    if type(cell).__name__ in ("datetime64", "timedelta64"):
        cell = cell.astype(f"{cell.dtype.char}8[us]")
    cell = cell.item() if hasattr(cell, "item") else cell
    if isinstance(cell, dt.time):
        return _plain(dt.datetime.combine(dt.date(1970, 1, 1), cell)) / 1e6
    if isinstance(cell, dt.date):
        moment = cell if isinstance(cell, dt.datetime) else dt.datetime.combine(cell, dt.time())
        epoch = dt.datetime(1970, 1, 1, tzinfo=moment.tzinfo and dt.timezone(dt.timedelta()))
        return float((moment - epoch) // dt.timedelta(microseconds=1))
    if isinstance(cell, dt.timedelta):
        return cell.total_seconds()
    return cell if isinstance(cell, (int, float)) else _parse(str(cell), "number")


def _blend(forks: dict, leaves: dict, tie: float, size: int, x: dict) -> list:
    """The values of the leaves that a row reaches, weighted; then the heaviest leaf's number."""
    pending, most, heaviest, blend = [(0, 1.0)], -1.0, None, [0.0] * size
    while pending:
        at, weight = pending.pop()
        if at in forks:
            for child, part in forks[at](x):
                pending.append((child, weight * part))
            continue
        number, value = leaves[at]
        blend = [total + weight * value[j] for j, total in enumerate(blend)]
        if weight > most + tie:
            most, heaviest = weight, number
    return [*blend, heaviest]
