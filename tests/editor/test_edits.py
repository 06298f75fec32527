"""The editor object, against rows counted by hand and trees built afresh."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.sparse import csr_array

import splitwood
from splitwood import C45Classifier, CARTClassifier, CHAIDClassifier, SplitwoodError, TreeClassifier
from splitwood.methods import steering
from tests.helpers import noisy_rows, plain_tree

ESTIMATORS = [
    plain_tree(max_depth=3),
    TreeClassifier(max_depth=3, cv=2, priors="equal"),
    CARTClassifier(prune="none", max_depth=3),
    CHAIDClassifier(max_depth=2),
    C45Classifier(max_depth=3, costs={("bad", "good"): 3}),
]


@pytest.fixture(scope="module")
def root(credit):
    return plain_tree(max_depth=0).fit(*credit).model_


def leaves(model):
    return model.table("leaves").drop("node")


@pytest.mark.parametrize("missing", [0, 1, 2])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_missing_values_go_where_they_are_put(estimator, missing, credit):
    X, y = credit
    model = estimator.fit(X, y).model_.split(1, "Income", X, y, cuts=[100], missing=missing)
    expected = (X["Income"] >= 100).cast(int).fill_null(missing).to_numpy()
    np.testing.assert_array_equal(model.apply(X), expected + 1)
    assert model.table("leaves")["rows"].to_list() == pytest.approx(np.bincount(expected))


def test_missing_values_may_be_split_off_alone_or_moved_in_the_best_split(root, credit):
    alone = root.split(1, "Income", *credit, cuts=[], missing=1)
    assert alone.table("leaves")["rule"].to_list() == ["Income is not missing", "Income is missing"]
    best, moved = (root.split(1, "Income", *credit, missing=m).result.tree for m in (None, 2))
    assert (moved.splits.points == best.splits.points).all() and moved.n_leaves == 3


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_moved_cut_gives_the_tree_that_building_again_gives(estimator, credit):
    def built(cut):
        editor = model.editor(*credit).split(1, "Income", cuts=[cut], missing=missing)
        low, high = editor.result.tree.ids[1:3]
        editor.split(low, "Job", groups=[["fixed"]], missing=0)
        editor.split(high, "Assets", cuts=[3000], missing=missing)
        return editor.split(editor.result.tree.ids[-1], "Age", cuts=[30, 50], missing=1)

    model = estimator.fit(*credit).model_
    missing = None if model.result.method in ("cart", "c45") else 1  # Surrogates; fractions.
    editor, fresh = built(90), built(150).model
    ids = editor.result.tree.ids
    moved = editor.split(1, "Income", cuts=[150], keep_subtrees=True).model
    # A split that is made with those below it is shrunk with them too.
    assert_frame_equal(leaves(moved), leaves(fresh), abs_tol=0.05)
    np.testing.assert_array_equal(moved.result.tree.ids, ids)
    np.testing.assert_array_equal(moved.apply(credit[0]), fresh.apply(credit[0]))


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_keep_every_node_true_to_its_rows(seed, tmp_path):
    criterion, rng = ["gini", "variance"][seed % 2], np.random.default_rng(seed)
    X, y = noisy_rows(seed, criterion)
    weight, missing = rng.integers(0, 3, len(y)), ["branch", "fractional", "surrogate"][seed % 3]
    rows = csr_array(X) if seed % 4 == 3 else X, y, weight
    model = plain_tree(criterion, max_depth=4, missing=missing).fit(*rows).model_
    editor, seen = model.editor(*rows), set(model.result.tree.ids)
    for _ in range(12):
        before = editor.result.tree
        node, cuts = rng.choice(before.ids[:6]), rng.integers(-1, 4, rng.integers(1, 3))
        try:
            editor.split(node, f"x{rng.integers(3)}", cuts=cuts, keep_subtrees=True)
        except SplitwoodError as error:
            assert "Choose another" in str(error)
            editor.prune(node).grow(node, levels=2)
        tree = editor.result.tree
        assert not (set(tree.ids) - set(before.ids)) & seen
        seen.update(tree.ids)
        assert editor.bench.has_grown(tree) and tree.weight.min() > 0
    editor.model.save(tmp_path / "m.json")
    np.testing.assert_array_equal(
        splitwood.load(tmp_path / "m.json").predict(X), editor.model.predict(X)
    )


def test_subtrees_follow_their_rows_when_branches_come_and_go(root, credit):
    editor = root.editor(*credit).split(1, "Age", cuts=[30]).split(3, "Age", cuts=[40, 60])
    editor.split(1, "Age", cuts=[22, 30], keep_subtrees=True)
    assert editor.model.table("nodes").filter(parent=3)["node"].to_list() == [4, 5, 6]
    editor.split(1, "Age", cuts=[22, 45], keep_subtrees=True)
    rules = editor.model.table("leaves")["rule"].str.strip_suffix(" or missing")
    assert rules.to_list()[2:] == ["45 <= Age < 60", "Age >= 60"]
    editor.split(1, "Job", groups=[["fixed"]]).split(editor.last_id, "Age", cuts=[40])
    editor.split(1, "Job", groups=[["freelance", "partime"], ["fixed"]], keep_subtrees=True)
    assert ["Age" in rule for rule in editor.model.table("leaves")["rule"]] == [1, 1, 0, 0]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_node_gives_the_same_by_its_own_rows_as_by_the_sorted_table(
    estimator, credit, monkeypatch
):
    model, found = estimator.fit(*credit).model_.prune(3), []
    for share in 0, 2:
        monkeypatch.setattr(steering, "LEAST_SHARE_TO_FILTER", share)
        found.append((model.candidates(3, *credit), leaves(model.grow(3, *credit, levels=2))))
    for filtered, own in zip(*found, strict=True):
        assert_frame_equal(filtered, own, rel_tol=1e-9, abs_tol=1e-12)


def test_numbers_are_not_reused_after_undoing_pruning_or_saving(root, credit, tmp_path):
    editor = root.editor(*credit).split(1, "Age").undo().split(1, "Income")
    assert editor.result.tree.ids.tolist() == [1, 4, 5]
    editor.model.prune(1).save(tmp_path / "m.json")
    again = splitwood.load(tmp_path / "m.json").split(1, "Age", *credit)
    assert again.result.tree.ids.tolist() == [1, 6, 7]
    assert editor.undo().redo().model.inputs == ["Income"]
    with pytest.raises(SplitwoodError, match="nothing to redo"):
        editor.redo()


def test_a_lock_holds_against_every_edit(credit):
    editor = plain_tree(max_depth=3).fit(*credit).model_.editor(*credit).lock(2)
    for step in [
        lambda: editor.prune(1),
        lambda: editor.prune(4),
        lambda: editor.split(1, "Age"),
        lambda: editor.split(8, "Age"),
        lambda: editor.grow(2),
    ]:
        with pytest.raises(SplitwoodError, match="Unlock it first"):
            step()
    grown = editor.grow(1, levels=1).model.table("leaves")["node"].to_list()
    assert grown[:4] == [8, 9, 10, 11] and len(grown) > 8
    assert editor.sequence()[0].leaves == 5
    assert editor.subtree(5).model.table("leaves")["node"].to_list() == [8, 9, 10, 11, 3]
    assert editor.unlock(2).subtree(1).model.n_leaves == 1


def test_a_locked_node_keeps_its_rule_but_a_cut_above_it_may_move(root, credit):
    editor = root.editor(*credit).split(1, "Age", cuts=[30]).split(3, "Income").lock(3)
    with pytest.raises(SplitwoodError, match="locked node 3 another rule"):
        editor.split(1, "Seniority", cuts=[2], keep_subtrees=True)
    assert editor.split(1, "Age", cuts=[35], keep_subtrees=True).model.n_leaves == 3


def test_a_subtree_follows_the_missing_values_that_are_most_of_its_rows(shared):
    table = pl.read_csv(shared / "sas/hmeq.csv", infer_schema_length=None)
    X, y = table.drop("BAD"), table["BAD"]
    editor = plain_tree(max_depth=0).fit(X, y).model_.editor(X, y)
    editor.split(1, "DEBTINC", cuts=[44], missing=1).split(3, "DELINQ", cuts=[1])
    editor.split(1, "DEBTINC", cuts=[44], missing=2, keep_subtrees=True)
    tree = editor.result.tree
    assert tree.weight[tree.node(3)] == X["DEBTINC"].null_count() and tree.n_children[tree.node(3)]


def test_numbers_split_by_hand_beside_a_year(concrete):
    X, y = concrete[0].with_columns(year=1950 + pl.int_range(pl.len()) % 60), concrete[1]
    editor = splitwood.TreeRegressor(cv=2, max_depth=1).fit(X, y).model_.editor(X, y)
    for name in "year", "cement":
        cut = X[name].median()
        rows = editor.split(1, name, cuts=[cut]).model.table("leaves")["rows"]
        assert rows.to_list() == [(X[name] < cut).sum(), (X[name] >= cut).sum()]


def test_a_long_sequence_is_thinned_and_keeps_its_ends(credit):
    editor = plain_tree(max_depth=7).fit(*credit).model_.editor(*credit)
    sizes = [entry.leaves for entry in editor.sequence(20)]
    assert (
        sizes[:11] == list(range(1, 12)) and sizes[-1] == editor.model.n_leaves > len(sizes) == 20
    )


def test_the_sequence_has_the_losses_of_the_subtrees_that_it_offers(concrete):
    X, y = (part.filter(concrete[0].is_unique()) for part in concrete)
    model = plain_tree("variance", max_depth=3).fit(X[::2], y[::2]).model_
    editor = model.editor(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2])
    for entry in editor.sequence():
        errors = (editor.subtree(entry.leaves).model.predict(X) - y.to_numpy()) ** 2
        assert (entry.training, entry.held_out) == pytest.approx(
            (errors[::2].mean(), errors[1::2].mean())
        )
    assert editor.model.n_leaves == 8


def test_held_out_groups_stay_whole_and_out_of_the_tree(credit):
    (X, y), groups = credit, np.arange(len(credit[1])) // 10
    editor = plain_tree(max_depth=0).fit(X, y).model_.editor(X, y, hold_out=True, groups=groups)
    is_held = editor.validation.weight > 0
    assert not set(groups[is_held]) & set(groups[~is_held]) and "by group" in editor.notes[0]
    model = editor.split(1, "Age", cuts=[40]).model
    training, validation = model.result.evaluations
    checked = model.evaluate(X.filter(is_held), y.filter(is_held))
    assert validation.statistics == pytest.approx(checked.statistics) and validation.chose_size
    assert training.rows == (~is_held).sum() == pytest.approx(0.75 * len(y), rel=0.02)
    assert "Age" in checked.table("drift")["input"]
    resumed = model.editor(X, y, hold_out=True, groups=groups)
    assert len(resumed.notes) == 1 and resumed.model.describe() == model.describe()


def test_copies_of_training_rows_are_no_validation(credit):
    X, y = credit
    model = plain_tree(max_depth=1).fit(X[:2000], y[:2000]).model_
    editor = model.editor(X[:2000], y[:2000], X_val=X[1000:3000], y_val=y[1000:3000])
    assert editor.model.result.evaluations[-1].rows == pytest.approx(1000, abs=3)
    assert "validation rows that the training rows have" in editor.notes[0]
    with pytest.raises(SplitwoodError, match="all training rows"):
        model.editor(X[:2000], y[:2000], X_val=X[:2000], y_val=y[:2000])


def test_mistakes_in_a_split_are_named(root, credit):
    editor = root.editor(*credit)
    for options, message in [
        ({"cuts": [30], "missing": 3}, "from 0 to 1, or 2"),
        ({"cuts": [30], "missing": "left"}, "from 0 to 1, or 2"),
        ({"cuts": [30], "missing": 2}, "without rows"),
        ({"cuts": []}, "2 to 100 branches"),
        ({"cuts": ["old"]}, "must be a number, not 'old'"),
    ]:
        with pytest.raises(SplitwoodError, match=message):
            editor.split(1, "Age", **options)
    assert len(editor.states) == 1


def test_cuts_of_dates_are_read_in_the_columns_zone():
    when = pl.datetime_range(
        pl.datetime(2024, 1, 1), pl.datetime(2024, 1, 3), "1h", time_zone="Asia/Tokyo", eager=True
    )
    X, y = pl.DataFrame({"when": when}), np.arange(len(when)) % 2
    model = plain_tree(max_depth=0).fit(X, y).model_.split(1, "when", X, y, cuts="2024-01-02")
    assert model.table("leaves")["rows"].to_list() == [24, 25]


@pytest.mark.parametrize("node", [1, 2, 7])
def test_a_split_by_hand_has_the_surrogates_that_the_search_gives_it(node, credit):
    model = CARTClassifier(prune="none", cp=0, max_depth=3).fit(*credit).model_
    editor = model.editor(*credit).split(node, "Income")
    cut = editor.result.tree.splits.parts(editor.result.tree.splits_of(node - 1)[0])[0][0]
    searched = editor.model.table("splits").filter(node=node)
    by_hand = editor.split(node, "Income", cuts=cut).model.table("splits").filter(node=node)
    assert by_hand.equals(searched) and len(searched) > 1


def test_rows_that_chose_the_splits_give_the_saved_model_no_figures(credit):
    def roles(depth):
        model = plain_tree(max_depth=depth).fit(*credit).model_
        for _ in range(2):
            model = model.editor(*credit, hold_out=True).model
        return [evaluation.role for evaluation in model.result.evaluations]

    assert roles(2) == ["training"]
    assert roles(0) == ["training", "validation"]
