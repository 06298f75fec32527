import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "threads_per_worker": 1,
}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "reference").is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def reference(shared):
    """Load a reference data set by name, as (inputs, target)."""
    import polars as pl

    index = json.loads((shared / "reference/datasets.json").read_text())

    def load(name):
        table = pl.read_csv(shared / "reference" / index[name]["file"], infer_schema_length=None)
        return table.drop(index[name]["target"]), table[index[name]["target"]]

    return load


@pytest.fixture(scope="session")
def credit():
    import polars as pl

    table = pl.read_csv(ROOT / "examples/data/credit.csv")
    return table.drop("Status"), table["Status"]


@pytest.fixture(scope="session")
def concrete():
    import polars as pl

    table = pl.read_csv(ROOT / "examples/data/concrete.csv", infer_schema_length=None)
    return table.drop("compressive_strength"), table["compressive_strength"]


@pytest.fixture(scope="session")
def client():
    """Of a Dask cluster of two processes."""
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, processes=True, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def pypmml():
    from pypmml import Model

    def score(document, X):
        scorer = Model.fromString(document)
        rows = json.loads(scorer.predict(json.dumps(X.to_dicts())))
        return {name: [row.get(name) for row in rows] for name in scorer.outputNames}

    yield score
    Model.close()


def jpmml():
    from jpmml_evaluator import PythonEvaluatorUtil, make_evaluator
    from jpmml_evaluator.py4j import Py4JBackend

    backend = Py4JBackend()

    def score(document, X):
        scorer = make_evaluator(document.encode(), backend).verify()
        table = {"columns": X.columns, "data": [column.to_list() for column in X]}
        found = PythonEvaluatorUtil.evaluateAll(backend, scorer.javaEvaluator, table, None, 1)
        assert set(found["errors"] or ()) <= {None}
        columns = dict(zip(found["columns"], found["data"], strict=True))
        return {field.name: columns[field.name] for field in scorer.getOutputFields()}

    yield score
    Py4JBackend.destroyGateway()


@pytest.fixture(scope="session", params=[pypmml, jpmml])
def pmml_engine(request):
    """A function from a document and a frame to the output columns."""
    if not shutil.which("java"):
        pytest.skip("the PMML engines need Java")
    with pytest.MonkeyPatch.context() as patch:  # Short runs gain nothing from deep optimising.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield from request.param()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With SPLITWOOD_NO_SKIPS set, a test that skips fails: CI must run them all."""
    report = yield
    if report.skipped and os.environ.get("SPLITWOOD_NO_SKIPS"):
        report.outcome = "failed"
    return report
