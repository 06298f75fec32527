"""The columns that scoring adds to a table."""

from typing import Any

import numpy as np
import polars as pl

from splitwood.assess.contributions import contributions
from splitwood.data.table import Table, encode
from splitwood.present.explanation import Explainer
from splitwood.present.reasons import reasons
from splitwood.present.tables import TABLES
from splitwood.results.result import Result
from splitwood.targets.base import Coded
from splitwood.targets.policy import BY_HAND

MOST_REASONS = 100


def score_frame(
    result: Result, table: Table, leaf_indicators: bool, explain: bool, n_reasons: int = 0
) -> pl.DataFrame:
    value, node = result.predictor.score(table)
    found = result.target.columns(value, table, result.outputs)
    columns = {name: _series(column) for name, column in found.items()}
    leaf = columns["leaf"] = (
        pl.repeat(None, table.n_rows, dtype=pl.Int64, eager=True)
        if node is None
        else pl.Series(result.tree.leaf_number[node])
    )
    for rank, column in enumerate(reasons(result, table, n_reasons) if n_reasons else (), 1):
        columns[f"reason_{rank}"] = _series(column).cast(pl.String)
    if n_reasons and (policy := result.target.policy) and policy.overrides:
        # There it is the leaf's rule that decides, and not the score.
        rules = pl.Series(TABLES["rules"](result)["rule"]).gather(leaf - 1)
        by_score = pl.Series(~policy.is_overridden(value))
        for rank in range(1, n_reasons + 1):
            own = f"{BY_HAND.capitalize()}: " + rules if rank == 1 else rules.clear(len(rules))
            columns[f"reason_{rank}"] = columns[f"reason_{rank}"].zip_with(by_score, own)
    if explain:
        columns["explanation"] = _explanations(result, table)
    if leaf_indicators:
        numbers = range(1, result.tree.n_leaves + 1)
        columns |= {f"leaf_{number}": (leaf == number).cast(pl.UInt8) for number in numbers}
    return pl.DataFrame(columns)


def _explanations(result: Result, table: Table) -> pl.Series:
    rows, places, distinct = Explainer(result, table).reasons(np.arange(table.n_rows))
    order = np.argsort(rows, kind="stable")
    texts = pl.Series([*map(str, distinct)], dtype=pl.String).gather(places[order])
    if len(rows) == table.n_rows:
        return texts
    by_row = pl.DataFrame({"row": rows[order], "text": texts}).group_by("row", maintain_order=True)
    return by_row.agg(pl.col("text").str.join("; "))["text"]


def contributions_frame(result: Result, table: Table, n_jobs: int | None) -> pl.DataFrame:
    found, name = contributions(result, table, n_jobs), "baseline"
    used, zeros = (
        dict(zip(found.inputs, found.values.T, strict=True)),
        pl.zeros(table.n_rows, eager=True),
    )
    columns = {
        c.name: used.get(j, zeros) for j, c in enumerate(result.schema.columns) if c.is_input
    }
    while name in columns:
        name += "_"
    return pl.DataFrame({name: found.baseline} | columns)


def _series(column: np.ndarray | Coded) -> pl.Series:
    if isinstance(column, Coded):
        return pl.Series([*column.labels, None], strict=False)[column.codes]
    return pl.Series(column, nan_to_null=True)


def score_partitions(result: Result, frame: Any, *extras: Any) -> Any:
    from dask.dataframe.utils import make_meta

    def scored(partition: Any) -> Any:
        table = encode(partition, result.schema, result.needed)
        return score_frame(result, table, *extras).to_pandas().set_index(partition.index)

    return frame.map_partitions(scored, meta=scored(make_meta(frame)))
