"""Metrics at the threshold that meets a constraint, such as a specificity of 0.9."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..._utils._validation import check_fraction
from ...stats._arrays import finite_array
from ...stats._labels import UNNAMED, event_and_scores
from ...stats._operating_points import (
    PRECISION,
    SELECTION_RATE,
    SENSITIVITY,
    SPECIFICITY,
    OperatingPoint,
    counts_along_curve,
)
from .._declaration import SCORES, UNIT, Declaration, Formula, Use, Values, scores_of
from .._samples import Samples, tally

_RATE, _TOP = 0.9, 0.1
# With fewer rows on its far side, the threshold is the sample's most extreme score or
# near it, and nothing shows how the curve runs there.
_FEWEST_BEYOND = 3

_AT_SPECIFICITY = partial(OperatingPoint, SENSITIVITY, SPECIFICITY, "lowest")
_AT_SENSITIVITY = partial(OperatingPoint, SPECIFICITY, SENSITIVITY, "highest")
_AT_RECALL = partial(OperatingPoint, PRECISION, SENSITIVITY, "highest")
_AT_PRECISION = partial(OperatingPoint, SENSITIVITY, PRECISION, "lowest")
_AT_TOP = partial(OperatingPoint, PRECISION, SELECTION_RATE, "exact")


def sensitivity_at_specificity(
    y_true: Any,
    y_score: Any,
    *,
    specificity: float = _RATE,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The highest sensitivity among the thresholds that have this specificity."""
    point = _AT_SPECIFICITY(check_fraction("specificity", specificity))
    return _score(point, y_true, y_score, pos_label, sample_weight)


def specificity_at_sensitivity(
    y_true: Any,
    y_score: Any,
    *,
    sensitivity: float = _RATE,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The highest specificity among the thresholds that have this sensitivity."""
    point = _AT_SENSITIVITY(check_fraction("sensitivity", sensitivity))
    return _score(point, y_true, y_score, pos_label, sample_weight)


def precision_at_recall(
    y_true: Any,
    y_score: Any,
    *,
    recall: float = _RATE,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The precision at the highest threshold that has this recall.

    The best precision over all higher recalls would be optimistic.
    """
    point = _AT_RECALL(check_fraction("recall", recall))
    return _score(point, y_true, y_score, pos_label, sample_weight)


def recall_at_precision(
    y_true: Any,
    y_score: Any,
    *,
    precision: float = _RATE,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The highest recall among the thresholds that have this precision; 0 if none."""
    point = _AT_PRECISION(check_fraction("precision", precision))
    return _score(point, y_true, y_score, pos_label, sample_weight)


def precision_at_top(
    y_true: Any,
    y_score: Any,
    *,
    fraction: float = _TOP,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The share of positives in the highest-scored rows; tied rows share the cut."""
    point = _AT_TOP(check_fraction("fraction", fraction))
    return _score(point, y_true, y_score, pos_label, sample_weight)


def _score(
    point: OperatingPoint, y_true: Any, y_score: Any, pos_label: Any, weights: Any
) -> float:
    positive, scores = event_and_scores(y_true, y_score, pos_label)
    weights = np.ones(len(positive)) if weights is None else np.asarray(weights, float)
    _, *classes = tally(positive, finite_array("y_score", scores), weights)
    if not all(map(np.any, classes)):
        raise ValueError(
            "An operating point needs positive and negative rows, but y_true holds "
            "only one class. Use more rows, or stratified folds."
        )
    return point.value(counts_along_curve(*classes))


@dataclass(frozen=True)
class _AtOperatingPoint(Formula):
    point: OperatingPoint
    code: int
    has_plain_error = True
    undefined_where = "a class is absent"

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        positive, scores = y == self.code, scores_of(response, self.code)
        values, sorted_rows = np.full(len(samples.total), np.nan), None
        for index in range(len(values)):
            rows, weights = samples.one(index)
            if rows != sorted_rows:  # resamples share their rows, and so one sort
                level, sorted_rows = (
                    tally(positive[rows], scores[rows], weights)[0],
                    rows,
                )
            sides = positive[rows], ~positive[rows]
            classes = [np.bincount(level, weights * side) for side in sides]
            if all(map(np.any, classes)):
                values[index] = self.point.value(counts_along_curve(*classes))
        return values, np.isnan(values)

    @property
    def is_predictive_value(self) -> bool:  # type: ignore[override]
        return self.point.measured == PRECISION

    def trials(self, y: np.ndarray, response: np.ndarray) -> np.ndarray:
        if self.is_predictive_value:
            scores = scores_of(response, self.code)
            level, *classes = tally(y == self.code, scores, np.ones(len(y)))
            return self.point.flags(counts_along_curve(*classes), level)
        return np.array(self.point.measured.below, dtype=bool)[2 * (y == self.code) + 1]

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        positive = y == self.code
        level, *classes = tally(positive, scores_of(response, self.code), weights)
        curve = counts_along_curve(*classes)
        if not all(self.point.trials(curve)):
            return np.full(len(y), np.nan), np.ones(len(y), dtype=bool)
        influence = self.point.influence(curve, positive, level, _row_weight(weights))
        return self.point.value(curve) - weights * influence, np.zeros(len(y), bool)

    def too_few_rows(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> str | None:
        _, *classes = tally(y == self.code, scores_of(response, self.code), weights)
        n_fixed = self.point.trials(counts_along_curve(*classes))[0] / _row_weight(
            weights
        )
        target = self.point.target
        if not n_fixed:
            return f"no threshold reaches {target:g}"
        if (n_beyond := n_fixed * min(target, 1 - target)) + 1e-9 >= _FEWEST_BEYOND:
            return None
        return (
            f"a rate of {target:g} among {n_fixed:,.0f} rows leaves only "
            f"{n_beyond:.2g} beyond the threshold, and {_FEWEST_BEYOND} are needed"
        )


def _row_weight(weights: np.ndarray) -> float:
    """The weight that amounts to one row, by Kish's effective sample size."""
    return float(weights @ weights / weights.sum())


def _declare(
    function: Callable[..., float],
    point_at: Callable[[float], OperatingPoint],
    option: str,
    default: float = _RATE,
) -> Declaration:
    def formula(use: Use) -> Formula | None:
        point = point_at(check_fraction(option, use.options.get(option, default)))
        return None if use.positive is None else _AtOperatingPoint(point, use.positive)

    return Declaration(
        function,
        "higher",
        names={function.__name__: {}},
        bounds=UNIT,
        responses=SCORES,
        scale="logit",
        for_classifiers=True,
        has_positive_class=True,
        needs_every_class=True,
        ranks_rows=True,
        pooled=True,
        formula=formula,
        checks={option: partial(check_fraction, option)},
        shown_options=(option,),
    )


METRICS = [
    _declare(sensitivity_at_specificity, _AT_SPECIFICITY, "specificity"),
    _declare(specificity_at_sensitivity, _AT_SENSITIVITY, "sensitivity"),
    _declare(precision_at_recall, _AT_RECALL, "recall"),
    _declare(recall_at_precision, _AT_PRECISION, "precision"),
    _declare(precision_at_top, _AT_TOP, "fraction", _TOP),
]
