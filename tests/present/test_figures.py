"""Figures for print: panels under leaves, and survival curves with bands and numbers at risk."""

import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy import stats

import splitwood
from splitwood import SplitwoodError
from splitwood.cli.app import run
from splitwood.present.plots.panels import box_of
from splitwood.present.plots.shown import GivenRows
from splitwood.present.plots.survival import Lives
from splitwood.targets.survival.bands import band

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

QUESTION = "To what extent do you agree that the council listens to people who live near you?"
ANSWERS = np.array(["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree"])


def lifetimes(n, seed, digits=1):
    random = np.random.default_rng(seed)
    x = random.integers(0, 3, n)
    life, end = random.exponential(10 / 2.0**x), random.uniform(0, 20, n)
    return pl.DataFrame({"x": x}), np.minimum(life, end).round(digits), life <= end


def survival_tree(X, time, event, weight=None):
    tree = splitwood.TreeSurvival(prune="none", max_depth=2)
    return tree.fit(X, time, sample_weight=weight, observed=event).model_


def greenwood(time, event, at):
    total = 0
    for moment in set(time[event & (time <= at)]):
        n, deaths = (time >= moment).sum(), (event & (time == moment)).sum()
        total += deaths / (n * (n - deaths)) if deaths < n else np.inf
    return total


@pytest.mark.filterwarnings("ignore:The confidence interval is undefined")
@pytest.mark.parametrize("n", [90, 700])
def test_variance_and_numbers_at_risk_equal_a_twin(n, tmp_path):
    X, time, event = lifetimes(n, n)
    counts = np.arange(n) % 3 + 1
    survival_tree(X, time, event, counts).save(tmp_path / "model.json")
    whole = splitwood.load(tmp_path / "model.json")
    for model in whole, whole.prune(2, 3), whole.prune(1):
        tree, leaf = model.result.tree, model.apply(X)
        curves, risk = tree.curves, tree.curves.risk
        for number, node in enumerate(tree.leaves, 1):
            times, events = (np.repeat(own, counts * (leaf == number)) for own in (time, event))
            assert risk.at_risk[node].tolist() == [(times >= at).sum() for at in risk.times]
            steps, variance = curves.of_node(node), risk.variance[slice(*curves.starts[node:][:2])]
            steps, variance = steps[steps[:, 1] > 0], variance[steps[:, 1] > 0]
            assert variance == pytest.approx([greenwood(times, events, at) for at in steps[:, 0]])
            estimate = stats.ecdf(stats.CensoredData.right_censored(times, ~events)).sf
            bounds = estimate.confidence_interval(method="log-log")
            for ours, theirs in zip(band(steps[:, 1], variance), bounds, strict=True):
                assert ours == pytest.approx(theirs.evaluate(steps[:, 0]))


@pytest.mark.slow
@pytest.mark.parametrize("is_weighted", [False, True])
def test_bands_cover_on_new_rows(is_weighted):
    model, covered = survival_tree(*lifetimes(600, 0)), []
    for seed in range(1, 301):
        X, time, event = lifetimes(240, seed, digits=9)
        weight = np.random.default_rng(-seed % 999).lognormal(0, 0.7, 240) if is_weighted else None
        sample = model._sample(X, model._paired(X, time, {"observed": event}), weight)
        lives = Lives.of(model.result, GivenRows.of(model.result, sample, None))
        for x, node in enumerate(model.result.tree.leaves):
            steps, variance = lives.curves.of_node(node), lives.curves.risk.variance
            for truth in 0.7, 0.4:
                at = steps[:, 0].searchsorted(-np.log(truth) * 10 / 2**x, "right") - 1
                own = variance[lives.curves.starts[node] + at] * lives.units[node]
                low, high = band(steps[at, 1], own)
                covered.append(low <= truth <= high)
    assert 0.93 < np.mean(covered) < 0.97


def test_a_file_without_numbers_at_risk_gets_them_from_rows(tmp_path):
    X, time, event = lifetimes(200, 0)
    (model := survival_tree(X, time, event)).save(path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    content["predictor"]["risk"]["variance"].pop()
    path.write_text(json.dumps(content))
    with pytest.raises(SplitwoodError, match="numbers at risk do not fit"):
        splitwood.load(path)
    del content["predictor"]["risk"]
    path.write_text(json.dumps(content))
    older = splitwood.load(path)
    assert "give rows for their bands" in older.plot("survival").get_label()
    given, stored = older.plot("survival", X, time, observed=event), model.plot("survival")
    cells = [[text.get_text() for text in figure.axes[0].texts] for figure in (given, stored)]
    assert cells[0] == cells[1] and str((X["x"] == 0).sum()) in cells[0]


@pytest.mark.parametrize("n", [1, 2, 7, 40])
def test_a_box_is_that_of_the_copies(n):
    random = np.random.default_rng(n)
    values, counts = random.standard_t(1, n), random.integers(1, 4, n)
    box, copies = box_of(values, counts.astype(float)), values.repeat(counts)
    low, median, high = np.quantile(copies, [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
    assert [box["q1"], box["med"], box["q3"]] == pytest.approx([low, median, high])
    is_far = np.abs(values - (low + high) / 2) > 2 * (high - low)
    assert box["fliers"].tolist() == sorted(values[is_far])
    assert (box["whislo"], box["whishi"]) == (values[~is_far].min(), values[~is_far].max())


def survey():
    random, n = np.random.default_rng(0), 1500
    q, age = random.integers(0, 4, n), random.integers(18, 90, n)
    y = 0.7 * q + (age > 40) + (age > 65) + random.normal(size=n)
    return pl.DataFrame({"q": ANSWERS[q], "age": age}), y


def test_bars_are_the_shares_of_the_rows_shown():
    X, y = survey()
    model = splitwood.CHAIDClassifier(max_depth=1).fit(X[:1000], (y > 3)[:1000]).model_
    for rows, given in (slice(1000), ()), (slice(1000, None), (X[1000:], (y > 3)[1000:])):
        leaf = model.apply(X[rows])
        heights = [axes.patches[0].get_height() for axes in model.plot("panels", *given).axes[1:]]
        assert heights == pytest.approx([(y > 3)[rows][leaf == n].mean() for n in np.unique(leaf)])


@pytest.mark.parametrize("width", [85, pytest.param(175, marks=pytest.mark.slow)])
@pytest.mark.parametrize("target", ["classes", "number", "count", "curves", "survival"])
def test_no_text_is_cut_off_or_covered(target, width):
    (X, y), rows, extra = survey(), (), {}
    if target == "classes":
        estimator, y = splitwood.CHAIDClassifier(), np.digitize(y, [1.5, 3])
    elif target == "number":
        estimator, y, rows = splitwood.CHAIDRegressor(), y * 1e6, (X, y * 1e6)
    elif target == "count":
        estimator, y = (
            splitwood.TreeRegressor(criterion="poisson", prune="evidence"),
            y.clip(0) // 1,
        )
    else:
        estimator, y = splitwood.TreeSurvival(prune="evidence"), np.exp(-y / 2) * 1000
        extra = {"observed": np.arange(len(y)) % 4 > 0}
    model = estimator.fit(X, y, **extra).model_.with_labels({"q": QUESTION})
    figure = model.plot("survival" if target == "survival" else "panels", *rows, width=width)
    assert figure.get_figwidth() * 25.4 == pytest.approx(width)
    figure.set_dpi(300)
    FigureCanvasAgg(figure).draw()
    texts = [*figure.texts, *figure.axes[0].texts]
    for axes in figure.axes[1:]:
        texts += [*axes.get_xticklabels(), *axes.get_yticklabels()]
    boxes = [
        (text.get_text(), text.get_window_extent().padded(-2)) for text in texts if text.get_text()
    ]
    assert min(text.get_size() for text in texts) >= 7
    assert all(figure.bbox.contains(*corner) for _, box in boxes for corner in box.corners())
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = survey()
    X.with_columns(y=y).write_csv("rows.csv")
    splitwood.CHAIDRegressor(max_depth=2).fit(X, pl.Series("y", y)).model_.save("m.json")
    command = "plot m.json --kind panels --width 85 "
    for suffix in "pdf", "svg":
        assert run(f"{command} --data rows.csv --no-heading --out f.{suffix}".split()) == 0
    assert b"/Type3" not in (pdf := (tmp_path / "f.pdf").read_bytes()) and b"/FontFile2" in pdf
    assert 'width="240.9' in (svg := (tmp_path / "f.svg").read_text()) and "Boxes" not in svg
    for flags, message in {
        "--out f.pdf": "Box plots need rows",
        "--out f.doc": "End it in .pdf",
        "--width 3.3 --out f.pdf": "in millimetres",
        "--max-depth 2 --out f.pdf": "panels need a width of",
    }.items():
        assert run((command + flags).split()) == 2 and message in capsys.readouterr().err
    assert (tmp_path / "f.pdf").read_bytes() == pdf
