"""Lasso and ElasticNet: one Gram matrix a split, and each penalty from a cold start.

A warm start would be faster still, but stops at other numbers than the real fit's.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpstrf
from sklearn.linear_model import enet_path

from ._answers import ROUNDING, TOLERANCE
from ._fold import Fold, Reply
from ._problem import EPSILON, Declined

# Far more than rounding moves the two relative quantities that are compared with `tol`.
_MARGIN = 1e-10
# Below this, the solver's set-up for a Gram matrix costs more than it saves.
_MANY_FEATURES = 128
# Without rows to spare, only the checks of a fit are saved, and each is solved twice.
_MAX_WIDE_CELLS = 2**15


def lasso(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Answer for candidates that differ in `alpha` and `l1_ratio`."""
    (X, queries), y, first = fold.dense(), fold.target(), models[0]
    is_tall = len(X) > X.shape[1] + 1
    if not is_tall and X.size > _MAX_WIDE_CELLS:
        raise Declined("refitting is cheaper with so many features")
    columns = np.column_stack([X, y])
    means = columns.mean(axis=0) * first.fit_intercept
    columns -= means
    rows = np.asfortranarray(_fewer_rows(columns) if is_tall else columns)
    X, queries = rows[:, :-1], queries - means[:-1]
    products = rows[:, -1] @ X
    solve = partial(
        enet_path,
        X,
        rows[:, -1],
        max_iter=first.max_iter,
        positive=first.positive,
        precompute=is_tall and X.shape[1] > _MANY_FEATURES and X.T @ X,
        Xy=products,  # scikit-learn 1.6 crashes on a Gram matrix without them
        check_input=False,
        return_n_iter=True,
        # Unused, but the solver would draw from NumPy's global generator.
        random_state=np.random.RandomState(0),
    )
    # The stopping rule compares the penalty with differences of these products.
    least_penalty = 1e-8 * np.abs(products).max() / len(y)
    largest_offset = 1e-2 * TOLERANCE / EPSILON * columns[:, -1].std()
    sizes = np.abs(means)

    def reply(model: Any) -> Reply:
        # The solver multiplies the penalty by the number of rows that it is given.
        alpha = model.alpha * len(y) / len(rows)
        penalty = {"alphas": [alpha], "l1_ratio": model.l1_ratio}
        _, coef, _, (n_iter,) = solve(tol=first.tol - _MARGIN, **penalty)
        if n_iter >= first.max_iter:
            return "the solver does not converge"
        if (coef != solve(tol=first.tol + _MARGIN, **penalty)[1]).any():
            return "rounding could make the solver take another round"
        offset = sizes[:-1] @ np.abs(coef[:, 0]) + sizes[-1]
        if model.alpha * model.l1_ratio > least_penalty and offset < largest_offset:
            return {"predict": queries @ coef[:, 0] + means[-1]}
        return ROUNDING

    return list(map(reply, models))


def _fewer_rows(columns: np.ndarray) -> np.ndarray:
    """Rows with the same Gram matrix, which is all that the solver's steps rest on."""
    gram = columns.T @ columns
    norms = np.sqrt(gram.diagonal())
    units = np.where(norms > 0, norms, 1)
    # Cholesky's factor, with pivots so that columns may be collinear.
    factor, pivots, rank, _ = dpstrf(gram / units / units[:, None])
    return np.triu(factor[: max(rank, 1)])[:, np.argsort(pivots)] * norms
