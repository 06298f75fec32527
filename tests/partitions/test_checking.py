import msgspec
import numpy as np
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import clone

from splitwood import SplitwoodError, SplitwoodWarning, TreeClassifier, TreeRegressor, load
from tests.partitions.conftest import assert_same_fit, messy_rows, partitioned

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

OPTIONS = {"n_bins": 16, "cv": 2, "max_depth": 3}
REVENUE = {"lend": {"good": 30, "bad": -50}, "refuse": {"good": 0, "bad": 0}}
DECIDING = {"decisions": REVENUE, "decision_type": "revenue", "decision_costs": {"lend": "amount"}}


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (TreeClassifier(priors="equal", **OPTIONS), "flag"),
        (TreeClassifier(**DECIDING, **OPTIONS), "flag"),
        (TreeRegressor(**OPTIONS), "number"),
    ],
)
def test_a_model_of_partitions_knows_and_finds_what_a_local_one_does(estimator, target, tmp_path):
    X, others = messy_rows(0)
    remote = assert_same_fit(estimator, 3, X, others[target]).model_
    local = clone(estimator).fit(X, others[target]).model_
    assert remote.result.stability == local.result.stability
    for name, bins in local.result.profile.inputs.items():
        ours = msgspec.structs.asdict(remote.result.profile.inputs[name])
        for field, value in msgspec.structs.asdict(bins).items():
            assert ours[field] == pytest.approx(value)
    remote.save(tmp_path / "model.json")
    np.testing.assert_allclose(load(tmp_path / "model.json").importances, local.importances)

    X, others = messy_rows(1)
    rows = X, others[target], others["relative"]
    theirs = local.evaluate(*rows, by="member")
    ours = remote.evaluate(*(partitioned(own, 4) for own in rows), by="member")
    for table in "verdicts", "statistics", "leaves", "gains", "drift", "groups":
        assert_frame_equal(ours.table(table), theirs.table(table))


def test_the_report_and_the_notices_of_partitioned_test_rows():
    X, others = messy_rows(0)
    tree = TreeClassifier(**OPTIONS).fit(X[["region"]], X["region"].isin(["a", "c"]))
    frame, y = partitioned(X[["region"]].fillna("new"), 3), partitioned(X["member"], 3)
    with pytest.warns(SplitwoodWarning, match=rf"'new' in 'region' \({X['region'].isna().sum()} "):
        assert "Test rows" in tree.model_.report(X=frame, y=y)
    with pytest.raises(SplitwoodError, match="the model knows only"):
        tree.model_.evaluate(frame, partitioned(others["flag"], 3))
    of_many = TreeClassifier(**OPTIONS).fit(X[["region"]], X["region"]).model_
    with pytest.raises(SplitwoodError, match="None of the held-out rows has a class"):
        of_many.evaluate(frame, partitioned(others["flag"], 3))


def test_groups_count_on_partitions_as_in_one_table():
    X, others = messy_rows(0)
    X["shop"], y = others["number"].rank() // 20, others["flag"]
    local, remote = (
        TreeClassifier(**OPTIONS).fit(X.drop(columns="shop"), y, groups=X["shop"]).model_
        for X, y in [(X, y), (partitioned(X, 3), partitioned(y, 3))]
    )
    ours, theirs = remote.result.profile, local.result.profile
    assert ours.group == "shop" and theirs.design_effects["flag"] > 5
    assert ours.design_effects == pytest.approx(theirs.design_effects, rel=0.1)  # It has bins.

    X, others = messy_rows(1)
    X["shop"], y = others["number"].rank() // 20, others["flag"]
    checked = local.evaluate(partitioned(X, 4), partitioned(y, 4))
    assert checked.effective_rows == pytest.approx(local.evaluate(X, y).effective_rows)
    assert checked.effective_rows < 200
