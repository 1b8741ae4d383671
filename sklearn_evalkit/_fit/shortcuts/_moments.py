"""Sums of squares and products over each training set, for the linear models."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ._problem import (
    BLOCK_SIZE,
    FIT_OVERHEAD,
    Block,
    Declined,
    Problem,
    sums_exactly,
    typical_row,
)

# Sums of squares below this have lost digits to underflow.
TINY = 1e-200


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums over training sets. The first axis of each array runs over splits."""

    size: np.ndarray
    x: np.ndarray
    y: np.ndarray
    xx: np.ndarray
    xy: np.ndarray
    # The largest sum of squares that went into each column, which sets its rounding.
    magnitude: np.ndarray
    # Columns that are so exactly constant that a real fit ignores them too.
    flat: np.ndarray


class DesignMatrix:
    """The features, less a typical row, beside a column of ones and the targets."""

    def __init__(self, problem: Problem, targets: np.ndarray, *, centre: bool) -> None:
        self.problem = problem
        n_samples, self.n_features = problem.X.shape
        self.origin = typical_row(problem.X) if centre else np.zeros(self.n_features)
        self.columns = np.empty((n_samples, self.n_features + 1 + targets.shape[1]))
        self.X = self.columns[:, : self.n_features]
        np.subtract(problem.X, self.origin, out=self.X)
        self.columns[:, self.n_features] = 1
        self.columns[:, self.n_features + 1 :] = targets
        self.with_ones = self.columns[:, : self.n_features + 1]

    def whole(self) -> Moments:
        """Return the moments of all rows, as if they were one split."""
        flat = sums_exactly(self.origin)
        flat[flat] = ~self.X[:, flat].any(axis=0)
        return self._unpack(self._total[None], flat[None], subtracted=False)

    def by_block(self) -> Iterator[tuple[Block, Moments]]:
        """Yield the moments of every split."""
        size, width = self.problem.plan.train_sizes.mean(), self.n_features
        if width**3 > FIT_OVERHEAD + size * width * min(size, width):
            raise Declined("refitting is cheaper with so many features")
        for block in self.problem.blocks(self.columns.shape[1] ** 2):
            flat = np.zeros((block.n_splits, width), dtype=bool)
            candidates, varies = self._sparse_columns
            if len(candidates):
                flat[:, candidates] = block.sum(varies) == 0
            gram, subtracted = self._gram(block)
            yield block, self._unpack(gram, flat, subtracted=subtracted)

    @cached_property
    def _sparse_columns(self) -> tuple[np.ndarray, np.ndarray]:
        candidates = np.flatnonzero(sums_exactly(self.origin))
        return candidates, 1.0 * (self.X[:, candidates] != 0)

    @cached_property
    def _total(self) -> np.ndarray:
        return self.columns.T @ self.columns

    @cached_property
    def _products(self) -> tuple[np.ndarray, np.ndarray]:
        return _distinct_products(self.columns)

    @cached_property
    def _resampled_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """Every split's sums of products, from a few rows at a time, in the cache."""
        plan, (n_samples, width) = self.problem.plan, self.columns.shape
        counts = plan.draws
        if counts is None:
            lines = (plan.train_counts(i, i + 1) for i in range(len(plan)))
            counts = np.vstack([c.astype(np.min_scalar_type(c.max())) for c in lines])
        sums: Any = 0
        step = max(BLOCK_SIZE // max(width**2, len(plan)), 128)
        for rows in (slice(at, at + step) for at in range(0, n_samples, step)):
            products, places = _distinct_products(self.columns[rows])
            sums += counts[:, rows].astype(np.float64) @ products
        return sums, places

    def _gram(self, block: Block) -> tuple[np.ndarray, bool]:
        """Return each split's Gram matrix, and whether it came by subtraction."""
        plan, (n_samples, width) = self.problem.plan, self.columns.shape
        if self.problem.leaves_one_out:
            own = self.columns[block.left_out]
            return self._total - np.einsum("si,sj->sij", own, own), True
        is_large = 2 * block.train_sizes.min() > n_samples
        if n_samples * width**2 < BLOCK_SIZE // 2:
            products, places = self._products
            return block.sum(products).take(places, axis=1), False
        unseen = block.unseen if is_large and not self.problem.repeats_rows else None
        dense = not unseen and len(plan) >= 32 and block.train_sizes[0] > n_samples / 2
        if dense and len(plan) * width**2 < 32 * BLOCK_SIZE and width <= len(plan):
            sums, places = self._resampled_sums
            return sums[block.splits].take(places, axis=1), False
        gram = np.empty((block.n_splits, width, width))
        trains = map(plan.train, range(block.splits.start, block.splits.stop))
        for rows, out in zip(unseen or trains, gram, strict=True):
            part = self.columns.take(rows, axis=0)
            np.matmul(part.T, part, out=out)
        return (self._total - gram if unseen else gram), bool(unseen)

    def _unpack(self, gram: np.ndarray, flat: np.ndarray, subtracted: bool) -> Moments:
        p = self.n_features
        magnitude = diagonal(self._total[None] if subtracted else gram)[:, :p] * ~flat
        splits, columns = np.nonzero(flat)
        gram[splits, columns, :] = gram[splits, :, columns] = 0
        return Moments(
            size=gram[:, p, p],
            x=gram[:, p, :p],
            y=gram[:, p, p + 1 :],
            xx=gram[:, :p, :p],
            xy=gram[:, :p, p + 1 :],
            magnitude=magnitude,
            flat=flat,
        )

    def relative_error(
        self, moments: Moments, magnitude: np.ndarray, eigenvalue: np.ndarray
    ) -> np.ndarray:
        """Estimate how far a solution can be from that of a real fit.

        Both lose digits to a small eigenvalue. The real fit also loses them to
        columns that are far from zero for their spread.
        """
        offset = self.origin**2 * ~moments.flat / np.maximum(magnitude, TINY)
        offset = offset.max(axis=1) * moments.size
        return self.problem.rounding * (1 / eigenvalue + np.sqrt(offset / eigenvalue))


def _distinct_products(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's distinct products, and their places in a symmetric matrix."""
    columns = np.ascontiguousarray(rows.T)
    width = len(columns)
    products = np.empty((width * (width + 1) // 2, columns.shape[1]))
    places = np.empty((width, width), dtype=np.intp)
    stop = 0
    for j in range(width):
        start, stop = stop, stop + width - j
        np.multiply(columns[j], columns[j:], out=products[start:stop])
        places[j, j:] = places[j:, j] = np.arange(start, stop)
    return products.T, places


def diagonal(matrices: np.ndarray) -> np.ndarray:
    """Return a writable view of the diagonals of a stack of matrices."""
    return np.einsum("sii->si", matrices)


def smallest_eigenvalue(matrices: np.ndarray, magnitude: np.ndarray) -> np.ndarray:
    """Bound from below the eigenvalues of matrices in units of their magnitude."""
    magnitude = np.maximum(magnitude, TINY)

    def exactly(which: slice) -> np.ndarray:
        scale = np.sqrt(magnitude[which])
        scaled = matrices[which] / scale[:, :, None] / scale[:, None, :]
        return np.maximum(np.linalg.eigvalsh(scaled)[:, 0], 0)

    # The splits are alike, and confirming a guess is several times cheaper.
    guess = exactly(slice(1))[0] / 64
    if len(matrices) > 1 and guess > 1e-7:
        shifted = matrices.copy()
        diagonal(shifted)[:] -= guess * magnitude
        try:
            np.linalg.cholesky(shifted)
        except np.linalg.LinAlgError:
            pass
        else:
            return np.full(len(matrices), guess)
    return exactly(slice(None))


def solve(matrices: np.ndarray, right: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Solve the usable systems of a stack; the others get arbitrary numbers."""
    if not usable.all():
        matrices = np.where(usable[:, None, None], matrices, np.eye(matrices.shape[1]))
    return np.linalg.solve(matrices, right)
