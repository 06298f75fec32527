"""Verdicts on simulated rows whose truth is known."""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from splitwood import C50Classifier, Model, TreeClassifier, TreeRegressor, TreeSurvival
from splitwood.assess.periods import times_of
from splitwood.present.findings import cutoffs_section, gains_section
from splitwood.present.report import page
from splitwood.present.report.inputs import options_grid, payoffs_grid
from tests.helpers import plain_tree

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/verdicts.py"))
RATES, MONTHS = SIMULATION["RATES"], SIMULATION["MONTHS"]
LENDING = {"approve": {0: 100, 1: -500}, "decline": {0: 0, 1: 0}}


def table(seed, n_rows, kind="event", **change):
    return SIMULATION["table"](kind, np.random.default_rng(seed), n_rows, **change)[:2]


def half_year(n_changed=0, **change):
    month = np.arange(12_000) // 2000
    return *table(1, 12_000, is_changed=month >= 6 - n_changed, **change), np.array(MONTHS)[month]


def levels(checked):
    return {topic: own.level for topic, own in checked.verdicts.items() if not own.is_calm}


def titles(checked, topic):
    return [finding.title for finding in checked.verdicts[topic].findings]


@pytest.fixture(scope="module")
def model():
    return TreeClassifier().fit(*table(0, 10_000)).model_


def test_a_calm_half_year_has_four_green_verdicts(model):
    X, y, month = half_year()
    checked = model.evaluate(X, y, by=month)
    assert list(checked.verdicts) == ["ranking", "calibration", "drift", "volume"]
    assert not levels(checked) and list(model.evaluate(X).verdicts) == ["drift", "volume"]


def test_drift_names_each_input_and_since_when(model):
    X, _, month = half_year(2, shift=0.7)
    checked = model.evaluate(X.with_columns(b=X["b"] + 0.4 * (month == "2026-03")), by=month)
    assert checked.table("drift").filter(group="(all)")["psi"].max() < 0.1
    assert levels(checked) == {"drift": "large"}
    assert {"a since 2026-05", "b in 2026-03"} < set(titles(checked, "drift"))
    assert re.search(r"\n2026-06 +large 0\.[45]\d\d", str(checked))


def test_a_large_index_in_a_tiny_group_is_not_green(model):
    checked = model.evaluate(table(1, 2000)[0], by=np.where(np.arange(2000) < 12, "few", "many"))
    assert levels(checked)["drift"] == "too few rows"


def test_priors_weight_every_month_alike():
    model = TreeClassifier(priors={0: 0.95, 1: 0.05}).fit(*table(0, 10_000)).model_
    X, y, month = half_year(2, rates=1.6 * RATES)
    checked, odds = model.evaluate(X, y, by=month), y.reshape(6, -1).mean(axis=1)
    odds = odds / (1 - odds) * (0.05 / y.mean()) / (0.95 / (1 - y.mean()))
    assert checked.table("groups")["rate"].to_list() == pytest.approx(odds / (1 + odds))
    assert titles(checked, "calibration")[0] == "the average since 2026-05"
    assert checked.table("gains").filter(group="(all)")["rows"].sum() == pytest.approx(len(y))
    # Weighting hides a rise that runs through the whole file.
    assert "the unweighted share of 1" in titles(model.evaluate(X[8000:], y[8000:]), "calibration")


def test_a_wrong_score_is_found_though_the_training_rate_holds(model):
    tree = model.result.tree
    value = tree.value.copy()
    value[tree.leaves[1]] = 0.823, 0.177  # Its rate is 10%.
    wrong = Model(replace(model.result, predictor=replace(tree, value=value)))
    checked = wrong.evaluate(*table(1, 6000))
    assert checked.table("leaves").filter("differs").select("leaf", "score").rows() == [(2, 0.177)]
    assert checked.table("gains").filter("differs")["decile"].to_list() == [6, 7]
    assert "leaf 2 (scored 17.7%, found " in checked.verdicts["calibration"].text


def test_a_fall_in_auc_on_few_rows_is_raised(model):
    rates = SIMULATION["flattened"](0.11)
    verdict = model.evaluate(*table(1, 600, is_changed=True, rates=rates)).verdicts["ranking"]
    assert verdict.level == "large" and "in the fit's cross-validation" in verdict.text


def test_a_handful_of_rows_is_never_green(model):
    assert levels(model.evaluate(table(1, 40)[0], np.zeros(40)))["ranking"] == "too few rows"
    assert set(levels(model.evaluate(*table(1, 40))).items()) == {
        (topic, "too few rows") for topic in ("ranking", "calibration", "drift", "volume")
    }


def test_no_claims_are_raised_in_a_month_and_not_in_ten_rows():
    model = TreeRegressor(criterion="tweedie").fit(*table(0, 3000, "cost")).model_
    (X, y), month = table(1, 3000, "cost"), np.repeat(MONTHS[:3], 1000)
    checked = model.evaluate(X, y * (month != MONTHS[2]), by=month)
    assert "the average in 2026-03" in titles(checked, "calibration")
    assert levels(model.evaluate(X[:10], np.zeros(10)))["calibration"] == "too few rows"


def test_a_model_of_several_trees_is_judged_by_tenths():
    boosted = C50Classifier(trials=3, early_stopping=False).fit(*table(0, 3000, "smooth")).model_
    X, y = table(1, 3000, "smooth")
    checked = boosted.evaluate(X, 1 - y)
    assert not checked.differs.any() and checked.table("gains")["differs"].any()
    assert levels(checked) == {"ranking": "large", "calibration": "large"}


def test_grouping_by_an_input_raises_no_alarm():
    (X, y), (new, outcomes) = table(0, 10_000), table(1, 6000)
    X, new = (own.with_columns(a=pl.col("a") > 0) for own in (X, new))
    checked = TreeClassifier().fit(X, y).model_.evaluate(new, outcomes, by="a")
    assert not levels(checked)
    assert set(checked.table("drift").filter(group="true")["shift"]) == {"expected"}


def test_what_goes_with_a_grouping_input_raises_no_alarm():
    (X, y), (new, outcomes) = table(0, 10_000), table(1, 6000)
    X, new = (own.with_columns(a=pl.col("a") > 0, b=pl.col("a") + pl.col("b")) for own in (X, new))
    checked = TreeClassifier().fit(X, y).model_.evaluate(new, outcomes, by="a")
    assert checked.table("drift").filter(group="true", input="b")["psi"].item() > 0.25
    assert not levels(checked)


def test_volume_names_a_thin_month_and_a_missing_one(model):
    X, _, month = half_year()
    kept = (month != "2026-02") & (np.arange(len(X)) < 11_000)
    checked = model.evaluate(X.filter(kept), by=month[kept])
    assert titles(checked, "volume") == ["a gap between 2026-01 and 2026-03", "rows in 2026-06"]
    assert not levels(model.evaluate(X, by=np.where(month == "2026-02", "north", "south")))


@pytest.mark.parametrize(
    "labels",
    [
        ["07/2025", "12/2025", "01/2026"],
        ["Jan", "Feb", "Mar", "Apr"],
        ["November", "December", "January"],
        ["Dec-25", "Jan-26", "Feb-26"],
        ["Q4 2025", "Q1 2026"],
        ["2025-9", "2025-10"],
        ["31/12/2025", "01/01/2026"],
        ["M9", "M10"],
    ],
)
def test_periods_are_in_order_of_time(model, labels):
    by = pl.Series("month", sorted(labels) * 2)
    assert list(model.evaluate(table(1, len(by))[0], by=by).groups) == labels


@pytest.mark.parametrize(
    "labels", [["1", "2"], ["10011", "20012"], ["May", "Jim"], ["10-19", "20-29"]]
)
def test_other_labels_are_segments(labels):
    assert times_of(labels, "term_months") is None


@pytest.mark.parametrize(("options", "least"), [({}, 1 / 2), ({"decisions": LENDING}, 1 / 6)])
@pytest.mark.parametrize("event", [0, 1])
def test_cutoffs_mark_the_best_and_the_one_in_use(options, least, event):
    model = plain_tree(max_leaves=80, event=event, **options).fit(*table(0, 3000, "smooth")).model_
    X, y = table(1, 3000, "smooth")
    score, checked = model.predict_proba(X)[:, event], model.evaluate(X, y)
    false, true, cuts = metrics.roc_curve(y == event, score, drop_intermediate=False)
    errors = [np.mean((score >= cut) != (y == event)) for cut in cuts[1:]]
    is_taken = model.score(X)["decision" if options else "prediction"].to_numpy() == (
        ["approve", "decline"][event] if options else event
    )
    expected = {
        "best KS": cuts[np.argmax(true - false)],
        "best misclassification": cuts[1 + np.argmin(errors)],
        "in use": score[is_taken].min(),
    }
    assert expected["in use"] >= (least if event else 1 - least)
    for note, cut in expected.items():
        marked = checked.table("cutoffs").filter(pl.col("note").str.contains(note))
        assert marked["threshold"].to_list() == [cut]
        assert any(note in row[1] for row in cutoffs_section(checked).grid.rows)


def test_counts_show_exposure_and_events_and_whole_rows():
    X, y = table(0, 2224, "count")
    years = np.random.default_rng(0).uniform(0.5, 1, len(y))
    model = TreeRegressor(criterion="poisson").fit(X[224:], y[224:], exposure=years[224:]).model_
    checked = model.evaluate(X[:224], y[:224], exposure=years[:224])
    for name in ("gains", "leaves"):
        totals = checked.table(name).select("exposure", "events").sum().row(0)
        assert totals == pytest.approx((years[:224].sum(), y[:224].sum()))
    grid = gains_section(checked).grid
    assert grid.header[1:4] == ["Rows", "Exposure", "Events"]
    assert all(row[1].isdigit() for row in grid.rows)


def test_survival_shows_expected_and_actual_events():
    model = TreeSurvival(max_depth=2, prune="none").fit(*table(0, 1000, "survival")).model_
    X, y = table(1, 224, "survival")
    checked = model.evaluate(X, y)
    for name in ("gains", "leaves"):
        own = checked.table(name)
        assert own["events"].sum() == pytest.approx(y["ended"].sum())
        assert (own["events"] / own["expected_events"]).to_list() == pytest.approx(own["hazard"])
    assert gains_section(checked).grid.header[1:4] == ["Rows", "Expected events", "Events"]


def test_rows_are_whole_under_priors():
    model = TreeClassifier(priors={0: 0.95, 1: 0.05}).fit(*table(0, 2000)).model_
    checked = model.evaluate(*table(1, 224))
    for grid in gains_section(checked).grid, cutoffs_section(checked).grid:
        assert {row[grid.header.index("Rows")].isdigit() for row in grid.rows} == {True}


def test_the_report_has_the_payoffs_and_only_the_options_that_applied():
    result = TreeClassifier(decisions=LENDING).fit(*table(0, 500)).model_.result
    assert payoffs_grid(result).rows == [["approve", "100", "-500"], ["decline", "0", "0"]]
    names = {name for name, _ in options_grid(result).rows}
    assert {"prune", "decision_type"} <= names
    assert not names & {"alpha", "p_adjust", "confidence", "raise_subtrees", "lift_depth"}
    tested = TreeClassifier(criterion="prob_chisq", prune="none").fit(*table(0, 500)).model_.result
    names = {name for name, _ in options_grid(tested).rows}
    assert "alpha" in names and not names & {"cv", "assess", "decision_type"}


def test_priors_and_payoffs_are_printed_in_words():
    text = str(
        TreeClassifier(priors={0: 0.95, 1: 0.05}, decisions=LENDING).fit(*table(0, 500)).model_
    )
    assert "Priors: 95% for 0, 5% for 1" in text
    assert "The profit of approve: 100 for 0, -500 for 1" in text


def test_a_report_without_outcomes_leads_with_drift(model, monkeypatch):
    monkeypatch.setattr(page, "pictures_of", lambda *_: {})
    monkeypatch.setattr(page, "findings_pictures", lambda *_: {})
    tested = Model(model.evaluate(*table(1, 500)).tested_result)
    html = tested.evaluate(table(2, 500)[0]).report()
    assert html.index('id="verdict"') < html.index('id="drift"') < html.index('id="headline"')
    assert "From the fit, not the new rows. Test rows." in html


@pytest.mark.parametrize("n_leaves", [10, 30])
def test_the_survival_plot_has_every_row_and_labels_as_observed(n_leaves):
    estimator = TreeSurvival(max_leaves=n_leaves, prune="none", min_samples_leaf=10, smoothing=50)
    model = estimator.fit(*table(0, 1500, "survival")).model_
    leaves = model.table("leaves").with_columns(h=pl.col("events") / pl.col("expected_events"))
    figure = model.plot("survival")
    key = " ".join(text.get_text() for text in figure.axes[0].texts)
    shown = [float(hazard) for hazard in re.findall(r"hazard (\d+\.?\d*)", key)]
    assert len(shown) == min(n_leaves, 12) and shown == sorted(shown)
    assert sum(int(n) for n in re.findall(r"training,\s(\d+)\srows", key)) == 1500
    assert n_leaves > 12 or shown == pytest.approx(leaves["h"].sort().to_list(), rel=0.01)


def test_each_survival_curve_is_that_of_the_leaf_in_its_key():
    estimator = TreeSurvival(max_leaves=10, prune="none", min_samples_leaf=10, smoothing=50)
    X, y = table(0, 1500, "survival")
    model = estimator.fit(X, y).model_
    sheet, axes = model.plot("survival").axes
    numbers = re.findall(r"Leaf (\d+):", " ".join(text.get_text() for text in sheet.texts))
    assert sorted(map(int, numbers)) == list(range(1, 11))
    for number, sample, curve in zip(numbers, sheet.lines, axes.lines, strict=True):
        time, ended = (own[model.apply(X) == int(number)] for own in y.values())
        left = np.prod([1 - 1 / (time >= moment).sum() for moment in time[ended]])
        assert curve.get_ydata()[-1] == pytest.approx(left, abs=1e-4)
        assert sample.get_color() == curve.get_color()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["event", "priors"])
def test_calm_years_are_green_and_lasting_changes_are_named(kind):
    right = SIMULATION["shares_right"](kind, 10, lengths=[6])
    assert min(right.values()) >= 0.9, right


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["weighted", "classes", "count", "skewed", "cost", "survival"])
def test_calm_years_of_any_target_are_green_and_a_reversal_is_not(kind):
    rng = np.random.default_rng(0)
    models = [SIMULATION["fitted"](kind, rng, 10_000) for _ in range(4)]
    years = [SIMULATION["year"](model, kind, rng, 2000) for model in models]
    assert sum(all(verdict.is_calm for verdict in year.values()) for year in years) >= 3
    changed = SIMULATION["year"](models[0], kind, rng, 2000, 3, rates=RATES[::-1])
    assert changed["ranking"].level == changed["calibration"].level == "large"


@pytest.mark.slow
def test_trifles_raise_nothing_however_many_the_rows():
    rng = np.random.default_rng(0)
    model = SIMULATION["fitted"]("event", rng, 200_000)
    year = SIMULATION["year"](model, "event", rng, 50_000, 6, rates=1.03 * RATES, shift=0.1)
    assert all(verdict.is_calm for verdict in year.values())
