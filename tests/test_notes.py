"""Notes are strings with a code, a severity and fields."""

import pickle
import warnings

import pytest

from sklearn_evalkit._notes import (
    gather_notes,
    info,
    keeping_warnings,
    merge_notes,
    warn_of,
    warning,
)
from sklearn_evalkit.exceptions import ReliabilityWarning


@warning
def few_rows(metric, count):
    return f"{metric} rests on {count} rows."


@info
def pooled():
    return "The folds are pooled."


def test_a_note_is_its_text_and_survives_pickling():
    note = pickle.loads(pickle.dumps(few_rows("auc", 3).about("'north'")))
    assert note == "For 'north': auc rests on 3 rows."
    assert (note.code, note.severity) == ("few_rows", "warning")
    assert note.fields == {"metric": "auc", "count": 3}


def test_notes_that_differ_only_in_their_subject_are_merged():
    notes = [pooled(), few_rows("auc", 3).about("a"), few_rows("auc", 4).about("b")]
    merged = merge_notes([*notes, few_rows("f1", 3).about("a"), pooled()])
    assert merged == (
        "For a, b: auc rests on 3 rows. (These figures are for a.)",
        "For a: f1 rests on 3 rows.",
        "The folds are pooled.",
    )
    assert merge_notes(merged) == merged


def test_only_warnings_are_raised_and_each_once():
    notes = [few_rows("auc", 3).about(str(number)) for number in range(20)]
    with pytest.warns(ReliabilityWarning, match="7 and 12 more: auc") as raised:
        warn_of([pooled(), *notes])
    assert len(raised) == 1


def test_a_note_names_its_subjects_unless_it_holds_for_all():
    notes = gather_notes({"a": [pooled(), few_rows("auc", 3)], "b": [pooled()]})
    assert notes == ("For a: auc rests on 3 rows.", "The folds are pooled.")
    (nested,) = gather_notes({"tree": notes[:1], "forest": []})
    assert nested.subjects == ("a of tree",)


def test_a_warning_that_was_raised_early_is_kept_and_not_raised_again():
    with pytest.warns(ReliabilityWarning, match="3 rows"), keeping_warnings() as kept:
        warn_of([few_rows("auc", 3)])
    assert [(note.code, note.severity) for note in kept] == [("few_rows", "warning")]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_of([few_rows("auc", 3), *kept, few_rows("f1", 3)])
    assert [str(each.message) for each in caught] == ["f1 rests on 3 rows."]
