import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn import metrics as reference
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB

from sklearn_evalkit import Jackknife, metrics
from tests.samples import classification, regression

# TP = 3, FN = 1, FP = 2, TN = 4
TRUE = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
PREDICTED = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0])
RATES = [
    (metrics.sensitivity_score, 3 / 4),
    (metrics.specificity_score, 4 / 6),
    (metrics.negative_predictive_value, 4 / 5),
]


@pytest.mark.parametrize("labels", [[0, 1], [-1, 1], ["b", "a"], [False, True]])
@pytest.mark.parametrize(("metric", "expected"), RATES)
def test_rates_from_a_confusion_table(metric, expected, labels):
    true, predicted = np.array(labels)[TRUE], np.array(labels)[PREDICTED]
    assert metric(true, predicted, pos_label=labels[1]) == pytest.approx(expected)


@pytest.mark.parametrize("metric", [metric for metric, _ in RATES])
def test_the_positive_class_is_never_guessed(metric):
    for labels in (["0", "1"], ["no", "no"], [2, 3]):
        with pytest.raises(ValueError, match="never guessed"):
            metric(labels, labels)
    with pytest.raises(ValueError, match="Choose average='macro'"):
        metric([0, 1, 2], [0, 1, 2])


@given(seed=st.integers(0, 1000), n_classes=st.integers(2, 4))
def test_rates_against_brute_force_on_repeated_rows(seed, n_classes):
    rng = np.random.default_rng(seed)
    true = np.arange(24) % n_classes
    predicted, weights = rng.permutation(true), rng.integers(1, 4, 24)
    t, p = np.repeat(true, weights), np.repeat(predicted, weights)
    classes = range(n_classes)
    options = {"sample_weight": weights}
    ber = 1 - reference.balanced_accuracy_score(t, p)
    assert metrics.balanced_error_rate(true, predicted, **options) == pytest.approx(ber)
    for metric, counted in [
        (metrics.sensitivity_score, [p[t == c] == c for c in classes]),
        (metrics.specificity_score, [p[t != c] != c for c in classes]),
        (metrics.negative_predictive_value, [t[p != c] != c for c in classes]),
    ]:
        rates = [hits.mean() for hits in counted]
        for average, expected in [
            (None, rates),
            ("macro", np.mean(rates)),
            ("micro", np.concatenate(counted).mean()),
            ("weighted", np.average(rates, weights=np.bincount(t))),
        ]:
            value = metric(true, predicted, average=average, **options)
            assert value == pytest.approx(expected)


def test_labels_choose_the_classes_of_the_balanced_error_rate():
    assert metrics.balanced_error_rate(TRUE, PREDICTED, labels=[1]) == 0.25
    with pytest.warns(UndefinedMetricWarning, match=r"classes \[7\] do not occur"):
        assert metrics.balanced_error_rate(TRUE, PREDICTED, labels=[1, 7]) == 0.25
    with pytest.raises(ValueError, match="None of labels"):
        metrics.balanced_error_rate(TRUE, PREDICTED, labels=[7])
    with pytest.raises(ValueError, match="multilabel"):
        metrics.balanced_error_rate(np.eye(3), np.eye(3))


def test_a_rate_without_negatives_warns():
    with pytest.warns(UndefinedMetricWarning, match="no negatives"):
        assert metrics.specificity_score([1, 1], [1, 0]) == 0


@pytest.mark.parametrize("scorer", [metrics.ber_scorer, metrics.macro_f_scorer])
def test_scorers_warn_under_leave_one_out(scorer):
    y = np.repeat([0, 1], [9, 1])
    search = GridSearchCV(DummyClassifier(), {}, cv=Jackknife(), scoring=scorer)
    with pytest.warns(UndefinedMetricWarning, match=r"ModelSelector\(method='loo'\)"):
        search.fit(y[:, None], y)


def test_every_named_scorer_is_higher_for_better():
    X, y = classification()
    model = GaussianNB().fit(X, y)
    labels, proba = model.predict(X), model.predict_proba(X)[:, 1]
    for name, expected in {
        "error": -np.mean(labels != y),
        "ber": reference.balanced_accuracy_score(y, labels) - 1,
        "neg_ber": reference.balanced_accuracy_score(y, labels) - 1,
        "macro_f": reference.f1_score(y, labels, average="macro"),
        "micro_f": np.mean(labels == y),
        "sensitivity": labels[y == 1].mean(),
        "specificity": 1 - labels[y == 0].mean(),
        "ppv": y[labels == 1].mean(),
        "npv": 1 - y[labels == 0].mean(),
        "log_loss": np.log(np.where(y, proba, 1 - proba)).mean(),
        "brier": -np.mean((proba - y) ** 2),
        "roc_auc": reference.roc_auc_score(y, proba),
    }.items():
        scorer = pickle.loads(pickle.dumps(metrics.get_scorer(name)))
        assert scorer(model, X, y) == pytest.approx(expected), name

    X, y = regression()
    model = LinearRegression().fit(X, y)
    errors = model.predict(X) - y
    mse = np.mean(errors**2)
    losses = {"error": mse, "mse": mse, "rmse": mse**0.5, "mae": np.abs(errors).mean()}
    for name, loss in losses.items():
        assert metrics.get_scorer(name)(model, X, y) == pytest.approx(-loss)


def test_options_reach_the_metric():
    X, y = classification()
    words = np.array(["lived", "died"])[y]
    model = GaussianNB().fit(X, words)
    labels = model.predict(X)
    for name, options, expected in [
        ("f1", {"pos_label": "died"}, reference.f1_score(y, labels == "died")),
        (
            "macro_f",
            {"beta": 2},
            reference.fbeta_score(words, labels, beta=2, average="macro"),
        ),
        ("brier", {}, -np.mean((model.predict_proba(X)[:, 0] - y) ** 2)),
    ]:
        scorer = metrics.get_scorer(name, **options)
        assert scorer(model, X, words) == pytest.approx(expected)
    with pytest.raises(ValueError, match="no option 'beta'"):
        metrics.get_scorer("ber", beta=2)
    with pytest.raises(ValueError, match="Did you mean 'sensitivity'"):
        metrics.get_scorer("sensitivty")


def test_multiclass_brier():
    X, y = classification(n_classes=3)
    model = GaussianNB().fit(X, y)
    losses = ((model.predict_proba(X) - np.eye(3)[y]) ** 2).sum(axis=1)
    assert metrics.get_scorer("brier")(model, X, y) == pytest.approx(-losses.mean())
    with pytest.raises(ValueError, match="labels="):
        metrics.get_scorer("brier")(model, X[y > 0], y[y > 0])


def test_the_error_scorer_takes_routed_weights():
    X, y = classification()
    params = {"sample_weight": np.arange(60.0)}
    with config_context(enable_metadata_routing=True):
        scoring = {
            name: metrics.get_scorer(name).set_score_request(sample_weight=True)
            for name in ("error", "accuracy")
        }
        model = GaussianNB().set_fit_request(sample_weight=False)
        scores = cross_validate(model, X, y, scoring=scoring, params=params)
    assert scores["test_error"] == pytest.approx(scores["test_accuracy"] - 1)
    assert repr(scoring["error"]) == "get_scorer('error')"


def test_an_unknown_name_points_to_the_nearest_metric():
    with pytest.raises(ValueError, match=r"mean 'ici'.*get_scorer_names") as error:
        metrics.get_scorer("ECE")
    assert "neg_mean_gamma_deviance" not in str(error.value)
