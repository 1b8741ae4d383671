"""What is declined, what is shared, and the paths that only larger data take."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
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
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from sklearn_evalkit import record_predictions
from sklearn_evalkit._fit.shortcuts import _moments, _neighbors, _ordering, _problem
from sklearn_evalkit._fit.shortcuts._propose import FAMILIES

from .refit import check, make_pairs, run

rng = np.random.default_rng(0)
X = rng.gamma(3, size=(60, 4))
VALUES = X[:, 0] + rng.normal(size=60)
LABELS = np.digitize(VALUES, [2, 4])
FOLDS = make_pairs("kfold", 60, rng)
LOO = make_pairs("loo", 60, rng)
RESAMPLES = make_pairs("bootstrap", 60, rng)


def target(estimator):
    return LABELS if is_classifier(estimator) else VALUES


class Subclass(Ridge):
    pass


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (Subclass(), "no shortcut for Subclass"),
        (Ridge(positive=True), "this positive"),
        (Ridge(solver="sag"), "this solver"),
        (Ridge(alpha=0), "this alpha"),
        (Ridge(alpha=np.ones(1)), "this alpha"),
        (RidgeClassifier(class_weight="balanced"), "this class_weight"),
        (LinearDiscriminantAnalysis(tol=0.1), "this tol"),
        (GaussianNB(priors=[0.5, 0.5, 0.5]), "this priors"),
        (GaussianNB(priors="equal"), "this priors"),
        (GaussianNB(priors=[0.5, 0.5]), "one value for each class"),
        (KNeighborsRegressor(p=3), "this p"),
        (KNeighborsRegressor(50), "fewer rows than n_neighbors"),
        (KernelRidge(kernel="sigmoid"), "this kernel"),
        (make_pipeline(MinMaxScaler(), Ridge()), "after MinMaxScaler"),
        (make_pipeline(StandardScaler(), KernelRidge()), "after StandardScaler"),
        (make_pipeline(StandardScaler(with_std=False), Ridge()), "this with_std"),
        (make_pipeline(StandardScaler(), Ridge(fit_intercept=False)), "no intercept"),
    ],
)
def test_declines_an_estimator_and_says_why(estimator, reason):
    assert reason in run(estimator, X, target(estimator), FOLDS)


@pytest.mark.parametrize(
    ("estimator", "features", "y", "reason"),
    [
        (Ridge(), X.astype(np.float32), VALUES, "X has type float32"),
        (Ridge(), X, VALUES.astype(np.float32), "y has type float32"),
        (Ridge(), np.where(X > 8, np.nan, X), VALUES, "missing"),
        (Ridge(), sparse.csr_array(X), VALUES, "sparse"),
        (Ridge(), ["a text"] * 60, VALUES, "not a table of numbers"),
        (Ridge(), X, X, "not a single column"),
        (LinearRegression(), np.tile(X, 100), VALUES, "refitting is cheaper"),
        (GaussianNB(), X, np.arange(60), "too many classes"),
        (KernelRidge(kernel="poly"), X * 1e4, VALUES, "rounding error"),
        (MultinomialNB(), -X, LABELS, "negative"),
    ],
)
def test_declines_data_and_says_why(estimator, features, y, reason):
    assert reason in run(estimator, features, y, FOLDS)


def test_declines_a_response_that_the_model_lacks():
    reason = run(RidgeClassifier(), X, LABELS, FOLDS, responses=("predict_proba",))
    assert reason == "RidgeClassifier has no predict_proba"


@pytest.mark.parametrize("kind", [KNeighborsRegressor, KernelRidge])
def test_declines_where_refitting_is_cheaper(kind):
    features = np.random.default_rng(0).normal(size=(3000, 2))
    rows = np.arange(3000)
    pairs = [(rows[i::100], np.delete(rows, rows[i::100])) for i in range(20)]
    assert "refitting is cheaper" in run(kind(), features, features[:, 0], pairs)


@pytest.mark.parametrize("pairs", [LOO, FOLDS, RESAMPLES])
@pytest.mark.parametrize("all_rows", [False, True])
def test_sparse_counts(pairs, all_rows):
    counts = sparse.csr_matrix(np.floor(X / 3).astype(int) + np.eye(60, 4, dtype=int))
    assert check(MultinomialNB(), counts, LABELS, pairs, all_rows=all_rows) > 0.7


def test_data_frame_gives_the_same_as_its_array():
    frame = pytest.importorskip("pandas").DataFrame(X, columns=list("abcd"))
    expected = run(Ridge(), X, VALUES, FOLDS).responses["predict"]
    assert (run(Ridge(), frame, VALUES, FOLDS).responses["predict"] == expected).all()


@pytest.mark.parametrize("design", ["loo", "kfold", "bootstrap"])
@pytest.mark.parametrize("kind", FAMILIES)
def test_small_blocks_change_nothing(kind, design, monkeypatch):
    pairs = make_pairs(design, 60, np.random.default_rng(0), n_splits=20)
    arguments = (
        kind(),
        X - 3 if kind is LogisticRegression else X,
        target(kind()),
        pairs,
    )
    expected = run(*arguments)
    for module in (_problem, _moments, _neighbors):
        monkeypatch.setattr(module, "BLOCK_SIZE", 40)
    monkeypatch.setattr(_ordering, "_FEW_PAIRS", 0)
    actual = run(*arguments)
    if isinstance(expected, str):
        assert actual == expected
        return
    assert actual.exact.all()
    for name, values in expected.responses.items():
        np.testing.assert_allclose(actual.responses[name], values, atol=1e-9)


@pytest.mark.parametrize("kind", [Ridge, LinearDiscriminantAnalysis])
def test_many_resamples_of_more_rows_than_fit_in_a_block(kind, monkeypatch):
    monkeypatch.setattr(_moments, "BLOCK_SIZE", 200)
    features, y = np.vstack([X, X + 1, X**1.1]), np.tile(target(kind()), 3)
    pairs = make_pairs("bootstrap", 180, np.random.default_rng(0), n_splits=32)
    assert check(kind(), features, y, pairs, responses=("predict",)) == 1


@pytest.mark.parametrize(
    "peers",
    [
        [KNeighborsClassifier(k) for k in (1, 4, 9, 4)] + [KNeighborsClassifier(p=1)],
        [Ridge(0.1), make_pipeline(StandardScaler(), Ridge(30)), LinearRegression()],
        [Ridge(), Ridge(fit_intercept=False), KNeighborsRegressor()],
        [
            KernelRidge(alpha, kernel="rbf", gamma=g)
            for g in (0.1, 0.3)
            for alpha in (1, 9)
        ],
    ],
)
def test_jobs_that_share_a_cache_get_their_own_answers(peers):
    shared = {"peers": [*peers, Subclass()], "cache": {}}
    for estimator in peers:
        assert check(estimator, X, target(estimator), FOLDS, **shared) == 1


def test_one_ordering_serves_every_k(monkeypatch):
    depths, order = [], _ordering.Search.order
    monkeypatch.setattr(
        _ordering.Search, "order", lambda *args: depths.append(args[2]) or order(*args)
    )
    peers, cache = [KNeighborsRegressor(k) for k in range(1, 9)], {}
    for estimator in peers:
        assert run(
            estimator, X, VALUES, RESAMPLES, peers=peers, cache=cache
        ).exact.all()
    assert len(depths) == 1


def test_neighbors_are_found_when_a_whole_cluster_is_left_out():
    clusters = np.arange(60) // 15
    pairs = [
        (np.flatnonzero(clusters != c), np.flatnonzero(clusters == c)) for c in range(4)
    ]
    assert check(KNeighborsRegressor(), X + 100 * clusters[:, None], VALUES, pairs) == 1


def test_tied_neighbors_matter_only_if_they_can_change_the_response():
    # Row 0 has two near neighbours of class 0, then one of each class, tied.
    line, y = (
        np.array([[0.0], [1], [2], [3], [-3], [7], [12]]),
        np.array([0, 0, 0, 0, 1, 1, 1]),
    )
    pairs = [(np.delete(np.arange(7), i), np.array([i])) for i in (0, 5, 6)]
    model = KNeighborsClassifier(3)
    assert run(model, line, y, pairs, responses=("predict",)).exact.all()
    proposal = run(model, line, y, pairs, responses=("predict_proba",))
    assert proposal.exact.tolist() == [False, True, True]
    assert "equally distant" in proposal.reason


@pytest.mark.parametrize("pairs", [LOO, FOLDS])
@pytest.mark.parametrize(
    ("estimator", "features"),
    [
        (
            LinearDiscriminantAnalysis(),
            np.column_stack([X, np.eye(3)[np.arange(60) % 3]]),
        ),
        (LinearDiscriminantAnalysis(), np.column_stack([X, np.zeros(60)])),
        (make_pipeline(StandardScaler(), LinearRegression()), np.c_[X, np.ones(60)]),
        (GaussianNB(), X + 1e6),
        (Ridge(), np.tile(X, 100)),
    ],
)
def test_common_awkward_data_is_not_handed_back(estimator, features, pairs):
    assert check(estimator, features, target(estimator), pairs) == 1


@pytest.mark.parametrize(
    "kind", [GaussianNB, LinearDiscriminantAnalysis, MultinomialNB]
)
def test_extreme_probabilities_score_as_real_ones_do(kind):
    features, y = load_breast_cancer(return_X_y=True)
    pairs = make_pairs("kfold", len(y), np.random.default_rng(0))
    actual = run(kind(), features, y, pairs).responses["predict_proba"][:, 1]
    expected = np.concatenate(
        [
            kind().fit(features[a], y[a]).predict_proba(features[b])[:, 1]
            for a, b in pairs
        ]
    )
    truth = np.concatenate([y[test] for _, test in pairs])
    for metric in (roc_auc_score, log_loss):
        assert metric(truth, actual) == pytest.approx(metric(truth, expected), rel=1e-6)


def test_neighbors_need_no_full_distance_matrix():
    features = np.random.default_rng(0).normal(size=(10_000, 2))
    pairs = make_pairs("bootstrap", 10_000, np.random.default_rng(0))
    tracemalloc.start()
    proposal = run(KNeighborsRegressor(), features, features[:, 0], pairs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert proposal.exact.all()
    assert peak < 8 * 10_000**2 / 20


@pytest.mark.parametrize("case", ["plain", "ties", "outlier", "far clusters", "equal"])
def test_screening_finds_the_nearest_rows(case):
    features = np.random.default_rng(0).normal(size=(500, 7))
    if case == "ties":
        features = np.round(features)
    elif case == "outlier":
        features[0] *= 1e25
    elif case == "far clusters":
        features[::2] += 1e5
    elif case == "equal":
        features[:] = 1
    model = KNeighborsRegressor(algorithm="kd_tree")
    problem = SimpleNamespace(X=features, y=np.zeros(500))
    rows = np.arange(500)
    ordering = _ordering.Search(model, problem, rows, 5).order(rows, 8)
    expected = np.sort(cdist(features, features), axis=0)[:8]
    np.testing.assert_allclose(ordering.distances, expected, rtol=1e-12)
    places, queries = np.nonzero(ordering.neighbors < 500)
    gaps = features[ordering.neighbors[places, queries]] - features[queries]
    np.testing.assert_allclose(np.linalg.norm(gaps, axis=1), expected[places, queries])


@pytest.mark.parametrize("kind", FAMILIES)
def test_the_engine_takes_the_shortcut(kind):
    y = np.array(["low", "mid", "top"])[LABELS] if is_classifier(kind()) else VALUES
    fast = record_predictions(kind(), X, y, cv=4)
    slow = record_predictions(kind(), X, y, cv=4, shortcuts=False)
    assert (fast.path, fast.n_fits) == (FAMILIES[kind].name, 1)
    assert (slow.path, slow.n_fits) == ("refit", 4)
    np.testing.assert_allclose(fast.score("error"), slow.score("error"))


def test_endless_ties_are_handed_back():
    features = np.zeros((600, 1))
    pairs = make_pairs("loo", 600, np.random.default_rng(0))
    reason = run(KNeighborsRegressor(1), features, np.zeros(600), pairs)
    assert "too often tied" in reason


def test_an_eigenvalue_bound_holds_when_the_splits_differ():
    matrices = np.array([np.diag([1, 0.5]), np.diag([1, 1e-4])])
    assert (
        _moments.smallest_eigenvalue(matrices, np.ones((2, 2))) <= [0.5, 1e-4]
    ).all()
