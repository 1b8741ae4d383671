"""The variance of a score over random splits, for independent rows and for groups.

`stats/_cv_variance.py` has the formula. This file feeds it, and gives the interval its
shape. The rules are this package's own, and the manual's study measures them.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from .._notes.variance import few_groups, folds_follow_row_order, heavy_tail
from .._predictions import Metric
from .._utils._arrays import distinct
from ..stats._cv_variance import cv_variance
from ..stats._label_effects import class_share_effect
from ..stats._one_model._resampling_intervals import EXPECTED_SCORE
from ..stats._one_model._test_set_intervals import THIS_MODEL
from ..stats._standard_errors import corrected_standard_error
from ._contributions import Contributions
from ._estimate import Estimate, no_interval
from ._transforms import Hall, Transform, Wilson, on_scale

_FEW_GROUPS = 5
# With G groups, this over G is added to the factor on their variance: under
# cross-validation, and on one test set.
_SMALL_SAMPLE, _SMALL_TEST_SET = 10.0, 3.0
# From this skewness of the estimate on, its variance is at least that many times the
# rows' own: a sample of skewed losses has usually missed the worst ones.
_SKEWED, _FACTOR_IF_SKEWED = 0.15, 2.1
# A tail is heavy if under a fifth of the rows, and only a few, carry the loss.
_ROWS_PER_CARRIER, _FEW_CARRIERS, _FEW_ERRORS = 5, 30, 5
# The chance that the folds of rows in random order are taken for ordered ones.
_ORDER_PVALUE = 0.002


def resampled(parts: Contributions) -> Estimate:
    """The adaptive t, or the group rule where the units are groups."""
    plan, data, parts = parts.plan, parts.data, parts.without_weightless()
    deviations, units, splits = parts.by_unit_and_split()
    n_units = int(np.count_nonzero(np.bincount(units)))
    if n_units < 2:
        reason = f"a single {data.units.noun} was tested, and 2 are needed."
        return no_interval(reason, parts.estimate)
    is_one_model = len(plan) == 1
    independent, variance = _variances(parts, deviations, units, splits)
    factor = 1.0 if is_one_model or not independent else variance / independent
    inferred = Estimate(
        estimate=parts.estimate,
        standard_error=math.sqrt(independent * factor),
        df=n_units - 1,
        bounds=parts.bounds,
        method="t" if is_one_model else "adaptive t",
        covers=THIS_MODEL if is_one_model else EXPECTED_SCORE,
    )
    if data.units.count < data.n_samples:
        return _of_groups(inferred, parts, independent, factor)
    # Ordered rows inflate the measured variance too, which must not excuse them.
    expected = min(variance, 2 * independent)
    if (by_fold := _of_ordered_folds(inferred, parts, expected)) is not None:
        return by_fold
    if parts.metric is not None and parts.metric.scale == "logit":
        return replace(inferred, transform=Wilson())
    if parts.metric is not None and parts.metric.target is not None:
        return replace(inferred, transform=on_scale(parts.metric.scale))
    if parts.metric is not None and has_long_tail(parts.metric):
        times_tested = np.bincount(units)[units]
        return _allow_for_skew(inferred, parts, deviations, times_tested, factor)
    return inferred


def effective_count(weights: np.ndarray) -> float:
    """Kish's number of equal units that would be as informative."""
    return float(weights.sum() ** 2 / (weights @ weights)) * (1 + 1e-9)


def _variances(
    parts: Contributions, deviations: np.ndarray, units: np.ndarray, splits: np.ndarray
) -> tuple[float, float]:
    """The variance if the units were independent, and the one for cross-validation."""
    plan, data = parts.plan, parts.data
    truth, labels = data.targets[parts.rows], parts.labels
    if len(plan) == 1 or not np.array_equal(parts.units, data.units.of_row[parts.rows]):
        labels = ()  # there is no refit, or rows were left out in blocks
    by_unit = [] if parts.splits_merged else list(labels)
    has_groups = data.units.count < data.n_samples
    if has_groups:
        binary = (replace(parts, values=1.0 * own) for own in by_unit if own.max() == 1)
        by_unit = [own.by_unit_and_split()[0] for own in binary]
    independent, variance = cv_variance(
        deviations,
        units,
        splits,
        plan.n_samples / plan.test_sizes.mean(),
        labels=by_unit,
        truth=None if has_groups else truth,
        training=parts.training_effect,
        n_repeats=plan.n_repeats if plan.design.partitions else None,
    )
    if labels:
        n_tests = len(parts.rows) / np.count_nonzero(np.bincount(parts.rows))
        variance += class_share_effect(
            parts.values,
            parts.weights,
            parts.units,
            parts.splits,
            labels,
            truth,
            n_tests,
        )
    return independent, variance


def _of_ordered_folds(
    inferred: Estimate, parts: Contributions, variance: float
) -> Estimate | None:
    """A t over the folds, if they are unshuffled and differ more than rows explain."""
    plan = parts.plan
    if not (plan.is_kfold and plan.n_repeats == 1 and variance):
        return None
    shares = np.bincount(parts.splits, parts.weights)
    means = np.bincount(parts.splits, parts.deviations)[shares > 0] / shares[shares > 0]
    df = len(means) - 1
    if not df or means.var() / variance < special.chdtri(df, _ORDER_PVALUE):
        return None
    if not _is_unshuffled(parts):
        return None
    # Nadeau and Bengio's (2003) correction, since the training sets overlap.
    error = max(corrected_standard_error(means, df, 1), inferred.standard_error)
    by_fold = replace(inferred, standard_error=error, df=df, method="t over folds")
    return by_fold.noting(folds_follow_row_order())


def _is_unshuffled(parts: Contributions) -> bool:
    """Whether each fold is a run of rows; or, as when stratified, one in each class."""
    codes = parts.data.codes
    order = np.argsort(parts.rows)
    folds = parts.splits[order]
    classes = np.zeros_like(folds) if codes is None else codes[parts.rows[order]]
    return all(
        np.count_nonzero(np.diff(own := folds[classes == code])) < len(np.unique(own))
        for code in np.unique(classes)
    )


def _of_groups(
    inferred: Estimate, parts: Contributions, independent: float, factor: float
) -> Estimate:
    """The jackknife over groups, which charges a large group for its leverage."""
    groups = parts.data.units.of_row[parts.rows]
    weights = np.bincount(groups, parts.weights)
    by_weight = effective_count(weights)
    by_size = effective_count(
        np.bincount(parts.data.units.of_row[distinct(parts.rows)])
    )
    factor += (_SMALL_SAMPLE if len(parts.plan) > 1 else _SMALL_TEST_SET) / by_size

    shares = np.bincount(parts.units, parts.weights)
    totals = np.bincount(parts.units, parts.deviations)[shares > 0]
    shifts = totals / (1 - shares[shares > 0])
    # As for rows, the factor multiplies the variance within one repeat.
    by_split = max(independent - len(totals) * totals.var(ddof=1), 0)
    variance = (len(shifts) - 1) * shifts.var() + by_split
    transform = Transform() if parts.metric is None else on_scale(parts.metric.scale)
    inferred = replace(
        inferred,
        standard_error=math.sqrt(factor * variance),
        df=round(min(by_weight, len(shifts)) - 1, 6),
        transform=transform,
        method="t over groups",
    )
    return (
        inferred if by_weight >= _FEW_GROUPS else inferred.noting(few_groups(by_weight))
    )


def has_long_tail(metric: Metric) -> bool:
    """Whether single rows can be arbitrarily bad, as under the squared error."""
    n_bounds = np.isfinite(metric.bounds).sum()
    y = metric.data.y
    is_quantity = metric.data.task == "regressor" or (
        metric.data.task is None and y.dtype.kind == "f" and (y % 1).any()
    )
    is_quantity = is_quantity or metric.data.item_scores is not None
    is_open = n_bounds == 1 or (n_bounds == 0 and is_quantity)
    return bool(is_open) and metric.target is None


def _allow_for_skew(
    inferred: Estimate,
    parts: Contributions,
    deviations: np.ndarray,
    times_tested: np.ndarray,
    factor: float,
) -> Estimate:
    """Hall's interval, with a caution if a few rows carry most of a loss."""
    assert parts.metric is not None
    variance = times_tested @ deviations**2
    if not variance:
        return inferred
    # A third power would take NumPy half of the interval's time.
    skewness = float((times_tested * deviations) ** 2 @ deviations / variance**1.5)
    wanted = 1 + (_FACTOR_IF_SKEWED - 1) * min(abs(skewness) / _SKEWED, 1)
    inferred = replace(
        inferred, transform=Hall(skewness, math.sqrt(max(wanted / factor, 1)))
    )
    if not (parts.metric.pointwise and 0 in parts.bounds):
        return inferred
    # The mean square over the squared mean is the number of rows for each that counts.
    # A good classifier's log loss always rests on its few errors.
    n_carriers = _FEW_ERRORS if parts.data.is_classifier else _FEW_CARRIERS
    limit = max(_ROWS_PER_CARRIER, parts.data.n_samples / n_carriers)
    if parts.weights @ parts.values**2 <= limit * (parts.weights @ parts.values) ** 2:
        return inferred
    return inferred.noting(heavy_tail(parts.metric.name))
