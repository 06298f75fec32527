"""A fitted result with all that is known about it: what is saved, shown and exported."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from splitwood.columns.column import Column
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError
from splitwood.folds.copies import Seen
from splitwood.prune.sequence import Grown, Pruning
from splitwood.results.profile import Profile
from splitwood.results.stability import Stability
from splitwood.results.statistics import Evaluation, Role
from splitwood.targets import Target
from splitwood.targets.outcomes import Outcomes
from splitwood.targets.outputs import Output, policy_outputs
from splitwood.trees.ensemble import Predictor, Vote
from splitwood.trees.score_bands import score_position
from splitwood.trees.tree import Tree

OptionValue = str | bool | int | float | tuple[str, ...] | dict[str, str] | None


@dataclass(frozen=True, eq=False)
class Result:
    schema: Schema
    predictor: Predictor
    pruning: Pruning
    method: str
    options: dict[str, OptionValue] = field(default_factory=dict)
    weight_kind: str | None = None  # "counts" or "relative", if there were weights.
    evaluations: tuple[Evaluation, ...] = ()
    notices: tuple[str, ...] = ()
    grown: Grown | None = None
    usage: dict[str, float] = field(default_factory=dict)  # C5.0's, by input.
    # A sample of the predictions behind each evaluation, for plots. It is never saved.
    outcomes: dict[Role, Outcomes] = field(default_factory=dict)
    stability: Stability | None = None
    profile: Profile | None = None
    seen: Seen | None = None  # Never saved, since it would tell whether a row was trained on.
    last_id: int = 0  # After edits, the highest number that any node has had.
    # Of the training and held-out rows together, if an editor parted them. It is never shown.
    all_rows: Evaluation | None = None
    before_policy: tuple[Evaluation, ...] = ()  # The figures that a policy replaced.
    unit: float | None = None  # The weight of one effective row, if splits are tested by p-value.

    @property
    def target(self) -> Target:
        return self.schema.target

    @property
    def as_fitted(self) -> tuple[Evaluation, ...]:
        """The evaluations of the model without any policy."""
        return self.before_policy or self.evaluations

    @property
    def tree(self) -> Tree:
        if not (tree := self.predictor.single_tree):
            kind = "a sum of trees" if self.predictor.card else "a ruleset or a boosted model"
            raise SplitwoodError(f"That takes a single tree, not {kind}.")
        return tree

    @property
    def members(self) -> list["Result"]:
        """A result for each boosted trial, in which costs play no part; else just this."""
        if not isinstance(self.predictor.combiner, Vote):
            return [self]
        schema = self.schema.with_target(self.target.without_costs())
        return [replace(self, predictor=member, schema=schema) for member in self.predictor.members]

    @property
    def outputs(self) -> list[Output]:
        """What scoring and every export give, the prediction first."""
        target, card = self.target, self.predictor.card
        of_policy = policy_outputs(target.policy, score_position(target))
        return [*target.outputs, *(card.outputs if card else ()), *of_policy]

    @property
    def needed(self) -> list[int]:
        """The columns that scoring reads."""
        return [*self.predictor.inputs, *map(self.schema.position, self.target.cost_columns)]

    def with_exposure(self, name: str) -> "Result":
        """For scoring rows that have their exposure in this column, and so an expected count."""
        schema = self.schema.with_target(self.target.with_exposure(name))
        if name not in schema.names:
            schema = schema.with_columns((*schema.columns, Column(name, "cost", "number")))
        return replace(self, schema=schema)

    def for_columns(self, names: Collection[str]) -> "Result":
        """For scoring a table of these columns, which may include the exposure."""
        name = self.target.exposure
        return self.with_exposure(name) if name and name in names and self.schema.named else self
