"""How inputs compete in C4.5 and C5.0: by gain ratio, among those that gain enough.

Quinlan (1993), C4.5: Programs for Machine Learning. The charge for choosing a cut is from Quinlan
(1996), Improved use of continuous attributes in C4.5.
"""

import math
from dataclasses import dataclass

import numpy as np

from splitwood.grow._choice import best_of
from splitwood.grow.significance import log_stirling
from splitwood.grow.worth import Context, best_of_each_input
from splitwood.tolerances import NEAR, ROUNDING, TINY

EQUAL_WITHIN, AVERAGE_SLACK = 1e-6, 1e-3  # J48's tolerances.
LEAST_GAIN = 1e-4
NEAR_RATIO = 0.999


def _gain_and_entropy(candidates: np.ndarray, context: Context) -> tuple[np.ndarray, np.ndarray]:
    """Per row of the node. Rows without the input gain nothing, and are a branch of the split."""
    whole, known = context.weight[candidates["node"]], candidates["weight"]
    entropy, gaps = (
        candidates["split_entropy"].copy(),
        np.flatnonzero(known < whole * (1 - ROUNDING)),
    )
    entropy[gaps] += _xlogx(whole[gaps]) - _xlogx(known[gaps]) - _xlogx((whole - known)[gaps])
    return candidates["gain"] / whole, np.maximum(entropy / whole, TINY)


def _xlogx(x: np.ndarray) -> np.ndarray:
    return x * np.log2(np.maximum(x, TINY))


def mean_by_node(
    node: np.ndarray, values: np.ndarray, counted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate: the mean of the counted values in its node, and how many there are."""
    n = np.bincount(node, counted)
    return (np.bincount(node, np.where(counted, values, 0)) / np.maximum(n, 1))[node], n[node]


@dataclass(frozen=True)
class C45Worth:
    many_valued: np.ndarray  # By input; these stay out of the average gain.

    def __call__(self, candidates: np.ndarray, context: Context) -> np.ndarray:
        node, nominal = candidates["node"], context.nominal[candidates["input"]].astype(bool)
        gain, entropy = _gain_and_entropy(candidates, context)
        gain -= np.where(nominal, 0, np.log2(candidates["n_cuts"].clip(1))) / context.weight[node]
        valid = nominal | (gain > EQUAL_WITHIN)
        average, n_valid = mean_by_node(node, gain, valid & ~self.many_valued[candidates["input"]])
        eligible = (
            valid
            & (n_valid > 0)
            & (gain >= average - AVERAGE_SLACK)
            & (gain > EQUAL_WITHIN * entropy)
        )
        return np.where(eligible, gain / entropy, -np.inf)


@dataclass(frozen=True)
class C50Worth:
    many_valued: np.ndarray  # By input; these cannot split.
    merges_levels: bool
    rows_a_class: float | None  # Sets the floor on gain; None for no floor.

    def __call__(self, candidates: np.ndarray, context: Context) -> np.ndarray:
        node, nominal = candidates["node"], context.nominal[candidates["input"]].astype(bool)
        gain, entropy = _gain_and_entropy(candidates, context)
        gain -= self.description_bits(candidates, context, nominal) / context.weight[node]
        ratio = best_of_each_input(candidates, gain / entropy)
        competes = (ratio > 0) & (gain >= LEAST_GAIN) & ~self.many_valued[candidates["input"]]
        if self.rows_a_class is not None:
            average, n_competing = mean_by_node(node, gain, competes)
            by_length = 0.9 * np.log2(n_competing.clip(1)) / context.weight[node]
            blend = np.interp(self.rows_a_class, [500, 1000], [0, 1])
            competes &= gain >= 0.999 * ((1 - blend) * average + blend * by_length)
        ratio = np.where(competes, ratio, -np.inf)

        # Of ratios that all but tie, fewer branches win, then more gain.
        best = ratio[best_of(node, ratio, len(context.weight))]
        near = np.flatnonzero(competes & (ratio >= NEAR_RATIO * best[node]))
        branches, n_nodes = candidates["n_branches"][near], len(context.weight)
        fewest = best_of(node[near], -branches.astype(float), n_nodes)[node[near]]
        near = near[branches == branches[fewest]]
        winners = best_of(node[near], gain[near], n_nodes)
        winners = near[winners[winners >= 0]]
        ratio[winners] = best[node[winners]] * (1 + 10 * NEAR)
        return ratio

    def description_bits(
        self, candidates: np.ndarray, context: Context, nominal: np.ndarray
    ) -> np.ndarray:
        """The MDL penalty: the bits that identify the chosen cut or grouping."""
        bits, cuts = np.zeros(len(candidates)), candidates.take(np.flatnonzero(~nominal))
        bits[~nominal] = np.log2(np.fmin(cuts["n_cuts"], context.range_over_gap(cuts)).clip(1))
        if self.merges_levels:
            values, groups = candidates["n_values"][nominal], candidates["n_branches"][nominal]
            bits[nominal] = log_stirling(values, groups) / math.log(2)
        return bits
