"""From a data frame to titled columns."""

import math
from collections import Counter
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._utils._frames import column_names, is_pandas
from .._utils._markup import clean
from ._cells import Cell
from ._grid import Grid, build_grid


def frame_grid(frame: Any) -> Grid:
    """The columns of a frame, after those of its index if that holds names."""
    labels, n_levels, axis_title = range(len(frame)), 0, None
    titles = _titles(column_names(frame))
    if not is_pandas(frame):
        rows: list[Any] = nw.from_native(frame, eager_only=True).rows()
    else:
        index, axis_title = frame.index, frame.columns.name
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
            labels = index if index.is_unique else labels
        else:
            n_levels = index.nlevels
            keys = index if n_levels > 1 else zip(index)
            rows = [[*key, *row] for key, row in zip(keys, rows, strict=True)]
            titles = _titles(list(index.names)) + titles
    cells = {n: list(map(_to_cell, row)) for n, row in enumerate(rows, start=1)}
    grid = build_grid(titles, 0, cells, [list(cells)], [])
    if not grid.columns:
        raise ValueError("The frame has no columns of scores.")
    for column in grid.columns:
        column.is_index = column.number <= n_levels
    grid.row_labels = [str(labels[row - 1]) for row in grid.rows]
    grid.axis_title = _text(axis_title)
    return grid


def _titles(labels: list[Any]) -> list[str]:
    """Column labels as text, without the levels that all of them share."""
    if not labels or not all(isinstance(label, tuple) for label in labels):
        return list(map(_text, labels))
    shared = Counter(level for label in labels for level in enumerate(label))
    return [
        " ".join(
            _text(part)
            for place, part in enumerate(label)
            if shared[place, part] < max(len(labels), 2)
        ).strip()
        for label in labels
    ]


def _text(label: Any) -> str:
    return "" if label is None else clean(str(label))


def _to_cell(value: Any) -> Cell:
    if type(value) is float or (
        isinstance(value, Real | Decimal) and not isinstance(value, bool | np.bool_)
    ):
        return "" if math.isnan(value) else float(value)
    return _text(value)
