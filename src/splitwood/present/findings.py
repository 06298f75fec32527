"""A model's findings on new rows as tables of text, for the terminal and the report alike."""

from collections.abc import Callable, Iterable
from decimal import ROUND_FLOOR, Context
from itertools import count as count_from
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from splitwood.assess.changes import LARGE, MODERATE, RAISED, Change
from splitwood.assess.findings import TABLES, Findings
from splitwood.assess.gains import spread
from splitwood.assess.tables import Columns
from splitwood.assess.verdicts import Verdict
from splitwood.present.grid import Grid
from splitwood.present.policy import grades_grid, order_note
from splitwood.present.text import STATISTICS, columns, confusion_text, target_line
from splitwood.results.result import Result
from splitwood.trees.conditions import Condition, walk
from splitwood.wording import count, figure, percent, quoted, rows, span

# The statistics that a cut-off leaves as they are.
OF_SCORES = "average_squared_error", "log_loss", "auc", "gini", "ks"
MOST_CUTOFFS = 16
MOST_SEGMENTS = 50
MOST_INPUTS = 8
FEWEST_DIGITS = 3
MARK = "≠"
INITIALS = {"auc": "AUC", "ks": "KS", "rmse": "RMSE"}

Layout = dict[str, tuple[str, Callable[[Any], str]]]  # By column, its heading and its format.


class Raised(str):
    """A cell that is a finding. The report colours it, and links it to a section."""

    level: str
    link: str


def _raised(text: str, level: str = "moderate", link: str = "verdict") -> str:
    if level not in RAISED:
        return text
    cell = Raised(text)
    cell.level, cell.link = level, link
    return cell


def _mark(differs: bool) -> str:
    return _raised(MARK) if differs else ""


def _whole(number: float) -> str:
    """Ties and weights leave fractions of rows, which only puzzle a reader."""
    return f"{number:,.0f}"


def _totals(found: Findings) -> Layout:
    names = found.checks.total_columns(np.empty(0), np.empty(0))
    return {name: (_words(name), _whole if name == "events" else figure) for name in names}


class Section(NamedTuple):
    name: str
    title: str
    grid: Grid
    note: str


def segment_conditions(result: Result, entries: Iterable[int]) -> dict[int, list[Condition]]:
    """Of these entries among the segments, in the order of the leaves or rules."""
    wanted = set(entries)
    if ruleset := result.predictor.members[0].ruleset:
        return {e: list(rule.conditions) for e, rule in enumerate(ruleset.rules, 1) if e in wanted}
    steps = walk(result.members[0].tree, result.schema)
    return {step.node: list(step.path.values()) for step in steps if step.node in wanted}


def _grid(table: Columns, layout: Layout, kept: Any = None, n_text_columns: int = 1) -> Grid:
    shown = {name: own for name, own in layout.items() if name in table}
    cells = [
        ["" if cell is None or cell != cell else show(cell) for cell in table[name]]
        for name, (_, show) in shown.items()
    ]
    body = list(zip(*cells, strict=True))
    body = body if kept is None else [body[i] for i in kept]
    return Grid([title for title, _ in shown.values()], body, n_text_columns)


def _words(name: str) -> str:
    return STATISTICS.get(name, name.replace("_", " ").capitalize())


def _priors_note(found: Findings) -> str:
    return (
        " Shares and rates are weighted to the priors."
        if found.result.target.checks.has_priors
        else ""
    )


def statistics_section(found: Findings) -> Section:
    training, fitted = (
        next((e.statistics for e in own if e.role == "training"), {})
        for own in (found.result.evaluations, found.result.as_fitted)
    )
    training = training or {name: own for name, own in fitted.items() if name in OF_SCORES}
    body = [
        [
            _words(name),
            figure(training[name]) if name in training else "",
            figure(value),
            span(found.intervals.get(name)),
        ]
        for name, value in found.statistics.items()
    ]
    note = ""
    if round(found.effective_rows) != round(found.rows):
        cause = "groups" if found.counting.design_effect > 1 else "weights"
        note = f"Their {cause} make these rows worth {found.effective_rows:,.0f} in the intervals."
    grid = Grid(["Statistic", "Training", "Test", "95% interval"], body)
    return Section("statistics", "Fit statistics", grid, note)


def mark_note(found: Findings) -> str:
    n, segments = found.differs.sum(), found.segments
    if not segments.are_judged:
        return (
            "The score comes from all the trees together, so it is tested by tenth, in the gains."
        )
    claim = "its score" if segments.has_scores else "its training rate"
    return (
        f"{MARK} marks a {segments.noun} that is clearly off {claim}: "
        f"{f'{n:,}' if n else 'none'} of {len(segments.ends):,}."
    )


def segments_section(found: Findings) -> Section:
    table, checks = TABLES["leaves"](found), found.segments.checks
    rate = checks.rate_name
    layout: Layout = {
        "leaf": ("Leaf", str),
        "number": ("Rule", str),
        "training_share": ("Training share", percent),
        "share": (f"Share of {checks.base_name}".removesuffix(" of rows"), percent),
        "rows": ("Rows", count),
        **_totals(found),
        f"training_{rate}": (f"Training {rate}", checks.show),
        "score": ("Score", checks.show),
        rate: (checks.title, checks.show),
        "lift": ("Lift", "{:.2f}".format),
        checks.share_name: (_words(checks.share_name), percent),
        "differs": ("", _mark),
    }
    ends = found.segments.ends
    kept = np.sort(np.lexsort((-found.segment_rows[ends], ~found.differs[ends]))[:MOST_SEGMENTS])
    note = mark_note(found) + _priors_note(found) if found.rates else ""
    if len(kept) < len(ends):
        note += f" These are {len(kept)} of {len(ends):,}: the marked, then the largest."
    title = found.segments.nouns.capitalize()
    title += " of the first trial" if len(found.result.members) > 1 else ""
    return Section("leaves", title, _grid(table, layout, kept), note.strip())


def gains_section(found: Findings) -> Section:
    checks = found.result.target.checks
    layout: Layout = {
        "decile": ("Tenth", str),
        "rows": ("Rows", _whole),
        **_totals(found),
        "predicted": ("Score", checks.show),
        checks.rate_name: (checks.title, checks.show),
        "differs": ("Off", _mark),
        "lift": ("Lift", "{:.2f}".format),
        "cumulative_lift": ("Cumulative lift", "{:.2f}".format),
        f"cumulative_{checks.share_name}": ("Cumulative gain", percent),
    }
    note = f"Tenths of the {checks.base_name}, ranked by {checks.score_name}."
    note += f" Ties are shared in proportion. {MARK} marks a tenth that is clearly off its score."
    grid = _grid(TABLES["gains"](found), layout)
    return Section("gains", "Gains", grid, note + _priors_note(found))


def cutoffs_section(found: Findings) -> Section:
    table, checks = TABLES["cutoffs"](found), found.result.target.checks
    bound, side = ("at least", "above") if checks.direction > 0 else ("at most", "below")
    layout: Layout = {
        "threshold": (f"Score {bound}", _floors(table, checks.direction).__getitem__),
        "note": ("Note", str),
        "points": ("Points below", count),
        "rows": ("Rows", count),
        **_totals(found),
    }
    for name in [name for name in table if name not in layout]:
        show = checks.show if name == checks.rate_name else percent
        layout[name] = _words(name), figure if name.startswith("average_") else show
    selected = np.array(table.get("selected", ()))
    note = f"If the rows at or {side} a score are selected. The score is {checks.score_name}."
    note += _priors_note(found)
    if (policy := found.result.target.policy) and policy.overrides:
        note += " These figures are without the overrides."
    # Most thresholds lie among the few riskiest rows, so steps are by their number too.
    kept = spread((selected + np.linspace(0, 1, len(selected) + 1)[1:]) / 2, MOST_CUTOFFS)
    if marked := [i for i, text in enumerate(table.get("note", ())) if text]:
        kept = np.union1d(kept, marked)
        note += " A cut-off that is best on these rows will do a little worse on others."
        if not any("in use" in table["note"][i] for i in marked):
            note += " The cut-off in use selects none of these rows."
    if len(kept) < len(selected):
        note += " The cutoffs table has more thresholds, with all their digits."
    return Section("cutoffs", "Cut-offs", _grid(table, layout, kept, 1 + ("note" in table)), note)


def _floors(table: Columns, sign: int) -> dict[float, str]:
    """Each threshold rounded towards the next, to the fewest digits that keep them apart."""
    floors, thresholds = {}, [sign * own for own in table.get("threshold", [])]
    for own, below in pairwise([*thresholds, -np.inf]):
        contexts = (Context(digits, ROUND_FLOOR) for digits in count_from(FEWEST_DIGITS))
        rounded = (context.create_decimal(repr(own)) for context in contexts)
        floors[sign * own] = f"{sign * next(n for n in rounded if float(n) > below):,f}"
    return floors


def grades_section(found: Findings) -> Section:
    if not (table := found.grades):
        return Section("grades", "Grades", Grid([], []), "")
    note = order_note(table, found.checks.rate_name)
    if "p_value" in table:
        note += (
            " By Jeffreys's test, a small p-value says that the rate is above the grade's score."
        )
    return Section("grades", "Grades", grades_grid(found.result, table), note + _priors_note(found))


def against_section(found: Findings) -> Section:
    layout: Layout = {"statistic": ("Statistic", _words), "challenger": ("This model", figure)}
    layout |= {"in_use": ("In use", figure), "difference": ("Difference", figure)}
    table = dict(TABLES["against"](found))
    if table:
        table["interval"] = [*zip(table["low"], table["high"], strict=True)]
    note = "If the interval of a difference includes 0, these rows cannot tell the models apart."
    grid = _grid(table, layout | {"interval": ("95% interval", span)})
    return Section("against", "Against the model in use", grid, note)


def swaps_section(found: Findings) -> Section:
    checks, table = found.result.target.checks, dict(TABLES["swaps"](found))
    layout: Layout = {"in_use": ("In use", quoted), "challenger": ("This model", quoted)}
    layout |= {
        "rows": ("Rows", count),
        "share": ("Share", percent),
        "rate": (checks.title, percent),
    }
    if "rate" in table:
        table["interval"] = [*zip(table["rate_low"], table["rate_high"], strict=True)]
    layout["interval"] = "95% interval", lambda ends: " to ".join(map(percent, ends))
    note = "The lines on which the two models differ are the swap set." + _priors_note(found)
    return Section("swaps", "Swap set", _grid(table, layout, None, 2), note)


def drift_section(found: Findings) -> Section:
    layout: Layout = {
        "input": ("Input", found.result.schema.title),
        "psi": ("PSI", "{:.3f}".format),
    }
    link = "drift_by_group" if _judged_shifts(found) else "verdict"
    layout["shift"] = "Shift", lambda level: _raised(level, level, link)
    for name in ("training_missing", "missing", "unseen", "below_range", "above_range"):
        layout[name] = _words(name), percent
    note = (
        f"PSI is the population stability index. A shift is moderate from {MODERATE} and large "
        f"from {LARGE}, if the rows are enough to tell."
    )
    note += " The training rows are weighted to the priors." if found.drift.under_priors else ""
    title = "Drift of all rows" if found.groups else "Drift"
    return Section("drift", title, _grid(TABLES["drift"](found), layout), note)


def _judged_shifts(found: Findings) -> list[str]:
    """The inputs and scores by which groups are compared with training, the most shifted first."""
    worst: dict[str, tuple[bool, float]] = {}
    for own in found.groups.values():
        for name in own.shifts.keys() - own.explained:
            shift = own.shifts[name]
            worst[name] = max(worst.get(name, (False, 0)), (shift.is_raised, shift.size))
    ordered = sorted(sorted(worst), key=worst.__getitem__, reverse=True)
    return [name for i, name in enumerate(ordered) if i < MOST_INPUTS or worst[name][0]]


def drift_by_group_section(found: Findings) -> Section:
    names = _judged_shifts(found)

    def cell(shift: Change) -> str:
        level = f"{shift.level} " if shift.is_raised else ""
        return _raised(f"{level}{shift.size:.3f}", shift.level)

    groups = found.groups.items() if names else ()
    body = [[quoted(group), *(cell(own.shifts[name]) for name in names)] for group, own in groups]
    note = "The PSI of each group against all the training rows, with the most shifted first."
    if len(names) < len(found.shifts):
        note += " The other inputs have not clearly shifted."
    grid = Grid([quoted(found.by), *map(found.result.schema.title, names)], body)
    return Section("drift_by_group", f"Drift by {quoted(found.by)}", grid, note)


def groups_section(found: Findings) -> Section:
    checks, table = found.checks, TABLES["groups"](found)
    layout: Layout = {
        "group": (quoted(found.by), quoted),
        "rows": ("Rows", count),
        **_totals(found),
        "predicted": ("Score", checks.show),
        checks.rate_name: (checks.title, checks.show),
        "differs": ("Off", _mark),
        "differing": (f"{found.segments.nouns.capitalize()} off", _n_marked),
        "differing_tenths": ("Tenths off", _n_marked),
        **{n: (INITIALS.get(n) or _words(n), figure) for n in checks.main_statistics},
        "most_shifted": ("Most shifted input", found.result.schema.title),
        "its_psi": ("PSI", "{:.3f}".format),
        "its_shift": ("Shift", lambda level: _raised(level, level, "drift_by_group")),
    }
    notes = []
    if found.summary.tested:
        notes.append(
            f"{MARK} marks what is clearly off its score, allowing for the number of groups."
        )
        if checks.has_priors:
            notes.append("The file as a whole is weighted to the priors, and every group alike.")
    if found.shifts and not _judged_shifts(found):
        notes.append("Groups of an input are bound to differ from all rows, so show no drift.")
    return Section("groups", f"By {quoted(found.by)}", _grid(table, layout), " ".join(notes))


def _n_marked(n: int) -> str:
    return _raised(f"{MARK} {n}") if n else "0"


def sections(found: Findings) -> list[Section]:
    outcomes = [statistics_section, against_section, swaps_section, grades_section]
    outcomes += [segments_section, gains_section, cutoffs_section]
    if found.result.predictor.card:
        outcomes.remove(segments_section)
    drift = [drift_by_group_section, drift_section, groups_section]
    makers = outcomes + drift if found.summary.tested else drift + outcomes
    every = (make(found) for make in makers)
    return [section for section in every if section.grid.rows]


def verdict_title(verdict: Verdict) -> str:
    level = f" ({verdict.level})" if verdict.level in RAISED else ""
    return verdict.topic.capitalize() + level


def findings_text(found: Findings, heading: str = "") -> str:
    """With a `heading`, to follow the printed model, which has the confusion table."""
    target = found.result.target
    size = rows(found.rows) + (" without a target" if not found.summary.tested else "")
    parts = [
        f"{heading} {size}"
        if heading
        else f"{target_line(target, found.result.schema)}\nEvaluated on {size}"
    ]
    parts.append("\n".join(f"{verdict_title(v)}: {v.text}" for v in found.verdicts.values()))
    for section in sections(found):
        table = columns(section.grid.header, section.grid.rows)
        parts.append(f"{section.title}\n{table}\n{section.note}".rstrip())
        if section.name == "statistics" and not heading:
            parts.append(confusion_text([found.evaluation], target.labels))
    return "\n\n".join(filter(None, parts))
