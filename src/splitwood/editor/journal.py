"""The file of edits: versioned JSON that holds the tree after every step."""

import hashlib
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from splitwood.atomic import StrPath
from splitwood.columns.series import Sparse
from splitwood.data.dataset import Sample
from splitwood.editor.steps import Count, Message, Step
from splitwood.errors import SplitwoodError
from splitwood.results.result import Result
from splitwood.trees.tree import Tree

VERSION = 1
NODE = '{"id": '  # Where a node begins in a model file. A step leaves most nodes as they were.

Patch = list[str | tuple[int, int]]  # New pieces of a model file, and runs of the old one's.


class Start(Message, frozen=True):
    """All that editing begins with, but for the rows themselves."""

    rows: str  # Their digest.
    held_out: bytes  # The most weight that each row has in validation, as compressed floats.
    model: bytes  # A compressed model file.
    locked: frozenset[Count] = frozenset()


class Entry(Message, frozen=True):
    step: Step
    patch: bytes  # Compressed. It makes the model after the step from the one before.
    locked: frozenset[Count] = frozenset()
    last_id: Count = 0  # New nodes count on from this, if undone steps had taken some numbers.


class Saved(Message, frozen=True):
    file: str  # A digest of what was written.
    model: str  # A digest of the model that it was written from.
    locked: frozenset[Count] = frozenset()


class Journal(Message, frozen=True):
    version: int
    start: Start
    shapes: list[str]  # Of the trees that were given or saved. Each of them resumes the edits.
    options: dict[str, Any] = msgspec.field(default_factory=dict)  # Those that read the rows.
    entries: list[Entry] = msgspec.field(default_factory=list)
    position: Count = 0  # The entries from here on were undone.
    last_id: Count = 0
    revision: Count = 0  # Counts all changes, so that a page can tell when it is out of date.
    saved: Saved | None = None

    def model_at(self, position: int) -> bytes:
        pieces = _pieces(zlib.decompress(self.start.model))
        for entry in self.entries[:position]:
            parts = msgspec.json.decode(zlib.decompress(entry.patch), type=Patch)
            runs = ([part] if isinstance(part, str) else pieces[slice(*part)] for part in parts)
            pieces = [piece for run in runs for piece in run]
        return NODE.join(pieces).encode()

    def start_at_saved(self, model: bytes) -> Start:
        """For going on from the model that was saved, with its locks."""
        locked = self.saved.locked if self.saved else self.start.locked
        return replace(self.start, model=zlib.compress(model), locked=locked)

    def locked_at(self, position: int) -> frozenset[int]:
        return (self.entries[position - 1] if position else self.start).locked


def patch_of(old: bytes, new: bytes) -> bytes:
    places = {piece: i for i, piece in enumerate(_pieces(old))}
    parts: Patch = []
    for piece in _pieces(new):
        if (i := places.get(piece)) is None:
            parts.append(piece)
        elif parts and isinstance(run := parts[-1], tuple) and run[1] == i:
            parts[-1] = run[0], i + 1
        else:
            parts.append((i, i + 1))
    return zlib.compress(msgspec.json.encode(parts))


def _pieces(model: bytes) -> list[str]:
    return model.decode().split(NODE)


def contents(path: StrPath) -> bytes:
    """Nothing, if there is no such file."""
    try:
        return Path(path).read_bytes() if Path(path).is_file() else b""
    except OSError as error:
        raise SplitwoodError(f"Cannot read {path}: {error.strerror}.") from error


def damaged(path: StrPath, fault: object) -> SplitwoodError:
    return SplitwoodError(
        f"The edits in {path} cannot be read: {str(fault).rstrip('.')}. Restore a copy, or delete "
        "that file to start afresh."
    )


class _Header(msgspec.Struct):
    version: int = 0


def decoded(content: bytes, path: StrPath, kind: Any) -> Any:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(path, error) from error


def read_journal(content: bytes, path: StrPath) -> Journal | None:
    """None if there is no file, or only an unversioned one."""
    version = decoded(content, path, _Header).version if content else 0
    if version > VERSION:
        raise SplitwoodError(
            f"{path} has format version {version}, and this splitwood reads up to {VERSION}. "
            "Upgrade splitwood."
        )
    return decoded(content, path, Journal) if version else None


def journal_of(out: StrPath) -> Path:
    """Where a model's edits are kept. An unversioned file is never written over."""
    first, second = Path(f"{out}.edits"), Path(f"{out}.edits2")
    is_taken = (content := contents(first)) and not read_journal(content, first)
    return second if is_taken or second.exists() else first


def journal_that_saved(model: StrPath) -> Journal | None:
    """The edits beside a model file, if it is what they last saved."""
    journal = read_journal(contents(path := journal_of(model)), path)
    is_own = journal and journal.saved and journal.saved.file == digest(contents(model))
    return journal if is_own else None


def digest(*parts: Any) -> str:
    found = hashlib.sha256()
    for part in parts:
        found.update(part)
    return found.hexdigest()[:32]


# Stored files depend on the next two digests, so what goes into them must not change.


def shape_of(tree: Tree) -> str:
    """A digest of a tree's nodes and splits, without their figures."""
    splits = tree.splits.take(tree.first_split[:-1][~tree.is_leaf])
    arrays = tree.ids, tree.parent, splits["input"], splits["missing"], splits.points
    return digest(np.concatenate([*arrays, splits.branches]).astype("<f8"))


def identity_of(result: Result) -> str:
    """The tree's shape, with whatever people have put on it."""
    added = result.target.policy, result.schema.labels, result.schema.reasons
    extra = digest(msgspec.json.encode(added, order="sorted")) if any(added) else ""
    return shape_of(result.tree) + extra


def digest_rows(samples: Sequence[Sample]) -> str:
    found = hashlib.sha256()

    def add(cells: Any, weight: np.ndarray) -> None:
        """Without the zeros, so that sparse and dense columns agree."""
        is_sparse = isinstance(cells, Sparse)
        rows, values = (cells.rows, cells.values) if is_sparse else (np.arange(len(cells)), cells)
        kept = (values != 0) & (weight[rows] > 0)
        values = np.where(np.isnan(values), np.nan, values)  # There are many NaNs.
        found.update(np.append(rows[kept], values[kept]).astype("<f8").tobytes())

    for sample in samples:
        outcomes = sample.target.recorded(sample.y).reshape(len(sample.y), -1)
        for cells in sample.weight, *outcomes.T:
            add(cells, sample.weight)
        for j in sample.table.inputs:
            column = sample.schema.columns[j]
            found.update(msgspec.json.encode([column.name, column.kind, column.levels]))
            add(sample.table.columns[j], sample.weight)
    return found.hexdigest()[:32]
