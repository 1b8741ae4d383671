"""Reading each row's time: numbers, dates, timestamps or ordered categories."""

from datetime import UTC, date, datetime
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._utils._arrays import encode, to_array


def encode_times(times: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct times in order, and each row's position among them."""
    # pandas would turn a column with a time zone into one object for each row.
    dtype: Any = getattr(times, "dtype", None)
    has_zone = getattr(dtype, "tz", None) is not None
    values = np.asarray(times, f"M8[{dtype.unit}]") if has_zone else to_array(times)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(
            f"{name} must hold one time per row, got shape {values.shape}."
        )
    if values.dtype.kind == "S":
        values = values.astype(str)
    if values.dtype.kind in "OUT":
        missing = [row for row, v in enumerate(values.tolist()) if _is_missing(v)]
    else:
        missing = np.flatnonzero(values != values).tolist()
    if missing:
        raise ValueError(
            f"{name} has missing times ({len(missing)}, the first in row {missing[0]})"
            ". Drop those rows or give them a time."
        )
    if (categories := ordered_categories(times)) is not None:
        labels, codes = np.unique(values, return_inverse=True)
        place = {label: i for i, label in enumerate(categories.astype(labels.dtype))}
        keys = np.array([place[label] for label in labels])[codes]
    elif values.dtype.kind in "OUT":
        values, keys = _read_objects(values.tolist(), name)
    else:
        keys = values
    try:
        _, first, ranks = np.unique(keys, return_index=True, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            f"The times in {name} cannot be put in order: {error}. Make them all "
            "numbers, all dates or all timestamps."
        ) from None
    return values[first], ranks


def encode_groups(groups: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct groups and each row's position among them.

    Dates and ordered categories come in their own order; other labels are sorted.
    """
    if ordered_categories(groups) is None and not holds_dates(groups):
        return encode(groups, "groups")
    ranks = encode_times(groups, "groups")[1]
    return np.ravel(to_array(groups))[np.unique(ranks, return_index=True)[1]], ranks


def ordered_categories(values: Any) -> np.ndarray | None:
    """The categories from first to last, if the values are an ordered categorical."""
    if getattr(dtype := getattr(values, "dtype", None), "ordered", False):
        # narwhals reads pandas' Series, but not its Categorical or its Index.
        return np.asarray(getattr(dtype, "categories", None))
    column = nw.from_native(values, allow_series=True, pass_through=True)
    if isinstance(column, nw.DataFrame) and len(column.columns) == 1:
        column = column[:, 0]
    if isinstance(column, nw.Series) and nw.is_ordered_categorical(column):
        return column.cat.get_categories().to_numpy()
    return None


def holds_dates(values: Any) -> bool:
    """Whether these are dates or timestamps, which can be nothing but times."""
    values = to_array(values)
    if values.dtype == object:
        # pandas' periods are no dates, but have a first moment.
        return any(isinstance(getattr(v, "start_time", v), date) for v in values.flat)
    return values.dtype.kind == "M"


def _read_objects(values: list[Any], name: str) -> tuple[np.ndarray, np.ndarray]:
    """The times, with text parsed, and keys that put them in order."""
    times = [_read_text(v, name) if isinstance(v, str) else v for v in values]
    zoned = [isinstance(time, datetime) and time.tzinfo is not None for time in times]
    if any(zoned) and not all(zoned):
        raise ValueError(
            f"{name} mixes times that have a time zone with times that have none. Give "
            "them all one, as pandas.to_datetime(times, utc=True) does."
        )
    # Python compares the times of one zone by the clock, which goes back in autumn.
    keys = [time.astimezone(UTC) for time in times] if any(zoned) else times  # type: ignore[union-attr]
    return np.array(times, dtype=object), np.array(keys, dtype=object)


def _is_missing(value: Any) -> bool:
    # pandas.NA != pandas.NA is neither true nor false.
    differs = value != value
    return value is None or differs is value or differs or value in ("", "nan", "NaT")


def _read_text(text: str, name: str) -> datetime | int:
    if text.strip().isdecimal():
        return int(text)
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError(
            f"{name} must hold each row's time, but has the text {text!r}, which is "
            "not a date such as '2024-03-31'. Pass numbers, dates or timestamps; "
            "pandas.to_datetime(times, format=...) reads other ways to write a date."
        ) from None
