"""Each declared formula against its own function, by brute force."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as skm

from sklearn_evalkit._predictions import PredictionBatch, Replay, resolve_metrics
from sklearn_evalkit._splits import make_data
from sklearn_evalkit._uncertainty._reweighting import score_counts
from sklearn_evalkit.metrics import get_scorer

N = 18
SCORES = {"response_method": ("decision_function", "predict_proba")}
COHEN = skm.make_scorer(skm.cohen_kappa_score, weights="quadratic")
CASES = {
    2: {
        **{name: name for name in ["error", "npv", "f1", "jaccard", "brier", "mcc"]},
        **{name: name for name in ["roc_auc", "average_precision", "partial_auc"]},
        "ap of 0": get_scorer("average_precision", pos_label=0),
        "partial of 0": get_scorer("partial_auc", max_fpr=0.37, pos_label=0),
        "max_fpr": skm.make_scorer(skm.roc_auc_score, max_fpr=0.8, **SCORES),
        "ovr": "roc_auc_ovr",
    },
    4: {
        **{name: name for name in ["ber", "macro_f", "precision_weighted", "mcc"]},
        **{name: name for name in ["kappa", "roc_auc_ovr_weighted", "jaccard_macro"]},
        "ap": "average_precision",
        "linear": get_scorer("kappa", weights="linear", labels=[2, 0, 9, 1, 3]),
        "cohen": COHEN,
        "macro sensitivity": get_scorer("sensitivity", average="macro"),
        "specificity of 2": get_scorer("specificity", pos_label=2),
        "ppv of 2": get_scorer("ppv", pos_label=2),
    },
    0: {name: name for name in ["mse", "rmse", "mae", "r2"]},
}
EVERY_CASE = pytest.mark.parametrize(
    ("k", "name"), [(k, name) for k, names in CASES.items() for name in names]
)


def bound(scoring, k, weights=None, n=N):
    """A metric, and noisy predictions with tied scores, for k classes or numbers."""
    rng = np.random.default_rng(k)
    y = np.arange(n) % k if k else rng.normal(size=n)
    responses = {"predict": y + rng.normal(size=n)}
    if k:
        counts = rng.multinomial(8, np.ones(k) / k, n) + 2 * np.eye(k)[y]
        responses = {"predict": counts.argmax(axis=1), "predict_proba": counts / 10}
    task = "classifier" if k else "regressor"
    data = make_data(y, y, task=task, sample_weight=weights)
    (metric,) = resolve_metrics(scoring, Replay(data, None, responses), data)
    return metric, PredictionBatch(np.arange(n), np.array([0, n]), responses)


def by_function(metric, predictions):
    return replace(metric, formula=None).score(predictions)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@EVERY_CASE
def test_a_formula_equals_its_function_on_segments_and_resamples(k, name):
    metric, predictions = bound(CASES[k][name], k, np.arange(N) % 5 / 3 + 0.5)
    assert metric.formula is not None
    halves = replace(predictions, offsets=np.array([0, 8, N]))
    assert_allclose(metric.score(halves), by_function(metric, halves), atol=1e-12)
    counts = np.random.default_rng(0).poisson(1.5, (3, N))
    expected = replace(metric, formula=None).score_reweighted(predictions, counts)
    assert_allclose(metric.score_reweighted(predictions, counts), expected, atol=1e-12)


@pytest.mark.parametrize("weights", [None, np.arange(N) % 5 / 3 + 0.5])
@EVERY_CASE
def test_leave_one_out_equals_scoring_without_each_row(k, name, weights):
    metric, predictions = bound(CASES[k][name], k, weights)
    expected = metric.score_reweighted(predictions, 1 - np.eye(N))
    is_first_order = weights is not None and name.startswith(("ap", "average"))
    tolerance = 0.2 * np.ptp(expected) if is_first_order else 1e-12
    assert_allclose(metric.leave_one_out(predictions), expected, atol=tolerance)


@EVERY_CASE
def test_resamples_of_groups_are_scored_as_their_rows(k, name):
    metric, predictions = bound(CASES[k][name], k, np.arange(N) % 5 / 3 + 0.5)
    counts, groups = np.random.default_rng(0).poisson(1, (20, 7)), np.arange(N) % 7
    found = score_counts(metric, predictions, counts, groups)
    expected = metric.score_reweighted(predictions, counts[:, groups])
    if metric.is_proportion:
        expected[counts[:, groups] @ metric.trials(predictions) == 0] = np.nan
    assert_allclose(found, expected, atol=1e-10)


def test_leave_one_out_is_nan_without_the_last_row_of_a_class():
    metric, predictions = bound("roc_auc", 2)
    values = metric.leave_one_out(predictions.take([0, 2, 4, 1]))
    assert np.isnan(values).tolist() == [False, False, False, True]
    metric, predictions = bound("neg_median_absolute_error", 0)
    assert metric.leave_one_out(predictions) is None


def test_weighted_kappa_keeps_the_place_of_a_class_that_a_test_set_lacks():
    ours, predictions = bound(get_scorer("kappa", weights="quadratic"), 4, n=60)
    y, predicted = ours.data.y, predictions.responses["predict"]
    kept = (y != 1) & (predicted != 1)
    for metric, labels in [(ours, range(4)), (bound(COHEN, 4, n=60)[0], None)]:
        options = {"weights": "quadratic", "labels": labels and list(labels)}
        expected = skm.cohen_kappa_score(y[kept], predicted[kept], **options)
        assert_allclose(metric.score(predictions.take(kept)), [expected])
