"""CART (Breiman, Friedman, Olshen and Stone, 1984), with rpart's defaults."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from splitwood.columns.series import dense
from splitwood.data.dataset import Dataset, Sample
from splitwood.grow.binning import Binning
from splitwood.grow.criteria import criterion_for
from splitwood.grow.growth import Growth
from splitwood.grow.search.frontier import Grouping, Search
from splitwood.grow.worth.plain import Worth, by_share_of_squares, by_total_gain
from splitwood.methods import options as o
from splitwood.methods import parameters as p
from splitwood.methods.base import Rows
from splitwood.methods.monotone import directions
from splitwood.methods.pruned import by_cp
from splitwood.methods.recipe import Recipe
from splitwood.methods.single import ForClasses, ForNumbersOrRates, ForSurvival, SingleTree
from splitwood.prune.evidence import Smooth
from splitwood.tolerances import NO_WEIGHT, TINY

DEFAULT_SPLIT_SIZE = 20


class _Cart(SingleTree, p.Cart):
    name: ClassVar[str] = "cart"
    exact_links: ClassVar[bool] = False

    def binning(self) -> Binning | None:
        return Binning(self.n_bins) if self.n_bins else None

    def smooth(self) -> Smooth:
        return lambda tree, scale: tree.with_value(tree.target.objective.shrunk(tree))

    def recipe(self, data: Dataset) -> Recipe:
        recipe = replace(super().recipe(data), cp=self.cp, exact_links=self.exact_links)
        if self.prune == "none":
            recipe = replace(recipe, choose=partial(by_cp, cp=self.cp))
        if (
            self.max_leaves
            or self.weighs_evidence()
            or np.isinf(root_loss := recipe.root_loss(data))
        ):
            return recipe
        has_priors = (data.target.objective.class_weight(data) != 1).any()
        # A split can lower the error only if the misclassified rows could be the majority in some
        # leaf.
        counts_errors = recipe.measure.name == "misclassification" and not has_priors
        fewest = counts_errors * (1 - NO_WEIGHT) * recipe.growth.search.min_leaf / 2
        growth = replace(recipe.growth, loss=recipe.measure.loss)
        return replace(recipe, growth=growth, least_saving=(self.cp * root_loss, fewest))

    def worth(self) -> Worth:
        return by_total_gain

    def growth(self, data: Sample) -> Growth:
        split, leaf = o.rows(self.min_samples_split, data), o.rows(self.min_samples_leaf, data)
        split = split or (3 * leaf if leaf else DEFAULT_SPLIT_SIZE)
        search = Search(
            criterion_for(data.target, self.criterion),
            min_leaf=leaf or max(round(split / 3), 1),
            exhaustive=self.exhaustive,
            place_missing=False,
            grouping=Grouping.SORTED if data.n_classes <= 2 else Grouping.BEST,
        )
        return Growth(
            search,
            self.worth(),
            min_worth=TINY,
            n_surrogates=self.n_surrogates or 0,
            n_competitors=self.n_competitors,
            max_depth=self.max_depth,
            max_leaves=self.max_leaves,
            monotone=directions(self.monotone, data.schema),
            min_split=split,
            class_cost=data.target.class_costs,
        )

    def usable(self, rows: Rows) -> Rows:
        """Leaves out the rows that have no value for any input."""
        if rows.add_up(lambda part: len(_blank(part))) in (0, len(rows.rows)):
            return rows
        return replace(rows, weight=rows.by_row(_weight_unless_blank))


def _blank(rows: Sample) -> np.ndarray:
    blank = rows.rows
    for j in rows.table.inputs:
        if len(blank):
            blank = blank[np.isnan(dense(rows.table.columns[j])[blank])]
    return blank


def _weight_unless_blank(rows: Sample) -> np.ndarray:
    weight = rows.weight.copy()
    weight[_blank(rows)] = 0
    return weight


class ClassificationCart(_Cart, ForClasses, p.ClassificationCart):
    pass


class RegressionCart(_Cart, ForNumbersOrRates, p.RegressionCart):
    def worth(self) -> Worth:
        return by_share_of_squares if self.criterion == "variance" else by_total_gain


class SurvivalCart(_Cart, ForSurvival, p.SurvivalCart):
    pass
