"""Whatever a shortcut vouches for is what a real fit gives, with no warning."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import is_classifier
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
)
from sklearn.model_selection import LeaveOneOut
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_evalkit import ErrorEstimator
from sklearn_evalkit._fit.shortcuts._propose import FAMILIES

from .refit import check, make_pairs

PRIORS = "priors"
RIDGE = {"alpha": [1.0, 1e-4, 300], "fit_intercept": [True, True, False]}
NEIGHBORS = {
    "n_neighbors": [1, 2, 5, 8],
    "weights": ["uniform", "uniform", "distance"],
    "p": [2, 2, 1],
    "algorithm": ["auto", "brute", "ball_tree"],
}
OPTIONS = {
    Ridge: {**RIDGE, "solver": ["auto", "svd"]},
    RidgeClassifier: RIDGE,
    LinearRegression: {"fit_intercept": [True, True, False]},
    KernelRidge: {
        "alpha": [1.0, 1e-2],
        "kernel": ["linear", "rbf", "poly", "laplacian", "cosine"],
        "gamma": [None, 0.3],
    },
    LinearDiscriminantAnalysis: {"priors": [None, None, PRIORS]},
    GaussianNB: {"priors": [None, PRIORS], "var_smoothing": [1e-9, 1e-9, 0.1, 0]},
    MultinomialNB: {
        "alpha": [1.0, 1e-3],
        "fit_prior": [True, False],
        "class_prior": [None, None, PRIORS],
    },
    LogisticRegression: {
        "C": [1.0, 1.0, 1e-3, 30, 1e4, np.inf],
        "tol": [1e-4, 1e-4, 1e-2, 1e-7],
        "max_iter": [100, 100, 12],
        "fit_intercept": [True, True, False],
        "class_weight": [None, None, "balanced", {4: 9.0}],
    },
    KNeighborsClassifier: NEIGHBORS,
    KNeighborsRegressor: NEIGHBORS,
}
DESIGNS = ["loo", "kfold", "bootstrap", "subsample"]
HAZARDS = [
    "wide",
    "rare class",
    "collinear means",
    "separable",
    "ties",
    "duplicate rows",
    "duplicate column",
    "nearly duplicate column",
    "constant column",
    "one odd value",
    "label column",
    "outlier",
    "scales",
    "offset",
]


def make_case(kind, hazards, rng):
    """Return an estimator of this type with random options, and awkward data."""

    def pick(*values):
        return values[rng.integers(len(values))]

    n, n_classes = pick(24, 45), pick(2, 3, 4)
    n_features = n + 5 if "wide" in hazards else pick(1, 3, 6)
    codes = rng.permutation(n) % n_classes
    if "rare class" in hazards:
        codes[codes == 0] = 1
        codes[: pick(1, 2)] = 0
    X = rng.normal(size=(n, n_features)) + rng.normal(size=(4, n_features))[codes]
    if "collinear means" in hazards:
        for code in range(n_classes):
            X[codes == code] += code - X[codes == code].mean(axis=0) * pick(1, 1 - 1e-4)
    if "separable" in hazards:
        X[:, -1] += 20 * codes
    target = X[:, 0] + rng.normal(size=n) + pick(0, 1e4)
    if kind is MultinomialNB:
        X = np.abs(X)
    if "ties" in hazards:
        X, target = np.round(X) * pick(1, 0.1), np.round(target)
    if "duplicate rows" in hazards:
        X[-8:] = X[:8]
    extra = {
        "duplicate column": X[:, 0] * pick(1, 3),
        "nearly duplicate column": X[:, 0]
        + rng.random(n) * 10.0 ** -rng.integers(2, 9),
        "constant column": np.full(n, pick(0, 1, 0.1)),
        "one odd value": pick(0, 2, 0.3) + (np.arange(n) == 3),
        "label column": codes * pick(1, 0.1),
    }
    X = np.column_stack([X, *(extra[name] for name in hazards if name in extra)])
    if "outlier" in hazards:
        X[5, 0] = pick(1e3, 1e6, 1e9)
    if "scales" in hazards:
        X *= 10.0 ** rng.integers(-5, 6, size=X.shape[1])
    if "offset" in hazards:
        X += pick(1e3, 1e6, 1e9, 1e13)

    options = {name: pick(*values) for name, values in OPTIONS[kind].items()}
    priors = rng.dirichlet(np.full(n_classes, 5))
    estimator = kind(**{k: priors if v == PRIORS else v for k, v in options.items()})
    has_intercept = options.get("fit_intercept", True)
    family = FAMILIES[kind]
    takes_scaler = family.takes_table or (family.takes_scaler and has_intercept)
    if takes_scaler and pick(True, False):
        estimator = make_pipeline(StandardScaler(), estimator)
    y = np.array([7, 4, 0, -1])[codes] if is_classifier(estimator) else target
    return estimator, X, y


@pytest.mark.parametrize("kind", FAMILIES)
@given(
    hazards=st.lists(st.sampled_from(HAZARDS), max_size=3, unique=True),
    design=st.sampled_from(DESIGNS),
    all_rows=st.booleans(),
    only_predict=st.booleans(),
    seed=st.integers(0, 2**32 - 1),
)
def test_shortcut_equals_refitting(kind, hazards, design, all_rows, only_predict, seed):
    rng = np.random.default_rng(seed)
    estimator, X, y = make_case(kind, hazards, rng)
    pairs = make_pairs(design, len(y), rng)
    responses = ("predict",) if only_predict else None
    check(estimator, X, y, pairs, responses=responses, all_rows=all_rows)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("kind", FAMILIES)
def test_ordinary_data_needs_no_refit(kind, design):
    rng = np.random.default_rng(0)
    X = rng.gamma(3, size=(90, 4))
    y = X[:, 0] + rng.normal(size=90)
    if is_classifier(kind()):
        y = np.digitize(y, [2, 4])
    if kind is LogisticRegression:
        X = (X - 3) / 2
    applies = kind is not KernelRidge or design != "bootstrap"
    assert check(kind(), X, y, make_pairs(design, 90, rng)) == applies


def both_ways(estimator, X, y, **options):
    return [
        ErrorEstimator(estimator, shortcuts=on, random_state=0, **options).fit(X, y)
        for on in (True, False)
    ]


@pytest.mark.parametrize("model", [GaussianNB(), MultinomialNB(), RidgeClassifier()])
def test_tied_scores_rank_as_they_do_after_a_real_fit(model):
    for seed in range(20, 35):
        X, y = np.random.default_rng(seed).integers(2, size=(20, 5)), np.arange(20) % 2
        fast, slow = both_ways(model, X, y, scoring="roc_auc", cv=5, interval=None)
        assert fast.result_.split_scores == pytest.approx(slow.result_.split_scores)


@pytest.mark.parametrize("model", [GaussianNB(), KNeighborsClassifier()])
def test_the_auc_of_ordinary_data_needs_no_refits(model):
    X, y = load_breast_cancer(return_X_y=True)
    fast, slow = both_ways(model, X, y, scoring="roc_auc", cv=10)
    assert fast.record_.n_fits == 1
    assert fast.result_.split_scores == pytest.approx(slow.result_.split_scores)


@pytest.mark.parametrize("cv", [5, LeaveOneOut()])
@pytest.mark.parametrize("model", [Ridge(), KernelRidge(kernel="rbf", gamma=20)])
def test_predictions_far_below_a_target_keep_their_digits(model, cv):
    X = np.random.default_rng(0).normal(size=(60, 3))
    y = np.where(np.arange(60) == 30, 1e15, X @ [1, 2, 3])
    (fast,), (slow,) = (
        fitted.record_.responses.values()
        for fitted in both_ways(model, X, y, cv=cv, interval=None)
    )
    assert fast == pytest.approx(slow, rel=1e-5, abs=0)
