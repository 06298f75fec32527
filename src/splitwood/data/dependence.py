"""How far rows depend on each other, and so how many independent rows their weight is worth.

Unequal weights, rows of equal inputs and groups all make a table tell less than its total weight
suggests. Kish (1965), Survey Sampling.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from splitwood.columns.frames import as_series
from splitwood.columns.series import dense
from splitwood.data.hashing import hash_cells
from splitwood.errors import SplitwoodError
from splitwood.tolerances import NEAR, TINY

if TYPE_CHECKING:
    from splitwood.data.dataset import Sample

MOST_GROUPS = 2**18  # Of more, those with the lowest keys stand for all.
ALONE, NOT_SAMPLED = -1, -2

# Each row's error from some prediction.
Errors = Callable[["Sample"], np.ndarray]


class Correlations(NamedTuple):
    """Of the errors of two rows."""

    of_copies: float  # With equal inputs. It is 1 for true copies, and so for a row's own weight.
    of_groups: float


@dataclass(frozen=True)
class Dependence:
    """By default there is none: each unit of weight is an independent row."""

    lightest: float = 1  # The weight of the lightest observation.
    load: Any = None  # By row: its weight, with that of the rows that stay with it.
    codes: Any = None  # By row: shared by rows that stay together; or ALONE, or NOT_SAMPLED.
    n_codes: int = 0
    keys: Any = None  # By row: a hash of its group.

    def __bool__(self) -> bool:
        return self.load is not None

    def unit(self, mean_load: Any, correlations: Correlations) -> Any:
        """The weight of one effective row, apart from groups."""
        return self.lightest + correlations.of_copies * np.maximum(mean_load - self.lightest, 0)

    def correlations(self, rows: "Sample", errors: Errors) -> Correlations:
        weight, load, squares, loaded_squares, products, *by_row = self._products(rows, errors)
        # The copied rows may be those of large errors, as oversampled events are.
        alone, at_mean = self.lightest * squares, squares / weight * load
        pairs = min(loaded_squares, at_mean) - alone
        of_copies = max((products - alone) / pairs, 0) if pairs > NEAR * alone else 1
        # A few large sets of rows that agree by chance hold most pairs, and would hide small sets
        # of copies. So the same is also worked out with each row counting once.
        if by_row[1] > NEAR * squares:
            of_copies = max(of_copies, min(by_row[0] / by_row[1], 1))
        if self.keys is None:
            return Correlations(of_copies, 0)
        job = partial(_group_sums, errors)
        weights, totals = rows.add_up(job, self.keys, add=_add_group_sums)[1].T
        sampled = weights.sum() / weight
        pairs = weights @ weights / sampled - load
        if pairs <= NEAR * load or not squares:
            return Correlations(of_copies, float(not squares))
        excess = totals @ totals / sampled - products
        return Correlations(of_copies, min(max(excess / pairs / (squares / weight), 0), 1))

    def _products(self, rows: "Sample", errors: Errors) -> list[float]:
        columns = [own for own in (self.load, self.codes) if own is not None]
        job = partial(_sums, errors, self.lightest, self.n_codes)
        sums, (weights, totals) = rows.add_up(job, *columns)
        sums[4:6] += totals @ totals, totals**2 @ (1 / weights.clip(TINY))
        return list((sums * (rows.weight.sum() / sums[0])).tolist())

    def sampled_groups(self, rows: "Sample") -> np.ndarray:
        """The keys of the groups that stand for all, ascending."""
        job = partial(_group_sums, lambda part: np.zeros(len(part.rows)))
        return rows.add_up(job, self.keys, add=_add_group_sums)[0]


def _sums(
    errors: Errors, lightest: float, n_codes: int, rows: "Sample", load: Any, codes: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """The sums for a correlation, bar the products within codes; and each code's weight and
    error."""
    weight, error, load = rows.weight[rows.rows], errors(rows), load[rows.rows]
    codes = np.full(len(weight), ALONE) if codes is None else codes[rows.rows]
    weight = weight * (codes != NOT_SAMPLED)
    squares, own = weight * error**2, np.where(codes < 0, load, 0)
    terms = weight, weight * load, squares, squares * load, squares * own
    by_row = squares * (own - lightest) / load, squares * (load - lightest) / load
    by_code = [np.bincount(codes + 2, w, n_codes + 2)[2:] for w in (weight, weight * error)]
    return np.array([term.sum() for term in (*terms, *by_row)]), np.array(by_code)


def lightest_observation(codes: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    """A row and its copies are one observation, so k copies act like a weight of k."""
    outcome = np.unique(y, return_inverse=True)[1]
    observation = np.unique(codes * len(codes) + outcome, return_inverse=True)[1]
    return float(np.bincount(observation, weight).min())


def errors_within(rows: "Sample", segment: Callable[["Sample"], np.ndarray], n: int) -> Errors:
    """From the mean of each row's segment, among n."""

    def totals(part: "Sample") -> np.ndarray:
        weight, own = part.weight[part.rows], segment(part)
        terms = part.target.amounts(part.y[part.rows])
        return np.array([np.bincount(own, weight * term, n) for term in terms])

    def errors(part: "Sample") -> np.ndarray:
        amount, base = part.target.amounts(part.y[part.rows])
        error = amount - base * means[segment(part)]
        return error * (np.abs(error) > NEAR * np.abs(amount))

    amounts, bases = rows.add_up(totals)
    means = amounts / np.maximum(bases, TINY)
    return errors


def errors_from_mean(rows: "Sample") -> Errors:
    return errors_within(rows, lambda part: np.zeros(len(part.rows), np.intp), 1)


def _group_sums(errors: Errors, rows: "Sample", keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weight = rows.weight[rows.rows]
    return merged_by_key(keys[rows.rows], np.column_stack([weight, weight * errors(rows)]))


def _add_group_sums(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    return merged_by_key(np.append(first[0], second[0]), np.vstack([first[1], second[1]]))


def merged_by_key(keys: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest keys, each with the sums of its terms."""
    distinct, place = np.unique(keys, return_inverse=True)
    sums = np.column_stack([np.bincount(place, column) for column in terms.T])
    return distinct[:MOST_GROUPS], sums[:MOST_GROUPS]


def group_keys(rows: "Sample", groups: Any) -> np.ndarray:
    numbers = group_numbers(groups)
    if np.isnan(numbers[rows.rows]).any():
        raise SplitwoodError("Some rows have no group. Fill it in, or remove those rows.")
    return hash_cells(numbers, 0)


def group_numbers(groups: Any) -> np.ndarray:
    """A number for each row's label, which does not depend on what other labels there are."""
    series = as_series(groups, "groups")
    if series.unit != "text":
        return dense(series.numbers(series.unit))
    digests = (blake2b(text.encode(), digest_size=6).digest() for text in series.texts())
    return series.recoded([int.from_bytes(digest) for digest in digests])
