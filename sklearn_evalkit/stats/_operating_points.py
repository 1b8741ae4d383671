"""One rate at the threshold where another rate reaches a target.

Counts come in the order of a flattened confusion matrix: TN, FP, FN, TP.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 1e-12
_Z = 1.96
# An interval must reach beyond a jump, whose far side is uncertain too.
_JUMP_FACTOR = 1.5


@dataclass(frozen=True)
class Rate:
    """A share of rows: which of the four counts lie above and below the line."""

    above: tuple[int, int, int, int]
    below: tuple[int, int, int, int]

    def __call__(self, counts: NDArray) -> NDArray:
        """The rate; 0 where it has no rows."""
        below = counts @ self.below
        return counts @ self.above / np.where(below > 0, below, np.inf)

    def gradient(self, counts: NDArray) -> NDArray:
        """How the rate changes with one more row of each kind."""
        below = np.array(self.below)
        return (self.above - self(counts) * below) / (counts @ below)


SENSITIVITY = Rate((0, 0, 0, 1), (0, 0, 1, 1))
SPECIFICITY = Rate((1, 0, 0, 0), (1, 1, 0, 0))
PRECISION = Rate((0, 0, 0, 1), (0, 1, 0, 1))
SELECTION_RATE = Rate((0, 1, 0, 1), (1, 1, 1, 1))


def counts_along_curve(positives: NDArray, negatives: NDArray) -> NDArray:
    """The four counts as the threshold falls, from no row flagged to all of them.

    The arguments hold each class's weight at each score, from the highest.
    """
    counts = np.zeros((4, len(positives) + 1))
    np.cumsum(negatives, out=counts[1, 1:])
    np.cumsum(positives, out=counts[3, 1:])
    counts[0], counts[2] = counts[1, -1] - counts[1], counts[3, -1] - counts[3]
    return counts.T


@dataclass(frozen=True)
class OperatingPoint:
    """The `measured` rate where the `fixed` one is at least `target`.

    `threshold` picks among the thresholds that reach the target: the "highest" or the
    "lowest". With "exact", rows with tied scores are flagged in part, to hit it.
    """

    measured: Rate
    fixed: Rate
    threshold: Literal["highest", "lowest", "exact"]
    target: float

    def value(self, curve: NDArray) -> float:
        """The measured rate, from `counts_along_curve`."""
        place = self._place(self.fixed(curve), self.target)
        return float(self.measured(_counts_at(curve, place)))

    def trials(self, curve: NDArray) -> tuple[float, float]:
        """The weight below the line of the fixed rate, and of the measured one."""
        counts = _counts_at(curve, self._place(self.fixed(curve), self.target))
        return counts @ self.fixed.below, counts @ self.measured.below

    def flags(self, curve: NDArray, level: NDArray) -> NDArray:
        """Which rows are flagged, at least in part, given their places by score."""
        return level < self._place(self.fixed(curve), self.target)

    def influence(
        self, curve: NDArray, positive: NDArray, level: NDArray, row_weight: float
    ) -> NDArray:
        """How much a unit of each row's weight moves the value (Linnet 1987).

        A row counts in the measured rate, and also in the fixed rate, where it moves
        the threshold. The jackknife cannot find the second part: it is inconsistent for
        a quantile. `level` is each row's place among the distinct scores, from the
        highest, and `row_weight` turns weight into an effective number of rows.
        """
        fixed = self.fixed(curve)
        place = self._place(fixed, self.target)
        counts = _counts_at(curve, place)
        n_fixed = counts @ self.fixed.below / row_weight
        slope, decisive = self._slope(curve, fixed, n_fixed)

        def effect_on(rate: Rate, place: float) -> NDArray:
            by_kind, kind = rate.gradient(_counts_at(curve, place)), 2 * positive
            flagged = np.clip(place - level, 0, 1)
            return flagged * by_kind[kind + 1] + (1 - flagged) * by_kind[kind]

        on_fixed = effect_on(self.fixed, place if decisive is None else decisive)
        if decisive is not None:
            # The slope is for the sampling error at the target, on `n_fixed` rows.
            n_decisive = curve[decisive] @ self.fixed.below / row_weight
            variance = fixed[decisive] * (1 - fixed[decisive]) / n_decisive
            expected = self.target * (1 - self.target) / n_fixed
            slope *= math.sqrt(expected / variance)
        return effect_on(self.measured, place) - slope * on_fixed

    def _slope(
        self, curve: NDArray, fixed: NDArray, n_fixed: float
    ) -> tuple[float, int | None]:
        """The change in the value for each unit of the target.

        It is taken over the targets that sampling error could put in this one's place.
        Tied scores make the curve jump, and the truth may lie across a whole jump. If
        that is the larger change, the place whose fixed rate decides it comes too.
        """
        reach = _Z * math.sqrt(self.target * (1 - self.target) / n_fixed)
        low, high = max(self.target - reach, 0), min(self.target + reach, 1)
        places = [self._place(fixed, target) for target in (low, high)]
        first, last = (float(self.measured(_counts_at(curve, p))) for p in places)
        slope = (last - first) / (high - low)
        if self.threshold == "exact":
            return slope, None
        passed = np.arange(max(int(min(places)), 1), int(max(places)) + 1)
        jump = _JUMP_FACTOR * np.abs(np.diff(self.measured(curve[passed]))).max(
            initial=0
        )
        varying = passed[(fixed[passed] > 0) & (fixed[passed] < 1)]
        if jump / reach <= abs(slope) or not len(varying):
            return slope, None
        decisive = varying[np.abs(fixed[varying] - self.target).argmin()]
        return math.copysign(jump / reach, slope), int(decisive)

    def _place(self, fixed: NDArray, target: float) -> float:
        """The number of distinct scores that are flagged."""
        if self.threshold == "exact":
            return float(
                np.interp(max(target, _ROUNDING), fixed, np.arange(len(fixed)))
            )
        reached = np.flatnonzero(fixed >= max(target - _ROUNDING, _ROUNDING))
        if not len(reached):
            return 0
        return reached[0 if self.threshold == "highest" else -1]


def _counts_at(curve: NDArray, place: float) -> NDArray:
    below, above = math.floor(place), math.ceil(place)
    return curve[below] + (place - below) * (curve[above] - curve[below])
