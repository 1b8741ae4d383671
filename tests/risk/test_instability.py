"""Instability, against refits written out by hand."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning

approx = pytest.approx
X, Y = make_classification(80, 4, flip_y=0.3, random_state=0)
CV = ek.Bootstrap(25, stratify=False, random_state=0)


def test_instability_is_that_of_refits_on_resampled_groups():
    labels, groups = np.where(Y, "died", "lived"), np.arange(80) // 2
    weights = 1.0 + np.arange(80) % 3
    options = {"groups": groups, "sample_weight": weights, "pos_label": "died"}
    runs = ek.evaluate(GaussianNB(), X, labels, cv=CV, **options)
    result = runs.instability(threshold=0.3, confidence_level=0.8)

    def risks(rows):
        return GaussianNB().fit(X[rows], Y[rows], weights[rows]).predict_proba(X)[:, 1]

    original = risks(slice(None))
    refits = np.array([risks(train) for train, _ in CV.split(X, Y, groups)])
    mapes = np.abs(refits - original).mean(axis=0)
    assert result.mapes == approx(mapes)
    assert result.mape == approx(np.average(mapes, weights=weights))
    assert approx(np.quantile(refits, [0.1, 0.9], axis=0)) == result.intervals.T
    flips = (refits >= 0.3) != (original >= 0.3)
    assert result.classification_index == approx(flips.mean(axis=0))
    assert "risk of class 'died'" in repr(result)
    assert not result.notes


def test_a_regression_has_no_classification_index():
    runs = ek.evaluate(LinearRegression(), X, 100 * X[:, 0] + Y, cv=CV)
    result = runs.instability(confidence_level=0.8)
    assert result.classification_index is None
    assert 0 < result.mape < 1


def test_few_resamples_are_warned_of():
    runs = ek.evaluate(GaussianNB(), X, Y, cv=CV)
    with pytest.warns(ReliabilityWarning, match="at least 100 resamples"):
        assert runs.instability().notes[0].code == "too_few_bootstrap_models"


@pytest.mark.parametrize("grouped", [False, True])
def test_stratified_resamples_are_refused(grouped):
    groups = np.arange(80) % 15 + 15 * Y if grouped else None
    cv = ek.Bootstrap(10, random_state=0)
    runs = ek.evaluate(GaussianNB(), X, Y, cv=cv, groups=groups)
    with pytest.raises(ValueError, match=r"stratified.*stratify=False"):
        runs.instability()


def test_the_threshold_follows_at_threshold():
    runs = ek.evaluate(GaussianNB(), X, Y, cv=CV)
    right = runs.instability(threshold=0.1, confidence_level=0.8)
    found = runs.at_threshold(0.1).instability(confidence_level=0.8)
    assert found.threshold == 0.1
    assert found.classification_index == approx(right.classification_index)
    assert runs.instability(confidence_level=0.8).threshold == 0.5


def test_other_plans_and_bad_thresholds_are_refused():
    runs = ek.evaluate(GaussianNB(), X, Y, cv=2)
    with pytest.raises(ValueError, match=r"Pass cv=Bootstrap"):
        runs.instability()
    with pytest.raises(ValueError, match="For 30%"):
        runs.instability(threshold=30)
