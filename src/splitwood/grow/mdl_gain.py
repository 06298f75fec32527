"""The default worth: the bits that a split saves, less the bits that it takes to describe.

An input with many possible splits finds a good-looking one by chance. Charging for the choice
puts it on equal terms with the others. Rissanen (1978), Modeling by shortest data description.
"""

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.series import cells_at
from splitwood.grow._choice import best_of_each_input
from splitwood.grow._mdl import net_bits, rank_by_ratio
from splitwood.grow.significance import log_groupings
from splitwood.grow.worth import Context, Worth
from splitwood.targets.count import dispersion
from splitwood.tolerances import ROUNDING

LEADING_DIGIT = 10
DIGIT_BITS = 3


def by_mdl_gain(candidates: np.ndarray, context: Context) -> np.ndarray:
    """In bits a row. Priors change the shares of the classes, not the weight of the evidence."""
    saved = candidates["gain"] * (context.weight / context.prior_weight).take(candidates["node"])
    return _net(candidates, context, saved)


def by_mdl_gain_ratio(candidates: np.ndarray, context: Context) -> np.ndarray:
    """For classes. Among the splits that gain at least the average, the net gain counts as a share
    of the split's own entropy, which favours those that set a pure group apart."""
    node, input, worth = candidates["node"], candidates["input"], by_mdl_gain(candidates, context)
    record = context.ancestors.inherited(node, input)
    rank_by_ratio(candidates.view(np.uint8), worth, context.weight, context.prior_weight, record)
    kept = ((record > 0) & (worth > -np.inf)).nonzero()[0]
    context.ancestors.hand_down(node[kept], input[kept], record[kept])
    return worth


def by_mdl_squares(candidates: np.ndarray, context: Context) -> np.ndarray:
    """For numbers, in bits a row."""
    return _net(candidates, context, _bits_of_squares(candidates))


def by_mdl_variance(candidates: np.ndarray, context: Context) -> np.ndarray:
    """The same, with only the bits beyond those of any cut charged: those fall on inputs of many
    levels. A full charge favours coarse inputs where a number changes smoothly."""
    return _net(candidates, context, _bits_of_squares(candidates), charges_cuts=False)


def with_digits_charged(worth: Worth, sample: Sample) -> Worth:
    """Where all values begin alike, as years and coordinates do, any cut takes a digit more."""

    def begins_alike(values: np.ndarray) -> bool:
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        return not high / 2 - low / 2 > max(abs(low), abs(high)) / 2 / LEADING_DIGIT

    bits, rows = np.zeros(len(sample.schema.columns)), sample.rows
    for j in sample.table.inputs:
        cells, column = sample.table.columns[j], sample.schema.columns[j]
        if column.levels is None and column.unit == "number":
            is_long = all(begins_alike(cells_at(cells, part)) for part in (rows[:32], rows))
            bits[j] = DIGIT_BITS * is_long
    if not bits.any():
        return worth
    return lambda found, context: (
        worth(found, context) - bits[found["input"]] / context.weight[found["node"]]
    )


def _bits_of_squares(candidates: np.ndarray) -> np.ndarray:
    """The rise in log likelihood, for normal errors."""
    left = np.maximum(1 - candidates["gain"] / candidates["impurity"], ROUNDING)
    return -candidates["weight"] / 2 * np.log2(left)


def by_mdl_deviance(candidates: np.ndarray, context: Context) -> np.ndarray:
    """For counts, in bits a row. Counts that vary more than Poisson's tell so much the less."""
    left = 1 - candidates["gain"] / candidates["impurity"]
    scale = np.maximum(dispersion(context.stats)[candidates["node"]] * left, 1)
    return _net(candidates, context, candidates["gain"] / (2 * np.log(2) * scale))


def _net(
    candidates: np.ndarray, context: Context, saved: np.ndarray, charges_cuts: bool = True
) -> np.ndarray:
    ways = log_groupings(candidates, context.nominal.take(candidates["input"]).view(bool))
    gaps = context.range_over_gap(candidates) if charges_cuts else None
    weight = np.ascontiguousarray(context.weight)
    net = net_bits(candidates.view(np.uint8), saved, ways, gaps, context.nominal, weight)
    return best_of_each_input(candidates, net)
