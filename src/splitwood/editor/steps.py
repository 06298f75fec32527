"""The edits that the page can ask for: as data, in words and as Python."""

from typing import Annotated, Any

import msgspec

from splitwood.editor.editor import Editor
from splitwood.errors import SplitwoodError, counted
from splitwood.wording import quoted

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**30)]


class Message(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class _Step(Message, frozen=True, tag_field="action", tag=str.lower):
    """A call of the editor's method of that name. Fields with defaults are its keywords."""

    def _call(self) -> tuple[str, list[Any], dict[str, Any]]:
        fields = [(field, getattr(self, field.name)) for field in msgspec.structs.fields(self)]
        named = {f.name: value for f, value in fields if not f.required and value != f.default}
        return type(self).__name__.lower(), [value for f, value in fields if f.required], named

    def apply(self, editor: Editor) -> None:
        method, placed, named = self._call()
        getattr(editor, method)(*placed, **named)

    def code(self) -> str:
        method, placed, named = self._call()
        arguments = [*map(repr, placed), *(f"{name}={value!r}" for name, value in named.items())]
        return f"editor.{method}({', '.join(arguments)})"

    def words(self) -> str:
        return f"{type(self).__name__} node {self._call()[1][0]}"


class Split(_Step, frozen=True):
    node: Count
    input: str
    cuts: list[str] | None = None
    groups: list[list[str]] | None = None
    missing: Count | None = None
    keep_subtrees: bool = False

    def words(self) -> str:
        cuts = f" at {', '.join(self.cuts)}" if self.cuts else ""
        return f"{super().words()} on {quoted(self.input)}{cuts}"


class Grow(_Step, frozen=True):
    node: Count
    levels: Count | None = None

    def apply(self, editor: Editor) -> None:
        before = editor.result.tree.n_leaves
        super().apply(editor)
        if editor.result.tree.n_leaves == before:
            raise SplitwoodError(
                f"By its own rules the method finds nothing to add under node {self.node}. "
                "You can still split by hand."
            )

    def words(self) -> str:
        return super().words() + (f" by {counted(self.levels, 'level')}" if self.levels else "")


class Prune(_Step, frozen=True):
    node: Count


class Lock(_Step, frozen=True):
    node: Count


class Unlock(_Step, frozen=True):
    node: Count


class Subtree(_Step, frozen=True):
    leaves: Count

    def words(self) -> str:
        return f"Choose the subtree of {counted(self.leaves, 'leaf', 'leaves')}"


class Policy(_Step, frozen=True):
    cutoff: float | None = None
    grades: int | list[float] | None = None
    overrides: dict[str, str] | None = None

    def words(self) -> str:
        parts = [] if self.cutoff is None else [f"cut-off {self.cutoff:g}"]
        if grades := self.grades:
            parts.append(counted(grades if isinstance(grades, int) else len(grades) + 1, "grade"))
        if self.overrides:
            parts.append(counted(len(self.overrides), "override"))
        return f"Policy: {', '.join(parts) or 'none'}"


Step = Split | Grow | Prune | Lock | Unlock | Subtree | Policy
