"""How far each row's prediction moves between bootstrap models."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._validation import check_option
from ._base import get_axes, ink_color, series_color

_MAX_VECTOR_ROWS = 2_000


class InstabilityDisplay:
    """Each row's instability, against its prediction by the model of all the rows.

    Parameters
    ----------
    predictions : array-like of shape (n_samples,)
        The predictions of the model fitted on all the rows.
    intervals : array-like of shape (n_samples, 2)
        The central range of the bootstrap models' predictions.
    mapes : array-like of shape (n_samples,)
        Their mean absolute distance from `predictions`.
    classification_index : array-like of shape (n_samples,), default=None
        The share of them on the other side of `threshold`.
    threshold : float, default=None
        The risk at which one acts; None for a regression.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import InstabilityDisplay
    >>> display = InstabilityDisplay(
    ...     predictions=[0.1, 0.4],
    ...     intervals=[(0.05, 0.2), (0.2, 0.6)],
    ...     mapes=[0.03, 0.08],
    ...     threshold=0.3,
    ... ).plot(kind="mape")
    >>> display.ax_.get_ylabel()
    'Mean absolute change'
    """

    def __init__(
        self,
        *,
        predictions: ArrayLike,
        intervals: ArrayLike,
        mapes: ArrayLike,
        classification_index: ArrayLike | None = None,
        threshold: float | None = None,
    ) -> None:
        self.predictions = np.asarray(predictions, dtype=float)
        self.intervals = np.asarray(intervals, dtype=float)
        self.mapes = np.asarray(mapes, dtype=float)
        self.classification_index = classification_index
        self.threshold = threshold
        n = len(self.predictions)
        if (shapes := [self.intervals.shape, self.mapes.shape]) != [(n, 2), (n,)]:
            raise ValueError(
                f"For {n} predictions, intervals and mapes must have shapes ({n}, 2) "
                f"and ({n},), got {shapes}."
            )

    def plot(self, ax: Any = None, *, kind: str = "intervals") -> Self:
        """Draw one view of the instability.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.
        kind : {"intervals", "mape", "classification"}, default="intervals"
            What to show of each row.

        Returns
        -------
        InstabilityDisplay
            This display.
        """
        noun = "prediction" if self.threshold is None else "risk"
        points: dict[str, tuple[Any, str]] = {
            "mape": (self.mapes, "Mean absolute change")
        }
        if self.classification_index is not None:
            label = "Share of models that decide otherwise"
            points["classification"] = self.classification_index, label
        check_option("kind", kind, ["intervals", *points])
        ax, x = get_axes(ax, figsize=(5.5, 5)), self.predictions
        style = {"color": series_color(0), "rasterized": len(x) > _MAX_VECTOR_ROWS}
        alpha = float(np.clip(150 / len(x), 0.05, 0.8))
        if kind == "intervals":
            ax.vlines(x, *self.intervals.T, alpha=alpha, lw=1, **style)
            ends = [x.min(), x.max()]
            ax.plot(ends, ends, color=ink_color(), lw=1, label="No change")
            label = f"Range of the bootstrap models' {noun}s"
        else:
            values, label = points[kind]
            ax.scatter(x, values, s=10, alpha=min(2 * alpha, 1), lw=0, **style)
        if self.threshold is not None and x.min() <= self.threshold <= x.max():
            mark = {"color": series_color(1), "ls": "--", "lw": 1}
            ax.axvline(self.threshold, label="Threshold", **mark)
            if kind == "intervals":
                ax.axhline(self.threshold, **mark)
        if ax.get_legend_handles_labels()[0]:
            ax.legend(loc="upper left")
        ax.set(
            xlabel=f"{noun.capitalize()} from the model of all the rows", ylabel=label
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self
