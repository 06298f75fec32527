"""Intervals and tests of significance hold under survey weights and on skewed amounts."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from splitwood import (
    CHAIDClassifier,
    CHAIDRegressor,
    TreeClassifier,
    TreeRegressor,
    cross_validate,
    load,
)

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


def test_the_units_of_survey_weights_do_not_change_an_interval():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(size=(2000, 2)), rng.integers(200, 3000, 1000)
    y = X[:, 0] + rng.normal(size=2000) > 1
    model = TreeClassifier().fit(X[:1000], y[:1000]).model_
    whole, parts = (model.evaluate(X[1000:], y[1000:], w).intervals for w in (weight, weight / 7))
    assert whole["auc"] == pytest.approx(parts["auc"]) and np.ptp(whole["auc"]) > 0.04


@pytest.mark.parametrize(
    "estimator",
    [
        CHAIDClassifier(),
        CHAIDRegressor(),
        TreeClassifier(criterion="prob_chisq", prune="none", alpha=0.05, min_samples_leaf=50),
        TreeRegressor(criterion="prob_f", prune="none", alpha=0.05, min_samples_leaf=50),
    ],
    ids=repr,
)
def test_weights_do_not_make_noise_significant(estimator):
    def n_split(weighs):
        found = 0
        for rng in map(np.random.default_rng, range(40)):
            X, y, weight = rng.normal(size=(1000, 4)), rng.integers(2, size=1000), weighs(rng)
            found += estimator.fit(X, y, weight).get_n_leaves() > 1
        return found

    assert n_split(lambda rng: rng.lognormal(0, 1, 1000)) <= n_split(lambda rng: None) + 6


def test_the_interval_of_the_rmse_holds_on_a_skewed_target():
    rng, true_variance = np.random.default_rng(0), (np.e - 1) * np.e
    model = TreeRegressor(max_depth=0).fit(rng.random((2, 1)), [np.exp(0.5)] * 2).model_
    tests = (model.evaluate(rng.random((400, 1)), rng.lognormal(size=400)) for _ in range(150))
    low, high = np.array([found.intervals["rmse"] for found in tests]).T
    assert np.mean((low < true_variance**0.5) & (true_variance**0.5 < high)) >= 0.9


def test_stratified_folds_do_not_make_an_interval_too_narrow():
    """With a constant score, the squared error is fixed by the share of events."""
    rng, held = np.random.default_rng(0), []
    for _ in range(40):
        y = 1 * (rng.random(400) < 0.2)
        constant = TreeClassifier(max_depth=0, prune="none", priors={0: 0.98, 1: 0.02})
        found = cross_validate(constant, rng.random((400, 1)), y, 5)
        low, high = found.intervals["average_squared_error"]
        held.append(low < 0.2 * 0.98**2 + 0.8 * 0.02**2 < high)
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("seed", range(6))
def test_oversampled_noise_with_gaps_gives_one_leaf(seed):
    rng, n = np.random.default_rng(seed), 1500
    measured = np.where(rng.random((n, 2)) < 0.4, np.nan, rng.normal(size=(n, 2)).round(1))
    X, y = np.c_[measured, rng.integers(5, size=n)], rng.random(n) < 0.08
    rows = np.r_[np.flatnonzero(~y), rng.choice(np.flatnonzero(y), (~y).sum())]
    assert TreeClassifier().fit(X[rows], y[rows]).get_n_leaves() == 1
    found = cross_validate(TreeClassifier(), X[rows], y[rows], 5)
    assert found.metrics["auc"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_oversampled_noise_of_few_values_gives_one_leaf(seed):
    rng, n = np.random.default_rng(seed), 600
    X = np.c_[rng.integers(2, size=(n, 3)), rng.integers(40, 80, n), rng.integers(1, 5, n)]
    y = rng.random(n) < 0.1
    rows = np.r_[np.flatnonzero(~y), rng.choice(np.flatnonzero(y), (~y).sum())]
    assert TreeClassifier().fit(X[rows], y[rows]).get_n_leaves() == 1
    found = cross_validate(TreeClassifier(), X[rows], y[rows], 5)
    assert found.metrics["auc"] == pytest.approx(0.5, abs=0.03)


def test_independent_policies_that_share_their_terms_are_all_tested(tmp_path):
    rng, n = np.random.default_rng(0), 12_000
    terms = np.c_[rng.integers(18, 80, n), rng.uniform(0.2, 2, n)]
    terms[::2] = terms[rng.integers(300, size=n // 2)]
    X, years = np.c_[terms, np.log(terms[:, 1])], terms[:, 1]
    claims, old, new = (
        rng.poisson(years * np.where(X[:, 0] < 30, 0.3, 0.1)),
        slice(8000),
        slice(8000, n),
    )
    model = TreeRegressor(criterion="poisson").fit(X[old], claims[old], exposure=years[old]).model_
    model.save(tmp_path / "m.json")
    at_once, later = (
        own.evaluate(X[new], claims[new], exposure=years[new])
        for own in (model, load(tmp_path / "m.json"))
    )
    assert at_once.rows == 4000 and at_once.statistics == pytest.approx(later.statistics)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "is_weighted"),
    [("priors", True), ("number", False), ("skewed", True), ("count", False)],
)
def test_every_printed_interval_holds(kind, is_weighted):
    """A quick form of the benchmark, so it allows for the luck of 25 runs."""
    simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/intervals.py"))
    held = simulation["coverage"](kind, is_weighted, n_runs=25, n_folds=3)
    assert {source for source, _ in held} == {"fit", "cv", "evaluate"}
    assert min(held.values()) >= 0.8 and np.mean([*held.values()]) >= 0.9
