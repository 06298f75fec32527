"""An editor whose every step is on disk before the page hears of it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import msgspec
from msgspec.structs import replace

from splitwood.atomic import StrPath, check_output, write_text, writing
from splitwood.editor import replay, unversioned
from splitwood.editor.editor import Editor, State, highest_id
from splitwood.editor.journal import (
    VERSION,
    Entry,
    Journal,
    Saved,
    contents,
    damaged,
    decoded,
    digest,
    identity_of,
    journal_of,
    patch_of,
    read_journal,
    shape_of,
)
from splitwood.editor.rows import Originals
from splitwood.editor.steps import Step
from splitwood.errors import SplitwoodError, counted
from splitwood.results.result import Result


class Session:
    """The journal has every tree, and the editor only the present one and the one before.

    `arguments` are those of the command that made the editor, if one did, and `options` those of
    them that say how to read the rows.
    """

    def __init__(
        self,
        editor: Editor,
        originals: Originals,
        out: StrPath | None = None,
        arguments: list[str] | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.editor, self.originals, self.out, self.arguments = editor, originals, out, arguments
        self.notes, self._options = list(editor.notes), options or {}
        name = self._in_settings() if out is None else out
        check_output(name)
        self.path = journal_of(name)
        check_output(self.path)
        self._stored = contents(self.path)
        if journal := read_journal(self._stored, self.path):
            self._resume(journal)
            return
        self._begin()
        old_name = Path(name).with_name(unversioned.start_of(editor)) if out is None else out
        if old := contents(path := Path(f"{old_name}.edits")):
            self._take_over(decoded(old, path, unversioned.Steps), path)

    def _in_settings(self) -> Path:
        folder, source = Path(click.get_app_dir("splitwood")), self.editor.source
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        # A tree that was just fitted goes by its options, since a later fit may differ.
        tree = None if _is_fresh(source.given) else identity_of(source.given)
        chosen = {name: own for name, own in _recipe(source.given).items() if own is not None}
        start = source.digest, tree, chosen, source.given.target
        return folder / digest(msgspec.json.encode(start, order="sorted"))

    def _begin(self) -> None:
        editor, start = self.editor, replay.start_of(self.editor)
        shapes = [identity_of(result) for result in (editor.source.given, editor.result)]
        self.journal = Journal(VERSION, start, shapes, self._options, last_id=editor.last_id)
        self._model = self.journal.model_at(0)

    def _resume(self, journal: Journal) -> None:
        editor, source = self.editor, self.editor.source
        try:
            journal.model_at(len(journal.entries))
            fault = self._difference(journal, source.decode(journal.model_at(0)))
            if not fault:
                replay.restart(editor, journal.start)
                self.journal = journal
                self._show(journal.position)
        except (zlib.error, ValueError, SplitwoodError) as error:
            raise damaged(self.path, error) from error
        if fault:
            steps = "; ".join(entry.step.words() for entry in journal.entries[: journal.position])
            saved = f", or give {self.out} as the model" if journal.saved else ""
            raise SplitwoodError(
                f"{self.path} holds edits that were made {fault}: {steps or 'a saved tree'}. To go "
                f"on with them, start as before{saved}. To start afresh, save to another name or "
                "delete that file."
            )
        editor.last_id = journal.last_id
        self.notes = [f"Resumed {counted(journal.position, 'edit')} from {self.path}."]
        if identity_of(source.given) not in journal.shapes:
            self.notes.append("They began with another tree. To start afresh, delete that file.")
        self.notes += editor.notes

    def _difference(self, journal: Journal, first: Result) -> str | None:
        """Why the journal is not of this start. A new fit need not give the tree that it did."""
        source = self.editor.source
        then, now = _recipe(first), _recipe(source.given)
        for name in then:
            if then[name] != now.get(name, then[name]):
                return f"with {name}={then[name]!r}"
        if replace(first.target, policy=None) != replace(source.given.target, policy=None):
            return "with another target, or other priors or costs"
        if journal.start.rows != source.digest:
            return "on other rows or inputs"
        if not _is_fresh(source.given) and identity_of(source.given) not in journal.shapes:
            return "from another starting tree, policy or labels"
        return None

    def _take_over(self, old: unversioned.Steps, path: Path) -> None:
        """Take an earlier release's steps again, or else go on from the model that it saved."""
        editor, content = self.editor, contents(self.out) if self.out else b""
        saved = editor.source.decode(content, self.out) if content and old.entries else None
        if old.start == unversioned.start_of(editor):
            with suppress(SplitwoodError), self._all_or_nothing():
                for entry in old.entries:
                    editor.last_id = entry.last_id
                    self._take(entry.step)
                editor.last_id = max(editor.last_id, old.last_id)
                self._show(old.position)
                if old.is_saved and saved and shape_of(saved.tree) != shape_of(editor.result.tree):
                    raise SplitwoodError("The steps gave another tree then.")
                self.notes.append(f"Resumed {counted(old.position, 'edit')} from {path}.")
                return
        unsaved = [old.unsaved_note(path)] if old.position and not old.is_saved else []
        if saved:
            try:
                other = editor.source.opened(saved)
            except SplitwoodError as error:
                fault = f"{self.out} was edited on other rows. Give those, or save to another name."
                raise SplitwoodError(" ".join([fault, *unsaved])) from error
            editor.bench, editor.validation = other.bench, other.validation
            editor.begin(other.state)
            self._begin()
            self.journal.shapes.append(identity_of(saved))
            self.notes = [f"Going on from the model saved in {self.out}.", *other.notes]
        self.notes += unsaved

    def _write(self) -> None:
        self._check_alone()
        content = msgspec.json.format(msgspec.json.encode(self.journal, order="deterministic"))
        write_text(self.path, content.decode())
        self._stored = content

    def _check_alone(self) -> None:
        if contents(self.path) not in (self._stored, b""):
            raise SplitwoodError(
                f"Another editor has changed {self.path}. Go on in that one, or start this one "
                "again."
            )

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """A change that fails, or cannot be written down, is taken back."""
        editor = self.editor
        before = list(editor.states), editor.position, editor.last_id, self.journal, self._model
        try:
            yield
        except BaseException:
            editor.states, editor.position, editor.last_id, self.journal, self._model = before
            raise

    def _stand(self, states: list[State], model: bytes, **changes: Any) -> None:
        self.editor.states, self.editor.position, self._model = states, len(states) - 1, model
        self.journal = replace(self.journal, **changes)

    def _take(self, step: Step) -> None:
        editor = self.editor
        last_id = 0 if editor.last_id == highest_id(editor.result) else editor.last_id
        step.apply(editor)
        model, done = editor.source.encode(editor.result), self.journal.entries[: self.position]
        done.append(Entry(step, patch_of(self._model, model), editor.state.locked, last_id))
        self._stand(editor.states[-2:], model, entries=done, position=len(done))

    def _show(self, position: int) -> None:
        journal, decode = self.journal, self.editor.source.decode
        if position > len(journal.entries):
            raise SplitwoodError("There is nothing to redo.")
        models = {at: journal.model_at(at) for at in range(max(position - 1, 0), position + 1)}
        states = [State(decode(model), journal.locked_at(at)) for at, model in models.items()]
        self._stand(states, models[position], position=position)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._all_or_nothing():
            yield
            revision = self.journal.revision + 1
            self.journal = replace(self.journal, last_id=self.editor.last_id, revision=revision)
            self._write()

    @property
    def position(self) -> int:
        """How many steps stand."""
        return self.journal.position

    def apply(self, step: Step) -> None:
        with self._changing():
            self._take(step)

    def go_to(self, position: int) -> None:
        """Undo or redo until so many steps stand."""
        with self._changing():
            self._show(position)

    def _as_saved(self, out: StrPath) -> Saved:
        return Saved(digest(contents(out)), digest(self._model), self.editor.state.locked)

    @property
    def is_saved(self) -> bool:
        """Whether the output file holds the tree as it stands."""
        return self.out is not None and self.journal.saved == self._as_saved(self.out)

    def save(self) -> None:
        if self.out is None:
            return
        self._check_alone()
        model, source = self.editor.model, self.editor.source
        # A saved model that no step has changed keeps its own scores, of all its training rows.
        if not (self.position or _is_fresh(source.given)) and shape_of(
            source.given.tree
        ) == shape_of(model.result.tree):
            model = type(model)(source.given)
        model.save(self.out)
        with self._all_or_nothing():
            shapes = sorted({*self.journal.shapes, identity_of(model.result)})
            self.journal = replace(self.journal, saved=self._as_saved(self.out), shapes=shapes)
            self._write()

    def script(self) -> str:
        return replay.script(self.journal, shape_of(self.editor.result.tree), self.arguments)


def _is_fresh(result: Result) -> bool:
    """Whether it comes straight from a fit. A model file does not keep `seen`."""
    return result.seen is not None and result.pruning.basis != "hand"


def _recipe(result: Result) -> dict[str, Any]:
    return {"method": result.method, **result.options}
