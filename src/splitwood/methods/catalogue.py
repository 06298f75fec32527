"""The methods by name."""

from typing import Any

from splitwood.errors import SplitwoodError
from splitwood.methods.base import Method
from splitwood.methods.c45 import C45
from splitwood.methods.c50 import C50
from splitwood.methods.cart import ClassificationCart, RegressionCart, SurvivalCart
from splitwood.methods.chaid import ClassificationChaid, RegressionChaid
from splitwood.methods.option import options_of
from splitwood.methods.sums.method import ClassificationSum, RegressionSum, SurvivalSum
from splitwood.methods.tree import ClassificationTree, RegressionTree, SurvivalTree
from splitwood.methods.uplift import UpliftTree
from splitwood.targets import Target

METHODS: tuple[type[Method], ...] = (
    ClassificationTree,
    RegressionTree,
    SurvivalTree,
    UpliftTree,
    ClassificationSum,
    RegressionSum,
    SurvivalSum,
    ClassificationCart,
    RegressionCart,
    SurvivalCart,
    ClassificationChaid,
    RegressionChaid,
    C45,
    C50,
)
_BY_PARAMETERS = {method.__bases__[-1]: method for method in METHODS}


def find_method(name: str, kind: type[Target]) -> type[Method]:
    for method in METHODS:
        if method.name == name and kind in method.kinds:
            return method
    others = dict.fromkeys(method.name for method in METHODS if kind in method.kinds)
    raise SplitwoodError(
        f"The method {name!r} does not do the task {kind.task!r}. Use {' or '.join(others)}."
    )


def as_method(estimator: Any) -> Method | None:
    """The method with the parameters of one of our estimators; None for any other estimator."""
    if isinstance(estimator, Method):
        return estimator
    for parameters in type(estimator).__mro__:
        if method := _BY_PARAMETERS.get(parameters):
            return method(**{name: getattr(estimator, name) for name in options_of(method)})
    return None
