"""Demšar's critical-difference diagram."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._optional import import_optional
from .._utils._validation import check_fraction
from ._base import get_axes, ink_color, series_color
from ._layout import text_inches, wrap_names
from ._pvalue_matrix import check_pvalue_matrix

# Heights are in lines of text, measured down from the rank axis.
_ROW_GAP = 0.4
_GROUP_HEIGHT = 0.55
_LABEL_GAP = 0.35
_MIN_STEM_GAP = 1 / 70  # of the axis
_COLUMN_INCHES = 0.11
_MAX_TWO_SIDED = 12


class CriticalDifferenceDisplay:
    """Models on an axis of mean rank, joined where a test does not separate them.

    A bar joins neighbours of which no two differ significantly. Tests that do not
    rest on mean ranks can leave two models unseparated although one between them
    differs from either. A bar would pass over that one, so such models are instead
    marked by rings on a dotted line.

    Each stem stands at its model's mean rank. With more than 12 models, or stems too
    close to show whom a bar touches, each model gets a row of its own, and the bars
    run down across the rows.

    Parameters
    ----------
    mean_ranks : array-like of shape (n_models,)
        The mean ranks; the lowest is best.
    pvalues : array-like of shape (n_models, n_models)
        The symmetric matrix of adjusted p-values.
    models : sequence of str
        The names of the models.
    alpha : float, default=0.05
        The significance level.
    critical_difference : float, default=None
        If given, it is drawn as a ruler.
    control : str, default=None
        The model that all others were tested against. The one group is then the
        control and the models that do not differ from it.
    xlabel : str, default="Mean rank"
        What `mean_ranks` are.

    Attributes
    ----------
    bars : list of tuple of str
        The models that each bar joins, from best to worst.
    links : list of tuple of str
        The models that are ringed on each dotted line.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets.
    Journal of Machine Learning Research 7, 1-30.

    Examples
    --------
    >>> from sklearn_evalkit.plot import CriticalDifferenceDisplay
    >>> display = CriticalDifferenceDisplay(
    ...     mean_ranks=[1.3, 2.0, 2.7],
    ...     pvalues=[[1, 0.2, 0.01], [0.2, 1, 0.3], [0.01, 0.3, 1]],
    ...     models=["forest", "SVM", "tree"],
    ... ).plot()
    >>> display.bars
    [('forest', 'SVM'), ('SVM', 'tree')]
    """

    def __init__(
        self,
        *,
        mean_ranks: ArrayLike,
        pvalues: ArrayLike,
        models: Sequence[str],
        alpha: float = 0.05,
        critical_difference: float | None = None,
        control: str | None = None,
        xlabel: str = "Mean rank",
    ) -> None:
        self.models = tuple(models)
        self.mean_ranks = np.asarray(mean_ranks, dtype=float)
        k = len(self.models)
        if self.mean_ranks.shape != (k,) or not np.isfinite(self.mean_ranks).all():
            raise ValueError(f"mean_ranks must hold {k} numbers, one for each model.")
        if len(set(self.models)) < max(k, 2):
            raise ValueError("models must hold two or more names, all different.")
        if control is not None and control not in self.models:
            raise ValueError(f"control={control!r} is not among {self.models}.")
        self.pvalues = check_pvalue_matrix(pvalues, k)
        self.alpha = check_fraction("alpha", alpha)
        self.critical_difference = critical_difference
        self.control = control
        self.xlabel = xlabel

        order = np.argsort(self.mean_ranks, kind="stable")
        self._names = [self.models[i] for i in order]
        alike = (self.pvalues > self.alpha)[np.ix_(order, order)] | np.eye(
            k, dtype=bool
        )
        if control is None:
            groups = _cover(alike)
        else:
            groups = [np.flatnonzero(alike[self._names.index(control)]).tolist()]
        self._groups = [group for group in groups if len(group) > 1]
        self.bars: list[tuple[str, ...]] = []
        self.links: list[tuple[str, ...]] = []
        for group in self._groups:
            names = tuple(self._names[i] for i in group)
            (self.bars if _is_run(group) else self.links).append(names)

    def plot(self, ax: Any = None) -> Self:
        """Draw the diagram.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure, sized to fit. The names lie to
            either side of the axes, so give their figure ``layout="constrained"``.

        Returns
        -------
        CriticalDifferenceDisplay
            This display.
        """
        ranks, k = np.sort(self.mean_ranks), len(self.models)
        low = min(1, np.floor(ranks[0]))
        high = max(
            k, np.ceil(ranks[-1]), np.ceil(low + (self.critical_difference or 0))
        )
        margin = 0.1 * (high - low)
        labels, caption = wrap_names(self._names), self._caption()
        in_rows = k > _MAX_TWO_SIDED or not _are_clear(self._groups, ranks, high - low)
        levels = _stack(self._groups)
        n_levels = max(levels, default=0) + 1
        font = import_optional("matplotlib", "Plotting").rcParams["font.size"] / 10
        axis_inches = font * np.clip(2.8 + 0.12 * k, 3.6, 5)
        if in_rows:
            n_left, depths = k, _ROW_GAP + _centres(labels)
            pitch = (high - low) * font * _COLUMN_INCHES / axis_inches
            edges = low - margin - pitch * (n_levels + 1), high + margin / 4
            width = text_inches(labels)
        else:
            n_left, top = (k + 1) // 2, _GROUP_HEIGHT * (n_levels + 2)
            left, right = _centres(labels[:n_left]), _centres(labels[n_left:][::-1])
            depths = top + np.concatenate([left, right[::-1]])
            edges = low - margin, high + margin
            width = text_inches(labels[:n_left]) + text_inches(labels[n_left:])
        bottom = depths.max() + 0.5 * max(label.count("\n") + 1 for label in labels)
        width += font * 0.5 + axis_inches * np.ptp(edges) / (high - low + 2 * margin)
        n_lines = (
            bottom + 4.5 + caption.count("\n") + 2 * bool(self.critical_difference)
        )
        ax = get_axes(ax, (width, font * n_lines / 6))

        for i, (label, depth) in enumerate(zip(labels, depths, strict=True)):
            path = [ranks[i], ranks[i], edges[i >= n_left]]
            ax.plot(path, [0, depth, depth], c=ink_color(), lw=0.7, ls="-")
            is_control = self._names[i] == self.control
            _label(ax, label, ranks[i], (path[-1], depth), i < n_left, is_control)
        for group, level in zip(self._groups, levels, strict=True):
            if in_rows:
                x, y = low - pitch * (n_levels - level), depths[group]
            else:
                x, y = ranks[group], _GROUP_HEIGHT * (level + 1.2)
            _join(ax, x, y, _is_run(group))
        self._draw_axis(ax, low, high)
        ax.set(xlim=edges, ylim=(bottom, 0))
        ax.annotate(
            caption,
            (0.5, 0),
            (0, -3),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="center",
            va="top",
            size="small",
        )
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _caption(self) -> str:
        level = f"(α = {self.alpha:g})"
        if self.control is not None:
            if not self._groups:
                return f"All differ significantly from the control, in bold {level}"
            members = "Ringed" if self.links else "Joined"
            return f"{members}: not separated from the control, in bold {level}"
        if not self._groups:
            return f"All differences are significant {level}"
        caption = f"Joined models do not differ significantly {level}"
        return caption + "\nA dotted line joins only its rings" * bool(self.links)

    def _draw_axis(self, ax: Any, low: float, high: float) -> None:
        ticker = import_optional("matplotlib.ticker", "Plotting")
        ticks = ticker.MaxNLocator(15, integer=True, steps=[1, 2, 5, 10])
        inner = [
            t
            for t in ticks.tick_values(low, high)
            if low + (high - low) / 30 < t <= high
        ]
        ax.set_xticks([low, *inner])
        ax.set_yticks([])
        ax.grid(False)
        ax.patch.set_visible(False)
        ax.spines[["left", "right", "bottom"]].set_visible(False)
        ax.spines["top"].set(visible=True, bounds=(low, high), color=ink_color())
        ax.xaxis.tick_top()
        ax.xaxis.set_label_position("top")
        pad = ax.xaxis.label.get_size() * (2.4 if self.critical_difference else 0.5)
        ax.set_xlabel(f"{self.xlabel} (lower is better)", labelpad=pad)
        if self.critical_difference:
            transforms = import_optional("matplotlib.transforms", "Plotting")
            lift = transforms.offset_copy(
                ax.transData, ax.figure, y=pad + 2, units="points"
            )
            ends = [low, low + self.critical_difference]
            style = {"transform": lift, "color": ink_color(), "clip_on": False}
            ax.plot(ends, [0, 0], marker="|", ls="-", lw=1.2, **style)
            text = f"CD = {self.critical_difference:.2f}\n"
            ax.text(low, 0, text, size="small", va="center", linespacing=1.6, **style)


def _is_run(group: list[int]) -> bool:
    return group[-1] - group[0] == len(group) - 1


def _are_clear(groups: list[list[int]], ranks: np.ndarray, span: float) -> bool:
    """Whether bars and rings on the stems would be seen to touch only their own."""
    for group in groups:
        gaps = np.abs(np.delete(ranks, group) - ranks[group, None])
        if min(gaps.min(initial=span), np.ptp(ranks[group])) < _MIN_STEM_GAP * span:
            return False
    return True


def _cover(alike: np.ndarray) -> list[list[int]]:
    """Groups in which all are alike, and that together hold every such pair."""
    k, groups, reached = len(alike), [], 0
    for start in range(k):
        stop = max(reached, start + 1)
        while stop < k and alike[stop, start:stop].all():
            stop += 1
        if stop > reached:
            groups.append(list(range(start, stop)))
        reached = stop
    pending = alike.copy()
    for group in groups:
        pending[np.ix_(group, group)] = False
    while pending.any():
        group = np.argwhere(pending)[0].tolist()
        while True:
            pending[np.ix_(group, group)] = False
            # Grow the group by whoever settles most of the pairs not yet shown.
            gains = alike[group].all(axis=0) * pending[group].sum(axis=0)
            if not gains.any():
                break
            group.append(int(gains.argmax()))
        groups.append(sorted(group))
    return groups


def _stack(groups: list[list[int]]) -> list[int]:
    """For each group, the first level on which it touches no other."""
    taken: list[set[int]] = [set() for _ in groups]
    levels = []
    for group in groups:
        span = set(range(group[0], group[-1] + 1))
        levels.append(next(i for i, used in enumerate(taken) if not used & span))
        taken[levels[-1]] |= span | {group[0] - 1, group[-1] + 1}
    return levels


def _centres(labels: Sequence[str]) -> np.ndarray:
    heights = np.array([label.count("\n") + 1 + _LABEL_GAP for label in labels])
    return np.cumsum(heights) - heights / 2


def _label(
    ax: Any, name: str, rank: float, end: tuple[float, float], left: bool, bold: bool
) -> None:
    inward, outward = ("left", "right") if left else ("right", "left")
    shared = {"textcoords": "offset points", "annotation_clip": False}
    weight = "bold" if bold else "normal"
    offset = (-4 if left else 4, 0)
    ax.annotate(name, end, offset, ha=outward, va="center", weight=weight, **shared)
    ax.annotate(f"{rank:.2f}", end, (0, 2), ha=inward, size="x-small", **shared)


def _join(ax: Any, x: ArrayLike, y: ArrayLike, solid: bool) -> None:
    if solid:
        style = {"c": series_color(0), "ls": "-", "lw": 3.5, "solid_capstyle": "round"}
    else:
        style = {"c": series_color(1), "ls": ":", "lw": 1, "marker": "o", "ms": 4.5}
        style["mfc"] = ax.figure.get_facecolor()
    ax.plot(*np.broadcast_arrays(x, y), zorder=3, **style)
