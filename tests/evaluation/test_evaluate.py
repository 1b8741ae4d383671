"""`evaluate` fits once, and its answers are those of the evaluators."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import sklearn_evalkit as ek
from sklearn_evalkit import Evaluation, evaluate
from tests.evaluation.common import GROUPS, MODELS, WEIGHTS, Counted, X, y
from tests.samples import FailsWithout, Minimal, NeverFitted, regression

RANDOM = {"tree": ExtraTreeClassifier(max_depth=3)}
ONE_HOLDOUT = ShuffleSplit(1, test_size=0.5)
KEEP = {"return_estimator": True, "return_indices": True}


def assert_equal_results(found, expected, skip=()):
    found, expected = found.to_dict(), expected.to_dict()
    for name in expected.keys() - set(skip):
        try:
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-6)
        except TypeError:
            assert found[name] == expected[name], name


@pytest.mark.parametrize(
    ("cv", "method", "named", "metadata"),
    [
        (None, "cv", "auto", {}),
        (4, "cv", "auto", {"groups": GROUPS}),
        (4, "cv", "auto", {"sample_weight": WEIGHTS}),
        (ONE_HOLDOUT, "holdout", "auto", {}),
        (ShuffleSplit(4, test_size=0.3), "repeated_holdout", "auto", {}),
        (LeaveOneOut(), "loo", "auto", {}),
        (ek.ForwardCV(3), "cv", "auto", {}),
        (ek.Bootstrap(10), ".632+", "auto", {}),
        (ek.Bootstrap632(10), ".632", ".632", {}),
        (ek.Bootstrap(10), "oob", "oob", {}),
        (ek.Bootstrap(10), "optimism", "optimism", {}),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
def test_estimates_are_those_of_error_estimator(cv, method, named, metadata):
    model = MODELS["bayes"] if cv is None or method == "loo" else RANDOM["tree"]
    scoring = ["error", "macro_f", "brier"] + ["roc_auc"] * (method != "loo")
    options = {"cv": cv, "random_state": 3}
    expected = ek.ErrorEstimator(model, method=method, scoring=scoring, **options)
    expected = expected.fit(X, y, **metadata).results_
    runs = evaluate(model, X, y, **options, **metadata)
    summary = runs.summary(scoring, method=named)
    for index, name in enumerate(scoring):
        found = runs.estimate(name, method=named)
        assert_equal_results(found, expected[name], skip=["split_scores"])
        assert summary.estimates[0, index] == found.estimate
        ends = found.confidence_interval or np.nan
        np.testing.assert_array_equal(summary.confidence_intervals[0, index], ends)


@pytest.mark.parametrize(
    ("cv", "method"), [(None, "auto"), (4, "corrected_t"), (ONE_HOLDOUT, "auto")]
)
@pytest.mark.parametrize("scoring", ["error", "macro_f", "roc_auc"])
def test_tests_are_those_of_the_evaluators(cv, method, scoring):
    runs = evaluate(MODELS, X, y, cv=cv, random_state=1)
    options = {"cv": cv, "method": method, "scoring": scoring, "random_state": 1}
    assert_equal_results(
        runs.compare("lda", "bayes", scoring, method=method),
        ek.PairedModelTest(*MODELS.values(), **options).fit(X, y).result_,
        skip=["name_a", "name_b"],
    )
    assert_equal_results(
        runs.compare_all(scoring, method=method),
        ek.ModelComparison(MODELS, **options).fit(X, y).result_,
    )


def test_questions_fit_nothing_and_add_fits_only_the_new_model(tmp_path):
    Counted.fits = 0
    runs = evaluate({"old": Counted()}, X, y, cv=4, groups=GROUPS, random_state=0)
    runs.save(tmp_path / "runs")
    more = Evaluation.load(tmp_path / "runs").add({"new": Counted()} | RANDOM, X, y)
    more.summary(), more.compare_all("brier"), more.at_threshold(0.2).summary()
    assert Counted.fits == 8
    assert (runs.models, more.models) == (("old",), ("old", "new", "tree"))
    together = evaluate(RANDOM, X, y, cv=4, groups=GROUPS, random_state=0)
    np.testing.assert_array_equal(more["tree"].score(), together["tree"].score())


def test_add_resumes_from_a_checkpoint(tmp_path):
    runs = evaluate(MODELS, X, y, cv=3)
    first = runs.add(RANDOM, X, y, checkpoint=tmp_path)["tree"]
    again = runs.add(RANDOM, X, y, checkpoint=tmp_path)["tree"]
    np.testing.assert_array_equal(again.fit_times, first.fit_times)


def test_add_keeps_the_threshold():
    runs = (
        evaluate(MODELS, X, y, cv=3).at_threshold(0.2).add({"twin": GaussianNB()}, X, y)
    )
    np.testing.assert_array_equal(runs["twin"].score(), runs["bayes"].score())
    with pytest.raises(ValueError, match="'Minimal' has none"):
        runs.add(Minimal(), X, y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": X + 1e-9}, "X differs"),
        ({"X": X[:, :2]}, "X differs"),
        ({"y": 1 - y}, "y differs"),
        ({"X": X[1:], "y": y[1:]}, "y differs"),
        ({"groups": GROUPS}, "groups differs"),
        ({"sample_weight": WEIGHTS}, "sample_weight differs"),
        ({"estimators": {"lda": NeverFitted()}}, "already a model named 'lda'"),
        ({"estimators": Ridge()}, "models of one kind"),
    ],
)
def test_add_refuses_other_data_before_any_fit(changes, message):
    runs = evaluate(MODELS, X, y, cv=3)
    with pytest.raises(ValueError, match=message):
        runs.add(**{"estimators": NeverFitted(), "X": X, "y": y} | changes)


def test_a_model_joins_out_of_fold_predictions_but_not_a_test_set():
    folds = np.arange(80) // 20
    given = {"given": cross_val_predict(GaussianNB(), X, y, cv=KFold(4))}
    runs = Evaluation.from_predictions(y, given, folds=folds).add(MODELS, X, y)
    np.testing.assert_array_equal(runs["given"].score(), runs["bayes"].score())
    with pytest.raises(ValueError, match="no training rows"):
        Evaluation.from_predictions(y, given).add(MODELS, X, y)


@pytest.mark.parametrize("pos_label", [0, 1])
@pytest.mark.filterwarnings("ignore:The model does little better than guessing")
def test_a_threshold_is_on_the_risk_of_the_positive_class(pos_label):
    runs = evaluate(GaussianNB(), X, y, cv=ek.Jackknife(), pos_label=pos_label)
    risk = cross_val_predict(GaussianNB(), X, y, cv=KFold(80), method="predict_proba")
    expected = np.mean(risk[y == pos_label, pos_label] >= 0.3)
    moved = runs.at_threshold(0.3)
    assert moved.estimate("sensitivity").estimate == pytest.approx(expected)
    assert runs.estimate("sensitivity").estimate < expected
    assert "risk >= 0.3" in repr(moved)
    with pytest.raises(ValueError, match="between 0 and 1"):
        runs.at_threshold(30)


def test_cross_validate_is_read_without_a_fit():
    models = {"counted": Counted(), "svm": SVC()}
    options = {"cv": GroupKFold(4), "groups": GROUPS}
    results = {
        name: cross_validate(model, X, y, scoring="roc_auc", **options, **KEEP)
        for name, model in models.items()
    }
    Counted.fits = 0
    runs = Evaluation.from_cross_validate(results, X, y, groups=GROUPS)
    assert Counted.fits == 0
    for name, result in results.items():
        np.testing.assert_allclose(runs[name].score("roc_auc"), result["test_score"])
    found, expected = runs.summary(), evaluate(models, X, y, **options).summary()
    np.testing.assert_allclose(found.estimates, expected.estimates)
    # Only evaluate predicts training rows too, so its intervals differ a little.
    np.testing.assert_allclose(
        found.confidence_intervals, expected.confidence_intervals, rtol=0.25
    )
    assert found.fit_times[1] == results["svm"]["fit_time"].mean()


def test_cross_validate_results_that_cannot_be_paired_are_refused():
    three, four = (cross_validate(GaussianNB(), X, y, cv=k, **KEEP) for k in (3, 4))
    for results, rows, message in [
        ({"a": three, "b": four}, 80, "different splits"),
        ({"a": cross_validate(GaussianNB(), X, y)}, 80, "return_estimator=True"),
        (three, 80, "return_estimator=True"),
        ({"a": three}, 70, "used 80 rows, but X has 70"),
    ]:
        with pytest.raises(ValueError, match=message):
            Evaluation.from_cross_validate(results, X[:rows], y[:rows])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_a_model_that_always_fails_costs_the_others_nothing():
    runs = evaluate(
        MODELS | {"broken": FailsWithout(99)}, X, y, cv=3, error_score=np.nan
    )
    summary = runs.summary()
    assert np.isnan(summary.estimates).all(axis=1).tolist() == [False, False, True]
    assert "3 of 3 fits of broken failed" in " ".join(summary.notes)
    with pytest.warns(UserWarning, match="For broken: All fits failed"):
        assert runs.compare_all().models == ("lda", "bayes")
    with pytest.raises(ValueError, match="All 3 fits of broken failed"):
        runs.estimate(model="broken")


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: evaluate(MODELS, X, y, cv=3), "error macro_f roc_auc brier"),
        (lambda: evaluate(SVC(), X, y, cv=3), "error macro_f roc_auc"),
        (lambda: evaluate(Minimal(), X, y, cv=3), "error macro_f"),
        (lambda: evaluate(MODELS, X, y, cv=LeaveOneOut()), "error macro_f brier"),
        (
            lambda: evaluate(MODELS, *load_iris(return_X_y=True)),
            "error macro_f log_loss",
        ),
        (lambda: evaluate(Ridge(), *regression(), cv=3), "rmse mae r2"),
    ],
)
def test_the_repr_is_the_summary_on_metrics_that_suit(make, expected):
    runs = make()
    summary = runs.summary()
    assert summary.metrics == tuple(expected.split())
    assert repr(runs) == repr(summary) == repr(pickle.loads(pickle.dumps(runs)))
    assert runs._repr_html_() == summary._repr_html_()


def test_a_rare_class_is_in_every_default_fold_if_it_can_be():
    rare = (np.arange(80) < 4) * 1
    assert evaluate(GaussianNB(), X, rare)["GaussianNB"].n_splits == 40
    single = np.where(np.arange(80) == 0, 2, y)
    assert evaluate(RANDOM, X, single)["tree"].n_splits == 100


def test_names_stay_text_in_exports():
    name = "<b>50%_a|b</b>"
    summary = Evaluation.from_predictions(y, {name: np.roll(y, 1)}).summary("error")
    assert r"\textless{}b\textgreater{}50\%\_a\textbar{}b" in summary.to_latex()
    assert r"\<b\>50%\_a\|b" in summary.to_markdown()
    assert name not in summary._repr_html_()
    error, (low, high) = summary.estimates[0, 0], summary.confidence_intervals[0, 0]
    assert f"{error:.2f} [{low:.2f}, {high:.2f}]" in summary.to_latex(digits=2)
    pytest.importorskip("pandas")
    assert summary.to_frame().iloc[0, :5].tolist() == [name, "error", error, low, high]


def test_models_are_named_and_listed():
    runs = evaluate(MODELS, X, y, cv=3)
    for ask in (
        lambda: runs["ldaa"],
        lambda: runs.estimate(),
        lambda: runs.estimate(model="x"),
        lambda: runs.compare("lda", "x"),
        lambda: runs.compare_all(control="x"),
    ):
        with pytest.raises(ValueError, match="'lda', 'bayes'"):
            ask()
    with pytest.raises(TypeError, match="dict with text names"):
        evaluate(list(MODELS.values()), X, y)


def test_questions_that_need_further_fits_are_refused():
    runs = evaluate(MODELS, X, y, cv=3)
    for ask, message in [
        (lambda: runs.estimate(model="lda", method=".632+"), "bootstrap"),
        (lambda: runs.estimate(model="lda", method="bolstered"), "ErrorEstimator"),
        (lambda: runs.estimate(model="lda", interval="nested_cv"), "ErrorEstimator"),
        (lambda: runs.compare(*MODELS, method="conservative_z"), "PairedModelTest"),
        (lambda: runs.compare(*MODELS, method="mcnemar"), "holdout"),
        (lambda: runs.compare(*MODELS, ["error", "ber"]), "one metric"),
        (lambda: runs.summary(lambda model, X, y: model.coef_[0, 0]), "fitted model"),
    ]:
        with pytest.raises(ValueError, match=message):
            ask()


def test_a_users_scorer_gives_the_built_in_number():
    runs = evaluate(MODELS, X, y, cv=3)
    scoring = {
        "named": "accuracy",
        "made": metrics.make_scorer(lambda truth, found: np.mean(truth == found)),
        "callable": lambda model, X, truth: np.mean(model.predict(X) == truth),
    }
    estimates = runs.summary(scoring).estimates
    np.testing.assert_allclose(estimates, estimates[:, [0, 0, 0]])


def test_an_evaluators_record_points_to_evaluate():
    record = ek.ErrorEstimator(GaussianNB(), cv=3).fit(X, y).record_
    with pytest.raises(ValueError, match="evaluate keeps every response"):
        record.score("brier")


def test_pandas_indexes_that_disagree_are_not_passed_over():
    pandas = pytest.importorskip("pandas")
    frame, target = pandas.DataFrame(X), pandas.Series(y)
    with pytest.raises(ValueError, match="index of groups differs"):
        evaluate(NeverFitted(), frame, target, groups=pandas.Series(GROUPS)[::-1])
    with pytest.raises(ValueError, match="index of y differs from that of X"):
        evaluate(GaussianNB(), frame[::-1], target, cv=3)


def test_a_default_stack_is_added_after_a_threshold_as_before_it():
    runs = evaluate(GaussianNB(), X, y, cv=2, random_state=0)
    stack = {"stack": StackingClassifier([("bayes", GaussianNB())], cv=2)}
    after = runs.at_threshold(0.3).add(stack, X, y)["stack"]
    before = runs.add(stack, X, y).at_threshold(0.3)["stack"]
    np.testing.assert_array_equal(after.score("error"), before.score("error"))
