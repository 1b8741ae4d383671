"""Defaults, and the line between a small quantity and a rounding residue."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as theirs
from sklearn.exceptions import UndefinedMetricWarning

from sklearn_evalkit import Evaluation, metrics
from sklearn_evalkit.metrics._samples import Reweightings, WithoutEach


def score(scoring, y, predicted, **columns):
    runs = Evaluation.from_predictions(y, {"a": predicted}, **columns)
    return runs["a"].score(scoring)[0]


def test_the_partial_auc_reaches_to_a_false_positive_rate_of_a_tenth():
    y = np.arange(60) % 2
    risks = np.random.default_rng(0).beta(1 + y, 2 - y)
    expected = theirs.roc_auc_score(y, risks, max_fpr=0.1)
    assert score("partial_auc", y, risks) == approx(expected)


def test_a_balanced_rate_warns_of_a_test_set_with_one_class():
    y = np.array([0, 0, 0, 1, 0, 1])
    with pytest.warns(UndefinedMetricWarning, match="1 of 2 test sets"):
        score("ber", y, y, folds=np.arange(6) // 3)


def test_a_class_of_tiny_weight_is_not_taken_for_rounding():
    y, predicted = np.array([[0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 0]])
    weights = np.where(y, 1e-7, 1)
    expected = theirs.matthews_corrcoef(y, predicted, sample_weight=weights)
    assert score("mcc", y, predicted, sample_weight=weights) == approx(expected)
    found = metrics.sensitivity_score(y, predicted, sample_weight=weights)
    assert found == approx(2 / 3)


def test_two_classes_need_no_order_for_a_weighted_kappa():
    y, predicted = list("aabbb"), list("abbba")
    expected = theirs.cohen_kappa_score(y, predicted)
    scorer = metrics.get_scorer("kappa", weights="linear")
    assert score(scorer, y, predicted) == approx(expected)


def test_a_sample_has_no_scatter_only_if_its_values_are_equal():
    values = np.array([0.1, 0.1, 0.1, 0.11, 7.7])
    counts = np.array([[a, b, 1, 0, 0] for a in range(4) for b in range(4)])
    assert not Reweightings(counts).scatter(values).any()
    without_last = WithoutEach(np.ones(5)).scatter(values)[-1]
    assert without_last == approx(4 * values[:4].var())


@pytest.mark.parametrize("predicted", [[1.5, 1.5], [1.5, 2.5]])
def test_r2_of_a_fold_with_a_constant_target_is_scikit_learns(predicted):
    record = Evaluation.from_predictions(
        [1.5, 1.5, 2.5, 3.5], {"m": [*predicted, 2.5, 3.0]}, folds=[0, 0, 1, 1]
    )["m"]
    with pytest.warns(UndefinedMetricWarning, match="constant"):
        found = record.score("r2")[0]
    assert found == theirs.r2_score([1.5, 1.5], predicted)
