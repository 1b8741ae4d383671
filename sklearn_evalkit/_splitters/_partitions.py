"""Splitters that partition the rows."""

from typing import Any

import numpy as np

from .._data._units import Units, check_stratify
from .._utils._arrays import count_rows, encode
from .._utils._validation import draw_seed
from ._base import GroupAwareSplitter, Splits


def _hold_out_each(folds: np.ndarray, n_folds: int) -> Splits:
    for fold in range(n_folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


class FiveByTwoCV(GroupAwareSplitter):
    """Five repetitions of two-fold cross-validation.

    Each repetition cuts the rows, or the groups, into random halves, and each half
    is tested once. This is the design of the 5x2cv t and F tests.

    Parameters
    ----------
    stratify : bool, "auto" or array-like of shape (n_samples,), default="auto"
        Whether both halves keep the class shares. ``"auto"`` does so for text,
        boolean or categorical labels, and for at most 20 distinct whole numbers that
        each occur at least twice. For a site or a numeric target, see
        :class:`Bootstrap`.
    random_state : int, RandomState, Generator or None, default=None
        Pass an int for the same splits on every call.

    References
    ----------
    T. G. Dietterich (1998). Approximate statistical tests for comparing supervised
    classification learning algorithms. Neural Computation 10.

    Examples
    --------
    >>> from sklearn_evalkit import FiveByTwoCV
    >>> [len(test) for _, test in FiveByTwoCV(random_state=0).split(range(8))]
    [4, 4, 4, 4, 4, 4, 4, 4, 4, 4]
    """

    def __init__(self, *, stratify: Any = "auto", random_state: Any = None) -> None:
        check_stratify(stratify)
        self.stratify = stratify
        self.random_state = random_state

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        units = Units.for_splitter(X, y, groups, self.stratify)
        units.require(2, "FiveByTwoCV")
        rng = np.random.default_rng(draw_seed(self.random_state))
        for _ in range(5):
            yield from _hold_out_each(units.draw_folds(2, rng), 2)

    def _count(self, X: Any, groups: Any) -> int:
        return 10


class Jackknife(GroupAwareSplitter):
    """Leave out one row at a time, or one group when `groups` is given.

    Notes
    -----
    scikit-learn's searches score each split alone, and on one row the balanced error
    rate and macro-F collapse to plain error and accuracy.
    ``ModelSelector(method="loo")`` pools the predictions instead. The bias correction
    of the same name is ``ErrorEstimator(method="jackknife")``.

    References
    ----------
    M. H. Quenouille (1956). Notes on bias in estimation. Biometrika 43.

    Examples
    --------
    >>> from sklearn_evalkit import Jackknife
    >>> for train, test in Jackknife().split(range(4), groups=["a", "a", "b", "c"]):
    ...     print(train, test)
    [2 3] [0 1]
    [0 1 3] [2]
    [0 1 2] [3]
    """

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        units = Units.for_splitter(X, y, groups, False)
        units.require(2, "Jackknife")
        return _hold_out_each(units.of_row, units.count)

    def _count(self, X: Any, groups: Any) -> int:
        if groups is not None:
            return len(encode(groups, "groups")[0])
        if X is None:
            raise ValueError("Jackknife needs X or groups to count its splits.")
        return count_rows(X)
