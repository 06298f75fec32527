"""Test rows that come in groups tell less than as many independent ones."""

import numpy as np
import polars as pl
import pytest

import splitwood as sw
from tests.cli.conftest import cli  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


def shops(rng, n_shops=60, first=0):
    """Whole shops are mailed, to no effect, and each has a rate of its own."""
    shop = np.arange(n_shops).repeat(40)
    rate, mailed = rng.beta(2, 5, n_shops)[shop], (rng.random(n_shops) < 0.5)[shop]
    columns = {"x": rng.normal(size=len(shop)), "shop": shop + first, "mailed": mailed}
    return pl.DataFrame(columns | {"bought": rng.random(len(shop)) < rate})


def test_intervals_hold_the_truth():
    rng = np.random.default_rng(0)
    old = shops(rng, 200)
    X, y, groups = old[["x"]], old["bought"], old["shop"]
    uplift = sw.TreeUplift().fit(X, y, treatment=old["mailed"], groups=groups).model_
    tree = sw.TreeClassifier().fit(X, y, groups=groups).model_
    held = []
    for new in (shops(rng) for _ in range(100)):
        effect = uplift.evaluate(new, new["bought"]).intervals["average_effect"]
        error = tree.evaluate(new, new["bought"]).intervals["misclassification"]
        held.append([effect[0] <= 0 <= effect[1], error[0] <= 2 / 7 <= error[1]])
    assert np.mean(held, axis=0).min() >= 0.9


def test_a_row_from_each_group_is_independent():
    rng = np.random.default_rng(0)
    old, new = shops(rng), shops(rng, 500)[::40]
    model = sw.TreeClassifier().fit(old[["x"]], old["bought"], groups=old["shop"]).model_
    grouped, plain = (model.evaluate(own, new["bought"]) for own in (new, new.drop("shop")))
    assert grouped.intervals["log_loss"] == pytest.approx(plain.intervals["log_loss"], rel=1e-3)


def test_the_commands_find_the_column(cli):  # noqa: F811
    rng = np.random.default_rng(0)
    shops(rng).write_csv("old.csv")
    (new := shops(rng, first=100)).write_csv("new.csv")
    new.rename({"shop": "site"}).write_csv("other.csv")
    fitted = cli(
        "fit old.csv --target bought --drop mailed --group shop --test new.csv --out m.json --json"
    )
    lines = "new.csv", "other.csv --group site", "other.csv"
    found = [fitted.json()["test"], *(cli(f"evaluate m.json {own} --json").json() for own in lines)]
    *widths, alone = (np.ptp(own["intervals"]["misclassification"]) for own in found)
    assert widths == pytest.approx([widths[0]] * 3) and widths[0] > 1.8 * alone


def customers(rng, n, each, shift=0.0):
    """`a` belongs to the customer, and `b` to the row."""
    customer = np.arange(n).repeat(each)
    a, own = rng.normal(size=(2, n))[:, customer]
    b = rng.normal(shift, size=len(a))
    bad = rng.logistic(size=len(a)) < a + b + own - 1.5
    return pl.DataFrame({"a": a, "b": b, "customer": customer, "bad": bad})


def fitted_on(rows, **options):
    estimator = sw.TreeClassifier(**options)
    return estimator.fit(rows[["a", "b"]], rows["bad"], groups=rows["customer"]).model_


@pytest.mark.parametrize(("then", "now"), [((5000, 1), (60, 50)), ((60, 50), (3000, 1))])
def test_other_groups_of_one_population_raise_no_alarm(then, now):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(20):
        model = fitted_on(customers(rng, *then), priors={True: 0.05})
        new = customers(rng, *now)
        verdicts = model.evaluate(new, new["bad"]).verdicts
        alarms += any(own.findings for own in verdicts.values())
    assert alarms <= 2


def test_an_input_that_varies_within_groups_is_still_watched(tmp_path):
    rng = np.random.default_rng(0)
    fitted_on(customers(rng, 60, 50)).save(tmp_path / "m.json")
    drift = (
        sw.load(tmp_path / "m.json").evaluate(customers(rng, 60, 50, shift=0.5)).verdicts["drift"]
    )
    assert [own.subject for own in drift.findings] == ["b"]


def test_repeating_each_customer_changes_no_verdict():
    rng = np.random.default_rng(0)
    model, new = fitted_on(customers(rng, 3000, 1)), customers(rng, 150, 1)
    once, often = (model.evaluate(own, own["bad"]) for own in (new, pl.concat([new] * 12)))
    assert often.effective_rows == pytest.approx(once.effective_rows, rel=0.01)
    assert [v.level for v in often.verdicts.values()] == [v.level for v in once.verdicts.values()]
    assert often.shifts["a"].by_chance == pytest.approx(once.shifts["a"].by_chance, rel=0.01)


def test_the_groups_outlast_an_edit():
    old = customers(np.random.default_rng(0), 100, 20)
    model = fitted_on(old)
    before, after = (
        own.result.profile for own in (model, model.editor(old, old["bad"]).prune(2).model)
    )
    assert (after.group, after.design_effects) == ("customer", before.design_effects)


def test_either_model_may_name_the_groups():
    rng = np.random.default_rng(0)
    old, new = customers(rng, 300, 10), customers(rng, 100, 20)
    grouped = fitted_on(old)
    plain = sw.TreeClassifier(max_depth=1).fit(old[["a", "b"]], old["bad"]).model_
    widths = []
    for model, in_use in (grouped, plain), (plain, grouped):
        auc = model.evaluate(new, new["bad"], against=in_use).table("against").row(0, named=True)
        widths.append(auc["high"] - auc["low"])
    assert widths[1] >= 0.9 * widths[0]
    assert "grouped by 'customer'" in grouped.evaluate(new.drop("customer"), new["bad"]).notices[0]


def test_the_swap_set_counts_rows_whatever_the_weights():
    rng = np.random.default_rng(0)
    old, new = customers(rng, 500, 1), customers(rng, 500, 1)
    weight = rng.uniform(100, 900, 500)
    checked = fitted_on(old).evaluate(new, new["bad"], weight, against=fitted_on(old, max_depth=1))
    assert checked.table("swaps")["rows"].sum() == pytest.approx(500)


def test_survival_bands_and_captions_count_independent_rows(cli, monkeypatch):  # noqa: F811
    from splitwood.present.plots import survival

    def patients(rng):
        x = rng.random(300)
        time = rng.exponential(np.where(x > 0.5, 1, 3))
        return pl.DataFrame({"id": range(300), "x": x, "time": time, "died": rng.random(300) < 0.8})

    rng, drawn, real = np.random.default_rng(0), [], survival.Lives.of
    monkeypatch.setattr(
        survival.Lives, "of", lambda *given: drawn.append(real(*given)) or drawn[-1]
    )
    patients(rng).write_csv("old.csv")
    pl.concat([patients(rng)] * 6).with_columns(w=512.5).write_csv("new.csv")
    cli("fit old.csv --target time --observed died --group id --out m.json")
    cli("plot m.json --kind survival --data new.csv --weight w --out s.svg")
    assert drawn[-1].units[:3] == pytest.approx(6, rel=0.01)
    assert "On the 1,800 rows given" in drawn[-1].caption
    pl.read_csv("new.csv").drop("id").write_csv("bare.csv")
    cli("plot m.json --kind survival --data bare.csv --out s.svg")
    assert "no 'id', so they count as independent" in drawn[-1].caption


@pytest.mark.parametrize("kind", ["panels", "roc", "calibration", "confusion"])
def test_groups_change_no_plot_that_has_no_bands(kind):
    from splitwood.present.plots import svg_text

    rng = np.random.default_rng(0)
    model, new = fitted_on(customers(rng, 200, 5), max_leaves=3), customers(rng, 50, 5)
    grouped, plain = (model.plot(kind, own, new["bad"]) for own in (new, new.drop("customer")))
    assert svg_text(grouped) == svg_text(plain)


def volume_of(model, rows, month):
    return model.evaluate(rows, by=pl.Series("month", month + 1)).verdicts["volume"]


@pytest.mark.parametrize("max_depth", [0, 2])
def test_whole_groups_that_fall_in_random_months_are_no_change_in_volume(max_depth):
    rng = np.random.default_rng(0)
    model, new = fitted_on(customers(rng, 300, 5), max_depth=max_depth), customers(rng, 60, 50)
    months = (rng.integers(6, size=60).repeat(50) for _ in range(20))
    assert sum(bool(volume_of(model, new, month).findings) for month in months) <= 1


def test_a_month_in_which_every_group_has_half_its_rows_is_named():
    rng = np.random.default_rng(0)
    model, new = fitted_on(customers(rng, 300, 5)), customers(rng, 8, 550)
    found = volume_of(model, new, np.tile(np.arange(550) // 100, 8)).findings
    assert [own.when for own in found] == ["in 6"]


def test_the_editor_widens_its_validation_intervals():
    from splitwood.editor.views import Views

    rng, widths = np.random.default_rng(0), []
    old, new = shops(rng), shops(rng, first=100)
    for groups in old["shop"], None:
        model = sw.TreeClassifier(max_depth=0).fit(old[["x"]], old["bought"], groups=groups).model_
        editor = model.editor(old, old["bought"], groups=groups, X_val=new, y_val=new["bought"])
        _, validation = Views(editor).tree(editor.result)["nodes"][0]["sets"]
        widths.append(np.ptp([*map(float, validation["interval"].replace("%", "").split(" to "))]))
    assert widths[0] > 1.8 * widths[1]
