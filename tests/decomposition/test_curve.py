import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone
from sklearn.datasets import make_moons
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, mean_squared_error, zero_one_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit import (
    BiasVarianceDecomposer,
    Bootstrap,
    DisjointPairsCV,
    bias_variance_curve,
)
from sklearn_evalkit._bias_variance._plans import shrink_training_sets
from sklearn_evalkit._splits import make_data, make_plan

X, y = make_moons(120, noise=0.35, random_state=0)
SMALL = DisjointPairsCV(2, n_repeats=2, stratify=False, random_state=0)


def curve_of(estimator, name, values, **options):
    options = {"cv": SMALL, "random_state": 0, **options}
    return bias_variance_curve(
        estimator, X, y, param_name=name, param_range=values, **options
    )


@pytest.fixture(scope="module")
def knn_curve():
    cv = DisjointPairsCV(n_repeats=2)
    return curve_of(KNeighborsClassifier(), "n_neighbors", np.array([1, 5, 15]), cv=cv)


def test_nearest_neighbours_overfit_at_small_k(knn_curve):
    assert np.all(np.diff(knn_curve.variance) < 0)
    assert knn_curve.train_loss[0] == 0 < knn_curve.train_loss[-1]
    assert_allclose(
        knn_curve.loss, knn_curve.noise + knn_curve.bias + knn_curve.variance
    )
    assert_array_equal(knn_curve.train_size, 48)


def test_each_point_is_what_the_decomposer_gives(knn_curve):
    decomposer = BiasVarianceDecomposer(
        KNeighborsClassifier(5), cv=DisjointPairsCV(n_repeats=2), random_state=0
    )
    result = decomposer.fit(X, y).result_
    assert knn_curve.results[1].terms == result.terms
    assert knn_curve.standard_errors["bias"][1] == result.standard_errors["bias"]


@pytest.mark.parametrize(
    ("estimator", "method", "response", "loss"),
    [
        (Ridge(), "squared_error", "predict", mean_squared_error),
        (GaussianNB(), "domingos", "predict", zero_one_loss),
        (GaussianNB(), "log_loss", "predict_proba", log_loss),
    ],
)
def test_training_loss_matches_a_plain_loop(estimator, method, response, loss):
    weights = np.linspace(0.5, 2, len(y))
    losses, totals = [], []
    for rows, _ in SMALL.split(X):
        fitted = estimator.fit(X[rows], y[rows], sample_weight=weights[rows])
        predicted = getattr(fitted, response)(X[rows])
        losses.append(loss(y[rows], predicted, sample_weight=weights[rows]))
        totals.append(weights[rows].sum())
    curve = curve_of(
        estimator, "train_size", [1.0], method=method, sample_weight=weights
    )
    assert curve.train_loss[0] == pytest.approx(np.average(losses, weights=totals))


@pytest.mark.parametrize("cv", [SMALL, Bootstrap(30, random_state=0)])
@pytest.mark.parametrize(
    ("estimator", "name"), [(Ridge(), "alpha"), (KNeighborsClassifier(), "n_neighbors")]
)
def test_shortcuts_and_copies_of_rows_in_the_training_loss(estimator, name, cv):
    splits = list(cv.split(X, y))
    model = clone(estimator).set_params(**{name: 3})
    errors = [y[a] - model.fit(X[a], y[a]).predict(X[a]) for a, _ in splits]
    curve = curve_of(estimator, name, [1, 3], cv=splits)
    assert curve.train_loss[1] == pytest.approx(np.mean(np.square(errors)))
    refitted = BiasVarianceDecomposer(model, cv=splits, shortcuts=False).fit(X, y)
    assert curve.results[1].terms == pytest.approx(refitted.result_.terms)


def test_variance_of_a_mean_falls_with_the_training_size():
    curve = curve_of(DummyRegressor(), "train_size", [3, 0.25], cv=None)
    assert_array_equal(curve.train_size, [3, 12])
    assert_allclose(curve.variance, y.var() / curve.train_size, rtol=0.35)
    assert [result.overlap for result in curve.results] == [0, 0]


@pytest.mark.parametrize("grouped", [False, True])
def test_smaller_training_sets_are_nested_stratified_and_keep_groups(grouped):
    labels, groups = np.repeat([0, 1], [96, 24]), np.arange(120) // 2
    data = make_data(X, labels, task="classifier", groups=groups if grouped else None)
    plan = make_plan(data, DisjointPairsCV(3, n_repeats=1, stratify=True), 0)
    small, large = shrink_training_sets(plan, data, [10, 20], 0, stratify=True)
    for (inner, test), (outer, _), (whole, same) in zip(
        small, large, plan, strict=True
    ):
        assert set(inner) < set(outer) < set(whole)
        assert_array_equal(np.bincount(labels[inner]), [8, 2])
        assert_array_equal(test, same)
        assert not grouped or len(set(groups[inner])) == 5


def test_values_of_any_kind_on_a_fixed_test_set():
    steps = [GaussianNB(), KNeighborsClassifier(), GaussianNB()]
    model = Pipeline([("model", GaussianNB())])
    curve = curve_of(
        model, "model", steps, X_test=X + 1, y_test=y, return_train_loss=False
    )
    assert curve.loss[0] == curve.loss[2] != curve.loss[1]
    assert curve.train_loss is None
    assert "KNeighborsClassifier()" in repr(curve)
    assert not hasattr(steps[0], "classes_")


def test_whole_numbers_and_shares_stay_apart():
    curve = curve_of(DecisionTreeClassifier(), "max_features", [1, 1.0])
    assert [type(value) for value in curve.param_range] == [int, float]
    assert [line.split()[0] for line in repr(curve).splitlines()[-2:]] == ["1", "1.0"]


def test_a_value_that_fails_is_nan_with_a_note():
    options = {"error_score": np.nan}
    with pytest.warns(FitFailedWarning):
        curve = curve_of(KNeighborsClassifier(), "n_neighbors", [99, 1], **options)
    assert_array_equal(np.isnan(curve.loss), [True, False])
    assert "n_neighbors=99" in curve.notes[0]
    assert "at n_neighbors=1" in repr(curve)
    with pytest.warns(FitFailedWarning), pytest.raises(ValueError, match="Every value"):
        curve_of(KNeighborsClassifier(), "n_neighbors", [99], **options)


def test_failed_fits_are_left_out_of_the_training_loss():
    sizes = [(0, 9), (9, 18), (18, 20), (20, 30)]
    cv = [(np.arange(*rows), np.arange(50, 60)) for rows in sizes]
    with pytest.warns(FitFailedWarning):
        curve = curve_of(KNeighborsClassifier(), "p", [2], cv=cv, error_score=np.nan)
    expected = curve_of(KNeighborsClassifier(), "p", [2], cv=cv[:2])
    assert curve.train_loss == expected.train_loss
    assert curve.train_size == 9


def test_curve_reads_and_travels(knn_curve):
    text = repr(knn_curve)
    assert "0-1 error (lower is better) by n_neighbors" in text
    assert "the bias includes it" in text
    assert repr(pickle.loads(pickle.dumps(knn_curve))) == text
    assert json.loads(json.dumps(knn_curve.to_dict()))["param_range"] == [1, 5, 15]


def test_frame(knn_curve):
    pytest.importorskip("pandas")
    frame = knn_curve.to_frame()
    assert_array_equal(frame["param_n_neighbors"], [1, 5, 15])
    assert_array_equal(frame["bias_se"], knn_curve.standard_errors["bias"])


def test_plots(knn_curve):
    pytest.importorskip("matplotlib")
    lines = knn_curve.plot().lines_
    assert list(lines) == ["train_loss", "loss", "bias", "variance"]
    assert_array_equal(lines["bias"].get_ydata(), knn_curve.bias)
    curve = curve_of(Ridge(), "train_size", [0.5, 1.0], truth=y)
    assert_array_equal(curve.plot().lines_["noise"].get_xdata(), [15, 30])
    assert "not estimated" not in repr(curve)


@pytest.mark.parametrize(
    ("name", "values", "error", "message"),
    [
        ("alpah", [1], ValueError, "Did you mean 'alpha'"),
        ("alpha", [], ValueError, "empty"),
        ("alpha", 1.0, TypeError, "list of values"),
        ("train_size", [31], ValueError, "more than the 30 rows"),
        ("train_size", [0], ValueError, "at least 1"),
        ("train_size", [1.5], ValueError, "between 0 and 1"),
    ],
)
def test_bad_input(name, values, error, message):
    with pytest.raises(error, match=message):
        curve_of(Ridge(), name, values)


def test_small_training_sets_vary_in_class_proportions_but_have_two_classes():
    data = make_data(X, np.arange(120) < 24, task="classifier")
    plan = make_plan(data, DisjointPairsCV(), 0)
    small, large = shrink_training_sets(plan, data, [5, 20], 0, stratify=False)
    counts = {data.y[train].sum() for train, _ in small}
    assert {1, 2, 3} <= counts <= {1, 2, 3, 4}
    assert set(small.train_sizes) == {5}
    assert all(set(small.train(i)) <= set(large.train(i)) for i in range(len(plan)))


def test_a_curve_resumes_from_its_checkpoint(tmp_path, monkeypatch):
    arguments = DecisionTreeClassifier(), "max_depth", [1, 2]
    first = curve_of(*arguments, checkpoint=tmp_path)
    monkeypatch.setattr(DecisionTreeClassifier, "_fit", None)
    again = curve_of(*arguments, checkpoint=tmp_path)
    assert_array_equal(again.variance, first.variance)
    assert_array_equal(again.train_loss, first.train_loss)
