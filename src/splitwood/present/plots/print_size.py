"""Figures that are drawn at the size at which they are printed."""

from numbers import Real
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.errors import SplitwoodError
from splitwood.present.plots.canvas import POINTS, Plot, titled_figure
from splitwood.present.plots.colours import INK, MUTED

SIZE, LINE, EDGE = 7, 8.8, 4  # Of text, of a line of it, and of the margin, in points.
PAGE_WIDTH, NARROWEST, WIDEST = 175, 60, 2000  # In millimetres.


def in_points(width: Any) -> float:
    if not isinstance(width, Real) or not NARROWEST <= float(width) <= WIDEST:
        raise SplitwoodError(
            f"width must be in millimetres, from {NARROWEST} to {WIDEST}, not {width!r}."
        )
    return float(width) * POINTS / 25.4


class Sheet:
    """A figure on which all is placed in points, from the top left corner under its heading."""

    def __init__(self, width: float, height: float, title: str, caption: str, heading: bool):
        self.figure: Figure = (
            titled_figure(title, caption, width, height, (SIZE + 2, SIZE), EDGE)
            if heading
            else Plot((width / POINTS, height / POINTS), facecolor="white")
        )
        self.figure.set_layout_engine("none")
        self.figure.set_label(f"{title}. {caption}")
        self._height = height
        self.page = self.axes(0, 0, width, height)
        self.page.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], frame_on=False)

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        across, down = self.figure.get_size_inches() * POINTS
        bottom = self._height - top - height
        axes = self.figure.add_axes((left / across, bottom / down, width / across, height / down))
        axes.spines[:].set(color=MUTED, linewidth=0.5)
        axes.tick_params(labelsize=SIZE, labelcolor=INK, color=MUTED, length=2, width=0.5, pad=1.5)
        axes.set_facecolor("none")
        return axes

    def write(self, x: float, top: float, lines: list[str], **style: Any) -> None:
        style = {"size": SIZE, "color": INK, "ha": "center", **style}
        for n, line in enumerate(lines):
            self.page.text(x, top + n * LINE + SIZE, line, **style)
