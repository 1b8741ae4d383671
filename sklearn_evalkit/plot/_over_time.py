"""A loss, or the difference of two, over time."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._optional import import_optional
from .._utils._result import format_level
from ..stats._time_series import Timeline
from ._base import get_axes, ink_color, literal, series_color


class OverTimeDisplay:
    """A value at each time, its mean in each block of time, and the overall interval.

    Blocks that climb or fall, or one that stands apart, show a process that is not
    stable. Build it with ``result.plot_over_time()``.

    Parameters
    ----------
    times : array-like of shape (n_times,)
        The distinct times, in order: numbers or dates.
    values : array-like of shape (n_times,)
        The mean loss, or difference, of each time's rows.
    block_starts : array-like of shape (n_blocks,)
        The position in `times` at which each block begins.
    weights : array-like of shape (n_times,), default=None
        Each time's weight in its block's mean.
    confidence_interval : (low, high), default=None
        The interval of the overall mean.
    reference : float, default=None
        Where to draw a line, such as 0 for a difference.
    value_label : str, default="Loss"
        The label of the vertical axis.
    interval_label : str, default="Confidence interval"
        The interval's entry in the legend.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import OverTimeDisplay
    >>> display = OverTimeDisplay(
    ...     times=range(2019, 2025), values=[3, 1, 2, 4, 2, 5], block_starts=[0, 2, 4]
    ... ).plot()
    """

    def __init__(
        self,
        *,
        times: ArrayLike,
        values: ArrayLike,
        block_starts: ArrayLike,
        weights: ArrayLike | None = None,
        confidence_interval: tuple[float, float] | None = None,
        reference: float | None = None,
        value_label: str = "Loss",
        interval_label: str = "Confidence interval",
    ) -> None:
        self.times = np.asarray(times)
        if hasattr(self.times.flat[0], "to_timestamp"):  # pandas' periods
            self.times = np.array([time.to_timestamp() for time in self.times])
        self.values = np.asarray(values, dtype=float)
        if self.values.ndim != 1 or self.times.shape != self.values.shape:
            raise ValueError(
                "times and values must each hold one entry for each time, got shapes "
                f"{self.times.shape} and {self.values.shape}."
            )
        self.block_starts = np.asarray(block_starts, dtype=np.intp)
        self.weights = np.asarray(
            np.ones(len(self.values)) if weights is None else weights, dtype=float
        )
        self.confidence_interval = confidence_interval
        self.reference = reference
        self.value_label = value_label
        self.interval_label = interval_label

    def plot(self, ax: Any = None) -> Self:
        """Draw the series and its blocks.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        OverTimeDisplay
            This display.
        """
        ax, ink, starts = get_axes(ax, figsize=(8, 4)), ink_color(), self.block_starts
        style = {"color": series_color(0), "lw": 0.7, "alpha": 0.6}
        ax.plot(self.times, self.values, label="Each time", **style)
        means = np.add.reduceat(self.weights * self.values, starts)
        means /= np.add.reduceat(self.weights, starts)
        ax.step(
            self.times[[*starts, -1]],
            [*means, means[-1]],
            where="post",
            color=series_color(1),
            lw=2,
            label="Mean of each block",
        )
        if self.reference is not None:
            ax.axhline(self.reference, color=ink, lw=0.8, ls="--")
        if self.confidence_interval is not None:
            limits, label = ax.get_ylim(), literal(self.interval_label)
            ends = np.clip(self.confidence_interval, *limits)
            ax.axhspan(*ends, color=ink, alpha=0.15, lw=0, label=label)
            ax.set_ylim(limits)
        dates = import_optional("matplotlib.dates", "Plotting")
        if isinstance(locator := ax.xaxis.get_major_locator(), dates.DateLocator):
            ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
        ax.set(xlabel="Time", ylabel=literal(self.value_label))
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self


def over_time_display(
    timeline: Timeline | None, interval: Any, level: float, **options: Any
) -> OverTimeDisplay:
    """The display of a result's series, or a refusal if it has none."""
    if timeline is None:
        raise ValueError(
            "This result has no series over time. That needs cv=ForwardCV() or other "
            "splits that go forward in time, and the default interval."
        )
    return OverTimeDisplay(
        **timeline._asdict(),
        confidence_interval=interval,
        interval_label=f"{format_level(level)} CI of the mean",
        **options,
    )
