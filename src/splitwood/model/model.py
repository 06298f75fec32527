"""The fitted model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack, get_args

import numpy as np

from splitwood.assess import policy
from splitwood.assess.challenger import Paired, check_comparable
from splitwood.assess.drift import FEWEST_ROWS_TO_JUDGE, Drift, InputCounts
from splitwood.assess.importance import squares_removed
from splitwood.assess.summary import fitted_group, read_batch, read_groups, summarise
from splitwood.atomic import StrPath, write_text
from splitwood.cluster import is_dask_frame
from splitwood.columns.frames import as_frame
from splitwood.data.dataset import Sample, WeightKind, make_sample
from splitwood.data.labels import Wordings, labelled
from splitwood.data.outcomes import Partners, name_of, paired, take_partners
from splitwood.data.schema import Schema
from splitwood.data.table import encode
from splitwood.editor import steering
from splitwood.editor.editor import Editor
from splitwood.errors import SplitwoodError, notify, unknown_name
from splitwood.folds.copies import Seen
from splitwood.model.assessment import Assessment
from splitwood.model.file import decode_model, encode_model, read_model, write_model
from splitwood.model.predicting import Predicting
from splitwood.partitions.checking import summaries_of
from splitwood.partitions.parts import of_frame
from splitwood.present import text
from splitwood.present.explanation import Explainer, Explanation
from splitwood.present.rules import rules_text
from splitwood.present.tables import TABLES, as_polars
from splitwood.prune.subtrees import Size
from splitwood.results.result import Result
from splitwood.targets.outcomes import Outcomes
from splitwood.trees.splits import SURROGATE

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


class Model:
    """A fitted tree, sum of trees, ruleset or boosted model. No method changes it.

    `X` may be a pandas, polars or Arrow table, whose columns are matched by name, or a NumPy or
    sparse array, whose columns go by position. A dict holds columns, or the cells of one row.

    Beside `y`, a model of counts takes their `exposure` and one of survival times `observed`.
    Either may instead be a second column of `y`, or a column of `X` under its name in training.
    """

    def __init__(self, result: Result) -> None:
        self.result = result

    @property
    def schema(self) -> Schema:
        """How each column is read."""
        return self.result.schema

    @property
    def classes(self) -> np.ndarray:
        """The classes in the order of the probabilities; empty for an interval target."""
        return self.schema.target.class_array()[self.schema.target.sorted_classes]

    @property
    def n_leaves(self) -> int:
        """The number of leaves or rules; for a boosted model, of all its trials; for a sum of
        trees, the lines of its card."""
        return self.result.predictor.n_leaves

    @property
    def n_splits(self) -> int:
        """The number of splits, or of the rules' conditions."""
        if card := (predictor := self.result.predictor).card:
            return card.n_splits
        return sum(len(member.tested_inputs()) for member in predictor.members)

    @property
    def inputs(self) -> list[str]:
        """The columns that scoring needs."""
        return [self.schema.columns[j].name for j in self.result.needed]

    @property
    def importances(self) -> np.ndarray:
        """Each column's share of the fall in squared error."""
        squares = squares_removed(self.result.predictor, len(self.schema.columns))
        return squares / (squares.sum() or 1)

    @cached_property
    def _predicting(self) -> Predicting:
        return Predicting(self.result)

    def predict(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        """The class or number for each row."""
        return self.schema.target.predict(self._predicting.values(X, n_jobs))

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> np.ndarray:
        """The probability of each class for each row."""
        if not self.schema.target.classes:
            raise SplitwoodError("Only a model of classes has probabilities.")
        return self._predicting.values(X, n_jobs)[:, self.schema.target.sorted_classes]

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """For each row and each of the `times`, the chance that the event has not yet come.

        It is read from the Kaplan-Meier curve of the row's leaf, flat after its follow-up ends.
        A sum of trees scales one curve by the row's relative hazard.
        """
        return self._predicting.survival(X, times)

    def apply(self, X: Any) -> np.ndarray:
        """Each row's leaf, numbered from 1, left to right; the heaviest if it reaches several."""
        return self.result.tree.leaf_number[self._predicting.nodes(X)]

    def leaf_indicators(self, X: Any, sparse: bool = False) -> Any:
        """A column of 0 and 1 for each leaf, as inputs to a later model; CSR if `sparse`."""
        from scipy.sparse import eye_array

        indicators = eye_array(self.result.tree.n_leaves, format="csr")[self.apply(X) - 1]
        return indicators if sparse else indicators.toarray()

    def score(
        self, X: Any, *, leaf_indicators: bool = False, explain: bool = False, reasons: int = 0
    ) -> "pl.DataFrame":
        """A frame of `prediction`, `probability_<class>` and `leaf`.

        With decisions, also `decision` and `expected_profit` or `expected_loss`; for counts,
        `expected_count` if `X` has their exposure. `reasons` adds so
        many columns, `reason_1` and on: the inputs that raise the row's risk most, in words. A
        Dask frame gives a Dask frame, to be scored partition by partition.
        """
        from splitwood.model.scores import MOST_REASONS, score_frame, score_partitions

        if not isinstance(reasons, int | np.integer) or not 0 <= reasons <= MOST_REASONS:
            raise SplitwoodError(f"reasons must be from 0 to {MOST_REASONS}, not {reasons!r}.")
        extras = leaf_indicators, explain, reasons
        if is_dask_frame(X):
            return score_partitions(self.result.for_columns(X.columns), X, *extras)
        result = self.result.for_columns((X := as_frame(X)).names)
        table = encode(X, result.schema, result.needed)
        if table.n_rows >= FEWEST_ROWS_TO_JUDGE:
            counts = InputCounts.estimated(self.result, table)
            if notice := Drift(self.result, counts, table.n_rows).notice():
                notify(notice)
        return score_frame(result, table, *extras)

    def contributions(self, X: Any, *, n_jobs: int | None = None) -> "pl.DataFrame":
        """A frame of `baseline`, then each input's exact Shapley value.

        For a tree, a row adds up to its predicted number, the probability of the event, or with
        more classes that of the class predicted for it. For a sum, it adds up to its card's total.
        """
        from splitwood.model.scores import contributions_frame

        return contributions_frame(self.result, self._predicting.table(X, n_jobs), n_jobs)

    def explain(self, X: Any, row: int = 0) -> Explanation:
        """The paths that one row takes, or the rules that fire for it, with their weights.

        `X` is a table, of which `row` is counted from 0, or one row as a dict.
        """
        table = encode(X, self.schema, self.result.predictor.inputs)
        if not 0 <= row < table.n_rows:
            raise SplitwoodError(f"There is no row {row}: rows count from 0 to {table.n_rows - 1}.")
        return Explainer(self.result, table).explain(row)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
        groups: Any = None,
        weight_kind: WeightKind | None = None,
        against: "Model | None" = None,
        **partners: Unpack[Partners],
    ) -> Assessment:
        """Statistics, leaves, gains, cut-offs and drift on new rows; without `y`, drift alone.

        `by` is a column of `X`, or a label for each row: all is then also given for each label,
        or for each month of a date. Whole-number weights are read as the model's own were,
        unless `weight_kind` says otherwise. Training rows among new ones count only for drift.
        Intervals allow for `groups` of like rows; by default, the column that grouped the fit's.
        `against` is the model in use, with which this one is compared on the same rows.
        """
        if weight_kind not in (None, *get_args(WeightKind)):
            raise unknown_name("weight_kind", weight_kind, get_args(WeightKind))
        y = self._paired(X, y, partners)
        if against is not None:
            if not isinstance(against, Model):
                raise SplitwoodError("against must be a model, as `load` or `model_` gives one.")
            check_comparable(self.result, against.result, is_dask_frame(X))
        name = by if isinstance(by, str) else name_of(by) or "group"
        if groups is None:
            names = list(X.columns) if is_dask_frame(X) else as_frame(X).names
            groups = fitted_group(names, self.result, against.result if against else None)
        if is_dask_frame(X):
            summaries = summaries_of(self.result, of_frame(X, y, sample_weight, groups, by))
        else:
            batch = read_batch(self.result, X, y, sample_weight, groups)
            summaries = summarise(
                self.result, batch, as_frame(X).column(by) if isinstance(by, str) else by
            )
        if y is not None and not (summaries.whole and summaries.whole.tested):
            raise SplitwoodError("None of the held-out rows has a target.")
        checked = Assessment(self.result, summaries, weight_kind, name)
        if against:
            other = read_batch(against.result, X, y, sample_weight)
            checked.against(
                against.result, Paired.of([self.result, against.result], [batch, other])
            )
        if checked.summary.n_seen > checked.summary.n_seen_tested:
            notify(checked.notices[0])
        return checked

    def table(self, name: str) -> "pl.DataFrame":
        """A polars frame: `statistics`, `leaves`, `sequence`, `cp`, `importance`, `confusion`,
        `nodes`, `rules` or `splits`; for a sum, `card` or `points`. One that
        does not apply to the model is empty."""
        if name not in TABLES:
            raise unknown_name("table", name, TABLES)
        return as_polars(TABLES[name](self.result))

    def subtree(
        self,
        leaves: Size = "best",
        X_val: Any = None,
        y_val: Any = None,
        sample_weight: Any = None,
        *,
        assess: str | None = None,
        **partners: Unpack[Partners],
    ) -> "Model":
        """The `best` or `largest` subtree, or the largest with at most so many leaves.

        Nothing is regrown. The measure and held-out rows are those of the fit, unless given.
        """
        result, rows, y_val = self.result, None, self._paired(X_val, y_val, partners)
        if X_val is not None:
            needed = {*result.needed, *(result.grown.tree.inputs if result.grown else ())}
            rows = make_sample(X_val, y_val, self.schema, needed, sample_weight)
        return self._changed(lambda own: steering.choose_again(own, leaves, assess, rows))

    def prune(self, *nodes: int) -> "Model":
        """The model with these nodes made leaves."""
        ids = tuple(node for given in nodes for node in np.ravel(given).tolist())
        return self._changed(lambda own: steering.prune_at(own, ids))

    def _changed(self, change: Callable[[Result], Result]) -> "Model":
        """The tree changes under its policy, which stays."""
        changed = change(policy.without_policy(self.result))
        return Model(policy.under_policy(self.result.target.policy, changed))

    def candidates(
        self,
        node: int,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        **partners: Unpack[Partners],
    ) -> "pl.DataFrame":
        """Each input's best split of a node, the worthiest first.

        Without the training rows, the node's split and the competitors that it kept.
        """
        tree, y = self.result.tree, self._paired(X, y, partners)
        position = tree.node(node)
        if X is not None:
            return self.editor(X, y, sample_weight).candidates(node)
        if tree.is_leaf[position]:
            raise SplitwoodError(f"Node {node} is a leaf. Give the training rows to search it.")
        splits = tree.splits
        splits = splits.take((splits["node"] == position) & (splits["role"] != SURROGATE))
        return steering.candidates_frame(splits, node, self.schema)

    def split(
        self,
        node: int,
        input: str,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        cuts: Any = None,
        groups: Any = None,
        missing: int | None = None,
        keep_subtrees: bool = False,
        **partners: Unpack[Partners],
    ) -> "Model":
        """The model with a node split on `input`, given the training rows.

        By default the split is the input's best. `cuts` are the values or ordered levels at which
        later branches begin; `groups` are lists of levels, and the rest form one more branch.
        `missing` is the branch for missing values, counted from 0; the one after the last is a
        branch of their own. `keep_subtrees` keeps the splits below, and works out their figures
        again.
        """
        editor = self.editor(X, self._paired(X, y, partners), sample_weight)
        how = {"cuts": cuts, "groups": groups, "missing": missing, "keep_subtrees": keep_subtrees}
        return editor.split(node, input, **how).model

    def grow(
        self,
        node: int,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        levels: int | None = None,
        **partners: Unpack[Partners],
    ) -> "Model":
        """The model grown on from each leaf at or under a node, given the training rows.

        The method's own rules hold, with any pruning that needs no held-out rows. `levels`
        replaces its limit on depth, and nothing is then pruned.
        """
        y = self._paired(X, y, partners)
        return self.editor(X, y, sample_weight).grow(node, levels=levels).model

    def editor(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        hold_out: bool = False,
        groups: Any = None,
        **partners: Any,
    ) -> "Editor[Model]":
        """An editor of this tree, which reads the training rows once for any number of edits.

        Without validation rows, `hold_out` sets a quarter of the rows aside as such, by `groups`
        if they are given, and counts the tree again on the rest. The validation rows' second
        column is `exposure_val` or `observed_val`.
        """
        from splitwood.model.editor_start import open_editor

        y_val = self._paired(X_val, y_val, take_partners(partners, "_val"))
        validation = self._sample(X_val, y_val, sample_weight_val)
        rows = X, self._paired(X, y, partners), sample_weight
        return open_editor(self.result, rows, validation, hold_out, groups)

    def edit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        out: StrPath | None = None,
        port: int = 0,
        browser: bool = True,
        **rows: Any,
    ) -> "Model":
        """Edit the tree in the browser, and return it when the page is finished or on Ctrl-C.

        `rows` are `X_val`, `y_val`, `sample_weight_val` or `groups`, as for `editor`; without
        validation rows, a quarter are held out. The page saves to `out`. The same call resumes
        edits that were cut short.
        """
        from splitwood.editor.python import edit

        y = self._paired(X, y, take_partners(rows))
        editor = self.editor(X, y, sample_weight, hold_out=True, **rows)
        return edit(editor, (X, y), (rows.get("X_val"), rows.get("y_val")), out, port, browser)

    def with_labels(
        self, labels: Wordings | StrPath | None = None, reasons: Wordings | None = None
    ) -> "Model":
        """The model with labels for its columns, and your own wording for its reasons, by name.

        `labels` may be a file: a table of `name`, `label` and perhaps `reason`, or an SPSS, Stata
        or SAS file. They add to those that the model has, and an empty text removes one.
        """
        return Model(replace(self.result, schema=labelled(self.schema, labels, reasons)))

    def with_policy(self, *, cutoff: Any = ..., grades: Any = ..., overrides: Any = ...) -> "Model":
        """The model with a policy, which `predict`, `score`, `evaluate` and the exports obey.

        From the score `cutoff` on, the prediction is the event. `grades` is a number of grades, or
        the scores at which they begin. `overrides` maps the numbers of leaves to a class, a
        decision or a number; they add to those that the model has. A part that is not given stays
        as it is. None removes a part, or one leaf's override.
        """
        return Model(policy.with_policy(self.result, cutoff, grades, overrides))

    def describe(self, *, all: bool = False) -> str:
        """The tree, its fit statistics, the misclassification table and importance, as text.

        A tree of more than 20 leaves is folded at its most important splits, unless `all`.
        """
        return text.describe(self.result, all)

    def rules(self) -> str:
        """Each leaf or rule in plain words, conditions merged and missing values stated."""
        return rules_text(self.result)

    def plot(
        self,
        kind: str = "tree",
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        **options: Any,
    ) -> "Figure":
        """A matplotlib figure; docs/plots.md lists the kinds and their options.

        Plots of predictions show the rows given, or else the fit's held-out rows. Weights and
        `groups` are read as by `evaluate`.
        """
        from splitwood.present.plots import plot
        from splitwood.present.plots.shown import GivenRows

        y = self._paired(X, y, take_partners(options))
        if sample := self._sample(X, y, sample_weight):
            frame = as_frame(X)
            groups = fitted_group(frame.names, self.result) if groups is None else groups
            sample = GivenRows.of(self.result, sample, read_groups(frame, groups))
        return plot(self.result, kind, sample, **options)

    def report(
        self,
        path: StrPath | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        **partners: Unpack[Partners],
    ) -> str:
        """One self-contained HTML page, also written to `path`. `X` and `y` are test rows."""
        from splitwood.present.report import render_report

        y = self._paired(X, y, partners)
        checked = None if X is None and y is None else self.evaluate(X, y, sample_weight)
        if checked and checked.repeated:
            notify(checked.notices[0])
        page = render_report(self.result, checked)
        if path is not None:
            write_text(path, page)
        return page

    def export(self, to: str, *, exposure: str | None = None, **options: Any) -> str:
        """Scoring code or a picture: `sql`, `python`, `sas`, `pmml`, `dot` or `svg`.

        SQL takes a `dialect` and a `table`. What a format cannot express exactly is refused.
        For counts, `exposure` names a column of the rows to be scored, and adds `expected_count`.
        """
        from splitwood.export import export

        return export(
            self.result.with_exposure(exposure) if exposure else self.result, to, **options
        )

    def _paired(self, X: Any, y: Any, partners: Mapping[str, Any]) -> Any:
        return paired(self.schema.target, X, y, **partners)

    def _sample(self, X: Any, y: Any, sample_weight: Any) -> Sample | None:
        if X is None and y is None:
            return None
        return make_sample(X, y, self.schema, self.schema.read_columns, sample_weight)

    def _repr_html_(self) -> str:
        from splitwood.present.report import render_summary

        return render_summary(self.result)

    def save(self, path: StrPath, *, keep_grown: bool = False) -> None:
        """Write the model as JSON, whole or not at all.

        `keep_grown` adds the tree as it was before pruning, so that a loaded model can choose a
        larger subtree. Its leaves may describe single training rows.
        """
        write_model(self.result, path, keep_grown)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model file, which has a version, and by name what a file omits."""
        result = self.result
        return {
            "file": encode_model(result, keep_grown=True),
            "outcomes": {
                role: vars(own) | {"target": None} for role, own in result.outcomes.items()
            },
            "seen": result.seen and vars(result.seen),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        result, seen = decode_model(state["file"], "in the pickle"), state["seen"]
        outcomes = {
            role: Outcomes(**own | {"target": result.target})
            for role, own in state["outcomes"].items()
        }
        self.result = replace(result, outcomes=outcomes, seen=seen and Seen(**seen))

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        target = self.schema.target.name
        return f"Model(method={self.result.method!r}, target={target!r}, n_leaves={self.n_leaves})"


def load(path: StrPath) -> Model:
    """Read a model file. It is checked in full, and nothing in it is executed."""
    return Model(read_model(path))
