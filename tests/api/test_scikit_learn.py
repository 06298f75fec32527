import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import splitwood
from tests.helpers import noisy_rows

ESTIMATORS = [
    getattr(splitwood, name)() for name in splitwood.__all__ if name.endswith(("fier", "ssor"))
]
pytestmark = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


@pytest.mark.filterwarnings("ignore")
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert results
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def test_search_over_a_pipeline_and_pickle(estimator):
    X, y = noisy_rows(0, "gini" if is_classifier(estimator) else "variance")
    is_sum = "max_splits" in estimator.get_params()
    y = y > 0 if is_sum and is_classifier(estimator) else y
    name = f"{type(estimator).__name__.lower()}__max_{'splits' if is_sum else 'depth'}"
    search = GridSearchCV(make_pipeline(StandardScaler(), clone(estimator)), {name: [0, 3]}, cv=3)
    assert search.fit(X, y).best_params_ == {name: 3}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
