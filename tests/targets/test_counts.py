"""Counts with exposure; and, since they share a search, rpart's survival trees."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import xlogy
from scipy.stats import chi2
from sklearn.metrics import d2_tweedie_score, mean_poisson_deviance

import splitwood as sw
from splitwood.methods.tree import RegressionTree
from tests.helpers import assert_same_tree, tree_of

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
SETS = ["insurance", "randhie", "solder", "gbsg", "flchain"]
INPUTS = ["age", "region", "dose"]


def counts(**options):
    return sw.TreeRegressor(criterion="poisson", **options)


def cart(second, **options):
    estimator = sw.CARTRegressor if "exposure" in second else sw.CARTSurvival
    return estimator(criterion="poisson", **options)


@pytest.mark.parametrize("name", SETS)
def test_cart_is_rpart(name, recorded):
    X, y, second, rpart = recorded(name)
    model = cart(second, prune="none").fit(X, y, **second).model_
    assert model.n_leaves == rpart["leaves"]
    expected = [[row["cp"], row["nsplit"], row["rel_error"]] for row in rpart["cptable"]]
    np.testing.assert_allclose(model.table("cp").to_numpy(), expected, rtol=1e-9)
    np.testing.assert_allclose(model.predict(X[:200]), rpart["predictions"], rtol=1e-9)
    assert model.table("splits")["worth"][0] == pytest.approx(rpart["root"]["primary"]["improve"])


@pytest.mark.parametrize("name", SETS)
def test_the_cross_validated_error_is_rparts(name, recorded):
    X, y, second, rpart = recorded(name)
    folds = [(rpart["folds"] != k, rpart["folds"] == k) for k in range(10)]
    table = cart(second, cv=folds).fit(X, y, **second).model_.table("cp")
    expected = [[row["xerror"], row["xstd"]] for row in rpart["cptable_folds"]]
    np.testing.assert_allclose(table["xerror", "xstd"].to_numpy(), expected, rtol=1e-9)


def test_stagec_differs_by_one_surrogate_that_rpart_drops(recorded):
    """rpart keeps no nominal surrogate that is wrong on under two rows, as `ploidy` is here."""
    X, y, second, rpart = recorded("stagec")
    model = cart(second, prune="none").fit(X, y, **second).model_
    assert model.n_leaves == rpart["leaves"]
    is_there = (X["grade"] > 2) & (X["age"] > 56) & (X["gleason"].fill_null(0) < 8)
    others = ~is_there.to_numpy()
    np.testing.assert_allclose(model.predict(X)[others], np.array(rpart["predictions"])[others])
    surrogates = model.table("splits").filter(input="ploidy", role="surrogate")
    assert surrogates["agreement"].max() == pytest.approx(46 / 47)


@pytest.mark.parametrize("seed", range(24))
def test_the_cut_is_the_best_of_all(seed):
    rng, n = np.random.default_rng(seed), [12, 60, 400, 1500][seed % 4]
    x, t = rng.integers(0, n // (1 + 9 * (seed % 3 == 0)) + 2, n) * 1.0, rng.uniform(0.01, 3, n)
    y = rng.poisson(t * (1 + (x > n / 3) * seed % 3) * rng.choice([0.3, 20]))
    w, rising = rng.integers(1, 1 + 1 + seed % 2 * 3, n), seed % 5 == 0
    x[rng.random(n) < 0.1 * (seed % 8 > 3)] = np.nan

    def gain(left):
        Y, T = (np.array([(w * v)[left].sum(), (w * v)[~left].sum()]) for v in (y, t))
        is_cut = (left != ~np.isnan(x)).any()
        if min(w[left].sum(), w[~left].sum()) < 3 or (rising and is_cut and np.diff(Y / T) < 0):
            return 0
        return 2 * (xlogy(Y, Y / T).sum() - xlogy(Y.sum(), Y.sum() / T.sum()))

    cuts = np.unique(x[~np.isnan(x)])
    best = max(gain((x <= cut) | (np.isnan(x) & side)) for cut in cuts for side in (False, True))
    options = {
        "prune": "none",
        "max_depth": 1,
        "min_samples_leaf": 3,
        "monotone": {0: 1} if rising else None,
    }
    tree = tree_of(counts(**options).fit(x[:, None], y, w, exposure=t))
    assert tree.splits["gain"][:1].sum() == pytest.approx(best)


@pytest.mark.parametrize("seed", range(6))
def test_each_branch_has_the_least_sum_of_each_arm(seed, monkeypatch):
    """Here the two terms, exposure and events, stand for the weights of two arms."""
    rng, least, usual = np.random.default_rng(seed), 40, RegressionTree.growth
    x, t = rng.integers(0, [20, 1000][seed % 2], 600), rng.uniform(0.1, 1, 600)
    y = rng.poisson(t * np.where(x < np.quantile(x, 0.08), 6, 0.5))

    def growth(self, data):
        own = usual(self, data)
        return replace(own, search=replace(own.search, n_arms=2, min_arm=least))

    def gain(left):
        Y, T = (np.array([v[left].sum(), v[~left].sum()]) for v in (y, t))
        saved = 2 * (xlogy(Y, Y / T).sum() - xlogy(Y.sum(), Y.sum() / T.sum()))
        return saved * (min(*Y, *T) >= least)

    monkeypatch.setattr(RegressionTree, "growth", growth)
    tree = tree_of(counts(prune="none", max_depth=1).fit(x[:, None], y, exposure=t))
    assert tree.splits["gain"][0] == pytest.approx(max(gain(x <= c) for c in np.unique(x)[:-1]))


def policies(seed, n, spread=0.0):
    rng = np.random.default_rng(seed)
    X = pl.DataFrame(
        {
            "age": rng.integers(18, 85, n),
            "area": rng.choice(list("abcdef"), n),
            "power": rng.normal(100, 25, n).round(),
            "noise": rng.normal(size=n),
        }
    )
    factors = [X["age"] < 25, X["area"].is_in(["a", "b"]), X["power"] > 130]
    rate = 0.07 * np.exp(np.log([2, 1.5, 1.6]) @ np.array([f.to_numpy() for f in factors]))
    years = rng.uniform(0.05, 1, n)
    return X, rng.poisson(rate * years * rng.lognormal(0, spread, n)), years


def test_the_default_finds_the_factors_and_keeps_the_total():
    X, claims, years = policies(1, 60_000)
    model = counts().fit(X, claims, exposure=years).model_
    assert set(model.inputs) == {"age", "area", "power"}
    assert model.predict(X) @ years == pytest.approx(claims.sum())
    assert model.subtree(2).predict(X) @ years == pytest.approx(claims.sum())


@pytest.mark.parametrize(("mean", "spread"), [(0.05, 0), (3, 1.2)])
def test_noise_seldom_gives_a_split(mean, spread):
    sizes = []
    for rng in map(np.random.default_rng, range(12)):
        y = rng.poisson(mean * rng.lognormal(0, spread, 1500))
        sizes.append(counts().fit(rng.normal(size=(1500, 4)), y).get_n_leaves())
    assert sizes.count(1) >= 10


def test_the_interval_is_exact_and_widens_for_overdispersion():
    def bounds(y):
        leaves = counts(max_depth=0).fit(np.zeros((len(y), 1)), y).model_.table("leaves")
        return leaves["rate_low", "rate_high"].row(0)

    assert bounds([0, 1] * 20) == pytest.approx(chi2.ppf([0.025, 0.975], [40, 42]) / 2 / 40)
    y = np.random.default_rng(0).negative_binomial(1, 0.1, 5000)
    assert np.ptp(bounds(y)) == pytest.approx(2 * 1.96 * y.std() / 5000**0.5, rel=0.02)


def test_statistics_are_scikit_learns(people):
    train, test = people[:600], people[600:]
    fitted = counts().fit(train[INPUTS], train["claims"], exposure=train["years"])
    y, years = test["claims"].to_numpy(), test["years"].to_numpy()
    rate, found = fitted.predict(test), fitted.model_.evaluate(test, y).statistics
    assert found["poisson_deviance"] == pytest.approx(mean_poisson_deviance(y, rate * years))
    assert found["actual_to_expected"] == pytest.approx(y.sum() / (rate @ years))
    explained = d2_tweedie_score(y / years, rate, sample_weight=years, power=1)
    assert fitted.score(test[INPUTS], y, exposure=years) == pytest.approx(explained)
    np.testing.assert_allclose(fitted.model_.score(test)["expected_count"], rate * years)
    assert fitted.model_.score(test[INPUTS]).columns == ["prediction", "leaf"]


def test_an_exposure_of_one_is_none(people):
    X, y = people[INPUTS], people["claims"]
    assert_same_tree(counts().fit(X, y), counts().fit(X, y, exposure=np.ones(len(y))))


def test_no_events_give_a_rate_of_zero(people):
    for estimator in counts(), sw.CARTRegressor(criterion="poisson"):
        assert not estimator.fit(people[INPUTS], np.zeros(900)).predict(people).any()


@pytest.mark.parametrize(
    ("y", "exposure", "message"),
    [
        ([1, -1, 0], [1, 1, 1], "count 'y' is -1 in row 2"),
        ([1, 1, 0], [1, 1, 0], "exposure 'exposure' is 0 in row 3"),
        ([1, 1, 0], [np.inf, 1, 1], "is inf in row 1"),
        ([1, 1, 0], [1, 1], "3 rows but exposure has 2"),
        ([1, 1, 0], "years", "a value for each row"),
    ],
)
def test_mistakes_are_named(y, exposure, message):
    with pytest.raises(sw.SplitwoodError, match=message):
        counts().fit([[0], [1], [2]], y, exposure=exposure)


def test_an_exposure_is_never_ignored(people):
    X, y, years = people[INPUTS], people["claims"], people["years"]
    with pytest.raises(sw.SplitwoodError, match="criterion='poisson'"):
        sw.TreeRegressor().fit(X, y, exposure=years)
    with pytest.raises(sw.SplitwoodError, match="need their 'years'"):
        counts().fit(X, y, exposure=years).score(X, y)


def test_the_command_says_how_to_fit_a_count(cli, people):
    people.with_columns(pl.col("claims").clip(0, 9), rating=pl.col("age") % 5).write_csv("p.csv")
    hint = cli("fit p.csv --target claims --max-depth 1").err.splitlines()[0]
    assert "--criterion poisson" in hint and "--exposure" in hint
    assert "(counts)" in cli("fit p.csv --target claims --criterion poisson --max-depth 1").out
    assert "poisson" not in cli("fit p.csv --target rating --max-depth 1").err


@pytest.mark.parametrize("criterion", ["poisson", "variance", "gini"])
def test_cart_stops_growing_only_where_pruning_would_undo_it(criterion):
    estimator = sw.CARTClassifier if criterion == "gini" else sw.CARTRegressor
    for rng in map(np.random.default_rng, range(8)):
        X = rng.normal(size=(400, 3))
        y = rng.poisson(rng.choice([0.2, 1, 5]) * np.exp(np.sign(X[:, 0] * X[:, 1]) / 2))
        y = y > y.mean() if criterion == "gini" else y
        options = {"criterion": criterion, "prune": "none", "cp": rng.uniform(0.005, 0.05)}
        # A limit on the leaves turns the early stop off.
        assert_same_tree(*(estimator(max_leaves=n, **options).fit(X, y) for n in (None, 400)))


def test_the_editor_takes_the_exposure_of_validation_rows(people):
    X, y, years = people[["age", "region"]], people["claims"], people["years"]
    model = sw.TreeRegressor(criterion="poisson").fit(X[:600], y[:600], exposure=years[:600]).model_
    given = {"exposure": years[:600], "X_val": X[600:], "y_val": y[600:]}
    editor = model.editor(X[:600], y[:600], **given, exposure_val=years[600:])
    found = editor.model.result.evaluations[-1]
    expected = model.evaluate(X[600:], y[600:], exposure=years[600:]).statistics
    assert found.rows == 300
    assert found.statistics["actual_to_expected"] == pytest.approx(expected["actual_to_expected"])
    with pytest.raises(sw.SplitwoodError, match="exposure_val="):
        model.editor(X[:600], y[:600], **given)


def test_a_few_very_early_events_get_no_huge_hazard():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(700, 8))
        time = rng.exponential(np.exp(-0.5 * (X[:, 0] > 0) - 0.3 * X[:, 1]))
        lost = rng.exponential(1, 700)
        tree = sw.TreeSurvival(prune="evidence")
        assert tree.fit(X, np.minimum(time, lost), observed=time <= lost).predict(X).max() < 10


def test_evidence_counts_one_more_event_in_each_branch():
    x, y = np.repeat([0, 1], [90, 10]), np.repeat([0, 1, 1], [81, 9, 10])
    model = counts(prune="evidence").fit(x[:, None] + np.zeros((100, 1)), y).model_
    events, expected = np.array([9, 10]), 0.19 * np.array([90, 10])
    ratio = (events + 1) / (expected + 1)
    evidence = (events * np.log(ratio) - expected * (ratio - 1)).sum()
    assert model.table("splits")["evidence"][0] == pytest.approx(evidence)
