"""Cut-offs, grades and overrides."""

import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit, xlogy

import splitwood as sw
from splitwood.assess.grades import best_starts
from splitwood.present.findings import statistics_section
from tests.cli.conftest import cli  # noqa: F401
from tests.export import test_pmml, test_sas
from tests.export.engines import assert_agrees, hardened

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
LOANS = {"accept": {"good": 1, "bad": -4}, "decline": {"good": 0, "bad": 0}}
ESTIMATORS = {
    "tree": sw.TreeClassifier(max_leaves=12),
    "priors": sw.TreeClassifier(max_leaves=12, priors={"bad": 0.1, "good": 0.9}),
    "decisions": sw.TreeClassifier(max_leaves=12, decisions=LOANS),
    "cart": sw.CARTClassifier(max_depth=4, cv=3),
    "sum": sw.TreeSumClassifier(max_splits=12),
    "card": sw.TreeSumClassifier(max_splits=12, max_depth=1, points=(600, 50, 20)),
    "rules": sw.C50Classifier(rules=True),
    "boosted": sw.C50Classifier(trials=3),
}


@pytest.fixture(scope="module")
def models(credit):
    X, y = (part[:1500] for part in credit)
    return {name: own.fit(X, y).model_ for name, own in ESTIMATORS.items()}


@pytest.fixture(scope="module")
def new(credit):
    return tuple(part[3000:] for part in credit)


def governed(model):
    overrides = {1: "decline" if model.schema.target.actions else "bad"}
    has_leaves = model.result.predictor.crisp_tree
    return model.with_policy(grades=3, cutoff=0.22, overrides=overrides if has_leaves else None)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_policy_is_obeyed_and_saved(kind, models, new, tmp_path):
    (X, y), plain = new, models[kind]
    governed(plain).save(tmp_path / "m.json")
    model = sw.load(tmp_path / "m.json")
    scores, before = model.score(X), plain.score(X)
    score, by_hand = (
        scores["probability_bad"].to_numpy(),
        scores.get_column("overridden", default=0),
    )
    assert (score == before["probability_bad"].to_numpy()).all()
    is_declined = (score >= 0.22) | (np.asarray(by_hand) == 1)
    column, declined = ("decision", "decline") if kind == "decisions" else ("prediction", "bad")
    assert ((scores[column] == declined) == is_declined).all()
    assert (model.predict(X) == scores["prediction"].to_numpy()).all()
    bounds = model.table("grades")["from_score"][1:]
    assert (scores["grade"] == 1 + np.searchsorted(bounds, score, "right")).all()

    checked = model.evaluate(X, y)
    assert checked.statistics["misclassification"] == pytest.approx(
        (scores["prediction"] != y).mean()
    )
    assert checked.table("grades")["rows"].to_list() == np.bincount(scores["grade"])[1:].tolist()
    assert "Cut-off" in str(model) and "Grades" in str(checked) and "Grades" in model.report(None)
    bare = model.with_policy(cutoff=None, grades=None, overrides=None)
    assert bare.score(X).equals(before) and bare.table("statistics").equals(
        plain.table("statistics")
    )


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_exports_obey_it(kind, models, new):
    model = governed(models[kind])
    rows = hardened(model, new[0][:300], np.random.default_rng(0))
    for engine in "python", "duckdb", "sqlite":
        assert_agrees(model, rows, engine)
    test_sas.assert_scores_alike(model, new[0][:40])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_pmml_obeys_it(kind, models, new, pmml_engine):
    test_pmml.assert_scores_alike(pmml_engine, governed(models[kind]), new[0][:300])


def test_a_number_is_graded_and_set_by_hand(concrete, tmp_path):
    X, y = concrete
    plain = sw.TreeRegressor(max_leaves=8).fit(X, y).model_
    plain.with_policy(grades=[25, 45], overrides={2: 50}).save(tmp_path / "m.json")
    model = sw.load(tmp_path / "m.json")
    scores = model.score(X)
    wanted = np.where(scores["leaf"] == 2, 50, plain.predict(X))
    assert (scores["prediction"] == wanted).all() and "set by hand" in str(model)
    assert (scores["grade"] == 1 + (wanted >= 25) + (wanted >= 45)).all()
    rmse = model.table("statistics").filter(data="training")["rmse"].item()
    assert rmse == pytest.approx(np.sqrt(np.mean((wanted - y.to_numpy()) ** 2)))
    for engine in "python", "duckdb":
        assert_agrees(model, X, engine)


def test_leaves_of_equal_scores_are_set_apart():
    X = pl.DataFrame({"x": np.arange(90) // 30})
    model = sw.TreeClassifier(prune="none").fit(X, X["x"] == 1).model_
    scores = model.with_policy(overrides={3: True}).score(X)
    assert scores["prediction"].to_list() == (X["x"] > 0).to_list()
    assert scores["overridden"].sum() == 30


def test_points_are_cut_where_they_are_given(models, new):
    model = models["card"].with_policy(cutoff=520, grades=[500, 540])
    scores = model.score(new[0])
    assert ((scores["prediction"] == "good") == (scores["points"] >= 520)).all()
    assert (
        scores["grade"] == 1 + (scores["points"] < 540).cast(int) + (scores["points"] < 500)
    ).all()


def test_it_stays_through_edits(models, credit):
    X, y = (part[:1500] for part in credit)
    model = models["tree"].with_policy(cutoff=0.3, overrides={1: "bad"})
    nodes = model.table("nodes")
    pruned = model.prune(3)
    assert pruned.result.target.policy.cutoff == 0.3 and pruned.n_leaves < model.n_leaves
    assert pruned.score(X)["overridden"].equals(model.score(X)["overridden"])
    with pytest.raises(sw.SplitwoodError, match="set by hand"):
        model.prune(nodes.filter(leaf=1)["parent"].item())
    edited = model.editor(X, y).prune(3).model
    assert edited.score(X).equals(pruned.score(X))


@pytest.mark.parametrize(
    ("kind", "policy", "words"),
    [
        ("tree", {"cutoff": 30}, "from 0 to 1"),
        ("tree", {"cutoff": "high"}, "must be a number"),
        ("tree", {"grades": 1}, "from 2 to 100"),
        ("tree", {"grades": 50}, "too few for 50"),
        ("tree", {"overrides": {99: "bad"}}, "no leaf 99"),
        ("tree", {"overrides": {1: "Bda"}}, "class or decision"),
        ("tree", {"grades": [0.1, [0.2]]}, "must be a number"),
        ("card", {"cutoff": 5200}, "parts no rows"),
        ("card", {"cutoff": 30}, "parts no rows"),
        ("sum", {"overrides": {1: "bad"}}, "single tree"),
    ],
)
def test_mistakes(kind, policy, words, models):
    with pytest.raises(sw.SplitwoodError, match=words):
        models[kind].with_policy(**policy)


@pytest.mark.parametrize(
    "damage", [{"bounds": [0.5, 0.2]}, {"overrides": [{"node": 1, "value": [1], "replaced": [1]}]}]
)
def test_a_damaged_policy_is_refused(damage, models, tmp_path):
    governed(models["tree"]).save(path := tmp_path / "m.json")
    stored = json.loads(path.read_text())
    stored["schema"]["target"]["policy"] |= damage
    path.write_text(json.dumps(stored))
    with pytest.raises(sw.SplitwoodError, match="damaged"):
        sw.load(path)


LOSSES = {
    "logit": lambda y, mean: -xlogy(y, mean) - xlogy(1 - y, 1 - mean),
    "squared_error": lambda y, mean: (y - mean) ** 2,
    "poisson": lambda y, mean: mean - xlogy(y, mean),
    "gamma": lambda y, mean: y / mean + np.log(mean),
    "tweedie": lambda y, mean: 2 * y / mean**0.5 + 2 * mean**0.5,
}


@pytest.mark.parametrize("loss", LOSSES)
def test_grades_equal_a_brute_force_search(loss):
    rng, X = np.random.default_rng(0), np.arange(40.0)[:, None]
    options = {"criterion": loss} if loss != "squared_error" else {}
    estimator = sw.TreeClassifier() if loss == "logit" else sw.TreeRegressor(**options)
    link = estimator.fit(X, X[:, 0] % 2 + 1).model_.result.target.objective.link
    for _ in range(30):
        n, k = 9, rng.integers(2, 6)
        score, base = np.sort(rng.beta(1, 3, n)), rng.integers(1, 200, n).astype(float)

        def lost(starts, score=score, base=base, n=n):
            groups = np.split(np.arange(n), starts)
            means = [np.average(score[g], weights=base[g]) for g in groups]
            return base @ LOSSES[loss](score, np.repeat(means, [*map(len, groups)]))

        assert tuple(best_starts(score, base, k, link)) == min(
            combinations(range(1, n), k - 1), key=lost
        )


def test_jeffreys_test_holds_its_level_and_finds_a_worse_grade():
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"x": rng.integers(0, 4, 4000)})
    y = rng.random(4000) < np.array([0.02, 0.06, 0.15, 0.4])[X["x"]]
    model = sw.TreeClassifier().fit(X, y).model_.with_policy(grades=4)
    score = model.score(X)["probability_true"].to_numpy()

    def tested(chance):
        return model.evaluate(X[:3000], rng.random(3000) < chance[:3000]).table("grades")

    runs = [tested(score) for _ in range(150)]
    p_values, first = np.array([run["p_value"] for run in runs]), runs[0]
    events = first["rows"] * first["rate"]
    wanted = stats.beta.cdf(first["score"], events + 0.5, first["rows"] - events + 0.5)
    np.testing.assert_allclose(p_values[0], wanted)
    assert 0.03 < (p_values < 0.05).mean() < 0.07
    assert (
        np.mean([run["score"].is_between(run["rate_low"], run["rate_high"]) for run in runs]) > 0.93
    )
    worse = tested(np.where(X["x"] == 1, 0.3, score))
    assert worse["p_value"][1] < 1e-6 and worse["in_order"].to_list() == [True, True, False, True]


def test_the_paired_interval_covers():
    rng = np.random.default_rng(0)

    def draw(n):
        X = rng.normal(size=(n, 3))
        return X, rng.random(n) < expit(X @ [1, 0.7, 0.4] - 2)

    X, y = draw(3000)
    in_use = sw.TreeClassifier(max_leaves=6).fit(X, y).model_.with_policy(cutoff=0.2)
    challenger = sw.TreeSumClassifier().fit(X, y).model_.with_policy(cutoff=0.2)
    X, y = draw(300_000)
    ours, theirs = (own.evaluate(X, y).statistics for own in (challenger, in_use))
    covered = []
    for _ in range(120):
        table = challenger.evaluate(*draw(800), against=in_use).table("against")
        truth = np.array([ours[name] - theirs[name] for name in table["statistic"]])
        covered.append((table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy()))
    assert table["statistic"][0] == "auc" and len(table) == 4
    assert np.mean(covered, axis=0).min() >= 0.9 and np.mean(covered) < 0.985


def test_the_swap_set_counts_the_rows(models, new):
    (X, y), in_use, challenger = new, models["tree"], models["sum"].with_policy(cutoff=0.3)
    rows = pl.DataFrame({"in_use": in_use.predict(X), "challenger": challenger.predict(X), "y": y})
    wanted = rows.group_by("in_use", "challenger").agg(
        rows=pl.len(), rate=(pl.col("y") == "bad").mean()
    )
    found = challenger.evaluate(X, y, against=in_use).table("swaps").select(wanted.columns)
    assert found.rows() == [
        pytest.approx(row) for row in wanted.sort("in_use", "challenger").rows()
    ]


def test_the_commands(cli, credit):  # noqa: F811
    table = credit[0].with_columns(credit[1])
    table[:1500].write_csv("old.csv")
    table[3000:].write_csv("new.csv")
    cli("fit old.csv --target Status --max-leaves 8 --out m.json")
    assert (
        "set by hand"
        in cli("steer m.json --grades 3 --cutoff 0.3 --override 1=bad --out p.json").out
    )
    cli("steer p.json --override 2=good --grades 0.1,0.4 --out q.json")
    wanted = sw.load("m.json").with_policy(
        grades=[0.1, 0.4], cutoff=0.3, overrides={1: "bad", 2: "good"}
    )
    assert sw.load("q.json").score(table).equals(wanted.score(table))
    found = cli("evaluate q.json new.csv --against m.json --json").json()
    checked = wanted.evaluate(table[3000:], credit[1][3000:], against=sw.load("m.json"))
    for name, column in ("against", "high"), ("swaps", "rows"), ("grades", "p_value"):
        assert [row[column] for row in found[name]] == pytest.approx(
            checked.table(name)[column].to_list()
        )
    cli("steer q.json --override none --grades none --cutoff none --out r.json")
    assert sw.load("r.json").score(table).equals(sw.load("m.json").score(table))


def test_an_override_survives_holding_rows_out(concrete, tmp_path):
    X, y = concrete
    model = sw.TreeRegressor(max_leaves=6).fit(X, y).model_.with_policy(overrides={1: 5})
    editor = model.editor(X, y, hold_out=True)
    assert editor.source.decode(editor.source.encode(editor.result)).tree.value.min() == 5
    editor.model.save(tmp_path / "m.json")
    scores = sw.load(tmp_path / "m.json").score(X)
    assert scores.filter(overridden=1)["prediction"].unique().to_list() == [5]
    assert "Cross-validated" not in str(editor.model) and "(5.000 to" not in str(model)


def test_overrides_add_up_and_bring_their_decisions(models, new):
    model = models["decisions"].with_policy(overrides={1: "good", 2: "bad"})
    model = model.with_policy(overrides={2: None, 3: "bad"})
    by_hand = model.score(new[0]).filter(overridden=1)["leaf", "decision"].unique().sort("leaf")
    assert by_hand.rows() == [(1, "accept"), (3, "decline")]


def test_the_cutoff_in_use_is_marked_whatever_is_set_by_hand(models, new):
    model = models["tree"].with_policy(cutoff=0.3)
    safest = model.table("leaves").sort("probability_bad")["leaf"][0]
    both = model, model.with_policy(overrides={safest: "bad"})
    assert pl.DataFrame.equals(*(own.evaluate(*new).table("cutoffs") for own in both))
    assert ["without the overrides" in str(own.evaluate(*new)) for own in both] == [False, True]
    cutoffs = models["card"].evaluate(*new).table("cutoffs")
    for points, rows in cutoffs["points", "rows"].gather_every(20, 1).rows():
        scored = models["card"].with_policy(cutoff=points).score(new[0])
        assert (scored["prediction"] == "bad").sum() == rows


def test_a_card_with_a_cutoff_still_shows_its_training_gini(models, new):
    both = models["card"], models["card"].with_policy(cutoff=520)
    before, after = (
        dict(row[:2] for row in statistics_section(m.evaluate(*new)).grid.rows) for m in both
    )
    assert (
        after["Gini coefficient"] == before["Gini coefficient"] != "" == after["Misclassification"]
    )


def test_grades_of_a_tree_that_spreads_rows_count_whole_rows(credit):
    model = sw.C50Classifier().fit(*credit).model_.with_policy(grades=4)
    assert (
        model.table("grades")["rows"].to_list()
        == np.bincount(model.score(credit[0])["grade"])[1:].tolist()
    )
    assert model.prune(2).table("grades")["rows"].sum() == pytest.approx(len(credit[1]))


def test_models_are_not_compared_on_training_rows(models, credit, new, tmp_path):
    of_all = sw.TreeClassifier(max_leaves=8).fit(*credit).model_
    both = models["tree"], of_all
    for n, model in enumerate(both):
        model.save(tmp_path / f"{n}.json")
    loaded = [sw.load(tmp_path / f"{n}.json") for n in range(2)]
    for pair, rows in (both, new), (loaded, credit):
        for first, second in pair, pair[::-1]:
            with pytest.raises(sw.SplitwoodError, match="new to both"):
                first.evaluate(*rows, against=second)


def test_the_swap_set_is_of_classes_unless_both_models_decide(models, new):
    swaps = models["decisions"].evaluate(*new, against=models["tree"]).table("swaps")
    assert {*swaps["in_use"], *swaps["challenger"]} == {"bad", "good"}


def test_the_reason_for_a_leaf_set_by_hand_is_its_rule(models, new):
    model = models["tree"].with_policy(overrides={2: "bad"})
    scores, rule = model.score(new[0], reasons=2), model.table("rules")["rule"][1]
    by_hand = scores.filter(overridden=1)["reason_1", "reason_2"].unique()
    assert by_hand.rows() == [(f"Set by hand: {rule}", None)]
    usual = models["tree"].score(new[0], reasons=2).filter(pl.col("leaf") != 2)
    assert scores.filter(overridden=0)["reason_1"].equals(usual["reason_1"])


def test_the_editor_keeps_a_saved_policy_as_it_is(cli, credit, monkeypatch):  # noqa: F811
    monkeypatch.setattr("splitwood.editor.server.serve", lambda session, *_: session.save())
    table = credit[0].with_columns(credit[1])[:1500]
    table.write_csv("old.csv")
    cli("fit old.csv --target Status --out m.json")
    cli("steer m.json --cutoff 0.3 --grades 4 --out p.json")
    before, edit = (
        sw.load("p.json").score(table),
        "edit old.csv --target Status --model p.json --out p.json --no-browser",
    )
    cli(edit)
    assert sw.load("p.json").score(table).equals(before)
    cli("steer m.json --cutoff 0.1 --out p.json")
    assert "another starting tree, policy or labels" in cli(edit, status=2).err
    assert sw.load("p.json").result.target.policy.cutoff == 0.1
