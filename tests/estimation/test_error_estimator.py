"""ErrorEstimator as an estimator: its contract, its refusals, and failed fits."""

import json
import pickle

import joblib
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse
from sklearn import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import make_scorer, mean_poisson_deviance
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit import (
    BolsteringMethod,
    Bootstrap,
    CVMethod,
    ErrorEstimator,
    HoldoutMethod,
    ParametricBootstrapMethod,
    score_interval,
    stats,
)
from sklearn_evalkit._estimation import _jackknife

from .common import (
    BOOTSTRAP_SPLITS,
    FOLD_SPLITS,
    ROWS,
    Y_REAL,
    Counting,
    X,
    Y,
    estimate,
    fit,
)


def test_clone_pickle_and_exports():
    model = Counting()
    evaluator = fit(
        model, method=CVMethod(n_folds=4, n_repeats=2), scoring=["ber", "brier"]
    )
    assert not hasattr(model, "means_")
    assert evaluator.result_ is evaluator.results_["ber"]
    expected = evaluator.result_.to_dict()
    assert clone(evaluator).fit(X, Y).result_.to_dict() == expected
    assert pickle.loads(pickle.dumps(evaluator)).result_.to_dict() == expected
    assert json.loads(json.dumps(expected))["method"] == "cv"
    pytest.importorskip("pandas")
    frame = evaluator.result_.to_frame()
    assert frame.loc[0, "ci_high"] == evaluator.result_.confidence_interval.high


@pytest.mark.parametrize("method", ["smoothed_bootstrap", "parametric_bootstrap"])
def test_noise_does_not_depend_on_the_workers(method):
    options = {"method": method, "cv": Bootstrap(4)}
    with joblib.parallel_config(backend="threading"):
        assert estimate(n_jobs=2, **options).estimate == estimate(**options).estimate


def test_a_precomputed_kernel_is_sliced_on_both_axes():
    options = {"method": ".632+", "cv": BOOTSTRAP_SPLITS[:4]}
    expected = estimate(SVC(kernel="linear"), **options).estimate
    assert estimate(SVC(kernel="precomputed"), X @ X.T, **options).estimate == expected


def needs_the_model(model, features, y):
    return model.means_.sum()


OBJECTS = X.astype(object)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "632"}, "Did you mean '.632'"),
        ({"interval": "bca"}, "Unknown interval"),
        ({"confidence_level": 95}, "between 0 and 1"),
        ({"y": Y[1:]}, "inconsistent numbers"),
        ({"y": 0 * Y}, "only one class"),
        ({"cv": Bootstrap(3)}, "choose method='oob'"),
        (
            {"method": ".632", "cv": 5},
            "needs bootstrap resamples, but cv gave 1 repeat",
        ),
        ({"method": "holdout", "cv": 5}, "needs random holdout"),
        ({"method": "loo", "cv": 5}, "leave out one row"),
        ({"method": "bolstered", "cv": 5}, "one fit on all rows"),
        (
            {"method": "loo", "scoring": "roc_auc"},
            "cannot be estimated by leave-one-out",
        ),
        ({"cv": LeaveOneOut(), "scoring": "roc_auc"}, "by leave-one-out"),
        ({"method": "loo", "scoring": "roc_auc", "groups": ROWS // 2}, "one group at"),
        ({"method": "loo", "scoring": needs_the_model}, "needs the fitted model"),
        ({"method": ".632+", "scoring": needs_the_model}, "no-information rate"),
        ({"method": "jackknife", "scoring": "ber", "y": ROWS == 0}, "single row"),
        (
            {"method": "oob", "scoring": "ber", "cv": [(np.r_[1, 1:40], [0])]},
            "every class",
        ),
        ({"method": ".632", "interval": "wald"}, "does not apply"),
        ({"method": "holdout", "interval": "corrected_t"}, "1 holdout split"),
        ({"method": "loo", "interval": "conservative_t"}, "plan is leave-one-out"),
        ({"interval": "wald", "scoring": "f1"}, "mean over rows"),
        ({"interval": "nested_cv", "cv": 2}, "at least 3 folds"),
        ({"interval": "conservative_z", "cv": 2}, "too few to train on"),
        (
            {"interval": "conservative_z", "scoring": "ber", "y": ROWS < 3},
            "needs 4 rows",
        ),
        (
            {"method": "bolstered", "model": LinearRegression(), "y": Y_REAL},
            "needs a classifier",
        ),
        ({"method": "bolstered", "scoring": "roc_auc"}, "cannot be computed"),
        (
            {"method": "bolstered", "scoring": make_scorer(lambda a, b: 0)},
            "cannot be computed",
        ),
        ({"method": "bolstered", "y": ROWS == 0}, "only 1 row"),
        ({"method": "bolstered", "features": X.astype(str)}, "text or categories"),
        ({"method": "bolstered", "features": sparse.csr_array(X)}, "X is sparse"),
        ({"method": "bolstered", "features": X[:, :, None]}, "not a table"),
        (
            {"method": "bolstered", "features": np.where(X.max() > X, OBJECTS, {})},
            "not numbers",
        ),
        ({"method": "smoothed_bootstrap", "features": np.nan * X}, "missing"),
        (
            {
                "method": "smoothed_bootstrap",
                "model": make_pipeline(OneHotEncoder(), Counting()),
            },
            "OneHotEncoder reads",
        ),
        (
            {
                "method": "bolstered",
                "model": SVC(kernel="precomputed"),
                "features": X @ X.T,
            },
            "precomputed",
        ),
        ({"method": "parametric_bootstrap", "groups": ROWS // 2}, "no groups"),
        ({"method": "parametric_bootstrap", "y": ROWS == 0}, "2 rows of every class"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, message):
    Counting.n_fits = 0
    with pytest.raises(ValueError, match=message):
        estimate(**options)
    assert Counting.n_fits == 0


def test_other_refusals():
    simulated = ErrorEstimator(make_pipeline(Counting()), method="parametric_bootstrap")
    with pytest.raises(ValueError, match="counting__sample_weight has no values"):
        simulated.fit(X, Y, counting__sample_weight=1 + Y)
    with pytest.raises(TypeError, match="generator must be a function"):
        ParametricBootstrapMethod(generator=3)
    with pytest.raises(ValueError, match="Unknown kernel"):
        BolsteringMethod(kernel="round")
    with pytest.raises(ValueError, match="test_size"):
        HoldoutMethod(test_size=1.5)
    frame = pytest.importorskip("pandas").DataFrame({"a": X[:, 0], "site": ROWS % 3})
    with pytest.raises(ValueError, match="column 'site' holds text or categories"):
        estimate(features=frame.astype({"site": "category"}), method="bolstered")


def failing(**options):
    with pytest.warns(FitFailedWarning):
        return fit(Counting(needs=0), error_score=np.nan, **options)


def test_failed_folds_are_counted_and_cost_degrees_of_freedom():
    with pytest.warns(UserWarning, match="fewer than 5 errors"):
        result = failing(cv=FOLD_SPLITS, interval="corrected_t").result_
    kept = estimate(cv=FOLD_SPLITS).split_scores[[0 in a for a, _ in FOLD_SPLITS]]
    expected = stats.corrected_t_interval(kept, n_train=4, n_test=1, bounds=(0, 1))
    assert result.confidence_interval == approx(expected.confidence_interval)
    assert result.n_failed == np.isnan(result.split_scores).sum() == 8
    assert "8 of 40 fits of Counting failed" in result.notes[1]


def test_failed_resamples_are_left_out():
    splits = BOOTSTRAP_SPLITS[:12]
    good = [(train, test) for train, test in splits if 0 in train]
    for method in (".632+", "optimism"):
        expected = estimate(method=method, cv=good).estimate
        assert failing(method=method, cv=splits).result_.estimate == approx(expected)


def test_a_failed_row_is_left_out(monkeypatch):
    losses = estimate(method="loo").split_scores
    assert failing(method="loo", interval="wald").result_.estimate == approx(
        losses[1:].mean()
    )
    assert failing(method="bolstered_loo").result_.n_failed == 1
    whole = failing(method="jackknife").result_
    monkeypatch.setattr(_jackknife, "_MAX_ENTRIES_PER_JOB", 50)
    assert failing(method="jackknife").result_.estimate == approx(whole.estimate)


def test_too_many_failures_leave_no_interval_or_no_estimate():
    for cv, interval in [(2, "corrected_t"), (2, "conservative_t"), (3, "nested_cv")]:
        result = failing(cv=cv, interval=interval, y=ROWS % 2).result_
        assert result.notes[-1].startswith("No interval: fewer than 2")
    with pytest.raises(ValueError, match="only fit"), pytest.warns(FitFailedWarning):
        fit(Counting(needs=0), cv=[(ROWS[5:], ROWS[:5])], error_score=np.nan)
    with pytest.raises(RuntimeError, match="Counting on split 0"):
        fit(Counting(needs=0), method="loo")


def test_a_deviance_takes_counts_with_zeros():
    counts, name = np.arange(40) % 3, "neg_mean_poisson_deviance"
    expected = cross_val_score(PoissonRegressor(), X, counts, scoring=name)
    result = estimate(PoissonRegressor(), y=counts, scoring=name, cv=5)
    assert result.split_scores == approx(expected)
    on_test_set = score_interval(counts, np.ones(40), metric=name, n_resamples=50)
    assert on_test_set.estimate == approx(-mean_poisson_deviance(counts, np.ones(40)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_a_class_of_no_weight_counts_in_a_macro_average_as_in_scikit_learn():
    y = np.arange(18) % 3
    evaluator = ErrorEstimator(
        DecisionTreeClassifier(), cv=3, scoring="f1_macro", interval=None
    ).fit(y[:, None], y, sample_weight=1.0 * (y != 2))
    assert evaluator.result_.estimate == approx(2 / 3)
