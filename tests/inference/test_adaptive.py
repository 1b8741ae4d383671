"""The adaptive t against the manual's formula, written as plain loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import expon
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import LassoCV, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_evalkit import (
    EarlyStopping,
    ErrorEstimator,
    PairedModelTest,
    evaluate,
    record_predictions,
    stats,
)
from sklearn_evalkit._fit._nested import tunes_itself
from sklearn_evalkit._uncertainty import HeldOutScore
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.simulation import GaussianClasses
from sklearn_evalkit.stats._cv_variance import cv_variance
from sklearn_evalkit.stats._label_effects import class_share_effect


def by_the_manual(losses, folds, labels=(), training=None):
    """`training` has each split's loss on every row, for data of at most 500 rows."""
    (R, n), K = losses.shape, folds.max() + 1
    V0, row_means = losses.var() / (n - 1), losses.mean(axis=0)
    splits = [(r, folds[r] == k) for r in range(R) for k in range(K)]
    e, a = losses - row_means, row_means - losses.mean()
    B = T = U = 0
    if R > 1:
        c = 1 / ((R - 1) * n**2)

        def by_fold(u, v):
            return c * sum(u[r, rows].sum() * v[r, rows].sum() for r, rows in splits)

        D, F, C = c * np.sum(e**2), by_fold(e, e), by_fold(e, np.tile(a, (R, 1)))
        U = (K - 1) * D
        T = max((K - 1) * (F - D) - 2 * K * C - 2 * np.sqrt(U * V0 / (R - 1)), 0)
        for predicted in labels:
            q = predicted[..., None] == np.unique(predicted)
            q = q - q.mean(axis=0)
            p = q @ np.linalg.lstsq(q.reshape(R * n, -1), e.ravel(), rcond=1e-9)[0]
            Dp, Fp = c * np.sum(p**2), by_fold(p, p)
            B += (K - 1) ** 2 * (Fp - Dp) + (K - 1) * Dp
    direct, unseen = max(B, 0), 1.25 * V0 / R
    if training is not None:
        own = np.where([~rows for _, rows in splits], training, np.nan)[:30]
        moves, terms = own - np.nanmean(own, axis=0), []
        for move in moves:
            trained = ~np.isnan(move)
            m, G, H = trained.sum(), move[trained].mean(), a[trained].mean()
            N = np.sum(move[trained] ** 2) / m**2
            terms.append(m / (n - m) * np.array([G**2 - N, 2 * G * H, N]))
        alone, with_hardness, N = np.mean(terms, axis=0)
        direct, unseen = max(alone, alone + with_hardness, direct / 2), 0
        if R == 1:
            U = N + np.var(row_means - np.nanmean(own, axis=0)) / n
    df = np.clip(K * (R - 1), 2, 50)
    allowance = np.sqrt(U * (U + V0) / df) + unseen
    return row_means.var() / (n - 1) + (1 + 1 / R) * direct + T + allowance


def refit(model, X, y, cv):
    """Each row's fold in each repeat, and each fit's predictions of all rows."""
    splits = list(cv.split(X, y))
    n_folds = cv.cvargs["n_splits"]
    folds = np.zeros((cv.n_repeats, len(y)), int)
    for number, (_, test) in enumerate(splits):
        folds[number // n_folds, test] = number % n_folds
    predicted = np.array([model.fit(X[t], y[t]).predict(X) for t, _ in splits])
    owner = folds + n_folds * np.arange(cv.n_repeats)[:, None]
    return folds, predicted, np.take_along_axis(predicted, owner, axis=0)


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


def test_the_defaults_are_the_formula_on_the_stored_predictions():
    X, y = GaussianClasses(distance=1, prevalence=0.3)(60, 0)
    y[X[:, 0] > 0.7] = 2
    cv = RepeatedKFold(n_splits=5, n_repeats=7, random_state=0)
    models = LinearDiscriminantAnalysis(priors=[0.1, 0.7, 0.2]), KNeighborsClassifier(3)
    (folds, _), predicted, labels = zip(
        *(refit(m, X, y, cv) for m in models), strict=True
    )
    errors, training = (1.0 * (np.array(own) != y) for own in (labels, predicted))
    result = PairedModelTest(*models, cv=cv, scoring="error").fit(X, y).result_
    losses = np.subtract(*errors)
    variance = by_the_manual(losses, folds, labels, np.subtract(*training))
    assert result.statistic == pytest.approx(losses.mean() / np.sqrt(variance))

    alone = ErrorEstimator(models[0], cv=cv).fit(X, y).result_
    variance = by_the_manual(errors[0], folds, labels[:1], training[0])
    assert alone.standard_error == pytest.approx(np.sqrt(variance))


@pytest.mark.parametrize("n_repeats", [1, 3])
def test_a_regression_gets_the_formula_with_its_training_losses(n_repeats):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(92, 3))
    y = np.exp(X[:, 0] + rng.normal(size=92))
    cv = RepeatedKFold(n_splits=4, n_repeats=n_repeats, random_state=0)
    folds, predicted, held_out = refit(Ridge(), X, y, cv)
    variance = by_the_manual(abs(held_out - y), folds, training=abs(predicted - y))
    result = evaluate(Ridge(), X, y, cv=cv).estimate("mae")
    assert result.standard_error == pytest.approx(np.sqrt(variance))


def test_the_direct_effect_of_a_fitted_mean_is_that_of_theory():
    # The MAE of the mean of exponential values: a training row moves the mean by its
    # deviation over n, and the MAE follows with a slope of 2 F(mean) - 1.
    y = expon.ppf((np.random.default_rng(0).permutation(4000) + 0.5) / 4000)
    influence = abs(y - 1) + (1 - 2 / np.e) * (y - 1)
    added = (influence.var() - abs(y - 1).var()) / 4000
    cv, found = RepeatedKFold(n_splits=10, n_repeats=3), []
    for seed in range(8):
        cv.random_state = seed
        record = record_predictions(DummyRegressor(), y[:, None], y, cv=cv)
        parts = HeldOutScore.of(record, *record.bind("mae")).contributions
        found.append(parts.training_effect.direct)
    assert np.mean(found) == pytest.approx(added, rel=0.3)


def test_a_ratio_metric_reads_the_training_sample_like_its_row_values():
    X, y = GaussianClasses(distance=1)(80, 0)
    model = LinearDiscriminantAnalysis(priors=[0.2, 0.8])
    runs = evaluate(model, X, y, cv="3x5", random_state=0)
    own = make_scorer(lambda y_true, y_pred: np.mean(y_true == y_pred))
    expected = runs.estimate("accuracy").standard_error
    assert runs.estimate(own).standard_error == pytest.approx(expected)


def test_the_class_shares_move_a_weak_models_f1_as_refitting_shows():
    # Across data sets, the part of F1 that follows the class share by regression.
    scores, shares, effects = [], [], []
    for seed in range(150):
        X, y = GaussianClasses(distance=0.8)(400, seed)
        labels = 1 * (0.8 * X.sum(axis=1) / np.sqrt(5) > -logit(y.mean()))
        total = labels.mean() + y.mean()
        f1 = 2 * np.mean(labels * y) / total
        values = (2 * labels * y - f1 * (labels + y)) / total
        of_fixed_model = (values[y == 1].mean() - values[y == 0].mean()) ** 2 * y.var()
        folds = np.argsort(np.argsort(y)) % 5
        effect = class_share_effect(
            values, np.full(400, 1 / 400), np.arange(400), folds, [labels], y, 1
        )
        effects.append(effect + of_fixed_model / 400)
        scores.append(f1)
        shares.append(y.mean())
    explained = np.cov(scores, shares)[0, 1] ** 2 / np.var(shares)
    assert np.median(effects) == pytest.approx(explained, rel=0.25)


def test_the_interval_of_f1_on_pure_noise_covers_without_a_warning():
    n_covered = 0
    for seed in range(30):
        X, y = GaussianClasses(n_features=4, distance=0)(150, seed)
        estimator = ErrorEstimator(
            LinearDiscriminantAnalysis(), scoring="f1", cv="3x10"
        )
        low, high = (
            estimator.set_params(random_state=0).fit(X, y).result_.confidence_interval
        )
        n_covered += low <= 0.477 <= high
    assert n_covered >= 28


@pytest.mark.parametrize("is_sorted", [True, False])
def test_unshuffled_folds_of_sorted_rows_are_the_units(is_sorted):
    rng = np.random.default_rng(0)
    size = rng.exponential(size=1000)
    size = np.sort(size) if is_sorted else size
    price = size + 0.1 * rng.normal(size=1000)
    tree = DecisionTreeRegressor(max_depth=4, random_state=0)
    estimator = ErrorEstimator(tree, scoring="mae", cv=5)
    if not is_sorted:
        assert not estimator.fit(size[:, None], price).result_.notes
        return
    with pytest.warns(ReliabilityWarning, match="order of the rows.*cv=None"):
        result = estimator.fit(size[:, None], price).result_
    assert result.interval_method == "t over folds"
    corrected = np.std(result.split_scores, ddof=1) * np.sqrt(1 / 5 + 1 / 4)
    assert result.standard_error >= corrected * (1 - 1e-9)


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
    variance = (2.25 + shift) * losses.var() / 199
    folds = np.arange(200) // 40
    found = cv_variance(
        (losses - losses.mean()) / 200,
        np.arange(200),
        folds,
        5,
        labels=list(labels),
        truth=y,
    )
    assert found[1] == pytest.approx(variance)


def test_a_learner_that_hardly_moves_pays_only_the_allowance():
    rng = np.random.default_rng(0)
    for _ in range(20):
        losses = rng.normal(size=500) + 1e-4 * rng.normal(size=(2, 500))
        folds = [rng.permutation(500) % 10 for _ in range(2)]
        error = stats.adaptive_ttest(losses, folds).details["standard_error"]
        assert error**2 == pytest.approx(1.625 * losses.var() / 499, rel=0.01)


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


@pytest.mark.parametrize(
    ("model", "n_rows", "expected"),
    [
        (GridSearchCV(Ridge(), {"alpha": [1]}), 100, True),
        (make_pipeline(TargetEncoder(), Ridge()), 100, False),
        (make_pipeline(TargetEncoder(), LassoCV()), 100, True),
        (HistGradientBoostingRegressor(), 10_000, False),
        (HistGradientBoostingRegressor(), 10_001, True),
        (GradientBoostingRegressor(), 100, False),
        (GradientBoostingRegressor(n_iter_no_change=3), 100, True),
        (EarlyStopping(HistGradientBoostingRegressor()), 100, True),
    ],
)
def test_models_that_tune_themselves_are_recognised(model, n_rows, expected):
    assert tunes_itself(model, n_rows) == expected


def test_a_search_that_memorises_in_some_folds_keeps_a_usable_interval():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 5)), rng.permutation(100) % 2
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 25]}, cv=2)
    found = evaluate(search, X, y, cv=5).estimate("error")
    # Independent rows would give a standard error of 0.05.
    assert 0.05 < found.standard_error < 0.1


def test_fits_that_are_lucky_as_a_whole_add_their_variance_on_large_data():
    n, rng = 5000, np.random.default_rng(0)
    covered = []
    for _ in range(200):
        folds = np.concatenate([rng.permutation(n) % 5, 5 + rng.permutation(n) % 5])
        # The ten fits' luck adds twice the variance of the rows to the mean.
        luck = rng.normal(0, np.sqrt(20 / n), 10)
        losses = np.tile(rng.normal(size=n), 2) + luck[folds]
        deviations = (losses - losses.mean()) / (2 * n)
        _, variance = cv_variance(deviations, np.tile(np.arange(n), 2), folds, 5)
        covered.append(abs(losses.mean()) < 1.96 * np.sqrt(variance))
    assert np.mean(covered) >= 0.95
