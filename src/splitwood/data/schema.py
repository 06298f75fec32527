"""What a model knows about its columns."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import msgspec

from splitwood.columns.codes import check_codes, numbers_of
from splitwood.columns.column import Column
from splitwood.errors import unknown_name
from splitwood.targets.base import Target
from splitwood.wording import printable, quoted, short

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
LONGEST_TITLE = 48


class Schema(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True
):
    columns: tuple[Column, ...]
    target: Target
    named: bool = True  # False when the names were made up for an array.
    missing_markers: tuple[str, ...] = ()  # The words that meant missing in the training file.
    # How that file spelt numbers and dates, if it showed; this settles ambiguous cells later.
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    suffixes: tuple[str, ...] = ()  # The units, such as `kg`, that followed its numbers.
    # By name: what people call a column, and what they are told when an input is a reason.
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    reasons: dict[str, str] = msgspec.field(default_factory=dict)

    def title(self, name: str, whole: bool = False) -> str:
        """A column as a sentence calls it: by its label, or else by its name."""
        return quoted(self._titles(None if whole else LONGEST_TITLE).get(name, name))

    def short_title(self, name: str, most: int = LONGEST_TITLE) -> str:
        """The same by itself, as in a picture, where a long name is shortened too."""
        return self._titles(most).get(name) or short(name, most)

    def _titles(self, most: int | None) -> dict[str, str]:
        """The labels at this length. One that reads as another column does is given its name."""
        if self.labels and most not in self._titles_by_length:
            texts = {name: _abridged(label, most) for name, label in self.labels.items()}
            uses = Counter(texts.get(name, name) for name in self.every_name)
            self._titles_by_length[most] = {
                name: text if uses[text] == 1 else f"{text} ({printable(name)})"
                for name, text in texts.items()
            }
        return self._titles_by_length.get(most, {})

    @cached_property
    def _titles_by_length(self) -> dict[int | None, dict[str, str]]:
        return {}

    def missing_numbers(self, column: Column) -> list[float]:
        """The markers, such as -999, that a column of numbers might hold."""
        markers, codes = self.missing_markers, column.missing_codes
        if not (markers or codes) or column.unit != "number" or column.levels is not None:
            return []
        return sorted(
            {float(m) for m in markers if re.fullmatch(_NUMBER, m)}.union(numbers_of(codes))
        )

    def with_columns(self, columns: tuple[Column, ...]) -> "Schema":
        return msgspec.structs.replace(self, columns=columns)

    def with_codes(self, codes: Mapping[int, tuple[str, ...]]) -> "Schema":
        """With these codes for missing values, by input."""
        columns = list(self.columns)
        for j, own in codes.items():
            check_codes(columns[j], own)
            columns[j] = msgspec.structs.replace(columns[j], missing_codes=own)
        return self.with_columns(tuple(columns))

    def with_target(self, target: Target) -> "Schema":
        return msgspec.structs.replace(self, target=target)

    @property
    def read_columns(self) -> list[int]:
        """The columns that growing reads."""
        return [j for j, column in enumerate(self.columns) if column.kind != "identifier"]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def every_name(self) -> list[str]:
        """With those of the target and its second column."""
        return [*dict.fromkeys(filter(None, (self.target.name, self.target.partner, *self.names)))]

    def position(self, name: str) -> int:
        if name not in self.names:
            raise unknown_name("input", name, self.names)
        return self.names.index(name)


def _abridged(label: str, most: int | None) -> str:
    """Whole words go from the middle, as a set of questions often differs only at the end."""
    if len(label := printable(label)) <= (most or len(label)):
        return label
    assert most
    tail = label[-(most // 3) - 1 :].split(" ", 1)[-1]
    return f"{label[: most - len(tail) - 2].rsplit(' ', 1)[0]} … {tail}"
