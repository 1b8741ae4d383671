"""What an `Evaluation` answers under 10 x 10 folds: subgroups, weights, other metrics.

The truth is scikit-learn's metric on fresh rows, averaged over fits of a fold's size.
"""

from collections import defaultdict
from functools import cache, partial

import numpy as np
from sklearn import metrics as reference

import sklearn_evalkit as ek

from ..cell import Cell, covers, rejects, tally
from ..learners import OnHalf
from ..populations import Subgroups
from ..tables import distinct, span, table, where

N_DATASETS, N_FITS, N_FRESH = 300, 300, 3000
OF_LABELS = {
    "error": reference.zero_one_loss,
    "sensitivity": reference.recall_score,
    "mcc": reference.matthews_corrcoef,
    "kappa": reference.cohen_kappa_score,
    "balanced_accuracy": reference.balanced_accuracy_score,
    "macro_f": partial(reference.f1_score, average="macro"),
}
OF_RISKS = {
    "brier": reference.brier_score_loss,
    "roc_auc": reference.roc_auc_score,
    "roc_auc_ovr": partial(reference.roc_auc_score, multi_class="ovr"),
    "partial_auc": partial(reference.roc_auc_score, max_fpr=0.1),
    "average_precision": reference.average_precision_score,
}


def _true_score(metric, y, risks, weights):
    if metric in OF_LABELS:
        return OF_LABELS[metric](y, risks.argmax(axis=1), sample_weight=weights)
    risks = risks[:, 1] if risks.shape[1] == 2 else risks
    return OF_RISKS[metric](y, risks, sample_weight=weights)


def _truths(model, population, n_samples, metrics, in_subgroups):
    """Each metric's mean, under (metric, subgroup); None stands for all the rows."""
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for _ in range(N_FITS):
        X, y, weights, _ = population(round(0.9 * n_samples), rng)
        model.fit(X, y, weights)
        X, y, weights, subgroups = population(N_FRESH, rng)
        risks = model.predict_proba(X)
        for level in np.unique(subgroups) if in_subgroups else [None]:
            rows = slice(None) if level is None else subgroups == level
            own = None if weights is None else weights[rows]
            for metric in metrics:
                score = _true_score(metric, y[rows], risks[rows], own)
                scores[metric, level].append(score)
    return {key: np.mean(values) for key, values in scores.items()}


def questions(*, population, n_samples, metrics, n_neighbors=None, by=False, **cell):
    """Two copies of a learner, each on its own half of the features."""
    models = {"a": OnHalf(0, n_neighbors), "b": OnHalf(1, n_neighbors)}
    truths = _truths(OnHalf(0, n_neighbors), population, n_samples, metrics, by)

    def interval(runs, metric):
        found = runs.estimate(metric, model="a").confidence_interval
        return covers(found, truths[metric, None])

    def test(runs, metric):
        return rejects(runs.compare("a", "b", metric).pvalue)

    def in_subgroup(result, metric, level):
        found = result().confidence_intervals[result().levels.index(level)]
        return covers(None if np.isnan(found[0]) else found, truths[metric, level])

    def trial(rng):
        X, y, weights, subgroups = population(n_samples, rng)
        asked = {"a": models["a"]} if by else models
        runs = ek.evaluate(asked, X, y, sample_weight=weights, random_state=rng)
        for metric in metrics:
            if not by:
                yield metric, "auto", partial(interval, runs, metric)
                yield metric, "auto:compare", partial(test, runs, metric)
                continue
            result = cache(partial(runs.by, subgroups, metric))
            for level in np.unique(subgroups):
                call = partial(in_subgroup, result, metric, level)
                yield metric, f"auto:subgroup {level}", call

    return tally(trial, cell["n_datasets"], cell["seed"])


RANKS = ("average_precision", "partial_auc", "mcc", "sensitivity")
USUAL = ("error", "brier", "roc_auc", "sensitivity")
BEYOND_CHANCE = ("mcc", "kappa", "balanced_accuracy", "macro_f")
SEVERAL = ("roc_auc_ovr", "macro_f")


def _setting(label, n_samples, metrics, population, **more):
    sized = {"label": f"{label}: {n_samples} rows", "n_samples": n_samples}
    return sized | {"metrics": metrics, "population": population} | more


REPORT = {
    "common": _setting("35% positive", 150, RANKS, Subgroups((65, 35), 1.5)),
    "rare": _setting("10% positive", 300, RANKS, Subgroups((9, 1), 2)),
    "rarer": _setting("3% positive", 800, RANKS, Subgroups((97, 3), 1.8)),
    "weak": _setting("8% positive, weak", 300, BEYOND_CHANCE, Subgroups((92, 8), 1.1)),
    "classes": _setting("4 classes", 160, SEVERAL, Subgroups((4, 3, 2, 1), 2)),
    "weights": _setting(
        "Lognormal weights", 200, USUAL, Subgroups((6, 4), 1.8, weights="lognormal")
    ),
    "survey": _setting(
        "Survey weights, 9-NN",
        200,
        USUAL,
        Subgroups((1, 1), 2, weights="survey"),
        n_neighbors=9,
    ),
    "by": _setting("In subgroups", 300, USUAL, Subgroups((6, 4), 1.8), by=True),
    "by-3nn": _setting(
        "In subgroups, 3-NN", 250, USUAL, Subgroups((1, 1), 2), by=True, n_neighbors=3
    ),
}
TUNING = {
    "common": _setting("Even", 100, RANKS, Subgroups((1, 1), 2)),
    "rare": _setting("15% positive", 200, RANKS, Subgroups((85, 15), 1.5)),
    "rarer": _setting("5% positive", 300, RANKS, Subgroups((95, 5), 1.5)),
    "weak": _setting("Weak", 200, RANKS, Subgroups((9, 1), 1)),
    "weak-labels": _setting("Weak", 200, BEYOND_CHANCE, Subgroups((9, 1), 1)),
    "strong": _setting("Strong", 300, RANKS, Subgroups((93, 7), 3.5)),
    "15nn": _setting("15-NN", 150, RANKS, Subgroups((7, 3), 2), n_neighbors=15),
    "classes": _setting("3 classes", 120, SEVERAL, Subgroups((1, 1, 1), 1.5)),
    "weights": _setting(
        "Lognormal", 120, USUAL, Subgroups((1, 1), 1.5, weights="lognormal")
    ),
    "survey": _setting("Survey", 250, USUAL, Subgroups((7, 3), 2, weights="survey")),
    "by": _setting("Subgroups", 200, USUAL, Subgroups((7, 3), 1.5), by=True),
    "by-1nn": _setting(
        "Subgroups, 1-NN", 200, USUAL, Subgroups((1, 1), 2.5), by=True, n_neighbors=1
    ),
}
CELLS = [
    Cell(f"{'tuning-' * tuning}questions/{name}", questions, N_DATASETS, own, tuning)
    for tuning, settings in [(False, REPORT), (True, TUNING)]
    for name, own in settings.items()
]


def tables(rows):
    lines = []
    for label in distinct(rows, "label"):
        own = where(rows, label=label)
        spans = span(own, "type_i_error"), span(own, "coverage")
        metrics = ", ".join(distinct(own, "metric"))
        lines.append([label, metrics, *spans])
    yield table(
        f"Other metrics, weights and subgroups, on {N_DATASETS} data sets",
        ["Setting", "Metrics", "Type I error", "Coverage"],
        lines,
    )
