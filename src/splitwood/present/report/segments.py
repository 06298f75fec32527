"""Leaves and rules as groups of rows, in training and in any test rows."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.assess.findings import Findings
from splitwood.assess.segments import Segments, segments_of
from splitwood.present.brief import brief_clauses
from splitwood.present.card import card_cells, card_notes
from splitwood.present.findings import MARK, segment_conditions
from splitwood.present.grid import Grid
from splitwood.results.result import Result
from splitwood.targets.checks import Rates
from splitwood.trees.editing import under
from splitwood.wording import count, percent

AT_EACH_END = 3
# A segment is of useful size if it has this many rows, and this share of all.
USEFUL_ROWS, USEFUL_SHARE = 30, 0.005
LONGEST_RULE, MOST_LEVELS = 260, 6


class RowSet(NamedTuple):
    """Some rows, by segment."""

    name: str
    rows: np.ndarray
    rates: Rates | None = None
    sums: np.ndarray | None = None
    differs: np.ndarray | None = None


class Extremes(NamedTuple):
    title: str
    caption: str
    grid: Grid
    kinds: list[str]  # For each row of the grid: high, overall or low; or first of a block.


def row_sets(segments: Segments, checked: Findings | None) -> list[RowSet]:
    training = segments.training_rates()
    sets = [RowSet("Training", training.rows, training, segments.training_sums)]
    if checked and not checked.repeated:
        name, figures = "Test" if checked.rates else "New", (checked.rates, checked.segment_sums)
        sets.append(RowSet(name, checked.segment_rows, *figures, checked.differs))
    return sets


def card_section(result: Result, checked: Findings | None = None) -> Extremes:
    """What takes the place of the segments for a sum of trees."""
    header, blocks = card_cells(result)
    body = [[band, *cells] for block in blocks for *cells, band in block]
    kinds = ["first" if i == 0 else "" for block in blocks for i in range(len(block))]
    grid = Grid([header[-1], *header[:-1]], body)
    return Extremes("The card", " ".join(card_notes(result)), grid, kinds)


def extremes(result: Result, checked: Findings | None = None) -> Extremes:
    """The segments of the highest and lowest rates, chosen by their training rows alone."""
    segments = segments_of(result)
    high, low, least = _at_the_ends(segments)
    entries = [*high, 0, *low]
    conditions = segment_conditions(result, entries)
    paths = (conditions.get(e, ()) for e in entries)
    rules = (brief_clauses(path, result.schema, MOST_LEVELS, LONGEST_RULE) for path in paths)
    columns: dict[str, list[Any]] = {
        "Segment": [rule if e else "All rows" for e, rule in zip(entries, rules, strict=True)],
        segments.noun.capitalize(): [_numbers(segments, e) if e else "" for e in entries],
    }
    if not segments.checks.has_one_rate:  # The rate is then of each segment's own class.
        columns["Prediction"] = segments.result.target.words.prediction_texts(
            segments.value[entries]
        )
    scores = [segments.checks.show(score) for score in segments.claims[entries]]
    observed = [segments.checks.show(rate) for rate in segments.training_rates().rate[entries]]
    if segments.are_judged and scores != observed:  # A node above several leaves scores no row.
        is_end = np.isin(entries, segments.ends)
        columns["Score"] = [score if end else "" for score, end in zip(scores, is_end, strict=True)]
    for rows in (sets := row_sets(segments, checked)):
        columns |= _figures(segments, rows, entries)
    last = next(own for own in reversed(sets) if own.rates)
    if last.rates and segments.checks.has_one_rate and segments.checks.has_lift:
        lifts = last.rates.lift[entries]
        columns[f"{last.name} lift"] = [f"{lift:.2f}" if lift == lift else "" for lift in lifts]
    top, bottom = segments.checks.extremes
    return Extremes(
        f"{top} and {bottom.lower()} segments",
        _caption(result, segments, least),
        Grid(list(columns), list(zip(*columns.values(), strict=True))),
        ["high"] * len(high) + ["overall"] + ["low"] * len(low),
    )


def _numbers(segments: Segments, entry: int) -> str:
    """The number of a rule or leaf, or the run of leaves under a node."""
    if segments.noun == "rule":
        return str(entry)
    tree = segments.result.tree
    own = tree.leaf_number[under(tree, entry) & tree.is_leaf]
    return f"{own.min()} to {own.max()}" if len(own) > 1 else str(own[0])


def _at_the_ends(segments: Segments) -> tuple[np.ndarray, np.ndarray, float]:
    """Some segments above the overall rate and some below, and the fewest rows asked of them."""
    training = segments.training_rates()
    rate, size = training.rate, training.rows
    least = np.ceil(max(USEFUL_ROWS, USEFUL_SHARE * size[0]))
    least *= len(segments.smallest(least)) >= 2
    useful = segments.smallest(least)
    useful = useful[(useful > 0) & (size[useful] > 0)]
    ranked = useful[np.lexsort((-size[useful], -rate[useful]))]
    n_above = int(np.count_nonzero(rate[ranked] >= rate[0]))
    if not segments.checks.has_one_rate:
        n_above = (len(ranked) + 1) // 2
    low = ranked[n_above:]
    low = low[np.lexsort((-size[low], rate[low]))][:AT_EACH_END][::-1]
    return ranked[:n_above][:AT_EACH_END], low, least


def _figures(segments: Segments, rows: RowSet, entries: list[int]) -> dict[str, list[str]]:
    sizes, checks = rows.rows[entries], segments.checks
    columns = {f"{rows.name} rows": [f"{count(n)} ({percent(n / rows.rows[0])})" for n in sizes]}
    if rows.rates:
        marks = np.zeros(len(entries), bool) if rows.differs is None else rows.differs[entries]
        columns[f"{rows.name} {checks.rate_name}"] = [
            checks.show(rate) + (f" {MARK}" if mark else "") if rate == rate else ""
            for rate, mark in zip(rows.rates.rate[entries], marks, strict=True)
        ]
    return columns


def _caption(result: Result, segments: Segments, least: float) -> str:
    caption = "Ranked on the training rows"
    caption += f", among segments of {count(least)} rows or more." if least else "."
    caption += f" They show {segments.checks.subject}."
    if segments.checks.has_priors:
        caption += " Rates are weighted to the priors."
    if segments.noun == "rule":
        caption += " A row may meet several rules."
    if len(result.members) > 1:
        caption += " These are from the first trial alone; the prediction is a vote of all trials."
    return caption
