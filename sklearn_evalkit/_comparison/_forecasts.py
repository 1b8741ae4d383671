"""Diebold and Mariano's test, on the predictions of splits that go forward in time."""

from typing import Any

import numpy as np

from .. import stats
from .._predictions import Metric
from .._splits import Plan
from ..stats._test_result import HypothesisTestResult
from ._scores import Pair


def diebold_mariano(pair: Pair, **options: Any) -> HypothesisTestResult:
    """On each time's mean loss. The horizon is one more than the splits' gap."""
    plan, metric, means = pair.plan, pair.metric, []
    assert plan.times is not None
    for side in (pair.a, pair.b):
        if side.has_only_split_scores:
            raise ValueError(
                'method="diebold_mariano" needs each row\'s prediction, and a search '
                'keeps none. Use method="auto", or ModelComparison.'
            )
        tested = side.record.select_splits(pair.used).predictions()
        times = plan.times[tested.rows]
        weights = (
            np.ones(len(times))
            if metric.weights is None
            else metric.weights[tested.rows]
        )
        totals = np.bincount(times, weights)
        losses = np.bincount(times, weights * side.metric.row_values(tested))
        means.append(losses[totals > 0] / totals[totals > 0])
    leads = [
        plan.times[test].min() - plan.times[train].max()
        for train, test in plan
        if len(train)
    ]
    horizon = max(int(min(leads, default=1)), 1)
    return stats.diebold_mariano_test(*means, horizon=horizon, **options)


def check_diebold_mariano(metric: Metric, plan: Plan) -> None:
    if not metric.pointwise:
        raise ValueError(
            'method="diebold_mariano" needs a metric that is a mean over rows, such as '
            f"'mse' or 'mae', and {metric.name!r} is not. Use method=\"auto\"."
        )
