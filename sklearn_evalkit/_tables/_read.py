"""Score tables from files, data frames and arrays."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from .._notes import warn_of
from .._utils._frames import is_frame
from .._utils._validation import check_option
from ._assemble import assemble
from ._files import read_rows
from ._frames import frame_grid
from ._grid import Grid, find_grid
from ._roles import ROLES, assign_keys
from ._score_columns import assign_scores
from ._table import ScoreTable


def read_scores(
    path: Any,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    models_in: str | None = None,
    columns: Sequence[str] | Mapping[str, str] | None = None,
) -> ScoreTable:
    """Read the scores of several models on several data sets from a file or a frame.

    A *wide* table has a row for each data set and a column for each model. A *long*
    table has columns such as ``dataset``, ``model`` and ``score``. Either may have a
    row for each seed or fold; these runs are averaged and kept, and a model with a
    failed run gets no score on that data set. Each column is given a role from its
    title and its contents, and the table's ``notes`` say what was assumed. If the table
    is ambiguous, the error message names the option to use. See :ref:`read_scores`.

    Parameters
    ----------
    path : str, path-like, or pandas or polars DataFrame
        A data frame, or a CSV, TSV, Markdown, xlsx (needs openpyxl) or Weka results
        file of at most 50 MB and 2,000,000 cells. Cells such as ``36.98 ± 0.08``,
        ``36,98 +/- 0,08`` and ``36.98%`` all read as 36.98. Empty cells, dashes and
        ``n/a`` are missing.
    sheet : str, default=None
        The sheet of a workbook in which several hold numbers.
    decimal : {".", ","}, default=None
        The decimal mark, where the numbers leave it open, as ``1,234`` does.
    models_in : {"columns", "rows"}, default=None
        Where a wide table has its models. By default they are in the columns.
    columns : tuple of three str, or dict of str to str, default=None
        The titles of the data set, the model and the score in a long table. Or the
        roles of some columns by title, the others being found as usual:

        - ``"dataset"``, ``"model"``: names. Those of several columns are joined.
        - ``"score"``: the scores of a long table, or a model of a wide one.
        - ``"spread"``: what follows the "±" of a score.
        - ``"run"``: a seed or a repetition, to average over.
        - ``"fold"``: a run that is a fold of cross-validation.
        - ``"setting"``: a parameter, each value of which makes a model of its own.
        - ``"ignored"``.

    Returns
    -------
    ScoreTable
        The scores, with the spreads and the runs if there are any.

    Raises
    ------
    ValueError
        If the table is ambiguous, repeats a name or has a score that is not a number.
        The message gives the row and the column, counted from 1.

    See Also
    --------
    rank_models : Rank the models of a table.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn_evalkit import read_scores
    >>> text = "Errors\\n;SVM;Tree\\niris;4,0 ± 1,2;5,3 ± 2,0\\nwine;1,7 ± 0,9;n/a\\n"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "errors.csv")
    ...     _ = path.write_text(text, encoding="cp1252")
    ...     table = read_scores(path)
    >>> table.models
    ('SVM', 'Tree')
    >>> table.values
    array([[4. , 5.3],
           [1.7, nan]])
    """
    if not (is_frame(path) or isinstance(path, str | os.PathLike)):
        raise TypeError(
            f"path must be a file name or a data frame, got {type(path).__name__}. An "
            "array can go straight to rank_models. For a Series, pass its "
            "reset_index()."
        )
    check_option("decimal", decimal, [None, ".", ","])
    check_option("models_in", models_in, [None, "columns", "rows"])
    given = _given_roles(columns)
    if "model" in given.values() and models_in is not None:
        raise ValueError("Pass columns for a long table or models_in for a wide one.")

    def read(grid: Grid) -> ScoreTable:
        roles = assign_keys(grid, given, models_in)
        assign_scores(roles)
        table = assemble(roles, decimal)
        warn_of(table.notes)
        return table

    if is_frame(path):
        if sheet is not None:
            raise ValueError(f"sheet={sheet!r} was given, but this is a data frame.")
        return read(frame_grid(path))
    try:
        return read(find_grid(read_rows(path, sheet)))
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error.__cause__


def _given_roles(columns: Any) -> Mapping[str, str]:
    if columns is None:
        return {}
    if isinstance(columns, Mapping):
        for title, role in columns.items():
            check_option(f"columns[{title!r}]", role, ROLES)
        return columns
    if isinstance(columns, str) or len(columns) != 3 or len(set(columns)) != 3:
        raise ValueError(
            "columns must name the data set, the model and the score, or be a dict "
            f"such as {{'seed': 'run'}}, got {columns!r}."
        )
    return dict(zip(columns, ROLES, strict=False))


def as_score_table(table: Any) -> ScoreTable:
    """Take a ScoreTable, a pandas or polars frame, or an array."""
    if isinstance(table, ScoreTable):
        return table
    if isinstance(table, str | os.PathLike | dict):
        raise TypeError(
            f"table must be a ScoreTable, a data frame or an array, got {table!r:.60}. "
            "Read a file with read_scores(path)."
        )
    return read_scores(table) if is_frame(table) else ScoreTable(values=table)
