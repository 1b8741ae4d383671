"""The intervals that have a name, each by its own fixed formula."""

import itertools
import math
from dataclasses import replace

import numpy as np

from .._predictions import Metric, PredictionBatch
from .._splits import half_means
from ..stats._one_model._resampling_intervals import (
    EXPECTED_SCORE,
    FINAL_MODEL,
    FITTED_MODELS,
)
from ..stats._standard_errors import (
    conservative_standard_error,
    conservative_z_standard_error,
    corrected_standard_error,
    nested_cv_estimate,
    wald_standard_error,
)
from ._averaging import Average
from ._estimate import Estimate, no_interval
from ._fold_scores import TOO_FEW_SPLITS
from ._jackknife import leave_blocks_out

_N_JACKKNIFE_BLOCKS = 30
# A share of the variance that would widen an interval by less than 5%.
_NEGLIGIBLE = 0.1
_MUCH_NARROWER = 2 / 3


def is_much_narrower(named: Estimate, default: Estimate) -> bool:
    """Whether the rows show more uncertainty than a named method allows for."""
    own, other = named.interval(0.95), default.interval(0.95)
    if own is None or other is None:
        return False
    return own.high - own.low < _MUCH_NARROWER * (other.high - other.low)


def corrected_t(average: Average) -> Estimate:
    plan, data = average.record.plan, average.metric.data
    is_one_out = plan.design.one_row_out or plan.leaves_one_unit_out(data)
    if average.split_scores is None or (average.pooled and is_one_out):
        return _pooled_t(average)
    if len(scores := _defined(average)) < 2:
        return no_interval(TOO_FEW_SPLITS)
    sizes = plan.train_sizes.mean(), plan.test_sizes.mean()
    error = corrected_standard_error(scores, *sizes)
    return _student(average, error, len(scores) - 1, "corrected t")


def conservative_t(average: Average) -> Estimate:
    if len(scores := _defined(average)) < 2:
        return no_interval(TOO_FEW_SPLITS)
    error = conservative_standard_error(scores, average.record.plan.n_folds)
    inferred = _student(average, error, len(scores) - 1, "conservative t")
    return _allowing_for_strata(inferred, average)


def conservative_z(average: Average) -> Estimate:
    extra = average.extra
    assert extra is not None
    means = half_means(extra.plan, extra.split_scores(average.metric))
    error = conservative_z_standard_error(means)
    return _allowing_for_strata(
        _student(average, error, None, "conservative Z"), average
    )


def wald(average: Average) -> Estimate:
    record, plan = average.record, average.record.plan
    tested = record.held_out()
    repeat = plan.repeat[plan.split_of_row][~record.failed[plan.split_of_row]]
    runs = np.split(np.arange(len(repeat)), np.flatnonzero(np.diff(repeat)) + 1)
    values = [_unit_losses(tested.take(run), average.metric) for run in runs]
    error = math.sqrt(np.mean([wald_standard_error(run) ** 2 for run in values]))
    return replace(_student(average, error, None, "CV Wald"), covers=FITTED_MODELS)


def nested_cv(average: Average) -> Estimate:
    """Bates et al. (2023). The `extra` fits leave out each pair of folds."""
    extra = average.extra
    assert extra is not None
    record, metric = average.record, average.metric
    plan, n_folds = record.plan, record.plan.n_folds
    pairs = np.array(list(itertools.combinations(range(n_folds), 2)))
    outer, inner = record.predictions(), extra.predictions()
    losses = []
    for split in np.flatnonzero(~record.failed).tolist():
        repeat, fold = divmod(split, n_folds)
        without_fold = repeat * len(pairs) + np.flatnonzero((pairs == fold).any(axis=1))
        if extra.failed[without_fold].any():
            continue
        others = inner.segments(without_fold)
        others = others.take(~np.isin(others.rows, plan.test(split)))
        losses.append(
            (_unit_losses(others, metric), _unit_losses(outer.segment(split), metric))
        )
    if len(losses) < 2:
        return no_interval("fewer than 2 folds have all their inner fits.")
    centre, error = nested_cv_estimate(losses, n_folds)
    inferred = _student(average, error, None, "nested CV")
    return replace(inferred, estimate=centre, covers=FINAL_MODEL)


def _student(average: Average, error: float, df: int | None, method: str) -> Estimate:
    return Estimate(
        estimate=average.value,
        standard_error=error,
        df=df,
        bounds=average.metric.bounds,
        method=method,
        covers=EXPECTED_SCORE,
    )


def _defined(average: Average) -> np.ndarray:
    scores = average.split_scores
    return np.empty(0) if scores is None else scores[~np.isnan(scores)]


def _unit_losses(tested: PredictionBatch, metric: Metric) -> np.ndarray:
    """One value for each independent unit, with the weighted mean of the losses."""
    rows, losses, groups = (
        tested.rows,
        metric.row_values(tested),
        metric.data.group_codes,
    )
    if groups is None and metric.weights is None:
        return losses
    weights = np.ones(len(rows)) if metric.weights is None else metric.weights[rows]
    units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
    mean = np.average(losses, weights=weights)
    deviations = np.bincount(units, weights * (losses - mean))
    return mean + deviations * len(deviations) / weights.sum()


def _pooled_t(average: Average) -> Estimate:
    """The corrected t where only pooled predictions can be scored.

    Over k folds, the correction is the variance of a score on independent rows times
    1 + k/(k - 1). That variance is exact for a mean, and otherwise a jackknife's.
    """
    metric, tested = average.metric, average.record.held_out()
    if metric.pointwise:
        values = _unit_losses(tested, metric)
    else:
        n_blocks = min(metric.data.units.count, _N_JACKKNIFE_BLOCKS)
        blocks = metric.data.units.draw_folds(
            n_blocks, np.random.default_rng(average.seed)
        )
        # The jackknife's pseudo-values, but for a shift and a sign.
        values = (n_blocks - 1) * leave_blocks_out(metric, tested, blocks[tested.rows])
    if len(values) < 2 or not np.isfinite(values).all():
        return no_interval(f"too few rows, or too few of a class, for {metric.name}.")
    n_folds = average.record.plan.n_folds
    error = corrected_standard_error(values, len(values) * (1 - 1 / n_folds), 1)
    return _student(average, error, len(values) - 1, "corrected t")


def _allowing_for_strata(inferred: Estimate, average: Average) -> Estimate:
    """Add the variance of the class shares, which stratified test sets do not show.

    Without it, a model that always predicts the majority has an interval of no width.
    """
    record, metric = average.record, average.metric
    codes, plan, error = metric.data.codes, record.plan, inferred.standard_error
    if codes is None or not metric.pointwise:
        return inferred
    tested = record.held_out()
    losses, classes = metric.row_values(tested), codes[tested.rows]
    weights = (
        np.ones(len(losses)) if metric.weights is None else metric.weights[tested.rows]
    )
    deviations = (
        (losses - np.average(losses, weights=weights)) * weights / weights.mean()
    )
    class_means = np.bincount(classes, deviations) / np.bincount(classes).clip(1)
    by_class, sizes = class_means[classes], plan.test_sizes[~record.failed]
    by_split = np.add.reduceat(by_class, sizes.cumsum() - sizes) / sizes
    shown = corrected_standard_error(by_split, plan.train_sizes.mean(), sizes.mean())
    hidden = np.mean(by_class**2) / plan.n_samples - shown**2
    if hidden <= _NEGLIGIBLE * error**2:
        return inferred
    name = f"{inferred.method} allowing for stratification"
    return replace(inferred, standard_error=math.sqrt(error**2 + hidden), method=name)
