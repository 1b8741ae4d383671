"""Two fitted models on one test set: the tests of `Evaluation.compare`.

Under the null the two models are different but equally good, since the swap test would
be exact for exchangeable ones: with equal classes, one errs mostly on the positives and
the other on the negatives. With a rare class they are exchangeable.
"""

import re
from functools import partial
from unittest import mock

import numpy as np
from scipy.special import expit, ndtri

from sklearn_evalkit import Evaluation
from sklearn_evalkit._uncertainty import _paired_bootstrap

from ..cell import Cell, covers, rejects, tally
from ..tables import distinct, span, table, where

METHODS = ("auto", "permutation")
N_DATASETS, N_RESAMPLES = 600, 399
CLASSIFICATION, REGRESSION = ("error", "macro_f", "roc_auc", "brier"), ("mse", "r2")


def _classifiers(rng, groups, prevalence):
    """Each group suits each model more or less, and has its own share of positives."""
    n_rows, n_groups = len(groups), groups.max() + 1
    clustered = n_groups < n_rows
    shares = rng.beta(4 * prevalence, 4 * (1 - prevalence), n_groups)
    y = (rng.random(n_rows) < shares[groups]) * 1
    skill = 1 + clustered * 0.5 * rng.standard_normal((2, n_groups))[:, groups]
    noise = (rng.standard_normal(n_rows) + rng.standard_normal((2, n_rows))) / 2**0.5
    # Only with equal classes are opposite biases equally costly.
    bias = np.array([[0.5], [-0.5]]) * (prevalence == 0.5)
    return y, expit(2 * (skill * (2 * y - 1) + noise + bias))


def _regressors(rng, groups):
    """Errors of equal variance: a's are normal, and b's are Student's with 5 df."""
    y = 2 * rng.standard_normal(len(groups))
    errors = rng.standard_normal(len(y)), rng.standard_t(5, len(y)) * (3 / 5) ** 0.5
    return y, y + np.array(errors)


def paired_tests(*, sizes, prevalence=0.5, weighted=False, n_datasets, seed, label):
    groups = np.repeat(np.arange(len(sizes)), sizes)

    def judge(runs, metric, method):
        result = runs.compare("a", "b", metric, method=method)
        return rejects(result.pvalue) | covers(result.confidence_interval, 0)

    def trial(rng):
        if prevalence is None:
            y, (a, b) = _regressors(rng, groups)
        else:
            y, (a, b) = _classifiers(rng, groups, prevalence)
        if np.ptp(y) == 0:
            return
        runs = Evaluation.from_predictions(
            y,
            {"a": a, "b": b},
            groups=groups if max(sizes) > 1 else None,
            sample_weight=rng.lognormal(size=len(y)) if weighted else None,
            random_state=rng,
        )
        for metric in REGRESSION if prevalence is None else CLASSIFICATION:
            for method in METHODS:
                yield metric, method, partial(judge, runs, metric, method)

    fewer = dict.fromkeys(["_QUICK_RESAMPLES", "_SLOW_RESAMPLES"], N_RESAMPLES)
    with mock.patch.multiple(_paired_bootstrap, **fewer):
        return tally(trial, n_datasets, seed)


def _unequal(n_groups):
    """Lognormal sizes, whose effective number is under half of `n_groups`."""
    return np.ceil(np.exp(1 + 1.2 * ndtri((np.arange(n_groups) + 0.5) / n_groups)))


SETTINGS = {
    "30 rows": {"sizes": [1] * 30},
    "200 rows": {"sizes": [1] * 200},
    "150 rows, 7% positive": {"sizes": [1] * 150, "prevalence": 0.07},
    "60 weighted rows": {"sizes": [1] * 60, "weighted": True},
    "8 groups of 12": {"sizes": [12] * 8},
    "40 groups of 4": {"sizes": [4] * 40},
    "30 unequal groups": {"sizes": _unequal(30).astype(int).tolist()},
    "30 rows, regression": {"sizes": [1] * 30, "prevalence": None},
}
CELLS = [
    Cell(f"one_test_set/{slug}", paired_tests, N_DATASETS, {"label": label, **settings})
    for label, settings in SETTINGS.items()
    for slug in ["-".join(re.findall(r"\w+", label))]
]


def tables(rows):
    lines = [
        [
            label,
            *(
                span(where(rows, label=label, method=m), "type_i_error")
                for m in METHODS
            ),
            span(where(rows, label=label, method="auto"), "coverage"),
        ]
        for label in distinct(rows, "label")
    ]
    yield table(
        f"Type I error at 5% and coverage at 95%, in percent, on {N_DATASETS:,} test "
        f"sets with {N_RESAMPLES} resamples each: the range over error, macro-F, AUC "
        "and Brier, or over MSE and R²",
        ["Test set", *(f"``{method}``" for method in METHODS), "Coverage of ``auto``"],
        lines,
    )
