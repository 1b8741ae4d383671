"""Agreement between two labellings, beyond what chance gives."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.utils.multiclass import unique_labels

from ..._utils._validation import check_option
from .._declaration import ClassSums, Declaration, Formula, Use, Values, ratio
from .._samples import Samples, WithoutEach

# Sums of weights leave a residue where a difference should be 0.
_RESIDUE = 1e-13
_POWERS = {"linear": 1, "quadratic": 2}


def kappa_score(
    y_true: Any,
    y_pred: Any,
    *,
    weights: str | None = None,
    labels: Any = None,
    sample_weight: Any = None,
) -> float:
    """Cohen's kappa, with "linear" or "quadratic" `weights` for ordered classes.

    `labels` gives their order, which text needs. An evaluator keeps a class's place
    even in a test set that lacks it.
    """
    _check_order(unique_labels(y_true, y_pred).tolist(), weights, labels)
    options = {"weights": weights, "labels": labels, "sample_weight": sample_weight}
    return float(metrics.cohen_kappa_score(y_true, y_pred, **options))


def _check_order(classes: list[Any], weights: Any, labels: Any) -> None:
    check_option("weights", weights, [None, *_POWERS])
    if labels is None and weights and len(classes) > 2 and isinstance(classes[0], str):
        raise ValueError(
            f"A weighted kappa needs the order of the classes {classes}, which text "
            "does not give. Pass them as labels=, from the lowest to the highest."
        )
    if labels is not None and not set(classes) <= set(labels):
        raise ValueError(f"labels={labels!r} must hold all of the classes {classes}.")


@dataclass(frozen=True)
class _Matthews(ClassSums):
    n_classes: int

    def terms(
        self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray
    ) -> list[np.ndarray]:
        return [hits, actual, actual * predicted, actual**2, predicted**2]

    def combine(self, *sums: np.ndarray) -> Values:
        hits, total, by_chance, *squares = sums
        actual, predicted = (_beyond(total**2, square) for square in squares)
        values = ratio(hits * total - by_chance, np.sqrt(actual * predicted))
        return np.clip(values, -1, 1), actual == 0


@dataclass(frozen=True)
class _Kappa(ClassSums):
    n_classes: int

    def terms(
        self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray
    ) -> list[np.ndarray]:
        return [hits, actual, actual * predicted]

    def combine(self, *sums: np.ndarray) -> Values:
        hits, total, by_chance = sums
        return _kappa(total * (total - hits), _beyond(total**2, by_chance))


@dataclass(frozen=True, eq=False)
class _WeightedKappa(Formula):
    """A disagreement costs a power of the distance between the classes' `places`.

    With `closes_gaps`, a class that a sample lacks takes no place, as in scikit-learn.
    """

    places: np.ndarray
    power: int
    closes_gaps: bool

    def __call__(self, y: np.ndarray, response: np.ndarray, samples: Samples) -> Values:
        k, costs = len(self.places), self._costs(self.places)
        actual, predicted = samples.count(y, k), samples.count(response, k)
        observed = samples.sum(costs[y, response])
        expected = (actual @ costs * predicted).sum(axis=1)
        present = actual + predicted > 0
        for index in np.flatnonzero(self.closes_gaps & ~present.all(axis=1)).tolist():
            rows, weights = samples.one(index)
            costs = self._costs(np.cumsum(present[index]))
            observed[index] = weights @ costs[y[rows], response[rows]]
            expected[index] = actual[index] @ costs @ predicted[index]
        return _kappa(samples.total * observed, expected)

    def leave_one_out(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> Values:
        k, rest = len(self.places), WithoutEach(weights)
        actual, predicted = (
            np.bincount(y, weights, k),
            np.bincount(response, weights, k),
        )
        places = np.cumsum(actual + predicted > 0) if self.closes_gaps else self.places
        costs = self._costs(places)
        own = costs[y, response]
        lost = (costs @ predicted)[y] + (actual @ costs)[response] - weights * own
        expected = _beyond(actual @ costs @ predicted, weights * lost)
        return _kappa(rest.total * rest.sum(own), expected)

    def no_information(
        self, y: np.ndarray, response: np.ndarray, weights: np.ndarray
    ) -> float:
        return 0.0

    def _costs(self, places: np.ndarray) -> np.ndarray:
        return np.abs(places[:, None] - places).astype(float) ** self.power


def _beyond(whole: np.ndarray, part: np.ndarray) -> np.ndarray:
    return np.where(whole - part > _RESIDUE * whole, whole - part, 0.0)


def _kappa(observed: np.ndarray, expected: np.ndarray) -> Values:
    return np.where(expected > 0, 1 - ratio(observed, expected), np.nan), expected == 0


def _kappa_formula(use: Use, *, closes_gaps: bool) -> Formula | None:
    if use.classes is None or not use.takes_only("weights", "labels"):
        return None
    weights, labels = use.options.get("weights"), use.options.get("labels")
    classes = use.classes.tolist()
    if not closes_gaps:
        _check_order(classes, weights, labels)
    order = classes if labels is None else list(labels)
    if not set(classes) <= set(order) or weights not in (None, *_POWERS):
        return None
    if weights is None:
        return _Kappa(use.n_classes)
    closes_gaps = closes_gaps and labels is None
    if closes_gaps and use.has_zero_weights:
        return None  # it cannot tell a class of no weight from one that is absent
    places = np.array([order.index(label) for label in classes])
    return _WeightedKappa(places, _POWERS[weights], closes_gaps)


_agreement = partial(
    Declaration,
    best="higher",
    bounds=(-1.0, 1.0),
    for_classifiers=True,
    needs_every_class=True,
    pooled=True,
)

METRICS = [
    _agreement(
        metrics.matthews_corrcoef,
        names={"mcc": {}},
        formula=lambda use: _Matthews(use.n_classes) if use.n_classes else None,
    ),
    _agreement(
        kappa_score,
        names={"kappa": {}},
        formula=partial(_kappa_formula, closes_gaps=False),
    ),
    _agreement(
        metrics.cohen_kappa_score, formula=partial(_kappa_formula, closes_gaps=True)
    ),
    *(
        Declaration(function, "higher")
        for function in (
            metrics.adjusted_mutual_info_score,
            metrics.adjusted_rand_score,
            metrics.completeness_score,
            metrics.fowlkes_mallows_score,
            metrics.homogeneity_score,
            metrics.mutual_info_score,
            metrics.normalized_mutual_info_score,
            metrics.rand_score,
            metrics.v_measure_score,
        )
    ),
]
