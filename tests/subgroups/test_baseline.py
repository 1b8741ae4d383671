import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit

import sklearn_evalkit as ek

approx = pytest.approx
RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 2))
VALUES = X[:, 0] + RNG.normal(size=150)
Y = (VALUES > 0.6) * 1


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
@pytest.mark.parametrize("weights", [None, 1 + 4.0 * Y])
@pytest.mark.parametrize(
    "cv", [KFold(3), ShuffleSplit(1, test_size=0.4), TimeSeriesSplit(2)]
)
@pytest.mark.parametrize(
    ("model", "dummy", "y"),
    [(LogisticRegression(), DummyClassifier(), Y), (Ridge(), DummyRegressor(), VALUES)],
)
def test_the_baseline_is_the_dummy_model(model, dummy, y, cv, weights):
    options = {"cv": cv, "sample_weight": weights, "random_state": 0}
    result = ek.evaluate(model, X, y, **options).summary()
    expected = ek.evaluate(dummy, X, y, **options).summary(list(result.metrics))
    assert result.baseline == approx(expected.estimates[0])
    assert "of the training rows" in repr(result)


def test_given_predictions_take_the_baseline_of_their_own_rows():
    folds = np.arange(150) % 3
    runs = ek.Evaluation.from_predictions(Y, {"m": 0.1 + 0.5 * Y}, folds=folds)
    result = runs.summary(["error", "brier", "roc_auc", "precision"])
    assert result.baseline == approx([Y.mean(), Y.var(), 0.5, np.nan], nan_ok=True)
    assert "(baseline)" in repr(result)
    assert runs.at_threshold(0.2).summary("sensitivity").baseline == [1]
    runs = ek.Evaluation.from_predictions(VALUES, {"m": X[:, 0]})
    assert runs.summary(["rmse", "r2"]).baseline == approx([VALUES.std(), 0])


def test_leaving_one_out_of_equal_classes_does_not_make_the_baseline_always_wrong():
    y = np.arange(20) % 2
    runs = ek.evaluate(LogisticRegression(), X[:20] + y[:, None], y, cv=LeaveOneOut())
    assert runs.summary("error").baseline == [0.5]


def test_scores_of_items_have_no_baseline_and_show_their_runs():
    result = ek.Evaluation.from_scores(
        {"m": RNG.normal(size=(4, 50))}, greater_is_better=True
    ).summary()
    assert np.isnan(result.baseline).all()
    assert "baseline" not in repr(result)
    assert "m has 4; the variance" in repr(result)
