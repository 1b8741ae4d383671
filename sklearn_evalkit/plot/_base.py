"""What every display shares."""

from typing import Any

from .._utils._optional import import_optional

# Okabe and Ito's (2008) palette, which colour-blind readers can tell apart.
_SAFE_COLORS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#999999",
)


def get_axes(ax: Any, figsize: tuple[float, float] | None = None) -> Any:
    """Return `ax`, or the axes of a new figure when it is None."""
    if ax is not None:
        return ax
    pyplot = import_optional("matplotlib.pyplot", "Plotting")
    return pyplot.subplots(figsize=figsize, layout="constrained")[1]


def series_color(index: int) -> Any:
    """The user's colour cycle if they chose one, else a colour-blind safe one."""
    matplotlib = import_optional("matplotlib", "Plotting")
    cycle = matplotlib.rcParams["axes.prop_cycle"]
    if cycle == matplotlib.rcParamsDefault["axes.prop_cycle"]:
        turn, place = divmod(index, len(_SAFE_COLORS))
        return _shade(_SAFE_COLORS[place], turn % 3)
    return f"C{index}"


def _shade(color: str, turn: int) -> str:
    """The colour, then a darker and a lighter one, so that 21 series all differ."""
    if not turn:
        return color
    towards = 0 if turn == 1 else 255
    return "#" + bytes((c + towards) // 2 for c in bytes.fromhex(color[1:])).hex()


def ink_color() -> Any:
    """The style's text colour, for lines that must show on any background."""
    return import_optional("matplotlib", "Plotting").rcParams["text.color"]


def literal(text: object) -> str:
    """Keep matplotlib from reading a user's name as mathtext."""
    return str(text).replace("$", r"\$")


def legend_entry(name: object) -> str:
    """A user's name as a label. A legend skips one that starts with an underscore."""
    text = literal(name)
    return f" {text}" if text.startswith("_") else text
