"""Conditions short enough for a page or a picture. What is left out is counted; no cut is."""

from collections.abc import Iterable

from msgspec.structs import replace

from splitwood.data.schema import Schema
from splitwood.errors import counted
from splitwood.present.words import condition_text
from splitwood.trees.conditions import Condition, Missing, branch_conditions
from splitwood.trees.splits import Splits
from splitwood.wording import quoted

ALWAYS_LISTED = 3
OR_MISSING = " or missing"


def brief_condition(condition: Condition, schema: Schema, most: int | None = None) -> str:
    """Levels as a run, by the few that are left out, or as a list of the first `most`."""
    text, column = condition_text(condition, schema), schema.columns[condition.input]
    own, levels = sorted(condition.levels or ()), column.levels or ()
    if len(own) <= min(ALWAYS_LISTED, (most or ALWAYS_LISTED) + 1):
        return text
    name, ending = schema.title(column.name), OR_MISSING * text.endswith(OR_MISSING)
    if len(own) == len(levels):
        return f"{name} is anything" if ending else f"{name} is not missing"
    if column.kind == "ordinal" and own[-1] - own[0] == len(own) - 1:
        return f"{name} is from {quoted(levels[own[0]])} to {quoted(levels[own[-1]])}{ending}"
    n_others = len(levels) - len(own)
    # A list of exceptions that is itself cut short helps only if it is much the shorter.
    is_most = n_others * (2 if most and n_others > most + 1 else 1) < len(own)
    listed = sorted(set(range(len(levels))).difference(own)) if is_most else own
    words = [quoted(levels[code]) for code in listed]
    if most and len(words) > most + 1:
        words[most:] = [f"… {len(words) - most:,} more"]
    return f"{name} in {{{'all but ' if is_most else ''}{', '.join(words)}}}{ending}"


def brief_clauses(
    conditions: Iterable[Condition], schema: Schema, most: int | None = None, longest: int = 10**9
) -> list[str]:
    """As many whole conditions as fit in `longest` characters, and a count of the rest."""
    texts = [brief_condition(condition, schema, most) for condition in conditions]
    if len(texts) > 1:
        texts = [f"({text})" if text.endswith(OR_MISSING) else text for text in texts]
    kept: list[str] = []
    for text in texts:
        if kept and len(text) > longest:
            kept.append(counted(len(texts) - len(kept), "more condition"))
            break
        kept.append(text)
        longest -= len(text)
    return kept or ["all rows"]


def brief_split(splits: Splits, split: int, schema: Schema, most: int) -> list[str]:
    """A split's branches, by themselves. A surrogate may have nothing for some of them."""
    conditions = branch_conditions(splits, split, schema.columns[splits["input"][split]])
    if (missing := splits["missing"][split]) in range(len(conditions)):
        conditions[missing] = replace(conditions[missing], missing=Missing.YES)
    return [
        "(none)" if c.has_no_values and not c.missing else brief_condition(c, schema, most)
        for c in conditions
    ]
