"""How well the probabilities rank rows, and how far they can be believed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.errors import SplitwoodError
from splitwood.present.plots.canvas import chart, in_percent, legend, plain_number
from splitwood.present.plots.colours import BLUE, FAINT, MUTED, class_colours
from splitwood.present.plots.shown import Shown
from splitwood.results.result import Result
from splitwood.targets.outcomes import Outcomes, ranked, roc_curve
from splitwood.wording import short

Curve = tuple[np.ndarray, np.ndarray]
Entries = list[tuple[Artist, str]]
MOST_NAMED, N_BINS = 6, 10
DASHES = ("-", "--", "-.")
TAKEN = "Share of rows taken, likeliest first"
SCALES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
UNIT_RANGE = (-0.01, 1.01)


def rankable(outcomes: Outcomes) -> list[int]:
    """The classes that some rows have and others lack."""
    present = np.unique(outcomes.y)
    return present[present < outcomes.value.shape[1]].tolist() if len(present) > 1 else []


def _events(result: Result, outcomes: Outcomes, event: object) -> dict[int, str]:
    """The class asked for; else the event of two, or all of more."""
    target, events = result.schema.target, rankable(outcomes)
    if (event := target.event_label if event is None else event) is not None:
        events = [j for j in [target.position(event)] if j in events]
    if not events:
        raise SplitwoodError("This plot needs rows both of the event's class and of another.")
    names = {j: short(target.labels[j]) for j in events}
    if len(events) == 1 and not names[events[0]][:1].isalpha():  # Not "ROC curve for 1".
        return {j: f"{short(target.name)} = {name}" for j, name in names.items()}
    return names


def _start(name: str, events: dict[int, str], shown: Shown, x: str, y: str) -> tuple[Figure, Axes]:
    subject = next(iter(events.values())) if len(events) == 1 else "each class against the rest"
    figure, axes = chart(f"{name} for {subject}", shown.caption, x, y)
    axes.set_xlim(*UNIT_RANGE)
    in_percent(axes.xaxis)
    return figure, axes


def _draw(
    axes: Axes,
    events: dict[int, str],
    curve_of: Callable[[int], Curve],
    note: Callable[[Curve], str] = lambda _: "",
) -> Entries:
    """A named line for each of a few classes; for many, faint lines and their mean."""
    curves, entries = {j: curve_of(j) for j in events}, Entries()
    if len(events) > MOST_NAMED:
        lines = [axes.plot(*curve, color=FAINT, linewidth=0.7)[0] for curve in curves.values()]
        x = np.unique(np.concatenate([x for x, _ in curves.values()]).round(3))
        mean = x, np.mean([np.interp(x, *curve) for curve in curves.values()], axis=0)
        (line,) = axes.plot(*mean, color=BLUE, linewidth=2)
        return [(line, f"Mean{note(mean)}"), (lines[0], f"Each of {len(events)} classes")]
    for n, (j, colour) in enumerate(zip(events, class_colours(len(events)), strict=True)):
        (line,) = axes.plot(*curves[j], DASHES[n % len(DASHES)], color=colour, linewidth=2)
        entries.append((line, events[j] + note(curves[j])))
    return entries


def _baseline(axes: Axes, y: tuple[float, float], label: str) -> tuple[Artist, str]:
    return axes.plot((0, 1), y, ":", color=MUTED, linewidth=1, zorder=1)[0], label


def _shares_upward(axes: Axes) -> None:
    axes.set_ylim(*UNIT_RANGE)
    in_percent(axes.yaxis)


def _area_note(curve: Curve) -> str:
    return f" (area {np.trapezoid(curve[1], curve[0]):.3f})"


def _fold_curves(folds: Any) -> list[np.ndarray]:
    try:
        return [np.column_stack([x, y]).astype(float).T for x, y in folds]
    except (TypeError, ValueError):
        raise SplitwoodError("folds must be a list of (x, y) pairs of equal length.") from None


def roc_plot(result: Result, shown: Shown, *, event: object = None, folds: Any = None) -> Figure:
    events = _events(result, shown.outcomes, event)
    figure, axes = _start("ROC curve", events, shown, "False positive rate", "True positive rate")
    entries = _draw(axes, events, lambda j: roc_curve(shown.outcomes, j), _area_note)
    for n, (x, y) in enumerate([] if folds is None else _fold_curves(folds)):
        (line,) = axes.plot(x, y, color=BLUE, alpha=0.25, linewidth=0.8, zorder=1)
        entries += [] if n else [(line, "Each fold")]
    legend(axes, [*entries, _baseline(axes, (0, 1), "Chance")])
    _shares_upward(axes)
    return figure


def _gains(outcomes: Outcomes, event: int) -> Curve:
    others, events = ranked(outcomes, event)
    return (others + events) / (others[-1] + events[-1]), events / events[-1]


def _lift(outcomes: Outcomes, event: int) -> Curve:
    # Tied rows are taken in proportion, so it is the gains that are straight between points.
    taken = np.linspace(0.01, 1, 199)
    return taken, np.interp(taken, *_gains(outcomes, event)) / taken


def gains_plot(result: Result, shown: Shown, *, event: object = None) -> Figure:
    events, shown = _events(result, shown.outcomes, event), shown.under_priors()
    figure, axes = _start("Cumulative gains", events, shown, TAKEN, "Share of the class found")
    entries = _draw(axes, events, lambda j: _gains(shown.outcomes, j))
    legend(axes, [*entries, _baseline(axes, (0, 1), "Chance")])
    _shares_upward(axes)
    return figure


def lift_plot(result: Result, shown: Shown, *, event: object = None) -> Figure:
    events, shown = _events(result, shown.outcomes, event), shown.under_priors()
    figure, axes = _start("Cumulative lift", events, shown, TAKEN, "Times the overall rate")
    entries = _draw(axes, events, lambda j: _lift(shown.outcomes, j))
    legend(axes, [*entries, _baseline(axes, (1, 1), "Chance")])
    axes.set_ylim(bottom=0)
    return figure


def qini_plot(result: Result, shown: Shown) -> Figure:
    checks = result.target.checks
    found = checks.ranked(checks.totals(shown.outcomes))
    taken, gain = (np.append(0, own.cumsum()) for own in (found.rows, found.amount))
    gain *= checks.direction
    if np.isnan(gain).any():
        raise SplitwoodError("This plot needs both treated rows and controls.")
    figure, axes = chart(
        f"Qini curve for {short(result.target.name)}",
        shown.caption,
        "Share of rows treated, largest effect first",
        "Gain over treating none" if checks.direction > 0 else "Prevented by treating",
    )
    (line,) = axes.plot(taken / taken[-1], gain, color=BLUE, linewidth=2)
    legend(axes, [(line, "By the model"), _baseline(axes, (0, gain[-1]), "At random")])
    axes.set_xlim(*UNIT_RANGE)
    in_percent(axes.xaxis)
    axes.yaxis.set_major_formatter(plain_number)
    return figure


def calibration_plot(result: Result, shown: Shown, *, event: object = None) -> Figure:
    events, shown = _events(result, shown.outcomes, event), shown.under_priors()
    outcomes = shown.outcomes
    if len(events) == 1:
        ((j, subject),) = events.items()
        about = np.full(len(outcomes.y), j)
    else:
        about, subject = outcomes.value.argmax(axis=1), "each row's likeliest class"
    probability = outcomes.value[np.arange(len(about)), about]
    # A rare event's probabilities would all fall in the first of ten bands from 0 to 1.
    top = next(scale for scale in SCALES if scale >= min(probability.max(), 1))
    bands = (probability / top * N_BINS).astype(int).clip(max=N_BINS - 1)
    bins = np.unique(bands, return_inverse=True)[1]
    weight, predicted, observed = (
        np.bincount(bins, outcomes.weight * part) for part in (1, probability, outcomes.y == about)
    )
    figure, axes = _start(
        "Calibration", {0: subject}, shown, "Predicted probability", "Actual share"
    )
    x, y = predicted / weight, observed / weight
    (line,) = axes.plot(x, y, color=BLUE, linewidth=1.2)
    axes.scatter(x, y, 8 + 220 * weight / weight.max(), BLUE, ec="white", zorder=3, clip_on=False)
    entries = [(line, f"Bands {100 * top / N_BINS:g}% wide; larger dots hold more rows")]
    legend(axes, [*entries, _baseline(axes, (0, 1), "Perfect calibration")])
    _shares_upward(axes)
    axes.set(xlim=np.multiply(UNIT_RANGE, top), ylim=np.multiply(UNIT_RANGE, max(top, y.max())))
    return figure
