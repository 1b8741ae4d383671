"""A score among the scores of shuffled targets."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._result import format_count, format_number
from ._base import get_axes, literal, series_color


class ChanceDisplay:
    """A histogram of the scores that chance gives, and the real score.

    Build it with ``plot()`` on the result of :func:`~sklearn_evalkit.chance_test`.

    Parameters
    ----------
    null_scores : array-like of shape (n_permutations,)
        The scores with permuted targets.
    estimate : float
        The score with the real targets.
    pvalue : float
        The p-value, for the legend.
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
    >>> from sklearn_evalkit.plot import ChanceDisplay
    >>> display = ChanceDisplay(
    ...     null_scores=[0.48, 0.55, 0.5, 0.44], estimate=0.2, pvalue=0.2
    ... ).plot()
    """

    def __init__(
        self,
        *,
        null_scores: ArrayLike,
        estimate: float,
        pvalue: float,
        metric: str = "Score",
    ) -> None:
        self.null_scores = np.asarray(null_scores, dtype=float)
        self.estimate = estimate
        self.pvalue = pvalue
        self.metric = metric

    def plot(self, ax: Any = None) -> Self:
        """Draw the histogram and the real score.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ChanceDisplay
            This display.
        """
        ax = get_axes(ax, figsize=(6.4, 3.6))
        ax.hist(
            self.null_scores[np.isfinite(self.null_scores)],
            bins="sturges",
            color=series_color(0),
            alpha=0.7,
            label=format_count(len(self.null_scores), "permutation"),
        )
        score, pvalue = format_number(self.estimate), format_number(self.pvalue)
        label = f"Real targets: {score} (p = {pvalue})"
        ax.axvline(self.estimate, color=series_color(1), lw=2, label=label)
        ax.set(xlabel=literal(self.metric), ylabel="Permutations")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        self.ax_, self.figure_ = ax, ax.figure
        return self
