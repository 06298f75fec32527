"""The methods as scikit-learn estimators."""

import functools
import inspect
import textwrap
import warnings
from collections.abc import Callable, Collection
from typing import Any, Self, cast, get_type_hints

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted, column_or_1d

from splitwood.cluster import is_dask_frame
from splitwood.columns.frames import is_sparse
from splitwood.data.dataset import Dataset, make_sample
from splitwood.data.outcomes import paired
from splitwood.errors import SplitwoodError, counted, new_notices_only, notify
from splitwood.methods import parameters as p
from splitwood.methods.base import Method
from splitwood.methods.catalogue import as_method
from splitwood.methods.option import options_of
from splitwood.model import Model
from splitwood.model.fitting import fit_model, read_training, read_validation

# The parameters of scikit-learn's trees, each with the options that do its job here.
_EQUIVALENTS = {
    "class_weight": {"priors": "priors='equal' (for 'balanced')", "costs": "costs"},
    "max_leaf_nodes": {"max_leaves": "max_leaves"},
    "ccp_alpha": {
        "cp": "cp (alpha over the root's loss)",
        "cv": "prune='cv' (which finds alpha by itself)",
        "confidence": "confidence (for pessimistic pruning)",
    },
    "min_impurity_decrease": {"min_worth": "min_worth", "cp": "cp"},
    "min_weight_fraction_leaf": {"min_samples_leaf": "min_samples_leaf"},
    "monotonic_cst": {"monotone": "monotone"},
}


class _Estimator(BaseEstimator):
    """To be combined with the parameters of a method."""

    n_jobs: int | None
    model_: Model
    feature_names_in_: np.ndarray
    _notices_given: set[str] | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if issubclass(cls, p.Parameters) and cls.__module__ == __name__:
            cls.__doc__ = f"{inspect.cleandoc(cls.__doc__ or '')}\n\n{_parameter_docs(cls)}"
            cls.__init__ = _naming_equivalents(cls.__init__)  # type: ignore[method-assign]

    @property
    def _method(self) -> Method:
        return cast(Method, as_method(self))

    def __sklearn_clone__(self) -> Self:
        """A search fits clones of one clone. They share their notices, so each is given once."""
        clone = super().__sklearn_clone__()
        clone._notices_given = set() if self._notices_given is None else self._notices_given
        return clone

    def set_params(self, **params: Any) -> Self:
        _refuse_foreign_parameters(type(self), params.keys() - self.get_params(deep=False))
        return super().set_params(**params)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Grow and prune; the result is `model_`.

        Whole-number weights count copies of a row, and other weights are relative. `groups`
        keeps each group on one side of every pruning fold. `X_val` and `y_val` are validation
        rows to prune on instead.
        """
        if isinstance(y, np.ndarray) and y.ndim == 2:
            y = column_or_1d(y, warn=True)
        with new_notices_only(self._notices_given):
            method, data = read_training(self._method, X, y, sample_weight, groups)
            _refuse_continuous_classes(data)
            self.with_model(fit_model(method, data, read_validation(data, X_val, y_val)))
        if data.schema.named and not all(isinstance(name, str) for name in _header(X)):
            del self.feature_names_in_
        return self

    def with_model(self, model: Model) -> Self:
        """Take `model`, such as a loaded one, as the result of fitting."""
        self.model_, self.n_features_in_ = model, len(model.schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, dtype=object)
        return self

    def _fitted(self, X: Any = None) -> Model:
        """The model, which is about to be given `X`."""
        if not hasattr(self, "model_"):  # The check itself takes longer than scoring a row.
            check_is_fitted(self, "model_")
        if hasattr(self, "feature_names_in_") and (
            isinstance(X, np.ndarray | list | tuple) or is_sparse(X)
        ):
            warnings.warn(  # In scikit-learn's words, which people's filters match.
                f"X does not have valid feature names, but {type(self).__name__} was fitted with "
                "feature names",
                stacklevel=3,
            )
        return self.model_

    def predict(self, X: Any) -> np.ndarray:
        """The class or number for each row."""
        return self._fitted(X).predict(X, n_jobs=self.n_jobs)

    def apply(self, X: Any) -> np.ndarray:
        """Each row's leaf, numbered from 1, left to right; the heaviest if it reaches several."""
        return self._fitted(X).apply(X)

    def decision_path(self, X: Any) -> Any:
        """A CSR matrix with a 1 for each node on a row's way to the leaf that `apply` gives.

        Its columns are the rows of `model_.table("nodes")`.
        """
        from scipy.sparse import csr_matrix

        model = self._fitted(X)
        tree = model.result.tree
        column, nodes = np.argsort(tree.preorder), tree.leaves[model.apply(X) - 1]
        starts = np.append(0, np.cumsum(tree.depth[nodes] + 1))
        columns, places = np.empty(starts[-1], np.intp), starts[1:] - 1
        while len(nodes):  # From the leaves up, a depth at a time.
            columns[places] = column[nodes]
            places, nodes = places[nodes > 0] - 1, tree.parent[nodes[nodes > 0]]
        return csr_matrix((np.ones_like(columns), columns, starts), (len(starts) - 1, len(tree)))

    def get_depth(self) -> int:
        """The most splits from the root to a leaf. For a single tree."""
        return int(self._fitted().result.tree.depth.max())

    def get_n_leaves(self) -> int:
        """The number of leaves or rules; for a boosted model, of all its trials."""
        return self._fitted().n_leaves

    def leaf_indicators(self, X: Any, sparse: bool = False) -> Any:
        """A column of 0 and 1 for each leaf, as inputs to a later model; CSR if `sparse`."""
        return self._fitted(X).leaf_indicators(X, sparse)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the fall in squared error."""
        return self._fitted().importances

    def _repr_html_(self) -> str:
        """In a notebook, a fitted estimator shows its model in place of scikit-learn's diagram."""
        return self.model_._repr_html_() if hasattr(self, "model_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if get_config()["display"] == "diagram" else {}
        return {"text/plain": repr(self), **html}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


class _Scoring:
    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for classes and R squared for a number. Rows without a target are left out."""
        result = self._fitted(X).result
        if is_dask_frame(X):
            found = self.model_.evaluate(X, y, sample_weight).statistics
            return (
                1 - found["misclassification"]
                if result.target.classes
                else found[result.target.score_name]
            )
        rows = make_sample(X, y, result.schema, result.needed, sample_weight)
        if rows.n_classes and (n := int((rows.y[rows.rows] == rows.n_classes).sum())):
            notify(f"Classes not seen in training were counted as errors, in {counted(n, 'row')}.")
        return result.target.score(result.target.test(result.predictor, rows))


class _Classifier(_Scoring, ClassifierMixin, _Estimator):
    @property
    def classes_(self) -> np.ndarray:
        return self._fitted().classes

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_` for each row."""
        return self._fitted(X).predict_proba(X, n_jobs=self.n_jobs)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class _Regressor(_Scoring, RegressorMixin, _Estimator):
    pass


class _OfCounts(_Regressor):
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        exposure_val: Any = None,
    ) -> Self:
        """As for any estimator. With `criterion="poisson"`, `y` counts events over an `exposure`,
        and with "tweedie" or "gamma" it is their cost. The model then predicts it for each unit.
        The exposure may also be a second column of `y`."""
        kind = self._method.kind
        y, y_val = (
            paired(kind, X, y, exposure=exposure),
            paired(kind, X_val, y_val, exposure=exposure_val),
        )
        return super().fit(X, y, sample_weight, groups=groups, X_val=X_val, y_val=y_val)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> float:
        """R squared; for counts and costs, the share of the deviance explained."""
        y = paired(self._fitted().schema.target, X, y, exposure=exposure)
        return super().score(X, y, sample_weight)


class _OfSurvival(_Scoring, _Estimator):
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        observed: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        observed_val: Any = None,
    ) -> Self:
        """As for any estimator. `y` holds times, and `observed` says which end in the event; or
        `y` holds both, as scikit-survival's structured array does."""
        kind = self._method.kind
        y, y_val = (
            paired(kind, X, y, observed=observed),
            paired(kind, X_val, y_val, observed=observed_val),
        )
        return super().fit(X, y, sample_weight, groups=groups, X_val=X_val, y_val=y_val)

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """For each row and each of the `times`, the chance that the event has not yet come."""
        return self._fitted(X).predict_survival(X, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, observed: Any = None) -> float:
        """Harrell's concordance."""
        y = paired(self._fitted().schema.target, X, y, observed=observed)
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class _OfEffects(_Scoring, _Estimator):
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        treatment: Any = None,
        propensity: Any = None,
        groups: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        treatment_val: Any = None,
        propensity_val: Any = None,
    ) -> Self:
        """As for any estimator. `treatment` says which rows were treated, and `propensity` gives
        each row's known chance of that, unless all had the same. They may also be the second and
        third columns of `y`. Validation rows are only tested."""
        kind = self._method.kind
        y, y_val = (
            paired(kind, X, y, treatment=treatment, propensity=propensity),
            paired(kind, X_val, y_val, treatment=treatment_val, propensity=propensity_val),
        )
        return super().fit(X, y, sample_weight, groups=groups, X_val=X_val, y_val=y_val)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        treatment: Any = None,
        propensity: Any = None,
    ) -> float:
        """The area of the Qini curve."""
        y = paired(self._fitted().schema.target, X, y, treatment=treatment, propensity=propensity)
        return super().score(X, y, sample_weight)


def _naming_equivalents(init: Callable[..., None]) -> Callable[..., None]:
    foreign = _EQUIVALENTS.keys() - inspect.signature(init).parameters
    init.__annotations__ = get_type_hints(init)  # Without their options, so that help is short.

    @functools.wraps(init)
    def checked(self: Any, *args: Any, **params: Any) -> None:
        _refuse_foreign_parameters(type(self), foreign & params.keys())
        init(self, *args, **params)

    return checked


def _refuse_foreign_parameters(estimator: type, names: Collection[str]) -> None:
    for name in sorted(_EQUIVALENTS.keys() & names):
        options = options_of(estimator)
        ours = " or ".join(text for own, text in _EQUIVALENTS[name].items() if own in options)
        cure = f"Use {ours}." if ours else "The manual lists the equivalents in other methods."
        raise SplitwoodError(f"{estimator.__name__} has no parameter {name}. {cure}")


def _header(X: Any) -> Any:
    return getattr(X, "column_names", None) or getattr(X, "columns", ())


def _refuse_continuous_classes(data: Dataset) -> None:
    classes = data.schema.target.classes
    if len(classes) > 2 and isinstance(classes[0], float) and not data.given.target.declared:
        raise SplitwoodError(
            "Unknown label type: the target is continuous. Use a regressor, or give the classes "
            "as text or categories."
        )


def _parameter_docs(method: type) -> str:
    entries = [
        f"{name} : {option.allowed()}, default={getattr(method, name)!r}\n"
        + textwrap.indent(textwrap.fill(option.help, 90), "    ")
        for name, option in options_of(method).items()
    ]
    return "\n".join(["Parameters", "----------", *entries])


class TreeClassifier(p.ClassificationTree, _Classifier):
    """A classification tree on numbers, text and gaps, pruned by cross-validation."""


class TreeRegressor(p.RegressionTree, _OfCounts):
    """A regression tree on numbers, text and gaps, pruned by cross-validation."""


class TreeSurvival(p.SurvivalTree, _OfSurvival):
    """A tree of censored times to an event, pruned by cross-validation. It predicts a relative
    hazard."""


class TreeUplift(p.UpliftTree, _OfEffects):
    """A tree of whom a treatment helps, from an experiment with a control group. It predicts the
    effect of treating a row, as measured on rows that the search never saw."""


class TreeSumClassifier(p.ClassificationSum, _Classifier):
    """A sum of small trees for two classes, read as a card. At depth 1 it is a scorecard."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class TreeSumRegressor(p.RegressionSum, _OfCounts):
    """A sum of small trees for a number, a count or a cost, read as a card."""


class TreeSumSurvival(p.SurvivalSum, _OfSurvival):
    """A sum of small trees for censored times to an event. It predicts a relative hazard."""


class CARTClassifier(p.ClassificationCart, _Classifier):
    """CART for classes: binary splits, surrogates, priors and costs, with rpart's defaults."""


class CARTRegressor(p.RegressionCart, _OfCounts):
    """CART for numbers: binary splits and surrogates, with rpart's defaults."""


class CARTSurvival(p.SurvivalCart, _OfSurvival):
    """CART for censored times to an event, as rpart has it. It predicts a relative hazard."""


class CHAIDClassifier(p.ClassificationChaid, _Classifier):
    """CHAID for classes: multiway splits by chi-square tests, with SPSS's defaults."""


class CHAIDRegressor(p.RegressionChaid, _Regressor):
    """CHAID for numbers: multiway splits by F tests, with SPSS's defaults."""


class C45Classifier(p.C45, _Classifier):
    """C4.5 as J48 has it: gain ratio, a branch for each level, pessimistic pruning; or rules."""


class C50Classifier(p.C50, _Classifier):
    """C5.0: C4.5 with merged levels and global pruning; or rules, and boosting of either."""
