"""The smooth calibration curve, and the mean distance of the risks from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

from ._calibration import ONE_CLASS, Measure, has_both_classes, has_logit
from ._logistic import fit_logistic, row_shifts

_KNOT_QUANTILES = (0.05, 0.35, 0.65, 0.95)
N_CURVE_TERMS = len(_KNOT_QUANTILES)


def weighted_quantiles(values: NDArray, weights: NDArray, shares: ArrayLike) -> NDArray:
    """Linearly interpolated quantiles, as if the lightest row occurred once."""
    order = np.argsort(values)
    ends = np.cumsum(weights[order] / weights.min())
    position = np.asarray(shares) * (ends[-1] - 1)
    below = np.floor(position)
    ranks = np.searchsorted(ends, [below, below + 1], side="right")
    lower, upper = values[order[np.minimum(ranks, len(order) - 1)]]
    return lower + (position - below) * (upper - lower)


@dataclass(frozen=True)
class Spline:
    """A restricted cubic spline (Harrell 2015, section 2.4.5); a line below 3 knots."""

    knots: NDArray
    centre: float
    scale: float

    @classmethod
    def through(cls, values: NDArray, weights: NDArray) -> "Spline":
        """The spline with knots at four quantiles of `values`, less any that tie."""
        centre = float(values.mean())
        scale = float(values.std()) if np.ptp(values) > 1e-9 * abs(centre) else np.inf
        knots = weighted_quantiles((values - centre) / scale, weights, _KNOT_QUANTILES)
        return cls(knots[np.diff(knots, prepend=-np.inf) > 1e-6], centre, scale)

    def basis(self, values: NDArray) -> NDArray:
        x = (values - self.centre) / self.scale
        columns = [np.ones(len(x)), x]
        if len(self.knots) > 2:
            *free, before, last = self.knots
            *cubes, at_before, at_last = np.maximum(x - self.knots[:, None], 0) ** 3
            for knot, cube in zip(free, cubes, strict=True):
                tail = at_last * (before - knot) - at_before * (last - knot)
                curved = cube + tail / (last - before)
                columns.append(curved / (last - free[0]) ** 2)
        return np.column_stack(columns)


@dataclass(frozen=True)
class CalibrationSpline:
    """A spline's coefficients, and how far each row moves them (rows x columns)."""

    spline: Spline
    coefficients: NDArray
    shifts: NDArray

    def at(self, point: float) -> tuple[float, NDArray]:
        """The curve's value at one point, and how far each row moves that."""
        basis = self.spline.basis(np.array([point]))[0]
        return float(basis @ self.coefficients), self.shifts @ basis


def logit_curve(event: NDArray, logits: NDArray, weights: NDArray) -> CalibrationSpline:
    """The logit of the share of events, as a spline of the logit of the risk."""
    spline = Spline.through(logits, weights)
    fit = fit_logistic(spline.basis(logits), event, weights)
    return CalibrationSpline(spline, fit.coefficients, fit.shifts())


def mean_curve(y: NDArray, predicted: NDArray, weights: NDArray) -> CalibrationSpline:
    """The mean of y, as a spline of the prediction."""
    spline = Spline.through(predicted, weights)
    basis = spline.basis(predicted)
    inverse = np.linalg.pinv((basis.T * weights) @ basis, 1e-13, hermitian=True)
    coefficients = inverse @ ((weights * y) @ basis)
    residuals = weights * (y - basis @ coefficients)
    return CalibrationSpline(
        spline, coefficients, row_shifts(basis, inverse, weights, residuals)
    )


def calibration_index(event: NDArray, risk: NDArray, weights: NDArray) -> Measure:
    """The ICI: the mean of ``|risk - curve|`` (Austin and Steyerberg 2019).

    The curve at a risk of exactly 0 or 1 is the share of events among those rows.
    """
    if not has_both_classes(event):
        return Measure.lacking(len(risk), ONE_CLASS)
    kept, curve = has_logit(risk), np.empty(len(risk))
    for rows in (risk == 0, risk == 1, kept):
        if rows.any():
            curve[rows] = np.average(event[rows], weights=weights[rows])
    fit = None
    if has_both_classes(event[kept]):
        logits = logit(risk[kept])
        basis = Spline.through(logits, weights[kept]).basis(logits)
        fit = fit_logistic(basis, event[kept], weights[kept])
        curve[kept] = fit.fitted
    gaps, total = np.abs(curve - risk), weights.sum()
    value = float(weights @ gaps / total)

    def shifts() -> NDArray:
        # Where the curve is a plain share, the gaps sum to those of the outcomes.
        own = (
            np.abs(event - risk) if fit is None else np.where(kept, gaps, event != risk)
        )
        moved = weights * (own - value) / (total - weights)
        if fit is not None:
            slopes = np.sign(curve - risk) * curve * (1 - curve) * weights / total
            moved[kept] += fit.shifts() @ (slopes[kept] @ fit.basis)
        return moved

    return Measure(value, shifts)
