"""From class probabilities to a predicted class, and to the best action."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from splitwood.targets._passes import first_least
from splitwood.targets.policy import Ruling
from splitwood.targets.views import Columns
from splitwood.tolerances import ROUNDING

PayoffKind = Literal["profit", "loss", "revenue"]


def likeliest(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest class, the first of equals, and its probability."""
    choice = first_least(-probabilities, ROUNDING)
    return choice, probabilities.take(np.arange(len(choice)) * probabilities.shape[1] + choice)


@dataclass(frozen=True)
class Actions:
    """General decisions: `payoff[class, action]` is the profit, loss or revenue of each."""

    names: tuple[str, ...]
    kind: PayoffKind
    payoff: np.ndarray
    costs: np.ndarray  # What each action costs; for one with a cost column, its training mean.
    cost_columns: tuple[str | None, ...]
    ruling: Ruling | None = None

    @property
    def amount(self) -> str:
        """What is left after costs."""
        return "loss" if self.kind == "loss" else "profit"

    @property
    def sign(self) -> int:
        """The factor that turns an amount into a loss."""
        return 1 if self.kind == "loss" else -1

    @property
    def columns(self) -> list[str]:
        return [name for name in dict.fromkeys(self.cost_columns) if name is not None]

    def at_mean_cost(self) -> "Decisions":
        return Decisions(self.sign * (self.payoff - self.costs), ruling=self.ruling)

    def costs_of(self, table: Columns, rows: np.ndarray) -> np.ndarray:
        costs = np.tile(self.costs, (len(rows), 1))
        for action, name in enumerate(self.cost_columns):
            if name is not None:
                costs[:, action] = table.numbers(name)[rows]
        return costs

    def choose(self, probabilities: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best action and its expected amount; -1 and NaN where a cost is missing."""
        amounts = probabilities @ self.payoff - costs
        best = first_least(self.sign * amounts, self.at_mean_cost().tie)
        best = self.ruling.applied(probabilities, best) if self.ruling else best
        is_known = ~np.isnan(amounts.sum(axis=1))
        expected = amounts[np.arange(len(best)), best]
        return np.where(is_known, best, -1), np.where(is_known, expected, np.nan)


@dataclass(frozen=True)
class Decisions:
    """`loss[actual, predicted]` is the cost of a prediction."""

    loss: np.ndarray
    priors: np.ndarray | None = None
    actions: Actions | None = None
    ruling: Ruling | None = None

    @staticmethod
    def plain(n_classes: int) -> "Decisions":
        return Decisions(1 - np.eye(n_classes))

    @cached_property
    def is_plain(self) -> bool:
        return np.array_equal(self.loss, 1 - np.eye(len(self.loss)))

    @property
    def tie(self) -> float:
        return ROUNDING * float(np.abs(self.loss).max(initial=1.0))

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """The prediction of least expected loss; of equal ones, the first."""
        loss = -probabilities if self.is_plain else probabilities @ self.loss
        choice = first_least(loss, self.tie)
        return self.ruling.applied(probabilities, choice) if self.ruling else choice

    @property
    def of_actions(self) -> "Decisions":
        """The general decisions at their mean costs if there are any, else the predictions."""
        return self.actions.at_mean_cost() if self.actions else self

    @property
    def class_costs(self) -> np.ndarray | None:
        """What wrong decisions cost on a row of each class; None if all classes are alike."""
        loss = self.of_actions.loss
        regret = (loss - loss.min(axis=1, keepdims=True)).sum(axis=1)
        return regret if regret.min() < regret.max() else None

    def loss_with_unseen(self) -> np.ndarray:
        """The loss with a last row for classes unseen in training: the worst of each decision."""
        worst = np.ones(len(self.loss)) if self.is_plain else self.loss.max(axis=0)
        return np.vstack([self.loss, worst])

    def amounts(
        self, y: np.ndarray, probabilities: np.ndarray, choice: np.ndarray, costs: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        """What each row's prediction and action really cost or earn, given its class."""
        amounts = {}
        if not self.is_plain:
            amounts["average_cost"] = self.loss_with_unseen()[y, choice]
        if (actions := self.actions) and costs is not None:
            chosen, expected = actions.choose(probabilities, costs)
            payoff = actions.sign * Decisions(actions.sign * actions.payoff).loss_with_unseen()
            earned = payoff[y, chosen] - costs[np.arange(len(y)), chosen]
            amounts[f"average_{actions.amount}"] = np.where(np.isnan(expected), np.nan, earned)
        return amounts


def class_weights(priors: np.ndarray | None, totals: np.ndarray) -> np.ndarray:
    """The factor on each class that gives rows with these totals the priors' shares."""
    if priors is None or not totals.any():
        return np.ones(len(totals))
    factors = np.divide(priors, totals, out=np.zeros(len(totals)), where=totals > 0)
    return np.where(totals > 0, factors * totals.sum() / (factors @ totals), 1.0)
