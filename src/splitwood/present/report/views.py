"""The trees and rulesets as data for the page's script. assets/tree.js describes a view.

A node holds only its own condition, and the script joins a path's, so size is linear in nodes.
"""

from typing import Any

import numpy as np

from splitwood.assess.findings import Findings
from splitwood.assess.segments import Segments, segments_of
from splitwood.present.brief import brief_clauses, brief_condition, brief_split
from splitwood.present.findings import mark_note
from splitwood.present.plots.colours import class_colours
from splitwood.present.report.segments import RowSet, row_sets
from splitwood.present.significance import split_tests, tests_note
from splitwood.present.tree_text import fuzzy_band, gaps_note, routing_notes
from splitwood.results.result import Result
from splitwood.targets.base import is_smoothed
from splitwood.trees.conditions import Missing, Step, walk
from splitwood.trees.ruleset import Ruleset
from splitwood.trees.splits import COMPETITOR, PRIMARY, SURROGATE
from splitwood.wording import count, figure, quoted

# Lists of levels can lengthen with depth. Each node gets an equal part of this many.
LEVELS_BUDGET = 100_000
FEWEST_LEVELS, MOST_LEVELS = 12, 60
LEVELS_ON_A_CARD, LEVELS_OF_A_SPLIT = 5, 8
LONGEST_ON_A_CARD = 70
POOLED = "Leaves that would break a monotone rule share one prediction."
DIGITS = 7  # Enough to sort by, and to size a bar.

View = dict[str, Any]


def views_of(result: Result, checked: Findings | None = None) -> list[View]:
    """A view for each trial. The first has the `checked` rows as its second set."""
    most = LEVELS_BUDGET // max(2 * result.predictor.n_leaves, 1)
    most = min(max(most, FEWEST_LEVELS), MOST_LEVELS)
    sets = row_sets(first := segments_of(result), checked)
    views = [view_of(first, sets, most)]
    if checked and checked.rates and len(sets) > 1:
        views[0]["notes"].append(mark_note(checked))
    for segments in map(segments_of, result.members[1:]):
        views.append(view_of(segments, row_sets(segments, None), most))
        views[-1]["notes"].append(
            "This trial reweighted the rows, so its counts, rates and intervals describe the "
            "reweighted rows and not the population."
        )
    return views


def view_of(segments: Segments, sets: list[RowSet], most: int = MOST_LEVELS) -> View:
    """With one or two sets of rows, and at most so many levels in a list."""
    result, target, checks = segments.result, segments.result.target, segments.checks
    predictions, risk = (
        target.words.prediction_texts(segments.value, 4),
        checks.risk(segments.value),
    )
    figures = zip(*(_figures(segments, own) for own in sets), strict=True)
    entries = [
        {"prediction": text, "risk": _key(score), "sets": own}
        for text, score, own in zip(predictions, risk.tolist(), figures, strict=True)
    ]
    view: View = {
        "sets": [own.name for own in sets],
        "title": checks.title,
        "caption": checks.caption,
        "rateName": checks.rate_name,
        "labels": [quoted(label) for label in target.labels],
        "hasLift": segments.checks.has_lift,
        "isOrdered": target.is_ordered,
        "colours": class_colours(len(target.classes)) if len(target.classes) > 2 else [],
        "inputs": {
            j: result.schema.title(result.schema.columns[j].name) for j in result.predictor.inputs
        },
    }
    if ruleset := result.predictor.ruleset:
        view |= _rules(result, ruleset, entries[1:], most)
    else:
        view |= _nodes(result, entries, risk, most)
    view["notes"] += ["Rates are weighted to the priors."] if checks.has_priors else []
    return view


def _key(number: float) -> float | None:
    return float(f"{number:.{DIGITS}g}") if np.isfinite(number) else None


def _figures(segments: Segments, rows: RowSet) -> list[View]:
    """Of each segment, in one set of rows."""
    found: list[View] = [{"rows": count(n), "weight": _key(n)} for n in rows.rows.tolist()]
    if not rows.rates or rows.sums is None:
        return found
    show, rates, k = segments.checks.show, rows.rates, len(segments.result.target.classes)
    columns = (column.tolist() for column in (rates.rate, rates.low, rates.high, rates.lift))
    for i, (own, rate, low, high, lift) in enumerate(zip(found, *columns, strict=True)):
        if rate != rate:
            continue
        own |= {"rate": show(rate), "value": _key(rate), "lift": _key(round(lift, 2))}
        if low <= high:
            own["interval"] = f"{show(low)} to {show(high)}"
        if k and segments.noun == "leaf":
            counts = rows.sums[i, :k]
            own["classes"] = [[j, _key(counts[j])] for j in np.flatnonzero(counts).tolist()]
        if rows.differs is not None and rows.differs[i]:
            own["differs"] = True
    return found


def _rules(result: Result, ruleset: Ruleset, entries: list[View], most: int) -> View:
    for number, (entry, rule) in enumerate(zip(entries, ruleset.rules, strict=True), 1):
        entry |= {
            "leaf": number,
            "clauses": brief_clauses(rule.conditions, result.schema, most),
            "tested": [condition.input for condition in rule.conditions],
            "risk": _key(rule.confidence),
            "score": f"{rule.confidence:.3f}",
        }
    default = result.target.words.prediction_texts(ruleset.default[None])[0]
    notes = [
        "The first rule that a row meets, by number, decides."
        if ruleset.ordered
        else "All the rules that a row meets vote.",
        f"A row that meets none is predicted {default}.",
        "A row without an input does not meet a condition on it.",
    ]
    return {"rules": entries, "notes": notes, "headings": ["Prediction", "Confidence"]}


def _nodes(result: Result, entries: list[View], risk: np.ndarray, most: int) -> View:
    tree, checks = result.tree, result.target.checks
    notes, headings = routing_notes(tree) + gaps_note(tree, result.schema), ["Prediction"]
    notes += tests_note(result)
    for node, test in split_tests(result).items():
        entries[node]["test"] = str(test)
    if is_smoothed(tree):
        notes.append(
            f"A leaf's score is its {checks.rate_name}, drawn towards that of the node above as "
            "far as the evidence for its split is weak. The other figures are as observed."
        )
        notes += [POOLED] if result.options.get("monotone") else []
        headings = [*headings, "Score"] if result.target.classes else ["Score"]
    for step in walk(tree, result.schema):
        node = step.node
        entries[node] |= {"id": int(tree.ids[node]), "parent": int(tree.parent[node])}
        entries[node] |= _conditions(result, step, most) | _leaf_or_splits(result, node)
        if facts := result.target.words.node_facts(tree, node):
            entries[node]["facts"] = ", ".join(facts)
        if len(headings) > 1:
            entries[node]["score"] = checks.show(risk[node])
    return {"nodes": entries, "notes": notes, "headings": headings}


def _conditions(result: Result, step: Step, most: int) -> View:
    """The node's branch, and what the whole path asks of that input if that reads otherwise."""
    if step.condition is None:
        return {"branch": "All rows"}
    merged = step.path[step.condition.input]
    for listed in range(LEVELS_ON_A_CARD, 0, -1):
        if len(own := brief_condition(step.condition, result.schema, listed)) <= LONGEST_ON_A_CARD:
            break
    found: View = {"input": merged.input, "branch": own}
    if (whole := brief_condition(merged, result.schema, most)) != own:
        found["merged"] = whole
    if merged.missing == Missing.SOMETIMES and result.schema.columns[merged.input].has_gaps:
        found["mayBeMissing"] = True
    return found


def _leaf_or_splits(result: Result, node: int) -> View:
    tree = result.tree
    if tree.is_leaf[node]:
        return {"leaf": int(tree.leaf_number[node])}

    def row(split: int) -> list[str]:
        branches = brief_split(tree.splits, split, result.schema, LEVELS_OF_A_SPLIT)
        return [" | ".join(branches), figure(float(tree.splits["worth"][split]), 3)]

    roles = {"split": PRIMARY, "competitors": COMPETITOR, "surrogates": SURROGATE}
    found: View = {name: list(map(row, tree.splits_of(node, role))) for name, role in roles.items()}
    if band := fuzzy_band(tree, node, result.schema):
        found["fuzzy"] = band
    return found
