"""Why one row got its prediction."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from splitwood.columns.column import Column, show_label
from splitwood.columns.series import cells_at
from splitwood.data.hashing import hash_cells, hash_rows
from splitwood.data.table import Table
from splitwood.present.card import card_of, lines_of
from splitwood.present.words import condition_text
from splitwood.results.result import Result
from splitwood.targets.policy import BY_HAND, Policy
from splitwood.tolerances import ROUNDING
from splitwood.trees.conditions import Condition, branch_conditions
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.splits import COMPETITOR, EQUAL, starts_of
from splitwood.trees.tree import Tree
from splitwood.wording import figure, quoted


@dataclass(frozen=True)
class Reason:
    """A leaf that the row reached, a rule that fired, or a line of a card that it met."""

    source: str  # Such as "leaf 3", "rule 12" or "trial 2, leaf 5".
    conditions: list[str]
    prediction: Any
    weight: float  # The row's weight in the leaf, or the rule's confidence.
    value: float  # The probability of the prediction there, or the predicted number.

    def __str__(self) -> str:
        if self.prediction is None:  # A line of a card, whose value is what it adds.
            return f"{' and '.join(self.conditions)} → {self.value:+.6g}"
        outcome = (
            f"{quoted(self.prediction)} ({self.value:.3f})"
            if isinstance(self.prediction, str)
            else figure(self.value, 6)
        )
        return (
            f"{self.source}, weight {self.weight:.3g}: {' and '.join(self.conditions)} → {outcome}"
        )


@dataclass(frozen=True)
class Explanation:
    prediction: Any
    reasons: list[Reason]
    probabilities: dict[str, float] = field(default_factory=dict)
    basis: str = "for its lower expected cost"  # If the prediction is not the likeliest class.

    def __str__(self) -> str:
        likeliest = sorted(self.probabilities.items(), key=lambda entry: -entry[1])[:4]
        shares = ", ".join(f"{quoted(label)} {p:.3f}" for label, p in likeliest)
        if shares and self.probabilities[show_label(self.prediction)] < likeliest[0][1] - ROUNDING:
            shares += f"; chosen {self.basis}"
        head = (
            f"{quoted(show_label(self.prediction))} ({shares})"
            if shares
            else figure(self.prediction, 6)
        )
        return "\n".join([f"Prediction: {head}", *(f"  {reason}" for reason in self.reasons)])


class Explainer:
    """Explains rows of one table, wording each split and each reason only once."""

    def __init__(self, result: Result, table: Table) -> None:
        self.result, self.table = result, table
        self._trial_target = result.members[0].target
        self._branches: dict[tuple[int, int], list[Condition]] = {}

    def explain(self, row: int) -> Explanation:
        target, value = (
            self.result.target,
            self.result.predictor.score(self.table, np.array([row]))[0],
        )
        probabilities = dict(zip(target.labels, value[0].tolist(), strict=False))
        _, places, distinct = self.reasons(np.array([row]))
        reasons = [distinct[place] for place in places]
        found = Explanation(target.predict(value).tolist()[0], reasons, probabilities)
        if (policy := target.policy) and policy.is_overridden(value)[0]:
            return replace(found, basis="by hand")
        return (
            replace(found, basis="by the cut-off")
            if policy and policy.cutoff is not None
            else found
        )

    def reasons(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Reason]]:
        """For each reason of each of the ascending rows: the row, and its place in the list of
        distinct reasons. Those of one row come in the order in which they are read."""
        if self.result.predictor.card:
            return self._met(rows)
        members, distinct, found = self.result.predictor.members, list[Reason](), []
        for trial, member in enumerate(members, 1):
            lead = f"trial {trial}, " if len(members) > 1 else ""
            own, places, reasons = (
                self._reached(member, rows, lead)
                if isinstance(member, Tree)
                else self._fired(member, rows, lead)
            )
            found.append((own, places + len(distinct)))
            distinct += reasons
        own, places = map(np.concatenate, zip(*found, strict=True))
        return own, places, distinct

    def _met(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Reason]]:
        result, lines = self.result, list(lines_of(self.result))
        nodes = [tree.score(self.table, rows)[1] for tree in card_of(result)[0].trees]
        meeting = [rows[nodes[line.member] == line.node] for line in lines]
        reasons = [
            Reason(line.inputs(result) or "baseline", [line.text(result)], None, 1, line.amount)
            for line in lines
        ]
        return np.concatenate(meeting), np.arange(len(lines)).repeat([*map(len, meeting)]), reasons

    def _reached(
        self, tree: Tree, rows: np.ndarray, lead: str
    ) -> tuple[np.ndarray, np.ndarray, list[Reason]]:
        rows, leaves, weight = tree.router.visits(self.table.matrix, rows)
        keys = self._ways(tree, rows, leaves) + hash_rows([leaves, weight], len(rows))
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        by_hand = (self.result.target.policy or Policy()).is_overridden(tree.value)
        reasons = [
            self._reason(
                f"{lead}leaf {tree.leaf_number[leaf]}" + (f", {BY_HAND}" if by_hand[leaf] else ""),
                self._path(tree, leaf, row),
                own,
                tree.value[leaf],
            )
            for row, leaf, own in zip(rows[first], leaves[first], weight[first], strict=True)
        ]
        order = np.argsort(-weight, kind="stable")
        return rows[order], places[order], reasons

    def _ways(self, tree: Tree, rows: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """A hash of all that `_step` reads of each row on the way to its leaf."""
        order, splits = np.argsort(tree.leaf_number[leaves]), tree.splits
        sizes = tree.up(np.bincount(leaves, minlength=len(tree))).astype(np.intp)
        starts = np.empty(len(tree), np.intp)
        starts[tree.preorder] = starts_of((sizes * tree.is_leaf)[tree.preorder])
        keys = np.zeros(len(rows), np.uint64)
        for node in np.flatnonzero(sizes * ~tree.is_leaf * (len(rows) > 1)).tolist():
            waiting = order[starts[node] : starts[node] + sizes[node]]
            for split in range(tree.first_split[node], tree.first_split[node + 1]):
                if splits["role"][split] == COMPETITOR or not len(waiting):
                    break
                values = cells_at(self.table.columns[splits["input"][split]], rows[waiting])
                is_near = (splits["lower"][split] < values) & (values < splits["upper"][split])
                is_unplaced = splits.branch_of(split, values) < 0
                read = values if splits["test"][split] == EQUAL else is_near - 1.0 * is_unplaced
                if read.any():
                    keys[waiting] += hash_cells(read, split + 2)
                waiting = waiting[is_unplaced]
        return keys

    def _reason(
        self, source: str, conditions: list[str], weight: float, value: np.ndarray
    ) -> Reason:
        target = self._trial_target
        prediction, position = target.predict(value[None]).tolist()[0], 0
        if target.classes:
            prediction, position = show_label(prediction), target.position(prediction)
        return Reason(source, conditions, prediction, float(weight), float(value[position]))

    def _fired(
        self, ruleset: Ruleset, rows: np.ndarray, lead: str
    ) -> tuple[np.ndarray, np.ndarray, list[Reason]]:
        schema, firing = self.result.schema, list(ruleset.firing(self.table, rows))
        reasons = [
            Reason(
                f"{lead}rule {number}",
                [condition_text(condition, schema) for condition in rule.conditions],
                schema.target.labels[rule.label],
                rule.confidence,
                rule.confidence,
            )
            for number, (rule, fired) in enumerate(zip(ruleset.rules, firing, strict=True), 1)
            if len(fired)
        ]
        reasons.append(self._reason(f"{lead}default", ["no rule fires"], 1, ruleset.default))
        is_bare = np.ones(len(rows), bool)
        for fired in firing:
            is_bare[fired] = False
        firing = [*filter(len, firing), np.flatnonzero(is_bare)]
        places = np.arange(len(reasons)).repeat([*map(len, firing)])
        return rows[np.concatenate(firing)], places, reasons

    def _path(self, tree: Tree, node: int, row: int) -> list[str]:
        steps = []
        while node:
            parent = int(tree.parent[node])
            steps.append(self._step(tree, parent, int(node - tree.first_child[parent]), row))
            node = parent
        merged: dict[int | str, Any] = {}
        for step in reversed(steps):
            if isinstance(step, str):
                merged[step] = step
            else:
                merged[step.input] = merged.get(step.input, step) & step
        schema = self.result.schema
        return [
            s if isinstance(s, str) else condition_text(s, schema) for s in merged.values()
        ] or ["all rows"]

    def _step(self, tree: Tree, node: int, branch: int, row: int) -> Condition | str:
        """The branch's condition or, if the row did not go by that, what it lacked."""
        schema, splits, lacking = self.result.schema, tree.splits, ""
        for split in range(tree.first_split[node], tree.first_split[node + 1]):
            if splits["role"][split] == COMPETITOR:
                break
            j = splits["input"][split]
            column, value = schema.columns[j], cells_at(self.table.columns[j], np.array([row]))
            if splits["lower"][split] < value[0] < splits["upper"][split]:
                side, cut = "above" if branch else "below", column.show(splits.parts(split)[0][0])
                return f"{schema.title(column.name)} is near {cut} (taken as {side})"
            if splits.branch_of(split, value)[0] >= 0:
                if (id(tree), split) not in self._branches:
                    self._branches[id(tree), split] = branch_conditions(splits, split, column)
                condition = self._branches[id(tree), split][branch]
                if splits["test"][split] == EQUAL:
                    condition = Condition(j, levels=frozenset([int(value[0])]))
                if not lacking:
                    return condition
                return f"{lacking} (surrogate: {condition_text(condition, schema)})"
            if not lacking:
                lacking = f"{schema.title(column.name)} {why_unplaced(column, value[0])}"
        return lacking


def why_unplaced(column: Column, value: float) -> str:
    """Once encoded, a level that training never saw looks like a missing value."""
    if column.levels is None:
        return "is missing"
    if math.isnan(value):
        return "is missing or a new level"
    return f"= {quoted(column.levels[int(value)])} (as missing)"
