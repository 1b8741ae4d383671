"""An estimate with its interval, and the steps that intervals share."""

import math
from dataclasses import dataclass
from typing import Any

from scipy import special

from .._utils._result import (
    ConfidenceInterval,
    Result,
    format_interval,
    format_level,
    format_metric,
    format_number,
)
from .._utils._validation import check_fraction, warn

Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)

DEGENERATE = (
    "The interval is degenerate: the scores show no variation, so it has no width and "
    "understates the uncertainty. Use more data, or a metric with finer steps."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class IntervalResult(Result):
    """An estimate and its confidence interval.

    Attributes
    ----------
    estimate : float
        The estimate.
    confidence_interval : (low, high) or None
        Its interval; None where there are too few groups for one.
    confidence_level : float
        The level of the interval.
    standard_error : float or None
        The standard error, where the method has one.
    method : str
        How the interval was made.
    covers : str
        The quantity that the interval is meant to cover.
    metric : str or None
        The name of the metric, where it is known.
    greater_is_better : bool or None
        The metric's direction, where it is known.
    pos_label : object or None
        The positive class, if the result depends on it.
    target : float or None
        The value at which the metric is best, if it has no direction.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit.stats import wilson_interval
    >>> wilson_interval(85, 100)
    Confidence interval
      estimate  0.85, 95% CI [0.7672, 0.9069]
      interval  Wilson, for the true proportion
    """

    estimate: float
    confidence_interval: ConfidenceInterval | None
    confidence_level: float
    standard_error: float | None = None
    method: str
    covers: str
    metric: str | None = None
    greater_is_better: bool | None = None
    pos_label: Any = None
    target: float | None = None

    def _title(self) -> str:
        what = f"Test-set score: {self.metric}"
        if self.metric is None:
            return format_metric("Confidence interval", None, self.pos_label)
        return format_metric(what, self.greater_is_better, self.pos_label, self.target)

    def _facts(self) -> list[tuple[str, str]]:
        text = format_estimate(
            self.estimate, self.confidence_interval, self.confidence_level
        )
        if self.confidence_interval is None:
            return [("estimate", text)]
        return [("estimate", text), ("interval", f"{self.method}, for {self.covers}")]


def format_estimate(
    estimate: float, interval: ConfidenceInterval | None, level: float
) -> str:
    """``0.85, 95% CI [0.77, 0.91]``."""
    if interval is None:
        return format_number(estimate)
    ends = format_interval(interval)
    return f"{format_number(estimate)}, {format_level(level)} CI {ends}"


def clip(value: float, bounds: Bounds) -> float:
    """The nearest number inside `bounds`."""
    return float(min(max(value, bounds[0]), bounds[1]))


def student_bounds(
    centre: float, standard_error: float, df: float | None, level: float, bounds: Bounds
) -> ConfidenceInterval:
    """Student's interval, or the normal one if `df` is None, cut to `bounds`."""
    upper = (1 + level) / 2
    quantile = special.ndtri(upper) if df is None else special.stdtrit(df, upper)
    margin = quantile * standard_error
    return ConfidenceInterval(
        clip(centre - margin, bounds), clip(centre + margin, bounds)
    )


def wilson_bounds(share: float, n_trials: float, level: float) -> ConfidenceInterval:
    """Wilson's interval; `n_trials` may be an effective, fractional number."""
    ratio = float(special.ndtri((1 + level) / 2)) ** 2 / n_trials
    centre = (share + ratio / 2) / (1 + ratio)
    margin = math.sqrt(ratio * share * (1 - share) + ratio**2 / 4) / (1 + ratio)
    return ConfidenceInterval(
        clip(centre - margin, (0, share)), clip(centre + margin, (share, 1))
    )


def student_result(
    method: str,
    covers: str,
    centre: float,
    standard_error: float,
    df: float | None,
    confidence_level: float,
    bounds: Bounds | None,
) -> IntervalResult:
    """A symmetric interval, which warns if it has no width."""
    level = check_fraction("confidence_level", confidence_level)
    bounds = UNBOUNDED if bounds is None else bounds
    if len(bounds) != 2 or not bounds[0] < bounds[1]:
        raise ValueError(f"bounds must be (lowest, highest), got {bounds!r}.")
    if standard_error == 0:
        warn(DEGENERATE)
    return IntervalResult(
        estimate=clip(centre, bounds),
        confidence_interval=student_bounds(centre, standard_error, df, level, bounds),
        confidence_level=level,
        standard_error=standard_error,
        method=method,
        covers=covers,
        notes=(DEGENERATE,) if standard_error == 0 else (),
    )
