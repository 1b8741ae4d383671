"""GaussianNB and MultinomialNB, from sums over each class of each training set."""

from typing import Any

import numpy as np
from scipy import sparse

from ._answers import ROUNDING, TOLERANCE, Answers
from ._moments import TINY
from ._problem import Block, Declined, Problem, typical_row


def gaussian(model: Any, problem: Problem) -> Answers:
    """Answer for GaussianNB."""
    X, y, n_classes = problem.X, problem.y, problem.n_classes
    n_features = X.shape[1]
    # Each class has its own origin, so that a small variance is not lost beside
    # the distance between the classes.
    origins = np.array([typical_row(X[y == k]) for k in range(n_classes)])
    powers = _powers(X, origins[y])
    totals = (problem.indicators.T @ powers[:, n_features:])[:, None]
    origin = typical_row(X)
    varies = 1.0 * (origin != X) if problem.standardized else None

    answers = Answers(problem)
    for block in problem.blocks(2 * n_classes * n_features):
        # These arrays are (classes, splits, features).
        sizes = block.class_sizes.T[:, :, None]
        shares = sizes / block.train_sizes[:, None]
        sums = np.array([block.sum(powers, k) for k in range(n_classes)])
        divisor = np.maximum(sizes, 1)
        means = sums[:, :, :n_features] / divisor
        squares = sums[:, :, n_features:] / divisor
        variances = squares - means**2

        gaps = means + (origins - origin)[:, None]
        gaps -= (shares * gaps).sum(axis=0)
        overall = (shares * (variances + gaps**2)).sum(axis=0)
        # The variance that the real fit divides each column by.
        unit = np.ones((1, 1))
        if varies is None:
            variances += model.var_smoothing * overall.max(axis=1, keepdims=True)
        else:
            flat = block.sum(varies) == 0
            answers.require(block.splits, ~flat.all(axis=1), ROUNDING)
            unit = np.where(flat, 1, overall)
            variances += model.var_smoothing * unit
        variances[sizes[:, :, 0] == 0] = 1
        precisions = 1 / np.maximum(variances, TINY)

        magnitude = totals / divisor if problem.leaves_one_out else squares
        loss = 1 + (magnitude * precisions).max(axis=2)
        loss += np.sqrt((origins[:, None] ** 2 * precisions).max(axis=2))
        error = problem.rounding * loss
        positive = variances.min(axis=(0, 2)) > TINY
        answers.require(
            block.splits, positive & (error.max(axis=0) < TOLERANCE), ROUNDING
        )

        distances = np.array(
            [
                _distances(block, origins[k], means[k], precisions[k])
                for k in range(n_classes)
            ]
        )
        constant = np.log(precisions * (unit / (2 * np.pi))).sum(axis=2) / 2
        constant += _log_priors(model.priors, block)
        answers.require_classes(block, every=model.priors is not None)
        answers.add_log_joint(
            block,
            block.spread(constant) - distances / 2,
            block.spread(error) * (distances + 8 * n_features),
        )
    return answers


def _powers(X: np.ndarray, origin: np.ndarray) -> np.ndarray:
    centred = X - origin
    return np.hstack([centred, centred**2])


def _distances(
    block: Block, origin: np.ndarray, means: np.ndarray, precisions: np.ndarray
) -> np.ndarray:
    """Return each entry's squared standardized distance from one class's mean."""
    centred = block.problem.X[block.queries] - origin
    if block.problem.predicts_one_row:
        centred -= means
        return np.einsum("sp,sp,sp->s", centred, centred, precisions)
    pull = means * precisions
    distances = block.apply(-2 * pull[None], centred)[0]
    distances += block.apply(precisions[None], np.square(centred, out=centred))[0]
    return distances + block.spread(np.einsum("sp,sp->s", pull, means))


def _log_priors(priors: Any, block: Block) -> np.ndarray:
    if priors is None:
        return np.log(block.class_sizes.T / block.train_sizes)
    return np.log(np.asarray(priors, float))[:, None] + np.zeros(block.n_splits)


def multinomial(model: Any, problem: Problem) -> Answers:
    """Answer for MultinomialNB, on dense or sparse counts."""
    X, n_classes = problem.X, problem.n_classes
    if X.min() < 0:
        raise Declined("X has negative values")
    priors = model.class_prior
    if priors is None and not model.fit_prior:
        priors = np.full(n_classes, 1 / n_classes)

    answers = Answers(problem)
    totals = problem.indicators.T @ X + model.alpha
    rounding = problem.rounding
    if (
        problem.leaves_one_out
        and (totals - model.alpha != np.rint(totals - model.alpha)).any()
    ):
        # Taking a row out of a sum of fractions leaves its rounding behind.
        rounding *= 1 + totals.max() / model.alpha
    lengths = X @ np.ones(X.shape[1])
    row_size = max(X.nnz // X.shape[0], n_classes) if sparse.issparse(X) else X.shape[1]
    for block in problem.blocks(row_size if problem.predicts_one_row else totals.size):
        if problem.predicts_one_row:
            scores = _without_own_row(X[block.rows], problem.y[block.rows], totals)
        else:
            counts = np.array([block.sum(X, k) for k in range(n_classes)]) + model.alpha
            scores = block.apply(np.log(counts / counts.sum(axis=2, keepdims=True)), X)
        error = problem.rounding * np.abs(scores) + rounding * (1 + lengths[block.rows])
        scores += block.spread(_log_priors(priors, block))
        answers.require_classes(block, every=model.class_prior is not None)
        answers.add_log_joint(block, scores, 8 * error)
    return answers


def _without_own_row(X: Any, labels: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return (classes, rows) log likelihoods, with each row taken from its class."""
    grand = totals.sum(axis=1)
    scores = (X @ np.log(totals / grand[:, None]).T).T.copy()
    lengths = X @ np.ones(X.shape[1])
    if sparse.issparse(X):
        rows = np.repeat(np.arange(len(labels)), np.diff(X.indptr))
        terms = X.data * np.log(totals[labels[rows], X.indices] - X.data)
        own = np.bincount(rows, terms, minlength=len(labels))
    else:
        own = np.einsum("sp,sp->s", X, np.log(totals[labels] - X))
    scores[labels, np.arange(len(labels))] = own - lengths * np.log(
        grand[labels] - lengths
    )
    return scores
