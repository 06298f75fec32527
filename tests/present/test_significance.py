"""The tests of splits, against scipy."""

import json

import numpy as np
import polars as pl
import pytest
from matplotlib.text import Text
from scipy import stats

import splitwood

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

UNADJUSTED = {"p_adjust": "none", "prune": "none", "max_depth": 2, "max_branches": 3, "alpha": 0.5}


def problem(gaps=0.0):
    random, n = np.random.default_rng(1), 700
    level, x = random.integers(0, 4, n), random.integers(0, 6, n).astype(float)
    y = 0.4 * level + 0.25 * x + random.normal(size=n)
    x[random.random(n) < gaps] = np.nan
    return (
        pl.DataFrame({"level": np.array([*"abcd"])[level], "x": x}),
        y,
        np.digitize(y, [0.7, 1.7]),
    )


def primaries(model):
    return model.table("splits").filter(role="primary").to_dicts()


def branches(model, X, y, node):
    """The targets of the rows in each child of a node."""
    parents = dict(model.table("nodes").select("node", "parent").rows())
    groups = {}
    for at, value in zip(model.table("leaves")["node"].gather(model.apply(X) - 1), y, strict=True):
        while at and parents[at] != node:
            at = parents[at]
        groups.setdefault(at, []).append(value)
    return [values for child, values in groups.items() if child]


def pearson(*groups):
    table = np.array([np.bincount(group, minlength=3) for group in groups])
    return stats.chi2_contingency(table[:, table.any(axis=0)], correction=False)


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    ("estimator", "test"),
    [
        (splitwood.CHAIDClassifier(bonferroni=False), pearson),
        (splitwood.CHAIDClassifier(bonferroni=False, order="auto"), stats.kruskal),
        (splitwood.CHAIDRegressor(bonferroni=False), stats.f_oneway),
        (splitwood.TreeClassifier(criterion="prob_chisq", **UNADJUSTED), pearson),
        (splitwood.TreeRegressor(criterion="prob_f", **UNADJUSTED), stats.f_oneway),
    ],
)
def test_each_split_agrees_with_scipy(estimator, test, gaps):
    X, numbers, classes = problem(gaps)
    y = numbers if test is stats.f_oneway else classes
    model = estimator.fit(X, y).model_
    assert len(primaries(model)) > 1 and "unadjusted p-value" in model.describe()
    for split in primaries(model):
        groups = branches(model, X, y, split["node"])
        expected = test(*groups)
        assert (split["statistic"], split["p_value"]) == pytest.approx(expected[:2], rel=1e-6)
        assert split["df"] == getattr(expected, "dof", len(groups) - 1)
        if test is stats.f_oneway:
            assert split["df_within"] == sum(map(len, groups)) - len(groups)


def test_a_worked_example_is_shown_everywhere(no_plots):
    """Three levels can be put in two groups in three ways."""
    X, y = pl.DataFrame({"x": [*"aabbcc"]}), [1, 0] * 3
    counts = [30, 70, 30, 70, 48, 52]
    model = splitwood.CHAIDClassifier().fit(X, y, sample_weight=counts).model_
    statistic, p, *_ = stats.chi2_contingency([[60, 140], [48, 52]], correction=False)
    assert (statistic, primaries(model)[0]["p_value"]) == pytest.approx((9.375, 3 * p))
    texts = [model.describe(), model.export("dot"), model.report()]
    for kind in "tree", "panels":
        texts.append(", ".join(text.get_text() for text in model.plot(kind).findobj(Text)))
    assert all("(1) = 9.3" in text and "p = 0.007" in text for text in texts)


@pytest.mark.parametrize("how", ["weights", "groups", "surrogates"])
def test_the_statistic_gives_the_p_value(how, tmp_path):
    X, numbers, classes = problem(0.2)
    given = {
        "weights": {"sample_weight": np.random.default_rng(0).lognormal(size=len(X))},
        "groups": {"groups": np.argsort(np.argsort(numbers)) // 2},
    }.get(how, {})
    options = UNADJUSTED | ({} if given else {"missing": "surrogate"})
    for estimator, y in (
        (splitwood.TreeClassifier(criterion="prob_chisq", **options), classes),
        (splitwood.TreeRegressor(criterion="prob_f", **options), numbers),
    ):
        estimator.fit(X, y, **given).model_.save(tmp_path / "model.json")
        splits = primaries(splitwood.load(tmp_path / "model.json"))
        assert splits
        for split in splits:
            if split["statistic"] is None:
                assert (how, split["test"], split["input"]) == ("surrogates", "f", "x")
                continue
            law = (
                stats.chi2(split["df"])
                if y is classes
                else stats.f(split["df"], split["df_within"])
            )
            assert law.sf(split["statistic"]) == pytest.approx(split["p_value"], rel=1e-6)


def test_an_older_file_has_its_tests(tmp_path):
    X, _, y = problem()
    (model := splitwood.CHAIDClassifier().fit(X, y).model_).save(path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    del content["unit"]
    path.write_text(json.dumps(content))
    assert primaries(splitwood.load(path)) == primaries(model)


def test_other_methods_have_none():
    X, _, y = problem()
    model = splitwood.TreeClassifier(prune="evidence").fit(X, y).model_
    assert "p_value" not in model.table("splits").columns and "p-value" not in model.describe()
