"""Measures of calibration, each with every row's influence on it.

`event` is boolean, `risk` holds probabilities, and every weight is above zero.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from ._logistic import LogisticFit, fit_logistic

ONE_CLASS = "the rows hold one class only"
_ONE_CLASS_LEFT = "the rows whose risk is neither 0 nor 1 do not hold both classes"
_NO_SHIFT = "no shift of the risks that are neither 0 nor 1 gives the observed events"
_CONSTANT = "every row has the same prediction"
_SEPARATED = "the risks separate the classes perfectly, which makes it infinite"
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Measure:
    """A value, or NaN and the reason why it is `undefined`.

    `shifts()` is the value minus the value without each row, exactly or to first
    order. `standard_error` and `df` are the customary ones for independent rows of
    weight 1, on the value's own scale; NaN where there is no custom.
    """

    value: float
    shifts: Callable[[], NDArray]
    standard_error: float = math.nan
    df: float = math.inf
    undefined: str = ""

    @classmethod
    def lacking(cls, n_rows: int, reason: str) -> "Measure":
        return cls(math.nan, lambda: np.full(n_rows, np.nan), undefined=reason)


def has_logit(risk: NDArray) -> NDArray[np.bool_]:
    return (risk > 0) & (risk < 1)


def has_both_classes(event: NDArray) -> bool:
    return bool(event.any() and not event.all())


def spread_out(values: NDArray, kept: NDArray) -> NDArray:
    """The values of the `kept` rows in their places, and zero elsewhere."""
    full = np.zeros((len(kept), *values.shape[1:]))
    full[kept] = values
    return full


def logistic_intercept(event: NDArray, risk: NDArray, weights: NDArray) -> Measure:
    """Calibration-in-the-large: a in logit P(event) = a + logit risk (Cox 1958).

    It is the shift that makes the expected events equal to those observed. A risk of 0
    or 1 does not move with it, but that row's event still counts.
    """
    if not has_both_classes(event):
        return Measure.lacking(len(risk), ONE_CLASS)
    kept, logits = has_logit(risk), logit(risk)
    observed, movable = weights @ event - weights @ (risk == 1), weights[kept].sum()
    if not _ROUNDING * movable < observed < (1 - _ROUNDING) * movable:
        return Measure.lacking(len(risk), _NO_SHIFT)
    centre = logit(observed / movable)
    ends = centre - logits[kept].max() - 1, centre - logits[kept].min() + 1
    # No closure: brentq keeps its function, and so its arrays, in a reference cycle.
    value = brentq(_excess, *ends, args=(logits[kept], weights[kept], observed))
    ones = np.ones((len(event), 1))
    fit = LogisticFit.at(ones, event, weights, np.array([value]), logits)
    # Each certain risk that was wrong adds 1 to the variance of the observed count.
    n_wrong, inverse = weights @ (~kept & (risk != event)), fit.covariance[0, 0]
    error = math.sqrt(inverse + n_wrong * inverse**2)
    return Measure(value, lambda: fit.shifts()[:, 0], error)


def _excess(shift: float, logits: NDArray, weights: NDArray, observed: float) -> float:
    return weights @ expit(shift + logits) - observed


def logistic_slope(event: NDArray, risk: NDArray, weights: NDArray) -> Measure:
    """The slope b in logit P(event) = a + b logit risk (Cox 1958)."""
    kept = has_logit(risk)
    if not has_both_classes(event[kept]):
        return Measure.lacking(len(risk), ONE_CLASS if kept.all() else _ONE_CLASS_LEFT)
    event, logits, weights = event[kept], logit(risk[kept]), weights[kept]
    if np.ptp(logits) < 1e-9:
        return Measure.lacking(len(risk), _CONSTANT)
    cases, others = logits[event], logits[~event]
    if cases.min() >= others.max() or cases.max() <= others.min():
        return Measure.lacking(len(risk), _SEPARATED)
    scale = logits.std()
    basis = np.column_stack([np.ones(len(event)), (logits - logits.mean()) / scale])
    fit = fit_logistic(basis, event, weights)
    return Measure(
        fit.coefficients[1] / scale,
        lambda: spread_out(fit.shifts()[:, 1] / scale, kept),
        math.sqrt(fit.covariance[1, 1]) / scale,
    )


def observed_over_expected(event: NDArray, risk: NDArray, weights: NDArray) -> Measure:
    """The events over the sum of the risks; its error is from Debray et al. (2017)."""
    observed, expected = weights @ event, weights @ risk
    if not has_both_classes(event) or expected == 0:
        reason = "every risk is 0" if has_both_classes(event) else ONE_CLASS
        return Measure.lacking(len(risk), reason)
    value = observed / expected
    return Measure(
        value,
        lambda: value - _ratio(observed - weights * event, expected - weights * risk),
        value * math.sqrt((1 - observed / weights.sum()) / observed),
    )


def brier_skill(event: NDArray, risk: NDArray, weights: NDArray) -> Measure:
    """One minus the Brier score over that of predicting the prevalence."""
    if not has_both_classes(event):
        return Measure.lacking(len(risk), ONE_CLASS)
    terms = weights * np.array([(event - risk) ** 2, event, ~event])
    totals = terms.sum(axis=1)

    def skill(loss: NDArray, cases: NDArray, others: NDArray) -> NDArray:
        return 1 - _ratio(loss * (cases + others), cases * others)

    value = float(skill(*totals))
    return Measure(value, lambda: value - skill(*(totals[:, None] - terms)))


def mean_error(y: NDArray, predicted: NDArray, weights: NDArray) -> Measure:
    """Calibration-in-the-large of a regression: the mean of y minus the prediction."""
    errors, n = y - predicted, len(y)
    value = float(np.average(errors, weights=weights))
    return Measure(
        value,
        lambda: _ratio(weights * (errors - value), weights.sum() - weights),
        errors.std(ddof=1) / math.sqrt(n) if n > 1 else math.nan,
        n - 1,
    )


def linear_slope(y: NDArray, predicted: NDArray, weights: NDArray) -> Measure:
    """The slope b of the least-squares line y = a + b prediction."""
    n = len(y)
    if np.ptp(predicted) <= 1e-12 * np.abs(predicted).max():
        return Measure.lacking(n, _CONSTANT)
    x = predicted - np.average(predicted, weights=weights)
    y = y - np.average(y, weights=weights)
    scatter = weights @ x**2
    value = weights @ (x * y) / scatter
    residuals = y - value * x
    leverage = weights * (1 / weights.sum() + x**2 / scatter)
    return Measure(
        value,
        lambda: _ratio(weights * x * residuals / scatter, 1 - leverage - 1e-12),
        math.sqrt(weights @ residuals**2 / (n - 2) / scatter) if n > 2 else math.nan,
        n - 2,
    )


def _ratio(above: NDArray, below: NDArray) -> NDArray:
    return np.divide(
        above, below, out=np.full(np.shape(above), np.nan), where=below > 0
    )
