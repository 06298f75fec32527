"""`evaluate`, `fit --test`, and what `score` adds."""

import re
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import splitwood
from splitwood.data.files import batches

FIT = "fit old.csv --target Status --method cart --max-depth 3 --prune none --out m.json"


@pytest.fixture
def new(cli, credit):
    table = credit[0].with_columns(credit[1]).sample(fraction=1, shuffle=True, seed=0)
    table[:3000].write_csv("old.csv")
    table[3000:].write_csv("new.csv")
    cli(FIT)
    return table[3000:]


def test_a_file_in_batches_gives_what_python_does(cli, new, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 20_000)
    found = cli("evaluate m.json new.csv --by Job --json --tables t").json()
    checked = splitwood.load("m.json").evaluate(new, new["Status"], by="Job")
    assert found["statistics"] == pytest.approx(checked.statistics) and found["event"] == "bad"
    for name in ("verdicts", "leaves", "gains", "cutoffs", "drift", "groups"):
        expected = checked.table(name)
        assert_frame_equal(pl.read_csv(f"t/{name}.csv", schema=expected.schema), expected)
        assert len(found[name]) == len(expected)


def test_fit_tests_as_evaluate_does(cli, new):
    fitted = cli(f"{FIT} --test new.csv --json --tables t").json()
    assert fitted["test"] == cli("evaluate m.json new.csv --json").json()
    assert fitted["evaluations"][-1]["role"] == "test" and Path("t/test_gains.csv").exists()
    assert "Tested on 1,454 rows" in cli(f"{FIT} --test new.csv").out
    assert "no test" in cli(f"{FIT} --test old.csv").err


def test_without_a_target_there_is_drift_alone(cli, new):
    new.drop("Status").write_csv("bare.csv")
    out, err = cli("evaluate m.json bare.csv --report r.html")
    assert "Drift" in out and "Gains" not in out and "only the drift" in err
    assert 'id="drift"' in Path("r.html").read_text(encoding="utf-8")


def test_the_verdict_on_drift_names_inputs_apart_from_scores(cli, new):
    new.with_columns(Records=pl.lit("yes")).write_csv("moved.csv")
    out = cli("evaluate m.json moved.csv --tables t").out
    verdicts = pl.read_csv("t/verdicts.csv")
    assert verdicts["topic"].to_list() == ["ranking", "calibration", "drift", "volume"]
    assert all(text in out for text in verdicts["text"])
    assert re.search(r"Drift \(large\): .* Records \(PSI .*; the mix of scores \(PSI", out)


def test_mistakes_are_named(cli, new):
    new.with_columns(Status=pl.lit("yes")).write_csv("other.csv")
    assert "have the classes 'yes'" in cli("evaluate m.json other.csv", status=2).err
    assert "Did you mean 'Job'" in cli("evaluate m.json new.csv --by Jobs", status=2).err
    assert "no column 'State'" in cli("evaluate m.json new.csv --target State", status=2).err
    assert "also an input" in cli("evaluate m.json new.csv --report m.json", status=2).err
    new[:0].write_csv("empty.csv")
    assert "no rows" in cli("evaluate m.json empty.csv", status=2).err


def test_score_gives_one_notice_of_gross_drift_and_none_otherwise(cli, new):
    for size in (1, 25, len(new)):
        new[:size].write_csv("some.csv")
        assert not cli("score m.json some.csv").err
    new.with_columns(pl.col("Income") / 100, pl.col("Seniority") * 12).write_csv("units.csv")
    (notice,) = cli("score m.json units.csv").err.splitlines()
    assert "'Income'" in notice and "'Seniority'" in notice


def test_score_adds_reasons(cli, new):
    expected = splitwood.load("m.json").score(new, reasons=2).select("reason_1", "reason_2")
    assert_frame_equal(cli("score m.json new.csv --reasons 2").cells()[expected.columns], expected)
