from pathlib import Path

import polars as pl
import pytest

from splitwood.cli import partitions

pytestmark = pytest.mark.slow

OPTIONS = "--target Status --max-depth 2 --cv 2 --min-samples-leaf 50"


@pytest.fixture
def table(cli, examples):
    """Write credit's rows to all.csv, and to three files of each format in loans/."""
    table = pl.read_csv(examples / "credit.csv").head(1200).sort("Job")
    table.write_csv("all.csv")
    Path("loans").mkdir()
    for i, part in enumerate(table.iter_slices(400)):
        part.write_csv(f"loans/{i}.csv")
        part.write_parquet(f"loans/{i}.parquet")
    table.clear().write_parquet("loans/empty.parquet")
    return table


@pytest.fixture
def in_this_thread(monkeypatch):
    import dask

    monkeypatch.setattr(partitions, "on_cluster", lambda flags: dask.config.set(scheduler="sync"))


def assert_same_leaves(remote, local):
    for own, other in zip(remote["leaves"], local["leaves"], strict=True):
        assert own == pytest.approx(other)


def test_a_folder_gives_the_tree_and_the_findings_of_one_file(cli, table, client):
    local = cli(f"fit all.csv {OPTIONS} --n-bins 1024 --json --out local.json").json()
    here = cli(f"fit loans/*.parquet {OPTIONS} --json --out model.json --report report.html")
    assert "3 partitions, with at most 1,024 bins" in here.err
    assert_same_leaves(here.json(), local)
    assert here.json()["evaluations"][1]["confusion"] == local["evaluations"][1]["confusion"]
    assert "1,024 bins" in Path("report.html").read_text(encoding="utf-8")

    line = f"evaluate model.json loans/*.csv --by Home --scheduler {client.scheduler.address}"
    assert cli(line).out == cli("evaluate local.json all.csv --by Home").out


def test_csv_files_with_validation_and_test_rows(cli, table, in_this_thread, monkeypatch):
    monkeypatch.setattr(partitions, "CELLS_A_PARTITION", 2000)
    table.head(800).write_csv("first.csv")
    more = "--target Status --max-depth 3 --n-bins 50 --costs bad:good=3 --json"
    held_out = "--validation loans/2.parquet --test loans/2*.parquet"
    grouped = cli(f"fit loans/[01].csv {more} --group age {held_out} --out m.json").json()["test"]
    for rows in "loans/2*.csv", "loans/2.csv":
        checked = cli(f"evaluate m.json {rows} --json")
        assert "independent" not in checked.err
        for name, bounds in checked.json()["intervals"].items():
            assert grouped["intervals"][name] == pytest.approx(bounds)
    remote = cli(f"fit loans/[01].csv {more} {held_out}").json()
    local = cli(f"fit first.csv {more} --validation loans/2.csv --test loans/2.csv").json()
    assert_same_leaves(remote, local)
    assert remote["test"]["statistics"] == pytest.approx(local["test"]["statistics"], abs=1e-3)


def test_the_task_is_inferred_from_all_files(cli, in_this_thread):
    for i in range(2):
        pl.DataFrame({"x": range(40), "y": [8 * i + n // 5 for n in range(40)]}).write_csv(
            f"{i}.csv"
        )
    line = "--target y --prune none --max-depth 1 --json"
    assert cli(f"fit ?.csv {line}").json()["task"] == "regression"
    assert cli(f"fit [0].csv {line}").json()["task"] == "classification"


def test_mistakes_name_the_file(cli, table, in_this_thread):
    table.with_columns(Age=pl.lit("old")).write_parquet("loans/9.parquet")
    Path("loans/9.csv").write_text("Age,Amount\n1,2\n3,4\n")
    for line, words in [
        ("loans/*.parquet", "'Age' holds numbers in loans/0.parquet, but text in loans/9.parquet"),
        ("loans/*.csv", "In loans/9.csv: "),
        ("loans/*.xlsx", "No file matches loans/*.xlsx"),
        ("loans/[0-2].csv --method cart", "--n-surrogates is 5"),
        ("loans/* --out loans/0.csv", "loans/0.csv"),
    ]:
        assert words in cli(f"fit {line} --target Status", status=2).err
