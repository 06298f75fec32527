"""Oversampled rows are no more evidence on partitions than in memory."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from splitwood import TreeClassifier
from splitwood.data import patterns

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

INPUTS = {
    "one measurement": lambda rng, n: rng.normal(size=(n, 1)),
    "gaps": lambda rng, n: np.where(
        rng.random((n, 3)) < 0.3, np.nan, rng.normal(size=(n, 3)).round(1)
    ),
    "few values": lambda rng, n: rng.integers(3, size=(n, 5)),
    "often all zero": lambda rng, n: rng.normal(size=(n, 3)) * (rng.random((n, 1)) < 0.7),
}


def oversampled(X, y, rng):
    rows = np.append(np.flatnonzero(~y), rng.choice(np.flatnonzero(y), (~y).sum()))
    return pd.DataFrame(X).add_prefix("x").assign(y=y).iloc[rng.permutation(rows)]


def on_partitions(table, **options):
    table = dd.from_pandas(table.reset_index(drop=True), 3)
    return TreeClassifier(**options).fit(table.drop(columns="y"), table["y"]).model_


@pytest.mark.parametrize("rows_sampled", [patterns.ROWS_SAMPLED, 2000])
@pytest.mark.parametrize("inputs", INPUTS)
def test_oversampled_noise_gives_one_leaf(monkeypatch, inputs, rows_sampled):
    monkeypatch.setattr(patterns, "ROWS_SAMPLED", rows_sampled)
    rng = np.random.default_rng(0)
    table = oversampled(INPUTS[inputs](rng, 1500), rng.random(1500) < 0.08, rng)
    assert on_partitions(table).n_leaves == 1


def test_the_intervals_are_those_of_a_fit_in_memory():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(2, size=2000), rng.normal(size=2000)])
    table = oversampled(X, rng.random(2000) < 0.02 + 0.15 * X[:, 0], rng)
    local = TreeClassifier(max_depth=1).fit(table.drop(columns="y"), table["y"]).model_
    remote, local = (
        m.table("leaves")["rate_low"] for m in (on_partitions(table, max_depth=1), local)
    )
    assert remote.to_list() == pytest.approx(local.to_list())
