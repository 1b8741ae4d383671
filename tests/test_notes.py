"""Notes are strings with a code, a severity and fields."""

import pickle

import pytest

from sklearn_evalkit._notes import info, merge_notes, warn_of, warning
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
