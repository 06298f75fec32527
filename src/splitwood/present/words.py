"""Conditions and splits in words."""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from splitwood.columns.column import Column
from splitwood.data.schema import Schema
from splitwood.trees.conditions import Condition, Missing, branch_conditions
from splitwood.trees.splits import Splits
from splitwood.wording import quoted

# A longer list of levels is given by those that it lacks, if they are fewer.
MOST_LEVELS_LISTED = 8


def condition_text(
    condition: Condition, schema: Schema, in_full: bool = False, whole_label: bool = False
) -> str:
    """Unless `in_full`, missing values go unmentioned for an input that had none in training,
    and an input of 0 and 1 is taken to have no other values."""
    column = schema.columns[condition.input]
    name = schema.title(column.name, in_full or whole_label)
    takes_missing = condition.missing == Missing.YES
    if condition.has_no_values:
        return f"{name} is missing"
    text: str | None
    if condition.levels is not None:
        text = _levels_text(name, condition.levels, column, takes_missing)
    elif column.is_flag and not in_full and (flag := _flag_of(condition)) is not None:
        text = f"{name} = {flag}"
    else:
        text = _interval_text(name, condition, column)
    if text is None:
        return f"{name} is anything" if takes_missing else f"{name} is not missing"
    return f"{text} or missing" if takes_missing and (in_full or column.has_gaps) else text


def rule_text(conditions: Iterable[Condition], schema: Schema, in_full: bool = False) -> str:
    texts = [condition_text(condition, schema, in_full) for condition in conditions]
    if len(texts) > 1:
        texts = [f"({text})" if text.endswith(" or missing") else text for text in texts]
    return " and ".join(texts) or "all rows"


def split_texts(splits: Splits, split: int, schema: Schema) -> list[str]:
    """A split's branches, by themselves. A surrogate may have nothing for some of them."""
    column, missing = schema.columns[splits["input"][split]], splits["missing"][split]
    return [
        condition_text(replace(condition, missing=Missing.YES), schema)
        if branch == missing
        else "(none)"
        if condition.has_no_values
        else condition_text(condition, schema)
        for branch, condition in enumerate(branch_conditions(splits, split, column))
    ]


def _levels_text(name: str, own: frozenset[int], column: Column, takes_missing: bool) -> str:
    levels, verbs, listed = column.levels or (), ("=", "in"), sorted(own)
    if takes_missing and len(own) > max(MOST_LEVELS_LISTED, len(levels) / 2) < len(levels):
        verbs, listed = ("!=", "not in"), [code for code in range(len(levels)) if code not in own]
    texts = [quoted(levels[code]) for code in listed]
    if len(texts) == 1:
        return f"{name} {verbs[0]} {texts[0]}"
    return f"{name} {verbs[1]} {{{', '.join(texts)}}}"


def _flag_of(condition: Condition) -> int | None:
    """Of 0 and 1, the only one that meets the condition."""
    met = [
        value
        for value in (0, 1)
        if (condition.low < value or (condition.includes_low and condition.low == value))
        and (value < condition.high or (condition.includes_high and condition.high == value))
    ]
    return met[0] if len(met) == 1 else None


def _interval_text(name: str, condition: Condition, column: Column) -> str | None:
    has_low, has_high = condition.low > -math.inf, condition.high < math.inf
    if not has_high:
        sign = ">=" if condition.includes_low else ">"
        return f"{name} {sign} {column.show(condition.low)}" if has_low else None
    text = f"{name} {'<=' if condition.includes_high else '<'} {column.show(condition.high)}"
    if has_low:
        return f"{column.show(condition.low)} {'<=' if condition.includes_low else '<'} {text}"
    return text
