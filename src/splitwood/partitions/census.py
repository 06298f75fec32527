"""What the partitions hold, boiled down so that a schema can be inferred as from one table."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from splitwood.columns.column import MAX_LEVELS
from splitwood.columns.infer import IDENTIFIER_SHARE, Scale, Scales, infer_column
from splitwood.columns.series import Series
from splitwood.data.dataset import read_weights
from splitwood.data.inputs import codes_by_input, input_position, read_inputs
from splitwood.data.outcomes import check_partners, read_target
from splitwood.data.sketch import Sketch
from splitwood.errors import SplitwoodError, listing
from splitwood.partitions.parts import Part, frame_of
from splitwood.targets import Target


@dataclass(frozen=True)
class Tally:
    """One column's numbers, or the weight of each of its labels."""

    like: Series  # Its name and type, with no rows.
    where: str  # The first partition that has values.
    rows: int  # Those with a value.
    distinct: int  # Summed over partitions.
    sketch: Sketch  # Of labels, it holds only the missing weight.
    labels: dict[Any, float] | None

    @staticmethod
    def of(series: Series, scale: Scale | None, weight: np.ndarray, where: str) -> "Tally":
        series = series.trimmed()
        is_measured = series.unit not in ("text", "boolean")
        if scale in ("interval", "cost") or (
            is_measured and not series.declared and scale in (None, "ordinal")
        ):
            unit = series.unit if is_measured else "number"
            series = replace(series, unit=unit, cells=series.numbers(unit), labels=None)
            sketch, labels = Sketch.of(series.cells, weight), None
            distinct = len(sketch.low)
        else:
            series = series.labelled()
            n = len(series.labels or ())
            totals = np.bincount(np.fmin(series.values, n).astype(np.intp), weight, n + 1)
            sketch = Sketch.of(np.array([np.nan]), totals[n:])
            labels = dict(zip(series.labels or (), totals.tolist(), strict=False))
            distinct = int(np.count_nonzero(totals[:n]))
        rows = int(np.count_nonzero(weight[~np.isnan(series.values)] if sketch.missing else weight))
        if sketch.shift and not infer_column(series, scale, weight, [])[0].is_input:
            distinct = rows
        like = replace(series, cells=np.zeros(0), labels=None, partner=None)
        return Tally(like, where, rows, distinct, sketch, labels)

    def __add__(self, other: "Tally") -> "Tally":
        sketch = self.sketch + other.sketch
        if not (self.rows and other.rows):
            return replace(self if self.rows else other, sketch=sketch)
        if self._type != other._type:
            raise SplitwoodError(
                f"Column {self.like.name!r} holds {self._type} in {self.where}, but {other._type} "
                f"in {other.where}. Give it one type, or declare it nominal if it is text in both."
            )
        if self.like.ordered and list(self.labels or ()) != list(other.labels or ()):
            raise SplitwoodError(
                f"Column {self.like.name!r} has other ordered levels in {other.where} than in "
                f"{self.where}. Give the order of all its levels."
            )
        labels = self.labels
        if labels is not None:
            labels = dict(islice(labels.items(), MAX_LEVELS + 1))
            for label, weight in islice((other.labels or {}).items(), MAX_LEVELS + 1):
                labels[label] = labels.get(label, 0) + weight
        rows, distinct = self.rows + other.rows, self.distinct + other.distinct
        return Tally(self.like, self.where, rows, distinct, sketch, labels)

    @property
    def _type(self) -> str:
        like = self.like
        unit = (
            like.unit
            + ("s" if like.unit != "text" else "")
            + (f" in {like.zone}" if like.zone else "")
        )
        if like.ordered or (like.declared and like.unit != "text"):
            return f"{'ordered ' if like.ordered else ''}categories of {unit}"
        return unit

    def stand_in(self, markers: tuple[str, ...] = ()) -> tuple[Series, np.ndarray]:
        """A short column and its weights, from which all is inferred that the whole would give.

        It has each value once, and repeats of the first to show that values repeat.
        """
        labels, values, weight = None, self.sketch.low, self.sketch.weight
        if self.labels is not None:
            labels, weight = [*self.labels], np.array([*self.labels.values()])
            values = np.where([label in markers for label in labels], np.nan, range(len(labels)))
        n = int(np.count_nonzero(weight))
        n_repeats = min(self.rows - n, n)
        if self.sketch.shift or n > MAX_LEVELS:
            n_repeats = 0 if self.distinct > IDENTIFIER_SHARE * self.rows else n
            if labels and n_repeats:
                raise SplitwoodError(
                    f"Column {self.like.name!r} has more than {MAX_LEVELS:,} levels. Group its "
                    "rare levels, or leave it out."
                )
        taken = np.append(np.arange(len(values)), np.flatnonzero(weight)[:1].repeat(n_repeats))
        weight = np.append((weight / np.bincount(taken))[taken], self.sketch.missing)
        return replace(self.like, cells=np.append(values[taken], np.nan), labels=labels), weight


@dataclass(frozen=True)
class Census:
    """Only rows with a target and some weight count."""

    inputs: list[Tally]
    target: Tally
    partners: list[Tally]
    weights: Tally  # Each row's counts once.
    total_weight: float
    is_whole: bool  # Every weight.
    n_without_target: int
    habits: dict[str, Any]
    where: str

    @staticmethod
    def of(
        kind: type[Target], levels: Scales, missing_values: Any, part: Part, where: str
    ) -> "Census | None":
        frame = frame_of(part)
        if not frame.n_rows:
            return None
        target, given = read_target(part.y, frame.n_rows), read_weights(part.weight, frame.n_rows)
        weight = given * ~np.isnan(target.values)
        scales = {input_position(key, frame.names): scale for key, scale in levels.items()}
        inputs, habits = read_inputs(frame, scales, codes_by_input(missing_values, frame.names))
        check_partners(target, kind)
        is_labelled, partners, own = kind.training_reading() == "levels", [], target
        while own.partner:
            is_nominal = kind.partner_reading == "levels" and own is target
            own = own.partner
            partners.append(Tally.of(own, "nominal" if is_nominal else "interval", weight, where))
        if kind.training_reading() == "number" and weight.any():
            kind.learn(target, weight)  # So that a bad value is reported where it is.
        return Census(
            [Tally.of(series, scales.get(j), weight, where) for j, series in enumerate(inputs)],
            Tally.of(target, "nominal" if is_labelled else None, weight, where),
            partners,
            Tally.of(Series("weight", "number", weight), None, np.sign(weight), where),
            float(weight.sum()),
            bool((weight == weight.round()).all()),
            int(np.count_nonzero(given) - np.count_nonzero(weight)),
            part.habits or habits,
            where,
        )

    def outcomes(self) -> tuple[Series, np.ndarray]:
        """The target's stand-in and its weights. Its partners' values are repeated beside it."""
        (target, weight), partner = self.target.stand_in(), None
        for tally in reversed(self.partners):
            own, used = tally.stand_in()
            cells = np.resize(np.unique(own.values[used > 0]), len(weight))
            partner = replace(own, cells=cells, partner=partner)
        return replace(target, partner=partner), weight

    @property
    def names(self) -> list[str]:
        return [tally.like.name for tally in self.inputs]

    def __add__(self, other: "Census") -> "Census":
        theirs = dict(zip(other.names, other.inputs, strict=True))
        if odd := sorted(set(self.names) ^ set(theirs)):
            raise SplitwoodError(
                f"Only one of {self.where} and {other.where} has the column {listing(odd)}. Give "
                "all partitions the same columns."
            )
        return Census(
            [tally + theirs[tally.like.name] for tally in self.inputs],
            self.target + other.target,
            [own + its for own, its in zip(self.partners, other.partners, strict=True)],
            self.weights + other.weights,
            self.total_weight + other.total_weight,
            self.is_whole and other.is_whole,
            self.n_without_target + other.n_without_target,
            {key: self._habit(other, key) for key in self.habits | other.habits},
            self.where,
        )

    def _habit(self, other: "Census", key: str) -> Any:
        own, theirs = self.habits.get(key), other.habits.get(key)
        if isinstance(own, tuple) and theirs:
            return tuple(sorted({*own, *theirs}))
        if own and theirs and own != theirs:
            raise SplitwoodError(
                f"The {key.replace('_', ' ')} is {own!r} in {self.where} or soon after, but "
                f"{theirs!r} in {other.where} or soon after. Write all partitions alike."
            )
        return own or theirs or (own if key in self.habits else theirs)
