"""A saved evaluation gives the same answers, and a bad file is refused by its cause."""

import dataclasses
import datetime
import decimal
import enum
import io
import json
import os
import pickle
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier

from sklearn_evalkit import Bootstrap, Evaluation, ForwardCV, evaluate
from tests.evaluation.common import GROUPS, MODELS, WEIGHTS, X, risks, y
from tests.samples import FailsWithout, regression

STORED = Path(__file__).parents[1] / "data" / "evaluation_v1.evalkit"
BAYES = {"bayes": MODELS["bayes"]}


def reopened(runs, folder):
    runs.save(folder / "runs.evalkit")
    return Evaluation.load(folder / "runs.evalkit")


def assert_same(found, expected):
    """Field by field, so that a field that the format forgets fails here."""
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            if field.name not in ("X", "given_y"):
                assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif type(expected).__name__ == "PredictionRecord":
        assert_same(vars(found), vars(expected))
    elif isinstance(expected, dict):
        assert list(found) == list(expected)
        assert_same(list(found.values()), list(expected.values()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
    else:
        assert found == expected


RUNS = {
    "default plan": lambda: evaluate(BAYES, X, y, groups=GROUPS),
    "weights": lambda: evaluate(BAYES, X, y, cv=3, sample_weight=WEIGHTS),
    "threshold": lambda: evaluate(MODELS, X, y, cv=3, pos_label=0).at_threshold(0.3),
    "bootstrap": lambda: evaluate(MODELS, X, y, cv=Bootstrap(5)),
    "listed rows": lambda: evaluate(MODELS, X, y, cv=ShuffleSplit(3, train_size=0.5)),
    "time": lambda: evaluate(
        BAYES, X, y, cv=ForwardCV(3), groups=GROUPS.astype("datetime64[D]")
    ),
    "two outputs": lambda: evaluate(Ridge(), *regression(n_targets=2), cv=3),
    "given": lambda: Evaluation.from_predictions(risks()[0], {"../a\n": risks()[1]}),
}


@pytest.mark.parametrize("case", RUNS)
def test_everything_but_x_comes_back(case, tmp_path):
    runs = RUNS[case]()
    loaded = reopened(runs, tmp_path)
    assert_same(loaded._runs, runs._runs)
    assert repr(loaded) == repr(runs)
    assert os.listdir(tmp_path) == ["runs.evalkit"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_failed_fits_come_back(tmp_path):
    runs = evaluate(FailsWithout(X[0, 0]), X, y, cv=4, error_score=np.nan)
    assert reopened(runs, tmp_path).estimate().n_failed == 1


def objects(*labels):
    return np.fromiter(labels, dtype=object)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 1], dtype=np.int8),
        np.array([0, 2**64 - 1], dtype=np.uint64),
        np.array([0.0, 1.0], dtype=np.float32),
        np.array(["0", "1"]),
        np.array([b"no", b"yes"]),
        np.array(["2020-01", "2021-01"], dtype="datetime64[M]"),
        objects("", "naïve 猫"),
        objects(decimal.Decimal("0.1"), decimal.Decimal("0.10001")),
        objects(datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
        objects(*(datetime.datetime(2020, 1, d, tzinfo=datetime.UTC) for d in (1, 2))),
        objects(uuid.UUID(int=1), uuid.UUID(int=2)),
        objects(("a", 1), ("a", 2)),
    ],
    ids=repr,
)
def test_labels_of_every_type_come_back(labels, tmp_path):
    truth, predicted = labels[y], labels[np.roll(y, 1)]
    runs = Evaluation.from_predictions(
        truth, {"m": predicted}, groups=truth, pos_label=labels.tolist()[1]
    )
    data = reopened(runs, tmp_path)["m"].data
    for column in (data.y, data.groups):
        np.testing.assert_array_equal(column, truth, strict=True)
        assert type(column[0]) is type(truth[0])
    assert data.pos_label == labels.tolist()[1]


def test_text_labels_of_several_outputs_come_back(tmp_path):
    labels = objects("no", "yes")[np.column_stack([y, 1 - y])]
    runs = evaluate({"m": KNeighborsClassifier()}, X, labels, cv=3)
    assert_same(reopened(runs, tmp_path)["m"].responses, runs["m"].responses)


def test_labels_that_only_pickle_holds_are_refused_and_groups_become_text(tmp_path):
    pandas = pytest.importorskip("pandas")
    months = objects(pandas.Period("2020-01"), pandas.Period("2020-02"))[y]
    with pytest.raises(TypeError, match="type Period"):
        Evaluation.from_predictions(months, {"m": months}).save(tmp_path / "file")
    with pytest.warns(UserWarning, match="saved as text"):
        runs = reopened(
            Evaluation.from_predictions(y, {"m": y}, groups=months), tmp_path
        )
    assert set(runs["m"].data.groups) == {"2020-01", "2020-02"}


def test_text_enumerations_come_back_as_their_values(tmp_path):
    labels = objects(*enum.StrEnum("Answer", ["no", "yes"]))[y]
    runs = reopened(Evaluation.from_predictions(labels, {"m": labels}), tmp_path)
    assert runs["m"].data.classes.tolist() == ["no", "yes"]


def test_the_file_holds_no_x_and_numpy_reads_it_without_pickle(tmp_path):
    evaluate(MODELS, X, y, cv=3).save(path := tmp_path / "runs")
    assert X[0, 0].tobytes() not in path.read_bytes()
    with np.load(path, allow_pickle=False) as members:
        np.testing.assert_array_equal(members["data/y/codes"], y)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    runs, path = RUNS["given"](), tmp_path / "runs"
    path.write_text("old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="Cannot save: No space"):
        runs.save(path)
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["runs"]
    with pytest.raises(FileNotFoundError, match="no folder"):
        runs.save(tmp_path / "absent" / "runs")


def test_a_file_of_format_1_opens():
    runs = Evaluation.load(STORED)
    assert runs.models == ("lda", "bayes")
    record = runs["lda"]
    assert record.data.classes.tolist() == ["ill", "well"]
    assert record.data.pos_label == "ill"
    np.testing.assert_array_equal(record.data.groups, GROUPS)
    np.testing.assert_allclose(
        record.score("error"), [0.15, 0.35, 0.45, 0.45], atol=1e-4
    )


def edited(folder, member, change, compression=zipfile.ZIP_STORED):
    with (
        zipfile.ZipFile(STORED) as old,
        zipfile.ZipFile(folder / "edited", "w", compression) as new,
    ):
        for name in old.namelist():
            new.writestr(
                name, change(old.read(name)) if name == member else old.read(name)
            )
    return folder / "edited"


def npy(array):
    np.save(buffer := io.BytesIO(), array, allow_pickle=True)
    return buffer.getvalue()


def npy_header(shape):
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        (
            "evalkit.json",
            lambda text: json.dumps(json.loads(text) | {"version": 3}),
            "newer format version 3",
        ),
        ("evalkit.json", lambda _: '{"format": "other"}', "not a saved"),
        ("evalkit.json", lambda text: text[:-5], "damaged"),
        ("data/y/codes.npy", lambda _: npy(np.zeros(79, np.uint8)), "damaged"),
        ("data/y/codes.npy", lambda _: npy(np.full(80, 2, np.uint8)), "damaged"),
        ("data/y/codes.npy", lambda _: npy(np.zeros(80, object)), "damaged"),
        ("data/y/codes.npy", lambda _: npy_header((10**15,)), "claims a size"),
        ("data/y/codes.npy", lambda _: bytes(10**7), "too large.*not unpacked"),
    ],
)
def test_an_edited_file_is_refused_by_cause(member, change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        Evaluation.load(edited(tmp_path, member, change, zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("models/1/record/name", "lda"),
        ("models/0/record/errors", {"-1": "no such split"}),
        ("data/pos_label", "unknown"),
        ("data/task", "regressor"),
        ("data/output_names", ["a", "b"]),
        ("plan/design", "loo"),
        ("plan/design", "forward"),
    ],
)
def test_a_file_that_contradicts_itself_is_damaged(place, value, tmp_path):
    def change(text):
        node = manifest = json.loads(text)
        *parents, last = place.split("/")
        for key in parents:
            node = node[int(key) if key.isdigit() else key]
        node[last] = value
        return json.dumps(manifest)

    with pytest.raises(ValueError, match="damaged"):
        Evaluation.load(edited(tmp_path, "evalkit.json", change))


def test_foreign_and_truncated_files_are_told_apart(tmp_path):
    whole, path = STORED.read_bytes(), tmp_path / "file"
    np.savez(other := io.BytesIO(), a=[1])
    for content, message in [
        (b"", "empty"),
        (b"model,error\n", "not a saved"),
        (pickle.dumps({}), "not a saved"),
        (other.getvalue(), "not a saved"),
        *((whole[:size], "truncated") for size in (10, 35, len(whole) // 2, -1)),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            Evaluation.load(path)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path, place, bits):
    content = bytearray(STORED.read_bytes())
    content[int(place * len(content))] ^= bits
    (tmp_path / "file").write_bytes(content)
    try:
        runs = Evaluation.load(tmp_path / "file")
    except ValueError as error:
        assert str(tmp_path) in str(error)  # noqa: PT017
    else:
        assert_same(runs._runs, Evaluation.load(STORED)._runs)
