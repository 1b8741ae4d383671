"""The interval of fixed predictions on one test set."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from .._notes import intervals as notes
from .._notes import warnings_in
from .._predictions import Metric, PredictionRecord
from ..stats._auc import delong_covariance
from ..stats._one_model._test_set_intervals import (
    THIS_MODEL,
    bca_bounds,
    jackknife_acceleration,
    percentile_bounds,
)
from ._averaging import Average
from ._contributions import Contributions
from ._estimate import Estimate, no_interval
from ._jackknife import is_smooth
from ._small_samples import allow_for_few_errors, too_few_rows
from ._transforms import Given, Wilson, on_scale
from ._units import independent_units

_TINY_SAMPLE = 20


def on_test_set(
    record: PredictionRecord,
    metric: Metric,
    estimate: float,
    seed: int,
    *,
    method: str = "auto",
    n_resamples: int = 2000,
) -> Estimate:
    """The interval that `method` names.

    The default is the metric's customary one, or else the jackknife's. Only a metric
    that may defeat the jackknife, such as a median, gets a bootstrap.
    """
    tested, is_default = record.held_out(), method == "auto"
    point = Estimate(estimate=estimate, bounds=metric.bounds, covers=THIS_MODEL)
    if (note := too_few_rows(metric, tested)) is not None:
        return Estimate(estimate=estimate, notes=(note,))
    inferred = _customary(point, record, metric, method)
    if inferred is not None and inferred.method == "Wilson":
        return inferred
    if inferred is None and is_default and is_smooth(metric):
        inferred = _jackknife(record, metric)
    if inferred is None:
        inferred = _bootstrap(point, record, metric, seed, method, n_resamples)
    return allow_for_few_errors(inferred, metric, tested, widen=is_default)


def _customary(
    point: Estimate, record: PredictionRecord, metric: Metric, method: str
) -> Estimate | None:
    """Wilson's, DeLong's or Wald's interval; all need independent, unweighted rows."""
    tested = record.held_out()
    is_plain = metric.data.groups is None and metric.weights is None
    is_binomial = is_plain and metric.is_proportion and method in ("auto", "wilson")
    if is_binomial and (n_trials := int(metric.trials(tested).sum())):
        wilson = Wilson(n_trials, plain=method == "wilson")
        return replace(point, transform=wilson, method="Wilson")
    if is_plain and metric.is_auc:
        y, scores = metric.ranked(tested)
        if method == "delong" or (method == "auto" and 2 <= y.sum() <= len(y) - 2):
            error = math.sqrt(delong_covariance(y, scores)[1][0, 0])
            return replace(point, standard_error=error, method="DeLong")
    if method in ("wilson", "delong"):
        what = {
            "wilson": "a proportion of some rows, such as accuracy or sensitivity",
            "delong": "the AUC of two classes",
        }[method]
        raise ValueError(
            f"method={method!r} needs {what}, without groups or sample_weight, but the "
            f"metric is {metric.name!r}{'' if is_plain else ', with them'}. Use "
            "method='auto'."
        )
    if method != "auto" or not is_plain or metric.formula is None:
        return None
    if (customary := metric.standard_error(tested)) is None:
        return None
    (error, df), scale = customary, on_scale(metric.scale)
    inferred = replace(point, standard_error=error, transform=scale, method="Wald")
    return inferred if math.isinf(df) else replace(inferred, df=df, method="t")


def _jackknife(record: PredictionRecord, metric: Metric) -> Estimate | None:
    """None if the metric is undefined without some unit, or never changes."""
    parts = Contributions.of(Average.of(record, metric))
    if not np.isfinite(parts.values).all():
        return None
    if metric.formula is None and not parts.deviations.any():
        return None  # such as a median of ratings, which no single row moves
    inferred = independent_units(record.plan, metric.data).estimate(parts)
    if inferred.method is None or metric.pointwise:
        return inferred
    return replace(inferred, bias=parts.bias, method=f"jackknife {inferred.method}")


def _bootstrap(
    point: Estimate,
    record: PredictionRecord,
    metric: Metric,
    seed: int,
    method: str,
    n_resamples: int,
) -> Estimate:
    tested, units = record.held_out(), independent_units(record.plan, metric.data)
    resamples = units.resamples([metric], n_resamples, seed, [(metric, tested)])
    n_units, classes = int(resamples.sizes.sum()), metric.data.classes
    if n_units < 2:
        return Estimate(estimate=point.estimate, notes=(notes.single_unit(units.noun),))
    if metric.needs_every_class and classes is not None:
        # A class that is only ever predicted is missing from every resample.
        is_whole = len(np.unique(metric.data.targets[tested.rows])) == len(classes)
        metric = replace(metric, needs_every_class=is_whole)
    scores = resamples.scores(metric, record)
    scores = scores[np.isfinite(scores)]
    if (n_lost := n_resamples - len(scores)) > n_resamples / 2:
        return no_interval(
            f"{metric.name} is undefined on {n_lost} of the {n_resamples} resamples. "
            f"The test set needs more {units.noun}s.",
            point.estimate,
        )

    name = "percentile bootstrap" if method == "percentile" else "BCa bootstrap"
    inferred = replace(
        point,
        standard_error=float(scores.std()),
        transform=Given(partial(percentile_bounds, scores)),
        method=name if units.noun == "row" else f"{name} of groups",
    )
    if n_lost:
        inferred = inferred.noting(
            notes.undefined_on_resamples(metric.name, n_lost, n_resamples)
        )
    if method != "percentile":
        parts = Contributions.of(Average.of(record, metric))
        if not np.isfinite(parts.values).all():
            parts = replace(parts, values=0 * parts.weights)
        acceleration = jackknife_acceleration(-parts.unit_totals)
        ends = partial(bca_bounds, point.estimate, scores, acceleration)
        inferred = replace(inferred, transform=Given(ends))
    bias = float(scores.mean()) - point.estimate
    is_biased = abs(bias) > inferred.standard_error > 1e-12 * abs(point.estimate)
    if method != "auto":
        if is_biased:
            inferred = inferred.noting(notes.biased_bootstrap(metric.name))
        if n_units < _TINY_SAMPLE:
            inferred = inferred.noting(notes.tiny_bootstrap(n_units, units.noun))
        return inferred
    if is_biased:  # the quantiles of resamples that lie to one side miss the other
        inferred = replace(
            inferred, transform=point.transform, bias=bias, method="bootstrap t"
        )
    # Resamples cannot reach beyond a few groups, or beyond the losses that were seen.
    floor = units.estimate(parts)
    if floor.method is None:
        return floor
    floor = replace(floor, method=f"the jackknife {floor.method}")
    return inferred.widened_to(floor).noting(*warnings_in(floor.notes))
