"""LinearDiscriminantAnalysis, from class means and the within-class scatter.

The real fit drops directions twice: those in which the standardized scatter has a
singular value under `tol`, and those in which the whitened class means have one
under `tol` times their largest. The first is reproduced where it is clear-cut; a
split that comes near the second is refitted.
"""

from functools import cache
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ._answers import TOLERANCE, Answers
from ._moments import TINY, DesignMatrix, Moments, diagonal, smallest_eigenvalue, solve
from ._problem import Block, Problem

_COLLINEAR_MEANS = "the class means are nearly collinear"
# The square of the default tol, with a margin: eigenvalues above it are kept.
_KEPT = 4e-8
# Eigenvalues below this are zero but for rounding.
_NULL = 1e-12


def discriminant(model: Any, problem: Problem) -> Answers:
    """Answer for LinearDiscriminantAnalysis with the default solver."""
    design = DesignMatrix(problem, problem.indicators, centre=True)
    answers = Answers(problem)
    if problem.predicts_one_row and _leave_one_out(model, problem, design, answers):
        return answers
    for block, moments in design.by_block():
        answers.require_classes(block, every=model.priors is not None)
        priors = _priors(model, block)
        means, scatter, magnitude = _within_classes(moments)
        centre = np.einsum("spk,sk->sp", means, priors)
        means -= centre[:, :, None]

        eigenvalue = smallest_eigenvalue(scatter, magnitude)
        regular = eigenvalue > _KEPT
        coef = solve(scatter, means, regular)
        rank = np.count_nonzero(~moments.flat, axis=1)
        if not regular.all():
            whiten, _, eigenvalue[~regular] = _whiten(
                scatter[~regular], magnitude[~regular]
            )
            coef[~regular] = whiten @ (whiten.transpose(0, 2, 1) @ means[~regular])
            rank[~regular] -= np.count_nonzero(~whiten.any(axis=1), axis=1)
        coef *= _degrees_of_freedom(block)[:, None, None]

        between = means.transpose(0, 2, 1) @ coef
        intercept = np.log(priors) - diagonal(between) / 2
        intercept -= np.einsum("sp,spk->sk", centre, coef)
        answers.require(
            block.splits, _keeps_means(between, priors, rank), _COLLINEAR_MEANS
        )
        scores = block.apply(coef.transpose(2, 0, 1), design.X[block.queries])
        scores += block.spread(intercept.T)
        answers.add_linear(
            block, scores, design.relative_error(moments, magnitude, eigenvalue)
        )
    return answers


@cache
def _corrects_for_means() -> bool:
    """Tell whether scikit-learn divides the scatter by n - classes, or else by n."""
    model = LinearDiscriminantAnalysis().fit([[0.0], [2], [1], [3]], [0, 0, 1, 1])
    return bool(model.coef_[0, 0] < 0.75)


def _degrees_of_freedom(block: Block) -> np.ndarray:
    present = np.count_nonzero(block.class_sizes, axis=1)
    return block.train_sizes - present * _corrects_for_means()


def _priors(model: Any, block: Block) -> np.ndarray:
    if model.priors is None:
        return block.class_sizes / block.train_sizes[:, None]
    return np.broadcast_to(np.asarray(model.priors, float), block.class_sizes.shape)


def _within_classes(moments: Moments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (splits, features, classes) means, the scatter and its magnitude."""
    means = moments.xy / np.maximum(moments.y, 1)[:, None, :]
    scatter = moments.xx - means @ moments.xy.transpose(0, 2, 1)
    # A constant column has equal means, so any variance leaves it out of the scores.
    diagonal(scatter)[:] += moments.flat
    return means, scatter, moments.magnitude + moments.flat


def _whiten(
    scatter: np.ndarray, magnitude: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the kept directions whitened, the dropped ones, and an eigenvalue bound.

    The bound is zero where it is unclear which directions the real fit keeps.
    """
    squares = np.maximum(diagonal(scatter), TINY)
    loss = np.maximum((magnitude / squares).max(axis=1), 1)
    # A column that is constant within classes is rounding noise, standardized.
    usable = (loss < 1e3) & (squares > TINY).all(axis=1)
    scale = np.where(usable[:, None], squares, np.inf)[:, :, None] ** -0.5
    values, vectors = np.linalg.eigh(scatter * scale * scale.transpose(0, 2, 1))
    kept = values > _KEPT
    usable &= (kept | (values < _NULL)).all(axis=1)
    values = np.where(kept, values, np.inf)
    vectors *= scale
    bound = np.where(usable, values.min(axis=1) / loss, 0)
    return vectors / np.sqrt(values)[:, None, :], vectors * ~kept[:, None, :], bound


def _keeps_means(
    between: np.ndarray, priors: np.ndarray, rank: np.ndarray
) -> np.ndarray:
    """Tell for which splits the real fit keeps every direction between the means."""
    rank = np.minimum(rank, np.count_nonzero(priors, axis=1) - 1)
    if between.shape[1] == 2:
        return rank > 0
    weighted = between * np.sqrt(priors[:, :, None] * priors[:, None, :])
    values = np.linalg.eigvalsh(np.nan_to_num(weighted, posinf=0, neginf=0))
    last_kept = values[np.arange(len(values)), -np.maximum(rank, 1)]
    return (rank > 0) & (last_kept > _KEPT * values[:, -1])


def _leave_one_out(
    model: Any, problem: Problem, design: DesignMatrix, answers: Answers
) -> bool:
    """Take each row out by the Sherman-Morrison formula, if the data allow it."""
    moments = design.whole()
    means, scatter, magnitude = _within_classes(moments)
    whiten, dropped, eigenvalue = _whiten(scatter, magnitude)
    error = design.relative_error(moments, magnitude, eigenvalue)
    means, whiten, sizes = means[0].T, whiten[0], moments.y[0]
    rank = np.count_nonzero(whiten.any(axis=0)) - np.count_nonzero(moments.flat)
    # Means that differ in a dropped direction make the scores depend on how each
    # split standardizes the columns.
    astray = np.abs((means - means[0]) @ dropped[0]).max() * np.sqrt(len(problem.y))
    if not (error[0] < TOLERANCE and astray < 1e-9 and rank > 0 and sizes.all()):
        return False

    shares = sizes / sizes.sum() if model.priors is None else np.asarray(model.priors)
    origin = shares @ means
    means = (means - origin) @ whiten
    lengths = np.einsum("kp,kp->k", means, means)[:, None]
    singular = np.linalg.svd(np.sqrt(shares)[:, None] * means, compute_uv=False)
    n_directions = min(int(rank), problem.n_classes - 1)

    for block in problem.blocks(design.columns.shape[1]):
        labels = problem.y[block.rows]
        own = labels, np.arange(len(labels))
        x = (design.X[block.rows] - origin) @ whiten
        residual = x - means[labels]
        squared = np.einsum("sp,sp->s", residual, residual)
        # The row lies this many residuals from the mean of the rest of its class.
        stretch = (sizes / (sizes - 1))[labels]
        remaining = np.maximum(1 - stretch * squared, 0)

        along = np.einsum("sp,sp->s", x, residual) - means @ residual.T
        distance = np.einsum("sp,sp->s", x, x) - 2 * means @ x.T + lengths
        along[own], distance[own] = stretch * squared, stretch**2 * squared
        distance += stretch / remaining * along**2

        priors = _priors(model, block)
        if problem.n_classes > 2 and "decision_function" in problem.responses:
            # These scores are measured from the training set's centre.
            offset = (
                x - priors @ means + (priors.T[own] * (stretch - 1))[:, None] * residual
            )
            distance -= np.einsum("sp,sp->s", offset, offset)
            distance -= (
                stretch / remaining * np.einsum("sp,sp->s", offset, residual) ** 2
            )
        scores = np.log(priors.T) - _degrees_of_freedom(block) / 2 * distance

        answers.require_classes(block, every=True)
        if n_directions > 1:
            # Weyl's inequality bounds how far the singular values can move.
            moved = np.sqrt(shares[labels] * squared) * (stretch - 1)
            ratio = (singular[n_directions - 1] - moved).clip(0) / (singular[0] + moved)
            answers.require(
                block.splits, ratio**2 * remaining > 2 * _KEPT, _COLLINEAR_MEANS
            )
        kept = eigenvalue * remaining > _KEPT
        answers.add_linear(block, scores, np.where(kept, error / remaining, np.inf))
    return True
