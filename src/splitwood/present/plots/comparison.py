"""Methods side by side."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from splitwood.present.plots.canvas import chart, legend, plain_number, with_literal_text
from splitwood.present.plots.colours import class_colours
from splitwood.wording import printable


def error_against_size(
    rows: Sequence[dict[str, Any]], measure: str, scheme: str, recommended: str
) -> Figure:
    subtitle = (
        f"Cross-validated ({scheme}), with 95% intervals. Hollow marks are measurably worse than "
        f"the best; {printable(recommended)} is recommended."
    )
    figure, axes = chart(
        f"{measure} against size",
        subtitle,
        "Leaves, rules or lines of a card (log scale)",
        measure,
        540,
    )
    entries = []
    for row, colour, marker in zip(
        rows, class_colours(len(rows)), cycle("osD^vP<X>"), strict=False
    ):
        size, fill = max(row["size"], 1), "white" if row["measurably_worse"] else colour
        if row["error_low"] is not None:
            axes.vlines(size, row["error_low"], row["error_high"], colour, linewidth=1.2)
        (mark,) = axes.plot(
            size, row["error"], marker, color=colour, markerfacecolor=fill, markersize=8
        )
        entries.append((mark, printable(row["method"])))
    axes.set_xscale("log")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter=FuncFormatter(plain_number),
        minor_formatter=NullFormatter(),
    )
    legend(axes, entries, beside=True)
    return with_literal_text(figure)
