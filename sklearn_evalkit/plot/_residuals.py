"""The errors of regressors, row by row."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._validation import check_option
from ._base import ink_color, series_color
from ._layout import get_panels, wrapped

_KINDS = ("actual_vs_predicted", "residual_vs_predicted")
_MAX_VECTOR_POINTS = 2000


class ResidualsDisplay:
    """For each model, the true values and the residuals against its predictions.

    Parameters
    ----------
    models : sequence of str
        The models' names.
    y_true : list of array-like
        For each model, the true values.
    y_pred : list of array-like
        For each model, its predictions of them.
    kind : {"both", "actual_vs_predicted", "residual_vs_predicted"}, default="both"
        What to draw. A residual is the true value less the prediction.
    caption : str, default=""
        Which predictions these are.

    Attributes
    ----------
    ax_ : ndarray of matplotlib.axes.Axes, of shape (n_kinds, n_models)
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import ResidualsDisplay
    >>> display = ResidualsDisplay(
    ...     models=["ridge"], y_true=[[1, 2, 3]], y_pred=[[1.2, 1.9, 3.4]]
    ... ).plot()
    >>> display.ax_.shape
    (2, 1)
    """

    def __init__(
        self,
        *,
        models: Sequence[str],
        y_true: Sequence[ArrayLike],
        y_pred: Sequence[ArrayLike],
        kind: str = "both",
        caption: str = "",
    ) -> None:
        check_option("kind", kind, ["both", *_KINDS])
        self.models, self.kind, self.caption = list(models), kind, caption
        self.y_true = [np.asarray(values, dtype=float) for values in y_true]
        self.y_pred = [np.asarray(values, dtype=float) for values in y_pred]
        true, predicted = ([v.shape for v in y] for y in (self.y_true, self.y_pred))
        if true != predicted or len(true) != len(self.models):
            raise ValueError(
                f"For {len(self.models)} models, y_true and y_pred must each hold that "
                f"many arrays, of matching shapes, got {true} and {predicted}."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : array-like of matplotlib.axes.Axes, default=None
            Where to draw, of shape (n_kinds, n_models); a new figure by default.

        Returns
        -------
        ResidualsDisplay
            This display.
        """
        kinds, n = _KINDS if self.kind == "both" else (self.kind,), len(self.models)
        axes = get_panels(
            ax, len(kinds) * n, (3.4, 3.2), n, sharex=True, sharey="row"
        ).reshape(len(kinds), n)
        for index, name in enumerate(self.models):
            axes[0, index].set_title(wrapped(name, 28), size="medium")
            axes[-1, index].set_xlabel("Predicted")
            for panel, kind in zip(axes[:, index], kinds, strict=True):
                self._draw(panel, index, kind == "residual_vs_predicted")
        self.ax_, self.figure_ = axes, axes[0, 0].figure
        if ax is None and self.caption:
            self.figure_.supxlabel(wrapped(self.caption, 40 * n), size="small")
        return self

    def _draw(self, ax: Any, index: int, residuals: bool) -> None:
        true, predicted = self.y_true[index], self.y_pred[index]
        is_dense = true.size > _MAX_VECTOR_POINTS
        ax.scatter(
            predicted,
            true - predicted if residuals else true,
            s=3 if is_dense else 12,
            alpha=0.2 if is_dense else 0.6,
            lw=0,
            color=series_color(index),
            rasterized=is_dense,
        )
        ends = np.array([predicted.min(), predicted.max()])
        ax.plot(ends, 0 * ends if residuals else ends, "--", color=ink_color(), lw=1)
        if index == 0:
            ax.set_ylabel("True less predicted" if residuals else "True")
