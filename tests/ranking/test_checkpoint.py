import json
import os
import shutil
import subprocess
import sys
import threading
from collections import OrderedDict
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import scipy
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import clone
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import sklearn_evalkit
from sklearn_evalkit import Benchmark
from sklearn_evalkit._fit._fingerprint import fingerprint

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)
X, y = make_classification(40, 4, random_state=0)
DATASETS = {"a": (X, y), "b": (X[::-1] ** 2, y)}
FITS = []


class Guess(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        FITS.append(len(X))
        if len(FITS) == int(os.environ.get("STALL_AT_FIT", 0)):
            print("stalled", flush=True)
            sys.stdin.read()
        return super().fit(X, y, sample_weight)


def run(folder, datasets=DATASETS, **options):
    options = {
        "estimators": {"guess": Guess(strategy="uniform")},
        "cv": KFold(4, shuffle=True),
        "scoring": make_scorer(fbeta_score, beta=1),
        **options,
    }
    before = len(FITS)
    result = Benchmark(checkpoint=folder, **options).fit(datasets).result_
    return result, len(FITS) - before


def test_a_killed_run_resumes(tmp_path):
    script = f"from {__name__} import run; run({str(tmp_path)!r})"
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "STALL_AT_FIT": "6", "PYTHONHASHSEED": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        line = process.stdout.readline()
        process.kill()
    assert line.strip() == b"stalled"
    result, n_fits = run(tmp_path)
    assert (result.n_resumed, n_fits) == (1, 3 + 2)  # and a check of each data set
    seed = json.loads((tmp_path / "checkpoint.json").read_text())["seed"]
    assert_array_equal(
        result.table.values, run(None, random_state=seed)[0].table.values
    )


def test_only_what_is_new_is_run(tmp_path):
    first, _ = run(tmp_path / "new" / "folder")
    models = {"bayes": GaussianNB(), "renamed": Guess(strategy="uniform")}
    datasets = {"c": (-X, y), "b": DATASETS["b"], "a": (np.asfortranarray(X), y)}
    result, n_fits = run(tmp_path / "new" / "folder", datasets, estimators=models)
    assert (result.n_resumed, n_fits) == (2, 4 + 2)  # and a check of each cell
    assert_array_equal(result.split_scores["a"][1], first.split_scores["a"][0])
    assert result.fit_times[2, 1] == first.fit_times[0, 0]
    assert "2 of 6 cells" in repr(result)


@pytest.mark.parametrize(
    "change",
    [
        {"datasets": {"a": (X + np.eye(40, 4) * 1e-9, y)}},
        {"datasets": {"a": (X, 1 - y)}},
        {"datasets": {"a": (X, y, np.arange(40))}},
        {"datasets": {"a": {"data": X, "target": y, "sample_weight": 1 + y}}},
        {"estimators": {"guess": Guess(strategy="stratified")}},
        {"cv": KFold(4, shuffle=True, random_state=0)},
        {"scoring": make_scorer(fbeta_score, beta=2)},
        {"random_state": 1},
    ],
)
def test_nothing_is_served_stale(tmp_path, change):
    run(tmp_path, random_state=0)
    assert run(tmp_path, **{"random_state": 0, **change})[0].n_resumed == 0


def test_resamples_that_leave_out_the_same_rows_differ(tmp_path):
    def resamples(copied):
        train = np.r_[np.arange(30), [copied] * 10]
        return [(np.sort(train), np.arange(30, 40))] * 2

    runs = [run(tmp_path, cv=resamples(row), random_state=0) for row in (0, 1, 0)]
    assert [result.n_resumed for result, _ in runs] == [0, 0, 2]


def run_the_stored_benchmark(folder, monkeypatch):
    for module in (np, scipy, sklearn, sklearn.base):
        monkeypatch.setattr(module, "__version__", "1.6.0")
    features = np.arange(80.0).reshape(40, 2) ** 2 % 17
    benchmark = Benchmark(
        {"bayes": GaussianNB()}, scoring=["ber", "roc_auc"], checkpoint=folder
    )
    return benchmark.fit({"squares": (features, np.arange(40) % 2)}).result_


def test_a_checkpoint_of_format_1_opens_whole_in_any_release(tmp_path, monkeypatch):
    stored = Path(__file__).parents[1] / "data" / "checkpoint_v1"
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(sklearn_evalkit, "__version__", "99")
    result = run_the_stored_benchmark(tmp_path, monkeypatch)
    (cell,) = (json.loads(path.read_text()) for path in stored.glob("cell-*"))
    assert result.n_resumed == 1
    assert_array_equal(result.split_scores["squares"][0], cell["scores"][0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text, other: text[:50],
        lambda text, other: "[]",
        lambda text, other: text.replace('"scores": [[', '"scores": [[0.5, '),
        lambda text, other: other,
    ],
)
def test_a_damaged_cell_is_recomputed(tmp_path, damage):
    first, _ = run(tmp_path)
    path, other = tmp_path.glob("cell-*.json")
    path.write_text(damage(path.read_text(), other.read_text()))
    with pytest.warns(UserWarning, match="damaged"):
        result, n_fits = run(tmp_path)
    assert (result.n_resumed, n_fits) == (1, 2)  # from its fits, after the checks
    assert_array_equal(result.table.values, first.table.values)
    assert run(tmp_path)[0].n_resumed == 2


def test_a_damaged_manifest_loses_nothing(tmp_path):
    run(tmp_path)
    (tmp_path / "checkpoint.json").write_bytes(b"\xff\x00")
    with pytest.warns(UserWarning, match="damaged"):
        assert run(tmp_path)[0].n_resumed == 2


@pytest.mark.parametrize("name", ["checkpoint.json", "cell-*"])
def test_a_newer_format_is_refused(tmp_path, name):
    run(tmp_path)
    path = next(tmp_path.glob(name))
    path.write_text('{"format": 2}')
    with pytest.raises(ValueError, match=r"format 2.*Upgrade"):
        run(tmp_path)
    assert path.read_text() == '{"format": 2}'


def test_failed_cells_and_failed_writes_leave_no_file(tmp_path, monkeypatch):
    with pytest.warns(FitFailedWarning):
        run(tmp_path, estimators={"a": Guess(strategy="?")}, error_score=np.nan)
    assert os.listdir(tmp_path) == ["checkpoint.json"]

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"checkpoint folder.*No space"):
        run(tmp_path)
    assert not [*tmp_path.glob("cell-*"), *tmp_path.glob(".*")]


SOURCE = """
import functools, numpy as np
POWER, OPTIONS, LOG, CALLS = 2, {"shift": 3}, [], 0

@functools.cache
def helper(x):
    return x * 5 if x < 1 else helper(x - 1)

def make(scale):
    return lambda x: [item * scale for item in x]

class Model:
    floor = 7
    n_fits = 0
    inner = staticmethod(make(11))

    def fit(self, X, slope=13):
        global CALLS
        CALLS += 1
        Model.n_fits += 1
        LOG.append(X)
        self.OPTIONS = OPTIONS
        self.unrelated = getattr(self, 'unrelated', 0) and self.unrelated
        return np.log(helper(X) ** POWER), tools.offset

    @property
    def size(self):
        return 17
"""


def define(source, offset=0):
    scope = {"__name__": "__main__", "tools": ModuleType("tools")}
    scope["tools"].offset = offset
    exec(source, scope)
    return scope["Model"]()


@pytest.mark.parametrize("old", ["2", "3}", "5", "7", "11", "13", "17", "log"])
def test_any_edit_of_the_users_code_is_noticed(old):
    edited = SOURCE.replace(old, "exp" if old == "log" else "9" + old)
    assert fingerprint(define(edited)) != fingerprint(define(SOURCE))


def test_comments_counters_and_logs_are_not_edits():
    model = define("# A comment\nunrelated = 4" + SOURCE)
    type(model)().fit(0.5)
    assert fingerprint(model) == fingerprint(define(SOURCE))
    assert fingerprint(model) != fingerprint(define(SOURCE, offset=1))


def objects():
    tree = DecisionTreeClassifier(random_state=0)
    return [
        *(
            1,
            1.0,
            True,
            "1",
            [1],
            (1,),
            {1},
            {1: 2},
            {2: 1},
            OrderedDict(a=1),
            OrderedDict(a=2),
        ),
        *(
            np.eye(2),
            np.eye(2).ravel(),
            np.eye(2, dtype="f4"),
            np.array(1),
            np.float32(1),
        ),
        *(np.array(["a", None]), np.array(["b", None]), np.ma.masked_equal([1, 2], 1)),
        *(sparse.csr_array(np.eye(2)), sparse.csr_array(np.eye(2)[::-1])),
        *(np.log, np.exp, partial(max, 1), partial(max, 2), threading.Lock()),
        *(np.random.RandomState(0), np.random.RandomState(1)),
        *(clone(FrozenEstimator(clone(tree).fit(X, labels))) for labels in (y, 1 - y)),
    ]


def frames():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    columns = {"x": [1.0, None], "text": ["a", "b"]}
    frame = pandas.DataFrame(columns)
    return [
        *(frame, frame.rename(columns={"x": "z"}), frame.fillna(0), frame["x"]),
        *(
            frame.astype({"text": pandas.CategoricalDtype(list(c))})
            for c in ("ab", "ba")
        ),
        *(
            polars.DataFrame(columns),
            polars.DataFrame(columns).reverse(),
            polars.Series([1]),
        ),
    ]


@pytest.mark.parametrize("make", [objects, frames])
def test_equal_objects_agree_and_different_ones_do_not(make):
    digests = list(map(fingerprint, make()))
    assert digests == list(map(fingerprint, make()))
    assert len(set(digests)) == len(digests)
