"""The posterior of a Bayesian test over many data sets, on a triangle."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._optional import import_optional
from ._base import get_axes, ink_color, series_color
from ._layout import wrap_names

# Where a is sure to win, where the two are sure to be equivalent, and where b wins.
_CORNERS = np.array([[0, 0], [0.5, math.sqrt(3) / 2], [1, 0]])


class SimplexDisplay:
    """Posterior draws of the chances that a wins, that neither does, and that b wins.

    Each point is one draw, and lies nearer to the corner of the outcome that it holds
    likelier. Lines part the regions in which each outcome is the likeliest, and each
    corner gives the posterior probability of its region.

    Parameters
    ----------
    draws : array-like of shape (n_draws, 3)
        The `draws` of :func:`~sklearn_evalkit.stats.bayesian_signed_rank_test` or
        :func:`~sklearn_evalkit.stats.bayesian_hierarchical_test`.
    models : pair of str, default=("a", "b")
        The names of the two models.
    probabilities : array-like of shape (3,), default=None
        The probability of each region; by default its share of `draws`.
    rope : float, default=None
        The half-width of the region of practical equivalence, for the top label.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    References
    ----------
    A. Benavoli, G. Corani, J. Demšar and M. Zaffalon (2017). Time for a change: a
    tutorial for comparing multiple classifiers through Bayesian analysis. Journal of
    Machine Learning Research 18(77), 1-36.

    Examples
    --------
    >>> from sklearn_evalkit import stats
    >>> from sklearn_evalkit.plot import SimplexDisplay
    >>> test = stats.bayesian_signed_rank_test([0.02, 0, 0.03, -0.01, 0.01], rope=0.01)
    >>> display = SimplexDisplay(draws=test.draws, models=["forest", "SVM"]).plot()
    """

    def __init__(
        self,
        *,
        draws: ArrayLike,
        models: Sequence[str] = ("a", "b"),
        probabilities: ArrayLike | None = None,
        rope: float | None = None,
    ) -> None:
        self.draws = np.asarray(draws, dtype=float)
        if self.draws.shape[1:] != (3,) or not _are_shares(self.draws):
            raise ValueError("draws needs rows of three chances that add up to 1.")
        if probabilities is None:
            wins = np.bincount(self.draws.argmax(axis=1), minlength=3)
            probabilities = wins / len(self.draws)
        self.probabilities = np.asarray(probabilities, dtype=float)
        if self.probabilities.shape != (3,) or not _are_shares(self.probabilities):
            raise ValueError("probabilities must be three numbers that add up to 1.")
        if isinstance(models, str) or len(models) != 2:
            raise ValueError(f"models must hold two names, got {models!r}.")
        self.models = tuple(models)
        self.rope = rope

    def plot(self, ax: Any = None) -> Self:
        """Draw the triangle.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        SimplexDisplay
            This display.
        """
        font = import_optional("matplotlib", "Plotting").rcParams["font.size"] / 10
        ax = get_axes(ax, (5.2 * font, 4.8 * font))
        points = self.draws @ _CORNERS
        style = {"s": 7, "alpha": 0.25, "linewidths": 0, "rasterized": True}
        ax.scatter(*points.T, color=series_color(0), clip_on=False, zorder=3, **style)
        ax.plot(*_CORNERS[[0, 1, 2, 0]].T, c=ink_color(), lw=1, ls="-")
        for middle in (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2:
            border = np.array([_CORNERS.mean(axis=0), middle])
            ax.plot(*border.T, c=ink_color(), lw=0.7, ls="--", zorder=4)

        a, b = (f"{name} better" for name in wrap_names(self.models))
        middle = "Equivalent" if self.rope is None else f"Within ±{self.rope:g}"
        places = [("left", "top", -6), ("center", "bottom", 6), ("right", "top", -6)]
        for corner, label, probability, (ha, va, lift) in zip(
            _CORNERS, (a, middle, b), self.probabilities, places, strict=True
        ):
            text = f"{label}\n{probability:.1%}"
            ax.annotate(
                text, corner, (0, lift), textcoords="offset points", ha=ha, va=va
            )
        ax.set(aspect="equal", xlim=(-0.02, 1.02), ylim=(-0.02, 0.89))
        ax.set_axis_off()
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _are_shares(values: np.ndarray) -> bool:
    whole = np.allclose(values.sum(axis=-1), 1, atol=0.02)
    return bool(values.size and whole and values.min() >= -1e-9)
