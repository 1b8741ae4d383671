import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict

from sklearn_evalkit import Bootstrap, Bootstrap632, ErrorEstimator, record_predictions
from tests.samples import classification

pytest.importorskip("matplotlib")
X, y = classification()
MODEL = LogisticRegression()


def test_the_confusion_matrix_pools_held_out_predictions():
    display = record_predictions(MODEL, X, y, cv=3).plot_confusion_matrix()
    expected = confusion_matrix(y, cross_val_predict(MODEL, X, y, cv=3))
    np.testing.assert_array_equal(display.confusion_matrix, expected)
    matrices = [
        record_predictions(MODEL, X, y, cv=splitter(4, random_state=0))
        .plot_confusion_matrix(normalize="true")
        .confusion_matrix
        for splitter in (Bootstrap, Bootstrap632)
    ]
    np.testing.assert_array_equal(*matrices)


@pytest.mark.parametrize("pos_label", ["no", "yes"])
def test_the_roc_curve_shows_the_auc_for_either_class(pos_label):
    record = record_predictions(MODEL, X, np.array(["no", "yes"])[y], cv=3)
    legend = record.plot_roc(pos_label=pos_label).ax_.get_legend()
    auc = record.score("roc_auc").mean()
    texts = " ".join(text.get_text() for text in legend.get_texts())
    assert f"{auc:.2f}" in texts or f"{auc:.3f}" in texts
    with pytest.raises(ValueError, match="Name the positive class"):
        record.plot_roc()


def test_plots_say_what_they_lack():
    assert record_predictions(MODEL, X, y, cv=3).plot_confidence().ax_.get_xlabel()
    with pytest.raises(ValueError, match="needs predict_proba"):
        record_predictions(MODEL, X, y, cv=3, scoring="error").plot_confidence()
    with pytest.raises(ValueError, match="needs a classifier"):
        record_predictions(Ridge(), X, y, cv=3).plot_roc()


def test_training_rows_are_not_called_out_of_bag():
    estimator = ErrorEstimator(
        MODEL, method="resubstitution", scoring=["roc_auc", "error"]
    )
    record = estimator.fit(X, y).record_
    assert "in training" in record.plot_confusion_matrix().ax_.get_title()
    texts = record.plot_roc().ax_.get_legend().get_texts()
    assert any("apparent AUC" in text.get_text() for text in texts)
