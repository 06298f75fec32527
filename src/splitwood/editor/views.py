"""What the page is told of the tree and its nodes."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from splitwood.assess.segments import segments_of
from splitwood.data.dataset import Sample
from splitwood.editor.editor import Editor, State
from splitwood.editor.inputs import InputView, Json, narrow
from splitwood.editor.steps import Split
from splitwood.errors import SplitwoodError
from splitwood.methods.hand_splits import read_split
from splitwood.present.brief import brief_split
from splitwood.present.report.segments import RowSet, row_sets
from splitwood.present.report.views import view_of
from splitwood.present.text import HIGHER_IS_BETTER, STATISTICS
from splitwood.results.result import Result
from splitwood.targets.totals import Counting, effective_rows
from splitwood.trees.editing import sharpened
from splitwood.trees.node_rows import NodeRows, RowFinder
from splitwood.trees.splits import NO_SPLITS, Splits
from splitwood.wording import figure

LEVELS_LISTED = 4


class Views:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        editor.bench.lists  # noqa: B018  # Sorted now, so that the first node opens at once.
        self._held_out = editor.validation and RowFinder(editor.validation)
        self._best_splits = lru_cache(16)(lambda state, node: editor.best_splits(node))
        sets = filter(None, (editor.bench.sample, editor.validation))
        root = editor.result.tree.pruned(np.zeros(len(editor.result.tree), bool))
        self._totals = [root.sum_rows(rows)[0] for rows in sets]

    def tree(self, result: Result) -> Json:
        """The report's view, with the validation rows as its second set."""
        segments, rows = segments_of(result), self.editor.validation
        sets = row_sets(segments, None)
        if rows:
            sums = segments.sum_rows(rows)
            weights = (segments.weigh(rows.table, rows.weight**power) for power in (1, 2))
            # The validation rows come in groups like the training rows'.
            effects = result.profile.design_effects if result.profile else {}
            counting = Counting(
                result.weight_kind != "relative", effects.get(result.target.name, 1)
            )
            sizes = effective_rows(next(weights), next(weights), counting)
            rates, differs = (
                segments.checks.rates(segments.value, sums, sizes),
                segments.differing(sums, sizes),
            )
            sets.append(RowSet("Validation", rates.rows, rates, sums, differs))
        return view_of(segments, sets)

    def figures(self, state: State, before: State | None) -> list[Json]:
        """The whole tree's, for each set of rows, with the change since an earlier state."""
        target, now = state.result.target, self.editor.evaluations(state)
        then = self.editor.evaluations(before) if before else now
        known = now[0].statistics
        losses = [name for name in (*target.error_names, "average_loss") if name in known]
        losses = [name for name in losses if name not in HIGHER_IS_BETTER]
        names = dict.fromkeys(
            [*target.checks.main_statistics, *losses[:1], "average_loss", "average_profit"]
        )

        def entry(name: str, value: float | None, earlier: float | None) -> Json:
            if value is None:
                return {"text": ""}
            if earlier is None or figure(value) == figure(earlier):
                return {"text": figure(value)}
            change = f"{'+' if value > earlier else '-'}{figure(abs(value - earlier), 2)}"
            return {
                "text": figure(value),
                "change": change,
                "isBetter": (value < earlier) == (name in losses),
            }

        return [
            {
                "title": STATISTICS.get(name, name),
                "sets": [
                    entry(name, a.statistics.get(name), b.statistics.get(name))
                    for a, b in zip(now, then, strict=True)
                ],
            }
            for name in names
            if name in known
        ]

    def candidates(self, node: int) -> list[Json]:
        """Every input: those with a split by its worth, then the others."""
        schema, tree = self.editor.result.schema, self.editor.result.tree
        splits = (
            self._best_splits(self.editor.state, node)
            if tree.weight[tree.node(node)]
            else NO_SPLITS
        )
        found: dict[int, Json] = {}
        for s in range(len(splits)):
            worth, branches = (
                float(splits["worth"][s]),
                brief_split(splits, s, schema, LEVELS_LISTED),
            )
            found[int(splits["input"][s])] = {
                "worth": worth,
                "shown": narrow(worth),
                "branches": branches,
            }
        found |= {j: {} for j in self.editor.bench.sample.table.inputs if j not in found}
        return [
            {
                "input": j,
                "name": schema.columns[j].name,
                "label": schema.title(schema.columns[j].name),
            }
            | own
            for j, own in found.items()
        ]

    def rows(self, node: int) -> list[NodeRows]:
        tree = self.editor.result.tree
        training = self.editor.bench.finder.at(sharpened(tree), tree.node(node))
        return [training, *([self._held_out.at(tree, tree.node(node))] if self._held_out else [])]

    def input(self, node: int, name: str) -> Json:
        editor, tree = self.editor, sharpened(self.editor.result.tree)
        j, splits = editor.result.schema.position(name), self._best_splits(editor.state, node)
        if j not in editor.bench.sample.table.inputs:
            raise SplitwoodError(f"{name!r} is not one of the inputs.")
        wholes: list[Sample] = list(filter(None, (editor.bench.sample, editor.validation)))
        sets = [own.sample(whole, [j]) for own, whole in zip(self.rows(node), wholes, strict=True)]
        best: Splits = splits.take(splits["input"] == j)
        return InputView(editor.bench, tree, tree.node(node), j, sets, self._totals).content(best)

    def preview(self, step: Split) -> Json:
        """The children that a split would make, and what it would do to the whole tree."""
        cuts = self._cuts(step)
        how = step.cuts, step.groups, step.missing, step.keep_subtrees
        state = self.editor.after_split(step.node, step.input, *how)
        tree = state.result.tree
        node = tree.node(step.node)
        top = tree.pruned(np.isin(np.arange(len(tree)), [node, *tree.ancestors(node)]))
        nodes = self.tree(replace(state.result, predictor=top))["nodes"]
        return {
            "children": nodes[-int(tree.n_children[node]) :],
            "cuts": cuts,
            "leaves": tree.n_leaves,
            "figures": self.figures(state, self.editor.state),
        }

    def _cuts(self, step: Split) -> list[float]:
        """The page has a branch for each box that a cut is typed in, so each needs its own cut."""
        schema, cuts = self.editor.result.schema, list[float]()
        j = schema.position(step.input)
        for text in step.cuts or ():
            if not text.strip():
                raise SplitwoodError("A cut is empty. Type it, or remove it.")
            cut = read_split(schema.columns[j], j, [text], None, np.zeros(0)).points[0].item()
            if cut in cuts:
                raise SplitwoodError(f"Two cuts are at {text}. Change one, or remove it.")
            cuts.append(cut)
        return cuts

    def sequence(self) -> Json:
        from splitwood.present.plots.summaries import MEASURES

        measure = self.editor.bench.recipe.measure
        name, sign = (
            "squared_error" if measure.lift else measure.name,
            -1 if measure.name == "profit" else 1,
        )
        points: list[Json] = []
        for entry in self.editor.sequence():
            losses = [sign * loss for loss in (entry.training, entry.held_out) if loss is not None]
            points.append(
                {
                    "leaves": entry.leaves,
                    "values": losses,
                    "shown": [narrow(loss, 4) for loss in losses],
                }
            )
        best = min(points, key=lambda point: sign * point["values"][-1])
        title = MEASURES.get(name, name.replace("_", " ").capitalize())
        return {"title": title, "points": points, "best": best["leaves"]}
