"""The calls whose files, as an earlier release wrote them, are in ``tests/data``.

Run as a script with that release installed, this writes those files to a folder.
"""

import json
import sys
from pathlib import Path

import numpy as np
import scipy
import sklearn
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import sklearn_evalkit as ek

VERSIONS = [np.__version__, scipy.__version__, sklearn.__version__]
TREE, GRID = DecisionTreeClassifier(max_depth=2), {"max_depth": [1, 2]}
FOLDS = KFold(3, shuffle=True, random_state=0)


def table(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    return X, (X[:, 0] + rng.normal(size=n_rows) > 0).astype(int)


def evaluate(folder):
    search = GridSearchCV(TREE, GRID, cv=ek.Bootstrap(2), scoring=ek.metrics.ber_scorer)
    models = {"tree": TREE, "search": search}
    found = ek.evaluate(models, *table(60), cv=FOLDS, checkpoint=folder, random_state=0)
    return [found[name].score("brier") for name in models]


def default_splits(folder):
    model = {"prior": DummyClassifier()}
    found = ek.evaluate(model, *table(6000), checkpoint=folder, random_state=0)
    return found["prior"].score("brier")


def benchmark(folder):
    models = {"tree": TREE, "prior": DummyClassifier()}
    datasets = {"small": table(40), "large": table(60)}
    run = ek.Benchmark(models, cv=FOLDS, checkpoint=folder, random_state=0)
    return run.fit(datasets).result_.table.values


def selector(folder):
    search = ek.ModelSelector(TREE, GRID, cv=FOLDS, checkpoint=folder, random_state=0)
    return search.fit(*table(60)).cv_results_["mean_test_score"]


def nested_cv(folder):
    search = ek.ModelSelector(TREE, GRID, cv=2)
    nested = ek.NestedCV(search, cv=FOLDS, checkpoint=folder, random_state=0)
    return nested.fit(*table(60)).result_.estimate


CALLS = [evaluate, default_splits, benchmark, selector, nested_cv]


def saved_evaluation():
    X, y = table(60)
    labels, groups = np.array(["ill", "well"])[y], np.arange(60) // 2
    models = {"tree": TREE, "prior": DummyClassifier()}
    options = {"groups": groups, "sample_weight": 1.0 + groups % 3, "random_state": 0}
    return ek.evaluate(models, X, labels, cv=3, pos_label="ill", **options)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    expected = {
        call.__name__: np.asarray(call(root / call.__name__)).tolist() for call in CALLS
    }
    saved = saved_evaluation()
    saved.save(root / "saved.evalkit")
    expected["saved"] = [saved[name].score("brier").tolist() for name in saved]
    expected["versions"] = VERSIONS
    (root / "expected.json").write_text(json.dumps(expected), encoding="utf-8")
