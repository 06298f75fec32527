"""What the methods share that grow one tree and choose among its subtrees."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

from splitwood.data.dataset import Dataset
from splitwood.grow.growth import Growth
from splitwood.methods import parameters as p
from splitwood.methods import pruned
from splitwood.methods.base import Kinds, Method
from splitwood.methods.kinds import OfClasses, OfNumbersOrRates, OfSurvival
from splitwood.methods.recipe import Fitted, Recipe, Training
from splitwood.prune.evidence import shrunk
from splitwood.targets import Classes, Interval, Ordinal, Target
from splitwood.targets.measures import Measure
from splitwood.trees.tree import Tree


class SingleTree(Method, p.SingleTree):
    def growth(self, data: Dataset) -> Growth:
        raise NotImplementedError

    def weighs_evidence(self) -> bool:
        """Whether the splits' evidence chooses the size, and not a loss that the options name."""
        is_own_rule = self.se_rule is None and self.assess == "auto"
        return self.prune == "evidence" or (self.prune == "cv" and is_own_rule)

    def measure(self, target: Target) -> Measure:
        usual = "squared_error" if self.weighs_evidence() else "profit"
        return target.objective.measure(self.assess.replace("auto", usual), self.lift_depth)

    def given_validation(self) -> Self:
        method = copy(self)
        method.prune = self.prune if self.prune in ("none", "evidence") else "validation"
        return method

    def recipe(self, data: Dataset) -> Recipe:
        size: Any = self.subtree if isinstance(self.subtree, str) else int(self.subtree)
        growth, weighs = self.growth(data), self.weighs_evidence()
        recipe = Recipe(
            growth=growth,
            smooth=self.smooth(),
            choose=pruned.by_trimming if size == "best" else pruned.by_assessment,
            measure=self.measure(data.target),
            size=size,
        )
        if weighs or growth.rounds_cuts or recipe.smooth is shrunk:
            search = replace(growth.search, count_values=True, unit=data.unit)
            growth = replace(growth, search=search, n_inputs=len(data.table.inputs))
            recipe = replace(recipe, growth=growth, dependence=data.dependence)
        if self.prune == "cv":
            se_rule = None if weighs else self.se_rule or 0
            folds = {"cv": self.cv, "seed": self.seed(), "se_rule": se_rule}
            return replace(recipe, choose=partial(pruned.by_cross_validation, **folds))
        if self.prune == "validation":
            return replace(recipe, choose=partial(pruned.by_validation, weighs_evidence=weighs))
        return replace(recipe, choose=pruned.by_evidence) if weighs else recipe


class ForNumbers(SingleTree):
    kinds: ClassVar[Kinds] = {Interval: {}}


class ForNumbersOrRates(OfNumbersOrRates, SingleTree, p.ForRates):
    pass


class ForSurvival(OfSurvival, SingleTree, p.ForSurvival):
    def learn(self, training: Training) -> Fitted:
        """Only the trees that will be shown need their curves."""
        fitted, rows = super().learn(training), self.usable(training.data)
        if training.is_fold:
            return fitted
        finish, grown = partial(Tree.with_curves, sample=rows), fitted.grown
        grown = grown and grown._replace(tree=finish(grown.tree))
        return replace(fitted, predictor=finish(fitted.tree), grown=grown)


class ForClasses(OfClasses, SingleTree, p.ForClasses):
    pass


class ForAnyClasses(ForClasses, p.ForAnyClasses):
    kinds: ClassVar[Kinds] = {Classes: {}, Ordinal: {"order": "auto"}}

    @property
    def kind(self) -> type[Target]:
        return Classes if self.order is None else Ordinal

    def told(self) -> Any:
        return self.order
