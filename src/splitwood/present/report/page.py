"""The report: one page that needs nothing outside itself."""

from base64 import b64encode
from hashlib import sha256
from importlib.metadata import version

from splitwood.assess.findings import Findings
from splitwood.present.findings import Section, sections
from splitwood.present.policy import grades_grid
from splitwood.present.report.inputs import columns_grid, options_grid, payoffs_grid, stability_grid
from splitwood.present.report.overview import overview
from splitwood.present.report.performance import Validated, folds_grid, with_evidence
from splitwood.present.report.pictures import findings_pictures, pictures_of
from splitwood.present.report.templates import asset, template
from splitwood.results.result import Result
from splitwood.wording import quoted

# The tree view needs only these, so that other pages can take it.
TREE_SCRIPTS = ("elements.js", "nodes.js", "details.js", "viewport.js", "outline.js", "tree.js")
TREE_STYLE = "tree.css"
# The findings that other sections hold.
ANCHORS = {"statistics": "performance", "leaves": "listing-section"}
CURVES = {"gains": "gains", "cutoffs": "roc"}  # The plot that goes beside a finding.


def render_report(
    result: Result, checked: Findings | None = None, validated: Validated | None = None
) -> str:
    """`checked` is of new rows. An outer cross-validation, if given, makes the headline."""
    # Imported here so that a notebook's summary does not load matplotlib.
    from splitwood.present.report.views import views_of

    views = [] if result.predictor.card else views_of(result, checked)
    result = with_evidence(result, checked, validated)
    style = asset("report.css") + asset(TREE_STYLE)
    script = "\n".join(['"use strict";', *map(asset, (*TREE_SCRIPTS, "table.js", "main.js"))])
    script = script if views else ""
    findings = [s for s in sections(checked) if s.name not in ANCHORS] if checked else []
    if not (checked and checked.grades) and (grades := grades_grid(result)).rows:
        findings.insert(0, Section("grades", "Grades", grades, "On the training rows."))
    pictures, beside = pictures_of(result, validated), findings_pictures(checked) if checked else {}
    if checked and result.target.checks.has_event and not (validated or checked.repeated):
        # The curves are then of the same rows and scores as the tables.
        kinds = {s.name: CURVES.get(s.name, "") for s in findings}
        beside |= {name: pictures.pop(kind) for name, kind in kinds.items() if kind in pictures}
    return template("report.html.j2").render(
        **overview(result, validated, checked),
        policy=security_policy(style, script),
        style=style,
        script=script,
        views=views,
        is_honest=bool(result.target.checks.honest_share),
        has_tree=bool(views) and "nodes" in views[0],
        card=pictures.pop("card", None),
        pictures=pictures.values(),
        findings=findings,
        beside=beside,
        version=version("splitwood"),
        folds=validated and folds_grid(validated),
        stability=stability_grid(result),
        columns=columns_grid(result),
        missing_markers=[quoted(marker) for marker in result.schema.missing_markers],
        options=options_grid(result),
        payoffs=payoffs_grid(result),
        anchors=ANCHORS,
    )


def security_policy(style: str, script: str) -> str:
    """Only this style and this script may run, and nothing may be fetched."""
    style_hash, script_hash = (
        b64encode(sha256(text.encode()).digest()).decode() for text in (style, script)
    )
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; "
        f"script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'"
    )
