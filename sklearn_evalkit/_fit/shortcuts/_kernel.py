"""KernelRidge, and Ridge on wide data, from one inverse of the kernel matrix.

With G the inverse of K + alpha I on all rows, the residuals r of a model that did
not see the rows t solve G[t, t] r = (G y)[t]. On its training rows they are
alpha (G y - G[:, t] r).
"""

from typing import Any

import numpy as np
from scipy.linalg import lapack
from sklearn.metrics.pairwise import pairwise_kernels

from ._answers import ROUNDING, TOLERANCE, Answers
from ._problem import FIT_OVERHEAD, Declined, Problem


def kernel_ridge(model: Any, problem: Problem) -> Answers:
    """Answer for KernelRidge."""
    _check_plan(problem)
    X = problem.X
    options = {"gamma": model.gamma, "degree": model.degree, "coef0": model.coef0}
    key = (model.kernel, *options.values())
    # Only the latest kernel is kept, as a search may try many.
    if problem.cache.get("kernel", (None,))[0] != key:
        kernel = pairwise_kernels(X, metric=model.kernel, filter_params=True, **options)
        problem.cache["kernel"] = key, kernel
    kernel = problem.cache["kernel"][1]
    rounding = problem.rounding
    if model.kernel == "rbf":
        # Distances come from squared norms, and carry their rounding.
        gamma = 1 / X.shape[1] if model.gamma is None else model.gamma
        rounding += 1e-15 * gamma * np.einsum("np,np->n", X, X).max()
    targets = problem.y[:, None]
    answers = _hold_out(problem, kernel, targets, model.alpha, False, rounding)
    answers.refit_small_predictions()
    return answers


def dual_ridge(model: Any, problem: Problem, targets: np.ndarray) -> Answers:
    """Answer for a linear model with more features than rows."""
    _check_plan(problem)
    X, intercept = problem.X, model.fit_intercept
    mean = X.mean(axis=0) * intercept

    def linear_kernel() -> np.ndarray:
        centred = X - mean
        return centred @ centred.T

    kernel = problem.shared(("linear kernel", intercept), linear_kernel)
    # The real fit loses digits to columns that are far from zero.
    offset = np.sqrt(mean @ mean / (kernel.diagonal().max() + model.alpha))
    rounding = problem.rounding * (1 + offset)
    return _hold_out(problem, kernel, targets, model.alpha, intercept, rounding)


def _check_plan(problem: Problem) -> None:
    if problem.repeats_rows:
        raise Declined("a training set has repeated rows")
    n_samples, n_features = problem.X.shape
    train = problem.plan.train_sizes.astype(np.float64)
    refits = (train**3 / 3 + train**2 * (2 * n_features + 300) + FIT_OVERHEAD).sum()
    if n_samples**3 + ((n_samples - train) ** 3).sum() > refits:
        raise Declined("refitting is cheaper with so few or so small training sets")


def _invert(kernel: np.ndarray, alpha: float) -> np.ndarray:
    matrix = np.array(kernel.T, order="F")
    matrix[np.diag_indices(len(matrix))] += alpha
    factor, failed = lapack.dpotrf(matrix, overwrite_a=True)
    if failed:
        raise Declined("the kernel is not positive definite")
    inverse, _ = lapack.dpotri(factor, overwrite_c=True)
    inverse += np.triu(inverse, 1).T
    return inverse.T


def _hold_out(
    problem: Problem,
    kernel: np.ndarray,
    targets: np.ndarray,
    alpha: float,
    intercept: bool,
    rounding: float,
) -> Answers:
    error = rounding * (1 + np.linalg.norm(kernel) / alpha)
    if not error < TOLERANCE:
        raise Declined(ROUNDING)
    inverse = _invert(kernel, alpha)
    if intercept:
        totals = inverse.sum(axis=0)
        inverse -= np.outer(totals, totals / totals.sum())
    dual = inverse @ targets

    answers = Answers(problem)
    for block in problem.blocks(targets.shape[1]):
        if problem.predicts_one_row:
            residuals = dual[block.rows] / inverse.diagonal()[block.rows, None]
        else:
            parts = []
            for split in range(block.splits.start, block.splits.stop):
                unseen = np.ones(len(dual), dtype=bool)
                unseen[problem.plan.train(split)] = False
                lines = inverse[unseen]
                held_out = np.linalg.solve(lines[:, unseen], dual[unseen])
                part = alpha * (dual - lines.T @ held_out)
                part[unseen] = held_out
                parts.append(
                    part if problem.all_rows else part[problem.plan.test(split)]
                )
            residuals = np.concatenate(parts)
        if problem.n_classes:
            answers.require_classes(block)
        scores = (targets[block.rows] - residuals).T
        answers.add_linear(block, scores, np.full(block.n_splits, error))
    return answers
