"""The test behind each split of a method that splits by p-value."""

import math
from typing import NamedTuple

import numpy as np

from splitwood.results.result import Result
from splitwood.targets.interval.objective import SQUARES
from splitwood.tolerances import ROUNDING, TINY
from splitwood.trees.tree import Tree

SMALLEST_P_SHOWN = 0.001
AGREEMENT = 1e-6  # Of two sums over the same rows.
NAMES = {"χ²": "chi_square", "H": "kruskal_wallis", "F": "f"}
MEANINGS = {"χ²": "Pearson's chi-square", "H": "Kruskal and Wallis's statistic", "F": "an F test"}


class SplitTest(NamedTuple):
    symbol: str
    statistic: float  # NaN if the model does not hold enough to work it out.
    df: int
    df_within: float | None  # Of an F test.
    p: float  # Adjusted as the method was told to.

    @property
    def parts(self) -> list[str]:
        """As journals give them."""
        p = f"p < {SMALLEST_P_SHOWN}" if self.p < SMALLEST_P_SHOWN else f"p = {self.p:.3f}"
        if math.isnan(self.statistic):
            return [p]
        within = "" if self.df_within is None else f", {round(self.df_within, 1):.12g}"
        return [f"{self.symbol}({self.df}{within}) = {self.statistic:,.2f}", p]

    def __str__(self) -> str:
        return ", ".join(self.parts)

    @property
    def cells(self) -> dict[str, object]:
        figures = {"statistic": self.statistic, "df": self.df, "df_within": self.df_within}
        return {"test": NAMES[self.symbol], **figures, "p_value": self.p}


def tested_by(result: Result) -> str | None:
    """The symbol of the statistic, if the method splits by p-value."""
    if result.method != "chaid" and result.options.get("criterion") not in ("prob_chisq", "prob_f"):
        return None
    return "F" if not result.target.classes else "H" if result.target.is_ordered else "χ²"


def split_tests(result: Result) -> dict[int, SplitTest]:
    """By node. The worth of such a split is -log10 of its adjusted p-value."""
    if not (symbol := tested_by(result)):
        return {}
    tree, tests = result.tree, {}
    # An older file does not say how many rows its relative weights stood for.
    unit = result.unit or (math.nan if result.weight_kind == "relative" else 1)
    for node in np.flatnonzero(~tree.is_leaf).tolist():
        split = tree.splits.table[tree.first_split[node]]
        gain, df, within = float(split["gain"]), int(split["n_branches"]) - 1, None
        statistic = gain / unit
        if symbol == "F":
            statistic, within = _f_test(tree, node, gain, unit)
        elif symbol == "χ²":
            df = _degrees_of_freedom(tree, node, gain)
        tests[node] = SplitTest(symbol, statistic, df, within, 10 ** -max(float(split["worth"]), 0))
    return tests


def _degrees_of_freedom(tree: Tree, node: int, gain: float) -> int:
    """Of a chi-square. If the search left out rows without the input, their branch is untested."""
    table = tree.stats[tree.children(node)][:, tree.stats[node] > 0]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0) / table.sum())
    is_of_all = math.isclose(
        ((table - expected) ** 2 / expected.clip(TINY)).sum(), gain, rel_tol=AGREEMENT
    )
    n_tested = len(table if is_of_all else set(tree.splits.parts(tree.first_split[node])[1]))
    return (n_tested - 1) * (table.shape[1] - 1)


def _f_test(tree: Tree, node: int, between: float, unit: float) -> tuple[float, float]:
    """The statistic and its second degrees of freedom. They are unknown if the search left out
    some of the node's rows, such as those without the input."""
    total, within = tree.stats[node, SQUARES], tree.stats[tree.children(node), SQUARES].sum()
    if not math.isclose(total - within, between, rel_tol=AGREEMENT):
        return math.nan, math.nan
    n_branches = int(tree.n_children[node])
    df = max(float(tree.weight[node]) / unit - n_branches, 0)
    return float(between / (n_branches - 1) * df / max(within, ROUNDING * total)), df


def tests_note(result: Result) -> list[str]:
    if not (symbol := tested_by(result)) or result.predictor.n_leaves == 1:
        return []
    options = result.options
    asked = (options.get(name) for name in ("bonferroni", "p_adjust", "p_inputs"))
    p = "adjusted" if any(own and own not in ("none", ("none",)) for own in asked) else "unadjusted"
    rows = "" if result.unit in (1, None) else ", on the effective number of rows"
    return [f"A split gives {MEANINGS[symbol]}, its degrees of freedom and its {p} p-value{rows}."]
