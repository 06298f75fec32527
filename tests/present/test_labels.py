"""Labels and the wording of reasons."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from matplotlib.text import Text

import splitwood
from splitwood import SplitwoodError
from splitwood.cli.app import run
from splitwood.editor.views import Views

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

LABELS = {"v1": "Debt to income", "v2": "Late payments", "v3": "Home", "bad": "Defaulted"}
QUESTION = "To what extent do you agree that the {} listens to the people who live near to you?"


@pytest.fixture(scope="module")
def table():
    random, n = np.random.default_rng(0), 1500
    v1, v2, v3 = random.integers(0, 9, n), random.integers(0, 9, n), random.choice([*"ab"], n)
    risk = 2 * (v1 > 4) + 2 * (v2 > 4) + 1.5 * (v3 == "a") - 3.5
    bad = (risk + random.logistic(size=n) > 0).astype(int)
    return pl.DataFrame({"v1": v1, "v2": v2, "v3": v3, "bad": bad})


@pytest.fixture(scope="module")
def model(table):
    return splitwood.TreeClassifier(prune="evidence").fit(table.drop("bad"), table["bad"]).model_


def drawn(figure):
    return " ".join(text.get_text() for text in figure.findobj(Text))


def test_people_see_labels_and_programs_see_names(model, table, tmp_path, no_plots):
    model.with_labels(LABELS).save(tmp_path / "model.json")
    own, X = splitwood.load(tmp_path / "model.json"), table.drop("bad")
    card = splitwood.TreeSumClassifier(max_depth=1, max_splits=3).fit(X, table["bad"]).model_
    editor = Views(own.editor(X, table["bad"]))
    for text in (
        own.describe().split("\nName ")[0],
        own.rules(),
        str(own.explain(X)),
        str(own.score(X, reasons=3).rows()),
        card.with_labels(LABELS).rules(),
        own.export("dot"),
        json.dumps(editor.tree(own.result)),
        str([candidate["label"] for candidate in editor.candidates(1)]),
        *(drawn(own.plot(kind)) for kind in ("tree", "panels", "importance")),
    ):
        assert "Debt to income" in text and "v1" not in text
    assert "Defaulted" in own.report() and "Debt to income" in own.report()
    assert "v1    Debt to income" in own.describe()
    for to in "sql", "python", "sas", "pmml":
        assert own.export(to) == model.export(to)
    assert own.score(X).equals(model.score(X))
    for name in "importance", "splits":
        assert set(own.table(name)["input"]) == {"v1", "v2", "v3"}
    assert own.with_labels(dict.fromkeys(LABELS, "")).describe() == model.describe()


@pytest.mark.parametrize(
    "labels",
    [
        {"v1": "Age", "v2": "Age"},
        {"v1": "v2"},
        {"v1": QUESTION.format("council"), "v2": QUESTION.format("police")},
    ],
)
def test_no_two_columns_read_alike(model, labels):
    schema = model.with_labels(labels).schema
    for title in schema.title, lambda name: schema.short_title(name, 28):
        titles = [title(name) for name in ("v1", "v2", "v3", "bad")]
        assert len(set(titles)) == 4 and max(map(len, titles)) <= 48 + len(" (v1)")
    assert all(label in model.with_labels(labels).rules() for label in labels.values())


def test_inputs_of_one_wording_are_one_reason(model, table):
    X, wording = table.drop("bad"), {"v1": "R1: Debts", "v2": "R1: Debts", "v3": "R2: Home"}
    found = model.with_labels(reasons=wording).score(X, reasons=3)
    found = found.select("reason_1", "reason_2", "reason_3").rows()
    for row, parts in zip(found, model.contributions(X).to_dicts(), strict=True):
        sums = {"R1: Debts": parts["v1"] + parts["v2"], "R2: Home": parts["v3"]}
        expected = sorted((text for text in sums if sums[text] > 1e-9), key=sums.get, reverse=True)
        assert [*filter(None, row)] == expected
    mixed = model.with_labels(reasons={"v3": "R2: Home"}).score(X, reasons=3)
    plain = model.score(X, reasons=3).with_columns(
        pl.col("^reason.*$").replace("v3 = a", "R2: Home")
    )
    assert mixed.equals(plain) and "R2: Home" in mixed["reason_1"]


def test_a_label_stays_text(model, table, tmp_path, capsys, no_plots):
    label = "</script><b>$x^$\x1b[2J"
    own = model.with_labels({"v1": label, "bad": label}, {"v1": "=1+1\x1b[2J"})
    assert "<b>$" not in own.report() + own.export("svg")
    assert "\x1b" not in own.describe() + own.rules() + own.export("svg") + own.report()
    own.save(tmp_path / "m.json")
    table.write_csv(tmp_path / "rows.csv")
    assert run(["score", f"{tmp_path}/m.json", f"{tmp_path}/rows.csv", "--reasons", "1"]) == 0
    out = capsys.readouterr().out
    assert "'=1+1" in out and ",=1+1" not in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("labels", "reasons", "message"),
    [
        ({"V1": "Debt"}, None, "no column 'V1'. Did you mean 'v1'"),
        (None, {"bad": "R1"}, "no input 'bad'"),
        ({"v1": 3}, None, "must be text"),
        (["Debt"], None, "must be a dict"),
    ],
)
def test_mistakes(model, labels, reasons, message):
    with pytest.raises(SplitwoodError, match=message):
        model.with_labels(labels, reasons)


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt"])
def test_variable_labels_of_a_file(model, table, tmp_path, suffix):
    path, out = f"{tmp_path}/data.{suffix}", f"{tmp_path}/model.json"
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(pd.DataFrame(table.to_dict(as_series=False)), path, column_labels=LABELS)
    arguments = [
        "fit",
        path,
        "--target",
        "bad",
        "--drop",
        "v3",
        "--prune",
        "evidence",
        "--out",
        out,
    ]
    assert run(arguments) == 0
    assert splitwood.load(out).schema.labels == {n: LABELS[n] for n in ("v1", "v2", "bad")}
    assert model.with_labels(path).schema.labels == LABELS


def test_a_table_of_labels(table, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table.write_csv("data.csv")
    labels = tmp_path / "labels.csv"
    labels.write_text('Name,Label,Reason\nv1,"Debts, in all",012\nv2,NA,\nv3,Home,\nbad,,\n')
    fit = "fit data.csv --target bad --prune evidence --drop v3 --labels labels.csv --out "
    assert run((fit + "a.json").split()) == 0
    schema = splitwood.load("a.json").schema
    assert (schema.labels, schema.reasons) == ({"v1": "Debts, in all", "v2": "NA"}, {"v1": "012"})
    steer = ["steer", "a.json", "--labels", "labels.csv", "--out", "b.json"]
    for content, message in {
        "name,label\nv9,Age\n": "no column 'v9'",
        "name,label\nv1,Age\nv1,Debt\n": "lists 'v1' twice",
        "column,text\nv1,Age\n": "with the columns name, label",
    }.items():
        labels.write_text(content)
        assert run(steer) == 2 and message in capsys.readouterr().err
    labels.write_text("name,reason\nv2,R2: Late\n")
    assert run(steer) == 0
    assert splitwood.load("b.json").schema.reasons == {"v1": "012", "v2": "R2: Late"}
