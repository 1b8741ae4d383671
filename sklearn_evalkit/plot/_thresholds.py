"""Pictures for choosing a threshold: each class's scores, and metrics against it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._base import get_axes, ink_color, legend_entry, literal, series_color
from ._layout import get_panels, make_room_for_legend, wrapped

_N_BINS = 30


class ThresholdCurveDisplay:
    """Metrics against the threshold, each with a band.

    A metric that exceeds 1, as a cost may, gets an axis on the right.

    Parameters
    ----------
    thresholds : array-like of shape (n_thresholds,)
        The scores at or above which a row is labelled positive.
    metrics : sequence of str
        The metrics' names.
    estimates : array-like of shape (n_thresholds, n_metrics)
        Their values.
    confidence_intervals : array-like of shape (n_thresholds, n_metrics, 2) or None
        Pointwise intervals, drawn as bands; none by default.
    chosen : float, default=None
        A threshold to mark.
    title : str, default=""
        The plot's title.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import ThresholdCurveDisplay
    >>> display = ThresholdCurveDisplay(
    ...     thresholds=[0.2, 0.8], metrics=["recall"], estimates=[[0.9], [0.3]]
    ... ).plot()
    >>> display.ax_.get_xlabel()
    'Threshold'
    """

    def __init__(
        self,
        *,
        thresholds: ArrayLike,
        metrics: Sequence[str],
        estimates: ArrayLike,
        confidence_intervals: ArrayLike | None = None,
        chosen: float | None = None,
        title: str = "",
    ) -> None:
        self.thresholds = np.asarray(thresholds, dtype=float)
        self.metrics, self.chosen, self.title = list(metrics), chosen, title
        self.estimates = np.asarray(estimates, dtype=float)
        shape = len(self.thresholds), len(self.metrics)
        if confidence_intervals is None:
            confidence_intervals = np.full((*shape, 2), np.nan)
        self.confidence_intervals = np.asarray(confidence_intervals, dtype=float)
        shapes = [self.estimates.shape, self.confidence_intervals.shape]
        if shapes != [shape, (*shape, 2)]:
            raise ValueError(
                f"estimates and confidence_intervals must have shapes {shape} and "
                f"{(*shape, 2)}, got {shapes}."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ThresholdCurveDisplay
            This display.
        """
        own_figure, ax = ax is None, get_axes(ax, figsize=(6.4, 4.4))
        order = np.argsort(self.thresholds)
        x, marker = self.thresholds[order], "o" if len(order) < 10 else None
        is_large = (np.abs(self.estimates) > 1).any(axis=0)
        on_right = is_large & ~is_large.all()
        right: Any = ax.twinx() if on_right.any() else None
        lines = []
        for index, name in enumerate(self.metrics):
            own, color = right if on_right[index] else ax, series_color(index)
            band = self.confidence_intervals[order, index].T
            own.fill_between(x, *band, color=color, alpha=0.15, lw=0)
            label = legend_entry(name) + (" (right axis)" if on_right[index] else "")
            values = self.estimates[order, index]
            lines += own.plot(x, values, color=color, marker=marker, label=label)
        if self.chosen is not None:
            lines.append(_mark(ax, self.chosen))
        ylabel = literal(self.metrics[0]) if len(self.metrics) == 1 else "Value"
        ax.set(xlabel="Threshold", ylabel=ylabel, title=wrapped(self.title, 60))
        if right is None:
            ax.legend(handles=lines)
            if own_figure:
                make_room_for_legend(ax, self.metrics)
        else:
            right.set_ylabel(literal(", ".join(np.compress(on_right, self.metrics))))
            below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14), "ncols": 3}
            ax.legend(handles=lines, frameon=False, **below)
        self.ax_, self.figure_ = ax, ax.figure
        return self


class ClassScoresDisplay:
    """Histograms of each class's scores, with a panel for each model.

    Each histogram sums to one, so a rare class shows as clearly as a common one.

    Parameters
    ----------
    models : sequence of str
        The models' names.
    scores : sequence of dict of str to array-like
        For each model, the scores of each class's rows, under the class's name.
    score_names : sequence of str
        What each model's scores are, for its axis.
    thresholds : sequence of float or None, default=None
        A threshold to mark for each model.
    weights : sequence of dict of str to array-like, default=None
        The rows' weights, laid out as `scores`.

    Attributes
    ----------
    axes_ : ndarray of matplotlib.axes.Axes
        The panels.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import ClassScoresDisplay
    >>> display = ClassScoresDisplay(
    ...     models=["logistic"],
    ...     scores=[{"well": [0.1, 0.2, 0.6], "ill": [0.4, 0.9]}],
    ...     score_names=["Probability of ill"],
    ...     thresholds=[0.5],
    ... ).plot()
    >>> display.axes_[0].get_title()
    'logistic'
    """

    def __init__(
        self,
        *,
        models: Sequence[str],
        scores: Sequence[dict[str, Any]],
        score_names: Sequence[str],
        thresholds: Sequence[float | None] | None = None,
        weights: Sequence[dict[str, Any]] | None = None,
    ) -> None:
        self.models, self.scores, self.score_names = list(models), scores, score_names
        self.thresholds = thresholds or [None] * len(self.models)
        self.weights = weights or [{}] * len(self.models)
        parts = self.scores, self.score_names, self.thresholds, self.weights
        if any(len(part) != len(self.models) for part in parts):
            raise ValueError(
                "scores, score_names, thresholds and weights must have one entry for "
                f"each of the {len(self.models)} models."
            )

    def plot(self, ax: Any = None) -> Self:
        """Draw the histograms.

        Parameters
        ----------
        ax : sequence of matplotlib.axes.Axes, default=None
            Where to draw, one for each model; a new figure by default.

        Returns
        -------
        ClassScoresDisplay
            This display.
        """
        axes = get_panels(ax, len(self.models), (4.4, 3.4))
        for index, panel in enumerate(axes):
            scores = self.scores[index]
            edges = np.histogram_bin_edges(np.concatenate([*scores.values()]), _N_BINS)
            for code, (name, values) in enumerate(scores.items()):
                counts = np.histogram(
                    values, edges, weights=self.weights[index].get(name)
                )[0]
                shares, color = counts / (counts.sum() or 1), series_color(code)
                panel.stairs(shares, edges, color=color, fill=True, alpha=0.15)
                panel.stairs(
                    shares, edges, color=color, lw=1.6, label=legend_entry(name)
                )
            if (threshold := self.thresholds[index]) is not None:
                _mark(panel, threshold)
            panel.set(
                title=wrapped(self.models[index], 36),
                xlabel=wrapped(self.score_names[index], 44),
                ylabel="Share of the class's rows",
            )
            panel.legend(title="True class", loc="upper center")
        self.axes_, self.figure_ = axes, axes[0].figure
        return self


def _mark(ax: Any, threshold: float) -> Any:
    label = f"threshold {threshold:.3g}"
    return ax.axvline(threshold, color=ink_color(), ls="--", lw=1, label=label)
