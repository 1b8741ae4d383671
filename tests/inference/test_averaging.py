"""How the splits of one model become one number."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)

import sklearn_evalkit as ek
from sklearn_evalkit._fit import prepare
from sklearn_evalkit._splits import make_data
from sklearn_evalkit._uncertainty import HeldOutScore
from sklearn_evalkit._uncertainty._pooling import is_ratio

approx = pytest.approx
rng = np.random.default_rng(0)
X = rng.normal(size=(240, 2))
VALUES = 0.8 * X[:, 0] + rng.normal(size=240)
TARGETS = {
    "values": (Ridge(), VALUES),
    "two": (LogisticRegression(), (VALUES > 0.8).astype(int)),
    "four": (LogisticRegression(), np.digitize(VALUES, [-1, 0, 1])),
}


def estimate(cv, scoring, y=VALUES, groups=None, **options):
    estimator = ek.ErrorEstimator(Ridge(), cv=cv, scoring=scoring, **options)
    return estimator.fit(X, y, groups=groups).result_


def held_out(cv, y=VALUES):
    """The true and predicted values of each split."""
    return [
        (y[test], Ridge().fit(X[train], y[train]).predict(X[test]))
        for train, test in cv.split(X)
    ]


@pytest.mark.parametrize(
    "cv",
    [KFold(20), ShuffleSplit(20, test_size=12, random_state=0), TimeSeriesSplit(9)],
)
def test_a_ratio_is_pooled_on_any_splits_and_split_scores_stay(cv):
    truth, predicted = map(np.concatenate, zip(*held_out(cv), strict=True))
    result = estimate(cv, "rmse", interval=None)
    assert result.estimate == approx(metrics.root_mean_squared_error(truth, predicted))
    name = "neg_root_mean_squared_error"
    theirs = -cross_val_score(Ridge(), X, VALUES, cv=cv, scoring=name)
    assert result.split_scores == approx(theirs)
    plain = estimate(cv, "rmse", interval=None, method=ek.CVMethod(pooled=False))
    assert plain.estimate == approx(theirs.mean())


def test_a_sum_is_not_pooled():
    total = metrics.make_scorer(lambda a, b: np.sum((a - b) ** 2))
    result = estimate(6, total, interval=None)
    theirs = cross_val_score(Ridge(), X, VALUES, cv=6, scoring=total)
    assert result.estimate == approx(theirs.mean())


def test_rows_count_equally_in_groups_whatever_the_splitter():
    groups = np.repeat(np.arange(8), [100, 20, 20, 20, 20, 20, 20, 20])
    predicted = cross_val_predict(Ridge(), X, VALUES, cv=GroupKFold(4), groups=groups)
    result = estimate(GroupKFold(4), "mse", groups=groups, interval=None)
    assert result.estimate == approx(np.mean((predicted - VALUES) ** 2))


def _in_top_ten(truth, risks):
    return truth[np.argsort(-risks)[:10]].mean()


@pytest.mark.parametrize(
    ("target", "function", "response", "expected"),
    [
        ("two", metrics.accuracy_score, "predict", False),
        ("two", metrics.recall_score, "predict", False),
        ("two", metrics.precision_score, "predict", True),
        ("two", metrics.matthews_corrcoef, "predict", True),
        ("two", metrics.roc_auc_score, "predict_proba", False),
        ("two", metrics.average_precision_score, "predict_proba", True),
        ("two", _in_top_ten, "predict_proba", False),
        ("four", metrics.balanced_accuracy_score, "predict", False),
        ("four", metrics.log_loss, "predict_proba", False),
        ("four", metrics.matthews_corrcoef, "predict", True),
        ("values", metrics.mean_squared_error, "predict", False),
        ("values", metrics.max_error, "predict", False),
        ("values", metrics.median_absolute_error, "predict", True),
        ("values", metrics.r2_score, "predict", True),
    ],
)
def test_ones_own_metric_is_pooled_where_small_test_sets_bias_it(
    target, function, response, expected
):
    own = metrics.make_scorer(lambda a, b: function(a, b), response_method=response)
    model, y = TARGETS[target]
    _, (bound,) = prepare(model, X, y, scoring=own)
    assert is_ratio(bound.metrics[0]) == expected


def test_r2_over_time_is_one_less_the_error_over_the_variance_within_periods():
    trending, cv = VALUES + np.arange(240) / 50, TimeSeriesSplit(40, test_size=4)
    parts = held_out(cv, trending)
    error = np.mean([(truth - predicted) ** 2 for truth, predicted in parts])
    variance = np.mean([truth.var(ddof=1) for truth, _ in parts]) * 159 / 160
    result = estimate(cv, "r2", trending, interval=None)
    assert result.estimate == approx(1 - error / variance)


def test_a_trend_that_is_merely_followed_is_no_skill():
    trend = np.repeat(np.arange(24.0), 10)
    noise = np.random.default_rng(1).normal(size=240)
    runs = ek.Evaluation.from_predictions(
        trend + noise, {"level": trend}, times=np.arange(240), folds=trend.astype(int)
    )
    assert metrics.r2_score(trend + noise, trend) > 0.95
    assert runs.estimate("r2", interval=None).estimate == approx(0, abs=0.06)


def test_the_parts_of_r2_over_time_are_its_derivatives_in_the_rows_weights():
    cv, step = TimeSeriesSplit(2, test_size=100), 1e-5

    def score(weights):
        record = ek.record_predictions(Ridge(), X, VALUES, cv=cv)
        record = record.replace(
            data=make_data(X, VALUES, task="regressor", sample_weight=weights),
            metrics=[],
        )
        return HeldOutScore.of(record, *record.bind("r2"))

    plain = score(np.ones(240))
    moved = [score(1 + step * (np.arange(240) == row)).value for row in range(40, 45)]
    slopes = (np.array(moved) - plain.value) / step
    assert plain.contributions.deviations[:5] == approx(slopes, rel=0.03, abs=1e-4)
