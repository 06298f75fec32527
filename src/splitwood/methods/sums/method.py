"""A sum of small trees; at depth 1, a scorecard."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from splitwood.data.dataset import Dataset
from splitwood.data.inputs import input_position
from splitwood.data.schema import Schema
from splitwood.data.sketch import Sketch
from splitwood.errors import SplitwoodError
from splitwood.grow.binning import Binning, Edges
from splitwood.grow.rows.bins import in_codes
from splitwood.methods import parameters as p
from splitwood.methods.base import Method
from splitwood.methods.hand_splits import read_split
from splitwood.methods.kinds import OfClasses, OfNumbersOrRates, OfSurvival
from splitwood.methods.monotone import signs_for_event
from splitwood.methods.option import OptionError
from splitwood.methods.recipe import Fitted, Recipe, Training
from splitwood.methods.sums.card import make_card
from splitwood.methods.sums.fitting import ROUGH, Fit
from splitwood.methods.sums.rows import Rows
from splitwood.methods.sums.search import Proposer
from splitwood.methods.sums.terms import ROOT, Side, Term
from splitwood.prune.sequence import Pruning
from splitwood.targets import Survival
from splitwood.trees.splits import EQUAL, Splits
from splitwood.trees.sums import Points

TAIL_BINS = 4


@dataclass(frozen=True)
class HandBinning(Binning):
    """An input that has `cuts` has them as its edges."""

    cuts: Mapping[Any, Any] = field(default_factory=dict)

    @property
    def shares(self) -> np.ndarray:
        """Risk often lies in a thin tail, so the two end bins are halved again and again."""
        tail = 0.5 ** np.arange(TAIL_BINS, 0, -1) / self.n_bins
        return np.concatenate([tail, super().shares, 1 - tail[::-1]])

    def splits(self, schema: Schema) -> dict[int, Splits]:
        found = {}
        for key, own in self.cuts.items():
            column = schema.columns[j := input_position(key, schema.names)]
            if not column.is_input:
                raise OptionError("cuts", f"names {column.name!r}, which is not read as an input.")
            cuts, groups = (None, own) if column.kind == "nominal" else (own, None)
            found[j] = read_split(column, j, cuts, groups, np.arange(len(column.levels or ())))
        return found

    def edges(self, schema: Schema, sketches: Mapping[int, Sketch]) -> dict[int, Edges]:
        edges = super().edges(schema, sketches)
        for j, split in self.splits(schema).items():
            if schema.columns[j].levels is None:
                values = np.append(-np.inf, split.points[:-1])
                edges[j] = Edges(split.points[:-1], values, values)
        return edges


class _Sum(Method, p.Sum):
    name: ClassVar[str] = "sum"

    def binning(self) -> HandBinning:
        return HandBinning(self.n_bins, rounds=True, cuts=self.cuts or {})

    def recipe(self, data: Dataset) -> Recipe:
        raise SplitwoodError(
            "The editor takes a single tree, not a sum of trees. Give a sum's bands by hand with "
            "cuts or --cuts."
        )

    def scaling(self) -> Points | None:
        return None

    def after_step(self, fit: Fit) -> None:
        """What else depends on the predictions."""

    def learn(self, training: Training) -> Fitted:
        data, binning = training.data, self.binning()
        data = data.with_schema(data.schema.with_target(self.target_for(data)))
        rows = Rows(data, *in_codes(data, training.lists, binning, training.workers))
        signs = signs_for_event(self.monotone, data.schema)
        fixed = binning.splits(data.schema)
        given = [t for j, own in fixed.items() for t in _given(rows, own, signs.get(j, 0))]
        fit = Fit(rows, given, self.after_step)
        if not fit.is_constant:
            proposer = Proposer(rows, [*fixed], signs)
            if given:
                fit.settle(ROUGH)
                fit.finish(self.max_splits)
            # An interaction must explain what the inputs by themselves cannot.
            for depth in (1, self.max_depth)[: 1 + (self.max_depth > 1 or bool(rows.dependence))]:
                fit.grow(proposer, depth, self.max_splits)
                rows.estimate_correlations(fit.terms, fit.amounts)
                training.workers.advance(0.5)
            fit.finish(self.max_splits)
            fit.amounts[0] += rows.shift_to_total(fit.terms, fit.amounts)
        card = make_card(rows, fit.terms, fit.amounts, given, self.scaling())
        return Fitted(rows.data.target, card, Pruning("evidence", card.n_leaves))


def _given(rows: Rows, split: Splits, sign: int) -> list[Term]:
    """A term for each band but one, and one for missing values. Amounts are shrunk to zero, so
    with few rows of their own, missing values and levels score as the largest band."""
    column = int(rows.coding.inputs.searchsorted(split["input"][0]))
    band = split.branch_of(0, rows.coding.values[rows.coding.span(column)])
    each = [Side(column, band == b) for b in range(band.max() + 1)]
    largest = int(rows.amounts([[side] for side in each], np.zeros(0))[:, 0].argmax())
    if split["test"][0] == EQUAL:
        sides = each[:largest] + each[largest + 1 :]
    else:
        placed = np.where(band < 0, largest, band)
        cuts = enumerate(split.points[:-1].tolist(), 1)
        sides = [
            Side(column, placed >= b, cut)
            for b, cut in cuts
            if 0 < (band >= b).sum() < len(band) - 1
        ]
    return [*(Term(ROOT, side, 0, sign) for side in sides), Term(ROOT, Side(column, band < 0), 0)]


class ClassificationSum(_Sum, OfClasses, p.ClassificationSum):
    only_two_classes: ClassVar[bool] = True

    def scaling(self) -> Points | None:
        return self.points and Points(*map(float, self.points))

    def target_for(self, data: Dataset) -> Any:
        target = super().target_for(data)
        if (k := len(target.classes)) != 2:
            raise SplitwoodError(
                f"Only binary classification is supported by a sum of trees, and {target.name!r} "
                f"has {k} class{'' if k == 1 else 'es'}. Use TreeClassifier or --method tree."
            )
        if self.points:
            target.check_event("The direction of points")
        return target


class RegressionSum(_Sum, OfNumbersOrRates, p.RegressionSum):
    pass


class SurvivalSum(_Sum, OfSurvival, p.SurvivalSum):
    def after_step(self, fit: Fit) -> None:
        """The baseline hazard is estimated again, as in Cox's model."""
        data, risk = fit.rows.data, np.exp(fit.rows.scores(fit.terms, fit.amounts))
        assert isinstance(data.target, Survival)
        target, y = data.target.given_risks(data, risk)
        fit.rows.data = data.with_schema(data.schema.with_target(target))
        vars(fit.rows.data)["y"] = y
