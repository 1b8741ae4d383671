"""Observed against predicted: the calibration curve."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import get_axes, ink_color, legend_entry, series_color

_HISTOGRAM_HEIGHT = 0.07
_MOST_CURVES, _N_NAMED = 7, 4


class CalibrationCurveDisplay:
    """A smooth calibration curve with its band, the diagonal, and the predictions.

    Of more than 7 curves, the 4 farthest from the diagonal are named, and the others
    are drawn in grey without their bands.

    Parameters
    ----------
    predicted : array-like of shape (n_points,)
        The predictions at which the curve is read.
    observed : array-like of shape (n_points,) or (n_curves, n_points)
        The mean outcome at each. With several curves, `predicted` has this shape too.
    band : array-like of shape (n_points, 2) or (n_curves, n_points, 2), default=None
        The pointwise confidence interval of `observed`.
    bin_edges : array-like of shape (n_bins + 1,), default=None
        The bins of the histogram of predictions, drawn under the curve.
    counts : array-like of shape (n_bins,) or (2, n_bins), default=None
        The rows in each bin; or the rows with the event, drawn upwards, and the rest.
        Each side is scaled to its own tallest bar.
    labels : list of str, default=None
        Each curve's text in the legend.
    risks : bool, default=True
        Whether the predictions are risks, and not the values of a regression.
    distances : array-like of shape (n_curves,), default=None
        How far each curve is from the diagonal, such as its ICI. By default, the mean
        distance over the curve's points.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import CalibrationCurveDisplay
    >>> display = CalibrationCurveDisplay(
    ...     predicted=[0.1, 0.3, 0.6], observed=[0.15, 0.3, 0.5]
    ... ).plot()
    >>> display.ax_.get_xlabel()
    'Predicted risk'
    """

    def __init__(
        self,
        *,
        predicted: ArrayLike,
        observed: ArrayLike,
        band: ArrayLike | None = None,
        bin_edges: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        labels: list[str] | None = None,
        risks: bool = True,
        distances: ArrayLike | None = None,
    ) -> None:
        self.predicted = np.atleast_2d(np.asarray(predicted, dtype=float))
        self.observed = np.atleast_2d(np.asarray(observed, dtype=float))
        self.distances, shape = distances, self.predicted.shape
        if self.observed.shape != shape:
            raise ValueError(
                "predicted and observed must have one shape, got "
                f"{shape} and {self.observed.shape}."
            )
        if (bin_edges is None) != (counts is None):
            raise ValueError("The histogram needs both bin_edges and counts.")
        shape = (*shape, 2)
        self.band = np.full(shape, np.nan) if band is None else np.reshape(band, shape)
        self.bin_edges = None if bin_edges is None else np.asarray(bin_edges)
        self.counts = None if counts is None else np.atleast_2d(counts)
        self.labels = labels or ["Smooth curve"] * shape[0]
        self.risks = risks

    def plot(self, ax: Any = None) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        CalibrationCurveDisplay
            This display.
        """
        ax = get_axes(ax, figsize=(5.2, 5.6))
        drawn = [self.predicted, self.observed, self.bin_edges]
        values = np.concatenate([np.ravel(v) for v in drawn if v is not None])
        values = values[np.isfinite(values)]  # risks of only 0 and 1 give no curve
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        if self.risks:
            low, high = 0, min(1.05 * high, 1)
        ax.plot([low, high], [low, high], ":", color=ink_color(), lw=1, label="Ideal")
        for place, index in enumerate(self._draw_unnamed(ax)):
            x, color = self.predicted[index], series_color(place)
            ax.fill_between(x, *self.band[index].T, color=color, alpha=0.2, lw=0)
            # A constant prediction has a point, not a line.
            marker = "o" if np.ptp(x) == 0 else None
            ax.plot(
                x,
                self.observed[index],
                color=color,
                marker=marker,
                label=legend_entry(self.labels[index]),
            )
        span = high - low or 1.0
        bottom = self._draw_histogram(ax, low, _HISTOGRAM_HEIGHT * span)
        ax.set(
            xlim=(low - 0.02 * span, high + 0.02 * span),
            ylim=(bottom - 0.02 * span, high + 0.02 * span),
            xlabel="Predicted risk" if self.risks else "Predicted value",
            ylabel="Observed share of events" if self.risks else "Observed mean",
            aspect="equal",
        )
        if self.risks:
            ax.set_yticks([tick for tick in ax.get_yticks() if -1e-9 < tick <= high])
        ax.legend(loc="upper left" if len(self.labels) <= _MOST_CURVES else "best")
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _draw_unnamed(self, ax: Any) -> list[int]:
        """Draw the curves that are too many to name, and return the others."""
        if len(self.labels) <= _MOST_CURVES:
            return list(range(len(self.labels)))
        distances = np.abs(self.observed - self.predicted).mean(axis=1)
        if self.distances is not None:
            distances = np.asarray(self.distances, dtype=float)
        named, rest = np.split(np.argsort(-distances, kind="stable"), [_N_NAMED])
        style = {"color": series_color(6), "lw": 0.6, "alpha": 0.5}
        lines = ax.plot(self.predicted[rest].T, self.observed[rest].T, **style)
        lines[0].set_label(f"{len(rest)} others, nearer to the ideal")
        return named.tolist()

    def _draw_histogram(self, ax: Any, top: float, height: float) -> float:
        """Draw the counts under `top`, and return how far down they reach."""
        if self.counts is None:
            return top
        base = top - 1.2 * height
        tallest = self.counts.max(axis=1, keepdims=True)
        heights = height * self.counts / np.where(tallest > 0, tallest, 1)
        names = ["Rows"] if len(heights) == 1 else ["Events", "Non-events"]
        styles = [(1, series_color(1)), (-1, series_color(6))][-len(names) :]
        for name, (sign, color), bars in zip(names, styles, heights, strict=True):
            ends = base + (sign if len(names) > 1 else 1) * bars
            ax.stairs(
                ends, self.bin_edges, baseline=base, fill=True, color=color, label=name
            )
        return base - height * (len(names) - 1)
