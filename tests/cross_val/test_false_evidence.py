"""Copies, weights and rare events must not flatter a model."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from splitwood import (
    C50Classifier,
    CARTClassifier,
    SplitwoodError,
    SplitwoodWarning,
    TreeClassifier,
    compare,
)
from splitwood.cross_val import KFold, LeaveOneOut, StratifiedKFold, cross_validate


def noise(copying, seed=0):
    rng = np.random.default_rng(seed)
    n = 1000 if copying == "tripled" else 400
    y = rng.integers(0, 2, n) if copying == "tripled" else (np.arange(n) < 40) * 1
    rows = np.arange(n).repeat(3 if copying == "tripled" else 1 + 8 * y)
    return rng.normal(size=(n, 5))[rows], y[rows]


def rare_event(n=1500):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    return X, np.where(rng.random(n) < np.where(X[:, 0] > 0.5, 0.2, 0.02), "a", "b")


@pytest.mark.parametrize("copying", ["tripled", "oversampled"])
def test_copied_noise_is_chance(copying):
    tables = [noise(copying, seed) for seed in range(4)]
    found = [cross_validate(KNeighborsClassifier(1), *table, 5) for table in tables]
    assert np.mean([one.metrics["auc"] for one in found]) == pytest.approx(0.5, abs=0.05)
    assert "kept with the original" in str(found[0])
    assert np.median([TreeClassifier().fit(*table).model_.n_leaves for table in tables]) <= 3


def test_a_search_within_keeps_copies_together():
    def inner_score(search, X, y):
        return search.best_score_

    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=3)
    X, y = noise("tripled")
    order = np.random.default_rng(0).permutation(len(y))
    assert cross_validate(search, X[order], y[order], 2, scoring=inner_score).scores.max() < 0.6


def test_copied_documents_are_chance():
    rng = np.random.default_rng(0)
    texts = [f"word{i} and word{i + 1000}" for i in range(200)] * 3
    learner = make_pipeline(CountVectorizer(), KNeighborsClassifier(1))
    assert cross_validate(learner, texts, np.tile(rng.integers(0, 2, 200), 3), 3).scores.max() < 0.7


def test_given_folds_that_part_copies_are_named():
    X, y = noise("oversampled")
    with pytest.warns(SplitwoodWarning, match="test 360 rows after training on a copy"):
        cross_validate(KNeighborsClassifier(1), X, y, StratifiedKFold(y, 3))


def test_equal_whole_weights_do_not_narrow_an_interval():
    X, y = rare_event(300)
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    plain, heavy = (cross_validate(stump, X, y, sample_weight=w) for w in (None, np.full(300, 365)))
    assert heavy.intervals["accuracy"] == pytest.approx(plain.intervals["accuracy"])


def test_the_auc_is_the_mean_of_the_folds_unless_they_have_none():
    X, y = rare_event()
    found = cross_validate(DecisionTreeClassifier(max_depth=2), X, y, 4)
    areas = [roc_auc_score(y[f.test] == "a", found.probabilities[f.test, 0]) for f in found.folds]
    assert found.metrics["auc"] == pytest.approx(np.mean(areas))
    assert found.metrics["gini"] == pytest.approx(2 * np.mean(areas) - 1)
    found = cross_validate(KNeighborsClassifier(), X[:50], y[:50], LeaveOneOut(50))
    pooled = roc_auc_score(y[:50] == "a", found.probabilities[:, 0])
    assert found.metrics["auc"] == pytest.approx(pooled)


@pytest.mark.parametrize(("event", "meant"), [(None, "a"), ("b", "b")])
def test_curves_and_scorers_are_about_the_event(event, meant):
    X, y = rare_event(400)
    tree = CARTClassifier(event=event, prune="none", max_depth=3)
    scoring = {"usual": "f1", "named": make_scorer(f1_score, pos_label=meant)}
    found = cross_validate(tree, X, y, 3, scoring=scoring)
    np.testing.assert_array_equal(found.scores["usual"], found.scores["named"])
    np.testing.assert_array_equal(found.roc().pooled, found.roc(meant).pooled)


@pytest.mark.parametrize("metric", [None, "auc", "misclassification"])
def test_compare_never_recommends_chance(metric):
    estimators = {"root": C50Classifier(), "stump": TreeClassifier(prune="none", max_depth=1)}
    found = compare(*rare_event(), 3, estimators=estimators, metric=metric)
    assert (found.measure, found.recommended) == (metric or "log_loss", "stump")
    assert found.table["auc"][0] == 0.5
    assert metric == "misclassification" or found.best == "stump"
    assert "no better than chance: root" in str(found)


@pytest.mark.parametrize(("metric", "cure"), [("logloss", "'log_loss'"), ("rmse", "not apply")])
def test_compare_refuses_a_wrong_metric(metric, cure):
    with pytest.raises(SplitwoodError, match=cure):
        compare(*rare_event(100), 2, estimators={"c50": C50Classifier()}, metric=metric)


@pytest.mark.parametrize("rules", [False, True])
def test_boosting_with_costs_keeps_its_probabilities(credit, rules):
    X, y = credit
    boosted = C50Classifier(trials=10, rules=rules, costs={("bad", "good"): 5})
    bad = boosted.fit(X[::2], y[::2]).predict_proba(X[1::2])[:, 0]
    assert bad.mean() == pytest.approx((y[::2] == "bad").mean(), abs=0.02)


@pytest.mark.parametrize(
    "make", [lambda: KFold(5), lambda: KFold(n_splits=5), lambda: StratifiedKFold(5, shuffle=True)]
)
def test_scikit_learns_way_to_make_a_splitter_is_explained(make):
    with pytest.raises(SplitwoodError, match=r"KFold\((n|labels), k\).*cv=5"):
        make()


@pytest.mark.parametrize(("share", "metric"), [(0.02, None), (0.5, "log_loss")])
def test_priors_weight_the_log_loss_that_ranks_methods(share, metric):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    y = rng.logistic(size=3000) < X.sum(axis=1) - 2
    found = compare(X, y, cv=3, priors={True: share}, metric=metric)
    assert (found.measure, found.best[:3]) == ("log_loss_under_priors", "sum")
    best = found.results[found.best]
    losses = -np.log(best.probabilities[np.arange(3000), y.astype(int)])
    expected = share * losses[y].mean() + (1 - share) * losses[~y].mean()
    assert best.metrics[found.measure] == pytest.approx(expected)
