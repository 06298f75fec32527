import numpy as np
import polars as pl
import pytest
from scipy import stats

import splitwood
from splitwood import CARTClassifier, SplitwoodWarning, TreeClassifier, TreeRegressor, compare
from splitwood.cross_val import cross_validate
from tests.helpers import assert_same_tree, noisy_rows, plain_tree, tree_of


def test_probabilities_are_never_certain_and_counts_stay_raw():
    x = np.arange(30)[:, None]
    tree = TreeClassifier().fit(x, x[:, 0] < 10)
    leaves = tree.model_.table("leaves")
    assert leaves["count_true"].to_list() == [10, 0]
    evidence, cost = 10 * np.log(3) + 20 * np.log(1.5), np.log(29) / 2 + 1
    assert tree.model_.table("splits")["evidence", "cost"].row(0) == pytest.approx((evidence, cost))
    odds = (evidence / cost / tree.model_.result.pruning.scale) ** 1.5
    kept = odds / (odds + 1)
    scores = leaves["probability_true"].to_list()
    assert scores == pytest.approx([1 / 3 + kept * 2 / 3, (1 - kept) / 3])


@pytest.mark.parametrize("estimator", [TreeClassifier, TreeRegressor])
def test_without_pruning_the_tree_is_the_plain_greedy_one(estimator):
    criterion = "gini" if estimator is TreeClassifier else "variance"
    X, y = noisy_rows(0, criterion)
    default, plain = estimator(prune="none").fit(X, y), plain_tree(criterion).fit(X, y)
    assert_same_tree(default, plain)
    np.testing.assert_array_equal(tree_of(default).value, tree_of(plain).value)


def test_noise_gives_one_leaf():
    def leaves(seed):
        rng = np.random.default_rng(seed)
        return (
            TreeClassifier().fit(rng.normal(size=(500, 5)), rng.integers(0, 2, 500)).model_.n_leaves
        )

    assert np.mean([leaves(seed) == 1 for seed in range(30)]) >= 0.9


def test_a_rare_class_is_ranked_though_never_predicted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 4))
    y = rng.random(20_000) < np.where(X[:, 0] > 1, 0.08, 0.01)
    assert cross_validate(TreeClassifier(), X, y, 3).metrics["auc"] > 0.68


@pytest.mark.parametrize("estimator", [TreeClassifier, TreeRegressor])
def test_a_column_of_many_meaningless_levels_does_not_win(estimator):
    rng = np.random.default_rng(0)
    X = pl.DataFrame(
        {"zip": [f"z{i}" for i in rng.integers(0, 700, 2000)], "x": rng.normal(size=2000)}
    )
    y = X["x"].to_numpy() + 2 * rng.normal(size=2000)
    assert estimator().fit(X, y > 0 if estimator is TreeClassifier else y).model_.inputs == ["x"]


def test_intervals_are_wilsons_and_students():
    X, y = np.arange(40)[:, None], noisy_rows(0, "variance", n=40)[1]
    leaves = plain_tree("variance", max_depth=0).fit(X, y).model_.table("leaves")
    assert leaves.select("mean_low", "mean_high").row(0) == pytest.approx(
        stats.ttest_1samp(y, 0).confidence_interval(), rel=1e-12
    )
    leaves = plain_tree(max_depth=0).fit(X, np.arange(40) < 30).model_.table("leaves")
    assert leaves.select("rate_low", "rate_high").row(0) == pytest.approx(
        stats.binomtest(30, 40).proportion_ci(method="wilson")
    )


def test_recurrence_tells_a_firm_split_from_a_toss_up(tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=1000)
    y = x + rng.normal(size=1000) / 2 > 0
    firm = TreeClassifier(cv=10).fit(np.column_stack([x, rng.normal(size=1000)]), y).model_
    assert firm.result.stability.splits[1] >= 9
    assert firm.result.stability.inputs["x0"] == 10
    twins = x[:, None] + rng.normal(size=(1000, 30)) / 5
    assert TreeClassifier(max_depth=1, cv=10).fit(twins, y).model_.result.stability.splits[1] < 9
    firm.save(tmp_path / "m.json")
    assert "10 of 10" in splitwood.load(tmp_path / "m.json").describe()
    assert "10 of 10" in firm.report()


@pytest.mark.parametrize(
    "estimator", [TreeClassifier(), CARTClassifier(), splitwood.C50Classifier(rules=True)], ids=repr
)
def test_an_input_that_gives_the_target_away_is_named(estimator, credit, recwarn):
    X, y = credit
    estimator.fit(X, y)
    assert not recwarn.list
    with pytest.warns(SplitwoodWarning, match="'written_off' alone all but gives the target away"):
        estimator.fit(X.with_columns(written_off=(y == "bad") * X["Amount"]), y)


def test_compare_uses_the_same_folds_and_prefers_the_small(credit):
    X, y = credit[0][:1500], credit[1][:1500]
    found = compare(X, y, 4)
    table = found.table
    assert len(table) == 10
    assert (
        table.filter(method="cart")["error"][0]
        == cross_validate(CARTClassifier(), X, y, 4).metrics["misclassification"]
    )
    assert found.best == table.sort("error")["method"][0]
    assert found.recommended == table.filter(~pl.col("measurably_worse")).sort("size")["method"][0]
    assert len(found.plot().axes[0].lines) == 10


def test_compare_finds_a_stump_measurably_worse(concrete):
    found = compare(
        *concrete, 5, estimators={"stump": TreeRegressor(max_depth=1), "tree": TreeRegressor(cv=3)}
    )
    assert (found.measure, found.recommended) == ("rmse", "tree")
    assert found.table["measurably_worse"].to_list() == [True, False]


def test_a_clean_staircase_is_not_smoothed_away():
    x = np.arange(120)[:, None]
    y = x[:, 0] // 30 * 100.0
    np.testing.assert_allclose(TreeRegressor().fit(x, y).predict(x), y, atol=2)


def test_a_chequerboard_is_found():
    X = np.random.default_rng(2).uniform(-1, 1, (4000, 3))
    y = X[:, 0] * X[:, 1] > 0
    assert TreeClassifier().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.9


def test_a_small_table_without_noise_gets_small_leaves():
    x = np.arange(20.0)[:, None]
    fitted = TreeRegressor().fit(x, x[:, 0] ** 2)
    assert fitted.model_.n_leaves > 4 and fitted.score(x, x[:, 0] ** 2) > 0.95
    assert TreeRegressor(min_samples_leaf=5).fit(x, x[:, 0] ** 2).model_.n_leaves <= 4


@pytest.mark.parametrize("seed", range(3))
def test_a_clear_effect_on_a_skewed_target_is_kept(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (10_000, 5))
    claims = rng.poisson(np.where(X[:, 0] > 0, 0.15, 0.05)) * rng.gamma(2, 500, 10_000)
    assert TreeRegressor().fit(X, claims).model_.inputs == ["x0"]


def test_a_report_does_not_call_known_rows_a_test(credit):
    X, y = credit[0][:900], credit[1][:900]
    model = TreeClassifier().fit(X[:300], y[:300], X_val=X[300:600], y_val=y[300:600]).model_
    assert "given as a test" in model.report(None, X[600:], y[600:])
    for known in slice(300), slice(300, 600):
        with pytest.warns(SplitwoodWarning, match="no test"):
            assert "given as a test" not in model.report(None, X[known], y[known])
