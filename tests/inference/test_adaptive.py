"""The adaptive t against the manual's formula, written as plain loops."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit import ErrorEstimator, PairedModelTest, stats
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.simulation import GaussianClasses


def by_the_manual(losses, folds, labels=()):
    (R, n), K = losses.shape, folds.max() + 1
    V0 = losses.var() / (n - 1)
    if R == 1:
        return 2.25 * V0
    c = 1 / ((R - 1) * n**2)

    def by_fold(u, v):
        pairs = [(r, folds[r] == k) for r in range(R) for k in range(K)]
        return c * sum(u[r, rows].sum() * v[r, rows].sum() for r, rows in pairs)

    e = losses - losses.mean(axis=0)
    a = losses - e - losses.mean()
    D, F, C = c * np.sum(e**2), by_fold(e, e), by_fold(e, a)
    T = (K - 1) * (F - D) - 2 * K * C
    coupling = min(0.6 * (T / np.sqrt((K - 1) * D * V0) - 0.6), 1.25 * T / V0)
    shift = 0
    for predicted in labels:
        q = predicted[..., None] == np.unique(predicted)
        q = q - q.mean(axis=0)
        p = q @ np.linalg.lstsq(q.reshape(R * n, -1), e.ravel(), rcond=1e-9)[0]
        Dp, Fp = c * np.sum(p**2), by_fold(p, p)
        shift += ((K - 1) ** 2 * (Fp - Dp) + (K - 1) * Dp) / V0
    excess = max(coupling, 0) + max(shift, 0) * (1.5 if len(labels) == 1 else 1)
    return V0 * (1 + 2 / min(R, 10) + min(excess, 7))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(1, 12),
    st.integers(2, 6),
    st.integers(2, 7),
    st.floats(0, 2),
    st.integers(0, 999),
)
def test_the_variance_is_the_manuals(n_repeats, n_folds, n_classes, pull, seed):
    rng, n_rows = np.random.default_rng(seed), 41
    folds = np.array([rng.permutation(n_rows) % n_folds for _ in range(n_repeats)])
    of_fold = np.take_along_axis(rng.normal(size=(n_repeats, n_folds)), folds, axis=1)
    scores = rng.normal(size=(2, n_repeats, n_rows)) + pull * of_fold
    labels = np.digitize(scores, np.linspace(-2, 2, n_classes + 1)[1:-1])
    losses = rng.normal(size=n_rows) + 0.3 * labels[0] - 0.1 * labels[1]
    for given_labels in (None, labels):
        found = stats.adaptive_ttest(losses, folds, labels=given_labels)
        expected = by_the_manual(losses, folds, () if given_labels is None else labels)
        assert found.details["standard_error"] ** 2 == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("priors", [[0.2, 0.8], [0.1, 0.7, 0.2]])
def test_the_defaults_are_the_formula_on_the_stored_predictions(priors):
    X, y = GaussianClasses(distance=1, prevalence=0.3)(60, 0)
    y[X[:, 0] > 0.7] = len(priors) - 1
    cv = RepeatedKFold(n_splits=5, n_repeats=4, random_state=0)
    models = LinearDiscriminantAnalysis(priors=priors), KNeighborsClassifier(3)
    folds, labels = np.zeros((4, 60), int), np.zeros((2, 4, 60))
    for number, (train, test) in enumerate(cv.split(X)):
        folds[number // 5, test] = number % 5
        for side, model in zip(labels, models, strict=True):
            side[number // 5, test] = model.fit(X[train], y[train]).predict(X[test])
    errors = (labels != y).astype(float)
    losses = np.subtract(*errors)
    result = PairedModelTest(*models, cv=cv, scoring="error").fit(X, y).result_
    variance = by_the_manual(losses, folds, labels)
    assert variance > 1.01 * by_the_manual(losses, folds)
    assert result.statistic == pytest.approx(losses.mean() / np.sqrt(variance))

    alone = ErrorEstimator(models[0], cv=cv).fit(X, y).result_
    variance = by_the_manual(errors[0], folds, labels[:1])
    assert variance > 1.01 * by_the_manual(errors[0], folds)
    assert alone.standard_error == pytest.approx(np.sqrt(variance))


def test_the_names_of_the_classes_do_not_matter():
    rng = np.random.default_rng(0)
    labels, folds = rng.integers(4, size=(2, 3, 40)), rng.integers(4, size=(3, 40))
    losses = rng.normal(size=40) + (labels[0] == 2)
    plain, named = (
        stats.adaptive_ttest(losses, folds, labels=each).pvalue
        for each in (labels, np.array(["d", "a", "c", "b"])[labels])
    )
    assert plain == pytest.approx(named)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(np.zeros((2, 5)), r"in the shape \(2, 6\)"), (np.full((2, 6), 0.3), "fractions")],
)
def test_labels_of_another_shape_or_kind_are_refused(labels, cause):
    with pytest.raises(ValueError, match=cause):
        stats.adaptive_ttest([0, 1, 0, 1, 1, 0], [0, 1] * 3, labels=labels)


@pytest.mark.parametrize(("distance", "is_guessing"), [(0, True), (1.5, False)])
def test_guessing_is_told_among_several_classes(distance, is_guessing):
    rng = np.random.default_rng(1)
    y = rng.integers(3, size=300)
    X = rng.normal(size=(300, 3)) + distance * np.eye(3)[y]
    scoring = make_scorer(f1_score, labels=[0], average="macro")
    estimator = ErrorEstimator(LinearDiscriminantAnalysis(), scoring=scoring)
    with warnings.catch_warnings(action="ignore", category=ReliabilityWarning):
        notes = estimator.set_params(random_state=0).fit(X, y).result_.notes
    assert any("better than guessing" in note for note in notes) == is_guessing


@pytest.mark.parametrize("prior", [0.7, 0.8])
def test_one_run_of_folds_allows_for_the_threshold_as_the_manual_says(prior):
    X, y = GaussianClasses(distance=1, prevalence=0.3)(200, 0)
    models = [LinearDiscriminantAnalysis(priors=[1 - p, p]) for p in (prior, 0.85)]
    labels = np.array([cross_val_predict(m, X, y, cv=KFold(5)) for m in models])
    losses = np.subtract(*(labels != y).astype(float))
    shift = 0
    for own in labels:
        # Of a 0-1 loss, a positive label costs 1 in class 0 and gains 1 in class 1.
        counts = [np.bincount(own[y == c], minlength=2) + 0.5 for c in (0, 1)]
        b = np.average([1, -1], weights=np.sqrt(np.prod(counts, axis=1)))
        centred = own - np.where(y, own[y == 1].mean(), own[y == 0].mean())
        q = np.sum(centred.reshape(5, -1).sum(axis=1) ** 2) / np.sum(centred**2)
        movable = min(own.mean() * (1 - own.mean()), np.mean(own != y))
        shift += b**2 * movable / losses.var() * (3 + max(0, 5 * q - 4))
    assert shift > 0.5
    variance = (1.75 + min(shift, 7)) * losses.var() / 199
    result = PairedModelTest(*models, cv=KFold(5), scoring="error").fit(X, y).result_
    assert result.statistic == pytest.approx(losses.mean() / np.sqrt(variance))


@pytest.mark.parametrize("cv", [None, 5])
def test_a_guessing_model_is_cautioned_where_its_score_follows_its_guesses(cv):
    X, y = GaussianClasses(distance=0)(200, 0)
    estimator = ErrorEstimator(LinearDiscriminantAnalysis(), cv=cv, random_state=0)
    with pytest.warns(ReliabilityWarning, match="little better than guessing"):
        estimator.set_params(scoring="f1").fit(X, y)
    assert not estimator.set_params(scoring="ber").fit(X, y).result_.notes


def test_a_learner_that_hardly_moves_pays_only_the_allowance():
    rng = np.random.default_rng(0)
    for _ in range(20):
        losses = rng.normal(size=500) + 1e-4 * rng.normal(size=(2, 500))
        folds = [rng.permutation(500) % 10 for _ in range(2)]
        error = stats.adaptive_ttest(losses, folds).details["standard_error"]
        assert error**2 == pytest.approx(2 * losses.var() / 499, rel=0.01)


def test_the_log_loss_of_a_good_classifier_is_no_heavy_tail_unless_rows_are_few():
    X, y = load_breast_cancer(return_X_y=True)
    model = LinearDiscriminantAnalysis()
    estimator = ErrorEstimator(model, scoring="log_loss", random_state=0)
    assert not estimator.fit(X[:, :3], y).result_.notes
    with pytest.warns(ReliabilityWarning, match="A few rows carry"):
        estimator.fit(*GaussianClasses(n_features=3, distance=4)(60, 0))


def test_leaving_one_out_of_a_tree_gives_no_interval():
    X, y = GaussianClasses()(30, 0)
    estimator = ErrorEstimator(DecisionTreeClassifier(max_depth=1), method="loo")
    with pytest.warns(ReliabilityWarning, match="hardly changes a decision tree"):
        estimator.fit(X, y)
    assert estimator.result_.confidence_interval is None
