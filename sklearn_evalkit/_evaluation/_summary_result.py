"""The table of every model on every metric, and its exports."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._notes import warnings_in
from .._utils._markup import escape_latex, escape_markdown
from .._utils._result import Result, format_count, format_level
from .._utils._validation import check_count
from ..plot._summary import SummaryDisplay

_MAX_DIGITS = 15
# More metrics than this, as with one for each class, go down the page and not across.
_MOST_COLUMNS = 8


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SummaryResult(Result):
    """The estimates of several models on several metrics.

    Each interval is one model's own. To tell two models apart, use
    :meth:`Evaluation.compare`, which pairs their predictions.

    Attributes
    ----------
    models : tuple of str
        The models' names.
    metrics : tuple of str
        The metrics' names.
    estimates : ndarray of shape (n_models, n_metrics)
        In each metric's units. NaN where a model has none, which `notes` explains.
    confidence_intervals : ndarray of shape (n_models, n_metrics, 2)
        Their intervals; NaN where there is no sound one.
    baseline : ndarray of shape (n_metrics,)
        The scores of predicting the training rows' most frequent class, class shares,
        mean or quantiles. Given predictions take those of all their rows, as does
        leave-one-out of classes. NaN where that has no score.
    fit_times : ndarray of shape (n_models,)
        The mean seconds of one fit; NaN where no fit was timed.
    greater_is_better : tuple of bool or None
        Each metric's direction; None for one that is best at a target.
    confidence_level : float
        The level of the intervals.
    method : str
        The name of the method of estimation.
    description : str
        The method and its splits, in words.
    about : str
        Whether the numbers are about fitted models, or about their algorithms.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import Evaluation
    >>> y = [0, 0, 0, 1, 1, 1, 1, 0]
    >>> runs = Evaluation.from_predictions(y, {"rule": [0, 0, 1, 1, 1, 1, 0, 0]})
    >>> runs.summary(["error", "sensitivity"]).estimates
    array([[0.25, 0.75]])
    """

    models: tuple[str, ...]
    metrics: tuple[str, ...]
    estimates: np.ndarray
    confidence_intervals: np.ndarray
    baseline: np.ndarray
    fit_times: np.ndarray
    greater_is_better: tuple[bool | None, ...]
    confidence_level: float
    method: str
    description: str
    about: str
    _labels: tuple[str, ...] = ()
    _context: tuple[tuple[str, str], ...] = ()
    _conditions: tuple[str, ...] = ()

    def plot(self, ax: Any = None) -> SummaryDisplay:
        """Draw the estimates and their intervals, in one panel for each metric.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each metric; a new figure by default.

        Returns
        -------
        SummaryDisplay
        """
        return SummaryDisplay(
            baseline=self.baseline,
            models=self.models,
            metrics=[label.replace(" (", "\n(") for label in self._labels],
            estimates=self.estimates,
            confidence_intervals=self.confidence_intervals,
            caption=self._legend(),
        ).plot(ax)

    def to_latex(self, *, digits: int | None = None) -> str:
        """Return the table as LaTeX, for the booktabs package.

        Parameters
        ----------
        digits : int, default=None
            The decimals shown. By default each metric's suit its size.

        Returns
        -------
        str
        """
        rows = self._turned(self._rows(digits, escape_latex, minus="$-$"))
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        lines = [rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}", r"\toprule"]
        lines += [header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
        legend = escape_latex(" ".join([self._legend(), *warnings_in(self.notes)]))
        return "\n".join([*lines, rf"\par\smallskip{{\footnotesize {legend}\par}}", ""])

    def to_markdown(self, *, digits: int | None = None) -> str:
        """Return the table as Markdown.

        Parameters
        ----------
        digits : int, default=None
            The decimals shown. By default each metric's suit its size.

        Returns
        -------
        str
        """
        rows = self._turned(self._rows(digits, escape_markdown))
        widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
        legend = escape_markdown(" ".join([self._legend(), *warnings_in(self.notes)]))
        return "\n".join([*lines, "", legend, ""])

    def _legend(self) -> str:
        level = format_level(self.confidence_level)
        legend = f"{level} intervals for {self.about}; {self.description}."
        return " ".join([legend, *self._conditions])

    def _turned(self, rows: list[list[str]]) -> list[list[str]]:
        """The table with a line for each metric, if there are too many for columns."""
        if len(self.metrics) <= max(_MOST_COLUMNS, len(self.models)):
            return rows
        (_, *names), *lines = zip(*rows, strict=True)
        return [["metric", *names], *map(list, lines)]

    def _rows(
        self,
        digits: int | None,
        escape: Callable[[str], str] = str,
        minus: str = "-",
        with_baseline: bool = False,
    ) -> list[list[str]]:
        if digits is not None:
            check_count("digits", digits, minimum=0, maximum=_MAX_DIGITS)
        columns = [
            ["model", *map(escape, self.models), *["(baseline)"] * with_baseline]
        ]
        for index, metric in enumerate(self.metrics):
            values = np.column_stack(
                [self.estimates[:, index], self.confidence_intervals[:, index]]
            )
            shown = _suitable_digits(values) if digits is None else digits
            if with_baseline:
                values = np.vstack([values, [self.baseline[index], np.nan, np.nan]])
            cells = (_cell(row, shown).replace("-", minus) for row in values)
            columns.append([escape(metric), *cells])
        if np.isfinite(self.fit_times).any():
            columns.append(
                ["fit time", *map(_duration, self.fit_times), *[""] * with_baseline]
            )
        return [list(row) for row in zip(*columns, strict=True)]

    def _title(self) -> str:
        models, level = format_count(len(self.models), "model"), self.confidence_level
        return f"Evaluation of {models}, with {format_level(level)} intervals"

    def _facts(self) -> list[tuple[str, str]]:
        return [("method", self.description), ("about", self.about), *self._context]

    def _table(self) -> list[list[str]]:
        lines = self._rows(None, with_baseline=bool(np.isfinite(self.baseline).any()))
        if (turned := self._turned(lines)) is not lines:
            return turned
        # Each interval goes under its estimate, so that five metrics fit a terminal.
        table, (header, *rows) = [], lines
        for name, *cells in rows:
            parts = [cell.partition(" [") for cell in cells]
            table.append([name, *(estimate for estimate, _, _ in parts)])
            if any(ends for _, _, ends in parts):
                table.append(["", *(ends and f"[{ends}" for _, _, ends in parts)])
        return [header, *table]

    def _columns(self) -> dict[str, Any]:
        n_models, n_metrics = self.estimates.shape
        return {
            "model": [name for name in self.models for _ in self.metrics],
            "metric": list(self.metrics) * n_models,
            "estimate": self.estimates.ravel(),
            "ci_low": self.confidence_intervals[..., 0].ravel(),
            "ci_high": self.confidence_intervals[..., 1].ravel(),
            "fit_time": np.repeat(self.fit_times, n_metrics),
        }


def format_cells(
    estimates: np.ndarray,
    intervals: np.ndarray,
    undefined: str,
    sign: str = "",
    most_digits: int = 3,
) -> list[str]:
    """A table's column of estimates with their intervals, all to the same decimals."""
    values = np.column_stack([estimates, intervals])
    digits = _suitable_digits(values, most_digits)
    return [
        undefined if math.isnan(row[0]) else sign * int(row[0] > 0) + _cell(row, digits)
        for row in values
    ]


def _duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "n/a"
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def _suitable_digits(values: np.ndarray, usual: int = 3) -> int:
    """Three or four figures; more where the intervals would round away."""
    widths = values[:, 2] - values[:, 1]
    size = np.abs(values[:, 0][np.isfinite(values[:, 0])]).max(initial=0) or 1
    power = math.floor(math.log10(size))
    digits = max(min(3 - power, usual), 1 - power, 0)
    if (widths > 0).any() and math.isfinite(narrowest := widths[widths > 0].min()):
        digits = max(digits, min(-math.floor(math.log10(narrowest)), digits + 3))
    return digits


def _cell(values: np.ndarray, digits: int) -> str:
    estimate, low, high = values
    if math.isnan(estimate):
        return "n/a"
    text = f"{estimate:z.{digits}f}"
    return (
        text if math.isnan(low) else f"{text} [{low:z.{digits}f}, {high:z.{digits}f}]"
    )
