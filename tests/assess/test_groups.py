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
