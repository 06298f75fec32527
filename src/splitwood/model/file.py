"""The model file: versioned JSON. docs/model-file.md describes it."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from splitwood.assess.policy import check_policy
from splitwood.assess.segments import check_segment_sums
from splitwood.atomic import StrPath, replacing
from splitwood.data.schema import Schema
from splitwood.errors import Damage, SplitwoodError, require
from splitwood.model.migration import migrated
from splitwood.model.stored_rules import StoredPredictor, restore_predictor, store_predictor
from splitwood.model.stored_tree import (
    Stored,
    StoredTree,
    restore_tree,
    store_tree,
)
from splitwood.prune.sequence import Grown, Pruning
from splitwood.results.profile import Profile
from splitwood.results.result import OptionValue, Result
from splitwood.results.stability import Stability
from splitwood.results.statistics import Evaluation
from splitwood.targets import AnyTarget
from splitwood.trees.ensemble import Predictor

FORMAT = "splitwood-model"
VERSION = 3
MAX_BYTES = 2**30


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class _StoredSchema(Schema, frozen=True):
    target: AnyTarget


class _StoredGrown(Stored, frozen=True):
    tree: StoredTree
    validation: list[list[float]] | None = None  # Each node's sums of the validation rows.


class _File(Stored, frozen=True):
    """After the version, the fields are those of `Result`, which describes them."""

    format: str
    version: int
    method: str
    schema: _StoredSchema
    predictor: StoredPredictor
    pruning: Pruning
    options: dict[str, OptionValue] = msgspec.field(default_factory=dict)
    weight_kind: str | None = None
    evaluations: tuple[Evaluation, ...] = ()
    notices: tuple[str, ...] = ()
    grown: _StoredGrown | None = None
    stability: Stability | None = None
    usage: dict[str, float] = msgspec.field(default_factory=dict)
    profile: Profile | None = None
    last_id: Annotated[int, msgspec.Meta(ge=0, lt=2**30)] = 0
    all_rows: Evaluation | None = None
    before_policy: tuple[Evaluation, ...] = ()
    unit: Annotated[float, msgspec.Meta(gt=0)] | None = None


_AS_THEY_ARE = (
    "method",
    "schema",
    "pruning",
    "options",
    "weight_kind",
    "evaluations",
    "notices",
    "usage",
    "stability",
    "last_id",
    "all_rows",
    "before_policy",
    "unit",
)


def write_model(result: Result, path: StrPath, keep_grown: bool = False) -> None:
    if len(content := encode_model(result, keep_grown)) > MAX_BYTES:
        raise SplitwoodError("The model file would pass its limit of 1 GiB. Prune the tree.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def encode_model(result: Result, keep_grown: bool) -> bytes:
    grown, used = None, result.needed
    if keep_grown and result.grown:
        sums = result.grown.validation
        tree = store_tree(result.grown.tree, result.schema)
        grown = _StoredGrown(tree, None if sums is None else sums.tolist())
        used += result.grown.tree.inputs
    names = (result.schema.columns[j].name for j in used)
    stored = _File(
        FORMAT,
        VERSION,
        predictor=store_predictor(result.predictor, result.schema),
        grown=grown,
        profile=result.profile and result.profile.of_inputs(names),
        **{name: getattr(result, name) for name in _AS_THEY_ARE},
    )
    return msgspec.json.format(msgspec.json.encode(stored), indent=0) + b"\n"


def read_model(path: StrPath) -> Result:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise SplitwoodError(f"{path} is larger than a model file can be (1 GiB).")
        content = Path(path).read_bytes()
    except OSError as error:
        raise SplitwoodError(f"Cannot read the model {path}: {error.strerror}.") from error
    return decode_model(content, path)


def decode_model(content: bytes, path: StrPath) -> Result:
    try:
        if (version := _version(content, path)) < VERSION:
            content = msgspec.json.encode(migrated(msgspec.json.decode(content), version))
        return _restore(msgspec.json.decode(content, type=_File))
    except (msgspec.DecodeError, UnicodeError, RecursionError, Damage) as error:
        if FORMAT.encode() not in content:
            raise _foreign(path) from error
        fault = "it is cut off" if "truncated" in str(error) else error
        raise SplitwoodError(
            f"The model file {path} is damaged: {fault}. Restore a copy or fit it again."
        ) from error


def _foreign(path: StrPath) -> SplitwoodError:
    return SplitwoodError(
        f"{path} is not a splitwood model file. Make one with `splitwood fit --out` or Model.save."
    )


def _version(content: bytes, path: StrPath) -> int:
    header = msgspec.json.decode(content, type=_Header)
    if header.format != FORMAT:
        raise _foreign(path)
    if header.version > VERSION:
        raise SplitwoodError(
            f"{path} has format version {header.version}, and this splitwood reads up to "
            f"{VERSION}. Upgrade splitwood."
        )
    require(header.version > 0, "it has no valid version")
    return header.version


def _restore(stored: _File) -> Result:
    schema, k = stored.schema, len(stored.schema.target.classes)
    _check_schema(schema)
    for evaluation in stored.evaluations:
        table = evaluation.confusion
        require(
            len(table) in (k, k + bool(k)) and all(len(row) == k for row in table),
            "a confusion table does not fit the target",
        )
    if stored.profile:
        stored.profile.check(schema)
    predictor = restore_predictor(stored.predictor, schema)
    result = Result(
        profile=stored.profile,
        predictor=predictor,
        grown=_restore_grown(stored.grown, predictor, schema) if stored.grown else None,
        **{name: getattr(stored, name) for name in _AS_THEY_ARE},
    )
    check_segment_sums(result)
    check_policy(result)
    return result


def _restore_grown(stored: _StoredGrown, chosen: Predictor, schema: Schema) -> Grown:
    tree, sums = restore_tree(stored.tree, schema), stored.validation
    require(
        chosen.single_tree and np.isin(chosen.single_tree.ids, tree.ids).all(),
        "its tree is not part of the grown one",
    )
    if sums is None:
        return Grown(tree)
    width = tree.training_sums.sums.shape[1]
    require(
        len(sums) == len(tree) and all(len(row) == width for row in sums) and any(sums[0]),
        "its validation figures do not fit the grown tree",
    )
    return Grown(tree, np.array(sums))


def _check_schema(schema: Schema) -> None:
    schema.target.check(schema.columns)
    require(0 < len(set(schema.names)) == len(schema.columns), "its columns are none or repeat")
    for column in schema.columns:
        levels = column.levels or ()
        has_values = column.unit not in ("text", "boolean") and column.kind != "nominal"
        require(
            len(set(levels)) == len(levels)
            and (has_values or column.levels is not None or column.kind == "identifier")
            and (column.kind != "interval" or column.levels is None),
            f"the levels of {column.name!r} do not fit its kind",
        )
