"""Files as partitions, for `fit` and `evaluate`. Only the workers read their rows."""

import glob
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from splitwood.cli.flags import Flags, make_method, read_options
from splitwood.cli.help import flag
from splitwood.cli.inputs import problem_of, read_column, read_fitted_group, rows_of
from splitwood.cluster import Opaque, default_client
from splitwood.columns.column import MAX_CLASSES
from splitwood.columns.frames import as_series
from splitwood.data.files import Source, open_table
from splitwood.data.files.parquet import count_batches, parquet_batches
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError
from splitwood.methods.base import Method
from splitwood.methods.option import Group
from splitwood.partitions.dataset import Partitions
from splitwood.partitions.parts import Part, Parts
from splitwood.partitions.reading import for_partitions, read_partitions
from splitwood.results.result import Result
from splitwood.targets import Classes, Target, infer_kind
from splitwood.workers import Progress, count_threads

CELLS_A_PARTITION = 2**26  # A larger Parquet file is read in runs of rows.
LONGEST_HEADER = 2**16

scheduler_flag = flag(
    Group.RUNNING,
    "--scheduler",
    metavar="ADDRESS",
    help="Work on this Dask cluster. DATA may be a quoted pattern, such as 'loans/*.parquet'; "
    "with no scheduler, its files are worked through on this machine.",
)


def _is_pattern(data: str) -> bool:
    return glob.escape(data) != data and not Path(data).exists()


def is_partitioned(flags: Flags, data: str) -> bool:
    return bool(flags["scheduler"]) or _is_pattern(data)


def _has_rows(path: Path) -> bool:
    """Beside its data, Spark leaves marks such as `_SUCCESS` and files with only a header."""
    if path.is_dir() or path.name.startswith("_"):
        return False
    with path.open("rb") as file:
        start = file.read(LONGEST_HEADER)
    return len(start) == LONGEST_HEADER or b"\0" in start or len(start.strip().splitlines()) > 1


def files_of(*patterns: str | None) -> list[str]:
    files = []
    for pattern in filter(None, patterns):
        found = glob.glob(pattern, recursive=True) if _is_pattern(pattern) else [pattern]  # noqa: PTH207
        if not (
            found := sorted(path for path in found if path == pattern or _has_rows(Path(path)))
        ):
            raise SplitwoodError(f"No file matches {pattern}. Check the pattern.")
        files += found
    return files


@contextmanager
def on_cluster(flags: Flags) -> Iterator[None]:
    with default_client(flags["scheduler"], count_threads(int(flags.get("n_jobs") or -1))):
        yield


def parts_of(
    pattern: str, flags: Flags, read: Callable[[Source, Any], Part], progress: Progress | None
) -> Parts:
    """The workers must find the files under the same absolute paths."""
    names, sources = [], []
    for name in files_of(pattern):
        if name == "-":
            raise SplitwoodError("Workers cannot read standard input. Name a file.")
        path, runs = Path(name).absolute(), list[int | None]([None])
        if path.suffix.lower() in (".parquet", ".pq") and path.is_file():
            runs = [*range(count_batches(path, name, CELLS_A_PARTITION))]
        names += [name] * len(runs)
        sources += [Opaque((path, name, run)) for run in runs]
    if not names:
        raise SplitwoodError(f"{pattern} has column names but no rows of data. Export it again.")
    return Parts(names, sources, partial(_open, flags, read), progress)


def _open(flags: Flags, read: Callable[..., Part], where: Any, schema: Schema | None) -> Part:
    (path, name, run), options = where, read_options(flags)
    if run is None:
        source = open_table(path, options)
    else:
        source = next(parquet_batches(path, name, options, CELLS_A_PARTITION, run))[0]
    source.add_folders(name)
    return read(source, schema)


def held_out_parts(
    pattern: str, flags: Flags, progress: Progress | None = None, result: Result | None = None
) -> Parts:
    def read(source: Source, schema: Schema) -> Part:
        return Part(*rows_of(source, flags, schema), read_fitted_group(source, result))

    return parts_of(pattern, flags, read, progress)


def read_training(flags: Flags, progress: Progress | None) -> tuple[Method, Partitions]:
    """`progress` is for each pass over the files, of which there are up to three."""
    parts = parts_of(flags["data"], flags, partial(_Outline.of, flags), progress)
    first = replace(parts, names=parts.names[:1], sources=parts.sources[:1], progress=None)
    outline = first.add_up(_itself)
    if outline.kind.training_reading() == "levels":  # Other files may have other classes.
        outline = parts.add_up(_itself)
    elif progress:
        progress(1)
    kind, labels = outline.kind, np.array([*outline.labels], object)
    if outline.values is not None and kind is Classes:
        kind = infer_kind(as_series(np.array([*outline.values], object), "y"))
    method = for_partitions(make_method(flags["method"], kind, flags, outline.options, labels))
    flags = {**flags, "task": kind.task}
    parts = replace(parts, open=partial(_open, flags, partial(_training_part, flags)))
    return method, read_partitions(method, parts)


def _itself(outline: Any, where: str) -> Any:
    return outline


@dataclass(frozen=True)
class _Outline:
    """What it takes to choose the method."""

    kind: type[Target]
    options: dict[str, Any]
    labels: frozenset[Any]
    values: frozenset[Any] | None  # The target's, if its kind was inferred from them.

    @staticmethod
    def of(flags: Flags, source: Source, schema: None) -> Any:
        problem = problem_of(source, flags, with_inputs=False)
        y, values = problem.y.to_series(), None

        def few(column: Any) -> frozenset[Any]:
            return frozenset(column.drop_nulls().unique().head(MAX_CLASSES + 1))

        if problem.is_inferred:
            values = few(read_column(source, y.name, "infer"))
        return _Outline(problem.kind, problem.options, few(y), values)

    def __add__(self, other: "_Outline") -> "_Outline":
        # Only one of the files has few enough values to be taken for classes.
        if self.kind is not other.kind:
            return other if self.kind is Classes else self
        values = None if self.values is None else self.values | (other.values or set())
        return replace(self, labels=self.labels | other.labels, values=values)


def _training_part(flags: Flags, source: Source, schema: Schema | None) -> Part:
    if schema:
        groups = read_column(source, flags["group"], "levels") if flags["group"] else None
        return Part(*rows_of(source, flags, schema), groups)
    problem = problem_of(source, flags)
    return Part(problem.inputs, problem.y, problem.weight, problem.groups, habits=source.habits)
