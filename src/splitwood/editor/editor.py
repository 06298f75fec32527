"""A tree under edit, with its rows and its history."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

import numpy as np
from msgspec import structs

from splitwood.assess.advice import advice
from splitwood.assess.importance import usage
from splitwood.assess.policy import carried, restored, under_policy, with_policy, without_policy
from splitwood.data.dataset import Sample
from splitwood.editor.steering import candidates_frame, method_of, within_rules
from splitwood.errors import SplitwoodError
from splitwood.methods.steering import Workbench, open_leaves
from splitwood.prune.sequence import MOST_LISTED, Grown, Subtree
from splitwood.prune.sizes import BestBySize
from splitwood.results.profile import profile_of, with_bands
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation, Role, evaluate
from splitwood.targets.outcomes import Outcomes
from splitwood.trees.editing import numbered, sharpened, under
from splitwood.trees.splits import Splits
from splitwood.trees.tree import Tree

if TYPE_CHECKING:
    import polars as pl

Model = TypeVar("Model")

FITTED_ON_HELD_OUT = (
    "The rows held out for editing had helped to choose the splits, so the model keeps no figures "
    "of them. Test it on new rows."
)


@dataclass(frozen=True, eq=False)
class State:
    result: Result
    locked: frozenset[int] = frozenset()
    evaluations: list[Evaluation] = field(default_factory=list)  # Filled when first wanted.


class Source(Protocol):
    """What an editor was opened on, with the means to store its trees and to open them again."""

    @property
    def given(self) -> Result: ...

    @property
    def digest(self) -> str:
        """Of the rows, before any are held out."""

    def held_out(self, editor: "Editor") -> np.ndarray:
        """For each row, the most weight that it has in the editor's validation."""

    def parted(self, result: Result, held_out: np.ndarray) -> tuple[Workbench, Sample | None]: ...

    def opened(self, result: Result) -> "Editor": ...

    def encode(self, result: Result) -> bytes: ...

    def decode(self, content: bytes, path: Any = None) -> Result: ...


class Editor(Generic[Model]):
    """Holds the encoded rows, their sorted inputs, any validation rows, and every step.

    Each edit changes the editor and returns it; `model` is the tree as it stands. Nodes go by the
    numbers in the printed tree, and no number is given twice.
    """

    def __init__(
        self,
        as_model: Callable[[Result], Model],
        source: Source,
        result: Result,
        bench: Workbench,
        validation: Sample | None = None,
        notes: tuple[str, ...] = (),
    ) -> None:
        self._as_model, self.source = as_model, source
        self.bench, self.validation, self.notes = bench, validation, notes
        self.begin(State(result))

    def begin(self, state: State) -> None:
        self.states, self.position = [state], 0
        self.last_id = highest_id(state.result)

    @property
    def state(self) -> State:
        return self.states[self.position]

    @property
    def result(self) -> Result:
        return self.state.result

    @property
    def model(self) -> Model:
        """The tree as it stands, with its training and validation figures."""
        finished = under_policy(
            self.result.target.policy, self._finished(without_policy(self.result))
        )
        return self._as_model(self._finished(finished) if finished.before_policy else finished)

    def _finished(self, result: Result) -> Result:
        rows, outcomes = self.bench.sample, self._outcomes(result.tree)
        tree, kept = result.tree, [e for e in result.evaluations if e.role not in outcomes]
        inputs = (result.grown.tree if result.grown else tree).inputs
        profile = profile_of(rows, inputs, float(rows.weight.sum()))
        if result.profile:
            profile = structs.replace(result.profile, inputs=profile.inputs, bands=None)
        if FITTED_ON_HELD_OUT in result.notices:
            outcomes.pop("validation", None)
        training, *validation = _evaluated(outcomes)
        return replace(
            result,
            evaluations=(training, *kept, *validation),
            outcomes=result.outcomes | {role: own.thinned() for role, own in outcomes.items()},
            usage=usage(tree, rows) if method_of(result).reports_usage else {},
            profile=profile,
            seen=self.source.given.seen,
            all_rows=self._of_all_rows(tree),
        )

    def candidates(self, node: int) -> "pl.DataFrame":
        """Each input's best split of a node, the worthiest first."""
        return candidates_frame(self.best_splits(node), node, self.result.schema)

    def split(
        self,
        node: int,
        input: str,
        *,
        cuts: Any = None,
        groups: Any = None,
        missing: int | None = None,
        keep_subtrees: bool = False,
    ) -> Self:
        """As `Model.split`."""
        return self._go(self.after_split(node, input, cuts, groups, missing, keep_subtrees))

    def grow(self, node: int, *, levels: int | None = None) -> Self:
        """As `Model.grow`, but not from the leaves under a lock."""
        if levels is not None and not (isinstance(levels, int | np.integer) and levels > 0):
            raise SplitwoodError(f"levels must be a whole number, 1 or more, not {levels!r}.")
        tree = sharpened(self.result.tree)
        leaves = open_leaves(tree, self._unlocked(node), self._locks(tree))
        return self._go(self._with(self.bench.grow(tree, leaves, levels)))

    def prune(self, *nodes: int) -> Self:
        """Make these nodes leaves."""
        tree = self.result.tree
        splitting = ~tree.is_leaf
        splitting[[self._unlocked(node) for node in nodes]] = False
        return self._go(self._with(tree.pruned(splitting)))

    def subtree(self, leaves: int) -> Self:
        """Of the subtrees with at most so many leaves, the one that fits the training rows best.

        A larger one can be chosen again, until the tree is changed in another way.
        """
        largest, by_size, sizes = self._subtrees(leaves)
        if leaves < sizes[0]:
            raise SplitwoodError(f"The smallest subtree on offer has {sizes[0]:,} leaves.")
        (chosen,) = by_size.splitting([sizes[sizes <= leaves][-1]])
        return self._go(self._with(largest.pruned(chosen), Grown(largest)))

    def policy(self, *, cutoff: Any = None, grades: Any = None, overrides: Any = None) -> Self:
        """Put this policy in place of any other, as `Model.with_policy` reads it."""
        result = with_policy(without_policy(self.result), cutoff, grades, overrides)
        return self._go(State(result, self.state.locked))

    def lock(self, node: int) -> Self:
        """Keep the node and all below it as they are: no edit may split, grow or prune them."""
        self.result.tree.node(node)
        return self._go(replace(self.state, locked=self.state.locked | {node}))

    def unlock(self, node: int) -> Self:
        """Take the lock off a node."""
        if node not in self.state.locked:
            raise SplitwoodError(f"Node {node} has no lock of its own.")
        return self._go(replace(self.state, locked=self.state.locked - {node}))

    def undo(self) -> Self:
        """Take back the last step."""
        if not self.position:
            raise SplitwoodError("There is nothing to undo.")
        self.position -= 1
        return self

    def redo(self) -> Self:
        """Take again the step that was last undone."""
        if self.position == len(self.states) - 1:
            raise SplitwoodError("There is nothing to redo.")
        self.position += 1
        return self

    # What a page shows before a step is taken.

    def best_splits(self, node: int) -> Splits:
        tree = sharpened(self.result.tree)
        return self.bench.candidates(tree, tree.node(node))

    def after_split(
        self, node: int, input: str, cuts: Any, groups: Any, missing: Any, keep_subtrees: bool
    ) -> State:
        tree, j = sharpened(self.result.tree), self.result.schema.position(input)
        how = cuts, groups, missing, keep_subtrees
        return self._with(self.bench.split(tree, self._unlocked(node), j, *how))

    def evaluations(self, state: State) -> list[Evaluation]:
        """Of the training rows, then of any validation rows."""
        if not state.evaluations:
            state.evaluations.extend(_evaluated(self._outcomes(state.result.tree)))
        return state.evaluations

    def sequence(self, most: int = MOST_LISTED) -> list[Subtree]:
        """The subtrees that `subtree` offers, with their losses.

        Of more than `most` sizes, the larger ones are listed at growing intervals.
        """
        tree, by_size, sizes = self._subtrees()
        if len(sizes) > most:
            sparse = np.geomspace(len(sizes), most // 2 + 1, most - most // 2).round() - 1
            sizes = sizes[np.union1d(np.arange(most // 2), sparse).astype(int)]
        sets = [tree.training_sums]
        if self.validation:
            sets.append(tree.target.objective.node_sums(tree.sum_rows(self.validation)))
        losses = [self.bench.recipe.measure.loss.per_row(tree, rows) for rows in sets]
        changes = [(loss[0], tree.change_by_split(loss)) for loss in losses]
        return [
            Subtree(size, *(float(root + by[mask].sum()) for root, by in changes))
            for size, mask in zip(sizes.tolist(), by_size.splitting(sizes.tolist()), strict=True)
        ]

    def _subtrees(self, most: float = np.inf) -> tuple[Tree, BestBySize, np.ndarray]:
        """The largest subtree, its best of each size within the locks, and those sizes."""
        now = self.result.tree
        tree = self.result.grown.tree if self.result.grown else now
        frozen_leaves = now.ids[now.is_leaf & under(now, self._locks(now))]
        tree = tree.pruned(~tree.is_leaf & ~np.isin(tree.ids, frozen_leaves))
        must_split = (tree.up(under(tree, self._locks(tree))) > 0) & ~tree.is_leaf
        most = int(min(max(most, tree.pruned(must_split).n_leaves), tree.n_leaves))
        loss = self.bench.recipe.measure.loss.per_row(tree, tree.training_sums)
        penalty = 2 * np.abs(loss).sum() + 1
        by_size = BestBySize(tree, loss + penalty * must_split, most)
        if not must_split.any():
            return tree, by_size, by_size.sizes
        holds_locks = by_size.splitting(by_size.sizes.tolist())[:, must_split].all(axis=1)
        return tree, by_size, by_size.sizes[holds_locks]

    def _outcomes(self, tree: Tree) -> dict[Role, Outcomes]:
        test = tree.target.test
        found: dict[Role, Outcomes] = {
            "training": test(tree, self.bench.sample, tree.training_sums.sums)
        }
        if self.validation:
            found["validation"] = test(tree, self.validation)
        return found

    def _of_all_rows(self, tree: Tree) -> Evaluation | None:
        """By these figures `evaluate` knows the table from which the validation rows were drawn."""
        rows, held = self.bench.sample, self.validation
        if not held or held.y is not rows.y:
            return None
        whole = rows.weighted(rows.weight + held.weight)
        return evaluate(tree.target.test(tree, whole), "training")

    def _locks(self, tree: Tree) -> list[int]:
        return [tree.node(node) for node in self.state.locked]

    def _unlocked(self, node: int) -> int:
        """The position of a node that may be edited."""
        tree = self.result.tree
        position = tree.node(node)
        for held in self.state.locked.intersection(tree.ids[[position, *tree.ancestors(position)]]):
            raise SplitwoodError(f"Node {held} is locked. Unlock it first.")
        return position

    def _with(self, tree: Tree, grown: Grown | None = None) -> State:
        old, tree = self.result.tree, numbered(tree, self.last_id)
        for node in sorted(self.state.locked):
            if not np.isin(old.ids[under(old, old.node(node))], tree.ids).all():
                raise SplitwoodError(f"That would prune the locked node {node}. Unlock it first.")
            if _inputs_above(old, node) != _inputs_above(tree, node):
                raise SplitwoodError(
                    f"That would give the locked node {node} another rule. Unlock it first."
                )
        policy, bare = self.result.target.policy, without_policy(self.result)
        if policy:
            tree = replace(restored(tree, policy), target=bare.target)
            grown = grown and Grown(replace(restored(grown.tree, policy), target=bare.target))
        return State(carried(policy, by_hand(bare, tree, grown, self.last_id)), self.state.locked)

    def _go(self, state: State) -> Self:
        self.position += 1
        self.states[self.position :] = [state]
        self.last_id = max(self.last_id, state.result.last_id)
        return self


def highest_id(result: Result) -> int:
    return max(result.last_id, int(result.tree.ids.max()))


def by_hand(result: Result, tree: Tree, grown: Grown | None = None, last_id: int = 0) -> Result:
    """The figures and the sequence belonged to the old tree, so they go."""
    cleared: dict[str, Any] = {"measure": "", "folds": "", "sequence": (), "best_leaves": None}
    outdated = advice(result) if result.evaluations else []
    return replace(
        result,
        notices=tuple(notice for notice in result.notices if notice not in outdated),
        predictor=within_rules(tree, result),
        grown=grown,
        pruning=structs.replace(
            result.pruning, basis="hand", grown_leaves=tree.n_leaves, **cleared
        ),
        evaluations=(),
        profile=result.profile and with_bands(result.profile, None),
        outcomes={},
        stability=None,
        last_id=max(last_id, int(tree.ids.max())),
    )


def _inputs_above(tree: Tree, node: int) -> list[int]:
    return tree.splits["input"][tree.first_split[tree.ancestors(tree.node(node))]].tolist()


def _evaluated(outcomes: dict[Role, Outcomes]) -> list[Evaluation]:
    return [evaluate(own, role, role == "validation") for role, own in outcomes.items()]
