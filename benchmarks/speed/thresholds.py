"""Operating points, tuning and curves on a million rows."""

from functools import partial

import numpy as np
from sklearn.metrics import roc_curve

import sklearn_evalkit as ek

from ._measure import best_times
from ._tables import table

N_ROWS = 1_000_000


def _in_sorts(question, grouped):
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 5, N_ROWS)
    y, groups = (rng.random(N_ROWS) < risk) * 1, np.arange(N_ROWS) // 5
    runs = ek.Evaluation.from_predictions(
        y, {"m": risk}, groups=groups if grouped else None
    )
    ours, sort = best_times([partial(question, runs), partial(roc_curve, y, risk)])
    return {"CPU s": ours, "Times one roc_curve": ours / sort}


@table()
def thresholds():
    """Thresholds on a million rows, against the one sort in scikit-learn's roc_curve"""
    cost = ek.metrics.get_scorer("cost", false_negative=5)
    questions = {
        "Sensitivity at a specificity": lambda r: r.estimate(
            "sensitivity_at_specificity"
        ),
        "Tuning for a cost": lambda runs: runs.tune_threshold(cost),
        "Threshold curve of three rates": ek.Evaluation.threshold_curve,
        "Decision curve": ek.Evaluation.decision_curve,
    }
    for grouped in (False, True):
        for name, question in questions.items():
            yield (
                name + ", with groups" * grouped,
                partial(_in_sorts, question, grouped),
            )
