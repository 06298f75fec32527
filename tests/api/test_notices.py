import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV

import splitwood as sw


def test_a_search_gives_each_notice_once(credit):
    X, y = (part[:300] for part in credit)
    X = X.with_columns(id=pl.format("c{}", pl.int_range(300)))
    search = GridSearchCV(sw.TreeClassifier(), {"max_depth": [1, 2]}, cv=3)
    for _ in range(2):
        with pytest.warns(sw.SplitwoodWarning) as given:
            search.fit(X, y)
        assert sum("Left out 'id'" in str(own.message) for own in given) == 1
