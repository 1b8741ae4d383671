"""Predictions from elsewhere are read rightly, or refused with the cause."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict

from sklearn_evalkit import Evaluation, evaluate
from tests.evaluation.common import GROUPS, MODELS, X, risks, y

TRUTH, RISK, OTHER = risks()
LABELS = (RISK >= 0.5).astype(int)
WORDS = np.array(["no", "yes"])
RNG = np.random.default_rng(0)
THREE, SHARES = RNG.integers(3, size=200), RNG.dirichlet([1, 1, 1], 200)
VALUES = RNG.normal(size=200)


def read(truth, predicted, **options):
    return Evaluation.from_predictions(truth, {"m": predicted}, **options)


def value(runs, scoring):
    return runs.estimate(scoring, interval=None).estimate


@pytest.mark.parametrize(
    ("truth", "predicted", "reading", "scoring", "function"),
    [
        (TRUTH, LABELS, "labels", "accuracy", metrics.accuracy_score),
        (TRUTH == 1, LABELS * 1.0, "labels", "f1", metrics.f1_score),
        (WORDS[TRUTH], WORDS[LABELS], "labels", "error", metrics.zero_one_loss),
        (TRUTH, RISK, "probabilities of 1", "brier", metrics.brier_score_loss),
        (TRUTH, RISK[:, None], "probabilities of 1", "log_loss", metrics.log_loss),
        (TRUTH, 4 * RISK - 2, "scores of 1", "roc_auc", metrics.roc_auc_score),
        (THREE, SHARES, "probabilities", "log_loss", metrics.log_loss),
        (VALUES, RISK, "values", "mae", metrics.mean_absolute_error),
        (THREE, THREE + VALUES, "values", "r2", metrics.r2_score),
        (SHARES, SHARES[::-1], "values", "mse", metrics.mean_squared_error),
        (SHARES > 0.3, SHARES > 0.4, "labels", "accuracy", metrics.accuracy_score),
    ],
)
def test_the_one_reading_that_fits_is_taken(
    truth, predicted, reading, scoring, function
):
    runs = read(truth, predicted)
    assert value(runs, scoring) == pytest.approx(function(truth, predicted))
    assert f"read as {reading} model" in " ".join(repr(runs.summary(scoring)).split())


@pytest.mark.parametrize("library", ["list", "pandas", "polars"])
def test_containers_give_the_same_numbers(library):
    if library == "list":
        column = table = np.ndarray.tolist
    else:
        module = pytest.importorskip(library)
        column, table = module.Series, module.DataFrame
    given = {"labels": WORDS[LABELS], "risk": RISK, "both": np.c_[1 - RISK, RISK]}
    held = {k: (column if v.ndim == 1 else table)(v) for k, v in given.items()}
    found, expected = (
        Evaluation.from_predictions(truth, predictions, pos_label="yes").summary(
            "error"
        )
        for truth, predictions in [(column(WORDS[TRUTH]), held), (WORDS[TRUTH], given)]
    )
    np.testing.assert_array_equal(found.estimates, expected.estimates)
    np.testing.assert_allclose(found.estimates, np.mean(TRUTH != LABELS))


def test_one_number_a_row_belongs_to_the_positive_class():
    for predicted in (1 - RISK, 2 - 4 * RISK):
        runs = read(WORDS[TRUTH], predicted, pos_label="no")
        assert value(runs, "roc_auc") == pytest.approx(
            metrics.roc_auc_score(TRUTH, RISK)
        )
    runs = read(WORDS[TRUTH], 1 - RISK, pos_label="no")
    expected = metrics.recall_score(TRUTH, LABELS, pos_label=0)
    assert value(runs, "sensitivity") == pytest.approx(expected)


def test_columns_follow_classes_or_their_own_names():
    expected = pytest.approx(metrics.log_loss(THREE, SHARES))
    assert (
        value(read(THREE, SHARES[:, [2, 0, 1]], classes=[2, 0, 1]), "log_loss")
        == expected
    )
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(SHARES, columns=["a", "b", "c"])[["c", "a", "b"]]
    assert value(read(np.array(list("abc"))[THREE], frame), "log_loss") == expected


def test_a_class_that_is_only_predicted_counts_as_wrong():
    truth, predicted = WORDS[TRUTH], np.where(RISK < 0.1, "unsure", WORDS[LABELS])
    runs = Evaluation.from_predictions(
        truth, {"m": predicted, "other": WORDS[LABELS]}, classes=["no", "yes", "unsure"]
    )
    expected = [
        metrics.f1_score(truth, labels, labels=["no", "yes"], average="macro")
        for labels in (predicted, WORDS[LABELS])
    ]
    assert runs.summary("macro_f").estimates[:, 0] == pytest.approx(expected)
    assert runs.compare("m", "other", "macro_f").difference == pytest.approx(
        expected[0] - expected[1]
    )


def test_rounded_probabilities_pass():
    found = value(read(THREE, SHARES.round(2).clip(0.001)), "error")
    assert found == pytest.approx(np.mean(SHARES.argmax(axis=1) != THREE), abs=0.01)


def test_the_callers_arrays_are_not_kept_or_changed():
    truth, predicted = THREE.copy(), SHARES.round(3)
    runs = read(truth, predicted)
    np.testing.assert_array_equal(predicted, SHARES.round(3))
    before = value(runs, "brier")
    truth[:], predicted[:] = 0, 0
    assert value(runs, "brier") == before


def test_out_of_fold_predictions_give_the_numbers_of_evaluate():
    splits = list(
        RepeatedStratifiedKFold(n_splits=4, n_repeats=2, random_state=0).split(X, y)
    )
    folds = np.empty((2, len(y)), dtype=int)
    for number, (_, test) in enumerate(splits):
        folds[number // 4, test] = number % 4 + 1
    predictions = {
        name: [
            cross_val_predict(model, X, y, cv=splits[i : i + 4], method="predict_proba")
            for i in (0, 4)
        ]
        for name, model in MODELS.items()
    }
    given = Evaluation.from_predictions(y, predictions, folds=folds)
    fitted = evaluate(MODELS, X, y, cv=splits)
    np.testing.assert_allclose(given.summary().estimates, fitted.summary().estimates)
    # Given predictions lack those of the training rows, which the intervals also read.
    records = {name: fitted[name].replace(training_sample=None) for name in fitted}
    fitted = Evaluation(replace(fitted._runs, records=records))
    np.testing.assert_allclose(
        given.summary().confidence_intervals, fitted.summary().confidence_intervals
    )
    assert given.compare("lda", "bayes").pvalue == pytest.approx(
        fitted.compare("lda", "bayes").pvalue
    )
    assert "algorithm" in given.summary().about
    assert "fitted models" in read(TRUTH, RISK).summary().about


def test_folds_that_split_a_group_are_warned_of():
    with pytest.warns(UserWarning, match="one group in different folds"):
        read(y, y, folds=np.arange(80) % 4, groups=GROUPS)


@pytest.mark.parametrize(
    ("truth", "predicted", "options", "message"),
    [
        (TRUTH, RISK[1:], {}, r"200 rows.*'m' have shape \(199,\)"),
        (TRUTH, RISK, {"groups": TRUTH[1:]}, "groups has 199"),
        (TRUTH, np.r_[np.nan, RISK[1:]], {}, "'m' has NaN.*position 0"),
        (TRUTH, [None, *RISK[1:]], {}, "'m' has NaN"),
        (WORDS[TRUTH], [np.nan, *WORDS[LABELS][1:]], {}, "'m' has NaN"),
        (np.r_[np.nan, TRUTH[1:]], RISK, {}, "y_true has NaN"),
        (TRUTH, 1.2 * RISK, {}, r"outside \[0, 1\]"),
        (TRUTH, 100 * RISK, {}, "percentages"),
        (TRUTH, RISK - 0.5, {"response": "probabilities"}, r"lie in \[0, 1\]"),
        (THREE, 0.9 * SHARES, {}, "do not sum to 1"),
        (TRUTH, SHARES, {}, "3 columns, but there are 2 classes"),
        (THREE, RISK, {}, "one column of probabilities for each"),
        (TRUTH, LABELS.astype(str), {}, "another type"),
        (WORDS[TRUTH], LABELS, {}, "another type"),
        (WORDS[TRUTH], np.char.title(WORDS[LABELS]), {}, "not among the classes"),
        (WORDS[TRUTH], RISK, {}, "pos_label"),
        (TRUTH + 1, RISK, {}, "pos_label=1 or pos_label=2"),
        (np.eye(3)[THREE], SHARES, {}, "argmax"),
        (TRUTH, RISK, {"pos_label": "yes"}, "not among the classes"),
        (TRUTH, LABELS, {"classes": [1, 2]}, "lacks 0"),
        (0 * TRUTH, RISK, {}, "only one class"),
        (np.arange(200), np.arange(200), {}, "classes or quantities"),
        (VALUES, RISK, {"response": "probabilities"}, "y_true has fractions"),
        (TRUTH, RISK, {"response": "proba"}, "Unknown response"),
        (TRUTH, RISK, {"response": {"n": "scores"}}, "Unknown model"),
        (TRUTH, RISK, {"folds": 5}, "fold of each of the 200 rows"),
        (TRUTH, RISK, {"folds": 0 * TRUTH}, "single fold"),
        (TRUTH, RISK, {"folds": THREE - 1}, "never tested"),
        (TRUTH, RISK, {"folds": [THREE, THREE[::-1]]}, "2 repeats of 200 rows"),
        (TRUTH, [RISK, RISK], {"folds": [THREE, TRUTH]}, "as many folds"),
    ],
)
def test_bad_input_is_refused_with_its_cause(truth, predicted, options, message):
    with pytest.raises(ValueError, match=message):
        read(truth, predicted, **options)


def test_series_are_never_paired_by_position_against_their_index():
    pandas = pytest.importorskip("pandas")
    truth, turned = pandas.Series(TRUTH), pandas.Series(RISK)[::-1]
    with pytest.raises(ValueError, match=r"index of 'm' differs.*another order"):
        read(truth, turned)
    with pytest.raises(ValueError, match=r"index of groups differs.*other labels"):
        read(truth, RISK, groups=truth.set_axis(truth.index + 1))
    with pytest.raises(ValueError, match="index of 'b' differs from that of 'a'"):
        Evaluation.from_predictions(TRUTH, {"a": truth, "b": turned})
    with pytest.raises(ValueError, match="'m' has NaN"):
        read(truth, pandas.Series([pandas.NA, *LABELS[1:]], dtype="boolean"))


def test_a_plain_function_is_taken_where_it_has_one_meaning():
    runs, expected = read(TRUTH, LABELS), metrics.f1_score(TRUTH, LABELS)
    assert value(runs, metrics.f1_score) == pytest.approx(expected)
    with pytest.raises(ValueError, match="greater_is_better=False"):
        value(runs, lambda truth, predicted: np.mean(truth != predicted))
    with pytest.raises(ValueError, match=r"make_scorer\(f1_score\) for labels"):
        value(read(TRUTH, RISK), metrics.f1_score)


def test_a_scorer_needs_no_x_unless_it_reads_it():
    runs = read(TRUTH, RISK)
    found = value(runs, lambda model, X, truth: np.mean(model.predict(X) == truth))
    assert found == pytest.approx(np.mean(TRUTH == LABELS))
    with pytest.raises(ValueError, match="fitted model"):
        value(runs, lambda model, X, truth: np.mean(model.predict(X) == X[:, 0]))


def test_a_model_is_not_asked_for_what_it_lacks():
    runs = Evaluation.from_predictions(TRUTH, {"hard": LABELS, "ranks": 4 * RISK - 2})
    with pytest.raises(ValueError, match="'hard' has only labels"):
        runs.summary("roc_auc")
    with pytest.raises(ValueError, match="'ranks' has only scores"):
        runs.estimate("error", model="ranks")
    with pytest.raises(ValueError, match="'hard' has only labels"):
        runs.at_threshold(0.3)
    assert "n/a" in repr(runs)


def test_one_column_named_after_the_other_class_is_refused():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"no": 1 - RISK, "yes": RISK})
    for column in (frame["no"], frame[["no"]]):
        with pytest.raises(ValueError, match="'m' is the column 'no', but the pos"):
            read(WORDS[TRUTH], column, pos_label="yes")
    for label in WORDS.tolist():
        found = value(read(WORDS[TRUTH], frame[label], pos_label=label), "roc_auc")
        assert found == pytest.approx(metrics.roc_auc_score(TRUTH, RISK))
