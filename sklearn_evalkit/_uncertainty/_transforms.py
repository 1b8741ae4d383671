"""The ways from an estimate and its standard error to the two ends of an interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from .._predictions import Metric
from ..stats._interval_result import Bounds, wilson_bounds

Ends = tuple[float, float]


class Located(Protocol):
    """What a transform reads of an `Estimate`."""

    @property
    def estimate(self) -> float: ...
    @property
    def standard_error(self) -> float: ...
    @property
    def df(self) -> float | None: ...
    @property
    def bounds(self) -> Bounds: ...


def _quantile(inferred: Located, level: float) -> float:
    tail = (1 - level) / 2
    df = inferred.df
    return -float(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


@dataclass(frozen=True)
class Transform:
    """The plain t interval. Subclasses let the spread follow the true value."""

    def ends(self, inferred: Located, level: float) -> Ends:
        margin = _quantile(inferred, level) * inferred.standard_error
        return inferred.estimate - margin, inferred.estimate + margin


@dataclass(frozen=True)
class Log(Transform):
    """A t on the log of the distance from the metric's bound that is nearer to 0."""

    def ends(self, inferred: Located, level: float) -> Ends:
        origin = min(inferred.bounds, key=abs)
        distance = inferred.estimate - origin
        if not distance:
            return super().ends(inferred, level)
        # The standard error of a mean of independent losses cannot exceed that mean.
        spread = min(inferred.standard_error / abs(distance), 1)
        factor = math.exp(min(_quantile(inferred, level) * spread, 700))
        low, high = sorted([origin + distance / factor, origin + distance * factor])
        return low, high


@dataclass(frozen=True)
class Logit(Transform):
    """A t on the log odds of the position between the metric's two bounds."""

    def ends(self, inferred: Located, level: float) -> Ends:
        lowest, width = inferred.bounds[0], inferred.bounds[1] - inferred.bounds[0]
        share = (inferred.estimate - lowest) / width
        if not 0 < share < 1:
            return super().ends(inferred, level)
        spread = inferred.standard_error / width / (share * (1 - share))
        margin = _quantile(inferred, level) * spread * np.array([-1, 1])
        low, high = lowest + width * special.expit(special.logit(share) + margin)
        return low, high


@dataclass(frozen=True)
class Wilson(Transform):
    """Wilson's interval; by default for the trials that give this standard error.

    Its coverage dips to 84% just beyond the end that a count of 1 gives. For given
    trials, and unless `plain`, a rare count therefore gets the Poisson end of Brown,
    Cai and DasGupta (2001): 1 or 2, and beyond 50 trials also 3.
    """

    n_trials: float | None = None
    plain: bool = False

    def ends(self, inferred: Located, level: float) -> Ends:
        lowest, width = inferred.bounds[0], inferred.bounds[1] - inferred.bounds[0]
        share = min(max((inferred.estimate - lowest) / width, 0), 1)
        n_trials = self.n_trials
        if n_trials is None:
            quantile = _quantile(inferred, level)
            if not (0 < share < 1 and inferred.standard_error and quantile):
                return super().ends(inferred, level)
            # Korn and Graubard (1998): fewer trials stand for the t quantile.
            ratio = -special.ndtri((1 - level) / 2) / quantile
            n_trials = (
                share * (1 - share) * (ratio * width / inferred.standard_error) ** 2
            )
        low, high = wilson_bounds(share, n_trials, level)
        if self.n_trials is not None and not self.plain:
            low = min(low, _poisson_end(share, n_trials, level))
            high = max(high, 1 - _poisson_end(1 - share, n_trials, level))
        return lowest + width * low, lowest + width * high


def _poisson_end(share: float, n_trials: float, level: float) -> float:
    count = round(share * n_trials, 9)
    if not 0 < count <= (3 if n_trials > 50 else 2) or share > 0.5:
        return share
    return float(special.gammaincinv(count, 1 - level)) / n_trials


@dataclass(frozen=True)
class Counts(Transform):
    """The score interval for a distance from `origin` that is made of rare steps.

    Let the distance be a step times a difference of two Poisson counts, with estimate
    d and variance v. If it is truly t, the likeliest counts give it the variance
    v/2 + sqrt(v²/4 + step² t (t - d)). That is v at t = 0, so the test of zero is the
    plain one, and it grows beyond 0 and d. For paired labels this is Tango's (1998)
    interval, in the limit of many rows.
    """

    steps: Ends  # for the lower end and for the upper
    origin: float = 0.0

    def ends(self, inferred: Located, level: float) -> Ends:
        distance = inferred.estimate - self.origin
        # If all rows take the same step they show no variance, and yet are a count.
        error = inferred.standard_error or math.sqrt(max(self.steps) * abs(distance))
        plain = _quantile(inferred, level) * error
        z_squared = float(special.ndtri((1 - level) / 2)) ** 2
        below = _margin(-distance, plain, z_squared * self.steps[0])
        above = _margin(distance, plain, z_squared * self.steps[1])
        return inferred.estimate - below, inferred.estimate + above


def _margin(distance: float, plain: float, reach: float) -> float:
    """The largest root of h³ - (plain² + reach²) h - reach² distance."""
    if distance + plain < 0 or not reach:  # this end lies between the estimate and 0
        return plain
    radius = math.hypot(plain, reach) / math.sqrt(3)
    ratio = (reach / radius) ** 2 * distance / (2 * radius)
    if ratio > 1:
        return 2 * radius * math.cosh(math.acosh(ratio) / 3)
    return 2 * radius * math.cos(math.acos(max(ratio, -1)) / 3)


@dataclass(frozen=True)
class Hall(Transform):
    """Hall's (1992) correction for the `skewness` of the estimate, times `stretch`."""

    skewness: float
    stretch: float = 1.0

    def ends(self, inferred: Located, level: float) -> Ends:
        t, skew = _quantile(inferred, level) * np.array([1, -1]), self.skewness
        if abs(skew) > 1e-6:
            t = 3 / skew * (np.cbrt(1 + skew * (t - skew / 6)) - 1)
        low, high = inferred.estimate - self.stretch * inferred.standard_error * t
        return low, high


@dataclass(frozen=True)
class Scheffe(Transform):
    """For a distance from a fit, which noise in any of `n_fitted` directions raises.

    The end nearer to 0 holds for all of them at once (Scheffé 1953).
    """

    n_fitted: int

    def ends(self, inferred: Located, level: float) -> Ends:
        ratio = special.fdtri(self.n_fitted, inferred.df or 1e9, level)
        margin = math.sqrt(self.n_fitted * ratio) * inferred.standard_error
        return inferred.estimate - math.copysign(
            margin, inferred.estimate
        ), inferred.estimate


@dataclass(frozen=True)
class Given(Transform):
    """A method's own interval at each level, such as a bootstrap's quantiles."""

    at_level: Callable[[float], Ends]

    def ends(self, inferred: Located, level: float) -> Ends:
        return self.at_level(level)


def on_scale(scale: str) -> Transform:
    """The transform that a metric declares."""
    return {"linear": Transform(), "log": Log(), "logit": Logit()}[scale]


def scale_of(metric: Metric) -> Transform:
    """The transform under which a score's spread shrinks towards its bounds."""
    if metric.target is not None:
        return on_scale(metric.scale)
    return (Transform(), Log(), Wilson())[sum(map(math.isfinite, metric.bounds))]
