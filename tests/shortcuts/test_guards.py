"""What a shortcut leaves to real fits, beside the nearest case that it answers."""

import warnings

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_evalkit import evaluate
from sklearn_evalkit._fit.shortcuts import agree
from sklearn_evalkit._fit.shortcuts._lbfgs import minimize

from .refit import check, same_as_refitting, together
from .test_grids import LABELS, VALUES, X, vary

ONE_SPLIT = [(np.arange(40), np.arange(40, 60))]


def is_answered(models, features, y):
    return same_as_refitting(models, features, y, cv=ONE_SPLIT)[1].n_fits == 0


@pytest.mark.parametrize(("error", "expected"), [(5e-7, True), (5e-6, False)])
def test_a_real_fit_must_agree_to_a_millionth(error, expected):
    assert agree({"predict": VALUES * (1 + error)}, {"predict": VALUES}) == expected


@pytest.mark.parametrize("spare", [0, 1])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_solver_that_uses_its_last_iteration_is_left_to_warn(spare):
    ((train, _),) = ONE_SPLIT
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model[-1].max_iter = model.fit(X[train], LABELS[train])[-1].n_iter_[0] + spare
    assert check(model, X, LABELS, ONE_SPLIT) == spare


@pytest.mark.parametrize(("offset", "expected"), [(1e3, True), (1e10, False)])
def test_columns_far_from_zero_for_their_spread_are_fitted(offset, expected):
    for models in (
        vary(Lasso(), "alpha", [0.1, 0.2]),
        vary(PLSRegression(), "n_components", [1, 2, 3]),
    ):
        assert is_answered(models, X + offset, VALUES) == expected
    scaled = make_pipeline(StandardScaler(), LogisticRegression())
    assert check(scaled, X + offset, LABELS, ONE_SPLIT) == expected


def test_a_gradient_within_rounding_of_the_tolerance_is_given_up():
    slopes = 1e-4 * np.array([0.999, 1 - 1e-9, 1 + 1e-9, 1.001])[:, None]

    def parabolas(problems, x):
        return (x * (x / 2 + slopes[problems])).sum(axis=1), x + slopes[problems]

    found, _ = minimize(parabolas, np.arange(4), 1, 1e-4, 10)
    np.testing.assert_allclose(found[:, 0], [0, np.nan, np.nan, -1.001e-4])


@pytest.mark.parametrize("seed", range(5, 8))
def test_ties_within_a_class_are_those_of_a_real_fit(seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(31, 16))
    y, rows = 1 * (features[:, 0] + 2 * rng.normal(size=31) > 0), np.arange(93) // 3
    cv = list(GroupKFold(4).split(rows, groups=rows))
    model = make_pipeline(StandardScaler(), RidgeClassifier())
    (record,) = same_as_refitting(
        [model], features[rows], y[rows], cv=cv, scoring="average_precision"
    )
    assert "nearly the same score" in record.path_reason


@pytest.mark.parametrize("form", ["C", "F", "frame"])
def test_pls_components_beyond_the_rank_are_left_to_real_fits(form):
    # Such a fit magnifies rounding, so even the memory order must be a plain fit's.
    features = np.array(np.c_[X, X[:, :2]], order="F" if form == "F" else "C")
    if form == "frame":
        features = pytest.importorskip("pandas").DataFrame(features)
    models = vary(PLSRegression(), "n_components", range(1, 7))
    records = same_as_refitting(models, features, VALUES)
    assert [record.n_fits for record in records] == [1, 0, 0, 0, 3, 3]


@pytest.mark.parametrize("category", [FutureWarning, DeprecationWarning, UserWarning])
def test_only_a_deprecation_leaves_the_shortcut_on(category, monkeypatch):
    def fit(self, *arguments, real_fit=RidgeClassifier.fit):
        warnings.warn("from the fit", category, stacklevel=1)
        return real_fit(self, *arguments)

    monkeypatch.setattr(RidgeClassifier, "fit", fit)
    with pytest.warns(category, match="from the fit"):
        (record,) = together([RidgeClassifier()], X, LABELS)
    assert record.n_fits == (3 if category is UserWarning else 1)


def test_wide_data_keeps_its_shortcut_when_training_rows_are_predicted():
    features = np.random.default_rng(0).normal(size=(60, 3000))
    fast, real = (
        evaluate({"m": Ridge()}, features, VALUES, cv=5, shortcuts=flag)
        for flag in (True, False)
    )
    assert fast["m"].n_fits == 1
    np.testing.assert_allclose(
        fast["m"].training_sample.responses["predict"],
        real["m"].training_sample.responses["predict"],
    )
