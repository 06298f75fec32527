"""What the page may ask, and the answers. No question names a path."""

import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from splitwood.columns.column import show_label
from splitwood.data.files import write_table
from splitwood.editor.inputs import Json
from splitwood.editor.policy import policy_view
from splitwood.editor.rows import rows_frame
from splitwood.editor.session import Session
from splitwood.editor.steps import Count, Message, Split, Step
from splitwood.editor.views import Views
from splitwood.export import FORMATS
from splitwood.export.sql.dialects import DIALECTS

ROWS_SHOWN, COLUMNS_SHOWN = 50, 100


class Question(Message, frozen=True):
    revision: Count  # Of the state that the page shows.


class OfStep(Question, frozen=True):
    step: Step


class OfSplit(Question, frozen=True):
    step: Split


class OfPosition(Question, frozen=True):
    position: Count


class OfNode(Question, frozen=True):
    node: Count


class OfInput(OfNode, frozen=True):
    input: str


class OfFile(Question, frozen=True):
    what: str
    dialect: str | None = None


class Download(NamedTuple):
    name: str
    content: bytes


class Api:
    """Each method that `QUESTIONS` names answers one."""

    def __init__(self, session: Session) -> None:
        self.session, self.editor, self.views = session, session.editor, Views(session.editor)
        self.finished = threading.Event()

    def state(self, _: Message | None = None) -> Json:
        editor, journal, out = self.editor, self.session.journal, self.session.out
        before = editor.states[editor.position - 1] if editor.position else None
        weighted = (
            ["Rates are weighted to the priors."] if editor.result.target.checks.has_priors else []
        )
        return {
            "revision": journal.revision,
            "target": editor.result.schema.title(editor.result.target.name),
            "view": self.views.tree(editor.result),
            "leaves": editor.result.tree.n_leaves,
            "locked": sorted(editor.state.locked),
            "figures": self.views.figures(editor.state, before),
            "steps": [entry.step.words() for entry in journal.entries],
            "position": journal.position,
            "out": out and Path(out).name,
            "isSaved": self.session.is_saved,
            "notes": [*self.session.notes, *editor.result.notices, *weighted],
            "formats": list(FORMATS),
            "dialects": list(DIALECTS),
        }

    def apply(self, asked: OfStep) -> Json:
        self.session.apply(asked.step)
        return self.state()

    def go(self, asked: OfPosition) -> Json:
        self.session.go_to(asked.position)
        return self.state()

    def save(self, _: Question) -> Json:
        self.session.save()
        return {}

    def finish(self, _: Question) -> Json:
        self.session.save()
        self.finished.set()
        return {}

    def candidates(self, asked: OfNode) -> list[Json]:
        return self.views.candidates(asked.node)

    def input(self, asked: OfInput) -> Json:
        return self.views.input(asked.node, asked.input)

    def preview(self, asked: OfSplit) -> Json:
        return self.views.preview(asked.step)

    def sequence(self, _: Question) -> Json:
        return self.views.sequence()

    def policy(self, _: Question) -> Json:
        return policy_view(self.editor)

    def rows(self, asked: OfNode) -> Json:
        found = self.views.rows(asked.node)
        frame = rows_frame(self.session.originals, found, ROWS_SHOWN)
        shown = frame[:, :COLUMNS_SHOWN]
        return {
            "header": shown.columns,
            "cells": [
                ["" if c is None else show_label(c) for c in row] for row in shown.iter_rows()
            ],
            "total": sum(len(own.rows) for own in found),
        }

    def rows_file(self, asked: OfNode) -> Download:
        frame = rows_frame(self.session.originals, self.views.rows(asked.node))
        return _written(f"node_{asked.node}.csv", lambda path: write_table(frame, path))

    def file(self, asked: OfFile) -> Download:
        if asked.what == "script":
            return Download("replay_edits.py", self.session.script().encode())
        model = self.editor.model
        if asked.what == "model":
            return _written("model.json", model.save)
        if asked.what == "report":
            return Download("report.html", model.report().encode())
        code = model.export(asked.what, **({"dialect": asked.dialect} if asked.dialect else {}))
        return Download(f"tree.{'py' if asked.what == 'python' else asked.what}", code.encode())


QUESTIONS: dict[str, type[Message]] = {
    "state": Message,
    "apply": OfStep,
    "go": OfPosition,
    "save": Question,
    "finish": Question,
    "candidates": OfNode,
    "input": OfInput,
    "preview": OfSplit,
    "sequence": Question,
    "policy": Question,
    "rows": OfNode,
    "rows_file": OfNode,
    "file": OfFile,
}


def _written(name: str, write: Callable[[Path], None]) -> Download:
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return Download(name, Path(folder, name).read_bytes())
