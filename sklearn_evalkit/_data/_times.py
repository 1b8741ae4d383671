"""Reading each row's time: numbers, dates or timestamps."""

from datetime import date, datetime
from typing import Any

import numpy as np


def encode_times(times: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct times in order, and each row's position among them."""
    # pandas would turn a column with a time zone into one object for each row.
    has_zone = getattr(getattr(times, "dtype", None), "tz", None) is not None
    values = np.asarray(times, dtype="datetime64[ns]" if has_zone else None)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(
            f"{name} must hold one time per row, got shape {values.shape}."
        )
    if values.dtype.kind == "S":
        values = values.astype(str)
    if values.dtype.kind in "OUT":
        values = _read_objects(values.tolist(), name)
    else:
        _require_every_time(np.flatnonzero(values != values), name)
    try:
        return np.unique(values, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            f"The times in {name} cannot be put in order: {error}. Make them all "
            "numbers, all dates or all timestamps."
        ) from None


def holds_dates(values: Any) -> bool:
    """Whether these are dates or timestamps, which can be nothing but times."""
    values = np.asarray(values)
    if values.dtype == object:
        # pandas' periods are no dates, but have a first moment.
        return any(isinstance(getattr(v, "start_time", v), date) for v in values.flat)
    return values.dtype.kind == "M"


def _read_objects(values: list[Any], name: str) -> np.ndarray:
    _require_every_time([row for row, v in enumerate(values) if _is_missing(v)], name)
    times = [_read_text(v, name) if isinstance(v, str) else v for v in values]
    zones = sorted({str(getattr(time, "tzinfo", None) or "none") for time in times})
    if len(zones) > 1:
        raise ValueError(
            f"{name} mixes time zones ({', '.join(zones[:4])}). Put all the times in "
            "one zone, as pandas.to_datetime(times, utc=True) does."
        )
    return np.array(times, dtype=object)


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


def _require_every_time(missing: Any, name: str) -> None:
    if len(missing):
        raise ValueError(
            f"{name} has missing times ({len(missing)}, the first in row {missing[0]})"
            ". Drop those rows or give them a time."
        )
