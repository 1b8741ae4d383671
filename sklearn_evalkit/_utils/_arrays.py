"""Counting, slicing and encoding whatever scikit-learn accepts as data."""

import copy
import pickle
from typing import Any

import numpy as np
from scipy import sparse

from ._compat import safe_indexing
from ._frames import is_pandas, is_text_series
from ._validation import warn

_LABEL_ADVICE = "Drop those rows or give them a label."
_LONG_TEXT = 50
_CONTAINERS = list, dict, np.ndarray


def count_rows(data: Any) -> int:
    """The number of rows of an array, sparse matrix, frame or list."""
    shape = getattr(data, "shape", None)
    if shape:
        return int(shape[0])
    if hasattr(data, "__len__") and shape is None:
        return len(data)
    if hasattr(data, "__array__") and shape is None:
        return len(np.asarray(data))
    raise TypeError(
        f"Expected an array, frame or list with one entry per row, got {data!r}."
    )


def distinct(values: np.ndarray) -> np.ndarray:
    """The sorted distinct values, quickly where there are many, as of row numbers."""
    # Asked for counts, NumPy sorts. Its hash table is 50 times slower on such values.
    return np.unique(values, return_counts=True)[0]


def take_rows(data: Any, rows: np.ndarray) -> Any:
    """A copy of the given rows, in the container they came in."""
    if type(data) is np.ndarray:
        return data[rows]
    taken = safe_indexing(data, rows)
    # pandas answers a request for every row, in order, with a view.
    return taken.copy() if is_pandas(data) and len(rows) == len(data) else taken


def copy_rows(data: Any) -> Any:
    """A copy for an estimator that may change its input in place."""
    if is_pandas(data) and data.ndim == 2 and all(t.kind == "f" for t in data.dtypes):
        # Unlike a copy, this keeps the memory order, on which a fit's rounding depends.
        return pickle.loads(pickle.dumps(data, protocol=5))
    is_plain = isinstance(data, _CONTAINERS)
    return _copy_containers(data) if is_plain else copy.deepcopy(data)


def row_keys(X: Any) -> list[Any]:
    """Something hashable for each row, that only identical rows share."""
    if sparse.issparse(X):
        X = X.tocsr()
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        return [X.indices[s].tobytes() + X.data[s].tobytes() for s in spans]
    if (rows := to_array(X)).dtype.kind in "OU":
        return [repr(np.ravel(row).tolist()) for row in rows]
    return [row.tobytes() for row in rows]


def _copy_containers(item: Any) -> Any:
    """Other objects stay shared, since they may be large or refuse to be copied."""
    if not isinstance(item, _CONTAINERS):
        return item
    made: Any = copy.copy(item)
    if isinstance(item, dict):
        made.update({key: _copy_containers(value) for key, value in item.items()})
    elif isinstance(item, list):
        if _has_containers(item):
            made[:] = map(_copy_containers, item)
    elif item.dtype == object and _has_containers(item.flat):
        for index, value in np.ndenumerate(item):
            made[index] = _copy_containers(value)
    return made


def _has_containers(items: Any) -> bool:
    return any(issubclass(kind, _CONTAINERS) for kind in set(map(type, items)))


def check_same_length(**arrays: Any) -> int:
    """Return the number of rows that all the arrays given (not None) share."""
    for name, given in arrays.items():
        if isinstance(given, str):
            raise ValueError(
                f"{name} takes one entry per row, and not a column's name. Pass the "
                f"column itself, as in frame[{given!r:.60}]."
            )
    lengths = {name: count_rows(a) for name, a in arrays.items() if a is not None}
    if len(set(lengths.values())) > 1:
        sizes = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(
            f"Found inconsistent numbers of samples: {sizes}. Each needs one entry per "
            "row; apply any filter to all of them."
        )
    return next(iter(lengths.values()))


def to_array(values: Any) -> np.ndarray:
    """``np.asarray``, but one long text does not set the width of every row."""
    first = values
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if isinstance(first, str) or is_text_series(first):
        objects = np.asarray(values, dtype=object)
        lengths = [len(text) for text in objects.flat if isinstance(text, str)]
        if lengths and max(lengths) > _LONG_TEXT + 10 * np.mean(lengths):
            return objects
    return np.asarray(values)


def as_labels(values: Any, name: str) -> np.ndarray:
    """Labels as an array, in which a missing one has not turned into text."""
    labels = to_array(values)
    is_missing = np.ma.is_masked(values) if isinstance(values, np.ndarray) else False
    if labels.dtype.kind in "US" and not isinstance(values, np.ndarray):
        given = np.asarray(values, dtype=object)
        is_missing = bool((given != given).any())
    if is_missing:
        raise ValueError(f"{name} contains NaN or missing values. {_LABEL_ADVICE}")
    return labels


def encode(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each row's position among them."""
    values = as_labels(values, name)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(
            f"{name} must have one label per row, got shape {values.shape}."
        )
    try:
        labels, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise ValueError(
            f"{name} has missing values, or mixes text with numbers. {_LABEL_ADVICE}"
        ) from None
    if np.any(labels != labels):
        raise ValueError(f"{name} contains NaN. {_LABEL_ADVICE}")
    if labels.dtype.kind == "U" and "nan" in labels:
        warn(
            f"{name} has the label 'nan', which is what NumPy makes of NaN among text. "
            "It counts like any other; drop those rows if their label is missing."
        )
    return labels, codes
