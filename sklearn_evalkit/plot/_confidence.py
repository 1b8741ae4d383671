"""How much probability a classifier gives to the true class."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._validation import check_count
from ._base import get_axes, literal, series_color

_LINE_STYLES = ("-", "--", ":")

_MAX_BINS = 10_000


class ConfidenceDisplay:
    """Histograms, one per class, of the probability given to the true class.

    Rows on the right are confidently right, and rows on the left confidently wrong.
    Each histogram sums to one, so a rare class shows as clearly as a common one.

    Parameters
    ----------
    y_true : array-like of int, of shape (n_rows,)
        Each row's class, as a position in `classes`.
    probabilities : array-like of shape (n_rows, n_classes)
        The predicted probabilities.
    classes : array-like of shape (n_classes,)
        The class labels.

    Attributes
    ----------
    confidence : ndarray of shape (n_rows,)
        The probability that each row's true class was given.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import ConfidenceDisplay
    >>> display = ConfidenceDisplay(
    ...     y_true=[0, 1, 1],
    ...     probabilities=[[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]],
    ...     classes=["healthy", "ill"],
    ... ).plot()
    >>> display.confidence
    array([0.9, 0.8, 0.3])
    """

    def __init__(
        self, *, y_true: ArrayLike, probabilities: ArrayLike, classes: ArrayLike
    ) -> None:
        self.y_true = np.asarray(y_true)
        self.classes = np.asarray(classes)
        probabilities = np.asarray(probabilities, dtype=float)
        shape = len(self.y_true), len(self.classes)
        if probabilities.shape != shape:
            raise ValueError(
                f"probabilities must have shape {shape}, one row per label and one "
                f"column per class, got {probabilities.shape}."
            )
        if not np.isin(self.y_true, np.arange(shape[1])).all():
            raise ValueError(
                f"y_true must hold positions in classes, from 0 to {shape[1] - 1}. "
                "numpy.unique(labels, return_inverse=True) gives both."
            )
        self.confidence = probabilities[np.arange(shape[0]), self.y_true.astype(int)]

    def plot(self, ax: Any = None, *, n_bins: int = 20) -> Self:
        """Draw the histograms.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.
        n_bins : int, default=20
            The number of bins between 0 and 1.

        Returns
        -------
        ConfidenceDisplay
            This display.
        """
        edges = np.linspace(0, 1, check_count("n_bins", n_bins, maximum=_MAX_BINS) + 1)
        ax = get_axes(ax)
        steps, labels = [], []
        for code in np.unique(self.y_true).astype(int):
            values = self.confidence[self.y_true == code].clip(0, 1)
            shares = np.histogram(values, edges)[0] / len(values)
            style = _LINE_STYLES[code % len(_LINE_STYLES)]
            steps.append(
                ax.stairs(shares, edges, color=series_color(code), lw=1.8, ls=style)
            )
            labels.append(f"{literal(self.classes[code])} (mean {values.mean():.2f})")
        ax.set(
            xlabel="Probability given to the true class",
            ylabel="Share of the class's predictions",
        )
        ax.legend(steps, labels, title="True class", ncols=1 + len(steps) // 8)
        self.ax_, self.figure_ = ax, ax.figure
        return self
