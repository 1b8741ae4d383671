"""One input gives the same numbers, notes and refusals through every entry point."""

import warnings
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_validate,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import sklearn_evalkit as ek
from sklearn_evalkit.exceptions import ReliabilityWarning

approx = pytest.approx
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)

N = 180
rng = np.random.default_rng(0)
X = rng.normal(size=(N, 3))
VALUES = X[:, 0] + rng.normal(size=N)
LABELS = np.where(VALUES > 0.3, "ill", "well")
GROUPS = rng.integers(24, size=N)
WEIGHTS = rng.uniform(0.5, 2, size=N)

REGRESSORS = {
    "linear": Ridge(),
    "tree": DecisionTreeRegressor(max_depth=2, random_state=0),
}
CLASSIFIERS = {
    "linear": LogisticRegression(),
    "tree": DecisionTreeClassifier(max_depth=2, random_state=0),
}
SHUFFLED = KFold(4, shuffle=True, random_state=0)


def threat_score(y_true, y_pred, pos_label=1):
    true, called = y_true == pos_label, y_pred == pos_label
    return np.sum(true & called) / np.sum(true | called)


def cubic_loss(y_true, y_pred):
    return np.mean(np.abs(y_true - y_pred) ** 3)


LOSS = make_scorer(cubic_loss, greater_is_better=False)


@dataclass(frozen=True)
class Case:
    cv: Any
    scoring: Any
    pos_label: str | None = None
    grouped: bool = False
    weighted: bool = False

    @property
    def models(self):
        return CLASSIFIERS if self.pos_label else REGRESSORS

    @property
    def y(self):
        return LABELS if self.pos_label else VALUES

    @property
    def rows(self):
        return {
            "groups": GROUPS if self.grouped else None,
            "sample_weight": WEIGHTS if self.weighted else None,
        }

    @property
    def options(self):
        return {"cv": self.cv, "pos_label": self.pos_label, "random_state": 0}

    def fit(self, evaluator, *models, **options):
        evaluator = evaluator(*models, scoring=self.scoring, **self.options, **options)
        return evaluator.fit(X, self.y, **self.rows).result_


CASES = {
    "rows, a mean": Case(SHUFFLED, "mse"),
    "rows, a ratio, weighted": Case(SHUFFLED, "r2", weighted=True),
    "rows, one's own": Case(SHUFFLED, make_scorer(threat_score), "ill"),
    "rows, one's own loss": Case(SHUFFLED, LOSS),
    "rows, ranks": Case(SHUFFLED, "average_precision", "ill"),
    "holdouts, a ratio": Case(ShuffleSplit(6, test_size=20, random_state=0), "rmse"),
    "one holdout": Case(ShuffleSplit(1, test_size=90, random_state=0), "f1", "ill"),
    "groups, a mean, weighted": Case(GroupKFold(4), "mae", None, True, True),
    "groups, a ratio": Case(GroupKFold(4), "f1", "ill", grouped=True),
    "time, a mean": Case(TimeSeriesSplit(4), "mae"),
    "time, R2": Case(TimeSeriesSplit(4), "r2"),
    "time, a ratio, weighted": Case(TimeSeriesSplit(4), "rmse", weighted=True),
}
every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@cache
def evaluated(case):
    return ek.evaluate(case.models, X, case.y, **case.rows, **case.options)


def codes(result):
    return {note.code for note in result.notes}


def same_estimates(one, other):
    assert one.estimate == approx(other.estimate)
    assert one.confidence_interval == approx([*other.confidence_interval])
    assert one.split_scores == approx(other.split_scores)
    assert (one.notes, one.description) == (other.notes, other.description)


@every_case
@pytest.mark.parametrize("model", REGRESSORS)
def test_an_estimate_is_the_same_everywhere(case, model, tmp_path):
    alone = case.fit(ek.ErrorEstimator, case.models[model])
    assert alone.confidence_interval is not None
    runs = evaluated(case)
    same_estimates(runs.estimate(case.scoring, model=model), alone)
    runs.save(tmp_path / "runs")
    loaded = ek.Evaluation.load(tmp_path / "runs")
    same_estimates(loaded.estimate(case.scoring, model=model), alone)
    summary, line = runs.summary(case.scoring), runs.models.index(model)
    assert summary.estimates[line, 0] == approx(alone.estimate)
    assert summary.confidence_intervals[line, 0] == approx([*alone.confidence_interval])
    assert codes(alone) <= codes(summary)


@every_case
def test_a_comparison_is_the_same_everywhere(case):
    runs, names = evaluated(case), tuple(case.models)
    pair = case.fit(ek.PairedModelTest, *case.models.values(), names=names)
    asked = runs.compare(*names, case.scoring)
    assert repr(asked) == repr(pair)
    assert (asked.difference, asked.pvalue) == approx((pair.difference, pair.pvalue))
    estimates = runs.summary(case.scoring).estimates[:, 0]
    assert [pair.estimate_a, pair.estimate_b] == approx(estimates)
    for many in (
        case.fit(ek.ModelComparison, case.models),
        runs.compare_all(case.scoring),
    ):
        assert many.mean_scores == approx(estimates)
        assert many.pvalues[0, 1] == approx(pair.pvalue)
        assert many.confidence_intervals[0, 1] == approx([*pair.confidence_interval])
        assert codes(pair) <= codes(many)


def given_predictions(case, model):
    """The same predictions, made by a loop of one's own."""
    predicted, folds = np.zeros(N, dtype=case.y.dtype), np.full(N, -1)
    method = "predict_proba" if case.scoring == "average_precision" else "predict"
    if method == "predict_proba":
        predicted = np.zeros((N, 2))
    weights = case.rows["sample_weight"]
    for fold, (train, test) in enumerate(case.cv.split(X, case.y, case.rows["groups"])):
        params = {} if weights is None else {"sample_weight": weights[train]}
        fitted = clone(model).fit(X[train], case.y[train], **params)
        predicted[test], folds[test] = getattr(fitted, method)(X[test]), fold
    kept = folds >= 0
    rows = {name: v[kept] for name, v in case.rows.items() if v is not None}
    if isinstance(case.cv, TimeSeriesSplit):
        rows["times"] = np.flatnonzero(kept)
    return ek.Evaluation.from_predictions(
        case.y[kept],
        {"tree": predicted[kept]},
        folds=folds[kept] if folds.max() else None,
        pos_label=case.pos_label,
        random_state=0,
        **rows,
    )


@pytest.mark.parametrize("name", [name for name in CASES if "holdouts" not in name])
def test_given_predictions_lack_only_the_term_of_the_training_rows(name):
    case = CASES[name]
    given = given_predictions(case, case.models["tree"]).estimate(case.scoring)
    held = evaluated(case)._runs
    bare = {"tree": held.records["tree"].replace(training_sample=None)}
    fitted = ek.Evaluation(replace(held, records=bare)).estimate(case.scoring)
    assert given.estimate == approx(fitted.estimate)
    assert given.confidence_interval == approx([*fitted.confidence_interval])
    assert codes(given) == codes(fitted)


@every_case
def test_the_other_entry_points_report_the_same_score(case):
    model, y, scoring = case.models["tree"], case.y, case.scoring
    usual = evaluated(case).estimate(scoring, model="tree").estimate
    options = {"scoring": scoring, **case.options}
    if not isinstance(case.cv, TimeSeriesSplit):
        chance = ek.chance_test(model, X, y, n_permutations=19, **options, **case.rows)
        assert chance.estimate == approx(usual)
        if case.scoring in (LOSS, "mse"):
            assert usual < np.mean(chance.null_scores)
            assert chance.pvalue < 0.2
    if not case.weighted:
        groups = case.rows["groups"]
        keep = {"return_estimator": True, "return_indices": True}
        fits = {"tree": cross_validate(model, X, y, groups=groups, cv=case.cv, **keep)}
        runs = ek.Evaluation.from_cross_validate(
            fits, X, y, groups=groups, pos_label=case.pos_label
        )
        assert runs.estimate(scoring).estimate == approx(usual)
        dataset = (X, y) if groups is None else (X, y, groups)
        benchmark = ek.Benchmark(case.models, **options).fit({"only": dataset})
        # A table of scores keeps the sign of the scorer.
        assert abs(benchmark.result_.table.values[0, 1]) == approx(abs(usual))


def test_score_interval_is_the_interval_of_one_holdout():
    case = CASES["one holdout"]
    ((train, test),) = case.cv.split(X)
    predicted = LogisticRegression().fit(X[train], LABELS[train]).predict(X[test])
    found = ek.score_interval(
        LABELS[test], predicted, metric="f1", pos_label="ill", random_state=0
    )
    usual = evaluated(case).estimate("f1", model="linear")
    assert found.estimate == approx(usual.estimate)
    assert found.confidence_interval == approx([*usual.confidence_interval])


def _front(evaluator, n_models):
    def call(models, X, y, options, rows):
        given = (models,) if n_models is None else [*models.values()][:n_models]
        return evaluator(*given, **options).fit(X, y, **rows).result_

    return call


def _asking(question, *arguments, **keywords):
    def call(models, X, y, options, rows):
        runs = ek.evaluate(models, X, y, **options, **rows)
        return getattr(runs, question)(*arguments, **keywords)

    return call


FRONTS = {
    "ErrorEstimator": _front(ek.ErrorEstimator, 1),
    "PairedModelTest": _front(ek.PairedModelTest, 2),
    "ModelComparison": _front(ek.ModelComparison, None),
    "estimate": _asking("estimate", model="a"),
    "summary": _asking("summary", "error"),
    "compare": _asking("compare", "a", "b"),
    "compare_all": _asking("compare_all"),
}
every_front = pytest.mark.parametrize("front", FRONTS.values(), ids=FRONTS)
MODELS = {"a": CLASSIFIERS["tree"], "b": CLASSIFIERS["linear"]}
FROZEN = FrozenEstimator(LogisticRegression().fit(X, LABELS))


@every_front
@pytest.mark.parametrize(
    ("models", "options", "rows", "words", "has_interval"),
    [
        (MODELS | {"a": FROZEN}, {"cv": SHUFFLED}, {}, "rozen", True),
        (MODELS, {}, {"groups": np.arange(40) % 2}, "2 groups", False),
        (MODELS, {"cv": LeaveOneOut()}, {}, "hardly changes a decision tree", False),
    ],
    ids=["frozen", "two groups", "a tree left one out"],
)
def test_each_warning_is_raised_once_and_kept_in_the_result(
    front, models, options, rows, words, has_interval
):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = front(models, X[:40], LABELS[:40], options | {"random_state": 0}, rows)
    raised = [str(w.message) for w in caught if w.category is ReliabilityWarning]
    assert sum(words in text for text in raised) == 1
    assert sorted(raised) == sorted(n for n in result.notes if n.severity == "warning")
    if hasattr(result, "confidence_interval"):
        assert (result.confidence_interval is not None) == has_interval


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"pos_label": "absent"}, {}),
        ({}, {"sample_weight": -WEIGHTS}),
        ({}, {"groups": GROUPS[:-1]}),
        ({"cv": [(np.arange(N), np.arange(20))]}, {}),
        ({"checkpoint": __file__}, {}),
    ],
    ids=["pos_label", "weights", "groups", "a leak", "checkpoint"],
)
def test_bad_input_is_refused_in_the_same_words(options, rows):
    messages = set()
    for front in FRONTS.values():
        with pytest.raises(ValueError, match=r"\w") as refusal:
            front(MODELS, X, LABELS, options, rows)
        messages.add(str(refusal.value))
    assert len(messages) == 1


@pytest.mark.parametrize(
    "name", ["ErrorEstimator", "PairedModelTest", "ModelComparison"]
)
def test_a_front_resumes_from_its_checkpoint(name, tmp_path, monkeypatch):
    options = {"cv": KFold(3, shuffle=True), "checkpoint": tmp_path}
    models = {"a": REGRESSORS["tree"], "b": DecisionTreeRegressor(max_depth=1)}
    first = FRONTS[name](models, X, VALUES, options, {})
    monkeypatch.setattr(DecisionTreeRegressor, "_fit", None)
    assert repr(FRONTS[name](models, X, VALUES, options, {})) == repr(first)
