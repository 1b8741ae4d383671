"""The ways from an estimate and its standard error to the two ends of an interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from ..stats._interval_result import wilson_bounds

if TYPE_CHECKING:
    from ._estimate import Estimate

Ends = tuple[float, float]


def _quantile(found: "Estimate", level: float) -> float:
    tail = (1 - level) / 2
    df = found.df
    return -float(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


@dataclass(frozen=True)
class Transform:
    """The plain t interval. Subclasses let the spread follow the true value."""

    def ends(self, found: "Estimate", level: float) -> Ends:
        margin = _quantile(found, level) * found.standard_error
        return found.estimate - margin, found.estimate + margin


@dataclass(frozen=True)
class Log(Transform):
    """A t on the log of the distance from the metric's bound that is nearer to 0."""

    def ends(self, found: "Estimate", level: float) -> Ends:
        origin = min(found.bounds, key=abs)
        distance = found.estimate - origin
        if not distance:
            return super().ends(found, level)
        # The standard error of a mean of independent losses cannot exceed that mean.
        spread = min(found.standard_error / abs(distance), 1)
        factor = math.exp(min(_quantile(found, level) * spread, 700))
        low, high = sorted([origin + distance / factor, origin + distance * factor])
        return low, high


@dataclass(frozen=True)
class Logit(Transform):
    """A t on the log odds of the position between the metric's two bounds."""

    def ends(self, found: "Estimate", level: float) -> Ends:
        lowest, width = found.bounds[0], found.bounds[1] - found.bounds[0]
        share = (found.estimate - lowest) / width
        if not 0 < share < 1:
            return super().ends(found, level)
        spread = found.standard_error / width / (share * (1 - share))
        margin = _quantile(found, level) * spread * np.array([-1, 1])
        low, high = lowest + width * special.expit(special.logit(share) + margin)
        return low, high


@dataclass(frozen=True)
class Wilson(Transform):
    """Wilson's interval; by default for the trials that give this standard error."""

    n_trials: float | None = None

    def ends(self, found: "Estimate", level: float) -> Ends:
        lowest, width = found.bounds[0], found.bounds[1] - found.bounds[0]
        share = min(max((found.estimate - lowest) / width, 0), 1)
        n_trials = self.n_trials
        if n_trials is None:
            if not (0 < share < 1 and found.standard_error):
                return super().ends(found, level)
            # Korn and Graubard (1998): fewer trials stand for the t quantile.
            ratio = special.ndtri((1 + level) / 2) / _quantile(found, level)
            n_trials = share * (1 - share) * (ratio * width / found.standard_error) ** 2
        low, high = wilson_bounds(share, n_trials, level)
        return lowest + width * low, lowest + width * high


@dataclass(frozen=True)
class Hall(Transform):
    """Hall's (1992) correction for the `skewness` of the estimate, times `stretch`."""

    skewness: float
    stretch: float = 1.0

    def ends(self, found: "Estimate", level: float) -> Ends:
        t, skew = _quantile(found, level) * np.array([1, -1]), self.skewness
        if abs(skew) > 1e-6:
            t = 3 / skew * (np.cbrt(1 + skew * (t - skew / 6)) - 1)
        low, high = found.estimate - self.stretch * found.standard_error * t
        return low, high


@dataclass(frozen=True)
class Scheffe(Transform):
    """For a distance from a fit, which noise in any of `n_fitted` directions raises.

    The end nearer to 0 holds for all of them at once (Scheffé 1953).
    """

    n_fitted: int

    def ends(self, found: "Estimate", level: float) -> Ends:
        ratio = special.fdtri(self.n_fitted, found.df or 1e9, level)
        margin = math.sqrt(self.n_fitted * ratio) * found.standard_error
        return found.estimate - math.copysign(margin, found.estimate), found.estimate


@dataclass(frozen=True)
class Given(Transform):
    """A method's own interval at each level, such as a bootstrap's quantiles."""

    at_level: Callable[[float], Ends]

    def ends(self, found: "Estimate", level: float) -> Ends:
        return self.at_level(level)


def on_scale(scale: str) -> Transform:
    """The transform that a metric declares."""
    return {"linear": Transform(), "log": Log(), "logit": Logit()}[scale]
