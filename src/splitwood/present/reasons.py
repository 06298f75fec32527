"""The inputs that raise each row's risk most, in words."""

import numpy as np

from splitwood.assess.contributions import contributions, trees_to_explain
from splitwood.columns.series import cells_at
from splitwood.data.schema import Schema
from splitwood.data.table import Table
from splitwood.present.explanation import why_unplaced
from splitwood.present.words import condition_text
from splitwood.results.result import Result
from splitwood.targets.base import Coded
from splitwood.tolerances import NEAR
from splitwood.trees.conditions import Condition, branch_conditions
from splitwood.trees.splits import Splits
from splitwood.wording import printable


def reasons(result: Result, table: Table, n: int) -> list[Coded]:
    """A column for each rank. A row has no more reasons than it has inputs that raise its risk."""
    result.target.check_event("What counts as a reason")
    found, trees, card = (
        contributions(result, table),
        trees_to_explain(result),
        result.predictor.card,
    )
    values = found.values * card.risk_sign if card else found.values
    wordings = [result.schema.reasons.get(result.schema.columns[j].name, "") for j in found.inputs]
    values = _pooled(values, wordings)
    order = np.argsort(-values, axis=1, kind="stable")[:, :n]
    least = NEAR * max(np.ptp(tree.target.checks.risk_columns(tree.value)) for tree in trees)
    raises = np.take_along_axis(values, order, 1) > least
    splits = [(tree.splits, split) for tree in trees for split in tree.first_split[:-1].tolist()]
    is_worded = np.array([*map(bool, wordings)], bool)[order]
    nodes = np.where(raises & ~is_worded, np.take_along_axis(found.strongest, order, 1), -1).ravel()
    by_node, codes = (
        np.argsort(nodes, kind="stable"),
        np.where(raises & is_worded, order, -1).ravel(),
    )
    starts = np.searchsorted(nodes[by_node], np.arange(len(splits) + 1))
    texts = [printable(wording) for wording in wordings]
    for node in np.flatnonzero(np.diff(starts)):
        places = by_node[starts[node] : starts[node + 1]]
        own, words = _outcomes(result.schema, *splits[node], table, places // order.shape[1])
        codes[places] = len(texts) + own
        texts += words
    ranks = np.full((n, table.n_rows), -1)
    ranks[: order.shape[1]] = codes.reshape(order.shape).T
    return [Coded(tuple(texts), rank) for rank in ranks]


def _pooled(values: np.ndarray, wordings: list[str]) -> np.ndarray:
    """Inputs of one wording are one reason, so the first takes the contributions of them all."""
    pooled = values.copy()
    for at, wording in enumerate(wordings):
        if wording and (first := wordings.index(wording)) < at:
            pooled[:, first] += values[:, at]
            pooled[:, at] = 0
    return pooled


def _outcomes(
    schema: Schema, splits: Splits, split: int, table: Table, rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """What a split found of each row, as a position in a list of statements."""
    j = int(splits["input"][split])
    column, values = schema.columns[j], cells_at(table.columns[j], rows)
    by_level = column.levels is not None
    keys = np.nan_to_num(values, nan=-1) if by_level else splits.branch_of(split, values)
    distinct, codes = np.unique(keys.astype(np.intp), return_inverse=True)
    branches = branch_conditions(splits, split, column)
    return codes, [
        f"{schema.title(column.name, whole=True)} {why_unplaced(column, np.nan)}"
        if key < 0
        else condition_text(
            Condition(j, levels=frozenset([key])) if by_level else branches[key],
            schema,
            whole_label=True,
        )
        for key in distinct.tolist()
    ]
