"""Checks of risks and thresholds, and what to say about risks that have no logit."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._notes import Note
from ..._notes.calibration import certain_risks_were_wrong
from ..._utils._result import format_number
from .._arrays import finite_array

_ROUNDING = 1e-6


def risks_of(probabilities: NDArray, code: int) -> NDArray[np.float64]:
    """One class's column; a mean of probabilities may pass 1 by a rounding error."""
    return probabilities[:, code].astype(float).clip(0, 1)


def check_risks(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """Return a vector of probabilities, or say what the values are instead."""
    risks = finite_array(name, values)
    low, high = risks.min(), risks.max()
    if low >= -_ROUNDING and high <= 1 + _ROUNDING:
        return risks.clip(0, 1)
    fix = (
        "If they are percentages, divide them by 100."
        if low >= 0 and high <= 100
        else "Turn scores into probabilities first, as CalibratedClassifierCV does."
    )
    raise ValueError(
        f"{name} must hold probabilities, from 0 to 1, but runs from "
        f"{format_number(low)} to {format_number(high)}. {fix}"
    )


def check_thresholds(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """Return a vector of risks that lie strictly between 0 and 1."""
    thresholds = finite_array(name, np.atleast_1d(values))
    outside = thresholds[(thresholds <= 0) | (thresholds >= 1)]
    if len(outside):
        worst = outside.max()
        hint = f" For {worst:g}%, pass {worst / 100:g}." if 1 < worst < 100 else ""
        raise ValueError(
            f"{name} must lie strictly between 0 and 1, as a risk does, got "
            f"{worst:g}.{hint}"
        )
    return thresholds


def check_threshold(value: float) -> float:
    """Return one risk that lies strictly between 0 and 1."""
    if value is None or isinstance(value, str) or np.ndim(value):
        raise TypeError(f"threshold must be one number, such as 0.2, got {value!r}.")
    return float(check_thresholds("threshold", value)[0])


def describe_certain_risks(event: NDArray, risk: NDArray) -> Note | None:
    """A warning if risks of exactly 0 or 1 were wrong; right ones change no fit."""
    certain = (risk == 0) | (risk == 1)
    if not (n_wrong := int(np.count_nonzero(certain & (risk != event)))):
        return None
    return certain_risks_were_wrong(int(certain.sum()), len(risk), n_wrong)
