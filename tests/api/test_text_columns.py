"""A frame's text is read as a file's is."""

import datetime as dt
import re
from importlib.metadata import requires
from zoneinfo import ZoneInfo, reset_tzpath

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from splitwood import SplitwoodError, load
from splitwood.columns.column import Column, to_microseconds
from splitwood.columns.zones import from_clock
from splitwood.data.dataset import make_dataset
from splitwood.data.files import open_table, read_table
from splitwood.data.files.for_model import read_for_model
from splitwood.data.schema import Schema
from splitwood.data.table import encode
from splitwood.targets import Classes, Interval
from tests.helpers import plain_tree, rules

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")
every = pytest.mark.parametrize
N = range(60)
Y = [n // 30 for n in N]
COLUMNS = {
    "gap": ("number", [" " if n == 7 else str(n * 1.5) for n in N]),
    "marked": ("number", ["NA" if n == 7 else str(n) for n in N]),
    "money": ("number", [f"${n * 900:,}.50" for n in N]),
    "weight": ("number", [f"{n} kg" for n in N]),
    "day": ("datetime", [f"{n % 28 + 1:02}/{n // 28 + 1:02}/2024" for n in N]),
    "clock": ("duration", [f"{n}:30" for n in N]),
    "truth": ("boolean", [str(n > 9).upper() for n in N]),
    "padded": ("text", [f"{n % 9:03}" for n in N]),
    "codes": ("text", [f"PC {n % 30}" if n % 5 == 0 else str(1000 + n % 30) for n in N]),
    "words": ("text", [("a", " a ", "b", "", "  ", "NA")[n % 6] for n in N]),
}
CELLS = {name: cells for name, (_, cells) in COLUMNS.items()}


@every("library", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_and_a_file_of_the_same_cells_give_the_same_columns(tmp_path, library):
    pl.DataFrame(CELLS).write_csv(path := tmp_path / "t.csv")
    file, frame = (make_dataset(X, Y, Classes) for X in (read_table(path), library(CELLS)))
    assert frame.schema.columns == file.schema.columns
    assert [c.unit for c in frame.schema.columns] == [unit for unit, _ in COLUMNS.values()]
    assert frame.schema.columns[-1].levels == ("a", "b")
    np.testing.assert_array_equal(frame.table.columns, file.table.columns)
    for row in (0, 1, 5, 7):  # One row alone may be ambiguous.
        one = library({name: cells[row : row + 1] for name, cells in CELLS.items()})
        encoded = encode(one, frame.schema, range(len(CELLS))).columns
        np.testing.assert_array_equal(np.ravel(encoded), np.array(file.table.columns)[:, row])


def test_text_in_parquet_is_read_as_a_frames_is(tmp_path):
    pl.DataFrame(CELLS).write_parquet(path := tmp_path / "t.parquet")
    typed = open_table(path).read({"gap": "infer", "padded": "infer"})
    assert typed.dtypes == [pl.Float64, pl.String]


def test_categories_and_declared_levels_stay_text():
    x = [str(n % 3) for n in N]
    X = {"a": pd.Categorical(x), "b": pl.Series(x, dtype=pl.Categorical), "c": x, "d": np.array(x)}
    columns = make_dataset(X, Y, Classes, levels={"c": "nominal"}).schema.columns
    assert [column.unit for column in columns] == ["text", "text", "text", "number"]


def test_a_stray_word_is_named_in_pythons_terms():
    with pytest.raises(SplitwoodError, match=r"row 60: 'oops' is not a number.*levels="):
        make_dataset({"x": [*map(str, range(59)), "oops"]}, Y, Classes)


@pytest.mark.filterwarnings("error")
@every(
    ("levels", "expected"),
    [
        (("a", "b"), [0, 0, np.nan, 1]),
        (("a", "a ", " ", "b"), [0, 1, 2, 3]),  # As older models may have them.
    ],
)
def test_spaces_are_no_part_of_a_level_unless_the_model_has_such_levels(tmp_path, levels, expected):
    schema = Schema((Column("x", "nominal", "text", levels),), Interval("y"))
    X = pl.DataFrame({"x": ["a", "a ", " ", "b"], "k": 1})
    X.write_csv(path := tmp_path / "t.csv")
    for rows in (X, read_for_model(open_table(path), schema, [0])):
        np.testing.assert_array_equal(encode(rows, schema, [0]).columns[0], expected)


def test_bytes_are_text():
    X, y = {"x": [b"a ", b"\xc3\xa9"]}, np.array([b"bad", b"good"])
    fitted = plain_tree().fit(X, y)
    assert fitted.model_.schema.columns[0].levels == ("a", "é")
    assert fitted.predict({"x": ["a", "é"]}).tolist() == ["bad", "good"]
    older = Schema((Column("x", "nominal", "text", tuple(map(repr, X["x"]))),), Interval("y"))
    assert encode(X, older, [0]).columns[0].tolist() == [0, 1]


@every(
    ("X", "y"),
    [
        ({"x": ["a", "\ud800"]}, [0, 1]),
        ({"\ud800": [0, 1]}, [0, 1]),
        ({"x": [0, 1]}, [1, "\udc80"]),
    ],
)
def test_a_lone_surrogate_is_refused(X, y):
    with pytest.raises(SplitwoodError, match="lone surrogate"):
        plain_tree().fit(X, y)


@every("zone", ["America/New_York", "+05:30", "dateutil/Europe/Berlin"])
@every("library", [pd.DataFrame, pa.table])
def test_a_model_keeps_its_zone(tmp_path, zone, library):
    times = pd.date_range("2024-07-01", periods=60, freq="h", tz=zone)
    fitted = plain_tree().fit(library({"x": times}), Y)
    cut = dt.datetime.fromisoformat(
        rules(fitted)[0].removeprefix("x < ").removesuffix(" or missing")
    )
    assert times[29] < cut <= times[30]
    assert cut.utcoffset() == times[0].utcoffset()
    fitted.model_.save(tmp_path / "m.json")
    plain = times.tz_localize(None)
    for x in (times.tz_convert("UTC"), plain, list(plain.to_pydatetime()), plain.astype(str)):
        assert load(tmp_path / "m.json").predict({"x": x}).tolist() == Y


def test_plain_times_are_placed_as_python_places_them():
    zone = ZoneInfo("Australia/Lord_Howe")
    times = pd.date_range("2024-01-01", "2025-01-01", freq="53min").to_pydatetime()
    placed = from_clock(np.array([*map(to_microseconds, times), np.nan]), zone.key)
    expected = [time.replace(tzinfo=zone).timestamp() * 1e6 for time in times]
    np.testing.assert_array_equal(placed, [*expected, np.nan])


def test_zones_need_no_database_on_the_machine(tmp_path):
    assert any(re.fullmatch(r"tzdata[^;]*", needed) for needed in requires("splitwood"))
    X = pd.DataFrame({"x": pd.date_range("2024-07-01", periods=60, freq="h", tz="Asia/Tokyo")})
    plain_tree().fit(X, Y).model_.save(tmp_path / "m.json")
    plain = {"x": X["x"].dt.tz_localize(None)}
    reset_tzpath([])
    ZoneInfo.clear_cache()
    try:
        assert load(tmp_path / "m.json").predict(plain).tolist() == Y
    finally:
        reset_tzpath()


def test_an_unknown_zone_is_refused():
    stored = {"name": "x", "kind": "interval", "unit": "datetime", "zone": "../Mars"}
    with pytest.raises(msgspec.ValidationError, match="time zone"):
        msgspec.convert(stored, Column)


def test_a_decimal_mark_that_only_another_column_shows_is_remembered():
    X = {"note": ["2.5", *"ab" * 9, "a"], "amount": [f"{n},500" for n in range(1, 21)]}
    fitted = plain_tree().fit(X, y := [n // 10 for n in range(20)])
    assert fitted.predict(X).tolist() == y
