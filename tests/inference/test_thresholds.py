"""Each rule of an interval, on both sides of the point where it starts to apply."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import RepeatedKFold

import sklearn_evalkit as ek
from sklearn_evalkit._uncertainty import (
    Estimate,
    from_split_scores,
    independent_units,
    is_much_narrower,
    small_class_notes,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)
ZERO = DummyRegressor(strategy="constant", constant=0)


def given(y, predicted, **columns):
    return ek.Evaluation.from_predictions(y, {"a": predicted}, **columns)


def of_losses(losses, groups=None, **options):
    """The result for a model whose absolute errors are these, on every split."""
    options = {"scoring": "mae", "cv": "1x2", "random_state": 0, **options}
    evaluator = ek.ErrorEstimator(ZERO, **options)
    return evaluator.fit(losses[:, None], losses, groups=groups).result_


def says(result, text):
    return any(text in note for note in result.notes)


@pytest.mark.parametrize(("of_first_class", "is_added"), [(16, True), (17, False)])
def test_the_class_shares_count_once_they_widen_an_interval_by_five_percent(
    of_first_class, is_added
):
    errors, first = np.array([20, 24, 24, 28]), np.array([4, 4, 4, of_first_class - 12])
    wrong = np.arange(50) < np.column_stack([first, errors - first])[:, :, None]
    y = np.arange(400) // 50 % 2
    runs = given(y, y ^ wrong.ravel(), folds=np.arange(400) // 100)
    result = runs.estimate("error", interval="conservative_t")
    of_folds = (1 / 4 + 1 / 3) * np.var(errors / 100, ddof=1)
    of_shares = np.var(wrong.mean(axis=(0, 2))) / 400
    assert result.standard_error**2 == approx(of_folds + is_added * of_shares)


@pytest.mark.parametrize(("error", "expected"), [(0.66, True), (0.67, False)])
def test_a_named_interval_is_much_narrower_when_it_lacks_a_third(error, expected):
    own, default = (
        Estimate(estimate=0, standard_error=e, method="t") for e in (error, 1)
    )
    assert is_much_narrower(own, default) == expected


@pytest.mark.parametrize(("n", "is_exact"), [(30, True), (31, False)])
def test_the_corrected_t_leaves_out_single_rows_of_up_to_thirty(n, is_exact):
    losses = np.linspace(0.5, 2, n)
    options = {"method": "loo", "cv": None, "interval": "corrected_t"}
    found = of_losses(losses, scoring="rmse", **options).standard_error
    without = np.sqrt((losses @ losses - losses**2) / (n - 1))
    variance = (1 / n + 1 / (n - 1)) * np.var((n - 1) * without, ddof=1)
    assert (found**2 == approx(variance)) == is_exact


@pytest.mark.parametrize("n", [2, 3, 4, 5])
def test_equal_groups_get_a_widened_t_on_their_means(n):
    losses, groups = np.linspace(0.5, 2, 4 * n), np.arange(4 * n) // 4
    result = of_losses(losses, groups, method="loo", cv=None)
    assert (result.confidence_interval is None) == (n == 2)
    assert says(result, "effective number of groups is only") == (n in (3, 4))
    if n > 2:
        error = stats.sem(losses.reshape(n, 4).mean(axis=1))
        assert result.standard_error == approx(np.sqrt(1 + 10 / n) * error)


@pytest.mark.parametrize("shape", [stats.halfnorm, stats.expon])
def test_skewed_losses_get_up_to_twice_the_variance_of_their_rows(shape):
    losses = shape.ppf(np.arange(0.5, 60) / 60)
    result = of_losses(losses, cv=RepeatedKFold(n_splits=2, n_repeats=10))
    skew = stats.skew(losses) / np.sqrt(60)
    assert (skew > 0.15) == (shape is stats.expon)
    error = stats.sem(losses) * np.sqrt(np.interp(skew, [0, 0.15], [1, 2.1]))
    t = (losses.mean() - np.array(result.confidence_interval)) / error
    halls = t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6
    assert halls == approx(stats.t.ppf([0.975, 0.025], 59))


@pytest.mark.parametrize(("n_carriers", "expected"), [(19, True), (21, False)])
def test_a_loss_that_under_a_fifth_of_the_rows_carry_is_cautioned(n_carriers, expected):
    result = of_losses(1.5 * (np.arange(100) < n_carriers))
    assert says(result, "A few rows carry") == expected


@pytest.mark.parametrize(("n", "expected"), [(49, True), (50, False)])
def test_a_loss_on_under_fifty_rows_reaches_as_far_as_a_log_scale_t(n, expected):
    result = of_losses(np.linspace(0.5, 2, n))
    reach = stats.t.ppf(0.975, n - 1) * result.standard_error / result.estimate
    ratio = result.confidence_interval.high / result.estimate
    assert (ratio == approx(np.exp(reach))) == expected


@pytest.mark.parametrize(("n_rare", "is_rare"), [(9, True), (10, False)])
def test_a_class_of_under_ten_rows_is_cautioned_and_kept_in_resamples(n_rare, is_rare):
    y = 1 * (np.arange(40) < n_rare)
    record = given(y, np.arange(40) % 2)["a"]
    (metric,) = record.bind("ber")
    assert bool(small_class_notes(metric)) == is_rare
    counts = (
        independent_units(record.plan, metric.data).resamples([metric], 20, 0).counts
    )
    assert (counts @ y == n_rare).all() == is_rare


def test_fold_scores_alone_get_no_credit_for_repeats():
    values, cv = np.linspace(0, 1, 20), RepeatedKFold(n_splits=5, n_repeats=4)
    record = ek.record_predictions(ZERO, values[:, None], values, cv=cv)
    found = from_split_scores(values, record.plan, *record.bind("mae"), 0.5, (0, 1))
    assert found.standard_error**2 == approx((1 / 5 + 1 / 4) * values.var(ddof=1))


@pytest.mark.parametrize(("n", "expected"), [(19, True), (20, False)])
def test_a_bootstrap_of_under_twenty_rows_is_cautioned(n, expected):
    values = np.linspace(0.5, 2, n)
    options = {"method": "percentile", "n_resamples": 50, "random_state": 0}
    result = ek.score_interval(values, 0 * values, metric="mae", **options)
    assert says(result, "A bootstrap of only") == expected


@pytest.mark.parametrize(("n_positive", "expected"), [(1, False), (2, True)])
def test_delong_needs_two_rows_of_each_class(n_positive, expected):
    y, scores = np.arange(30) < n_positive, np.arange(5, 35) % 11 / 11
    result = ek.score_interval(y, scores, metric="roc_auc", random_state=0)
    assert ("DeLong" in repr(result)) == expected


def test_the_paired_bootstrap_of_a_few_rows_has_students_standard_error():
    losses = np.linspace(0.5, 2, 5)
    predictions = {"a": 2 * losses, "b": losses}
    runs = ek.Evaluation.from_predictions(losses, predictions, random_state=0)
    result = runs.compare("a", "b", "mae", method="bootstrap")
    assert result.statistic == approx(stats.ttest_1samp(losses, 0).statistic, rel=0.02)


@pytest.mark.parametrize("n_times", [1, 2])
def test_two_times_are_enough_for_a_t_over_blocks(n_times):
    values = np.linspace(0.5, 2, 6)
    runs = given(values, 0 * values, times=np.arange(6) * n_times // 6)
    assert (runs.estimate("mae").confidence_interval is None) == (n_times == 1)
