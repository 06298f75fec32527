"""Which class, or which value of a flag, is the event."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import splitwood as sw
from splitwood import SplitwoodError, SplitwoodWarning, TreeClassifier, TreeSurvival
from splitwood.methods.tree import ClassificationTree

RISING = {"debt": "increasing"}


def debts(seed=0, n=1200):
    rng = np.random.default_rng(seed)
    X = pl.DataFrame({"debt": rng.normal(size=n), "other": rng.normal(size=n)})
    return X, X["debt"].to_numpy() + rng.normal(size=n) > 0


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "Yes"), ("N", "Y"), (0.0, 1.0)])
def test_a_flag_is_the_event_even_if_it_is_the_commoner(labels):
    X, is_event = debts()
    y = np.array(labels)[(is_event | (X["other"].to_numpy() > 0)).astype(int)]
    assert TreeClassifier().fit(X, y).model_.schema.target.event_label == labels[1]


def test_monotone_has_one_direction_in_every_fold():
    X, y = debts()
    found = sw.cross_validate(TreeClassifier(monotone=RISING), X, y.astype(int), 6)
    assert found.metrics["auc"] > 0.78


def test_a_fold_keeps_the_whole_tables_event():
    X, y = np.arange(100)[:, None], np.array(["rare"] * 30 + ["common"] * 70)
    part = ClassificationTree().read(X, y).subset(np.arange(40), np.ones(40))
    assert part.target.event_label == "rare" and not part.target.is_guess


def test_the_event_is_asked_for_where_a_guess_would_reverse_the_result(tmp_path):
    X, is_bad = debts()
    y = np.where(is_bad, "Bad", "Good")
    with pytest.raises(SplitwoodError, match="--event"):
        TreeClassifier(monotone=RISING).fit(X, y)
    TreeClassifier().fit(X, y).model_.save(tmp_path / "m.json")
    with pytest.raises(SplitwoodError, match="--event"):
        sw.load(tmp_path / "m.json").score(X, reasons=1)
    named = TreeClassifier(monotone=RISING, event="Bad").fit(X, y).model_
    assert "debt >=" in named.score(X.top_k(1, by="debt"), reasons=1)["reason_1"][0]


def trial(n=1500):
    rng = np.random.default_rng(0)
    arm = rng.integers(2, size=n)
    ends, lost = rng.exponential(np.where(arm, 200, 50)), rng.uniform(0, 300, n)
    return pl.DataFrame({"arm": arm}), np.minimum(ends, lost), ends < lost


@pytest.mark.parametrize(
    "name", ["CNSR", "censored", "alive", "Censor_flag", "survived", "is_active"]
)
def test_a_flag_whose_name_says_censored_is_asked_about(name):
    X, time, ended = trial()
    flag = pl.Series(name, (~ended).astype(int))
    with pytest.raises(SplitwoodError, match="Say which marks an event"):
        TreeSurvival().fit(X, time, observed=flag)
    hazard = TreeSurvival(event=0).fit(X, time, observed=flag).predict({"arm": [0, 1]})
    assert hazard[0] > 2 * hazard[1]


def test_all_values_but_the_event_are_censored():
    X, time, ended = trial()
    reason = pl.Series("CNSR", np.where(ended, 0, np.arange(len(time)) % 3 + 1))
    with pytest.warns(SplitwoodWarning, match="all taken as censored"):
        fitted = TreeSurvival(event=0).fit(X, time, observed=reason)
    plain = TreeSurvival().fit(X, time, observed=ended)
    np.testing.assert_allclose(fitted.predict(X), plain.predict(X))
    assert fitted.score(X, time, observed=reason) == plain.score(X, time, observed=ended)
    with pytest.raises(SplitwoodError, match="only the values that it had in training"):
        fitted.score(X, time, observed=pl.Series("CNSR", np.where(ended, "dead", "alive")))


@pytest.mark.parametrize("ends_at_once", [False, True])
def test_a_time_of_zero_is_a_time(ends_at_once):
    X, time, ended = trial()
    plain = TreeSurvival().fit(X, time, observed=ended)
    time[:11], ended[:11] = 0, ends_at_once
    fitted = TreeSurvival().fit(X, time, observed=ended)
    np.testing.assert_allclose(fitted.predict(X), plain.predict(X), rtol=0.05)
    found = fitted.model_.evaluate(X, time, observed=ended).statistics
    assert found["actual_to_expected"] == pytest.approx(1)


def test_durations_are_shown_and_taken_as_durations():
    X, time, ended = trial()
    fitted = TreeSurvival().fit(X, pd.Series(pd.to_timedelta(time, "D")), observed=ended)
    expected = TreeSurvival().fit(X, time, observed=ended).predict_survival(X, [60])
    for asked in pd.Timedelta(days=60), pd.to_timedelta([60], "D"), np.timedelta64(60, "D"):
        np.testing.assert_allclose(fitted.predict_survival(X, asked), expected)
    assert " days" in str(fitted.model_)


def test_times_and_events_may_be_one_array():
    X, time, ended = trial()
    fitted = TreeSurvival().fit(X, np.c_[time, ended])
    expected = TreeSurvival().fit(X, time, observed=ended)
    assert fitted.score(X, np.c_[time, ended]) == expected.score(X, time, observed=ended)


def test_the_editor_takes_the_validation_rows_second_column():
    X, time, ended = trial()
    model = TreeSurvival().fit(X[:999], time[:999], observed=ended[:999]).model_
    held_out = {"X_val": X[999:], "y_val": time[999:], "observed_val": ended[999:]}
    editor = model.editor(X[:999], time[:999], observed=ended[:999], **held_out)
    assert editor.model.result.evaluations[-1].rows == 501


@pytest.mark.parametrize("estimator", [sw.C45Classifier, sw.C50Classifier, sw.CHAIDClassifier])
def test_every_method_can_be_told_the_event(estimator):
    X, is_bad = debts()
    model = estimator(event="Bad").fit(X, np.where(is_bad, "Bad", "Good")).model_
    assert "debt" in model.score(X.top_k(1, by="debt"), reasons=1)["reason_1"][0]


def test_new_rows_in_other_units_or_with_another_flag_are_refused():
    X, time, ended = trial()
    durations = pd.Series(pd.to_timedelta(time, "D"))
    model = TreeSurvival().fit(X, durations, observed=pl.Series("license_lapsed", ended)).model_
    with pytest.raises(SplitwoodError, match="are durations"):
        model.predict_survival(X, [5])
    with pytest.raises(SplitwoodError, match="are durations"):
        model.evaluate(X, time, observed=ended)
    with pytest.raises(SplitwoodError, match="CNSR"):
        model.evaluate(X, durations, observed=pl.Series("CNSR", 1 - ended))
