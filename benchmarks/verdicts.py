"""How often the verdicts are green in a calm year, and how often they name a change.

Each run fits the default tree to fresh rows, and evaluates twelve months by month. The truth is
four segments of a quarter of the rows each, or else smooth. Give the number of runs, and any kinds.
"""

import sys
import warnings
from collections import defaultdict

import numpy as np
import polars as pl
from sklearn.base import clone

from splitwood import SplitwoodWarning, TreeClassifier, TreeRegressor, TreeSurvival

RATES = np.array([0.04, 0.1, 0.22, 0.44])
MONTHS = [f"2026-{month:02}" for month in range(1, 13)]
RISING = 2  # The segment whose rate rises by half.


def _event(rng, rate):
    return 1 * (rng.random(len(rate)) < rate)


def _survival(rng, rate):
    ends, lost = rng.exponential(1 / rate), rng.uniform(0, 6, len(rate))
    return {"time": np.minimum(ends, lost), "ended": ends < lost}


KINDS = {
    "event": (TreeClassifier(), _event),
    # The rows are oversampled, in training and in the year; or in training alone.
    "priors": (TreeClassifier(priors={0: 0.95, 1: 0.05}), _event),
    "oversampled": (TreeClassifier(priors={0: 0.8, 1: 0.2}), _event),
    "smooth": (TreeClassifier(), _event),
    "weighted": (TreeClassifier(), _event),
    "classes": (TreeClassifier(), lambda rng, rate: rng.binomial(2, 2 * rate.clip(max=0.48))),
    "count": (TreeRegressor(criterion="poisson"), lambda r, rate: r.poisson(r.gamma(1, rate))),
    "skewed": (TreeRegressor(), lambda rng, rate: rate * rng.lognormal(0, 1.25, len(rate))),
    "cost": (
        TreeRegressor(criterion="tweedie"),
        lambda rng, rate: rng.poisson(rate) * rng.lognormal(7, 1, len(rate)),
    ),
    "survival": (TreeSurvival(), _survival),
}


def auc(rates):
    """Of the four segments, in their order."""
    events, others = rates / rates.sum(), (1 - rates) / (1 - rates).sum()
    return events @ (others.cumsum() - others / 2)


def flattened(fall):
    """The rates drawn towards their mean until the AUC has fallen by so much."""
    return RATES + (RATES.mean() - RATES) * fall / (auc(RATES) - 0.5)


def table(kind, rng, n_rows, is_changed=False, rates=RATES, shift=0):
    a, b, c = rng.normal(size=(3, n_rows))
    a = a + shift * is_changed
    segment = 2 * (a > 0) + (b > 0)
    rate = np.where(is_changed, rates[segment], RATES[segment])
    if kind == "smooth":
        rate = rate / RATES[segment] / (1 + np.exp(1.7 - a - b / 2 - c / 4))
    weight = rng.lognormal(0, 0.7, n_rows) if kind == "weighted" else None
    return pl.DataFrame({"a": a, "b": b, "c": c}), KINDS[kind][1](rng, rate), weight


def fitted(kind, rng, n_rows):
    X, y, weight = table(kind, rng, n_rows * 5 // 2 if kind == "oversampled" else n_rows)
    if kind == "oversampled":
        kept = (y == 1) | (rng.random(len(y)) < 0.25)
        X, y = X.filter(kept), y[kept]
    return clone(KINDS[kind][0]).fit(X, y, weight).model_


def year(model, kind, rng, n_rows, n_changed=0, has_outcomes=True, **change):
    """The verdicts on twelve months of so many rows each, of which the last few are changed."""
    month = np.repeat(np.arange(12), n_rows)
    X, y, weight = table(kind, rng, len(month), month >= 12 - n_changed, **change)
    by = pl.Series("month", MONTHS).gather(month)
    return model.evaluate(X, y if has_outcomes else None, weight, by=by).verdicts


def one_run(kind, rng, n_training=10_000, n_rows=2000, lengths=(1, 3, 12), large=0):
    """Whether the verdicts were right, by case."""
    model = fitted(kind, rng, n_training)

    def is_green(*how, **change):
        return all(own.is_calm for own in year(model, kind, rng, *how, **change).values())

    def named(topic, *how, **change):
        return {f.subject: f for f in year(model, kind, rng, n_rows, *how, **change)[topic].named}

    right = {"calm": is_green(n_rows), "calm, no outcomes": is_green(n_rows, 0, False)}
    for case, has_outcomes in ("input", True), ("input, no outcomes", False):
        found = named("drift", 1, has_outcomes, shift=0.5)
        right[case] = "a" in found and found["a"].groups == (MONTHS[-1],)
    if large:
        right["large, trifles"] = is_green(large, 3, rates=flattened(0.005) * 1.02, shift=0.1)
    if kind == "smooth":
        return right
    middle = pl.DataFrame({"a": [0.7], "b": [-0.7], "c": [0.0]})
    leaf, risen = f"leaf {model.apply(middle)[0]}", RATES * (1 + 0.5 * (np.arange(4) == RISING))
    for n in lengths:
        right[f"leaf, last {n}"] = leaf in named("calibration", n, rates=risen)
        right[f"ranking, last {n}"] = bool(named("ranking", n, rates=flattened(0.05)))
    return right


def shares_right(kind, n_runs, **how):
    right = defaultdict(list)
    for seed in range(n_runs):
        for case, is_right in one_run(kind, np.random.default_rng(seed), **how).items():
            right[case].append(is_right)
    return {case: float(np.mean(own)) for case, own in right.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", SplitwoodWarning)
    for kind in sys.argv[2:] or KINDS:
        found = shares_right(kind, int(sys.argv[1]) if sys.argv[1:] else 100, large=50_000)
        print(kind, *(f"{case} {share:.0%}" for case, share in found.items()), sep="; ", flush=True)
