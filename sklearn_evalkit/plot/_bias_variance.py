"""Pictures of a bias-variance decomposition and of its curve."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils._optional import import_optional
from ._base import get_axes, ink_color, literal, series_color

_COLOR_INDEX = {"bias": 0, "variance": 1, "noise": 2}
_MARKERS = {"loss": "o", "bias": "s", "variance": "^", "noise": "d"}


def _color(term: str) -> Any:
    return series_color(_COLOR_INDEX[term]) if term in _COLOR_INDEX else ink_color()


class BiasVarianceDisplay:
    """Bars for a loss and the terms that make it up.

    The ``plot`` method of a decomposer's result builds one.

    Parameters
    ----------
    terms : dict of str to float
        The value of each term, from the top bar down.
    standard_errors : dict of str to float, default=None
        Drawn as whiskers of one standard error.
    metric : str, default="loss"
        The label of the value axis.

    Attributes
    ----------
    bars_ : matplotlib.container.BarContainer
        The bars.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import BiasVarianceDisplay
    >>> terms = {"loss": 0.2, "bias": 0.15, "variance": 0.05}
    >>> display = BiasVarianceDisplay(terms, metric="0-1 error").plot()
    """

    def __init__(
        self,
        terms: Mapping[str, float],
        *,
        standard_errors: Mapping[str, float] | None = None,
        metric: str = "loss",
    ) -> None:
        self.terms = terms
        self.standard_errors = standard_errors
        self.metric = metric

    def plot(self, ax: Any = None) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        BiasVarianceDisplay
            This display.
        """
        ax = get_axes(ax, figsize=(6, 2.8))
        names, errors = list(self.terms), self.standard_errors
        self.bars_ = ax.barh(
            range(len(names)),
            list(self.terms.values()),
            xerr=None if errors is None else [errors[name] for name in names],
            color=[
                series_color(_COLOR_INDEX[name]) if name in _COLOR_INDEX else "0.6"
                for name in names
            ],
            ecolor=ink_color(),
            capsize=3,
            tick_label=[literal(name) for name in names],
        )
        ax.axvline(0, color=ink_color(), linewidth=0.8)
        ax.yaxis.set_inverted(True)
        whiskers = "" if errors is None else " (± one standard error)"
        ax.set(xlabel=literal(self.metric) + whiskers, ylabel="term")
        self.ax_, self.figure_ = ax, ax.figure
        return self


class BiasVarianceCurveDisplay:
    """Lines for the loss and its terms against a parameter.

    The ``plot`` method of a curve builds one.

    Parameters
    ----------
    param_range : sequence
        The parameter's values. Anything but numbers is spaced evenly, and positive
        numbers that grow by factors get a logarithmic axis.
    terms : dict of str to array-like
        Each term at those values. ``"loss"`` is labelled as the test loss, and
        ``"train_loss"`` as the training loss.
    standard_errors : dict of str to array-like, default=None
        Drawn as bands of one standard error, for the terms that it names.
    param_name : str, default="parameter"
        The label of the horizontal axis.
    metric : str, default="loss"
        The label of the vertical axis.

    Attributes
    ----------
    lines_ : dict of str to matplotlib.lines.Line2D
        The line of each term.
    ax_ : matplotlib.axes.Axes
        The axes drawn on.
    figure_ : matplotlib.figure.Figure
        Their figure.

    Examples
    --------
    >>> from sklearn_evalkit.plot import BiasVarianceCurveDisplay
    >>> terms = {"bias": [0.10, 0.12, 0.20], "variance": [0.15, 0.06, 0.03]}
    >>> display = BiasVarianceCurveDisplay([1, 5, 9], terms, param_name="k").plot()
    """

    def __init__(
        self,
        param_range: Sequence[Any] | np.ndarray,
        terms: Mapping[str, ArrayLike],
        *,
        standard_errors: Mapping[str, ArrayLike] | None = None,
        param_name: str = "parameter",
        metric: str = "loss",
    ) -> None:
        self.param_range = param_range
        self.terms = terms
        self.standard_errors = standard_errors
        self.param_name = param_name
        self.metric = metric

    def plot(self, ax: Any = None) -> Self:
        """Draw the lines.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        BiasVarianceCurveDisplay
            This display.
        """
        ax = get_axes(ax)
        positions = self._set_up_axis(ax)
        order = np.argsort(positions)
        x, errors = positions[order], self.standard_errors or {}
        labels = {"loss": "test loss", "train_loss": "training loss"}
        self.lines_ = {}
        for name, term in self.terms.items():
            y, color = np.asarray(term)[order], _color(name)
            (self.lines_[name],) = ax.plot(
                x,
                y,
                "--" if name == "train_loss" else "-",
                color=color,
                marker=_MARKERS.get(name, "."),
                markersize=4,
                label=labels.get(name, literal(name)),
            )
            if name in errors:
                error = np.asarray(errors[name])[order]
                ax.fill_between(x, y - error, y + error, color=color, alpha=0.12, lw=0)
        bands = " (± one standard error)" if errors else ""
        ax.set(xlabel=literal(self.param_name), ylabel=literal(self.metric) + bands)
        ax.legend()
        self.ax_, self.figure_ = ax, ax.figure
        return self

    def _set_up_axis(self, ax: Any) -> np.ndarray:
        """Choose the scale and the ticks, and return where each value sits."""
        values = list(self.param_range)
        if not all(map(_is_finite_number, values)):
            ax.set_xticks(range(len(values)), [literal(value) for value in values])
            return np.arange(len(values))
        x = np.array(values, dtype=float)
        if _grows_by_factors(np.unique(x)):
            ax.set_xscale("log")
        elif all(isinstance(value, Integral) for value in values):
            ticker = import_optional("matplotlib.ticker", "Plotting")
            ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True))
        return x


def _is_finite_number(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and bool(np.isfinite(float(value)))


def _grows_by_factors(x: np.ndarray) -> bool:
    """Whether sorted values are spaced more evenly on a logarithmic axis."""
    if len(x) < 3 or x[0] <= 0 or x[-1] < 10 * x[0]:
        return False
    steps, log_steps = np.diff(x), np.diff(np.log(x))
    return bool(log_steps.max() / log_steps.min() < steps.max() / steps.min())
