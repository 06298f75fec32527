"""Exported SQL and Python score as the model does."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import splitwood as sw
from tests.export.engines import ENGINES, WITHOUT_DATES, assert_agrees, hardened, with_gaps
from tests.helpers import plain_tree

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning"),
    pytest.mark.parametrize("engine", ENGINES),
]

COSTS = {("bad", "good"): 3}
PAYOFF = {"lend": {"good": 900, "bad": -500}, "it's a no": {"good": 0, "bad": 0}}
SMALL = {"prune": "none", "max_depth": 4}
MODELS = {
    "tree": sw.TreeClassifier(),
    "deep": plain_tree(),
    "multiway": sw.TreeClassifier(max_branches=4, missing="largest", **SMALL),
    "surrogate": sw.TreeClassifier(max_branches=3, missing="surrogate", **SMALL),
    "fractional": sw.TreeClassifier(missing="fractional", priors="equal", costs=COSTS, **SMALL),
    "ordinal": sw.TreeClassifier(levels={"Job": "ordinal", "Time": "nominal"}, **SMALL),
    "loss": sw.TreeClassifier(decisions=PAYOFF, decision_type="loss", **SMALL),
    "revenue": sw.TreeClassifier(
        decisions=PAYOFF, decision_type="revenue", decision_costs={"lend": "Expenses"}, **SMALL
    ),
    "cart": sw.CARTClassifier(prune="none"),
    "chaid": sw.CHAIDClassifier(),
    "c45": sw.C45Classifier(),
    "c45 fuzzy": sw.C45Classifier(fuzzy=True),
    "c45 rules": sw.C45Classifier(rules=True),
    "c50 fuzzy": sw.C50Classifier(fuzzy=True),
    "c50 rules": sw.C50Classifier(rules=True),
    "boosted": sw.C50Classifier(trials=3, costs=COSTS, early_stopping=False),
    "boosted rules": sw.C50Classifier(trials=3, rules=True, early_stopping=False),
    "sum": sw.TreeSumClassifier(priors="equal", decisions=PAYOFF),
    "scorecard": sw.TreeSumClassifier(max_depth=1, points=(600, 50, 20), cuts={"Age": [30, 50]}),
    "regression sum": sw.TreeSumRegressor(),
    "regression sum gamma": sw.TreeSumRegressor(criterion="gamma"),
    "regression": sw.TreeRegressor(),
    "regression fractional": sw.TreeRegressor(missing="fractional", **SMALL),
    "regression cart": sw.CARTRegressor(),
    "regression chaid": sw.CHAIDRegressor(),
}
AWKWARD = [
    "it's",
    'a "b"',
    "-- c",
    "/* d",
    "e\nf",
    "g\\",
    "$1 %s ?",
    "é表",
    "sw_x0",
    ";",
    "h i",
    "NULL",
]


@pytest.fixture(scope="module", params=MODELS)
def fitted(request, credit, concrete):
    X, y = concrete if request.param.startswith("regression") else credit
    X, y, rng = X.head(1000).cast({pl.Int64: pl.Float64}), y.head(1000), np.random.default_rng(0)
    gappy = with_gaps(X, rng, 0.05).update(X.select(pl.col("^Expenses$")))
    model = MODELS[request.param].fit(gappy, y).model_
    assert model.n_leaves > 1
    return model, pl.concat([X.head(100), hardened(model, X.head(400), rng)])


def test_real_data(fitted, engine):
    assert_agrees(*fitted, engine)


def random_table(rng, n=80):
    start = dt.datetime(1969, 12, 31, 23, 59, 59, 999_600)
    pools = [
        (rng.normal(size=6) * 10.0 ** rng.integers(-30, 30)).tolist(),
        [0.1, float(np.nextafter(0.1, 1)), 0.3, 1e300, -1e-300],
        [20240103, 20240104, -7],
        [AWKWARD[i] for i in rng.permutation(len(AWKWARD))[:4]] + ["", "a", "A", "${a}"],
        [True, False],
        [dt.date(2024, 1, day) for day in (1, 2, 4)],
        [start + dt.timedelta(microseconds=step) for step in (0, 1, 2, 500, 10**15)],
    ]
    names = [AWKWARD[i] for i in rng.permutation(len(AWKWARD))]
    cells = [[pool[i] for i in rng.integers(len(pool), size=n)] for pool in pools]
    return with_gaps(pl.DataFrame(dict(zip(names, cells, strict=False))), rng)


@pytest.mark.parametrize("seed", range(18))
def test_random_tables_with_awkward_names(seed, engine):
    rng = np.random.default_rng(seed)
    X = random_table(rng)
    if engine in WITHOUT_DATES:
        X = X.select(~pl.selectors.temporal())
    classes = [AWKWARD[seed % 9 :][:3], [3, 1, 2], [True, False], ["x", "y"]][seed % 4]
    y = [classes[i] for i in rng.integers(len(classes), size=X.height)]
    levels = {name: "nominal" for name in X.columns if rng.random() < 0.3}
    estimator = [
        plain_tree(levels=levels, max_branches=3),
        plain_tree(levels=levels, missing="surrogate"),
        plain_tree(levels=levels, missing="fractional", max_depth=5),
        sw.C45Classifier(levels=levels, fuzzy=True),
        sw.C50Classifier(levels=levels, rules=True, trials=2, early_stopping=False),
    ][seed % 5]
    model = estimator.fit(X, y).model_
    rows = pl.concat([X, hardened(model, X, rng)])
    assert_agrees(model, rows, engine, table=AWKWARD[seed % len(AWKWARD)])


@pytest.mark.parametrize("seed", range(6))
def test_sums_on_random_tables_with_awkward_names(seed, engine):
    rng = np.random.default_rng(seed)
    X = random_table(rng, 1500)
    if engine in WITHOUT_DATES:
        X = X.select(~pl.selectors.temporal())
    ranks = np.column_stack([column.rank("dense").fill_null(0) for column in X])
    score = sum(rng.normal(size=10)[own] for own in ranks.T) + 4 * (ranks[:, 0] > 3) * ranks[:, 4]
    estimator, y = [
        (sw.TreeSumClassifier(points=(600, 50, 20)), score > np.median(score)),
        (sw.TreeSumRegressor(), score),
        (sw.TreeSumRegressor(criterion="poisson"), rng.poisson(np.exp(score / 4))),
    ][seed % 3]
    levels = {name: "nominal" for name in X.columns if rng.random() < 0.3}
    model = estimator.set_params(levels=levels).fit(X, y).model_
    assert model.n_splits > 3
    assert_agrees(model, pl.concat([X.head(200), hardened(model, X.head(400), rng)]), engine)


@pytest.mark.parametrize(
    ("x", "level"),
    [
        ([20240103, 20240104], "interval"),
        ([1.0, np.inf], "interval"),
        ([-np.inf, 1.0], "interval"),
        ([2**60, 2**60 + 1], "nominal"),
        ([1.0, 1.0], "interval"),
    ],
)
def test_two_rows(x, level, engine):
    X = pl.DataFrame({"x": x})
    assert_agrees(plain_tree(levels={"x": level}).fit(X, [0, 1]).model_, X, engine)


@pytest.mark.parametrize(("missing", "depth"), [("branch", 1100), ("fractional", 140)])
def test_a_tree_near_the_limit_on_depth(missing, depth, engine):
    if engine in ("mariadb", "spark", "clickhouse"):
        depth //= 4
    X = pl.DataFrame({"x": np.arange(depth + 1.0)})
    model = plain_tree(missing=missing).fit(X, np.arange(depth + 1) % 2).model_
    assert model.result.tree.depth.max() == depth
    assert_agrees(model, pl.DataFrame({"x": [0.0, depth / 2, depth, None]}), engine)
