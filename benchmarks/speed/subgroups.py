"""Scanning columns for subgroups, and the report of many classes."""

from functools import partial

import numpy as np
from scipy.special import expit

import sklearn_evalkit as ek

from ._tables import table
from .growth import _grow


def _questions(n_rows):
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 1.5, n_rows)
    y, risk = (rng.logistic(size=n_rows) < logits) * 1, {"model": expit(logits)}
    columns = {f"measure {i}": rng.normal(size=n_rows) for i in range(4)}
    columns |= {f"age {i}": rng.integers(18, 90, n_rows) for i in range(2)}
    for n_values in (2, 3, 8, 30):
        names = np.array([f"value {i}" for i in range(n_values)], dtype=object)
        columns[f"text {n_values}"] = rng.choice(names, n_rows)
    runs = ek.Evaluation.from_predictions(y, risk)
    grouped = ek.Evaluation.from_predictions(y, risk, groups=np.arange(n_rows) // 5)
    classes = rng.integers(26, size=n_rows)
    labels = np.where(y, rng.permutation(classes), classes)
    return {
        "Ten columns, error": partial(runs.by, columns),
        "Ten columns, error, with groups": partial(grouped.by, columns),
        "Ten columns, AUC": partial(runs.by, columns, "roc_auc"),
        "1,000 centres, error": partial(runs.by, rng.integers(1000, size=n_rows)),
        "per_class of 26 classes": ek.Evaluation.from_predictions(
            classes, {"model": labels}, response="labels"
        ).per_class,
    }


@table()
def subgroups():
    """Subgroups and classes on one test set, from 100,000 rows to a million"""
    small, large = _questions(100_000), _questions(1_000_000)
    for name in small:
        yield name, partial(_grow, [small[name], large[name]])
