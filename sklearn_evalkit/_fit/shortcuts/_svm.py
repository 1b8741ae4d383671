"""SVC and SVR with the RBF kernel: one kernel matrix for every value of C.

libsvm rounds the kernel to float32, and stops far from the optimum, so it takes the
real fit's steps only if every entry rounds to the real fit's.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context

from ._answers import CLOSE_SCORES, NEAR_TIE, TIED, has_close_scores
from ._fold import Fold, Reply
from ._problem import BLOCK_SIZE, EPSILON, Declined

_MAX_CELLS = 2**24


def support_vectors(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for candidates with one `gamma`."""
    X, queries = fold.dense()
    if len(X) * max(len(X), len(queries)) > _MAX_CELLS:
        raise Declined("the kernel matrix would take too much memory")
    gamma = models[0].gamma
    if isinstance(gamma, str):
        gamma = 1.0 / (X.shape[1] * (X.var() if gamma == "scale" else 1))
    kernel, to_queries = _training_kernel(X, gamma), _kernel(queries, X, gamma)[0]
    # Unused, but a fit would draw from the caller's generator.
    unused = np.random.RandomState(0)
    models = list(map(copy.copy, models))
    for model in models:
        model.kernel, model.gamma, model.random_state = "precomputed", 1.0, unused
    with config_context(assume_finite=True):
        return [_reply(model, kernel, to_queries, fold) for model in models]


def _kernel(
    A: np.ndarray, B: np.ndarray, gamma: float
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel by libsvm's formula, and the size of the terms that cancel in it."""
    sizes = np.einsum("ip,ip->i", A, A)[:, None] + np.einsum("ip,ip->i", B, B)
    kernel = -2 * A @ B.T
    kernel += sizes
    kernel *= -gamma
    return np.exp(kernel, out=kernel), sizes


def _training_kernel(X: np.ndarray, gamma: float) -> np.ndarray:
    kernel, step = np.empty((len(X), len(X))), BLOCK_SIZE // (8 * len(X)) + 1
    for start in range(0, len(X), step):
        rows = slice(start, start + step)
        values, error = _kernel(X[rows], X[start:], gamma)
        kernel[rows, start:], kernel[start:, rows] = values, values.T
        error *= 4 * EPSILON * gamma
        error += 2 * EPSILON
        error *= values
        low, high = (
            (values - error).astype(np.float32),
            (values + error).astype(np.float32),
        )
        if not np.array_equal(low, high):
            raise Declined("an entry of the kernel could be rounded either way")
    np.fill_diagonal(kernel, 1)
    return kernel


def _reply(model: Any, kernel: np.ndarray, to_queries: np.ndarray, fold: Fold) -> Reply:
    model.fit(kernel, fold.y)
    if fold.data.classes is None:
        return {"predict": model.predict(to_queries)}
    first, second = np.triu_indices(len(model.classes_), 1)
    sums = _class_sums(model, to_queries)
    decisions = (sums[first, second - 1] + sums[second, first]).T + model.intercept_
    if np.abs(decisions).min() < NEAR_TIE * (1 + model.C):
        return TIED

    def respond(name: str, X: Any) -> Any:
        if len(first) == 1:  # with two classes, a positive sign stands for the second
            scores = decisions[:, 0]
            return model.classes_[1 * (scores > 0)] if name == "predict" else scores
        if name != "predict":
            return getattr(model, name)(to_queries)
        ballots = np.eye(len(model.classes_))
        votes = (decisions > 0) @ ballots[first] + (decisions < 0) @ ballots[second]
        return model.classes_[votes.argmax(axis=1)]

    reply, name = fold.reply(model, respond), "decision_function"
    y = fold.data.targets[fold.queried]
    if name in fold.ranked and has_close_scores(name, reply[name], y, NEAR_TIE):
        return CLOSE_SCORES
    return reply


def _class_sums(model: Any, to_queries: np.ndarray) -> np.ndarray:
    """The terms of the decisions, as (support vectors' class, other class, query)."""
    ends = np.cumsum(model.n_support_)
    return np.array(
        [
            model.dual_coef_[:, own] @ to_queries[:, model.support_[own]].T
            for own in map(slice, ends - model.n_support_, ends)
        ]
    )
