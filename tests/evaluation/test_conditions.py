"""A result says which threshold, class and averaging its numbers rest on."""

import numpy as np
import pytest

from sklearn_evalkit import CVMethod, Evaluation
from sklearn_evalkit.metrics import get_scorer
from tests.evaluation.common import risks

TRUTH, GOOD, POOR = risks()
WORDS = np.array(["well", "ill"])[TRUTH]
RULE = "Class 'ill' is predicted where its risk is at least 0.3."


def given(**options):
    models = {"good": GOOD, "poor": POOR}
    return Evaluation.from_predictions(WORDS, models, pos_label="ill", **options)


def test_every_answer_after_a_threshold_names_it():
    runs = given().at_threshold(0.3)
    results = [
        runs.estimate("sensitivity", model="good"),
        runs.compare("good", "poor"),
        runs.compare_all("net_benefit"),
        runs.by(np.arange(200) % 3, model="good"),
    ]
    assert [result.notes[0] for result in results] == [RULE] * 4
    assert RULE in runs.summary().to_markdown()
    assert "at least 0.3." in runs.summary().to_latex()
    assert not any("risk" in note for note in given().compare("good", "poor").notes)


def test_a_net_benefit_at_another_threshold_says_so():
    assert "net_benefit for threshold=0.5" in repr(
        given().estimate("net_benefit", model="good")
    )
    runs, own = given().at_threshold(0.3), get_scorer("net_benefit", threshold=0.1)
    assert "net_benefit for threshold=0.1" in repr(runs.estimate(own, model="good"))
    table = runs.summary({"cautious": own, "usual": "net_benefit"})
    assert table.notes == (
        "cautious is for threshold=0.1.",
        "usual is for threshold=0.3.",
    )
    assert table.notes[0] in table.to_markdown()


def test_an_exported_table_names_the_positive_class_and_the_weights():
    text = given(sample_weight=1 + GOOD).summary(["error", "ppv"]).to_markdown()
    assert "Rows are weighted. The positive class is 'ill' in ppv." in text


def test_a_decision_curve_says_how_a_threshold_can_agree():
    runs = given(folds=np.digitize(np.arange(200), [20, 80]))
    curve, cut = runs.decision_curve([0.3]), runs.at_threshold(0.3)
    assert "CVMethod(pooled=True)" in curve.notes[0]
    benefit = pytest.approx(curve.net_benefit)
    assert cut.summary("net_benefit").estimates != benefit
    assert cut.summary("net_benefit", method=CVMethod(pooled=True)).estimates == benefit
    assert given(folds=np.arange(200) // 40).decision_curve([0.3]).notes == ()
