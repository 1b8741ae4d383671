"""Everything that a result says beside its numbers.

Each topic's file words its notes, one function for each code. Other code calls that
function with the facts, and hands the `Note` on until it reaches a result's `notes`.
It may read a note's `code` and `fields`, and never its text.
"""

from .._utils._note import Note, as_note, merge_notes
from ._note import (
    gather_notes,
    info,
    keeping_warnings,
    noting_warnings,
    warn_of,
    warning,
    warnings_in,
    with_warnings,
)

__all__ = [
    "Note",
    "as_note",
    "gather_notes",
    "info",
    "keeping_warnings",
    "merge_notes",
    "noting_warnings",
    "warn_of",
    "warning",
    "warnings_in",
    "with_warnings",
]
