"""The data and the plan as a shortcut sees them: arrays, and blocks of splits."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

EPSILON = float(np.finfo(np.float64).eps)
# Numbers in a block's largest array. Small blocks stay in the processor's cache.
BLOCK_SIZE = 2**18
# What scikit-learn's checks cost in one fit and prediction, in arithmetic operations.
FIT_OVERHEAD = 1e7


class Declined(Exception):
    """Raised with the reason why a shortcut does not apply."""


@dataclass(eq=False)
class Problem:
    """One job. For a classifier `y` holds codes; for a regressor `n_classes` is 0."""

    X: Any
    y: np.ndarray
    n_classes: int
    plan: Any
    responses: Sequence[str]
    all_rows: bool
    classes: np.ndarray | None
    steps: Sequence[Any]
    peers: Sequence[Any]
    cache: dict

    @property
    def standardized(self) -> bool:
        """For a family that takes only a scaler, whether there is one."""
        return bool(self.steps)

    @property
    def leaves_one_out(self) -> bool:
        """Whether each split trains on all rows but one."""
        return self.plan.design.one_row_out and self.plan.complementary

    @property
    def predicts_one_row(self) -> bool:
        """Whether each split predicts only the one row that it leaves out."""
        return self.leaves_one_out and not self.all_rows

    @cached_property
    def repeats_rows(self) -> bool:
        """Whether some training set has a row more than once."""
        plan = self.plan
        trains = () if plan.complementary else map(plan.train, range(len(plan)))
        return any(np.bincount(train).max() > 1 for train in trains)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each split's predictions start in the flat responses."""
        return self.plan.entry_offsets(self.all_rows)

    @cached_property
    def rounding(self) -> float:
        """The relative rounding error to allow for in a sum over a training set."""
        return EPSILON * (8 + float(np.sqrt(self.plan.train_sizes.max())))

    @cached_property
    def indicators(self) -> np.ndarray:
        """One column per class, which is 1 in that class's rows."""
        return (self.y[:, None] == np.arange(self.n_classes)).astype(np.float64)

    def shared(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Compute something once for all the jobs on this data and plan."""
        if len(self.peers) < 2:
            return compute()
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    def blocks(self, per_split: int) -> Iterator["Block"]:
        """Cut the plan into blocks, given how many numbers a split's model takes."""
        n_splits = len(self.plan)
        size = BLOCK_SIZE // per_split
        if not self.predicts_one_row:
            # A matrix product needs a few splits at a time to run at full speed.
            size = min(size, max(BLOCK_SIZE // len(self.y), 16))
        size = max(size, 1)
        for start in range(0, n_splits, size):
            yield Block(self, start, min(start + size, n_splits))


class Block:
    """Consecutive splits. An *entry* is one row as predicted by one split."""

    def __init__(self, problem: Problem, start: int, stop: int) -> None:
        self.problem = problem
        self.splits = slice(start, stop)
        self.n_splits = stop - start
        self.offsets = problem.offsets[start : stop + 1]
        self.entries = slice(self.offsets[0], self.offsets[-1])
        self.train_sizes = problem.plan.train_sizes[self.splits]

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each entry."""
        if self.problem.all_rows:
            return np.tile(np.arange(len(self.problem.y)), self.n_splits)
        return self.problem.plan.test_rows[self.entries]

    @property
    def left_out(self) -> np.ndarray:
        """The row that each split of leave-one-out does not train on."""
        return self.problem.plan.test_rows[self.splits]

    @cached_property
    def training(self) -> tuple[Any, np.ndarray]:
        """An index of the rows trained on, and how often each split has each."""
        counts = self.problem.plan.train_counts(self.splits.start, self.splits.stop)
        used: Any = slice(None)
        if 2 * self.train_sizes.max() < len(self.problem.y):
            used = np.flatnonzero(counts.any(axis=0))
        return used, counts[:, used].astype(np.float64)

    @cached_property
    def unseen(self) -> list[np.ndarray]:
        """The rows that each split does not train on."""
        plan, splits = self.problem.plan, range(self.splits.start, self.splits.stop)
        if plan.complementary:
            return [plan.test(split) for split in splits]
        counts = plan.train_counts(splits.start, splits.stop)
        return [np.flatnonzero(c == 0) for c in counts]

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """The size of each class in each training set."""
        return self.sum(self.problem.indicators)

    @property
    def queries(self) -> Any:
        """An index of the rows whose features `apply` needs."""
        return self.rows if self.problem.predicts_one_row else slice(None)

    def sum(self, values: Any, label: int | None = None) -> np.ndarray:
        """Add up the rows of `values` over each training set, or one class of it."""
        y = self.problem.y
        if self.problem.leaves_one_out:
            weights = np.ones(len(y)) if label is None else 1.0 * (y == label)
            own = values[self.left_out]
            own = own.toarray() if sparse.issparse(own) else own
            return weights @ values - weights[self.left_out, None] * own
        used, counts = self.training
        if label is None:
            return counts @ values[used]
        members = y[used] == label
        return counts[:, members] @ values[np.arange(len(y))[used][members]]

    def spread(self, per_split: np.ndarray) -> np.ndarray:
        """Repeat the last axis, which runs over splits, to run over entries."""
        if self.problem.predicts_one_row:
            return per_split
        return np.repeat(per_split, np.diff(self.offsets), axis=-1)

    def apply(self, coef: np.ndarray, features: Any) -> np.ndarray:
        """Multiply each entry's features by its split's coefficients.

        `coef` is (outputs, splits, features), `features` holds the rows in
        `queries`, and the result is (outputs, entries).
        """
        if self.problem.predicts_one_row:
            return np.einsum("ksp,sp->ks", coef, features)
        products = coef.reshape(-1, coef.shape[-1]) @ features.T
        products = products.reshape(len(coef), -1)
        if self.problem.all_rows:
            return products
        return products.take(self._positions, axis=1)

    @cached_property
    def _positions(self) -> np.ndarray:
        return self.spread(np.arange(self.n_splits) * len(self.problem.y)) + self.rows


def row_chunks(X: Any, width: int) -> Iterator[tuple[slice, Any]]:
    """Cut X's rows, so that work on `width` numbers a row stays in the cache."""
    step = max(BLOCK_SIZE // (4 * width), 4096)
    if sparse.issparse(X):  # whose slices are copies
        yield slice(None), X
        return
    for rows in (slice(start, start + step) for start in range(0, len(X), step)):
        yield rows, X[rows]


def as_double(name: str, values: Any) -> Any:
    if values.dtype.kind not in "biu" and values.dtype != np.float64:
        raise Declined(f"{name} has type {values.dtype}, not float64")
    values = values.astype(np.float64, copy=False)
    if not (values.min() > -1e50 and values.max() < 1e50):
        raise Declined(f"{name} has missing or enormous values")
    return values


def as_features(X: Any) -> Any:
    """X as a plain or a sparse array of finite float64; else decline."""
    if type(X) is not np.ndarray or X.ndim != 2 or not X.size:
        try:
            X = check_array(X, accept_sparse="csr", ensure_all_finite=False)
        except (TypeError, ValueError):
            raise Declined("X is not a table of numbers") from None
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        return as_double("X", X)
    return np.ascontiguousarray(as_double("X", X))


def typical_row(X: np.ndarray) -> np.ndarray:
    """Return a value from the middle of each column, to centre it on.

    Unlike the mean, it leaves exact zeros in a column that is mostly constant.
    """
    sample = np.sort(X[:: max(len(X) // 32, 1)], axis=0)
    return sample[len(sample) // 2]


def sums_exactly(values: np.ndarray) -> np.ndarray:
    """Tell which values can be added up and multiplied with no rounding."""
    return (values == np.rint(values)) & (np.abs(values) < 2**16)
