"""The default intervals and tests, through the evaluators."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.stats import t as student
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedShuffleSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek
from sklearn_evalkit._uncertainty import Estimate, HeldOutScore, _estimators
from sklearn_evalkit._uncertainty._transforms import Hall, Log, Logit, Transform, Wilson
from sklearn_evalkit.exceptions import ReliabilityWarning

ALL_FEATURES, y = load_breast_cancer(return_X_y=True)
X = ALL_FEATURES[:, :3]
SITES = np.repeat(np.arange(8), [130, 110, 90, 80, 60, 50, 30, 19])
RIVALS = LDA(), GaussianNB()
OPPOSITE = LDA(priors=[0.7, 0.3]), LDA(priors=[0.3, 0.7])


def estimate(model=None, data=(X, y), groups=None, **options):
    evaluator = ek.ErrorEstimator(model or LDA(), **{"random_state": 0, **options})
    return evaluator.fit(*data, groups=groups).result_


def compare(models=RIVALS, data=(X, y), groups=None, **options):
    test = ek.PairedModelTest(*models, **{"random_state": 0, **options})
    return test.fit(*data, groups=groups).result_


def weak_signal(seed, n_rows=400):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 3)) + 0.3 * labels[:, None], labels


def regression(n_rows, noise="normal"):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(n_rows, 3))
    return A, 0.58 * A[:, 0] + getattr(rng, noise)(size=n_rows)


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
def test_models_that_trade_sensitivity_for_specificity_are_not_called_different():
    winners = {
        method: sum(
            compare(OPPOSITE, weak_signal(seed), method=method).winner is not None
            for seed in range(20)
        )
        for method in ("auto", "corrected_t")
    }
    assert winners["auto"] <= 2 < 6 <= winners["corrected_t"]


def test_a_named_method_says_when_the_rows_contradict_it():
    data = weak_signal(5)
    with pytest.warns(ReliabilityWarning, match='much too small.*"auto" gives p'):
        named = compare(OPPOSITE, data, method="corrected_t")
    assert named.pvalue < 0.05 < compare(OPPOSITE, data).pvalue
    with pytest.warns(ReliabilityWarning, match='"auto" does not find'):
        ek.ModelComparison(
            dict(zip("ab", OPPOSITE, strict=True)), method="corrected_t", random_state=0
        ).fit(*data)
    narrow = estimate(LDA(priors=[0.9, 0.1]), data, interval="corrected_t")
    assert "interval='auto'" in narrow.notes[-1]
    assert not estimate(interval="corrected_t").notes


@pytest.mark.parametrize(
    ("name", "function", "response", "tolerance"),
    [
        ("accuracy", metrics.accuracy_score, "predict", 1e-9),
        ("f1", metrics.f1_score, "predict", 1e-9),
        # A function of risks is not called on the training rows, and pays for that.
        ("brier", lambda a, b: np.mean((a - b) ** 2), "predict_proba", 0.1),
    ],
)
def test_wrapping_a_metric_keeps_its_standard_error(
    name, function, response, tolerance
):
    own = make_scorer(lambda a, b: function(a, b), response_method=response)
    options = {"data": weak_signal(0, 80), "cv": RepeatedKFold(n_splits=2, n_repeats=3)}
    wrapped, named = (estimate(scoring=s, **options) for s in (own, name))
    assert wrapped.standard_error == approx(named.standard_error, rel=tolerance)


def test_a_scorer_is_jackknifed_by_row_only_if_it_reads_the_features():
    def accuracy(model, X, y):
        return np.mean(model.predict(X) == y)

    def on_half(model, X, y):
        return np.mean((model.predict(X) == y)[X[:, 0] > 0])

    cv = RepeatedKFold(n_splits=2, n_repeats=2)
    options = {"data": weak_signal(0, 200), "cv": cv}
    named, wrapped, half = (
        estimate(scoring=s, **options).standard_error
        for s in ("accuracy", accuracy, on_half)
    )
    assert wrapped == approx(named)
    assert half == approx(np.sqrt(2) * named, rel=0.25)


@pytest.mark.parametrize(
    "cv", [None, 5, ShuffleSplit(5, test_size=0.5, random_state=0)]
)
def test_a_function_on_many_rows_is_jackknifed_in_blocks(cv):
    calls = []

    def loss(a, b):
        calls.append(len(a))
        return np.mean(np.abs(a - b))

    options = {"model": LinearRegression(), "data": regression(3000), "cv": cv}
    wrapped = estimate(scoring=make_scorer(loss), **options)
    assert len(calls) < 600
    # Like a function of one's own, a record without a training sample cannot show
    # the training rows' effect.
    record = ek.record_predictions(LinearRegression(), *options["data"], cv=cv)
    named = HeldOutScore.of(record.replace(training_sample=None), *record.bind("mae"))
    # A variance from 100 blocks is itself uncertain by about a seventh.
    assert wrapped.standard_error == approx(named.infer().standard_error, rel=0.3)


def test_a_large_bootstrap_is_thinned_without_changing_its_interval(monkeypatch):
    options = {"data": weak_signal(0, 1000), "method": "oob", "scoring": "brier"}
    whole = estimate(**options)
    monkeypatch.setattr(_estimators, "_FEW_PREDICTIONS", 0)
    thinned = estimate(**options)
    assert thinned.estimate == whole.estimate
    assert thinned.standard_error != whole.standard_error
    assert thinned.standard_error == approx(whole.standard_error, rel=0.15)


def test_a_maximum_does_not_get_the_jackknifes_standard_error_alone():
    maximum = make_scorer(lambda a, b: np.max(np.abs(a - b)))
    result = estimate(LinearRegression(), regression(60), scoring=maximum, cv=6)
    spread = result.split_scores.std(ddof=1)
    assert result.standard_error >= spread * np.sqrt(1 / 6 + 1 / 5) - 1e-12


def test_pseudo_values_equal_the_delta_methods():
    record = ek.record_predictions(LDA(), X, y, cv=5)
    (metric,) = record.bind("ppv")
    parts = HeldOutScore.of(record, metric, pooled=True).contributions
    called = cross_val_predict(LDA(), X, y, cv=5)[parts.rows] == 1
    ppv = y[parts.rows][called].mean()
    influence = called * (y[parts.rows] - ppv) / called.mean()
    assert parts.values == approx(ppv + influence, abs=0.01)


def test_ratios_are_pooled_unless_the_mean_is_asked_for():
    data = regression(100)
    pooled = ek.ErrorEstimator(LinearRegression(), scoring="r2", random_state=0)
    result = pooled.fit(*data).result_
    assert result.estimate == approx(pooled.record_.score("r2", pooled=True).mean())
    assert result.estimate > result.split_scores.mean() + 0.1
    options = {"scoring": "r2", "cv": 10, "method": ek.CVMethod(pooled=False)}
    with pytest.warns(ReliabilityWarning, match="mean of r2 over small test sets"):
        explicit = estimate(LinearRegression(), data, **options)
    assert explicit.estimate == approx(explicit.split_scores.mean())

    test = compare(scoring="f1")
    assert test.estimate_a == estimate(scoring="f1").estimate
    assert test.difference == approx(test.estimate_a - test.estimate_b)
    assert "pooled" in repr(test)


def rare_positives(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    labels = (rng.random(n_rows) < 0.03) * 1
    return rng.normal(size=(n_rows, 1)) + labels[:, None], labels


def own_average_precision(y_true, risk):
    return metrics.average_precision_score(y_true, risk)


def test_average_precision_of_a_rare_class_is_near_its_value_on_new_rows():
    data, (X_new, y_new) = rare_positives(1500), rare_positives(100_000, seed=1)
    truth = metrics.average_precision_score(y_new, X_new)
    runs = ek.evaluate(LDA(), *data, random_state=0)
    result = runs.estimate("average_precision")
    low, high = result.confidence_interval
    assert low < truth < high
    assert abs(result.estimate - truth) < abs(result.split_scores.mean() - truth) / 2

    own = make_scorer(own_average_precision, response_method="predict_proba")
    holdouts = StratifiedShuffleSplit(60, test_size=0.05, random_state=0)
    name = "average_precision"
    for scoring, cv in [(name, 10), (name, holdouts), (own, None)]:
        found = estimate(LDA(), data, scoring=scoring, cv=cv)
        assert found.estimate == approx(result.estimate, abs=0.03)


@pytest.mark.parametrize("scoring", ["mcc", "kappa", "ber", "macro_f"])
def test_a_model_that_never_hits_a_rare_class_gets_no_narrow_interval(scoring):
    truth, models = np.arange(200) < 20, {"once": np.arange(200) == 199}
    widths = []
    for folds in None, np.arange(200) % 5:
        runs = ek.Evaluation.from_predictions(
            truth, models, folds=folds, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
            result = runs.estimate(scoring, model="once")
        low, high = result.confidence_interval
        widths.append(high - low)
    # With 0 hits in 20, the sensitivity may be 0.16 (Wilson), which adds half that.
    assert min(widths) > 0.16 / 2


def test_a_slope_is_fitted_to_all_the_holdouts_together():
    cv = ShuffleSplit(20, test_size=0.1, random_state=0)
    runs = ek.evaluate({"lda": LDA()}, X, y, cv=cv)
    fits = [(LDA().fit(X[train], y[train]), test) for train, test in cv.split(X)]
    logits = np.concatenate([fit.decision_function(X[test]) for fit, test in fits])
    truth = np.concatenate([y[test] for _, test in fits])
    line = LogisticRegression(C=1e12, tol=1e-9).fit(logits[:, None], truth)
    found = runs.estimate("calibration_slope").estimate
    assert found == approx(line.coef_.item(), rel=1e-4)


@pytest.mark.parametrize(
    ("max_fpr", "pooled"), [(0.2, True), (1, False), (None, False)]
)
def test_only_a_partial_area_is_pooled(max_fpr, pooled):
    scorer = make_scorer(
        metrics.roc_auc_score, response_method="predict_proba", max_fpr=max_fpr
    )
    runs = ek.evaluate({"lda": LDA()}, X, y, random_state=0)
    expected = runs["lda"].score(scorer, pooled=pooled).mean()
    assert runs.estimate(scorer).estimate == approx(expected)


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
def test_ranks_are_not_pooled_over_groups_that_are_left_out_in_turn():
    sites = np.arange(len(y)) % 6
    result = ek.evaluate(LDA(), X, y, groups=sites).estimate("average_precision")
    assert len(result.split_scores) == 6
    assert result.estimate == approx(result.split_scores.mean(), abs=1e-5)
    assert "pooled" not in repr(result)


def test_a_heavy_tail_is_warned_of_and_stretches_the_upper_end():
    with pytest.warns(ReliabilityWarning, match="A few rows carry"):
        result = estimate(LinearRegression(), regression(200, "lognormal"))
    low, high = result.confidence_interval
    assert high - result.estimate > 2 * (result.estimate - low)


def test_the_estimand_with_groups_is_named_and_can_be_chosen():
    wrong = cross_val_predict(LDA(), X, y, groups=SITES, cv=LeaveOneGroupOut()) != y
    expected = {
        "rows": wrong.mean(),
        "groups": np.mean(np.bincount(SITES, wrong) / np.bincount(SITES)),
    }
    ways = [{"method": "loo"}, {"cv": LeaveOneGroupOut()}]
    for estimand, value in expected.items():
        one, other = (estimate(groups=SITES, estimand=estimand, **way) for way in ways)
        assert one.estimate == approx(value) == other.estimate
        assert one.confidence_interval == approx(other.confidence_interval)
        assert f"{estimand} count equally" in one.description
    for way in ways:
        unnamed = estimate(groups=SITES, **way)
        assert unnamed.estimate == approx(expected["rows"])
        assert "rows count equally" in unnamed.description


def test_the_group_rule_against_a_plain_jackknife():
    wrong = cross_val_predict(LDA(), X, y, groups=SITES, cv=LeaveOneGroupOut()) != y
    without = [wrong[site != SITES].mean() for site in range(8)]
    effective = len(y) ** 2 / np.sum(np.bincount(SITES) ** 2)
    error = np.sqrt((2 + 6 / effective) * 7 * np.var(without))
    result = estimate(groups=SITES, method="loo")
    assert result.standard_error == approx(error, rel=0.06)
    rate = wrong.mean()
    reach = student.ppf(0.975, effective - 1) * result.standard_error / (rate - rate**2)
    odds = rate / (1 - rate) * np.exp([-reach, reach])
    assert result.confidence_interval == approx(odds / (1 + odds))


def test_the_default_plan_has_a_fold_for_each_of_a_few_groups():
    result = estimate(groups=SITES)
    assert result.estimate == estimate(groups=SITES, method="loo").estimate
    assert "8 folds, not 10" in result.notes[0]


def test_too_few_groups_give_an_estimate_and_no_verdict():
    lopsided = np.maximum(np.arange(len(y)) - 480, 0) // 5
    with pytest.warns(ReliabilityWarning, match="No interval .* equal weight"):
        result = estimate(groups=lopsided)
    assert result.confidence_interval is None
    assert 0 < result.estimate < 1
    assert estimate(groups=lopsided, estimand="groups").confidence_interval

    models, two = (LDA(), DummyClassifier()), np.arange(len(y)) % 2
    with pytest.warns(ReliabilityWarning, match="rests on 2 groups"):
        test = compare(models, groups=two, cv=2, rope=0.01, margin=0.01)
    assert (test.confidence_interval, test.winner, test.posterior) == (None,) * 3
    assert np.isnan(test.pvalue)
    assert not test.non_inferior
    assert "no test" in repr(test)
    many = ek.ModelComparison(dict(zip("ab", models, strict=True)), cv=2)
    with pytest.warns(ReliabilityWarning, match="rests on 2 groups"):
        family = many.fit(X, y, groups=two).result_
    assert np.isnan(family.pvalues[0, 1])
    assert not family.beats.any()
    assert "nan" not in repr(family)
    with pytest.warns(ReliabilityWarning, match="rests on 2 groups"):
        alone = ek.score_interval(y, X[:, 0] < 15, metric="error", groups=two)
    assert alone.confidence_interval is None


@pytest.mark.filterwarnings("ignore:The score rests on")
def test_a_tiny_site_does_not_narrow_the_interval():
    rows = np.random.default_rng(0).permutation(len(y))[:400]
    tiny = np.r_[
        np.setdiff1d(np.flatnonzero(y == 0), rows)[:1],
        np.setdiff1d(np.flatnonzero(y), rows)[:2],
    ]
    widths = []
    for kept in (rows, np.r_[rows, tiny]):
        sites = np.arange(len(kept)) // 100
        found = estimate(
            data=(X[kept], y[kept]),
            groups=sites,
            scoring="roc_auc",
        )
        widths.append(np.ptp(found.confidence_interval))
    assert widths[1] == approx(widths[0], rel=0.25)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimand": "sites", "groups": SITES}, "Unknown estimand"),
        ({"estimand": "groups"}, "needs groups"),
        (
            {
                "estimand": "groups",
                "groups": SITES,
                "scoring": make_scorer(lambda a, b: 0),
            },
            "takes no sample_weight",
        ),
    ],
)
def test_a_bad_estimand_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        estimate(**options)


@pytest.mark.parametrize("scoring", ["accuracy", "error"])
def test_the_default_margin_tests_agree_with_the_interval(scoring):
    low, high = compare(scoring=scoring, alpha=0.1).confidence_interval
    worst = -low if scoring == "accuracy" else high
    assert compare(scoring=scoring, margin=worst).non_inferiority_pvalue == approx(0.05)
    widest = max(-low, high)
    assert compare(scoring=scoring, margin=widest).equivalence_pvalue == approx(0.05)


@pytest.mark.parametrize("scoring", ["accuracy", "error"])
def test_a_named_tests_margins_follow_from_the_standard_error(scoring):
    result = compare(method="corrected_t", scoring=scoring, margin=0.02)
    error = result.difference / result.statistic
    gain = result.difference * (1 if scoring == "accuracy" else -1)
    no_worse = student.sf((gain + 0.02) / error, result.df)
    no_better = student.cdf((gain - 0.02) / error, result.df)
    assert result.non_inferiority_pvalue == approx(no_worse, rel=1e-5)
    assert result.equivalence_pvalue == approx(max(no_worse, no_better), rel=1e-5)
    assert result.non_inferior == (no_worse <= 0.05)
    assert "non-inferior" in repr(result)


def test_the_posterior_has_the_default_tests_standard_error():
    result = compare(rope=0.01, names=("linear", "naive"))
    error = result.difference / result.statistic
    below = student.cdf(-0.01, result.df, result.difference, error)
    assert result.posterior.b_better == approx(below)
    assert (result.name_a, result.method) == ("linear", "adaptive_t")
    assert result.conservative_pvalue is not None

    models = {"linear": LDA(), "naive": GaussianNB()}
    family = ek.ModelComparison(models, rope=0.01, random_state=0).fit(X, y).result_
    assert family.posteriors[0, 1] == approx(result.posterior)
    assert family.posteriors[1, 0] == approx(result.posterior[::-1])
    assert "within ±0.01" in repr(family)


@pytest.mark.parametrize("cv", [LeaveOneOut(), ek.Bootstrap(30, random_state=0)])
def test_the_default_test_takes_leave_one_out_and_a_bootstrap(cv):
    method = "loo" if isinstance(cv, LeaveOneOut) else "oob"
    result = compare(cv=cv, scoring="macro_f")
    alone = estimate(cv=cv, method=method, scoring="macro_f")
    assert result.estimate_a == approx(alone.estimate)
    assert result.confidence_interval.low < result.difference
    assert len(result.scores_a) == len(result.splits)


def test_a_metric_with_a_target_is_compared_by_its_distance():
    models = LDA(), GaussianNB()
    result = compare(models, (ALL_FEATURES[:, :6], y), scoring="oe_ratio", cv=5)
    distances = np.abs(np.array([result.estimate_a, result.estimate_b]) - 1)
    assert result.difference == approx(distances[0] - distances[1])
    assert result.greater_is_better is None


def test_a_sharper_correction_than_the_intervals_is_explained():
    models = {"lda": LDA(), "knn": KNeighborsClassifier(3), "guess": DummyClassifier()}
    many = ek.ModelComparison(models, method="corrected_t", random_state=0)
    result = many.fit(ALL_FEATURES, y).result_
    assert result.beats[0, 1]
    assert result.confidence_intervals[0, 1, 0] < 0
    assert "intervals include zero: lda over knn" in result.notes[-1]


def test_a_listed_split_counts_once():
    a, b = ShuffleSplit(2, test_size=0.3, random_state=0).split(X)
    for once, often in [([a, b], [a, b] * 10), ([a], [a, tuple(map(np.sort, a))])]:
        result = estimate(cv=often)
        assert result.confidence_interval == estimate(cv=once).confidence_interval
        assert "repeat others" in result.notes[0]
    selectors = [
        ek.ModelSelector(LDA(), {"tol": [1e-4]}, cv=cv, n_resamples=0).fit(X, y)
        for cv in ([a, b], [a, b] * 10)
    ]
    bands = [selector.result_.one_se_threshold for selector in selectors]
    assert bands[0] == approx(bands[1])


def test_macro_f_over_many_classes_holds_its_estimate():
    rng = np.random.default_rng(0)
    truth = np.arange(3000) % 300
    predicted = np.where(rng.random(3000) < 0.7, truth, rng.permutation(truth))
    options = {"metric": "macro_f", "n_resamples": 200, "random_state": 0}
    result = ek.score_interval(truth, predicted, **options)
    # With many rows in each class, every class has an F of 0.7 + 0.3 / 300.
    assert result.confidence_interval.low < result.estimate < 0.72
    assert result.confidence_interval.low < 0.701 < result.confidence_interval.high
    with pytest.warns(ReliabilityWarning, match="many classes"):
        ek.score_interval(truth, predicted, method="bca", **options)


def test_632_plus_notes_a_model_that_memorises():
    result = estimate(KNeighborsClassifier(1), method=".632+", cv=ek.Bootstrap(20))
    assert "memorises" in result.notes[0]


TRANSFORMS = [Transform(), Log(), Logit(), Wilson(), Hall(0.2, 1.3)]


@given(
    st.sampled_from(TRANSFORMS),
    st.floats(0.2, 0.8),
    st.floats(0.02, 0.1),
    st.floats(0.5, 0.99),
)
def test_a_pvalue_is_the_level_at_which_the_interval_ends(
    transform, centre, error, level
):
    found = Estimate(
        estimate=centre,
        standard_error=error,
        df=30,
        transform=transform,
        bounds=(0, 1),
        method="any",
    )
    low, high = found.interval(level)
    assert low < centre < high
    for end, side in [(low, "greater"), (high, "less")]:
        if 0 < end < 1:
            assert found.pvalue(end) == approx(1 - level, rel=1e-5)
            assert found.pvalue(end, side) == approx((1 - level) / 2, rel=1e-5)
            assert end in approx_ends(found.interval((1 + level) / 2, side))


def approx_ends(interval):
    return [approx(end) for end in interval]


def test_halls_interval_inverts_his_cubic():
    found = Estimate(estimate=0, standard_error=1, transform=Hall(0.3), method="any")
    t = -np.array(found.interval(0.95))
    # Hall (1992), with the skewness of the mean in place of that of a row over √n.
    assert t + 0.3 * t**2 / 3 + 0.09 * t**3 / 27 + 0.3 / 6 == approx(
        [1.959964, -1.959964]
    )
