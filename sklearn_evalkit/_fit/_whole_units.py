"""Splitting a training set again, without parting the rows that belong together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, TimeSeriesSplit, check_cv
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.multiclass import type_of_target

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
    """Which rows of a training set belong together: one group, or one row's copies.

    If `ordered`, the labels rise with time.
    """

    labels: np.ndarray
    are_groups: bool
    ordered: bool = False
    # Whether the rows that are split hold enough features to tell copies by.
    by_content: bool = True

    @classmethod
    def of_split(cls, split: Split, times: np.ndarray | None) -> "OuterUnits | None":
        """The units of a training set; None if its rows may be split in any way."""
        codes, ordered, labels = split.data.group_codes, times is not None, split.train
        if codes is None:
            if times is not None:
                labels = np.argsort(np.argsort(times[labels], kind="stable"))
            units = cls(labels, are_groups=False, ordered=ordered)
            return units if ordered or units.join_rows else None
        labels = codes[split.train]
        if times is not None:
            order = np.argsort(times[split.train], kind="stable")
            labels[order] = by_first_appearance(labels[order])[0]
        return cls(labels, are_groups=True, ordered=ordered)

    @property
    def join_rows(self) -> bool:
        """Whether they are more than the rows themselves."""
        return self.are_groups or bool(np.bincount(self.labels).max() > 1)

    def of(self, X: Any) -> np.ndarray:
        """A label for each row of the `X` that an inner estimator received."""
        if count_rows(X) == len(self.labels):
            return self.labels
        # A sampler or another CV came between; copies can still be told by content.
        if self.are_groups:
            warn(
                "groups cannot follow the rows into a split that is made after a "
                "sampler or inside another cross-validation, so it may split a group. "
                "The outer test sets are unaffected."
            )
        rows = np.arange(count_rows(X))
        if self.ordered:
            return rows
        labels = label_identical_rows(X) if self.by_content else None
        # Far more equal rows than a resample makes are different rows that look alike.
        if labels is not None and labels.max() >= _FEWEST_DISTINCT * len(rows):
            return labels
        if not self.are_groups:
            warn(
                "The copies of a resampled row cannot be told from other rows in a "
                "split that is made after a sampler or inside another cross-validation"
                ", so it may part them. The outer test sets are unaffected."
            )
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
                warn(
                    "The groups overlap in time, so the model's own TimeSeriesSplit "
                    "keeps the rows in order and may split a group. The outer test "
                    "sets are unaffected."
                )
                return cv, (X, y, None), None
        target = None if y is None else np.asarray(y)[first]
        has_labels = self.is_classifier and y is not None
        if has_labels and type_of_target(y) in ("binary", "multiclass"):
            target = group_strata(encode(y, "y")[1], unit_of_row)
        cv = with_sizes_in_groups(cv, len(first) / len(unit_of_row))
        return cv, (take_rows(indexable(X)[0], first), target, None), unit_of_row


def label_identical_rows(X: Any) -> np.ndarray:
    """Number the distinct rows."""
    labels: dict[Any, int] = {}
    return np.array([labels.setdefault(key, len(labels)) for key in row_keys(X)])
