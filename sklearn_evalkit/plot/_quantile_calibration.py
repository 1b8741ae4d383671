"""The observed against the nominal coverage of predicted quantiles."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import get_axes, ink_color, legend_entry, series_color


class QuantileCalibrationDisplay:
    """The share of rows at or below each predicted quantile, against its level.

    Parameters
    ----------
    nominal : array-like of shape (n_quantiles,)
        The levels of the quantiles.
    observed : array-like of shape (n_quantiles,)
        The share of rows at or below each.
    confidence_intervals : array-like of shape (n_quantiles, 2), default=None
        The interval of each share.
    label : str, default="Observed"
        The text in the legend.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import QuantileCalibrationDisplay
    >>> display = QuantileCalibrationDisplay(
    ...     nominal=[0.1, 0.5, 0.9], observed=[0.16, 0.52, 0.85]
    ... ).plot()
    >>> display.ax_.get_xlabel()
    'Level of the predicted quantile'
    """

    def __init__(
        self,
        *,
        nominal: ArrayLike,
        observed: ArrayLike,
        confidence_intervals: ArrayLike | None = None,
        label: str = "Observed",
    ) -> None:
        self.nominal = np.asarray(nominal, dtype=float)
        self.observed = np.asarray(observed, dtype=float)
        if self.nominal.ndim != 1 or self.observed.shape != self.nominal.shape:
            raise ValueError(
                "nominal and observed need one number for each quantile, got the "
                f"shapes {self.nominal.shape} and {self.observed.shape}."
            )
        self.confidence_intervals = np.full((len(self.nominal), 2), np.nan)
        if confidence_intervals is not None:
            self.confidence_intervals[:] = confidence_intervals
        self.label = label

    def plot(self, ax: Any = None) -> Self:
        """Draw the shares with their intervals, and the diagonal.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        QuantileCalibrationDisplay
            This display.
        """
        ax, color = get_axes(ax, figsize=(5.2, 5.2)), series_color(0)
        ax.plot([0, 1], [0, 1], ":", color=ink_color(), lw=1, label="Ideal")
        ax.vlines(self.nominal, *self.confidence_intervals.T, color=color)
        label = legend_entry(self.label)
        ax.plot(self.nominal, self.observed, "o", ms=4, color=color, label=label)
        ax.set(
            xlim=(-0.02, 1.02),
            ylim=(-0.02, 1.02),
            xlabel="Level of the predicted quantile",
            ylabel="Share of rows at or below it",
            aspect="equal",
        )
        ax.legend(loc="upper left")
        self.ax_, self.figure_ = ax, ax.figure
        return self
