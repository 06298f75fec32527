"""How much each input matters to a fitted result."""

import numpy as np

from splitwood.columns.series import cells_at
from splitwood.data.dataset import Sample
from splitwood.trees.ensemble import Ensemble, Predictor
from splitwood.trees.splits import PRIMARY


def squares_removed(predictor: Predictor, n_inputs: int) -> np.ndarray:
    """By input, the fall in the sum of squared errors that it brings."""
    return np.sum([m.squares_removed(n_inputs) for m in predictor.members], axis=0, dtype=float)


def count_tests(predictor: Predictor, n_inputs: int, role: int = PRIMARY) -> np.ndarray:
    """By input, its splits in one role; a rule's conditions count as primary."""
    tested = [j for member in predictor.members for j in member.tested_inputs(role)]
    if isinstance(predictor, Ensemble) and predictor.card and tested:
        tested += [t.inputs[0] for t in predictor.trees[1:] for _ in range(t.n_children[0] - 2)]
    return np.bincount(np.array(tested, int), minlength=n_inputs)


def usage(predictor: Predictor, sample: Sample) -> dict[str, float]:
    """By input, the share of rows that have a value for it and meet a test of it."""
    table, rows = sample.table, sample.rows
    tested = {j: np.zeros(len(rows), bool) for j in predictor.inputs}
    for member in predictor.members:
        for j, met in member.tests_met(table, rows):
            tested[j][met] = True
    weight = sample.weight[rows] / sample.weight.sum()
    return {
        sample.schema.columns[j].name: float(
            weight[met & ~np.isnan(cells_at(table.columns[j], rows))].sum()
        )
        for j, met in tested.items()
    }
