"""The intervals of ErrorEstimator."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.stats import t as student
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut

from sklearn_evalkit import Bootstrap, CVMethod, HoldoutMethod, score_interval, stats
from sklearn_evalkit._estimation._fitting import iter_fits
from sklearn_evalkit._estimation._procedure import plan_procedure
from sklearn_evalkit._fit import prepare
from sklearn_evalkit._splits import holdout_plan
from sklearn_evalkit._splits._halves import half_means, halves_plan
from sklearn_evalkit.exceptions import ReliabilityWarning

from .common import (
    BOOTSTRAP_SPLITS,
    FOLD_SPLITS,
    NESTED,
    ROWS,
    Y_REAL,
    Counting,
    X,
    Y,
    estimate,
    fit,
    least_squares_losses,
)

SCORES = np.array([least_squares_losses(*split).mean() for split in FOLD_SPLITS])
SEPARATED = X + 50 * Y[:, None]


def regression(**options):
    return estimate(LinearRegression(), y=Y_REAL, **{"cv": FOLD_SPLITS, **options})


def test_t_intervals():
    for interval, share in [
        ("corrected_t", 1 / 40),
        ("conservative_t", 1 / 5),
    ]:
        error = np.sqrt((share + 1 / 4) * SCORES.var(ddof=1))
        expected = student.interval(0.9, 39, SCORES.mean(), error)
        found = regression(interval=interval, confidence_level=0.9)
        if interval == "conservative_t":  # on 40 rows, widened as the default is
            log_scale = student.ppf(0.95, 39) * error / SCORES.mean()
            expected = expected[0], SCORES.mean() * np.exp(log_scale)
        assert found.confidence_interval == approx(expected)
    assert regression(interval=None).confidence_interval is None


def test_nothing_is_known_of_the_ppv_if_no_row_is_predicted_positive():
    with pytest.warns(UndefinedMetricWarning):
        result = estimate(DummyClassifier(), y=ROWS < 10, scoring="ppv", cv=2)
    assert result.confidence_interval is None
    assert "no row is predicted to be of the class" in "".join(result.notes)


def test_nested_cv_and_wald_match_the_reference():
    nested = regression(interval="nested_cv")
    assert nested.estimate == approx(NESTED["derived"]["estimate"])
    assert nested.confidence_interval == approx(NESTED["derived"]["ci95"])
    wald = regression(interval="wald", cv=FOLD_SPLITS[:5])
    assert wald.standard_error == approx(
        NESTED["derived"]["wald_first_repeat"]["se_all_pairs"]
    )


@pytest.mark.parametrize("interval", ["wald", "nested_cv"])
def test_copies_within_a_group_do_not_narrow_an_interval(interval):
    splits = [tuple(np.r_[rows, rows + 40] for rows in split) for split in FOLD_SPLITS]
    twice = np.tile(X, (2, 1)), np.tile(Y_REAL, 2), np.tile(ROWS, 2)
    doubled = estimate(LinearRegression(), *twice, cv=splits, interval=interval)
    assert doubled.standard_error == approx(
        regression(interval=interval).standard_error, rel=0.02
    )


def test_conservative_z_against_a_loop():
    data, (model,) = prepare({"a": LinearRegression()}, X, Y_REAL, scoring="mse")
    procedure = plan_procedure(
        "cv", data, model.metrics, seed=0, cv=FOLD_SPLITS, interval="conservative_z"
    )
    ((_, fits),) = iter_fits([(procedure, model)])
    halves = [least_squares_losses(*split).mean() for split in procedure.extra_plan]
    means = np.reshape(halves, (10, 2, 15)).mean(axis=2)
    expected = stats.conservative_z_interval(SCORES, means, bounds=(0, np.inf))
    result = procedure.result(fits, model.metrics[0])
    assert result.standard_error == approx(expected.standard_error)
    assert result.confidence_interval.low == approx(expected.confidence_interval.low)
    assert result.interval_method == "conservative Z widened to a log-scale t"


def test_halves_are_disjoint_stratified_and_keep_groups_whole():
    groups = np.arange(82) // 2
    y = groups < 5
    data, (model,) = prepare(
        {"a": Counting()}, y[:, None], y, scoring="roc_auc", groups=groups
    )
    main = holdout_plan(data, 4, 2, model.metrics, 0)
    plan = halves_plan(data, main, model.metrics, 0, n_halvings=3, n_splits=2)
    halves = [set(groups[np.r_[split]]) for split in plan]
    assert [len(half) for half in halves] == [20] * 12
    assert all(
        halves[i] == halves[i + 1] and not halves[i] & halves[i + 2] for i in (0, 4, 8)
    )
    for train, test in plan:
        assert len(test) == 8
        assert y[train].any()
        assert y[test].any()
        assert not set(groups[train]) & set(groups[test])

    values = np.r_[np.nan, np.nan, 2:11, np.nan]
    assert half_means(plan, values).tolist() == [[4.5, 6.5], [8.5, 10]]
    with pytest.raises(ValueError, match="too many fits failed"):
        half_means(plan, np.nan * values)


def test_leave_one_out_intervals():
    losses = np.concatenate([least_squares_losses(row != ROWS, [row]) for row in ROWS])
    expected = stats.corrected_t_interval(losses, n_train=39, n_test=1)
    mse = regression(method="loo", cv=None, interval="corrected_t")
    assert mse.confidence_interval == approx(expected.confidence_interval)
    # The jackknife over blocks of rows should agree with the delta method.
    rmse = regression(method="loo", cv=None, scoring="rmse")
    assert rmse.standard_error == approx(
        mse.standard_error / (2 * rmse.estimate), rel=0.15
    )


def test_a_single_holdout_has_the_test_sets_interval():
    train, test = ROWS[::2], ROWS[1::2]
    model = Counting().fit(X[train], Y[train])
    results = fit(
        method="holdout", cv=[(train, test)], scoring=["error", "roc_auc"]
    ).results_
    for name, values in [
        ("error", model.predict(X[test])),
        ("roc_auc", model.predict_proba(X[test])),
    ]:
        expected = score_interval(Y[test], values, metric=name).confidence_interval
        assert results[name].confidence_interval == approx(expected)


@pytest.mark.parametrize("method", [CVMethod(n_repeats=1), "loo", ".632+"])
def test_no_error_at_all_still_has_an_interval(method):
    cv = Bootstrap(10) if method == ".632+" else None
    result = estimate(features=SEPARATED, method=method, cv=cv)
    assert result.confidence_interval == approx(
        stats.wilson_interval(0, 40).confidence_interval
    )
    assert result.interval_method.endswith("widened to Wilson's")


def test_a_named_interval_is_widened_only_when_it_has_no_width():
    named = estimate(cv=FOLD_SPLITS, interval="corrected_t")
    assert named.interval_method == "corrected t"
    assert (
        estimate(cv=FOLD_SPLITS).confidence_interval.high
        > named.confidence_interval.high
    )
    with pytest.warns(ReliabilityWarning, match="degenerate"):
        result = estimate(None, SEPARATED, Y, ROWS // 2, cv=4, interval="corrected_t")
    assert result.confidence_interval.high == approx(
        stats.wilson_interval(0, 20).confidence_interval.high
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (
            {"cv": [(ROWS[::2], ROWS[1::2]), (ROWS[1::4], ROWS[::2])]},
            "no standard design",
        ),
        ({"method": "oob", "cv": BOOTSTRAP_SPLITS[:1]}, "fewer than 2 splits"),
        (
            {"method": "loo", "scoring": "ber", "y": np.where(ROWS, Y, 2)},
            "too few of a class",
        ),
    ],
)
def test_a_missing_interval_is_explained(options, reason):
    result = estimate(**options)
    assert result.confidence_interval is None
    assert reason in result.notes[-1]


def test_a_holdout_of_one_group_gets_no_interval():
    with pytest.warns(ReliabilityWarning, match="rests on 1 group"):
        result = estimate(method=HoldoutMethod(test_size=1), groups=ROWS // 10)
    assert result.confidence_interval is None


def test_methods_planned_together_share_their_fits():
    data, (model,) = prepare({"a": Counting()}, X, Y, scoring="error")
    methods, shared, cv = ["oob", "optimism", ".632+"], {}, Bootstrap(10)
    procedures = [
        plan_procedure(m, data, model.metrics, seed=0, cv=cv, shared=shared)
        for m in methods
    ]
    Counting.n_fits = 0
    fits = dict(iter_fits([(procedure, model) for procedure in procedures]))
    assert all(found.usable for found in fits.values())
    together = [p.result(fits[i], model.metrics[0]) for i, p in enumerate(procedures)]
    assert Counting.n_fits == 11
    assert [r.estimate for r in together] == [
        estimate(method=m, cv=cv).estimate for m in methods
    ]


def test_identical_repeats_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(200, 2)), rng.normal(size=200), np.arange(200) % 10
    once = list(LeaveOneGroupOut().split(X, y, groups))
    single, *repeated = (
        estimate(Ridge(), X, y, groups, cv=cv) for cv in (once, once * 10, None)
    )
    for result in repeated:
        assert result.confidence_interval == pytest.approx(single.confidence_interval)
        assert "only one is used" in result.notes[0]


@pytest.mark.parametrize("interval", ["conservative_t", "conservative_z"])
def test_a_conservative_interval_allows_for_a_rare_class(interval):
    # Every stratified test set has the same share of the rare class.
    X, y = np.zeros((200, 1)), np.arange(200) < 40
    result = estimate(DummyClassifier(), X, y, interval=interval)
    assert result.standard_error == approx(np.sqrt(0.2 * 0.8 / 200), rel=0.05)


def test_a_plain_interval_on_a_few_errors_warns():
    y = Y.copy()
    y[0] = 1 - y[0]
    with pytest.warns(ReliabilityWarning, match="fewer than 5 errors"):
        estimate(features=SEPARATED, y=y, interval="wald")


def test_a_loss_on_few_rows_reaches_further_up_than_down():
    auto = regression()
    low, high = auto.confidence_interval
    factor = np.exp(student.ppf(0.975, 39) * auto.standard_error / auto.estimate)
    assert high >= auto.estimate * factor - 1e-12
    assert high - auto.estimate > 1.5 * (auto.estimate - low)
    negated = regression(scoring="neg_mean_squared_error")
    assert negated.confidence_interval == approx((-high, -low))


@pytest.mark.parametrize("method", [CVMethod(), HoldoutMethod(n_repeats=50)])
def test_the_majority_rule_has_at_least_the_binomial_standard_error(method):
    # Stratified test sets all give it the same score.
    y = np.arange(400) < 80
    given = DummyClassifier(), y[:, None], y
    result = estimate(*given, method=method)
    assert 1 <= result.standard_error / np.sqrt(0.2 * 0.8 / 400) < 1.2

    weighted = estimate(*given, sample_weight=1 + y, method=method)
    # The delta method for the weighted share, 2p / (1 + p).
    assert weighted.standard_error == approx(
        result.standard_error * 2 / 1.2**2, rel=0.02
    )


def test_a_bootstrap_interval_is_that_of_the_out_of_bag_score():
    out_of_bag, mixed = (
        regression(method=method, cv=BOOTSTRAP_SPLITS) for method in ("oob", ".632+")
    )
    assert mixed.estimate < out_of_bag.estimate
    assert mixed.confidence_interval == out_of_bag.confidence_interval
    assert mixed.interval_method.startswith("out-of-bag adaptive t")
