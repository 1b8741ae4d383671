"""Applying a splitter that ignores groups to whole groups."""

import copy
import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from .._data._units import Units

_SMALL_STRATUM = 10
_SIZES_IN_ROWS = ("test_size", "train_size", "max_train_size", "gap")


def by_first_appearance(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Number the groups as they first appear; also return each one's first row."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes], np.sort(first)


def with_sizes_in_groups(splitter: Any, groups_per_row: float) -> Any:
    """A copy of a splitter whose numbers of rows have become numbers of groups."""
    splitter = copy.copy(splitter)
    for name in _SIZES_IN_ROWS:
        if isinstance(size := vars(splitter).get(name), Integral) and size:
            count = round(int(size) * groups_per_row, 9)
            count = math.ceil(count) if name == "gap" else max(int(count), 1)
            setattr(splitter, name, count)
    return splitter


def group_strata(codes: np.ndarray, group_of_row: np.ndarray) -> np.ndarray:
    """One label per group, for a stratified splitter: the rarest class in it."""
    strata = Units(len(codes), codes, group_of_row).strata
    sizes = np.bincount(strata)
    # Where groups mix classes, a few may lack the rarest one by chance. They are no
    # class of their own, and the splitter would complain of so small a stratum.
    by_chance = (sizes < _SMALL_STRATUM) & (sizes < sizes[-1])
    return np.where(by_chance[strata], strata.max(), strata)


def rows_of_groups(
    splits: Iterator[Any], group_of_row: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Turn splits of the groups into splits of their rows."""
    for train, test in splits:
        yield (
            np.flatnonzero(np.isin(group_of_row, train)),
            np.flatnonzero(np.isin(group_of_row, test)),
        )
