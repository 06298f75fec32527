"""A tree's nodes or a ruleset's rules, as groups of rows. The first entry is all rows."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import structs

from splitwood.assess.changes import CHANCE, Change, margin_towards
from splitwood.data.dataset import Sample
from splitwood.data.table import Table
from splitwood.errors import require
from splitwood.prune.evidence import supported
from splitwood.results.result import Result
from splitwood.targets.checks import Checks, Rates
from splitwood.targets.policy import Policy
from splitwood.tolerances import NEAR, TINY
from splitwood.trees.ensemble import Vote
from splitwood.trees.ruleset import Ruleset, meeting
from splitwood.trees.tree import Tree

# The search picked extreme segments. Each is treated as the most extreme of this many.
RIVALS = 100


class Segments:
    """Those of a boosted model are its first trial's."""

    noun: str
    nouns: str
    value: np.ndarray  # The prediction of each entry.
    ends: np.ndarray  # The entries that are leaves or rules, in the order of their numbers.
    training_sums: np.ndarray

    is_recounted = False  # The training sums are not the predictor's own.
    are_judged = True  # An ensemble's score is no one member's, so it is judged by tenths alone.
    has_scores = False  # Rules overlap, so a rule has only its training rate to be held to.

    def __init__(self, result: Result) -> None:
        self.result, self.checks = result, result.target.checks
        self._margins: dict[float, Rates] = {}

    def weigh(self, table: Table, weight: np.ndarray) -> np.ndarray:
        """The weight of these rows in each entry."""
        raise NotImplementedError

    def sum_rows(self, sample: Sample) -> np.ndarray:
        raise NotImplementedError

    def smallest(self, least: float) -> np.ndarray:
        """The entries of at least so many training rows that have no such entry within them."""
        return self.ends[self.training_rows[self.ends] >= least]

    @property
    def training_rows(self) -> np.ndarray:
        return self.training_sums.sum(axis=1)

    def training_rates(self) -> Rates:
        return self._as_observed(None)

    def _as_observed(self, tail: float | None) -> Rates:
        return self.checks.rates(self.value, self._spread_sums, self.effective_rows, tail)

    @property
    def _spread_sums(self) -> np.ndarray:
        return self.training_sums

    @cached_property
    def claims(self) -> np.ndarray:
        """The rate that the model claims for each entry."""
        return self.checks.risk(self.value) if self.has_scores else self._as_observed(None).rate

    @property
    def effective_rows(self) -> np.ndarray:
        rows, profile = self.training_rows, self.result.profile
        return rows * min(profile.rows / rows[0], 1) if profile else rows

    def changes(self, sums: np.ndarray, rows: np.ndarray, chance: float, checks: Checks) -> Change:
        """How far the rate here is from the claim, for each leaf or rule that is judged.

        The claim is an estimate too, so the two margins are combined as by Newcombe (1998).
        """
        tail = chance / 2 / max(len(self.ends), 1)
        if tail not in self._margins:
            self._margins[tail] = self._as_observed(tail / (1 if checks.honest_share else RIVALS))
        then, claims = self._margins[tail], self.claims
        sums = checks.at_least_as_spread(sums, self._spread_sums)
        now = checks.rates(self.value, sums, rows, tail)
        error = now.rate - claims
        margin = np.hypot(
            margin_towards(claims, now.rate, now.low, now.high),
            margin_towards(then.rate + error, then.rate, then.low, then.high),
        )
        is_judged = np.isin(np.arange(len(rows)), self.ends) & self.are_judged
        unit = error_unit(self.result, claims)
        return Change(np.where(is_judged, np.abs(error), 0) / unit, margin / unit)

    def differing(self, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.changes(sums, rows, CHANCE, self.checks).is_raised


def error_unit(result: Result, scores: np.ndarray) -> np.ndarray:
    statistics = result.as_fitted[0].statistics if result.as_fitted else {}
    return result.target.checks.unit(scores, statistics).clip(
        NEAR * np.nanmax(np.abs(scores)) + TINY
    )


class _Nodes(Segments):
    noun, nouns = "leaf", "leaves"
    has_scores = True

    def __init__(self, result: Result, tree: Tree) -> None:
        super().__init__(result)
        self.tree, self.value, self.ends = tree, tree.value, tree.leaves
        self.training_sums = tree.training_sums.sums

    def weigh(self, table: Table, weight: np.ndarray) -> np.ndarray:
        return self.tree.weigh(table, weight)

    def sum_rows(self, sample: Sample) -> np.ndarray:
        return self.tree.sum_rows(sample)

    @property
    def effective_rows(self) -> np.ndarray:
        is_counted = self.tree.units is not None and not self.is_recounted
        return self.tree.effective_rows if is_counted else super().effective_rows

    @property
    def _spread_sums(self) -> np.ndarray:
        if self.is_recounted:
            return self.training_sums
        return self.checks.with_parents_spread(self.training_sums, self.tree)

    def training_rates(self) -> Rates:
        """The search chose the nodes for their extreme rates. So each interval is stretched to
        hold another as wide around the rate that the evidence supports, and the node's score."""
        tree, checks, rates = self.tree, self.checks, super().training_rates()
        if self.is_recounted or checks.honest_share:
            return rates
        units = (tree.weight / self.effective_rows.clip(TINY)).clip(TINY)
        counted = tree if tree.units is not None else replace(tree, units=np.c_[units, units])
        n_inputs = sum(column.is_input for column in self.result.schema.columns)
        value, about = supported(counted, n_inputs).value, checks.risk_choice(tree.value)
        shift = checks.risk_columns(value)[np.arange(len(tree)), about] - rates.rate
        by_hand = (tree.target.policy or Policy()).is_overridden(tree.value)
        score = np.where(by_hand, rates.rate, checks.risk(tree.value))
        low = np.minimum(rates.low + shift.clip(max=0), score)
        high = np.maximum(rates.high + shift.clip(0), score)
        return rates._replace(low=low.clip(checks.least_rate), high=high.clip(max=checks.most_rate))

    def smallest(self, least: float) -> np.ndarray:
        if not self.checks.has_one_rate:  # An inner node's class is not its leaves'.
            return super().smallest(least)
        is_large = self.training_rows >= least
        return np.flatnonzero(is_large & (self.tree.up(is_large) == 1))

    @property
    def training_rows(self) -> np.ndarray:
        return super().training_rows if self.is_recounted else self.tree.weight


class _Rules(Segments):
    """A row is in every rule whose conditions it meets."""

    noun, nouns = "rule", "rules"

    def __init__(self, result: Result, ruleset: Ruleset) -> None:
        super().__init__(result)
        self.rules, totals = ruleset.rules, ruleset.class_totals
        k, self.ends = len(totals), np.arange(len(ruleset.rules)) + 1
        self.value = np.vstack([totals / totals.sum(), np.eye(k)[[r.label for r in self.rules]]])
        self.training_sums = np.zeros((len(self.value), k + 1))
        self.training_sums[0, :k] = totals
        for sums, rule in zip(self.training_sums[1:], self.rules, strict=True):
            # A rule does not keep the classes of its errors, and no rate needs them.
            sums[(rule.label + 1) % k] = max(rule.cover - rule.correct, 0)
            sums[rule.label] = rule.correct

    def _members(self, table: Table, rows: np.ndarray) -> list[np.ndarray]:
        return [rows, *(rows[met] for met in meeting(self.rules, table, rows))]

    def weigh(self, table: Table, weight: np.ndarray) -> np.ndarray:
        return np.array([weight[own].sum() for own in self._members(table, weight.nonzero()[0])])

    def sum_rows(self, sample: Sample) -> np.ndarray:
        members, width = self._members(sample.table, sample.rows), self.training_sums.shape[1]
        sums = [np.bincount(sample.y[own], sample.weight[own], width) for own in members]
        return np.array(sums, dtype=float)


def segments_of(result: Result) -> Segments:
    first, profile = result.members[0], result.profile
    if card := result.predictor.card:  # A card has no leaves, so all rows form one segment.
        first = replace(result, predictor=card.whole)
    own = first.predictor.members[0]
    segments = _Rules(first, own) if isinstance(own, Ruleset) else _Nodes(first, own)
    segments.are_judged = first is result
    if first is not result and profile and profile.segments:
        segments.training_sums, segments.is_recounted = np.array(profile.segments), True
    return segments


def with_segment_sums(result: Result, training: Sample) -> Result:
    """A boosted model with its segments' training rows counted into its profile."""
    if not (result.profile and isinstance(result.predictor.combiner, Vote)):
        return result
    sums = segments_of(result).sum_rows(training).tolist()
    return replace(result, profile=structs.replace(result.profile, segments=sums))


def check_segment_sums(result: Result) -> None:
    if result.profile and (sums := result.profile.segments):
        n_rows, width = segments_of(result.members[0]).training_sums.shape
        require(
            [len(row) for row in sums] == [width] * n_rows and np.min(sums) >= 0 and any(sums[0]),
            "its profile does not fit its first trial",
        )
