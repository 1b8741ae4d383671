"""How large a score table may be."""

MAX_BYTES = 50_000_000
MAX_CELLS = 2_000_000


def check_bytes(size: int, unit: str = "bytes") -> None:
    """Refuse a file that is too long."""
    _check(size, MAX_BYTES, unit)


def check_cells(size: int) -> None:
    """Refuse a file with too many cells."""
    _check(size, MAX_CELLS, "cells")


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table that is too large once its gaps are counted."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"A table of {n_rows:,} rows and {n_columns:,} columns is past the limit "
            f"of {MAX_CELLS:,} cells. Check that it has one score for each model and "
            "data set."
        )


def _check(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"The file holds more than {limit:,} {unit}, the limit for a score table. "
            "Keep only the columns with the names, the runs and the scores."
        )
