"""Room for long names, and for one panel a model."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils._optional import import_optional
from ._base import literal

_MAX_COLUMNS = 4
_NAME_WIDTH = 44
_MAX_NAME_CHARACTERS_INSIDE = 36


def wrapped(text: object, width: int) -> str:
    """A user's text in lines of at most `width` characters, with nothing dropped."""
    lines = (textwrap.fill(line, width) for line in str(text).splitlines())
    return literal("\n".join(lines))


def shortened(name: str, width: int) -> str:
    """A long name without its middle, since names often differ only at one end."""
    if len(name) <= width:
        return name
    return f"{name[: width // 2 - 1]}...{name[2 - width // 2 :]}"


def wrap_names(models: Sequence[str]) -> list[str]:
    """Names as literal text, the long ones on several lines."""
    wrapper = textwrap.TextWrapper(_NAME_WIDTH, break_long_words=False)
    return [literal(wrapper.fill(str(name))) for name in models]


def text_inches(labels: Sequence[str]) -> float:
    """The width of the widest label in the current font."""
    font = import_optional("matplotlib.font_manager", "Plotting").FontProperties()
    paths = import_optional("matplotlib.textpath", "Plotting").text_to_path
    lines = [line for label in labels for line in label.split("\n")]
    return (
        max(paths.get_text_width_height_descent(x, font, False)[0] for x in lines) / 72
    )


def inches(artist: Any) -> tuple[float, float]:
    """The width and height of something drawn."""
    box = artist.get_window_extent()
    return box.width / artist.figure.dpi, box.height / artist.figure.dpi


def name_rows(ax: Any, names: list[str], *, own_figure: bool) -> None:
    """Name the lines of `ax`. Our own figure grows to hold them; a user's cannot."""
    width = 64 if own_figure else max(int(4 * ax.figure.get_figwidth()), 16)
    ax.set_yticks(range(len(names)), [wrapped(name, width) for name in names])
    if own_figure and names:
        widest, tallest = np.max([inches(t) for t in ax.get_yticklabels()], axis=0)
        figure_width, figure_height = ax.figure.get_size_inches()
        ax.figure.set_size_inches(
            figure_width + widest, figure_height + max(tallest - 0.2, 0) * len(names)
        )


def make_room_for_legend(ax: Any, names: Sequence[str | None]) -> None:
    """Take a legend of many or long names off the curves, and widen the figure."""
    if sum(len(name or "") + 4 for name in names) <= _MAX_NAME_CHARACTERS_INSIDE:
        return
    title = ax.get_legend().get_title().get_text()
    legend = ax.legend(title=title, loc="upper left", bbox_to_anchor=(1.02, 1))
    ax.set_aspect("auto")  # the layout cannot make room around a fixed shape
    width, height = inches(legend)
    figure_width, figure_height = ax.figure.get_size_inches()
    ax.figure.set_size_inches(figure_width + width, max(figure_height, height + 1))


def get_panels(
    ax: Any,
    n_panels: int,
    size: tuple[float, float],
    n_columns: int = _MAX_COLUMNS,
    **shared: Any,
) -> np.ndarray:
    """The user's axes, or those of a new figure with panels of this `size`."""
    if ax is not None:
        axes = np.ravel(ax)
        if len(axes) != n_panels:
            raise ValueError(
                f"This plot has {n_panels} panels, so ax must hold {n_panels} axes, "
                f"got {len(axes)}. Pass that many, or leave ax=None."
            )
        return axes
    n_rows = math.ceil(n_panels / n_columns)
    n_columns = math.ceil(n_panels / n_rows)
    pyplot = import_optional("matplotlib.pyplot", "Plotting")
    axes = pyplot.subplots(
        n_rows,
        n_columns,
        figsize=(size[0] * n_columns, size[1] * n_rows),
        layout="constrained",
        squeeze=False,
        **shared,
    )[1].ravel()
    for spare in axes[n_panels:]:
        spare.remove()
    return axes[:n_panels]
