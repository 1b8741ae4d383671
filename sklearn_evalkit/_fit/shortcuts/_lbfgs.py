"""Many convex problems minimized together, along the path that SciPy's L-BFGS-B takes.

Without bounds that path is L-BFGS (Nocedal 1980) with the line search of Moré and
Thuente (1994). A problem that leaves the common cases, or comes near a point where
the algorithm would decide otherwise, is abandoned, and left to a real fit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import copysign, isnan, nan, sqrt

import numpy as np

# Takes the problems' numbers and a point for each; returns values and gradients.
Objective = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

# L-BFGS-B's constants.
_MEMORY = 10
_DECREASE = 1e-3
_CURVATURE = 0.9

# The real search ends at an interval of a tenth of the step.
_NARROW = 0.11
_MAX_TRIALS = 8
# A quantity that is this near a threshold, relatively, could be on its other side.
_MARGIN = 1e-5
# The real fit stops at a gain of 1.4e-14, and smaller gains are mostly rounding.
_LEAST_GAIN = 1e-12


def minimize(
    objective: Objective, problems: np.ndarray, size: int, tol: float, max_iter: int
) -> tuple[np.ndarray, np.ndarray]:
    """Start from zero, and stop where no gradient exceeds `tol`.

    Returns each problem's solution, NaN if it was abandoned, and its iterations.
    """
    solutions = np.full((len(problems), size), np.nan)
    iterations = np.zeros(len(problems), dtype=np.intp)
    active, point = np.arange(len(problems)), np.zeros_like(solutions)
    value, gradient = objective(problems, point)
    history: list[tuple[np.ndarray, ...]] = []
    for iteration in range(max_iter + 1):
        excess = np.abs(gradient).max(axis=1) / tol - 1
        solved, going = excess < -_MARGIN, excess > _MARGIN
        solutions[active[solved]] = point[solved]
        iterations[active] = iteration
        if iteration == max_iter or not going.any():
            break
        if not going.all():
            active, point, value, gradient = (
                each[going] for each in (active, point, value, gradient)
            )
            history = [tuple(each[going] for each in pair) for pair in history]
        direction = _direction(gradient, history)
        if not history:
            direction /= np.sqrt(_dot(direction, direction))[:, None]
        move, value, reached = _search(
            objective, problems[active], point, value, gradient, direction
        )
        change, gradient, point = reached - gradient, reached, point + move
        history = [*history[1 - _MEMORY :], (move, change, 1 / _dot(move, change))]
    return solutions, iterations


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("pd,pd->p", a, b)


def _direction(
    gradient: np.ndarray, history: list[tuple[np.ndarray, ...]]
) -> np.ndarray:
    """The two-loop recursion."""
    direction, shares = -gradient, []
    for move, change, inverse in reversed(history):
        shares.append(inverse * _dot(move, direction))
        direction -= shares[-1][:, None] * change
    if history:
        _, change, inverse = history[-1]
        direction /= (inverse * _dot(change, change))[:, None]
    for move, change, inverse in history:
        direction += (shares.pop() - inverse * _dot(change, direction))[:, None] * move
    return direction


def _search(
    objective: Objective,
    problems: np.ndarray,
    point: np.ndarray,
    value: np.ndarray,
    gradient: np.ndarray,
    direction: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each problem's move, and the value and gradient there; NaN if it is abandoned."""
    slope, step = _dot(gradient, direction), np.ones(len(point))
    new_value, new_gradient = objective(problems, point + direction)
    lines: dict[int, _Line] = {}
    for trial in range(_MAX_TRIALS + 1):
        new_slope, gain = _dot(new_gradient, direction), value - new_value
        # Wolfe's two conditions hold where both of these are positive.
        slack = np.minimum(
            gain / (step * -slope) - _DECREASE, _CURVATURE - np.abs(new_slope / slope)
        )
        again = np.flatnonzero(slack < -_MARGIN)
        if trial == _MAX_TRIALS or not len(again):
            break
        for i in again.tolist():
            if i not in lines:
                lines[i] = _Line(_Trial(0.0, value[i], slope[i]))
            step[i] = lines[i].next_step(_Trial(step[i], new_value[i], new_slope[i]))
        new_value[again], new_gradient[again] = objective(
            problems[again], point[again] + step[again, None] * direction[again]
        )
    accurate = (slack > _MARGIN) & (gain > _LEAST_GAIN * np.maximum(value, 1))
    new_gradient[~accurate] = np.nan
    return step[:, None] * direction, new_value, new_gradient


@dataclass(frozen=True)
class _Trial:
    step: float
    value: float
    slope: float


class _Line:
    """One problem's line search, once its first trial has failed."""

    def __init__(self, start: _Trial) -> None:
        self.start = self.best = start
        self.bracketed = False

    def next_step(self, trial: _Trial) -> float:
        """The step to try after this one, or NaN to give up."""
        start, best = self.start, self.best
        span, rise = trial.step - best.step, trial.value - best.value
        tilt = _DECREASE * start.slope
        if rise <= 0 and trial.value > start.value + tilt * trial.step:
            # The value fell too little: search on its excess over the required one.
            if best is not start:
                return nan
            best = _Trial(0.0, best.value, best.slope - tilt)
            lifted = trial.value - tilt * trial.step
            trial = _Trial(trial.step, lifted, trial.slope - tilt)
            rise = trial.value - best.value
        cubic = _cubic_minimum(best, trial)
        if rise > 0:
            self.bracketed = True
            if abs(span) < _NARROW * max(trial.step, best.step):
                return nan
            quadratic = best.step + span / 2 * best.slope / (best.slope - rise / span)
            if abs(cubic - best.step) < abs(quadratic - best.step):
                return cubic
            return (cubic + quadratic) / 2
        if self.bracketed:
            return nan
        self.best = trial
        if trial.slope < 0:
            # The slope has hardly changed, so the secant reaches past this limit.
            return trial.step + 4 * span
        self.bracketed = True
        secant = trial.step - span * trial.slope / (trial.slope - best.slope)
        return nan if isnan(cubic) else min(cubic, secant)


def _cubic_minimum(a: _Trial, b: _Trial) -> float:
    """Where the cubic through two trials has its minimum; NaN if it has none."""
    theta = 3 * (a.value - b.value) / (b.step - a.step) + a.slope + b.slope
    square = theta**2 - a.slope * b.slope
    if not square > 0:
        return nan
    gamma = copysign(sqrt(square), b.step - a.step)
    share = (gamma - a.slope + theta) / (2 * gamma - a.slope + b.slope)
    return a.step + share * (b.step - a.step)
