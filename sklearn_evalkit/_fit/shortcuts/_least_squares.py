"""Ridge, RidgeClassifier and LinearRegression, from the normal equations."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._answers import FEW_ROWS, ROUNDING, TOLERANCE, Answers
from ._kernel import dual_ridge
from ._moments import TINY, DesignMatrix, Moments, diagonal, smallest_eigenvalue, solve
from ._problem import BLOCK_SIZE, Block, Declined, Problem, typical_row


@dataclass(frozen=True, eq=False)
class _Fits:
    """Solved normal equations, one for each split."""

    matrix: np.ndarray
    # (splits, features + 1, outputs), with the intercept last.
    coef: np.ndarray
    error: np.ndarray
    # The factor by which the real fit stays short of truncating or warning.
    clearance: np.ndarray


def least_squares(model: Any, problem: Problem) -> Answers:
    """Answer for a linear model, with or without a ridge penalty."""
    if problem.standardized and not model.fit_intercept:
        raise Declined("the model has a scaler but no intercept")
    shift = 0.0
    if problem.n_classes:
        # With two classes the decision function is the difference of two scores.
        targets = (problem.indicators - 0.5) * (1 if problem.n_classes == 2 else 2)
    else:
        shift = typical_row(problem.y[:, None])[0] if model.fit_intercept else 0.0
        targets = problem.y[:, None] - shift

    n_samples, n_features = problem.X.shape
    is_wide = hasattr(model, "alpha") and n_features > n_samples
    if is_wide and not (problem.standardized or problem.repeats_rows):
        answers = dual_ridge(model, problem, targets)
    else:
        answers = _primal(model, problem, targets)
    if shift:
        answers.responses["predict"] += shift
    answers.refit_small_predictions()
    return answers


def _primal(model: Any, problem: Problem, targets: np.ndarray) -> Answers:
    key = ("least squares", model.fit_intercept, problem.n_classes, problem.all_rows)
    design = problem.shared(
        key, lambda: DesignMatrix(problem, targets, centre=model.fit_intercept)
    )
    answers = Answers(problem)
    n_splits, n_features = len(problem.plan), design.n_features
    # A scaler changes the penalty of every feature when a row is left out.
    fixed_penalty = not (problem.standardized and hasattr(model, "alpha"))
    if problem.predicts_one_row and fixed_penalty and n_features < len(problem.y):
        _leave_one_out(model, problem, design, targets, answers)
        return answers

    blocks: Iterable[tuple[Block, Moments]] = design.by_block()
    if len(problem.peers) > 1 and n_splits * n_features**2 < 16 * BLOCK_SIZE:
        # Blocks are made anew, since a kept one would hold on to its counts.
        kept = problem.shared(
            (*key, "moments"), lambda: [(b.splits, m) for b, m in design.by_block()]
        )
        blocks = ((Block(problem, s.start, s.stop), m) for s, m in kept)
    for block, moments in blocks:
        fits = _fit(model, problem, design, moments)
        scores = block.apply(
            fits.coef.transpose(2, 0, 1), design.with_ones[block.queries]
        )
        _store(answers, block, scores, fits.error, fits.clearance)
    return answers


def _fit(model: Any, problem: Problem, design: DesignMatrix, moments: Moments) -> _Fits:
    size = moments.size[:, None]
    x_mean = moments.x / size * model.fit_intercept
    y_mean = moments.y / size * model.fit_intercept
    matrix = moments.xx - np.einsum("si,sj->sij", x_mean, moments.x)
    right = moments.xy - np.einsum("si,sk->sik", x_mean, moments.y)

    # The variance that the real fit divides each column by.
    unit = np.ones_like(x_mean)
    if problem.standardized:
        unit = np.where(moments.flat, 1, np.maximum(diagonal(matrix) / size, TINY))
    trace = (diagonal(matrix) / unit).sum(axis=1)
    alpha = getattr(model, "alpha", 0)
    # Any penalty gives a constant column the zero coefficient of the shortest solution.
    penalty = alpha * unit if alpha else moments.flat * (1 + trace[:, None])
    diagonal(matrix)[:] += penalty
    magnitude = moments.magnitude + penalty

    eigenvalue = smallest_eigenvalue(matrix, magnitude)
    error = design.relative_error(moments, magnitude, eigenvalue)
    smallest = np.maximum(eigenvalue * (magnitude / unit).min(axis=1), alpha)
    ratio = smallest / (trace + alpha)
    if alpha:
        # Ridge solves a wide problem in its dual, where columns' scales do harm.
        error += (design.n_features > moments.size) * problem.rounding / ratio
        clearance = ratio / 1e-14
    else:
        # LinearRegression drops singular values below tol times the largest.
        clearance = ratio / (2 * max(getattr(model, "tol", 0), 1e-6)) ** 2

    coef = solve(matrix, right, error < TOLERANCE)
    intercept = y_mean[:, None] - x_mean[:, None] @ coef
    return _Fits(matrix, np.concatenate([coef, intercept], axis=1), error, clearance)


def _leave_one_out(
    model: Any,
    problem: Problem,
    design: DesignMatrix,
    targets: np.ndarray,
    answers: Answers,
) -> None:
    """Divide each residual by one minus its leverage (Allen's PRESS identity)."""
    moments = design.whole()
    fits = _fit(model, problem, design, moments)
    if not fits.error[0] < TOLERANCE:
        raise Declined(ROUNDING)
    inverse = np.linalg.inv(fits.matrix[0])
    share = model.fit_intercept / len(targets)
    for block in problem.blocks(design.columns.shape[1]):
        own, truth = design.with_ones[block.rows], targets[block.rows]
        centred = own[:, :-1] - moments.x[0] * share
        remaining = 1 - share - np.einsum("sp,sp->s", centred @ inverse, centred)
        remaining = np.maximum(remaining, 0)
        scores = truth.T - (truth - own @ fits.coef[0]).T / remaining
        # Leaving the row out shrinks no eigenvalue by more than this factor.
        _store(
            answers,
            block,
            scores,
            fits.error / remaining,
            fits.clearance * remaining**2,
        )


def _store(
    answers: Answers,
    block: Block,
    scores: np.ndarray,
    error: np.ndarray,
    clearance: np.ndarray,
) -> None:
    answers.require(block.splits, block.train_sizes > 1, FEW_ROWS)
    if answers.problem.n_classes:
        answers.require_classes(block)
    answers.require(block.splits, clearance > 1, ROUNDING)
    answers.add_linear(block, scores, error)
