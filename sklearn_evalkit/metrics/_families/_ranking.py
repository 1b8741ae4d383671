"""Areas under the ROC and precision-recall curves, which read the order of scores."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

from ..._utils._validation import check_fraction
from ...stats._labels import UNNAMED, positive_class
from .._declaration import (
    SCORES,
    UNIT,
    Declaration,
    Formula,
    Use,
    Values,
    ratio,
    scores_of,
)
from .._samples import Samples, Standing, WithoutEach, tally

_MAX_FPR = 0.1


def partial_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    max_fpr: float = _MAX_FPR,
    pos_label: Any = UNNAMED,
    sample_weight: Any = None,
) -> float:
    """The area under the ROC curve up to a false-positive rate, for two classes.

    It is standardised as by McClish (1989), so that 0.5 is chance and 1 is perfect.
    """
    if max_fpr != 1:
        check_fraction("max_fpr", max_fpr)
    classes = np.unique(y_true).tolist()
    if len(classes) > 2 or np.size(y_true) != len(y_true):
        raise ValueError(
            f"The partial AUC needs two classes and one label per row, got {classes}."
        )
    positive = np.ravel(y_true) == positive_class(classes, pos_label)
    options = {"max_fpr": max_fpr, "sample_weight": sample_weight}
    return float(metrics.roc_auc_score(positive, y_score, **options))


@dataclass(frozen=True)
class _AreaUnderCurve(Formula):
    code: int = 1
    is_auc = True

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        positive = y == self.code
        pairs = samples.sum(positive) * samples.sum(~positive)
        in_order = samples.concordance(positive, scores_of(response, self.code))
        area = np.clip(ratio(in_order, pairs), 0, 1)
        return np.where(pairs > 0, area, np.nan), pairs == 0

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        return 0.5


@dataclass(frozen=True)
class _PartialArea(Formula):
    code: int
    max_fpr: float

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        positive = y == self.code
        area = samples.credit(positive, scores_of(response, self.code), self._width)
        return self._standardised(area, samples.sum(positive) * samples.sum(~positive))

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        # The curve is in counts, and rises by `rise` over `run` at each distinct score.
        positive, rest = y == self.code, WithoutEach(weights)
        level, rise, run = tally(positive, scores_of(response, self.code), weights)
        height, start = np.cumsum(rise) - rise, np.cumsum(run) - run
        middle = height + rise / 2
        before = np.cumsum(run * middle) - run * middle

        def area_into(step: np.ndarray, end: np.ndarray, run: np.ndarray) -> np.ndarray:
            part = end - start[step]
            mean_height = height[step] + rise[step] * ratio(part, run) / 2
            return before[step] + part * mean_height

        def area_to(end: np.ndarray) -> np.ndarray:
            step = np.maximum(start.searchsorted(end) - 1, 0)
            return area_into(step, end, run[step])

        widths = self._width(Standing(height + rise, start, start + run, run.sum()))
        end, shorter = self.max_fpr * rest.sum(~positive), run[level] - weights
        area = np.select(
            [positive, end <= start[level], end < start[level] + shorter],
            [
                rise @ widths - weights * widths[level],
                area_to(end),
                area_into(level, end, shorter),
            ],
            area_to(end + weights) - weights * middle[level],
        )
        return self._standardised(area, rest.sum(positive) * rest.sum(~positive))

    def _width(self, standing: Standing) -> np.ndarray:
        """How much of the range a positive row lifts the curve over; ties ramp up."""
        first, last = standing.negatives_above, standing.negatives_at_least
        end = self.max_fpr * standing.negatives
        width = np.maximum(end - last, 0)
        if first is not last:
            width += ratio((np.clip(end, first, last) - first) ** 2, 2 * (last - first))
        return width

    def _standardised(self, area: np.ndarray, pairs: np.ndarray) -> Values:
        chance = self.max_fpr**2 / 2
        values = (1 + (ratio(area, pairs) - chance) / (self.max_fpr - chance)) / 2
        return np.where(pairs > 0, np.minimum(values, 1), np.nan), pairs == 0


@dataclass(frozen=True)
class _AveragePrecision(Formula):
    code: int

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        positive = y == self.code
        total = samples.credit(positive, scores_of(response, self.code), _precision)
        positives = samples.sum(positive)
        return np.minimum(ratio(total, positives), 1), positives == 0

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        """Exact for equal weights; otherwise to first order in a row's weight."""
        positive = y == self.code
        level, gained, lost = tally(positive, scores_of(response, self.code), weights)
        true_positives, false = np.cumsum(gained), np.cumsum(lost)
        called, n_called = (
            true_positives + false,
            np.cumsum(np.bincount(level, weights > 0)),
        )
        precision = ratio(true_positives, called)
        # A row's removal moves the precision at its own score and at every lower one.
        per_weight = ratio(n_called, called**2 * (n_called - 1))
        up, down = true_positives * per_weight, false * per_weight
        raised, lowered = (np.cumsum((gained * a)[::-1])[::-1] for a in (up, down))
        own = precision[level] - weights * down[level]
        change = np.where(positive, -lowered[level] - own, raised[level])
        positives = WithoutEach(weights).sum(positive)
        return ratio(gained @ precision + weights * change, positives), positives == 0


def _precision(standing: Standing) -> np.ndarray:
    true_positives = standing.positives_at_least
    return true_positives / np.maximum(
        true_positives + standing.negatives_at_least, np.finfo(float).tiny
    )


@dataclass(frozen=True)
class _OverClasses(Formula):
    """The mean of each class's area against the rest, `weighted` by its size or not."""

    areas: dict[int, Formula]
    weighted: bool

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        return self._mean(y, samples, lambda area: area(y, response, samples))

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        rest = WithoutEach(weights)
        return self._mean(y, rest, lambda a: a.leave_one_out(y, response, weights))

    def _mean(
        self, y: np.ndarray, samples: Samples | WithoutEach, score: Any
    ) -> Values:
        total, shares = np.zeros((2, len(samples.total)))
        undefined = np.zeros(len(total), dtype=bool)
        for code, area in self.areas.items():
            values, lacking = score(area)
            share = samples.sum(y == code) if self.weighted else 1.0
            total, shares = total + share * values, shares + share
            undefined |= lacking
        return total / shares, undefined


def _over_classes(area: Any, use: Use) -> Formula | None:
    average = use.options.get("average", "macro")
    if average not in ("macro", "weighted"):
        return None
    codes = range(use.n_classes) if use.n_classes > 2 else [1]
    return _OverClasses({code: area(code) for code in codes}, average == "weighted")


def _roc_formula(use: Use) -> Formula | None:
    if use.n_classes == 2 and not use.options:
        return _AreaUnderCurve()
    if use.options.get("max_fpr") is not None:
        return _partial_formula(use)
    is_against_rest = use.options.get("multi_class") == "ovr" and use.n_classes
    if is_against_rest and use.takes_only("multi_class", "average"):
        is_proba = use.response == "predict_proba"
        return _over_classes(_AreaUnderCurve, use) if is_proba else None
    return None


def _partial_formula(use: Use) -> Formula | None:
    max_fpr = use.options.get("max_fpr", _MAX_FPR)
    if use.n_classes != 2 or use.positive is None or not use.takes_only("max_fpr"):
        return None
    is_valid = isinstance(max_fpr, int | float) and 0 < max_fpr <= 1
    return _PartialArea(use.positive, max_fpr) if is_valid else None


def _precision_formula(use: Use) -> Formula | None:
    if not (use.n_classes and use.takes_only("average")):
        return None
    if use.positive is None:
        return _over_classes(_AveragePrecision, use)
    return _AveragePrecision(use.positive) if not use.options else None


def _if_partial(use: Use) -> dict[str, Any]:
    max_fpr = use.options.get("max_fpr")
    return {"has_positive_class": bool(max_fpr), "pooled": max_fpr not in (None, 1)}


_area = partial(
    Declaration,
    best="higher",
    bounds=UNIT,
    responses=SCORES,
    scale="logit",
    for_classifiers=True,
    needs_every_class=True,
    ranks_rows=True,
)

METRICS = [
    _area(metrics.roc_auc_score, formula=_roc_formula, vary=_if_partial),
    _area(
        partial_auc_score,
        names={"partial_auc": {}},
        has_positive_class=True,
        pooled=True,
        formula=_partial_formula,
    ),
    _area(
        metrics.average_precision_score,
        pooled=True,
        formula=_precision_formula,
        vary=lambda use: {"has_positive_class": use.n_classes == 2},
    ),
    Declaration(metrics.dcg_score, "higher"),
    Declaration(metrics.ndcg_score, "higher"),
    Declaration(metrics.label_ranking_average_precision_score, "higher"),
    Declaration(metrics.label_ranking_loss, "lower"),
    Declaration(metrics.coverage_error, "lower"),
    Declaration(metrics.hinge_loss, "lower"),
]
