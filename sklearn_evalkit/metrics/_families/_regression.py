"""Errors of predicted quantities."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

from .._declaration import (
    AT_MOST_ONE,
    NON_NEGATIVE,
    Declaration,
    Formula,
    MeanOf,
    Use,
    Values,
    ratio,
)
from .._samples import Samples


def _squared_error(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _mean_over_outputs(np.subtract(y, predicted, dtype=float) ** 2)


def _absolute_error(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _mean_over_outputs(np.abs(np.subtract(y, predicted, dtype=float)))


def _mean_over_outputs(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=1) if values.ndim == 2 else values


class _MeanSquare(MeanOf):
    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        shares = weights / weights.sum()
        y_mean, mean = shares @ y, shares @ response
        spread = shares @ (y - y_mean) ** 2 + shares @ (response - mean) ** 2
        return float(np.mean(spread + (y_mean - mean) ** 2))


class _MeanDistance(MeanOf):
    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        """E|Y - P| is the integral of F(1 - G) + G(1 - F) over their distributions."""
        shares = weights / weights.sum()
        values = np.concatenate([y, response], dtype=float).reshape(2 * len(y), -1)
        order = np.argsort(values, axis=0)
        below_y = np.cumsum(np.concatenate([shares, 0 * shares])[order], axis=0)[:-1]
        below_p = np.cumsum(np.concatenate([0 * shares, shares])[order], axis=0)[:-1]
        gaps = np.diff(np.take_along_axis(values, order, axis=0), axis=0)
        apart = below_y * (1 - below_p) + below_p * (1 - below_y)
        return float((gaps * apart).sum(axis=0).mean())


_MSE, _MAE = _MeanSquare(_squared_error), _MeanDistance(_absolute_error)


@dataclass(frozen=True)
class _RootMeanSquare(Formula):
    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        means, undefined = _MSE(y, response, samples)
        return np.sqrt(means), undefined

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        return float(np.sqrt(_MSE.no_information(y, response, weights)))


@dataclass(frozen=True)
class _RSquared(Formula):
    needs_two_rows = True

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        residual = samples.sum(_squared_error(y, response))
        scatter = samples.scatter(y.astype(float))
        values = np.where(scatter > 0, 1 - ratio(residual, scatter), residual == 0)
        return values, scatter == 0

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        shares = weights / weights.sum()
        variance = shares @ (y - shares @ y) ** 2
        return float(1 - _MSE.no_information(y, response, weights) / variance)


def _on_numbers(formula: Formula, use: Use) -> Formula | None:
    """Several outputs are averaged, which only a mean over rows commutes with."""
    is_plain = use.classes is None and use.y.dtype.kind in "biuf" and not use.options
    return formula if is_plain and (use.y.ndim == 1 or formula.pointwise) else None


def _refuse_true_zeros(use: Use) -> dict[str, Any]:
    """scikit-learn divides by a tiny number there, and one row decides the score."""
    if n_zeros := np.count_nonzero(use.y == 0):
        raise ValueError(
            f"A percentage error is undefined where the true value is zero, and y has "
            f"{n_zeros:,} such values. Score with 'mae' or 'rmse', or drop those rows."
        )
    return {}


def _refuse_constant_target(use: Use) -> dict[str, Any]:
    if (use.y == use.y[0]).all():
        raise ValueError(
            "R² and scores like it give the share of the variation in y that a model "
            "explains, but y is constant. Score with 'mae' or 'rmse'."
        )
    return {}


_loss = partial(Declaration, best="lower", bounds=NON_NEGATIVE, scale="log")
_skill = partial(
    Declaration,
    best="higher",
    bounds=AT_MOST_ONE,
    pooled=True,
    vary=_refuse_constant_target,
)

METRICS = [
    _loss(
        metrics.mean_squared_error,
        names={"mse": {}},
        formula=partial(_on_numbers, _MSE),
    ),
    _loss(
        metrics.root_mean_squared_error,
        names={"rmse": {}},
        pooled=True,
        formula=partial(_on_numbers, _RootMeanSquare()),
    ),
    _loss(
        metrics.mean_absolute_error,
        names={"mae": {}},
        formula=partial(_on_numbers, _MAE),
    ),
    _loss(metrics.max_error),
    _loss(metrics.mean_absolute_percentage_error, vary=_refuse_true_zeros),
    _loss(metrics.mean_gamma_deviance),
    _loss(metrics.mean_poisson_deviance),
    _loss(metrics.mean_squared_log_error),
    _loss(metrics.median_absolute_error, pooled=True),
    _loss(metrics.root_mean_squared_log_error, pooled=True),
    Declaration(metrics.mean_pinball_loss, "lower"),
    Declaration(metrics.mean_tweedie_deviance, "lower"),
    _skill(metrics.r2_score, formula=partial(_on_numbers, _RSquared())),
    _skill(metrics.explained_variance_score),
    _skill(metrics.d2_absolute_error_score),
    Declaration(metrics.d2_pinball_score, "higher", pooled=True),
    Declaration(metrics.d2_tweedie_score, "higher", pooled=True),
]
