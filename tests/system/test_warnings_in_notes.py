"""A warning from the data, the splits, the fits or a metric reaches every result."""

import warnings

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import RidgeCV
from sklearn.metrics import make_scorer, precision_score
from sklearn.model_selection import GridSearchCV, GroupKFold

import sklearn_evalkit as ek

ROWS = np.arange(60)
X = np.random.default_rng(0).normal(size=(60, 2))
GROUPS, FOLDS = ROWS // 2, GroupKFold(3)
PAIRS = ek.DisjointPairsCV(2, n_repeats=1, random_state=0)
NEVER_POSITIVE = DummyClassifier(strategy="constant", constant=0)


def own_precision(y_true, y_pred):
    return precision_score(y_true, y_pred)


def evaluation(model, y, scoring):
    return ek.evaluate(model, X, y, cv=FOLDS, groups=GROUPS).estimate(scoring)


def selector(model, y, scoring):
    search = ek.ModelSelector(model, [{}], cv=FOLDS, scoring=scoring, n_resamples=10)
    return search.fit(X, y, groups=GROUPS).result_


def benchmark(model, y, scoring):
    run = ek.Benchmark({"a": model, "b": model}, cv=FOLDS, scoring=scoring)
    return run.fit({"data": (X, y, GROUPS)}).result_


def learning_curve(model, y, scoring):
    return ek.learning_curve(
        model, X, y, train_sizes=[0.5, 1.0], cv=FOLDS, groups=GROUPS, scoring=scoring
    )


def chance_test(model, y, scoring):
    return ek.chance_test(
        model, X, y, n_permutations=2, cv=FOLDS, groups=GROUPS, scoring=scoring
    )


def compare_search(model, y, scoring):
    with warnings.catch_warnings(action="ignore"):
        search = GridSearchCV(model, [{}, {}], cv=FOLDS, scoring=scoring)
        search.fit(X, y, groups=GROUPS)
    return ek.compare_search(search, X, y, groups=GROUPS)


def decomposer(model, y, _):
    return ek.BiasVarianceDecomposer(model, cv=PAIRS).fit(X, y, groups=GROUPS).result_


def curve(model, y, _):
    return ek.bias_variance_curve(
        model, X, y, param_name="train_size", param_range=[1.0], cv=PAIRS, groups=GROUPS
    )


def assert_noted(words, front, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = front(*arguments)
    assert any(words in str(warning.message) for warning in caught)
    assert any(words in note and note.severity == "warning" for note in result.notes)


SCORED = [evaluation, selector, benchmark, learning_curve, chance_test, compare_search]


@pytest.mark.parametrize("front", [*SCORED, decomposer, curve])
def test_a_warning_about_the_data(front):
    y = np.array(["a", "nan"])[ROWS % 2]
    assert_noted("the label 'nan'", front, DummyClassifier(), y, "accuracy")


@pytest.mark.parametrize("front", [*SCORED, decomposer, curve])
def test_a_warning_from_the_fits(front):
    model = RidgeCV(alpha_per_target=True)
    assert_noted("takes no splitter", front, model, X[:, 0] + ROWS % 3, "r2")


@pytest.mark.parametrize("front", SCORED)
@pytest.mark.parametrize(
    ("words", "model", "y", "scoring"),
    [
        ("ill-defined", NEVER_POSITIVE, ROWS % 2, "precision"),
        ("ill-defined", NEVER_POSITIVE, ROWS % 2, make_scorer(own_precision)),
        ("no positive class is named", DummyClassifier(), 1 + ROWS % 2, "recall"),
    ],
    ids=["named", "own", "positive class"],
)
def test_a_warning_from_the_metric(front, words, model, y, scoring):
    assert_noted(words, front, model, y, scoring)


def test_a_warning_about_the_splits():
    def bootstrap():
        runs = ek.evaluate(DummyClassifier(), X, ROWS % 30, cv=ek.Bootstrap(3))
        return runs.estimate()

    assert_noted("strata hold only", bootstrap)
