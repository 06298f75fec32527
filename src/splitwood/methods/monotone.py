"""Reading the option `monotone`."""

from collections.abc import Mapping
from typing import Any

from splitwood.data.inputs import input_position
from splitwood.data.schema import Schema
from splitwood.methods.option import OptionError

SIGNS = {"increasing": 1, "decreasing": -1, 1: 1, -1: -1}


def by_name(monotone: Mapping[Any, Any], schema: Schema) -> dict[str, str]:
    """The rules in their plain form, checked against the data."""
    if len(schema.target.classes) > 2:
        raise OptionError(
            "monotone",
            f"needs a number or two classes; the target has {len(schema.target.classes)}.",
        )
    rules = {}
    for key, word in monotone.items():
        column = schema.columns[input_position(key, schema.names)]
        if not isinstance(word, str | int) or word not in SIGNS:
            raise OptionError(
                "monotone",
                f"for {column.name!r} must be 'increasing' or 'decreasing', not {word!r}.",
            )
        if column.kind == "nominal":
            raise OptionError(
                "monotone",
                f"names {column.name!r}, whose levels have no order. Declare it ordinal.",
            )
        rules[column.name] = "increasing" if SIGNS[word] > 0 else "decreasing"
    return rules


def signs_for_event(monotone: Mapping[Any, Any] | None, schema: Schema) -> dict[int, int]:
    """By input: 1 if the prediction, or the event's probability, must rise with it, and else -1."""
    if not monotone:
        return {}
    schema.target.check_event("The direction of monotone")
    return {schema.position(name): SIGNS[w] for name, w in by_name(monotone, schema).items()}


def directions(monotone: Mapping[Any, Any] | None, schema: Schema) -> dict[int, int]:
    """The same for the last column of the predictions."""
    target = schema.target
    flip = -1 if target.event_label is not None and not target.position(target.event_label) else 1
    return {j: flip * sign for j, sign in signs_for_event(monotone, schema).items()}
