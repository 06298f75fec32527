"""A policy in words."""

import math

import numpy as np
from msgspec import structs

from splitwood.assess.grades import grades_table
from splitwood.assess.policy import choices_of
from splitwood.assess.tables import Columns
from splitwood.columns.column import show_label
from splitwood.present.grid import Grid
from splitwood.results.result import Result
from splitwood.targets.policy import BY_HAND
from splitwood.wording import count, figure, percent, quoted


def bound_text(result: Result, bound: float) -> str:
    """With all its digits, since it decides. On a card of points, as the most points beyond it."""
    card = result.predictor.card
    if card and card.points and 0 < bound < 1:
        total = card.points.at_even_odds + math.log(bound / (1 - bound)) / card.points.per_point
        return f"{math.floor(total + 1e-9):,} points or fewer"
    return f"{100 * bound:.12g}%" if result.target.classes else f"{bound:,.12g}"


def overrides_by_leaf(result: Result) -> dict[int, str]:
    """What each leaf is set to, as `with_policy` takes it."""
    found, target = {}, result.target
    for own in target.policy.overrides if target.policy else ():
        text = repr(own.value[0]) if own.action is None else choices_of(target)[own.action]
        leaf = int(result.tree.leaf_number[result.tree.node(own.node)])
        found[leaf] = text if own.prediction is None else target.labels[own.prediction]
    return found


def policy_lines(result: Result) -> list[str]:
    if not (policy := result.target.policy):
        return []
    lines, target = [], result.target
    if policy.cutoff is not None:
        bound = bound_text(result, policy.cutoff)
        where = f"at {bound}" if "points" in bound else f"from a score of {bound}"
        lines.append(f"Cut-off: {quoted(show_label(target.event_label))} is predicted {where}")
    if policy.bounds:
        lines.append(
            f"Grades: {len(policy.bounds) + 1}, of which grade 1 has the lowest risk"
            if target.classes
            else f"Grades: {len(policy.bounds) + 1}, from the lowest predictions up"
        )
    if policy.overrides:
        own = np.array([override.replaced for override in policy.overrides])
        before = structs.replace(target, policy=structs.replace(policy, overrides=())).words
        both = zip(overrides_by_leaf(result).items(), before.prediction_texts(own), strict=True)
        leaves = [f"leaf {leaf} is {quoted(now)} (was {was})" for (leaf, now), was in both]
        lines.append(f"{BY_HAND.capitalize()}: {'; '.join(leaves)}")
    return lines


def grades_grid(result: Result, table: Columns | None = None) -> Grid:
    """Of the training rows, unless a table of other rows is given."""
    table, checks = table or grades_table(result), result.target.checks
    rate, body = checks.rate_name, []
    for row in (
        dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)
    ):
        low, high = row[f"{rate}_low"], row[f"{rate}_high"]
        cells = [
            str(row["grade"]),
            bound_text(result, row["from_score"]) if row["grade"] > 1 else "",
            checks.show(row["score"]) if row["rows"] else "",
            count(row["rows"]),
            percent(row["share"]),
            checks.show(row[rate]) if row["rows"] else "",
            f"{checks.show(low)} to {checks.show(high)}" if low <= high else "",
        ]
        if "p_value" in row:
            cells.append(figure(row["p_value"], 2) if row["rows"] else "")
        body.append(cells)
    header = ["Grade", "From", "Score", "Rows", "Share", checks.title, "95% interval"]
    return Grid([*header, "p-value"] if "p_value" in table else header, body)


def order_note(table: Columns, rate: str) -> str:
    """Whether the grades' order held on new rows."""
    lows, highs = (np.array(table[f"{rate}_{end}"]) for end in ("low", "high"))
    if all(table["in_order"]):
        return "The order of the grades held."
    grades = [str(n) for n, held in zip(table["grade"], table["in_order"], strict=True) if not held]
    how = "clearly" if (highs < np.fmax.accumulate(lows)).any() else "though within chance"
    return (
        f"The order of the grades did not hold, {how}: grade {' and '.join(grades)} did better "
        "than a lower one."
    )
