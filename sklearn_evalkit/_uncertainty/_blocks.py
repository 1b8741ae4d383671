"""The variance of a score over time, whose independent units are long stretches."""

from dataclasses import replace

import numpy as np

from .._notes.intervals import assumes_stationarity, too_dependent, too_few_times
from .._predictions import Metric, PredictionRecord
from .._splits import Plan, named_times
from .._utils._arrays import distinct
from ..stats._interval_result import Bounds
from ..stats._time_series import (
    Timeline,
    block_standard_error,
    block_starts,
    effective_length,
    is_dependent,
)
from ._contributions import Contributions
from ._estimate import Estimate, no_interval
from ._transforms import Log, Logit, Transform, on_scale

# One model's losses are skewed, and share the luck of its training rows. Both mostly
# cancel in a difference. The factor was chosen by simulation.
_ONE_MODEL_FACTOR = 1.5
# Below this effective sample size there is no interval. One fit needs more, because
# only refits show how much of the score is the luck of the training period.
_SMALLEST, _SMALLEST_FOR_ONE_FIT = 5, 10
_FEW_TIMES = 20

_COVERS = "the mean score over time"


def blocks(parts: Contributions) -> Estimate:
    """A t on the means of a few blocks of time; rows of one time are combined first."""
    ranks, totals, weights = _by_time(parts)
    if len(ranks) < 2:
        return no_interval(
            "a single time was tested, and 2 are needed.", parts.estimate
        )
    starts, names = block_starts(totals), named_times(parts.plan, parts.data)
    times = ranks if names is None else names[ranks]
    timeline = Timeline(times, parts.estimate + totals / weights, weights, starts)
    notes = [assumes_stationarity()]
    if not _has_only_long_windows(totals, parts.plan):
        effective = effective_length(totals)
        if effective < _smallest_effective_size(len(totals), parts.plan):
            reason = too_dependent(len(totals), max(int(effective), 1))
            return Estimate(estimate=parts.estimate, notes=(reason,), timeline=timeline)
        if len(totals) < _FEW_TIMES:
            notes.append(too_few_times(len(totals)))
    error = block_standard_error(totals, weights, starts)
    inferred = Estimate(
        estimate=parts.estimate,
        standard_error=error,
        df=len(starts) - 1,
        bounds=parts.bounds,
        method=f"t over {len(starts)} blocks of time",
        covers=_COVERS,
        notes=tuple(notes),
        timeline=timeline,
    )
    if parts.metric is None:
        return inferred
    error *= _ONE_MODEL_FACTOR
    return replace(inferred, standard_error=error, transform=_transform(parts.metric))


def blocks_of_splits(
    scores: np.ndarray, plan: Plan, metric: Metric, estimate: float, bounds: Bounds
) -> Estimate:
    """The same where only each split's score is known; NaN where it has none."""
    assert plan.times is not None
    splits = np.flatnonzero(~np.isnan(scores))
    rows = plan.test_rows[plan.offsets[splits]]
    return blocks(
        Contributions(
            data=metric.data,
            plan=plan,
            estimate=estimate,
            values=scores[splits],
            weights=np.full(len(splits), 1 / len(splits)),
            rows=rows,
            splits=splits,
            units=plan.times[rows],
            bounds=bounds,
        )
    )


def shows_dependence(parts: Contributions | None) -> bool:
    """Whether the values of neighbouring times are alike."""
    return parts is not None and is_dependent(_by_time(parts)[1])


def errors_show_dependence(records: list[PredictionRecord]) -> bool:
    """The same of the regressors' mean signed error, on one test set."""
    data, tested = records[0].data, [record.held_out() for record in records]
    if data.task != "regressor" or any("predict" not in t.responses for t in tested):
        return False
    y = _row_means(data.y[tested[0].rows])
    by_row = np.mean([_row_means(t.responses["predict"]) - y for t in tested], axis=0)
    return shows_dependence(Contributions.of_values(records[0], by_row))


def _row_means(values: np.ndarray) -> np.ndarray:
    """The mean over a row's outputs, or over its predicted quantiles."""
    return values.reshape(len(values), -1).mean(axis=1)


def _by_time(parts: Contributions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tested times' ranks, with the sum of deviations and of weights in each."""
    weights = np.bincount(parts.units, parts.weights)
    ranks = np.flatnonzero(weights)
    return ranks, np.bincount(parts.units, parts.deviations)[ranks], weights[ranks]


def _transform(metric: Metric) -> Transform:
    if metric.target is not None:
        return on_scale(metric.scale)
    return (Transform(), Log(), Logit())[int(np.isfinite(metric.bounds).sum())]


def _has_only_long_windows(totals: np.ndarray, plan: Plan) -> bool:
    """Whether these are the scores of a few test sets, which span many times."""
    assert plan.times is not None
    if len(totals) >= _FEW_TIMES:
        return False
    return len(distinct(plan.times[plan.test_rows])) >= _FEW_TIMES


def _smallest_effective_size(n_times: int, plan: Plan) -> float:
    """A short series is only held to half its length, which chance seldom breaks."""
    return min(_SMALLEST_FOR_ONE_FIT if len(plan) == 1 else _SMALLEST, n_times / 2)
