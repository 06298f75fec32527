"""Rows and predictions over two inputs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, PercentFormatter

from splitwood.assess.tables import UNSEEN_CLASSES
from splitwood.data.dataset import Sample
from splitwood.present.plots.canvas import TEXT_SIZE, legend, plain_number, styled, titled_figure
from splitwood.present.plots.colours import FAINT, INK, MUTED, class_colours
from splitwood.present.plots.plane import Direction, plane_of, predictions_over
from splitwood.present.plots.shown import given_rows, point_areas, points_to_draw
from splitwood.results.result import Result
from splitwood.wording import rows, short

Inputs = Sequence[str] | None
MARKERS = "os^Dv"
MOST_GROUPS, MOST_PANELS = 30, 6


class Points:
    """A figure for the sample's rows that have both inputs."""

    def __init__(self, x: Direction, y: Direction, sample: Sample, title: str) -> None:
        weight, is_known = sample.weight[sample.rows], ~np.isnan(x.values + y.values)
        kept, note = points_to_draw(int(is_known.sum()))
        if not is_known.all():
            note += f" Not drawn: {rows(weight[~is_known].sum())} missing one of these inputs."
        if x.is_stepped or y.is_stepped:
            note += " Rows with equal values are spread a little."
        self.kept = np.flatnonzero(is_known)[kept]
        self.x, self.y = x.places(self.kept), y.places(self.kept)
        self.areas = point_areas(weight[self.kept])
        self.figure = titled_figure(title, given_rows(sample) + note, 580, 360)
        self.axes = _framed(self.figure.add_subplot(), x, y)

    def draw_groups(self, groups: np.ndarray, names: Sequence[str]) -> list[tuple[Artist, str]]:
        """The largest groups, each in its own colour and shape; any others in grey."""
        groups, entries = groups[self.kept], list[tuple[Artist, str]]()
        present, sizes = np.unique(groups, return_counts=True)
        named = np.sort(present[np.argsort(-sizes, kind="stable")[:MOST_GROUPS]])
        # With few enough groups, each keeps the colour that it has in other plots.
        slots = named if len(names) <= MOST_GROUPS else np.arange(len(named))
        colours = class_colours(MOST_GROUPS)
        layers = [
            (groups == group, colours[slot], MARKERS[slot % len(MARKERS)], names[group])
            for group, slot in zip(named, slots, strict=True)
        ]
        if len(present) > len(named):
            layers.append((~np.isin(groups, named), FAINT, ".", "Others"))
        for own, colour, marker, name in layers:
            dots = self.axes.scatter(
                self.x[own], self.y[own], self.areas[own], colour, marker=marker
            )
            dots.set(alpha=0.7, linewidth=0, zorder=2 - own.mean())  # Small groups lie on top.
            entries.append((Line2D([], [], color=colour, marker=marker, linestyle=""), name))
        return entries


def _framed(axes: Axes, x: Direction, y: Direction) -> Axes:
    styled(axes, x.name, y.name).grid(False)
    x.mark(axes.xaxis)
    y.mark(axes.yaxis)
    axes.set(xlim=x.edges[[0, -1]], ylim=y.edges[[0, -1]])
    return axes


def _colour_bar(figure: Figure, colours: ScalarMappable, label: str, in_percent: bool) -> None:
    ticks = PercentFormatter(1) if in_percent else FuncFormatter(plain_number)
    bar = figure.colorbar(colours, ax=figure.axes, format=ticks, aspect=30, pad=0.02)
    bar.set_label(label, size=TEXT_SIZE, color=INK)
    bar.ax.tick_params(labelsize=TEXT_SIZE - 0.5, color=FAINT, labelcolor=INK)
    bar.ax.spines[:].set_visible(False)


def scatter_plot(result: Result, sample: Sample, *, inputs: Inputs = None) -> Figure:
    target = result.schema.target
    outcomes = target.outcomes(sample, result.predictor.score(sample.table, sample.rows)[0])
    title, plane = (
        f"Actual {result.schema.short_title(target.name, 28)}",
        plane_of(result, sample, inputs),
    )
    if outcomes.choice is None:
        points = Points(*plane, sample, title)
        actual = target.checks.amount(outcomes)[points.kept]
        dots = points.axes.scatter(points.x, points.y, points.areas, actual, lw=0)
        dots.set_cmap("viridis")
        _colour_bar(
            points.figure, dots, result.schema.short_title(target.name, 28), in_percent=False
        )
        return points.figure
    points = Points(*plane, sample, f"{title}, with misclassified rows")
    entries = points.draw_groups(outcomes.y, [*map(short, target.labels), UNSEEN_CLASSES])
    wrong = (outcomes.choice != outcomes.y)[points.kept]
    x, y, areas = points.x[wrong], points.y[wrong], points.areas[wrong]
    points.axes.scatter(x, y, areas * 2.6, "none", edgecolors=INK, linewidths=0.45, zorder=0.9)
    ring = Line2D([], [], color=INK, marker="o", fillstyle="none", linestyle="")
    legend(points.axes, [*entries, (ring, "Misclassified")], beside=True)
    return points.figure


def leaves_plot(result: Result, sample: Sample, *, inputs: Inputs = None) -> Figure:
    tree, target = result.tree, result.schema.target
    points = Points(*plane_of(result, sample, inputs), sample, "Rows by leaf")
    predictions = [
        short(text, 14) for text in target.words.prediction_texts(tree.value[tree.leaves], 4)
    ]
    names = [f"Leaf {n}: {prediction}" for n, prediction in enumerate(predictions, 1)]
    leaves = tree.leaf_number[tree.score(sample.table, sample.rows)[1]] - 1
    legend(points.axes, points.draw_groups(leaves, names), beside=True)
    return points.figure


def contour_plot(
    result: Result, sample: Sample, *, inputs: Inputs = None, event: object = None
) -> Figure:
    """Bands are flat with square edges, as a tree's predictions are: nothing is interpolated."""
    target, (x, y) = result.schema.target, plane_of(result, sample, inputs)
    value, k = predictions_over(result, sample, x, y), len(target.classes)
    panels = np.sort(np.argsort(-value.max(axis=(0, 1)), kind="stable")[:MOST_PANELS]).tolist()
    panels = panels if event is None else [target.position(event)]
    notes = [given_rows(sample)]
    if set(result.predictor.inputs) - {x.input, y.input}:
        notes.append("Other inputs are held at their median or commonest level in these rows.")
    if 1 < len(panels) < k:
        notes.append(f"The {len(panels)} of {k} classes that reach the highest probability.")
    lead, unit = (
        ("Probability of each class of", "Probability") if k else ("Predicted", "Prediction")
    )
    title = f"{lead} {result.schema.short_title(target.name, 28)}"
    n_rows = -(-len(panels) // 3)
    n_columns = -(-len(panels) // n_rows)
    figure = titled_figure(title, " ".join(notes), 360 + 120 * n_columns, 170 + 150 * n_rows)
    for n, j in enumerate(panels):
        axes = _framed(figure.add_subplot(n_rows, n_columns, n + 1), x, y)
        mesh = axes.pcolormesh(x.edges, y.edges, value[..., j], cmap="viridis", rasterized=True)
        if k:
            mesh.set_clim(0, 1)
            axes.set_title(short(target.labels[j]), size=TEXT_SIZE + 1, color=MUTED, weight="bold")
        axes.tick_params(labelleft=not n % n_columns, labelbottom=n + n_columns >= len(panels))
        axes.xaxis.label.set_visible(n + n_columns >= len(panels))
        axes.yaxis.label.set_visible(not n % n_columns)
    _colour_bar(figure, mesh, unit, in_percent=bool(k))
    return figure
