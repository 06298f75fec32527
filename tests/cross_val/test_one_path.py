"""`cross_validate` and `compare` give one figure, whatever the estimator."""

import numpy as np
import pytest
from sklearn import metrics, model_selection
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from splitwood import (
    CARTClassifier,
    CHAIDRegressor,
    TreeClassifier,
    TreeRegressor,
    compare,
    cross_validate,
)

COSTS = {("bad", "good"): 5}


class Stump(TreeClassifier):
    def fit(self, X, y, sample_weight=None, **more):
        self.max_depth = 1
        return super().fit(X, y, sample_weight, **more)


@pytest.fixture(scope="module")
def rows(credit):
    return credit[0].head(900), credit[1].head(900)


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 3))
    return X, (X[:, 0] + rng.normal(size=90) > 0).astype(int), rng.uniform(0.5, 2, 90)


@pytest.mark.parametrize("kind", [CARTClassifier, Stump])
def test_costs_are_counted_with_an_inner_splitter(kind, rows):
    found = cross_validate(kind(costs=COSTS, cv=model_selection.KFold(3)), *rows, 3)
    assert found.metrics.keys() == cross_validate(kind(costs=COSTS, cv=3), *rows, 3).metrics.keys()
    assert found.metrics["average_cost"] == pytest.approx(
        (found.confusion[0, 1] * 5 + found.confusion[1, 0]) / 900
    )


@pytest.mark.parametrize("estimator", [CARTClassifier(cv=model_selection.KFold(3)), Stump()])
def test_both_agree_with_scikit_learn(estimator, rows):
    cv = model_selection.KFold(3, shuffle=True, random_state=1)
    found = cross_validate(estimator, *rows, cv)
    assert compare(*rows, cv, estimators={"it": estimator}).results["it"].metrics == found.metrics
    theirs = model_selection.cross_val_score(
        estimator, rows[0].to_pandas(), rows[1].to_numpy(), cv=cv
    )
    assert found.scores == pytest.approx(theirs)


def test_the_seed_of_compare_deals_the_folds(rows):
    first, second = (
        compare(*rows, 3, estimators={"it": Stump()}, random_state=seed).results["it"].folds[0].test
        for seed in (0, 1)
    )
    assert not np.array_equal(first, second)
    assert np.array_equal(second, cross_validate(Stump(), *rows, 3, random_state=1).folds[0].test)


def test_predictions_keep_their_rows_when_a_fold_is_shuffled(rows):
    (X, y), order = rows, np.random.default_rng(0).permutation(900)
    found = cross_validate(CARTClassifier(prune="none"), X, y, [(order[:600], order[600:])])
    alone = CARTClassifier(prune="none").fit(X[order[:600]], y[order[:600]])
    assert found.predictions[order[600:]].tolist() == alone.predict(X[order[600:]]).tolist()


def test_a_precomputed_kernel(numbers):
    (X, y, _), cv = numbers, model_selection.KFold(3)
    found = cross_validate(SVC(kernel="precomputed"), X @ X.T, y, cv)
    assert found.scores == pytest.approx(cross_validate(SVC(kernel="linear"), X, y, cv).scores)


def test_f1_is_of_the_event(rows):
    found = cross_validate(CARTClassifier(), *rows, 3, scoring="f1")
    test = found.folds[0].test
    f1 = metrics.f1_score(rows[1][test].to_list(), found.predictions[test], pos_label="bad")
    assert found.scores[0] == pytest.approx(f1)


@pytest.mark.parametrize(
    "last", [LogisticRegression(), AdaBoostClassifier(n_estimators=3, random_state=0)]
)
def test_weights_reach_the_end_of_a_pipeline(last, numbers):
    (X, y, weight), cv = numbers, model_selection.KFold(3)
    weight = weight * np.where(y, 9, 1)
    found = cross_validate(make_pipeline(StandardScaler(), last), X, y, cv, sample_weight=weight)
    unweighted = cross_validate(make_pipeline(StandardScaler(), last), X, y, cv)
    assert found.predictions.mean() > unweighted.predictions.mean() + 0.1


def test_methods_without_a_power_compare_with_those_that_have_one(concrete):

    estimators = {"tree": TreeRegressor(max_depth=2), "chaid": CHAIDRegressor()}
    assert {*compare(*concrete, 2, estimators=estimators).table["method"]} == {*estimators}
