"""A metric in each centre or subgroup, and pooled over them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import get_axes, ink_color, literal, series_color
from ._layout import wrapped

_MAX_HEIGHT = 30


class SubgroupDisplay:
    """A forest plot of subgroups, with any pooled value as a diamond.

    Parameters
    ----------
    labels : sequence of str
        The subgroups.
    estimates : array-like of shape (n_levels,)
        The metric in each; NaN where it is undefined.
    confidence_intervals : array-like of shape (n_levels, 2)
        Their intervals; NaN where there is none.
    overall : float, default=nan
        The metric on all the rows, which is drawn as a dashed line.
    pooled : float, default=nan
        The pooled estimate.
    pooled_interval : (low, high), default=None
        Its confidence interval.
    prediction_interval : (low, high), default=None
        Where the value of a new subgroup is expected.
    reference : float, default=None
        A value to mark with a line, such as a slope of 1.
    metric : str, default="Score"
        The label of the horizontal axis.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import SubgroupDisplay
    >>> display = SubgroupDisplay(
    ...     labels=["north", "south"],
    ...     estimates=[0.8, 0.7],
    ...     confidence_intervals=[(0.75, 0.85), (0.6, 0.8)],
    ...     metric="AUC",
    ... ).plot()
    >>> display.ax_.get_xlabel()
    'AUC'
    """

    def __init__(
        self,
        *,
        labels: Sequence[str],
        estimates: ArrayLike,
        confidence_intervals: ArrayLike,
        overall: float = np.nan,
        pooled: float = np.nan,
        pooled_interval: tuple[float, float] | None = None,
        prediction_interval: tuple[float, float] | None = None,
        reference: float | None = None,
        metric: str = "Score",
    ) -> None:
        self.labels = list(labels)
        self.estimates = np.asarray(estimates, dtype=float)
        self.confidence_intervals = np.asarray(confidence_intervals, dtype=float)
        self.overall = overall
        self.pooled = pooled
        self.pooled_interval = pooled_interval
        self.prediction_interval = prediction_interval
        self.reference = reference
        self.metric = metric
        n = len(self.labels)
        shapes = [self.estimates.shape, self.confidence_intervals.shape]
        if shapes != [(n,), (n, 2)]:
            raise ValueError(
                f"For {n} labels, estimates and confidence_intervals must have shapes "
                f"({n},) and ({n}, 2), got {shapes}."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the intervals.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        SubgroupDisplay
            This display.
        """
        n = len(self.labels)
        ax = get_axes(ax, figsize=(7, min(1.8 + 0.3 * n, _MAX_HEIGHT)))
        if self.reference is not None:
            ax.axvline(self.reference, color=ink_color(), lw=0.8)
        if np.isfinite(self.overall):
            ax.axvline(self.overall, color=ink_color(), lw=1, ls="--", label="Overall")
            ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
        ax.hlines(range(n), *self.confidence_intervals.T, color=series_color(0), lw=2)
        ax.plot(self.estimates, range(n), "s", color=series_color(0))
        for row in np.flatnonzero(np.isnan(self.estimates)):
            place = ax.get_yaxis_transform()
            ax.text(
                0.02, row, "undefined", transform=place, va="center", style="italic"
            )

        ticks = {
            float(line): wrapped(label, 48) for line, label in enumerate(self.labels)
        }
        color, line = series_color(1), n + 0.4
        if self.pooled_interval is not None:
            ax.axvline(self.pooled, color=color, lw=0.8, ls=":")
            low, high = self.pooled_interval
            corners = line + np.array([0, 0.3, 0, -0.3])
            ax.fill([low, self.pooled, high, self.pooled], corners, color=color)
            ticks[line] = "Pooled"
        if self.prediction_interval is not None:
            ax.plot(self.prediction_interval, [line + 1] * 2, color=color, marker="|")
            ticks[line + 1] = "Prediction interval"
        self._limit(ax, line)
        ax.set_yticks(list(ticks), list(ticks.values()))
        ax.set(
            ylim=(max(ticks) + 0.7, -0.7),
            xlabel=literal(self.metric),
            ylabel="Subgroup",
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _limit(self, ax: Any, line: float) -> None:
        """A few levels give a vast pooled interval, which must not squash their own."""
        shown = np.append(self.confidence_intervals, self.estimates)
        shown = np.append(shown, np.array([self.reference, self.overall], dtype=float))
        shown = shown[np.isfinite(shown)]
        if not len(shown) or not (span := np.ptp(shown)):
            return
        drawn = ax.dataLim.intervalx
        left, right = np.clip(drawn, shown.min() - span, shown.max() + span)
        margin = 0.04 * (right - left)
        left, right = left - margin, right + margin
        ax.set_xlim(left, right)
        arrow = {"color": series_color(1), "clip_on": False}
        for row, ends in enumerate([self.pooled_interval, self.prediction_interval]):
            if ends is not None and ends[0] < left:
                ax.plot(left, line + row, "<", **arrow)
            if ends is not None and ends[1] > right:
                ax.plot(right, line + row, ">", **arrow)
