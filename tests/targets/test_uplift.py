"""Uplift trees, on simulated experiments whose true effects are known."""

import json
import runpy
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

import splitwood as sw
from splitwood.targets.uplift.arms import HONEST
from tests.export.engines import assert_agrees
from tests.export.test_pmml import assert_scores_alike as assert_pmml_scores_alike
from tests.export.test_sas import assert_scores_alike
from tests.helpers import assert_same_tree

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
simulate = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/uplift.py"))["simulate"]
MONEY = {"outcome_value": 20, "treatment_cost": 1}
FLAGS = "--target bought --treatment mailed --outcome-value 20 --treatment-cost 1"
INPUTS = ["age", "region", "spend"]


def campaign(seed, n=6000, effect=0.3):
    """The letter helps the young, and puts off the others in the west."""
    rng = np.random.default_rng(seed)
    age, region = rng.integers(18, 80, n), rng.choice(["north", "east", "west"], n)
    spend, mailed = rng.normal(size=n).round(3), rng.random(n) < 0.6
    true = effect * np.where(age < 40, 1, np.where(region == "west", -0.6, 0))
    bought = rng.random(n) < 0.3 + 0.3 * (spend > 0) + true * mailed
    return pl.DataFrame(
        {
            "age": age,
            "region": region,
            "spend": np.where(rng.random(n) < 0.1, np.nan, spend),
            "bought": np.where(bought, "yes", "no"),
            "mailed": np.where(mailed, "letter", "control"),
        }
    ).fill_nan(None)


def parts(table):
    return table[INPUTS], table["bought", "mailed"]


@pytest.fixture(scope="module")
def table():
    return campaign(0)


@pytest.fixture(scope="module")
def fitted(table):
    return sw.TreeUplift(**MONEY).fit(table[INPUTS], table["bought"], treatment=table["mailed"])


def test_it_finds_the_segments_and_decides(fitted):
    leaves = fitted.model_.table("leaves")
    assert fitted.model_.table("importance")["input"].to_list() == ["age", "region"]
    for leaf, true in zip(leaves.sort("effect").rows(named=True), (-0.18, 0, 0.3), strict=True):
        assert abs(leaf["effect"] - true) < leaf["effect_high"] - leaf["effect_low"] < 0.25
        assert leaf["prediction"] == leaf["effect"]
        assert leaf["decision"] == ("treat" if 20 * leaf["effect"] > 1 else "leave")
    assert "by treating all" in str(fitted.model_)


def test_a_leaf_shows_its_honest_rows(fitted, table):
    honest = fitted.model_.editor(*parts(table)).bench.sample.y[:, HONEST]
    rows = table.with_columns(leaf=fitted.apply(table[INPUTS]), honest=honest)
    for leaf in fitted.model_.table("leaves").rows(named=True):
        own = rows.filter(leaf=leaf["leaf"])
        assert leaf["rows"] == pytest.approx(len(own))
        for arm, label in ("treated", "letter"), ("control", "control"):
            weight, bought = own.filter(mailed=label)["honest", "bought"]
            assert leaf[f"{arm}_rows"] == pytest.approx(weight.sum())
            assert leaf[f"{arm}_rate"] == pytest.approx(np.average(bought == "yes", weights=weight))


def test_every_leaf_of_an_unpruned_tree_has_both_arms(table):
    model = sw.TreeUplift(prune="none", min_samples_leaf=5).fit(*parts(table)).model_
    assert model.n_leaves > 5
    assert model.table("leaves")["treated_rows", "control_rows"].to_numpy().min() > 9.99


@pytest.mark.parametrize("inputs", [INPUTS, ["region"]])
def test_order_and_threads_do_not_matter(table, inputs):
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    first, second = (
        sw.TreeUplift(n_jobs=n_jobs).fit(own[inputs], own["bought", "mailed"])
        for own, n_jobs in ((table, 1), (shuffled, 2))
    )
    assert first.get_n_leaves() > 1
    assert_same_tree(first, second)


def test_copies_and_groups_stay_together(table):
    X, y = parts(table.with_columns(spend=np.arange(6000) / 7))
    once = sw.TreeUplift().fit(X, y).model_.table("leaves")
    rows = np.arange(6000).repeat(3)
    for model in sw.TreeUplift().fit(X[rows], y[rows]), sw.TreeUplift().fit(X, y, 3):
        thrice = model.model_.table("leaves")
        assert np.allclose(thrice["treated_rows"], 3 * once["treated_rows"])
        assert np.allclose(thrice["effect_low"], once["effect_low"], atol=0.003)
    groups = np.arange(6000) // 10
    editor = sw.TreeUplift().fit(X, y, groups=groups).model_.editor(X, y, groups=groups)
    assert not np.ptp(editor.bench.sample.y[:, HONEST].reshape(-1, 10), axis=1).any()


def test_a_table_of_counts(table):
    counts = table.group_by("region", "bought", "mailed", young=pl.col("age") < 40).len()
    X, y = counts["region", "young"], counts["bought", "mailed"]
    leaves = sw.TreeUplift(weight_kind="counts").fit(X, y, counts["len"]).model_.table("leaves")
    assert np.allclose(leaves["effect"].sort(), [-0.18, 0, 0.3], atol=0.1)
    assert (leaves["effect_high"] - leaves["effect_low"]).max() < 0.25


def test_rows_that_are_no_experiment_need_their_propensities():
    rng, n = np.random.default_rng(0), 8000
    X = pl.DataFrame({"risk": rng.random(n), "noise": rng.random(n)})
    chance = 0.15 + 0.7 * X["risk"].to_numpy()
    treatment = rng.random(n) < chance
    y = 1e9 + 10 * X["risk"].to_numpy() + treatment + rng.normal(size=n)
    with pytest.raises(sw.SplitwoodError, match="not assigned at random: by 'risk'"):
        sw.TreeUplift().fit(X, y, treatment=treatment)
    with pytest.raises(sw.SplitwoodError, match="not assigned at random"):
        sw.cross_validate(sw.TreeUplift(), X, y, treatment=treatment)
    model = sw.TreeUplift().fit(X, y, treatment=treatment, propensity=chance).model_
    assert np.allclose(model.predict(X), 1, atol=0.2)
    low, high = model.evaluate(X * 0.99, y, treatment=treatment, propensity=chance).intervals[
        "average_effect"
    ]
    assert abs((low + high) / 2 - 1) < high - low < 0.4
    with pytest.raises(sw.SplitwoodError, match="need their 'propensity'"):
        model.evaluate(X, y, treatment=treatment)


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({}, {"treatment": None}, "needs treatment="),
        ({}, {"treatment": ["a", "b"] * 300}, "with control="),
        ({"control": "c"}, {"treatment": ["a", "b"] * 300}, "with control="),
        ({}, {"treatment": [0, 1, 2] * 200}, "just two values"),
        ({}, {"treatment": [1] * 600}, "just two values"),
        ({}, {"treatment": [1] * 595 + [0] * 5}, "too few rows"),
        ({}, {"propensity": [1] * 600}, "above 0 and below 1"),
        ({}, {"treatment": None, "propensity": [0.5] * 600}, "treatment and then propensity"),
        ({}, {"y": ["a", "b", "c"] * 200}, "two classes"),
        ({}, {"y": ["a", "b"] * 300}, "event="),
        ({"treatment_cost": 1}, {}, "outcome_value must be given"),
    ],
)
def test_mistakes(table, options, given, message):
    rows = {"y": table["bought"][:600], "treatment": table["mailed"][:600]} | given
    with pytest.raises(sw.SplitwoodError, match=message):
        sw.TreeUplift(**options).fit(table[INPUTS][:600], **rows)


def test_naming_the_other_control_or_event_turns_the_effects(fitted, table):
    for options in {"control": "letter"}, {"event": "no"}:
        turned = sw.TreeUplift(**options).fit(*parts(table)).predict(table[INPUTS])
        assert np.corrcoef(turned, fitted.predict(table[INPUTS]))[0, 1] < -0.95


def test_evaluation_against_plain_differences(fitted):
    new = (
        campaign(1)
        .with_row_index()
        .filter((pl.col("mailed") == "control") | (pl.col("index") % 2 == 0))
    )
    checked, score = fitted.model_.evaluate(*parts(new)), fitted.predict(new[INPUTS])
    y, t = (new["bought"] == "yes").to_numpy(), (new["mailed"] == "letter").to_numpy()
    found = {s: y[t & (score == s)].mean() - y[~t & (score == s)].mean() for s in set(score)}
    effect, rank = np.array([found[s] for s in score]), (rankdata(score) - 0.5) / len(y)
    assert checked.statistics == pytest.approx(
        {
            "qini": np.mean(effect * (rank - 0.5)),
            "average_effect": effect.mean(),
            "incremental_profit": np.mean((20 * effect - 1) * (20 * score > 1)),
            "profit_of_treating_all": np.mean(20 * effect - 1),
        }
    )
    leaves = checked.table("leaves")
    assert np.allclose(leaves["effect"], [found[s] for s in leaves["score"]])
    assert checked.table("gains")["effect"][0] == pytest.approx(found[score.max()])
    assert checked.table("cutoffs")["gain"][-1] == pytest.approx(effect.sum())
    assert checked.plot("qini").axes[0].lines[0].get_ydata()[-1] == pytest.approx(effect.sum())
    assert fitted.score(*parts(new)) == pytest.approx(checked.statistics["qini"])


def test_verdicts(fitted, table):
    same, gone = (fitted.model_.evaluate(*parts(campaign(2, 20000, e))) for e in (0.3, 0))
    for topic in "ranking", "calibration":
        assert same.verdicts[topic].level in ("none", "too few rows")
        assert gone.verdicts[topic].level == "large"
    assert fitted.model_.evaluate(*parts(table)).repeated
    assert not fitted.model_.evaluate(*parts(campaign(3).filter(mailed="letter"))).statistics


def test_saving_and_exporting(fitted, table, tmp_path):
    fitted.model_.save(path := tmp_path / "m.json")
    loaded, X = sw.load(path), table[INPUTS][:300]
    assert loaded.score(X).equals(fitted.model_.score(X)) and str(loaded) == str(fitted.model_)
    assert {"prediction", "decision", "expected_profit"} <= {*loaded.score(X).columns}
    for engine in "python", "duckdb", "sqlite":
        assert_agrees(loaded, X, engine)
    assert_scores_alike(loaded, X[:50])
    assert "treat" in loaded.export("pmml") and "effect" in loaded.export("dot")
    content = json.loads(path.read_text())
    content["predictor"]["nodes"][1]["stats"][3:10] = [0] * 7
    path.write_text(json.dumps(content))
    with pytest.raises(sw.SplitwoodError, match="lacks one of the arms"):
        sw.load(path)


def test_editing_keeps_the_effects_honest(fitted, table):
    model, (X, y) = fitted.model_, parts(table)
    first = model.result.tree.splits.points[0]
    again = model.prune(1).editor(X, y).split(1, "age", cuts=[first]).model
    assert np.allclose(again.result.tree.stats, model.result.tree.stats[:3])
    assert np.allclose(again.result.tree.value, model.result.tree.value[:3])
    editor = model.prune(1).editor(X, y, hold_out=True).split(1, "age", cuts=[30, 60])
    assert editor.model.n_leaves == 3 < editor.grow(1, levels=1).model.n_leaves
    assert "incremental_profit" in editor.subtree(4).model.result.evaluations[1].statistics
    with pytest.raises(sw.SplitwoodError, match="too few"):
        model.editor(X, y).split(1, "spend", cuts=[3], missing=0)


@pytest.mark.parametrize("n_bins", [None, 16])
def test_holding_rows_out_makes_no_searched_row_honest(table, n_bins):
    X, y = table["age", "region"], table["bought", "mailed"]
    model = sw.TreeUplift(n_bins=n_bins).fit(X, y).model_
    whole, rest = (model.editor(X, y, hold_out=own).bench.sample for own in (False, True))
    assert len(rest.rows) < len(whole.rows)
    assert np.array_equal(whole.y[:, HONEST], rest.y[:, HONEST])


def test_the_commands(fitted, table, cli):
    table.write_csv("old.csv")
    campaign(1).write_csv("new.csv")
    printed = cli(f"fit old.csv {FLAGS} --control control --test new.csv --out m.json --json")
    assert printed.json()["task"] == "uplift"
    assert_same_tree(sw.TreeUplift().with_model(sw.load("m.json")), fitted)
    checked = cli("evaluate m.json new.csv --by region --json").json()
    assert checked["statistics"]["qini"] == pytest.approx(fitted.score(*parts(campaign(1))))
    assert {*cli("score m.json new.csv").cells()["decision"]} == {"treat", "leave"}
    found = cli(f"cv old.csv {FLAGS} --folds 3 --json").json()
    assert 0 < found["intervals"]["qini"][0] < checked["statistics"]["qini"]
    assert found["gains"][0]["effect"] == pytest.approx(0.3, abs=0.06)
    assert {leaf["fold"] for leaf in found["leaves"]} == {1, 2, 3}


@pytest.mark.slow
def test_edits_by_the_command_are_opened_again(table, cli, monkeypatch):
    monkeypatch.setattr("splitwood.editor.server.serve", lambda session, *_: session.save())
    table.write_csv("old.csv")
    cli(f"edit old.csv {FLAGS} --out first.json")
    cli("edit old.csv --model first.json --out second.json")
    first, second = (sw.load(f"{name}.json").table("leaves") for name in ("first", "second"))
    assert len(first) > 1 and first.equals(second)


@pytest.mark.slow
def test_the_report(fitted, table):
    page = fitted.model_.report(None, *parts(campaign(1)))
    assert "the higher the arch" in page and "by treating all" in page and "(treat)" in page
    for kind in "scatter", "contour", "leaves", "tree":
        assert fitted.model_.plot(kind, *parts(campaign(1, 500))).axes


@pytest.mark.slow
@pytest.mark.parametrize("with_propensity", [False, True])
def test_partitions_give_the_same_tree(table, with_propensity):
    import dask.dataframe as dd

    frame = table.with_columns(chance=0.6).sort("mailed").to_pandas()
    names = {"treatment": "mailed"} | ({"propensity": "chance"} if with_propensity else {})
    local, parted = (
        sw.TreeUplift(n_bins=64, **MONEY).fit(
            own[INPUTS], own["bought"], **{role: own[name] for role, name in names.items()}
        )
        for own in (frame, dd.from_pandas(frame, npartitions=3))
    )
    assert local.get_n_leaves() > 1
    assert_same_tree(local, parted)


def test_in_simulation_quickly():
    found = simulate("segments", "number", 0.3, runs=12, n_rows=3000)
    assert found["found"] >= 0.8 and found["covered"] >= 0.85 and not found["refused"]


@pytest.mark.slow
@pytest.mark.parametrize(("outcome", "share"), [("event", 0.2), ("number", 0.8)])
def test_in_simulation(outcome, share):
    same = simulate("same", outcome, share, runs=100, n_rows=2000)
    assert same["one leaf"] >= 0.85 and same["covered"] >= 0.9 and same["refused"] <= 0.02
    assert abs(same["bias"]) < 3 * same["bias error"]


@pytest.mark.slow
def test_leaves_that_the_search_made_of_noise_are_not_flattered():
    found = simulate("same", "number", 0.5, runs=60, n_rows=3000, prune="none", max_depth=3)
    assert found["leaves"] > 4 and found["covered"] >= 0.92
    assert abs(found["bias"]) < 3 * found["bias error"]


@pytest.mark.slow
def test_a_pmml_engine_scores_alike(fitted, table, pmml_engine):
    assert_pmml_scores_alike(pmml_engine, fitted.model_, table[INPUTS][:100])


def test_the_event_is_never_guessed(table):
    y = table["bought"].replace({"yes": "renewed", "no": "lapsed"})
    with pytest.raises(sw.SplitwoodError, match="Say which of those the effect is on"):
        sw.TreeUplift().fit(table[INPUTS], y, treatment=table["mailed"])


@pytest.mark.parametrize("by_input", [True, False])
def test_a_propensity_must_fit_the_treatment(by_input):
    def fit(seed, given):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(3000, 2))
        chance = np.where((X[:, 0] if by_input else rng.normal(size=3000)) > 0, 0.8, 0.3)
        treated = rng.random(3000) < chance
        sw.TreeUplift().fit(X, X[:, 1] + treated, treatment=treated, propensity=given(chance))

    for seed in range(10):
        fit(seed, lambda chance: chance)
    for wrong in lambda p: 1 - p, lambda p: 1.1 - p, lambda p: np.full(3000, 0.45):
        with pytest.raises(sw.SplitwoodError, match="not treated as often"):
            fit(0, wrong)


def test_leaves_that_were_never_treated_are_left_out(fitted):
    later = campaign(1, 20_000)
    is_listed = fitted.model_.score(later)["decision"] == "treat"
    later = later.filter(is_listed | (later["mailed"] == "control"))
    listed = later.filter(fitted.model_.score(later)["decision"] == "treat")
    whole, part = (fitted.model_.evaluate(*parts(own)) for own in (later, listed))
    profit = part.statistics["incremental_profit"] * len(listed) / len(later)
    assert whole.statistics == pytest.approx({"incremental_profit": profit})
    assert f"{len(later) - len(listed):,} rows have only one arm" in whole.notices[0]
    assert whole.verdicts["calibration"].level in ("none", "too few rows") and str(whole)


def test_a_list_that_had_no_control_shows_no_profit(fitted, cli):
    later = campaign(1, 20_000)
    is_left = fitted.model_.score(later)["decision"] == "leave"
    later.filter(is_left | (later["mailed"] == "letter")).write_csv("later.csv")
    fitted.model_.save("m.json")
    done = cli("evaluate m.json later.csv --json --report r.html")
    assert not done.json()["statistics"] and "only one arm" in done.err
    assert "No row has a value" not in done.err


@pytest.mark.parametrize("cause", ["spend", "region", "gaps"])
def test_new_rows_that_are_no_experiment_are_refused(fitted, cli, cause):
    later, rng = campaign(2, 8000), np.random.default_rng(0)
    is_favoured = {
        "spend": (later["spend"] > 0).fill_null(False),
        "region": later["region"] == "north",
        "gaps": later["spend"].is_null(),
    }[cause]
    later = later.filter(
        ~is_favoured | (later["mailed"] == "letter") | pl.Series(rng.random(8000) < 0.3)
    )
    message = f"it goes with {cause.replace('gaps', 'spend')!r}"
    with pytest.raises(sw.SplitwoodError, match=message):
        fitted.model_.evaluate(*parts(later))
    later.write_csv("later.csv")
    fitted.model_.save("m.json")
    assert message in cli("evaluate m.json later.csv", status=2).err


def test_an_experiment_is_accepted_however_it_is_sorted_or_shared_among_leaves(fitted):
    later = campaign(3, 20_000).sort("mailed", "spend")
    is_left = fitted.model_.score(later)["decision"] == "leave"
    later = later.filter(is_left | (later["mailed"] == "letter") | (pl.int_range(20_000) % 5 == 0))
    parted = dd.from_pandas(later.to_pandas(), npartitions=5)
    found = fitted.model_.evaluate(parted[INPUTS], parted[["bought", "mailed"]]).statistics
    assert found == pytest.approx(fitted.model_.evaluate(*parts(later)).statistics)


def test_rare_levels_in_a_lopsided_experiment_are_no_cause_to_refuse_it():
    def rows(seed):
        rng = np.random.default_rng(seed)
        X = {"town": rng.zipf(1.3, 6000).clip(0, 300).astype(str), "sum": rng.lognormal(0, 3, 6000)}
        return X, {"bought": rng.random(6000) < 0.2, "mailed": rng.random(6000) < 0.95}

    model = sw.TreeUplift().fit(*rows(0)).model_
    assert all(model.evaluate(*rows(seed)).statistics for seed in range(1, 30))


@pytest.mark.parametrize("name", ["holdout", "in_control_group"])
def test_a_flag_that_may_mark_the_control_is_asked_about(fitted, table, name):
    flag = (table["mailed"] == "control").alias(name)
    with pytest.raises(sw.SplitwoodError, match="--control"):
        sw.TreeUplift().fit(table[INPUTS], table["bought"], treatment=flag)
    told = sw.TreeUplift(control=True).fit(table[INPUTS], table["bought"], treatment=flag)
    assert told.predict(table[INPUTS]) == pytest.approx(fitted.predict(table[INPUTS]))


def test_an_outcome_to_prevent_ranks_as_its_opposite_would(table):
    X, y = parts(table)
    new = campaign(1)
    sought, prevented = (
        sw.TreeUplift(event=event, outcome_value=value, treatment_cost=1)
        .fit(X, y)
        .model_.evaluate(*parts(new))
        for event, value in (("yes", 20), ("no", -20))
    )
    # The honest rows are dealt by outcome, so the two trees differ a little.
    assert prevented.statistics["qini"] == pytest.approx(sought.statistics["qini"], rel=0.1)
    for name in "gains", "cutoffs":
        first = (own.table(name)["effect"][0] for own in (sought, prevented))
        assert next(first) == pytest.approx(-next(first), abs=0.05)
    assert not prevented.verdicts["ranking"].findings and "Score at most" in str(prevented)
    assert prevented.plot("qini").axes[0].lines[0].get_ydata()[1] > 0
