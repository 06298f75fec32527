"""From the user's partitions to training data, in two passes: a census, and then binning."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import msgspec
import numpy as np

from splitwood.columns.infer import infer_column
from splitwood.data.dataset import Given, WeightKind
from splitwood.data.dependence import group_numbers
from splitwood.data.inputs import codes_by_input, input_position
from splitwood.data.outcomes import name_of
from splitwood.data.schema import Schema
from splitwood.data.sketch import Sketch
from splitwood.data.table import Table
from splitwood.errors import SplitwoodError, counted
from splitwood.grow.binning import Binning, expects_repeats
from splitwood.grow.rows.bins import Coding
from splitwood.methods.base import Method
from splitwood.methods.option import OptionError
from splitwood.partitions import growing  # noqa: F401  It registers the grower.
from splitwood.partitions.census import Census
from splitwood.partitions.dataset import Column, Partitions
from splitwood.partitions.parts import Part, Parts, read_part
from splitwood.partitions.tasks import kept, on_each, results

DEFAULT_BINS = 1024
IN_MEMORY = "or fit on a sample that one process can hold."


def for_partitions(method: Method) -> Method:
    """The method with bins, unless it needs the rows themselves."""
    method.check()
    if not hasattr(method, "n_bins"):
        raise SplitwoodError(
            f"The method {method.name} needs the rows themselves, so it cannot train on "
            f"partitions. Use the default tree, a sum, CART or CHAID, {IN_MEMORY}"
        )
    if method.kind.needs_all_rows:
        raise SplitwoodError(
            f"A {method.kind.task} tree needs the rows themselves, so it cannot train on "
            f"partitions. Fit the events as counts, with the times as their exposure, {IN_MEMORY}"
        )
    own = vars(method)
    for name, needs_rows, cure in [
        ("missing", own.get("missing") in ("surrogate", "fractional"), "'branch'"),
        ("n_surrogates", own.get("n_surrogates"), "0"),
        ("node_sample", own.get("node_sample"), "None"),
        ("prune", own.get("prune") == "pessimistic", "'cv'"),
        ("cv", not isinstance(own.get("cv", 0), int | np.integer | str), "a number of folds"),
    ]:
        if needs_rows:
            what = f"is {own[name]!r}, which" if np.isscalar(own[name]) else "as given"
            raise OptionError(
                name,
                f"{what} needs the rows themselves, so it cannot train on partitions. Make it "
                f"{cure}, {IN_MEMORY}",
            )
    method = copy(method)
    vars(method)["n_bins"] = own["n_bins"] or DEFAULT_BINS
    return method


def read_partitions(method: Method, parts: Parts) -> Partitions:
    """For a method as `for_partitions` gives it."""
    levels = method.all_levels()
    census = parts.add_up(partial(Census.of, method.kind, levels, method.missing_values))
    if not census or not census.target.rows:
        raise SplitwoodError("No row of the partitions has both a target and some weight.")
    if not census.inputs:
        raise SplitwoodError("The table has no inputs.")
    scales = {input_position(key, census.names): scale for key, scale in levels.items()}
    notices = [
        f"Left out {counted(n, 'row')} without a target." for n in [census.n_without_target] if n
    ]
    scale, weight_kind = _scale_of_weights(census, method.weight_kind)
    outcomes, weight = census.outcomes()
    outcomes = method.kind.prepared(outcomes, method.told())
    target = method.kind.learn(
        outcomes, weight * scale * ~np.isnan(outcomes.values), method.told()
    )[0]

    columns, sketches = [], {}
    for j, tally in enumerate(census.inputs):
        series, weight = tally.stand_in(census.habits.get("missing_markers", ()))
        column, cells = infer_column(series, scales.get(j), weight * scale, notices)
        if column.is_input and cells is not None:
            sketches[j] = tally.sketch if column.levels is None else Sketch.of(cells, weight)
            column = msgspec.structs.replace(column, has_gaps=bool(sketches[j].missing))
        columns.append(column)
    schema = Schema(tuple(columns), target, **census.habits)
    schema = schema.with_codes(codes_by_input(method.missing_values, schema.names))
    n_bins, binning = vars(method)["n_bins"], method.binning()
    edges = (binning or Binning(n_bins, at_most=True)).edges(schema, sketches)
    coding = Coding.of(schema, sketches, edges)
    notices.append(
        f"Trained on {counted(len(parts.names), 'partition')}, with at most {n_bins:,} bins for "
        "each input."
    )

    cells, y, weights, keys, groups = _load(parts, schema, coding, scale)
    given = Given([], census.habits, True, outcomes, method.kind, scales, np.zeros(0), None, groups)
    return Partitions(
        Table(schema, [np.zeros(0) if j in sketches else None for j in range(len(columns))], 0),
        y,
        weights,
        given,
        weight_kind,
        notices,
        edges,
        expects_repeats(sketches, edges, census.target.rows),
        keys,
        cells.parts,
        coding,
        sketches,
        replace(parts, progress=None),
    )


def read_held_out(data: Partitions, parts: Parts) -> Partitions:
    """Validation rows. They are not binned, since an exact input may have new values there."""
    coding = Coding.of(data.schema, {}, {})
    cells, y, weight, *_ = _load(parts, data.schema, coding, 1)
    return replace(data, cells=cells.parts, y=y, weight=weight, coding=coding, source=parts)


def _scale_of_weights(census: Census, kind: WeightKind | None) -> tuple[float, WeightKind | None]:
    """As `scale_weights` has it."""
    sketch, n_rows = census.weights.sketch, census.weights.rows
    if sketch.low[0] == sketch.high[-1] == 1:
        return 1, None
    if (kind or ("counts" if census.is_whole else "relative")) == "relative":
        return n_rows / census.total_weight, "relative"
    if sketch.high[-1] > 2**53 / n_rows:
        raise SplitwoodError("The weights are too large for counts. Declare them relative.")
    return 1, "counts"


def _load(parts: Parts, schema: Schema, coding: Coding, scale: float) -> Sequence[Any]:
    """The cells, targets, weights, keys and any groups of the partitions that have rows."""
    loaded = parts.on_each(partial(_encoded, schema, coding, scale), schema)
    pieces = kept([task for i in range(6) for task in on_each(itemgetter(i), loaded)])
    sizes = results(pieces[: len(loaded)], parts.progress)
    if not (used := [i for i, (n_rows, *_) in enumerate(sizes) if n_rows]):
        raise SplitwoodError("None of the held-out rows has a target.")
    *columns, groups = (Column([pieces[k * len(loaded) + i] for i in used]) for k in range(1, 6))
    _, has_groups, name = sizes[used[0]]
    return *columns, replace(groups, name=name) if has_groups else None


def _encoded(schema: Schema, coding: Coding, scale: float, part: Part, where: str) -> Any:
    sample = read_part(schema, part)
    if not sample:
        return (0, False, None), None, None, None, None, None
    rows: Any = slice(None) if sample.weight.all() else sample.rows
    groups = None if part.groups is None else group_numbers(part.groups)[rows].copy()
    y, weight = sample.y[rows], sample.weight[rows] * scale
    cells, keys = coding.encode(sample.table, rows), sample.row_keys()[rows]
    return (len(y), groups is not None, name_of(part.groups)), cells, y, weight, keys, groups
