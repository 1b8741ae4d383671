"""How notes are declared, gathered and raised as warnings."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from .._utils._note import Note, Severity, as_note, merge_notes
from .._utils._validation import warn
from .._utils._warnings import RAISED_WARNINGS

Facts = ParamSpec("Facts")
Answer = TypeVar("Answer")


def info(word: Callable[Facts, str]) -> Callable[Facts, Note]:
    """Declare a note that is shown with its result. The function's name is its code."""
    return _declare(word, "info")


def warning(word: Callable[Facts, str]) -> Callable[Facts, Note]:
    """Declare a note that is also raised as a `ReliabilityWarning`."""
    return _declare(word, "warning")


def gather_notes(by_subject: Mapping[str, Iterable[str]]) -> tuple[Note, ...]:
    """Each note once, naming its subjects unless it holds for all of them alike."""
    own = {subject: merge_notes(notes) for subject, notes in by_subject.items()}
    counts = Counter(note for notes in own.values() for note in notes)
    return merge_notes(
        note if counts[note] == len(own) else _within(note, subject)
        for subject, notes in own.items()
        for note in notes
    )


def warnings_in(notes: Iterable[str]) -> tuple[Note, ...]:
    """The notes that are warnings."""
    return tuple(note for note in merge_notes(notes) if note.severity == "warning")


def warn_of(notes: Iterable[str]) -> None:
    """Raise each warning among the notes once, at the user's call."""
    for note in warnings_in(notes):
        if not note.was_raised:
            warn(note)


@contextmanager
def keeping_warnings() -> Iterator[list[Note]]:
    """Keep the warnings that checks and metrics raise, for the result's notes.

    They are still raised at once, so that the user need not wait for the fits to see
    them. The list is filled when the block ends.
    """
    raised: list[str] = []
    notes: list[Note] = []
    token = RAISED_WARNINGS.set((*RAISED_WARNINGS.get(), raised))
    try:
        yield notes
    finally:
        RAISED_WARNINGS.reset(token)
    notes += (
        as_note(text).changed(severity="warning", was_raised=True) for text in raised
    )


def with_warnings(result: Any, raised: Iterable[Note]) -> Any:
    """The result, with those of `keeping_warnings`' notes that it lacks."""
    new = [note for note in raised if not _is_among(note, result.notes)]
    return replace(result, notes=(*new, *result.notes)) if new else result


def noting_warnings(ask: Callable[Facts, Answer]) -> Callable[Facts, Answer]:
    """Decorate a function so that its result notes every warning that it raised."""

    @functools.wraps(ask)
    def noting(*args: Facts.args, **kwargs: Facts.kwargs) -> Answer:
        with keeping_warnings() as raised:
            result = ask(*args, **kwargs)
        return with_warnings(result, raised)

    return noting


def _is_among(note: Note, notes: Iterable[Note]) -> bool:
    """Whether one of the notes says the same, perhaps for some subjects only."""
    return any(
        note in (other, other.message) or note.kind == other.kind for other in notes
    )


def _within(note: Note, subject: str) -> Note:
    inner = (f"{name} of {subject}" for name in note.subjects)
    return note.about(*inner) if note.subjects else note.about(subject)


def _declare(word: Callable[Facts, str], severity: Severity) -> Callable[Facts, Note]:
    signature = inspect.signature(word)

    @functools.wraps(word)
    def make(*args: Facts.args, **kwargs: Facts.kwargs) -> Note:
        fields = signature.bind(*args, **kwargs).arguments
        return Note(word.__name__, severity, fields, word(*args, **kwargs))

    return make
