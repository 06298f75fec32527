"""How often each printed 95% interval holds the truth, on simulated tables.

The truth is the statistic, on a very large table from the same source, of the model that is fitted
on all the rows. Give the number of runs.
"""

import sys
import warnings
from collections import defaultdict

import numpy as np
from sklearn.base import clone

from splitwood import SplitwoodWarning, TreeClassifier, TreeRegressor, TreeSurvival, cross_validate

ROUNDING = 1e-12  # A model that never predicts the event has an exact error under the priors.


def _survival(rng, signal):
    ends, lost = rng.exponential(np.exp(-signal)), rng.uniform(0, 2, len(signal))
    return {"time": np.minimum(ends, lost), "ended": ends < lost}


def _latent(rng, signal):
    return 2 * signal + rng.logistic(size=len(signal))


KINDS = {
    "event": (TreeClassifier(), lambda rng, s: _latent(rng, s) > 3),
    "priors": (TreeClassifier(priors={0: 0.98, 1: 0.02}), lambda rng, s: 1 * (_latent(rng, s) > 2)),
    "classes": (TreeClassifier(), lambda rng, s: np.digitize(_latent(rng, s), [0, 2])),
    "ordinal": (TreeClassifier(order="auto"), lambda rng, s: np.digitize(_latent(rng, s), [0, 2])),
    "number": (TreeRegressor(), lambda rng, s: rng.normal(s)),
    "skewed": (TreeRegressor(), lambda rng, s: rng.lognormal(s)),
    "count": (TreeRegressor(criterion="poisson"), lambda rng, s: rng.poisson(np.exp(s - 1))),
    "cost": (TreeRegressor(criterion="tweedie"), lambda r, s: r.gamma(r.poisson(np.exp(s - 2)))),
    "survival": (TreeSurvival(), _survival),
}


def table(kind, rng, n_rows, is_weighted=False):
    X = rng.random((n_rows, 3))
    y = KINDS[kind][1](rng, 1.0 * (X[:, 0] > 0.5) + 0.5 * (X[:, 1] > 0.7))
    return X, y, rng.integers(200, 3000, n_rows) if is_weighted else None


def leaves_held(model, X, y):
    """Whether each leaf's printed interval holds its rate in the population."""
    own, true = model.table("leaves"), model.evaluate(X, y).table("leaves")
    name = model.result.target.checks.rate_name
    holds = true[name].is_between(own[f"{name}_low"], own[f"{name}_high"])
    return holds.drop_nulls().to_list()  # A leaf of very few rows has no interval.


def coverage(kind, is_weighted, n_runs, n_rows=1000, n_folds=5):
    """By the source of an interval and its statistic, the share of runs in which it holds."""
    rng, held = np.random.default_rng(0), defaultdict(list)
    estimator, (*population, _) = clone(KINDS[kind][0]), table(kind, rng, 50_000)

    def truth(X, y, weight):
        return estimator.fit(X, y, weight).model_.evaluate(*population).statistics

    def note(source, intervals, true):
        for name, (low, high) in intervals.items():
            held[source, name].append(low - ROUNDING <= true[name] <= high + ROUNDING)

    for _ in range(n_runs):
        rows = table(kind, rng, n_rows, is_weighted)
        true = truth(*rows)
        held["fit", "leaves"] += leaves_held(estimator.model_, *population)
        note(
            "evaluate",
            estimator.model_.evaluate(*table(kind, rng, 400, is_weighted)).intervals,
            true,
        )
        found = cross_validate(estimator, *rows[:2], n_folds, sample_weight=rows[2])
        note("cv", {name: own for name, own in found.intervals.items() if name in true}, true)
    return {key: float(np.mean(own)) for key, own in held.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", SplitwoodWarning)
    for kind in KINDS:
        for is_weighted in False, True:
            found = coverage(kind, is_weighted, int(sys.argv[1]) if sys.argv[1:] else 200)
            short = [f"{' '.join(key)} {own:.0%}" for key, own in found.items() if own < 0.9]
            name = kind + ", weighted" * is_weighted
            print(f"{name}: least {min(found.values()):.0%} of {len(found)}", *short, sep="; ")
