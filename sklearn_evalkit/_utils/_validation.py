"""Argument checks and warnings shared by every layer."""

import difflib
import inspect
import os
import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..exceptions import ReliabilityWarning
from ._warnings import ABOUT_A_RESULT, RAISED_WARNINGS

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep

# Far above real use, so that a slip of the keyboard is refused and not waited for.
MAX_REPETITIONS = 1_000_000
MAX_SIMULATED = 10_000_000


def check_option(name: str, value: Any, options: Iterable[Any]) -> None:
    """Refuse a value that is not among `options`, and list them."""
    options = list(options)
    value = bool(value) if isinstance(value, np.bool_) else value
    if any(isinstance(value, type(option)) and value == option for option in options):
        return
    texts = [option for option in options if isinstance(option, str)]
    close = difflib.get_close_matches(str(value), texts, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(
        f"Unknown {name}={value!r}.{hint} Choose from {', '.join(map(repr, options))}."
    )


def check_fraction(name: str, value: Any) -> float:
    """Return a number that lies strictly between 0 and 1."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number between 0 and 1, got {value!r}.")
    if not 0 < float(value) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, got {value!r}.")
    return float(value)


def check_quantiles(quantiles: Any) -> tuple[float, ...]:
    """Return one level or several, which rise and lie strictly between 0 and 1."""
    given = np.atleast_1d(np.asarray(quantiles, dtype=object)).tolist()
    # Rounded, so that (1 - 0.9) / 2 and np.linspace give the levels that were meant.
    levels = tuple(round(check_fraction("quantiles", level), 7) for level in given)
    if not levels or levels != tuple(sorted(set(levels))):
        raise ValueError(
            "quantiles must be the levels of the predicted columns in rising order, "
            f"each once, as in [0.05, 0.5, 0.95], got {list(levels)}."
        )
    return levels


def check_count(
    name: str, value: Any, minimum: int = 1, maximum: int | None = MAX_REPETITIONS
) -> int:
    """Return a whole number from `minimum` to `maximum`.

    The default limit suits resamples, repeats and permutations; simulated rows and
    draws take `MAX_SIMULATED`. None is for a count that orders no work, or one that
    the size of the data bounds.
    """
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, got {value!r}.")
    count = int(value)
    if count < minimum:
        raise ValueError(f"{name} must be at least {minimum}, got {value!r}.")
    if maximum is not None and count > maximum:
        raise ValueError(
            f"{name} is {count:,}, past the limit of {maximum:,}. Pass a smaller "
            "number."
        )
    return count


def check_rows_or_share(name: str, value: Any) -> None:
    """Require a number of rows, which only the data can bound, or a share of them."""
    if isinstance(value, Integral):
        check_count(name, value, maximum=None)
    else:
        check_fraction(name, value)


def draw_seed(random_state: Any) -> int:
    """Turn any `random_state` into one integer; an integer stays itself."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None:
        # As in scikit-learn, np.random.seed governs what is left unseeded.
        return int(np.random.randint(2**31))  # noqa: NPY002
    raise ValueError(
        "random_state must be None, a whole number from 0 to 2**32 - 1, a RandomState "
        f"or a Generator, got {random_state!r}."
    )


def warn(message: str, category: type[Warning] = ReliabilityWarning) -> None:
    """Warn at the first line outside this package, which is the user's call."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    if category in ABOUT_A_RESULT:
        for raised in RAISED_WARNINGS.get():
            raised.append(message)
    warnings.warn(str(message), category, stacklevel=level)


def check_named(argument: str, items: Any, example: str) -> None:
    """Require a dict with text keys and at least one item."""
    if not isinstance(items, Mapping) or not all(isinstance(k, str) for k in items):
        given = repr(items)
        if hasattr(items, "shape") or len(given) > 60:
            given = type(items).__name__
            if isinstance(items, Mapping):
                given = f"the key {next(k for k in items if not isinstance(k, str))!r}"
        raise TypeError(
            f"{argument} must be a dict with text names, such as {example}, got "
            f"{given}."
        )
    if not items:
        raise ValueError(f"{argument} is empty. Pass a dict such as {example}.")
