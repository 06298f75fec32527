"""The user's partitions, as they are before anything is known about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from splitwood.cluster import is_dask_frame, is_dask_series
from splitwood.columns.frames import Frame, as_frame
from splitwood.columns.series import Series
from splitwood.data.dataset import Sample, read_weights
from splitwood.data.outcomes import check_aligned, read_outcomes
from splitwood.data.schema import Schema
from splitwood.data.table import Unseen, encode
from splitwood.errors import SplitwoodError, collected_notices, notify
from splitwood.partitions.tasks import Task, added, kept, on_each, results, summed, total
from splitwood.workers import Progress

MOST_NOTICES = 20


class Part(NamedTuple):
    """One partition, opened on a worker."""

    X: Any
    y: Any
    weight: Any = None
    groups: Any = None  # Of like rows. This and `by` may name a column of X.
    by: Any = None  # What to evaluate by.
    habits: dict[str, Any] | None = None  # Of a file: the schema's fields for its spelling.


@dataclass(frozen=True)
class Parts:
    """They are opened again for each pass, and never held."""

    names: Sequence[str]
    sources: Sequence[Task]
    open: Callable[[Any, Schema | None], Part]  # With a schema, as that says.
    progress: Progress | None = None  # For each pass.

    def on_each(self, job: Callable[[Part, str], Any], schema: Schema | None) -> list[Task]:
        return on_each(partial(_opened, _quietly, self.open, job, schema), self.sources, self.names)

    def add_up(self, job: Callable[[Part, str], Any], schema: Schema | None = None) -> Any:
        """Each notice that the partitions give is given once."""
        run = partial(_opened, _Noted, self.open, job, schema)
        each = on_each(run, self.sources, self.names)
        whole, *ended = kept([summed(each), *(on_each(bool, each) if self.progress else ())])
        results(ended, self.progress)
        (noted,) = results([whole])
        for notice in noted.notices:
            notify(notice)
        return noted.result


@dataclass(frozen=True)
class _Noted:
    result: Any
    notices: list[str]

    def __add__(self, other: "_Noted") -> "_Noted":
        notices = [*dict.fromkeys(self.notices + other.notices)][:MOST_NOTICES]
        return _Noted(total(added, self.result, other.result), notices)


def _quietly(result: Any, notices: list[str]) -> Any:
    return result


def _opened(wrap: Any, open: Any, job: Any, schema: Schema | None, source: Any, name: str) -> Any:
    try:
        with collected_notices() as notices:
            return wrap(job(open(source, schema), name), notices)
    except SplitwoodError as error:
        raise SplitwoodError(str(error) if name in str(error) else f"In {name}: {error}") from None


def of_frame(
    X: Any, y: Any, sample_weight: Any = None, groups: Any = None, by: Any = None
) -> Parts:
    """Partitions are paired by position, as rows are."""
    import dask

    columns = []
    named = {"X": X, "y": y, "sample_weight": sample_weight, "groups": groups, "by": by}
    for name, given in named.items():
        if given is None or np.isscalar(given):
            columns.append([given] * X.npartitions)
        elif (is_dask_frame(given) or is_dask_series(given)) and given.npartitions == X.npartitions:
            # Optimised one by one, they might be fused into different partitions.
            columns.append(given.to_delayed(optimize_graph=False))
        else:
            raise SplitwoodError(
                f"X is a Dask frame, so {name} must be a Dask series with the same partitions. "
                "Take both from one frame."
            )
    names = [f"partition {i}" for i in range(X.npartitions)]
    return Parts(
        names, [dask.delayed(_together)(*own) for own in zip(*columns, strict=True)], _open
    )


def _together(*columns: Any) -> tuple[Any, ...]:
    return columns


def _open(columns: tuple[Any, ...], schema: Schema | None) -> Part:
    part = Part(*columns)
    check_aligned(X=part.X, y=part.y, sample_weight=part.weight, groups=part.groups, by=part.by)
    return part


def frame_of(part: Part) -> Frame:
    """For counting and binning, which read 32-bit columns where they lie."""
    frame, dtypes = as_frame(part.X), list(getattr(part.X, "dtypes", ()))

    def series(j: int) -> Series:
        if dtypes and dtypes[j] == np.float32:
            return Series(frame.names[j], "number", part.X.iloc[:, j].to_numpy())
        return frame.series(j)

    return Frame(frame.names, frame.n_rows, series)


def read_part(schema: Schema, part: Part) -> Sample | None:
    """As the schema says; None if no row has both a target and some weight."""
    if not (frame := frame_of(part)).n_rows:
        return None
    target = read_outcomes(frame, part.y, schema.target, frame.n_rows)
    if not (weight := read_weights(part.weight, frame.n_rows) * ~np.isnan(target.values)).any():
        return None
    table = encode(frame, schema, schema.read_columns, Unseen())
    return Sample(table, schema.target.encode(target, weight, any_classes=True), weight)
