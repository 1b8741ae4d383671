"""Each prediction's part in a score, when the splits go forward in time."""

from itertools import pairwise

import numpy as np

from .._predictions import Metric, PredictionBatch
from .._utils._arrays import distinct
from .._utils._warnings import capture_warnings
from ._averaging import Average, r2_within_windows
from ._jackknife import Influence, pseudo_values_of_blocks, pseudo_values_of_rows

# A metric without a formula is called once without each of this many stretches.
_N_STRETCHES = 50


def influence_over_time(average: Average) -> Influence:
    """Each entry's split's score, plus its pull on that; the units are times.

    The jackknife stays within a split, since scoring all the test sets together would
    take a trend across them for skill.
    """
    record, metric = average.record, average.metric
    plan, predictions = record.plan, record.held_out()
    assert plan.times is not None
    splits = plan.split_of_row[~record.failed[plan.split_of_row]]
    times = plan.times[predictions.rows]
    if metric.pointwise:
        return Influence(predictions, splits, metric.row_values(predictions), times)
    if average.within_windows:
        values = r2_within_windows(predictions, metric)[1]
        return Influence(predictions, splits, values, times)
    if metric.formula is None:
        times = _coarsened(times)
    values, offsets = np.full(len(splits), average.value), np.array([0, len(splits)])
    if not average.pooled and average.split_scores is not None:
        values, offsets = average.split_scores[splits], predictions.offsets
    with capture_warnings():
        for part in (slice(*ends) for ends in pairwise(offsets)):
            if metric.responses:
                values[part] += _pulls(metric, predictions.take(part), times[part])
            else:
                times[part] = times[part].min()
    return Influence(predictions, splits, values, times)


def _pulls(
    metric: Metric, sample: PredictionBatch, times: np.ndarray
) -> np.ndarray | float:
    pulls = None if metric.formula is None else pseudo_values_of_rows(metric, sample)
    if pulls is None:
        pulls = pseudo_values_of_blocks(metric, sample, _coarsened(times))[0]
    # A test set too small to lose anything counts by its score alone.
    if not np.isfinite(pulls).all():
        return 0.0
    weights = None if metric.weights is None else metric.weights[sample.rows]
    return pulls - np.average(pulls, weights=weights)


def _coarsened(times: np.ndarray) -> np.ndarray:
    """Each time replaced by the first of its stretch."""
    ordered = distinct(times)
    firsts = ordered[np.arange(_N_STRETCHES) * len(ordered) // _N_STRETCHES]
    return firsts[np.searchsorted(firsts, times, side="right") - 1]
