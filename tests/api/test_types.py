"""What an editor and a type checker see."""

import ast
import importlib
import inspect
import pickle
from pathlib import Path

import pytest

import splitwood as sw

SOURCE = Path(__file__).parents[2] / "src"


def test_the_signature_is_short_and_names_the_choices():
    signature = str(inspect.signature(sw.TreeClassifier))
    assert len(signature) < 2500 and "Literal['auto', 'gini'" in signature


def test_an_estimator_shows_nothing_of_the_engine():
    assert not {"read", "learn", "recipe", "growth", "kinds"} & {*dir(sw.TreeClassifier())}


def test_a_misspelt_outcome_column_is_refused(credit):
    model = sw.TreeClassifier(max_depth=1).fit(*credit).model_
    with pytest.raises(TypeError, match="exposures"):
        model.evaluate(*credit, exposures=None)


@pytest.mark.parametrize("stub", sorted(SOURCE.rglob("*.pyi")), ids=lambda path: path.stem)
def test_a_kernel_has_all_that_its_stub_says(stub):
    def check(owner, body):
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                assert hasattr(owner, node.name)
            if isinstance(node, ast.ClassDef):
                check(getattr(owner, node.name), node.body)

    name = ".".join(stub.relative_to(SOURCE).with_suffix("").parts)
    check(importlib.import_module(name), ast.parse(stub.read_text()).body)


def test_a_pickle_holds_the_model_file_and_no_class_of_the_engine(credit):
    model = sw.TreeClassifier().fit(*credit).model_
    content = pickle.dumps(model)
    assert b"splitwood.trees" not in content and b'"version"' in content
    restored = pickle.loads(content)
    assert restored.score(credit[0]).equals(model.score(credit[0])) and str(restored) == str(model)
    assert restored.subtree("largest").n_leaves == model.subtree("largest").n_leaves
    assert restored.plot("roc").axes


def test_a_pickled_estimator_holds_the_model_file_too(credit):
    fitted = sw.TreeClassifier(max_depth=2).fit(*credit)
    content = pickle.dumps(fitted)
    assert b"splitwood.trees" not in content and b'"version"' in content
    assert (pickle.loads(content).predict_proba(credit[0]) == fitted.predict_proba(credit[0])).all()
