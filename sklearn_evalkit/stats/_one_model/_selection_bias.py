"""Choosing among candidates, and correcting the winner's score for that choice."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._utils._arrays import encode
from ..._utils._result import ConfidenceInterval
from ..._utils._validation import (
    check_count,
    check_fraction,
    check_option,
    draw_seed,
    warn,
)
from .._arrays import finite_array
from .._interval_result import DEGENERATE, IntervalResult
from .._resampler import Resampler

BBC = "bootstrap bias-corrected CV"
SELECTED_MODEL = "the score on new data of the selected model"


def bias_corrected_cv(
    scores: ArrayLike,
    *,
    greater_is_better: bool,
    groups: ArrayLike | None = None,
    n_resamples: int = 1000,
    confidence_level: float = 0.95,
    random_state: Any = None,
) -> IntervalResult:
    """Estimate the score of the best of several candidates, allowing for the choice.

    Each bootstrap resample of the rows picks the candidate with the best mean on the
    rows drawn, and scores it on the others. The estimate is the mean of those scores,
    and the interval lies between their quantiles. The candidates must have been fixed
    without looking at these rows.

    Parameters
    ----------
    scores : array-like of shape (n_samples, n_candidates)
        Each candidate's score or loss on each row, when that row was held out. For
        repeated cross-validation, pass each row's mean over the repetitions.
    greater_is_better : bool
        True for scores, False for losses.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label are drawn together.
    n_resamples : int, default=1000
        The number of bootstrap resamples.
    confidence_level : float, default=0.95
        The level of the interval.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the resamples.

    Returns
    -------
    IntervalResult
        The corrected estimate and its interval.

    References
    ----------
    I. Tsamardinos, E. Greasidou and G. Borboudakis (2018). Bootstrapping the
    out-of-sample predictions for efficient and accurate cross-validation. Machine
    Learning 107, 1895-1922.

    Examples
    --------
    The best of 50 coin flips looks better than chance, until it is corrected:

    >>> import numpy as np
    >>> from sklearn_evalkit.stats import bias_corrected_cv
    >>> right = np.random.default_rng(0).integers(2, size=(200, 50))
    >>> print(right.mean(axis=0).max())
    0.57
    >>> result = bias_corrected_cv(right, greater_is_better=True, random_state=0)
    >>> round(result.estimate, 2)
    0.49
    """
    values = finite_array("scores", scores, ndim=2, min_length=2)
    check_count("The number of candidates", values.shape[1])
    check_option("greater_is_better", greater_is_better, [True, False])
    n_resamples = check_count("n_resamples", n_resamples, minimum=2)
    level = check_fraction("confidence_level", confidence_level)
    labels = np.arange(len(values)) if groups is None else encode(groups, "groups")[1]
    if labels.shape != (len(values),):
        raise ValueError(
            f"groups must have one label for each of the {len(values)} rows, got shape "
            f"{labels.shape}."
        )
    unit_of_row = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(unit_of_row)
    check_count("The number of groups", len(sizes), minimum=2, maximum=None)
    totals = np.zeros((len(sizes), values.shape[1]))
    np.add.at(totals, unit_of_row, values)

    rng = np.random.default_rng(draw_seed(random_state))
    sign = 1 if greater_is_better else -1
    resampler = Resampler(np.zeros_like(sizes))
    selected: list[float] = []
    while len(selected) < n_resamples:
        (counts,) = resampler.draw_compact(1, rng)
        if (left_out := counts == 0).any():
            winner = np.argmax(sign * (counts @ totals))
            selected.append(totals[left_out, winner].sum() / sizes[left_out].sum())
    estimate, interval = mean_and_quantiles(np.array(selected), level)
    notes = (DEGENERATE,) if interval.low == interval.high else ()
    for note in notes:
        warn(note)
    return IntervalResult(
        estimate=estimate,
        confidence_interval=interval,
        confidence_level=level,
        method=BBC,
        covers=SELECTED_MODEL,
        greater_is_better=greater_is_better,
        notes=notes,
    )


def choose(
    scores: np.ndarray, complexity: np.ndarray | None = None, tolerance: float = 0.0
) -> np.ndarray:
    """The winner along the last axis, where higher is better and NaN never wins.

    With `complexity` it is the best of the simplest candidates that lie within
    `tolerance` of the top. Ties go to the first.
    """
    scores = np.where(np.isnan(scores), -np.inf, scores)
    if complexity is not None:
        close = scores >= scores.max(axis=-1, keepdims=True) - tolerance
        eligible = np.where(close, complexity, np.inf)
        simplest = eligible == eligible.min(axis=-1, keepdims=True)
        scores = np.where(simplest, scores, -np.inf)
    return scores.argmax(axis=-1)


def mean_and_quantiles(
    selected: np.ndarray, level: float
) -> tuple[float, ConfidenceInterval]:
    """The estimate and its interval, from each resample's score of its own winner."""
    mean = float(selected.mean())
    low, high = np.quantile(selected, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return mean, ConfidenceInterval(min(low, mean), max(high, mean))
