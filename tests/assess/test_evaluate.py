"""`Model.evaluate` against independent calculations."""

import json
import warnings
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse, stats
from sklearn import metrics

import splitwood
from splitwood import C45Classifier, C50Classifier, CARTClassifier, SplitwoodError, SplitwoodWarning
from splitwood.assess.findings import TABLES
from splitwood.assess.summary import read_batch, summarise
from splitwood.model.assessment import Assessment
from splitwood.targets import totals
from tests.helpers import plain_tree

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
COSTS = {("bad", "good"): 5}
LENDING = {"lend": {"good": 1, "bad": -3}, "refuse": {"good": 0, "bad": 0}}
KINDS = {
    "tree": plain_tree(max_depth=4, costs=COSTS),
    "priors": plain_tree(max_depth=4, priors={"bad": 0.03, "good": 0.97}, decisions=LENDING),
    "surrogates": CARTClassifier(prune="none"),
    "fractional": C45Classifier(),
    "costed C5.0": C50Classifier(costs=COSTS),
    "ordered rules": C45Classifier(rules=True),
    "rules": C50Classifier(rules=True, costs=COSTS),
    "boosted": C50Classifier(trials=3, costs=COSTS),
    "boosted rules": C50Classifier(trials=2, rules=True),
}


@pytest.fixture(scope="module", params=KINDS)
def model(request, credit):
    X, y = credit
    return KINDS[request.param].fit(X[:700], y[:700]).model_


def assert_same(first, second, names=TABLES):
    for name in names:
        assert_frame_equal(first.table(name), second.table(name), rel_tol=1e-9, abs_tol=1e-9)


@pytest.fixture(scope="module")
def three_leaves():
    """Of 20, 30 and 50 rows, with 15, 9 and 1 events."""
    x = np.repeat([3, 2, 1], [20, 30, 50])
    y = np.repeat(["bad", "good"] * 3, [15, 5, 9, 21, 1, 49])
    X = pl.DataFrame({"x": x})
    return plain_tree(costs=COSTS, decisions=None).fit(X, y).model_, X, y


def test_rank_statistics_match_scipy_and_scikit_learn(model, credit):
    X, y = (part[3000:] for part in credit)
    is_bad, risk = (y == "bad").to_numpy(), model.predict_proba(X)[:, 0]
    found, area = model.evaluate(X, y).statistics, metrics.roc_auc_score(is_bad, risk)
    assert found["ks"] == pytest.approx(stats.ks_2samp(risk[is_bad], risk[~is_bad]).statistic)
    assert (found["auc"], found["gini"]) == pytest.approx((area, 2 * area - 1))
    weight = np.random.default_rng(0).random(len(y))
    area = metrics.roc_auc_score(is_bad, risk, sample_weight=weight)
    assert model.evaluate(X, y, weight).statistics["auc"] == pytest.approx(area)


def test_the_training_rows_are_as_in_training(model, credit):
    checked = model.evaluate(*(part[:700] for part in credit))
    leaves = checked.table("leaves")
    for name in ("rows", "share", "rate"):
        np.testing.assert_allclose(leaves[name], leaves[f"training_{name}"], atol=1e-6)
    assert checked.table("drift")["psi"].max() < 1e-9 and "no test" in checked.notices[0]


def test_batches_add_up_and_counts_are_copies(model, credit, tmp_path):
    X, y = (part[3000:3400] for part in credit)
    weight = np.random.default_rng(0).integers(0, 4, len(y))
    whole = model.evaluate(X, y, weight, by="Records", weight_kind="counts")
    copies = np.random.default_rng(1).permutation(np.repeat(np.arange(len(y)), weight))
    model.save(tmp_path / "model.json")
    result = splitwood.load(tmp_path / "model.json").result
    batches = [
        summarise(result, read_batch(result, X[rows], y[rows]), X["Records"][rows])
        for rows in np.split(copies, [1, 200])
    ]
    assert_same(Assessment(result, reduce(add, batches), by="Records"), whole)


def test_gains_cutoffs_and_leaves_of_a_worked_example(three_leaves):
    model, X, y = three_leaves
    shifted = model.evaluate(X[5:], y[5:])  # 15 rows with 10 events are then riskiest.
    assert shifted.table("gains")["rate"][:3].to_list() == pytest.approx(
        [10 / 15, (5.5 * 10 / 15 + 4 * 0.3) / 9.5, 0.3]
    )
    checked = model.evaluate(X, y)
    assert checked.table("gains")["cumulative_share_of_events"].to_list() == pytest.approx(
        np.array([7.5, 15, 18, 21, 24, 24.2, 24.4, 24.6, 24.8, 25]) / 25
    )
    assert checked.table("leaves")["lift"].to_list() == pytest.approx([0.08, 1.2, 3])
    cutoffs = checked.table("cutoffs")
    assert cutoffs["average_cost"].to_list() == pytest.approx([0.55, 0.31, 0.75])
    curve = metrics.precision_recall_curve(y == "bad", model.predict_proba(X)[:, 0])
    for name, expected in zip(("precision", "recall", "threshold"), curve, strict=True):
        np.testing.assert_allclose(cutoffs[name], expected[:3][::-1])


def test_profit_at_a_cutoff_is_under_the_priors(three_leaves):
    _, X, y = three_leaves
    model = plain_tree(decisions=LENDING, priors={"bad": 0.1, "good": 0.9}).fit(X, y).model_
    checked = model.evaluate(X, y)
    profit = [0.9 * 70 / 75 - 3 * 0.1 * 10 / 25, 0.9 * 49 / 75 - 3 * 0.1 / 25, 0]
    assert checked.table("cutoffs")["average_profit"].to_list() == pytest.approx(profit)
    assert checked.statistics["average_profit"] == pytest.approx(max(profit))
    assert checked.table("gains")["cumulative_rate"][-1] == pytest.approx(0.1)
    leaves = checked.table("leaves")
    assert leaves["rate"][-1] == pytest.approx(0.06 / (0.06 + 0.06))
    assert (leaves["rate_low"] < leaves["rate"]).all() and (
        leaves["rate"] < leaves["rate_high"]
    ).all()


def test_drift_of_a_worked_example():
    x = np.arange(1000.0)
    X = pl.DataFrame({"x": x, "kind": ["a", "b"] * 500})
    model = plain_tree("variance", max_depth=2).fit(X, (x >= 500) * 10 + x % 2).model_
    actual = np.array([4, 6, 8, 10, 12, 12, 12, 12, 12, 12]) / 100
    new = np.repeat(np.arange(10) * 100.0 + 50, (actual * 1000).round().astype(int))
    new[:10], new[-30:] = -1, 5000
    kinds = ["a", "b"] * 450 + ["c"] * 60 + [None] * 40
    drift = model.evaluate(pl.DataFrame({"x": new, "kind": kinds})).table("drift")
    rows = {row["input"]: row for row in drift.to_dicts()}
    assert rows["x"]["psi"] == pytest.approx(((actual - 0.1) * np.log(actual / 0.1)).sum())
    assert (rows["x"]["below_range"], rows["x"]["above_range"]) == (0.01, 0.03)
    assert (rows["kind"]["unseen"], rows["kind"]["missing"]) == pytest.approx((0.06, 0.04))
    shares = np.bincount(model.apply(pl.DataFrame({"x": new, "kind": kinds})))[1:] / 1000
    assert rows["(leaves)"]["psi"] == pytest.approx(((shares - 0.25) * np.log(shares / 0.25)).sum())


@pytest.mark.parametrize("seed", range(12))
def test_bins_count_the_training_rows_and_are_near_deciles(seed):
    rng = np.random.default_rng(seed)
    x = (rng.lognormal(size=500) * 10.0 ** (seed % 4 - 1)).round() * rng.choice([-1, 1])
    y, weight = x * rng.normal(size=500), rng.integers(0, 4, 500) if seed % 3 else np.ones(500)
    x[rng.random(500) < 0.1] = np.nan
    model = plain_tree("variance", max_depth=2).fit(x[:, None], y, weight).model_
    (bins,) = model.result.profile.inputs.values()
    np.testing.assert_allclose(bins.shares, bins.count(x, weight)[:-2] / weight.sum(), atol=1e-12)
    rows = np.repeat(x, weight.astype(int))
    rows = rows[~np.isnan(rows)]
    assert bins.range == (rows.min(), rows.max())
    values = np.unique(rows)[:-1]
    shares = (rows[:, None] <= values).mean(axis=0)
    nearest = [np.abs(shares - tenth / 10).round(9).argmin() for tenth in range(1, 10)]
    assert bins.cuts == np.unique(values[nearest]).tolist()


def test_score_tells_of_other_units_in_a_large_table():
    rng = np.random.default_rng(0)
    model = plain_tree(max_depth=3).fit(*population(rng, 2000)).model_
    X = population(rng, 20_000)[0]
    with warnings.catch_warnings(action="error"):
        model.score(X)
    with pytest.warns(SplitwoodWarning, match="far from training in 'x0' [^,]*$"):
        model.score(X / [100, 1, 1, 1])
    X[1:, 0] = np.nan
    with pytest.warns(SplitwoodWarning, match="^These rows are far"):
        model.score(X)


def test_sparse_and_dense_rows_drift_alike():
    X = sparse.random_array((400, 3), density=0.3, rng=0).toarray()
    y = X.sum(axis=1)
    first, second = (
        plain_tree("variance", max_depth=3)
        .fit(form(X[:200]), y[:200])
        .model_.evaluate(form(X[200:]), y[200:])
        for form in (np.array, sparse.csr_array)
    )
    assert_same(first, second)


def population(rng, n):
    X = rng.normal(size=(n, 4))
    return X, rng.random(n) < 1 / (1 + np.exp(2 - X[:, 0] - X[:, 1] * (X[:, 2] > 0)))


def test_oversampled_training_is_no_drift():
    rng = np.random.default_rng(0)
    X, y = population(rng, 20_000)
    kept = y | (rng.random(len(y)) < 0.05)
    model = (
        plain_tree(max_depth=3, priors={True: y.mean(), False: 1 - y.mean()})
        .fit(X[kept], y[kept])
        .model_
    )
    checked = model.evaluate(*population(rng, 5000))
    assert (
        checked.table("drift")["psi"].max() < 0.05 and not checked.table("leaves")["differs"].any()
    )
    assert model.evaluate(X[kept]).table("drift")["psi"].max() < 1e-9


def test_marks_are_rare_by_chance_and_find_a_change():
    rng, n_marked = np.random.default_rng(0), 0
    for _ in range(40):
        model = plain_tree(max_leaves=10, min_samples_leaf=50).fit(*population(rng, 2000)).model_
        X, y = population(rng, 2000)
        n_marked += model.evaluate(*population(rng, 20_000)).differs.any()
    assert n_marked <= 2
    largest = model.table("leaves").sort("rows")["leaf"][-1]
    changed = y | (model.apply(X) == largest) & (rng.random(len(y)) < 0.15)
    assert model.evaluate(X, changed).table("leaves").filter("differs")["leaf"].to_list() == [
        largest
    ]


def test_intervals_cover_and_rest_on_the_effective_rows():
    rng = np.random.default_rng(0)
    model = plain_tree(max_leaves=8).fit(*population(rng, 2000)).model_
    truth, covered = model.evaluate(*population(rng, 200_000)).statistics, []
    for _ in range(100):
        weight = 1000 * rng.lognormal(size=1500)
        checked = model.evaluate(*population(rng, 1500), weight)
        covered.append([low < truth[n] < high for n, (low, high) in checked.intervals.items()])
    assert checked.intervals.keys() == truth.keys() and np.mean(covered, axis=0).min() >= 0.88
    assert np.mean(covered) < 0.98
    assert checked.rows == pytest.approx(1500)
    assert checked.effective_rows == pytest.approx(weight.sum() ** 2 / (weight**2).sum())
    X, y = population(rng, 300)
    survey = model.evaluate(X, y, np.full(300, 500), weight_kind="relative")
    assert_same(survey, model.evaluate(X, y))


def test_training_rows_are_kept_out_of_held_out_figures():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 4)), rng.random(1000) < 0.5
    model, fresh = plain_tree().fit(X[:500], y[:500]).model_, (X[500:], y[500:])
    with pytest.warns(SplitwoodWarning, match="300 of the 800 test rows are also training rows"):
        mixed = model.evaluate(X[200:], y[200:])
    assert_same(mixed, model.evaluate(*fresh), ["statistics", "leaves", "gains"])
    assert "no test" in model.evaluate(X[:50], y[:50]).notices[0]

    def validated(X_val, y_val):
        return plain_tree(prune="cv").fit(X[:500], y[:500], X_val=X_val, y_val=y_val).model_

    assert validated(X[200:], y[200:]).result.evaluations == validated(*fresh).result.evaluations
    assert "validation" not in validated(X[:500], y[:500]).table("statistics")["data"]


@pytest.mark.parametrize("n_values", [2, 5, 12])
def test_rows_that_agree_by_chance_are_still_a_test(n_values):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, n_values, (1000, 4)), rng.random(1000) < 0.3
    checked = plain_tree(max_depth=3).fit(X[:500], y[:500]).model_.evaluate(X[500:], y[500:])
    assert checked.rows == 500 and not checked.notices


def test_one_leaf_may_score_the_same_on_new_rows():
    X, y = np.arange(200)[:, None], np.arange(200) % 4 == 0
    model = plain_tree(max_depth=0).fit(X[:100], y[:100]).model_
    assert not model.evaluate(X[100:], y[100:]).notices


def test_exposure_as_a_weight_gives_no_false_certainty():
    rng = np.random.default_rng(0)
    X, y, days = rng.normal(size=(200, 2)), rng.gamma(2, size=200), np.full(100, 365)
    weighted, plain = (
        plain_tree("variance", max_depth=0).fit(X[:100], y[:100], weight).model_
        for weight in (days, None)
    )
    bounds = [m.table("leaves").select("mean_low", "mean_high") for m in (weighted, plain)]
    assert_frame_equal(*bounds)
    checked = weighted.evaluate(X[100:], y[100:], days)
    assert checked.intervals["rmse"] == pytest.approx(
        plain.evaluate(X[100:], y[100:]).intervals["rmse"]
    )
    assert weighted.evaluate(X[100:], y[100:], days, weight_kind="counts").effective_rows == 36_500
    constant = plain_tree("variance").fit(X, np.where(X[:, 0] > 0, 0.1, 0.7)).model_
    assert constant.table("leaves").select(pl.col("mean_low") < pl.col("mean")).to_series().all()


def test_a_frequency_table_counts_its_rows():
    X, y, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], [900, 100, 600, 400]
    model = plain_tree().fit(X, y, counts).model_
    wilson = stats.binomtest(100, 1000).proportion_ci(method="wilson")
    assert model.table("leaves").select("rate_low", "rate_high").row(0) == pytest.approx(
        tuple(wilson), abs=0.003
    )
    assert model.evaluate(X, y, [90, 10, 60, 40]).effective_rows == 200


def test_a_number_has_means_and_loses_no_digits(concrete):
    X, y = (part.filter(concrete[0].is_unique()) for part in concrete)
    y = y + 1e9
    model = plain_tree("variance", max_depth=3).fit(X[::2], y[::2]).model_
    X, y = X[1::2], y[1::2]
    checked = model.evaluate(X, y)
    assert checked.statistics["r_squared"] == pytest.approx(metrics.r2_score(y, model.predict(X)))
    means = pl.DataFrame({"leaf": model.apply(X), "y": y}).group_by("leaf").mean().sort("leaf")
    np.testing.assert_allclose(checked.table("leaves")["mean"] - 1e9, means["y"] - 1e9, atol=1e-4)


def test_many_classes_are_ranked_by_confidence(credit):
    X, y = credit[0].drop("Job"), credit[0]["Job"]
    model = plain_tree(max_depth=3).fit(X[:3000], y[:3000]).model_
    checked = model.evaluate(X[3000:], y[3000:])
    correct, leaves = 1 - checked.statistics["misclassification"], checked.table("leaves")
    assert checked.table("gains")["cumulative_rate"][-1] == pytest.approx(correct)
    assert (leaves["rate"] * leaves["share"]).sum() == pytest.approx(correct)


def test_a_ranking_stays_small_however_it_is_divided(monkeypatch):
    monkeypatch.setattr(totals, "MOST_SCORES", 100)
    risk = np.random.default_rng(0).normal(size=5000)

    def ranking(scores):
        return totals.Ranking.of(scores, [np.ones(len(scores))], np.zeros(len(scores), int), 1)

    whole, joined = ranking(risk), reduce(add, map(ranking, np.array_split(risk, 70)))
    assert 40 < len(whole.risk) <= 100
    np.testing.assert_array_equal(whole.sums, joined.sums)
    assert whole.sums.ravel()[::-1].cumsum().tolist() == [
        (risk >= t).sum() for t in whole.risk[::-1]
    ]


def test_dates_are_grouped_by_month(three_leaves):
    model, X, y = three_leaves
    days = np.datetime64("2025-01-20") + np.arange(100)[::-1]
    days[0] = "NaT"
    checked = model.evaluate(X, y, by=days)
    assert list(checked.groups) == ["2025-01", "2025-02", "2025-03", "2025-04", "(missing)"]
    assert checked.table("groups")["rows"].to_list() == [12, 28, 31, 28, 1]
    assert_same(checked.groups["2025-04"], model.evaluate(X[1:29], y[1:29]), ["gains", "drift"])
    for kind in ("groups", "drift", "leaves", "roc"):
        assert checked.plot(kind).axes
    with pytest.raises(SplitwoodError, match="more than 240"):
        model.evaluate(np.ones((300, 1)), by=np.arange(300))


@pytest.mark.parametrize("name", ["tree", "boosted_rules"])
def test_a_version_1_model_gives_what_it_can(name):
    saved = Path(__file__).parents[1] / "api/saved"
    model, X = splitwood.load(saved / f"v1/{name}.json"), splitwood.read_table(saved / "rows.csv")
    checked = model.evaluate(X, model.predict(X))
    assert checked.statistics["misclassification"] == 0 and "fit it again" in str(checked.notices)
    assert ("psi" in checked.table("drift").columns) == (name == "tree")
    assert "Drift" in str(checked)


def test_a_damaged_profile_is_refused(three_leaves, tmp_path):
    path = tmp_path / "model.json"
    three_leaves[0].save(path)
    content = json.loads(path.read_bytes())
    content["profile"]["inputs"]["x"]["shares"].pop()
    path.write_text(json.dumps(content))
    with pytest.raises(SplitwoodError, match="bins of its profile"):
        splitwood.load(path)
