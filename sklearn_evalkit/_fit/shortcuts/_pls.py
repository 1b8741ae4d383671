"""PLSRegression: a smaller model is the first components of a larger one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from ._answers import ROUNDING, TOLERANCE
from ._fold import Fold, Reply
from ._problem import EPSILON, Declined, sums_exactly


def pls(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for candidates that differ in `n_components`."""
    (X, queries), fitted = fold.dense(), fold.largest
    y = np.asarray(fold.y, dtype=np.float64).reshape(len(X), -1)
    for values in (X, y):
        # The real fit would take the rounding of such a column's mean for a signal.
        mean = values.mean(axis=0)
        well_scaled = np.abs(mean) < 1e6 * values.std(axis=0)
        if not (
            well_scaled | sums_exactly(values[0]) & (values == mean).all(axis=0)
        ).all():
            raise Declined(ROUNDING)
    weights = fitted.x_weights_
    # This is unit upper triangular, until the components are fitted to rounding.
    overlap = fitted.x_loadings_.T @ weights
    rotations = solve_triangular(overlap, weights.T, trans="T", unit_diagonal=True).T
    stray = np.abs(np.tril(overlap) - np.diag(weights.any(axis=0))).max(axis=1)
    growth = np.maximum.accumulate(np.abs(rotations).max(axis=0)) ** 2
    accurate = (np.maximum.accumulate(stray) + EPSILON) * growth < 1e-3 * TOLERANCE

    x_scale, y_scale = (_scale(values) if fitted.scale else 1.0 for values in (X, y))
    scores = (queries - X.mean(axis=0)) / x_scale @ rotations
    sums = np.cumsum(scores[:, :, None] * fitted.y_loadings_.T, axis=1)
    predictions = sums * y_scale + fitted.intercept_
    shape = len(queries), *fold.data.y.shape[1:]
    return [
        {"predict": predictions[:, last].reshape(shape)} if accurate[last] else ROUNDING
        for last in (model.n_components - 1 for model in models)
    ]


def _scale(values: np.ndarray) -> np.ndarray:
    deviations = values.std(axis=0, ddof=1)
    return np.where(deviations == 0, 1, deviations)
