"""Inputs on which a metric has a plausible wrong value."""

import numpy as np
import pytest
from sklearn import metrics as skm
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit.metrics import get_scorer
from tests.samples import classification

from_predictions = ek.Evaluation.from_predictions
X, y = classification()
WORDS = np.array(["well", "ill"])[y]
RISK = GaussianNB().fit(X, y).predict_proba(X)[:, 1]


def value(runs, scoring):
    return runs.estimate(scoring, interval=None).estimate


def test_ones_own_scorer_gets_the_risk_of_the_positive_class():
    def brier(y_true, risk):
        return np.mean(((y_true == "ill") - risk) ** 2)

    runs = from_predictions(WORDS, {"m": RISK}, pos_label="ill")
    scorer = skm.make_scorer(brier, response_method="predict_proba")
    assert value(runs, scorer) == pytest.approx(brier(WORDS, RISK))


@pytest.mark.parametrize(
    "scoring",
    [
        "positive_likelihood_ratio",
        "neg_negative_likelihood_ratio",
        skm.make_scorer(
            skm.roc_auc_score, response_method="predict_proba", max_fpr=0.3
        ),
    ],
)
def test_functions_without_pos_label_are_of_the_class_named(scoring):
    expected = value(from_predictions(y, {"m": RISK}), scoring)
    runs = from_predictions(WORDS, {"m": RISK}, pos_label="ill")
    assert value(runs, scoring) == pytest.approx(expected)
    assert runs.estimate(scoring, interval=None).pos_label == "ill"


def test_ones_own_loss_is_reported_as_a_loss():
    def penalty(y_true, y_pred):
        return np.mean(5 * (y_true > y_pred) + (y_true < y_pred))

    scorer = skm.make_scorer(penalty, greater_is_better=False)
    runs = ek.evaluate(GaussianNB(), X, y, cv=KFold(3))
    negated = cross_val_score(GaussianNB(), X, y, cv=KFold(3), scoring=scorer)
    for scoring, name in [(scorer, "penalty"), ({"price": scorer}, "price")]:
        found = runs.estimate(scoring, interval=None)
        assert (found.metric, found.greater_is_better) == (name, False)
        assert found.estimate == pytest.approx(-negated.mean())
    assert value(runs, {"neg_price": scorer}) == pytest.approx(negated.mean())
    assert runs["GaussianNB"].score(scorer) == pytest.approx(negated)


@pytest.mark.parametrize(
    "options",
    [
        {"zero_division": np.nan},
        {"zero_division": 1},
        {"labels": [1], "average": "macro"},
    ],
)
def test_a_scorers_options_keep_its_count_of_trials(options):
    truth, flagged = np.repeat([1, 0], [10, 90]), np.repeat([1, 0], [3, 97])
    runs = from_predictions(truth, {"m": flagged}, random_state=0)
    found = runs.estimate(skm.make_scorer(skm.precision_score, **options))
    assert found.confidence_interval == runs.estimate("precision").confidence_interval


def test_zero_division_gives_the_value_where_nothing_is_flagged():
    record = from_predictions([0, 1, 1], {"m": [0, 0, 0]})["m"]
    assert record.score(skm.make_scorer(skm.precision_score, zero_division=1)) == [1]


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [
        ("macro_f", 38 / 39),
        ("f1_macro", 38 / 39),
        ("recall_macro", 19 / 20),
        (
            skm.make_scorer(
                skm.f1_score, average="macro", pos_label=None, zero_division=0
            ),
            38 / 39,
        ),
    ],
)
def test_an_abstention_is_no_class_of_a_macro_average(scoring, expected):
    truth = np.array(["a", "b", "c"] * 20)
    answers = np.r_[["unsure"] * 3, truth[3:]]
    runs = from_predictions(truth, {"m": answers}, classes=["a", "b", "c", "unsure"])
    assert value(runs, scoring) == pytest.approx(expected)


def test_an_auc_names_the_class_that_has_no_rows():
    risks = np.random.default_rng(0).dirichlet([1] * 4, 30)
    classes = ["ash", "elm", "oak", "yew"]
    runs = from_predictions(classes[:3] * 10, {"m": risks}, classes=classes)
    with pytest.raises(ValueError, match="no row is of class 'yew'"):
        runs.estimate("roc_auc_ovo")


@pytest.mark.parametrize(
    ("truth", "scoring", "message"),
    [
        (np.arange(20.0), "neg_mean_absolute_percentage_error", "true value is zero"),
        (np.full(20, 2.5), "r2", "y is constant"),
    ],
)
def test_a_metric_that_the_target_leaves_undefined_is_refused(truth, scoring, message):
    runs = from_predictions(truth, {"m": np.linspace(2, 3, 20)}, response="values")
    with pytest.raises(ValueError, match=message):
        runs.estimate(scoring)


@pytest.mark.parametrize("risk", [0.7, np.float32(0.7), 1 - 0.30000000000000004])
def test_a_risk_at_the_threshold_is_treated_whatever_its_rounding(risk):
    risks = np.array([risk, 0.1, 0.1, 0.9, risk] * 8, dtype=type(risk))
    runs = from_predictions([1, 0, 0, 1, 0] * 8, {"m": risks})
    threshold, expected = 0.1 * 7, 0.4 - 0.2 * 7 / 3
    assert runs.decision_curve([threshold]).net_benefit[0, 0] == pytest.approx(expected)
    assert value(runs.at_threshold(threshold), "net_benefit") == pytest.approx(expected)
    assert value(runs.at_threshold(threshold), "selection_rate") == pytest.approx(0.6)


def test_a_yes_or_no_test_has_a_net_benefit():
    truth, test = (
        ["ill", "ill", "well", "well", "well"] * 10,
        ["ill"] * 3 + ["well"] * 2,
    )
    runs = from_predictions(truth, {"test": test * 10}, pos_label="ill")
    scorer = get_scorer("net_benefit", threshold=0.2)
    assert value(runs, scorer) == pytest.approx(0.4 - 0.2 / 4)
