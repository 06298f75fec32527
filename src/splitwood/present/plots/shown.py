"""Which rows a plot of predictions shows, and the words that say so."""

from dataclasses import dataclass, replace

import numpy as np

from splitwood.assess.clusters import ERRORS, outcome_clusters
from splitwood.assess.findings import read_as
from splitwood.assess.summary import Size
from splitwood.data.dataset import Sample
from splitwood.errors import SplitwoodError
from splitwood.present.text import ROLES
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation, Role
from splitwood.targets.classes.scores import under_priors
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.totals import Counting
from splitwood.wording import rows

PREFERRED_ROLES: tuple[Role, ...] = ("test", "validation", "cv", "training")
MOST_POINTS = 3_000


@dataclass(frozen=True)
class Shown:
    outcomes: Outcomes
    caption: str
    evaluation: Evaluation | None = None  # Of all the rows, where the outcomes are a sample.

    def under_priors(self) -> "Shown":
        """Reweighted to the population that the probabilities describe."""
        weight = under_priors(self.outcomes)
        if weight is self.outcomes.weight:
            return self
        caption = f"{self.caption} Weighted to the priors."
        return Shown(replace(self.outcomes, weight=weight), caption)


@dataclass(frozen=True)
class GivenRows(Sample):
    """Rows that the user gave, with their weights in units of rows."""

    are_counts: bool
    keys: np.ndarray | None  # A hash of each row's group.

    @staticmethod
    def of(result: Result, sample: Sample, keys: np.ndarray | None) -> "GivenRows":
        scale, are_counts = read_as(result, Size.of(sample.weight))
        return GivenRows(sample.table, sample.y, sample.weight * scale, are_counts, keys)

    def counting(self, result: Result) -> Counting:
        if self.keys is None:
            return Counting(self.are_counts)
        outcomes = result.target.outcomes(self, result.predictor.score(self.table, self.rows)[0])
        clusters = outcome_clusters(outcomes, self.keys[self.rows])
        return Counting(self.are_counts, clusters.design_effect(*ERRORS))


def _from_leaves(result: Result) -> Outcomes | None:
    tree = result.predictor.crisp_tree
    return result.target.test_leaves(tree, tree.stats) if tree else None


def has_rows(result: Result, sample: Sample | None) -> bool:
    return sample is not None or bool(result.outcomes or _from_leaves(result))


def rows_to_show(result: Result, sample: Sample | None) -> Shown:
    if not has_rows(result, sample):
        raise SplitwoodError("This plot needs rows, which the model does not hold. Give X and y.")
    if sample is not None:
        return Shown(result.target.test(result.predictor, sample), given_rows(sample))
    role: Role = next((role for role in PREFERRED_ROLES if role in result.outcomes), "training")
    outcomes = result.outcomes.get(role) or _from_leaves(result)
    assert outcomes
    evaluation = next((e for e in result.evaluations if e.role == role), None)
    caption = f"{ROLES[role]}: {rows(outcomes.weight.sum())}"
    if role == "training":
        caption += ", which the model has seen, so optimistic"
    elif evaluation and evaluation.chose_size:
        caption += ", which chose the tree's size, so a little optimistic"
    return Shown(outcomes, f"{caption}.", evaluation)


def given_rows(sample: Sample) -> str:
    return f"On the {rows(sample.weight.sum())} given."


def points_to_draw(n: int) -> tuple[np.ndarray, str]:
    """Positions in a shuffled order, so that no class covers another; and a note if not all."""
    note = f" {MOST_POINTS:,} are drawn, at random." if n > MOST_POINTS else ""
    return np.random.default_rng(0).permutation(n)[:MOST_POINTS], note


def point_areas(weight: np.ndarray) -> np.ndarray:
    usual = np.clip(400 / np.sqrt(len(weight)), 9, 30)
    return usual * np.clip(weight / weight.mean(), 0.1, 12)
