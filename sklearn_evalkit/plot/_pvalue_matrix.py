"""The adjusted p-values of all pairs of models."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._optional import import_optional
from .._utils._validation import check_fraction
from ._base import get_axes, series_color
from ._layout import text_inches, wrap_names

_CELL_INCHES = 0.5


def check_pvalue_matrix(pvalues: ArrayLike, n_models: int) -> np.ndarray:
    """Return a symmetric matrix with a row for each model."""
    matrix = np.asarray(pvalues, dtype=float)
    if matrix.shape != (n_models, n_models) or not np.allclose(
        matrix, matrix.T, atol=0, equal_nan=True
    ):
        raise ValueError(
            f"pvalues must be a symmetric matrix of shape {(n_models, n_models)}, with "
            f"a row for each model; got shape {matrix.shape}."
        )
    return matrix


class PValueMatrixDisplay:
    """A matrix of adjusted p-values, with the significant ones shaded and in bold.

    Parameters
    ----------
    pvalues : array-like of shape (n_models, n_models)
        The symmetric matrix of p-values, with NaN for pairs that were not tested.
    models : sequence of str
        The names of the models, in the order to show them.
    alpha : float, default=0.05
        The significance level.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import PValueMatrixDisplay
    >>> display = PValueMatrixDisplay(
    ...     pvalues=[[1, 0.2, 0.01], [0.2, 1, 0.3], [0.01, 0.3, 1]],
    ...     models=["forest", "SVM", "tree"],
    ... ).plot()
    """

    def __init__(
        self, *, pvalues: ArrayLike, models: Sequence[str], alpha: float = 0.05
    ) -> None:
        self.models = tuple(models)
        self.pvalues = check_pvalue_matrix(pvalues, len(self.models))
        self.alpha = check_fraction("alpha", alpha)

    def plot(self, ax: Any = None) -> Self:
        """Draw the matrix.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure, sized to fit.

        Returns
        -------
        PValueMatrixDisplay
            This display.
        """
        colors = import_optional("matplotlib.colors", "Plotting")
        k, labels = len(self.models), wrap_names(self.models)
        side = max(_CELL_INCHES * k, 3) + text_inches(labels) + 0.6
        ax = get_axes(ax, (side, side))
        tested = ~np.isnan(self.pvalues) & ~np.eye(k, dtype=bool)
        significant = tested & (self.pvalues <= self.alpha)
        shades = np.zeros((k, k, 4))
        shades[tested] = colors.to_rgba("gray", 0.12)
        shades[significant] = colors.to_rgba(series_color(0), 0.4)
        ax.imshow(shades, aspect="auto", interpolation="nearest")
        for i, j in np.argwhere(tested):
            ax.text(
                j,
                i,
                _format_pvalue(self.pvalues[i, j], self.alpha),
                ha="center",
                va="center",
                size="x-small" if k > 6 else "small",
                weight="bold" if significant[i, j] else "normal",
                in_layout=False,
            )
        ax.set_xticks(
            range(k),
            labels,
            rotation=90 if k > 6 else 45,
            ha="right",
            va="center",
            rotation_mode="anchor",
        )
        ax.set_yticks(range(k), labels)
        ax.tick_params(length=0, pad=6)
        ax.grid(False)
        ax.set(frame_on=False, xlabel="Model", ylabel="Model")
        ax.set_title(f"Adjusted p-values (bold: at most {self.alpha:g})", size="medium")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _format_pvalue(pvalue: float, alpha: float) -> str:
    if pvalue < 0.001:
        return "<.001"
    # 0.0504 must not read as 0.050.
    digits = 4 if pvalue > alpha >= round(pvalue, 3) else 3
    return f"{pvalue:.{digits}f}".removeprefix("0")
