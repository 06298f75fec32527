"""What a reviewer asks of new rows. Each answer is the worst finding under it."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from splitwood.assess.changes import LARGE, LEVELS, Change, margin_towards
from splitwood.assess.drift import LEAVES, RISK
from splitwood.results.statistics import Evaluation
from splitwood.targets.intervals import Z
from splitwood.tolerances import TINY
from splitwood.wording import count, quoted, rows

if TYPE_CHECKING:
    from splitwood.assess.findings import Findings

MOST_NAMED = 6
END_TENTHS = 3  # Near Kelley's (1939) 27%, at which two ends tell most about a slope.
FIT_ROWS = {
    "training": "on the training rows, which flatter it",
    "cv": "in the fit's cross-validation",
    "validation": "on the fit's validation rows",
    "test": "on the fit's test rows",
}
LEADS = {
    "ranking": "The model ranks worse",
    "calibration": "The scores are off",
    "drift": "The rows have shifted",
    "volume": "The number of rows has changed",
}


class Finding(NamedTuple):
    subject: str  # Such as an input, or "leaf 3".
    figures: str
    change: Change
    table: str  # The table or section that shows it.
    groups: tuple[str, ...] = ()  # The groups whose rows it is of; none for all the rows.
    when: str = ""

    @property
    def level(self) -> str:
        return self.change.level

    @property
    def title(self) -> str:
        return f"{self.subject} {self.when}".strip()

    def __str__(self) -> str:
        return f"{self.title} ({self.figures})"


class Verdict(NamedTuple):
    topic: str
    level: str  # One of `LEVELS`.
    lead: str
    table: str
    findings: tuple[Finding, ...] = ()  # One for each subject, the worst first.

    @property
    def is_calm(self) -> bool:
        return self.level == "none"

    @property
    def named(self) -> tuple[Finding, ...]:
        """Every input that has shifted is named. Leaves can be too many for that."""
        return self.findings if self.topic == "drift" else self.findings[:MOST_NAMED]

    @property
    def ending(self) -> str:
        n_more = len(self.findings) - len(self.named)
        return f"; and {n_more:,} more." if n_more else "."

    @property
    def text(self) -> str:
        named = f": {'; '.join(map(str, self.named))}" if self.named else ""
        return self.lead + named + self.ending


def verdicts_of(found: "Findings") -> dict[str, Verdict]:
    """By topic. One that cannot be asked, as for want of outcomes, is left out."""
    if found.repeated:
        return {}
    verdicts = {}
    for topic, ask in ("ranking", _ranking), ("calibration", _calibration), ("drift", _drift):
        if of_all := list(ask(found, found)):
            of_parts = [finding for part in found.parts for finding in _of_part(ask, part, found)]
            raised = _verdict(topic, of_all + of_parts, found)
            verdicts[topic] = raised or _calm(topic, of_all, of_parts, found)
    unclear = [topic for topic, verdict in verdicts.items() if verdict.level == "too few rows"]
    changed = _verdict("volume", list(_volume(found)), found)
    return verdicts | {"volume": changed or _enough_rows(found, unclear)}


def _of_part(
    ask: Callable[..., Iterator[Finding]], part: "Findings", whole: "Findings"
) -> Iterator[Finding]:
    first, *others = part.labels
    when = f"since {quoted(first)}" if others else f"in {quoted(first)}"
    for finding in ask(part, whole):
        table = "drift_by_group" if finding.table == "drift" else "groups"
        yield finding._replace(groups=part.labels, when=when, table=table)


def _badness(finding: Finding) -> tuple[int, float]:
    """Between findings of one level, the more significant is worse. The other may be chance."""
    return LEVELS.index(finding.level), finding.change.size / max(finding.change.by_chance, TINY)


def _verdict(topic: str, findings: list[Finding], whole: "Findings") -> Verdict | None:
    by_subject: dict[str, list[Finding]] = {}
    for finding in sorted((f for f in findings if f.change.is_raised), key=_badness, reverse=True):
        by_subject.setdefault(finding.subject, []).append(finding)
    if not (raised := tuple(_dated(own, whole) for own in by_subject.values())):
        return None
    return Verdict(topic, raised[0].level, LEADS[topic], raised[0].table, raised)


def _dated(findings: list[Finding], whole: "Findings") -> Finding:
    """The worst of one subject's findings, with any other groups in which it is raised."""
    worst, alone = findings[0], {f.groups[0] for f in findings if len(f.groups) == 1}
    # A change is dated to the first of the flagged periods that run up to it.
    for other in findings:
        covered = set(other.groups or whole.groups)
        if other.level == worst.level and set(worst.groups or whole.groups) < covered <= alone:
            worst = other
    others = [quoted(g) for g in whole.groups if g in alone and g not in (worst.groups or alone)]
    if others[MOST_NAMED:]:
        others[MOST_NAMED:] = [f"{len(others) - MOST_NAMED:,} more"]
    also = f"; also in {', '.join(others)}" if others else ""
    return worst._replace(figures=worst.figures + also)


def _calm(topic: str, of_all: list[Finding], of_parts: list[Finding], whole: "Findings") -> Verdict:
    """When nothing is raised. The first finding is the topic's main figure."""
    main = of_all[0]
    if topic == "drift":
        # A large PSI that may be chance gives "too few rows", never a green verdict.
        in_view = of_all + [finding for finding in of_parts if finding.change.size >= LARGE]
        main = max(in_view, key=lambda f: (not f.change.is_clear, f.change.size))
    if not main.change.is_clear:
        lead = f"Too few rows, here or in the fit, to judge {main}"
        return Verdict(topic, "too few rows", lead, main.table)
    parts = f"{whole.segments.noun} or tenth" if whole.segments.are_judged else "tenth"
    inputs = "No input has" if whole.result.profile else "The leaves' shares have not"
    leads = {
        "ranking": f"No clear fall in {main}",
        "calibration": f"No {parts} is clearly off its score, nor is {main}",
        "drift": f"{inputs} clearly shifted. The most changed is {main}",
    }
    return Verdict(topic, "none", leads[topic], main.table)


def _enough_rows(found: "Findings", unclear: list[str]) -> Verdict:
    size = rows(found.all_rows)
    if unclear:
        lead = f"There are {size}, which leave doubt about the {' and '.join(unclear)}"
        return Verdict("volume", "too few rows", lead, "")
    if len(found.times) < 2:
        return Verdict("volume", "none", f"There are {size}", "")
    sizes = [found.groups[period].all_rows for period in found.times]
    lead = f"No period stands out: each has at least {rows(min(sizes))}"
    return Verdict("volume", "none", lead, "groups")


# Each of these gives the findings on `own` rows, which are the `whole` or a part of it.


def _ranking(own: "Findings", whole: "Findings") -> Iterator[Finding]:
    """The rows of a segment are more alike than all rows, so it is bound to rank them less well."""
    is_segment = own is not whole and own.labels[0] not in whole.times
    if own.tenths and own.result.predictor.inputs and not is_segment:
        yield from (_fall if own.checks.rank_statistic else _narrowing)(own, whole)


def _fall(own: "Findings", whole: "Findings") -> Iterator[Finding]:
    """A statistic against the fit's. Its size is the share lost of the fit's lead over guessing."""
    from scipy.special import ndtri

    assert own.checks.rank_statistic
    name, words, guessing = own.checks.rank_statistic
    if not (known := _fit_evaluation(whole, name)):
        return
    if name not in own.statistics:
        yield Finding(words, "the rows are all of one class", Change(0, math.nan), "statistics")
        return
    now, then = own.statistics[name], known.statistics[name]
    margin = margin_towards(then, now, *own.intervals.get(name, (math.nan, math.nan)))
    # The fit's figure is as unsure as these rows' would be, were they as many as its own.
    fit_rows = known.rows * whole.training_rows / whole.segments.training_rows[0]
    fewer = whole.effective_rows * _mixed(whole.confusion) / (fit_rows * _mixed(known.confusion))
    fit_margin = np.ptp(whole.intervals.get(name, math.nan)) / 2 * math.sqrt(fewer)
    by_chance = math.hypot(margin, fit_margin) * -ndtri(own.chance) / Z
    lead = (then - guessing) or TINY
    change = Change((then - now) / lead, by_chance / abs(lead))
    figures = f"{now:.3f}, against {then:.3f} {FIT_ROWS[known.role]}"
    yield Finding(words, figures, change, "statistics")


def _fit_evaluation(whole: "Findings", name: str) -> Evaluation | None:
    """The fit's largest set of held-out rows, other than these; else its training rows."""
    known = [e for e in whole.result.as_fitted if name in e.statistics and not whole.equals(e)]
    return max(known, key=lambda e: (e.role != "training", e.rows), default=None)


def _mixed(confusion: list[list[float]]) -> float:
    """A row tells less about ranking as one class gets rarer."""
    totals = np.array([sum(row) for row in confusion])
    return float(1 - (totals**2).sum() / totals.sum() ** 2 or TINY) if confusion else 1


def _narrowing(own: "Findings", whole: "Findings") -> Iterator[Finding]:
    """Without a rank statistic, the gap between top and bottom tenths is compared with the
    scores'."""
    assert own.tenths
    now, score = own.tenths.rates(own.chance), own.tenths.score
    top, bottom = slice(1, 1 + END_TENTHS), slice(-END_TENTHS, None)
    top, bottom = (top, bottom)[:: own.checks.direction]
    gap, scored = (float(v[top].mean() - v[bottom].mean()) for v in (now.rate, score))
    margins = np.append((now.high - now.rate)[top], (now.rate - now.low)[bottom])
    unit = max(scored, TINY)
    change = Change((scored - gap) / unit, math.hypot(*margins) / END_TENTHS / unit)
    figures = f"scored {own.checks.show(scored)}, found {own.checks.show(gap)}"
    yield Finding("the gap between the top and bottom three tenths", figures, change, "gains")


def _calibration(own: "Findings", whole: "Findings") -> Iterator[Finding]:
    if not (tenths := own.tenths) or not own.rates:
        return
    show, segments = own.checks.show, own.segments
    for entry in [0, *np.flatnonzero(own.tenth_changes.is_raised[1:]) + 1]:
        figures = f"scored {show(tenths.score[entry])}, found {show(tenths.rate[entry])}"
        subject = f"tenth {entry}" if entry else "the average"
        yield Finding(subject, figures, own.tenth_changes.at(entry), "gains")
    claim = "scored" if segments.has_scores else "in training"
    for place in np.flatnonzero(own.differs[segments.ends]):
        entry = segments.ends[place]
        figures = f"{claim} {show(segments.claims[entry])}, found {show(own.rates.rate[entry])}"
        change = own.segment_changes.at(entry)
        yield Finding(f"{segments.noun} {place + 1}", figures, change, "leaves")
    if own is whole and own.checks.has_priors:
        yield from _class_mix(whole)


def _class_mix(whole: "Findings") -> Iterator[Finding]:
    """Weighting to the priors would hide a change in the mix of classes. So the mix is held to
    the nearer of the priors and the training rows' mix."""
    from scipy.special import ndtri

    checks, target = whole.checks, whole.checks.target
    here = np.array([sum(row) for row in whole.confusion])[: len(target.classes)] / whole.rows
    trained = whole.segments.training_sums[0, : len(here)]
    mixes = np.array([target.priors, trained / trained.sum()])
    usual = mixes[np.abs(mixes - here).sum(axis=1).argmin()]
    unit, z = (usual * (1 - usual)).clip(TINY), -ndtri(whole.chance / 3 / len(here))
    variance = np.maximum(unit, here * (1 - here))
    error = np.sqrt(variance / whole.rows_for_classes + unit / whole.training_rows)
    changes = Change(np.abs(here - usual) / unit, z * error / unit)
    for j in [target.event] if checks.has_event else range(len(here)):
        prior, then = map(checks.show, mixes[:, j])
        figures = f"{checks.show(here[j])}, against {prior} by the priors and {then} in training"
        subject = f"the unweighted share of {quoted(target.labels[j])}"
        yield Finding(subject, figures, changes.at(j), "statistics")


def _drift(own: "Findings", whole: "Findings") -> Iterator[Finding]:
    for name, change in own.shifts.items():
        if name not in own.explained:
            subject = (
                "the mix of scores" if name in (LEAVES, RISK) else whole.result.schema.title(name)
            )
            yield Finding(subject, f"PSI {change.size:.3f}", change, "drift")


def _volume(whole: "Findings") -> Iterator[Finding]:
    """Each period against the median of the others, sized as one term of the stability index."""
    from scipy.special import ndtri

    sizes = {period: whole.groups[period].all_rows for period in whole.times}
    if len(sizes) < 2:
        return
    per_row, z = whole.all_rows / whole.drift.n_rows, -ndtri(whole.chance / len(sizes))
    for period, size in sizes.items():
        usual = float(np.median([n for other, n in sizes.items() if other != period]))
        index = (size / usual - 1) * math.log(size / usual)
        ours, theirs = (own.summary.inputs.clusters for own in (whole, whole.groups[period]))
        design_effect = ours.design_effect_of_share(theirs) if ours and theirs else 1
        # Like the index, this is about the square of a relative difference between two counts.
        change = Change(index, z**2 * 2 * per_row * design_effect / usual)
        figures = f"{count(size)}, where the others have about {usual:,.0f}"
        yield Finding("rows", figures, change, "groups", (period,), f"in {quoted(period)}")
    times = list(whole.times.values())
    if all(time.is_integer() for time in map(float, times)):  # Days skip weekends.
        step = np.diff(times).min()
        for (first, start), (second, end) in pairwise(whole.times.items()):
            if end - start > step:
                subject = f"a gap between {quoted(first)} and {quoted(second)}"
                yield Finding(subject, "no rows", Change(math.inf, 0), "groups")
