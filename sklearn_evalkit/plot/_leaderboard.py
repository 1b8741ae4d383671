"""Models from best to worst, each with the ranks that it may truly hold."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._optional import import_optional
from ._base import get_axes, series_color
from ._forest import draw_interval
from ._layout import name_rows, wrapped


class LeaderboardDisplay:
    """A leaderboard: each model's rank, and the interval of its true rank.

    Parameters
    ----------
    labels : sequence of str
        The models, in the order in which they are listed.
    ranks : array-like of shape (n_models,)
        The observed ranks, where 1 is best.
    rank_intervals : array-like of shape (n_models, 2)
        The best and the worst rank of each. Where they agree, the place is settled and
        its marker is filled.
    rank_label : str, default="Rank"
        The label of the horizontal axis.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import LeaderboardDisplay
    >>> display = LeaderboardDisplay(
    ...     labels=["svm", "forest", "tree"],
    ...     ranks=[1, 2, 3],
    ...     rank_intervals=[(1, 2), (1, 2), (3, 3)],
    ... ).plot()
    >>> display.ax_.get_xlabel()
    'Rank'
    """

    def __init__(
        self,
        *,
        labels: Sequence[str],
        ranks: ArrayLike,
        rank_intervals: ArrayLike,
        rank_label: str = "Rank",
    ) -> None:
        self.labels = list(labels)
        self.ranks = np.asarray(ranks, dtype=float)
        self.rank_intervals = np.asarray(rank_intervals, dtype=float)
        self.rank_label = rank_label
        n, shapes = len(self.labels), [self.ranks.shape, self.rank_intervals.shape]
        if shapes != [(n,), (n, 2)]:
            raise ValueError(
                f"For {n} labels, ranks and rank_intervals must have shapes ({n},) and "
                f"({n}, 2), got {shapes}."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the ranks.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        LeaderboardDisplay
            This display.
        """
        n, own_figure = len(self.labels), ax is None
        ax = get_axes(ax, figsize=(5.5, 1.8 + 0.3 * n))
        span, markers = np.append(self.ranks, self.rank_intervals), {}
        for line, ends in enumerate(self.rank_intervals):
            is_settled = ends[0] == ends[1]
            markers["settled" if is_settled else "not settled"] = draw_interval(
                ax,
                line,
                self.ranks[line],
                ends,
                span,
                color=series_color(0 if is_settled else 1),
                filled=is_settled,
            )
        name_rows(ax, self.labels, own_figure=own_figure)
        ticker = import_optional("matplotlib.ticker", "Plotting")
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        # The empty line at the top keeps the legend off the intervals.
        ax.set(
            xlim=(0.5, span.max() + 0.5),
            ylim=(n - 0.5, -1.7),
            xlabel=wrapped(self.rank_label, 56 if own_figure else 40),
        )
        ax.legend(markers.values(), markers, loc="upper right", ncols=2)
        self.ax_, self.figure_ = ax, ax.figure
        return self
