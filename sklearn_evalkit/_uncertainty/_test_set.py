"""Inference about fixed predictions on one test set."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from .._notes import warnings_in
from .._notes.intervals import undefined_on_resamples
from .._predictions import Metric, PredictionRecord
from ..stats._auc import delong_covariance
from ..stats._one_model._test_set_intervals import (
    THIS_MODEL,
    bca_bounds,
    jackknife_acceleration,
    percentile_bounds,
)
from ._adaptive_t import has_long_tail
from ._averaging import Average
from ._contributions import Contributions
from ._estimate import Estimate, no_interval
from ._small_samples import allow_for_few_errors, fewest_of_a_class
from ._transforms import Given, Wilson, on_scale
from ._units import independent_units

_TINY_SAMPLE = 20
# Beyond this many units, a bootstrap needs no help.
_MANY_GROUPS = 200
_MANY_ROWS = 20_000
# Resamples are biased if their mean is further than this from the estimate, in
# standard errors.
_BIASED = 1.0


def on_test_set(
    record: PredictionRecord,
    metric: Metric,
    estimate: float,
    seed: int,
    *,
    method: str = "auto",
    n_resamples: int = 2000,
) -> Estimate:
    """The customary interval where there is one, and otherwise a bootstrap's."""
    tested, data = record.held_out(), metric.data
    point = Estimate(estimate=estimate, bounds=metric.bounds, covers=THIS_MODEL)
    independent = data.groups is None and metric.weights is None
    if metric.is_predictive_value and not metric.trials(tested).any():
        return no_interval(
            f"no row is predicted to be of the class whose {metric.name} this is, so "
            "it is undefined. Move the threshold, or score with 'sensitivity'.",
            estimate,
        )
    is_binomial = independent and metric.is_proportion
    n_trials = int(metric.trials(tested).sum()) if is_binomial else 0
    if n_trials and method in ("auto", "wilson"):
        return replace(point, transform=Wilson(n_trials), method="Wilson")

    found = None
    if independent and metric.is_auc:
        y, scores = metric.ranked(tested)
        if method == "delong" or (method == "auto" and 2 <= y.sum() <= len(y) - 2):
            error = math.sqrt(delong_covariance(y, scores)[1][0, 0])
            found = replace(point, standard_error=error, method="DeLong")
    if found is None and method in ("wilson", "delong"):
        what = {
            "wilson": "a proportion of some rows, such as accuracy or sensitivity",
            "delong": "the AUC of two classes",
        }[method]
        raise ValueError(
            f"method={method!r} needs {what}, without groups or sample_weight, but the "
            f"metric is {metric.name!r}{'' if independent else ', with them'}. Use "
            "method='bca'."
        )
    if found is None and method == "auto":
        found = _from_plain_error(point, record, metric, independent)
    if found is None:
        found = _bootstrap(point, metric, record, seed, method, n_resamples)
        if method == "auto" and found.method is not None:
            found = _with_jackknife(found, record, metric)
    return allow_for_few_errors(found, metric, tested, widen=method == "auto")


def _from_plain_error(
    point: Estimate, record: PredictionRecord, metric: Metric, independent: bool
) -> Estimate | None:
    """From the formula's customary standard error, or else from the jackknife's."""
    if metric.formula is None:
        return None
    if not (metric.formula.has_plain_error or _is_large(record, metric, independent)):
        return None
    transform = on_scale(metric.scale)
    if independent and (customary := metric.standard_error(record.held_out())):
        error, df = customary
        found = replace(point, standard_error=error, transform=transform, method="Wald")
        return found if math.isinf(df) else replace(found, df=df, method="t")
    parts = Contributions.of(Average.of(record, metric))
    return (
        independent_units(record.plan, metric.data).estimate(parts)
        if np.isfinite(parts.values).all()
        else None
    )


def _is_large(record: PredictionRecord, metric: Metric, independent: bool) -> bool:
    """Whether a bootstrap would take long, only to agree with the jackknife."""
    if metric.reads_labels and (
        independent or fewest_of_a_class(metric)[1] < _MANY_GROUPS
    ):
        return False  # its rows merge into few cells, or only resamples show its bias
    return len(record.plan.test_rows) > _MANY_ROWS


def _bootstrap(
    point: Estimate,
    metric: Metric,
    record: PredictionRecord,
    seed: int,
    method: str,
    n_resamples: int,
) -> Estimate:
    tested, units = record.held_out(), independent_units(record.plan, metric.data)
    resamples = units.resamples([metric], n_resamples, seed, [(metric, tested)])
    n_units, noun = int(resamples.sizes.sum()), units.noun
    estimate, classes = point.estimate, metric.data.classes
    if n_units < 2:
        reason = f"the test set has a single {noun}, and 2 are needed."
        return no_interval(reason, estimate)
    if metric.needs_every_class and classes is not None:
        # A class that is only ever predicted is missing from every resample.
        is_whole = len(np.unique(metric.data.targets[tested.rows])) == len(classes)
        metric = replace(metric, needs_every_class=is_whole)
    scores = resamples.scores(metric, record)
    scores = scores[np.isfinite(scores)]
    n_lost = n_resamples - len(scores)
    lost = f"{metric.name} is undefined on {n_lost} of the {n_resamples} resamples"
    if n_lost > n_resamples / 2:
        return no_interval(f"{lost}. The test set needs more {noun}s.", estimate)

    name = "percentile bootstrap" if method == "percentile" else "BCa bootstrap"
    ends = partial(percentile_bounds, scores)
    if method != "percentile":
        ends = partial(bca_bounds, estimate, scores, _acceleration(record, metric))
    found = replace(
        point,
        standard_error=float(scores.std()),
        transform=Given(ends),
        method=name if noun == "row" else f"{name} of groups",
        notes=(undefined_on_resamples(metric.name, n_lost, n_resamples),)
        if n_lost
        else (),
    )
    bias = float(scores.mean()) - estimate
    if abs(bias) > _BIASED * found.standard_error > 1e-12 * abs(estimate):
        found = _allow_for_bias(found, point, bias, metric, widen=method == "auto")
    is_rate = np.isfinite(metric.bounds).all()
    is_helped = method == "auto" and (is_rate or 0 in metric.bounds or noun != "row")
    if n_units >= _TINY_SAMPLE or is_helped:
        return found
    return found.cautioning(
        f"A bootstrap of only {n_units} {noun}s gives too narrow an interval. Use a "
        "larger test set, or cross-validation."
    )


def _acceleration(record: PredictionRecord, metric: Metric) -> float:
    parts = Contributions.of(Average.of(record, metric))
    if not np.isfinite(parts.values).all():
        return 0.0
    return jackknife_acceleration(-parts.by_unit_and_split()[0])


def _allow_for_bias(
    found: Estimate, point: Estimate, bias: float, metric: Metric, *, widen: bool
) -> Estimate:
    """The quantiles of resamples that all lie to one side say nothing of that side."""
    cause = (
        f"{metric.name} is biased on a sample of this size, as with many classes of a "
        "few rows each"
    )
    if not widen:
        return found.cautioning(f"{cause}, which spoils this interval. Use 'auto'.")
    plain = replace(point, standard_error=found.standard_error, method="bootstrap t")
    shifted = replace(plain, estimate=point.estimate - bias, method="allow for bias")
    return plain.widened_to(shifted).noting(*found.notes, f"{cause}.")


def _with_jackknife(
    found: Estimate, record: PredictionRecord, metric: Metric
) -> Estimate:
    """Resamples cannot reach beyond a few groups, or the losses that were seen."""
    n_units = len(np.unique(metric.data.units.of_row[record.plan.test_rows]))
    few_groups = n_units < min(len(record.plan.test_rows), _MANY_GROUPS)
    if not (few_groups or has_long_tail(metric)):
        return found
    parts = Contributions.of(Average.of(record, metric))
    if not np.isfinite(parts.values).all():
        parts = replace(parts, values=0 * parts.weights)  # only the groups' sizes tell
    floor = independent_units(record.plan, metric.data).estimate(parts)
    if floor.method is None:
        return floor
    name = "a t over groups" if n_units < len(parts.rows) else "Hall's"
    return found.widened_to(replace(floor, method=name)).noting(
        *warnings_in(floor.notes)
    )
