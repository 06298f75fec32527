"""Decision trees that people can read, defend and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from splitwood.cross_val import compare, cross_validate
    from splitwood.data.files import read_table
    from splitwood.errors import SplitwoodError, SplitwoodWarning
    from splitwood.estimators import (
        C45Classifier,
        C50Classifier,
        CARTClassifier,
        CARTRegressor,
        CARTSurvival,
        CHAIDClassifier,
        CHAIDRegressor,
        TreeClassifier,
        TreeRegressor,
        TreeSumClassifier,
        TreeSumRegressor,
        TreeSumSurvival,
        TreeSurvival,
        TreeUplift,
    )
    from splitwood.model import Model, load

# Names load on first use, so that the command never waits for scikit-learn.
_HOMES = {
    "Model": "model",
    "SplitwoodError": "errors",
    "SplitwoodWarning": "errors",
    "compare": "cross_val",
    "cross_validate": "cross_val",
    "load": "model",
    "read_table": "data.files",
}
__all__ = [
    "C45Classifier",
    "C50Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CARTSurvival",
    "CHAIDClassifier",
    "CHAIDRegressor",
    "Model",
    "SplitwoodError",
    "SplitwoodWarning",
    "TreeClassifier",
    "TreeRegressor",
    "TreeSumClassifier",
    "TreeSumRegressor",
    "TreeSumSurvival",
    "TreeSurvival",
    "TreeUplift",
    "compare",
    "cross_validate",
    "load",
    "read_table",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "cross_val":
        return import_module("splitwood.cross_val")
    if name not in __all__:
        raise AttributeError(f"module 'splitwood' has no attribute {name!r}")
    return getattr(import_module(f"splitwood.{_HOMES.get(name, 'estimators')}"), name)


def __dir__() -> list[str]:
    return __all__
