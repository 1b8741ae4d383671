"""The training, validation and test split."""

from typing import Any

import numpy as np
from sklearn.utils import indexable

from .._data._units import Units, count_units
from .._utils._arrays import check_same_length, take_rows
from .._utils._validation import draw_seed


def train_validation_test_split(
    *arrays: Any,
    validation_size: float = 0.2,
    test_size: float = 0.2,
    stratify: Any = None,
    groups: Any = None,
    random_state: Any = None,
) -> list[Any]:
    """Split arrays at random into training, validation and test parts.

    Fit on the first part, choose among models on the second, and use the third
    once, to report.

    Parameters
    ----------
    *arrays : arrays, frames, sparse matrices or lists of the same length
        The data to split.
    validation_size : float or int, default=0.2
        A share of all the rows, or their number. With `groups`, of the groups.
    test_size : float or int, default=0.2
        The same, for the test part.
    stratify : array-like of shape (n_samples,), default=None
        Labels whose shares each part keeps. Measurements are cut into bins.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label go to the same part.
    random_state : int, RandomState, Generator or None, default=None
        Pass an int for the same split on every call.

    Returns
    -------
    list
        The training, validation and test parts of the first array, then of the next.

    References
    ----------
    T. Hastie, R. Tibshirani and J. Friedman (2009). The Elements of Statistical
    Learning, 2nd edition, section 7.2.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_evalkit import train_validation_test_split
    >>> X, y = load_iris(return_X_y=True)
    >>> X_train, X_val, X_test, y_train, y_val, y_test = train_validation_test_split(
    ...     X, y, stratify=y, random_state=0
    ... )
    >>> len(X_train), len(X_val), len(X_test)
    (90, 30, 30)
    """
    if not arrays:
        raise ValueError("Pass at least one array to split.")
    if isinstance(stratify, bool | str):
        raise ValueError(
            f"stratify takes the class labels, as in stratify=y, got {stratify!r}."
        )
    named = {f"array {index + 1}": array for index, array in enumerate(arrays)}
    check_same_length(**named, stratify=stratify, groups=groups)
    units = Units.for_splitter(arrays[0], stratify, groups, stratify is not None)
    n_validation = count_units("validation_size", validation_size, units.count)
    n_test = count_units("test_size", test_size, units.count)
    if n_validation + n_test >= units.count:
        raise ValueError(
            f"validation_size={validation_size} and test_size={test_size} leave none "
            f"of the {units.count} {units.noun}s to train on. Lower them."
        )

    rng = np.random.default_rng(draw_seed(random_state))
    in_test = units.draw_subset(n_test, rng)
    rest = np.flatnonzero(~in_test)
    in_validation = units.subset(rest).draw_subset(n_validation, rng)
    parts = [rest[~in_validation], rest[in_validation], np.flatnonzero(in_test)]
    parts = [rng.permutation(rows) for rows in parts]
    return [take_rows(array, rows) for array in indexable(*arrays) for rows in parts]
