"""Searches: the winner's corrected score, nested CV, and `compare_search`."""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier

from sklearn_evalkit import ForwardCV, ModelSelector, NestedCV, compare_search
from sklearn_evalkit.metrics import get_scorer

from ..cell import Cell, covers, tally
from ..tables import distinct, sizes, table, where

N_SELECTED, N_NESTED, N_COMPARED = 200, 100, 300


def _classes(rng, n_rows, distance=2.0, n_features=5):
    """Two normal classes, whose means differ equally in every feature."""
    y = rng.integers(2, size=n_rows)
    shift = distance / np.sqrt(n_features) * y[:, None]
    return rng.normal(size=(n_rows, n_features)) + shift, y, None


def _lognormal(rng, n_rows, effects=(0.7, 0.4, 0, 0, 0)):
    X = rng.normal(size=(n_rows, len(effects)))
    return X, np.exp(X @ effects + 0.59 * rng.normal(size=n_rows)), None


def _patients(rng, n_rows, as_classes=False):
    """Patients of 1 to 15 rows, who share half their features' and noise's variance."""
    groups = np.repeat(np.arange(n_rows // 8), rng.integers(1, 16, n_rows // 8))
    shared = rng.normal(size=(n_rows // 8, 5))[groups]
    columns = (shared + rng.normal(size=shared.shape)) / np.sqrt(2)
    X, y = columns[:, :4], 0.5 * columns[:, :4].sum(axis=1) + columns[:, 4]
    return X, (y > 0).astype(int) if as_classes else y, groups


def _series(rng, n_rows):
    """An AR(1) series, to be forecast from its last five values."""
    series = lfilter([1], [1, -0.6], rng.normal(size=n_rows + 55))[50:]
    windows = np.lib.stride_tricks.sliding_window_view(series, 6)
    return windows[:, :-1], windows[:, -1], None


class _LeastSquares(BaseEstimator):
    """Least squares on the block of `width` features that has this number."""

    def __init__(self, block=0, width=2):
        self.block, self.width = block, width

    def _design(self, X):
        start = self.block * self.width
        return np.column_stack([np.ones(len(X)), X[:, start : start + self.width]])

    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(self._design(X), y, rcond=None)[0]
        return self


class BlockRegressor(RegressorMixin, _LeastSquares):
    def predict(self, X):
        return self._design(X) @ self.coef_


class BlockClassifier(ClassifierMixin, _LeastSquares):
    classes_ = np.array([0, 1])

    def predict(self, X):
        return (self._design(X) @ self.coef_ > 0.5).astype(int)


def _blocks(model, n_blocks):
    return model, {"block": list(range(n_blocks))}


NEIGHBOURS = KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 9, 15, 25]}
RIDGES = Ridge(), {"alpha": [0.1, 10, 100]}
# Each has a label, the data and their size, the search, the metric and the cv.
SEARCHES = {
    "50-noise": (
        *("k-NN, noise, 50 rows", partial(_classes, distance=0), 50),
        *(NEIGHBOURS, "accuracy", None),
    ),
    "50": ("k-NN, 50 rows", _classes, 50, NEIGHBOURS, "accuracy", None),
    "150": ("k-NN, 150 rows", _classes, 150, NEIGHBOURS, "accuracy", None),
    "many": (
        "30 equal models, 100 rows, cv=5",
        *(partial(_classes, distance=3, n_features=60), 100),
        *(_blocks(BlockClassifier(), 30), "accuracy", 5),
    ),
    "skewed-100": ("Ridge, lognormal, 100 rows", _lognormal, 100, RIDGES, "rmse", None),
    "skewed-2000": (
        *("Ridge, lognormal, 2,000 rows", _lognormal, 2000),
        *(RIDGES, "rmse", None),
    ),
    "groups": ("Ridge, 25 unequal groups", _patients, 200, RIDGES, "rmse", None),
    "groups-classes": (
        *("k-NN, 25 unequal groups", partial(_patients, as_classes=True), 200),
        *(NEIGHBOURS, "balanced_accuracy", None),
    ),
    "time": ("Ridge, AR(1), 300 times", _series, 300, RIDGES, "mse", ForwardCV()),
}


def selections(*, setting, nested=False, n_datasets, seed, label):
    """Each estimate against the refitted winner's score on new data."""
    _, draw, n_rows, search, metric, cv = SEARCHES[setting]
    scorer = get_scorer(metric)

    def trial(rng):
        X, y, groups = draw(rng, n_rows)
        X_new, y_new, _ = draw(rng, 2000 if search is NEIGHBOURS else 50_000)
        options = {"scoring": metric, "random_state": int(rng.integers(2**31))}
        selector = ModelSelector(*search, cv=5 if nested else cv, **options)

        def figures():
            result = selector.fit(X, y, groups=groups).result_
            sign = 1 if result.greater_is_better else -1
            truth = sign * scorer(selector.best_estimator_, X_new, y_new)
            uncorrected = sign * (result.best_score - truth)
            if nested:
                result = NestedCV(selector, **options).fit(X, y).result_
            return covers(result.confidence_interval, truth) | {
                "bias": sign * (result.estimate - truth),
                "uncorrected_bias": uncorrected,
                "truth": truth,
            }

        yield metric, "auto:NestedCV" if nested else "auto:ModelSelector", figures

    return tally(trial, n_datasets, seed)


PRIORS = LinearDiscriminantAnalysis(), {"priors": [[0.75, 0.25], [0.25, 0.75]]}
_weak_classes = partial(_classes, distance=0.7, n_features=4)


def _unequal_features(rng, n_rows):
    X, y, _ = _classes(rng, n_rows, distance=1.7, n_features=4)
    X[:, 2:] -= 0.5 * y[:, None]
    return X, y, None


# As above, but the cv is GridSearchCV's; None stands for a default ModelSelector. The
# candidates are equal by symmetry, except in the last.
COMPARISONS = {
    "priors-selector": (
        *("LDA with opposite priors, ModelSelector", _weak_classes, 250),
        *(PRIORS, "accuracy", None),
    ),
    "priors": ("LDA with opposite priors", _weak_classes, 250, PRIORS, "accuracy", 5),
    "six": (
        *("Six equal classifiers", partial(_classes, n_features=12), 200),
        *(_blocks(BlockClassifier(), 6), "accuracy", 5),
    ),
    "skewed": (
        *("Two regressions, lognormal", partial(_lognormal, effects=[0.4] * 4), 500),
        *(_blocks(BlockRegressor(), 2), "neg_mean_absolute_error", 5),
    ),
    "groups": (
        *("Two regressions, 25 unequal groups", _patients, 200),
        *(_blocks(BlockRegressor(), 2), "r2", GroupKFold()),
    ),
    "power": (
        *("Two classifiers that do differ", _unequal_features, 250),
        *(_blocks(BlockClassifier(), 2), "accuracy", 5),
    ),
}
TESTS = {
    "auto": {},
    'auto, control="best"': {"control": "best"},
    "conservative_t": {"method": "conservative_t"},
}


def comparisons(*, setting, n_datasets, seed, label):
    """How often `compare_search` names any candidate better than another."""
    _, draw, n_rows, (model, grid), metric, cv = COMPARISONS[setting]
    figure = "power" if setting == "power" else "type_i_error"

    def trial(rng):
        X, y, groups = draw(rng, n_rows)
        options = {"scoring": metric, "refit": False}
        search = GridSearchCV(model, grid, cv=cv, **options)
        if cv is None:
            options |= {"n_resamples": 0, "random_state": int(rng.integers(2**31))}
            search = ModelSelector(model, grid, **options)
        search.fit(X, y, groups=groups)

        def figures(options):
            result = compare_search(search, X, y, groups=groups, **options)
            return {figure: result.beats.any()}

        for name, options in TESTS.items():
            # Of two candidates, testing against the best is testing all pairs.
            if "control" not in options or len(search.cv_results_["params"]) > 2:
                yield metric, name, partial(figures, options)

    return tally(trial, n_datasets, seed)


def _cells():
    for name, (label, *_) in SEARCHES.items():
        settings = {"setting": name, "label": label}
        yield Cell(f"search/{name}-corrected", selections, N_SELECTED, settings)
        if name in ("50-noise", "50", "150"):
            nested = settings | {"nested": True}
            yield Cell(f"search/{name}-nested", selections, N_NESTED, nested)
    for name, (label, *_) in COMPARISONS.items():
        settings = {"setting": name, "label": label}
        yield Cell(f"search/{name}-compared", comparisons, N_COMPARED, settings)


CELLS = list(_cells())


def tables(rows):
    for name in ("ModelSelector", "NestedCV"):
        own = where(rows, method=f"auto:{name}")
        lines = [
            [
                *(row["label"], row["metric"], f"{row['truth']:.3f}"),
                f"{row['uncorrected_bias']:+.3f}",
                f"{row['bias']:+.3f} ± {row['bias_se']:.3f}",
                f"{100 * row['coverage']:.1f}",
            ]
            for row in own
        ]
        headings = ["Search", "Metric", "Truth", "Bias of ``best_score_``"]
        headings += ["Bias of the estimate", "Coverage (%)"]
        yield table(f"{name}, on {sizes(own)} data sets each", headings, lines)

    def percentage(own):
        return "".join(
            f"{100 * r.get('type_i_error', r.get('power')):.1f}" for r in own
        )

    own = [row for row in rows if row["method"] in TESTS]
    lines = [
        [label, *(percentage(where(own, label=label, method=name)) for name in TESTS)]
        for label in distinct(own, "label")
    ]
    title = f"compare_search: percent of {sizes(own)} data sets with any verdict"
    headings = [f"``{name}``".replace('"', '""') for name in TESTS]
    yield table(title, ["Candidates", *headings], lines)
