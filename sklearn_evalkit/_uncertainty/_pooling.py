"""Which metrics are scored on the predictions of all the splits together.

A mean over small test sets is biased for any metric that is not itself a mean, such as
R², RMSE, F or precision (Forman and Scholz 2010). Those are pooled. The choice depends
on the metric and the design alone, so all models and entry points average alike.
"""

import math
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.linalg import hadamard

from .._predictions import Metric, PredictionBatch
from .._predictions._metric import trial_predictions
from .._splits import Dataset, Plan
from .._utils._warnings import capture_warnings

_ROWS_IN_A_HALF = 25
_MOST_HALVINGS = 16

# A search binds one scorer to each of its candidates, and it is tried only once.
_TRIED: WeakKeyDictionary[Dataset, dict[Any, tuple[Any, bool]]] = WeakKeyDictionary()


def has_groups(plan: Plan, metric: Metric) -> bool:
    """Whether the independent units are groups of several rows."""
    data = metric.data
    return data.units.count < data.n_samples and not plan.design.ordered


def must_pool(plan: Plan, metric: Metric) -> bool:
    """Whether a mean over the splits would mean nothing."""
    if plan.design.one_row_out:
        return True
    if len(plan) == 1 or not metric.responses:
        return False
    # A calibration curve or slope on each small test set would be noise.
    is_random = plan.design.holds_out and plan.design.exchangeable
    return metric.n_fitted > 0 or (metric.target is not None and is_random)


def should_pool(plan: Plan, metric: Metric) -> bool:
    """Whether the default scores the test sets together; folds, in each repeat."""
    if must_pool(plan, metric):
        return True
    if plan.source is not None and len(plan) > 1 and metric.responses:
        return pools_rows(plan, metric)
    if len(plan) == 1 or not (plan.design.holds_out and metric.responses):
        return False
    if metric.grows_with_rows:
        return False
    if plan.design.ordered and _may_be_a_skill_score(metric):
        return False
    if metric.ranks_rows or (metric.is_total is None and _reads_scores(metric)):
        return pools_ranks(plan, metric.data) and is_ratio(metric)
    if has_groups(plan, metric) and plan.design.partitions and metric.formula:
        return True  # so that each row counts once, whatever its fold's size
    return is_ratio(metric)


def pools_rows(plan: Plan, metric: Metric) -> bool:
    """The same for some of the rows, of which a test set may hold few by chance."""
    if plan.design.ordered:
        return not _may_be_a_skill_score(metric)
    return not (plan.design.resamples and metric.pointwise)  # averaged row by row


def pools_ranks(plan: Plan, data: Dataset) -> bool:
    """Whether the test sets are alike enough to rank their fits' scores together."""
    is_one_out = plan.design.one_row_out or plan.leaves_one_unit_out(data)
    return plan.design.holds_out and len(plan) > 1 and not is_one_out


def is_ratio(metric: Metric) -> bool:
    """Whether small test sets bias the metric: as declared, or as a trial shows."""
    is_declared = metric.is_total is not None
    if is_declared or not metric.responses:
        return metric.pooled
    tried = _TRIED.setdefault(metric.data, {})
    key = id(metric.scorer), metric.responses
    if key not in tried:  # the scorer is kept, so that its id stays its own
        tried[key] = metric.scorer, _is_biased_on_halves(metric)
    return tried[key][1]


def _reads_scores(metric: Metric) -> bool:
    return metric.data.is_classifier and not metric.reads_labels


def _may_be_a_skill_score(metric: Metric) -> bool:
    """Whether it may be 1 - loss / a baseline's loss, as R² is.

    Pooled over time, such a score would take a trend across the test sets for skill.
    """
    if metric.data.is_classifier and metric.reads_labels:
        return False
    is_open = not math.isfinite(metric.bounds[1] - metric.bounds[0])
    return is_open and 0 not in metric.bounds and metric.target is None


def _is_biased_on_halves(metric: Metric) -> bool:
    """Try a user's metric on made-up predictions, to see whether it needs pooling.

    Each class is cut into two halves, and a Hadamard matrix picks a half of each class
    so that all pairs of halves meet equally often. The mean score of those samples is
    exactly the score of the whole for a mean, a recall or an AUC, and not for a ratio.

    A maximum, or a metric that changes when every row is copied (such as precision in
    the top k), would mean something else on more rows, and is not pooled.
    """
    params = {k: v for k, v in metric.params.items() if k != "sample_weight"}
    metric, rng = replace(metric, params=params), np.random.default_rng(0)
    right = trial_predictions(metric.data, metric.responses, least_score=0.1)
    codes = metric.data.codes
    classes = np.zeros(len(right.rows), int) if codes is None else codes[right.rows]
    members = [np.flatnonzero(classes == code) for code in np.unique(classes)]
    drawn = np.array([rng.choice(own, (2, _ROWS_IN_A_HALF)) for own in members])
    size = min(2 ** math.ceil(math.log2(len(members) + 1)), _MOST_HALVINGS)
    picks = (hadamard(size)[:, 1 + np.arange(len(members)) % (size - 1)] > 0) * 1
    entries = np.arange(drawn.size).reshape(drawn.shape)
    halves = entries[np.arange(len(members)), picks].reshape(size, -1)
    # The second halves are predicted worse, so that no ratio is the same in both.
    noise = np.broadcast_to([[0.3], [0.8]], drawn.shape).ravel()

    def score(kept: np.ndarray, n_copies: int = 1) -> float:
        return float(metric.score(sample.take(np.tile(kept, n_copies)))[0])

    try:
        with capture_warnings():
            sample = _with_noise(right, drawn.ravel(), noise, metric.data, rng)
            whole = score(entries.ravel())
            parts = np.array([score(half) for half in halves])
            copied = [score(half, 3) for half in halves[:4]]
    except Exception:  # made-up rows may not suit a user's function
        return False
    is_extreme = whole in (parts.min(), parts.max()) and codes is None
    is_unbiased = math.isclose(parts.mean(), whole, rel_tol=1e-6, abs_tol=1e-12)
    is_free_of_size = np.allclose(parts[:4], copied, rtol=1e-6, atol=0)
    return is_free_of_size and not (is_unbiased or is_extreme)


def _with_noise(
    right: PredictionBatch,
    entries: np.ndarray,
    noise: np.ndarray,
    data: Dataset,
    rng: np.random.Generator,
) -> PredictionBatch:
    """These entries, with a share `noise` of their predictions taken from others."""
    others = rng.permutation(entries)
    weights = rng.beta(2 * noise, 2 * (1 - noise))
    responses = {}
    for name, values in right.responses.items():
        if name == "predict" and not data.is_classifier:
            # Transposed, so that several quantiles share their row's one target.
            values = (values.T + 9 * data.targets[right.rows].T).T / 10
        mix = weights.reshape(-1, *[1] * (values.ndim - 1))
        if name == "predict" and data.is_classifier:
            responses[name] = np.where(mix < 0.5, values[entries], values[others])
        else:
            responses[name] = (1 - mix) * values[entries] + mix * values[others]
    return PredictionBatch(right.rows[entries], np.array([0, len(entries)]), responses)
