"""The gaps between subgroups, scans of several columns, centres and single classes."""

from functools import cache, partial

import numpy as np
from scipy.special import expit, logit
from sklearn import metrics as skm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek

from ..cell import covers, rejects, tally

SHARES = 0.6, 0.3, 0.1
N_FRESH, N_FITS = 6000, 150
MODELS = {
    "lda": LinearDiscriminantAnalysis,
    "knn": partial(KNeighborsClassifier, 5),
    "ridge": Ridge,
}
SCORES = {
    "error": lambda y, risk: np.mean(y != (risk >= 0.5)),
    "recall": lambda y, risk: np.mean(risk[y == 1] >= 0.5),
    "f1": lambda y, risk: skm.f1_score(y, risk >= 0.5),
    "roc_auc": skm.roc_auc_score,
    "log_loss": lambda y, risk: -np.mean(np.log(np.where(y, risk, 1 - risk))),
    "mse": lambda y, values: np.mean((y - values) ** 2),
    "mae": lambda y, values: np.mean(np.abs(y - values)),
}


def draw(n_rows, rng, *, unequal, distance=None, share=0.5, visits=1, memory=0, **more):
    """X, y, the true model's predictions, each row's patient, and three columns.

    Only "kind" matters, and only if `unequal`: its rarer values are noisier. It varies
    within a patient, and "site" does not. Half of the noise is the patient's own or,
    with `memory`, an autoregression. Without a `distance` between classes, y is a
    number with lognormal noise.
    """
    patient = np.arange(n_rows) // visits
    n_patients = patient[-1] + 1
    columns = {
        "kind": rng.choice(3, n_rows, p=SHARES),
        "site": rng.integers(more.get("n_sites", 4), size=n_patients)[patient],
        "sex": rng.integers(2, size=n_patients)[patient],
    }
    shared = rng.normal(size=n_patients)
    for index in range(1, n_patients) if memory else ():
        shared[index] = (
            memory * shared[index - 1] + (1 - memory**2) ** 0.5 * shared[index]
        )
    noise = (shared[patient] + rng.normal(size=n_rows)) / 2**0.5
    X, scale = rng.normal(size=(n_rows, 3)), 1 + 0.3 * unequal * columns["kind"]
    if distance is None:
        y = X[:, 0] + scale * (np.exp(more["skew"] * noise) - 1)
        return X, y, X[:, 0], patient, columns
    y = (rng.random(n_rows) < share) * 1
    X[:, 0] = (2 * y - 1) * (distance / 2 + scale * noise)
    return X, y, expit(distance * X[:, 0] + logit(share)), patient, columns


def true_gaps(metrics, n_rows, rng, model, population):
    """Each kind's score less the other rows', on fresh rows; averaged over fits."""
    found = []
    for _ in range(N_FITS):
        X, y, predicted, _, columns = draw(N_FRESH, rng, **population)
        if model:
            fitted = MODELS[model]().fit(*draw(n_rows * 4 // 5, rng, **population)[:2])
            is_risk = hasattr(fitted, "predict_proba")
            predicted = fitted.predict_proba(X)[:, 1] if is_risk else fitted.predict(X)
        masks = [columns["kind"] == kind for kind in range(3)]
        found.append(
            [
                [
                    SCORES[name](y[own], predicted[own])
                    - SCORES[name](y[~own], predicted[~own])
                    for own in masks
                ]
                for name in metrics
            ]
        )
    return dict(zip(metrics, np.mean(found, axis=0), strict=True))


def gaps(*, metrics, n_rows, n_datasets, seed, setting, model=None, cv=2, **population):
    """Unequal subgroups measure coverage, and equal ones a scan's false alarms."""
    if population["unequal"]:
        rng = np.random.default_rng(seed)
        truths = true_gaps(metrics, n_rows, rng, model, population)

    def evaluate(rng):
        X, y, predicted, patient, columns = draw(n_rows, rng, **population)
        units = {"groups": patient} if population.get("visits", 1) > 1 else {}
        if population.get("memory"):
            units = {"times": patient}
        if not model:
            return ek.Evaluation.from_predictions(y, {"m": predicted}, **units), columns
        folds = np.array([rng.permutation(patient[-1] + 1) % 5 for _ in range(cv)])
        splits = [
            (np.flatnonzero(own != fold), np.flatnonzero(own == fold))
            for own in folds[:, patient]
            for fold in range(5)
        ]
        return ek.evaluate(MODELS[model](), X, y, cv=splits, **units), columns

    def of_kind(result, metric, kind):
        ends = result().gap_intervals[kind]
        return covers(None if np.isnan(ends[0]) else ends, truths[metric][kind])

    def of_scan(runs, columns, metric):
        return rejects(np.fmin.reduce(runs.by(columns, metric).gap_pvalues))

    def trial(rng):
        runs, columns = evaluate(rng)
        for metric in metrics:
            if not population["unequal"]:
                yield metric, "auto", partial(of_scan, runs, columns, metric)
                continue
            result = cache(partial(runs.by, columns["kind"], metric))
            for kind in range(3):
                yield metric, f"auto:{kind}", partial(of_kind, result, metric, kind)

    return tally(trial, n_datasets, seed)
