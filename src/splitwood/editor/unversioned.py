"""The unversioned file of edits of earlier releases, which holds steps and no trees."""

from pathlib import Path

import msgspec

from splitwood.editor.editor import Editor
from splitwood.editor.journal import digest
from splitwood.editor.steps import Count, Message, Step

LATER_OPTIONS = ("missing_values",)


class Taken(Message, frozen=True):
    step: Step
    last_id: Count


class Steps(Message, frozen=True):
    start: str  # As `start_of` gives it.
    entries: list[Taken] = msgspec.field(default_factory=list)
    position: Count = 0
    last_id: Count = 0
    revision: Count = 0
    is_saved: bool = False

    def unsaved_note(self, path: Path) -> str:
        words = "; ".join(entry.step.words() for entry in self.entries[: self.position])
        return (
            f"{path} holds unsaved steps that this release cannot take again: {words}. To keep "
            "them, stop before you edit here. Start as before with the release that made them, "
            "press Save, and then come back to this one."
        )


def start_of(editor: Editor) -> str:
    """The digest by which such a file knows its rows and its first tree."""
    result, tree = editor.result, editor.result.tree
    options = {k: v for k, v in result.options.items() if k not in LATER_OPTIONS or v is not None}
    arrays = [tree.ids, tree.parent, tree.splits.points, tree.splits["input"]]
    for rows in filter(None, (editor.bench.sample, editor.validation)):
        arrays += [rows.fingerprints(), rows.weight]
    head = msgspec.json.encode([result.schema, result.method, options])
    return digest(head, *(array.tobytes() for array in arrays))
