"""A remark on a result, and how remarks are merged. `_notes` words them."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, Literal, Self

Severity = Literal["info", "warning"]

_MAX_NAMED_SUBJECTS = 8


class Note(str):
    """A remark on a result. It is its own text, so it prints and compares as a string.

    `code` names the kind of remark, and `fields` holds the facts that `message` quotes.
    `subjects` are the models, classes or subgroups that it concerns, if not all.
    `was_raised` marks a warning that the user has seen, so that it is not raised again.
    """

    code: str
    severity: Severity
    fields: Mapping[str, Any]
    message: str
    subjects: tuple[str, ...]
    was_raised: bool

    def __new__(
        cls,
        code: str,
        severity: Severity,
        fields: Mapping[str, Any],
        message: str,
        subjects: tuple[str, ...] = (),
        was_raised: bool = False,
    ) -> Self:
        note = super().__new__(cls, _list_subjects(subjects) + message)
        note.code, note.severity, note.fields = code, severity, dict(fields)
        note.message, note.subjects, note.was_raised = message, subjects, was_raised
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, self.severity, self.fields, self.message, self.subjects

    def changed(self, **changes: Any) -> "Note":
        """A copy with other values for some attributes."""
        return Note(**(vars(self) | changes))

    def about(self, *subjects: str) -> "Note":
        """The same note for some subjects only, such as ``"class 'a'"``."""
        return self.changed(subjects=subjects)

    @property
    def kind(self) -> Hashable:
        """Equal for notes that differ only in their subjects and figures."""
        words = (
            value
            for value in self.fields.values()
            if isinstance(value, bool) or not isinstance(value, Real)
        )
        return self.code, tuple(map(repr, words))


def as_note(text: str) -> Note:
    """A note as it is; plain text, as from a saved file, becomes a note."""
    if isinstance(text, Note):
        return text
    return Note("text", "info", {"text": text}, text)


def merge_notes(notes: Iterable[str]) -> tuple[Note, ...]:
    """Join the notes that differ only in subject or figures; warnings come first."""
    kinds: dict[Hashable, list[Note]] = {}
    for note in map(as_note, notes):
        # A note with no subject cannot say whose figures it quotes, so they count.
        kinds.setdefault(note.kind if note.subjects else note.message, []).append(note)
    merged = map(_join, kinds.values())
    return tuple(sorted(merged, key=lambda note: note.severity != "warning"))


def _join(alike: list[Note]) -> Note:
    first = max(alike, key=lambda note: note.severity == "warning")
    subjects = tuple(dict.fromkeys(name for note in alike for name in note.subjects))
    message = first.message
    is_mixed = len(subjects) > 1 and any(note.message != message for note in alike)
    if is_mixed and len(first.subjects) == 1:
        message += f" (These figures are for {first.subjects[0]}.)"
    was_raised = any(note.was_raised for note in alike)
    return first.changed(message=message, subjects=subjects, was_raised=was_raised)


def _list_subjects(subjects: tuple[str, ...]) -> str:
    if not subjects:
        return ""
    n_more = len(subjects) - _MAX_NAMED_SUBJECTS
    more = f" and {n_more:,} more" if n_more > 0 else ""
    return f"For {', '.join(subjects[:_MAX_NAMED_SUBJECTS])}{more}: "
