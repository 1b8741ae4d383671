"""The tests that read the predictions on a single holdout."""

from typing import Any

import numpy as np

from .. import stats
from .._predictions import Metric, PredictionBatch
from .._splits import Dataset, Plan
from .._uncertainty import HeldOutScore, independent_units, is_smooth
from .._utils._arrays import distinct
from ..stats._test_result import HypothesisTestResult
from ._scores import Pair

_FEWEST_UNITS = 3


def needs_bootstrap(pair: Pair) -> bool:
    """Whether the default resamples a test set, since the jackknife may fail on it."""
    metric, plan = pair.metric, pair.plan
    is_test_set = plan.is_holdout and len(plan) == 1
    if not (is_test_set and pair.has_predictions and metric.responses):
        return False
    if is_smooth(metric) and all(side.contributions for side in (pair.a, pair.b)):
        return False
    if pair.looks_like_a_series or pair.a.too_few_rows or pair.b.too_few_rows:
        return False
    return independent_units(plan, metric.data).effective_size(metric) >= _FEWEST_UNITS


def bootstrap(pair: Pair, **options: Any) -> HypothesisTestResult:
    return pair.resamples.bootstrap_test(**options)


def permutation(pair: Pair, **options: Any) -> HypothesisTestResult:
    return pair.resamples.swap_test(**options)


def mcnemar(pair: Pair, **options: Any) -> HypothesisTestResult:
    # A row counts as a hit when it takes the higher of the metric's two values, so
    # that the difference is in the metric's units for an error as for an accuracy.
    hits = [
        side.metric.row_values(_tested(side)) > side.metric.bounds[0]
        for side in (pair.a, pair.b)
    ]
    return stats.mcnemar_test(np.ones_like(hits[0]), hits[0], hits[1], **options)


def delong(pair: Pair, **options: Any) -> HypothesisTestResult:
    scores = []
    for side in (pair.a, pair.b):
        response = _tested(side).responses[side.metric.responses[0]]
        scores.append(response[:, 1] if response.ndim == 2 else response)
    data, rows = pair.metric.data, pair.plan.test_rows
    groups = data.units.of_row[rows] if _has_groups(data) else None
    return stats.delong_test(
        data.targets[rows], scores[0], scores[1], groups=groups, **options
    )


def _tested(side: HeldOutScore) -> PredictionBatch:
    return side.record.predictions()


def _has_groups(data: Dataset) -> bool:
    return data.units.count < data.n_samples


def _refuse_weights(name: str, metric: Metric) -> None:
    if metric.weights is not None:
        raise ValueError(
            f'method="{name}" counts each row once, so it cannot take sample_weight. '
            'Choose method="auto", or weight the fit alone with '
            "step__sample_weight in a pipeline."
        )


def check_resampled(metric: Metric, plan: Plan) -> None:
    metric.require_replay("Resampling a test set")


def check_mcnemar(metric: Metric, plan: Plan) -> None:
    if not (metric.pointwise and metric.is_proportion):
        raise ValueError(
            'method="mcnemar" takes only the accuracy or the error of classifiers, got '
            f'{metric.name!r}. Leave scoring=None, or choose method="auto".'
        )
    _refuse_weights("mcnemar", metric)
    if _has_groups(metric.data):
        raise ValueError(
            'method="mcnemar" needs independent rows, and the rows of a group are not. '
            'Choose method="auto" or method="delong", which allow for groups.'
        )


def check_delong(metric: Metric, plan: Plan) -> None:
    if not metric.is_auc or metric.bounds[0] < 0:
        raise ValueError(
            'method="delong" takes only the AUC of two classes, got '
            f'{metric.name!r}. Leave scoring=None, or choose method="auto".'
        )
    _refuse_weights("delong", metric)
    data, rows = metric.data, plan.test_rows
    units, codes = data.units.of_row[rows], data.targets[rows]
    count = min(len(distinct(units[codes == code])) for code in (0, 1))
    if count < 2:
        raise ValueError(
            f'method="delong" needs at least 2 {data.units.noun}s of each class in the '
            f"test set, but one class has {count}. Pass a cv with a larger test set, "
            'or choose method="auto".'
        )
