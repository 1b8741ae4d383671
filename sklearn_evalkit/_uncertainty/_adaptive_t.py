"""The variance of a score over random splits, for independent rows and for groups.

The rules are this package's own. Their constants come from the study in the manual.
"""

import math
from dataclasses import replace

import numpy as np

from .._predictions import Metric
from ..stats._one_model._resampling_intervals import EXPECTED_SCORE
from ..stats._one_model._test_set_intervals import THIS_MODEL
from ..stats._two_models._adaptive import variance_terms
from ._contributions import Contributions
from ._estimate import Estimate, no_interval
from ._transforms import Hall, Transform, Wilson, on_scale

_FEW_GROUPS = 5
_SMALL_SAMPLE = 6.0
# From this skewness of the estimate on, its variance is at least that many times the
# rows' own: a sample of skewed losses has usually missed the worst ones.
_SKEWED, _FACTOR_IF_SKEWED = 0.15, 2.1
_HEAVY_TAIL, _FEW_CARRIERS = 4.0, 5
_Z_OF_A_GUESS = 2.5


def resampled(parts: Contributions) -> Estimate:
    """The adaptive t, or the group rule where the units are groups."""
    plan, data, parts = parts.plan, parts.data, parts.without_weightless()
    deviations, units, splits = parts.by_unit_and_split()
    n_units = int(np.count_nonzero(np.bincount(units)))
    if n_units < 2:
        reason = f"a single {data.units.noun} was tested, and 2 are needed."
        return no_interval(reason, parts.estimate)
    n_folds = plan.n_samples / plan.test_sizes.mean()
    by_row = not parts.splits_merged and np.array_equal(parts.units, parts.rows)
    labels = parts.labels if by_row else ()
    n_repeats = plan.n_repeats if plan.design.partitions else None
    independent, factor, swing = variance_terms(
        deviations, units, splits, n_folds, labels, n_repeats, data.targets
    )
    is_one_model = len(plan) == 1
    factor = 1.0 if is_one_model else factor
    found = Estimate(
        estimate=parts.estimate,
        standard_error=math.sqrt(independent * factor),
        df=n_units - 1,
        bounds=parts.bounds,
        method="t" if is_one_model else "adaptive t",
        covers=THIS_MODEL if is_one_model else EXPECTED_SCORE,
    )
    if data.units.count < data.n_samples:
        return _of_groups(found, parts, independent, factor)
    if parts.metric is not None and swing > factor and _is_guessing(parts):
        found = found.cautioning(
            f"The model does little better than guessing, so its {parts.metric.name} "
            "depends on how often it predicts each class, which can change much from "
            "one sample to the next. The interval may be too narrow. 'roc_auc' "
            "does not depend on that."
        )
    if parts.metric is not None and parts.metric.scale == "logit":
        return replace(found, transform=Wilson())
    if parts.metric is not None and parts.metric.target is not None:
        return replace(found, transform=on_scale(parts.metric.scale))
    if parts.metric is not None and has_long_tail(parts.metric):
        times_tested = np.bincount(units)[units]
        return _allow_for_skew(found, parts, deviations, times_tested, factor)
    return found


def effective_count(weights: np.ndarray) -> float:
    """Kish's number of equal units that would be as informative."""
    return float(weights.sum() ** 2 / (weights @ weights)) * (1 + 1e-9)


def _is_guessing(parts: Contributions) -> bool:
    """Whether one model agrees with the truth hardly more often than by chance.

    The variance of that agreement is from Fleiss, Cohen and Everitt (1969).
    """
    truth, labels = parts.data.targets[parts.rows], parts.labels[0]
    n_classes = int(max(truth.max(), labels.max())) + 1
    real = np.bincount(truth, minlength=n_classes) / len(truth)
    called = np.bincount(labels, minlength=n_classes) / len(labels)
    chance = float(real @ called)
    variance = max(chance + chance**2 - float(real * called @ (real + called)), 0)
    noise = math.sqrt(variance / parts.data.n_samples)
    return bool(np.mean(truth == labels) - chance < _Z_OF_A_GUESS * noise)


def _of_groups(
    found: Estimate, parts: Contributions, independent: float, factor: float
) -> Estimate:
    """The jackknife over groups, which charges a large group for its leverage."""
    groups = parts.data.units.of_row[parts.rows]
    weights = np.bincount(groups, parts.weights)
    by_weight = effective_count(weights)
    by_size = effective_count(
        np.bincount(parts.data.units.of_row[np.unique(parts.rows)])
    )
    factor += _SMALL_SAMPLE / by_size / (1 if len(parts.plan) > 1 else 2)

    shares = np.bincount(parts.units, parts.weights)
    totals = np.bincount(parts.units, parts.deviations)[shares > 0]
    shifts = totals / (1 - shares[shares > 0])
    # As for rows, the factor multiplies the variance within one repeat.
    by_split = max(independent - len(totals) * totals.var(ddof=1), 0)
    variance = (len(shifts) - 1) * shifts.var() + by_split
    transform = Transform() if parts.metric is None else on_scale(parts.metric.scale)
    found = replace(
        found,
        standard_error=math.sqrt(factor * variance),
        df=round(min(by_weight, len(shifts)) - 1, 6),
        transform=transform,
        method="t over groups",
    )
    if by_weight >= _FEW_GROUPS:
        return found
    return found.cautioning(
        f"The score rests on the equivalent of only {by_weight:.2g} groups, so its "
        "interval is wide and rough. Add groups if you can."
    )


def has_long_tail(metric: Metric) -> bool:
    """Whether single rows can be arbitrarily bad, as under the squared error."""
    n_bounds = np.isfinite(metric.bounds).sum()
    y = metric.data.y
    is_quantity = metric.data.task == "regressor" or (
        metric.data.task is None and y.dtype.kind == "f" and (y % 1).any()
    )
    is_open = n_bounds == 1 or (n_bounds == 0 and is_quantity)
    return bool(is_open) and metric.target is None


def _allow_for_skew(
    found: Estimate,
    parts: Contributions,
    deviations: np.ndarray,
    times_tested: np.ndarray,
    factor: float,
) -> Estimate:
    """Hall's interval, with a caution if a few rows carry most of a loss."""
    assert parts.metric is not None
    variance = times_tested @ deviations**2
    if not variance:
        return found
    # A third power would take NumPy half of the interval's time.
    skewness = float((times_tested * deviations) ** 2 @ deviations / variance**1.5)
    wanted = 1 + (_FACTOR_IF_SKEWED - 1) * min(abs(skewness) / _SKEWED, 1)
    found = replace(found, transform=Hall(skewness, math.sqrt(max(wanted / factor, 1))))
    if not (parts.metric.pointwise and 0 in parts.bounds):
        return found
    # The mean square over the squared mean is the number of rows for each that counts.
    limit = 1 + _HEAVY_TAIL
    if parts.data.is_classifier:  # a good one's log loss always rests on its few errors
        limit = max(limit, parts.data.n_samples / _FEW_CARRIERS)
    if parts.weights @ parts.values**2 <= limit * (parts.weights @ parts.values) ** 2:
        return found
    return found.cautioning(
        f"A few rows carry much of the {parts.metric.name}. New data may hold worse "
        "ones, so the true loss can exceed the interval. A loss with a lighter tail, "
        "such as 'mae' or 'brier', is estimated more surely."
    )
