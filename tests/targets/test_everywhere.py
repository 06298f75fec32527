"""Each kind works wherever a model does."""

import numpy as np
import polars as pl
import pytest

import splitwood as sw
from splitwood.present.report.pictures import CAPTIONS
from tests.export.engines import assert_agrees
from tests.export.test_sas import assert_scores_alike
from tests.helpers import assert_same_tree, tree_of

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
INPUTS, ORDER = ["age", "region", "dose"], ["low", "mid", "high", "extreme"]
# The default tree and another method, their options, the columns of y, and the command's flags.
KINDS = {
    "count": (
        sw.TreeRegressor,
        sw.CARTRegressor,
        {"criterion": "poisson"},
        ["claims", "years"],
        "--target claims --exposure years",
    ),
    "cost": (
        sw.TreeRegressor,
        sw.CARTRegressor,
        {"criterion": "tweedie", "power": 1.3},
        ["paid", "years"],
        "--target paid --exposure years --criterion tweedie --power 1.3",
    ),
    "survival": (
        sw.TreeSurvival,
        sw.CARTSurvival,
        {},
        ["time", "died"],
        "--target time --observed died",
    ),
    "ordinal": (
        sw.TreeClassifier,
        sw.CHAIDClassifier,
        {"order": ORDER},
        ["grade"],
        "--target grade --ordinal grade=low,mid,high,extreme",
    ),
}


class Case:
    def __init__(self, kind, people):
        self.tree, self.other, self.options, columns, self.flags = KINDS[kind]
        self.kind, self.X, self.y = kind, people[INPUTS], people[columns]
        self.table = self.X.hstack(self.y)

    def fit(self, **options):
        return self.tree(**self.options, **options).fit(self.X, self.y)


@pytest.fixture(params=KINDS)
def case(request, people):
    return Case(request.param, people)


@pytest.mark.parametrize("method", ["tree", "other"])
def test_weights_are_copies_and_rows_have_no_order(case, method):
    weight, fold = np.arange(900) % 3 + 1, np.arange(900) % 4
    copies = np.arange(900).repeat(weight)

    def fit(rows, weight=None, **options):
        return getattr(case, method)(**case.options, **options).fit(
            case.X[rows], case.y[rows], weight
        )

    once, many = ([(f != k, f == k) for k in range(4)] for f in (fold, fold[copies]))
    assert_same_tree(fit(np.arange(900), weight, cv=once), fit(copies, cv=many))
    assert_same_tree(fit(np.arange(900)), fit(np.random.default_rng(0).permutation(900)))


@pytest.mark.parametrize("missing", ["branch", "surrogate", "fractional"])
def test_multiway_trees_with_gaps_are_saved_and_exported(case, missing, tmp_path):
    model = case.fit(max_branches=3, missing=missing, prune="none", max_depth=3).model_
    tree = model.result.tree
    assert tree.n_children.max() == 3
    assert tree.target.objective.was_grown_on(
        tree, tree.sum_rows(model.editor(case.X, case.y).bench.sample)
    )
    model.save(tmp_path / "m.json")
    loaded = sw.load(tmp_path / "m.json")
    assert loaded.score(case.X).equals(model.score(case.X)) and str(loaded) == str(model)
    for engine in ("python", "duckdb"):
        assert_agrees(loaded, case.X, engine)
    assert_scores_alike(loaded, case.X[:50])
    assert all(loaded.export(to) for to in ("pmml", "dot"))


def test_editing(case):
    model = case.fit().model_
    assert set(model.candidates(1, case.X, case.y)["input"]) == set(INPUTS)
    editor = model.prune(1).editor(case.X, case.y, hold_out=True).split(1, "age", cuts=[30, 60])
    assert editor.model.n_leaves == 3 < editor.grow(1, levels=1).model.n_leaves
    assert [e.role for e in editor.subtree(4).model.result.evaluations] == [
        "training",
        "validation",
    ]
    assert model.prune(1).n_leaves == 1


def test_groups_and_validation_rows(case):
    estimator, groups = case.tree(**case.options), np.arange(900) // 10
    assert "group" in estimator.fit(case.X, case.y, groups=groups).model_.result.pruning.folds
    estimator.fit(case.X[:600], case.y[:600], X_val=case.X[600:], y_val=case.y[600:])
    assert estimator.model_.result.pruning.basis == "validation" and len(tree_of(estimator)) > 1


@pytest.mark.parametrize("kind", ["count", "cost", "survival"])
@pytest.mark.parametrize("method", ["tree", "other"])
def test_monotone(kind, method, people):
    case, rules = Case(kind, people), {"age": "decreasing", "dose": "increasing"}
    options = {"prune": "none", "min_samples_leaf": 10} | ({"cp": 0} if method == "other" else {})
    fitted = getattr(case, method)(**case.options, **options, monotone=rules).fit(case.X, case.y)
    by_age = [fitted.predict(case.X.with_columns(age=age)) for age in range(18, 80, 2)]
    assert (np.diff(by_age, axis=0) <= 0).all() and np.ptp(by_age, axis=0).all()


def test_the_commands(case, cli):
    case.table[:600].write_csv("old.csv")
    case.table[600:].write_csv("new.csv")
    fitted = cli(f"fit old.csv {case.flags} --test new.csv --out m.json --json").json()
    assert fitted["task"] == case.kind
    model, main = sw.load("m.json"), sw.load("m.json").schema.target.checks.main_statistics[0]
    assert_same_tree(
        case.tree().with_model(model), case.tree(**case.options).fit(case.X[:600], case.y[:600])
    )
    checked = model.evaluate(case.X[600:], case.y[600:])
    assert cli("evaluate m.json new.csv --by region --json").json()["statistics"] == pytest.approx(
        checked.statistics
    )
    assert checked.intervals[main][0] < checked.statistics[main] < checked.intervals[main][1]
    assert cli("score m.json new.csv --reasons 1").cells().columns[len(case.table.columns) :] == (
        model.score(case.table, reasons=1).columns
    )
    assert main in cli(f"cv old.csv {case.flags} --folds 3 --json").json()["intervals"]
    compared = cli(f"compare old.csv {case.flags} --folds 3 --json").json()
    assert compared["measure"] == main
    assert {row["beats_chance"] for row in compared["methods"]} == {True}


@pytest.mark.parametrize("kind", ["count", "survival"])
def test_the_report_has_the_kinds_own_plots(kind, people):
    model = Case(kind, people).fit(prune="none", max_depth=1).model_
    page = model.report()
    assert CAPTIONS["rates"] in page and "events, " in page
    assert ("still without the event" in page) == (kind == "survival")


def test_exports_give_the_expected_count_on_request(people):
    import duckdb

    model = Case("count", people).fit().model_
    data = people.with_columns(pl.when(pl.col("age") > 20).then("years")).to_arrow()
    found = duckdb.sql(model.export("sql", exposure="years")).pl()["expected_count"]
    assert found.null_count() and found.equals(model.score(data)["expected_count"])
