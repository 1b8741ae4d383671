"""Net benefit (Vickers and Elkin 2006). A row is treated if its risk >= threshold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def lowest_treated(threshold: Any) -> Any:
    """The lowest risk that counts as reaching the threshold.

    A risk of 0.3 may be stored as 0.29999998 (float32, or one minus 0.7), and a
    threshold of 0.3 as 0.30000000000000004 (`np.arange`). They are still equal.
    """
    return threshold - np.minimum(1e-7, 1e-4 * np.minimum(threshold, 1 - threshold))


def benefit_terms(event: NDArray, treated: NDArray, threshold: float) -> NDArray:
    """Each row's gain or harm, whose mean is the net benefit."""
    return treated * np.where(event, 1.0, -threshold / (1 - threshold))


def treated_shares(
    event: NDArray, risk: NDArray, weights: NDArray, thresholds: NDArray
) -> NDArray:
    """The shares of false and of true positives among all rows (2 x thresholds).

    Only the thresholds are sorted; each row is then placed among them once.
    """
    distinct, places = np.unique(lowest_treated(thresholds), return_inverse=True)
    reached, size = np.searchsorted(distinct, risk, side="right"), len(distinct) + 1
    counts = np.bincount(reached + size * event, weights, 2 * size).reshape(2, size)
    at_least = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    return at_least[:, 1:][:, places] / weights.sum()


def net_benefit_curve(
    event: NDArray, risk: NDArray, weights: NDArray, thresholds: NDArray
) -> tuple[NDArray, NDArray]:
    """The net benefit at each threshold, and the variance of its rows' terms."""
    false, true = treated_shares(event, risk, weights, thresholds)
    odds = thresholds / (1 - thresholds)
    benefit = true - odds * false
    return benefit, np.maximum(true + odds**2 * false - benefit**2, 0)


def interventions_avoided(
    benefit: NDArray, treat_all: NDArray, thresholds: NDArray
) -> NDArray:
    """The net number of treatments saved for each row, against treating all."""
    gain = np.where(np.abs(benefit - treat_all) < 1e-12, 0.0, benefit - treat_all)
    return gain * (1 - thresholds) / thresholds
