"""Confidence intervals for one model on one test set."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from ..._utils._result import ConfidenceInterval
from ..._utils._validation import check_count, check_fraction
from .._arrays import matching_arrays
from .._auc import delong_covariance
from .._interval_result import IntervalResult, student_result, wilson_bounds
from .._labels import check_labels, split_by_class

THIS_MODEL = "this model's score on new data like the test set"


def wilson_interval(
    n_successes: int, n_trials: int, *, confidence_level: float = 0.95
) -> IntervalResult:
    """Wilson's interval for a proportion, such as accuracy on a test set.

    It keeps its width when every trial, or none, is a success.

    Parameters
    ----------
    n_successes : int
        The number of successes.
    n_trials : int
        The number of independent trials.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    IntervalResult
        The proportion and its interval.

    References
    ----------
    E. B. Wilson (1927). Probable inference, the law of succession, and statistical
    inference. Journal of the American Statistical Association 22, 209-212.

    Examples
    --------
    >>> from sklearn_evalkit.stats import wilson_interval
    >>> wilson_interval(0, 20).confidence_interval
    ConfidenceInterval(low=0.0, high=0.161...)
    """
    level = check_fraction("confidence_level", confidence_level)
    n_successes = check_count("n_successes", n_successes, 0, maximum=None)
    n_trials = check_count("n_trials", n_trials, max(n_successes, 1), maximum=None)
    share = n_successes / n_trials
    return IntervalResult(
        estimate=share,
        confidence_interval=wilson_bounds(share, n_trials, level),
        confidence_level=level,
        method="Wilson",
        covers="the true proportion",
    )


def delong_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Any = None,
    confidence_level: float = 0.95,
) -> IntervalResult:
    """DeLong's interval for the AUC on a test set, cut to [0, 1].

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The true labels, of two classes.
    y_score : array-like of shape (n_rows,)
        Scores that are higher for the positive class.
    pos_label : object, default=None
        The positive class; by default 1 or True. Text labels need it.
    confidence_level : float, default=0.95
        The level of the interval.

    Returns
    -------
    IntervalResult
        The estimate, its standard error and its interval.

    References
    ----------
    E. DeLong, D. DeLong and D. Clarke-Pearson (1988). Comparing the areas under two
    or more correlated receiver operating characteristic curves. Biometrics 44,
    837-845.

    Examples
    --------
    >>> from sklearn_evalkit.stats import delong_interval
    >>> result = delong_interval([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> result.confidence_interval
    ConfidenceInterval(low=0.580..., high=1.0)
    """
    positive, pos_label = split_by_class(check_labels("y_true", y_true), pos_label)
    _, y_score = matching_arrays(y_true=positive, y_score=y_score)
    aucs, covariance = delong_covariance(positive, y_score)
    error = math.sqrt(covariance[0, 0])
    result = student_result(
        "DeLong", THIS_MODEL, aucs[0], error, None, confidence_level, (0, 1)
    )
    return replace(result, pos_label=pos_label)


def percentile_bounds(resampled: NDArray, level: float) -> ConfidenceInterval:
    """The central `level` of a bootstrap distribution."""
    tails = (1 - level) / 2, (1 + level) / 2
    return ConfidenceInterval(*np.quantile(resampled, tails).tolist())


def bca_bounds(
    estimate: float, resampled: NDArray, acceleration: float, level: float
) -> ConfidenceInterval:
    """Efron's (1987) bias-corrected and accelerated interval."""
    tied = np.isclose(resampled, estimate, rtol=1e-12, atol=0)
    below = np.mean(np.where(tied, 0.5, resampled < estimate))
    half_step = 0.5 / len(resampled)
    bias = ndtri(np.clip(below, half_step, 1 - half_step))
    shifted = bias + ndtri([(1 - level) / 2, (1 + level) / 2])
    # Past the pole of this map, the end of the interval is the most extreme resample.
    tails = ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 1e-12))
    return ConfidenceInterval(*np.quantile(resampled, tails).tolist())


def jackknife_acceleration(left_out: NDArray) -> float:
    """BCa's acceleration, from the score without each unit in turn."""
    influence = left_out.mean() - left_out
    scatter = influence @ influence
    return float(np.sum(influence**3) / (6 * scatter**1.5)) if scatter > 0 else 0.0
