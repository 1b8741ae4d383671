"""From a vector of labels, or a frame of several columns, to subgroups."""

import datetime
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .._predictions._holder import Predictions
from .._utils._frames import column_names, is_frame, is_lazy, is_pandas
from ._subset import rows_to_read

_N_BINS = 4
_MOST_WHOLE_NUMBERS = 20
_NAME_OF_IDENTIFIERS = re.compile(r"(?i:(^|[\W_])id)$|[a-z](Id|ID)$")


class SubgroupColumn(NamedTuple):
    """One way to divide the rows. `name` is None for a single vector."""

    name: Any
    values: list[Any]
    codes: np.ndarray

    @property
    def levels(self) -> list[Any]:
        if self.name is None:
            return self.values
        return [(self.name, value) for value in self.values]


def read_columns(runs: Predictions, subgroups: Any) -> list[SubgroupColumn]:
    if isinstance(subgroups, str) or subgroups is None or is_lazy(subgroups):
        raise TypeError(
            "subgroups takes each row's label, as in by(X['site']), or a frame, as in "
            f"by(X[['site', 'age']]). Got {subgroups!r:.60}."
        )
    # With named items, a dict may also give each item's subgroup.
    if isinstance(subgroups, Mapping) and (
        runs.data.items is None or any(map(_is_column, subgroups.values()))
    ):
        named = list(subgroups.items())
    elif is_frame(subgroups):
        names = column_names(subgroups)
        if len(set(names)) < len(names):
            raise ValueError("subgroups has two columns of one name. Rename one.")
        frame = subgroups if is_pandas(subgroups) else nw.from_native(subgroups)
        named = [(k, nw.to_native(frame[k], pass_through=True)) for k in names]
    else:
        named = [(None, subgroups)]
    if not named:
        raise ValueError("subgroups has no columns. Pass at least one.")
    return [_read_column(runs, name, values) for name, values in named]


def _is_column(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str)


def _read_column(runs: Predictions, name: Any, given: Any) -> SubgroupColumn:
    what = "subgroups" if name is None else f"The column {name!r} of subgroups"
    given = runs.data.aligned("subgroups", given)
    rows = rows_to_read(runs, "subgroups", given)
    if isinstance(given, list | tuple | np.ma.MaskedArray):
        # NumPy would turn a NaN among text into text, and drop a mask.
        listed = given.tolist() if isinstance(given, np.ndarray) else given
        values = np.array(listed, dtype=object)
    else:
        values = np.asarray(given)
    if values.ndim != 1 and values.shape[1:] != (1,):
        raise ValueError(
            f"{what} must have one label per row, got shape {values.shape}. For "
            "several columns, pass a frame or a dict of them."
        )
    distinct_values, codes = _distinct(values.ravel()[rows], what)
    categories = getattr(getattr(given, "dtype", None), "categories", None)
    if (
        name is not None
        and categories is None
        and len(distinct_values) > _MOST_WHOLE_NUMBERS
    ):
        distinct_values = _as_datetimes(distinct_values)
    if categories is None and _needs_bins(name, distinct_values, codes, what):
        labels, codes = _quantile_bins(distinct_values, codes)
    else:
        labels = _as_labels(distinct_values)
    if len(labels) > max(len(codes) / 2, _MOST_WHOLE_NUMBERS):
        raise _identifiers(what, len(labels), len(codes))
    if listed := getattr(categories, "to_list", None):
        place = {label: index for index, label in enumerate(listed())}
        order = np.argsort([place.get(label, 0) for label in labels], kind="stable")
        labels = [labels[index] for index in order]
        codes = np.append(np.argsort(order), -1)[codes]
    if (is_missing := codes < 0).any():
        codes = np.where(is_missing, len(labels), codes)
        labels.append("(missing)" if "missing" in labels else "missing")
    return SubgroupColumn(name, labels, codes)


def _distinct(values: np.ndarray, what: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values, and each row's position there; -1 if missing."""
    if values.dtype.kind in "biufMm":
        distinct_values, codes = np.unique(
            values, return_inverse=True
        )  # NaN comes last
        n_known = np.count_nonzero(distinct_values == distinct_values)
        return distinct_values[:n_known], np.where(codes < n_known, codes, -1)
    # Hashing takes linear time, and sorting a million strings does not.
    seen: dict[Any, int] = {}
    first = np.array([seen.setdefault(value, len(seen)) for value in values.tolist()])
    try:
        known = sorted(value for value in seen if not _is_missing(value))
    except TypeError:
        raise ValueError(
            f"{what} mixes text with other values. Give it one type, as with "
            ".astype(str)."
        ) from None
    positions = np.full(len(seen), -1)
    positions[[seen[value] for value in known]] = np.arange(len(known))
    are_numbers = all(isinstance(value, int | float | np.number) for value in known)
    distinct_values = (
        np.array(known) if are_numbers else np.fromiter(known, dtype=object)
    )
    return distinct_values, positions[first]


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA
        return True


def _as_datetimes(distinct_values: np.ndarray) -> np.ndarray:
    """Dates that NumPy holds as objects, as with a time zone, in their local time."""
    if not isinstance(distinct_values[0], datetime.date):
        return distinct_values
    if isinstance(distinct_values[0], datetime.datetime):
        distinct_values = np.array(
            [moment.replace(tzinfo=None) for moment in distinct_values]
        )
    return distinct_values.astype("M8[us]")


def _are_whole(distinct_values: np.ndarray) -> bool:
    return distinct_values.dtype.kind in "iuf" and bool(
        (distinct_values == np.round(distinct_values)).all()
    )


def _needs_bins(
    name: Any, distinct_values: np.ndarray, codes: np.ndarray, what: str
) -> bool:
    if distinct_values.dtype.kind == "f" and not _are_whole(distinct_values):
        return len(distinct_values) > _N_BINS
    if name is None or len(distinct_values) <= _MOST_WHOLE_NUMBERS:
        return False
    if _are_whole(distinct_values) and len(distinct_values) > len(codes) / 2:
        # Incomes may all differ too, but they are not consecutive.
        are_serial = (
            len(distinct_values)
            == len(codes)
            > (float(distinct_values[-1]) - distinct_values[0]) / 2
        )
        if are_serial or _NAME_OF_IDENTIFIERS.search(str(name)):
            raise _identifiers(what, len(distinct_values), len(codes))
    return distinct_values.dtype.kind in "iufMm"


def _identifiers(what: str, n_values: int, n_rows: int) -> ValueError:
    return ValueError(
        f"{what} has {n_values:,} distinct values in {n_rows:,} rows, so it looks like "
        "identifiers. Leave it out or, if it is a measurement, cut it into bins, as "
        "pandas.qcut does."
    )


def _as_labels(distinct_values: np.ndarray) -> list[Any]:
    if distinct_values.dtype.kind in "Mm":  # nanoseconds would turn into whole numbers
        return distinct_values.astype(f"{distinct_values.dtype.kind}8[us]").tolist()
    if (
        distinct_values.dtype.kind == "f"
        and _are_whole(distinct_values)
        and np.isfinite(distinct_values).all()
    ):
        return [
            int(value) for value in distinct_values
        ]  # floats only because some are missing
    if distinct_values.dtype == np.float32:
        return [float(str(value)) for value in distinct_values]
    return distinct_values.tolist()


def _quantile_bins(
    distinct_values: np.ndarray, codes: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Bins of about equal size, each named by its least and its greatest value."""
    counts = np.cumsum(np.bincount(codes[codes >= 0]))
    tops = counts.searchsorted(counts[-1] * np.arange(1, _N_BINS) / _N_BINS)
    # If the greatest value is common, it becomes a bin of its own.
    tops = np.unique(
        np.append(np.minimum(tops, len(distinct_values) - 2), len(distinct_values) - 1)
    )
    ends = distinct_values[np.column_stack([np.append(0, tops[:-1] + 1), tops])]
    for digits in range(3, 18):
        texts = [[_spell(value, digits) for value in pair] for pair in ends]
        names = [low if low == high else f"{low} to {high}" for low, high in texts]
        n_ranges = sum(low != high for low, high in texts)
        if len(set(names)) == len(names) and n_ranges == np.sum(
            ends[:, 0] < ends[:, 1]
        ):
            break
    return names, np.where(codes < 0, -1, tops.searchsorted(codes))


def _spell(value: Any, digits: int) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "D" if digits == 3 else "auto"))
    if isinstance(value, np.timedelta64):
        return str(value.astype("m8[us]").item())
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def find_references(columns: list[SubgroupColumn], reference: Any) -> list[int | None]:
    """The position of each column's reference subgroup, or None where it has none."""
    if reference is None:
        return [None] * len(columns)
    first, *others = columns
    if first.name is None or not (others or isinstance(reference, tuple | Mapping)):
        wanted = {first.name: reference}
    elif isinstance(reference, Mapping):
        wanted = dict(reference)
    elif isinstance(reference, tuple) and len(reference) == 2:
        wanted = {reference[0]: reference[1]}
    else:
        raise ValueError(
            f"With a frame, reference names its column, as in reference="
            f"{first.levels[0]!r} or a dict of such pairs. Got {reference!r}."
        )
    named = {column.name: column.values for column in columns}
    for name, value in wanted.items():
        if name not in named:
            raise ValueError(
                f"reference names the column {name!r}, but subgroups has "
                f"{_list(list(named))}."
            )
        if np.ndim(value) or value not in named[name]:
            of = "" if name is None else f" of {name!r}"
            raise ValueError(
                f"reference={value!r} is not among the subgroups{of}: "
                f"{_list(named[name])}."
            )
    return [
        column.values.index(wanted[column.name]) if column.name in wanted else None
        for column in columns
    ]


def _list(values: list[Any]) -> str:
    return ", ".join(map(repr, values[:12])) + ", ..." * (len(values) > 12)
