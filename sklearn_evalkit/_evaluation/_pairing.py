"""Refusing to pair rows by position when pandas says that they differ."""

from collections.abc import Mapping
from typing import Any

from .._utils._validation import warn


def require_same_index(columns: Mapping[str, Any]) -> None:
    """All the pandas objects among `columns` must have the index of the first."""
    indexed = [(k, v.index) for k, v in columns.items() if hasattr(v, "iloc")]
    for name, index in indexed[1:]:
        first, expected = indexed[0]
        if len(index) != len(expected) or index.equals(expected):
            continue
        same_rows = (
            expected.is_unique and index.is_unique and index.isin(expected).all()
        )
        how = "in another order" if same_rows else "with other labels"
        fix = "Align it with .loc[y.index]" if same_rows else "Join them on a key"
        raise ValueError(
            f"The index of {name} differs from that of {first}: it has rows {how}. "
            f"{fix}, or pass .to_numpy() if the rows do match by position."
        )


def warn_of_reordered(X: Any, y: Any) -> None:
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or X.index.equals(y.index):
        return
    if len(X) == len(y) and X.index.isin(y.index).all():
        warn(
            "X and y have the same index in different orders, and are paired by "
            "position, as in scikit-learn. Pass y.loc[X.index] to pair them by index, "
            "or y.to_numpy() if they do match by position.",
            UserWarning,
        )
