"""What a declaration decides: the positive class, direction, target and totals."""

import pickle

import numpy as np
import pytest
from sklearn import metrics as skm
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit._predictions import resolve_metrics
from sklearn_evalkit._splits import make_data
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.metrics import _catalogue, get_scorer
from sklearn_evalkit.metrics._declaration import Declaration
from tests.samples import NeverFitted, classification

X, y = classification()
WORDS = np.array(["well", "ill"])[y]
RISKS = GaussianNB().fit(X, y).predict_proba(X)
SMOOTHINGS = {"var_smoothing": [1e-9, 1.0]}


def bound(scoring, labels=y, **options):
    data = make_data(X, labels, task="classifier")
    return resolve_metrics(scoring, GaussianNB(), data, **options)


def estimate(labels, scoring, **options):
    evaluator = ek.ErrorEstimator(GaussianNB(), scoring=scoring, **{"cv": 3} | options)
    return evaluator.set_params(random_state=0).fit(X, labels)


def test_no_function_or_name_is_declared_twice():
    declared = _catalogue.DECLARATIONS
    assert len({d.function for d in declared}) == len(declared)
    names = [name for d in declared for name in (*d.names, *d.negated_names)]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("name", skm.get_scorer_names())
def test_the_declared_direction_is_scikit_learns(name):
    scorer = skm.get_scorer(name)
    declared = _catalogue.declaration_of(scorer._score_func)
    assert declared.greater_is_better == (scorer._sign > 0)


def test_a_direction_is_not_read_from_a_name():
    def my_loss(y_true, y_pred):
        return np.mean(y_true == y_pred)

    options = {"method": "percentile", "n_resamples": 10, "random_state": 0}
    skill = ek.score_interval(y, RISKS[:, 1], metric=skm.d2_log_loss_score, **options)
    assert skill.greater_is_better is True
    own = ek.score_interval(y, RISKS.argmax(axis=1), metric=my_loss, **options)
    assert own.greater_is_better is None


# The positive class

WAYS_IN = {
    "evaluator": lambda labels: estimate(labels, "sensitivity").result_,
    "labels": lambda labels: ek.score_interval(labels, labels[::-1], metric="ppv"),
    "scores": lambda labels: ek.score_interval(labels, RISKS[:, 0], metric="roc_auc"),
    "interval": lambda labels: ek.stats.delong_interval(labels, RISKS[:, 0]),
    "test": lambda labels: ek.stats.delong_test(labels, RISKS[:, 0], X[:, 0]),
    "comparison": lambda labels: (
        ek.PairedModelTest(GaussianNB(), GaussianNB(priors=[0.1, 0.9]), scoring="f1")
        .set_params(cv=3, random_state=0)
        .fit(X, labels)
        .result_
    ),
    "selector": lambda labels: (
        ek.ModelSelector(GaussianNB(), SMOOTHINGS, scoring="f1", cv=3, n_resamples=0)
        .fit(X, labels)
        .result_
    ),
    "evaluation": lambda labels: ek.evaluate(GaussianNB(), X, labels, cv=3).estimate(
        "f1"
    ),
    "benchmark": lambda labels: (
        ek.Benchmark({"a": GaussianNB()}, scoring="f1", cv=3)
        .fit({"one": (X, labels)})
        .result_
    ),
}


OF_SCORES = ["scores", "interval", "test"]


@pytest.mark.parametrize("way", OF_SCORES)
def test_a_column_of_scores_for_labels_one_and_two_needs_its_class(way):
    with pytest.raises(ValueError, match="Set pos_label"):
        WAYS_IN[way](y + 1)


@pytest.mark.parametrize("way", [way for way in WAYS_IN if way not in OF_SCORES])
@pytest.mark.filterwarnings("ignore:The model does little better than guessing")
def test_labels_one_and_two_warn_and_print_that_one_is_positive(way):
    with pytest.warns(ReliabilityWarning, match="no positive class is named"):
        result = WAYS_IN[way](y + 1)
    assert result.pos_label == 1
    assert "positive class 1" in repr(result)


def test_functions_and_plots_warn_of_labels_one_and_two_unless_told():
    record = ek.record_predictions(GaussianNB(), X, y + 1, cv=2)
    assert ek.metrics.specificity_score([1, 2, 2], [1, 1, 2], pos_label=1) == 0.5
    with pytest.warns(ReliabilityWarning, match="taken to be 1"):
        assert ek.metrics.specificity_score([1, 2, 2], [1, 1, 2]) == 0.5
    pytest.importorskip("matplotlib")
    with pytest.warns(ReliabilityWarning, match="taken to be 1"):
        assert record.plot_roc().pos_label == 1


@pytest.mark.filterwarnings("ignore:The model does little better than guessing")
def test_a_named_class_is_printed_and_other_metrics_have_none():
    scoring = {"found": get_scorer("sensitivity", pos_label="ill"), "auc": "roc_auc"}
    results = estimate(WORDS, scoring).results_
    assert "positive class 'ill'" in repr(results["found"])
    assert "positive" not in repr(results["auc"])


def test_audits_print_the_positive_class():
    options = {"source": ek.simulation.GaussianClasses(), "n_samples": 40}
    options |= {"scoring": "recall", "n_datasets": 2, "n_test": 100, "random_state": 0}
    one = ek.simulation.audit_estimator(
        GaussianNB(), method="resubstitution", **options
    )
    two = ek.simulation.audit_test(GaussianNB(), method="5x2cv_t", **options)
    assert "positive class 1" in repr(one)
    assert "positive class 1" in repr(two)


def test_one_pos_label_serves_every_metric_that_names_none():
    scoring = {name: name for name in ["f1", "average_precision", "mcc", "brier"]}
    scoring["own"] = get_scorer("npv", pos_label="well")
    metrics = bound(scoring, WORDS, pos_label="ill")
    assert [m.pos_label for m in metrics] == ["ill", "ill", None, None, "well"]
    model = GaussianNB().fit(X, WORDS)
    expected = skm.average_precision_score(y, RISKS[:, 1])
    assert metrics[1].scorer(model, X, WORDS) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:The labels are")
@pytest.mark.parametrize("name", ["average_precision", "partial_auc", "roc_auc"])
def test_score_interval_takes_the_class_that_a_scorer_takes(name):
    result = ek.score_interval(y + 1, RISKS, metric=name, n_resamples=20)
    model = GaussianNB().fit(X, y + 1)
    assert result.estimate == pytest.approx(get_scorer(name)(model, X, y + 1))


def test_each_class_has_its_own_rates_and_intervals():
    X3, codes = classification(n_classes=3)
    labels = np.array(["cat", "dog", "hen"])[codes]
    scoring = {name: get_scorer(name, average=None) for name in ["specificity", "ppv"]}
    split = [(np.arange(30), np.arange(30, 60))]
    evaluator = ek.ErrorEstimator(GaussianNB(), scoring=scoring, cv=split)
    results = evaluator.fit(X3, labels).results_
    predicted = GaussianNB().fit(X3[:30], labels[:30]).predict(X3[30:])
    tables = skm.multilabel_confusion_matrix(labels[30:], predicted)
    for label, ((tn, fp), (_, tp)) in zip(["cat", "dog", "hen"], tables, strict=True):
        assert results[f"specificity[{label}]"].estimate == pytest.approx(
            tn / (tn + fp)
        )
        ppv = ek.score_interval(
            labels[30:], predicted, metric="ppv", pos_label=label, method="wilson"
        )
        wilson = ek.stats.wilson_interval(int(tp), int(tp + fp))
        assert ppv.confidence_interval == pytest.approx(wilson.confidence_interval)
        assert results[f"ppv[{label}]"].estimate == pytest.approx(wilson.estimate)


def test_macro_sensitivity_leaves_out_a_class_that_is_only_predicted():
    truth, predicted = [0, 0, 0, 0, 1, 1, 1, 1] * 5, [0, 0, 0, 2, 1, 1, 1, 1] * 5
    assert ek.metrics.sensitivity_score(truth, predicted, average="macro") == 0.875
    metric = get_scorer("sensitivity", average="macro")
    assert ek.score_interval(truth, predicted, metric=metric).estimate == 0.875


# Frames and missing labels


@pytest.mark.parametrize("prefix", ["", "proba_", "P of "])
def test_a_frame_is_read_by_its_column_names(prefix):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(RISKS, columns=[f"{prefix}well", f"{prefix}ill"])
    for name, expected in [
        ("log_loss", skm.log_loss(y, RISKS)),
        ("roc_auc", skm.roc_auc_score(y, RISKS[:, 1])),
    ]:
        result = ek.score_interval(WORDS, frame, metric=name, n_resamples=20)
        assert result.estimate == pytest.approx(expected)


@pytest.mark.parametrize("prefix", ["", "proba_"])
@pytest.mark.parametrize(
    "labels", [("not_ill", "ill"), ("low", "very low"), ("a", "A"), (1, -1)]
)
def test_a_class_may_end_in_the_name_of_another(labels, prefix):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(RISKS, columns=[f"{prefix}{label}" for label in labels])
    truth = np.array(labels)[y]
    result = ek.score_interval(truth, frame, metric="log_loss", n_resamples=20)
    assert result.estimate == pytest.approx(skm.log_loss(y, RISKS))


def test_columns_that_contradict_the_classes_are_refused():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(RISKS, columns=["well", "sick"])
    with pytest.raises(ValueError, match="Name each column by its class"):
        ek.score_interval(WORDS, frame, metric="brier")
    with pytest.raises(ValueError, match="is the column 'well'"):
        ek.score_interval(WORDS, frame["well"], metric="roc_auc", pos_label="ill")
    with pytest.raises(ValueError, match=r"do not match \[0, 1\]"):
        ek.score_interval(y, frame, metric="brier")


@pytest.mark.parametrize("container", [list, tuple, lambda v: np.array(v, object)])
@pytest.mark.parametrize(
    "call",
    [
        lambda bad: ek.ErrorEstimator(NeverFitted()).fit(X, bad),
        lambda bad: ek.ErrorEstimator(NeverFitted()).fit(X, y, groups=bad),
        lambda bad: ek.score_interval(WORDS, bad, metric="accuracy"),
        lambda bad: next(ek.Bootstrap().split(X, bad)),
        lambda bad: ek.stats.mcnemar_test(bad, WORDS, WORDS),
        lambda bad: ek.stats.delong_test(y, X[:, 0], X[:, 1], groups=bad),
        lambda bad: ek.stats.bias_corrected_cv(X, greater_is_better=True, groups=bad),
    ],
)
def test_nan_among_text_is_refused(call, container):
    with pytest.raises(ValueError, match="missing"):
        call(container([*WORDS[:-1].tolist(), np.nan]))


def test_nan_that_numpy_has_turned_into_text_is_warned_of():
    with pytest.warns(ReliabilityWarning, match="has the label 'nan'"):
        make_data(X, y, task=None, groups=np.array([*WORDS[:-1], np.nan]))


def test_a_weighted_kappa_does_not_order_text_by_the_alphabet():
    grades = np.array(["low", "mid", "high"])[np.arange(len(y)) % 3]
    with pytest.raises(ValueError, match="needs the order of the classes"):
        bound(get_scorer("kappa", weights="linear"), grades)
    with pytest.raises(ValueError, match="must hold all of the classes"):
        bound(get_scorer("kappa", labels=["low", "mid"]), grades)


# Totals


def cost(y_true, y_pred):
    return 5 * np.sum(y_true > y_pred) + np.sum(y_true < y_pred)


COST = skm.make_scorer(cost, greater_is_better=False)


@pytest.mark.parametrize(
    ("scoring", "grows"),
    [
        (COST, True),
        (lambda model, X, y: -np.sum((model.predict_proba(X)[:, 1] - y) ** 2), True),
        (skm.make_scorer(lambda a, b: np.linalg.norm(a - b)), True),
        (get_scorer("accuracy", normalize=False), True),
        (skm.make_scorer(lambda a, b: cost(a, b) / (len(a) - 1)), False),
        (skm.make_scorer(lambda a, b: skm.matthews_corrcoef(a, b)), False),
        ("mcc", False),
    ],
)
def test_a_total_is_told_from_a_mean(scoring, grows):
    assert bound(scoring)[0].grows_with_rows is grows


@pytest.mark.filterwarnings("ignore:The model does little better than guessing")
def test_totals_over_test_sets_of_different_sizes_are_not_compared():
    selector = ek.ModelSelector(GaussianNB(), SMOOTHINGS, scoring=COST, cv=3)
    selected = selector.set_params(n_resamples=10).fit(X, y).result_
    nested = ek.NestedCV(selector, cv=2).fit(X, y).result_
    assert selected.estimate is selected.optimism is nested.optimism is None
    assert all("is a sum over rows" in " ".join(r.notes) for r in (selected, nested))


@pytest.mark.parametrize(
    "method", [".632", ".632+", "jackknife", "parametric_bootstrap"]
)
def test_methods_that_mix_sizes_refuse_a_total(method):
    with pytest.raises(ValueError, match="sum over rows"):
        estimate(y, COST, method=method, cv=None)


# Targets


def mean_ratio(y_true, y_pred):
    return np.mean(y_pred) / np.mean(y_true)


@pytest.fixture
def near_one(monkeypatch):
    """A scorer for a metric that is best at 1, as `get_scorer` makes it."""
    declared = Declaration(mean_ratio, best=1.0, names={"ratio": {}})
    monkeypatch.setitem(_catalogue.NAMED, "ratio", declared)
    monkeypatch.setitem(_catalogue._BY_FUNCTION, id(mean_ratio), declared)
    return pickle.loads(pickle.dumps(get_scorer("ratio")))


ONES = 1 + X[:, 0] / 1000
CONSTANTS = {"constant": [0.2, 0.9, 3.0]}


def constant(value=0):
    return DummyRegressor(strategy="constant", constant=value)


def test_a_scorer_gives_minus_the_distance_and_an_evaluator_the_value(near_one):
    scores = cross_val_score(constant(3), X, ONES, scoring=near_one, cv=2)
    assert scores == pytest.approx([-2, -2], abs=0.01)
    for scoring in ("ratio", near_one):
        evaluator = ek.ErrorEstimator(constant(3), scoring=scoring, cv=2, interval=None)
        result = evaluator.fit(X, ONES).result_
        assert result.estimate == pytest.approx(3, abs=0.01)
        assert result.greater_is_better is None
        assert "(nearer to 1 is better)" in repr(result)


def test_the_candidate_nearest_a_target_wins(near_one):
    selector = ek.ModelSelector(constant(), CONSTANTS, scoring="ratio", cv=3)
    result = selector.set_params(n_resamples=20).fit(X, ONES).result_
    assert selector.cv_results_["rank_test_score"].tolist() == [2, 1, 3]
    assert [result.best_score, result.estimate] == pytest.approx([0.9, 0.9], abs=0.01)
    assert selector.score(X, ONES) == pytest.approx(-0.1, abs=0.01)
    nested = ek.NestedCV(selector, cv=2).fit(X, ONES).result_
    assert [nested.estimate, nested.inner_estimate] == pytest.approx(
        [0.9, 0.9], abs=0.01
    )
    search = GridSearchCV(constant(), CONSTANTS, scoring=near_one, cv=2)
    nested = ek.NestedCV(search, scoring="ratio", cv=2).fit(X, ONES).result_
    assert nested.estimate == pytest.approx(0.9, abs=0.01)
    assert nested.inner_estimate is None


def test_a_benchmark_ranks_by_the_distance_from_a_target(near_one):
    models = {str(value): constant(value) for value in CONSTANTS["constant"]}
    datasets = {f"set {i}": (X, 1 + X[:, i % 3] / 1000) for i in range(6)}
    result = ek.Benchmark(models, scoring="ratio", cv=3).fit(datasets).result_
    assert result.table.values[0] == pytest.approx([0.2, 0.9, 3], abs=0.01)
    assert list(result.ranking.mean_ranks) == [2, 1, 3]
    assert result.wins[1].tolist() == [6, 0, 6]
    assert "**0.900**" in result.to_markdown()
