"""The options that each method takes, and its defaults. The method and its estimator share them."""

from dataclasses import dataclass
from typing import Any, dataclass_transform

from splitwood.methods import options as o
from splitwood.targets.cost.target import USUAL_POWER


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_options(cls: Any) -> Any:
    """A dataclass that leaves equality and printing to scikit-learn's estimator base."""
    return dataclass(cls, kw_only=True, eq=False, repr=False)


@with_options
class Parameters:
    levels: o.Levels = None
    missing_values: o.MissingValues = None
    weight_kind: o.WeightKind = None
    n_jobs: o.NJobs = None
    random_state: o.RandomState = 0


@with_options
class OfRates(Parameters):
    criterion: str = "variance"
    power: o.Power = USUAL_POWER


@with_options
class OfSurvival(Parameters):
    event: o.Event = None


@with_options
class OfClasses(Parameters):
    event: o.Event = None
    priors: o.Priors = None
    costs: o.Costs = None
    decisions: o.DecisionMatrix = None
    decision_type: o.DecisionType = "profit"
    decision_costs: o.DecisionCosts = None


@with_options
class SingleTree(Parameters):
    n_competitors: o.NCompetitors = 4
    prune: o.Prune = "cv"
    cv: o.Cv = 10
    se_rule: o.SeRule = 1.0
    assess: o.IntervalAssess = "auto"
    lift_depth: o.LiftDepth = 0.25
    subtree: o.Subtree = "best"


@with_options
class ForRates(OfRates, SingleTree):
    pass


@with_options
class ForSurvival(OfSurvival, SingleTree):
    pass


@with_options
class ForClasses(OfClasses, SingleTree):
    assess: o.ClassAssess = "auto"  # type: ignore[assignment]


@with_options
class ForAnyClasses(ForClasses):
    order: o.Order = None


@with_options
class Tree(SingleTree):
    criterion: str = "auto"
    max_branches: o.MaxBranches = 2
    max_depth: o.MaxDepth = None
    max_leaves: o.MaxLeaves = None
    monotone: o.Monotone = None
    min_samples_split: o.MinSamplesSplit = 2
    min_samples_leaf: o.TreeLeafSize = None
    min_worth: o.MinWorth = 0.0
    alpha: o.Alpha = 0.2
    p_adjust: o.PAdjust = ("kass_before", "gabriel")
    p_inputs: o.PInputs = None
    missing: o.Missing = "branch"
    exclude_missing: o.ExcludeMissing = False
    n_surrogates: o.NSurrogates = None
    exhaustive: o.Exhaustive = 5000
    n_bins: o.TreeBins = None
    node_sample: o.NodeSample = None
    use_input_once: o.UseInputOnce = False
    smoothing: o.Smoothing = None
    round_cuts: o.RoundCuts = None
    cv: o.Cv = "auto"
    se_rule: o.SeRule = None


@with_options
class ClassificationTree(Tree, ForAnyClasses):
    criterion: o.ClassCriterion = "auto"
    cost_split: o.CostSplit = False
    prune: o.ClassPrune = "cv"  # type: ignore[assignment]
    confidence: o.Confidence = 0.25
    raise_subtrees: o.RaiseSubtrees = True


@with_options
class RegressionTree(Tree, ForRates):
    criterion: o.IntervalCriterion = "auto"


@with_options
class SurvivalTree(Tree, ForSurvival):
    criterion: o.SurvivalCriterion = "poisson"


@with_options
class UpliftTree(Parameters):
    event: o.Event = None
    control: o.Control = None
    outcome_value: o.OutcomeValue = None
    treatment_cost: o.TreatmentCost = 0.0
    prune: o.UpliftPrune = "evidence"
    max_branches: o.MaxBranches = 3  # Those who can be swayed are often in a middle range.
    max_depth: o.MaxDepth = None
    max_leaves: o.MaxLeaves = None
    min_samples_leaf: o.UpliftLeafSize = None
    n_competitors: o.NCompetitors = 4
    n_bins: o.TreeBins = None
    round_cuts: o.RoundCuts = None


@with_options
class Sum(Parameters):
    max_splits: o.MaxSplits = 25
    max_depth: o.SumDepth = 3
    monotone: o.Monotone = None
    cuts: o.Cuts = None
    n_bins: o.SumBins = 50


@with_options
class ClassificationSum(Sum, OfClasses):
    points: o.Points = None


@with_options
class RegressionSum(Sum, OfRates):
    criterion: o.NumberCriterion = "variance"


@with_options
class SurvivalSum(Sum, OfSurvival):
    pass


@with_options
class Cart(SingleTree):
    criterion: str = "gini"
    cp: o.Cp = 0.01
    max_depth: o.MaxDepth = None
    max_leaves: o.MaxLeaves = None
    monotone: o.Monotone = None
    min_samples_split: o.CartSplitSize = None
    min_samples_leaf: o.CartLeafSize = None
    n_surrogates: o.NSurrogates = 5
    exhaustive: o.Exhaustive = 40_000
    n_bins: o.TreeBins = None
    se_rule: o.SeRule = 0.0


@with_options
class ClassificationCart(Cart, ForClasses):
    criterion: o.CartCriterion = "gini"


@with_options
class RegressionCart(Cart, ForRates):
    criterion: o.NumberCriterion = "variance"


@with_options
class SurvivalCart(Cart, ForSurvival):
    criterion: o.SurvivalCriterion = "poisson"


@with_options
class Chaid(SingleTree):
    alpha: o.Alpha = 0.05
    alpha_merge: o.AlphaMerge = 0.05
    merging: o.Merging = "stepwise"
    resplit: o.Resplit = False
    bonferroni: o.Bonferroni = True
    n_bins: o.NBins = 10
    max_depth: o.MaxDepth = 3
    max_leaves: o.MaxLeaves = None
    min_samples_split: o.MinSamplesSplit = 100
    min_samples_leaf: o.MinSamplesLeaf = 50
    prune: o.Prune = "none"


@with_options
class ClassificationChaid(Chaid, ForAnyClasses):
    pass


@with_options
class RegressionChaid(Chaid):
    pass


@with_options
class Quinlan(Parameters):
    event: o.Event = None
    rules: o.Rules = False
    fuzzy: o.Fuzzy = False
    merge_levels: o.MergeLevels = False
    prune: o.QuinlanPrune = "pessimistic"
    confidence: o.Confidence = 0.25
    raise_subtrees: o.RaiseSubtrees = True
    min_samples_leaf: o.QuinlanLeafSize = 2
    max_depth: o.MaxDepth = None
    n_competitors: o.NCompetitors = 4
    costs: o.Costs = None


@with_options
class C45(Quinlan):
    pass


@with_options
class C50(Quinlan):
    merge_levels: o.MergeLevels = True
    global_pruning: o.GlobalPruning = True
    trials: o.Trials = 1
    early_stopping: o.EarlyStopping = True
    winnow: o.Winnow = False
