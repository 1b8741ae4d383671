"""A function of the user's own, on one test set."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, make_scorer

import sklearn_evalkit as ek


def test_a_function_of_labels_is_called_once_for_each_kind_of_row():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=3000)
    labels = np.where(rng.random(3000) < 0.8, truth, 1 - truth)
    calls = []

    def own(y_true, y_pred):
        calls.append(len(y_true))
        return f1_score(y_true, y_pred)

    found = ek.score_interval(truth, labels, metric=own)
    assert len(calls) <= 25
    given = ek.Evaluation.from_predictions(truth, {"model": labels})
    ends = list(found.confidence_interval)
    assert ends == list(given.estimate(make_scorer(own)).confidence_interval)
    # The built-in F1 has its interval on the logit scale.
    built_in = ek.score_interval(truth, labels, metric="f1")
    assert ends == pytest.approx(list(built_in.confidence_interval), abs=1e-3)


def test_a_median_of_ratings_is_not_left_to_the_jackknife():
    truth = np.arange(200) % 4
    labels = np.where(np.arange(200) < 104, truth, (truth + 1) % 4)

    def median_miss(y_true, y_pred):
        return np.median(np.minimum(np.abs(y_true - y_pred), 1))

    found = ek.score_interval(truth, labels, metric=median_miss, random_state=0)
    assert found.estimate == 0
    assert found.confidence_interval.high == 1
