"""How far a row's risk moves between bootstrap models (Riley and Collins 2023)."""

import numpy as np
from numpy.typing import NDArray

from ._net_benefit import lowest_treated


def prediction_spread(
    original: NDArray, resampled: NDArray, level: float
) -> tuple[NDArray, NDArray]:
    """Each row's mean absolute change, and the central range of its predictions.

    `resampled` has one line for each bootstrap model.
    """
    ends = np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return np.abs(resampled - original).mean(axis=0), ends.T


def classification_instability(
    original: NDArray, resampled: NDArray, threshold: float
) -> NDArray:
    """The share of models that put each row on the other side of `threshold`."""
    cut = lowest_treated(threshold)
    return ((resampled >= cut) != (original >= cut)).mean(axis=0)
