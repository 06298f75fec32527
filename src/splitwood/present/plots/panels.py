"""What is drawn under each leaf: bars for classes, a box plot for a number, or a curve."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from splitwood.assess.segments import segments_of
from splitwood.errors import SplitwoodError
from splitwood.present.plots.canvas import plain_number
from splitwood.present.plots.colours import INK, MUTED, tint
from splitwood.present.plots.shown import GivenRows, given_rows
from splitwood.present.plots.survival import SHARES, Lives
from splitwood.results.result import Result
from splitwood.tolerances import NEAR, TINY
from splitwood.wording import short

MOST_CLASSES, LONGEST_CLASS, MOST_OUTLIERS = 12, 32, 200
SHADES = 6  # Greys that print apart. More classes than these take a hatching too.
WHISKER = 1.5
Style = dict[str, Any]


class Panels(NamedTuple):
    draw: Callable[[Axes, int], None]  # A node's panel.
    caption: str
    limits: tuple[float, float]  # Of the scale that the panels share.
    show: Callable[[float], str] = plain_number
    x_label: str = ""
    key: tuple[tuple[str, Style], ...] = ()

    @property
    def ticks(self) -> dict[float, str]:
        (low, high), locator = self.limits, MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
        return {at: self.show(at) for at in locator.tick_values(low, high) if low <= at <= high}


def panels_of(result: Result, sample: GivenRows | None, ends: np.ndarray) -> Panels:
    """`ends` are the nodes that get one."""
    if result.target.classes:
        return _bars(result, sample, ends)
    if result.tree.curves:
        return _curves(result, sample)
    if "residuals" in result.target.plots:
        return _boxes(result, sample, ends)
    return _rates(result, sample, ends)


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _source(sample: GivenRows | None) -> str:
    return given_rows(sample) if sample else "On the training rows."


def _bars(result: Result, sample: GivenRows | None, ends: np.ndarray) -> Panels:
    tree, target, k = result.tree, result.target, len(result.target.classes)
    if k > MOST_CLASSES:
        raise SplitwoodError(f"Panels show up to {MOST_CLASSES} classes. Draw the tree plot.")
    counts = tree.sum_rows(sample)[:, :k] if sample else tree.stats
    shares = counts / counts.sum(axis=1, keepdims=True).clip(TINY)
    # Of two classes the event is enough, and a rare one then has the axis to itself.
    shown = [*range(k)] if target.event_label is None else [target.position(target.event_label)]
    greys = np.linspace(0.25, 0.95, min(len(shown), SHADES))
    styles: list[Style] = [
        {
            "fc": tint(INK, greys[n % SHADES]),
            "ec": "black",
            "lw": 0.4,
            "hatch": ("////" if n >= SHADES else ""),
        }
        for n in range(len(shown))
    ]
    top = min(1.08 * shares[ends][:, shown].max(), 1) or 1

    def draw(axes: Axes, node: int) -> None:
        for x, (share, style) in enumerate(zip(shares[node, shown], styles, strict=True)):
            axes.bar(x, share, 0.8, **style)
        axes.set(xlim=(-0.8, len(shown) - 0.2), xticks=[])

    key = tuple(
        (short(target.labels[j], LONGEST_CLASS), style)
        for j, style in zip(shown, styles, strict=True)
    )
    return Panels(
        draw, f"Bars are shares of a leaf's rows. {_source(sample)}", (0, top), _percent, key=key
    )


def _curves(result: Result, sample: GivenRows | None) -> Panels:
    lives = Lives.of(result, sample)

    def draw(axes: Axes, node: int) -> None:
        lives.draw(axes, node, 0.2, color="black", linewidth=0.8)
        lives.mark_times(axes, lives.times[[0, len(lives.times) // 2]])

    return Panels(draw, lives.caption, SHARES, _percent, lives.axis)


def box_of(values: np.ndarray, weight: np.ndarray) -> dict[str, Any]:
    """Tukey's box. A weight counts as copies, and a quartile between two values is their mean."""
    order = np.argsort(values)
    values, below = values[order], weight[order].cumsum() / weight.sum()
    sides = (below.searchsorted(np.array([0.25, 0.5, 0.75]) + nudge) for nudge in (-NEAR, NEAR))
    low, median, high = np.mean([values[side] for side in sides], axis=0)
    reach = WHISKER * (high - low)
    is_near = (low - reach <= values) & (values <= high + reach)
    far = np.unique(values[~is_near])
    far = far[np.linspace(0, len(far) - 1, min(len(far), MOST_OUTLIERS)).round().astype(int)]
    near = values[is_near]
    return {
        "q1": low,
        "med": median,
        "q3": high,
        "whislo": near[0],
        "whishi": near[-1],
        "fliers": far,
    }


def _boxes(result: Result, sample: GivenRows | None, ends: np.ndarray) -> Panels:
    if sample is None:
        raise SplitwoodError("Box plots need rows. Give X and y, or --data.")
    tree = result.tree
    row, leaf, share = tree.router.visits(sample.table.matrix, sample.rows)
    end = tree.down(np.isin(np.arange(len(tree)), ends) * np.arange(len(tree)))[leaf]
    values, weight = sample.y[row], sample.weight[row] * share
    margin = 0.04 * np.ptp(values) or 1

    def draw(axes: Axes, node: int) -> None:
        if (own := end == node).any():
            line = {"color": "black", "linewidth": 0.5}
            axes.bxp(
                [box_of(values[own], weight[own])],
                widths=0.5,
                patch_artist=True,
                boxprops={"facecolor": "0.85", "linewidth": 0.5},
                medianprops=line | {"linewidth": 1.2},
                whiskerprops=line,
                capprops=line,
                flierprops={"markersize": 1.8, "markeredgewidth": 0.3},
            )
        axes.set_xticks([])

    caption = (
        f"Boxes give the quartiles, and whiskers reach {WHISKER} times as far as a box is tall."
    )
    return Panels(
        draw, f"{caption} {_source(sample)}", (values.min() - margin, values.max() + margin)
    )


def _rates(result: Result, sample: GivenRows | None, ends: np.ndarray) -> Panels:
    """Counts and costs are mostly zero, so a box would say nothing."""
    tree, checks, segments = result.tree, result.target.checks, segments_of(result)
    sums = segments.sum_rows(sample) if sample else segments.training_sums
    rates = np.nan_to_num(checks.rates(tree.value, sums, segments.effective_rows).rate)

    def draw(axes: Axes, node: int) -> None:
        axes.bar(0, rates[node], 0.8, color=MUTED)
        axes.set(xlim=(-0.8, 0.8), xticks=[])

    limits = 1.08 * rates[ends].min(initial=0), 1.08 * rates[ends].max(initial=0) or 1
    return Panels(draw, f"Bars show {checks.subject}. {_source(sample)}", limits)
