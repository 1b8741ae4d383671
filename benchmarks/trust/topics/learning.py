"""The test against chance, and the intervals and the test of a learning curve."""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek

from ..cell import Cell, covers, rejects, tally
from ..tables import span, table, where

SIZES = np.array([20, 40, 80, 160])


def _rows(rng):
    return rng.normal(size=(60, 5)), rng.permutation(60) < 12, {"scoring": "roc_auc"}


def _values(rng):
    return rng.normal(size=(60, 5)), rng.lognormal(size=60), {"scoring": "mse"}


def _patients(rng, cv=None):
    """Each of 16 has 1 to 15 rows that resemble each other, and one label."""
    groups = np.arange(16).repeat(rng.integers(1, 16, size=16))
    X = 2 * rng.normal(size=(16, 5))[groups] + rng.normal(size=(len(groups), 5))
    y = (rng.permutation(16) < 7)[groups]
    return X, y, {"scoring": "brier", "groups": groups, "cv": cv}


def _sites(rng):
    """Sites differ in features and in prevalence, but nothing predicts within one."""
    groups, level = np.arange(80) // 10, rng.normal(size=8)
    X = level[groups, None] + rng.normal(size=(80, 5))
    y = rng.random(80) < ndtr(level)[groups]
    return X, y, {"scoring": "brier", "groups": groups}


def _means_of_counts(rng):
    """Each target is a mean, weighted by its count, so heavy rows lie near zero."""
    counts = rng.integers(1, 30, 100)
    y = rng.normal(size=100) / np.sqrt(counts)
    return rng.normal(size=(100, 3)), y, {"scoring": "mse", "sample_weight": counts}


def _weights_by_class(rng):
    y = rng.permutation(100) < 30
    weights = rng.lognormal(1.5 * y, 0.5)
    return rng.normal(size=(100, 3)), y, {"scoring": "brier", "sample_weight": weights}


def _weights_by_feature(rng):
    """Survey weights that follow a feature, and say nothing about the target."""
    X = rng.normal(size=(100, 3))
    return X, rng.normal(size=100), {"scoring": "mse", "sample_weight": np.exp(X[:, 0])}


def _larger_when_ill(rng):
    """Of 40 patients, the ill have 6 rows on average and the others 3."""
    ill = rng.permutation(40) < 20
    groups = np.arange(40).repeat(1 + rng.poisson(np.where(ill, 5, 2)))
    return rng.normal(size=(len(groups), 3)), ill[groups], {"groups": groups}


def _skewed_sizes(rng):
    ill = rng.permutation(30) < 12
    groups = np.arange(30).repeat(np.ceil(rng.lognormal(1 + ill / 2, 0.9)).astype(int))
    X = rng.normal(size=(30, 3))[groups] + rng.normal(size=(len(groups), 3))
    return X, ill[groups], {"scoring": "brier", "groups": groups}


def _autoregressive(rng, shape, phi):
    """Stationary series along the last axis but one."""
    noise = rng.normal(size=(*shape[:-2], shape[-2] + 50, shape[-1]))
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], noise, axis=-2)[..., 50:, :]


def _blocks(rng):
    """Each of 10 subjects has four blocks of one label, and drifting features."""
    X = _autoregressive(rng, (10, 40, 5), 0.9).reshape(-1, 5)
    y = np.concatenate([rng.permutation([0, 0, 1, 1]).repeat(10) for _ in range(10)])
    return X, y, {"groups": np.arange(10).repeat(40)}


def _series(rng, phi):
    values = _autoregressive(rng, (150, 4), phi)
    return values[:, 1:], values[:, 0], {"scoring": "mse"}


NULLS = {
    "rows, a rare class, AUC": _rows,
    "rows, skewed values, MSE": _values,
    "patients of unequal size": _patients,
    "patients, GroupKFold": partial(_patients, cv=GroupKFold(4)),
    "labels that vary within sites": _sites,
    "weights that go with the target's spread": _means_of_counts,
    "weights that go with the class": _weights_by_class,
    "weights that go with a feature": _weights_by_feature,
    "more rows for ill patients": _larger_when_ill,
    "more rows for ill patients, skewed": _skewed_sizes,
    "labels in blocks, autocorrelated features": _blocks,
    "unrelated series, autocorrelation 0.3": partial(_series, phi=0.3),
    "unrelated series, autocorrelation 0.8": partial(_series, phi=0.8),
}


def chance(*, null, n_datasets, seed):
    def trial(rng):
        X, y, options = NULLS[null](rng)
        if "sample_weight" in options:  # no shortcut applies, so two folds save time
            options["cv"] = "1x2"
        model = LinearRegression() if y.dtype == float else GaussianNB()
        test = partial(ek.chance_test, model, X, y, n_permutations=19, **options)
        yield "chance", "auto", lambda: rejects(test(random_state=rng).pvalue)

    return tally(trial, n_datasets, seed)


def _regression(rng, n_rows):
    X = rng.normal(size=(n_rows, 5))
    return X, X[:, 0] + rng.normal(size=n_rows)


def _classes(rng, n_rows):
    y = rng.integers(2, size=n_rows)
    return rng.normal(size=(n_rows, 5)) + 0.35 * (2 * y[:, None] - 1), y


def _error_of_lda(rng, n_rows):
    """The exact error of one fit on a stratified sample."""
    y = np.arange(n_rows) % 2
    X = rng.normal(size=(n_rows, 5)) + 0.35 * (2 * y[:, None] - 1)
    model = LinearDiscriminantAnalysis().fit(X, y)
    margins = 0.35 * model.coef_.sum() + model.intercept_ * [-1, 1]
    return ndtr(-margins / np.linalg.norm(model.coef_)).mean()


def curve(*, model, n_datasets, seed):
    """Curves on 200 rows, against the expected loss at each size."""
    estimator, draw = LinearRegression(), _regression
    truths = (1 + 1 / SIZES) * (SIZES - 2) / (SIZES - 7)
    if model == "LDA":
        estimator, draw = LinearDiscriminantAnalysis(), _classes
        rng = np.random.default_rng(seed)
        truths = [np.mean([_error_of_lda(rng, n) for _ in range(500)]) for n in SIZES]

    def trial(rng):
        found = ek.learning_curve(estimator, *draw(rng, 200), random_state=rng)
        for size, *pair in zip(SIZES, found.confidence_intervals, truths, strict=True):
            yield f"{size} rows", "auto interval", partial(covers, *pair)
        gain = truths[-2] - truths[-1]
        yield "last gain", "auto interval", partial(covers, found.gain_interval, gain)

    return tally(trial, n_datasets, seed)


CELLS = [
    *(
        Cell(f"learning/chance-{number}", chance, 400, {"null": null}, label=null)
        for number, null in enumerate(NULLS)
    ),
    *(
        Cell(f"learning/curve-{name}", curve, 300, {"model": model}, label=model)
        for name, model in [("least_squares", "least squares"), ("lda", "LDA")]
    ),
]


def tables(rows):
    rows = where(rows, study="learning")
    points = [*(f"{size} rows" for size in SIZES), "last gain"]
    yield table(
        "Learning curves: coverage, in percent",
        ["Model", *points],
        [
            [
                model,
                *(span(where(rows, model=model, metric=p), "coverage") for p in points),
            ]
            for model in ("least squares", "LDA")
        ],
    )
    yield table(
        "Against chance: Type I error, in percent",
        ["Data", "Type I error"],
        [[null, span(where(rows, null=null), "type_i_error")] for null in NULLS],
    )
