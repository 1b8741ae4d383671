"""Checks and summaries of the scores that two-model tests take."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._utils._result import format_count
from ._arrays import finite_array
from ._ties import merge_ties, tied_differences

# Differences have lost digits to cancellation, so they are trusted to fewer than
# scores are.
_CANCELLATION = 1e3


def check_sample(
    name: str, values: ArrayLike, *, minimum: int = 2, ndim: tuple[int, ...] = (1,)
) -> np.ndarray:
    """Return `values` as finite floats, with one of the dimensions in `ndim`."""
    sample = finite_array(name, values, ndim=ndim, min_length=0)
    if sample.size < minimum:
        raise ValueError(
            f"{name} must hold at least {format_count(minimum, 'value')}, got "
            f"{sample.size}."
        )
    return sample


def check_differences(
    differences: ArrayLike, *, ndim: tuple[int, ...] = (1,)
) -> np.ndarray:
    """Return differences that the caller computed, with their true ties restored."""
    sample = check_sample("differences", differences, ndim=ndim)
    return _restore_ties(sample)


def check_pairs(
    scores_a: ArrayLike, scores_b: ArrayLike | None, *, minimum: int = 2
) -> np.ndarray:
    """Return a - b; without `scores_b`, `scores_a` already holds the differences."""
    a = check_sample("scores_a", scores_a, minimum=minimum)
    if scores_b is None:
        return _restore_ties(a)
    b = check_sample("scores_b", scores_b, minimum=minimum)
    if len(a) != len(b):
        raise ValueError(
            f"A paired test needs one score of b for each score of a, got {len(a)} in "
            f"scores_a and {len(b)} in scores_b."
        )
    return tied_differences(a, b)


def _restore_ties(differences: np.ndarray) -> np.ndarray:
    sizes = np.abs(differences).ravel()
    merged = merge_ties(sizes, scale=_CANCELLATION * sizes)
    return np.sign(differences) * merged.reshape(differences.shape)


def check_size(name: str, value: Any, *, allow_zero: bool = False) -> float:
    """Return a finite number above zero, such as a mean number of rows."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    size = float(value)
    if not (0 < size < math.inf or (allow_zero and size == 0)):
        bound = "at least 0" if allow_zero else "above 0"
        raise ValueError(f"{name} must be finite and {bound}, got {value!r}.")
    return size


def spread(values: np.ndarray) -> float:
    """The standard deviation; exactly 0 for constant values, whose mean may round."""
    return float(np.std(values, ddof=1)) if np.ptp(values) > 0 else 0.0


def standardize(difference: float, deviation: float) -> float | None:
    """A difference in standard deviations; None if that is infinite."""
    if deviation > 0:
        return float(difference / deviation)
    return 0.0 if difference == 0 else None


def mean_difference(differences: np.ndarray) -> float:
    """The mean; exactly 0 when the gains and the losses cancel."""
    gains, losses = np.maximum(differences, 0), np.maximum(-differences, 0)
    if math.isclose(gains.sum(), losses.sum(), rel_tol=1e-12):
        return 0.0
    return float(differences.mean())
