"""Speed, as ratios against peers that run in turn on the same data.

python benchmarks/speed.py [PART...], where the parts are the keys of PARTS.
"""

import sys
import warnings
from functools import partial

import footprint
import numpy as np
import pandas as pd
from peers import load, r_seconds
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import best_times, half_informative, standard_data

from splitwood import (
    C50Classifier,
    CARTClassifier,
    TreeClassifier,
    TreeRegressor,
    TreeSumClassifier,
)
from splitwood.cross_val import StratifiedKFold, cross_validate

THREADS = 2


def plain(criterion="gini", **options):
    estimator = TreeRegressor if criterion == "variance" else TreeClassifier
    return estimator(criterion=criterion, prune="none", n_jobs=THREADS, **options)


def fit(estimator, X, y):
    return partial(estimator.fit, X, y)


def report(work, ours, against, theirs):
    print(
        f"| {work} | {ours:.3g} s | {against} | {theirs:.3g} s | {theirs / ours:.3g} |", flush=True
    )


def race(work, ours, repeats=3, **peers):
    """A slow peer runs once; the others take turns with us."""
    for name, peer in peers.items():
        (first,) = best_times(peer, repeats=1)
        if first > 2:
            report(work, *best_times(ours, repeats=repeats), name.replace("_", " "), first)
        else:
            our_time, their_time = best_times(ours, peer, repeats=repeats)
            report(work, our_time, name.replace("_", " "), their_time)


def default():
    """A shape without classes has a number as its target."""
    of_classes = (1000, 12, 2), (5000, 24, 2), (20_000, 24, 8), (200_000, 24, 2), (200_000, 24, 10)
    for n_rows, n_columns, k in [*of_classes, (2000, 20, 0), (20_000, 20, 0), (200_000, 20, 0)]:
        if k:
            X, y = half_informative(n_rows, n_columns, k)
            ours, theirs, target = TreeClassifier, DecisionTreeClassifier, f"{k} classes"
        else:
            X, y = make_friedman1(n_rows, n_columns, noise=1, random_state=0)
            ours, theirs, target = TreeRegressor, DecisionTreeRegressor, "a number"
        fits = [fit(ours(n_jobs=THREADS, **own), X, y) for own in ({}, {"prune": "evidence"})]
        times = best_times(*fits, fit(theirs(), X, y), repeats=2 + 30_000 // n_rows)
        work = f"{n_rows:,} x {n_columns}, {target}"
        report(f"Default, {work}", times[0], "sklearn", times[2])
        report(f"No folds, {work}", times[1], "sklearn", times[2])


def sums():
    from lightgbm import LGBMClassifier
    from optbinning import BinningProcess, Scorecard

    for n_rows in 10_000, 200_000:
        X, y = half_informative(n_rows, 24)
        frame = pd.DataFrame(X).add_prefix("x")
        card = Scorecard(BinningProcess(list(frame), n_jobs=THREADS), LogisticRegression())
        boosted = fit(LGBMClassifier(n_jobs=THREADS, verbose=-1), X, y)
        ours = fit(TreeSumClassifier(n_jobs=THREADS), X, y)
        race(f"Sum, {n_rows:,} x 24", ours, 5, LightGBM=boosted, optbinning=fit(card, frame, y))


def few_values():
    from xgboost import XGBClassifier

    X, y = half_informative(200_000, 24)
    X = X.argsort(axis=0).argsort(axis=0) * 30 // len(X) + 0.0
    peer = XGBClassifier(n_estimators=1, max_depth=10, tree_method="hist", n_jobs=THREADS)
    work = "200,000 x 24 of 30 values, depth 10"
    race(work, fit(plain(max_depth=10), X, y), 7, one_XGBoost_tree=fit(peer, X, y))


def standard(n_rows):
    from lightgbm import LGBMClassifier

    X, y = standard_data(n_rows)
    for depth in 10, None:
        leaves = 2**depth if depth else 131_072  # LightGBM's most.
        binned = LGBMClassifier(
            n_estimators=1,
            max_depth=depth or -1,
            num_leaves=leaves,
            n_jobs=THREADS,
            verbose=-1,
        )
        race(
            f"{n_rows:,} x 20, depth {depth or 'unlimited'}",
            fit(plain(max_depth=depth), X, y),
            sklearn=fit(DecisionTreeClassifier(max_depth=depth), X, y),
            one_LightGBM_tree=fit(binned, X, y),
        )


def kinds():
    X, y = standard_data(200_000)
    number = y + X[:, :5].sum(axis=1) + np.random.default_rng(0).normal(size=len(y))
    peer = fit(DecisionTreeRegressor(max_depth=10), X, number)
    race(
        "Regression, 200,000 x 20, depth 10",
        fit(plain("variance", max_depth=10), X, number),
        sklearn=peer,
    )
    gini = fit(plain(max_depth=10), X, y)
    race(
        "Entropy, 200,000 x 20, depth 10", fit(plain("entropy", max_depth=10), X, y), our_gini=gini
    )
    X, y = load("letter")
    X, y = X.to_numpy().astype(float), np.unique(y, return_inverse=True)[1]
    race("Letter, 26 classes", fit(plain(), X, y), 20, sklearn=fit(DecisionTreeClassifier(), X, y))
    X, y = standard_data(1000)
    race("1,000 x 20", fit(plain(), X, y), 20, sklearn=fit(DecisionTreeClassifier(), X, y))
    X, y = half_informative(150, 4)
    race("150 x 4", fit(plain(), X, y), 200, sklearn=fit(DecisionTreeClassifier(), X, y))


def mixed():
    X, y = load("adult")
    text = [name for name in X.columns if not X[name].dtype.is_numeric()]
    one_hot = X.to_dummies(text).to_numpy().astype(np.float32)
    binary, peer = fit(plain(), X, y), fit(DecisionTreeClassifier(), one_hot, y.to_numpy())
    race("Adult, as a frame", binary, 7, sklearn_on_one_hot_columns=peer)
    race("Adult, up to 4 branches", fit(plain(max_branches=4), X, y), our_binary_gini=binary)
    race("Adult, chi-square", fit(plain("chisq"), X, y), our_binary_gini=binary)
    race("Adult, adjusted p-values", fit(plain("prob_chisq"), X, y), our_binary_gini=binary)


def folds():
    X, y = standard_data(100_000)
    cv, peer = StratifiedKFold(y, 10), DecisionTreeClassifier(max_depth=10)
    race(
        "10 folds, 100,000 x 20, depth 10",
        lambda: cross_validate(plain(max_depth=10), X, y, cv).scores,
        sklearn=lambda: cross_val_score(peer, X, y, cv=cv, n_jobs=THREADS),
    )


def scaling():
    tree = plain(max_depth=10)
    base, longer, wider = (
        standard_data(100_000),
        standard_data(1_000_000),
        standard_data(100_000, 200),
    )
    times = best_times(*(fit(tree, *data) for data in (base, longer, wider)))
    print(
        f"From 100,000 x 20: ten times the rows {times[1] / times[0]:.1f} times the time, ", end=""
    )
    print(f"ten times the columns {times[2] / times[0]:.1f}")
    rng = np.random.default_rng(0)
    levels = rng.integers(0, 10_000, 200_000)
    y = np.digitize(rng.normal(size=10_000)[levels] + rng.normal(size=len(levels)), [-0.5, 0.5])
    X = np.column_stack([levels, rng.normal(size=len(levels))])
    many = fit(TreeClassifier(levels={0: "nominal"}, n_jobs=THREADS), X, y)
    wide = fit(TreeClassifier(n_jobs=THREADS), *standard_data(2000, 5000))
    times = best_times(many, wide, repeats=1)
    print(f"Default fits: 10,000 levels {times[0]:.1f} s, 2,000 x 5,000 {times[1]:.1f} s")


def ten_million():
    X, y = standard_data(10_000_000)
    tree = plain(max_depth=10)
    small, large = best_times(fit(tree, X[:1_000_000], y[:1_000_000]), fit(tree, X, y))
    print(f"From 1,000,000 x 20: ten times the rows {large / small:.1f} times the time")


def against_r():
    X, y = load("adult")
    for work, estimator, peer, name in [
        ("C5.0 tree", C50Classifier(), "c50_tree", "R's C50"),
        ("C5.0 rules", C50Classifier(rules=True), "c50_rules", "R's C50"),
        ("C5.0, 10 trials", C50Classifier(trials=10), "c50_boost", "R's C50"),
        ("CART, surrogates, 10 folds, cp 0", CARTClassifier(cp=0), "rpart_full", "rpart"),
        ("CART, surrogates, 10 folds, cp 0.01", CARTClassifier(), "rpart", "rpart"),
        ("the default tree, folds included", TreeClassifier(), "c50_tree", "R's C50 tree"),
    ]:
        ours = fit(estimator.set_params(n_jobs=THREADS), X, y)
        rounds = [(*best_times(ours, repeats=2), r_seconds("adult", peer)) for _ in range(3)]
        our_time, their_time = np.min(rounds, axis=0)
        report(f"Adult, {work}", our_time, name, their_time)


PARTS = {
    "default": default,
    "sums": sums,
    "few_values": few_values,
    "fit": partial(standard, 200_000),
    "million": partial(standard, 1_000_000),
    "kinds": kinds,
    "mixed": mixed,
    "folds": folds,
    "r": against_r,
    "scaling": scaling,
    "ten_million": ten_million,
    "memory": footprint.fitting,
    "streaming": footprint.streaming,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Work | splitwood | Against | Its time | Ratio |\n|---|---|---|---|---|")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
