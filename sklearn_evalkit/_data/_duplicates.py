"""Finding duplicated rows, so that they stay on one side of every split."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from .._utils._arrays import to_array
from .._utils._frames import is_pandas
from ..stats._decomposition._duplicates import feature_ids
from ._dataset import Dataset

# A smaller share of duplicates can hardly move a score.
_MIN_SHARE = 0.05
_MIN_DISTINCT_ROWS = 20
_MAX_TARGET_DISAGREEMENT = 0.02
_MIN_TEXT_LENGTH = 50
_MIN_NONZEROS = 20


def group_duplicates(data: Dataset) -> Dataset:
    """Make each row and its duplicates one group, if they cannot be equal by chance.

    Groups that the user gave already say which rows belong together.
    """
    if data.groups is not None or not _may_have_duplicates(data.X):
        return data
    ids = feature_ids(data.X)
    first = np.unique(ids, return_index=True)[1]
    if not _MIN_DISTINCT_ROWS <= len(first) <= (1 - _MIN_SHARE) * data.n_samples:
        return data
    if not (_targets_agree(data, first[ids]) and _are_detailed(data.features(first))):
        return data
    return replace(data, groups=ids, group_codes=ids, groups_are_duplicates=True)


def _may_have_duplicates(X: Any) -> bool:
    """Rule out most data sets quickly, by a weighted sum of some numeric columns."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if sparse.issparse(X):
        sums = np.asarray(X @ np.sqrt(np.arange(1, X.shape[1] + 1))).ravel()
    elif len(shape) == 2 and shape[1]:
        step = max(shape[1] // 16, 1)
        table = X.iloc if is_pandas(X) else np.asarray(X)
        columns = np.asarray(table[:, ::step])
        if columns.dtype.kind not in "biuf":
            return True
        weights = np.sqrt(np.arange(1, columns.shape[1] + 1))
        with np.errstate(all="ignore"):
            sums = (np.nan_to_num(columns) * weights).sum(axis=1)
    else:
        return True
    return len(np.unique(sums)) <= (1 - _MIN_SHARE) * len(sums)


def _targets_agree(data: Dataset, original: np.ndarray) -> bool:
    """Whether equal rows share their target, and far more often than any two rows."""
    if data.codes is not None:
        targets = data.codes
    else:
        targets = feature_ids(data.y.tolist() if data.y.ndim == 1 else data.y)
    is_duplicate = original != np.arange(data.n_samples)
    disagreement = np.mean((targets != targets[original])[is_duplicate])
    by_chance = 1 - np.sum((np.bincount(targets) / data.n_samples) ** 2)
    return bool(disagreement < min(_MAX_TARGET_DISAGREEMENT, by_chance / 4))


def _are_detailed(distinct: Any) -> bool:
    """Whether these distinct rows have too much detail to recur by chance.

    If rows are equal by chance, still more of them are equal in half of their columns.
    So equality is no chance where one half of the columns alone tells nearly all the
    distinct rows apart, although the other half varies too.
    """
    if sparse.issparse(distinct):
        return bool(distinct.nnz >= _MIN_NONZEROS * distinct.shape[0])
    try:
        table = to_array(distinct)
    except ValueError:  # arrays that differ in a later dimension
        table = np.fromiter(distinct, dtype=object)
    table = table.reshape(len(table), -1)
    if table.shape[1] == 1:  # texts, or other objects
        lengths = [len(str(item)) for item in table[:, 0]]
        return bool(np.median(lengths) >= _MIN_TEXT_LENGTH)
    halves = np.array_split(table, 2, axis=1)
    fewer, more = sorted(feature_ids(half).max() + 1 for half in halves)
    return bool(fewer > 1 and more >= (1 - _MIN_SHARE) * len(table))
