"""What every method takes and gives."""

from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

from splitwood.columns.infer import Scales
from splitwood.data.dataset import Dataset, Sample, make_dataset
from splitwood.errors import counted
from splitwood.folds.checks import fixed_seed
from splitwood.grow.binning import Binned, Binning
from splitwood.grow.rows.lists import sort_inputs
from splitwood.methods import parameters as p
from splitwood.methods.option import OptionError, check_options
from splitwood.methods.recipe import Fitted, Recipe, Training, unchanged
from splitwood.prune.evidence import Smooth
from splitwood.targets import Target
from splitwood.targets.measures import Measure

Rows = TypeVar("Rows", bound=Sample)
Kinds = dict[type[Target], dict[str, Any]]


class Method(p.Parameters):
    name: ClassVar[str]
    # The kinds of target that it fits, the usual one first, with the options that ask for each.
    kinds: ClassVar[Kinds]
    only_two_classes: ClassVar[bool] = False
    reports_usage: ClassVar[bool] = False
    exact_links: ClassVar[bool] = True  # See `weakest_links`.

    @property
    def kind(self) -> type[Target]:
        return next(iter(self.kinds))

    def told(self) -> Any:
        """The option, if any, that says how the target is read."""

    def check(self) -> None:
        check_options(self)
        if self.n_jobs == 0:
            raise OptionError("n_jobs", "must not be 0. Give 1 or more, or -1 for every core.")

    def read(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Dataset:
        self.check()
        return make_dataset(
            X,
            y,
            self.kind,
            sample_weight=sample_weight,
            groups=groups,
            levels=self.all_levels(),
            weight_kind=self.weight_kind,
            told=self.told(),
            missing_values=self.missing_values,
        )

    def all_levels(self) -> Scales:
        return self.levels or {}

    def target_for(self, data: Dataset) -> Target:
        """The data's target with the method's event, priors, costs and decisions."""
        return data.target

    def given_validation(self) -> Self:
        """The method as it applies when there are validation rows."""
        return self

    def vet(self, training: Training) -> None:
        """Refuse rows that cannot answer the method's question. It is asked once, not by folds."""

    def usable(self, rows: Rows) -> Rows:
        """The rows that the method learns from."""
        return rows

    def measure(self, target: Target) -> Measure:
        """What subtrees are compared by."""
        return target.objective.measure("profit")

    def smooth(self) -> Smooth:
        """What makes a tree's predictions."""
        return unchanged

    def recipe(self, data: Dataset) -> Recipe:
        raise NotImplementedError

    def binning(self) -> Binning | None:
        """The bins that all the trees of one fit share."""
        return None

    def binned(self, training: Training) -> Training:
        if not (binning := self.binning()) or isinstance(training.data, Binned):
            return training
        data = Binned.of(training.data, binning)
        return replace(training, data=data, lists=sort_inputs(data, training.workers))

    def learn(self, training: Training) -> Fitted:
        training = self.binned(training)
        data = self.usable(training.data)
        data = data.with_schema(data.schema.with_target(self.target_for(data)))
        fitted = self.follow(self.recipe(data), replace(training, data=data))
        if n_blank := len(training.data.rows) - len(data.rows):
            fitted.notices.append(
                f"Left out {counted(n_blank, 'row')} with no value for any input."
            )
        return fitted

    def follow(self, recipe: Recipe, training: Training) -> Fitted:
        """Rules and boosting make more of the recipe's trees."""
        return recipe.fit(training)

    def seed(self) -> int:
        return fixed_seed(self.random_state)
