"""The base of the splitters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

Splits = Iterator[tuple[np.ndarray, np.ndarray]]


class GroupAwareSplitter(BaseCrossValidator):
    """A splitter that keeps groups whole whenever it is given any."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Splits:
        """Generate the indices of each training and test set.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data; only its length is used.
        y : array-like of shape (n_samples,), default=None
            The target, used to stratify.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay on the same side of every split.

        Yields
        ------
        train : ndarray
            The rows to fit on.
        test : ndarray
            The rows to test on.
        """
        yield from self._splits(X, y, groups)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), default=None
            The data. Only :class:`Jackknife` needs it.
        y : object, default=None
            Ignored.
        groups : array-like of shape (n_samples,), default=None
            The group labels. Only :class:`Jackknife` needs them.

        Returns
        -------
        int
        """
        return self._count(X, groups)

    def _splits(self, X: Any, y: Any, groups: Any) -> Splits:
        raise NotImplementedError

    def _count(self, X: Any, groups: Any) -> int:
        raise NotImplementedError
