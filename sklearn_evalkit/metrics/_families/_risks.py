"""Calibration and net benefit of predicted risks, and calibration of regressions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils.multiclass import unique_labels

from ..._utils._arrays import check_same_length
from ..._utils._validation import warn
from ...stats import _risk
from ...stats._arrays import finite_array
from ...stats._labels import UNNAMED, event_and_scores, positive_class
from .._declaration import (
    AT_MOST_ONE,
    NON_NEGATIVE,
    PROBABILITIES,
    UNIT,
    Declaration,
    Formula,
    MeanOf,
    Use,
    Values,
)
from .._samples import Samples

Measuring = Callable[[np.ndarray, np.ndarray, np.ndarray], _risk.Measure]

# Where a classifier's own labels change.
_THRESHOLD = 0.5


def calibration_slope(
    y_true: Any, y_proba: Any, *, pos_label: Any = UNNAMED, sample_weight: Any = None
) -> float:
    """The slope of the outcome on the logit of the risk; under 1, risks are extreme."""
    return _of_risks(_risk.logistic_slope, y_true, y_proba, pos_label, sample_weight)


def calibration_intercept(
    y_true: Any, y_proba: Any, *, pos_label: Any = UNNAMED, sample_weight: Any = None
) -> float:
    """Calibration-in-the-large, on the logit scale; above 0, risks are too low."""
    measure = _risk.logistic_intercept
    return _of_risks(measure, y_true, y_proba, pos_label, sample_weight)


def oe_ratio(
    y_true: Any, y_proba: Any, *, pos_label: Any = UNNAMED, sample_weight: Any = None
) -> float:
    """Observed over expected events; above 1, risks are too low."""
    measure = _risk.observed_over_expected
    return _of_risks(measure, y_true, y_proba, pos_label, sample_weight)


def ici(
    y_true: Any, y_proba: Any, *, pos_label: Any = UNNAMED, sample_weight: Any = None
) -> float:
    """The mean distance of the risks from their smooth calibration curve."""
    return _of_risks(_risk.calibration_index, y_true, y_proba, pos_label, sample_weight)


def scaled_brier(
    y_true: Any, y_proba: Any, *, pos_label: Any = UNNAMED, sample_weight: Any = None
) -> float:
    """One minus the Brier score over that of predicting the prevalence."""
    return _of_risks(_risk.brier_skill, y_true, y_proba, pos_label, sample_weight)


def net_benefit(
    y_true: Any,
    y_proba: Any,
    *,
    threshold: float = _THRESHOLD,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """True positives, less false ones at the odds of `threshold`, for each row."""
    threshold = _risk.check_threshold(threshold)
    event, risk = _read_risks(y_true, y_proba, pos_label)
    terms = _risk.benefit_terms(
        event, risk >= _risk.lowest_treated(threshold), threshold
    )
    return float(np.average(terms, weights=sample_weight))


def net_benefit_of_labels(
    y_true: Any,
    y_pred: Any,
    *,
    threshold: float = _THRESHOLD,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The net benefit of a yes-or-no test, which treats the same rows at any odds."""
    label = positive_class(unique_labels(y_true, y_pred).tolist(), pos_label)
    event, treated = (np.ravel(labels) == label for labels in (y_true, y_pred))
    terms = _risk.benefit_terms(event, treated, _risk.check_threshold(threshold))
    return float(np.average(terms, weights=sample_weight))


def regression_slope(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The least-squares slope of the target on the prediction."""
    return _of_values(_risk.linear_slope, y_true, y_pred, sample_weight)


def mean_error(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean of the target minus the prediction."""
    return _of_values(_risk.mean_error, y_true, y_pred, sample_weight)


def _read_risks(
    y_true: Any, y_proba: Any, pos_label: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are events, and their risks: given alone, or for every class."""
    event, risks = event_and_scores(y_true, y_proba, pos_label)
    return event, _risk.check_risks("y_proba", risks)


def _of_risks(
    measure: Measuring, y_true: Any, y_proba: Any, pos_label: Any, weights: Any
) -> float:
    event, risk = _read_risks(y_true, y_proba, pos_label)
    if not _risk.has_both_classes(event):
        raise ValueError(
            "y_true holds only one class, but calibration needs rows with and without "
            "the event. Use more rows, or stratified folds."
        )
    if measure is _risk.logistic_slope and (
        caution := _risk.describe_certain_risks(event, risk)
    ):
        warn(caution)
    return _value(measure, event, risk, weights)


def _of_values(measure: Measuring, y_true: Any, y_pred: Any, weights: Any) -> float:
    check_same_length(y_true=y_true, y_pred=y_pred)
    if np.size(y_true) != len(y_true):
        raise ValueError(
            "Calibration needs one target for each row, but y has several."
        )
    y = finite_array("y_true", np.ravel(y_true))
    return _value(measure, y, finite_array("y_pred", np.ravel(y_pred)), weights)


def _value(measure: Measuring, y: np.ndarray, given: np.ndarray, weights: Any) -> float:
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)
    measured = _weighed(measure, y, given, weights)
    if measured.undefined:
        warn(f"The metric is NaN, as {measured.undefined}.", UndefinedMetricWarning)
    return float(measured.value)


def _weighed(
    measure: Measuring, y: np.ndarray, given: np.ndarray, weights: np.ndarray
) -> _risk.Measure:
    """The measure of the rows that have any weight."""
    kept = weights > 0
    if not kept.any():
        return _risk.Measure.lacking(0, "every weight is 0")
    return measure(y[kept], given[kept], weights[kept])


@dataclass(frozen=True)
class _Measured(Formula):
    """A measure of the risks of class `code`; with None, of predicted values."""

    measure: Measuring
    code: int | None
    has_plain_error = True
    undefined_where = (
        "a class is absent, the predictions are constant, or the risks separate the "
        "classes perfectly; it is NaN there"
    )

    @property
    def n_fitted(self) -> int:  # type: ignore[override]
        return _risk.N_CURVE_TERMS if self.measure is _risk.calibration_index else 0

    @property
    def is_mean_calibration(self) -> bool:  # type: ignore[override]
        of_risks = _risk.logistic_intercept, _risk.observed_over_expected
        return self.measure in (*of_risks, _risk.mean_error)

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        y, given = self._read(y, response)
        values = np.empty(len(samples.total))
        for index in range(len(values)):
            rows, weights = samples.one(index)
            values[index] = _weighed(self.measure, y[rows], given[rows], weights).value
        return values, np.isnan(values)

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        measured = _weighed(self.measure, *self._read(y, response), weights)
        values = measured.value - _risk.spread_out(measured.shifts(), weights > 0)
        return values, ~np.isfinite(values)

    def standard_error(
        self, y: np.ndarray, response: np.ndarray
    ) -> tuple[float, float] | None:
        measured = self.measure(*self._read(y, response), np.ones(len(y)))
        return (
            None
            if np.isnan(measured.standard_error)
            else (measured.standard_error, measured.df)
        )

    def caution(self, y: np.ndarray, response: np.ndarray) -> str | None:
        if self.measure is not _risk.logistic_slope:
            return None
        return _risk.describe_certain_risks(*self._read(y, response))

    def _read(
        self, y: np.ndarray, response: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.code is None:
            return y.astype(float), response.astype(float).reshape(len(y))
        return y == self.code, _risk.risks_of(response, self.code)


def _on_risks(measure: Measuring, use: Use) -> Formula | None:
    return None if use.positive is None else _Measured(measure, use.positive)


def _on_values(measure: Measuring, use: Use) -> Formula | None:
    return _Measured(measure, None) if use.y.ndim == 1 else None


@dataclass(frozen=True, kw_only=True)
class _NetBenefit(MeanOf):
    code: int
    threshold: float
    counts_events = True

    def lowest_in_reach(self, response: np.ndarray) -> float | None:
        if response.ndim == 1:
            return None
        highest_risk = float(_risk.risks_of(response, self.code).max())
        return -float(_risk.harm_in_reach(self.threshold, highest_risk))


def _benefits(code: int, threshold: float, y: np.ndarray, response: np.ndarray) -> Any:
    if response.ndim == 1:
        return _risk.benefit_terms(y == code, response == code, threshold)
    treated = _risk.risks_of(response, code) >= _risk.lowest_treated(threshold)
    return _risk.benefit_terms(y == code, treated, threshold)


def _range_of_benefit(use: Use) -> dict[str, Any]:
    threshold = _risk.check_threshold(use.options.get("threshold", _THRESHOLD))
    return {"bounds": (-threshold / (1 - threshold), 1.0)}


def _mean_benefit(use: Use) -> Formula | None:
    if use.positive is None:
        return None
    threshold = _risk.check_threshold(use.options.get("threshold", _THRESHOLD))
    return _NetBenefit(
        partial(_benefits, use.positive, threshold),
        code=use.positive,
        threshold=threshold,
    )


def _of_a_risk(function: Callable[..., float], best: Any, **fields: Any) -> Declaration:
    return Declaration(
        function,
        best,
        names={function.__name__: {}},
        responses=PROBABILITIES,
        for_classifiers=True,
        has_positive_class=True,
        **fields,
    )


def _of_calibration(
    function: Callable[..., float], best: Any, measure: Measuring, **fields: Any
) -> Declaration:
    formula = partial(_on_risks, measure)
    return _of_a_risk(
        function, best, formula=formula, needs_every_class=True, pooled=True, **fields
    )


_SLOPE = Declaration(
    regression_slope, 1.0, formula=partial(_on_values, _risk.linear_slope)
)
_ERROR = Declaration(mean_error, 0.0, formula=partial(_on_values, _risk.mean_error))

_BENEFIT: dict[str, Any] = {
    "checks": {"threshold": _risk.check_threshold},
    "shown_options": ("threshold",),
    "formula": _mean_benefit,
    "vary": _range_of_benefit,
}
_BENEFIT_OF_LABELS = Declaration(
    net_benefit_of_labels,
    "higher",
    for_classifiers=True,
    has_positive_class=True,
    **_BENEFIT,
)

METRICS = [
    _BENEFIT_OF_LABELS,
    _SLOPE,
    _ERROR,
    _of_calibration(calibration_slope, 1.0, _risk.logistic_slope, twin=_SLOPE),
    _of_calibration(calibration_intercept, 0.0, _risk.logistic_intercept, twin=_ERROR),
    _of_calibration(
        oe_ratio, 1.0, _risk.observed_over_expected, bounds=NON_NEGATIVE, scale="log"
    ),
    _of_calibration(ici, "lower", _risk.calibration_index, bounds=UNIT),
    _of_calibration(scaled_brier, "higher", _risk.brier_skill, bounds=AT_MOST_ONE),
    _of_a_risk(net_benefit, "higher", of_labels=_BENEFIT_OF_LABELS, **_BENEFIT),
]
