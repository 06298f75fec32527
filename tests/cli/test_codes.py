"""Codes for missing values, columns in the names of folders, and inputs that deserve a notice."""

import json
import warnings
from pathlib import Path

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import splitwood as sw
from splitwood import SplitwoodWarning, TreeClassifier
from splitwood.cli import partitions
from tests.export.engines import assert_agrees
from tests.export.test_sas import assert_scores_alike

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


def loans(code=-9, n=3000):
    rng = np.random.default_rng(0)
    months, is_coded = rng.integers(25, size=n), rng.random(n) < 0.15
    region, change = rng.choice(["N", "S", "far east"], n), rng.integers(-12, 12, n)
    risk = np.where(is_coded, 0.6, 0.3 * (months < 6)) + 0.2 * (region == "N") + 0.1 * (change < -5)
    X = pl.DataFrame(
        {"Months": np.where(is_coded, code, months), "change": change, "region": region}
    )
    return X, (rng.random(n) < risk).astype(int)


def notices(X, y):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", SplitwoodWarning)
        TreeClassifier().fit(X, y)
    return " ".join(str(warning.message) for warning in said)


@pytest.mark.parametrize("code", [-1, -9, -999, 999, 99])
def test_a_code_is_pointed_out(code):
    said = notices(*loans(code))
    assert f"Months={code}" in said and "change" not in said
    assert "missing" not in notices(*loans(3))


def test_one_inputs_codes_are_missing_everywhere(tmp_path):
    X, y = loans()
    y = np.where(y, "bad", "good")
    codes = {"Months": [-9, -8], "region": "far east"}
    TreeClassifier(missing_values=codes).fit(X, y).model_.save(tmp_path / "m.json")
    blank = X.with_columns(
        pl.col("Months").replace(-9, None), pl.col("region").replace("far east", None)
    )
    model, plain = sw.load(tmp_path / "m.json"), TreeClassifier().fit(blank, y).model_
    assert model.score(X).equals(plain.score(blank)) and "change" in model.inputs
    for engine in "python", "duckdb":
        assert_agrees(model, X, engine)
    assert_scores_alike(model, X[:50])
    assert 'property="missing"' in model.export("pmml")


def test_the_reason_for_a_coded_row_is_that_it_is_missing():
    X, y = loans()
    model = TreeClassifier(missing_values={"Months": [-9]}).fit(X, y).model_
    reasons = model.score(X.filter(Months=-9), reasons=1)["reason_1"]
    assert set(reasons) == {"Months is missing"}


def test_a_list_of_codes_is_for_every_input():
    X, y = loans()
    X = X.drop("region").to_numpy().astype(float)
    fitted, plain = TreeClassifier(missing_values=[-9]).fit(X, y), np.where(X == -9, np.nan, X)
    expected = TreeClassifier().fit(plain, y).predict_proba(plain)
    np.testing.assert_array_equal(fitted.predict_proba(X), expected)
    np.testing.assert_allclose(np.exp(fitted.predict_log_proba(X)), expected)


@pytest.fixture
def in_this_thread(monkeypatch):
    monkeypatch.setattr(partitions, "on_cluster", lambda flags: dask.config.set(scheduler="sync"))


@pytest.mark.parametrize("data", ["loans.csv", "loan?.csv"])
def test_the_command_takes_one_inputs_codes(cli, in_this_thread, data):
    X, y = loans()
    X.with_columns(bad=y).write_csv("loans.csv")
    cli(f"fit {data} --target bad --missing-values months=-9,-8 --out m.json")
    model = sw.load("m.json")
    assert [column.missing_codes for column in model.schema.columns] == [("-9", "-8"), (), ()]
    rows = {"Months": [-9, None], "change": [0, 0], "region": ["S", "S"]}
    assert model.predict_proba(rows)[:, 1] == pytest.approx([0.6, 0.6], abs=0.1)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_column_in_the_names_of_folders_is_an_input(cli, in_this_thread, suffix):
    X, y = loans(3)
    for (region,), rows in X.with_columns(bad=y).group_by("region"):
        folder = Path("loans", f"region={region.replace(' ', '%20')}")
        folder.mkdir(parents=True)
        for name, part in ("0", rows), ("empty", rows[:0]):
            getattr(part.drop("region"), f"write_{suffix}")(folder / f"{name}.{suffix}")
        (folder / "_SUCCESS").touch()
    cli("fit loans/*/* --target bad --out m.json")
    model = sw.load("m.json")
    assert "region" in model.inputs and model.schema.columns[-1].levels == ("N", "S", "far east")
    assert cli("evaluate m.json loans/*/* --json").json()["statistics"]["auc"] > 0.6


def test_a_cut_on_a_serial_number_or_a_postal_code_is_pointed_out():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < np.linspace(0, 0.5, 2000)
    for name, values in (
        ("loan", 4_100_000_000 + 7 * np.arange(2000)),
        ("zip", np.arange(2000) // 9),
    ):
        assert "looks like a code" in notices({name: values}, y)
    assert "looks like a code" not in notices({"amount": 7 * np.arange(2000)}, y)


def test_leaks_through_a_gap_or_two_inputs_are_pointed_out():
    rng = np.random.default_rng(0)
    a, b, age = rng.random(2000) < 0.1, rng.random(2000) < 0.1, rng.normal(size=2000)
    cause = np.where(a, rng.choice(["heart", "cancer", "other"], 2000), None)
    assert "'cause' alone" in notices(pd.DataFrame({"age": age, "cause": cause}), a)
    assert "together" in notices({"age": age, "a": a, "b": b}, a | b)


def test_categories_in_no_order_are_ordered_as_text_is():
    y = np.array(["10 years", "2 years", "5 years"])[np.arange(90) % 3]
    fitted = TreeClassifier(order="auto").fit(np.arange(90)[:, None] % 3, pd.Categorical(y))
    assert fitted.model_.schema.target.classes == ("2 years", "5 years", "10 years")


@pytest.mark.parametrize("column", [np.array, pd.Categorical])
def test_an_alphabetical_order_of_classes_is_stated(column):
    y = column(["low", "medium", "high"] * 30)
    with pytest.warns(SplitwoodWarning, match="as 'high', 'low', 'medium'. List its levels"):
        TreeClassifier(order="auto").fit(np.arange(90)[:, None] % 3, y)


@pytest.mark.parametrize("no, yes", [("no", "yes"), ("N", "Y"), ("F", "T")])
def test_sql_knows_yes_and_no_that_duckdb_took_for_truths(no, yes):
    X, y = loans(3)
    X = X.with_columns(region=pl.Series(np.where(X["region"] == "N", yes, no)))
    model = TreeClassifier().fit(X, y).model_
    for data in X, X.with_columns(pl.col("region") == yes):
        found = duckdb.from_arrow(data.to_arrow()).query("data", model.export("sql")).pl()
        assert found["leaf"].to_list() == model.apply(X).tolist()


def test_engines_with_rules_of_their_own():
    X = {"unit": ["R&D", "a&", "sales", "other", "more"] * 50}
    model = TreeClassifier().fit(X, [1, 1, 0, 0, 0] * 50).model_
    assert "'R&' || 'D', 'a&'" in model.export("sql", dialect="oracle")
    assert " IN (" not in model.export("sql", dialect="snowflake")
    assert "`my-proj`.`ds`.`t`" in model.export("sql", dialect="bigquery", table="`my-proj.ds.t`")


@pytest.mark.parametrize("estimator", [TreeClassifier(), sw.TreeRegressor()], ids=repr)
def test_an_estimator_scores_a_dask_frame(estimator):
    X, y = loans(3)
    table = dd.from_pandas(X.with_columns(y=y).to_pandas(), npartitions=2)
    with dask.config.set(scheduler="sync"):
        found = estimator.fit(X, y).score(table.drop(columns="y"), table["y"])
    assert found == pytest.approx(estimator.score(X, y))


def test_a_tree_that_takes_decisions_is_not_said_to_predict_nothing():
    X, y = loans(3)
    y = y * (np.arange(len(y)) % 3 == 0)
    mailing = {"mail": {1: 20, 0: -1}, "skip": {1: 0, 0: 0}}
    assert "never predicts" in str(TreeClassifier().fit(X, y).model_.result.notices)
    assert not TreeClassifier(decisions=mailing).fit(X, y).model_.result.notices


def test_ordered_classes_of_text_and_numbers_are_refused_on_loading(tmp_path):
    fitted = TreeClassifier(order=["a", "b", "c"]).fit([[1], [2], [3]] * 9, ["a", "b", "c"] * 9)
    fitted.model_.save(path := tmp_path / "m.json")
    file = json.loads(path.read_text())
    file["schema"]["target"]["classes"][1] = 2
    path.write_text(json.dumps(file))
    with pytest.raises(sw.SplitwoodError, match="mix text and numbers"):
        sw.load(path)


def test_codes_that_are_fractions_or_words_hold_in_exports_too():
    X, y = loans()
    X = X.with_columns(
        pl.col("Months").cast(pl.Float32).replace(-9, -99.9),
        pl.col("change").cast(pl.String).replace("0", "unk"),
    )
    model = TreeClassifier(missing_values=[-99.9, "unk"]).fit(X, y).model_
    assert "Months < -" not in model.rules() and model.schema.columns[1].kind == "interval"
    assert_agrees(model, X, "python")


def test_a_date_is_refused_as_a_code():
    days = pd.DataFrame({"day": pd.to_datetime(["1900-01-01", "2020-01-01"] * 20)})
    with pytest.raises(sw.SplitwoodError, match="Make those cells empty"):
        TreeClassifier(missing_values=["1900-01-01"]).fit(days, [0, 1] * 20)


def test_the_number_behind_a_label_is_a_code(cli):
    table = pd.DataFrame({"q": [1.0, 2, 9] * 40, "y": [0.0, 1, 1] * 40})
    labels = {"q": {1: "lo", 2: "hi", 9: "Refused"}}
    pyreadstat.write_sav(table, "a.sav", variable_value_labels=labels)
    cli("fit a.sav --target y --missing-values q=9 --out m.json")
    assert sw.load("m.json").schema.columns[0].levels == ("lo", "hi")


@pytest.mark.parametrize("like", ["Low", "High"])
def test_an_answer_declared_missing_goes_one_way_in_rules_scores_and_sql(cli, like):
    labels = {1: "Low", 2: "Mid", 3: "High", 9: "DK"}
    answers = pl.DataFrame({"q": [*labels.values()] * 40})
    is_event = answers["q"].replace("DK", like) == "High"
    pyreadstat.write_sav(
        pl.DataFrame({"q": [*labels] * 40, "y": is_event}).cast(pl.Float64),
        "a.sav",
        variable_value_labels={"q": labels},
        variable_measure={"q": "ordinal"},
        missing_ranges={"q": [9]},
    )
    cli("fit a.sav --target y --out m.json")
    model, expected = sw.load("m.json"), [1, 1, 2, 2 if like == "High" else 1] * 40
    assert "DK" not in model.rules()
    assert cli("score m.json a.sav").cells()["leaf"].cast(int).to_list() == expected
    found = duckdb.from_arrow(answers.to_arrow()).query("data", model.export("sql")).pl()
    assert found["leaf"].to_list() == model.apply(answers).tolist() == expected


def test_many_files_of_times_with_an_offset_are_fitted_in_threads(cli, monkeypatch):
    threads = {"scheduler": "threads", "num_workers": 4}
    monkeypatch.setattr(partitions, "on_cluster", lambda flags: dask.config.set(threads))
    times = pd.date_range("2024-01-01", periods=200, freq="h", tz="+05:30")
    table = pd.DataFrame({"opened": times, "late": np.arange(200) >= 100})
    for part in range(40):
        table[part::40].to_parquet(f"{part}.parquet", index=False)
    cli("fit *.parquet --target late --prune none --max-depth 1 --out m.json")
    model = sw.load("m.json")
    assert "+05:30" in model.rules() and model.predict(table).tolist() == table["late"].tolist()
