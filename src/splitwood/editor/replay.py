"""A script that takes a session's steps again, and what it calls."""

import base64
import textwrap
import zlib

import msgspec
import numpy as np

from splitwood.editor.editor import Editor, Model, State
from splitwood.editor.journal import Journal, Start, shape_of
from splitwood.errors import SplitwoodError


def start_of(editor: Editor) -> Start:
    source = editor.source
    held_out = zlib.compress(source.held_out(editor).astype("<f8").tobytes(), 1)
    model = zlib.compress(source.encode(editor.result))
    return Start(source.digest, held_out, model, editor.state.locked)


def restart(editor: Editor, start: Start) -> None:
    """Put the editor back at a start, with the rows that were held out then."""
    source = editor.source
    if start.rows != source.digest:
        raise SplitwoodError(
            "These are not the rows on which the edits were made. Give the same data, weights "
            "and validation rows."
        )
    result = source.decode(zlib.decompress(start.model))
    held_out = np.frombuffer(zlib.decompress(start.held_out), "<f8")
    editor.bench, editor.validation = source.parted(result, held_out)
    editor.begin(State(result, start.locked))
    editor.notes = ("The same rows are held out as before.",) if editor.validation else ()


def unpacked(start: str) -> Start:
    return msgspec.msgpack.decode(base64.b64decode(start), type=Start)


def begin(editor: Editor, start: str) -> None:
    restart(editor, unpacked(start))


def end(editor: Editor[Model], shape: str) -> Model:
    if shape_of(editor.result.tree) != shape:
        raise SplitwoodError(
            "These steps now give another tree than they did. Run the script with the release "
            "that wrote it, or use the saved model."
        )
    return editor.model


def script(journal: Journal, shape: str, arguments: list[str] | None) -> str:
    """Python that takes the steps that stand. `arguments` are the command's, if there was one."""
    lines = ["begin(editor, START)"]
    for entry in journal.entries[: journal.position]:
        if entry.last_id:
            lines.append(f"editor.last_id = {entry.last_id}  # Undone steps took some numbers.")
        lines.append(entry.step.code())
    body = "".join(f"    {line}\n" for line in [*lines, f"return end(editor, {shape!r})"])
    start = base64.encodebytes(msgspec.msgpack.encode(journal.start)).decode()
    shared = _SHARED.format(body=body, start=textwrap.indent(start, "    "))
    if arguments is None:
        return _FOR_PYTHON.format(shared=shared)
    return _FOR_COMMAND.format(shared=shared, arguments=arguments)


_SHARED = '''from splitwood.editor.replay import begin, end


def replay(editor):
{body}

# The first model, which rows were held out, and a digest by which other rows are refused.
START = """
{start}"""
'''

_FOR_PYTHON = '''"""Replays edits made in the splitwood editor.

Call replay(model.editor(X, y, hold_out=True)), with the model and rows that `edit` was given.
"""

{shared}'''

_FOR_COMMAND = '''"""Replays edits made in the splitwood editor: python THIS_FILE [MODEL.json]"""

import sys

from splitwood import SplitwoodError
from splitwood.cli.edit import editor_for
{shared}
# Where the rows are, as `splitwood edit` was told.
ARGUMENTS = {arguments!r}

if __name__ == "__main__":
    try:
        model = replay(editor_for(ARGUMENTS, START))
        print(model)
        if sys.argv[1:]:
            model.save(sys.argv[1])
    except SplitwoodError as error:
        print(f"error: {{error}}", file=sys.stderr)
        sys.exit(2)
'''
