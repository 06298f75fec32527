"""Every kind of model goes through every verb, and the manual's table says how that ends."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import splitwood
from splitwood.cli.app import run

pytestmark = pytest.mark.slow

PAGE = Path(__file__).parent.parent / "docs/what-works.md"
TARGETS = {
    "two classes": "--target bad",
    "more classes": "--target grade",
    "ordered classes": "--target grade --ordinal grade=low,mid,high",
    "number": "--target size",
    "count": "--target claims --exposure years",
    "cost": "--target paid --exposure years --criterion tweedie",
    "survival": "--target time --observed died",
    "uplift": "--target bought --treatment mailed",
}
MODELS = {
    "Tree": "",
    "CART": "--method cart",
    "CHAID": "--method chaid",
    "C4.5": "--method c45",
    "C5.0": "--method c50",
    "Rules": "--method c50 --rules",
    "Boosted": "--method c50 --trials 3",
    "Sum": "--method sum",
    "Scorecard": "--method sum --max-depth 1 --points 600,50,20",
}
VERBS = {
    "`show`": "show m.json",
    "`plot`": "plot m.json --out m.svg",
    "`cv`": "cv old.csv {fit} --folds 2",
    "`score`": "score m.json new.csv",
    "`--reasons`": "score m.json new.csv --reasons 2",
    "`evaluate`": "evaluate m.json new.csv",
    "`--report`": "evaluate m.json new.csv --report m.html",
    "`--against`": "evaluate m.json new.csv --against m.json",
    "SQL": "export m.json --to sql",
    "Python": "export m.json --to python",
    "SAS": "export m.json --to sas",
    "PMML": "export m.json --to pmml",
    "DOT": "export m.json --to dot",
    "SVG": "export m.json --to svg",
    "`steer`": "steer m.json --prune 1 --out n.json",
    "`edit`": "edit old.csv {fit} --no-browser --out e.json",
    "grades": "steer m.json --grades 2 --out n.json",
    "a cut-off": "steer m.json --cutoff 0.3 --out n.json",
    "partitions": "fit part*.parquet {fit}",
}


def table_for(flags):
    """Three inputs that drive every outcome, and the columns that the flags name."""
    rng, n = np.random.default_rng(0), 1500
    age, region = rng.integers(18, 80, n), rng.choice(["north", "east", "west"], n)
    dose, years, mailed = rng.normal(size=n).round(2), rng.uniform(0.5, 2, n), rng.integers(0, 2, n)
    effect = 1.5 * (age < 35) + (region == "west") + 0.4 * dose - 1
    claims, ends = rng.poisson(np.exp(effect) * years), rng.exponential(np.exp(-effect))
    noisy = 2 * effect + rng.logistic(size=n)
    outcomes = {
        "bad": (noisy > 1).astype(int),
        "grade": np.array(["low", "mid", "high"])[np.digitize(noisy, [-2, 0.5])],
        "size": noisy.round(2),
        "claims": claims,
        "paid": rng.gamma(claims, 500).round(2),
        "years": years.round(2),
        "time": ends.clip(0.01, 3).round(2),
        "died": (ends < 3).astype(int),
        "mailed": mailed,
        "bought": (rng.random(n) < 0.1 + 0.6 * mailed * (age < 35)).astype(int),
    }
    inputs = {"age": age, "region": region, "dose": np.where(rng.random(n) < 0.1, np.nan, dose)}
    named = {name: own for name, own in outcomes.items() if name in flags.split()}
    return pl.DataFrame(inputs | named).fill_nan(None)


@pytest.fixture
def works(capsys, tmp_path, monkeypatch):
    """Whether a command succeeds. If not, it must be refused in one line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("splitwood.editor.server.serve", lambda session, *_: session.save())

    def call(line):
        status = run(line.split())
        errors = [own for own in capsys.readouterr().err.splitlines() if not own.startswith("note")]
        assert status == 0 or (status == 2 and len(errors) == 1), (line, errors)
        return status == 0

    return call


def rows_of(heading):
    """The table under a heading, as lists of cells."""
    section = PAGE.read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


@pytest.mark.parametrize("target", TARGETS)
def test_the_manual_says_what_works(target, works):
    table, found = table_for(TARGETS[target]), {}
    table[:1000].write_csv("old.csv")
    table[1000:].write_csv("new.csv")
    for n, part in enumerate(table[:1000].iter_slices(500)):
        part.write_parquet(f"part{n}.parquet")
    for model, flags in MODELS.items():
        fit = f"{TARGETS[target]} {flags}"
        if works(f"fit old.csv {fit} --out m.json"):
            splitwood.load("m.json").save("again.json")
            assert Path("again.json").read_bytes() == Path("m.json").read_bytes()
            found[model] = {verb for verb, line in VERBS.items() if not works(line.format(fit=fit))}
            for path in Path().glob("e.json*"):
                path.unlink()
    assert works(f"compare old.csv {TARGETS[target]} --folds 2")

    header, *fitted = rows_of("Models and targets")
    assert {*found} == {row[0] for row in fitted if row[header.index(target)] == "yes"}
    refusals = {
        name: {*verbs.split(", ")}
        for names, verbs in rows_of("What is refused")
        for name in names.split(", ")
    }
    assert found == {
        model: refusals.get(model, set()) | refusals.get(target, set()) for model in found
    }
