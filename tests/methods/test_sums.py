"""Sums of small trees, against brute force, other solvers and known truths."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, TweedieRegressor

import splitwood as sw
from splitwood import SplitwoodError, TreeSumClassifier, TreeSumRegressor, TreeSumSurvival
from splitwood.methods.sums import _terms

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


def steps(X):
    return (X[:, :3] >= [50, 30, 70]) @ [1.2, 0.9, -0.9]


def table(seed=0, n=6000):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(100, size=(n, 6)) * 1.0


def interactions(model):
    return [name for name in model.table("card")["input"] if " and " in name]


@pytest.mark.parametrize("n_terms", [1, 9, 70])
def test_the_kernels_equal_dense_algebra(n_terms):
    rng, offsets = np.random.default_rng(n_terms), np.array([0, 3, 8, 10])
    codes = np.column_stack([rng.integers(n, size=200) for n in np.diff(offsets)]).astype("u2")
    admits = np.zeros((11, 128), bool)
    admits[:, :n_terms], admits[10, :n_terms] = rng.random((11, n_terms)) < 0.8, True
    masks = np.packbits(admits, axis=1, bitorder="little").view("<u8").T.copy()
    columns, figures, amounts = np.array([0, 2], "i4"), rng.random((200, 2)), rng.random(n_terms)
    bits = _terms.members(codes, offsets, columns, masks)
    is_in = 1.0 * (admits[codes[:, 0]] & admits[8 + codes[:, 2]])[:, :n_terms]
    assert _terms.scores(bits, amounts) == pytest.approx(is_in @ amounts)
    assert _terms.totals(bits, figures, n_terms) == pytest.approx(is_in.T @ figures)
    overlaps = _terms.overlaps(bits, figures[:, 0].copy(), n_terms)
    assert overlaps == pytest.approx(np.tril(is_in.T @ (is_in * figures[:, :1])))
    in_bin = np.hstack([np.eye(3)[codes[:, 0]], np.eye(2)[codes[:, 2]]])
    found = _terms.histograms(codes, offsets, columns, bits, figures, n_terms)
    assert found == pytest.approx(np.einsum("it,ib,ik->tbk", is_in, in_bin, figures))


def test_bands_by_hand_give_a_ridge_logistic_regression():
    rng, X = table()
    y = rng.random(len(X)) < expit(steps(X) - 2)
    cuts = {0: [25, 50], 1: [30]}
    fitted = TreeSumClassifier(cuts=cuts, max_splits=0).fit(X, y)
    design = np.column_stack([X[:, j] >= cut for j in cuts for cut in cuts[j]])
    twin = LogisticRegression(C=1 / 1.5, tol=1e-9).fit(design, y)
    assert fitted.predict_proba(X) == pytest.approx(twin.predict_proba(design), abs=2e-4)


@pytest.mark.parametrize(("criterion", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_rates_are_those_of_a_generalised_linear_model(criterion, power):
    rng, X = table(n=20_000)
    years, rate = rng.uniform(0.5, 2, len(X)), np.exp(steps(X))
    claims = rng.poisson(rate * years)
    y = [claims, rng.gamma(claims), rng.gamma(3 * years, rate / 3)][int(2 * power - 2)]
    fitted = TreeSumRegressor(criterion=criterion).fit(X, y, exposure=years)
    design = X[:, :3] >= [50, 30, 70]
    twin = TweedieRegressor(power=power, alpha=0, link="log").fit(design, y / years, years)
    assert fitted.predict(X) == pytest.approx(twin.predict(design), rel=0.05)
    assert fitted.predict(X) @ years == pytest.approx(y.sum(), rel=0.01)


def test_hazards_and_curves_are_those_of_the_truth():
    rng, X = table(n=20_000)
    hazard = np.exp(steps(X))
    ends, lost = rng.weibull(2, len(X)) / hazard**0.5, rng.uniform(0, 2, len(X))
    fitted = TreeSumSurvival().fit(X, np.minimum(ends, lost), observed=ends < lost)
    assert np.std(np.log(fitted.predict(X) / hazard)) < 0.05
    true = np.exp(-np.outer(hazard, [0.3**2, 0.8**2]))
    assert np.abs(fitted.predict_survival(X, [0.3, 0.8]) - true).mean() < 0.01


def test_it_recovers_a_true_additive_model():
    found = []
    for rng, X in map(table, range(10)):
        model = TreeSumClassifier().fit(X, rng.random(len(X)) < expit(steps(X) - 2)).model_
        bands = " ".join(model.table("card")["band"])
        assert all(cut in bands for cut in ["x0 < 50", "x1 < 30", "x2 < 70"])
        assert np.std(logit(model.predict_proba(X)[:, 1]) - steps(X)) < 0.2
        found.append((model.n_splits, bool(interactions(model))))
    n_splits, with_interaction = np.mean(found, axis=0)
    assert n_splits < 5 and with_interaction <= 0.2


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_an_interaction_unless_it_is_a_scorecard(seed):
    rng, X = table(seed)
    truth = steps(X) + np.where(X[:, 0] >= 50, 1, -1) * (X[:, 4] >= 50)
    y = rng.normal(truth)
    model = TreeSumRegressor().fit(X, y).model_
    assert interactions(model)[0] == "x0 and x4" and np.std(model.predict(X) - truth) < 0.1
    assert not interactions(TreeSumRegressor(max_depth=1).fit(X, y).model_)


NOISE = {
    "rare event": lambda rng, X: (X, rng.random(len(X)) < 0.03, {}),
    "skewed": lambda rng, X: (X, rng.lognormal(0, 2, len(X)), {}),
    "weighted": lambda rng, X: (
        X,
        rng.normal(size=len(X)),
        {"sample_weight": rng.lognormal(0, 1, len(X))},
    ),
    "copies": lambda rng, X: (X[:150].repeat(5, 0), (rng.random(150) < 0.3).repeat(5), {}),
    "groups": lambda rng, X: (
        X[:30].repeat(25, 0) + rng.random((750, 6)),
        rng.normal(rng.normal(size=30).repeat(25)),
        {"groups": np.arange(30).repeat(25)},
    ),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_gives_no_split(kind):
    def n_splits(seed):
        X, y, more = NOISE[kind](*table(seed, 1000))
        estimator = TreeSumClassifier() if y.dtype == bool else TreeSumRegressor()
        return estimator.fit(X, y, **more).model_.n_splits

    assert sum(n_splits(seed) > 0 for seed in range(25)) <= 5


def test_the_order_of_rows_and_the_threads_change_nothing(credit):
    X, y = credit
    order = np.random.default_rng(0).permutation(len(y))
    fitted = TreeSumClassifier().fit(X, y).model_
    other = TreeSumClassifier(n_jobs=2, random_state=7).fit(X[order], y[order]).model_
    assert fitted.rules() == other.rules()


def test_points_are_the_model(credit, tmp_path):
    model = TreeSumClassifier(max_depth=1, points=(600, 50, 20)).fit(*credit).model_
    X, card = credit[0].head(200), model.table("points")
    scores = model.score(X)
    assert card["points"].dtype == scores["points"].dtype == pl.Int64
    odds = 50 * 2 ** ((scores["points"].to_numpy() - 600) / 20)
    assert scores["probability_bad"].to_numpy() == pytest.approx(1 / (1 + odds))
    assert sum(line.value for line in model.explain(X, 7).reasons) == scores["points"][7]
    assert model.contributions(X).sum_horizontal().to_numpy() == pytest.approx(scores["points"])
    exact = TreeSumClassifier(max_depth=1).fit(*credit).predict_proba(X)[:, 0]
    assert np.abs(logit(exact) + np.log(odds)).max() < 0.2
    model.save(tmp_path / "card.json")
    for again in sw.load(tmp_path / "card.json"), pickle.loads(pickle.dumps(model)):
        assert again.score(X).equals(scores) and str(again) == str(model)


def test_contributions_are_shapley_values_and_reasons_are_the_worst_bands():
    rng, X = table()
    a, b = X[:, 0] >= 50, X[:, 1] >= 50
    model = TreeSumRegressor().fit(X, rng.normal(a + 2.0 * b + 4 * a * b, 0.01)).model_
    found = model.contributions(X)
    assert found["x0"].to_numpy() == pytest.approx((a - 0.5) * (2 + 2 * b), abs=0.08)
    assert found.sum_horizontal().to_numpy() == pytest.approx(model.predict(X))
    reasons = model.score(X, reasons=2).filter(a & b)
    assert set(reasons["reason_1"]) == {"x1 >= 50"} and set(reasons["reason_2"]) == {"x0 >= 50"}
    assert model.score(X, reasons=1).filter(~a & ~b)["reason_1"].is_null().all()


@pytest.mark.parametrize("cuts", [None, {0: [20, 40, 60, 80]}])
@pytest.mark.parametrize("event", ["a", "b"])
def test_monotone_holds_for_every_row(event, cuts):
    rng, X = table()
    score = np.sin(X[:, 0] / 12) + X[:, 0] / 50 * (X[:, 1] > 50) - 1
    y = np.where(rng.random(len(X)) < expit(score), event, "b" if event == "a" else "a")
    fitted = TreeSumClassifier(monotone={0: "increasing"}, event=event, cuts=cuts).fit(X, y)
    grid = [np.c_[np.full(50, x), X[:50, 1:]] for x in range(0, 100, 5)]
    rises = np.diff([fitted.predict_proba(own)[:, "ab".index(event)] for own in grid], axis=0)
    assert rises.min() >= 0 and rises.max() > 0


def test_priors_move_every_row_s_odds_alike(credit):
    X, y = credit
    plain, under = (TreeSumClassifier(priors=p).fit(X, y) for p in (None, {"bad": 0.05}))
    shift = logit(under.predict_proba(X)[:, 0]) - logit(plain.predict_proba(X)[:, 0])
    assert shift == pytest.approx(logit(0.05) - logit((y == "bad").mean()))


def test_groups_of_levels_by_hand_and_new_levels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"job": rng.choice([*"abcd"], 2000, p=[0.1, 0.2, 0.3, 0.4])})
    y = X["job"].map({"a": 0, "b": 2, "c": 5, "d": 7}) + rng.normal(size=2000)
    fitted = TreeSumRegressor(cuts={"job": [["a", "b"], "c"]}).fit(X, y)
    found = fitted.predict(pd.DataFrame({"job": [*"abcd", "new"]}))
    assert found == pytest.approx([4 / 3, 4 / 3, 5, 7, 7], abs=0.1)


@pytest.mark.parametrize("y", [np.zeros(50), np.arange(50.0)])
@pytest.mark.parametrize("criterion", ["variance", "poisson"])
def test_a_constant_target_or_input_gives_the_mean(criterion, y):
    X = np.full((50, 2), [1, np.nan]) if y.any() else np.arange(100.0).reshape(50, 2)
    fitted = TreeSumRegressor(criterion=criterion).fit(X, y)
    assert fitted.predict(X) == pytest.approx(y.mean()) and "0 splits" in str(fitted.model_)


def test_what_a_sum_cannot_do_is_refused_in_one_line(credit):
    X, y = credit
    with pytest.raises(SplitwoodError, match=r"has 5 classes\. Use TreeClassifier"):
        TreeSumClassifier().fit(X, np.arange(len(y)) % 5)
    with pytest.raises(SplitwoodError, match="single tree, not a sum"):
        TreeSumClassifier().fit(X, y).model_.editor(X, y)
    with pytest.raises(SplitwoodError, match="points must be three numbers"):
        TreeSumClassifier(points=(600, 50)).fit(X, y)


def test_new_rows_are_judged_and_reported(credit):
    X, y = credit
    model = TreeSumClassifier().fit(X[:3000], y[:3000]).model_
    found = model.evaluate(X[3000:], y[3000:], by=np.arange(len(y) - 3000) % 2)
    assert found.statistics["auc"] > 0.8 and "Calibration" in str(found)
    assert found.table("leaves").is_empty() and "Income" in found.table("drift")["input"]
    page = found.report()
    assert "The card" in page and "Records = yes" in page and "<h2>Leaves" not in page


def test_bands_by_hand_are_saved_without_gaps_too(credit, tmp_path):
    X, y = credit
    cuts = {"Age": [30, 50], "Records": [["yes"]]}
    model = TreeSumClassifier(max_depth=1, cuts=cuts).fit(X, y).model_
    model.save(tmp_path / "m.json")
    assert sw.load(tmp_path / "m.json").score(X).equals(model.score(X))
    assert all("EXP(" in model.export("sql", dialect=name) for name in ("tsql", "oracle"))


def test_a_few_gaps_score_as_the_largest_band_by_hand():
    rng, X = table()
    y = rng.random(len(X)) < np.where(X[:, 0] < 20, 0.5, 0.05)
    X[np.flatnonzero(~y)[:2], 0] = np.nan
    chance = TreeSumClassifier(cuts={0: [20]}).fit(X, y).predict_proba(X)[:, 1]
    assert chance[np.isnan(X[:, 0])] == pytest.approx(0.05, abs=0.015)


def test_a_rule_against_bands_by_hand_leaves_other_inputs_alone():
    rng, X = table()
    y = rng.random(len(X)) < expit(3 * (X[:, 5] < 50) + steps(X) - 3)
    fitted = TreeSumClassifier(cuts={5: [50]}, monotone={5: "increasing"}).fit(X, y)
    assert {"x0", "x1", "x2"} <= {*fitted.model_.inputs}


def test_a_thin_tail_is_found():
    rng = np.random.default_rng(0)
    X = rng.lognormal(5, 1, (20_000, 1))
    is_top = X[:, 0] > np.quantile(X, 0.995)
    y = rng.random(len(X)) < np.where(is_top, 0.8, 0.03)
    chance = TreeSumClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert chance[is_top].mean() > 0.5 and chance[~is_top].mean() < 0.033


@pytest.mark.parametrize("seed", range(3))
def test_costs_keep_their_total_and_one_huge_claim_hides_nothing(seed):
    rng, X = table(seed, 20_000)
    cost = rng.gamma(rng.poisson(0.05, len(X)), np.where(X[:, 0] < 50, 100, 1500))
    cost[X[:, 0].argmax()] = cost.sum() / 4
    premium = TreeSumRegressor(criterion="tweedie").fit(X, cost).predict(X)
    assert premium.sum() == pytest.approx(cost.sum())
    assert premium[X[:, 0] < 50].mean() == pytest.approx(5, rel=0.4)


def test_cross_validation_counts_the_lines_of_the_card():
    rng, X = table(n=2000)
    found = sw.cross_validate(
        TreeSumRegressor(max_splits=3), X, steps(X) + rng.normal(size=2000), 3
    )
    assert "Size: 7.0 lines on average" in str(found)
