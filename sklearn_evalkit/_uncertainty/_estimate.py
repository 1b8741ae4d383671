"""What every variance estimator returns, and all that is read off it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import optimize

from .._notes.intervals import withheld
from .._utils._result import ConfidenceInterval
from ..stats._interval_result import UNBOUNDED, Bounds, clip
from ..stats._run_variance import RunVariance
from ..stats._test_result import pvalue_from_tails, symmetric_pvalue
from ..stats._time_series import Timeline
from ._averaging import Average
from ._transforms import Transform

_SMALLEST_TAIL = 1e-15


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate:
    """An estimate with its uncertainty. Intervals and p-values are both made from it.

    Without a `method` there is neither, and a note says why. `df` is None for a normal
    statistic. Each interval is widened to include those of `floors`, and the same
    interval around the estimate less its `bias`.
    """

    estimate: float = math.nan
    standard_error: float = math.nan
    df: float | None = None
    bias: float = 0.0
    transform: Transform = field(default_factory=Transform)
    bounds: Bounds = UNBOUNDED
    floors: tuple["Estimate", ...] = ()
    method: str | None = None
    covers: str | None = None
    notes: tuple[str, ...] = ()
    timeline: Timeline | None = None
    # The parts of the variance, where a model has several runs.
    runs: RunVariance | None = None
    # What a method of estimation adds for its result: the held-out score that gives the
    # interval, each split's score, the terms of a bootstrap, and its options in words.
    held_out: Average | None = None
    split_scores: np.ndarray | None = None
    terms: Mapping[str, float | None] = field(default_factory=dict)
    detail: str = ""

    def interval(
        self, level: float, alternative: str = "two-sided"
    ) -> ConfidenceInterval | None:
        """The interval; a one-sided one is open up to the metric's bound."""
        if self.method is None:
            return None
        if alternative == "two-sided":
            return self._ends(level)
        # Below one half, the end lies on the far side of the estimate.
        low, high = self._ends(abs(2 * level - 1))[:: 1 if level >= 0.5 else -1]
        if alternative == "less":
            return ConfidenceInterval(self.bounds[0], high)
        return ConfidenceInterval(low, self.bounds[1])

    def pvalue(self, null: float = 0.0, alternative: str = "two-sided") -> float:
        """The smallest alpha at which the interval leaves out `null`; NaN if none."""
        if self.method is None:
            return math.nan
        if (
            self.standard_error == 0
            and type(self.transform) is Transform
            and not self.floors
        ):
            return 1.0
        if type(self.transform) is Transform and not (self.floors or self.bias):
            statistic = (self.estimate - null) / self.standard_error
            return symmetric_pvalue(statistic, self.df, alternative)

        def outside(log_tail: float) -> float:
            low, high = self._ends(1 - 2 * math.exp(log_tail))
            return max(low - null, null - high)

        span = math.log(_SMALLEST_TAIL), math.log(0.5 - 1e-9)
        if outside(span[1]) <= 0:
            tail = 0.5
        elif outside(span[0]) > 0:
            tail = _SMALLEST_TAIL
        else:
            tail = math.exp(optimize.brentq(outside, *span, xtol=1e-9))
        tails = (1 - tail, tail) if self.estimate > null else (tail, 1 - tail)
        return pvalue_from_tails(*tails, alternative)

    def name(self, level: float) -> str | None:
        """How the interval at this level is made."""
        if self.method is None:
            return None
        name, plain = self.method, replace(self, floors=())
        for floor in self.floors:
            wider = plain.widened_to(floor)
            if floor.method != self.method and wider._ends(level) != plain._ends(level):
                name, plain = f"{name} widened to {floor.method}", wider
        return name

    @property
    def shares(self) -> dict[str, float] | None:
        """Those of the items and the runs in the variance, if there are runs."""
        return None if self.runs is None else self.runs.shares

    def margins(self, level: float) -> tuple[float, float]:
        """How far the interval reaches below the estimate, and above it."""
        low, high = self._ends(level)
        return max(self.estimate - low, 0), max(high - self.estimate, 0)

    def widened_to(self, floor: "Estimate") -> "Estimate":
        return replace(self, floors=(*self.floors, floor))

    def noting(self, *notes: str) -> "Estimate":
        return replace(self, notes=(*self.notes, *notes))

    def _ends(self, level: float) -> ConfidenceInterval:
        ends = []
        for each in (self, *self.floors):
            low, high = each.transform.ends(each, level)
            ends += [low - max(each.bias, 0), high - min(each.bias, 0)]
        low, high = clip(min(ends), self.bounds), clip(max(ends), self.bounds)
        return ConfidenceInterval(low + 0.0, high + 0.0)


def no_interval(reason: str, estimate: float = math.nan) -> Estimate:
    return Estimate(estimate=estimate, notes=(withheld(reason),))
