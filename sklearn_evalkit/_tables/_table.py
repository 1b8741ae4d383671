"""The scores of several models on several data sets."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._utils._files import atomic_write
from .._utils._optional import import_optional
from .._utils._result import Result, format_count
from .._utils._validation import check_fraction, check_option
from ._export import PaperTable, write_csv


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoreTable(Result):
    """One score for each data set and model.

    :func:`read_scores` and :class:`Benchmark` make one; build it yourself to give
    names to an array.

    Parameters
    ----------
    values : array-like of shape (n_datasets, n_models)
        The scores, with NaN where missing.
    models : sequence of str, default=()
        The names of the columns; by default their numbers from 0.
    datasets : sequence of str, default=()
        The names of the rows; by default their numbers from 0.
    spreads : array-like of shape (n_datasets, n_models), default=None
        What follows "±" in each cell. It is shown, and never used in a test.
    runs : array-like of shape (n_datasets, n_models, n_runs), default=None
        The scores that `values` averages, such as those of seeds or folds, padded
        with NaN. Models that share a run have it in the same place.
    test_size : float or array-like of shape (n_datasets,), default=None
        If the runs are splits that all models share, the fraction of a data set that
        each one tests on: 1/k for k folds. The hierarchical test needs it.
    notes : tuple of str, default=()
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import ScoreTable
    >>> table = ScoreTable(
    ...     values=[[0.96, 0.94], [0.98, 0.89]],
    ...     models=["log_reg", "tree"],
    ...     datasets=["iris", "wine"],
    ... )
    >>> print(table.to_markdown(greater_is_better=True))
    | Data set |  log\\_reg |  tree |
    | -------- | --------: | ----: |
    | iris     | **0.960** | 0.940 |
    | wine     | **0.980** | 0.890 |
    """

    values: np.ndarray
    models: Sequence[str] = ()
    datasets: Sequence[str] = ()
    spreads: np.ndarray | None = None
    runs: np.ndarray | None = None
    test_size: Any = None

    def __post_init__(self) -> None:
        values = _as_numbers("values", self.values)
        spreads = None if self.spreads is None else _as_numbers("spreads", self.spreads)
        if spreads is not None and spreads.shape != values.shape:
            raise ValueError(
                f"spreads has shape {spreads.shape}, but values has {values.shape}."
            )
        vars(self).update(
            values=values,
            spreads=spreads,
            runs=None if self.runs is None else _check_runs(self.runs, values.shape),
            test_size=_check_test_size(self.test_size, self.runs, len(values)),
            datasets=_check_names("datasets", self.datasets, values.shape[0]),
            models=_check_names("models", self.models, values.shape[1]),
        )
        super().__post_init__()

    def to_frame(self) -> Any:
        """Return the scores in wide form. Needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each data set and a column for each model.
        """
        pandas = import_optional("pandas", "to_frame()")
        index = pandas.Index(self.datasets, name="dataset")
        return pandas.DataFrame(self.values.copy(), index, list(self.models))

    def to_csv(self, path: str | os.PathLike | None = None) -> str | None:
        """Write all digits as CSV, which :func:`read_scores` reads back.

        The scores and their spreads are written, and not the single runs.

        A name that a spreadsheet would run, such as ``=A1``, or that reads as a closing
        row, such as ``Mean``, gets a leading apostrophe, which `read_scores` removes.

        Parameters
        ----------
        path : str or path-like, default=None
            The file to write, in UTF-8 with the byte-order mark that Excel needs.

        Returns
        -------
        str or None
            The text, if no path is given.
        """
        if path is None:
            return write_csv(self)
        with atomic_write(Path(path)) as file:
            file.write(write_csv(self).encode("utf-8-sig"))
        return None

    def to_latex(
        self, *, greater_is_better: bool | None = None, digits: int | None = None
    ) -> str:
        """Return a LaTeX ``tabular``, which needs the booktabs package.

        Parameters
        ----------
        greater_is_better : bool, default=None
            If given, the best score on each data set is set in bold.
        digits : int, default=None
            The number of decimals; by default it suits the size of the scores.

        Returns
        -------
        str
        """
        return self._paper_table(greater_is_better, digits).latex()

    def to_markdown(
        self, *, greater_is_better: bool | None = None, digits: int | None = None
    ) -> str:
        """Return a Markdown table, which :func:`read_scores` reads back.

        Parameters
        ----------
        greater_is_better : bool, default=None
            If given, the best score on each data set is set in bold.
        digits : int, default=None
            The number of decimals; by default it suits the size of the scores.

        Returns
        -------
        str
        """
        return self._paper_table(greater_is_better, digits).markdown()

    def _paper_table(self, direction: bool | None, digits: int | None) -> PaperTable:
        check_option("greater_is_better", direction, [None, True, False])
        return PaperTable(self, digits, direction)

    def _title(self) -> str:
        models = format_count(len(self.models), "model")
        return f"Scores of {models} on {format_count(len(self.datasets), 'data set')}"

    def _table(self) -> list[list[str]]:
        return PaperTable(self).plain()


def _as_numbers(name: str, values: Any) -> np.ndarray:
    try:
        numbers: np.ndarray = np.ma.asarray(values, dtype=float).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a table of numbers: {error}.") from None
    if numbers.ndim != 2 or not numbers.size:
        raise ValueError(
            f"{name} needs a row for each data set and a column for each model, got "
            f"shape {numbers.shape}."
        )
    if np.isinf(numbers).any():
        row, column = np.argwhere(np.isinf(numbers))[0]
        raise ValueError(f"{name}[{row}, {column}] is infinite. Use NaN if missing.")
    return np.asarray(numbers)


def _check_runs(runs: Any, shape: tuple[int, ...]) -> np.ndarray:
    needed = f"runs needs the shape ({shape[0]}, {shape[1]}, n_runs)"
    try:
        numbers = np.asarray(runs, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{needed}, padded with NaN where runs are fewer.") from None
    if numbers.shape[:-1] != shape or not numbers.size:
        raise ValueError(f"{needed}, got {numbers.shape}.")
    if np.isinf(numbers).any():
        raise ValueError("runs holds an infinite score. Use NaN if missing.")
    return numbers


def _check_test_size(test_size: Any, runs: Any, n_datasets: int) -> np.ndarray | None:
    if test_size is None:
        return None
    if runs is None:
        raise ValueError("test_size describes the runs, so pass runs too.")
    sizes = np.array([check_fraction("test_size", s) for s in np.ravel(test_size)])
    if len(sizes) not in (1, n_datasets):
        raise ValueError(
            f"test_size needs one fraction, or {n_datasets}, got {len(sizes)}."
        )
    return np.broadcast_to(sizes, n_datasets)


def _check_names(name: str, given: Sequence[Any], size: int) -> tuple[str, ...]:
    names = tuple(map(str, given if len(given) else range(size)))
    if isinstance(given, str) or len(names) != size:
        raise ValueError(f"{name} needs {format_count(size, 'name')}, got {given!r}.")
    repeated, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{name} holds {repeated!r} {count} times. Names must differ.")
    return names
