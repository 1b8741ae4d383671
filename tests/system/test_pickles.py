"""No pickle of ours holds the features, which may be private."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit._estimation._methods import METHODS
from tests.samples import classification
from tests.system.evaluators import EVALUATORS, build, fit, quick_cv

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)
X, y = classification()
MODEL = GaussianNB()


def holds_features(item):
    saved = pickle.dumps(item)
    return any(value.tobytes() in saved for value in X.ravel())


def test_the_check_sees_features_in_any_layout():
    assert holds_features(np.asfortranarray(X[:3]))


@pytest.mark.parametrize("evaluator", EVALUATORS)
def test_a_fitted_evaluator_holds_no_features(evaluator):
    fitted = fit(build(evaluator, MODEL, cv=quick_cv(evaluator)), X, y)
    assert not holds_features(fitted)
    assert repr(pickle.loads(pickle.dumps(fitted)).result_) == repr(fitted.result_)


@pytest.mark.parametrize("method", METHODS)
def test_no_method_keeps_the_features(method):
    cv = ek.Bootstrap(3) if "bootstrap" in METHODS[method].splits.wanted else None
    estimator = ek.ErrorEstimator(MODEL, method=method, cv=cv, random_state=0)
    assert not holds_features(estimator.fit(X[:20], y[:20]))


def test_running_on_workers_leaves_no_features_behind():
    with parallel_config("threading"):
        record = ek.record_predictions(MODEL, X, y, cv=2, n_jobs=2, shortcuts=False)
    assert not holds_features(record)


def test_an_evaluation_and_its_answers_hold_no_features():
    runs = ek.evaluate({"a": MODEL, "b": GaussianNB(priors=[0.4, 0.6])}, X, y, cv=3)
    options = {"cv": 3, "random_state": 0}
    assert not holds_features(
        [
            runs,
            runs.summary(),
            runs.compare("a", "b"),
            runs.compare_all(),
            runs.by(np.arange(60) % 2, model="a"),
            runs.calibration(model="a"),
            runs.decision_curve(),
            ek.evaluate(MODEL, X, y, cv=ek.Bootstrap(20, stratify=False)).instability(),
            ek.learning_curve(MODEL, X, y, train_sizes=[20, 30], **options),
            ek.chance_test(MODEL, X, y, n_permutations=19, **options),
        ]
    )
    assert repr(pickle.loads(pickle.dumps(runs)).summary()) == repr(runs.summary())
