"""Intervals and tests on splits that go forward in time."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats
from sklearn import model_selection as ms
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, r2_score

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.stats._time_series import is_dependent

RNG = np.random.default_rng(0)
N = 240
ROWS = np.arange(N)
X = RNG.normal(size=(N, 2))
y = X[:, 0] + RNG.normal(size=N)
A, B = Ridge(), Ridge(100)
CV = ms.TimeSeriesSplit()
BY_DATE = RNG.permutation(N)
T_975 = stats.t.ppf(0.975, 4)


def drifting(correlation, n_rows=N):
    shocks = np.random.default_rng(1).normal(size=n_rows)
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks)


def estimate(X=X, y=y, model=A, groups=None, **options):
    evaluator = ek.ErrorEstimator(model, **{"cv": CV} | options)
    return evaluator.fit(X, y, groups=groups).result_


def compare(X=X, y=y, groups=None, **options):
    test = ek.PairedModelTest(A, B, **{"cv": CV, "scoring": "mse"} | options)
    return test.fit(X, y, groups=groups).result_


def fold_scores(model, scoring="neg_mean_squared_error", y=y):
    return ms.cross_val_score(model, X, y, cv=CV, scoring=scoring)


def test_five_blocks_give_students_t_on_their_means():
    a, b = -fold_scores(A), -fold_scores(B)
    result = estimate()
    spread = 1.5 * T_975 * stats.sem(a) / a.mean() * np.array([-1, 1])
    assert result.estimate == pytest.approx(a.mean())
    assert_allclose(result.confidence_interval, a.mean() * np.exp(spread))
    assert "stationary process" in repr(result)
    assert compare().pvalue == pytest.approx(stats.ttest_rel(a, b).pvalue)

    models = {"a": A, "b": B}
    many = ek.ModelComparison(models, cv=CV, scoring="mse").fit(X, y).result_
    search = ms.GridSearchCV(
        A, {"alpha": [1, 100]}, cv=CV, scoring="neg_mean_squared_error"
    )
    for pvalue in (
        many.pvalues[0, 1],
        ek.evaluate(models, X, y, cv=CV).compare("a", "b").pvalue,
        ek.compare_search(search.fit(X, y), X, y).pvalues[0, 1],
    ):
        assert pvalue == pytest.approx(stats.ttest_rel(a, b).pvalue)


@pytest.mark.parametrize(
    "scoring",
    [make_scorer(lambda y, p: r2_score(y, p)), lambda m, X, y: m.score(X, y)],
)
def test_a_trend_across_the_test_sets_does_not_shrink_the_error_of_r2(scoring):
    trending = y + ROWS / 20
    scores = fold_scores(A, "r2", trending)
    result = estimate(y=trending, scoring=scoring)
    assert result.estimate == pytest.approx(scores.mean())
    assert result.standard_error == pytest.approx(1.5 * stats.sem(scores))


def test_an_auc_gets_an_interval_within_its_bounds():
    low, high = estimate(
        y=y > 0, model=LogisticRegression(), scoring="roc_auc"
    ).confidence_interval
    assert 0.5 < low < high < 1


def test_the_order_of_the_rows_does_not_matter():
    expected = estimate().confidence_interval
    times = np.argsort(BY_DATE)
    windows = [(BY_DATE[train], BY_DATE[test]) for train, test in CV.split(X)]
    for options in ({"cv": windows}, {"cv": ek.ForwardCV(), "groups": times}):
        assert_allclose(
            estimate(X[times], y[times], **options).confidence_interval, expected
        )


def test_rows_of_one_time_are_no_more_evidence_than_one():
    def answers(rows):
        given = {"a": X[rows, 0], "b": X[rows, 1]}
        days = np.datetime64("2020-01-01") + rows
        found = ek.Evaluation.from_predictions(y[rows], given, times=days)
        return *found.estimate(model="a").confidence_interval, found.compare(
            "a", "b"
        ).pvalue

    assert_allclose(answers(RNG.permutation(ROWS.repeat(7))), answers(ROWS))


def test_forecasts_keep_their_times_when_saved(tmp_path):
    found = ek.Evaluation.from_predictions(
        y, {"a": X[:, 0]}, times=ROWS, folds=ROWS // 60
    )
    found.save(tmp_path / "forecasts")
    again = ek.Evaluation.load(tmp_path / "forecasts").estimate()
    assert again.to_dict() == found.estimate().to_dict()
    assert "blocks of time" in again.interval_method


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": ROWS[1:]}, "times has 239"),
        ({"times": np.where(ROWS == 3, np.nan, ROWS)}, "missing times"),
        ({"times": ROWS, "folds": ROWS % 3}, "overlap in time"),
    ],
)
def test_bad_times_of_forecasts_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ek.Evaluation.from_predictions(y, {"a": X[:, 0]}, **options)


def test_losses_that_are_too_dependent_get_no_interval_and_no_winner():
    trend = np.linspace(0, 5, N)
    forecasts = {"flat": np.zeros(N), "slow": trend / 2}
    runs = ek.Evaluation.from_predictions(trend + 0.05 * y, forecasts, times=ROWS)
    with pytest.warns(ReliabilityWarning, match="strongly autocorrelated"):
        score, test = runs.estimate("mae", model="flat"), runs.compare("flat", "slow")
    assert score.estimate == pytest.approx(2.5, abs=0.05)
    assert (score.confidence_interval, test.confidence_interval) == (None, None)
    assert test.winner is None
    assert np.isnan(test.pvalue)
    pytest.importorskip("matplotlib")
    assert score.plot_over_time().ax_.lines


def test_a_moderately_dependent_series_gets_an_interval_without_a_warning():
    assert estimate(y=drifting(0.9)).confidence_interval is not None


def test_a_few_times_are_warned_of():
    with pytest.warns(ReliabilityWarning, match="only 10 time points tested"):
        result = compare(cv=ek.ForwardCV(), groups=ROWS // 20)
    assert result.confidence_interval is not None


def test_a_last_holdout_is_a_series_only_if_its_losses_are_dependent():
    holdout = [(ROWS[:60], ROWS[60:])]
    assert "blocks" not in repr(estimate(cv=holdout)) + repr(compare(cv=holdout))
    features = np.column_stack([drifting(0.7), X[:, 1]])
    for result in (
        estimate(y=drifting(0.7), cv=holdout),
        compare(features, features[:, 0], cv=holdout),
    ):
        assert "5 blocks of time" in repr(result)
        assert "taken for a time series" in str(result.notes)
    with pytest.warns(ReliabilityWarning, match="takes the rows to be independent"):
        compare(features, features[:, 0], cv=holdout, method="bootstrap")


def test_periods_are_split_forward_as_dates_are():
    months = pytest.importorskip("pandas").period_range("2020-01", periods=24, freq="M")
    result = ek.ErrorEstimator(A).fit(X, y, groups=months.repeat(10)).result_
    assert "forward in time" in result.description


def test_signed_errors_show_a_series_whose_losses_do_not():
    rng = np.random.default_rng(0)
    errors = np.repeat([1, -1] * 10, 10) * rng.uniform(1, 2, 200)
    features, holdout = rng.normal(size=(200, 2)), [(np.arange(80), np.arange(80, 200))]
    models = {"zero": DummyRegressor(strategy="constant", constant=0), "ridge": Ridge()}
    assert not is_dependent(errors[80:] ** 2)
    runs = ek.evaluate(models, features, errors, cv=holdout)
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        assert "blocks" in runs.estimate("mse", model="zero").interval_method
        assert "blocks" in repr(runs.compare("zero", "ridge", "mse"))


def test_diebold_mariano_takes_its_horizon_from_the_gap():
    cv = ek.ForwardCV(gap=2)
    losses = [
        np.concatenate(
            [(m.fit(X[a], y[a]).predict(X[b]) - y[b]) ** 2 for a, b in cv.split(X)]
        )
        for m in (Ridge(), Ridge(100))
    ]
    expected = ek.stats.diebold_mariano_test(*losses, horizon=3)
    assert compare(cv=cv, method="diebold_mariano").pvalue == pytest.approx(
        expected.pvalue
    )
    with pytest.warns(ReliabilityWarning, match="dependent beyond"):
        compare(
            drifting(0.8)[:, None], drifting(0.8), cv=None, method="diebold_mariano"
        )
    with pytest.raises(ValueError, match="forward in time"):
        compare(cv=5, method="diebold_mariano")
    with pytest.raises(ValueError, match="mean over rows"):
        compare(scoring="r2", method="diebold_mariano")


@pytest.mark.parametrize(
    "evaluator",
    [
        ek.PairedModelTest(A, B, method="corrected_t", cv=CV),
        ek.PairedModelTest(A, B, method="5x2cv_f", cv=CV),
        ek.ErrorEstimator(A, method=".632+", cv=CV),
        ek.ErrorEstimator(A, interval="corrected_t", cv=CV),
        ek.ErrorEstimator(A, method=ek.CVMethod(pooled=True), scoring="r2", cv=CV),
        ek.BiasVarianceDecomposer(A, cv=CV),
    ],
)
def test_no_refusal_advises_random_splits(evaluator):
    with pytest.raises(ValueError, match="forward in time") as refusal:
        evaluator.fit(X, y)
    assert "cv=" not in str(refusal.value)


def test_a_method_for_random_holdouts_refuses_unsorted_windows():
    sliding = ms.TimeSeriesSplit(4, max_train_size=40, test_size=40)
    windows = [(BY_DATE[train], BY_DATE[test]) for train, test in sliding.split(X)]
    with pytest.raises(ValueError, match="4 splits forward in time"):
        compare(cv=windows, method="corrected_t")


def test_the_correction_of_a_search_resamples_stretches_of_time():
    alone = ek.ModelSelector(A, [{}], cv=CV, random_state=0).fit(X, y).result_
    own = estimate(scoring="r2")
    assert alone.estimate == pytest.approx(own.estimate, abs=0.01)
    assert_allclose(alone.confidence_interval, own.confidence_interval, atol=0.02)
    # Each constant is perfect for one stretch, and so is no guide to the others.
    levels = np.array([0, 0, 1, 2, 3, 4]).repeat(40) + 0.5 * RNG.normal(size=N)
    constant = DummyRegressor(strategy="constant")
    search = ek.ModelSelector(constant, {"constant": range(5)}, cv=CV, scoring="mse")
    result = search.set_params(random_state=0).fit(X, levels).result_
    assert result.estimate > 1.3 * result.best_score


def test_the_plot_shows_each_dates_mean_loss():
    pytest.importorskip("matplotlib")
    days = np.datetime64("2020-01-01") + ROWS // 2
    found = ek.Evaluation.from_predictions(
        y, {"a": X[:, 0], "b": 0 * y + 0.5}, times=days
    )
    line = found.estimate(model="a").plot_over_time().ax_.lines[0]
    assert_allclose(line.get_ydata(), ((y - X[:, 0]) ** 2).reshape(-1, 2).mean(axis=1))
    assert (line.get_xdata() == days[::2]).all()
    assert found.compare("a", "b").plot_over_time().reference == 0
    with pytest.raises(ValueError, match="no series over time"):
        estimate(cv=3).plot_over_time()


def test_dates_as_groups_get_the_estimate_of_forward_splits():
    days = np.datetime64("2020-01-01") + ROWS // 2
    default, forward = (estimate(cv=cv, groups=days) for cv in (None, ek.ForwardCV()))
    assert default.confidence_interval == forward.confidence_interval
