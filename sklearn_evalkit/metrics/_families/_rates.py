"""Rates of right and wrong labels: of all rows, of one class, or averaged over them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

from ..._utils._compat import scorer_parts
from .. import _classification as ours
from .._declaration import (
    NON_NEGATIVE,
    SCORES,
    UNBOUNDED,
    UNIT,
    ClassSums,
    Declaration,
    Formula,
    MeanOf,
    Use,
    Values,
    as_total,
    ratio,
)
from .._samples import Samples


def _is_right(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    same = y == predicted
    return same.all(axis=1) if same.ndim == 2 else same


def _is_wrong(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return ~_is_right(y, predicted)


_ACCURACY = MeanOf(_is_right, is_proportion=True)
_ERROR = MeanOf(_is_wrong, is_proportion=True)
_RATE_OPTIONS = ("average", "beta", "labels", "zero_division")


def _fraction(
    rate: str, beta: float, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if rate == "f":
        return (1 + beta**2) * hits, beta**2 * actual + predicted
    if rate == "jaccard":
        return hits, actual + predicted - hits
    return hits, actual if rate == "recall" else predicted


@dataclass(frozen=True)
class _RateOfClass(Formula):
    """A rate of the class `code` against the rest or, with `of_rest`, the reverse."""

    rate: str
    code: int
    of_rest: bool = False
    beta: float = 1.0
    zero_division: float | None = None

    @property
    def warns_if_undefined(self) -> bool:  # type: ignore[override]
        return self.zero_division is None

    @property
    def is_proportion(self) -> bool:  # type: ignore[override]
        return self.rate in ("recall", "precision")

    @property
    def is_predictive_value(self) -> bool:  # type: ignore[override]
        return self.rate == "precision"

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        actual, predicted = self._is_counted(y), self._is_counted(response)
        counts = map(samples.sum, (actual & predicted, actual, predicted))
        above, below = _fraction(self.rate, self.beta, *counts)
        fallback = self.zero_division or 0.0
        return np.where(below == 0, fallback, ratio(above, below)), below == 0

    def trials(self, y: np.ndarray, response: np.ndarray) -> np.ndarray:
        return self._is_counted(response if self.is_predictive_value else y)

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        shares = weights / weights.sum()
        actual, predicted = (self._is_counted(a)[None] @ shares for a in (y, response))
        counts = actual * predicted, actual, predicted
        return float(ratio(*_fraction(self.rate, self.beta, *counts))[0])

    def _is_counted(self, codes: np.ndarray) -> np.ndarray:
        return codes != self.code if self.of_rest else codes == self.code


@dataclass(frozen=True)
class _AveragedRate(ClassSums):
    """The mean of the classes' rates or, with `complement`, one minus it.

    `average` is "macro", "weighted", or "balanced" for the classes that truly occur.
    """

    rate: str
    n_classes: int
    average: str
    beta: float = 1.0
    complement: bool = False

    def terms(
        self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray
    ) -> list[np.ndarray]:
        above, below = _fraction(self.rate, self.beta, hits, actual, predicted)
        weights = actual if self.average == "weighted" else actual > 0
        if self.average == "macro":
            weights = (actual + predicted) > 0
        lacking = (below == 0) & (weights > 0)
        return [ratio(above, below) * weights, weights, lacking, actual > 0]

    def combine(self, *sums: np.ndarray) -> Values:
        rates, weights, n_lacking, n_present = sums
        values = ratio(rates, weights)
        undefined = (n_lacking > 0) | (n_present < 2)
        return 1 - values if self.complement else values, undefined

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        # A class without a rate counts as 0 in the mean, which is still a number.
        values, _ = super().leave_one_out(y, response, weights)
        return values, np.zeros(len(values), dtype=bool)


def _share_of_rows(
    function: Callable[..., Any], formula: Formula, *, whole_rows: bool, **fields: Any
) -> Declaration:
    """`whole_rows` if a row of several labels is right only when all of them are."""

    def formula_for(use: Use) -> Formula | None:
        suits = use.n_classes or (whole_rows and use.y.ndim == 2)
        is_mean = use.takes_only("normalize") and use.options.get("normalize", True)
        return formula if suits and is_mean else None

    return Declaration(
        function,
        bounds=UNIT,
        scale="logit",
        for_classifiers=True,
        formula=formula_for,
        vary=as_total,
        **fields,
    )


_of_every_class = partial(
    Declaration,
    bounds=UNIT,
    scale="logit",
    for_classifiers=True,
    needs_every_class=True,
)


def _require_zeros_and_ones(y: np.ndarray) -> None:
    """scikit-learn takes any two numbers as several labels, and all but 0 as "yes"."""
    labels = np.unique(y).tolist() if y.ndim == 2 else []
    if len(labels) == 2 and labels != [0, 1]:
        raise ValueError(
            "A rate such as precision, recall or F needs several labels to be coded as "
            f"0 and 1, but y has {labels}. Pass y == {labels[1]!r}."
        )


def _rate(
    function: Callable[..., Any],
    rate: str,
    names: dict[str, dict[str, Any]] | None = None,
    *,
    of_rest: bool = False,
    average: str = "binary",
    macro: str = "macro",
    **fields: Any,
) -> Declaration:
    """A rate with scikit-learn's option `average`, whose default is given."""

    def vary(use: Use) -> dict[str, Any]:
        _require_zeros_and_ones(use.y)
        how = use.options.get("average", average)
        return {
            "has_positive_class": how == "binary",
            "needs_every_class": rate == "jaccard" or how not in ("micro", "weighted"),
            "pooled": rate != "recall" and how not in ("micro", "samples"),
        }

    def formula_for(use: Use) -> Formula | None:
        how, beta = use.options.get("average", average), use.options.get("beta", 1.0)
        if use.classes is None or not use.takes_only(*_RATE_OPTIONS):
            return None
        if not (isinstance(beta, int | float) and 0 < beta < math.inf):
            return None
        zero_division = use.options.get("zero_division", "warn")
        zero_division = None if zero_division == "warn" else zero_division
        labels: Any = use.options.get("labels")
        code = use.positive
        is_one_label = labels is not None and np.size(labels) == 1
        if code is None and how != "samples" and is_one_label:
            # An average over one class is how scikit-learn takes it against the rest.
            matches = np.flatnonzero(np.isin(use.classes, np.ravel(labels)))
            code = int(matches[0]) if len(matches) else None
        if code is not None:
            return _RateOfClass(rate, code, of_rest, beta, zero_division)
        if of_rest or labels is not None or how not in ("macro", "micro", "weighted"):
            return None
        if how == "micro":
            return None if rate == "jaccard" else _ACCURACY
        if zero_division is not None:
            return None
        if how == "macro":
            how = "balanced" if use.empty_classes else macro
        if how == "macro" and use.has_zero_weights:
            return None  # it cannot tell a class of no weight from one that is absent
        return _AveragedRate(rate, use.n_classes, how, beta)

    return _of_every_class(
        function, "higher", names or {}, formula=formula_for, vary=vary, **fields
    )


def _balanced(use: Use, *, complement: bool) -> Formula | None:
    if use.options or not use.n_classes:
        return None
    return _AveragedRate("recall", use.n_classes, "balanced", complement=complement)


def _adjusted_for_chance(use: Use) -> dict[str, Any]:
    if not use.options.get("adjusted"):
        return {}
    return {"bounds": UNBOUNDED, "scale": "linear", "needs_every_class": False}


def _check_beta(beta: float) -> None:
    if not 0 < beta < math.inf:
        raise ValueError(
            f"beta must be above 0, got {beta!r}. Use 2 to favour recall, or 0.5 to "
            "favour precision."
        )


def _likelihood_ratio(scorer: str) -> list[Declaration]:
    """scikit-learn exports these only as scorers."""
    parts = scorer_parts(metrics.get_scorer(scorer))
    if parts is None:  # pragma: no cover
        return []
    best: Any = "higher" if parts.sign > 0 else "lower"
    fields: dict[str, Any] = {"has_positive_class": True, "pooled": True}
    return [
        _of_every_class(
            parts.function, best, bounds=NON_NEGATIVE, scale="log", **fields
        )
    ]


METRICS = [
    _share_of_rows(metrics.accuracy_score, _ACCURACY, whole_rows=True, best="higher"),
    _share_of_rows(metrics.hamming_loss, _ERROR, whole_rows=False, best="lower"),
    _share_of_rows(
        metrics.zero_one_loss,
        _ERROR,
        whole_rows=True,
        best="lower",
        names={"error": {}},
    ),
    _of_every_class(
        ours.balanced_error_rate,
        "lower",
        names={"ber": {}},
        negated_names=("neg_ber",),
        formula=partial(_balanced, complement=True),
    ),
    _of_every_class(
        metrics.balanced_accuracy_score,
        "higher",
        formula=partial(_balanced, complement=False),
        vary=_adjusted_for_chance,
    ),
    _of_every_class(
        metrics.top_k_accuracy_score, "higher", responses=SCORES, vary=as_total
    ),
    _rate(ours.sensitivity_score, "recall", {"sensitivity": {}}, macro="balanced"),
    _rate(ours.specificity_score, "recall", {"specificity": {}}, of_rest=True),
    _rate(metrics.precision_score, "precision", {"ppv": {}}),
    _rate(ours.negative_predictive_value, "precision", {"npv": {}}, of_rest=True),
    _rate(metrics.recall_score, "recall"),
    _rate(metrics.jaccard_score, "jaccard"),
    _rate(metrics.f1_score, "f"),
    _rate(metrics.fbeta_score, "f", {"micro_f": {"beta": 1.0, "average": "micro"}}),
    _rate(
        ours.f_beta_score,
        "f",
        {"f_beta": {}},
        shown_options=("beta",),
        checks={"beta": _check_beta},
    ),
    _rate(ours.macro_f_score, "f", {"macro_f": {}}, average="macro"),
    *_likelihood_ratio("positive_likelihood_ratio"),
    *_likelihood_ratio("neg_negative_likelihood_ratio"),
]
