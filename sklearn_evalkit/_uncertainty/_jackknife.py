"""Each prediction's part in a metric that is no mean over rows: its pseudo-value."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._predictions import Metric, PredictionBatch, PredictionRecord
from .._utils._arrays import distinct
from .._utils._warnings import capture_warnings
from ._reweighting import score_counts
from ._small_samples import fewest_of_a_class

# A metric without a formula is called once for each unit or block, in each repeat.
_MOST_CALLS = 600
_MOST_CLASSES = 14
_MOST_RESCORED_ROWS = 20_000
_MOST_UNITS, _N_BLOCKS = 200, 100


class Influence(NamedTuple):
    """A loss or a pseudo-value for each entry of `predictions`.

    `units` is set where rows were left out in blocks, which are then the units. If
    `splits_merged`, a unit was left out of all its splits at once. `is_nonsmooth` marks
    a metric that single rows hardly move, such as a median, whose variance this misses.
    `bias` is the jackknife's estimate of the score's bias, on one test set.
    """

    predictions: PredictionBatch
    splits: np.ndarray
    values: np.ndarray
    units: np.ndarray | None = None
    splits_merged: bool = False
    is_nonsmooth: bool = False
    bias: float = 0.0


def influence_on(record: PredictionRecord, metric: Metric) -> Influence:
    """The jackknife within each repeat; NaN where the metric is undefined.

    Two models with the same plan and failures get the same entries and blocks.
    """
    plan, predictions = record.plan, record.held_out()
    splits = plan.split_of_row[~record.failed[plan.split_of_row]]
    if metric.pointwise:
        return Influence(predictions, splits, metric.row_values(predictions))
    samples = [slice(0, len(splits))]
    if plan.design.partitions:
        starts = np.flatnonzero(np.diff(plan.repeat[splits], prepend=-1)).tolist()
        samples = list(map(slice, starts, [*starts[1:], len(splits)]))

    # What a metric says of a sample with a row left out tells nothing of the data.
    with capture_warnings():
        if len(plan) == 1:
            return _on_test_set(metric, predictions, splits)
        return _by_row(metric, predictions, splits, samples)


def is_smooth(metric: Metric) -> bool:
    """Whether the jackknife surely holds. An unknown function may be a median."""
    return metric.formula is not None or metric.counts_events


def is_cheap(metric: Metric) -> bool:
    """Whether the exact jackknife needs few calls of a scorer, or none."""
    classes = metric.data.classes
    if metric.formula is not None:
        return True
    if classes is None or metric.params or not metric.reads_labels:
        return False
    return len(classes) <= _MOST_CLASSES


def _reads_features(metric: Metric, sample: PredictionBatch) -> bool:
    """Whether a scorer notices if rows of one class trade their predictions."""
    shuffled = np.random.default_rng(0).permutation(len(sample.rows))
    classes = metric.data.targets[sample.rows]
    rows = np.empty_like(sample.rows)
    by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
    rows[np.argsort(classes, kind="stable")] = sample.rows[by_class]
    own, traded = (metric.score(p)[0] for p in (sample, replace(sample, rows=rows)))
    return not np.isclose(own, traded, rtol=1e-12, atol=0)


def pseudo_values_of_rows(metric: Metric, sample: PredictionBatch) -> np.ndarray | None:
    """Those of the entries, or None if that takes too many calls of a scorer."""
    if metric.formula is not None:
        without = metric.leave_one_out(sample)
    elif is_cheap(metric) and not (
        metric.requires_estimator and _reads_features(metric, sample)
    ):
        # Rows with the same true and predicted label have the same pseudo-value.
        cells = metric.data.targets[sample.rows] * metric.data.n_samples
        cells += sample.responses["predict"]
        _, first, cell = np.unique(cells, return_index=True, return_inverse=True)
        entries = np.arange(len(cells))
        without = np.array([_score(metric, sample, entries != i) for i in first])[cell]
    else:
        return None
    if without is None:
        return None
    return _pseudo_values(without, _weights(metric, sample))


def _on_test_set(
    metric: Metric, predictions: PredictionBatch, splits: np.ndarray
) -> Influence:
    if metric.formula is not None and metric.formula.has_plain_error:
        return _by_row(metric, predictions, splits, [slice(0, len(splits))])
    data, rows = metric.data, predictions.rows
    # A group that holds much of a class moves the score by more than its rows do.
    n_groups = int(np.count_nonzero(np.bincount(data.units.of_row[rows])))
    is_quick = metric.counts_events or len(rows) <= _MOST_RESCORED_ROWS
    has_few = min(n_groups, fewest_of_a_class(metric)[1]) <= _MOST_UNITS
    if metric.reads_labels and (metric.is_proportion or metric.pos_label is None):
        # These have a value though a class is missing, or leaves with its only group.
        metric = replace(metric, needs_every_class=False)
    leave_out = _by_block if n_groups < len(rows) and is_quick and has_few else _by_row
    influence = leave_out(metric, predictions, splits, [slice(0, len(rows))])
    if not (data.is_classifier and is_smooth(metric)) or metric.grows_with_rows:
        return influence
    # A mean over rare classes is biased by as much as its standard error.
    n_left_out = len(distinct(rows if influence.units is None else influence.units))
    mean = np.average(influence.values, weights=_weights(metric, predictions))
    shift = float(mean - metric.score(predictions)[0])
    return influence._replace(
        bias=(n_left_out - 1) * shift if abs(shift) > 1e-14 else 0.0
    )


def _by_row(
    metric: Metric,
    predictions: PredictionBatch,
    splits: np.ndarray,
    samples: list[slice],
) -> Influence:
    """Leave out single rows, or blocks if that takes too many calls of a scorer."""
    parts = []
    for sample in samples:
        values = pseudo_values_of_rows(metric, predictions.take(sample))
        if values is None:
            return _by_block(metric, predictions, splits, samples)
        parts.append(values)
    return Influence(predictions, splits, np.concatenate(parts))


def _by_block(
    metric: Metric,
    predictions: PredictionBatch,
    splits: np.ndarray,
    samples: list[slice],
) -> Influence:
    blocks, n_kept = _draw_blocks(metric, predictions.rows, splits, samples)
    kept = slice(0, samples[n_kept - 1].stop)
    parts, n_distinct = [], 0
    for sample in map(predictions.take, samples[:n_kept]):
        values, without = pseudo_values_of_blocks(metric, sample, blocks[sample.rows])
        parts.append(values)
        n_distinct = max(n_distinct, len(np.unique(without)))
    predictions = predictions.take(kept)
    return Influence(
        predictions,
        splits[kept],
        np.concatenate(parts),
        units=blocks[predictions.rows],
        splits_merged=n_kept == 1,
        is_nonsmooth=n_distinct <= 4 and not is_smooth(metric),
    )


def pseudo_values_of_blocks(
    metric: Metric, sample: PredictionBatch, blocks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """That of each entry's block, and the metric without each block."""
    block = np.unique(blocks, return_inverse=True)[1]
    without = leave_blocks_out(metric, sample, block)
    return _pseudo_values(without, np.bincount(block, _weights(metric, sample)))[
        block
    ], without


def leave_blocks_out(
    metric: Metric, sample: PredictionBatch, block: np.ndarray
) -> np.ndarray:
    """The metric without each block of entries in turn; NaN where it is undefined."""
    n_blocks = int(block.max()) + 1
    if metric.formula is None:
        return np.array([_score(metric, sample, block != b) for b in range(n_blocks)])
    return score_counts(metric, sample.take(slice(None)), 1 - np.eye(n_blocks), block)


def _draw_blocks(
    metric: Metric,
    rows: np.ndarray,
    splits: np.ndarray,
    samples: list[slice],
) -> tuple[np.ndarray, int]:
    """Each row's block, and the number of repeats in which no block is split."""
    units = metric.data.units
    n_units = int(np.count_nonzero(np.bincount(units.of_row[rows])))
    n_repeats = min(len(samples), _MOST_CALLS // n_units)
    if n_units <= _MOST_UNITS or n_repeats >= 2:
        return units.of_row, max(n_repeats, 1)
    shuffled = np.random.default_rng(0).permutation(units.count)[units.of_row]
    folds = np.zeros((2, len(shuffled)), dtype=np.intp)
    for line, sample in zip(folds, samples, strict=False):
        line[rows[sample]] = splits[sample] - splits[sample.start]
    n_cells = (int(folds.max()) + 1) ** 2
    if len(samples) < 2 or n_cells > _N_BLOCKS:
        return shuffled % _N_BLOCKS, 1
    # The rows that share a fold in both repeats, cut further at random.
    n_cuts = 2 * _N_BLOCKS // n_cells
    cells = folds[0] * (int(folds.max()) + 1) + folds[1]
    return cells * n_cuts + shuffled % n_cuts, 2


def _score(metric: Metric, sample: PredictionBatch, kept: np.ndarray) -> float:
    try:
        return float(metric.score_reweighted(sample, kept[None])[0])
    except (ValueError, ArithmeticError):  # such as a class that left with the block
        return np.nan


def _weights(metric: Metric, sample: PredictionBatch) -> np.ndarray:
    weights = metric.weights
    return np.ones(len(sample.rows)) if weights is None else weights[sample.rows]


def _pseudo_values(without: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For a weighted mean, these are exactly the values that were averaged."""
    rest = weights.sum() - weights
    with np.errstate(invalid="ignore", divide="ignore"):
        centre = rest @ without / rest.sum()
        totals = (centre - without) * rest
    return centre + np.divide(totals, weights, out=0 * weights, where=weights > 0)
