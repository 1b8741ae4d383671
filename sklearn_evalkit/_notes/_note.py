"""The note itself, and how notes are declared, merged and raised as warnings."""

import functools
import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, Literal, ParamSpec

from .._utils._validation import warn

Severity = Literal["info", "warning"]
Facts = ParamSpec("Facts")

_MAX_NAMED_SUBJECTS = 8


class Note(str):
    """A remark on a result. It is its own text, so it prints and compares as a string.

    `code` names the kind of remark, and `fields` holds the facts that `message` quotes.
    `subjects` are the models, classes or subgroups that it concerns, if not all.
    """

    code: str
    severity: Severity
    fields: Mapping[str, Any]
    message: str
    subjects: tuple[str, ...]

    def __new__(
        cls,
        code: str,
        severity: Severity,
        fields: Mapping[str, Any],
        message: str,
        subjects: tuple[str, ...] = (),
    ) -> "Note":
        note = super().__new__(cls, _list_subjects(subjects) + message)
        note.code, note.severity, note.fields = code, severity, dict(fields)
        note.message, note.subjects = message, subjects
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, self.severity, self.fields, self.message, self.subjects

    def about(self, *subjects: str) -> "Note":
        """The same note for some subjects only, such as ``"class 'a'"``."""
        return Note(self.code, self.severity, self.fields, self.message, subjects)


def info(word: Callable[Facts, str]) -> Callable[Facts, Note]:
    """Declare a note that is shown with its result. The function's name is its code."""
    return _declare(word, "info")


def warning(word: Callable[Facts, str]) -> Callable[Facts, Note]:
    """Declare a note that is also raised as a `ReliabilityWarning`."""
    return _declare(word, "warning")


def merge_notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Join the notes that differ only in subject or figures; warnings come first."""
    kinds: dict[Hashable, list[Note]] = {}
    for note in notes:
        kinds.setdefault(_kind_of(note), []).append(note)
    merged = map(_join, kinds.values())
    return tuple(sorted(merged, key=lambda note: note.severity != "warning"))


def warn_of(notes: Iterable[Note]) -> None:
    """Raise each warning among the notes once, at the user's call."""
    for note in merge_notes(notes):
        if note.severity == "warning":
            warn(note)


def _declare(word: Callable[Facts, str], severity: Severity) -> Callable[Facts, Note]:
    signature = inspect.signature(word)

    @functools.wraps(word)
    def make(*args: Facts.args, **kwargs: Facts.kwargs) -> Note:
        fields = signature.bind(*args, **kwargs).arguments
        return Note(word.__name__, severity, fields, word(*args, **kwargs))

    return make


def _kind_of(note: Note) -> Hashable:
    """Notes with no subject cannot say whose figures they quote, so theirs count."""
    if not note.subjects:
        return note.code, note.message
    words = (
        v for v in note.fields.values() if isinstance(v, bool) or not _is_figure(v)
    )
    return note.code, tuple(map(repr, words))


def _is_figure(value: Any) -> bool:
    return isinstance(value, Real)


def _join(alike: list[Note]) -> Note:
    first = alike[0]
    subjects = tuple(dict.fromkeys(name for note in alike for name in note.subjects))
    message = first.message
    if len(subjects) > 1 and any(note.message != message for note in alike):
        message += f" (These figures are for {first.subjects[0]}.)"
    return Note(first.code, first.severity, first.fields, message, subjects)


def _list_subjects(subjects: tuple[str, ...]) -> str:
    if not subjects:
        return ""
    n_more = len(subjects) - _MAX_NAMED_SUBJECTS
    more = f" and {n_more:,} more" if n_more > 0 else ""
    return f"For {', '.join(subjects[:_MAX_NAMED_SUBJECTS])}{more}: "
