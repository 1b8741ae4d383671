"""The ROC and precision-recall curves over several splits."""

import textwrap
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from ._base import get_axes, ink_color, legend_entry, series_color
from ._layout import wrapped

_GRID_SIZE = 501
_BAND = (0.1, 0.9)
_SHORT_NAME, _LEGEND_WIDTH = 14, 40


class RocSpreadDisplay:
    """The mean ROC curve over splits, with the spread between them.

    The curves are averaged vertically. The band holds the middle 80% of them at each
    false positive rate. It describes single splits and is not a confidence band.

    Parameters
    ----------
    y_true : list of array-like of bool
        For each split, which test rows are positive. A split whose test rows are all
        of one class has no curve; the legend counts the splits that have one.
    y_score : list of array-like of float
        For each split, the scores of its test rows, higher for the positive class.
    pos_label : object, default=None
        The name of the positive class, for the axis labels.
    sample_weight : list of array-like, default=None
        For each split, the weights of its test rows.
    score_name : str, default="AUC"
        What the legend calls the mean of the splits' areas.

    Attributes
    ----------
    fpr : ndarray of shape (n_points,)
        The false positive rates at which the curves are read.
    tpr : ndarray of shape (n_curves, n_points)
        Each split's true positive rates.
    roc_auc : ndarray of shape (n_curves,)
        Each split's exact AUC.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    References
    ----------
    T. Fawcett (2006). An introduction to ROC analysis. Pattern Recognition Letters
    27, 861-874.

    Examples
    --------
    >>> from sklearn_evalkit.plot import RocSpreadDisplay
    >>> display = RocSpreadDisplay(
    ...     y_true=[[False, False, True, True], [False, True, True]],
    ...     y_score=[[0.1, 0.4, 0.35, 0.8], [0.2, 0.6, 0.9]],
    ... ).plot()
    >>> display.roc_auc
    array([0.75, 1.  ])
    """

    def __init__(
        self,
        *,
        y_true: Sequence[ArrayLike],
        y_score: Sequence[ArrayLike],
        pos_label: Any = None,
        sample_weight: Sequence[ArrayLike] | None = None,
        score_name: str = "AUC",
    ) -> None:
        curves = [
            roc_curve(positive, score, sample_weight=weight)[:2]
            for positive, score, weight in _usable(y_true, y_score, sample_weight)
        ]
        self.fpr = np.linspace(0, 1, _GRID_SIZE)
        self.tpr = np.array([np.interp(self.fpr, *curve) for curve in curves])
        self.roc_auc = np.array([auc(*curve) for curve in curves])
        self.pos_label = pos_label
        self.score_name = score_name

    def plot(self, ax: Any = None, *, name: str | None = None) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default. Several models can share one.
        name : str, default=None
            The model's name, for the legend.

        Returns
        -------
        RocSpreadDisplay
            This display.
        """
        ax = get_axes(ax, figsize=(5, 5))
        label = _label(name, self.score_name, self.roc_auc)
        fpr = np.concatenate([[0.0], self.fpr])
        tpr = np.pad(self.tpr, [(0, 0), (1, 0)])
        _draw(ax, "roc", fpr, tpr, label, chance=(0, 1))
        _name_axes(ax, "False Positive Rate", "True Positive Rate", self.pos_label)
        ax.legend(loc="lower right")
        self.ax_, self.figure_ = ax, ax.figure
        return self


class PrecisionRecallSpreadDisplay:
    """The mean precision-recall curve over splits, with the spread between them.

    Each split's curve is the step function whose area is its average precision. The
    band holds the middle 80% of them at each recall, and is not a confidence band.

    Parameters
    ----------
    y_true : list of array-like of bool
        For each split, which test rows are positive. A split whose test rows are all
        of one class has no curve; the legend counts the splits that have one.
    y_score : list of array-like of float
        For each split, the scores of its test rows, higher for the positive class.
    pos_label : object, default=None
        The name of the positive class, for the axis labels.
    sample_weight : list of array-like, default=None
        For each split, the weights of its test rows.
    score_name : str, default="AP"
        What the legend calls the mean of the splits' average precisions.
    parts : str, default="splits"
        What the legend calls the splits, such as "repeats" if each holds several folds.

    Attributes
    ----------
    recall : ndarray of shape (n_points,)
        The recalls at which the curves are read.
    precision : ndarray of shape (n_curves, n_points)
        Each split's precisions.
    average_precision : ndarray of shape (n_curves,)
        Each split's exact average precision.
    prevalence : float
        The mean share of positive rows, which is the precision of chance.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import PrecisionRecallSpreadDisplay
    >>> display = PrecisionRecallSpreadDisplay(
    ...     y_true=[[False, False, True, True], [False, True, True]],
    ...     y_score=[[0.1, 0.4, 0.35, 0.8], [0.2, 0.6, 0.9]],
    ... ).plot()
    >>> display.average_precision.round(3)
    array([0.833, 1.   ])
    """

    def __init__(
        self,
        *,
        y_true: Sequence[ArrayLike],
        y_score: Sequence[ArrayLike],
        pos_label: Any = None,
        sample_weight: Sequence[ArrayLike] | None = None,
        score_name: str = "AP",
        parts: str = "splits",
    ) -> None:
        self.recall = np.linspace(0, 1, _GRID_SIZE)
        curves, areas, shares = [], [], []
        for positive, score, weight in _usable(y_true, y_score, sample_weight):
            curve = precision_recall_curve(positive, score, sample_weight=weight)
            # By rising recall, without the last point, which has no threshold.
            precision, recall = curve[0][-2::-1], curve[1][-2::-1]
            curves.append(precision[np.searchsorted(recall[:-1], self.recall)])
            areas.append(np.diff(recall, prepend=0) @ precision)
            shares.append(np.average(positive, weights=weight))
        self.precision, self.average_precision = np.array(curves), np.array(areas)
        self.prevalence = float(np.mean(shares))
        self.parts = parts
        self.pos_label = pos_label
        self.score_name = score_name

    def plot(self, ax: Any = None, *, name: str | None = None) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default. Several models can share one.
        name : str, default=None
            The model's name, for the legend.

        Returns
        -------
        PrecisionRecallSpreadDisplay
            This display.
        """
        ax = get_axes(ax, figsize=(5, 5))
        label = _label(name, self.score_name, self.average_precision, self.parts)
        chance, curves = (self.prevalence, self.prevalence), self.precision
        _draw(ax, "precision-recall", self.recall, curves, label, chance, self.parts)
        _name_axes(ax, "Recall", "Precision", self.pos_label)
        is_low = self.average_precision.mean() < 0.5  # as for a rare class
        ax.legend(loc="upper right" if is_low else "lower left")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _usable(y_true: Any, y_score: Any, weights: Any) -> list[tuple[NDArray, Any, Any]]:
    """The splits that have both classes."""
    weights = [None] * len(y_true) if weights is None else weights
    positives = (np.asarray(positive, dtype=bool) for positive in y_true)
    splits = [
        (positive, score, weight)
        for positive, score, weight in zip(positives, y_score, weights, strict=True)
        if len(set(positive if weight is None else positive[np.greater(weight, 0)])) > 1
    ]
    if not splits:
        raise ValueError(
            "The curve needs both classes in a test set, and no split has both. Use "
            "stratified k-fold splits."
        )
    return splits


def _label(
    name: str | None, score_name: str, areas: NDArray, parts: str = "splits"
) -> str:
    label = f"{score_name} {areas.mean():.3f}"
    if len(areas) > 1:
        label += f" (SD {areas.std(ddof=1):.3f}, {len(areas)} {parts})"
    if name is None:
        return label
    gap = " " if len(name) <= _SHORT_NAME else "\n"
    return legend_entry(f"{textwrap.fill(name, _LEGEND_WIDTH)}:{gap}{label}")


def _draw(
    ax: Any,
    kind: str,
    x: NDArray,
    curves: NDArray,
    label: str,
    chance: Sequence[float],
    parts: str = "splits",
) -> None:
    n_drawn = sum(line.get_gid() == kind for line in ax.lines)
    color = series_color(n_drawn)
    if not n_drawn:
        ax.plot([0, 1], chance, ":", color=ink_color(), lw=1, label="Chance")
    if len(curves) > 1:
        ax.fill_between(
            x,
            *np.quantile(curves, _BAND, axis=0),
            color=color,
            alpha=0.2,
            lw=0,
            label=None if n_drawn else f"Middle 80% of {parts}",
        )
    ax.plot(x, curves.mean(axis=0), color=color, label=label, gid=kind)


def _name_axes(ax: Any, x: str, y: str, pos_label: Any) -> None:
    positive = "" if pos_label is None else f" (Positive label: {pos_label})"
    ax.set(
        xlabel=wrapped(x + positive, 50),
        ylabel=wrapped(y + positive, 50),
        xlim=(-0.01, 1.01),
        ylim=(-0.01, 1.01),
        aspect="equal",
    )
