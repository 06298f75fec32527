"""Readable code, and the habits of other systems: padding, collations, loose types and schemas."""

import re
import sqlite3
from contextlib import closing

import duckdb
import msgspec
import numpy as np
import polars as pl
import pytest

import splitwood as sw
from splitwood.cli.app import run
from splitwood.targets import Interval
from splitwood.targets.outputs import Entry, Output
from tests.export.engines import (
    ENGINES,
    assert_agrees,
    exported_scores,
    hardened,
    module_of,
    run_mariadb,
    run_sqlite,
)
from tests.export.test_export import tiny
from tests.export.test_sas import run_sas
from tests.helpers import plain_tree

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


@pytest.fixture(scope="module")
def twenty(credit):
    return plain_tree(max_leaves=20).fit(*credit).model_


def predictions(model, X, engine):
    return [row[0] for row in exported_scores(model, X, engine, "data")[1]]


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mysql", "tsql", "oracle"])
def test_twenty_leaves_fit_on_two_screens(twenty, dialect):
    query = twenty.export("sql", dialect=dialect)
    assert twenty.n_leaves == 20
    assert query.count("\n") <= 100
    assert sorted(map(int, re.findall(r"(\d+)  -- \w+ \(", query))) == list(range(1, 21))
    assert "Seniority" in query.partition("CASE\n")[2]
    assert "= 'yes'" in query.replace("N'", "'")
    assert not re.search("stage|bound|e-12", query)


@pytest.mark.parametrize(
    ("to", "leaf"), [("sas", r"= (\d+);  /\*"), ("python", r"return (\d+)  #")]
)
def test_each_leaf_has_a_comment(twenty, to, leaf):
    assert sorted(map(int, re.findall(leaf, twenty.export(to)))) == list(range(1, 21))


@pytest.mark.parametrize("engine", ENGINES)
def test_twenty_leaves_with_padded_text_and_32_bit_columns(twenty, credit, engine):
    X = credit[0].head(500)
    stored = X.with_columns(pl.col(pl.String).str.pad_end(12)).cast({pl.Int64: pl.Float32})
    assert_agrees(twenty, stored, engine)
    assert predictions(twenty, stored, engine) == twenty.predict(X).tolist()


PADDED = pl.DataFrame({"x": ["a", "a   ", "  a", "a\t", "a\xa0", "b ", "", "  ", None]})
TRIMMED = list("aaammbmmm")


@pytest.fixture(scope="module")
def by_level():
    return tiny({"x": ["a", "b", None, None]}, "abmm")


@pytest.mark.parametrize("engine", ENGINES)
def test_spaces_are_no_part_of_a_level(by_level, engine):
    assert predictions(by_level, PADDED, engine) == by_level.predict(PADDED).tolist() == TRIMMED


def test_spaces_in_sas(by_level):
    assert run_sas(by_level.export("sas"), PADDED)["I_Y"] == TRIMMED


def test_spaces_in_pmml(by_level, pmml_engine):
    assert pmml_engine(by_level.export("pmml"), PADDED)["prediction"] == TRIMMED


@pytest.fixture(scope="module")
def older(by_level, tmp_path_factory):
    """Its levels are `a` and `a `, as a model file of version 1 may have them."""
    by_level.save(path := tmp_path_factory.mktemp("older") / "model.json")
    text = msgspec.json.encode(msgspec.json.decode(path.read_bytes())).decode()
    path.write_text(re.sub(r'("levels":\[(?:"a",)?)"b"', r'\1"a "', text))
    return sw.load(path)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_column_with_a_padded_level_is_matched_exactly(older, engine):
    assert predictions(older, pl.DataFrame({"x": ["a", "a ", " a"]}), engine) == list("abm")


@pytest.mark.parametrize("to", ["sas", "tsql", "oracle", "redshift"])
def test_engines_that_ignore_padding_refuse_such_a_column(older, to):
    with pytest.raises(sw.SplitwoodError, match=r"padded|trailing"):
        older.export(to) if to == "sas" else older.export("sql", dialect=to)


def test_a_word_in_a_numeric_column_of_sqlite_is_missing():
    query = tiny({"x": [0, 12, None]}, "abm").export("sql", dialect="sqlite")
    cells = pl.DataFrame({"x": ["NA", "", "12 kg", "0", "12", " 1.2e1"]})
    assert [row[1] for row in run_sqlite(query, cells, "data")[1]] == list("mmmabb")
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("CREATE TABLE data (x REAL); INSERT INTO data VALUES ('NA'), (0)")
        assert [row[1] for row in db.execute(query)] == ["m", "a"]


def test_python_refuses_a_misspelt_key():
    predict = module_of(tiny({"income": [0, 1, None]}, "abm"))["predict"]
    assert predict({"income": None}) == "m"
    with pytest.raises(ValueError, match="no key 'income'"):
        predict({"incom": 1})


@pytest.mark.parametrize("engine", ENGINES)
def test_case_and_accents_tell_levels_apart(engine):
    X = pl.DataFrame({"x": ["a", "A", "e", "é", "東京", "大阪"]})
    assert predictions(tiny(X, "ynynyn"), X, engine) == list("ynynyn")


def test_mariadb_works_out_each_stage_once(credit):
    """Merged into their uses, the stages of this model took minutes."""
    model = sw.C45Classifier().fit(*credit).model_
    X, query = credit[0].head(200), model.export("sql", dialect="mysql")
    names, plan = run_mariadb(f"EXPLAIN {query}", X, "data")
    kinds = [row[names.index("select_type")] for row in plan]
    assert kinds.count("DERIVED") == query.count(" AS (\n") > 5
    assert_agrees(model, hardened(model, X, np.random.default_rng(0)), "mariadb")


@pytest.mark.parametrize(
    ("table", "created"),
    [
        ("risk.applicants", "risk.applicants"),
        ('"risk.applicants"', '"risk.applicants"'),
        ('memory.risk."a.""b"', 'risk."a.""b"'),
        ("[risk].`new applicants`", 'risk."new applicants"'),
    ],
)
def test_a_dot_parts_schema_and_table(table, created):
    with duckdb.connect() as db:
        db.execute(f"CREATE SCHEMA risk; CREATE TABLE {created} AS SELECT 2 AS x")
        assert db.execute(tiny({"x": [1, 2]}).export("sql", table=table)).fetchone()[1] == "b"


@pytest.mark.parametrize(
    ("dialect", "parts"),
    [
        ("tsql", ["[x]", "N'東京''s'", "_BIN2", "THEN CAST(1 AS BIT)", "[risk].[t] sw_source"]),
        ("oracle", ["TRIM(\"x\") = '東京''s'", "THEN 1 ", "THEN 1d", '"risk"."t" sw_source']),
        ("snowflake", [r"'東京\'s'", "'utf8'", "* EXCLUDE (sw_leaf)", "'1'::DOUBLE"]),
        ("bigquery", [r"'東京\'s'", "`x`", "* EXCEPT (sw_leaf)", "THEN TRUE"]),
        ("redshift", ["'東京''s'", "'case_sensitive'", 'END AS "leaf"', "SELECT sw_scored.*,"]),
    ],
)
def test_dialects_that_are_not_run_follow_their_manuals(dialect, parts):
    model = tiny({"x": ["東京's", "大阪", "大阪", None]}, [True, False, False, False])
    query = model.export("sql", dialect=dialect, table="risk.t")
    assert [part for part in parts if part not in query] == []
    assert not re.search(r"CLOB|\(1 = [01]\)|LIMIT", query)


@pytest.mark.parametrize(
    ("dialect", "columns", "options", "reason"),
    [
        ("tsql", {"x": [1, 2]}, {"missing": "fractional"}, "only a sum, or a tree"),
        ("oracle", {"x": [1, 2]}, {"missing": "fractional"}, "only a sum, or a tree"),
        ("oracle", {"x": [1e200, 2e200]}, {}, "no literal"),
        ("oracle", {'a"b': [1, 2]}, {}, "holds '\"'"),
        ("tsql", {"x": ["a\\\nb", "c"]}, {}, "holds"),
        ("bigquery", {"a.b": [1, 2]}, {}, "holds '.'"),
        ("redshift", {"x": ["a\\", "b"]}, {}, "holds"),
    ],
)
def test_what_a_manual_does_not_promise_is_refused(dialect, columns, options, reason):
    with pytest.raises(sw.SplitwoodError, match=reason):
        tiny(columns, **options).export("sql", dialect=dialect)


def test_a_query_too_long_for_bigquery_is_refused():
    model = tiny({"x": [f"{n:03}" + "a" * 12_000 for n in range(200)] * 2}, "ab" * 200)
    assert len(model.export("sql")) > 1_024_000
    with pytest.raises(sw.SplitwoodError, match="a query may have 1,024,000 characters"):
        model.export("sql", dialect="bigquery")


class Halved(Output):
    def compute(self, value, table=None):
        return value[:, 0] / 2


def test_a_target_may_ask_for_further_outputs(monkeypatch, pmml_engine):
    X = pl.DataFrame({"x": [1.0, 2.0, 2.0], "years": [2.0, 4.0, None]})
    options = {"criterion": "variance", "levels": {"years": "cost"}}
    model = tiny(X, [0.5, 1.5, 1.5], **options)
    blended = tiny(X, [0.5, 1.5, 1.5], missing="fractional", **options)
    further = [Entry(name="total", times="years"), Halved(name="half")]
    monkeypatch.setattr(Interval, "outputs", [*model.result.target.outputs, *further])
    assert model.score(X).select("total", "half").rows() == [(1, 0.25), (6, 0.75), (None, 0.75)]
    for engine in ENGINES:
        assert_agrees(model, X, engine)
    assert run_sas(model.export("sas"), X)["TOTAL"] == [1, 6, -np.inf]
    assert pmml_engine(model.export("pmml"), X)["total"] == [1, 6, None]
    with pytest.raises(sw.SplitwoodError, match="'half' can be exported only"):
        blended.export("sql")


def test_spaces_in_a_file(by_level, tmp_path):
    by_level.save(saved := tmp_path / "model.json")
    pl.DataFrame({"x": ["a   ", "  a", "b ", "  "], "n": range(4)}).write_csv(tmp_path / "in.csv")
    assert run(["score", str(saved), str(tmp_path / "in.csv"), "--out", f"{tmp_path}/out.csv"]) == 0
    assert pl.read_csv(tmp_path / "out.csv")["prediction"].to_list() == list("aabm")
