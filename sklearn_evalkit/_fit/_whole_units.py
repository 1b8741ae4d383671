"""Splitting a training set again, without separating the rows that belong together."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, TimeSeriesSplit, check_cv
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import type_of_target

from .._notes import splits as notes
from .._splits._whole_groups import (
    by_first_appearance,
    group_strata,
    rows_of_groups,
    with_sizes_in_groups,
)
from .._utils._arrays import count_rows, encode, row_keys, take_rows
from .._utils._validation import warn
from ._job import Split

_FEWEST_DISTINCT = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class OuterUnits:
    """Which rows of a training set belong together: a group, or a row's duplicates.

    If `ordered`, the labels rise with time.
    """

    labels: np.ndarray
    are_groups: bool
    ordered: bool = False
    # Whether rows with equal features may be taken for duplicates.
    by_content: bool = True
    # Each row's label by a digest of its features, for a model that gets other rows
    # than the training set's.
    label_of_digest: dict[bytes, int] | None = None
    # Set inside bagging, where a model gets the same number of rows, but other rows.
    may_be_resampled: bool = False

    @classmethod
    def of_split(cls, split: Split, times: np.ndarray | None) -> "OuterUnits | None":
        """The units of a training set; None if its rows may be split in any way."""
        data, ordered, labels = split.data, times is not None, split.train
        codes = data.group_codes
        if codes is None or data.groups_are_duplicates:
            if times is not None:
                labels = np.argsort(np.argsort(times[labels], kind="stable"))
            elif codes is not None:
                labels = codes[labels]
            units = cls(labels, are_groups=False, ordered=ordered)
            return units if ordered or units.join_rows else None
        labels = codes[split.train]
        if times is not None:
            order = np.argsort(times[split.train], kind="stable")
            labels[order] = by_first_appearance(labels[order])[0]
        return cls(labels, are_groups=True, ordered=ordered)

    @property
    def join_rows(self) -> bool:
        """Whether some unit has several rows, or the units are the user's groups."""
        return self.are_groups or bool(np.bincount(self.labels).max() > 1)

    def recognising(self, X: Any) -> "OuterUnits":
        """The same units, able to recognise each row of `X` by its features."""
        digests, labels = _row_digests(X), self.labels.tolist()
        label_of = dict(zip(digests, labels, strict=True))
        if [label_of[digest] for digest in digests] != labels:
            return self  # equal rows are in different units
        return replace(self, label_of_digest=label_of)

    def of(self, X: Any) -> np.ndarray:
        """A label for each row of the `X` that an inner estimator received."""
        if count_rows(X) == len(self.labels) and not self.may_be_resampled:
            return self.labels
        if self.label_of_digest is not None:
            known = [self.label_of_digest.get(digest) for digest in _row_digests(X)]
            if None not in known:
                return np.array(known)
        if self.are_groups:
            warn(notes.inner_split_loses_groups())
        rows = np.arange(count_rows(X))
        if self.ordered:
            return rows
        labels = label_identical_rows(X) if self.by_content else None
        # Far more equal rows than a resample makes are different rows that look alike.
        if labels is not None and labels.max() >= _FEWEST_DISTINCT * len(rows):
            return labels
        if not self.are_groups:
            warn(notes.inner_split_loses_duplicates())
        return rows

    def as_groups(self, X: Any) -> np.ndarray | None:
        """The `groups` for an inner evaluator."""
        return self.of(X) if self.join_rows else None


class WholeUnitsCV(BaseCrossValidator):
    """Applies `cv` to the units, then hands each unit's rows to its side."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, cv: Any, units: OuterUnits, is_classifier: bool) -> None:
        self.cv = cv
        self.units = units
        self.is_classifier = is_classifier

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Any]:
        cv, arguments, unit_of_row = self._delegate(X, y, groups)
        splits = cv.split(*arguments)
        yield from (
            splits if unit_of_row is None else rows_of_groups(splits, unit_of_row)
        )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None:
            return check_cv(self.cv).get_n_splits()
        cv, arguments, _ = self._delegate(X, y, groups)
        return cv.get_n_splits(*arguments)

    def _delegate(self, X: Any, y: Any, groups: Any) -> tuple[Any, Any, Any]:
        """The splitter, its arguments, and each row's unit if it is given units."""
        cv = check_cv(self.cv, y, classifier=self.is_classifier)
        groups = self.units.of(X) if groups is None else groups
        if get_routing_for_object(cv).consumes("split", ["groups"]):
            return cv, (X, y, groups), None
        if self.units.ordered:
            _, first, unit_of_row = np.unique(
                groups, return_index=True, return_inverse=True
            )
        else:  # the order that an unshuffled cv uses
            unit_of_row, first = by_first_appearance(groups)
            if isinstance(cv, TimeSeriesSplit) and np.any(np.diff(unit_of_row) < 0):
                warn(notes.inner_groups_overlap_in_time())
                return cv, (X, y, None), None
        target = None if y is None else np.asarray(y)[first]
        has_labels = self.is_classifier and y is not None
        if has_labels and type_of_target(y) in ("binary", "multiclass"):
            target = group_strata(encode(y, "y")[1], unit_of_row)
        cv = with_sizes_in_groups(cv, len(first) / len(unit_of_row))
        return cv, (take_rows(indexable(X)[0], first), target, None), unit_of_row


def _row_digests(X: Any) -> list[bytes]:
    """Digests and not the rows themselves, since a fitted model keeps them."""
    keys = (key.encode() if isinstance(key, str) else key for key in row_keys(X))
    return [hashlib.blake2b(key, digest_size=12).digest() for key in keys]


def label_identical_rows(X: Any) -> np.ndarray:
    """Number the distinct rows."""
    labels: dict[Any, int] = {}
    return np.array([labels.setdefault(key, len(labels)) for key in row_keys(X)])
