"""Each method's estimate, against reference values and plain loops."""

import warnings

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from sklearn_evalkit import (
    Bootstrap,
    Bootstrap632,
    CVMethod,
    HoldoutMethod,
    Jackknife,
    ParametricBootstrapMethod,
    Point632Method,
    stats,
)
from sklearn_evalkit._estimation import _jackknife
from sklearn_evalkit._estimation._methods import METHODS
from sklearn_evalkit._predictions import _record
from sklearn_evalkit.exceptions import ReliabilityWarning

from .common import (
    BOOTSTRAP_CASES,
    BOOTSTRAP_SPLITS,
    FOLD_SPLITS,
    MODELS,
    ROWS,
    TABLE,
    Y_NOISE,
    Y_REAL,
    Counting,
    X,
    Y,
    estimate,
    fit,
)

FEW = BOOTSTRAP_SPLITS[:10]
WEIGHTS = 1.0 + ROWS % 3


def few_splits(method):
    return FEW if "bootstrap" in METHODS[method].splits.wanted else None


@pytest.mark.filterwarnings("ignore:The training error is near zero")
@pytest.mark.parametrize(
    "case", BOOTSTRAP_CASES, ids=lambda c: c["model"] + c["target"]
)
def test_reference_values(case):
    expected = case["oracle"] | case["derived"]

    def result(method, cv=BOOTSTRAP_SPLITS):
        return estimate(
            MODELS[case["model"]], X, TABLE[case["target"]], method=method, cv=cv
        )

    plus = result(".632+")
    found = {
        "resubstitution": result("resubstitution", None).estimate,
        "leave_one_out": result("loo", None).estimate,
        "jackknife": result("jackknife", None).estimate,
        "loo_bootstrap": result("oob").estimate,
        "point632": result(".632").estimate,
        "point632_resample_averaged": result(
            Point632Method(resample_averaged=True)
        ).estimate,
        "optimism": result("optimism").estimate - plus.apparent,
        "point632plus": plus.estimate,
        "no_information": plus.no_information,
        "e0_mean_of_resamples": plus.split_scores.mean(),
    }
    assert found == approx({name: expected[name] for name in found})


@pytest.mark.parametrize("method", METHODS)
def test_accuracy_is_one_minus_error_whatever_the_labels(method):
    options = {
        "method": CVMethod(n_repeats=1) if method == "cv" else method,
        "cv": few_splits(method),
    }
    Counting.n_fits = 0
    error = estimate(**options)
    n_fits, words = Counting.n_fits, np.array(["ill", "well"])[Y]
    accuracy = estimate(y=words, scoring=["accuracy", "error"], **options)
    assert Counting.n_fits == 2 * n_fits
    assert accuracy.estimate == approx(1 - error.estimate, abs=1e-12)
    assert (accuracy.greater_is_better, error.greater_is_better) == (True, False)
    if error.confidence_interval is None:
        assert "No interval" in repr(error)
    else:
        low, high = error.confidence_interval
        assert accuracy.confidence_interval == approx((1 - high, 1 - low))
        assert 0 <= low <= error.estimate <= high <= 1
        assert error.covers


def test_folds_are_averaged_or_pooled():
    cv = KFold(4, shuffle=True, random_state=0)
    expected = cross_val_score(Counting(), X, Y, cv=cv, scoring="f1")
    with pytest.warns(ReliabilityWarning, match="pooling .* gives 0.8485"):
        averaged = estimate(method=CVMethod(pooled=False), cv=cv, scoring="f1")
    assert averaged.split_scores == approx(expected)
    assert averaged.estimate == approx(expected.mean())
    for method, splitter in [
        (CVMethod(pooled=True), cv),
        ("cv", cv),
        ("cv", LeaveOneOut()),
        ("loo", Jackknife()),
    ]:
        predicted = cross_val_predict(Counting(), X, Y, cv=splitter)
        pooled = estimate(method=method, cv=splitter, scoring="f1")
        assert pooled.estimate == approx(metrics.f1_score(Y, predicted))


def test_leave_one_out_pools_the_balanced_error():
    result = estimate(DummyClassifier(), X, ROWS < 4, method="loo", scoring="ber")
    assert result.estimate == 0.5
    assert result.split_scores is None


def test_default_plans():
    assert len(estimate(Ridge(), y=Y_REAL).split_scores) == 100
    assert len(estimate(Ridge(), y=Y_REAL, method=".632").split_scores) == 200
    holdouts = estimate(method=HoldoutMethod(test_size=8, n_repeats=3))
    assert holdouts.description == "repeated holdout, 3 splits with 8 test rows"
    rare = estimate(y=ROWS % 10 == 0, scoring="roc_auc")
    assert "4 folds, not 10" in rare.notes[0]


@pytest.mark.parametrize(
    ("name", "function", "response"),
    [
        ("roc_auc", metrics.roc_auc_score, lambda m: m.predict_proba(X)[:, 1]),
        ("brier", metrics.brier_score_loss, lambda m: m.predict_proba(X)[:, 1]),
        ("f1", metrics.f1_score, lambda m: m.predict(X)),
    ],
)
def test_clinical_metrics_with_weights_against_a_loop(name, function, response):
    def scores(train, *row_sets):
        values = response(Counting().fit(X[train], Y[train], WEIGHTS[train]))
        return [function(Y[r], values[r], sample_weight=WEIGHTS[r]) for r in row_sets]

    (apparent,) = scores(ROWS, ROWS)
    on_all, on_train, left_out = np.mean(
        [scores(a, ROWS, a, b) for a, b in FEW], axis=0
    )
    options = {"scoring": name, "cv": FEW, "sample_weight": WEIGHTS}
    optimism = estimate(method="optimism", **options)
    assert optimism.estimate == approx(apparent + on_all - on_train)

    values = response(Counting().fit(X, Y, WEIGHTS))
    crossed = np.outer(WEIGHTS, WEIGHTS).ravel()
    gamma = function(np.repeat(Y, 40), np.tile(values, 40), sample_weight=crossed)
    plus = estimate(method=".632+", **options)
    assert plus.no_information == approx(gamma)
    assert plus.split_scores.mean() == approx(left_out)
    assert plus.estimate == approx(
        stats.point632_plus_error(
            apparent, plus.out_of_bag, gamma, greater_is_better=name != "brier"
        )
    )


def test_jackknife_of_the_auc_against_a_loop():
    def auc(train, rows):
        scores = Counting().fit(X[train], Y[train]).predict_proba(X[rows])[:, 1]
        return stats.delong_interval(Y[rows], scores).estimate

    gaps = [auc(row != ROWS, ROWS) - auc(row != ROWS, row != ROWS) for row in ROWS]
    result = estimate(method="jackknife", scoring="roc_auc")
    assert result.estimate == approx(auc(ROWS, ROWS) + 39 * np.mean(gaps))
    assert result.confidence_interval is None


@pytest.mark.parametrize("method", ["jackknife", ".632+", "optimism"])
def test_working_in_blocks_changes_nothing(method, monkeypatch):
    options = {"method": method, "cv": few_splits(method), "scoring": ["error", "f1"]}
    whole = fit(**options)
    monkeypatch.setattr(_record, "_BLOCK_ENTRIES", 50)
    monkeypatch.setattr(_jackknife, "_MAX_ENTRIES_PER_JOB", 50)
    in_blocks = fit(**options)
    for name, result in whole.results_.items():
        found = in_blocks.results_[name]
        assert found.estimate == approx(result.estimate)
        assert found.confidence_interval == approx(result.confidence_interval)
    assert in_blocks.record_.score("error") == approx(whole.record_.score("error"))


def test_bootstrap_splitters_are_plans():
    plain = estimate(method=".632", cv=Bootstrap(12, random_state=1))
    padded = estimate(method=".632", cv=Bootstrap632(12, random_state=1))
    assert padded.estimate == plain.estimate
    plan = fit(method="oob", cv=Bootstrap(12, balanced=True)).record_.plan
    assert set(plan.train_counts(0, 12).sum(axis=0)) == {12}


def test_resamples_that_lack_a_class_are_left_out_and_counted():
    y = np.isin(ROWS, [0, 1, 2])
    usable = [(a, b) for a, b in BOOTSTRAP_SPLITS[:20] if y[a].any()]
    lacking = sum(not y[b].any() for _, b in usable)
    result = estimate(y=y, method="oob", scoring="roc_auc", cv=usable)
    assert np.isnan(result.split_scores).sum() == lacking > 0
    assert f"undefined on {lacking} of" in result.notes[0]


def test_point632_plus_on_regression_noise_is_not_negative():
    noise = np.random.default_rng(0).normal(size=40)
    result = estimate(KNeighborsRegressor(1), y=noise, method=".632+", cv=FEW)
    assert 0.632 * result.out_of_bag < result.estimate <= result.out_of_bag + 1e-12


@pytest.mark.parametrize("method", [".632", "optimism"])
@pytest.mark.parametrize(
    "scoring", ["error", metrics.make_scorer(lambda a, b: np.mean(a == b))]
)
def test_memorising_is_warned_of(method, scoring):
    with pytest.warns(
        ReliabilityWarning, match="training error is near zero"
    ) as raised:
        result = estimate(
            KNeighborsClassifier(1), y=Y_NOISE, method=method, cv=FEW, scoring=scoring
        )
    assert raised[0].filename.endswith("common.py")
    assert "near zero" in result.notes[0]
    assert (
        result.confidence_interval.low
        <= result.out_of_bag
        <= result.confidence_interval.high
    )


def test_groups_stay_whole():
    # Each patient's rows are copies, so a leak would give one neighbour no error.
    features, y, patients = np.tile(X, (2, 1)), np.tile(Y_NOISE, 2), np.tile(ROWS, 2)
    for method, cv in [
        ("cv", 4),
        ("loo", Jackknife()),
        ("jackknife", None),
        ("oob", Bootstrap(10)),
    ]:
        result = estimate(
            KNeighborsClassifier(1), features, y, patients, method=method, cv=cv
        )
        assert result.estimate > 0.4


def test_copies_never_straddle_a_shuffling_inner_search():
    class Spy(Counting):
        def fit(self, features, y):
            self.seen_ = features[:, 0]
            return super().fit(features, y)

        def score(self, features, y):
            overlaps.append(np.isin(features[:, 0], self.seen_).any())
            return 0.0

    overlaps = []
    search = GridSearchCV(Spy(), {"needs": [None]}, cv=KFold(2, shuffle=True))
    estimate(search, method=".632+", cv=FEW[:3])
    assert overlaps == [False] * 8


def test_a_scorer_that_needs_the_fitted_model():
    def slope(model, features, y):
        return model.coef_[0] + len(y)

    options = {"y": Y_REAL, "scoring": slope}
    apparent = LinearRegression().fit(X, Y_REAL).coef_[0] + 40
    assert estimate(
        LinearRegression(), method="optimism", cv=FEW, **options
    ).estimate == approx(apparent)
    assert estimate(
        LinearRegression(), method="jackknife", **options
    ).estimate == approx(apparent + 39)
    assert "No interval" in repr(
        estimate(LinearRegression(), method="holdout", **options)
    )


def test_undefined_scores_are_never_silent():
    def sometimes(model, features, y):
        return np.nan if X[0, 0] in features else 1.0 + len(model.classes_) * y.mean()

    with pytest.warns(ReliabilityWarning, match="undefined on 1 of the 5"):
        estimate(cv=FOLD_SPLITS[:5], scoring=sometimes)
    with pytest.raises(ValueError, match="NaN on every split"):
        estimate(method="resubstitution", scoring=sometimes)


def test_smoothing_adds_noise_of_the_bolstering_widths():
    class Spy(Counting):
        def fit(self, features, y):
            seen.append(features)
            return super().fit(features, y)

    seen = []
    estimate(Spy(), method="smoothed_bootstrap", cv=FEW)
    widths = stats.bolstering_widths(X, Y)
    noise = [
        (noisy - X[a]) / widths[a] for noisy, (a, _) in zip(seen, FEW, strict=False)
    ]
    assert np.std(noise) == approx(1, abs=0.1)
    assert np.array_equal(seen[-1], X)


def test_parametric_optimism_of_least_squares_matches_theory():
    # For Gaussian rows, the errors on new and on training rows are known exactly.
    n, p = 40, 2
    gap = (n + 1) * (n - 2) / (n * (n - p - 2)) - (n - p - 1) / n
    result = estimate(LinearRegression(), y=Y_REAL, method="parametric_bootstrap")
    noise = result.apparent * n / (n - 1)
    assert result.estimate - result.apparent == approx(gap * noise, abs=0.05)


def test_parametric_bootstrap_with_the_users_generator():
    def noise(n_samples, rng):
        return rng.normal(size=(n_samples, 2)), rng.integers(2, size=n_samples)

    method = ParametricBootstrapMethod(generator=noise, n_test=400)
    evaluator = fit(KNeighborsClassifier(1), method=method, cv=FEW)
    assert evaluator.result_.estimate == approx(0.5, abs=0.03)
    assert evaluator.record_.design == "resubstitution"

    for generator, message in [
        (lambda n, rng: noise(5, rng), "each of 40 rows"),
        (lambda n, rng: (X, Y), "random numbers from the rng"),
    ]:
        with pytest.raises(ValueError, match=message):
            estimate(method=ParametricBootstrapMethod(generator=generator))


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    "method", ["smoothed_bootstrap", "parametric_bootstrap", "bolstered"]
)
def test_made_up_rows_keep_their_column_names(library, method):
    frame = pytest.importorskip(library).DataFrame({"a": X[:, 0], "b": X[:, 1]})
    options = {"method": method, "cv": few_splits(method) and FEW[:2]}
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # scikit-learn warns when the names are lost
        found = estimate(KNeighborsClassifier(), frame, **options)
    assert found.estimate == approx(
        estimate(KNeighborsClassifier(), **options).estimate
    )


def test_r2_on_tiny_test_sets_warns_unless_pooled():
    options = {"y": Y_REAL, "scoring": "r2"}
    with pytest.warns(ReliabilityWarning, match="about 4 rows, r2 is far too low"):
        averaged = estimate(LinearRegression(), interval="corrected_t", **options)
    pooled = estimate(LinearRegression(), **options)
    assert pooled.description.endswith("pooled")
    assert averaged.estimate < pooled.estimate - 0.1
