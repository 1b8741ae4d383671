"""Prediction intervals: the confidence intervals of their coverage, score and width.

The noise grows with the second feature. Least squares predicts the centre, and the
quantiles of its residuals give the range: the same for every row, or scaled to a
fitted spread.
"""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, RegressorMixin

import sklearn_evalkit as ek

from ..cell import Cell, covers, tally
from ..tables import distinct, sizes, span, table, where

LEVELS = (0.05, 0.95)
METRICS = ("coverage", "interval_score", "pinball", "width")
GROUP_SIZE, N_TRUTHS = 5, 2000


class Ranges(RegressorMixin, BaseEstimator):
    def __init__(self, is_scaled=False):
        self.is_scaled = is_scaled

    def fit(self, X, y):
        self.centre_ = np.linalg.solve(X.T @ X, X.T @ y)
        residuals = y - X @ self.centre_
        logs = np.log(np.abs(residuals) + 0.1)
        self.spread_ = self.is_scaled * np.linalg.solve(X.T @ X, X.T @ logs)
        self.ends_ = np.quantile(residuals / np.exp(X @ self.spread_), LEVELS)
        return self

    def predict(self, X):
        spread = np.exp(X @ self.spread_)
        return (X @ self.centre_)[:, None] + np.outer(spread, self.ends_)


def _draw(rng, n_rows, noise):
    X = np.column_stack([rng.normal(size=(n_rows, 2)), np.ones(n_rows)])
    shocks = rng.normal(size=n_rows + 100)
    if noise == "skewed":
        shocks = np.exp(0.7 * shocks)
    elif noise == "grouped":
        shared = rng.normal(size=len(shocks) // GROUP_SIZE).repeat(GROUP_SIZE)
        shocks = (shocks + shared) / np.sqrt(2)
    elif noise.startswith("AR"):
        memory = float(noise.split()[1])
        shocks = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)
    return X, X[:, 0] + np.exp(0.4 * X[:, 1]) * shocks[100:]


def _scores(y, bounds):
    """The metrics, written apart from the package's."""
    low, high = bounds.T
    score = high - low + 20 * (np.maximum(low - y, 0) + np.maximum(y - high, 0))
    covered = (low <= y) & (y <= high)
    return np.mean([covered, score, score / 40, high - low], axis=1)


def _intervals(found, truths):
    def interval(metric, truth):
        return covers(found.estimate(metric).confidence_interval, truth)

    for metric, truth in zip(METRICS, truths, strict=True):
        yield metric, "auto", partial(interval, metric, truth)


def one_test_set(*, n_rows, noise, is_scaled, label, n_datasets, seed):
    rng = np.random.default_rng(seed)
    model = Ranges(is_scaled).fit(*_draw(rng, 200, noise))
    X, y = _draw(rng, 2_000_000, noise)
    truths = _scores(y, model.predict(X))

    def trial(rng):
        X, y = _draw(rng, n_rows, noise)
        found = ek.Evaluation.from_predictions(
            y, {"m": model.predict(X)}, quantiles=LEVELS, random_state=rng
        )
        return _intervals(found, truths)

    return tally(trial, n_datasets, seed)


def cross_validation(*, n_rows, noise, is_scaled, label, n_datasets, seed):
    rng, model, scores = np.random.default_rng(seed), Ranges(is_scaled), []
    for _ in range(N_TRUTHS):
        model.fit(*_draw(rng, n_rows * 9 // 10, noise))
        X, y = _draw(rng, 1000, noise)
        scores.append(_scores(y, model.predict(X)))
    truths = np.mean(scores, axis=0)
    groups = np.arange(n_rows) // GROUP_SIZE if noise == "grouped" else None

    def trial(rng):
        X, y = _draw(rng, n_rows, noise)
        found = ek.evaluate(
            model, X, y, groups=groups, quantiles=LEVELS, random_state=rng
        )
        return _intervals(found, truths)

    return tally(trial, n_datasets, seed)


def over_time(*, n_rows, noise, is_scaled, label, n_datasets, seed):
    rng, model, scores = np.random.default_rng(seed), Ranges(is_scaled), []
    splits = list(ek.ForwardCV().split(np.arange(n_rows)))
    for _ in range(N_TRUTHS):
        X, y = _draw(rng, n_rows, noise)
        scores += [
            _scores(y[b], model.fit(X[a], y[a]).predict(X[b])) for a, b in splits
        ]
    truths = np.mean(scores, axis=0)

    def trial(rng):
        X, y = _draw(rng, n_rows, noise)
        found = ek.evaluate(model, X, y, cv=ek.ForwardCV(), quantiles=LEVELS)
        return _intervals(found, truths)

    return tally(trial, n_datasets, seed)


def _cell(measure, design, n_rows, noise, is_scaled):
    spread = "scaled" if is_scaled else "fixed"
    name = f"{measure.__name__}-{n_rows}-{noise.replace(' ', '_')}-{spread}".lower()
    label = f"{design}: {n_rows:,} rows, {noise} noise, {spread} width"
    settings = {
        "n_rows": n_rows,
        "noise": noise,
        "is_scaled": is_scaled,
        "label": label,
    }
    return Cell(f"quantiles/{name}", measure, 400, settings)


CELLS = [
    _cell(one_test_set, "One test set", 60, "normal", True),
    _cell(one_test_set, "One test set", 300, "skewed", False),
    _cell(cross_validation, "Cross-validation", 100, "normal", False),
    _cell(cross_validation, "Cross-validation", 300, "skewed", True),
    _cell(cross_validation, "Cross-validation", 200, "grouped", True),
    _cell(over_time, "Over time", 300, "AR 0.5", True),
    _cell(over_time, "Over time", 1200, "AR 0.9", False),
]


def tables(rows):
    lines = [
        [
            label,
            *(span(where(rows, label=label, metric=m), "coverage") for m in METRICS),
        ]
        for label in distinct(rows, "label")
    ]
    title = f"95% intervals that hold the true value (%), of {sizes(rows)} data sets"
    yield table(title, ["Setting", *(f"``{metric}``" for metric in METRICS)], lines)
