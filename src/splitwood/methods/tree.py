"""The general tree, in which every policy is an option."""

import math
from dataclasses import replace
from functools import partial
from typing import ClassVar

from splitwood.constants import PATIENCE
from splitwood.data.dataset import Dataset, Sample
from splitwood.grow.binning import Binning
from splitwood.grow.criteria import criterion_for
from splitwood.grow.growth import Growth
from splitwood.grow.search.frontier import Search
from splitwood.grow.worth import plain as worth
from splitwood.grow.worth.evidence import NetEvidence
from splitwood.grow.worth.significance import Logworth
from splitwood.methods import options as o
from splitwood.methods import parameters as p
from splitwood.methods.monotone import directions
from splitwood.methods.option import OptionError
from splitwood.methods.pruned import by_trimming
from splitwood.methods.recipe import Recipe, unchanged
from splitwood.methods.single import ForAnyClasses, ForNumbersOrRates, ForSurvival, SingleTree
from splitwood.prune.evidence import Smooth, drawn_by_rows, shrunk
from splitwood.prune.pessimistic import Pessimism, prune_pessimistically
from splitwood.targets import RATES, Target
from splitwood.targets.measures import Measure
from splitwood.trees.tree import Tree
from splitwood.workers import Workers

# What the search maximises, and how inputs then compete: without a function, by p-value.
CRITERIA: dict[str, tuple[str, worth.Worth | None]] = {
    "gini": ("gini", worth.by_gain),
    "entropy": ("entropy", worth.by_gain),
    "gain_ratio": ("entropy", worth.by_gain_ratio),
    "chisq": ("chisq", worth.by_total_gain),
    "prob_chisq": ("chisq", None),
    "variance": ("variance", worth.by_gain),
    "f": ("variance", worth.by_f),
    "prob_f": ("variance", None),
    **dict.fromkeys(RATES, ("deviance", worth.by_gain)),
}
# In place of each plain criterion, the default tree has one that measures evidence.
LIKELIHOODS = {"gini": "entropy", "variance": "studentized", "deviance": "deviance"}
DEFAULT_SURROGATES = 5
RATIO_LEAF_SIZE = 0.001  # Else the gain ratio cuts a few rows off an end, again and again.


def least_logworth(alpha: float) -> float:
    """An adjusted p-value is capped at 1, so an alpha of 1 lets every split through."""
    return -math.inf if alpha >= 1 else -math.log10(alpha) if alpha else math.inf


class _Tree(SingleTree, p.Tree):
    name: ClassVar[str] = "tree"
    plain_criterion: ClassVar[str] = "variance"  # What `auto` is without pruning.

    def check(self) -> None:
        super().check()
        if {"kass_before", "kass_after"} <= set(self._adjustments()):
            raise OptionError("p_adjust", "may hold 'kass_before' or 'kass_after', not both.")

    def weighs_evidence(self) -> bool:
        is_own_rule = self._is_default() and self.se_rule is None and self.assess == "auto"
        return super().weighs_evidence() or (self.prune == "validation" and is_own_rule)

    def smooth(self) -> Smooth:
        if self.smoothing is not None:
            return partial(drawn_by_rows, rows=self.smoothing) if self.smoothing else unchanged
        is_raw = not self._is_default() and self.prune in ("validation", "none")
        return unchanged if is_raw else shrunk

    def binning(self) -> Binning | None:
        return Binning(self.n_bins, self._rounds_cuts()) if self.n_bins else None

    def _rounds_cuts(self) -> bool:
        return self._is_default() if self.round_cuts is None else self.round_cuts

    def _is_default(self) -> bool:
        return self.criterion in ("auto", *RATES) and self.prune != "none"

    def _adjustments(self) -> list[str]:
        asked = [self.p_adjust] if isinstance(self.p_adjust, str) else list(self.p_adjust)
        return [*asked, "inputs"] if self.p_inputs else asked

    def measure(self, target: Target) -> Measure:
        if self.assess != "auto" or not (self._is_default() or self.prune == "cv"):
            return super().measure(target)
        return target.objective.measure("squared_error")

    def growth(self, data: Dataset) -> Growth:
        is_default, lightest = self._is_default(), data.dependence.lightest
        family, by_statistic = CRITERIA.get(self.criterion) or CRITERIA[self.plain_criterion]
        if is_default:
            family = LIKELIHOODS[family]
            by_statistic = NetEvidence(data.target, data.unit, family == "entropy")
        leaf_size = self.min_samples_leaf or (
            RATIO_LEAF_SIZE if self.criterion == "gain_ratio" else None
        )
        search = Search(
            criterion_for(data.target, family),
            by_ratio=self.criterion == "gain_ratio",
            min_leaf=o.rows(leaf_size, data) or (lightest if is_default else 1),
            max_branches=self.max_branches,
            exhaustive=self.exhaustive,
            place_missing=self.missing == "branch" and not self.exclude_missing,
            count_values=by_statistic is None,
        )
        threshold = self.min_worth or -math.inf
        surrogates = DEFAULT_SURROGATES if self.missing == "surrogate" else 0
        return Growth(
            search,
            by_statistic
            or Logworth(family == "variance", self._adjustments(), self.p_inputs, unit=data.unit),
            min_worth=threshold if by_statistic else max(threshold, least_logworth(self.alpha)),
            patience=PATIENCE if is_default else math.inf,
            rounds_cuts=self._rounds_cuts(),
            unplaced="fractional" if self.missing == "fractional" else "largest",
            n_surrogates=surrogates if self.n_surrogates is None else self.n_surrogates,
            n_competitors=self.n_competitors,
            max_depth=self.max_depth,
            max_leaves=self.max_leaves,
            monotone=directions(self.monotone, data.schema),
            min_split=o.rows(self.min_samples_split, data),
            use_input_once=self.use_input_once,
            node_sample=self.node_sample,
            seed=self.seed() if self.node_sample else 0,
            search_uses_priors=family != "chisq" and not is_default,
        )


class ClassificationTree(_Tree, ForAnyClasses, p.ClassificationTree):
    plain_criterion: ClassVar[str] = "gini"

    def check(self) -> None:
        super().check()
        if self.cost_split and self.criterion in ("chisq", "prob_chisq"):
            raise OptionError("cost_split", "needs the criterion gini, entropy or gain_ratio.")

    def growth(self, data: Dataset) -> Growth:
        growth = super().growth(data)
        if not self.cost_split:
            return growth
        return replace(growth, class_cost=data.target.class_costs, search_uses_priors=True)

    def recipe(self, data: Dataset) -> Recipe:
        recipe = super().recipe(data)
        if self.prune != "pessimistic":
            return recipe
        costs = data.target.class_costs
        factors = data.target.objective.class_weight(data) * (1 if costs is None else costs)
        factors = factors * data.weight.sum() / (factors @ data.class_totals())
        pessimism = Pessimism(self.confidence, self.raise_subtrees)

        def trim(tree: Tree, rows: Sample, workers: Workers) -> Tree:
            """Errors count by the priors, and by the cost of each class."""
            return prune_pessimistically(tree, rows, pessimism, workers, factors)

        return replace(recipe, trim=trim, choose=partial(by_trimming, basis="pessimistic"))


class RegressionTree(_Tree, ForNumbersOrRates, p.RegressionTree):
    pass


class SurvivalTree(_Tree, ForSurvival, p.SurvivalTree):
    pass
