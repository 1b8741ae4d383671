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


def harm_in_reach(threshold: Any, highest_risk: float) -> Any:
    """The harm that an interval allows for each false positive that was not seen.

    It is the odds of the threshold. Beyond the highest predicted risk it grows no
    further: such rows are taken to become rarer at least as fast as the odds rise.
    """
    reached = np.minimum(threshold, max(highest_risk, 0.5))
    return reached / (1 - reached)


def net_benefit_of_counts(counts: NDArray, thresholds: NDArray) -> NDArray:
    """The net benefit from TN, FP, FN and TP, of shape (..., n_thresholds, 4)."""
    gain = counts[..., 3] - counts[..., 1] * thresholds / (1 - thresholds)
    return gain / counts.sum(axis=-1)


def interventions_avoided(
    benefit: NDArray, treat_all: NDArray, thresholds: NDArray
) -> NDArray:
    """The net number of treatments saved for each row, against treating all."""
    gain = np.where(np.abs(benefit - treat_all) < 1e-12, 0.0, benefit - treat_all)
    return gain * (1 - thresholds) / thresholds
