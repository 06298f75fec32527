"""Sums over the two arms of an experiment, and the effect that follows from them."""

from typing import Any, NamedTuple

import numpy as np

from splitwood.targets.totals import ratio

# A row's columns. INVERSE is one over its chance of being in its own arm, or 1 if all rows have the
# same chance. SIGNAL is what the search splits; RESIDUAL is the outcome less its baseline; and
# HONEST is the share of the row's weight that the search does not see.
OUTCOME, TREATED, SIGNAL, HONEST, INVERSE, RESIDUAL = range(6)
N_ARM_SUMS = 14


def arm_terms(y: np.ndarray, weight: np.ndarray) -> list[np.ndarray]:
    """What each row adds to `Arms`."""
    inverse, residual, terms = y[:, INVERSE], y[:, RESIDUAL], []
    for rows in weight * (1 - y[:, TREATED]), weight * y[:, TREATED]:
        once, twice = rows * inverse, rows * inverse**2
        terms += [rows, once, once * y[:, OUTCOME], once * residual]
        terms += [twice, twice * residual, twice * residual**2]
    return terms


class Arms(NamedTuple):
    """Each field has a row for the control and one for the treated, and a column for each group.

    All but `rows` are weighted by INVERSE, and the last three by its square. A mean is then Hajek's
    (1971) estimate.
    """

    rows: np.ndarray
    weight: np.ndarray
    outcomes: np.ndarray
    residuals: np.ndarray
    squared_weight: np.ndarray
    products: np.ndarray
    squares: np.ndarray

    @staticmethod
    def of(sums: np.ndarray) -> "Arms":
        """From the last columns of the sums."""
        return Arms(*sums[:, -N_ARM_SUMS:].reshape(len(sums), 2, N_ARM_SUMS // 2).T)

    @property
    def size(self) -> np.ndarray:
        return self.rows.sum(axis=0)

    @property
    def rates(self) -> np.ndarray:
        return ratio(self.outcomes, self.weight)

    @property
    def means(self) -> np.ndarray:
        return ratio(self.residuals, self.weight)

    @property
    def effect(self) -> np.ndarray:
        """NaN where an arm has no rows."""
        return self.means[1] - self.means[0]

    def variance(self, is_event: bool, unit: Any = 1) -> np.ndarray:
        """Of the effect, if `unit` is the weight of one effective row.

        A few rows may be alike by chance. So each arm counts one more row that is off by an event,
        much as in Agresti and Caffo (2000). For a number it counts two more that vary as all rows
        do and, as it may lack the rare large values, it varies at least as both arms together.
        """
        mean = self.means
        squares = (self.squares + mean * (mean * self.squared_weight - 2 * self.products)).clip(0)
        added = ratio(self.squared_weight, self.rows)
        if not is_event:
            added *= 2 * ratio(np.nansum(squares), self.squared_weight.sum())
            pooled = ratio(squares.sum(axis=0), self.squared_weight.sum(axis=0))
            squares = np.maximum(squares, pooled * self.squared_weight)
        return ratio(unit * (squares + unit * added), self.weight**2).sum(axis=0)
