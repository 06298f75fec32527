"""The default worth: a split's evidence, less the cost of finding it. Both are in nats.

The best of many splits looks good by chance. The cost is about what chance would give it, so an
input with many values has no advantage.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from splitwood.constants import CUTS_POWER, LEAST_COST
from splitwood.grow.search._choice import best_of_each_input
from splitwood.grow.worth.plain import Context
from splitwood.grow.worth.significance import log_stirling
from splitwood.targets import Target
from splitwood.tolerances import NEAR


def search_cost(candidates: np.ndarray, is_nominal: np.ndarray, n_inputs: Any) -> np.ndarray:
    """The logarithm of the number of splits tried, and a nat for each parameter, as in AIC.

    Each branch after the first costs as much as a split in two."""
    # Missing values may join either side of each cut, or stand alone.
    n_values = candidates["n_values"]
    n_cuts = n_values - 1 + (n_values - 2) * (candidates["missing"] >= 0)
    n_parameters = np.maximum(candidates["n_classes"] - 1, 1)
    each = np.log(n_inputs) + CUTS_POWER * np.log(np.where(is_nominal, 1, n_cuts)) + n_parameters
    cost = (candidates["n_branches"] - 1) * each
    if is_nominal.any():
        found = candidates[is_nominal]
        cost[is_nominal] += log_stirling(found["n_values"], found["n_branches"])
    return cost


def least_cost(strongest: Any) -> Any:
    """Of any split, in a tree whose strongest has this evidence."""
    return LEAST_COST * np.sqrt(strongest)


@dataclass(frozen=True)
class NetEvidence:
    target: Target
    unit: float
    favours_purity: bool = False

    def __call__(self, candidates: np.ndarray, context: Context) -> np.ndarray:
        node = candidates["node"]
        # Costs of errors may weight the classes in the search, but add nothing to the evidence.
        gain = candidates["gain"] * (context.weight / context.prior_weight)[node]
        evidence = self.target.objective.evidence(gain, context.stats, node, self.unit)
        cost = np.maximum(context.cost, context.least_cost[node] * (candidates["n_branches"] - 1))
        net = best_of_each_input(candidates, evidence - cost)
        # Dividing by a split's entropy favours a small pure group if the split pays. If it does
        # not, that favours an even split, below which an interaction can show.
        by_ratio = (net < 0) & context.is_exploring[node]
        if self.favours_purity:
            by_ratio |= _are_above_average(net, node)
        even = context.prior_weight[node] * np.log2(candidates["n_branches"])
        entropy = np.maximum(candidates["split_entropy"] / even, NEAR)
        return np.where(by_ratio, net / entropy, net)


def _are_above_average(net: np.ndarray, node: np.ndarray) -> np.ndarray:
    """Among each node's splits that pay. As in C4.5, only these may compete by their ratio."""
    paid = net.clip(0)
    total, n_paying = np.bincount(node, paid)[node], np.bincount(node, paid > 0)[node]
    return (paid > 0) & (paid * n_paying >= total * (1 - NEAR))
