"""Nodes and statistics of a class target, in words."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from splitwood.errors import counted
from splitwood.targets.base import Coded
from splitwood.targets.views import Nodes
from splitwood.targets.words import Bounds, Highlight, Words
from splitwood.tolerances import TINY
from splitwood.wording import count, figure, percent, quoted, rows

if TYPE_CHECKING:
    from splitwood.targets.classes.target import Classes


MOST_SHARES_SHOWN = 4
MOST_CLASSES_NAMED = 6


class ClassWords(Words):
    target: "Classes"

    @property
    def description(self) -> str:
        return f"{self.target.task}, {counted(len(self.target.classes), 'class', 'classes')}"

    def node_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        columns = {f"count_{label}": tree.stats[:, j] for j, label in enumerate(self.target.labels)}
        outputs = self.target.columns(tree.value).items()
        return columns | {n: c.as_array() if isinstance(c, Coded) else c for n, c in outputs}

    def rule_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        choice = self.target.decisions.choose(tree.value)
        return {"confidence": tree.value[np.arange(len(tree)), choice]}

    def bars_key(self, tree: Nodes) -> str:
        return ""

    def bars(self, tree: Nodes) -> np.ndarray:
        return tree.stats / np.maximum(tree.weight, TINY)[:, None]

    @property
    def subject(self) -> str:
        if len(self.target.classes) > MOST_CLASSES_NAMED:
            return f"one of {len(self.target.classes):,} classes"
        *others, last = map(quoted, self.target.labels)
        return f"{', '.join(others)} or {last}" if others else last

    def terms(self) -> list[str]:
        decisions, labels, lines = self.target.decisions, [*map(quoted, self.target.labels)], []
        if decisions.priors is not None:
            shares = (
                f"{100 * p:.4g}% for {c}" for c, p in zip(labels, decisions.priors, strict=True)
            )
            lines.append(f"Priors: {', '.join(shares)}")
        if not decisions.is_plain:
            costs = (
                f"{decisions.loss[a, b]:g} for predicting {labels[b]} when it is {labels[a]}"
                for a, b in np.argwhere(decisions.loss != 1 - np.eye(len(labels)))
            )
            lines.append(f"Costs: {'; '.join(costs)}")
        if actions := decisions.actions:
            names = ", ".join(map(quoted, actions.names))
            lines.append(f"Decisions, by expected {actions.amount}: {names}")
            for action in self.target.actions:
                amounts = (f"{a:g} for {c}" for a, c in zip(action.amounts, labels, strict=True))
                kind = self.target.decision_type
                lines.append(f"The {kind} of {quoted(action.name)}: {', '.join(amounts)}")
        return lines

    def node_summary(self, tree: Nodes, node: int) -> str:
        texts = [rows(tree.weight[node]), *self._shares(tree.stats[node])]
        if self.target.checks.has_event and self.target.checks.has_priors:
            texts.append(f"with priors {percent(tree.raw_value[node, self.target.event])}")
        return ", ".join(texts)

    def _share(self, position: int, share: float) -> str:
        checks = self.target.checks
        name = checks.event_name if checks.has_event else quoted(self.target.labels[position])
        return f"{name}{':' if name[-1:].isdigit() else ''} {percent(share)}"  # Not "0 80%, 1 20%".

    def _shares(self, counts: np.ndarray) -> list[str]:
        """The event's, or those of the commonest classes."""
        if self.target.checks.has_event:
            return [self._share(self.target.event, counts[self.target.event] / counts.sum())]
        shown = np.flatnonzero(counts)
        if len(shown) > (MOST_CLASSES_NAMED if self.target.is_ordered else MOST_SHARES_SHOWN):
            shown = np.argsort(-counts, kind="stable")[: MOST_SHARES_SHOWN - 1]
            shown = np.sort(shown) if self.target.is_ordered else shown
        more = ["…"] if np.count_nonzero(counts) > len(shown) else []
        return [*(self._share(j, counts[j] / counts.sum()) for j in shown.tolist()), *more]

    def score_text(self, value: np.ndarray) -> str:
        about = self.target.checks.risk_choice(value[None])[0]
        return self._share(about, value[about])

    def observed_texts(self, tree: Nodes, node: int) -> list[str]:
        first, *others = self._shares(tree.stats[node])
        if not others and first == self.score_text(tree.value[node]):
            return []
        if self.target.checks.has_event:
            first = percent(tree.stats[node, self.target.event] / tree.weight[node])
        return [f"observed {first}", *others]

    def verdicts(self, value: np.ndarray) -> list[str]:
        if not (actions := self.target.decisions.actions):
            choices = self.target.decisions.choose(value)
            return self._marked([quoted(self.target.labels[own]) for own in choices], value)
        texts = [
            f"{quoted(actions.names[best])}, expected {actions.amount} {figure(amount)}"
            for best, amount in zip(*actions.choose(value, actions.costs[None, :]), strict=True)
        ]
        return self._marked(texts, value)

    def prediction_texts(self, value: np.ndarray, digits: int = 6) -> list[str]:
        labels, decisions = [*map(quoted, self.target.labels)], self.target.decisions
        choices = decisions.choose(value)
        texts = [labels[choice] for choice in choices]
        if (
            self.target.priors and not self.target.checks.has_event
        ):  # Far from the share that is shown.
            texts = [f"{t}, p = {value[n, choices[n]]:.3f}" for n, t in enumerate(texts)]
        if decisions.actions:
            return [f"{t}; {own}" for t, own in zip(texts, self.verdicts(value), strict=True)]
        return self._marked(texts, value)

    def highlights(
        self, statistics: dict[str, float], confusion: list[list[float]], intervals: Bounds
    ) -> list[Highlight]:
        """What the model is for comes first: profit or cost if it has any, else ranking."""
        decisions, totals = self.target.decisions, np.sum(confusion, axis=1)
        mix = totals[: len(self.target.classes)] / totals.sum()
        population, found = mix if decisions.priors is None else decisions.priors, []

        def add(name: str, words: str, note: str, show: Callable[[float], str] = figure) -> None:
            if name in statistics:
                if bounds := intervals.get(name):
                    note = f"95% interval {' to '.join(map(show, sorted(bounds)))}; {note}"
                found.append(Highlight(show(statistics[name]), words, note))

        if actions := decisions.actions:
            best = actions.sign * (population @ decisions.of_actions.loss).min() + 0.0
            note = f"{figure(best)} by one decision for all"
            add(f"average_{actions.amount}", f"average {actions.amount} of a row", note)
        note = f"{figure((population @ decisions.loss).min())} by the cheapest constant guess"
        add("average_cost", "average cost of a row", note)
        if "auc" not in statistics:
            return found + self._accuracy(statistics, mix, intervals)
        add("auc", "area under the ROC curve", "chance gives 0.5", "{:.3f}".format)
        add("gini", "Gini coefficient", "chance gives 0", "{:.3f}".format)
        add("ks", "Kolmogorov-Smirnov", "chance gives 0", "{:.3f}".format)
        note = f"{count(totals[self.target.event])} of {rows(totals.sum())}"
        if decisions.priors is not None:
            note = f"by the priors; {note}"
        name = f"overall rate of {self.target.checks.event_name}"
        return [*found, Highlight(percent(population[self.target.event]), name, note)]

    def _accuracy(
        self, statistics: dict[str, float], mix: np.ndarray, intervals: Bounds
    ) -> list[Highlight]:
        note = ""
        if bounds := intervals.get("misclassification"):
            note = f"95% interval {1 - bounds[1]:.1%} to {1 - bounds[0]:.1%}"
        guess = f"by always guessing {quoted(self.target.labels[mix.argmax()])}"
        found = [
            Highlight(f"{1 - statistics['misclassification']:.1%}", "predicted correctly", note),
            Highlight(f"{mix.max():.1%}", guess, "the commonest class"),
        ]
        if (wrong := statistics.get("misclassification_under_priors")) is not None:
            note = f"{max(self.target.priors or ()):.1%} by always guessing one class"
            found.append(Highlight(f"{1 - wrong:.1%}", "correct under the priors", note))
        return found
