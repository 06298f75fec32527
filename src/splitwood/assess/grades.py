"""Grades: scores pooled into a few ordered groups, each with its rate."""

from typing import NamedTuple

import numpy as np

from splitwood.assess.segments import segments_of
from splitwood.assess.tables import Columns
from splitwood.errors import SplitwoodError
from splitwood.grow.binning import roundest
from splitwood.results.result import Result
from splitwood.targets.checks import Checks, Rates
from splitwood.targets.links import Link, Log, Logit
from splitwood.targets.policy import grades_of
from splitwood.targets.totals import ratio
from splitwood.tolerances import NEAR, TINY
from splitwood.trees.score_bands import values_at


class Bands(NamedTuple):
    """The training rows by score, ascending."""

    bounds: np.ndarray  # Between each two.
    score: np.ndarray
    sums: np.ndarray

    def pooled(self, group: np.ndarray, n: int, base: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mean score, and its sums."""
        sums = np.column_stack([np.bincount(group, column, n) for column in self.sums.T])
        return ratio(np.bincount(group, base * self.score, n), np.bincount(group, base, n)), sums


def rates_of(checks: Checks, score: np.ndarray, sums: np.ndarray, rows: np.ndarray) -> Rates:
    """Of groups with these scores, sums and effective rows, after all of them together."""
    value = values_at(checks.target, np.append(score[0], score))
    return checks.rates(value, np.vstack([sums.sum(axis=0), sums]), np.append(rows.sum(), rows))


def _base(result: Result, bands: Bands) -> np.ndarray:
    return rates_of(result.target.checks, bands.score, bands.sums, np.ones(len(bands.score))).base[
        1:
    ]


def training_bands(result: Result) -> Bands:
    if result.profile and (stored := result.profile.bands):
        return Bands(*map(np.array, (stored.bounds, stored.scores, stored.sums)))
    if not (tree := result.predictor.single_tree):
        raise SplitwoodError("This model holds no summary of its scores. For grades, fit it again.")
    leaves = np.flatnonzero(tree.is_leaf & (tree.weight > 0))
    score = result.target.checks.risk(tree.value[leaves])
    order = np.argsort(score, kind="stable")
    each = Bands(np.zeros(0), score[order], tree.training_sums.sums[leaves[order]])
    is_new = np.diff(each.score) > NEAR * np.abs(each.score[1:])
    low, high, group = (
        each.score[:-1][is_new],
        each.score[1:][is_new],
        np.append(0, is_new.cumsum()),
    )
    bounds = roundest(low + NEAR * np.abs(low), high, high, each.score)
    return Bands(bounds, *each.pooled(group, len(bounds) + 1, _base(result, each)))


def best_bounds(result: Result, n_grades: int) -> tuple[float, ...]:
    bands = training_bands(result)
    if n_grades > len(bands.score):
        raise SplitwoodError(
            f"The model has only {len(bands.score):,} different scores, too few for {n_grades:,} "
            "grades."
        )
    starts = best_starts(bands.score, _base(result, bands), n_grades, result.target.objective.link)
    return tuple(bands.bounds[starts - 1].tolist())


def best_starts(score: np.ndarray, base: np.ndarray, n_groups: int, link: Link) -> np.ndarray:
    """Where each group but the first begins, if their mean scores are to lose the least likelihood.

    Fisher (1958), On grouping for maximum homogeneity.
    """
    score = score if isinstance(link, Log | Logit) else score - np.average(score, weights=base)
    size, total = (np.append(0, own.cumsum()) for own in (base, base * score))
    best = np.full((n_groups + 1, len(size)), -np.inf)
    best[0, 0], start = 0, np.zeros(best.shape, np.intp)
    for stop in range(1, len(size)):
        weight = (size[stop] - size[:stop]).clip(TINY)
        kept = best[:-1, :stop] + weight * _likelihood((total[stop] - total[:stop]) / weight, link)
        best[1:, stop], start[1:, stop] = kept.max(axis=1), kept.argmax(axis=1)
    starts = [len(score)]
    for group in range(n_groups, 1, -1):
        starts.append(start[group, starts[-1]])
    return np.array(starts[:0:-1], np.intp)


def _likelihood(mean: np.ndarray, link: Link) -> np.ndarray:
    """For each unit of a group's base, apart from terms that no grouping changes."""
    if isinstance(link, Logit):
        return mean * np.log(mean.clip(TINY)) + (1 - mean) * np.log((1 - mean).clip(TINY))
    if not isinstance(link, Log):
        return mean**2
    mean, power = mean.clip(TINY), link.power
    if power in (1, 2):
        return np.log(mean) * (mean if power == 1 else -1)
    return mean ** (2 - power) / ((1 - power) * (2 - power))


def training_grades(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """Each grade's score, which is the mean of its training rows', and its sums."""
    assert result.target.policy
    bands, bounds = training_bands(result), np.array(result.target.policy.bounds)
    group = grades_of(bands.score, tuple(bounds))
    score, sums = bands.pooled(group, len(bounds) + 1, _base(result, bands))
    ends = np.concatenate([bounds[:1], bounds, bounds[-1:]])
    return np.where(np.isnan(score), (ends[:-1] + ends[1:]) / 2, score), sums


def _columns(result: Result, score: np.ndarray, rates: Rates) -> dict[str, np.ndarray]:
    assert result.target.policy
    bounds, name = result.target.policy.bounds, result.target.checks.rate_name
    return {
        "grade": np.arange(len(score)) + 1,
        "from_score": np.append(np.nan, bounds),
        "score": score,
        "rows": rates.rows[1:],
        "share": rates.base[1:] / rates.base[0],
        name: rates.rate[1:],
        f"{name}_low": rates.low[1:],
        f"{name}_high": rates.high[1:],
    }


def grades_table(result: Result) -> Columns:
    """In training. The fit made the rates extreme, so intervals stretch towards the scores."""
    if not (result.target.policy and result.target.policy.bounds):
        return {}
    (score, sums), checks, segments = (
        training_grades(result),
        result.target.checks,
        segments_of(result),
    )
    rows = rates_of(checks, score, sums, np.ones(len(score))).rows[1:]
    rates = rates_of(checks, score, sums, rows * segments.effective_rows[0] / rows.sum())
    shift = np.append(0, score - rates.rate[1:])
    low, high = rates.low + shift.clip(max=0), rates.high + shift.clip(0)
    rates = rates._replace(low=low.clip(checks.least_rate), high=high.clip(max=checks.most_rate))
    return {name: own.tolist() for name, own in _columns(result, score, rates).items()}


def tested_grades_table(
    result: Result, checks: Checks, sums: np.ndarray, rows: np.ndarray
) -> Columns:
    """On new rows, which have these sums and effective numbers."""
    score = training_grades(result)[0]
    rates = rates_of(checks, score, sums, rows)
    columns, rate = _columns(result, score, rates), rates.rate[1:]
    if checks.has_event:
        columns["p_value"] = _jeffreys(checks, score, sums, rows)
    columns["in_order"] = ~(rate < np.fmax.accumulate(rate))
    return {name: own.tolist() for name, own in columns.items()}


def _jeffreys(checks: Checks, score: np.ndarray, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The chance that a grade's true rate is no more than its score, under Jeffreys's prior."""
    from scipy.special import betainc

    event = checks.target.event
    if (factors := checks.factors(sums.sum(axis=0))) is not None:  # To the rows as they were drawn.
        odds = factors[1 - event] / factors[event]
        score = odds * score / (odds * score + 1 - score)
    events = rows * ratio(sums[:, event], sums.sum(axis=1))
    return betainc(events + 0.5, rows - events + 0.5, score)
