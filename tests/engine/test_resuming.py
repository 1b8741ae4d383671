"""A rerun with a checkpoint repeats only what was in flight, and is never stale."""

import json
import shutil
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from joblib import parallel_config
from numpy.testing import assert_array_equal, assert_equal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

import sklearn_evalkit as ek
from sklearn_evalkit._fit._fit_log import FitLog
from tests.engine.library import FITS, Centroids, stored_benchmark
from tests.samples import classification

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)
X, y = classification()
DATA = Path(__file__).parents[1] / "data"
GRID = {"n_features": [1, 2, 3]}


@pytest.fixture(autouse=True)
def _no_fits_yet():
    FITS.clear()


def selector(model=None, grid=GRID, **options):
    options = {"method": ek.CVMethod(n_folds=3, n_repeats=2), **options}
    fitted = ek.ModelSelector(model or Centroids(), grid, n_resamples=20, **options)
    fitted.fit(X, y)
    return [fitted.result_.estimate, *fitted.cv_results_["mean_test_score"]]


def shared_steps(**options):
    model = make_pipeline(StandardScaler(), Centroids())
    return selector(model, {"centroids__n_features": [1, 2, 3]}, **options)


def nested(**options):
    search = GridSearchCV(Centroids(), GRID, cv=2)
    result = ek.NestedCV(search, **options).fit(X, y).result_
    return [result.estimate, result.inner_estimate, list(result.chosen_params)]


def race(model=None, grid=GRID, **options):
    method = ek.CVMethod(n_folds=5, n_repeats=4)
    return selector(model, grid, search="race", method=method, **options)


def nested_selector(**options):
    search = ek.ModelSelector(Centroids(), GRID, cv=2)
    result = ek.NestedCV(search, cv=3, **options).fit(X, y).result_
    return [result.estimate, result.inner_estimate, list(result.chosen_params)]


def evaluation(**options):
    models = {"one": Centroids(), "two": Centroids(2)}
    runs = ek.evaluate(models, X, y, cv=ek.Bootstrap(6), **options)
    return [runs[name].score("roc_auc") for name in models]


def benchmark(**options):
    models = {"one": Centroids(), "two": Centroids(2)}
    run = ek.Benchmark(models, cv=ek.FiveByTwoCV(), **options)
    result = run.fit({"data": (X, y)}).result_
    return [result.table.values, result.pvalues]


@pytest.mark.parametrize(
    ("run", "n_before", "n_repeated"),
    [
        (selector, 8, 0),
        (shared_steps, 8, 0),
        (evaluation, 8, 0),
        (benchmark, 8, 0),
        (race, 14, 0),
        (race, 33, 0),  # in the second lap
        (nested, 8, 1 + 7),  # of the search in flight, and the search that is checked
        (nested_selector, 11, 1),  # the winner of the search that is checked
    ],
)
def test_an_interrupted_run_resumes(run, n_before, n_repeated, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Centroids, "interrupt_at", n_before)
        run(checkpoint=tmp_path)
    resumed, n_fits = run(checkpoint=tmp_path), len(FITS)
    FITS.clear()
    seed = json.loads((tmp_path / "checkpoint.json").read_text())["seed"]
    assert_equal(resumed, run(random_state=seed))
    assert n_fits == len(FITS) + n_repeated


@pytest.mark.parametrize(
    ("model", "grid", "options"),
    [
        (LinearDiscriminantAnalysis(), {"tol": [1e-4]}, {"method": "loo"}),
        (ExtraTreeClassifier(), {"max_depth": [1, 2]}, {"n_jobs": 2}),
        (Centroids(), GRID, {"method": "bolstered"}),
        (Centroids(), GRID, {"method": ".632+", "cv": ek.Bootstrap(5)}),
        (Centroids(), GRID, {"scoring": lambda model, X, y: model.means_.sum()}),
    ],
)
def test_all_that_a_method_keeps_is_stored(model, grid, options, tmp_path):
    options = {"random_state": 0, **options}
    expected = selector(model, grid, **options | {"n_jobs": 1})
    with joblib.parallel_config(backend="threading"):
        assert selector(model, grid, checkpoint=tmp_path, **options) == expected
    sizes = {path: path.stat().st_size for path in tmp_path.iterdir()}
    assert len(sizes) > 1
    assert selector(model, grid, checkpoint=tmp_path, **options) == expected
    assert {path: path.stat().st_size for path in tmp_path.iterdir()} == sizes


def test_a_nested_run_resumes_elsewhere_and_on_other_workers(tmp_path):
    with joblib.parallel_config(backend="threading"):
        expected = nested_selector(checkpoint=tmp_path / "old", n_jobs=2)
    FITS.clear()
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert_equal(nested_selector(checkpoint=moved), expected)
    assert len(FITS) == 1


def test_identical_splits_resume_as_one_fit(tmp_path):
    cv = [(np.arange(40), np.arange(40, len(y)))] * 3
    options = {"method": "cv", "cv": cv, "checkpoint": tmp_path, "refit": False}
    assert selector(**options) == selector(**options)
    assert len(FITS) == 3


def test_chosen_steps_and_functions_come_back(tmp_path):
    grid = {"selectkbest__score_func": [f_classif], "centroids": [Centroids(2)]}
    search = GridSearchCV(make_pipeline(SelectKBest(k=2), Centroids()), grid, cv=2)
    for _ in range(2):
        result = ek.NestedCV(search, cv=3, checkpoint=tmp_path).fit(X, y).result_
    assert len(FITS) == 3 * 3 + 3
    assert result.chosen_params[2]["selectkbest__score_func"] is f_classif
    assert result.chosen_params[2]["centroids"].n_features == 2


def test_a_torn_line_is_dropped_quietly_and_damage_is_named(tmp_path):
    options = {"grid": {"n_features": [1]}, "checkpoint": tmp_path, "refit": False}
    expected = selector(**options)
    (path,) = tmp_path.glob("fits-*")
    path.write_bytes(path.read_bytes()[:-20])
    assert (selector(**options), len(FITS)) == (expected, 6 + 1)
    path.write_text(path.read_text().replace('"splits"', '"spilts"', 1))
    with pytest.warns(UserWarning, match="damaged"):
        assert selector(**options) == expected
    (tmp_path / "checkpoint.json").unlink()
    assert (selector(**options), len(FITS)) == (expected, 6 + 1 + 6)
    path.write_text('{"format": 3}\n')
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        selector(**options)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "é\n\ud800"])
    | arrays.from_dtype(np.dtype("f4"))
    | arrays.arrays(st.sampled_from(["f8", "i2", "?", "M8[D]"]), (2, 1))
    | st.just(np.array([["a"], [None]]))
    | st.just(np.array(["é", "bc"])),
    lambda items: (
        st.lists(items) | st.tuples(items) | st.dictionaries(st.integers(), items)
    ),
    max_leaves=6,
)


@given(VALUES)
def test_values_come_back_as_they_were(value):
    with tempfile.TemporaryDirectory() as folder:
        log = FitLog(Path(folder, "fits"), seed=0)
        log.append({"value": value})
        (entry,) = log.entries()
    assert repr(entry["value"]) == repr(value)


@pytest.mark.parametrize("run", [selector, nested, evaluation, benchmark])
def test_an_unwritable_checkpoint_is_named_before_any_fit(run, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match=r"checkpoint folder .* be written"):
        run(checkpoint=tmp_path / "file" / "run")

    def read_only(**_):  # permissions would not stop a superuser
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", read_only)
    with pytest.raises(PermissionError, match=r"checkpoint folder .*Permission denied"):
        run(checkpoint=tmp_path)
    assert not FITS


class Edited(Centroids):
    """Reads a setting in a way that no fingerprint can follow."""

    def fit(self, X, y):
        self.sign_ = json.loads(Path("sign").read_text())[len(X) > 30]
        return super().fit(X, y)

    def predict_proba(self, X):
        return super().predict_proba(X)[:, :: self.sign_]


@pytest.mark.parametrize("scores_only", [False, True])
def test_an_edit_that_shows_on_one_data_set_recomputes_the_model(
    scores_only, tmp_path, monkeypatch
):
    def run(signs, checkpoint="run"):
        Path("sign").write_text(json.dumps(signs))
        for path in tmp_path.glob("run/fits-*") if scores_only else ():
            path.unlink()
        FITS.clear()
        models = {"mine": Edited(), "theirs": Centroids()}
        run = ek.Benchmark(models, cv=3, checkpoint=checkpoint, random_state=0)
        return run.fit({"all": (X, y), "some": (X[:30], y[:30])}).result_

    monkeypatch.chdir(tmp_path)
    before = run([1, 1])
    assert (run([1, 1]).n_resumed, len(FITS)) == (4, 2)
    with pytest.warns(UserWarning, match="fresh fit of 'mine' on 'all' differs"):
        after = run([1, -1])
    assert (after.n_resumed, len(FITS)) == (2, 2 + 6)
    assert after.table.values[0, 0] == pytest.approx(1 - before.table.values[0, 0])
    assert_array_equal(after.table.values, run([1, -1], None).table.values)
    assert run([1, -1]).n_resumed == 4


def test_a_pooled_score_that_cannot_be_checked_is_recomputed(tmp_path):
    models = {"search": GridSearchCV(Centroids(), {}, cv=2), "plain": Centroids()}
    run = ek.Benchmark(models, cv=LeaveOneOut(), checkpoint=tmp_path)
    datasets = {"few": (X[:8], np.arange(8) % 2)}
    run.fit(datasets)
    for path in tmp_path.glob("fits-*"):
        path.unlink()
    with pytest.warns(UserWarning, match="cannot be checked by one fit"):
        assert run.fit(datasets).result_.n_resumed == 1


@pytest.mark.parametrize("name", ["checkpoint_v1_search", "checkpoint_v1_fits"])
def test_stored_checkpoints_resume_whole(name, tmp_path, monkeypatch):
    shutil.copytree(DATA / name, tmp_path, dirs_exist_ok=True)
    result = stored_benchmark(ek, tmp_path, monkeypatch.setattr)
    assert result.n_resumed == 6
    assert len(FITS) == 2 * 5  # one search on each data set, as a check
    for path in (DATA / "checkpoint_v1_search").glob("cell-*"):
        cell = json.loads(path.read_text())
        row = result.table.models.index(cell["model"])
        assert_array_equal(result.split_scores[cell["dataset"]][row], cell["scores"][0])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_resumed_run_repeats_the_warnings_of_its_fits(tmp_path, n_jobs):
    def raised():
        options = {"cv": 3, "checkpoint": tmp_path, "n_jobs": n_jobs}
        with parallel_config("threading"), pytest.warns(ConvergenceWarning) as found:
            ek.evaluate(LogisticRegression(max_iter=1), X, y, **options)
        return [(str(w.message), w.category, w.filename, w.lineno) for w in found]

    first = raised()
    assert "[raised 3 times]" in str(first)
    assert raised() == first
    (log,) = tmp_path.glob("fits-*")
    log.write_text(log.read_text().splitlines(keepends=True)[0])
    assert raised() == first
