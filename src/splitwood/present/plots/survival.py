"""Kaplan-Meier curves, with their bands and the numbers at risk."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.assess.segments import segments_of
from splitwood.present.brief import brief_clauses
from splitwood.present.folding import most_important_splits
from splitwood.present.plots.canvas import in_percent, plain_number
from splitwood.present.plots.colours import GRID
from splitwood.present.plots.lettering import width_of, wrapped
from splitwood.present.plots.print_size import EDGE, LINE, PAGE_WIDTH, SIZE, Sheet, in_points
from splitwood.present.plots.shown import GivenRows, given_rows
from splitwood.results.result import Result
from splitwood.targets.survival.bands import SECONDS, band, round_times, unit_of
from splitwood.targets.survival.curves import Curves
from splitwood.targets.totals import effective_rows
from splitwood.tolerances import TINY
from splitwood.trees.conditions import walk
from splitwood.trees.tree import Tree
from splitwood.wording import count, figure, rows

MOST_CURVES, MOST_LEVELS, LONGEST_RULE = 12, 4, 200
# Dark enough to print, and no two curves have both one colour and one pattern.
COLOURS = ("#000000", "#0072b2", "#c24f00", "#00795a")
DASHES = ("-", (0, (4, 1.3)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (2.2, 2.2)))
SHARES = -0.01, 1.01  # A little wider, so that the frame hides no line.
SAMPLE = 20  # The length of a line in the key.


class Lives(NamedTuple):
    """The curves of the nodes, from the training rows or from others."""

    curves: Curves
    units: np.ndarray  # By node, the weight of one effective row.
    times: np.ndarray  # The ticks.
    longest: float
    scale: float  # Of the time axis: the seconds in its unit, or else 1.
    axis: str
    caption: str

    @staticmethod
    def of(result: Result, sample: GivenRows | None) -> "Lives":
        tree, target = result.tree, result.target
        curves, units = tree.curves, tree.weight / segments_of(result).effective_rows.clip(TINY)
        if sample:
            curves = tree.with_curves(sample).curves
            sums, squares = (tree.weigh(sample.table, sample.weight**power) for power in (1, 2))
            units = sums / effective_rows(sums, squares, sample.counting(result)).clip(TINY)
        assert curves
        longest, is_duration = curves.steps[:, 0].max(), getattr(target, "is_duration", False)
        axis = result.schema.short_title(target.name)
        axis += f" ({unit_of(longest)})" if is_duration else ""
        caption = "Kaplan-Meier curves"
        caption += " with pointwise 95% bands." if curves.risk else "; give rows for their bands."
        caption += f" {given_rows(sample)}" if sample else " On the training rows."
        if sample and sample.keys is None and (group := result.profile and result.profile.group):
            caption += f" They have no {group!r}, so they count as independent."
        scale = SECONDS[unit_of(longest)] if is_duration else 1
        times = curves.risk.times if curves.risk else round_times(longest, is_duration)
        return Lives(curves, units, times, longest, scale, axis, caption)

    def draw(self, axes: Axes, node: int, shade: float, **style: Any) -> tuple[float, float]:
        """Returns the end of the curve."""
        time, survival = np.vstack([(0, 1), self.curves.of_node(node)]).T
        axes.step(time / self.scale, survival, where="post", **style)
        if risk := self.curves.risk:
            own = risk.variance[slice(*self.curves.starts[node : node + 2])]
            variance = np.append(0, own) * self.units[node]
            fill = {"fc": style["color"], "alpha": shade, "linewidth": 0}
            axes.fill_between(time / self.scale, *band(survival, variance), step="post", **fill)
        return time[-1] / self.scale, survival[-1]

    def mark_times(self, axes: Axes, times: np.ndarray) -> None:
        axes.set_xlim(0, self.longest / self.scale or 1)
        axes.set_xticks(times / self.scale, [plain_number(time) for time in times / self.scale])


def survival_plot(
    result: Result, sample: GivenRows | None, *, width: float = PAGE_WIDTH, heading: bool = True
) -> Figure:
    tree, lives, across = result.tree, Lives.of(result, sample), in_points(width)
    caption, risk, leaves = lives.caption, lives.curves.risk, tree.leaves
    if len(leaves) > MOST_CURVES:  # Neighbouring leaves are pooled, so that every row is shown.
        splitting = most_important_splits(tree, MOST_CURVES)
        leaves = np.flatnonzero(tree.kept_by(splitting) & ~splitting)
    leaves = leaves[np.argsort(tree.raw_value[leaves, 0], kind="stable")]
    numbers = _numbers(tree, leaves)
    names = [f"Leaf {own}" if own.isdecimal() else f"Leaves {own}" for own in numbers]
    keys = [wrapped(key, across - SAMPLE - 4 * EDGE, SIZE) for key in _keys(result, leaves, names)]
    table = [[*map(count, own.round())] for own in risk.at_risk[leaves]] if risk else []
    widest = max(width_of(cell, SIZE) for own in [["0"], *table] for cell in own)
    left = max(EDGE + max(width_of(name, SIZE) for name in names) + widest / 2 + 6, 38)
    right = max(16, *(1.2 * width_of(own, SIZE) + EDGE + 2 for own in numbers))
    wide, high = across - left - max(right, widest / 2 + EDGE), min(0.6 * across, 230)
    top_of_table = EDGE + high + 3 * LINE
    top_of_key = top_of_table + (len(table) + 1.8) * LINE * bool(table)
    height = top_of_key + sum(LINE * len(key) + 2 for key in keys) + EDGE
    sheet = Sheet(across, height, "Survival by leaf", caption, heading)

    axes = sheet.axes(left, EDGE, wide, high)
    lives.mark_times(axes, lives.times)
    axes.set(yticks=np.linspace(0, 1, 6), ylim=SHARES)
    in_percent(axes.yaxis)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color=GRID, linewidth=0.4)
    axes.set_axisbelow(True)
    axes.set_xlabel(lives.axis, size=SIZE, labelpad=2)
    axes.set_ylabel("Without the event", size=SIZE, labelpad=1)
    shade, ends = min(0.16, 0.6 / len(leaves)), []
    for n, (leaf, key) in enumerate(zip(leaves, keys, strict=True)):
        style: dict[str, Any] = {
            "color": COLOURS[n % len(COLOURS)],
            "linestyle": DASHES[n % len(DASHES)],
            "lw": 1,
        }
        ends.append(lives.draw(axes, leaf, shade, **style))
        sheet.page.plot([EDGE, EDGE + SAMPLE], [top_of_key + LINE / 2] * 2, **style)
        sheet.write(2 * EDGE + SAMPLE, top_of_key, key, ha="left")
        top_of_key += LINE * len(key) + 2
    places = np.array(ends) * [wide / axes.get_xlim()[1], -high] + [left + 2, EDGE + high]
    _number_ends(sheet, places.clip(max=[np.inf, EDGE + high - LINE / 2 - 1]), numbers)
    if table:
        sheet.write(EDGE, top_of_table, ["Number at risk"], ha="left", weight="bold")
        sheet.write(EDGE, top_of_table + LINE, names, ha="left")
        for time, cells in zip(lives.times, zip(*table, strict=True), strict=True):
            sheet.write(left + wide * time / (lives.longest or 1), top_of_table + LINE, [*cells])
    return sheet.figure


def _numbers(tree: Tree, nodes: np.ndarray) -> list[str]:
    """Of the leaves at or under each node."""
    n, total = tree.up(tree.is_leaf)[nodes], tree.up(tree.is_leaf * tree.leaf_number)[nodes]
    first = np.rint(total / n - (n - 1) / 2).astype(int)
    return [f"{a}-{a + int(k) - 1}" if k > 1 else str(a) for a, k in zip(first, n, strict=True)]


def _keys(result: Result, leaves: np.ndarray, names: list[str]) -> list[str]:
    """Each leaf's rule, and its figures from training."""
    tree, keys = result.tree, []
    paths = {step.node: step.path.values() for step in walk(tree, result.schema)}
    for leaf, name in zip(leaves.tolist(), names, strict=True):
        hazard, score = figure(tree.raw_value[leaf, 0], 3), figure(tree.value[leaf, 0], 3)
        hazard += "" if score == hazard else f" observed and {score} predicted"
        rule = " and ".join(brief_clauses(paths[leaf], result.schema, MOST_LEVELS, LONGEST_RULE))
        size = rows(tree.weight[leaf])
        rule = rule.replace("<= ", "≤ ").replace(">= ", "≥ ")
        figures = f"In training, {size}, relative hazard {hazard}"
        keys.append(f"{name}: {rule}. {figures}.")
    return keys


def _number_ends(sheet: Sheet, places: np.ndarray, numbers: list[str]) -> None:
    """A leaf's number follows its curve, and moves up if it would cover another."""
    taken: list[tuple[float, float]] = []
    for at in np.argsort(-places[:, 1], kind="stable"):
        x, y = places[at]
        y = min([y, *(other - SIZE for near, other in taken if abs(near - x) < 1.5 * SIZE)])
        taken.append((x, y))
        sheet.write(x, y - 0.75 * SIZE, [numbers[at]], ha="left", weight="bold", zorder=5)
