"""`score_interval` for one fixed model on one test set."""

import math
from functools import partial
from itertools import product

import numpy as np
from scipy.special import ndtr

from sklearn_evalkit import score_interval

from ..cell import Cell, tally
from ..tables import by_method, distinct, span, where

SIZES, RARE, N_DATASETS = (30, 100, 300), 0.15, 200
DATA = {0.5: "half positive", RARE: "15% positive", None: "a regression"}


def _true_scores(prevalence):
    """Of scores that are normal around ±1 and cut at 0; of unit normal residuals."""
    hit = ndtr(1)
    f_scores = [
        2 * share * hit / (share + share * hit + (1 - share) * (1 - hit))
        for share in (prevalence, 1 - prevalence)
    ]
    return {
        "accuracy": hit,
        "sensitivity": hit,
        "ber": 1 - hit,
        "macro_f": np.mean(f_scores),
        "roc_auc": ndtr(math.sqrt(2)),
        "mse": 1.0,
    }


def test_set_intervals(*, n_samples, prevalence, intervals, n_datasets, seed):
    """Each "metric:method" of `score_interval`, for one fixed model."""
    truths = _true_scores(prevalence or 0.5)

    def covers(y_true, y_pred, metric, method, rng):
        result = score_interval(
            y_true, y_pred, metric=metric, method=method, random_state=rng
        )
        if result.confidence_interval is None:
            raise ValueError("There is no interval.")
        low, high = result.confidence_interval
        return {"coverage": low <= truths[metric] <= high, "width": high - low}

    def trial(rng):
        if prevalence is None:
            y = rng.standard_normal(n_samples)
            scores = y + rng.standard_normal(n_samples)
        else:
            y = (rng.random(n_samples) < prevalence).astype(int)
            scores = 2 * y - 1 + rng.standard_normal(n_samples)
        for name in intervals:
            metric, method = name.split(":")
            read = scores if metric in ("roc_auc", "mse") else (scores > 0).astype(int)
            yield metric, method, partial(covers, y, read, metric, method, rng)

    return tally(trial, n_datasets, seed)


def _cells():
    for n_samples, prevalence in product(SIZES, (0.5, RARE, None)):
        kind = {0.5: "", RARE: "-rare", None: "-regression"}[prevalence]
        metrics = ["accuracy", "sensitivity", "ber", "macro_f", "roc_auc"]
        named = ["accuracy:wilson", "roc_auc:delong"]
        if prevalence is None:
            metrics, named = ["mse"], []
        resampled = [m for m in metrics if m in ("ber", "roc_auc", "mse")]
        named += [f"{m}:{how}" for m in resampled for how in ("percentile", "bca")]
        for group, intervals in [
            ("auto", [f"{metric}:auto" for metric in metrics]),
            ("named", named),
        ]:
            yield Cell(
                f"test_set/{n_samples}{kind}-{group}",
                test_set_intervals,
                N_DATASETS,
                {"n_samples": n_samples, "prevalence": prevalence}
                | {"intervals": intervals},
                label=f"{n_samples} rows, {DATA[prevalence]}",
            )


CELLS = list(_cells())


def tables(rows):
    counts = distinct(rows, "n_samples")
    yield by_method(
        f"Coverage of 95% intervals, in percent ({N_DATASETS} test sets each)",
        [f"{n} rows" for n in counts],
        rows,
        lambda own: [span(where(own, n_samples=n), "coverage") for n in counts],
    )
