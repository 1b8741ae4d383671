"""`Evaluation.from_frame` and `to_frame`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import RepeatedKFold

from sklearn_evalkit import Evaluation, ForwardCV, evaluate

pd = pytest.importorskip("pandas")

N = 60
RNG = np.random.default_rng(0)
X = RNG.normal(size=(N, 2))
TARGET = X[:, 0] + RNG.normal(size=N)
WORDS = np.where(TARGET > 0, "good", "bad")
RISKS = expit(TARGET + RNG.normal(size=(2, 3, N)))  # models x repeats x rows
FOLDS = np.array([RNG.permutation(N) % 4 for _ in range(3)])
SCORES = {"a": RNG.normal(size=(3, N)), "b": RNG.normal(size=(4, N))}
TABLE = pd.concat(
    [
        pd.DataFrame({"model": name, "run": run, "score": scores})
        .assign(item=[f"q{i:02}" for i in range(N)], group=np.arange(N) // 3)
        .assign(weight=1 + np.arange(N) % 2, truth=TARGET)
        for name, runs in SCORES.items()
        for run, scores in enumerate(runs)
    ],
    ignore_index=True,
)
KEYS = {"model": "model", "item": "item", "run": "run"}
AS_SCORES = KEYS | {"score": "score", "greater_is_better": True}
AS_VALUES = KEYS | {"truth": "truth", "prediction": "score"}


@pytest.fixture(params=["pandas", "polars"])
def convert(request):
    if request.param == "pandas":
        return lambda frame: frame
    polars = pytest.importorskip("polars")
    return lambda frame: polars.DataFrame(frame.to_dict("list"), nan_to_null=True)


def assert_same(first, second, scoring=None):
    ours, theirs = first.summary(scoring), second.summary(scoring)
    order = [ours.models.index(name) for name in theirs.models]
    assert ours.metrics == theirs.metrics
    np.testing.assert_allclose(ours.estimates[order], theirs.estimates)
    np.testing.assert_allclose(
        ours.confidence_intervals[order], theirs.confidence_intervals
    )


def test_a_long_table_gives_the_numbers_of_arrays(convert):
    frame = convert(TABLE.sample(frac=1, random_state=0))
    found = Evaluation.from_frame(frame, **AS_SCORES, group="group", weight="weight")
    options = {"groups": np.arange(N) // 3, "sample_weight": 1 + np.arange(N) % 2}
    assert_same(
        found, Evaluation.from_scores(SCORES, greater_is_better=True, **options)
    )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(["category", "object", "string"]))
def test_the_order_and_types_of_the_rows_do_not_matter(seed, dtype):
    frame = TABLE.sample(frac=1, random_state=seed).astype({"item": dtype})
    before = frame.copy()
    found = Evaluation.from_frame(frame, **AS_SCORES).to_frame()
    found = found.sort_values(["model", "run", "item"])
    assert found["score"].tolist() == TABLE["score"].tolist()
    assert frame.equals(before)


def test_openml(convert):
    frame = pd.concat(
        pd.DataFrame({"flow": name, "repeat": r, "fold": FOLDS[r], "row_id": range(N)})
        .assign(**{"confidence.good": own[r], "confidence.bad": 1 - own[r]})
        .assign(prediction=np.where(own[r] > 0.5, "good", "bad"), correct=WORDS)
        .sort_values("fold")
        for name, own in zip("ab", RISKS, strict=True)
        for r in range(3)
    )
    names = {"model": "flow", "item": "row_id", "truth": "correct", "fold": "fold"}
    names |= {"prediction": ["confidence.good", "confidence.bad"], "pos_label": "good"}
    expected = Evaluation.from_predictions(
        WORDS, dict(zip("ab", RISKS, strict=True)), folds=FOLDS, pos_label="good"
    )
    assert_same(
        Evaluation.from_frame(convert(frame), repeat="repeat", **names), expected
    )
    with pytest.raises(ValueError, match=r"listed twice for 'a'.*repeat="):
        Evaluation.from_frame(convert(frame), **names)


def test_tidymodels(convert):
    frame = pd.concat(
        pd.DataFrame({".config": "Model1", "wflow_id": name, ".row": range(1, N + 1)})
        .assign(id=[f"Fold{k + 1}" for k in FOLDS[0]], Class=WORDS)
        .assign(**{".pred_good": own[0], ".pred_bad": 1 - own[0]})
        .assign(**{".pred_class": np.where(own[0] > 0.7, "good", "bad")})
        for name, own in zip("ab", RISKS, strict=True)
    )
    found = Evaluation.from_frame(
        convert(frame),
        model=["wflow_id", ".config"],
        item=".row",
        fold="id",
        truth="Class",
        prediction={
            "labels": ".pred_class",
            "probabilities": [".pred_good", ".pred_bad"],
        },
    )
    risks = {"a Model1": RISKS[0, 0], "b Model1": RISKS[1, 0]}
    expected = Evaluation.from_predictions(
        WORDS, risks, folds=FOLDS[0], pos_label="good"
    )
    assert_same(found, expected.at_threshold(0.7), ["error", "brier"])


def test_nixtla(convert, tmp_path):
    days = pd.date_range("2024-01-01", periods=N)
    wide = pd.DataFrame({"unique_id": np.repeat(["x", "y"], N), "ds": np.tile(days, 2)})
    wide["cutoff"] = np.tile(days[::20].repeat(20) - pd.Timedelta(days=1), 2)
    wide[["y", "ets", "naive"]] = np.random.default_rng(1).normal(size=(2 * N, 3))
    frame = wide.melt(["unique_id", "ds", "cutoff", "y"], var_name="model")
    found = Evaluation.from_frame(
        convert(frame),
        model="model",
        item=["unique_id", "ds", "cutoff"],
        truth="y",
        prediction="value",
        time="ds",
        fold="cutoff",
    )
    forecasts = {name: wide[name] for name in ("ets", "naive")}
    options = {"times": wide["ds"], "folds": wide["cutoff"]}
    assert_same(found, Evaluation.from_predictions(wide["y"], forecasts, **options))
    found.save(tmp_path / "runs")
    assert_same(read_back(Evaluation.load(tmp_path / "runs"), "prediction"), found)


def test_quantiles_are_matched_by_their_columns_names():
    frame = TABLE.assign(**{"q0.9": TABLE["score"] + 2, "q0.1": TABLE["score"] - 2})
    names = AS_VALUES | {"prediction": ["q0.9", "q0.1"], "quantiles": [0.1, 0.9]}
    found = Evaluation.from_frame(frame, **names)
    covered = np.mean(np.abs(SCORES["a"] - TARGET) <= 2)
    assert found.estimate("coverage", model="a").estimate == pytest.approx(covered)
    columns = ["prediction_0.1", "prediction_0.9"]
    assert_same(read_back(found, columns, quantiles=[0.1, 0.9]), found)


def read_back(runs, prediction=None, **options):
    frame = runs.to_frame()
    names = *KEYS, "repeat", "fold", "group", "time", "weight", "truth", "score"
    options = {name: name for name in names if name in frame} | options
    return Evaluation.from_frame(frame, prediction=prediction, **options)


def test_scores_round_trip():
    runs = Evaluation.from_frame(TABLE, **AS_SCORES, group="group", weight="weight")
    frame = runs.to_frame()
    assert list(frame) == ["model", "item", "run", "group", "weight", "score"]
    assert read_back(runs, greater_is_better=True).to_frame().equals(frame)
    assert runs["b"].to_frame()["run"].tolist() == np.repeat(range(4), N).tolist()


@pytest.mark.parametrize("pos_label", ["good", "bad"])
def test_models_with_different_responses_round_trip(pos_label):
    models = {"logistic": LogisticRegression(), "ridge": RidgeClassifier()}
    cv = RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
    runs = evaluate(models, X, WORDS, cv=cv, pos_label=pos_label)
    columns = {"labels": "prediction", "probabilities": ["proba_bad", "proba_good"]}
    found = read_back(runs, columns | {"scores": "decision"}, pos_label=pos_label)
    pd.testing.assert_frame_equal(found.to_frame(), runs.to_frame())
    scoring = ["roc_auc", "sensitivity"]
    np.testing.assert_allclose(
        found.summary(scoring).estimates, runs.summary(scoring).estimates
    )


def test_forecasts_and_several_outputs_round_trip():
    runs = evaluate(Ridge(), X, TARGET, cv=ForwardCV(3))
    found = read_back(runs, "prediction")
    assert found.estimate().estimate == pytest.approx(runs.estimate().estimate)
    runs = Evaluation.from_predictions(X, {"a": X + SCORES["a"][:2].T})
    columns = ["prediction_0", "prediction_1"]
    assert_same(read_back(runs, columns, truth=["truth_0", "truth_1"]), runs, "mse")


def changed(column, value, row=N + 7):
    frame = TABLE.copy()
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "names", "message"),
    [
        (
            TABLE.drop([4 * N + 5, 4 * N + 9]),
            AS_SCORES,
            "'q05' has no row for 'b' in run 1",
        ),
        (TABLE[:-1], AS_SCORES, "'q59' has no row for 'b' in run 3"),
        (changed("item", "q03"), AS_SCORES, "'q03' is listed twice for 'a' in run 1"),
        (TABLE, AS_SCORES | {"run": None}, "'q00' is listed twice for 'a'.*run= for"),
        (
            changed("truth", 9),
            AS_VALUES,
            "truth of item 'q07' differs.*9.0 for 'a' in run 1",
        ),
        (changed("group", 9), AS_SCORES | {"group": "group"}, "group of item 'q07'"),
        (changed("score", np.nan), AS_SCORES, "score of item 'q07' is missing"),
        (changed("score", np.inf), AS_VALUES, "prediction of item 'q07' is missing"),
        (changed("truth", np.nan), AS_VALUES, "truth of item 'q07' is missing"),
        (TABLE.assign(run=changed("score", np.nan)["score"]), AS_SCORES, "in row 67"),
        (TABLE, AS_SCORES | {"score": "scores"}, "score='scores' is not a column"),
        (TABLE, AS_SCORES | {"score": "item"}, "must be numbers"),
        (TABLE, AS_SCORES | {"score": TABLE["score"]}, "not the column's values"),
        (TABLE, AS_SCORES | {"group": ["group", "weight"]}, "takes one column"),
        (TABLE, AS_SCORES | {"truth": "truth"}, "got truth and score"),
        (TABLE, AS_SCORES | {"model": None}, "must each name a column"),
        (TABLE, AS_SCORES | {"pos_label": 1}, "pos_label is for predictions"),
        (TABLE, AS_VALUES | {"greater_is_better": True}, "is for scores of items"),
        (TABLE, AS_VALUES | {"prediction": {"risks": "score"}}, "key of prediction"),
        (TABLE[: 3 * N], AS_SCORES | {"run": None, "repeat": "run"}, "column as run"),
        (TABLE[:0], AS_SCORES, "no rows"),
    ],
)
def test_a_bad_table_is_refused_by_its_first_fault(frame, names, message, convert):
    with pytest.raises(ValueError, match=message):
        Evaluation.from_frame(convert(frame), **names)


def test_only_a_frame_is_taken():
    with pytest.raises(TypeError, match="pandas or polars"):
        Evaluation.from_frame(TABLE.to_dict(), **AS_SCORES)


def test_the_runs_of_a_model_must_be_of_one_kind():
    frame = TABLE.assign(truth=TABLE["truth"] > 0, score=expit(TABLE["score"]))
    frame.loc[frame["run"] == 1, "score"] = 1.0
    with pytest.raises(ValueError, match="Some runs of 'a' read as labels"):
        Evaluation.from_frame(frame, **AS_VALUES)
    found = Evaluation.from_frame(frame, **AS_VALUES, response="probabilities")
    assert "brier" in found.summary().metrics


def test_subgroups_and_subsets_are_matched_by_item():
    frame = TABLE.sample(frac=1, random_state=0)
    runs = Evaluation.from_frame(frame, **AS_SCORES, weight="weight")
    by_item = frame.set_index("item")["weight"]
    expected = SCORES["a"].reshape(-1, 2).mean(axis=0)
    for subgroups in (by_item, dict(zip(frame["item"], frame["weight"], strict=True))):
        assert runs.by(subgroups, model="a").estimates == pytest.approx(expected)
    heavy = runs.subset(by_item == 2).to_frame()
    assert heavy["item"].tolist() == TABLE["item"][TABLE["weight"] == 2].tolist()
    assert heavy["score"].tolist() == TABLE["score"][TABLE["weight"] == 2].tolist()
    assert set(heavy["weight"]) == {2}
    for subgroups, message in [
        (np.arange(N) % 2, "does not name its items"),
        (frame["weight"], "no entry for the item 'q00'"),
        (frame.set_index("item")["run"], "two different values"),
    ]:
        with pytest.raises(ValueError, match=message):
            runs.by(subgroups, model="a")
    in_order = Evaluation.from_frame(TABLE, **AS_SCORES)
    assert in_order.by(np.arange(N) % 2, model="a").estimates == pytest.approx(expected)
