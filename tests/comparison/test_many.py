"""ModelComparison and compare_search."""

import json

import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    RepeatedKFold,
)
from sklearn.pipeline import Pipeline

from sklearn_evalkit import (
    Bootstrap632,
    ModelComparison,
    PairedModelTest,
    compare_search,
    stats,
)
from sklearn_evalkit._selection._space import candidate_names
from sklearn_evalkit.exceptions import ReliabilityWarning

from .models import FAIR, GOOD, ROWS, USELESS, Midpoint, NeverFitted, X, y

approx = pytest.approx
CV = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)
MODELS = {"good": GOOD, "useless": USELESS, "fair": FAIR}
GRID = {"column": [0, 1, 2]}
UPPER = np.triu_indices(3, 1)


def compare(models=MODELS, data=(X, y), **options):
    return ModelComparison(models, **{"cv": CV, **options}).fit(*data).result_


def searched(grid=GRID, data=(X, y), **options):
    return GridSearchCV(Midpoint(), grid, **{"cv": 3, **options}).fit(*data)


@pytest.fixture(scope="module")
def search():
    return searched(cv=CV)


def test_all_pairs_are_paired_tests_with_holm():
    fitted = ModelComparison(MODELS, cv=CV).fit(X, y)
    result, models = fitted.result_, list(MODELS.values())
    assert [record.n_fits for record in fitted.record_.values()] == [10] * 3
    for i, j in zip(*UPPER, strict=True):
        test = PairedModelTest(models[i], models[j], cv=CV, alpha=0.05 / 3)
        pair = test.fit(X, y).result_
        assert result.unadjusted_pvalues[i, j] == approx(pair.pvalue)
        assert result.differences[j, i] == approx(-pair.difference)
        assert result.confidence_intervals[i, j] == approx(pair.confidence_interval)
        assert result.mean_scores[i] == approx(pair.scores_a.mean())
    holm = stats.adjust_pvalues(result.unadjusted_pvalues[UPPER], method="holm")
    assert result.pvalues[UPPER] == approx(holm)
    assert result.pvalues.T[UPPER] == approx(holm)
    assert np.diag(result.pvalues).tolist() == [1, 1, 1]
    assert (result.best, result.indistinguishable) == ("good", ("fair",))
    assert np.argwhere(result.beats).tolist() == [[0, 1], [2, 1]]
    assert json.loads(json.dumps(result.to_dict()))["models"] == list(MODELS)


def test_a_loss_gives_the_same_verdicts():
    score, loss = (
        compare(correction="shaffer"),
        compare(correction="shaffer", scoring="error"),
    )
    assert (loss.best, loss.indistinguishable) == (score.best, score.indistinguishable)
    assert np.array_equal(loss.beats, score.beats)
    assert loss.pvalues == approx(score.pvalues)


def test_control_counts_only_its_own_pairs():
    result = compare(control="useless", correction="bonferroni")
    raw = compare(correction=None).pvalues
    assert result.pvalues[1, [0, 2]] == approx(2 * raw[1, [0, 2]])
    assert np.isnan(result.pvalues[0, 2])
    assert result.indistinguishable is None
    assert repr(result).count("better\n") + repr(result).endswith("better") == 2
    pytest.importorskip("pandas")
    assert result.to_frame()["winner"].tolist() == ["good", "fair"]


@pytest.mark.parametrize("method", ["mcnemar", "delong", "5x2cv_f"])
def test_other_methods(method):
    result = compare({"x": USELESS, "y": GOOD}, method=method, cv=None, random_state=0)
    assert (result.best, result.indistinguishable) == ("y", ())
    assert "is better than every other" in repr(result)


def test_fragile_and_constant_pairs_are_named():
    tables = [iter(np.tile([0.5, 2.5], 5)), iter(np.zeros(10)), iter(np.full(10, 0.01))]
    with pytest.warns(ReliabilityWarning, match="useless vs fair: .* no variance"):
        result = compare(
            scoring=lambda m, X, y: next(tables[m.column]),
            alpha=0.13,
            method="corrected_t",
        )
    assert result.pvalues[1, 2] == 1
    assert "conservative t: good over useless and good over fair." in result.notes[-1]


def test_failures_cost_only_the_pairs_that_they_touch():
    models = {**MODELS, "fair": Midpoint(2, needs=[0])}
    with pytest.warns(FitFailedWarning):
        result = compare(models, (ROWS, y), error_score=np.nan, method="corrected_t")
    assert (
        result.unadjusted_pvalues[0, 1]
        == compare(method="corrected_t").unadjusted_pvalues[0, 1]
    )
    gaps = result.scores[0] - result.scores[2]
    expected = stats.corrected_ttest(gaps[~np.isnan(gaps)], n_train=4, n_test=1)
    assert expected.df == 7
    assert result.unadjusted_pvalues[0, 2] == approx(expected.pvalue)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"models": [GOOD, FAIR]}, TypeError, "must be a dict"),
        ({"models": {"one": GOOD}}, ValueError, "at least 2 models"),
        ({"control": "c"}, ValueError, "Unknown control"),
        ({"correction": "fdr"}, ValueError, "Unknown correction"),
        ({"correction": "shaffer", "control": "a"}, ValueError, "for all pairs"),
    ],
)
def test_refused_before_any_fit(options, error, message):
    with pytest.raises(error, match=message):
        compare(**{"models": dict.fromkeys("ab", NeverFitted()), **options})


def test_a_named_test_of_a_search_equals_model_comparison_with_no_refit(
    search, monkeypatch
):
    expected = compare(method="conservative_t")
    monkeypatch.setattr(Midpoint, "fit", NeverFitted.fit)
    named = {"method": "conservative_t"}
    result = compare_search(search, X, y, **named)
    assert result.pvalues == approx(expected.pvalues)
    assert result.mean_scores == approx(search.cv_results_["mean_test_score"])
    assert (result.best, result.indistinguishable) == ("column=0", ("column=2",))
    assert result.metric == "accuracy"
    assert compare_search(search, X, y, control="best", **named).control == "column=0"
    assert compare_search(search, X, y, control=2, **named).control == "column=2"


def test_randomized_search_with_groups():
    groups = np.arange(120) // 4
    pipeline = Pipeline([("cut", Midpoint())])
    search = RandomizedSearchCV(
        pipeline, {"cut__column": [0, 1]}, n_iter=2, cv=GroupKFold(5), scoring="f1"
    ).fit(X, y, groups=groups)
    result = compare_search(search, X, y, groups=groups, scoring="f1")
    assert (result.best, result.metric) == ("column=0", "f1")


def test_search_with_several_metrics():
    search = searched(scoring=["accuracy", "roc_auc"], refit="roc_auc")
    for scoring, key in [(None, "roc_auc"), ("accuracy", "accuracy")]:
        result = compare_search(search, X, y, scoring=scoring)
        assert result.metric == key
        assert result.mean_scores == approx(search.cv_results_[f"mean_test_{key}"])
    search.refit = False
    with pytest.raises(ValueError, match="Choose one"):
        compare_search(search, X, y)


def test_search_whose_template_cannot_be_scored():
    template = Pipeline([("model", "passthrough")])
    grid = {"model": [GOOD, USELESS]}
    search = GridSearchCV(template, grid, scoring="accuracy", refit=False).fit(X, y)
    assert compare_search(search, X, y).best == "model=Midpoint()"


def test_failed_candidates_are_left_out():
    with pytest.warns((FitFailedWarning, UserWarning)):
        search = searched([GRID, {"needs": [(0,)]}], (ROWS, y))
    with pytest.warns(ReliabilityWarning, match=r"left out.*needs=\(0,\)"):
        result = compare_search(search, ROWS, y)
    assert result.pvalues[:3, :3] == approx(compare_search(searched(), X, y).pvalues)
    assert np.isnan(result.pvalues[3]).all()
    assert not any("needs" in name for name in result.indistinguishable)


def test_candidate_names():
    assert candidate_names(
        [{"a__c": 1, "k": 0}, {"a__c": 1 / 3, "k": 0}, {"k": 0}]
    ) == [
        "c=1",
        "c=0.3333",
        "defaults",
    ]
    assert candidate_names([{"a__c": 1}, {"b__c": 1}]) == ["a__c=1", "b__c=1"]
    assert candidate_names([{"c": 1}, {"c": 1}]) == ["c=1 (#0)", "c=1 (#1)"]


def test_searches_that_are_refused(search):
    with pytest.raises(TypeError, match="must be a GridSearchCV"):
        compare_search(GOOD, X, y)
    with pytest.raises(NotFittedError):
        compare_search(GridSearchCV(GOOD, GRID), X, y)
    changed = searched()
    changed.cv = 4
    for refused, options, message in [
        (search, {"method": "mcnemar"}, "more than the scores"),
        (search, {"method": "5x2cv_t"}, "5 repeats of 2 folds"),
        (search, {"control": 3}, "control must be"),
        (changed, {}, "fitted on 3 splits"),
        (searched({"column": [0]}), {}, "at least 2 candidates"),
        (searched(cv=Bootstrap632(3)), {}, "Bootstrap632"),
        (searched(cv=KFold(3).split(X)), {}, "generator"),
        (searched(error_score=0), {}, "error_score=0"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare_search(refused, X, y, **options)


def test_forest_plot():
    pytest.importorskip("matplotlib")
    result = compare()
    display = result.plot()
    assert display.labels == ["good vs fair", "good vs useless", "fair vs useless"]
    assert display.differences[0] == result.differences[0, 2]
    assert display.significant.tolist() == [False, True, True]
    many = compare({f"m{i}": Midpoint(i % 3) for i in range(12)}, cv=3)
    assert len(many.plot().labels) == 11
    assert "more" in repr(many)
