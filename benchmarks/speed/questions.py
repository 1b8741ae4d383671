"""Questions that could be slow, each beside a similar one that is fast."""

from functools import partial

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

import sklearn_evalkit as ek

from ._measure import best_times
from ._tables import table

N_ROWS = 10_000
given = ek.Evaluation.from_predictions


def _against(question, twin):
    seconds, twin_seconds = best_times([question, twin])
    return {
        "CPU s": seconds,
        "The other, s": twin_seconds,
        "Times the other": seconds / twin_seconds,
    }


def _risks(n_rows):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n_rows)
    return truth, 0.6 * rng.random(n_rows) + 0.4 * truth * rng.random(n_rows)


def _own_function():
    truth, risk = _risks(N_ROWS)
    labels, calls = (risk > 0.4) * 1, []

    def own(y_true, y_pred):
        calls.append(None)
        return f1_score(y_true, y_pred)

    ask = partial(ek.score_interval, truth, labels)
    ask(metric=own)
    n_calls = len(calls)
    figures = _against(partial(ask, metric=own), partial(ask, metric="f1"))
    return figures | {"Calls": n_calls}


def _many_models():
    truth, risk = _risks(N_ROWS)
    noise = np.random.default_rng(1).normal(0, 0.1, (50, N_ROWS))
    runs = given(truth, {f"m{i}": (risk + e).clip(0, 1) for i, e in enumerate(noise)})
    return _against(*(partial(runs.compare_all, m) for m in ("macro_f", "roc_auc")))


def _many_classes():
    rng = np.random.default_rng(0)
    truth, shares = rng.integers(100, size=N_ROWS), rng.random((N_ROWS, 100))
    shares[np.arange(N_ROWS), truth] += 0.5
    shares /= shares.sum(axis=1, keepdims=True)
    return _against(
        partial(given(truth, {"m": shares}).estimate, "roc_auc_ovr"),
        partial(roc_auc_score, truth, shares, multi_class="ovr"),
    )


def _grouped_curve():
    def curve(n_rows):
        truth, risk = _risks(n_rows)
        return given(truth, {"m": risk}, groups=np.arange(n_rows) // 5).decision_curve

    return _against(curve(1_000_000), curve(100_000))


def _printing():
    def printing(n_classes):
        rng = np.random.default_rng(0)
        truth = rng.integers(n_classes, size=200_000)
        labels = np.where(rng.random(len(truth)) < 0.8, truth, np.roll(truth, 1))
        return lambda: repr(given(truth, {"m": labels}, response="labels"))

    return _against(printing(20_000), printing(20))


@table()
def questions():
    """Questions about one test set, of 10,000 rows unless stated"""
    yield "Your own F1 function, against the built-in one", _own_function
    yield "All pairs of 50 models by macro-F, against by AUC", _many_models
    yield "AUC of 100 classes, against roc_auc_score with no interval", _many_classes
    yield "Decision curve with groups, a million rows against 100,000", _grouped_curve
    yield "Printing 200,000 rows of 20,000 classes, against 20 classes", _printing
