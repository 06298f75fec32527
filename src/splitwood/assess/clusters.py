"""How much less some rows tell because they come in groups, such as a shop's customers.

A mean's design effect is its cluster-robust variance over that of independent rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs

from splitwood.columns.series import dense
from splitwood.data.dataset import Sample
from splitwood.data.dependence import MOST_GROUPS, Errors, errors_from_mean, merged_by_key
from splitwood.data.table import Table
from splitwood.results.profile import Bins, Profile
from splitwood.targets.outcomes import Outcomes
from splitwood.tolerances import NEAR, TINY


@dataclass(frozen=True)
class Clusters:
    """Of some quantities, each with its own weights."""

    keys: np.ndarray
    by_group: np.ndarray  # For each quantity, the sums of w and wx: weight and value.
    in_all: np.ndarray  # For each quantity, the sums of w, ww, wwx and wwxx.

    @staticmethod
    def of(keys: np.ndarray, quantities: Iterable[tuple[np.ndarray, np.ndarray]]) -> "Clusters":
        (distinct, place), by_group, in_all = np.unique(keys, return_inverse=True), [], []
        for w, x in quantities:
            wx = w * x
            by_group += [np.bincount(place, term)[:MOST_GROUPS] for term in (w, wx)]
            in_all.append([w.sum(), w @ w, w @ wx, wx @ wx])
        return Clusters(distinct[:MOST_GROUPS], np.column_stack(by_group), np.array(in_all))

    def __add__(self, other: "Clusters") -> "Clusters":
        both = np.append(self.keys, other.keys), np.vstack([self.by_group, other.by_group])
        return Clusters(*merged_by_key(*both), self.in_all + other.in_all)

    def design_effect(self, *quantities: int) -> float:
        """Of one quantity's mean, or of the difference between two."""
        if (n := len(self.keys)) < 2:
            return 1
        w, wx = self.by_group.reshape(n, -1, 2)[:, quantities].transpose(2, 0, 1)
        total, ww, wwx, wwxx = self.in_all[quantities, :].T
        sampled = w.sum(axis=0)
        mean, signs = wx.sum(axis=0) / sampled.clip(TINY), np.array([1, -1][: len(quantities)])
        factor = np.divide(signs, total, np.zeros(len(total)), where=sampled > 0)
        together = (((wx - mean * w) @ factor) ** 2).sum() * n / (n - 1)
        apart = (wwxx - mean * (2 * wwx - mean * ww)) @ factor**2
        if apart <= NEAR * wwxx @ factor**2:
            return 1
        return max(float(together * total.sum() / sampled.sum() / apart), 1)

    def design_effect_of_share(self, part: "Clusters") -> float:
        """Of the share of the weight that some of these rows have. It is 1 if they take the same
        share of every group."""
        _, ours, theirs = np.intersect1d(self.keys, part.keys, True, True)
        by_group = self.by_group[:, :2] * [1, 0]
        by_group[ours, 1] = part.by_group[theirs, 0]
        in_all = np.append(self.in_all[:1, :2], part.in_all[:1, [1, 1]], axis=1)
        return Clusters(self.keys, by_group, in_all).design_effect(0)


ERRORS, CLASSES = (0, 1), 2  # The quantities of `outcome_clusters`.


def outcome_clusters(outcomes: Outcomes, keys: np.ndarray) -> Clusters:
    """The errors in each of two arms, then the classes."""
    (error, is_second), w = outcomes.target.checks.errors(outcomes), outcomes.weight
    classes = outcomes.target.class_codes(outcomes.y)
    return Clusters.of(keys, [(w * ~is_second, error), (w * is_second, error), (w, classes)])


def input_clusters(
    bins: dict[int, Bins], table: Table, weight: np.ndarray, keys: np.ndarray
) -> Clusters:
    """A row's quantities are the numbers of its bins. Without inputs, it has just its weight."""
    places = ((weight, own.places(dense(table.columns[j]))) for j, own in bins.items())
    return Clusters.of(keys, places if bins else [(weight, weight)])


def _of_training(
    bins: dict[int, Bins], errors: Errors, rows: Sample, keys: np.ndarray
) -> tuple[Clusters, Clusters]:
    of_errors = Clusters.of(keys[rows.rows], [(rows.weight[rows.rows], errors(rows))])
    return of_errors, input_clusters(bins, rows.table, rows.weight, keys)


def with_design_effects(profile: Profile, rows: Sample, keys: np.ndarray) -> Profile:
    bins = {rows.schema.position(name): own for name, own in profile.inputs.items()}
    errors, inputs = rows.add_up(partial(_of_training, bins, errors_from_mean(rows)), keys)
    effects = {rows.target.name: errors.design_effect(0)}
    effects |= {name: inputs.design_effect(i) for i, name in enumerate(profile.inputs)}
    # Rounded, so that the order of the rows does not show in the model file.
    return structs.replace(profile, design_effects={n: round(e, 3) for n, e in effects.items()})
