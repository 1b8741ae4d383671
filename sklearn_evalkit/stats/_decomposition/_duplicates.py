"""Find the rows of a feature table that are identical."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ..._utils._arrays import to_array


def feature_ids(X: Any) -> np.ndarray:
    """One integer per row, equal where the features are. NaN equals NaN."""
    if sparse.issparse(X):
        return _number(_sparse_keys(X))
    if isinstance(X, list | tuple):
        rows: Any = X
    else:
        rows = to_array(X)
        if rows.dtype.kind in "biuf":
            # Adding zero gives -0.0 the bytes of 0.0.
            return _number((row + 0).tobytes() for row in rows)
    try:
        return _number(map(_key, rows))
    except TypeError:  # objects that cannot be hashed are taken to differ
        return np.arange(len(rows))


def _number(keys: Iterable[Hashable]) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)


def _sparse_keys(X: Any) -> Iterator[Hashable]:
    X = X.tocsr(copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    for start, stop in zip(X.indptr[:-1], X.indptr[1:], strict=True):
        yield X.indices[start:stop].tobytes(), X.data[start:stop].tobytes()


def _key(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, dict):
        return frozenset((name, _key(item)) for name, item in value.items())
    return None if isinstance(value, float) and np.isnan(value) else value
