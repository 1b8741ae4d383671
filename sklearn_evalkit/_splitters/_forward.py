"""A splitter for time-ordered rows."""

from typing import Any

import numpy as np

from .._data._times import encode_times
from .._utils._arrays import check_same_length
from .._utils._validation import check_count
from ._base import GroupAwareSplitter, Splits


class ForwardCV(GroupAwareSplitter):
    """Train on the past and test on what follows, with `groups` as each row's time.

    The distinct times are cut into ``n_splits + 1`` periods of equal length, the
    first taking what is left over. Each later period is tested once, by a model
    fitted on earlier times. Rows of one time always stay together, so the rows may
    be a panel, such as shops by day, and in any order.

    Times are numbers, dates, timestamps or ordered categories. Without `groups`, the
    rows' order is the time, and the splits are those of
    :class:`~sklearn.model_selection.TimeSeriesSplit`.

    Parameters
    ----------
    n_splits : int, default=5
        The number of test sets.
    gap : int, default=0
        The number of distinct times left out before each test set. If an outcome is
        known only h times after its features, use h − 1 or more.
    window : int, default=None
        Train on at most this many distinct times, the latest. By default, on all.

    References
    ----------
    L. J. Tashman (2000). Out-of-sample tests of forecasting accuracy: an analysis
    and review. International Journal of Forecasting 16(4), 437-450.

    Examples
    --------
    >>> from sklearn_evalkit import ForwardCV
    >>> years = [2021, 2022, 2023, 2021, 2022, 2023]
    >>> for train, test in ForwardCV(2).split(range(6), groups=years):
    ...     print(train, test)
    [0 3] [1 4]
    [0 3 1 4] [2 5]
    """

    def __init__(
        self, n_splits: int = 5, *, gap: int = 0, window: int | None = None
    ) -> None:
        check_count("n_splits", n_splits)
        check_count("gap", gap, minimum=0)
        if window is not None:
            check_count("window", window)
        self.n_splits = n_splits
        self.gap = gap
        self.window = window

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        n_rows = check_same_length(X=X, y=y, groups=groups)
        times = (
            np.arange(n_rows) if groups is None else encode_times(groups, "groups")[1]
        )
        # Rows are handed out in time's order, for a model that splits them again.
        rows = np.argsort(times, kind="stable")
        first_row = np.concatenate([[0], np.cumsum(np.bincount(times))])
        for start, stop in self._test_periods(len(first_row) - 1):
            end = start - self.gap
            begin = max(0, end - (self.window or end))
            yield (
                rows[first_row[begin] : first_row[end]].copy(),
                rows[first_row[start] : first_row[stop]].copy(),
            )

    def _test_periods(self, n_times: int) -> list[tuple[int, int]]:
        length = n_times // (self.n_splits + 1)
        if length == 0:
            raise ValueError(
                f"ForwardCV(n_splits={self.n_splits}) needs at least "
                f"{self.n_splits + 1} distinct times, but the data have {n_times}. "
                "Lower n_splits, or pass finer times as groups."
            )
        first = n_times - self.n_splits * length
        if self.gap >= first:
            raise ValueError(
                f"gap={self.gap} leaves no training rows: only {first} of the "
                f"{n_times} distinct times come before the first test set. Lower gap "
                f"below {first}, or lower n_splits."
            )
        return [(start, start + length) for start in range(first, n_times, length)]

    def _count(self, X: Any, groups: Any) -> int:
        return self.n_splits
