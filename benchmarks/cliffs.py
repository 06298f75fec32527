"""Inputs and options that could be far slower than the default fit, as multiples of its time.

python benchmarks/cliffs.py [WORD...] runs the cases whose names hold one of the words.
"""

import resource
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse
from timing import best_times, half_informative

from splitwood import C45Classifier, CARTClassifier, TreeClassifier, TreeRegressor
from splitwood.cross_val import LeaveOneOut, compare, cross_validate


def table(n_rows=30_000, n_classes=2, gaps=0.0, n_levels=0):
    X, y = half_informative(n_rows, 20, n_classes)
    rng = np.random.default_rng(0)
    X[rng.random(X.shape) < gaps] = np.nan
    if n_levels:
        X[:, 0] = rng.permutation(n_levels)[X[:, 0].argsort().argsort() * n_levels // n_rows]
    return X, y


def fit(estimator, X, y):
    return lambda: estimator.set_params(n_jobs=2).fit(X, y)


def fractional_regression(n_rows):
    X, y = table(n_rows, gaps=0.3)
    return fit(TreeRegressor(missing="fractional"), X, y + np.nansum(X[:, :5], axis=1))


def levels_with_gaps():
    X, y = table(100_000, gaps=0.35)
    levels = dict.fromkeys(range(20), "nominal")
    return fit(C45Classifier(levels=levels), (X // 2).clip(-2, 1), y)


def many_classes():
    X, _ = table(200_000)
    return fit(
        TreeClassifier(), X, (X[:, :3].argsort(axis=0).argsort(axis=0) // 20_000) @ [100, 10, 1]
    )


def wide_and_sparse():
    X = sparse.random_array((5000, 10_000), density=0.005, format="csc", rng=0)
    score = X @ np.random.default_rng(0).normal(size=10_000)
    return fit(TreeClassifier(), X, score > 0)


def leave_one_out():
    X, y = table(300)
    return lambda: cross_validate(TreeClassifier(), X, y, LeaveOneOut(len(y)), n_jobs=2).metrics


def contributions(n_rows):
    X, y = table(n_rows)
    return partial(TreeClassifier().fit(X, y).model_.contributions, X, n_jobs=2)


def comparison():
    X, y = table(7000)
    return lambda: compare(X, y, n_jobs=2).table


NOMINAL = {"levels": {0: "nominal"}}
CASES = {
    "Default, 30,000 x 20": lambda: fit(TreeClassifier(), *table()),
    "C4.5, 40% gaps, 10,000 rows": lambda: fit(C45Classifier(), *table(10_000, gaps=0.4)),
    "C4.5, 40% gaps, 100,000 rows": lambda: fit(C45Classifier(), *table(100_000, gaps=0.4)),
    "C4.5, 35% gaps, 100,000 rows of four levels": levels_with_gaps,
    "Fractional regression, 30% gaps, 12,000 rows": partial(fractional_regression, 12_000),
    "Fractional regression, 30% gaps, 120,000 rows": partial(fractional_regression, 120_000),
    "Contributions, 20,000 rows": partial(contributions, 20_000),
    "Contributions, 200,000 rows": partial(contributions, 200_000),
    "100 classes": lambda: fit(TreeClassifier(), *table(n_classes=100)),
    "1,000 classes, 200,000 rows": many_classes,
    "1,000 levels, 5 classes": lambda: fit(
        TreeClassifier(**NOMINAL), *table(n_classes=5, n_levels=1000)
    ),
    "CART, 16 levels, 5 classes, 3,000 rows": lambda: fit(
        CARTClassifier(**NOMINAL), *table(3000, 5, n_levels=16)
    ),
    "Equal priors": lambda: fit(TreeClassifier(priors="equal"), *table()),
    "Gain ratio": lambda: fit(TreeClassifier(criterion="gain_ratio"), *table()),
    "Up to 4 branches": lambda: fit(TreeClassifier(max_branches=4), *table()),
    "C4.5 rules": lambda: fit(C45Classifier(rules=True), *table()),
    "C4.5 rules, 100,000 rows": lambda: fit(C45Classifier(rules=True), *table(100_000)),
    "Sparse, 5,000 x 10,000": wide_and_sparse,
    "Leave-one-out, 300 rows": leave_one_out,
    "compare, 7,000 rows": comparison,
}


def measure(name):
    warnings.simplefilter("ignore")
    (seconds,) = best_times(CASES[name](), repeats=1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    print("| Work | Time | Times the default fit | Peak memory |\n|---|---|---|---|")
    base = None
    for name in CASES:
        if base and sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        with ProcessPoolExecutor(1) as process:  # So that each has its own peak.
            seconds, megabytes = process.submit(measure, name).result()
        base = base or seconds
        print(
            f"| {name} | {seconds:.2f} s | {seconds / base:.1f} | {megabytes:,.0f} MB |", flush=True
        )
