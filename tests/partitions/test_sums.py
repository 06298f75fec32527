"""A sum of trees on partitions is the one in memory."""

import dask.dataframe as dd
import pytest
from sklearn.base import clone

from splitwood import TreeSumClassifier, TreeSumRegressor
from tests.partitions.conftest import messy_rows

pytestmark = pytest.mark.filterwarnings("ignore::splitwood.SplitwoodWarning")


@pytest.mark.parametrize(
    ("estimator", "target", "more"),
    [
        (TreeSumClassifier(priors="equal", cuts={"score": [0, 1]}), "flag", {}),
        (TreeSumClassifier(points=(600, 50, 20), event="bad"), "flag", {"groups": "claims"}),
        (TreeSumRegressor(), "number", {"sample_weight": "years"}),
        (TreeSumRegressor(criterion="poisson"), "claims", {"exposure": "years"}),
    ],
)
def test_the_card_is_the_same(estimator, target, more):
    X, others = messy_rows(0, 1500)
    whole = X.assign(**{name: others[name] for name in [target, *more.values()]})

    def card(rows):
        given = {key: rows[name] for key, name in more.items()}
        return clone(estimator).fit(rows[[*X]], rows[target], **given).model_

    local, remote = card(whole), card(dd.from_pandas(whole, 3))
    assert local.n_splits > 3 and remote.rules() == local.rules()
    assert remote.score(X).equals(local.score(X)) or remote.predict(X).tolist() == pytest.approx(
        local.predict(X).tolist()
    )
