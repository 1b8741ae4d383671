"""Confusion matrices whose counts add up to the rows."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import ConfusionMatrixDisplay

from .._utils._optional import import_optional
from .._utils._validation import check_option
from ._base import literal
from ._layout import get_panels, inches, shortened, wrapped

_AXIS_OF = {"true": 1, "pred": 0, "all": None}
_MAX_CLASSES_WITH_TEXT = 20
_NAME_WIDTH = 20
# Points: the smallest type that can be read, and the type of a matrix with numbers.
_SMALLEST_TYPE, _USUAL_TYPE = 6, 10


class ConfusionMatricesDisplay:
    """The confusion matrices of several models, side by side.

    Parameters
    ----------
    models : sequence of str
        The models' names.
    counts : array-like of shape (n_models, n_classes, n_classes)
        For each model, the rows of each true class by predicted class. A count may be
        a fraction, where a row is shared out among several predictions.
    classes : sequence
        The classes' names.
    normalize : {"true", "pred", "all"} or None, default=None
        Show shares of each true class, of each predicted class or of the total.
    caption : str, default=""
        What is counted.

    Attributes
    ----------
    ax_ : ndarray of matplotlib.axes.Axes, of shape (n_models,)
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import ConfusionMatricesDisplay
    >>> display = ConfusionMatricesDisplay(
    ...     models=["tree", "forest"],
    ...     counts=[[[40, 10], [5, 45]], [[46, 4], [3, 47]]],
    ...     classes=["no", "yes"],
    ... ).plot()
    >>> display.ax_[1].get_title()
    'forest'
    """

    def __init__(
        self,
        *,
        models: Sequence[str],
        counts: ArrayLike,
        classes: Sequence[Any],
        normalize: str | None = None,
        caption: str = "",
    ) -> None:
        check_option("normalize", normalize, [*_AXIS_OF, None])
        self.models, self.classes = list(models), list(classes)
        self.counts = np.asarray(counts, dtype=float)
        self.normalize, self.caption = normalize, caption
        shape = len(self.models), len(self.classes), len(self.classes)
        if self.counts.shape != shape:
            raise ValueError(
                f"For {shape[0]} models and {shape[1]} classes, counts must have shape "
                f"{shape}, got {self.counts.shape}."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the matrices.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each model; a new figure by default.

        Returns
        -------
        ConfusionMatricesDisplay
            This display.
        """
        axes = get_panels(ax, len(self.models), panel_size(self.classes))
        for panel, name, counts in zip(axes, self.models, self.counts, strict=True):
            draw_confusion(panel, counts, self.classes, self.normalize, colorbar=False)
            panel.set_title(wrapped(name, 30), size="medium")
            if ax is None:  # the layout cannot make room around a fixed shape
                panel.set_aspect("auto")
        self.ax_, self.figure_ = axes, axes[0].figure
        if ax is None and self.caption:
            width = int(11 * self.figure_.get_figwidth())
            self.figure_.supxlabel(wrapped(self.caption, width), size="small")
        return self


def panel_size(classes: Sequence[Any]) -> tuple[float, float]:
    """Inches for one matrix with its labels."""
    longest = min(max(len(str(label)) for label in classes), _NAME_WIDTH)
    side = 2 + 0.55 * min(len(classes), _MAX_CLASSES_WITH_TEXT) + 0.08 * longest
    return side, side + 0.3


def draw_confusion(
    ax: Any,
    counts: np.ndarray,
    classes: Sequence[Any],
    normalize: str | None,
    *,
    colorbar: bool,
) -> ConfusionMatrixDisplay:
    """Draw one matrix. The counts as printed add up to each class's rows."""
    check_option("normalize", normalize, [*_AXIS_OF, None])
    is_whole = np.allclose(counts, counts.round(), rtol=0, atol=1e-6)
    shown = counts.round().astype(int) if is_whole else counts
    if normalize:
        totals = counts.sum(axis=_AXIS_OF[normalize], keepdims=True)
        shown = counts / np.where(totals > 0, totals, 1)
    labels = [wrapped(label, _NAME_WIDTH) for label in classes]
    if len(classes) > _MAX_CLASSES_WITH_TEXT:
        return _draw_large(ax, shown, classes)
    display = ConfusionMatrixDisplay(shown, display_labels=labels).plot(
        ax=ax,
        cmap="Blues",
        colorbar=colorbar,
        values_format=".2f" if normalize else ",.0f",
        xticks_rotation=90 if len(labels) * max(map(len, labels)) > 24 else 0,
    )
    if not (normalize or is_whole):
        for text, value in zip(display.text_.flat, _tenths(counts).flat, strict=True):
            text.set_text(f"{value:,.1f}")
    return display


def _draw_large(
    ax: Any, shown: np.ndarray, classes: Sequence[Any]
) -> ConfusionMatrixDisplay:
    """Colours alone, on a scale on which the diagonal does not hide the errors."""
    colors = import_optional("matplotlib.colors", "Plotting")
    labels = [literal(shortened(str(label), _NAME_WIDTH)) for label in classes]
    display = ConfusionMatrixDisplay(shown, display_labels=labels).plot(
        ax=ax,
        cmap="Blues",
        colorbar=False,
        include_values=False,
        im_kw={"norm": colors.PowerNorm(0.4, vmin=0)},
    )
    ax.figure.colorbar(display.im_, ax=ax, fraction=0.03, pad=0.01, aspect=40)
    room = 0.9 * 72 * min(inches(ax)) / len(labels)
    step, size = math.ceil(_SMALLEST_TYPE / room), min(room, _USUAL_TYPE)
    ticks, size = range(0, len(labels), step), max(size, _SMALLEST_TYPE)
    ax.set_xticks(ticks, labels[::step], size=size, rotation=90)
    ax.set_yticks(ticks, labels[::step], size=size)
    return display


def _tenths(counts: np.ndarray) -> np.ndarray:
    """Round to one decimal by largest remainders, which keeps each line's sum."""
    floors, remainders = np.divmod(10 * counts, 1)
    place = np.argsort(np.argsort(-remainders, axis=1), axis=1)
    return (floors + (place < remainders.sum(axis=1, keepdims=True).round())) / 10
