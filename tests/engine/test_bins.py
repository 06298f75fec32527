import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csc_array

from splitwood import CARTClassifier, TreeClassifier, TreeRegressor
from splitwood.data import patterns, sketch
from splitwood.data.sketch import Sketch
from tests.helpers import assert_same_tree, noisy_rows, plain_tree, tree_of

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


def cuts_of(estimator, j):
    splits = tree_of(estimator).splits
    points = splits.points[(splits["input"] == j).repeat(splits["size"])]
    return np.unique(points[np.isfinite(points)])


def smooth_rows(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)) * [1, 1000, 0.001]
    return X, X[:, 0] + X[:, 1] / 1000 + rng.normal(size=n) / 3


@settings(max_examples=50)
@given(st.lists(st.floats(), max_size=40), st.integers(0, 40))
def test_a_sketch_does_not_depend_on_the_partitions(values, at):
    values, weight = np.array(values), np.arange(len(values)) % 3.0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sketch, "MOST_CELLS", 6)
        whole = Sketch.of(values, weight)
        parts = Sketch.of(values[at:], weight[at:]) + Sketch.of(values[:at], weight[:at])
    np.testing.assert_equal(vars(parts), vars(whole))
    assert len(whole.low) <= 6
    for low, high, total in zip(whole.low, whole.high, whole.weight, strict=True):
        assert total == weight[(low <= values) & (values <= high)].sum()


@pytest.mark.parametrize("make", [TreeRegressor, lambda **o: plain_tree("variance", **o)])
def test_cuts_come_from_few_edges_and_part_the_rows_as_counted(make):
    X, y = smooth_rows()
    X[::7, 0], X[1, 0], X[2, 1] = np.nan, np.inf, -np.inf
    fitted = make(n_bins=16).fit(X, y)
    assert all(3 < len(cuts_of(fitted, j)) < 16 for j in (0, 1))
    tree = tree_of(fitted)
    np.testing.assert_array_equal(np.bincount(fitted.apply(X))[1:], tree.weight[tree.leaves])


def test_edges_are_round_where_the_default_rounds():
    fitted = TreeRegressor(n_bins=16).fit(*smooth_rows())
    assert (cuts_of(fitted, 0) == cuts_of(fitted, 0).round(1)).all()
    assert not (cuts_of(fitted, 1) % 100).any()


@pytest.mark.parametrize("make", [TreeClassifier, CARTClassifier])
def test_inputs_of_few_values_stay_exact(make):
    (X, y), (X_val, y_val) = noisy_rows(0, n=600), noisy_rows(1)
    trees = (make(n_bins=n, criterion="gini") for n in (6, None))
    fits = [tree.fit(X, y, X_val=X_val, y_val=y_val) for tree in trees]
    assert fits[0].get_n_leaves() > 3
    assert_same_tree(*fits)


def test_sparse_columns_and_the_order_of_rows_change_nothing():
    X, y = smooth_rows(500)
    X[np.abs(X) < [0.5, 500, 0]] = 0
    fitted = TreeRegressor(n_bins=8).fit(X, y)
    assert_same_tree(fitted, TreeRegressor(n_bins=8).fit(csc_array(X), y))
    assert_same_tree(fitted, TreeRegressor(n_bins=8).fit(X[::-1], y[::-1]))


def test_folds_keep_copies_together():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 4)).repeat(3, axis=0), rng.integers(2, size=400).repeat(3)
    assert TreeClassifier(n_bins=1024).fit(X, y).get_n_leaves() < 4


@pytest.mark.parametrize("most_common", [patterns.MOST_FREQUENT, 8])
def test_folds_part_rows_that_agree_by_chance(monkeypatch, most_common):
    monkeypatch.setattr(patterns, "MOST_FREQUENT", most_common)
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(1000, 1))
    y = np.where(rng.random(1000) < 0.9, x[:, 0], rng.normal(size=1000))
    assert TreeRegressor(n_bins=4).fit(x, y).get_n_leaves() == 2


def test_a_frequency_table_gives_the_tree_of_its_rows():
    rows = np.column_stack(noisy_rows(0, n=3000, gaps=0))
    table, counts = np.unique(rows, axis=0, return_counts=True)
    assert_same_tree(
        TreeClassifier(n_bins=8).fit(table[:, :3], table[:, 3], counts),
        TreeClassifier(n_bins=8).fit(rows[:, :3], rows[:, 3]),
    )
