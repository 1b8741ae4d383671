"""Rows that a model has seen before it is tested on them."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_evalkit import ErrorEstimator
from sklearn_evalkit.exceptions import ReliabilityWarning

RNG = np.random.default_rng(0)
X, y = RNG.normal(size=(100, 25)), RNG.integers(2, size=100)


def estimate(X, y, model=None, groups=None):
    evaluator = ErrorEstimator(model or DummyClassifier(), cv=2, interval=None)
    return evaluator.fit(X, y, groups=groups).result_


def test_a_frozen_model_is_warned_of_and_a_frozen_transformer_is_not():
    frozen = FrozenEstimator(DummyClassifier().fit(X, y))
    for model in (frozen, make_pipeline(StandardScaler(), frozen)):
        with pytest.warns(ReliabilityWarning, match="frozen model"):
            estimate(X, y, model)
    scaler = FrozenEstimator(StandardScaler().fit(X))
    assert not estimate(X, y, make_pipeline(scaler, DummyClassifier())).notes


def test_no_features_are_refused_by_name():
    with pytest.raises(TypeError, match="X is None"):
        estimate(None, y)
