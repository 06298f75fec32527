"""The sum of trees and the scorecard: their accuracy, and what they find in known truths.

Give the names of some parts to run only those.
"""

import sys
import warnings

import numpy as np
import polars as pl
from accuracy import show
from peers import INDEX, RISK, fixed_folds, index, load
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from splitwood import (
    TreeClassifier,
    TreeRegressor,
    TreeSumClassifier,
    TreeSumRegressor,
    cross_validate,
)

CARDS = {"sum": TreeSumClassifier(), "scorecard": TreeSumClassifier(max_depth=1)}


def ranking(estimator, name):
    """The mean AUC of the folds, the mean splits, and the calibration slope."""
    (X, y), found = load(name, RISK), []
    chance, is_event = np.empty(len(y)), (y == "event").to_numpy()
    for train, test in fixed_folds(name, RISK):
        model = estimator.fit(X.filter(train), y.filter(train)).model_
        chance[test] = model.predict_proba(X.filter(test))[:, 0]
        found.append([roc_auc_score(is_event[test], chance[test]), model.n_splits])
    slope = LogisticRegression(C=np.inf).fit(logit(chance)[:, None], is_event).coef_[0, 0]
    return [*np.mean(found, axis=0), slope]


def risk():
    names = [name for name, about in index(RISK).items() if about["task"] != "regression"]
    found = np.array([[ranking(own, name) for own in CARDS.values()] for name in names])
    rows = zip([*names, "mean"], [*found, found.mean(axis=0)], strict=True)
    text = "{:.4f} ({:.1f}), slope {:.2f}".format
    show(["Data", *CARDS], [[name, *(text(*own) for own in row)] for name, row in rows])


def numbers():
    """The share of the variance that is left."""
    names = [name for name, about in INDEX.items() if about["task"] == "regression"]
    found = [
        [
            1 - cross_validate(own, *load(name), fixed_folds(name)).metrics["r_squared"]
            for own in (TreeSumRegressor(max_splits=40), TreeRegressor())
        ]
        for name in names
    ]
    rows = zip([*names, "mean"], [*found, np.mean(found, axis=0)], strict=True)
    show(["Data", "40 splits", "default tree"], [[n, *map("{:.3f}".format, r)] for n, r in rows])


def premiums():
    folder, rows = RISK.parent / "premiums", []
    peers = pl.read_csv(folder / "results/accuracy.csv").filter(peer="lightgbm")
    for name, about in index(folder).items():
        (X, y), exposure = load(name, folder), about["exposure"]
        estimator, folds = TreeSumRegressor(criterion="tweedie"), fixed_folds(name, folder)
        found = cross_validate(estimator, X.drop(exposure), y, folds, exposure=X[exposure])
        theirs = peers.filter(dataset=name)["value"].item()
        rows.append([name, f"{found.metrics['tweedie_deviance']:.2f}", f"{theirs:.2f}"])
    show(["Data", "sum", "LightGBM"], rows)


def _steps(X):
    return (X[:, :4] > [0.5, 0.3, 0.7, 0.5]) @ [1.2, 0.8, -0.8, 0.6]


TRUTHS = {
    "noise": lambda X: np.zeros(len(X)),
    "one weak step": lambda X: 0.6 * (X[:, 0] > 0.5),
    "four steps": _steps,
    "four slopes": lambda X: X[:, :4] @ [2.4, 1.8, -1.2, 1.2] - 1,
    "steps and an interaction": lambda X: _steps(X) + 1.5 * (X[:, 0] > 0.5) * (X[:, 4] > 0.6),
}


def recovered(truth, is_number, seed, n_rows=4000):
    """The splits, whether there is any, whether there is an interaction, and the error."""
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 10))
    score = TRUTHS[truth](X) - 2.5
    if is_number:
        model = TreeSumRegressor().fit(X, rng.normal(score, 2)).model_
        fitted = model.predict(X)
    else:
        model = TreeSumClassifier().fit(X, rng.random(n_rows) < expit(score)).model_
        fitted = logit(model.predict_proba(X)[:, 1])
    has_interaction = any(" and " in (name or "") for name in model.table("card")["input"])
    return model.n_splits, model.n_splits > 0, has_interaction, np.std(fitted - score)


def truths():
    rows = []
    for truth in TRUTHS:
        for is_number in False, True:
            found = np.mean([recovered(truth, is_number, seed) for seed in range(50)], axis=0)
            cells = "{:.1f}|{:.0%}|{:.0%}|{:.2f}".format(*found).split("|")
            rows.append([truth, "a number" if is_number else "an event", *cells])
    show(["Truth", "Target", "Splits", "Any split", "An interaction", "Error"], rows)


def unseen():
    from unseen import CLASSES, EVENTS, NUMBERS, auc, error, r_squared, report

    of_two = {name: CLASSES[name] for name in ("ISLR/OJ", "ISLR/College", "modeldata/cells")}
    for estimator in *CARDS.values(), TreeClassifier():
        report(estimator, auc, EVENTS)
        report(estimator, error, of_two)
    for estimator in TreeSumRegressor(), TreeRegressor():
        report(estimator, r_squared, NUMBERS)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = [risk, numbers, premiums, truths, unseen]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
