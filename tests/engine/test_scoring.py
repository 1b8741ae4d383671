"""Scores from a record against scikit-learn's scorers on live models."""

import contextlib
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import clone
from sklearn import metrics as skm
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit import (
    Bootstrap,
    Jackknife,
    _predictions,
    _splits,
    metrics,
    record_predictions,
)
from sklearn_evalkit import _fit as engine
from sklearn_evalkit._utils._estimators import task_of
from tests.samples import NeverFitted, classification, regression

X, y = classification()
CV = KFold(2, shuffle=True, random_state=0)
MULTILABEL = np.column_stack([y, X[:, 0] > 0, X[:, 1] > 0])
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)
CASES = {
    "binary": (LogisticRegression(), X, y),
    "ties": (TREE, X, 2 * y - 1),
    "multiclass": (LogisticRegression(), *classification(n_classes=3)),
    "multilabel": (TREE, X, MULTILABEL),
    "regression": (Ridge(), regression()[0], regression()[1] + 1000),
    "multioutput": (Ridge(), *regression(n_targets=2)),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_every_named_metric_equals_live_scoring(case, weighted):
    model, X, y = CASES[case]
    weights = np.random.default_rng(0).uniform(0.5, 2, 60) if weighted else None
    record = record_predictions(model, X, y, cv=CV, sample_weight=weights)
    expected = {name: [] for name in metrics.get_scorer_names()}
    for train, test in CV.split(X):
        fit, score = (
            {"sample_weight": weights[r]} if weighted else {} for r in (train, test)
        )
        fitted = clone(model).fit(X[train], y[train], **fit)
        for name, scores in expected.items():
            with contextlib.suppress(ValueError, TypeError, AttributeError, IndexError):
                scores.append(
                    metrics.get_scorer(name)(fitted, X[test], y[test], **score)
                )
    expected = {name: scores for name, scores in expected.items() if len(scores) == 2}
    if (y == 0).any():  # scikit-learn gives 1e15 or so, and we refuse
        expected.pop("neg_mean_absolute_percentage_error", None)
    assert len(expected) >= 10
    for name, scores in expected.items():
        signed_score = record.bind(name)[0].signed_score(record.score(name))
        assert_allclose(signed_score, scores, rtol=1e-11, err_msg=name)


@pytest.mark.parametrize("name", ["sensitivity", "specificity", "ppv", "npv", "f1"])
def test_a_named_positive_class(name):
    words = np.array(["lived", "died"])[y]
    scorer = metrics.get_scorer(name, pos_label="died")
    expected = record_predictions(GaussianNB(), X, y, cv=CV).score(name)
    assert_allclose(
        record_predictions(GaussianNB(), X, words, cv=CV).score(scorer), expected
    )
    with pytest.raises(ValueError, match="never guessed"):
        record_predictions(NeverFitted(), X, words, scoring=name)


def test_pooled_scores_equal_cross_val_predict():
    record = record_predictions(GaussianNB(), X, y, cv=Jackknife())
    expected = skm.f1_score(y, cross_val_predict(GaussianNB(), X, y, cv=Jackknife()))
    assert_allclose(record.score("f1", pooled=True), [expected])
    with pytest.warns(UndefinedMetricWarning, match="60 of 60 test sets"):
        record.score("ber")
    with pytest.raises(ValueError, match="cannot be estimated by leave-one-out"):
        record.score("roc_auc", pooled=True)


def bound(case, scoring, weights=None):
    model, X, y = CASES[case]
    record = record_predictions(model, X, y, cv=[(np.arange(40), np.arange(40, 60))])
    data = _splits.make_data(X, y, task=task_of(model), sample_weight=weights)
    return _predictions.resolve_metrics(scoring, model, data)[0], record.predictions()


FORMULAS = [
    bound(case, name, np.arange(60) % 3 + 1)
    for case, names in {
        "ties": ["error", "ber", "npv", "roc_auc", "brier", "log_loss", "f1_weighted"],
        "multiclass": ["macro_f", "brier", "precision_macro"],
        "multilabel": ["accuracy"],
        "regression": ["mse", "rmse", "mae", "r2"],
        "multioutput": ["mse", "mae"],
    }.items()
    for name in names
]


@pytest.mark.parametrize(("metric", "predictions"), FORMULAS)
def test_no_information_equals_scoring_all_crossed_pairs(metric, predictions):
    first, second = np.divmod(np.arange(400), 20)
    weights = metric.weights[predictions.rows]
    entries = np.repeat(np.arange(400), weights[second].astype(int))
    crossed = predictions.take(second[entries])
    crossed = _predictions.PredictionBatch(
        predictions.rows[first[entries]], crossed.offsets, crossed.responses
    )
    assert metric.no_information(predictions, 0) == pytest.approx(
        metric._replay(crossed)
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@given(seed=st.integers(0, 1000), case=st.sampled_from(FORMULAS))
def test_reweighting_equals_repeating_rows(seed, case):
    metric, predictions = case
    counts = np.random.default_rng(seed).integers(1, 4, (1, 20))
    repeated = predictions.take(np.repeat(np.arange(20), counts[0]))
    value = metric.score_reweighted(predictions, counts)
    assert value == pytest.approx([metric._replay(repeated)])


def test_a_metric_without_a_formula_is_replayed():
    metric, predictions = bound("binary", "matthews_corrcoef")
    counts = np.array([np.ones(20), y[40:]])
    values = metric.score_reweighted(predictions, counts)
    assert_allclose(values, [metric.score(predictions)[0], np.nan])
    assert abs(metric.no_information(predictions, 0)) < 0.2


def reads_features(model, X, y):
    return np.average(model.predict(X) == y, weights=np.abs(X[:, 0]))


def reads_coefficients(model, X, y):
    return model.coef_.sum()


def alters_inputs(model, X, y):
    return np.mean(model.predict(-X) == y)


def peeks(model, X, y):
    return getattr(model, "n_features_in_", 0) + np.mean(model.predict(X) == y)


@pytest.mark.parametrize(
    "scorer", [reads_features, reads_coefficients, alters_inputs, peeks]
)
def test_callables_see_the_live_model_or_are_refused(scorer):
    model, cv = LogisticRegression(), Bootstrap(3, random_state=0)
    expected = cross_val_score(model, X, y, cv=cv, scoring=scorer)
    assert_allclose(
        record_predictions(model, X, y, cv=cv, scoring=scorer).score(scorer), expected
    )
    record = record_predictions(model, X, y, cv=cv)
    if scorer is reads_features:
        assert_allclose(record.score(scorer), expected)
    else:
        with pytest.raises(ValueError, match="needs the fitted model"):
            record.score(scorer)


def test_a_callable_may_return_several_metrics():
    def scorer(model, X, y):
        return {"right": np.mean(model.predict(X) == y), "rows": len(y)}

    scores = record_predictions(TREE, X, y, cv=CV, scoring=scorer).score(scorer)
    expected = cross_validate(TREE, X, y, cv=CV, scoring=scorer)
    assert list(scores) == ["right", "rows"]
    assert_allclose(scores["right"], expected["test_right"])
    with pytest.raises(ValueError, match="must return one number"):
        record_predictions(TREE, X, y, scoring=lambda m, X, y: {"a": m.get_depth()})


class OwnScore(GaussianNB):
    def score(self, X, y):
        return self.theta_.sum()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "accuracy"),
        (RFE(Ridge()), "r2"),
        (DummyRegressor(), "r2"),
        (GridSearchCV(DummyClassifier(), {}, cv=2), "accuracy"),
        (GridSearchCV(TREE, {}, cv=2, scoring="roc_auc"), "roc_auc"),
        (GridSearchCV(TREE, {}, cv=2, scoring=reads_features), "score"),
        (PoissonRegressor(), "score"),
        (make_pipeline(StandardScaler(), OwnScore()), "score"),
    ],
)
def test_scoring_none_is_the_estimators_score(model, name):
    record = record_predictions(model, X, y, cv=CV)
    assert record.metrics[0].name == name
    assert_allclose(record.score(), cross_val_score(model, X, y, cv=CV))


def test_models_whose_scores_differ_are_not_compared_silently():
    search = GridSearchCV(TREE, {}, scoring="roc_auc")
    with pytest.raises(ValueError, match="a uses accuracy, b uses roc_auc"):
        engine.prepare({"a": TREE, "b": search}, X, y, scoring=None)
    _, models = engine.prepare({"a": TREE, "b": OwnScore()}, X, y, scoring=None)
    assert [model.metrics[0].name for model in models] == ["accuracy"] * 2

    class Another(OwnScore):
        def score(self, X, y):
            return 0.0

    with pytest.raises(ValueError, match="a uses its own, b uses its own"):
        engine.prepare({"a": Another(), "b": OwnScore()}, X, y, scoring=None)


def test_a_search_may_settle_on_a_model_without_a_decision_function():
    search = GridSearchCV(make_pipeline(SVC()), {"svc": [GaussianNB()]}, cv=2)
    record = record_predictions(search, X, y, cv=CV, scoring="roc_auc")
    expected = cross_val_score(search, X, y, cv=CV, scoring="roc_auc")
    assert_allclose(record.score("roc_auc"), expected)


@pytest.mark.parametrize(
    ("model", "scoring", "message"),
    [
        (NeverFitted(), "acuracy", "Did you mean 'accuracy'.*'ber'"),
        (NeverFitted(), [], "at least one metric"),
        (NeverFitted(), ["ber", "ber"], "twice"),
        (NeverFitted(), [metrics.ber_scorer], "in a dict"),
        (NeverFitted(), 3, "scoring must be"),
        (NeverFitted(), skm.accuracy_score, r"make_scorer\(accuracy_score\)"),
        (NeverFitted(), "f1", "For several classes"),
        (NeverFitted(), "roc_auc", "roc_auc_ovr"),
        (Ridge(), "ber", "classification metric, but Ridge is a regressor"),
        (SVC(), "brier", "needs predict_proba, which SVC does not provide"),
        (StandardScaler(), None, "has no score method"),
        (StandardScaler(), "error", "declares neither"),
    ],
)
def test_a_bad_metric_is_refused_before_any_fit(model, scoring, message):
    with pytest.raises(ValueError, match=message):
        record_predictions(model, *classification(n_classes=3), scoring=scoring)


def test_a_response_that_was_not_kept_is_named():
    record = record_predictions(GaussianNB(), X, y, scoring="error")
    with pytest.raises(ValueError, match="'brier' needs predict_proba"):
        record.score("brier")


def test_undefined_values_are_scikit_learns():
    target = np.repeat([0.0, 1.0, 2.0], 20)
    record = record_predictions(Ridge(), X, target, cv=3)
    with warnings.catch_warnings(action="ignore"):
        assert_allclose(record.score("r2"), cross_val_score(Ridge(), X, target, cv=3))
        assert np.isnan(record_predictions(Ridge(), X, target, cv=60).score()).all()
