"""What the report and the notebook's summary both open with."""

from typing import Any

from splitwood.assess.findings import Findings
from splitwood.present.findings import verdict_title
from splitwood.present.report.performance import Validated, headline, statistics_grid
from splitwood.present.report.segments import card_section, extremes
from splitwood.present.text import footnote, heading
from splitwood.results.result import Result
from splitwood.wording import count, quoted


def overview(
    result: Result, validated: Validated | None = None, checked: Findings | None = None
) -> dict[str, Any]:
    *terms, size = heading(result)[1:]
    target, is_test = result.target, checked and not checked.repeated
    intervals = (
        validated.intervals if validated else checked.intervals if checked and is_test else {}
    )
    event = (
        ""
        if target.event_label is None
        else quoted(target.labels[target.position(target.event_label)])
    )
    is_drift_only = bool(checked and not checked.summary.tested)
    if checked and is_drift_only:
        terms.append(f"New rows: {count(checked.rows)} without a target, so they show only drift")
    return {
        "target": result.schema.title(target.name),
        "task": f"the chance that it is {event}" if event else target.words.subject,
        "facts": [size, *terms],
        "headline": headline(result, validated, intervals),
        "is_drift_only": is_drift_only,
        "verdicts": {verdict_title(v): v for v in checked.verdicts.values()} if checked else {},
        "segments": (card_section if result.predictor.card else extremes)(result, checked),
        "statistics": statistics_grid(result, intervals),
        "footnote": footnote(result),
        "notices": [*result.notices, *(checked.notices if checked else ())],
    }
