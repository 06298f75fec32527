"""What a model says about its partitioned training rows, and about new ones."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np

from splitwood.assess.summary import Plotted, Summaries, read_batch, summarise
from splitwood.columns.frames import as_frame
from splitwood.data.dataset import Sample
from splitwood.data.schema import Schema
from splitwood.data.table import Unseen
from splitwood.errors import SplitwoodError, listing
from splitwood.methods.recipe import Test
from splitwood.partitions.dataset import Partitions
from splitwood.partitions.parts import Part, Parts, read_part
from splitwood.partitions.tasks import added, total
from splitwood.results.profile import Bins, Profile, bins_of
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation, Role, for_role
from splitwood.targets import Target
from splitwood.targets.outcomes import Outcomes


def evaluated(
    target: Target, tests: Sequence[Test], role: Role, chose_size: bool
) -> tuple[Evaluation, Outcomes]:
    """Of some trees, each on its own rows; and a sample of the outcomes, for plots."""
    tree = tests[0][0].single_tree
    is_known = role == "training" and not (target.cost_columns or target.checks.honest_share)
    if tree and is_known and (pooled := target.test_leaves(tree, tree.training_sums.sums)):
        sums = _sums(pooled)
    else:
        sums = total(added, *(rows.add_up(partial(_tested, target, t)) for t, rows, _ in tests))
    weight, totals, confusion, plotted = sums
    confusion = (confusion if confusion[-1].any() else confusion[:-1]).tolist()
    statistics = for_role(target.checks.statistics(totals), target, role)
    return Evaluation(role, weight, statistics, confusion, chose_size), plotted.outcomes


def _tested(target: Target, tree: Any, rows: Sample) -> tuple[Any, ...]:
    return _sums(target.test(tree, rows))


def _sums(outcomes: Outcomes) -> tuple[Any, ...]:
    target, k = outcomes.target, len(outcomes.target.classes)
    confusion, found = np.zeros((k + 1, k)), target.confusion(outcomes)
    confusion[: len(found)] = found
    totals = target.checks.totals(outcomes)
    return float(outcomes.weight.sum()), totals, confusion, Plotted(outcomes.thinned())


def profile_of(data: Partitions, inputs: list[int]) -> Profile:
    """From the sketches. Only priors take another pass."""
    found = {}
    for j in inputs:
        sketch, column = data.sketches[j], data.schema.columns[j]
        values, weight = np.append(sketch.high, np.nan), np.append(sketch.weight, sketch.missing)
        found[j] = bins = bins_of(column, values, [weight])
        if bins.range:
            least = float(sketch.low[np.isfinite(sketch.low)][0])
            found[j] = msgspec.structs.replace(bins, range=(least, bins.range[1]))
    if found and data.target.checks.has_priors:
        job = partial(_under_priors, data.schema, found, data.target.objective.class_weight(data))
        for j, counts in zip(inputs, data.source.add_up(job, data.schema), strict=True):
            shares = (counts / counts.sum()).tolist()
            found[j] = msgspec.structs.replace(found[j], shares_under_priors=shares)
    return Profile(data.n_independent, {data.schema.names[j]: bins for j, bins in found.items()})


def _under_priors(
    schema: Schema, bins: dict[int, Bins], factors: np.ndarray, part: Part, where: str
) -> list[np.ndarray] | None:
    if not (rows := read_part(schema, part)):
        return None
    weight, columns = (
        rows.weight * factors[rows.target.class_codes(rows.y)],
        list[Any](rows.table.columns),
    )
    return [own.count(columns[j].astype(float), weight)[:-2] for j, own in bins.items()]


def summaries_of(result: Result, parts: Parts) -> Summaries:
    found = parts.add_up(partial(_summarised, result), result.schema)
    summaries, unseen = found or (Summaries(), Unseen())
    tested = summaries.whole and summaries.whole.tested
    if tested and tested.confusion.any() and not tested.confusion[:-1].any():
        raise SplitwoodError(
            f"None of the held-out rows has a class of the training rows, which have "
            f"{listing(result.target.labels)}."
        )
    unseen.report()
    return summaries


def _summarised(result: Result, part: Part, where: str) -> tuple[Summaries, Unseen] | None:
    frame, unseen = as_frame(part.X), Unseen()
    if not frame.n_rows:
        return None
    batch = read_batch(
        result, frame, part.y, part.weight, part.groups, counter=unseen, any_classes=True
    )
    by = frame.column(part.by) if isinstance(part.by, str) else part.by
    return summarise(result, batch, by), unseen
