"""Effects in words."""

from typing import TYPE_CHECKING

import numpy as np

from splitwood.targets.uplift.arms import Arms
from splitwood.targets.views import Nodes
from splitwood.targets.words import Bounds, Highlight, Words
from splitwood.wording import count, figure, percent, quoted, rows, span

if TYPE_CHECKING:
    from splitwood.targets.uplift.target import Uplift

ARMS = {"treated": 1, "control": 0}


class UpliftWords(Words):
    target: "Uplift"

    @property
    def _outcome(self) -> str:
        marks = self.target.marks
        return f"the chance of {quoted(marks[1])}" if marks else "its mean"

    @property
    def description(self) -> str:
        return f"uplift in {self._outcome}"

    @property
    def subject(self) -> str:
        return f"the effect of {quoted(self.target.treatment)} on {self._outcome}"

    def terms(self) -> list[str]:
        target = self.target
        control, treated = map(quoted, target.arms)
        how = f"with the chances in {quoted(target.propensity)}" if target.propensity else ""
        return [
            f"Treatment: {quoted(target.treatment)} is {treated}, against {control}, assigned "
            f"{how or 'at random'}",
            "Honest rows: a quarter of the rows were kept from the search. They give the effects, "
            "and the figures of each arm",
        ]

    def conclusions(self, tree: Nodes) -> list[str]:
        target = self.target
        if not (promises := target.checks.promises(tree)):
            return []
        texts = [
            f"{figure(profit)} ({span((low, high))})" if n else "0"
            for n, profit, low, high in promises.values()
        ]
        treated = tree.is_leaf & target.treats(tree.value[:, 0])
        profits = tree.weight * (target.outcome_value * tree.value[:, 0] - target.treatment_cost)
        _, promised, _, high = promises["by the tree"]
        if (luck := profits @ treated - promised) > (high - promised) / 10:
            texts[0] += f", after taking off {figure(luck)} as some leaves may pay only by luck,"
        return [
            f"Decision: treat if the effect times {target.outcome_value:,.10g} is more than the "
            f"cost of {target.treatment_cost:,.10g}. That is {count(promises['by the tree'][0])} "
            f"of {rows(tree.weight[0])}",
            "Incremental profit on so many rows: {} by the tree; {} by treating all; {} by "
            "treating none".format(*texts),
        ]

    def node_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        arms, columns = Arms.of(tree.stats), {"prediction": tree.value[:, 0]}
        for name, arm in ARMS.items():
            columns[f"{name}_rows"] = arms.rows[arm]
            columns[f"{name}_{'rate' if self.target.marks else 'mean'}"] = arms.rates[arm]
        return columns | self.rule_columns(tree)

    def rule_columns(self, tree: Nodes) -> dict[str, np.ndarray]:
        return {"decision": np.array(self.verdicts(tree.value))} if self.target.actions else {}

    def node_facts(self, tree: Nodes, node: int) -> list[str]:
        arms, show = Arms.of(tree.stats[[node]]), percent if self.target.marks else figure
        return [
            f"{name} {show(arms.rates[arm, 0])} in {count(arms.rows[arm, 0])}"
            for name, arm in ARMS.items()
        ]

    def node_summary(self, tree: Nodes, node: int) -> str:
        return f"{rows(tree.weight[node])}, {self.score_text(tree.value[node])}"

    def score_text(self, value: np.ndarray) -> str:
        return f"effect {self.target.checks.show(value[0])}"

    def verdicts(self, value: np.ndarray) -> list[str]:
        if not (actions := self.target.actions):
            return super().verdicts(value)
        return [actions.names[choice] for choice in self.target.treats(value[:, 0]).astype(int)]

    def prediction_texts(self, value: np.ndarray, digits: int = 6) -> list[str]:
        texts = zip(super().prediction_texts(value, digits), self.verdicts(value), strict=True)
        return [f"{text} ({verdict})" if verdict else text for text, verdict in texts]

    def highlights(
        self, statistics: dict[str, float], confusion: list[list[float]], intervals: Bounds
    ) -> list[Highlight]:
        found = []
        for name, words, show, note in (
            ("incremental_profit", "incremental profit per row", figure, "treating none gives 0"),
            ("qini", "area of the Qini curve", figure, "chance gives 0"),
            ("average_effect", "average effect", self.target.checks.show, "if all are treated"),
        ):
            if name in intervals:
                note = f"95% interval {' to '.join(map(show, intervals[name]))}; {note}"
            if name in statistics:
                found.append(Highlight(show(statistics[name]), words, note))
        return found
