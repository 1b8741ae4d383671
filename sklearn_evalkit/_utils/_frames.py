"""What the package asks of a data frame, whichever library it is from."""

from typing import Any

import narwhals.stable.v2 as nw


def is_frame(values: Any) -> bool:
    """Whether this is a table of pandas, polars, pyarrow or a similar library."""
    return nw.dependencies.is_into_dataframe(values)


def is_pandas(values: Any) -> bool:
    """Whether this is a frame or a series with an index."""
    return nw.dependencies.is_pandas_like_dataframe(
        values
    ) or nw.dependencies.is_pandas_like_series(values)


def is_text_series(values: Any) -> bool:
    """Whether this is a series of text that NumPy would give a fixed width."""
    if is_pandas(values) or not nw.dependencies.is_into_series(values):
        return False
    dtype = nw.from_native(values, series_only=True).dtype
    return dtype in (nw.String, nw.Categorical, nw.Enum)


def is_lazy(values: Any) -> bool:
    """Whether this is a query that has yet to be collected."""
    if is_frame(values):
        return False
    return isinstance(nw.from_native(values, pass_through=True), nw.LazyFrame)


def column_names(values: Any) -> list[Any]:
    """The names of a frame's columns. Other containers have none."""
    if nw.dependencies.is_pandas_like_dataframe(values):
        return list(values.columns)  # narwhals refuses a name that is repeated
    return nw.from_native(values).columns if is_frame(values) else []


def given_names(values: Any) -> list[Any]:
    """The names of a frame's columns or of a series, unless the library made them up.

    pandas numbers unnamed columns from 0, and polars calls them ``column_0`` and so on.
    A series named 0 keeps its name: it may be the first of a table's columns.
    """
    if nw.dependencies.is_into_series(values):
        name = nw.from_native(values, series_only=True).name
        return [] if name is None or name == "" else [name]
    names = column_names(values)
    numbers = range(len(names))
    are_numbers = [str(n) for n in names if not isinstance(n, str)] == [
        *map(str, numbers)
    ]
    return [] if are_numbers or names == [f"column_{i}" for i in numbers] else names
