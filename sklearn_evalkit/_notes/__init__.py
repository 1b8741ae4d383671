"""Everything that a result says beside its numbers.

Each topic's file words its notes, one function for each code. Other code calls that
function with the facts, and hands the `Note` on until it reaches a result's `notes`.
It may read a note's `code` and `fields`, and never its text.
"""

from ._note import Note, info, merge_notes, warn_of, warning

__all__ = ["Note", "info", "merge_notes", "warn_of", "warning"]
