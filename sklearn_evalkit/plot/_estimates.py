"""Error estimates with their intervals, side by side."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._result import format_level, format_metric, format_number
from ._base import get_axes, ink_color, literal, series_color

_MAX_POINTS = 500
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class ErrorEstimateDisplay:
    """One line for each estimate: its value, its interval and its splits' scores.

    Build it with ``result.plot()`` or, for several results, :meth:`from_results`.

    Parameters
    ----------
    names : list of str
        The label of each line.
    estimates : array-like of shape (n_estimates,)
        The estimates.
    intervals : list of (low, high) or None, default=None
        Each estimate's interval, or None where it has none.
    split_scores : list of array-like or None, default=None
        Each estimate's scores on single splits, or None to draw none.
    metric : str, default="Score"
        The label of the axis.
    interval_name : str, default="Confidence interval"
        The intervals' entry in the legend.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import ErrorEstimateDisplay
    >>> display = ErrorEstimateDisplay(
    ...     names=["resubstitution", "cv"],
    ...     estimates=[0.05, 0.12],
    ...     intervals=[None, (0.06, 0.18)],
    ... ).plot()
    """

    def __init__(
        self,
        *,
        names: Sequence[str],
        estimates: ArrayLike,
        intervals: Sequence[tuple[float, float] | None] | None = None,
        split_scores: Sequence[ArrayLike | None] | None = None,
        metric: str = "Score",
        interval_name: str = "Confidence interval",
    ) -> None:
        self.names = list(names)
        self.estimates = np.asarray(estimates, dtype=float)
        nothing = [None] * len(self.names)
        self.intervals = list(nothing if intervals is None else intervals)
        self.split_scores = list(nothing if split_scores is None else split_scores)
        self.metric = metric
        self.interval_name = interval_name
        columns = self.names, self.estimates, self.intervals, self.split_scores
        lengths = [len(column) for column in columns]
        if len(set(lengths)) > 1:
            raise ValueError(
                "names, estimates, intervals and split_scores need one entry for each "
                f"estimate, got lengths {lengths}."
            )

    @classmethod
    def from_results(
        cls, results: Mapping[str, Any] | Sequence[Any], *, ax: Any = None
    ) -> Self:
        """Draw several results of :class:`~sklearn_evalkit.ErrorEstimator`.

        Parameters
        ----------
        results : list or dict of ErrorEstimateResult
            Results for one metric, or the fitted estimators that hold them. A dict's
            keys label the lines; in a list, the methods do.
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ErrorEstimateDisplay
            The drawn display.
        """
        given = results.values() if isinstance(results, Mapping) else results
        unwrapped: list[Any] = [getattr(item, "result_", item) for item in given]
        if not all(hasattr(result, "estimate") for result in unwrapped):
            raise TypeError("results must hold results, or ErrorEstimators after fit.")
        metrics = {
            format_metric(r.metric, r.greater_is_better, r.pos_label, r.target)
            for r in unwrapped
        }
        if len(metrics) != 1:
            raise ValueError(
                f"One axis shows one metric, but the results have {sorted(metrics)}."
            )
        levels = {r.confidence_level for r in unwrapped if r.confidence_interval}
        level = " or ".join(map(format_level, sorted(levels)))
        methods = [result.method for result in unwrapped]
        return cls(
            names=list(results) if isinstance(results, Mapping) else methods,
            estimates=[result.estimate for result in unwrapped],
            intervals=[result.confidence_interval for result in unwrapped],
            split_scores=[
                getattr(result, "_shown_scores", None) for result in unwrapped
            ],
            metric=metrics.pop(),
            interval_name=f"{level} interval",
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the estimates, the first at the top.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ErrorEstimateDisplay
            This display.
        """
        lines = np.arange(len(self.names))
        ax = get_axes(ax, figsize=(7, 1.4 + 0.45 * len(lines)))
        color, ink = series_color(0), ink_color()
        legend = {"Estimate": ax.plot(self.estimates, lines, "o", c=ink, zorder=3)[0]}
        for line, interval, scores in zip(
            lines, self.intervals, self.split_scores, strict=True
        ):
            if interval is not None:
                legend[self.interval_name] = ax.plot(
                    interval, [line, line], "|-", color=ink, markersize=9
                )[0]
            if scores is not None:
                shown = np.asarray(scores)[:_MAX_POINTS]
                # An even scatter that needs no random numbers.
                offsets = 0.6 * (np.arange(len(shown)) * _GOLDEN_RATIO % 1 - 0.5)
                legend["Single splits"] = ax.scatter(
                    shown, line + offsets, s=10, color=color, alpha=0.35, lw=0
                )
        labels = [
            f"{literal(name)}: {format_number(estimate)}"
            for name, estimate in zip(self.names, self.estimates, strict=True)
        ]
        ax.set_yticks(lines, labels)
        ax.set(xlabel=literal(self.metric), ylim=(len(lines) - 0.4, -0.6))
        ax.legend(
            legend.values(),
            legend.keys(),
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3,
            frameon=False,
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
