"""Whether new rows are an experiment: within each leaf, no input may predict the treatment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from splitwood.assess.clusters import Clusters
from splitwood.columns.column import Column
from splitwood.columns.frames import Frame
from splitwood.columns.series import dense
from splitwood.data.dataset import Sample
from splitwood.data.table import Unseen, encode
from splitwood.errors import SplitwoodError
from splitwood.targets.uplift.arms import INVERSE, TREATED
from splitwood.targets.uplift.checks import LEAST_CHANCE
from splitwood.tolerances import ROUNDING, TINY
from splitwood.trees.tree import Tree


def _inputs_at_hand(frame: Frame, sample: Sample) -> Iterator[tuple[Column, np.ndarray]]:
    for j, column in enumerate(sample.schema.columns):
        if not column.is_input:
            continue
        if (cells := sample.table.columns[j]) is None:
            try:
                cells = encode(frame, sample.schema, [j], Unseen()).columns[j]
            except (SplitwoodError, KeyError):  # The rows may lack one that the tree does not use.
                continue
        yield column, dense(cells)[sample.rows]


@dataclass(frozen=True)
class Balance:
    """Sums by arm and leaf. Each x is a number, or is 1 for a level or a gap and 0 otherwise."""

    treatment: str
    weights: np.ndarray  # Of w and ww.
    inputs: dict[str, np.ndarray]  # Of wx, wwx and wwxx, for each x of the input.
    clusters: Clusters | None

    @staticmethod
    def of(tree: Tree, frame: Frame, sample: Sample, keys: np.ndarray | None) -> "Balance":
        rows, n = sample.rows, tree.n_leaves
        w, arm = sample.weight[rows] * sample.y[rows, INVERSE], sample.y[rows, TREATED]
        leaf = tree.leaf_number[tree.score(sample.table, rows)[1]] - 1
        cell, inputs = arm.astype(np.intp) * n + leaf, {}

        def sums(terms: list[np.ndarray], place: np.ndarray | int, size: int) -> np.ndarray:
            found = [np.bincount(cell * size + place, term, 2 * n * size) for term in terms]
            return np.reshape(found, (len(terms), 2, n, size))

        for column, values in _inputs_at_hand(frame, sample):
            is_known, last = np.isfinite(values), len(column.levels) if column.levels else 1
            place = np.where(is_known, values if column.levels else 0, last).astype(np.intp)
            # Much like a logarithm, so that a few huge values do not hide the rest.
            wx = w if column.levels else w * np.where(is_known, np.arcsinh(values), 1)
            inputs[column.name] = sums([wx, w * wx, wx * wx], place, last + 1)
        clusters = None if keys is None else Clusters.of(keys[rows], [(w, arm)])
        return Balance(str(sample.target.partner), sums([w, w * w], 0, 1), inputs, clusters)

    def __add__(self, other: "Balance") -> "Balance":
        both = [name for name in self.inputs if name in other.inputs]
        return Balance(
            self.treatment,
            self.weights + other.weights,
            {name: self.inputs[name] + other.inputs[name] for name in both},
            self.clusters and other.clusters and self.clusters + other.clusters,
        )

    def _z(self, name: str) -> float:
        """The largest covariance of an x with the treatment within leaves, in standard errors."""
        (w, ww), (wx, wwx, wwxx) = self.weights, self.inputs[name]
        total = w.sum(axis=0).clip(TINY)
        surprise, mean = np.array([-w[1], w[0]]) / total, wx.sum(axis=0) / total
        spread = np.maximum(wwxx - mean * (2 * wwx - mean * ww), ROUNDING * wwxx)
        # For a rare level, either the variance found or the one expected may be far too small.
        found, expected = surprise**2, -surprise.prod(axis=0)
        variance = np.maximum(*((own * spread).sum(axis=(0, 1)) for own in (found, expected)))
        variance *= self.clusters.design_effect(0) if self.clusters else 1
        return float((abs((surprise * wx).sum(axis=(0, 1))) / np.sqrt(variance.clip(TINY))).max())

    def check(self) -> None:
        from scipy.special import ndtri

        n_tests = sum(own.shape[-1] for own in self.inputs.values())
        name = max(self.inputs, key=self._z, default=None)
        if name is not None and self._z(name) > -ndtri(LEAST_CHANCE / n_tests):
            raise SplitwoodError(
                f"In these rows, {self.treatment!r} was not assigned at random: within the leaves "
                f"it goes with {name!r}, so its effect cannot be measured. If whole groups were "
                "assigned together, give groups= or --group."
            )
