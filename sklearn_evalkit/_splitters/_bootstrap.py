"""Bootstrap splitters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._data._units import Units, check_stratify
from .._utils._arrays import count_rows
from .._utils._memory import check_memory
from .._utils._validation import check_count, check_option, draw_seed
from ._base import GroupAwareSplitter, Splits


class _BaseBootstrap(GroupAwareSplitter):
    def __init__(
        self, n_resamples: int, stratify: Any, balanced: bool, random_state: Any
    ) -> None:
        check_count("n_resamples", n_resamples, maximum=None)
        check_stratify(stratify)
        check_option("balanced", balanced, [True, False])
        self.n_resamples = n_resamples
        self.stratify = stratify
        self.balanced = balanced
        self.random_state = random_state

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        return map(split_from_counts, self._draws(X, y, groups))

    def _draws(self, X: Any, y: Any, groups: Any) -> Iterator[np.ndarray]:
        # Only now, so that an evaluator can first say how much memory they would need.
        check_count("n_resamples", self.n_resamples)
        units = Units.for_splitter(X, y, groups, self.stratify)
        if self.balanced:  # all are drawn at once, and copied to shuffle them
            check_memory(
                self.n_resamples, units.count, 12 * self.n_resamples * units.count
            )
        rng = np.random.default_rng(draw_seed(self.random_state))
        return units.draw_resamples(self.n_resamples, rng, balanced=self.balanced)

    def _count(self, X: Any, groups: Any) -> int:
        return self.n_resamples


def split_from_counts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted resample and the rows left out, from each row's number of draws."""
    return np.repeat(np.arange(len(counts)), counts), np.flatnonzero(counts == 0)


class Bootstrap(_BaseBootstrap):
    """Train on a resample drawn with replacement; test on the rows left out.

    Training indices are sorted, so a row's duplicates are adjacent. A resample that
    leaves nothing out is redrawn. Given `groups`, whole groups are drawn.

    Parameters
    ----------
    n_resamples : int, default=200
        The number of splits.
    stratify : bool, "auto" or array-like of shape (n_samples,), default="auto"
        Whether to resample within each class. ``"auto"`` does so for text, boolean
        or categorical labels, and for at most 20 distinct whole numbers that each
        occur at least twice. An array, such as each row's site, takes the place of
        the classes. Measurements, in that array or in `y` with True, are cut into at
        most 10 bins of equal size.
    balanced : bool, default=False
        Whether every row is drawn exactly `n_resamples` times over all resamples,
        which lowers the Monte Carlo error. It has nothing to do with class balance.
    random_state : int, RandomState, Generator or None, default=None
        Pass an int for the same splits on every call.

    See Also
    --------
    Bootstrap632 : Splits whose mean score is the .632 estimate.

    References
    ----------
    B. Efron (1983). Estimating the error rate of a prediction rule. JASA 78.

    A. C. Davison, D. V. Hinkley and E. Schechtman (1986). Efficient bootstrap
    simulation. Biometrika 73.

    Examples
    --------
    >>> from sklearn_evalkit import Bootstrap
    >>> train, test = next(Bootstrap(random_state=0).split(range(8)))
    >>> len(train), set(train) & set(test)
    (8, set())
    """

    def __init__(
        self,
        n_resamples: int = 200,
        *,
        stratify: Any = "auto",
        balanced: bool = False,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_resamples, stratify, balanced, random_state)


class Bootstrap632(_BaseBootstrap):
    """Splits whose plain mean score is the .632 bootstrap estimate.

    Yields the splits of :class:`Bootstrap`, then ``round(n_resamples * 0.368 /
    0.632)`` splits that train and test on all rows. Their mean is 0.368 times the
    apparent score plus 0.632 times the mean out-of-bag score, so `GridSearchCV`,
    `RFECV` and `cross_val_score` rank by .632 with any scorer. The weights are
    exact for multiples of 79 resamples, and rounded otherwise.

    Parameters
    ----------
    n_resamples : int, default=79
        The number of bootstrap resamples.
    stratify : bool, "auto" or array-like of shape (n_samples,), default="auto"
        Whether to resample within each class; see :class:`Bootstrap`.
    balanced : bool, default=False
        Whether every row is drawn equally often over all resamples.
    random_state : int, RandomState, Generator or None, default=None
        Pass an int for the same splits on every call.

    Notes
    -----
    The spread of the scores over these splits means nothing, since some of them test
    on their own training rows. :class:`Bootstrap` is the splitter whose test sets
    are disjoint from the training sets.

    .632 rewards models that memorise: one nearest neighbour scores about 0.68 on
    pure noise. ``ModelSelector(method=".632+")`` is the cure.

    For a pointwise loss, :class:`ErrorEstimator` and :class:`ModelSelector` average
    the out-of-bag losses of each row first (the leave-one-out bootstrap), which
    differs a little from the mean over resamples that this splitter gives.

    References
    ----------
    B. Efron (1983). Estimating the error rate of a prediction rule. JASA 78.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import Bootstrap632
    >>> X, y = load_iris(return_X_y=True)
    >>> scores = cross_val_score(GaussianNB(), X, y, cv=Bootstrap632(random_state=0))
    >>> print(len(scores), scores.mean().round(1))
    125 1.0
    """

    def __init__(
        self,
        n_resamples: int = 79,
        *,
        stratify: Any = "auto",
        balanced: bool = False,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_resamples, stratify, balanced, random_state)

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        yield from super()._splits(X, y, groups)
        for _ in range(self._count(X, groups) - self.n_resamples):
            yield np.arange(count_rows(X)), np.arange(count_rows(X))

    def _count(self, X: Any, groups: Any) -> int:
        return self.n_resamples + round(self.n_resamples * 0.368 / 0.632)
