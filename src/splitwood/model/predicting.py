"""The path of `predict`, which must be quick for one row as for a million."""

from typing import Any

import numpy as np

from splitwood.cluster import is_dask_frame, on_each_partition
from splitwood.columns.frames import as_series
from splitwood.columns.series import dense
from splitwood.data.table import Table, encode
from splitwood.errors import SplitwoodError
from splitwood.results.result import Result
from splitwood.targets import Survival
from splitwood.trees.ensemble import ROWS_A_PART, score_in_parts
from splitwood.workers import start_workers

FLOATS = np.dtype(np.float32), np.dtype(np.float64)


class Predicting:
    def __init__(self, result: Result) -> None:
        self.schema, self.predictor = schema, predictor = result.schema, result.predictor
        self.takes_bare_numbers = all(
            column.unit == "number" and column.levels is None and not schema.missing_numbers(column)
            for column in map(schema.columns.__getitem__, predictor.inputs)
        )

    def table(self, X: Any, n_jobs: int | None = None) -> Table:
        """An array of floats that needs no encoding is read where it lies."""
        is_array = type(X) is np.ndarray and X.dtype in FLOATS and X.flags.aligned
        if is_array and self.takes_bare_numbers and X.shape[1:] == (len(self.schema.columns),):
            return Table(self.schema, X.T, len(X))
        return encode(X, self.schema, self.predictor.inputs, n_jobs=n_jobs)

    def values(self, X: Any, n_jobs: int | None = None) -> np.ndarray:
        if is_dask_frame(X):
            return np.concatenate(on_each_partition(X, self.values))
        table = self.table(X, n_jobs)
        if table.n_rows <= ROWS_A_PART:
            return self.predictor.score(table)[0]
        with start_workers(n_jobs) as workers:
            return score_in_parts(self.predictor, table, np.arange(table.n_rows), workers)

    def survival(self, X: Any, times: Any) -> np.ndarray:
        target = self.schema.target
        if not isinstance(target, Survival):
            raise SplitwoodError("Only a model of survival times has survival curves.")
        series = as_series(times if hasattr(times, "__len__") else [times], "times")
        target.check_times(series)
        times = dense(series.numbers("duration" if target.is_duration else "number"))
        if not (times >= 0).all():
            raise SplitwoodError("The times must be numbers, zero or more.")
        if not ((tree := self.predictor.single_tree) and tree.curves):
            return np.exp(-self.values(X) * np.interp(times, target.knots, target.hazards))
        table = self.table(X)
        return tree.router.blend(table.matrix, np.arange(table.n_rows), tree.curves.at(times), 0)[0]

    def nodes(self, X: Any) -> np.ndarray:
        """Each row's heaviest leaf in a single tree."""
        if is_dask_frame(X):
            return np.concatenate(on_each_partition(X, self.nodes))
        return np.asarray(self.predictor.score(self.table(X))[1])
