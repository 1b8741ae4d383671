import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek
from sklearn_evalkit.stats import wilson_interval

approx = pytest.approx


def sample(n_classes, n_rows):
    rng = np.random.default_rng(0)
    codes = rng.permutation(n_rows) % n_classes
    X = rng.normal(size=(n_rows, n_classes)) + 2 * np.eye(n_classes)[codes]
    return X, np.array([f"class {code:02}" for code in codes])


X, Y = sample(4, 200)
RISKS, LABELS = softmax(X, axis=1), np.unique(Y)[X.argmax(axis=1)]


@pytest.mark.parametrize("weights", [None, 1 + X[:, 0] ** 2])
def test_it_is_the_classification_report(weights):
    runs = ek.Evaluation.from_predictions(Y, {"m": RISKS}, sample_weight=weights)
    result = runs.per_class()
    report = metrics.precision_recall_fscore_support(Y, LABELS, sample_weight=weights)
    assert result.metrics == ("precision", "recall", "f1")
    assert approx(np.array(report[:3])) == result.estimates.T
    assert result.support.tolist() == [50] * 4
    matrix = metrics.confusion_matrix(Y, LABELS, sample_weight=weights)
    wrong = np.sort(matrix[~np.eye(4, dtype=bool)])[::-1]
    assert [count for *_, count in result.confusions] == approx(wrong[wrong > 0])
    true, predicted, count = result.confusions[0]
    assert matrix[tuple(map(result.classes.index, (true, predicted)))] == approx(count)


def test_intervals_and_other_metrics_are_those_of_one_class_against_the_rest():
    runs = ek.Evaluation.from_predictions(Y, {"m": RISKS})
    result = runs.per_class(["recall", "roc_auc"])
    hits = np.sum((Y == "class 01") & (LABELS == Y))
    assert result.confidence_intervals[1, 0] == approx(
        wilson_interval(hits, 50).confidence_interval
    )
    expected = metrics.roc_auc_score(Y, RISKS, multi_class="ovr", average=None)
    assert result.estimates[:, 1] == approx(expected)
    scores = ek.Evaluation.from_predictions(
        Y[0] == Y, {"m": X[:, 0]}, response="scores"
    )
    expected = metrics.roc_auc_score(Y[0] == Y, X[:, 0])
    assert scores.per_class("roc_auc").estimates[:, 0] == approx([expected] * 2)


def test_folds_are_pooled_so_that_a_rare_class_may_miss_some():
    y, cv = (
        np.where(np.arange(200) < 4, "rare", Y),
        KFold(10, shuffle=True, random_state=0),
    )
    result = ek.evaluate(GaussianNB(), X, y, cv=cv).per_class(["recall", "f1"])
    labels = cross_val_predict(GaussianNB(), X, y, cv=cv)
    report = metrics.precision_recall_fscore_support(y, labels, zero_division=0)
    assert approx(np.array(report[1:3])) == result.estimates.T
    assert np.isfinite(result.confidence_intervals).all()


def test_a_class_that_is_never_predicted_or_never_true_is_noted():
    labels = np.where(LABELS == "class 00", "other", LABELS)
    runs = ek.Evaluation.from_predictions(
        Y, {"m": labels}, classes=[*np.unique(Y), "other"]
    )
    result = runs.per_class()
    assert result.estimates[0] == approx([np.nan, 0, 0], nan_ok=True)
    assert result.estimates[-1, :2] == approx([0, np.nan], nan_ok=True)
    assert "For class 'class 00': precision is undefined" in repr(result)


def test_each_label_of_a_multilabel_target_is_a_class():
    y, cv = (X + np.roll(X, 1, axis=0) > 1) * 1, KFold(3)
    result = ek.evaluate(KNeighborsClassifier(), X, y, cv=cv).per_class()
    labels = cross_val_predict(KNeighborsClassifier(), X, y, cv=cv)
    *expected, support = metrics.precision_recall_fscore_support(y, labels)
    assert approx(np.array(expected)) == result.estimates.T
    assert (result.support == support).all()
    assert result.confusions == ()


def test_a_regression_is_refused():
    with pytest.raises(ValueError, match=r"this is a regression.*use by"):
        ek.Evaluation.from_predictions(X[:, 0], {"m": X[:, 1]}).per_class()


def test_a_hundred_classes_stay_readable():
    pytest.importorskip("pandas")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, y = sample(100, 1500)
    runs = ek.Evaluation.from_predictions(y, {"m": softmax(X, axis=1)})
    result = runs.per_class()
    summary = runs.summary(ek.metrics.get_scorer("sensitivity", average=None))
    assert sum(line.startswith("  class ") for line in repr(result).splitlines()) == 101
    assert len(result.to_frame()) == 300
    for text in (repr(result), repr(summary), summary.to_markdown().split("\n\n")[0]):
        assert max(map(len, text.splitlines())) < 80
    for display in (result.plot(), summary.plot(), runs.plot_confusion_matrix()):
        assert display.figure_.get_size_inches().max() < 20
    display.figure_.draw_without_rendering()
    boxes = [text.get_window_extent() for text in display.ax_[0].get_yticklabels()]
    assert boxes[0].y0 - boxes[1].y0 > 0.9 * boxes[0].height
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
def test_the_calibration_of_many_classes_shows_the_worst():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, y = sample(12, 600)
    risks = softmax(2 * X + 4 * (np.arange(12) == 7), axis=1)
    result = ek.Evaluation.from_predictions(y, {"m": risks}).calibration()
    lines = [line for line in repr(result).splitlines() if line.startswith("  class ")]
    assert len(lines) == 13
    assert lines[1].startswith("  class 07")
    legend = [text.get_text() for text in result.plot().ax_.get_legend().get_texts()]
    assert legend[1:3] == ["8 others, nearer to the ideal", "Class class 07"]
    assert len(legend) == 6
    pyplot.close("all")
