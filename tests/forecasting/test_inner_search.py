"""Searches and other cross-validation inside splits that go forward in time."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LassoCV
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    TimeSeriesSplit,
    cross_val_score,
)

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*(autocorrelat|distinct times|rough)")
DAYS = np.random.default_rng(0).permutation(np.arange(120) // 2)
y = np.random.default_rng(1).normal(size=120)
GRID = {"strategy": ["mean", "median"]}
LEADS = []


class Spy(DummyRegressor):
    """Logs how long after its training rows each test set begins."""

    def fit(self, X, y):
        self.last_ = X.max()
        return super().fit(X, y)

    def predict(self, X):
        LEADS.append(X.min() - self.last_)
        return super().predict(X)


@pytest.mark.parametrize(
    ("evaluator", "search"),
    [
        (ek.NestedCV, ek.ModelSelector(Spy(), GRID, scoring="mse")),
        (ek.NestedCV, GridSearchCV(Spy(), GRID, cv=3)),
        (
            ek.ErrorEstimator,
            ek.ModelSelector(Spy(), GRID, scoring="mse", n_resamples=0),
        ),
        (ek.ErrorEstimator, ek.ModelSelector(Spy(), GRID, cv=3)),
        (ek.ErrorEstimator, ek.ModelSelector(Spy(), GRID, search="race")),
        (ek.NestedCV, ek.ModelSelector(Spy(), GRID, search="race")),
        (ek.ErrorEstimator, GridSearchCV(Spy(), GRID, cv=ek.ForwardCV(2, gap=2))),
    ],
)
@pytest.mark.parametrize("is_panel", [True, False])
def test_an_inner_search_keeps_times_order_and_the_gap(evaluator, search, is_panel):
    times = DAYS if is_panel else np.arange(120)
    LEADS.clear()
    outer = evaluator(search, cv=ek.ForwardCV(2, gap=2))
    outer.fit(times[:, None], y, groups=times if is_panel else None)
    assert len(LEADS) > 8
    assert set(LEADS) == {3}


@pytest.mark.parametrize(
    "model", [LassoCV(cv=2, tol=0.1), GridSearchCV(Spy(), GRID, cv=KFold(2))]
)
def test_an_inner_cv_that_sees_the_future_is_warned_of_and_left_alone(model):
    X, cv = DAYS[:, None], TimeSeriesSplit(2)
    with pytest.warns(ReliabilityWarning, match="come after those it tests"):
        record = ek.record_predictions(model, X, y, cv=cv)
    assert record.score("r2") == pytest.approx(cross_val_score(model, X, y, cv=cv))


def test_a_selector_with_repeated_folds_can_be_nested_and_is_warned_of_over_time():
    nested = ek.NestedCV(ek.ModelSelector(Spy(), GRID, cv="2x3"), cv=2, random_state=0)
    LEADS.clear()
    nested.fit(DAYS[:, None], y, groups=DAYS)
    assert len(LEADS) >= 2 * 2 * 6
    with pytest.warns(ReliabilityWarning, match="come after those it tests"):
        nested.set_params(cv=ek.ForwardCV(2)).fit(DAYS[:, None], y, groups=DAYS)


def test_an_inner_selectors_unread_interval_adds_no_note():
    dates = np.datetime64("2024-01-01") + np.arange(120) // 3
    notes = [
        ek.ErrorEstimator(model, cv=3).fit(DAYS[:, None], y, groups=dates).result_.notes
        for model in (Spy(), ek.ModelSelector(Spy(), [{}], cv=3))
    ]
    assert notes[0] == notes[1]
