import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek

approx = pytest.approx
RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 3))
VALUES = X[:, 0] + RNG.normal(size=240)
Y = (VALUES > 0) * 1
RISK = 1 / (1 + np.exp(-X[:, 0]))
KEPT = X[:, 1] > 0.2
MODELS = {"bayes": GaussianNB(), "logistic": LogisticRegression()}


def given(rows=slice(None), **options):
    options = {name: values[rows] for name, values in options.items()}
    predictions = {"a": RISK[rows], "b": RISK[rows] ** 2}
    return ek.Evaluation.from_predictions(
        Y[rows], predictions, random_state=0, **options
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"groups": np.arange(240) // 3}, {"sample_weight": 1 + X[:, 2] ** 2}],
)
def test_a_subset_of_a_test_set_is_the_test_set_of_those_rows(options):
    expected = given(KEPT, **options)
    for rows in (KEPT, np.flatnonzero(KEPT)[::-1], KEPT.tolist()):
        found = given(**options).subset(rows)
        assert found.summary().confidence_intervals == approx(
            expected.summary().confidence_intervals
        )
        assert found.compare("a", "b").pvalue == expected.compare("a", "b").pvalue


def test_a_score_is_that_of_the_rows_however_the_folds_divide_them():
    cv, few = KFold(10, shuffle=True, random_state=0), np.arange(240) < 25
    risk = cross_val_predict(GaussianNB(), X, Y, cv=cv, method="predict_proba")[:, 1]
    runs = ek.evaluate(GaussianNB(), X, Y, cv=cv).subset(few)
    assert runs.summary(["accuracy", "f1", "roc_auc"]).estimates[0] == approx(
        [
            metrics.accuracy_score(Y[few], risk[few] > 0.5),
            metrics.f1_score(Y[few], risk[few] > 0.5),
            metrics.roc_auc_score(Y[few], risk[few]),
        ]
    )


@pytest.mark.parametrize(
    "cv",
    [
        ek.FiveByTwoCV(random_state=0),
        ShuffleSplit(1, test_size=0.5, random_state=0),
        ShuffleSplit(4, test_size=0.3, train_size=0.5, random_state=0),
        ek.Bootstrap(15, stratify=False, random_state=0),
        TimeSeriesSplit(3),
    ],
)
def test_every_question_can_be_asked_and_saved(cv, tmp_path):
    full = ek.evaluate(MODELS, X, Y, cv=cv, random_state=0)
    runs = full.subset(KEPT)
    tested = full["bayes"].held_out()
    kept = KEPT[tested.rows]
    own = runs["bayes"].held_out()
    assert (np.flatnonzero(KEPT)[own.rows] == tested.rows[kept]).all()
    assert (own.responses["predict"] == tested.responses["predict"][kept]).all()
    assert np.isfinite(runs.summary().confidence_intervals).all()
    assert runs.compare("bayes", "logistic").pvalue > 0.05
    assert 0.3 < runs.calibration(model="logistic").slope < 3
    assert runs.tune_threshold("f1").estimate(model="bayes").estimate > 0.5
    assert "a subset of 240" in repr(runs)
    runs.save(tmp_path / "runs")
    assert repr(ek.Evaluation.load(tmp_path / "runs")) == repr(runs)


def test_leave_one_out_keeps_its_rows_scores():
    predicted = cross_val_predict(Ridge(), X[:40], VALUES[:40], cv=LeaveOneOut())
    runs = ek.evaluate(Ridge(), X[:40], VALUES[:40], cv=LeaveOneOut())
    expected = metrics.r2_score(VALUES[:20], predicted[:20])
    assert runs.subset(range(20)).estimate("r2").estimate == approx(expected)


def test_a_centre_that_was_left_out_is_a_test_set():
    centre = np.arange(240) % 3
    cv = LeaveOneGroupOut()
    labels = cross_val_predict(GaussianNB(), X, Y, groups=centre, cv=cv)
    runs = ek.evaluate(GaussianNB(), X, Y, groups=centre, cv=cv)
    found = runs.subset(centre == 1).estimate()
    alone = ek.Evaluation.from_predictions(Y[1::3], {"m": labels[1::3]}).estimate()
    assert found.confidence_interval == approx(alone.confidence_interval)
    assert [note.code for note in found.notes] == ["rows_of_one_group"]


def test_masks_are_checked_against_the_index_also_after_loading(tmp_path):
    pandas = pytest.importorskip("pandas")
    y = pandas.Series(Y, index=np.arange(240)[::-1] * 2)
    first, second = (pandas.Series(m, y.index) for m in (KEPT, X[:, 2] > 0))
    runs = ek.Evaluation.from_predictions(y, {"a": RISK})
    expected = runs.subset(first & second)
    frame = expected["a"].to_frame()
    assert frame["row"].tolist() == np.flatnonzero(first & second).tolist()
    runs.subset(first).save(tmp_path / "part")
    part, loaded = (
        runs.subset(first.astype("boolean")),
        ek.Evaluation.load(tmp_path / "part"),
    )
    for found in (
        part.subset(second),
        part.subset(second[first]),
        loaded.subset(second),
    ):
        assert found["a"].to_frame().equals(frame)
    for own, mask in [
        (runs, first[::-1]),
        (part, second[::-1]),
        (part, second[first][::-1]),
        (loaded, second[::-1]),
        (loaded, second[first]),
    ]:
        with pytest.raises(ValueError, match="index"):
            own.subset(mask)


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        ([], ValueError, "subset is empty"),
        (Y > 1, ValueError, "subset is empty"),
        (KEPT[1:], ValueError, "rows has 239"),
        (KEPT * 1, ValueError, "astype.bool"),
        ([3, 240], ValueError, "position 240"),
        (RISK, TypeError, "a mask"),
        ("age > 60", TypeError, "a mask"),
        ([None, *KEPT[1:]], TypeError, "none missing"),
    ],
)
def test_bad_rows_are_refused(rows, error, message):
    with pytest.raises(error, match=message):
        given().subset(rows)


def test_rows_without_evidence_and_new_models_are_refused():
    runs = ek.evaluate(Ridge(), X, VALUES, cv=TimeSeriesSplit(3))
    with pytest.raises(ValueError, match="only served for training"):
        runs.subset(range(10))
    with pytest.raises(ValueError, match="sample_weight of 0"):
        given(sample_weight=1.0 * KEPT).subset(~KEPT)
    with pytest.raises(ValueError, match="to the full evaluation"):
        runs.subset(KEPT).add({"other": Ridge(9)}, X, VALUES)
