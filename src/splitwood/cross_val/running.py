"""The one path through cross-validation, for `cv`, `cross_validate` and `compare`."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from splitwood.cluster import dask_client, map_on_cluster
from splitwood.cross_val.fold import FoldJob, learns_from_lists
from splitwood.cross_val.foreign import UserRows
from splitwood.cross_val.report import CrossValidation
from splitwood.data.dataset import Dataset
from splitwood.errors import SplitwoodError, counted, notify
from splitwood.folds import Folds
from splitwood.grow.rows.lists import map_folds, sort_inputs
from splitwood.methods.catalogue import as_method
from splitwood.methods.recipe import Training
from splitwood.workers import Progress, start_workers


def validate(
    estimators: Sequence[Any],
    data: Dataset,
    folds: Folds,
    rows: UserRows | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> list[CrossValidation]:
    """Each estimator on the same folds: on a Dask cluster, on our threads, or through joblib."""
    if n_jobs == 0:
        raise SplitwoodError("n_jobs must not be 0. Give 1 or more, or -1 for every core.")
    for notice in data.notices:
        notify(notice)
    if folds.n_crossing:
        notify(
            f"These folds test {counted(folds.n_crossing, 'row')} after training on a copy, which "
            "flatters the figures. Drop the copies, or give a number of folds and no groups."
        )
    n, are_ours = len(estimators), [*map(learns_from_lists, estimators)]
    tasks = ((estimator, fold) for fold in folds.weighted(data.weight) for estimator in estimators)
    with dask_client(scheduler) as client, start_workers(n_jobs, progress) as workers:
        job = FoldJob(data, sort_inputs(data, workers) if any(are_ours) else [], rows)
        for method in filter(None, map(as_method, compress(estimators, are_ours))):
            method.vet(Training(data, job.lists, workers))
        each = workers.part(1 / (len(folds) * n))
        if client:
            results = map_on_cluster(client, job, tasks, each.advance)
        elif all(are_ours):
            results = map_folds(job, tasks, job.lists, each)
        else:
            from joblib import Parallel, delayed

            results = Parallel(n_jobs)(map(delayed(job), tasks))
    return [CrossValidation(data, results[m::n], folds.description) for m in range(n)]
