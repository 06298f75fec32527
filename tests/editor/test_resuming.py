"""Hand work comes back as the tree that it was: after a restart, a replay or an upgrade.

`saved` has the files that `splitwood edit` left after the steps below. The unversioned ones are
from commit 9b98afd, which held out other rows of credit.csv than later releases do.
"""

import json
import runpy
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import splitwood
from splitwood import C45Classifier, CARTClassifier, SplitwoodError, TreeClassifier, TreeRegressor
from splitwood.cli.app import run
from splitwood.editor.rows import Originals
from splitwood.editor.session import Session
from splitwood.editor.steps import Grow, Lock, Prune, Split, Subtree, Unlock
from splitwood.methods.steering import Workbench
from splitwood.model import editor_start
from splitwood.trees.node_rows import RowFinder
from tests.helpers import noisy_rows, plain_tree

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")

SAVED = Path(__file__).with_name("saved")
BARE = "--target Status --bare --cv=2"
SAVED_STEPS = [Split(1, "Age", ["30"]), Split(2, "Job", groups=[["fixed"]]), Lock(2)]
LATER_STEPS = [Split(3, "Income", ["100"], missing=0), Prune(3)]  # The last was undone.


@pytest.fixture
def edit(credit, tmp_path, monkeypatch, capsys):
    """Run `splitwood edit` up to where it serves. Give its session, or else its error."""
    monkeypatch.chdir(tmp_path)
    table = credit[0].select("Age", "Job", "Income").insert_column(0, credit[1])
    table.write_csv("all.csv")
    table[:3000].write_csv("first.csv")
    table[3000:].write_csv("rest.csv")
    sessions = []
    monkeypatch.setattr("splitwood.editor.server.serve", lambda s, *_: sessions.append(s))

    def start(line, *steps):
        capsys.readouterr()
        if status := run(["edit", "--out", "m.json", *line.split()]):
            assert status == 2
            return capsys.readouterr().err
        for step in steps:
            sessions[-1].apply(step)
        return sessions[-1]

    return start


def whole(model):
    """All that its file would hold."""
    return model.__getstate__()["file"]


def replayed(session, monkeypatch):
    Path("replay.py").write_text(session.script())
    monkeypatch.setattr(sys, "argv", ["replay.py", "again.json"])
    return runpy.run_path("replay.py", run_name="__main__")["model"]


def random_step(rng, editor):
    tree = editor.result.tree
    node, name = int(rng.choice(tree.ids[:12])), f"x{rng.integers(3)}"
    cuts = [str(cut) for cut in {*rng.integers(-1, 4, 2).tolist()}]
    steps = [
        Split(node, name),
        Split(node, name, cuts, keep_subtrees=True),
        Grow(node),
        Grow(1),
        Grow(node, 2),
        Prune(node),
        Unlock(node) if node in editor.state.locked else Lock(int(rng.choice(tree.ids))),
        Subtree(int(rng.integers(2, 40))),
    ]
    return steps[rng.integers(len(steps))]


ESTIMATORS = [
    TreeClassifier(cv=2),
    plain_tree(max_depth=7),
    CARTClassifier(cv=2, cp=0.001),
    C45Classifier(fuzzy=True),
    TreeRegressor(cv=2),
]


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 15))]
)
def test_random_work_comes_back_as_it_was_left(seed, tmp_path):
    rng, estimator, out = np.random.default_rng(seed), ESTIMATORS[seed % 5], tmp_path / "m.json"
    X, y = noisy_rows(seed, "variance" if seed % 5 == 4 else "gini", n=600)
    rows = X, y, [None, rng.integers(0, 3, 600), rng.uniform(0.2, 3, 600)][seed % 3]
    model = estimator.set_params(n_jobs=2).fit(*rows).model_

    def started():
        editor = model.editor(*rows, hold_out=True)
        editor.source = replace(editor.source, n_jobs=2)
        editor.bench = replace(editor.bench, n_jobs=2)
        return Session(editor, Originals(None, None), out)

    session, left = started(), {}
    for action in rng.choice(["step", "undo", "save", "restart"], 40, p=[0.7, 0.1, 0.05, 0.15]):
        left[session.position] = whole(session.editor.model), session.editor.state.locked
        if action == "step":
            with suppress(SplitwoodError):
                session.apply(random_step(rng, session.editor))
            continue
        if action == "undo":
            session.go_to(int(rng.integers(len(session.journal.entries) + 1)))
        elif action == "save":
            session.save()
            assert session.is_saved
        else:
            before, session = session, started()
            assert (session.position, session.is_saved) == (before.position, before.is_saved)
        assert (whole(session.editor.model), session.editor.state.locked) == left[session.position]
    assert len(left) > 3
    exec(session.script(), namespace := {})
    again = namespace["replay"](model.editor(*rows, hold_out=True))
    assert whole(again) == whole(session.editor.model)


def test_threads_that_share_a_finder_each_get_their_own_rows(credit):
    editor = plain_tree(max_depth=6).fit(*credit).model_.editor(*credit)
    tree, sample = editor.result.tree, editor.bench.sample
    finder, leaves, reached = (
        RowFinder(sample),
        np.tile(tree.leaves, 4),
        tree.score(sample.table)[1],
    )
    np.random.default_rng(0).shuffle(leaves)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda leaf: finder.at(tree, leaf).rows, leaves))
    finally:
        sys.setswitchinterval(interval)
    for leaf, rows in zip(leaves, found, strict=True):
        np.testing.assert_array_equal(rows, np.flatnonzero(reached == leaf))


def test_resuming_needs_neither_the_same_growth_nor_the_same_draw_of_rows(edit, monkeypatch):
    line = "all.csv --target Status --cv=2 --min-samples-leaf 5"
    first = edit(line, Grow(1, 6))
    first.save()
    draw = editor_start._held_out
    monkeypatch.setattr(editor_start, "_held_out", lambda data, seed: draw(data, seed + 1))
    assert whole(replayed(first, monkeypatch)) == whole(first.editor.model)
    monkeypatch.setattr(Workbench, "grow", lambda self, tree, *_: tree)
    again = edit(line)
    assert again.is_saved and whole(again.editor.model) == whole(first.editor.model)
    assert first.editor.model.n_leaves > 100
    with pytest.raises(SystemExit, match="2"):
        replayed(first, monkeypatch)


def test_a_step_adds_to_the_file_only_what_it_changed(edit):
    session = edit("all.csv --target Status --cv=2 --min-samples-leaf 5", Grow(1, 6))
    size, tree = session.path.stat().st_size, session.editor.result.tree
    for node in tree.ids[~tree.is_leaf][:-11:-1].tolist():
        session.apply(Prune(node))
    assert session.path.stat().st_size - size < 10 * 1500 < size < len(whole(session.editor.model))


def test_a_replay_needs_no_model_file_and_refuses_other_rows(edit, monkeypatch, capsys):
    assert not run(["fit", "all.csv", "--target", "Status", "--cv=2", "--out", "start.json"])
    session = edit("all.csv --model start.json", Split(1, "Age", ["30"]))
    Path("start.json").unlink()
    assert whole(replayed(session, monkeypatch)) == whole(session.editor.model)
    table = pl.read_csv("all.csv")
    table.with_columns(table["Income"].scatter(7, 1)).write_csv("all.csv")
    with pytest.raises(SystemExit, match="2"):
        replayed(session, monkeypatch)
    assert "not the rows" in capsys.readouterr().err


def test_another_start_overwrites_nothing(edit):
    edit(f"all.csv {BARE}", *SAVED_STEPS).save()
    before = {path: path.read_bytes() for path in Path().glob("m.json*")}
    assert not run(["fit", "all.csv", "--target", "Status", "--cv=2", "--out", "other.json"])
    for line, reason in [
        (f"all.csv {BARE} --max-depth 3", "with max_depth=None"),
        (f"all.csv {BARE} --priors equal", "priors"),
        (f"all.csv {BARE} --drop Job", "other rows or inputs"),
        (f"first.csv {BARE}", "other rows"),
        ("all.csv --model other.json", "another starting tree"),
    ]:
        error = edit(line)
        assert reason in error and "Split node 1 on Age at 30; " in error
    assert before == {path: path.read_bytes() for path in Path().glob("m.json*")}


def test_saved_means_that_the_file_holds_the_tree(edit):
    session = edit(f"all.csv {BARE}", *SAVED_STEPS)
    session.save()
    for position in 1, 3:
        session.go_to(position)
        assert session.is_saved == edit(f"all.csv {BARE}").is_saved == (position == 3)
    splitwood.load("m.json").prune(1).save("m.json")
    assert not edit(f"all.csv {BARE}").is_saved
    Path("m.json").unlink()
    assert not edit(f"all.csv {BARE}").is_saved


@pytest.mark.parametrize("out", ["m.json", "next.json"])
def test_a_saved_tree_goes_on_with_its_locks_weights_and_groups(out, edit, monkeypatch):
    row = pl.int_range(pl.len())
    pl.read_csv("all.csv").with_columns(w=row % 7 / 3 + 0.5, g=row // 5).write_csv("all.csv")
    first = edit(f"all.csv {BARE} --weight w --group g", *SAVED_STEPS)
    first.save()
    for name in "Income", "Job":
        line = f"all.csv --model m.json --out {out}"
        session = edit(line, Split(3, name))
        assert session.editor.state.locked == {2}
        np.testing.assert_array_equal(
            session.editor.validation.weight, first.editor.validation.weight
        )
        session.save()
        assert whole(replayed(session, monkeypatch)) == whole(splitwood.load(out))


def test_a_damaged_or_later_file_is_named_and_left_alone(edit):
    good = json.loads(edit(f"all.csv {BARE}", *SAVED_STEPS).path.read_text())
    entry = good["entries"][0] | {"patch": "AAAA"}
    for content, reason in [
        ('{"start": ', "cannot be read"),
        (json.dumps(good | {"position": 9}), "cannot be read"),
        (json.dumps(good | {"entries": [entry], "position": 0}), "cannot be read"),
        (json.dumps(good | {"start": good["start"] | {"held_out": "eJwDAAAAAAE="}}), "cannot be"),
        (json.dumps(good | {"version": 2}), "Upgrade splitwood"),
    ]:
        Path("m.json.edits").write_text(content)
        assert reason in edit(f"all.csv {BARE}")
        assert Path("m.json.edits").read_text() == content


def stored(name):
    for suffix in ".json", ".json.edits":
        shutil.copy(SAVED / f"{name}{suffix}", f"m{suffix}")
    return splitwood.load("m.json")


@pytest.mark.parametrize(
    "name, rows",
    [("version_1", "all.csv"), ("unversioned_validation", "first.csv --validation rest.csv")],
)
def test_stored_edits_resume_with_what_was_unsaved_or_undone(name, rows, edit):
    saved = stored(name)
    session = edit(f"{rows} {BARE}")
    assert [entry.step for entry in session.journal.entries] == SAVED_STEPS + LATER_STEPS
    assert session.editor.result.tree.ids.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert not session.is_saved and session.editor.state.locked == {2}
    session.go_to(3)
    columns = "node", "rule", "rows"
    assert session.editor.model.table("leaves")[columns].equals(saved.table("leaves")[columns])
    session.save()
    assert edit(f"{rows} {BARE}").is_saved
    is_kept = Path("m.json.edits").read_bytes() == (SAVED / f"{name}.json.edits").read_bytes()
    assert is_kept == name.startswith("unversioned")


@pytest.mark.parametrize("start", [BARE, "--model m.json"])
def test_unversioned_edits_of_another_start_go_on_from_the_saved_model(start, edit):
    saved, old = stored("unversioned_held_out"), Path("m.json.edits").read_bytes()
    assert "edited on other rows" in edit(f"first.csv {BARE}")
    shutil.copy(Path(__file__).parents[2] / "examples/data/credit.csv", "all.csv")
    session = edit(f"all.csv {start}")
    assert session.editor.model.table("leaves")["rule"].equals(saved.table("leaves")["rule"])
    assert "Split node 3 on Income at 100. To keep" in session.notes[-1]
    assert "release that made them, press Save" in session.notes[-1]
    session.apply(Split(3, "Job"))
    session.save()
    assert whole(edit(f"all.csv {start}").editor.model) == whole(session.editor.model)
    assert Path("m.json.edits").read_bytes() == old


@pytest.mark.parametrize("start", [BARE, f"{BARE} --priors equal", "--model start.json"])
def test_the_file_that_was_edited_on_is_no_test(start, edit, capsys):
    assert not run(["fit", "all.csv", "--target=Status", "--cv=2", "--out=start.json"])
    edit(f"all.csv {start}", Split(1, "Age", ["30"])).save()
    assert not run(["evaluate", "m.json", "all.csv"])
    assert "so they are no test" in "".join(capsys.readouterr())
