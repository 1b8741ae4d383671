"""Reading a class, an output or a quantile's level from the name of a column."""

import re
from collections.abc import Sequence
from typing import Any

_PROBABILITY_WORDS = r"(?i:[\W_]*(p|prob|proba|probability|pred|confidence))+[\W_]*"
# Before a label, a minus sign or a decimal point belongs to another number.
_PREFIX = r"(.*[^\w.-]|.*_|.*\D[.-])?"
_SUFFIX = r"([^\w.].*|_.*|\.\D.*)"


def class_of_single_column(name: Any, classes: Sequence[Any]) -> int | None:
    """The position of the class that a lone column of predictions is named for.

    The name is the class, alone or after a word for a probability. Under any other
    name, such as ``risk_a`` or ``model_0``, the column names no class.
    """
    return _named(str(name), classes, rf"({_PROBABILITY_WORDS})?", r"[)\]]?")


def match_columns(
    names: Sequence[Any], labels: Sequence[Any], what: str, *, is_ordered: bool = False
) -> list[int]:
    """The position of each label's column, where the labels are classes or outputs.

    A name starts or ends with its label, as in ``ill_score`` and ``proba_ill``. Columns
    without names are in the labels' order. So are those whose names hold no label, if
    the user has stated the order (`is_ordered`).
    """
    in_order = list(range(len(labels)))
    names = [str(name) for name in names]
    has_a_label = False
    for before, after in (
        (f"({_PREFIX}|{_PROBABILITY_WORDS})", r"[)\]]?"),
        ("", _SUFFIX),
    ):
        matches = [_named(name, labels, before, after) for name in names]
        if set(matches) == set(in_order):
            return [matches.index(position) for position in in_order]
        has_a_label |= any(position is not None for position in matches)
    are_numbered = names == [str(position) for position in in_order]
    if not names or are_numbered or (is_ordered and not has_a_label):
        return in_order
    raise ValueError(
        f"{what} has the columns {shortened(names)}, which do not match "
        f"{shortened(list(labels))}. Name each column by its class or output, or "
        "pass .to_numpy() if the columns are in that order."
    )


def match_levels(names: Sequence[Any], levels: Sequence[float], what: str) -> list[int]:
    """The position of each quantile's column: by name if all are like ``q0.05``."""
    in_names = [re.findall(r"(?<![\d.])0\.\d+", str(name)) for name in names]
    if not names or any(len(numbers) != 1 for numbers in in_names):
        # Otherwise only the words "lower" and "upper" move a column.
        words = [str(name).lower() for name in names] or [""] * len(levels)
        ranks = [("upper" in word) - ("lower" in word) for word in words]
        return sorted(range(len(levels)), key=ranks.__getitem__)
    named = [round(float(number), 7) for (number,) in in_names]
    if sorted(named) != list(levels):
        raise ValueError(
            f"{what} has the columns {shortened(list(names))}, but the quantiles are "
            f"{tuple(levels)}. Give both the same levels, or pass .to_numpy() if the "
            "names do not hold levels."
        )
    return [named.index(level) for level in levels]


def shortened(labels: list[Any]) -> str:
    """A list for a message, cut after ten items."""
    return repr(labels) if len(labels) <= 10 else f"{repr(labels[:10])[:-1]}, ...]"


def _named(name: str, labels: Sequence[Any], before: str, after: str) -> int | None:
    """The longest label in the name: ``proba_not_ill`` is not about "ill"."""
    matches = [
        (len(str(label)), match["label"] == str(label), position)
        for position, label in enumerate(labels)
        if (
            match := re.fullmatch(f"{before}(?P<label>{_spelling(label)}){after}", name)
        )
    ]
    return max(matches)[-1] if matches else None


def _spelling(label: Any) -> str:
    if isinstance(label, int | float) and label == int(label):
        word = bool(label) if label in (0, 1) else label
        return rf"(?i:{re.escape(str(word))}|{int(label)}(\.0)?)"
    return f"(?i:{re.escape(str(label))})"
