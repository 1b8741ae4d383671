"""Splitters that give each test row to several fits."""

from numbers import Integral
from typing import Any

import numpy as np

from .._data._units import Units, check_stratify
from .._splitters._base import GroupAwareSplitter, Splits
from .._utils._validation import (
    check_count,
    check_rows_or_share,
    draw_seed,
)

_MAX_REDRAWS = 100


def draw_halves(
    units: Units, rng: np.random.Generator, classes: np.ndarray | None = None
) -> list[np.ndarray]:
    """Return the rows of two disjoint halves.

    Given each row's class, the halves are redrawn while one holds a single class,
    because most classifiers cannot be fitted on that.
    """
    for _ in range(_MAX_REDRAWS):
        sides = units.draw_folds(2, rng)
        halves = [np.flatnonzero(sides == side) for side in (0, 1)]
        if classes is None or all(np.ptp(classes[half]) for half in halves):
            break
    return halves


def _draw_folds(
    units: Units, n_folds: int, rng: np.random.Generator, classes: np.ndarray | None
) -> np.ndarray:
    """Draw folds that each leave enough minority rows for two training sets."""
    if classes is None:
        return units.draw_folds(n_folds, rng)
    minority = classes != np.bincount(classes).argmax()
    _, firsts = np.unique(units.of_row[minority], return_index=True)
    for _ in range(_MAX_REDRAWS):
        folds = units.draw_folds(n_folds, rng)
        if len(firsts) - np.bincount(folds[minority][firsts]).max() >= 2:
            break
    return folds


class DisjointPairsCV(GroupAwareSplitter):
    """Hold out each fold in turn, and train on two disjoint halves of the rest.

    Both halves predict the fold. They share no row, so their disagreement measures
    the variance of a learning algorithm without bias. It is the default ``cv`` of
    :class:`BiasVarianceDecomposer`; pass it yourself to change the number of fits.

    The folds are drawn once and the halves anew in each repetition, so all rows of a
    fold are predicted by the same ``2 * n_repeats`` fits. The two splits of a pair
    follow each other.

    Parameters
    ----------
    n_folds : int, default=5
        The number of folds. Each training set holds ``(1 - 1 / n_folds) / 2`` of the
        data: 40% by default, and never half.
    n_repeats : int, default=10
        The number of pairs for each fold.
    stratify : bool, "auto" or array-like of shape (n_samples,), default=False
        Whether folds and halves keep the class proportions; see :class:`FiveByTwoCV`.
        Stratifying hides the variance that comes from changing proportions, so use it
        only if your study design fixes the size of each class. Without it, a half that
        holds a single class is redrawn.
    random_state : int, RandomState, Generator or None, default=None
        Pass an int for the same splits on every call.

    References
    ----------
    W. Hoeffding (1948). A class of statistics with asymptotically normal distribution.
    Annals of Mathematical Statistics 19(3). The mean over pairs is such a U-statistic.

    Examples
    --------
    >>> from sklearn_evalkit import DisjointPairsCV
    >>> cv = DisjointPairsCV(n_folds=3, n_repeats=1, random_state=0)
    >>> (first, test), (second, same_test), *_ = cv.split(range(9))
    >>> len(first), len(second), len(test), set(first) & set(second)
    (3, 3, 3, set())
    """

    def __init__(
        self,
        n_folds: int = 5,
        *,
        n_repeats: int = 10,
        stratify: Any = False,
        random_state: Any = None,
    ) -> None:
        check_count("n_folds", n_folds, 2)
        check_count("n_repeats", n_repeats)
        check_stratify(stratify)
        self.n_folds = n_folds
        self.n_repeats = n_repeats
        self.stratify = stratify
        self.random_state = random_state

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        units = Units.for_splitter(X, y, groups, self.stratify)
        strata = Units.for_splitter(X, y, None, "auto").strata
        classes = strata if strata.any() else None
        units.require(
            4 if self.n_folds == 2 else self.n_folds,
            f"Holding out {self.n_folds} folds, each with two training sets,",
            "Provide more data, or pass cv=DisjointPairsCV(n_folds=3).",
        )
        rng = np.random.default_rng(draw_seed(self.random_state))
        folds = _draw_folds(units, self.n_folds, rng, classes)
        for fold in range(self.n_folds):
            test, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            pool = units.subset(rest)
            pool_classes = None if classes is None else classes[rest]
            for _ in range(self.n_repeats):
                for half in draw_halves(pool, rng, pool_classes):
                    yield rest[half], test

    def _count(self, X: Any, groups: Any) -> int:
        return 2 * self.n_folds * self.n_repeats


class KohaviWolpertCV(GroupAwareSplitter):
    """Kohavi and Wolpert's protocol: one pool of training rows and one test set.

    The data is split once, into a pool of twice the training size and a test set.
    Each training set is a random half of the pool.

    Two such sets share half their rows, which about halves the measured variance and
    moves the rest to the bias. Use this splitter to compare with published figures,
    and :class:`DisjointPairsCV` otherwise.

    Parameters
    ----------
    n_resamples : int, default=50
        The number of training sets.
    train_size : int or float, default=1/3
        The size of each training set, as a count or a share of the rows; of the
        groups, when there are any. It must be less than half.
    stratify : bool, "auto" or array-like of shape (n_samples,), default=False
        Whether every set keeps the class proportions; see :class:`FiveByTwoCV`. The
        paper does not stratify.
    random_state : int, RandomState, Generator or None, default=None
        Pass an int for the same splits on every call.

    References
    ----------
    R. Kohavi and D. H. Wolpert (1996). Bias plus variance decomposition for zero-one
    loss functions. ICML.

    Examples
    --------
    >>> from sklearn_evalkit import KohaviWolpertCV
    >>> cv = KohaviWolpertCV(n_resamples=2, train_size=100, random_state=0)
    >>> [(len(train), len(test)) for train, test in cv.split(range(500))]
    [(100, 300), (100, 300)]
    """

    def __init__(
        self,
        n_resamples: int = 50,
        *,
        train_size: float = 1 / 3,
        stratify: Any = False,
        random_state: Any = None,
    ) -> None:
        check_count("n_resamples", n_resamples, 2)
        check_rows_or_share("train_size", train_size)
        check_stratify(stratify)
        self.n_resamples = n_resamples
        self.train_size = train_size
        self.stratify = stratify
        self.random_state = random_state

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        units = Units.for_splitter(X, y, groups, self.stratify)
        is_count = isinstance(self.train_size, Integral)
        size = round(self.train_size * (1 if is_count else units.count))
        if not 0 < 2 * size < units.count:
            raise ValueError(
                f"train_size={self.train_size} gives training sets of {size} of the "
                f"{units.count} {units.noun}s. They need at least one and less than "
                "half, so that a pool of twice their size leaves a test set."
            )
        rng = np.random.default_rng(draw_seed(self.random_state))
        in_pool = units.draw_subset(2 * size, rng)
        rows, test = np.flatnonzero(in_pool), np.flatnonzero(~in_pool)
        pool = units.subset(rows)
        for _ in range(self.n_resamples):
            yield rows[draw_halves(pool, rng)[0]], test

    def _count(self, X: Any, groups: Any) -> int:
        return self.n_resamples
