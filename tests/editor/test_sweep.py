"""Every input of every reference table can be split by hand, as the page would do it."""

import json

import pytest

from splitwood import SplitwoodError
from splitwood.cli.app import run
from splitwood.cli.edit import editor_for
from splitwood.editor.api import Api
from splitwood.editor.journal import shape_of
from splitwood.editor.rows import Originals
from splitwood.editor.session import Session
from splitwood.editor.steps import Prune, Split

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")]


def first_draft(node, found):
    """The split with which the page opens an input: the best, or else one made by hand."""
    draft, name = found.get("best"), found["name"]
    if levels := [level["name"] for level in found.get("levels", ())]:
        branches = draft["branches"] if draft else [0] + [1] * (len(levels) - 1)
        pairs = list(zip(levels, branches, strict=True))
        how = {"groups": [[v for v, b in pairs if b == own] for own in sorted({*branches})]}
        size = len(how["groups"])
    else:
        cuts = (
            draft["cuts"]
            if draft
            else sorted(found.get("stops", ()), key=lambda s: s["worth"])[-1:]
        )
        how, size = {"cuts": [cut["text"] for cut in cuts]}, len(cuts) + 1
    missing = draft["missing"] if draft else "own" if size == 1 and found["hasGaps"] else None
    can_split = "gaps" in found and size + (missing == "own") > 1
    return (
        Split(node, name, **how, missing=size if missing == "own" else missing)
        if can_split
        else None
    )


@pytest.mark.parametrize("folder", ["reference", "targets"])
def test_every_input_is_opened_previewed_and_applied(folder, shared, tmp_path):
    for table, about in json.loads((shared / folder / "datasets.json").read_text()).items():
        roles = {"--target": "target", "--exposure": "exposure", "--observed": "event"}
        flags = [f"{flag}={about[key]}" for flag, key in roles.items() if key in about]
        editor = editor_for([str(shared / folder / about["file"]), *flags])
        session = Session(editor, Originals(None, None), tmp_path / f"{table}.json")
        views, node = Api(session).views, 1
        session.apply(Prune(1))
        for _ in "root", "below":
            base, shapes = session.position, []
            for candidate in reversed(views.candidates(node)):
                found = views.input(node, candidate["name"])
                if not (step := first_draft(node, found)):
                    assert "worth" not in candidate, (table, candidate["name"])
                    continue
                try:
                    shown = [
                        child["sets"][0]["weight"] for child in views.preview(step)["children"]
                    ]
                except SplitwoodError as error:
                    assert "worth" not in candidate and "one outcome" in str(error), (table, step)
                    continue
                session.apply(step)
                tree = editor.result.tree
                assert editor.bench.has_grown(tree)
                children = tree.children(tree.node(node))
                assert shown == pytest.approx(tree.weight[children]), (table, step)
                shapes.append(shape_of(tree))
                session.go_to(base)
            session.go_to(base + 1)  # The worthiest input's split, read back from the file.
            tree = editor.result.tree
            assert shape_of(tree) == shapes[-1]
            impurity = tree.impurity * tree.is_leaf
            node = int(tree.ids[impurity.argmax()])


def test_the_commands_split_a_saved_model_of_ames_by_hand(shared, tmp_path):
    data, out = str(shared / "reference/data/ames.csv"), str(tmp_path / "m.json")
    assert not run(["fit", data, "--target=Sale_Price", "--cv=2", "--max-depth=2", "--out", out])
    assert not run(["steer", out, "--data", data, "--split", "1", "Year_Built=1980"])
    editor = editor_for([data, "--model", out]).split(1, "Year_Built", cuts=[1980])
    assert editor.model.table("leaves")["rule"][1] == "Year_Built >= 1980"
