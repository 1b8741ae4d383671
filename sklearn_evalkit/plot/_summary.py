"""Several models on several metrics, each estimate with its interval."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import ink_color, series_color
from ._forest import draw_interval
from ._layout import get_panels, name_rows, wrapped

_MOST_PANELS, _MOST_COLORS = 8, 7


class SummaryDisplay:
    """One panel for each metric, with one line for each model.

    The intervals are each model's own. Two that overlap can still differ in a paired
    test. More than 8 metrics, such as one for each class, become the lines of one panel
    for each model, unless `ax` has one for each metric.

    Parameters
    ----------
    models : sequence of str
        The models' names.
    metrics : sequence of str
        The label of each panel.
    estimates : array-like of shape (n_models, n_metrics)
        The estimates. NaN is left out.
    confidence_intervals : array-like of shape (n_models, n_metrics, 2)
        Their intervals; NaN where there is none.
    baseline : array-like of shape (n_metrics,), default=None
        The scores of a model that ignores the features, to mark in each panel.
    caption : str, default=""
        What the intervals are.

    Attributes
    ----------
    ax_ : ndarray of matplotlib.axes.Axes, of shape (n_panels,)
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import SummaryDisplay
    >>> display = SummaryDisplay(
    ...     models=["tree", "forest"],
    ...     metrics=["error"],
    ...     estimates=[[0.12], [0.07]],
    ...     confidence_intervals=[[(0.09, 0.16)], [(0.05, 0.10)]],
    ... ).plot()
    >>> display.ax_[0].get_xlabel()
    'error'
    """

    def __init__(
        self,
        *,
        models: Sequence[str],
        metrics: Sequence[str],
        estimates: ArrayLike,
        confidence_intervals: ArrayLike,
        baseline: ArrayLike | None = None,
        caption: str = "",
    ) -> None:
        self.models, self.metrics, self.caption = list(models), list(metrics), caption
        self.estimates = np.asarray(estimates, dtype=float)
        self.confidence_intervals = np.asarray(confidence_intervals, dtype=float)
        shape = len(self.models), len(self.metrics)
        self.baseline = np.full(shape[1], np.nan if baseline is None else baseline)
        shapes = [self.estimates.shape, self.confidence_intervals.shape]
        if shapes != [shape, (*shape, 2)]:
            raise ValueError(
                f"For {shape[0]} models and {shape[1]} metrics, estimates and "
                f"confidence_intervals must have shapes {shape} and {(*shape, 2)}, got "
                f"{shapes}."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the estimates.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each metric; a new figure by default.

        Returns
        -------
        SummaryDisplay
            This display.
        """
        lines, titles = self.models, self.metrics
        estimates, intervals = self.estimates, self.confidence_intervals
        is_turned = len(titles) > _MOST_PANELS and np.size(ax) != len(titles)
        if is_turned:
            lines, titles = [name.partition("\n")[0] for name in titles], lines
            estimates, intervals = estimates.T, intervals.swapaxes(0, 1)
        n_lines, n_panels = estimates.shape
        size = 2.4 + 2 / n_panels, 1.4 + min(0.35 * n_lines, 3 + 0.15 * n_lines)
        axes = get_panels(ax, n_panels, size, n_panels, sharey=True)
        for index, panel in enumerate(axes):
            centres, ends = estimates[:, index], intervals[:, index]
            span = np.append(centres, ends)
            for line in np.flatnonzero(np.isfinite(centres)).tolist():
                color = series_color(line if n_lines <= _MOST_COLORS else 0)
                draw_interval(panel, line, centres[line], ends[line], span, color=color)
            if not is_turned and np.isfinite(self.baseline[index]):
                _mark_baseline(panel, self.baseline[index])
            panel.set(xlabel=wrapped(titles[index], 24), ylim=(n_lines - 0.5, -0.5))
            panel.locator_params(axis="x", nbins=4)
            panel.tick_params(labelleft=index == 0)
            panel.set_yticks(range(n_lines))
            if n_lines > _MOST_COLORS:
                panel.grid(alpha=0.3)
        name_rows(axes[0], lines, own_figure=ax is None)
        self.ax_, self.figure_ = axes, axes[0].figure
        if ax is None and self.caption:
            width = int(12 * self.figure_.get_figwidth())
            self.figure_.supxlabel(wrapped(self.caption, width), size="small")
        return self


def _mark_baseline(ax: Any, value: float) -> None:
    """A far baseline is only named, since its line would squash the intervals."""
    low, high = ax.get_xlim()
    if low - (high - low) <= value <= high + (high - low):
        ax.axvline(value, color=ink_color(), lw=1, ls="--")
    ax.set_title(f"baseline {value:.3g}", size="small")
