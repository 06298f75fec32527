"""The tables that put a tree's nodes in words."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from splitwood.assess import tables
from splitwood.assess.grades import grades_table
from splitwood.assess.segments import segments_of
from splitwood.assess.tables import Columns, from_rows
from splitwood.data.schema import Schema
from splitwood.present.card import card_table
from splitwood.present.significance import split_tests
from splitwood.present.words import condition_text, rule_text, split_texts
from splitwood.results.result import Result
from splitwood.trees.conditions import walk
from splitwood.trees.splits import PRIMARY, SURROGATE, Splits
from splitwood.trees.tree import Tree

if TYPE_CHECKING:
    import polars as pl

ROLES = ("primary", "surrogate", "competitor")


def _by_member(table: Callable[[Result], Columns]) -> Callable[[Result], Columns]:
    """An ensemble's table is its members', one after another, with the number of each trial."""

    def stacked(result: Result) -> Columns:
        if len(result.members) == 1:
            return table(result)
        return from_rows(
            {"trial": trial, **dict(zip(columns, row, strict=True))}
            for trial, columns in enumerate(map(table, result.members), 1)
            for row in zip(*columns.values(), strict=True)
        )

    return stacked


def _of_trees(table: Callable[[Result], Columns]) -> Callable[[Result], Columns]:
    return _by_member(lambda result: table(result) if result.predictor.single_tree else {})


def leaves_table(result: Result, in_full: bool = False) -> Columns:
    tree = result.tree
    figures = _node_figures(tree, result)
    return from_rows(
        {"leaf": int(tree.leaf_number[step.node])}
        | figures[step.node]
        | {"rule": rule_text(step.path.values(), result.schema, in_full)}
        for step in walk(tree, result.schema)
        if tree.is_leaf[step.node]
    )


def nodes_table(result: Result) -> Columns:
    tree = result.tree
    figures = _node_figures(tree, result)
    return from_rows(
        {
            "node": figures[step.node]["node"],
            "parent": int(tree.ids[tree.parent[step.node]]) if step.node else None,
            "leaf": int(tree.leaf_number[step.node]) or None,
            "condition": condition_text(step.condition, result.schema) if step.condition else None,
        }
        | figures[step.node]
        for step in walk(tree, result.schema)
    )


def rules_table(result: Result) -> Columns:
    """Each rule or leaf, in full, with the probability of its class and its lift."""
    if result.predictor.card:
        return {}
    if ruleset := result.predictor.ruleset:
        return from_rows(
            {
                "number": number,
                "rule": rule_text(rule.conditions, result.schema),
                "prediction": result.schema.target.classes[rule.label],
                "cover": rule.cover,
                "confidence": rule.confidence,
                "lift": ruleset.lift(rule),
            }
            for number, rule in enumerate(ruleset.rules, 1)
        )
    tree, leaves = result.tree, leaves_table(result, in_full=True)
    columns = {
        "number": leaves["leaf"],
        **{n: leaves[n] for n in ("rule", "prediction")},
        "cover": leaves["rows"],
    }
    own = result.target.words.rule_columns(tree).items()
    columns |= {name: column[tree.leaves].tolist() for name, column in own}
    return columns | ({"lift": leaves["lift"]} if "lift" in leaves else {})


def splits_table(result: Result) -> Columns:
    """Every node's primary split, surrogates and competitors."""
    tree = result.tree
    splits = tree.splits
    columns = splits_columns(splits, tree.ids[splits["node"]], result.schema)
    if splits["cost"].any():
        evidence = np.where(splits["role"] == PRIMARY, tree.evidence[splits["node"]], np.nan)
        cost = np.where(splits["role"] == SURROGATE, np.nan, splits["cost"])
        columns |= {"evidence": evidence.tolist(), "cost": cost.tolist()}
    tests = {tree.first_split[node]: test.cells for node, test in split_tests(result).items()}
    columns |= from_rows(tests.get(split, {}) for split in range(len(splits)))
    return columns


def splits_columns(splits: Splits, node_ids: np.ndarray, schema: Schema) -> Columns:
    def row(split: int) -> dict[str, Any]:
        record, missing = splits.table[split], splits["missing"][split]
        names = (
            ("agreement", "adjusted_agreement")
            if record["role"] == SURROGATE
            else ("worth", "gain")
        )
        return {
            "node": int(node_ids[split]),
            "role": ROLES[record["role"]],
            "input": schema.columns[record["input"]].name,
            "branches": " | ".join(split_texts(splits, split, schema)),
            "missing_branch": int(missing) if missing >= 0 else None,
            names[0]: float(record["worth"]),
            names[1]: float(record["gain"]),
        }

    return from_rows(map(row, range(len(splits))))


def _node_figures(tree: Tree, result: Result) -> list[dict[str, Any]]:
    columns = {"node": tree.ids, "depth": tree.depth, "rows": tree.weight}
    rates, name = segments_of(result).training_rates(), result.target.checks.rate_name
    columns |= {"prediction": tree.ids, name: rates.rate}  # The target fills in the first.
    columns |= {f"{name}_low": rates.low, f"{name}_high": rates.high}
    columns |= {"lift": rates.lift} if result.target.checks.has_lift else {}
    columns |= result.target.words.node_columns(tree)
    columns |= {
        own.name: own.compute(tree.value) for own in result.outputs[len(result.target.outputs) :]
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def profit_table(result: Result) -> Columns:
    tree, names = result.predictor.single_tree, ("rows", "profit", "profit_low", "profit_high")
    promises = result.target.checks.promises(tree) if tree else {}
    return from_rows(
        {"treat": policy} | dict(zip(names, own, strict=True)) for policy, own in promises.items()
    )


TABLES = {
    "statistics": tables.statistics_table,
    "leaves": _of_trees(leaves_table),
    "sequence": tables.sequence_table,
    "cp": tables.cp_table,
    "importance": tables.importance_table,
    "confusion": tables.confusion_table,
    "nodes": _of_trees(nodes_table),
    "rules": _by_member(rules_table),
    "splits": _of_trees(splits_table),
    "profit": profit_table,
    "grades": grades_table,
    "card": card_table,
    "points": lambda r: card_table(r) if r.predictor.card and r.predictor.card.points else {},
}


def as_polars(columns: Columns) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(columns, strict=False).fill_nan(None)
