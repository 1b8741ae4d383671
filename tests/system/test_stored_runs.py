"""What an earlier release stored opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from sklearn_evalkit import Evaluation

from . import stored_runs

STORED = Path(__file__).parents[1] / "data" / "release_40eec5b"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
# A selector's final fit is no part of a checkpoint. A model that splits its own data is
# fitted again on one split, to verify the stored ones: for a search of 2 candidates on
# 2 splits, that is 5 fits, and 1 more for the winner of a nested search.
MOST_FITS = {"evaluate": 5, "selector": 1, "nested_cv": 5}


@pytest.mark.skipif(
    EXPECTED["versions"][-1].split(".")[:2] != sklearn.__version__.split(".")[:2],
    reason="a checkpoint's keys hold the estimators' parameters, which vary by version",
)
@pytest.mark.parametrize("call", stored_runs.CALLS)
def test_a_checkpoint_resumes_whole(call, tmp_path, monkeypatch):
    for module, version in zip((np, scipy, sklearn), EXPECTED["versions"], strict=True):
        monkeypatch.setattr(module, "__version__", version)
    fits = []
    for model, hook in (DecisionTreeClassifier, "_fit"), (DummyClassifier, "fit"):
        original = getattr(model, hook)

        def counted(*args, _original=original, **kwargs):
            fits.append(1)
            return _original(*args, **kwargs)

        monkeypatch.setattr(model, hook, counted)
    folder = shutil.copytree(STORED / call.__name__, tmp_path / "checkpoint")
    np.testing.assert_allclose(call(folder), EXPECTED[call.__name__])
    assert len(fits) <= MOST_FITS.get(call.__name__, 0)


def test_a_saved_evaluation_opens_whole():
    loaded = Evaluation.load(STORED / "saved.evalkit")
    scores = [loaded[name].score("brier") for name in loaded]
    np.testing.assert_allclose(scores, EXPECTED["saved"])
    assert loaded.estimate("sensitivity", model="tree").pos_label == "ill"
    X, y = stored_runs.table(60)
    more = loaded.add({"new": DummyClassifier()}, X, np.array(["ill", "well"])[y])
    np.testing.assert_allclose(more["new"].score("brier"), EXPECTED["saved"][1])
