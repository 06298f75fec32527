"""Where editing starts: a fitted model, the method's own tree or a bare root."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from msgspec import structs

from splitwood.assess.policy import carried, without_policy
from splitwood.data.dataset import Dataset, Given, Sample, make_sample, scale_weights
from splitwood.editor.editor import FITTED_ON_HELD_OUT, Editor, State, by_hand, highest_id
from splitwood.editor.journal import Start, digest_rows
from splitwood.editor.replay import restart
from splitwood.editor.steering import method_of
from splitwood.errors import SplitwoodError, counted
from splitwood.folds.copies import without_seen
from splitwood.methods.base import Method
from splitwood.methods.inner_folds import folds_of
from splitwood.methods.steering import Workbench
from splitwood.model.file import decode_model, encode_model
from splitwood.model.fitting import fit_model
from splitwood.model.model import Model
from splitwood.results.result import Result
from splitwood.tolerances import NEAR
from splitwood.trees.editing import sharpened
from splitwood.wording import count
from splitwood.workers import Progress

HELD_OUT_ONE_IN = 4
NOT_ITS_ROWS = (
    "These are not the rows that the model was fitted on. Give the same data, and the same "
    "weights and groups, as with --weight and --group."
)


@dataclass(frozen=True, eq=False)
class _Source:
    """The editor's `Source`."""

    given: Result
    data: Dataset  # With any rows that are to be held out.
    validation: Sample | None
    n_jobs: int | None = -1

    @cached_property
    def digest(self) -> str:
        data = method_of(self.given).usable(self.data)
        return digest_rows([data, self.validation] if self.validation else [data])

    def held_out(self, editor: Editor) -> np.ndarray:
        """Infinite for a whole row, so that it takes little room whatever the weights."""
        weight = (self.validation or self.data).weight
        held = editor.validation.weight if editor.validation else np.zeros(len(weight))
        return np.where(held == weight, np.inf, held)

    def parted(self, result: Result, held_out: np.ndarray) -> tuple[Workbench, Sample | None]:
        data, schema = self.data.with_schema(result.schema), result.schema
        rows = self.validation or data
        held = np.minimum(rows.weight, held_out)
        validation = Sample(rows.table, rows.y, held).with_schema(schema) if held.any() else None
        if not self.validation:
            data = replace(data, weight=data.weight - held, whole=data)
        return _bench(result, data, self.n_jobs), validation

    def opened(self, result: Result) -> Editor[Model]:
        then, now = (
            [(own.name, own.kind, own.levels) for own in schema.columns]
            for schema in (result.schema, self.data.schema)
        )
        if then != now or result.target.classes != self.data.target.classes:
            raise SplitwoodError(NOT_ITS_ROWS)
        validation = self.validation and self.validation.with_schema(result.schema)
        return _opened(_Source(result, self.data.with_schema(result.schema), validation), True)

    def encode(self, result: Result) -> bytes:
        return encode_model(result, keep_grown=True)

    def decode(self, content: bytes, path: Any = None) -> Result:
        return decode_model(content, path or "in it")


def open_editor(
    result: Result,
    rows: tuple[Any, ...],
    validation: Sample | None,
    hold_out: bool,
    groups: Any,
    start: Start | None = None,
) -> Editor[Model]:
    """On a fitted tree. `rows` are the inputs, target and weights of its training rows.

    The `start` of earlier edits of this tree gives its locks and, of the same rows, those held out.
    """
    (X, y, sample_weight), tree, schema = rows, result.tree, result.schema
    given = make_sample(X, y, schema, schema.read_columns, sample_weight)
    weight, kind = scale_weights(given.weight, cast(Any, result.weight_kind))
    if groups is not None and len(groups) != len(weight):
        raise SplitwoodError(f"X has {len(weight):,} rows but groups has {len(groups):,}.")
    # Folds and effective rows ask the given data only for their groups.
    origin = Given([], {}, True, cast(Any, None), type(tree.target), {}, weight, kind, groups)
    data = Dataset(given.table, given.y, weight, origin, kind, [])
    source = _Source(result, data, validation)
    if start and start.rows == source.digest:
        editor = Editor(Model, source, result, _bench(result, data))
        restart(editor, start)
    else:
        editor = _opened(source, hold_out)
        locked = frozenset(editor.result.tree.ids.tolist()) & (start.locked if start else set())
        editor.begin(State(editor.result, locked))
    return editor


def _opened(source: _Source, hold_out: bool) -> Editor[Model]:
    result, data, validation = source.given, source.data, source.validation
    tree, bench, notes = result.tree, _bench(result, data), list[str]()
    if validation:
        validation, notes = _unseen(data, validation)
    elif hold_out:
        training, validation, notes = _held_out(data, method_of(result).seed())
        whole, bench = bench, _bench(result, training)
        if whole.has_grown(tree) or (not bench.has_grown(tree) and _saw_part(result, whole)):
            result = _recounted(result, bench, training)
            notes.append(
                "The model was fitted on them too, so they flatter its splits. Its figures were "
                "counted again without them, so if you save any step, all its scores move a little."
            )
            if n_lost := tree.n_leaves - result.tree.n_leaves:
                notes.append(f"That left it with {counted(n_lost, 'leaf', 'leaves')} fewer.")
    if not bench.has_grown(result.tree):
        raise SplitwoodError(NOT_ITS_ROWS)
    return Editor(Model, source, result, bench, validation, tuple(notes))


def _saw_part(result: Result, whole: Workbench) -> bool:
    """Whether an editor grew the tree on these rows, but held out others of them than it now would.

    Each node then has at least the rows that it had.
    """
    tree, rows = sharpened(result.tree), whole.sample
    sizes = [own.rows for own in result.as_fitted if own.role in ("training", "validation")]
    add_up = len(sizes) == 2 and np.isclose(sum(sizes), rows.weight.sum())
    has_room = tree.weigh(rows.table, rows.weight) >= tree.weight * (1 - NEAR)
    return bool((add_up or FITTED_ON_HELD_OUT in result.notices) and has_room.all())


def _recounted(result: Result, bench: Workbench, training: Dataset) -> Result:
    policy, result = result.target.policy, without_policy(result)
    tree = replace(bench.recounted(sharpened(result.tree)), target=result.target)
    profile = result.profile and structs.replace(result.profile, rows=training.n_independent)
    result = replace(by_hand(result, tree, last_id=highest_id(result)), profile=profile)
    is_new = len(tree) > 1 and FITTED_ON_HELD_OUT not in result.notices
    notices = (*result.notices, FITTED_ON_HELD_OUT) if is_new else result.notices
    return carried(policy, replace(result, notices=notices))


def fit_editor(
    method: Method,
    data: Dataset,
    validation: Sample | None,
    bare: bool = False,
    progress: Progress | None = None,
) -> Editor[Model]:
    """On the method's own tree or its root. Validation rows size it only if the method asks."""
    whole, given = data, validation
    if validation:
        validation, notes = _unseen(data, validation)
    else:
        data, validation, notes = _held_out(data, method.seed())
    sizing = validation if getattr(method, "prune", None) == "validation" else None
    result = fit_model(method, data, sizing, progress).result
    if bare:
        result = by_hand(result, result.tree.pruned(np.zeros(len(result.tree), bool)))
    schema = result.schema
    source = _Source(
        result, whole.with_schema(schema), given and given.with_schema(schema), method.n_jobs
    )
    bench = _bench(result, data.with_schema(schema), method.n_jobs)
    return Editor(Model, source, result, bench, validation.with_schema(schema), tuple(notes))


def _bench(result: Result, rows: Dataset, n_jobs: int | None = -1) -> Workbench:
    method = method_of(result)
    rows = method.usable(rows)
    recipe = replace(method.recipe(rows), scale=result.pruning.scale or 1)
    return Workbench(rows, recipe, n_jobs)


def _unseen(training: Dataset, validation: Sample) -> tuple[Sample, list[str]]:
    """The validation rows that are no copies of training rows, and a note of any others."""
    fresh = without_seen(training, validation)
    if not len(fresh.rows):
        raise SplitwoodError("The validation rows are all training rows too. Give other rows.")
    n_seen = len(validation.rows) - len(fresh.rows)
    note = f"Left out {counted(n_seen, 'validation row')} that the training rows have too."
    return fresh, ([note] if n_seen else [])


def _held_out(data: Dataset, seed: int) -> tuple[Dataset, Sample, list[str]]:
    """The rows to train on, the others, and a note that says so."""
    folds = folds_of(data, HELD_OUT_ONE_IN, seed, shrink=True)
    if not len(folds):
        raise SplitwoodError(
            "There are too few rows or groups to hold any out. Give validation rows."
        )
    fold = next(folds.weighted(data.weight))
    held_out = data.only(fold.test, fold.test_weight)
    note = (
        f"Held out {count(held_out.weight.sum())} of the {count(data.weight.sum())} rows for "
        f"validation, at random{'' if data.given.groups is None else ' by group'} (seed {seed})."
    )
    weight = data.only(fold.train, fold.train_weight).weight
    return replace(data, weight=weight, whole=data), held_out, [note]
