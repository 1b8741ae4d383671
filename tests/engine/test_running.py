import io
import pickle
import sys
import warnings

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import (
    FitFailedWarning,
    InconsistentVersionWarning,
    UnsetMetadataPassedError,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from sklearn_evalkit import (
    Bootstrap,
    Bootstrap632,
    ErrorEstimator,
    _splits,
    evaluate,
    record_predictions,
)
from sklearn_evalkit import _fit as engine
from sklearn_evalkit._fit import _progress, shortcuts
from tests.samples import FailsWithout, NeverFitted, classification, regression

X, y = classification()
WEIGHTS = np.random.default_rng(0).uniform(0.1, 3, 60)


class Calls(RegressorMixin, BaseEstimator):
    """Predicts whatever `function` returns during the fit."""

    def __init__(self, function):
        self.function = function

    def fit(self, X, y):
        self.value_ = self.function() or 0.0
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)


def predicted(record):
    return record.predictions().responses["predict"]


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_numbers_do_not_depend_on_the_workers(backend):
    model = make_pipeline(StandardScaler(), ExtraTreeClassifier())
    expected = predicted(record_predictions(model, X, y, random_state=0))
    with joblib.parallel_config(backend=backend):
        record = record_predictions(model, X, y, random_state=0, n_jobs=2)
    assert_array_equal(predicted(record), expected)
    assert model[-1].random_state is None


@pytest.mark.filterwarnings("ignore:.*frozen model")
def test_the_callers_estimator_is_never_touched():
    X, y = regression()
    forest = RandomForestRegressor(2, warm_start=True).fit(X, y)
    for model in (forest, FrozenEstimator(forest)):
        before = joblib.hash(forest)
        record_predictions(model, X, y, cv=3)
        assert joblib.hash(forest) == before


def test_identical_splits_are_fitted_once():
    model, cv = LogisticRegression(), Bootstrap632(12, random_state=0)
    record = record_predictions(model, X, y, cv=cv, shortcuts=False)
    assert (record.n_splits, record.n_fits) == (19, 13)
    assert_allclose(record.score(), cross_val_score(model, X, y, cv=cv))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_fit_names_the_model_and_split(n_jobs):
    with pytest.raises(ArithmeticError, match="FailsWithout on split 2") as raised:
        record_predictions(FailsWithout(X[25, 0]), X, y, cv=KFold(6), n_jobs=n_jobs)
    where = str(raised.value.__cause__) + str(raised.traceback[-1])
    assert "samples.py" in where


def test_an_error_with_structured_arguments_gets_a_note():
    with pytest.raises(KeyError) as raised:
        record_predictions(Calls(lambda: {}["key"]), X, y)
    assert raised.value.args == ("key",)
    assert raised.value.__notes__ == ["Raised by Calls on split 0."]


def test_failed_splits_are_counted_and_have_no_score():
    options = {"cv": KFold(6), "error_score": np.nan}
    with pytest.warns(
        FitFailedWarning, match=r"1 of 6 fits failed(.|\n)*row is missing"
    ):
        record = record_predictions(FailsWithout(X[25, 0]), X, y, **options)
    expected = cross_val_score(GaussianNB(), X, y, cv=KFold(6))
    expected[2] = np.nan
    assert_allclose(record.score(), expected)
    assert_allclose(record.score(pooled=True), [np.nanmean(expected)])
    assert list(record.errors) == [2]
    assert "1 of 6 fits of FailsWithout failed" in repr(record)
    with (
        pytest.warns(FitFailedWarning),
        pytest.raises(ValueError, match=r"All 6 fits(.|\n)*row is missing"),
    ):
        record_predictions(FailsWithout(), X, y, **options)


def test_nan_predictions_are_a_failure():
    with pytest.raises(ValueError, match="predict returned NaN"):
        record_predictions(Calls(lambda: np.nan), X, y)


@pytest.mark.parametrize("model", [GaussianNB(), LogisticRegression()])
def test_columns_stay_aligned_when_training_lacks_a_class(model):
    X, y = classification(n_classes=3)
    train = np.flatnonzero(y != 1)
    train, test = train[::2], np.setdiff1d(np.arange(60), train[::2])
    record = record_predictions(model, X, y, cv=[(train, test)])
    responses = record.predictions().responses
    expected = model.fit(X[train], y[train]).predict_proba(X[test])
    assert_allclose(responses["predict_proba"], np.insert(expected, 1, 0, axis=1))
    for name in responses.keys() - {"predict"}:
        assert_array_equal(responses[name].argmax(axis=1), model.predict(X[test]))


def complain():
    warnings.warn(f"gap of {np.random.default_rng().random()}", RuntimeWarning, 1)


@pytest.mark.parametrize("backend", ["sequential", "loky", "threading"])
def test_warnings_arrive_once_with_a_count(backend):
    with (
        joblib.parallel_config(backend=backend),
        pytest.warns(RuntimeWarning) as raised,
    ):
        record_predictions(Calls(complain), X, y, n_jobs=2)
    assert len(raised) == 1
    assert "[raised 10 times]" in str(raised[0].message)


def test_worker_warnings_obey_module_filters_and_odd_categories():
    warnings.filterwarnings("ignore", module=__name__)
    record_predictions(Calls(complain), X, y)
    odd = InconsistentVersionWarning(
        estimator_name="A", current_sklearn_version="1", original_sklearn_version="0"
    )
    with pytest.warns(UserWarning, match="InconsistentVersionWarning: Trying"):
        record_predictions(Calls(lambda: warnings.warn(odd, stacklevel=1)), X, y)


def test_inner_parallelism_is_off_only_inside_workers():
    model = Calls(lambda: joblib.effective_n_jobs(2))
    assert set(predicted(record_predictions(model, X, y, n_jobs=2))) == {1}
    assert set(predicted(record_predictions(model, X, y))) == {2}


def test_configuration_reaches_the_workers():
    model = Calls(lambda: get_config()["working_memory"])
    with config_context(working_memory=77):
        assert set(predicted(record_predictions(model, X, y, n_jobs=2))) == {77}


@pytest.mark.parametrize("has_tqdm", [True, False])
def test_verbose_shows_a_bar(has_tqdm, capsys, monkeypatch):
    if not has_tqdm:
        monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    record_predictions(ExtraTreeClassifier(), X, y)
    assert capsys.readouterr().err == ""
    record_predictions(ExtraTreeClassifier(), X, y, verbose=1)
    assert "10/10" in capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


def progress_on(stream, monkeypatch, seconds, **options):
    """What ten fits write to a stream, on a clock that each of them advances."""
    now = [0.0]

    def fit():
        now[0] += seconds
        return 0

    monkeypatch.setattr(_progress, "monotonic", lambda: now[0])
    monkeypatch.setattr(sys, "stderr", stream)
    record_predictions(Calls(fit), X, y, **options)
    return stream.getvalue()


def test_a_long_run_shows_the_time_left_in_a_terminal(monkeypatch):
    _, first, *_, blank, end = progress_on(Terminal(), monkeypatch, 2).split("\r")
    assert first == "2/10 fits done, about 16 s left"
    assert (blank.strip(), end) == ("", "")
    assert "about 9 min left" in progress_on(Terminal(), monkeypatch, 60)


@pytest.mark.parametrize(
    ("stream", "seconds", "verbose"),
    [
        (io.StringIO, 60, 0),
        (Terminal, 0.2, 0),
        (Terminal, 60, False),
        (Terminal, 60, -1),
    ],
)
def test_logs_and_short_runs_stay_quiet(stream, seconds, verbose, monkeypatch):
    assert progress_on(stream(), monkeypatch, seconds, verbose=verbose) == ""


def test_only_the_outermost_run_shows_progress(monkeypatch):
    with _progress.progress_bar(1, "run", False):
        assert progress_on(Terminal(), monkeypatch, 60) == ""


def test_memory_is_checked_for_all_the_models_together():
    rows = np.arange(50_000)
    models = {f"m{i}": DummyClassifier(strategy="never fitted") for i in range(2000)}
    with pytest.raises(
        ValueError, match=r"predictions of 2,000 models need about .* GiB"
    ):
        evaluate(models, rows[:, None], rows % 2000, cv=2)


def by_hand(model, cv, fit_keyword, weigh_score):
    scores = []
    for train, test in cv.split(X, y):
        model.fit(X[train], y[train], **dict.fromkeys(fit_keyword, WEIGHTS[train]))
        weights = WEIGHTS[test] if weigh_score else None
        scores.append(np.average(model.predict(X[test]) == y[test], weights=weights))
    return scores


def test_weights_follow_their_rows_to_the_final_step():
    model, cv = (
        make_pipeline(StandardScaler(), GaussianNB()),
        Bootstrap(4, random_state=0),
    )
    keyword = "gaussiannb__sample_weight"
    both = record_predictions(model, X, y, cv=cv, sample_weight=WEIGHTS)
    fit_alone = record_predictions(model, X, y, cv=cv, params={keyword: list(WEIGHTS)})
    assert_allclose(both.score(), by_hand(model, cv, [keyword], True))
    assert_allclose(fit_alone.score(), by_hand(model, cv, [keyword], False))


@pytest.mark.parametrize("to_fit", [False, True])
@pytest.mark.parametrize("to_score", [False, True])
def test_routing_follows_the_requests(to_fit, to_score):
    cv = KFold(3)
    with config_context(enable_metadata_routing=True):
        model = GaussianNB().set_fit_request(sample_weight=to_fit and "w")
        scorer = get_scorer("accuracy").set_score_request(
            sample_weight=to_score and "w"
        )
        params = {"w": WEIGHTS} if to_fit or to_score else {}
        record = record_predictions(model, X, y, cv=cv, scoring=scorer, params=params)
    expected = by_hand(GaussianNB(), cv, ["sample_weight"] * to_fit, to_score)
    assert_allclose(record.score(scorer), expected)


def test_routing_refuses_weights_that_nobody_asked_for():
    with (
        config_context(enable_metadata_routing=True),
        pytest.raises(UnsetMetadataPassedError),
    ):
        record_predictions(GaussianNB(), X, y, scoring="error", sample_weight=WEIGHTS)


def test_routed_groups_reach_a_scorer():
    def largest_group(y_true, y_pred, groups):
        return groups.max()

    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(largest_group).set_score_request(groups=True)
        groups = np.arange(60) // 20
        record = record_predictions(
            GaussianNB(), X, y, cv=KFold(3), scoring=scorer, groups=groups
        )
        assert_array_equal(record.score(scorer), [0, 1, 2])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": y[1:]}, "X has 60, y has 59"),
        ({"y": None}, "requires y"),
        ({"y": 0 * y}, "only one class, 0"),
        ({"y": y + 0.5}, "y is continuous"),
        ({"y": np.where(y, np.nan, 0)}, "contains NaN"),
        ({"y": np.zeros((60, 2, 2))}, "1 or 2 dimensions"),
        ({"y": y.astype(str).astype(object) + "a", "estimator": Ridge()}, "has text"),
        ({"X": X[:5], "y": [0, 1, 0, 1, 0]}, "10 rows, but n_samples=5"),
        ({"groups": np.zeros(60)}, "10 groups, but n_groups=1"),
        ({"sample_weight": -WEIGHTS}, "negative"),
        ({"sample_weight": 0 * WEIGHTS}, "Every sample_weight is zero"),
        ({"sample_weight": X}, "one number per row"),
        ({"sample_weight": WEIGHTS, "scoring": lambda m, X, y: 0}, "scoring too"),
        (
            {
                "sample_weight": WEIGHTS,
                "estimator": GridSearchCV(KNeighborsClassifier(), {}),
            },
            "KNeighborsClassifier.fit does not take it",
        ),
        ({"estimator": KNeighborsClassifier(metric="precomputed")}, "must be square"),
        ({"error_score": 0}, "'raise' or np.nan"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_input_is_refused_before_any_fit(changes, message):
    with pytest.raises(ValueError, match=message):
        record_predictions(**{"estimator": NeverFitted(), "X": X, "y": y} | changes)


@pytest.mark.parametrize(
    ("estimator", "message"), [(Ridge, r"Pass Ridge\(\)"), (3, "fit")]
)
def test_what_is_no_estimator_is_refused(estimator, message):
    with pytest.raises(TypeError, match=message):
        record_predictions(estimator, X, y)


def test_a_wrong_shortcut_is_caught_by_the_real_fit(monkeypatch):
    X, y = regression()
    right = record_predictions(Ridge(), X, y, cv=5)
    assert (right.n_fits, right.path != "refit") == (1, True)

    def propose(*args, **kwargs):
        wrong = {"predict": predicted(right) * 1.001}
        return shortcuts.Proposal("faulty", wrong, np.ones(5, dtype=bool), "")

    monkeypatch.setattr(shortcuts, "propose", propose)
    record = record_predictions(Ridge(), X, y, cv=5)
    assert "disagreed with a real fit" in record.path_reason
    assert_allclose(predicted(record), predicted(right))


def test_all_rows_scores_training_rows_too():
    def accuracy(model, X, y):
        return model.score(X, y)

    scoring = {"stored": "accuracy", "live": accuracy}
    data, (model,) = engine.prepare({"model": GaussianNB()}, X, y, scoring=scoring)
    plan = _splits.bootstrap_plan(data, 4, [], 0)
    (record,) = engine.run([engine.Job(data, model, plan, 0, all_rows=True)])
    for on in ("test", "train", "all"):
        assert_allclose(*(record.split_scores(metric, on) for metric in model.metrics))


def test_the_record_as_a_frame_and_a_pickle():
    pytest.importorskip("pandas")
    words = np.array(["no", "yes"])[y]
    record = record_predictions(GaussianNB(), X, words, cv=3, groups=np.arange(60) // 2)
    frame = pickle.loads(pickle.dumps(record)).to_frame()
    assert (
        " ".join(frame)
        == "split repeat fold row group y_true y_pred proba_no proba_yes"
    )
    assert list(frame.y_true) == list(words[frame.row])
    right = (frame.y_true == frame.y_pred).groupby(frame.split).mean()
    assert_allclose(right, record.score("accuracy"))


@pytest.mark.parametrize("columns", [["a", 1, 2], ["a", "a", "b"]])
def test_column_names_that_the_model_takes_do_not_lose_the_fits(columns):
    class Blind(DummyRegressor):
        def fit(self, X, y):
            return super().fit(np.asarray(X), y)

    values = np.random.default_rng(0).normal(size=(30, 3))
    frame = pytest.importorskip("pandas").DataFrame(values, columns=columns)
    evaluator = ErrorEstimator(Blind(), cv=3, interval=None).fit(frame, values[:, 0])
    assert evaluator.n_features_in_ == 3


def test_outputs_without_a_label_one_show_no_probability_of_it():
    pytest.importorskip("pandas")
    features = np.random.default_rng(0).normal(size=(40, 2))
    model = MultiOutputClassifier(GaussianNB())
    for labels in (np.where(features > 0, "a", "b"), features > 0):
        frame = record_predictions(model, features, labels, cv=2).to_frame()
        assert ("proba_0" in frame) == (labels.dtype == bool)
