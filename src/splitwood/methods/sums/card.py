"""From a sum's terms to its card: each input's splits merged into bands, and the interactions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from splitwood.data.dataset import Sample
from splitwood.data.schema import Schema
from splitwood.grow.rows.bins import Coding
from splitwood.methods.effective_rows import root_stats
from splitwood.methods.sums.rows import Rows
from splitwood.methods.sums.terms import Side, Term
from splitwood.targets.totals import ratio
from splitwood.tolerances import TINY
from splitwood.trees.ensemble import Ensemble
from splitwood.trees.splits import BELOW, EQUAL, NO_SPLITS, Splits
from splitwood.trees.sums import AMOUNT, Points, Sum
from splitwood.trees.tree import Tree


@dataclass
class Draft:
    """A member before its rows are counted. Arrays are by node."""

    splits: list[Splits]
    parent: np.ndarray
    sets: list[tuple[Side, ...]]
    amount: np.ndarray  # Zero but for leaves.
    is_centred: bool = False


def make_card(
    rows: Rows,
    terms: Sequence[Term],
    amounts: np.ndarray,
    given: Sequence[Term],
    points: Points | None,
) -> Ensemble:
    """The `given` terms mark bands even if they are no longer among the terms."""
    schema, coding = rows.data.schema, rows.coding
    amount_of = dict.fromkeys(given, 0.0) | dict(zip(terms, amounts[1:].tolist(), strict=True))
    drafts = [Draft([], np.array([-1]), [()], np.zeros(1))]
    for column in {term.side.column for term in amount_of if not term.parent}:
        own = {t: a for t, a in amount_of.items() if t.side.column == column and not t.parent}
        drafts.append(_bands(schema, coding, own))
    drafts += [_interaction(schema, coding, t, a) for t, a in amount_of.items() if t.parent]

    class_weight = rows.data.target.objective.class_weight(rows.data)
    sums = rows.amounts([own for draft in drafts for own in draft.sets], class_weight)
    by_member = np.split(sums, list(accumulate(len(draft.sets) for draft in drafts))[:-1])
    drafts[0].amount += amounts[0] + _shift_by_priors(rows, class_weight)
    for draft, (weight, *_) in zip(drafts, map(np.transpose, by_member), strict=True):
        if draft.is_centred:
            mean = weight @ draft.amount / weight[0]
            draft.amount[1:] -= mean
            drafts[0].amount += mean
    trees = [_tree(d, own[:, 0], points) for d, own in zip(drafts, by_member, strict=True)]
    order = sorted(range(len(trees)), key=lambda m: _place(trees[m]))
    observed = tuple(np.nan_to_num(ratio(*by_member[m][: len(trees[m]), 1:].T)) for m in order)
    card = Sum(rows.link, len(amount_of), _whole(rows.data, class_weight), observed, points)
    return Ensemble(tuple(trees[m] for m in order), card)


def _whole(data: Sample, class_weight: np.ndarray) -> Tree:
    stats, one = root_stats(data), np.ones(1, np.int32)
    value = data.target.objective.value(stats, class_weight)
    return Tree(data.target, -one, one, stats, value, np.ones(1), NO_SPLITS, class_weight)


def _place(tree: Tree) -> tuple[int, np.float32, list[int]]:
    """The baseline, the inputs and the interactions; those that matter most first."""
    return min(len(tree.splits), 2), -np.float32(tree.impurity[0]), tree.inputs


def _shift_by_priors(rows: Rows, class_weight: np.ndarray) -> float:
    if not len(class_weight):
        return 0
    shares = rows.link.amounts(np.arange(2))[0]
    return float(np.log(class_weight) @ (2 * shares - 1))


def _bands(schema: Schema, coding: Coding, terms: dict[Term, float]) -> Draft:
    column, is_in = next(iter(terms)).side.column, np.array([term.side.bins for term in terms]).T
    _, first, band = np.unique(is_in, axis=0, return_index=True, return_inverse=True)
    amount = is_in[first] @ np.array([*terms.values()])
    is_nominal = schema.columns[coding.inputs[column]].kind == "nominal"
    # Levels are listed from the least amount, values in their order, and missing values last.
    order = np.lexsort((first, amount * is_nominal, first == len(band) - 1))
    band = np.argsort(order)[band.ravel()]
    cuts = {int(np.argmax(t.side.bins != t.side.bins[0])): t.side.cut for t in terms}
    sets = [(), *((Side(column, band == b),) for b in range(len(first)))]
    parent = np.append(-1, np.zeros(len(first), int))
    split = _split(schema, coding, column, band, cuts)
    return Draft([split], parent, sets, np.append(0, amount[order]), is_centred=True)


def _interaction(schema: Schema, coding: Coding, term: Term, amount: float) -> Draft:
    draft, node = Draft([], np.array([-1]), [()], np.zeros(2 * len(term.sides) + 1)), 0
    for side in term.sides:
        branch = 1 * (side.bins != side.bins[0])
        draft.splits.append(
            _split(schema, coding, side.column, branch, {int(branch.argmax()): side.cut})
        )
        draft.splits[-1]["node"][:] = node
        draft.parent = np.append(draft.parent, [node, node])
        draft.sets += [(*draft.sets[node], Side(side.column, branch == b)) for b in (0, 1)]
        node = len(draft.sets) - 1 - int(side.bins[0])
    draft.amount[node] = amount
    return draft


def _split(
    schema: Schema, coding: Coding, column: int, branch: np.ndarray, cuts: dict[int, float]
) -> Splits:
    """`branch` is by bin, and `cuts` by the first bin above each."""
    j, known = int(coding.inputs[column]), branch[:-1]
    fields = {"input": j, "n_branches": branch.max() + 1, "missing": branch[-1]}
    if schema.columns[j].kind == "nominal":
        return Splits.one(np.arange(len(known)), known, test=EQUAL, **fields)
    starts = np.flatnonzero(np.diff(known)) + 1
    points = [*(cuts[start] for start in starts.tolist()), np.inf]
    return Splits.one(points, known[np.append(0, starts)], test=BELOW, **fields)


def _tree(draft: Draft, weight: np.ndarray, points: Points | None) -> Tree:
    amount, parent, n = draft.amount, draft.parent.astype(np.int32), len(weight)
    if points:
        amount = np.rint(amount / points.per_point + points.at_even_odds * (n == 1)) + 0.0
    if draft.is_centred:
        split = draft.splits[0]
        # Without rows of their own, missing values go with most of the others.
        if not weight[-1] and split["missing"][0] not in split.branches:
            amount, parent, weight, n = amount[:-1], parent[:-1], weight[:-1], n - 1
            split["n_branches"][:], split["missing"][:] = n - 1, weight[1:].argmax()
    n_siblings = np.bincount(parent[1:], minlength=n)[parent]
    share = np.where(weight[parent] > 0, weight / weight[parent].clip(TINY), 1 / n_siblings.clip(1))
    share[0] = 1
    shape = parent, np.arange(1, n + 1), np.zeros((n, 3)), amount[:, None], share
    tree = Tree(AMOUNT, *shape, Splits.join(draft.splits), np.zeros(0))
    total, squares = (tree.up(tree.is_leaf * weight * amount**k) for k in (1, 2))
    mean = np.where(tree.is_leaf, amount, total / weight.clip(TINY))
    squares = np.where(tree.is_leaf, 0, squares - total * mean).clip(0)
    return replace(tree, stats=np.column_stack([weight, mean, squares]), value=mean[:, None])
