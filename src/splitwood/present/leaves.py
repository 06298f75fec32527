"""A leaf in words. Its score leads, since that is what a row gets."""

from typing import NamedTuple

from splitwood.assess.segments import segments_of
from splitwood.results.result import Result
from splitwood.targets.policy import grades_of
from splitwood.wording import rows


class LeafWords(NamedTuple):
    score: str
    interval: str  # Empty if the leaf has too few rows for one.
    facts: list[str]  # Of its training rows.
    verdict: str  # The class or the decision; empty if the score is the prediction.

    @property
    def scored(self) -> str:
        return f"{self.score} ({self.interval})" if self.interval else self.score

    def __str__(self) -> str:
        text = ", ".join([self.scored, *self.facts])
        return f"{text} → {self.verdict}" if self.verdict else text


def leaf_words(result: Result) -> dict[int, LeafWords]:
    """By the node of each leaf."""
    tree, target, checks = result.tree, result.target, result.target.checks
    rates, verdicts, found = (
        segments_of(result).training_rates(),
        target.words.verdicts(tree.value),
        {},
    )
    for leaf in tree.leaves.tolist():
        low, high, weight = rates.low[leaf], rates.high[leaf], tree.weight[leaf]
        interval = f"{checks.show(low)} to {checks.show(high)}" if low <= high else ""
        facts = ["no rows"]
        if weight:
            facts = [
                rows(weight),
                *target.words.node_facts(tree, leaf),
                *target.words.observed_texts(tree, leaf),
            ]
        if target.policy and target.policy.bounds:
            grade = grades_of(checks.risk(tree.value[[leaf]]), target.policy.bounds)[0]
            facts.append(f"grade {grade + 1}")
        found[leaf] = LeafWords(
            target.words.score_text(tree.value[leaf]), interval, facts, verdicts[leaf]
        )
    return found


def leaf_key(result: Result) -> str:
    checks = result.target.checks
    priors = " under the priors" if checks.has_priors else ""
    rest = "What was observed in training follows if it differs."
    if checks.honest_share:
        rest = "It allows for chance differences between the arms, so it is not just their gap."
    return f"A leaf leads with its score, {checks.score_name}{priors}, and a 95% interval. {rest}"
