"""The one definition of every option: its meaning and the values that it takes.

A method is a dataclass whose fields have these types, with its own defaults. The estimators'
parameters and docs, the command's flags and the checks all come from here.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Set
from numbers import Real
from typing import Annotated, Any, Literal

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.methods.option import Group, Option
from splitwood.tolerances import ROUNDING
from splitwood.trees.sums import DEEPEST

ADJUSTMENTS = ("kass_before", "kass_after", "gabriel", "depth", "inputs", "none")


def _is_mapping(value: Any) -> bool:
    return isinstance(value, Mapping)


_CRITERION = Option("How splits are compared.")
_RATE_CRITERION = Option(
    "How splits are compared. poisson is for counts, tweedie for costs that are often zero, and "
    "gamma for costs that never are."
)
_ASSESS = Option("The measure by which subtrees are compared.", group=Group.SIZE)
_PRUNE = Option(
    "How the size is chosen. Validation rows, if given, take the place of folds.", group=Group.SIZE
)


def _mapping(help: str, form: str, group: Group) -> Option:
    form = f"a dict {form}"
    return Option(help, optional=True, accepts=_is_mapping, form=form, group=group)


def _size(help: str, optional: bool = False) -> Option:
    return Option(
        f"{help} Below 1, a share of the rows.",
        float,
        1,
        optional=optional,
        accepts=lambda share: isinstance(share, Real) and 0 < float(share) < 1,
        form="a share between 0 and 1",
        group=Group.SIZE,
    )


def rows(size: float | None, data: Sample) -> float:
    """The rows that a size stands for; 0 for none."""
    if size and size < 1:
        return math.ceil(size * data.weight.sum() * (1 - ROUNDING))
    return size or 0


_SPLIT_SIZE, _LEAF_SIZE = "The fewest rows in a node that splits.", "The fewest rows in a branch."

# Growing.
ClassCriterion = Annotated[
    Literal["auto", "gini", "entropy", "gain_ratio", "chisq", "prob_chisq"], _CRITERION
]
IntervalCriterion = Annotated[
    Literal["auto", "variance", "f", "prob_f", "poisson", "tweedie", "gamma"], _RATE_CRITERION
]
CartCriterion = Annotated[Literal["gini", "twoing", "entropy"], _CRITERION]
NumberCriterion = Annotated[Literal["variance", "poisson", "tweedie", "gamma"], _RATE_CRITERION]
SurvivalCriterion = Annotated[Literal["poisson"], _RATE_CRITERION]
Power = Annotated[
    float, Option("The power of the mean in a Tweedie cost's variance.", float, 1.01, 1.99)
]
MaxBranches = Annotated[int, Option("The most branches of one split.", int, 2, 100)]
MaxDepth = Annotated[
    int | None,
    Option("The most splits from the root to a leaf.", int, 0, optional=True, group=Group.COMMON),
]
MaxLeaves = Annotated[
    int | None,
    Option(
        "The most leaves; the splits that gain most come first.",
        int,
        1,
        optional=True,
        group=Group.COMMON,
    ),
]
MinSamplesSplit = Annotated[float, _size(_SPLIT_SIZE)]
MinSamplesLeaf = Annotated[float, _size(_LEAF_SIZE)]
TreeLeafSize = Annotated[
    float | None,
    _size(f"{_LEAF_SIZE} By default one row, or with gain_ratio a thousandth of the rows.", True),
]
Smoothing = Annotated[
    float | None,
    Option(
        "Draw each node's estimate towards its parent's, with the weight of this many rows. By "
        "default each split's evidence decides how far; but not at all if the tree is not pruned, "
        "or has a named criterion and is pruned on validation rows.",
        float,
        0,
        1_000_000,
        optional=True,
        group=Group.SIZE,
    ),
]
RoundCuts = Annotated[
    bool | None,
    Option(
        "Move each cut to the roundest number that fits about as well. By default only under "
        "the criterion 'auto', with pruning.",
        bool,
        optional=True,
    ),
]
CartSplitSize = Annotated[
    float | None, _size(f"{_SPLIT_SIZE} By default 20, or three times the leaf size.", True)
]
CartLeafSize = Annotated[
    float | None, _size(f"{_LEAF_SIZE} By default a third of the split size.", True)
]
MinWorth = Annotated[
    float, Option("The least worth of a split, by its criterion.", float, 0, group=Group.SIZE)
]
UseInputOnce = Annotated[bool, Option("Split on an input at most once on any path.", bool)]
NodeSample = Annotated[
    int | None, Option("Search at most this many rows of a node.", int, 2, optional=True)
]
NCompetitors = Annotated[
    int, Option("How many runners-up each node keeps, for reading.", int, 0, group=Group.OUTPUT)
]
Exhaustive = Annotated[
    int,
    Option("Try every candidate split of an input that has at most this many.", int, 0, 1_000_000),
]

Monotone = Annotated[
    dict | None,
    _mapping(
        "Inputs with which the prediction, or the event's probability, may only rise or only fall.",
        "from inputs to 'increasing' or 'decreasing'",
        group=Group.COMMON,
    ),
]

# Missing values.
Missing = Annotated[
    Literal["branch", "surrogate", "fractional", "largest"],
    Option(
        "Where a row goes if its input is missing: to the branch that the search finds best, by "
        "surrogate splits, down all branches in proportion, or to the largest branch.",
    ),
]
ExcludeMissing = Annotated[
    bool,
    Option("Keep rows without an input out of its search, even under 'branch'.", bool),
]
NSurrogates = Annotated[
    int | None,
    Option(
        "The most surrogates of a split; they are tried before any other rule for missing values.",
        int,
        0,
        optional=True,
    ),
]

# Significance.
Alpha = Annotated[float, Option("The largest adjusted p-value of a split.", float, 0, 1)]
PAdjust = Annotated[
    Any,
    Option(
        "The adjustments to p-values; one or several.",
        words=ADJUSTMENTS,
        accepts=lambda names: (
            isinstance(names, list | tuple) and all(n in ADJUSTMENTS for n in names)
        ),
        form="a list of those",
    ),
]
PInputs = Annotated[
    int | None,
    Option("Adjust p-values for the number of inputs, up to this many.", int, 1, optional=True),
]
AlphaMerge = Annotated[
    float, Option("Categories merge while the p-value of a pair is above this.", float, 0, 1)
]
Merging = Annotated[
    Literal["stepwise", "exhaustive"],
    Option(
        "Stop merging when all pairs differ, or merge down to two and keep the best stage.",
    ),
]
Resplit = Annotated[bool, Option("Let a merged group of three or more divide again.", bool)]
Bonferroni = Annotated[bool, Option("Adjust p-values for the number of groupings.", bool)]
NBins = Annotated[int, Option("The most bins that an interval input is cut into.", int, 2, 100)]
TreeBins = Annotated[
    int | None,
    Option(
        "The most bins for an input's cuts to lie between. By default any cut may be made, "
        "but partitions have 1,024 bins.",
        int,
        2,
        8192,
        optional=True,
    ),
]

Order = Annotated[
    Any,
    Option(
        "The classes from lowest to highest, which makes the target ordinal. 'auto' takes the "
        "order of numbers or of categories.",
        words=("auto",),
        optional=True,
        accepts=lambda order: (
            isinstance(order, Collection) and not isinstance(order, Mapping | Set)
        ),
        form="a list of the classes",
        group=Group.DATA,
    ),
]

# Priors, costs and decisions.
Priors = Annotated[
    dict | Literal["equal"] | None,
    _mapping(
        "The classes' shares of the population.",
        "from classes to shares",
        group=Group.COSTS,
    ),
]
Costs = Annotated[
    dict | None,
    _mapping(
        "What errors cost; those not given cost 1.",
        "from (actual, predicted) to a cost",
        group=Group.COSTS,
    ),
]
DecisionMatrix = Annotated[
    dict | None,
    _mapping(
        "Decisions, and what each earns or loses on a row of each class.",
        "from decisions to dicts from classes to amounts",
        group=Group.COSTS,
    ),
]
DecisionType = Annotated[
    Literal["profit", "loss", "revenue"],
    Option("What the decisions' amounts are.", group=Group.COSTS),
]
DecisionCosts = Annotated[
    dict | None,
    _mapping(
        "What each decision costs, out of its revenue.",
        "from decisions to numbers or columns",
        group=Group.COSTS,
    ),
]
CostSplit = Annotated[
    bool,
    Option("Weight each class in the search by the cost of its errors.", bool, group=Group.COSTS),
]

# Pruning.
ClassAssess = Annotated[
    Literal["auto", "misclassification", "squared_error", "impurity", "blend", "profit", "lift"],
    _ASSESS,
]
IntervalAssess = Annotated[Literal["auto", "squared_error", "impurity", "lift"], _ASSESS]
LiftDepth = Annotated[
    float, Option("The share of rows that lift is taken over.", float, 1e-6, 1, group=Group.SIZE)
]
Event = Annotated[
    Any,
    Option(
        "The class whose rate and lift are shown; by default 1, true or yes, or else the rarest. "
        "For survival times, the value of `observed` that marks an event.",
        str,
        optional=True,
        accepts=np.isscalar,
        form="a class",
        group=Group.COMMON,
    ),
]
Control = Annotated[
    Any,
    Option(
        "The treatment's value in the rows that were left alone; by default 0, false, no, control "
        "or placebo.",
        str,
        optional=True,
        accepts=np.isscalar,
        form="a level",
        group=Group.DATA,
    ),
]
OutcomeValue = Annotated[
    float | None,
    Option(
        "With a treatment: what one more event, or one more unit of the target, is worth. It is "
        "negative for one to prevent. Each leaf is then told to treat or to leave.",
        float,
        optional=True,
        group=Group.COSTS,
    ),
]
TreatmentCost = Annotated[
    float, Option("What it costs to treat one row.", float, 0, group=Group.COSTS)
]
UpliftLeafSize = Annotated[
    float | None, _size(f"{_LEAF_SIZE} By default enough to hold 100 of the rarer arm.", True)
]
Subtree = Annotated[
    int | Literal["best", "largest"],
    Option(
        "The best subtree, the largest, or the largest with at most so many leaves.",
        int,
        1,
        group=Group.SIZE,
    ),
]
Cp = Annotated[
    float, Option("The share of the root's loss that a split must remove to be kept.", float, 0, 1)
]
Prune = Annotated[Literal["cv", "evidence", "validation", "none"], _PRUNE]
ClassPrune = Annotated[Literal["cv", "evidence", "validation", "pessimistic", "none"], _PRUNE]
UpliftPrune = Annotated[Literal["evidence", "none"], _PRUNE]
QuinlanPrune = Annotated[Literal["pessimistic", "none"], _PRUNE]
Confidence = Annotated[
    float,
    Option(
        "The confidence of pessimistic pruning; the smaller, the more it cuts.",
        float,
        0.0001,
        1,
        group=Group.SIZE,
    ),
]
RaiseSubtrees = Annotated[
    bool,
    Option(
        "Let pessimistic pruning put a node's largest branch in its place.", bool, group=Group.SIZE
    ),
]
Cv = Annotated[
    Any,
    Option(
        "The number of folds for pruning; 'auto' takes fewer for a larger table.",
        int,
        2,
        words=("auto",),
        accepts=lambda cv: hasattr(cv, "split") or isinstance(cv, Iterable),
        form="a splitter or a list of (train, test) pairs",
        group=Group.SIZE,
    ),
]
SeRule = Annotated[
    float | None,
    Option(
        "Take the smallest tree within this many standard errors of the least cross-validated "
        "loss: 0 for the minimum, 1 for the 1-SE rule. None is the default tree's own rule.",
        float,
        0,
        10,
        optional=True,
        group=Group.SIZE,
    ),
]

# Sums of trees.
MaxSplits = Annotated[
    int, Option("The most splits of all the trees, beside those of `cuts`.", int, 0, 1000)
]
SumDepth = Annotated[
    int, Option("The most conditions of an interaction; 1 makes a scorecard.", int, 1, DEEPEST)
]
SumBins = Annotated[int, Option("The most bins for an input's cuts to lie between.", int, 2, 8192)]
Cuts = Annotated[
    dict | None,
    _mapping(
        "Inputs' bands, given by hand: the values at which bands begin, or groups of levels.",
        "from inputs to lists",
        group=Group.OWN,
    ),
]
Points = Annotated[
    Any,
    Option(
        "Scale the card to whole points: 600, 50, 20 gives 600 points at odds of 50 to 1 against "
        "the event, and 20 more each time that those double.",
        optional=True,
        accepts=lambda own: (
            isinstance(own, list | tuple)
            and len(own) == 3
            and all(isinstance(x, Real) and abs(float(x)) < 1e9 for x in own)
            and min(own[1:]) > 0
        ),
        form="three numbers: the points, the odds and the points that double them",
    ),
]

# C4.5 and C5.0.
QuinlanLeafSize = Annotated[float, _size("The fewest rows in two of a split's branches.")]
Rules = Annotated[bool, Option("Turn the tree into a ruleset.", bool)]
Fuzzy = Annotated[bool, Option("Send a row that is near a cut down both sides.", bool)]
MergeLevels = Annotated[bool, Option("Merge the branches of a nominal input, stepwise.", bool)]
GlobalPruning = Annotated[
    bool, Option("Prune further, at the cost of one standard error of training errors.", bool)
]
Trials = Annotated[int, Option("The most trials of boosting; 1 for none.", int, 1, 100)]
EarlyStopping = Annotated[bool, Option("Give up boosting that ends within two trials.", bool)]
Winnow = Annotated[bool, Option("First leave out the inputs that do not help.", bool)]

# Every method's.
Levels = Annotated[
    dict | None,
    _mapping(
        "Overrides how inputs are read.",
        "from inputs to 'interval', 'ordinal', 'nominal' or their levels in order",
        group=Group.DATA,
    ),
]
MissingValues = Annotated[
    dict | list | None,
    Option(
        "Values of inputs that mean missing, such as -9. The model and its exports keep them.",
        optional=True,
        accepts=lambda codes: isinstance(codes, Mapping | list | tuple),
        form="a dict from inputs to lists of codes, or one list for every input",
        group=Group.DATA,
    ),
]
WeightKind = Annotated[
    Literal["counts", "relative"] | None,
    Option(
        "Whether weights count copies of a row or are relative. By default whole numbers count.",
        optional=True,
        group=Group.DATA,
    ),
]
NJobs = Annotated[
    int | None,
    Option(
        "The number of threads; -1 for one on each core.", int, optional=True, group=Group.RUNNING
    ),
]
RandomState = Annotated[
    Any,
    Option(
        "The seed for shuffling folds and for sampling.",
        int,
        0,
        2**32 - 1,
        optional=True,
        accepts=lambda seed: isinstance(seed, np.random.RandomState | np.random.Generator),
        form="a NumPy generator",
        group=Group.RUNNING,
    ),
]
