"""The figure that every plot starts from, and its SVG."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import offset_copy

from splitwood.present.plots.colours import FAINT, GRID, INK, MUTED
from splitwood.present.plots.lettering import BOLD_WIDTH, font_families, wrapped

POINTS = 72  # To the inch.
MARGIN = 10
TITLE_SIZE, TEXT_SIZE, LINE_HEIGHT = 12, 9, 1.35
_RENDERING = threading.RLock()  # Warning filters and SVG settings belong to the whole process.


@contextmanager
def _without_glyph_warnings() -> Iterator[None]:
    with _RENDERING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not")
        yield


class Plot(Figure):
    """A figure that takes any script without warnings, and shows itself in notebooks."""

    def draw(self, renderer: Any) -> None:
        with _without_glyph_warnings():
            super().draw(renderer)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Any:
        with _without_glyph_warnings():
            return super().get_tightbbox(*args, **kwargs)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        """Publishers refuse matplotlib's usual Type 3 fonts."""
        with _RENDERING, rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        return svg_text(self)


def titled_figure(
    title: str,
    subtitle: str,
    width: float,
    height: float,
    sizes: tuple[float, float] = (TITLE_SIZE, TEXT_SIZE),
    margin: float = MARGIN,
) -> Figure:
    """A figure with `width` by `height` points free under its heading."""
    large, small = sizes
    room = 0.96 * (width - 2 * margin)  # Text drawn on a grid of pixels comes out a little wider.
    titles = wrapped(title, room, large * BOLD_WIDTH)
    subtitles = wrapped(subtitle, room, small)
    title_height = len(titles) * large * LINE_HEIGHT + 2
    total = height + margin + title_height + len(subtitles) * small * LINE_HEIGHT + 2
    layout = ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.08, rect=(0, 0, 1, height / total))
    figure = Plot((width / POINTS, total / POINTS), facecolor="white", layout=layout)
    figure.set_label(f"{title}. {subtitle}")
    for lines, drop, style in (
        (titles, 0, {"size": large, "weight": "bold", "color": INK}),
        (subtitles, title_height, {"size": small, "color": MUTED}),
    ):
        corner = offset_copy(figure.transFigure, figure, margin, -margin - drop, "points")
        figure.text(0, 1, "\n".join(lines), style, va="top", transform=corner)
    return figure


def chart(
    title: str, subtitle: str, x: str, y: str, width: float = 460, height: float = 300
) -> tuple[Figure, Axes]:
    figure = titled_figure(title, subtitle, width, height)
    return figure, styled(figure.add_subplot(), x, y)


def styled(axes: Axes, x: str, y: str) -> Axes:
    axes.set(facecolor="white", axisbelow=True)
    axes.set_xlabel(x, size=TEXT_SIZE, color=INK)
    axes.set_ylabel(y, size=TEXT_SIZE, color=INK)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(FAINT)
    axes.tick_params(labelsize=TEXT_SIZE - 0.5, color=FAINT, labelcolor=INK)
    axes.grid(color=GRID, linewidth=0.7)
    return axes


def plain_number(value: float, _position: object = None) -> str:
    """A tick label with thousands marked, but not those of a year."""
    return f"{value:,.12g}" if abs(value) >= 10_000 else f"{value:.10g}"


def in_percent(*directions: Any) -> None:
    for axis in directions:
        axis.set_major_formatter(PercentFormatter(1))


def legend(axes: Axes, entries: Sequence[tuple[Artist, str]], beside: bool = False) -> None:
    """Labels are set afterwards, or matplotlib would drop those that start with an underscore."""
    handles = [handle for handle, _ in entries]
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside else {}
    box = axes.legend(
        handles,
        ["-"] * len(handles),
        ncols=-(-len(handles) // 18),
        fontsize=TEXT_SIZE - 0.5,
        labelcolor=INK,
        facecolor="white",
        edgecolor="none",
        **place,
    )
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(label)


def with_literal_text(figure: Figure) -> Figure:
    """No name is read as mathematics or TeX."""
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False, fontfamily=font_families())
    return figure


def svg_text(figure: Figure) -> str:
    """Stand-alone SVG with text as text; the same plot always gives the same characters."""
    buffer = io.StringIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    with _RENDERING, rc_context({"svg.fonttype": "none", "svg.hashsalt": "splitwood"}):
        figure.savefig(buffer, format="svg", metadata=metadata)
    figure.set_layout_engine("none")  # Another pass would move things by a rounding error.
    text = buffer.getvalue()
    return text[text.index("<svg") :]  # The doctype would name a file on the web.
