"""The uplift tree. Some rows find the splits, and the others measure the effects."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from msgspec import structs

from splitwood.constants import DOUBT
from splitwood.data.dataset import Dataset, Sample
from splitwood.data.patterns import Patterns
from splitwood.errors import SplitwoodError
from splitwood.folds.hashed import hashed_folds
from splitwood.grow.binning import Binned, Binning
from splitwood.grow.rows.lists import sort_inputs
from splitwood.methods import options as o
from splitwood.methods import parameters as p
from splitwood.methods import pruned
from splitwood.methods.base import Kinds, Method
from splitwood.methods.option import OptionError, options_of
from splitwood.methods.recipe import Fitted, Recipe, Training
from splitwood.methods.tree import RegressionTree
from splitwood.prune.evidence import by_strength
from splitwood.targets import Interval, Target, Uplift
from splitwood.targets.uplift.arms import (
    HONEST,
    INVERSE,
    RESIDUAL,
    SIGNAL,
    TREATED,
    Arms,
    arm_terms,
)
from splitwood.targets.uplift.checks import HONEST_ONE_IN
from splitwood.targets.uplift.objective import stats_of
from splitwood.tolerances import NEAR, TINY
from splitwood.trees.tree import Tree
from splitwood.workers import start_workers

# Every node has so many honest rows of each arm. The search cannot see them, so by default its
# leaves are large enough to expect more.
FEWEST_IN_ARM, EXPECTED_IN_ARM = 10, 25
BASELINE_DEPTH = 6
TOO_FEW = (
    "There are too few rows or groups to measure an effect: a quarter are set aside for that, and "
    f"must hold {FEWEST_IN_ARM} rows of each arm. Give more."
)


@dataclass(frozen=True, kw_only=True)
class HonestRecipe(Recipe):
    def weighted(self, rows: Sample) -> Sample:
        return rows.weighted(rows.by_row(lambda part: part.weight * (1 - part.y[:, HONEST])))

    def counted(self, tree: Tree, rows: Sample) -> Tree:
        """With the honest rows, and without the splits that leave a branch too few of an arm."""
        stats = stats_of(tree.sum_rows(rows))
        is_short = _lacks_an_arm(stats, self.dependence.lightest)
        tree = replace(tree, stats=stats).unsmoothed()
        return super().counted(tree.pruned(~tree.is_leaf & (tree.of_children(is_short) == 0)), rows)


class UpliftTree(Method, p.UpliftTree):
    name: ClassVar[str] = "tree"
    kinds: ClassVar[Kinds] = {Uplift: {}}

    def told(self) -> Any:
        return self.event, self.control

    def check(self) -> None:
        super().check()
        for name in "outcome_value", "treatment_cost":
            if math.isinf(getattr(self, name) or 0):
                raise OptionError(name, "must be finite.")
        if not self.outcome_value and (self.treatment_cost or self.outcome_value == 0):
            raise OptionError("outcome_value", "must be given, and not 0, to decide whom to treat.")

    def target_for(self, data: Dataset) -> Target:
        value, cost = float(self.outcome_value or 0), float(self.treatment_cost)
        return structs.replace(data.target, outcome_value=value, treatment_cost=cost)

    def binning(self) -> Binning | None:
        return self._of_numbers().binning()

    def _of_numbers(self, **changes: Any) -> RegressionTree:
        """The default tree, with the options that the two share."""
        shared = options_of(type(self)).keys() & options_of(RegressionTree).keys()
        own = {name: getattr(self, name) for name in shared}
        return replace(RegressionTree(**own | changes), prune="evidence")

    def recipe(self, data: Dataset) -> Recipe:
        arms = _arms(data).rows
        least = EXPECTED_IN_ARM * data.dependence.lightest * HONEST_ONE_IN * arms.sum() / arms.min()
        searched = (o.rows(self.min_samples_leaf, data) or least) * (1 - 1 / HONEST_ONE_IN)
        usual = self._of_numbers(min_samples_leaf=max(searched, 1)).recipe(data)
        is_pruned = self.prune == "evidence"
        return HonestRecipe(
            growth=usual.growth if is_pruned else replace(usual.growth, patience=math.inf),
            dependence=usual.dependence,
            choose=pruned.by_evidence if is_pruned else pruned.by_trimming,
            measure=usual.measure,
        )

    def vet(self, training: Training) -> None:
        data = training.data
        if not _arms(data).rows.all():
            raise SplitwoodError(f"All rows have the same {data.target.partner!r}. Give both arms.")
        name = data.target.propensity
        rows = _relabelled(data, data.by_row(_surprises if name else _treatments))
        (tree,) = _plain_trees(replace(training, data=rows), [rows], depth=1)
        if name and (tree.inputs or _strays_from_propensity(data)):
            raise SplitwoodError(
                f"The rows were not treated as often as {name!r} says. It must be each row's "
                "chance of being treated."
            )
        if tree.inputs:
            low, high = np.sort(tree.raw_value[1:, 0])
            raise SplitwoodError(
                f"{data.target.partner!r} was not assigned at random: by "
                f"{data.schema.names[tree.inputs[0]]!r}, {low:.0%} of some rows were treated and "
                f"{high:.0%} of others. Its effect cannot be told from that difference. If each "
                "row had a known chance of treatment, give propensity= or --propensity. If that "
                "input was measured after the treatment, leave it out. If whole groups were "
                "assigned together, give groups= or --group."
            )

    def usable(self, rows: Any) -> Any:
        with start_workers(self.n_jobs) as workers:
            own = self._prepared(Training(rows, sort_inputs(rows, workers), workers))
        return _relabelled(rows, own.data.y, rows.target)

    def learn(self, training: Training) -> Fitted:
        training = self._prepared(training)
        return self.recipe(training.data).fit(training)

    def _prepared(self, training: Training) -> Training:
        """With the rows in two parts. Each part's baseline comes from a tree of the other."""
        whole, training = training.data.whole, self.binned(training)
        data, arms = training.data, _arms(training.data)
        share = self._honest_shares(whole or data)
        rows = _relabelled(data, data.by_row(partial(_less_arm_means, arms)))
        searched = rows.weighted(rows.by_row(lambda part, own: part.weight * (1 - own), share))
        honest = rows.weighted(rows.by_row(lambda part, own: part.weight * own, share))
        sums = data.weighted(honest.weight).add_up(_arm_sums)
        if sums is None or _lacks_an_arm(sums, data.dependence.lightest):
            raise SplitwoodError(TOO_FEW)
        trees = _plain_trees(replace(training, data=rows), [searched, honest], BASELINE_DEPTH)
        y = data.by_row(partial(_with_signal, arms, trees), share)
        return replace(training, data=_relabelled(data, y, self.target_for(data)))

    def _honest_shares(self, data: Dataset) -> Any:
        """Of each row's weight. They are dealt before an editor holds rows out, so that no row
        that was searched becomes an honest one."""
        if (binning := self.binning()) and not isinstance(data, Binned):
            data = Binned.of(data, binning)
        if isinstance(data, Binned):
            keys, patterns = data.keys, data.patterns
        else:
            keys, by_chance = data.row_keys(), data.repeats.has_any and data.originals is None
            patterns = Patterns.of(data, keys, by_chance, data.is_frequency_table)
        for _, honest in hashed_folds(data, HONEST_ONE_IN, self.seed(), keys, patterns).samples:
            return data.by_row(lambda part, own: own / part.weight.clip(TINY), honest.weight)
        raise SplitwoodError(TOO_FEW)


def _treatments(rows: Sample) -> np.ndarray:
    return rows.y[:, TREATED].copy()


def _surprises(rows: Sample) -> np.ndarray:
    """Each row's treatment, as 0 or 1, less its propensity."""
    return (2 * rows.y[:, TREATED] - 1) * (1 - 1 / rows.y[:, INVERSE])


def _strays_from_propensity(data: Dataset) -> bool:
    """Whether the surprises clearly differ from zero, or rise or fall with the propensity."""

    def sums(rows: Sample) -> np.ndarray:
        surprise = _surprises(rows)
        terms = np.array([surprise, surprise * (rows.y[:, TREATED] - surprise - 0.5)])
        return np.array([terms @ rows.weight, terms**2 @ rows.weight])

    totals, squares = data.add_up(sums)
    # The treatment may have been given to whole groups.
    unit = _relabelled(data, data.by_row(_surprises)).unit
    return bool((totals**2 > 2 * unit * squares * 2 * DOUBT).any())


def _arm_sums(rows: Sample) -> np.ndarray:
    return np.array([[term.sum() for term in arm_terms(rows.y, rows.weight)]])


def _arms(data: Dataset) -> Arms:
    return Arms.of(data.add_up(_arm_sums))


def _lacks_an_arm(sums: np.ndarray, lightest: float) -> np.ndarray:
    return Arms.of(sums).rows.min(axis=0) < FEWEST_IN_ARM * lightest * (1 - NEAR)


def _relabelled(data: Dataset, y: Any, target: Target | None = None) -> Dataset:
    """The same rows with other outcomes, by default numbers. Copies stay copies."""
    dependence = data.dependence
    other = data.with_schema(data.schema.with_target(target or Interval(data.target.name)))
    vars(other).update(y=y, dependence=dependence)
    vars(other).pop("unit", None)
    return other


def _plain_trees(training: Training, parts: list[Any], depth: int) -> list[Tree]:
    """The default tree of a number, for each part of the rows."""
    data, workers = training.data, training.workers.part(0)
    method = RegressionTree(prune="evidence", max_depth=depth, n_competitors=0, round_cuts=False)
    recipe = method.recipe(data)
    trees = recipe.grow(data, training.lists, [recipe.root(rows, True) for rows in parts], workers)
    return [by_strength(recipe.finished(*own)).at(1) for own in zip(trees, parts, strict=True)]


def _less_arm_means(arms: Arms, rows: Sample) -> np.ndarray:
    return rows.y[:, RESIDUAL] - arms.means[rows.y[:, TREATED].astype(np.intp), 0]


def _with_signal(arms: Arms, trees: list[Tree], rows: Sample, honest: np.ndarray) -> np.ndarray:
    """The signal is the residual over the chance of the row's arm, negated for the control. Its
    mean in any segment is that segment's effect, less the average effect."""
    y, arm = rows.y.copy(), rows.y[:, TREATED].astype(np.intp)
    of_searched, of_honest = (tree.score(rows.table)[0][:, 0] for tree in trees)
    factors = np.array([-1, 1]) * arms.size / arms.weight[:, 0]
    y[:, SIGNAL] = (_less_arm_means(arms, rows) - of_honest) * y[:, INVERSE] * factors[arm]
    y[:, RESIDUAL] -= of_searched
    y[:, HONEST] = honest
    return y
