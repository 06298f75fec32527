"""All methods on the same folds."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from splitwood.assess.tables import from_rows
from splitwood.cross_val.estimators import read_for
from splitwood.cross_val.foreign import UserRows
from splitwood.cross_val.report import CrossValidation
from splitwood.cross_val.running import validate
from splitwood.data.dataset import Dataset
from splitwood.data.outcomes import read_target
from splitwood.errors import SplitwoodError, listing, notify, unknown_name
from splitwood.folds import Folds
from splitwood.methods.base import Method
from splitwood.methods.catalogue import METHODS, as_method
from splitwood.methods.inner_folds import folds_of
from splitwood.methods.option import options_of
from splitwood.present.text import HIGHER_IS_BETTER, STATISTICS, columns, target_line
from splitwood.targets import Classes, Target, Task, asked_kind, infer_kind
from splitwood.targets.classes.checks import UNDER_PRIORS
from splitwood.targets.intervals import corrected_interval
from splitwood.wording import figure, quoted
from splitwood.workers import Progress

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

# Beside each method with its defaults.
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "sum": {"sum --max-depth 1": {"max_depth": 1}},
    "c45": {"c45 --rules": {"rules": True}},
    "c50": {"c50 --rules": {"rules": True}, "c50 --trials 10": {"trials": 10}},
}
RARE = 0.25  # Below this share of events, the error rate hardly tells models apart.
ALWAYS_SHOWN = {"auc": "AUC", "log_loss": "Log loss"}


def contenders(kind: type[Target], y: Any, **options: Any) -> dict[str, Method]:
    """Each method for the task that takes these options, named as the command would ask for it."""
    found, lacking = {}, []
    n_classes = len(set(read_target(y, len(y)).labelled().texts())) if kind is Classes else 0
    for method in METHODS:
        if method.only_two_classes and n_classes not in (0, 2):
            continue
        if kind in method.kinds and options.keys() <= options_of(method).keys():
            found[method.name] = method(**method.kinds[kind] | options)
            for name, more in VARIANTS.get(method.name, {}).items():
                found[name] = method(**method.kinds[kind] | options | more)
        elif kind in method.kinds:
            lacking.append(method.name)
    if not found:
        raise SplitwoodError(
            f"No method for {kind.task} takes all of the options {sorted(options)}."
        )
    if lacking:
        notify(f"Left out {listing(lacking)}: not every option given applies there.")
    return found


def default_folds(data: Dataset) -> int:
    """Many rows tell methods apart with few folds."""
    return 10 if len(data.y) < 20_000 else 5 if len(data.y) < 100_000 else 3


def compare(
    X: Any,
    y: Any,
    cv: Any = None,
    *,
    estimators: Mapping[str, Any] | None = None,
    task: Task | None = None,
    metric: str | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
    observed: Any = None,
    treatment: Any = None,
    propensity: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
    scheduler: Any = None,
    **options: Any,
) -> "Comparison":
    """Cross-validate every method, or the splitwood `estimators` given by name, on the same folds.

    The task is taken from `y` as the command does, unless given. `metric` names the statistic
    that ranks the methods, such as "auc". Further `options`, such as `levels` or `costs`, go to
    every method; a method that lacks one is left out.
    """
    partners = {"exposure": exposure, "observed": observed}
    partners |= {"treatment": treatment, "propensity": propensity}
    if not estimators:
        kind = asked_kind(task, options | partners) or infer_kind(read_target(y, len(y)))
    methods = dict(estimators or contenders(kind, y, random_state=random_state, **options))
    first = next(iter(methods.values()))
    readings = [
        m and (m.kind, str(m.told()), m.levels, m.missing_values, m.weight_kind)
        for m in map(as_method, methods.values())
    ]
    if (estimators and options) or not all(own and own == readings[0] for own in readings):
        raise SplitwoodError(
            "The estimators must be splitwood's, with one task and the same levels, "
            "missing_values, weight_kind, order and power. They take no further options here."
        )
    data, rows = read_for(first, X, y, cv, groups, sample_weight, None, random_state, partners)
    folds = folds_of(data, default_folds(data) if cv is None else cv, random_state)
    return Comparison.of(methods, data, folds, rows, metric, n_jobs, scheduler)


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. Printing it gives the table and the recommendation."""

    results: dict[str, CrossValidation]
    measure: str  # The statistic that ranks the methods.

    @staticmethod
    def of(
        methods: dict[str, Method],
        data: Dataset,
        folds: Folds,
        rows: UserRows | None,
        metric: str | None,
        n_jobs: int | None,
        scheduler: Any,
        progress: Progress | None = None,
    ) -> "Comparison":
        if metric is not None and metric not in STATISTICS:
            raise unknown_name("metric", metric, STATISTICS)
        for method in filter(None, map(as_method, methods.values())):
            method.check()
        found = validate(list(methods.values()), data, folds, rows, n_jobs, scheduler, progress)
        shared = [name for name in found[0].metrics if all(name in f.metrics for f in found)]
        if metric is not None and metric not in shared:
            raise SplitwoodError(
                f"The metric {metric!r} does not apply here. Give one of {listing(shared, 20)}."
            )
        measure = _as_meant(metric or _usual_measure(found[0], shared), shared)
        return Comparison(dict(zip(methods, found, strict=True)), measure)

    @property
    def _sign(self) -> int:
        """What turns the measure into a loss."""
        return -1 if self.measure in HIGHER_IS_BETTER else 1

    def _loss(self, method: str) -> float:
        return self._sign * self.results[method].metrics[self.measure]

    @cached_property
    def best(self) -> str:
        """The method that does best by the measure."""
        return min(self.results, key=self._loss)

    @cached_property
    def recommended(self) -> str:
        """The smallest model that is not measurably worse than the best, of those that beat
        chance if any do; the best of those if all are worse."""
        useful = [row for row in self.rows if row["beats_chance"]] or self.rows
        sizes = {row["method"]: row["size"] for row in useful if not row["measurably_worse"]}
        names = (row["method"] for row in useful)
        return min(names, key=lambda name: (sizes.get(name, np.inf), self._loss(name)))

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One for each method. It is measurably worse if the 95% interval of its fold-by-fold
        difference from the best lies above zero."""
        rows, best = [], self.results[self.best]
        for name, found in self.results.items():
            differences = self._sign * (found.by_fold(self.measure) - best.by_fold(self.measure))
            low, high = found.intervals.get(self.measure, (None, None))
            rows.append(
                {
                    "method": name,
                    "error": found.metrics[self.measure],
                    "error_low": low,
                    "error_high": high,
                    **{n: found.metrics.get(_as_meant(n, found.metrics)) for n in ALWAYS_SHOWN},
                    "size": float(np.mean([fold.n_leaves or 0 for fold in found.folds])),
                    "seconds": float(np.mean([fold.seconds for fold in found.folds])),
                    "measurably_worse": corrected_interval(differences, found.overlap)[0] > 0,
                    "beats_chance": found.beats_chance,
                }
            )
        return rows

    @property
    def table(self) -> "pl.DataFrame":
        """The measure as `error`, its 95% interval, AUC, log loss, size, and seconds for a fit."""
        import polars as pl

        return pl.DataFrame(from_rows(self.rows))

    def plot(self) -> "Figure":
        """Error against size."""
        from splitwood.present.plots.comparison import error_against_size

        scheme = self.results[self.best].description
        return error_against_size(self.rows, STATISTICS[self.measure], scheme, self.recommended)

    def __str__(self) -> str:
        first = self.results[self.best]
        meant = {name: _as_meant(name, first.metrics) for name in ALWAYS_SHOWN}
        shown = [
            name for name, own in meant.items() if own in first.metrics.keys() - {self.measure}
        ]
        header = ["Method", STATISTICS[self.measure], "95% interval"]
        header += [ALWAYS_SHOWN[name] for name in shown]
        body = [
            [
                quoted(row["method"]),
                figure(row["error"]),
                " to ".join(
                    figure(row[end]) for end in ("error_low", "error_high") if row[end] is not None
                ),
                *(figure(row[name]) for name in shown),
                f"{row['size']:,.1f}",
                f"{row['seconds']:.2f}",
                "yes" if row["measurably_worse"] else "no",
            ]
            for row in sorted(self.rows, key=lambda row: self._loss(row["method"]))
        ]
        return "\n\n".join(
            [
                f"{target_line(first.target)}\nCross-validation: {first.description}",
                columns([*header, "Size", "Seconds", "Measurably worse"], body),
                "\n".join(self._verdict()),
            ]
        )

    def _verdict(self) -> list[str]:
        chosen = next(row for row in self.rows if row["method"] == self.recommended)
        reason = (
            "Best that beats chance"
            if chosen["measurably_worse"]
            else "Smallest that is not measurably worse"
        )
        lines = [f"Best: {quoted(self.best)}", f"{reason}: {quoted(self.recommended)}"]
        if not chosen["beats_chance"]:
            return [*lines, "No method does measurably better than chance on these rows."]
        if useless := [quoted(row["method"]) for row in self.rows if not row["beats_chance"]]:
            lines.append(f"Passed over as no better than chance: {', '.join(useless)}")
        return lines


def _usual_measure(found: CrossValidation, shared: list[str]) -> str:
    """Costs say what matters. Without them, a rare event needs a proper score."""
    name = next(name for name in found.target.error_names if name in shared)
    if not name.startswith("misclassification") or found.target.event_label is None:
        return name
    mix = getattr(found.target, "priors", None) or np.sum(found.evaluation.confusion, axis=1)[:2]
    return "log_loss" if min(mix) < RARE * sum(mix) else name


def _as_meant(name: str, known: Container[str]) -> str:
    """Probabilities that follow priors are judged fairly only on rows that are weighted to them."""
    return UNDER_PRIORS[name] if name == "log_loss" and UNDER_PRIORS[name] in known else name
