"""LogisticRegression, by solving all splits together along the real solver's path.

The real fit stops well short of the optimum, so only its own path gives its numbers.
Rounding grows along that path. Where the path is long or the columns are large, the
split is solved again with noise far above rounding, and the difference is its error.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_class_weight

from ._answers import TOLERANCE, Answers
from ._lbfgs import minimize
from ._parameters import identity
from ._problem import BLOCK_SIZE, Block, Declined, Problem, row_chunks
from ._table import Table

_SENSITIVE = "the solver's path is too long or too sensitive to rounding to follow"
_UNUSUAL = "a training set lacks a category, or has a nearly constant column"

# With more iterations than this, hardly any path is stable under the noise.
_MAX_ITERATIONS = 70
# Within these limits, the error stays below _SHORT_ERROR.
_SHORT_PATH, _SMALL_COLUMNS, _LOOSE_TOL = 35, 4, 1e-5
_SHORT_ERROR = 1e-8
# Relative noise in the coefficients, and absolute noise in each row's loss and slope.
_NOISE, _ROW_NOISE = 1e-12, 1e-15
# The error is taken as this many times what the noise does.
_CAUTION = 10
# With fewer fits at a time than this, the solver's time goes to calling NumPy.
_BATCH = 128
# The solver is often too slow on unscaled columns, so fewer fits are not even tried.
_FEW_FITS = 10
_MAX_SPARSE_COLUMNS = 2000


def logistic(model: Any, problem: Problem) -> Answers:
    """Answer for LogisticRegression; on a small plan, for further values of C too."""
    steps = identity(problem.steps)
    table = problem.shared(steps, lambda: Table(problem.steps, problem.X))
    if sparse.issparse(table.base) and table.width > _MAX_SPARSE_COLUMNS:
        raise Declined("refitting is cheaper with so many features")
    kind = identity(model, but=("C",))
    key = steps, kind, tuple(problem.responses), problem.all_rows
    ready, tried = problem.shared(key, lambda: ({}, set()))
    if model.C not in ready:
        size = len(problem.plan) * table.width * problem.n_classes
        room = min(_BATCH // len(problem.plan), BLOCK_SIZE // size)
        kinds = problem.shared(
            "kinds", lambda: [identity(peer, but=("C",)) for peer in problem.peers]
        )
        alike = (p.C for p, k in zip(problem.peers, kinds, strict=True) if k == kind)
        untried = (C for C in alike if C not in tried)
        Cs = list(dict.fromkeys([model.C, *untried]))[: max(room, 1)]
        tried.update(Cs)
        ready.update(zip(Cs, _answer(model, Cs, table, problem), strict=True))
    return ready.pop(model.C)


def _check_worth(model: Any, Cs: list[float], table: Table, problem: Problem) -> None:
    """On large columns, try a few splits before spending time on all."""
    if table.maps(np.ones((1, len(problem.y)))).largest[0] < _SMALL_COLUMNS:
        return
    if len(Cs) * len(problem.plan) < _FEW_FITS:
        raise Declined("refitting is cheaper with so few splits of unscaled columns")
    block = Block(problem, 0, min(3, len(problem.plan)))
    loss = _Loss(model, np.array([min(Cs)], dtype=float), table, block)
    fits = np.flatnonzero(loss.accurate)
    if len(fits) and np.isnan(loss.solve(fits)[0]).all():
        raise Declined(_SENSITIVE)


def _answer(
    model: Any, Cs: list[float], table: Table, problem: Problem
) -> list[Answers]:
    _check_worth(model, Cs, table, problem)
    answers = [Answers(problem) for _ in Cs]
    for block in problem.blocks(8 * table.width * problem.n_classes):
        loss = _Loss(model, np.array(Cs, dtype=float), table, block)
        coef, iterations = loss.solve(np.flatnonzero(loss.accurate))
        is_short = (iterations <= _SHORT_PATH) & (model.tol >= _LOOSE_TOL)
        is_short &= loss.maps.largest[loss.split] < _SMALL_COLUMNS
        perturbed = coef
        if len(to_check := np.flatnonzero(~is_short & ~np.isnan(coef[:, 0, 0]))):
            perturbed = np.where(
                is_short[:, None, None], coef, loss.solve(to_check, True)[0]
            )
        for index, each in enumerate(answers):
            fits = slice(index * block.n_splits, (index + 1) * block.n_splits)
            scores = loss.scores(coef[fits])
            error = np.where(np.isnan(coef[fits, 0, 0]), np.inf, _SHORT_ERROR)
            if len(to_check):
                gaps = np.abs(loss.scores(perturbed[fits]) - scores)
                gaps = gaps.max(axis=0) / (1 + np.abs(scores.max(axis=0)))
                owners = block.spread(np.arange(block.n_splits))
                np.maximum.at(error, owners, _CAUTION * gaps)
            each.require_classes(block, every=True)
            each.require(block.splits, loss.maps.accurate, _UNUSUAL)
            each.require(block.splits, error < TOLERANCE, _SENSITIVE)
            each.add_linear(block, scores, error)
            each.near_tie[block.splits] = error
        if block.splits.stop >= 5 and not any(
            each.exact[: block.splits.stop].any() for each in answers
        ):
            raise Declined(answers[0].to_proposal("").reason)
    return answers


class _Loss:
    """The penalized log loss of each *fit*: each value of C, on each split."""

    def __init__(self, model: Any, Cs: np.ndarray, table: Table, block: Block) -> None:
        problem = block.problem
        self.model, self.table, self.block = model, table, block
        used, weights = block.training
        counts = weights
        if not isinstance(used, slice):
            counts = np.zeros((block.n_splits, len(problem.y)))
            counts[:, used] = weights
        self.maps = table.maps(counts)
        self.y, self.base = problem.y[used], table.base[used]
        if model.class_weight is not None:
            weights = weights * _class_weights(model.class_weight, block)[:, self.y]
        totals = weights.sum(axis=1)
        self.weights = weights / totals[:, None]
        self.split = np.tile(np.arange(block.n_splits), len(Cs))
        self.penalty = 1 / np.outer(Cs, totals).ravel()
        self.accurate = (self.maps.accurate & block.class_sizes.all(axis=1))[self.split]
        self.n_outputs = 1 if problem.n_classes == 2 else problem.n_classes
        if self.n_outputs == 1:
            # Each row's score is then that of the class it does not belong to.
            self.base = self.base * (1 - 2.0 * self.y[:, None])

    def solve(
        self, fits: np.ndarray, noisy: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of `base` and the iterations; NaN for the other fits."""
        shape = len(self.split), self.n_outputs, self.table.width + 1
        coef, iterations = np.full(shape, np.nan), np.zeros(shape[0])
        if len(fits):
            # The real fit warns on reaching max_iter, even if it has converged.
            limit = min(self.model.max_iter - 1, _MAX_ITERATIONS)
            rng = np.random.default_rng(0) if noisy else None
            objective = partial(self._evaluate, rng)
            solutions, iterations[fits] = minimize(
                objective, fits, coef[0].size, self.model.tol, limit
            )
            coef[fits] = solutions.reshape(-1, *shape[1:])
        return self.table.to_base(coef, self.maps, self.split), iterations

    def scores(self, coef: np.ndarray) -> np.ndarray:
        """The (classes, entries) scores of one fit for each split."""
        features = self.table.base[self.block.queries]
        scores = self.block.apply(coef.transpose(1, 0, 2), features)
        return (
            np.vstack([np.zeros_like(scores), scores]) if len(scores) == 1 else scores
        )

    def _evaluate(
        self, rng: np.random.Generator | None, fits: np.ndarray, point: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if rng is not None:
            point = point * (1 + _NOISE * rng.standard_normal(point.shape[1]))
        splits, coef = self.split[fits], point.reshape(len(fits), self.n_outputs, -1)
        slopes = self.table.to_base(coef, self.maps, splits)
        value = np.empty(len(fits))
        size = max(BLOCK_SIZE // (8 * len(self.y)), 16) // self.n_outputs + 1
        for start in range(0, len(fits), size):
            part = slice(start, start + size)
            value[part], slopes[part] = self._log_loss(slopes[part], splits[part])
        gradient = self.table.from_base(slopes, self.maps, splits)
        shrinkage = coef[:, :, :-1] * self.penalty[fits, None, None]
        gradient[:, :, :-1] += shrinkage
        if rng is not None:
            noise = _ROW_NOISE * rng.standard_normal(gradient.shape[1:])
            gradient += noise * self.maps.largest[splits, None, None]
            value += _ROW_NOISE * rng.standard_normal()
        gradient[:, :, -1] *= self.model.fit_intercept
        value += np.einsum("fkp,fkp->f", shrinkage, coef[:, :, :-1]) / 2
        return value, gradient.reshape(len(fits), -1)

    def _log_loss(
        self, coef: np.ndarray, splits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean loss, and its gradient in the coefficients of `base`."""
        slopes = coef.reshape(-1, coef.shape[2])
        value, gradient = np.zeros(len(coef)), np.zeros(slopes.shape)
        for rows, base in row_chunks(self.base, len(slopes)):
            weights = self.weights[splits, rows]
            odds = np.ascontiguousarray(slopes @ base.T)
            if self.n_outputs == 1:
                total = np.exp(odds, out=odds) + 1
                odds *= weights
                odds /= total
            else:
                by_class = odds.reshape(len(coef), self.n_outputs, -1)
                own = slice(None), self.y[rows], np.arange(base.shape[0])
                by_class -= by_class[own][:, None]
                total = np.exp(by_class, out=by_class).sum(axis=1)
                by_class[own] = 1 - total
                by_class *= (weights / total)[:, None]
            value += np.einsum("fn,fn->f", weights, np.log(total, out=total))
            gradient += odds @ base
        return value, gradient.reshape(coef.shape)


def _class_weights(class_weight: Any, block: Block) -> np.ndarray:
    """Each class's weight in each split."""
    classes, n_classes = block.problem.classes, block.problem.n_classes
    if not isinstance(class_weight, dict):
        return block.train_sizes[:, None] / (n_classes * block.class_sizes)
    try:
        weights = compute_class_weight(class_weight, classes=classes, y=classes)
    except ValueError:
        raise Declined("class_weight does not match the classes") from None
    return np.tile(weights, (block.n_splits, 1))
