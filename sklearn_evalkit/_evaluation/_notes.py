"""Saying once what holds for many models, metrics, levels or thresholds."""

import re
from collections.abc import Iterable
from typing import TypeVar

Place = TypeVar("Place")

# An effective number, which differs a little from place to place.
_FIGURE = re.compile(r"(?:(?<=worth about )|(?<=equivalent of only ))(\d+(?:\.\d+)?)")


def gather(notes: Iterable[tuple[Place, str]]) -> dict[str, list[Place]]:
    """Each note with its places. Those that differ only in a figure give its range."""
    alike: dict[tuple[str, ...], list[tuple[Place, list[str]]]] = {}
    for place, note in notes:
        parts = _FIGURE.split(note, maxsplit=1)
        alike.setdefault(tuple(parts[::2]), []).append((place, parts[1::2]))
    gathered = {}
    for words, found in alike.items():
        figures = sorted((figure for _, own in found for figure in own), key=float)
        span = " to ".join(dict.fromkeys(figures[:1] + figures[-1:]))
        gathered[span.join(words)] = [place for place, _ in found]
    return gathered
