"""The kernels that code labels agree with a plain dict, however a column is stored."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from splitwood.columns._codes import code_objects, code_texts
from splitwood.columns.column import Column
from splitwood.columns.frames import as_frame, as_series
from splitwood.data.repeats import Repeats
from splitwood.data.schema import Schema
from splitwood.data.table import encode
from splitwood.targets import Interval


def decoded(codes, labels):
    assert len(set(labels)) == len(labels)
    return [None if np.isnan(code) else labels[int(code)] for code in codes]


@pytest.mark.parametrize("n_labels", [1, 5, 300])
def test_labels_that_nearly_agree_stay_apart(n_labels):
    rng = random.Random(n_labels)
    for n_rows in (0, 1, 2, 7, 100, 3000):
        ends = ["", "a", "12345678", "12345678" * 2, "12345678" * 3]
        labels = [
            rng.choice(ends) + "".join(rng.choices("a\0é", k=rng.randrange(4))) + rng.choice(ends)
            for _ in range(n_labels)
        ]
        cells = rng.choices([*labels, None], k=n_rows)
        whole, cut = pa.array(cells, pa.large_string()), rng.randrange(n_rows + 1)
        assert decoded(*code_texts(pa.chunked_array([whole[:cut], whole[cut:]]))) == cells
        views = pl.Series(cells, dtype=pl.String)
        assert decoded(*code_texts(pl.concat([views[:cut], views[cut:]], rechunk=False))) == cells
        objects = np.array([np.nan if cell is None else cell for cell in cells], object)
        assert decoded(*code_objects(objects[::-2])) == cells[::-2]


@pytest.mark.parametrize(
    ("dtype", "cells", "unit"),
    [
        *((text, ["b", None, "a"], "text") for text in (object, "category", "string[python]")),
        ("string[pyarrow]", ["b", None, "a"], "text"),
        (pd.ArrowDtype(pa.string()), ["b", None, "a"], "text"),
        *((n, [3, None, 1], "number") for n in (float, object, "Int8", "Int64", "Sparse[float]")),
        ("boolean", [True, None, False], "boolean"),
        *((t, ["2024-02", None, "2024-01"], "datetime") for t in ("M8[s]", "period[M]")),
        ("datetime64[ns, Asia/Tokyo]", ["2024-02", None, "2024-01"], "datetime"),
        ("m8[s]", ["2h", None, "1h"], "duration"),
    ],
    ids=str,
)
def test_every_pandas_type_is_read_alone_and_in_a_frame(dtype, cells, unit):
    column = pd.Series(cells, dtype=dtype)
    for series in as_series(column, "x"), as_frame(column.to_frame("x")).series(0):
        series = series.labelled()
        first, gap, last = decoded(series.values, series.labels)
        assert (series.unit, gap) == (unit, None)
        assert first > last


@pytest.mark.parametrize("dtype", [object, "category", "string[python]", "string[pyarrow]"])
@pytest.mark.parametrize(
    ("cells", "codes"), [(["c", None, "a"], [2, np.nan, 0]), (["b ", "new", "b"], [1, np.nan, 1])]
)
@pytest.mark.filterwarnings("ignore:Levels not seen")
@pytest.mark.parametrize("times", [1, 20_000])
def test_new_rows_get_the_models_codes(dtype, cells, codes, times):
    columns = tuple(Column(name, "nominal", "text", ("a", "b", "c")) for name in "xz")
    X = pd.DataFrame({"z": cells[::-1] * times, "x": cells * times}, dtype=dtype)
    table = encode(X, Schema(columns, Interval("y")), [0, 1], n_jobs=2)
    np.testing.assert_array_equal(table.columns, [codes * times, codes[::-1] * times])


def test_hashes_are_ordered_and_counted_as_numpy_would():
    rng = np.random.default_rng(0)
    # Many differ only in their last bits, or not at all.
    hashes = rng.integers(0, 2**64, 300, np.uint64)[rng.integers(0, 300, 1000)] & ~np.uint64(3)
    hashes = np.append(hashes | rng.integers(0, 4, 1000, np.uint64), np.zeros(2, np.uint64))
    y, weight = rng.integers(0, 2, (2, 1002))
    order = Repeats(hashes, bool, y, weight).order
    np.testing.assert_array_equal(order, np.lexsort((weight, y, hashes)))
