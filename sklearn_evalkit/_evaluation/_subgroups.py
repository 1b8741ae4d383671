"""One metric in each centre or subgroup, and how much it varies between them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._notes import as_warning, gather_notes
from .._predictions import Metric, PredictionRecord, require_poolable
from .._predictions._holder import Predictions
from .._uncertainty import (
    Estimate,
    HeldOutScore,
    infer_contributions,
    unscorable,
    with_estimand,
)
from .._utils._result import ConfidenceInterval, format_count
from .._utils._validation import check_fraction
from .._utils._warnings import capture_warnings
from ..stats import _risk
from ._levels import levels_of_each_unit, read_levels, split_by_level
from ._subgroups_result import SubgroupResult

# Under this I², prediction intervals cover too seldom (Partlett and Riley 2017).
_LITTLE_VARIATION = 0.3
# On 3 levels, the t's single degree of freedom keeps them wide.
_FEWEST_TO_MISLEAD = 4


@dataclass(frozen=True)
class _Level:
    """What is found in one level, or the `fault` that keeps it out of the pooling."""

    found: Estimate
    n_rows: int = 0
    n_events: int = 0
    fault: str = ""


def by(
    runs: Predictions,
    subgroups: Any,
    scoring: Any,
    model: str | None,
    estimand: str,
    confidence_level: float,
) -> SubgroupResult:
    name = runs.pick(model)
    level = check_fraction("confidence_level", confidence_level)
    record, data, plan = runs.records[name], runs.data, runs.plan
    record.require_a_success()
    metric = with_estimand(runs.metric(name, scoring), estimand)
    require_poolable(plan, metric)
    if plan.is_resubstitution:
        raise plan.refusal("by needs held-out predictions", "Pass another cv.")
    levels, codes = read_levels(subgroups, data)
    _, are_groups = levels_of_each_unit(data.units.of_row, codes)
    is_timed, event = plan.design.ordered, _event_code(runs, metric)
    parts = split_by_level(
        record, metric, codes, keep_groups=is_timed or not are_groups
    )
    found = [_measure(part, event, runs.seed) for part in parts]

    estimates = np.array([one.found.estimate for one in found])
    errors = np.array([one.found.standard_error for one in found])
    centres, spreads, back = _on_pooling_scale(metric, estimates, errors)
    in_pool = np.isfinite(centres) & np.isfinite(spreads) & (spreads > 0)
    pooling = _pool(centres[in_pool], spreads[in_pool], back, level)
    cautions = _left_out(levels, found, in_pool, metric)
    cautions += _dependence_cautions(runs, codes)
    cautions += filter(None, [metric.caution(record.held_out())])
    if in_pool.sum() >= _FEWEST_TO_MISLEAD and pooling["i2"] < _LITTLE_VARIATION:
        cautions.append(
            "The levels vary little, but tau² is itself uncertain, so the prediction "
            "interval for a new level may be much too narrow. The other intervals hold."
        )
    notes = [*map(as_warning, cautions), *plan.notes, *record.failure_notes()]
    notes += _gathered(levels, [one.found.notes for one in found])
    if in_pool.sum() < 2:
        notes.append("Nothing is pooled: that takes 2 levels with a standard error.")
    elif in_pool.sum() < 3:
        notes.append("There is no prediction interval: that takes 3 pooled levels.")
    return SubgroupResult(
        **metric.result_fields,
        model=name,
        levels=tuple(levels),
        estimates=estimates,
        confidence_intervals=np.array(
            [one.found.interval(level) or (np.nan, np.nan) for one in found]
        ),
        n_samples=np.array([one.n_rows for one in found]),
        n_events=None if event is None else np.array([one.n_events for one in found]),
        in_pool=in_pool,
        **pooling,
        scale=metric.scale,
        confidence_level=level,
        description=_describe(runs, metric, are_groups),
        about=runs.about,
        notes=tuple(notes),
    )


def _dependence_cautions(runs: Predictions, codes: np.ndarray) -> list[str]:
    """Levels that share patients, or days, share their luck."""
    plan, units, noun = runs.plan, runs.data.units.of_row, "group"
    if plan.design.ordered and plan.times is not None:
        units, codes, noun = plan.times[plan.test_rows], codes[plan.test_rows], "time"
    n_shared, _ = levels_of_each_unit(units, codes)
    if not n_shared:
        return []
    return [
        f"The levels are not independent: {n_shared:,} of the "
        f"{format_count(len(np.unique(units)), noun)} have rows in several. Each "
        "level's own interval holds, but the pooled intervals, tau², I² and Q take "
        "them to be independent."
    ]


def _event_code(runs: Predictions, metric: Metric) -> int | None:
    """The class that counts as the event, if one is named or customary."""
    labels = [] if runs.data.classes is None else runs.data.classes.tolist()
    if metric.pos_label is not None and not metric.ranks_rows:
        return labels.index(metric.pos_label)
    if runs.pos_label is not None:
        return labels.index(runs.pos_label)
    return 1 if labels in ([0, 1], [-1, 1]) else None


def _measure(
    part: tuple[PredictionRecord, Metric] | None, event: int | None, seed: int
) -> _Level:
    if part is None:
        return _Level(Estimate(), fault="no row was tested")
    record, metric = part
    data = record.data
    empty = _Level(Estimate(), data.n_samples, int(np.sum(data.targets == event)))
    if metric.weights is not None and not metric.weights.any():
        return replace(empty, fault="every weight is 0")
    if metric.needs_every_class and data.classes is not None:
        n_classes = np.count_nonzero(np.bincount(data.targets, metric.weights))
        if n_classes < len(data.classes):
            fault = "there is one class only" if n_classes == 1 else "a class is absent"
            return replace(empty, fault=fault)
    with capture_warnings():
        if (score := _score(record, metric)) is None:
            return replace(empty, fault="it is undefined")
        found = score.infer(seed)
        is_known = found.method is None or math.isfinite(found.standard_error)
        if not is_known and score.contributions is not None:  # Wilson's uses none
            error = infer_contributions(score.contributions).standard_error
            found = replace(found, standard_error=error)
    return replace(empty, found=replace(found, estimate=score.value))


def _score(record: PredictionRecord, metric: Metric) -> HeldOutScore | None:
    """A level's share of one test set is small, so test sets are pooled if need be."""
    plan = record.plan
    pooled = len(plan) > 1 and (plan.design.partitions or metric.pooled)
    if pooled and not plan.design.partitions:
        record = record.replace(plan=replace(plan, repeat=0 * plan.repeat))
    elif not pooled:
        if (lacking := unscorable(plan, metric)).all():
            return None
        record = record.select_splits(~lacking)
    if metric.is_predictive_value and not metric.trials(record.held_out()).any():
        return None
    if pooled:
        # The whole plan was checked; here a fold may hold a single row by chance.
        metric = replace(metric, ranks_rows=False)
    scores = (record.pooled_scores if pooled else record.split_scores)(metric)
    if np.isnan(scores).all() or np.isinf(scores).any():
        return None
    return HeldOutScore.of(record, metric, pooled)


def _on_pooling_scale(
    metric: Metric, estimates: np.ndarray, errors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Callable[[Any], Any]]:
    """The estimates and standard errors on the metric's scale, and the way back."""
    (low, high), sign = metric.bounds, metric.formula_sign
    with np.errstate(divide="ignore", invalid="ignore"):
        if metric.scale == "log":
            values = sign * estimates
            return (
                np.log(values),
                errors / values,
                lambda x: np.clip(sign * np.exp(np.minimum(x, 700)), low, high),
            )
        if metric.scale == "logit":
            shares = (estimates - low) / (high - low)
            spreads = errors / (high - low) / (shares * (1 - shares))
            return logit(shares), spreads, lambda x: low + (high - low) * expit(x)
    return estimates, errors, lambda x: np.clip(x, low, high)


def _pool(
    centres: np.ndarray, spreads: np.ndarray, back: Callable[[Any], Any], level: float
) -> dict[str, Any]:
    if len(centres) < 2:
        return {}
    effects = _risk.pool_random_effects(centres, spreads**2)

    def interval(ends: np.ndarray) -> ConfidenceInterval | None:
        return (
            None
            if np.isnan(ends[0])
            else ConfidenceInterval(*sorted(back(ends).tolist()))
        )

    return {
        "pooled": float(back(effects.mean)),
        "pooled_interval": interval(effects.interval(level)),
        "prediction_interval": interval(effects.prediction_interval(level)),
        **{name: getattr(effects, name) for name in ("tau2", "i2", "q", "pvalue")},
    }


def _left_out(
    levels: list[Any], found: list[_Level], in_pool: np.ndarray, metric: Metric
) -> list[str]:
    def reasons(one: _Level) -> list[str]:
        fault = one.fault or "it has no standard error"
        if one.found.estimate in metric.bounds:
            fault = "it is at the end of its range"
        return [as_warning(f"{metric.name} is left out of the pooling, as {fault}.")]

    texts = [
        [] if kept else reasons(one) for one, kept in zip(found, in_pool, strict=True)
    ]
    return _gathered(levels, texts)


def _gathered(levels: list[Any], texts: list[Any]) -> list[str]:
    """Each text once, after the levels that it is about."""
    return [*gather_notes(dict(zip(map(repr, levels), texts, strict=True)))]


def _describe(runs: Predictions, metric: Metric, are_groups: bool) -> str:
    plan = runs.plan
    if runs.on_one_test_set:
        return "one test set"
    if are_groups and plan.leaves_one_unit_out(runs.data):
        return "each level left out in turn (internal-external validation)"
    if plan.design.resamples:
        return f"out-of-bag predictions of {plan.describe()}"
    is_pooled = not metric.pointwise and (plan.design.partitions or metric.pooled)
    return plan.describe() + ", pooled within each level" * is_pooled
