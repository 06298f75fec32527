"""What a file says about its own columns: their levels, labels and the target."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from splitwood.columns.column import show_label


@dataclass(frozen=True)
class Coding:
    """The label of each of a column's codes, in the declared order."""

    labels: Mapping[Any, str]
    ordinal: bool = False
    quantity: bool = False  # The labels only annotate a few values of a measurement.

    def levels(self, codes: pl.Series) -> dict[Any, str]:
        """A level of its own for every code, even one with no label or with another's."""
        unlabelled = set(codes.drop_nulls().unique()) - set(self.labels)
        every = [*self.labels, *sorted(unlabelled)]
        if codes.dtype.is_numeric():
            every.sort()
        names = {code: self.labels.get(code) or show_label(code) for code in every}
        uses = Counter(names.values())
        return {
            code: name if uses[name] == 1 else f"{name} ({show_label(code)})"
            for code, name in names.items()
        }

    def decode(self, codes: pl.Series, markers: Collection[str]) -> pl.Series:
        """The labels. A code or label among the `markers` is missing, and so is no level."""
        levels = {
            code: name
            for code, name in self.levels(codes).items()
            if show_label(code) not in markers and name not in markers
        }
        present = {code: levels.get(code) for code in codes.drop_nulls().unique()}
        labels = codes.replace_strict(present, return_dtype=pl.String) if present else codes
        dtype = pl.Enum(list(levels.values())) if self.ordinal else pl.Categorical()
        return labels.cast(pl.String).cast(dtype)


@dataclass(frozen=True)
class Declarations:
    codings: Mapping[str, Coding] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    target: str | None = None
    target_is_guessed: bool = False  # By the format's custom, rather than by the file's word.
    serials: Mapping[str, pl.Series] = field(default_factory=dict)  # The numbers behind dates.
    # By column, the codes that mean missing, each with its label or "".
    missing: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)  # Of the columns themselves.
