"""Pairing rows by position only where their pandas indexes agree."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._utils._frames import is_pandas

_BY_POSITION = "or pass .to_numpy() if the rows do match by position"


def index_of(values: Any) -> Any:
    """The index of a pandas frame or series. Other containers have none."""
    return values.index if is_pandas(values) else None


def common_index(inputs: Mapping[str, Any], X: Any = None, X_name: str = "X") -> Any:
    """The index that all the pandas objects among the inputs share, or None.

    Transformers often drop the index of `X`. So `X` is paired by position if one side
    has the default index, unless the other holds those same numbers in another order.
    """
    indexes = {k: i for k, v in inputs.items() if (i := index_of(v)) is not None}
    features = index_of(X)
    if not indexes:
        return features
    (first, expected), *others = indexes.items()
    for name, index in others:
        _require_equal(name, index, first, expected)
    if features is not None:
        has_default = is_numbered(features) or is_numbered(expected)
        if not has_default or _same_labels(features, expected):
            _require_equal(first, expected, X_name, features)
    return expected


def require_index(name: str, values: Any, expected: Any) -> None:
    """Refuse a pandas object unless it has this index, or an index with this digest."""
    index = index_of(values)
    if index is None or expected is None:
        return
    if not isinstance(expected, str):
        _require_equal(name, index, "the evaluated rows", expected)
    elif digest_of(index) != expected:
        raise ValueError(
            f"The index of {name} differs from that of the evaluated rows, in its "
            f"labels or their order. Align it with .loc[y.index], {_BY_POSITION}."
        )


def digest_of(index: Any) -> str:
    """A hash of the labels in their order, whatever their dtype or pandas' version."""
    text = "\x00".join(map(_spell, index.tolist()))
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _spell(label: Any) -> str:
    is_whole = isinstance(label, float) and label.is_integer()
    if isinstance(label, tuple):
        return "\x01".join(map(_spell, label))
    return str(int(label) if is_whole else label)


def _require_equal(name: str, index: Any, other: str, expected: Any) -> None:
    # A wrong length gets an error of its own.
    if len(index) != len(expected) or index.equals(expected):
        return
    if index.tolist() == expected.tolist():  # equals() also minds some dtypes
        return
    if expected.is_unique and _same_labels(index, expected):
        how = "in another order"
        owner = other if other in ("X", "X_test", "y_test") else "y"
        fix = f"Align it with .loc[{owner}.index]"
    else:
        how, fix = "with other labels", "Join them on a key"
    raise ValueError(
        f"The index of {name} differs from that of {other}: it has rows {how}. "
        f"{fix}, {_BY_POSITION}."
    )


def _same_labels(index: Any, other: Any) -> bool:
    return index.equals(other) or set(index) == set(other)


def is_numbered(index: Any) -> bool:
    """Whether the labels are 0, 1, 2 and so on, as pandas gives by default."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
