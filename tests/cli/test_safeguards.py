"""Leaks and losses that a command can see coming."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest


@pytest.mark.parametrize("command", ["cv", "compare"])
def test_folds_name_an_input_that_gives_the_target_away(cli, loans, command):
    pl.concat([loans] * 4).write_csv("leak.csv")
    assert "'amount' alone" in cli(f"{command} leak.csv --target status --folds 2").err


def test_validation_rows_must_be_new(cli, loans):
    fit = "fit a.csv --target status --validation b.csv"
    loans[::2].write_csv("a.csv")
    loans[1::2].write_csv("b.csv")
    assert not cli(fit).err
    assert "in both" in cli(f"{fit} --group branch".replace("b.csv", "loans.csv"), status=2).err
    loans.write_csv("b.csv")
    assert "30 of the 60 validation rows are also training rows" in cli(fit).err


def test_compare_says_when_nothing_beats_guessing(cli):
    pl.DataFrame({"x": [1, 2] * 50, "y": ["rare"] * 10 + ["usual"] * 90}).write_csv("flat.csv")
    assert "better than chance" in cli("compare flat.csv --target y --folds 2").out


def test_large_whole_weights_get_a_notice(cli, loans):
    loans.with_columns(w=pl.col("amount")).write_csv("survey.csv")
    assert "--weight-kind relative" in cli("fit survey.csv --target status --weight w").err
    assert not cli("fit survey.csv --target status --weight w --weight-kind counts").err


def test_standard_input_is_an_input_too(cli, loans):
    cli("fit loans.csv --target status --out m.json")
    before = Path("loans.csv").read_bytes()
    command = [sys.executable, "-m", "splitwood", "score", "m.json", "-", "--out", "loans.csv"]
    with Path("loans.csv").open() as rows:
        assert subprocess.run(command, stdin=rows, capture_output=True).returncode == 2
    assert Path("loans.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit loans.csv --target status --out other.csv", "named as a table"),
        ("fit loans.csv --target status --alpha 0.01", "--criterion prob_chisq"),
        ("cv loans.csv --target status --group job", "'job' is missing in 20 rows, first in row 4"),
        ("cv loans.csv --target status --group branch --time amount", "only one of --time"),
        ("show m.json --table cp", "no cp table"),
    ],
)
def test_mistakes_are_named(cli, loans, line, cause):
    cli("fit loans.csv --target status --method chaid --out m.json")
    assert cause in cli(line, status=2).err


def test_grouped_validation_rows_may_come_from_standard_input(cli, loans):
    loans[::2].write_csv("a.csv")
    line = "fit a.csv --target status --group branch --validation -"
    command, rows = [sys.executable, "-m", "splitwood", *line.split()], loans[1::2].write_csv()
    done = subprocess.run(command, input=rows, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_row_of_no_weight_needs_no_group(cli, loans):
    loans.with_columns(w=pl.col("job").is_not_null().cast(int)).write_csv("weighted.csv")
    cli("fit weighted.csv --target status --group job --weight w")


def test_policies_that_share_their_terms_stay_in_the_test_file(cli):
    rng, n = np.random.default_rng(0), 6000
    terms = np.c_[rng.integers(18, 80, n), rng.uniform(0.2, 2, n)]
    terms[::2] = terms[rng.integers(150, size=n // 2)]
    age, years = terms.T
    claims = rng.poisson(years * np.where(age < 30, 0.3, 0.1))
    table = pl.DataFrame({"age": age, "years": years, "log_years": np.log(years), "claims": claims})
    table[:4000].write_csv("a.csv")
    table[4000:].write_csv("b.csv")
    fitted = cli("fit a.csv --target claims --exposure years --test b.csv --out m.json --json")
    tested = fitted.json()["test"]["statistics"]
    assert not fitted.err and tested["actual_to_expected"] == pytest.approx(1, abs=0.15)
    assert tested == pytest.approx(cli("evaluate m.json b.csv --json").json()["statistics"])
    for leaf in fitted.json()["leaves"]:
        poisson_width = 2 * 1.96 * leaf["events"] ** 0.5 / leaf["exposure"]
        assert leaf["rate_high"] - leaf["rate_low"] == pytest.approx(poisson_width, rel=0.25)


@pytest.mark.parametrize(
    "name, event, others", [("CNSR", 0, [1, 2, 3]), ("alive", 0, [1]), ("censor", 1, [0])]
)
def test_the_event_of_a_censoring_flag_is_asked_for_and_obeyed(cli, name, event, others):
    rng, arm = np.random.default_rng(0), np.arange(600) % 2
    ends, lost = rng.exponential(np.where(arm, 200, 50)), rng.uniform(0, 300, 600)
    flag = np.where(ends < lost, event, rng.choice(others, 600))
    pl.DataFrame({"arm": arm, "time": np.minimum(ends, lost), name: flag}).write_csv("a.csv")
    fit = f"fit a.csv --target time --observed {name} --json"
    assert "event" in cli(fit, status=2).err
    leaves = cli(f"{fit} --event {event}").json()["leaves"]
    assert [leaf["events"] for leaf in leaves] == np.bincount(arm, ends < lost).tolist()
    assert leaves[0]["hazard"] > 2 * leaves[1]["hazard"]


def test_an_outcome_that_is_not_yet_known_is_not_counted_as_good(cli, loans):
    loans.write_csv("a.csv")
    cli("fit a.csv --target status --out m.json")
    status = pl.when(pl.int_range(pl.len()) < 9).then(pl.lit("pending")).otherwise("status")
    loans.with_columns(status=status).write_csv("b.csv")
    assert "'pending'" in cli("evaluate m.json b.csv", status=2).err


def test_tables_of_an_earlier_run_are_named(cli, loans):
    loans.write_csv("a.csv")
    cli("fit a.csv --target status --out m.json")
    assert "also holds" not in cli("evaluate m.json a.csv --by job --tables t").err
    assert "also holds 'groups.csv'" in cli("evaluate m.json a.csv --tables t").err
