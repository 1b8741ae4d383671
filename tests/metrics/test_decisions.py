"""Operating points, costs and the selection rate."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as skm
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit.metrics import get_scorer
from tests.samples import classification

from_predictions = ek.Evaluation.from_predictions
OPTIONS = {
    "sensitivity_at_specificity": "specificity",
    "specificity_at_sensitivity": "sensitivity",
    "precision_at_recall": "recall",
    "recall_at_precision": "precision",
    "precision_at_top": "fraction",
}


def at(name, target, **options):
    return get_scorer(name, **{OPTIONS[name]: target}, **options)


def scored(y, scores, **options):
    return from_predictions(
        y, {"m": scores}, response="scores", random_state=0, **options
    )


def binormal(n_positive=300, n_negative=400, seed=0):
    y = np.repeat([1, 0], [n_positive, n_negative])
    return y, 1.5 * y + np.random.RandomState(seed).normal(size=len(y))


def on_scikit_learns_curves(name, target, y, scores, weights):
    options = {"sample_weight": weights, "drop_intermediate": False}
    fpr, tpr, _ = skm.roc_curve(y, scores, **options)
    precision, recall, _ = (
        a[:-1] for a in skm.precision_recall_curve(y, scores, **options)
    )
    target -= 1e-12
    if name == "sensitivity_at_specificity":
        return tpr[1 - fpr >= target].max()
    if name == "specificity_at_sensitivity":
        return 1 - fpr[tpr >= target].min()
    if name == "precision_at_recall":
        return precision[recall >= target][-1]
    return recall[precision >= target].max(initial=0)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    name=st.sampled_from(list(OPTIONS)[:4]),
    target=st.sampled_from([0.2, 0.5, 0.75, 0.9]),
    weighted=st.booleans(),
)
def test_points_lie_on_scikit_learns_curves(seed, name, target, weighted):
    y, scores = binormal(12, 20, seed)
    scores = scores.round(seed % 3)
    weights = np.random.default_rng(seed).uniform(0.5, 2, 32) if weighted else None
    expected = on_scikit_learns_curves(name, target, y, scores, weights)
    scorer = at(name, target)
    found = scored(y, scores, sample_weight=weights).estimate(scorer, interval=None)
    assert found.estimate == pytest.approx(expected)
    by_function = scorer._score_func(y, scores, sample_weight=weights, **scorer._kwargs)
    assert by_function == pytest.approx(expected)


def test_rows_tied_at_the_top_share_the_cut():
    y, scores = [1, 1, 0, 0, 0, 1, 0, 0], [9, 5, 5, 5, 5, 1, 1, 0]
    found = scored(y, scores).estimate(at("precision_at_top", 3 / 8), interval=None)
    assert found.estimate == pytest.approx((1 + 2 / 4) / 3)


@pytest.mark.parametrize(
    ("name", "target", "ends"),
    [  # ci.se and ci.sp of pROC 1.18.0, from 4,000 stratified resamples
        ("sensitivity_at_specificity", 0.8, (0.7133, 0.8500)),
        ("sensitivity_at_specificity", 0.9, (0.5700, 0.7267)),
        ("specificity_at_sensitivity", 0.8, (0.7300, 0.8400)),
        ("specificity_at_sensitivity", 0.9, (0.5575, 0.7300)),
    ],
)
def test_intervals_agree_with_proc(name, target, ends):
    found = scored(*binormal()).estimate(at(name, target))
    assert tuple(found.confidence_interval) == pytest.approx(ends, abs=0.025)


@pytest.mark.parametrize(
    ("name", "target"), list(zip(OPTIONS, [0.9, 0.9, 0.8, 0.8, 0.2], strict=True))
)
def test_the_standard_error_is_the_spread_over_samples(name, target):
    scorer, rng = at(name, target), np.random.default_rng(0)

    def draw():
        y = (rng.random(3000) < 0.4) * 1
        return y, 1.5 * y + rng.normal(size=3000)

    values = [scorer._score_func(*draw(), **scorer._kwargs) for _ in range(150)]
    widths = [
        np.ptp(scored(*draw()).estimate(scorer).confidence_interval) for _ in range(5)
    ]
    assert np.mean(widths) / 3.92 == pytest.approx(np.std(values), rel=0.25)


@pytest.mark.parametrize("name", [*OPTIONS, "selection_rate", "f_beta", "cost"])
def test_a_search_scores_any_positive_class_as_an_evaluation_does(name):
    X, y = classification()
    words, scorer = np.array(["well", "ill"])[y], get_scorer(name, pos_label="ill")
    search = GridSearchCV(GaussianNB(), {"priors": [None]}, scoring=scorer, cv=3)
    record = ek.record_predictions(GaussianNB(), X, y, cv=3)
    expected = record.score(get_scorer(name)).mean()
    assert search.fit(X, words).best_score_ == pytest.approx(expected)


def test_one_class_of_several_is_taken_against_the_rest():
    rng = np.random.default_rng(0)
    y, risks = rng.integers(3, size=90), rng.dirichlet([1, 1, 1], 90)
    scorer = at("precision_at_recall", 0.5, pos_label=2)
    found = from_predictions(y, {"m": risks}).estimate(scorer, interval=None)
    assert found.estimate == pytest.approx(
        on_scikit_learns_curves("precision_at_recall", 0.5, y == 2, risks[:, 2], None)
    )


def test_a_cost_is_the_mean_over_rows_and_positive():
    y, labels = [1, 1, 1, 0, 0, 0, 0, 0] * 5, [1, 0, 0, 1, 0, 0, 0, 0] * 5
    runs = from_predictions(y, {"m": labels})
    found = runs.estimate(get_scorer("cost", false_positive=2, false_negative=5))
    assert (found.metric, found.greater_is_better) == ("cost", False)
    assert found.estimate == pytest.approx((2 * 5 + 2) / 8)
    by_matrix = runs.estimate(get_scorer("cost", matrix=[[0, 2], [5, 0]]))
    assert by_matrix.confidence_interval == pytest.approx(found.confidence_interval)
    assert runs.estimate("selection_rate").estimate == 2 / 8
    assert runs.estimate(get_scorer("f_beta", beta=2)).estimate == pytest.approx(
        skm.fbeta_score(y, labels, beta=2)
    )


def test_a_cost_matrix_goes_by_its_class_names():
    pandas = pytest.importorskip("pandas")
    y, labels = list("abcabc"), list("abccaa")
    matrix = np.array([[0, 1, 2], [3, 0, 4], [5, 6, 0]])
    frame = pandas.DataFrame(matrix, list("abc"), list("abc")).iloc[::-1, [1, 2, 0]]
    reordered = {"matrix": matrix[::-1, ::-1], "labels": list("cba")}
    runs = from_predictions(y, {"m": labels})
    for options in [{"matrix": matrix}, {"matrix": frame}, reordered]:
        scorer = get_scorer("cost", **options)
        assert runs.estimate(scorer, interval=None).estimate == pytest.approx(10 / 6)
        assert scorer._score_func(y, labels, **options) == pytest.approx(10 / 6)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sensitivity_at_specificity", {"specificity": 90}, "between 0 and 1"),
        ("precision_at_top", {"fraction": 0}, "between 0 and 1"),
        ("cost", {"false_negative": -1}, "not negative"),
        ("cost", {"matrix": [[0, 1, 2], [1, 0, 2]]}, "must be square"),
        ("cost", {"matrix": [[0, -1], [1, 0]]}, "not negative"),
        ("cost", {"matrix": np.ones((3, 3))}, "3 x 3, but needs"),
        ("cost", {"matrix": np.ones((2, 2)), "false_negative": 1}, "both were given"),
        ("f_beta", {"beta": -1}, "beta"),
        ("recall_at_precision", {}, "needs .*predict_proba"),
    ],
)
def test_bad_options_are_refused(name, options, message):
    runs = from_predictions([0, 1, 1, 0], {"m": [0, 1, 0, 0]})
    with pytest.raises(ValueError, match=message):
        runs.estimate(get_scorer(name, **options))


def test_two_costs_do_not_serve_three_classes():
    runs = from_predictions([0, 1, 2] * 2, {"m": [0, 1, 2, 1, 2, 0]})
    with pytest.raises(ValueError, match="Pass a matrix"):
        runs.estimate(get_scorer("cost", false_negative=5))
