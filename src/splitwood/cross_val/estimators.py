"""`cross_validate`, for any scikit-learn estimator."""

from typing import Any

from splitwood.columns.frames import is_sparse
from splitwood.cross_val.foreign import UserRows, kind_of, scorers
from splitwood.cross_val.reading import read_any
from splitwood.cross_val.report import CrossValidation
from splitwood.cross_val.running import validate
from splitwood.data.dataset import Dataset
from splitwood.data.outcomes import paired
from splitwood.errors import SplitwoodError
from splitwood.folds import Splitter
from splitwood.methods.catalogue import as_method
from splitwood.methods.inner_folds import folds_of
from splitwood.methods.parameters import Parameters


def cross_validate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = 10,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
    observed: Any = None,
    treatment: Any = None,
    propensity: Any = None,
    scoring: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
    scheduler: Any = None,
) -> CrossValidation:
    """Fit the estimator without each fold, and test it on that fold.

    Parameters
    ----------
    estimator : a splitwood estimator or any scikit-learn classifier or regressor
    cv : a number of folds, a splitter, or (train, test) pairs
        A number means dealt by the rows' content and `random_state`, stratified for classes, and
        with each of the `groups`, and the copies of each row, on one side.
    groups : a label for each row
        No group is on both sides of a fold, nor of the estimator's own inner folds. By default,
        the labels of a grouped splitter.
    sample_weight : a weight for each row, in fitting and in every statistic
    exposure, observed, treatment, propensity : the further outcome columns, as for `fit`
    scoring : a scikit-learn scorer or its name, or a list or dict of those
        What `scores` holds; by default accuracy for classes and R squared for numbers.
    n_jobs : the most folds that run at once; by default, a splitwood estimator's own `n_jobs`
    scheduler : a Dask client or its scheduler's address; by default joblib's, if it has one
    """
    partners = {"exposure": exposure, "observed": observed}
    partners |= {"treatment": treatment, "propensity": propensity}
    data, rows = read_for(
        estimator, X, y, cv, groups, sample_weight, scoring, random_state, partners
    )
    n_jobs = estimator.n_jobs if n_jobs is None and isinstance(estimator, Parameters) else n_jobs
    return validate([estimator], data, folds_of(data, cv, random_state), rows, n_jobs, scheduler)[0]


def read_for(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any,
    groups: Any,
    weight: Any,
    scoring: Any,
    seed: int,
    partners: dict[str, Any],
) -> tuple[Dataset, UserRows]:
    """The table as we read it, and as the user gave it."""
    if groups is None and isinstance(cv, Splitter):
        cv.check_rows(len(y))
        groups = cv.groups
    X = X.tocsr() if is_sparse(X) else X
    if method := as_method(estimator):
        data = method.read(X, paired(method.kind, X, y, **partners), weight, groups)
        target = method.target_for(data)
    else:
        if given := [role for role, column in partners.items() if column is not None]:
            raise SplitwoodError(f"For this estimator, give {given[0]} as a second column of y.")
        data = read_any(kind_of(estimator), X, y, weight, groups)
        target = data.target
    # scikit-learn's scorers are about the class 1, and keep their meaning unless told otherwise.
    is_usual = 1 in target.classes and getattr(estimator, "event", None) is None
    event = None if is_usual else target.event_label
    return data, UserRows(X, y, weight is not None, scorers(scoring, event), seed)
