"""What a shortcut hands back, beside the nearest case that it answers."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_evalkit._fit.shortcuts import agree
from sklearn_evalkit._fit.shortcuts._lbfgs import minimize

from .refit import check, same_as_refitting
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
