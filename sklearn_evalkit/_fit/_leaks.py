"""Warning, before any fit, of test rows that a model will already have seen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator

from .._splits import Dataset
from .._utils._estimators import nested_objects
from .._utils._validation import warn
from ..stats._decomposition._duplicates import feature_ids

# Fewer copies than this share of the rows can hardly move a score.
_MANY_COPIES = 0.05
_ROWS_SCREENED = 20_000
_FEWEST_DISTINCT_ROWS = 20


def warn_of_frozen_models(estimators: Mapping[str, Any]) -> None:
    for name, estimator in estimators.items():
        for item in nested_objects(estimator):
            if isinstance(item, FrozenEstimator) and hasattr(item, "predict"):
                warn(
                    f"{name} {'is' if item is estimator else 'holds'} a frozen model, "
                    "which is not refitted on each split. If it was fitted on these "
                    "rows, its score is a training score. Pass it unfitted or, for "
                    "new rows, use Evaluation.from_predictions."
                )
                break


def warn_of_copied_rows(data: Dataset) -> None:
    """Copies of a row fall on both sides of a split, unless they share a group."""
    if data.y.ndim != 1:
        return
    rows, features = np.arange(data.n_samples), data.X
    if data.n_samples > _ROWS_SCREENED:
        # Copies share their target, so this keeps more of them together than chance.
        rows = np.argsort(data.targets, kind="stable")[:_ROWS_SCREENED]
        features = data.features(rows)
    if not _may_hold_copies(features):
        return
    ids = feature_ids(features)
    _, first, ids = np.unique(ids, return_index=True, return_inverse=True)
    units, targets = data.units.of_row[rows], data.targets[rows]
    is_copy = units != units[first][ids]
    n_copies = np.count_nonzero(is_copy)
    if n_copies < _MANY_COPIES * len(rows) or len(first) < _FEWEST_DISTINCT_ROWS:
        return
    # Rows that are alike by chance have few possible values, or differing targets.
    agree = np.mean((targets == targets[first][ids])[is_copy]) > 0.98
    if agree and _are_rich(data.features(rows[first])):
        warn(
            f"About {n_copies / len(rows):.0%} of the rows are identical copies of "
            "others, so a model is tested on rows that it was trained on. Drop the "
            "duplicates, or pass groups that keep them together. If they come from "
            "oversampling, do that inside the pipeline."
        )


def _may_hold_copies(X: Any) -> bool:
    """A quick look at some numeric columns, which settles most data sets."""
    if sparse.issparse(X):
        sums = np.asarray(X @ np.sqrt(np.arange(1, X.shape[1] + 1))).ravel()
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf":
        columns = np.asarray(X)[:, :: max(X.shape[1] // 16, 1)]
        sums = (columns * np.sqrt(np.arange(1, columns.shape[1] + 1))).sum(axis=1)
    else:
        return True
    return len(np.unique(sums)) <= (1 - _MANY_COPIES) * len(sums)


def _are_rich(distinct: Any) -> bool:
    """Whether two rows could hardly be equal by chance."""
    if sparse.issparse(distinct):
        return bool(distinct.nnz >= 20 * distinct.shape[0])
    try:
        table = np.asarray(distinct, dtype=object)
    except ValueError:  # arrays that differ in a later dimension
        table = np.fromiter(distinct, dtype=object)
    if table.ndim == 1:  # texts, or other objects
        return bool(np.median([len(str(text)) for text in table]) >= 50)
    columns = table.reshape(len(table), -1).T
    counts = np.array([len(set(map(str, column))) for column in columns[:50]])
    is_fine = counts >= min(len(table) / 2, 100)
    return bool(is_fine.sum() >= 2)
