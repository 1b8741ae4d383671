"""Pooling the subgroups' scores by random effects, as in a study of several centres."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .._predictions import Metric
from .._uncertainty import infer_contributions
from .._utils._result import ConfidenceInterval
from ..stats import _risk
from ..stats._interval_result import wilson_bounds
from ._score_of_rows import Scored


def pool(scores: list[Scored], metric: Metric, level: float) -> dict[str, Any]:
    """The fields of a `SubgroupResult`; only `in_pool` if too few can be pooled."""
    is_difference = any(len(one.sides) == 2 for one in scores)
    if metric.is_proportion and not is_difference:
        return _pool_rates(scores, metric, level)
    if is_difference:
        metric = replace(metric, scale="linear", bounds=(-np.inf, np.inf))
    estimates = np.array([one.inferred.estimate for one in scores])
    errors = np.array([_standard_error(one) for one in scores])
    centres, spreads, back = _on_pooling_scale(metric, estimates, errors)
    in_pool = np.isfinite(centres) & np.isfinite(spreads) & (spreads > 0)
    if in_pool.sum() < 2:
        return {"in_pool": in_pool}
    effects = _risk.pool_random_effects(centres[in_pool], spreads[in_pool] ** 2)
    fields = _fields(effects, back, level) | {"in_pool": in_pool, "scale": metric.scale}
    if metric.is_auc and not is_difference:
        test = _at_common_auc(effects, scores, estimates, errors)
        fields |= {"q": test.q, "pvalue": test.pvalue}
    return fields


def _fields(
    effects: _risk.RandomEffects, back: Callable[[Any], Any], level: float
) -> dict[str, Any]:
    def interval(ends: np.ndarray) -> ConfidenceInterval | None:
        if np.isnan(ends[0]):
            return None
        return ConfidenceInterval(*sorted(back(ends).tolist()))

    return {
        "pooled": float(back(effects.mean)),
        "pooled_interval": interval(effects.interval(level)),
        "prediction_interval": interval(effects.prediction_interval(level)),
        **{name: getattr(effects, name) for name in ("tau2", "i2", "q", "pvalue")},
    }


def _standard_error(one: Scored) -> float:
    """Also for an interval that was made without one, as Wilson's is."""
    if one.inferred.method is None or np.isfinite(one.inferred.standard_error):
        return one.inferred.standard_error
    parts = one.contributions
    return np.nan if parts is None else infer_contributions(parts).standard_error


def _pool_rates(scores: list[Scored], metric: Metric, level: float) -> dict[str, Any]:
    in_pool = np.array([bool(one.sides) for one in scores])
    if in_pool.sum() < 2:
        return {"in_pool": in_pool}
    (low, high), scores = metric.bounds, [one for one in scores if one.sides]
    rates = (np.array([one.inferred.estimate for one in scores]) - low) / (high - low)
    trials = np.array([one.n_trials for one in scores])
    # Groups and refitting leave fewer independent trials. One subgroup with few events
    # cannot show by how much, so all of them measure it together.
    errors = np.array([one.inferred.standard_error for one in scores]) / (high - low)
    known = np.isfinite(errors)
    if binomial := float(np.sum((trials * rates * (1 - rates))[known])):
        trials /= max(float(np.sum((trials * errors)[known] ** 2)) / binomial, 1)
    fields = {"in_pool": in_pool, "scale": "logit"}
    if not np.ptp(rates) and rates[0] in (0, 1):
        ends = low + (high - low) * np.array(
            wilson_bounds(rates[0], trials.sum(), level)
        )
        pooled = scores[0].inferred.estimate
        return fields | {"pooled": pooled, "pooled_interval": ConfidenceInterval(*ends)}
    effects = _risk.pool_rates(rates * trials, trials)
    return fields | _fields(effects, lambda x: low + (high - low) * expit(x), level)


def _at_common_auc(
    effects: _risk.RandomEffects,
    scores: list[Scored],
    estimates: np.ndarray,
    errors: np.ndarray,
) -> _risk.RandomEffects:
    """Q with the variances that the subgroups would have if their AUCs were equal.

    A subgroup's own standard error is smallest when its AUC is luckiest.
    """
    known = np.flatnonzero(np.isfinite(errors))
    sizes = np.array([scores[index].n_trials for index in known])
    of_one_row = sizes**2 @ errors[known] ** 2 / sizes.sum()
    q = _risk.cochran_q(estimates[known], sizes / of_one_row)
    return replace(effects, k=len(known), q=q)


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
