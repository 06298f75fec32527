"""New results from old, without the training rows: another subtree, or one pruned by hand."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import msgspec
import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.schema import Schema
from splitwood.errors import SplitwoodError, unknown_name
from splitwood.methods import options as o
from splitwood.methods.base import Method
from splitwood.methods.catalogue import find_method
from splitwood.methods.monotone import directions
from splitwood.methods.option import check_value, options_of
from splitwood.present.tables import as_polars, splits_columns
from splitwood.prune.complexity import Path
from splitwood.prune.evidence import by_strength, choose_by_evidence
from splitwood.prune.sequence import Grown, Pruning
from splitwood.prune.subtrees import Size, choose_subtree
from splitwood.results.profile import with_bands
from splitwood.results.result import Result
from splitwood.results.statistics import Evaluation, Role, evaluate, evaluate_leaves
from splitwood.targets.measures import Measure
from splitwood.trees.monotone import made_monotone
from splitwood.trees.splits import Splits
from splitwood.trees.tree import Tree

if TYPE_CHECKING:
    import polars as pl

# The option that gives each measure, where its name differs.
ASSESS_OF_MEASURE = {"cost": "profit", "loss": "profit", "": "profit"}


def choose_again(
    result: Result, size: Size, assess: str | None, validation: Sample | None
) -> Result:
    check_value("leaves", o.Subtree, size)
    size = size if isinstance(size, str) else int(size)
    grown, pruning = _grown(result, size, validation), result.pruning
    if size == "largest" and pruning.basis == "hand":
        # The user chose these splits, so none is dropped for failing to lower the loss.
        size = grown.tree.n_leaves
    if validation:
        grown = Grown(grown.tree, grown.tree.sum_rows(validation))
    measure = _measure(result, assess)
    is_same, method = measure.name == pruning.measure, method_of(result)
    if pruning.scale and pruning.best_leaves and is_same and validation:
        whole = pruning.grown_leaves
        tree, pruning, grown = choose_by_evidence(
            grown.tree, method.smooth(), measure, size, validation
        )
        pruning = msgspec.structs.replace(pruning, grown_leaves=whole)
    elif pruning.best_leaves and is_same and not validation:
        exact = method.exact_links
        path = by_strength(grown.tree) if pruning.scale else Path.by(grown.tree, measure, exact)
        alphas = path.alphas()
        best = path.position(alphas, pruning.best_leaves, 0)
        is_chosen = result.tree.n_leaves == (pruning.best_leaves if size == "best" else size)
        tree = path.at(alphas[path.position(alphas, size, best)])
        tree = result.tree if is_chosen and pruning.basis != "hand" else tree
    elif grown.validation is None and (pruning.basis == "validation" or size == "best"):
        raise SplitwoodError(
            "This model holds no held-out figures by that measure. Give validation rows, or fit "
            "again with the measure and size that you want."
        )
    else:
        held_out = (
            None
            if grown.validation is None
            else result.target.objective.node_sums(grown.validation)
        )
        tree, sequence = choose_subtree(grown.tree, measure, held_out, size)
        basis: Any = "validation" if held_out else "training"
        cleared: dict[str, Any] = {"folds": "", "best_leaves": None}
        pruning = msgspec.structs.replace(
            pruning, basis=basis, measure=measure.name, sequence=sequence, **cleared
        )
    chosen = _with_subtree(result, tree, grown, pruning)
    if not validation:
        return chosen
    tested = evaluate(result.target.test(tree, validation), "validation", True)
    kept = [evaluation for evaluation in chosen.evaluations if evaluation.role == "training"]
    return replace(chosen, evaluations=(*kept, tested), outcomes={}, stability=None)


def _grown(result: Result, size: Size, validation: Sample | None) -> Grown:
    if result.grown:
        return result.grown
    tree, pruning = result.tree, result.pruning
    most = pruning.sequence[-1].leaves if pruning.sequence else tree.n_leaves
    wanted = size
    if isinstance(size, str):
        best = tree.n_leaves if validation else pruning.best_leaves or tree.n_leaves
        wanted = best if size == "best" else most
    if min(int(wanted), most) > tree.n_leaves:
        raise SplitwoodError(
            f"This model holds only its chosen {tree.n_leaves:,} leaves. To choose a larger "
            "subtree later, save it with keep_grown=True, or fit with --keep-grown."
        )
    return Grown(tree)


def _measure(result: Result, assess: str | None) -> Measure:
    previous = result.pruning.measure
    name = assess or ASSESS_OF_MEASURE.get(previous, previous)
    if assess:
        check_value(
            "assess", options_of(type(method_of(result))).get("assess", o.ClassAssess), assess
        )
    own = method_of(result).measure(result.target)
    if name == "auto" or (not assess and own.name == previous):
        return own
    return result.target.objective.measure(
        name, cast(float, result.options.get("lift_depth", 0.25))
    )


def prune_at(result: Result, node_ids: tuple[int, ...]) -> Result:
    tree = result.tree
    splitting = ~tree.is_leaf
    splitting[[tree.node(node_id) for node_id in node_ids]] = False
    pruning = msgspec.structs.replace(result.pruning, basis="hand")
    return _with_subtree(result, tree.pruned(splitting), result.grown, pruning)


def within_rules(tree: Tree, result: Result) -> Tree:
    """Any change to a tree's leaves may put some out of order."""
    rules = cast(Any, result.options.get("monotone"))
    return made_monotone(tree, directions(rules, result.schema))


def _with_subtree(result: Result, tree: Tree, grown: Grown | None, pruning: Pruning) -> Result:
    """The statistics follow from the nodes' sums, unless a row can reach several leaves."""
    tree = within_rules(tree, result)
    sums_by_role: dict[Role, np.ndarray] = {"training": tree.training_sums.sums}
    if grown and grown.validation is not None:
        by_id = np.argsort(grown.tree.ids)
        nodes = by_id[np.searchsorted(grown.tree.ids[by_id], tree.ids)]
        sums_by_role["validation"] = grown.validation[nodes]
    evaluations: tuple[Evaluation, ...] = tuple(
        evaluate_leaves(tree, sums, role, chose_size=role == "validation")
        for role, sums in sums_by_role.items()
        if tree.is_crisp
    )
    if np.array_equal(tree.ids, result.tree.ids) and pruning.scale == result.pruning.scale:
        return replace(result, grown=grown, pruning=pruning)
    return replace(
        result,
        predictor=tree,
        grown=grown,
        pruning=pruning,
        evaluations=evaluations,
        usage={},
        profile=result.profile and with_bands(result.profile, None),
        outcomes={},
        stability=None,
        last_id=max(result.last_id, int(result.tree.ids.max())),
    )


def method_of(result: Result) -> Method:
    kind = find_method(result.method, type(result.target))
    if unknown := result.options.keys() - options_of(kind).keys():
        raise unknown_name("option", unknown.pop(), options_of(kind))
    options = kind.kinds[type(result.target)] | result.options | result.pruning.settings
    method = kind(**options)  # type: ignore[arg-type]
    method.check()
    return method


def candidates_frame(splits: Splits, node_id: int, schema: Schema) -> "pl.DataFrame":
    columns = splits_columns(splits, np.full(len(splits), node_id), schema)
    return as_polars(columns).drop("role", strict=False)
