"""What the report leads with, how it is moved about in, and how it prints."""

import json
import re
from itertools import pairwise

import numpy as np
import polars as pl
import pypdfium2
import pytest

from splitwood import C50Classifier, CARTClassifier, Model, TreeClassifier, TreeRegressor
from splitwood.columns.column import Column
from splitwood.data.schema import Schema
from splitwood.present.brief import brief_clauses, brief_condition
from splitwood.present.plots import svg_text
from splitwood.present.report.page import TREE_SCRIPTS, TREE_STYLE
from splitwood.present.report.segments import extremes
from splitwood.present.report.templates import asset
from splitwood.present.report.views import views_of
from splitwood.targets import Interval
from splitwood.trees.conditions import Condition, Missing
from tests.helpers import plain_tree

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning"),
    pytest.mark.usefixtures("no_plots"),
]
BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def checked(credit):
    X, y = credit
    model = plain_tree(max_leaves=60, min_samples_leaf=10).fit(X[:3000], y[:3000]).model_
    return model.evaluate(X[3000:], y[3000:])


def cells(page, selector):
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.eval_on_selector_all(f"{selector} tbody tr", read)


def all_in_frame(page, selector):
    (frame,) = page.eval_on_selector_all(".viewport", BOXES)
    boxes = page.eval_on_selector_all(selector, BOXES)
    return bool(boxes) and all(
        frame[low] <= box[low] and box[high] <= frame[high]
        for box in boxes
        for low, high in (("left", "right"), ("top", "bottom"))
    )


def middle(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_first_screen_has_the_ranking_and_both_ends(opened, checked):
    leaves = checked.table("leaves").filter(pl.col("training_rows") >= 30).sort("training_rate")
    with opened(checked.report()) as page:
        assert "area under the ROC" in page.locator(".figures li").first.inner_text()
        assert "predicted correctly" not in page.inner_text("#headline")
        rows = cells(page, "#segments")
        assert float(rows[0][3][:-1]) >= round(100 * leaves["training_rate"][-1], 1)
        assert rows[3][0] == "All rows" and rows[3][5] == f"{checked.rates.rate[0]:.1%}"
        assert float(rows[-1][3][:-1]) <= round(100 * leaves["training_rate"][0], 1)
        assert min(int(row[2].split()[0].replace(",", "")) for row in rows) >= 30
        assert page.eval_on_selector_all("#segments", BOXES)[0]["bottom"] < 900
        assert [len(cells(page, part)) > 5 for part in ("#gains", "#cutoffs", "#drift")] == [1] * 3
        assert re.search(r"Training 3,000.*Test 1,454", page.inner_text(".node"), re.DOTALL)


def test_a_segment_may_be_several_small_leaves():
    x = np.arange(100)
    model = plain_tree("variance").fit(x[:, None], np.where(x < 60, 0, 100 + x // 10)).model_
    (_, numbers, size, *_), *_ = extremes(model.result).grid.rows
    assert (numbers, size) == ("2 to 5", "40 (40.0%)")


def test_verdicts_link_to_findings_that_are_marked_and_in_view(opened):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"x": rng.integers(30, size=18_000), "month": np.arange(18_000) % 3})
    y = rng.random(len(X)) < 0.1 + X["x"].to_numpy() / 100
    model = plain_tree().fit(X[:9000, ["x"]], y[:9000]).model_
    X, y = X[9000:], y[9000:] | (X["x"][9000:] == 29).to_numpy()
    X = X.with_columns(x=pl.when(month=2).then(pl.col("x") // 2).otherwise("x"))
    checked = model.evaluate(X, y, by="month")
    with opened(checked.report()) as page:
        for verdict in checked.verdicts.values():
            assert verdict.text in page.inner_text("#verdict")
        for link in page.locator("a[href^='#']").all():
            assert page.locator(link.get_attribute("href")).count() == 1
        page.locator("#verdict").get_by_role("link", name="leaf 30").click()
        assert page.url.endswith("#listing-section")
        assert page.locator("#listing tr.differs td:first-child").last.inner_text() == "30"
        page.locator("#verdict").get_by_role("link", name="x in 2").click()
        assert page.url.endswith("#drift_by_group")
        shifted = page.locator("#drift_by_group tr:last-child a.large").first
        assert shifted.evaluate("own => getComputedStyle(own).backgroundColor").startswith("rgb(")
        assert page.locator("#drift_by_group a").count() == 2  # The input and the leaves.
        assert page.locator("#cutoffs .scroller").evaluate("s => s.scrollWidth <= s.clientWidth")


def test_rules_show_both_ends_and_costs_lead(opened, credit):
    model = C50Classifier(rules=True, costs={("bad", "good"): 5}).fit(*credit).model_
    with opened(model.report()) as page:
        assert "average cost" in page.locator(".figures li").first.inner_text()
        rates = [float(row[3][:-1]) for row in cells(page, "#segments")]
        assert rates == sorted(rates, reverse=True) and rates[0] > 50 and rates[-1] < 20


def test_priors_payoffs_and_long_decisions_are_shown_whole(opened, credit):
    payoffs = {
        "approve_without_review": {"bad": -1500, "good": 100},
        "refer_to_an_underwriter": {"bad": 0, "good": 0},
    }
    estimator = plain_tree(max_depth=2, priors={"bad": 0.05, "good": 0.95}, decisions=payoffs)
    model = estimator.fit(*credit).model_
    with opened(model.report()) as page:
        assert "Priors: 5% for bad, 95% for good" in page.inner_text("header")
        assert cells(page, "#payoffs") == [
            ["approve_without_review", "-1,500", "100"],
            ["refer_to_an_underwriter", "0", "0"],
        ]
        fits = "all => all.every(e => e.scrollWidth <= e.clientWidth + 1)"
        assert page.eval_on_selector_all(".node:not([aria-expanded]), .node .verdict", fits)
        assert all(name in page.inner_text(".viewport") for name in payoffs)
    assert all(name in svg_text(model.plot("tree")) for name in payoffs)


def test_rules_are_shortened_only_at_whole_conditions():
    levels = tuple("ABCDEFGHIJKLMNOPQRST")
    columns = [
        Column("kind", "nominal", "text", levels),
        Column("grade", "ordinal", "text", levels),
    ]
    schema = Schema((*columns, Column("area", "interval", "number")), Interval("y"))
    most = Condition(0, Missing.YES, frozenset(range(2, 20)))
    assert brief_condition(most, schema) == "kind in {all but A, B} or missing"
    assert brief_condition(Condition(1, levels=most.levels), schema) == "grade is from C to T"
    rule = [
        Condition(0, levels=frozenset(range(9))),
        Condition(2, high=453.125, includes_high=False),
    ]
    assert brief_clauses(rule, schema, 2) == ["kind in {A, B, … 7 more}", "area < 453.125"]
    assert brief_clauses(rule, schema, 2, 30) == ["kind in {A, B, … 7 more}", "1 more condition"]


def test_print_repeats_headings_and_keeps_the_whole_tree_legible(opened, checked):
    with opened(checked.report()) as page:
        page.get_by_role("button", name="Unfold all").click()
        document = pypdfium2.PdfDocument(page.pdf(format="A4"))
    pages = [sheet.get_textpage() for sheet in document]
    texts = [" ".join(own.get_text_range().split()) for own in pages]
    assert sum("Node Branch" in text for text in texts) >= 2
    assert sum("Leaf Prediction" in text for text in texts) >= 2
    assert {int(n) for n in re.findall(r"(\d+) → ", " ".join(texts))} == set(range(1, 61))
    heights = [
        np.ptp(own.get_charbox(i, loose=True)[1::2])
        for own in pages
        for i in range(0, own.count_chars(), 3)
        if own.get_text_range(i, 1).isdigit()
    ]
    assert min(heights) >= 7


def test_the_worst_large_leaf_is_found_by_a_filter(opened, credit):
    model = plain_tree().fit(*credit).model_
    leaves = model.table("leaves").with_columns(rate=pl.col("count_bad") / pl.col("rows"))
    ordered = leaves.sort("rate", "rows", "leaf", descending=[True, True, False])
    with opened(model.report()) as page:
        page.locator("#listing").get_by_role("button", name="Rate of bad").click()
        assert [int(row[0]) for row in cells(page, "#listing")] == ordered["leaf"][:20].to_list()
        page.click("#show-more")
        scroller = page.locator("#listing-section .scroller")
        scroller.evaluate("own => own.scrollTop = 2000")
        assert page.locator("#listing thead").bounding_box()["y"] == pytest.approx(
            scroller.bounding_box()["y"], abs=1
        )
        page.fill("#least-rows", "10")
        page.select_option("#tested-input", label="Job")
        wanted = ordered.filter(pl.col("rows") >= 10, pl.col("rule").str.contains("Job"))
        assert [int(row[0]) for row in cells(page, "#listing")] == wanted["leaf"].to_list()[:100]


def test_trials_share_one_event_and_survive_going_back(opened, credit):
    X, y = credit
    model = C50Classifier(trials=4, early_stopping=False).fit(X[:600], y[:600]).model_
    assert {view["title"] for view in views_of(model.result)} == {"Rate of bad"}
    majority = plain_tree(max_depth=1, event="good").fit(X, y).model_
    assert views_of(majority.result)[0]["nodes"][0]["sets"][0]["rate"] == "71.8%"
    with opened(model.report(), visits=2) as page:
        page.select_option("#trial", "4")
        fourth = cells(page, "#listing")
        page.goto("about:blank")
        page.go_back()
        page.wait_for_selector("#notes:has-text('reweighted')")
        assert page.input_value("#trial") == "4" and cells(page, "#listing") == fourth


@pytest.mark.parametrize("width", [1400, 390])
def test_what_is_opened_or_sought_stays_in_view(opened, checked, width):
    with opened(checked.report(), width) as page:
        for _ in range(3):
            folded = page.locator('[aria-expanded="false"]').last
            level = int(folded.get_attribute("aria-level"))
            folded.locator(".fold").click()
            assert all_in_frame(page, f':focus, :focus + [aria-level="{level + 1}"]')
        page.get_by_label("Show leaf 17 in the tree").click()
        for _ in range(2):
            assert all_in_frame(page, "[aria-selected]")
            page.get_by_label("Zoom in").click()
        page.get_by_role("button", name="Unfold all").click()
        page.get_by_role("button", name="Fit").click()
        assert all_in_frame(page, ".node")
        boxes = sorted(
            (b["x"], b["top"], b["bottom"]) for b in page.eval_on_selector_all(".node", BOXES)
        )
        assert all(a[0] < b[0] or a[2] <= b[1] for a, b in pairwise(boxes))


def test_zoom_is_about_the_pointer_and_dragging_pans(opened, checked):
    with opened(checked.report()) as page:
        page.locator(".viewport").scroll_into_view_if_needed()
        node = page.get_by_role("treeitem").nth(1)
        start, width = middle(node), node.bounding_box()["width"]
        page.mouse.move(*start)
        page.keyboard.down("Control")
        page.mouse.wheel(0, -300)
        page.keyboard.up("Control")
        page.wait_for_selector(".canvas:not([style*='scale(0.'])")
        assert node.bounding_box()["width"] > 1.5 * width
        np.testing.assert_allclose(middle(node), start, atol=3)
        page.mouse.down()
        page.mouse.move(*start + np.array([90, -60]), steps=3)
        page.mouse.up()
        np.testing.assert_allclose(middle(node) - start, [90, -60], atol=3)
        assert node.get_attribute("aria-selected") is None


def test_a_rare_event_and_numeric_classes_are_spelt_out(opened):
    rows = np.arange(20_000)
    X, y = pl.DataFrame({"x": rows // 100}), pl.Series("BAD", (rows < 70).astype(int))
    model = CARTClassifier(prune="none").fit(X, y).model_
    assert "BAD = 1: 0.35%" in svg_text(model.plot("tree"))
    with opened(model.report()) as page:
        assert re.search(r"BAD = 1:\s+0.35%", page.inner_text(".node"))


def test_raw_and_smoothed_figures_are_both_named(opened, concrete):
    model = TreeRegressor(max_depth=2, smoothing=200, prune="none").fit(*concrete).model_
    leaf = model.table("leaves").row(0, named=True)
    raw, smoothed = f"{leaf['mean']:.2f}", f"{leaf['prediction']:.2f}"
    assert raw != smoothed
    picture = svg_text(model.plot("tree"))
    assert f"observed {raw}" in picture and f"{smoothed}<" in picture
    with opened(model.report()) as page:
        page.get_by_label("Show leaf 1 in the tree").click()
        details = page.inner_text(".details")
        assert f"Score: {smoothed}" in details and f"Mean\t{raw}" in details


def test_no_figure_lies_off_a_narrow_screen(opened, checked):
    with opened(checked.report(), width=390) as page:
        boxes = page.eval_on_selector_all("#segments td, #listing td, .finding td", BOXES)
        assert max(box["right"] for box in boxes) <= 390
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_rows_without_a_target_give_a_report_of_drift(opened, credit):
    X, y = credit
    model = TreeClassifier(criterion="gini", max_depth=3, prune="none").fit(X, y).model_
    with opened(model.evaluate(X.with_columns(pl.col("Seniority") * 12)).report()) as page:
        assert "Seniority" in page.inner_text("#verdict") and not page.locator("#gains").count()
        assert "New 4,454" in page.inner_text(".node")


def test_a_report_of_drift_says_which_figures_are_the_fits(opened, checked, credit):
    with opened(Model(checked.tested_result).evaluate(credit[0][:500]).report()) as page:
        assert page.locator("main > *").first.get_attribute("id") == "verdict"
        for section in "#headline", "#performance":
            assert "when it was fitted" in page.inner_text(f"{section} h2")
        assert re.search(r"Training 3,000.*New 500", page.inner_text(".node"), re.DOTALL)
        for section in "#segments", "#listing", "#tree":
            text = page.inner_text(section)
            assert "Training rows" in text and "New rows" in text and "Test" not in text


def as_json(view):
    return json.loads(json.dumps(view))


def test_the_tree_view_stands_alone_and_takes_new_data(opened, credit):
    model = plain_tree(max_depth=4).fit(*credit).model_
    script = "\n".join(map(asset, TREE_SCRIPTS))
    head = f"<meta charset=utf-8><style>{asset(TREE_STYLE)}</style>"
    with opened(f"{head}<main></main><script>{script}</script>") as page:
        page.evaluate(
            """view => {
                const onSelect = (node, panel) => panel.append(`Chosen: ${node.id}`);
                window.tree = new TreeView(document.querySelector("main"), { onSelect });
                tree.show(view);
            }""",
            as_json(views_of(model.result)[0]),
        )
        page.get_by_role("button", name="Unfold all").click()
        page.locator('[title^="Node 5:"]').click()
        pruned = model.prune(2)
        page.evaluate(
            "view => tree.show(view, { keep: true })", as_json(views_of(pruned.result)[0])
        )
        assert page.locator(".node").count() == len(pruned.result.tree)
        assert "Chosen: 2" in page.inner_text(".details")
