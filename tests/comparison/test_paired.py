"""PairedModelTest, against scikit-learn's scores and the formulas on arrays."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from sklearn_evalkit import Bootstrap, Bootstrap632, FiveByTwoCV, PairedModelTest, stats
from sklearn_evalkit._comparison._methods import METHODS
from sklearn_evalkit._comparison._verdict import compare_pair
from sklearn_evalkit._fit import Job, prepare, run
from sklearn_evalkit._uncertainty import HeldOutScore
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.metrics import get_scorer

from .models import FAIR, GOOD, ROWS, TARGET, USELESS, Midpoint, NeverFitted, X, y

approx = pytest.approx
REPEATED = RepeatedKFold(n_splits=8, n_repeats=2, random_state=0)
SHUFFLED = ShuffleSplit(4, test_size=15, random_state=0)
HOLDOUT = [(np.arange(60), np.arange(60, 120))]
GROUPS = np.arange(120) // 4
uncorrected = pytest.mark.filterwarnings("ignore:.*rejects too often")


def compare(a=GOOD, b=USELESS, data=(X, y), fit=None, **options):
    test = PairedModelTest(a, b, **{"random_state": 0, **options})
    return test.fit(*data, **(fit or {})).result_


def quick(method):
    """Options that keep the method's fits few."""
    plans = (REPEATED, SHUFFLED, FiveByTwoCV(random_state=0), HOLDOUT)
    index = {"5x2cv_t": 2, "5x2cv_f": 2, "conservative_z": 1}
    if method == "diebold_mariano":
        return {"method": method, "cv": TimeSeriesSplit(4)}
    if METHODS[method].on_one_holdout:
        return {"method": method, "cv": HOLDOUT}
    return {"method": method, "cv": plans[index.get(method, 0)]}


def by_scores(scores_a, scores_b, cv, **options):
    """The result for given scores: each split's scorer call takes the next one."""
    tables = [iter(scores_a), iter(scores_b)]

    def scorer(model, X, y):
        return next(tables[model.column])

    return compare(scoring=scorer, cv=cv, **options)


@uncorrected
@pytest.mark.parametrize(
    ("method", "formula"),
    [
        ("corrected_t", lambda d: stats.corrected_ttest(d, n_train=7, n_test=1)),
        ("conservative_t", lambda d: stats.conservative_ttest(d, n_folds=8)),
        ("5x2cv_t", stats.five_by_two_ttest),
        ("5x2cv_f", stats.five_by_two_ftest),
        ("sorted_runs_t", lambda d: stats.sorted_runs_test(d.reshape(2, 8))),
        (
            "sorted_runs_wilcoxon",
            lambda d: stats.sorted_runs_test(d.reshape(2, 8), method="wilcoxon"),
        ),
        ("kfold_t", stats.paired_ttest),
        ("resampled_t", stats.paired_ttest),
        ("wilcoxon", stats.wilcoxon_test),
    ],
)
def test_equals_the_formula_on_cross_val_score(method, formula):
    options = quick(method)
    a, b = (cross_val_score(model, X, y, cv=options["cv"]) for model in (GOOD, FAIR))
    result, expected = compare(b=FAIR, **options), formula(a - b)
    assert result.scores_a == approx(a)
    assert result.scores_b == approx(b)
    assert result.difference == approx(a.mean() - b.mean())
    assert (result.statistic, result.pvalue) == approx(
        (expected.statistic, expected.pvalue)
    )
    assert result.df == expected.df


def test_random_splits_use_their_own_sizes():
    cv = ShuffleSplit(6, train_size=40, test_size=20, random_state=0)
    result = compare(b=FAIR, method="corrected_resampled_t", cv=cv)
    gaps = result.scores_a - result.scores_b
    expected = gaps.mean() / np.sqrt((1 / 6 + 20 / 40) * gaps.var(ddof=1))
    assert result.statistic == approx(expected)
    assert result.conservative_pvalue is None


def test_holdout_tests_equal_their_formulas():
    fitted = [clone(model).fit(X[:60], y[:60]) for model in (GOOD, FAIR)]
    labels = [model.predict(X[60:]) for model in fitted]
    expected = stats.mcnemar_test(y[60:], *labels)
    result = compare(b=FAIR, **quick("mcnemar"))
    assert result.pvalue == approx(expected.pvalue)
    assert result.confidence_interval == approx(expected.confidence_interval)

    words = np.array(["no", "yes"])[y]
    bayes = GaussianNB().fit(X[:60], y[:60]).predict_proba(X[60:])[:, 1]
    scores = bayes, fitted[1].decision_function(X[60:])
    for groups in (None, GROUPS):
        tested = None if groups is None else groups[60:]
        expected = stats.delong_test(y[60:], *scores, groups=tested)
        result = compare(
            GaussianNB(), FAIR, (X, words), {"groups": groups}, **quick("delong")
        )
        assert result.metric == "roc_auc"
        assert (result.pvalue, result.df) == (approx(expected.pvalue), expected.df)
        assert result.difference == approx(result.scores_a[0] - result.scores_b[0])


def test_conservative_z_and_shared_fits():
    data, models = prepare({"a": GOOD, "b": FAIR}, X, y, scoring=None)
    method = METHODS["conservative_z"]
    plans = method.plans(SHUFFLED, data, models[0].metrics, 0)
    a, b = (
        HeldOutScore.of(main, model.metrics[0], extra=extra)
        for model in models
        for main, extra in [run([Job(data, model, plan, 0) for plan in plans])]
    )
    halves = (a.extra.score() - b.extra.score()).reshape(10, 2, 4).mean(axis=2)
    error = np.sqrt(np.sum((halves[:, 0] - halves[:, 1]) ** 2) / 20)
    result = compare(b=FAIR, **quick("conservative_z"))
    assert result.statistic == approx(result.difference / error)
    assert compare_pair(method, a, b).pvalue == result.pvalue
    keys = {METHODS[name].default_plan for name in ("corrected_t", "sorted_runs_t")}
    assert keys == {METHODS["conservative_t"].default_plan}


@uncorrected
@pytest.mark.parametrize(
    ("method", "n_splits"),
    [("corrected_t", 100), ("5x2cv_f", 10), ("resampled_t", 30), ("mcnemar", 1)],
)
def test_default_plans_keep_groups_whole(method, n_splits):
    groups = np.arange(120) if method == "mcnemar" else GROUPS
    test = PairedModelTest(GOOD, USELESS, method=method).fit(X, y, groups=groups)
    assert len(test.result_.scores_a) == test.record_["b"].n_splits == n_splits
    for train, tested in test.record_["a"].plan:
        assert not set(groups[train]) & set(groups[tested])


@uncorrected
@pytest.mark.parametrize("method", METHODS)
def test_identical_models_give_one(method):
    random = DummyClassifier(strategy="uniform") if method == "corrected_t" else FAIR
    result = compare(random, random, **quick(method))
    assert (result.pvalue, result.difference, result.winner) == (1, 0, None)
    assert "No clear difference" in repr(result)


@uncorrected
@pytest.mark.parametrize("method", METHODS)
def test_winner_is_right_for_scores_and_losses(method):
    if method == "delong":
        assert compare(USELESS, GOOD, **quick(method)).winner == "b"
        return
    test = PairedModelTest(
        GOOD, USELESS, scoring=["accuracy", "error"], random_state=0, **quick(method)
    ).fit(X, y)
    score, loss = test.results_.values()
    assert test.result_ is score
    assert score.winner == loss.winner == "a"
    assert loss.difference == approx(-score.difference)
    assert loss.difference < 0
    assert loss.pvalue == approx(score.pvalue)
    assert (score.greater_is_better, loss.greater_is_better) == (True, False)


@uncorrected
@settings(max_examples=12)
@given(
    st.sampled_from([name for name in METHODS if name != "conservative_z"]),
    st.permutations([GOOD, USELESS, FAIR]),
)
def test_swapping_the_models(method, models):
    forward = compare(models[0], models[1], **quick(method))
    backward = compare(models[1], models[0], **quick(method))
    assert forward.pvalue == approx(backward.pvalue)
    assert forward.difference == approx(-backward.difference)
    low, high = backward.confidence_interval
    assert forward.confidence_interval == approx((-high, -low))
    assert forward.winner == {"a": "b", "b": "a", None: None}[backward.winner]


@pytest.mark.parametrize("method", ["corrected_t", "5x2cv_t", "mcnemar"])
def test_one_sided_speaks_of_the_metrics_units(method):
    options = {"scoring": "error", **quick(method)}
    less = compare(alternative="less", **options)
    assert less.pvalue == approx(compare(**options).pvalue / 2)
    assert (less.winner, less.confidence_interval.low) == ("a", -1)
    assert compare(alternative="greater", **options).winner is None


def test_mcnemar_takes_a_negated_error():
    result = compare(scoring="accuracy", **quick("mcnemar"))

    negated = compare(scoring=get_scorer("error"), **quick("mcnemar"))
    assert (negated.difference, negated.winner) == (approx(result.difference), "a")


def test_regressors_and_the_posterior():
    options = {"data": (X, TARGET), "cv": 5, "rope": 1.0}
    loss = compare(Ridge(), DummyRegressor(), scoring="mse", **options)
    score = compare(
        Ridge(), DummyRegressor(), scoring="neg_mean_squared_error", **options
    )
    assert loss.winner == score.winner == "a"
    assert loss.posterior == approx(score.posterior)
    assert loss.posterior.a_better > 0.95
    assert sum(loss.posterior) == approx(1)
    assert "Ridge better" in repr(loss)


def test_weights_reach_the_scores():
    weights = np.linspace(0.1, 3, 120)
    result = compare(cv=KFold(2), fit={"sample_weight": weights})
    right = clone(GOOD).fit(X[60:], y[60:]).predict(X[:60]) == y[:60]
    assert result.scores_a[0] == approx(np.average(right, weights=weights[:60]))


@pytest.mark.parametrize("method", ["kfold_t", "resampled_t", "wilcoxon"])
def test_uncorrected_tests_warn(method):
    with pytest.warns(ReliabilityWarning, match="rejects too often") as caught:
        result = compare(method=method, cv=5)
    assert [warning.filename for warning in caught] == [__file__]
    assert "rejects too often" in result.notes[0]
    assert ("can never reach" in repr(result)) == (method == "wilcoxon")


@pytest.mark.parametrize(("mean", "is_fragile"), [(1.0, True), (3.0, False)])
def test_says_when_the_conservative_t_disagrees(mean, is_fragile):
    result = by_scores(
        mean + np.tile([-1, 1], 8), np.zeros(16), REPEATED, method="corrected_t"
    )
    assert result.winner == "a"
    assert (result.conservative_pvalue > 0.05) == is_fragile
    assert ("does not survive" in "".join(result.notes)) == is_fragile


def test_no_winner_when_the_test_and_the_mean_point_apart():
    gaps = [5, 5.1, -9, -9.1, -9, -9.1, -9, -9.1, -9, -9.1]
    result = by_scores(gaps, np.zeros(10), FiveByTwoCV(), method="5x2cv_t")
    assert result.pvalue < 0.001
    assert result.winner is None
    assert "not in the direction" in result.notes[0]


def test_says_when_interval_and_pvalue_disagree():
    gaps = [0, 1, 9, 9, 9, 9, 9, 9, 9, 9]
    result = by_scores(gaps, np.zeros(10), FiveByTwoCV(), method="5x2cv_t")
    assert result.winner is None
    assert "disagree about zero" in result.notes[0]


@uncorrected
@pytest.mark.parametrize(
    "method",
    [m for m in METHODS if not METHODS[m].on_one_holdout and m != "diebold_mariano"],
)
def test_constant_difference_names_no_winner(method):
    def scorer(model, X, y):
        return np.mean(y) / 3 + 0.1 * model.column

    with pytest.warns(ReliabilityWarning, match="no variance could be estimated"):
        result = compare(scoring=scorer, rope=0.01, **quick(method))
    assert (result.pvalue, result.winner, result.posterior) == (1, None, None)
    assert result.difference == approx(-0.1)
    assert "no posterior" in repr(result)


def test_nan_scores_are_refused():
    with pytest.raises(
        ValueError, match=r"NaN or infinite for Midpoint \(b\) on 1 of 3"
    ):
        by_scores([1, 2, 3], [1, np.nan, 2], 3)


def test_copies_of_one_partition_count_once():
    folds = list(KFold(6).split(X))
    result = compare(b=FAIR, cv=folds * 10)
    assert (result.pvalue, result.df) == (compare(b=FAIR, cv=folds).pvalue, 119)
    assert "only one is used" in result.notes[0]
    # Ten groups can form ten folds in one way only.
    assert compare(fit={"groups": np.arange(120) // 12}).df == 9


def test_failed_splits_are_dropped_for_both_models():
    models = Midpoint(0, needs=[0]), Midpoint(2, needs=[119])
    with pytest.warns(FitFailedWarning, match="2 of 16 fits failed"):
        result = compare(
            *models,
            (ROWS, y),
            cv=KFold(8),
            error_score=np.nan,
            rope=0.1,
            method="corrected_t",
        )
    whole = compare(b=FAIR, cv=KFold(8))
    gaps = (whole.scores_a - whole.scores_b)[1:7]
    expected = stats.corrected_ttest(gaps, n_train=7, n_test=1)
    assert result.splits.tolist() == [1, 2, 3, 4, 5, 6]
    assert (result.pvalue, result.df) == (approx(expected.pvalue), 5)
    assert "2 dropped for both" in repr(result)
    assert "1 of 8 fits of Midpoint (b) failed" in " ".join(result.notes)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize(
    ("options", "needs", "message"),
    [
        (quick("5x2cv_t"), [0], "needs all 10 splits, but only 5"),
        (quick("5x2cv_f"), [0], "needs all 10 splits"),
        (quick("sorted_runs_t"), [0], "needs all 16 splits, but only 14"),
        ({"cv": KFold(3)}, [0, 119], "needs at least 2 splits, but only 1"),
        (quick("mcnemar"), [119], r"of Midpoint \(b\) failed"),
    ],
)
def test_too_many_failures_are_refused(options, needs, message):
    with pytest.raises(ValueError, match=message):
        compare(GOOD, Midpoint(2, needs), (ROWS, y), error_score=np.nan, **options)


def test_a_failure_names_the_model_and_leaves_no_result():
    test = PairedModelTest(GOOD, Midpoint(2, needs=[119]), cv=KFold(3))
    with pytest.raises(ArithmeticError, match=r"Midpoint \(b\) on split 2"):
        test.fit(ROWS, y)
    assert not hasattr(test, "result_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "corrected"}, "Did you mean 'corrected_t'"),
        ({"alternative": "better"}, "Unknown alternative"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"rope": -1}, "rope must be"),
        ({"method": "5x2cv_f", "alternative": "less"}, "squares the differences"),
        ({"method": "mcnemar", "rope": 0.1}, "several splits"),
        (
            {"method": "5x2cv_t", "cv": 10},
            r"needs 5 repeats of 2 folds, but cv gave 1 repeat of 10 folds. Pass "
            r'cv=FiveByTwoCV\(\) or choose method="auto"',
        ),
        ({"method": "5x2cv_f", "cv": list(KFold(2).split(X)) * 5}, "same 2 folds"),
        ({"method": "corrected_t", "cv": Bootstrap(5)}, "5 bootstrap resamples"),
        ({"cv": Bootstrap632(5)}, "Bootstrap632"),
        ({"method": "corrected_t", "cv": LeaveOneOut()}, "leave-one-out"),
        ({"method": "corrected_t", "cv": TimeSeriesSplit()}, "forward in time"),
        ({"method": "adaptive_t", "cv": HOLDOUT}, 'choose method="auto"'),
        ({"method": "conservative_t", "cv": SHUFFLED}, "needs k-fold"),
        ({"method": "conservative_z", "cv": 5}, "at least 2 random splits"),
        ({"method": "mcnemar", "cv": 5}, "a single holdout"),
        ({"method": "mcnemar", "scoring": "f1"}, "only the accuracy or the error"),
        ({"method": "delong", "scoring": "accuracy"}, "only the AUC"),
        ({"method": "mcnemar", "fit": {"groups": GROUPS}}, "independent rows"),
        ({"method": "mcnemar", "fit": {"sample_weight": y + 1}}, "each row once"),
        ({"method": "delong", "fit": {"sample_weight": y + 1}}, "each row once"),
        ({"method": "delong", "cv": [(range(3, 99), range(3))]}, "one class has 1"),
    ],
)
def test_refused_before_any_fit(options, message):
    with pytest.raises(ValueError, match=message):
        compare(NeverFitted(), NeverFitted(), **options)


def test_a_rare_class_lowers_the_folds():
    rare = np.arange(40) < 4
    result = compare(GaussianNB(), FAIR, (X[:40], rare), scoring="roc_auc")
    assert result.df < 39  # a few positive rows carry the variance
    assert "4 folds, not 10" in "".join(result.notes)


def test_clone_pickle_and_exports():
    test = PairedModelTest(make_pipeline(GOOD), FAIR, cv=SHUFFLED, rope=0.01).fit(X, y)
    result = test.result_
    assert result.name_a == "Midpoint"
    assert not hasattr(GOOD, "cut_")
    assert repr(clone(test).fit(X, y).result_) == repr(result)
    assert repr(pickle.loads(pickle.dumps(test)).result_) == repr(result)
    assert json.loads(json.dumps(result.to_dict()))["pvalue"] == result.pvalue
    pytest.importorskip("pandas")
    row = result.to_frame().iloc[0]
    assert (row["df"], row["equivalent"]) == (result.df, result.posterior.equivalent)


def test_plots():
    pytest.importorskip("matplotlib")
    result = compare(cv=5, scoring="error", alternative="less", rope=0.05)
    display = result.plot()
    assert display.ax_.get_ylabel() == "error (lower is better)"
    assert display.confidence_interval == (-np.inf, result.confidence_interval.high)
    labels = result.plot_posterior().ax_.get_legend_handles_labels()[1]
    assert labels[0] == f"a better: {result.posterior.a_better:.1%}"
    with pytest.raises(ValueError, match="no posterior"):
        compare(cv=5).plot_posterior()


@pytest.mark.filterwarnings("ignore:.*much too small")
def test_a_class_of_a_few_rows_warns_for_a_named_test_that_needs_it():
    X, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) < 9
    test = PairedModelTest(GaussianNB(), FAIR, method="corrected_t", random_state=0)
    assert "only 9 rows" not in str(test.fit(X, y).result_)
    with pytest.warns(ReliabilityWarning, match="Class True has only 9 rows"):
        test.set_params(scoring="ber").fit(X, y)
    assert "has only" not in str(test.fit(X, np.arange(60) < 10).result_)
    assert "has only" not in str(test.set_params(method="auto").fit(X, y).result_)
