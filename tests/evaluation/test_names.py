"""Rows and columns that carry names are matched by them, or refused."""

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit._utils._column_names import class_of_single_column, match_columns

pd = pytest.importorskip("pandas")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 2))
y, RISK = (2 * X[:, 0] + RNG.normal(size=120) > 0) * 1, expit(2.5 * X[:, 0])
WORDS, AUC = np.array(["well", "ill"])[y], roc_auc_score(y, RISK)
IDS = pd.Index([f"p{i}" for i in RNG.permutation(120)])
FOLDS = [RNG.permutation(120) % 3, RNG.permutation(120) % 3]
from_predictions = ek.Evaluation.from_predictions


def series(values):
    return pd.Series(values, IDS)


def auc(true, predicted, **options):
    record = from_predictions(true, {"m": predicted}, **options)["m"]
    return record.score("roc_auc", pooled=True)[0]


# Rows

FITTING = {
    "evaluate": lambda X, y, **k: ek.evaluate(GaussianNB(), X, y, cv=2, **k),
    "record": lambda X, y, **k: ek.record_predictions(GaussianNB(), X, y, **k),
    "estimator": ek.ErrorEstimator(GaussianNB()).fit,
    "test": ek.PairedModelTest(GaussianNB(), LogisticRegression()).fit,
    "selector": ek.ModelSelector(GaussianNB(), {"var_smoothing": [1e-9]}).fit,
    "decomposer": ek.BiasVarianceDecomposer(GaussianNB()).fit,
    "benchmark": lambda X, y, **k: ek.Benchmark({"m": GaussianNB()}).fit(
        {"one": {"data": X, "target": y, **k}}
    ),
}


@pytest.mark.parametrize("entry", FITTING)
@pytest.mark.parametrize("name", ["y", "groups", "sample_weight"])
def test_every_entry_point_refuses_rows_in_another_order(entry, name):
    arguments = {"y": y, name: series(y + (name != "y")).sort_index()}
    with pytest.raises(ValueError, match=f"index of {name} differs .* another order"):
        FITTING[entry](pd.DataFrame(X, IDS), **arguments)


def test_the_index_of_fit_parameters_is_checked():
    params = {"sample_weight": series(RISK).sort_index()}
    with pytest.raises(ValueError, match="index of sample_weight differs"):
        ek.evaluate(GaussianNB(), X, series(y), params=params)


def test_features_that_lost_their_index_go_by_position():
    expected = FITTING["evaluate"](X, y)["GaussianNB"].score()
    for pair in (pd.DataFrame(X), series(y)), (pd.DataFrame(X, IDS), pd.Series(y)):
        assert FITTING["evaluate"](*pair)["GaussianNB"].score() == approx(expected)
    with pytest.raises(ValueError, match="other labels"):
        FITTING["evaluate"](pd.DataFrame(X, IDS + "x"), series(y))


def test_the_index_of_given_predictions_is_checked_in_each_repeat():
    risk = series(RISK)
    assert auc(series(y), [risk, risk], folds=FOLDS) == approx(AUC)
    with pytest.raises(ValueError, match=r"index of 'm' \(repeat 1\) differs"):
        auc(series(y), [risk, risk.sort_index()], folds=FOLDS)
    with pytest.raises(ValueError, match="index of folds"):
        auc(series(y), [RISK, RISK], folds=[pd.Series(line) for line in FOLDS])
    with pytest.raises(ValueError, match="index of 'y_pred' differs"):
        ek.score_interval(series(y), risk.sort_index(), metric="roc_auc")


@pytest.mark.parametrize("index", [IDS, pd.MultiIndex.from_arrays([IDS, 1.0 * y])])
def test_subgroups_are_checked_before_and_after_loading(index, tmp_path):
    found = from_predictions(y, {"m": pd.Series(RISK, index)})
    found.save(tmp_path / "saved")
    sides = pd.Series(X[:, 1] > 0, index)
    for evaluation in found, ek.Evaluation.load(tmp_path / "saved"):
        expected = found.by(sides.to_numpy()).estimates
        assert evaluation.by(sides).estimates == approx(expected)
        with pytest.raises(ValueError, match="index of subgroups differs"):
            evaluation.by(sides.sort_index())


# Columns


@pytest.mark.parametrize(
    ("name", "classes", "position"),
    [
        ("well", ["ill", "well"], 1),
        (".pred_well", ["ill", "well"], 1),
        ("P(ill)", ["ill", "well"], 0),
        ("confidence.Ill", ["ill", "well"], 0),
        ("p0", [0, 1], 0),
        ("proba_0", [0.0, 1.0], 0),
        ("pred_proba_False", [False, True], 0),
        ("prob_-1", [-1, 1], 0),
        ("risk_a", ["a", "b"], None),
        ("model_0", [0, 1], None),
        ("p10", [0, 1], None),
    ],
)
def test_the_class_that_a_single_column_names(name, classes, position):
    assert class_of_single_column(name, classes) == position


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["prob.red", "prob.blue"], ["blue", "red"]),
        (["red_score", "blue_score"], ["blue", "red"]),
        (["p1", "p0"], [0, 1]),
        ([True, False], [0, 1]),
        (["proba_1", "proba_-1"], [-1, 1]),
        (["not_ill", "ill"], ["ill", "not_ill"]),
        (["P(b)", "P(a)"], ["a", "b"]),
    ],
)
def test_columns_are_matched_by_the_label_in_their_names(names, labels):
    assert match_columns(names, labels, "m") == [1, 0]


def test_a_column_named_for_the_other_class_is_refused():
    assert auc(WORDS, pd.Series(RISK, name=".pred_ill"), pos_label="ill") == AUC
    assert auc(y, pd.Series(RISK, name="model_0")) == AUC
    assert auc(y, pd.DataFrame(RISK)) == AUC
    with pytest.raises(ValueError, match="is the column 0"):
        auc(y, pd.DataFrame(np.column_stack([1 - RISK, RISK]))[0])
    with pytest.raises(ValueError, match="is the column 'proba_0'"):
        auc(y, [pd.Series(RISK), pd.Series(RISK, name="proba_0")], folds=FOLDS)


def test_each_repeats_columns_go_by_their_names():
    frame = pd.DataFrame({"well": 1 - RISK, "ill": RISK})
    record = from_predictions(WORDS, {"m": [frame, frame.iloc[:, ::-1]]}, folds=FOLDS)
    assert record["m"].score("roc_auc", pooled=True) == approx([AUC, AUC])


def test_names_that_match_no_class_need_a_stated_order():
    frame = pd.DataFrame({"negative": 1 - RISK, "positive": RISK})
    with pytest.raises(ValueError, match="do not match"):
        auc(WORDS, frame)
    assert auc(WORDS, frame, classes=["well", "ill"]) == approx(AUC)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_default_column_names_are_no_classes(library):
    frame = pytest.importorskip(library).DataFrame(np.column_stack([RISK, 1 - RISK]))
    assert auc(y, frame, classes=[1, 0]) == approx(AUC)


def test_ones_own_function_gets_the_columns_in_the_order_of_the_classes():
    frame = pd.DataFrame({"p1": RISK, "p0": 1 - RISK})
    found = ek.score_interval(
        y,
        frame,
        metric=lambda a, b: -np.log(b[np.arange(len(a)), a]).mean(),
        n_resamples=50,
    )
    assert found.estimate == approx(log_loss(y, RISK))


def test_outputs_are_matched_by_name():
    true = pd.DataFrame({"price": 100 + X[:, 0], "size": X[:, 1]})
    predicted = (true + RISK[:, None])[["size", "price"]]
    for frame in predicted, predicted.add_suffix("_pred"):
        assert from_predictions(true, {"m": frame})["m"].score("mae") == approx(
            RISK.mean()
        )
    with pytest.raises(ValueError, match="do not match"):
        from_predictions(true, {"m": predicted.set_axis(["a", "b"], axis=1)})
