"""The tests that read the predictions on a single holdout, and the choice of one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import stats
from .._predictions import Metric, PredictionBatch
from .._splits import Dataset, Plan
from .._uncertainty import HeldOutScore, independent_units, is_cheap
from ..stats._test_result import HypothesisTestResult
from ._scores import Pair

_FEWEST_UNITS = 3
_FEW_GROUPS = 20
_MANY_ROWS = 5000


def default_test(pair: Pair) -> str | None:
    """The name of the soundest test on one test set; None leaves it to the design."""
    metric, plan = pair.metric, pair.plan
    is_test_set = plan.is_holdout and len(plan) == 1
    if not (is_test_set and pair.has_predictions and metric.responses):
        return None
    if pair.looks_like_a_series:
        return None
    if _passes(check_mcnemar, metric, plan):
        return "mcnemar"
    rows, grouped = plan.test_rows, _has_groups(metric.data)
    weights = None if metric.weights is None else metric.weights[rows]
    sizes = np.bincount(metric.data.units.of_row[rows], weights)
    if independent_units(plan, metric.data).too_few(sizes):
        return None
    is_auc = _passes(check_delong, metric, plan)
    if is_auc and not grouped:
        return "delong"
    # Resampling so many rows takes minutes, and the jackknife then agrees with it.
    is_merged = metric.pointwise or metric.reads_labels
    if len(rows) > _MANY_ROWS and is_cheap(metric) and not (is_merged or is_auc):
        return None
    effective = pair.resamples.df + 1
    # Obuchowski's test counts the groups, however few of them hold the rows.
    if is_auc and effective >= min(_FEW_GROUPS, np.count_nonzero(sizes) / 2):
        return "delong"
    return "bootstrap" if effective >= _FEWEST_UNITS else None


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


def _passes(check: Callable[[Metric, Plan], None], metric: Metric, plan: Plan) -> bool:
    try:
        check(metric, plan)
    except ValueError:
        return False
    return True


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
    count = min(len(np.unique(units[codes == code])) for code in (0, 1))
    if count < 2:
        raise ValueError(
            f'method="delong" needs at least 2 {data.units.noun}s of each class in the '
            f"test set, but one class has {count}. Pass a cv with a larger test set, "
            'or choose method="auto".'
        )
