"""The gaps between subgroups, scans of several columns, centres and single classes."""

from functools import cache, partial

import numpy as np
from scipy.special import expit, logit, ndtri
from sklearn import metrics as skm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek

from ..cell import Cell, covers, rejects, tally
from ..tables import distinct, span, table, where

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


def gaps(
    *, metrics, n_rows, n_datasets, seed, setting, model=None, repeats=2, **population
):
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
        folds = np.array([rng.permutation(patient[-1] + 1) % 5 for _ in range(repeats)])
        splits = [
            (np.flatnonzero(own != fold), np.flatnonzero(own == fold))
            for own in folds[:, patient]
            for fold in range(5)
        ]
        return ek.evaluate(MODELS[model](), X, y, cv=splits, **units), columns

    def of_kind(result, metric, kind):
        ends = result().gap_intervals[kind]
        found = covers(None if np.isnan(ends[0]) else ends, truths[metric][kind])
        return found | rejects(result().gap_pvalues[kind], "power")

    def of_scan(runs, columns, metric):
        result = runs.by(columns, metric)
        low, high = result.gap_intervals[~np.isnan(result.gap_pvalues)].T
        coverage = np.mean((low <= 0) & (high >= 0)) if len(low) else np.nan
        return rejects(np.fmin.reduce(result.gap_pvalues)) | {"coverage": coverage}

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


def centres(*, metric, n_centres, spread, sizes, n_datasets, seed, **_):
    """Centres whose slopes, or logits of the error or the AUC, are normal."""
    mean, back = {
        "calibration_slope": (1, lambda x: x),
        "error": (logit(0.04), expit),
        "roc_auc": (logit(0.93), expit),
    }[metric]

    def trial(rng):
        counts = np.exp(rng.uniform(*np.log(sizes), n_centres)).astype(int)
        centre = np.repeat(np.arange(n_centres), counts)
        *truths, new = back(rng.normal(mean, spread, n_centres + 1))
        truth, logits = np.take(truths, centre), rng.normal(-1, 1.2, len(centre))
        y = rng.logistic(size=len(centre)) < logits
        if metric == "calibration_slope":
            y = rng.logistic(size=len(centre)) < truth * logits
        elif metric == "error":
            logits = np.where(y ^ (rng.random(len(y)) < truth), 1, -1)
        else:
            logits = 2**0.5 * ndtri(truth) * y + rng.normal(size=len(y))
        runs = ek.Evaluation.from_predictions(y, {"model": expit(logits)})
        result = cache(partial(runs.by, centre, metric))
        yield "pooled", "auto", lambda: covers(result().pooled_interval, back(mean))
        yield "new centre", "auto", lambda: covers(result().prediction_interval, new)
        if not spread:
            yield "Q test", "auto", lambda: rejects(result().pvalue)

    rows = tally(trial, n_datasets, seed)
    return [row | {"quantity": row["metric"], "metric": metric} for row in rows]


def classes(*, n_rows, shares, is_fitted, n_datasets, seed, **_):
    """Normal classes of unequal size, labelled by the true rule or by a fitted LDA."""
    shares, names = np.divide(shares, np.sum(shares)), ["precision", "recall", "f1"]

    def sample(n_rows, rng):
        y = rng.choice(len(shares), n_rows, p=shares)
        X = rng.normal(size=(n_rows, len(shares))) + 2.5 * np.eye(len(shares))[y]
        return X, y, (2.5 * X + np.log(shares)).argmax(axis=1)

    rng, counts = np.random.default_rng(seed), 0
    for _ in range(N_FITS):
        X, y, labels = sample(N_FRESH, rng)
        if is_fitted:
            labels = MODELS["lda"]().fit(*sample(n_rows * 4 // 5, rng)[:2]).predict(X)
        counts += skm.confusion_matrix(y, labels)
    true, predicted = counts.sum(axis=1), counts.sum(axis=0)
    truths = np.diag(counts) / [predicted, true, (true + predicted) / 2]

    def of_class(result, code, index):
        ends = result().confidence_intervals[code, index]
        return covers(None if np.isnan(ends[0]) else ends, truths[index, code])

    def trial(rng):
        X, y, labels = sample(n_rows, rng)
        if len(np.unique(y)) < len(shares):
            return
        if is_fitted:
            cv = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)
            runs = ek.evaluate(MODELS["lda"](), X, y, cv=cv)
        else:
            runs = ek.Evaluation.from_predictions(y, {"m": labels}, response="labels")
        result = cache(runs.per_class)
        for code in range(len(shares)):
            for index, name in enumerate(names):
                yield name, f"auto:{code}", partial(of_class, result, code, index)

    return tally(trial, n_datasets, seed)


LABELS, LOSSES = ["error", "roc_auc"], ["mse"]
GAPS = {
    "test": ("Test set", 500, ["error", "roc_auc", "log_loss"], {"distance": 2.5}),
    "rare": (
        "Test set, 8% positive",
        1200,
        ["recall", "f1"],
        {"distance": 2.5, "share": 0.08},
    ),
    "sites": (
        "Test set, 30 sites, few errors",
        1200,
        ["error"],
        {"distance": 4.4, "n_sites": 30},
    ),
    "skewed": ("Test set, lognormal noise", 800, LOSSES, {"skew": 0.6}),
    "patients": ("Test set, 80 patients", 480, LABELS, {"distance": 2, "visits": 6}),
    "patients-skewed": (
        "Test set, 40 patients, lognormal noise",
        480,
        LOSSES,
        {"skew": 0.4, "visits": 12},
    ),
    "time": (
        "Forecasts, 400 days",
        1600,
        ["mae"],
        {"skew": 0.2, "visits": 4, "memory": 0.7},
    ),
    "lda": ("2 x 5 folds, LDA", 400, LABELS, {"distance": 2, "model": "lda"}),
    "knn": (
        "5 folds, 5-NN",
        400,
        ["error"],
        {"distance": 2.5, "model": "knn", "repeats": 1},
    ),
    "ridge": (
        "10 x 5 folds, ridge, lognormal noise",
        400,
        ["mae"],
        {"skew": 0.5, "model": "ridge", "repeats": 10},
    ),
    "lda-patients": (
        "2 x 5 folds, LDA, 80 patients",
        400,
        ["error"],
        {"distance": 2, "model": "lda", "visits": 5},
    ),
}


def _cells():
    for name, (title, n_rows, metrics, more) in GAPS.items():
        settings = more | {"metrics": metrics, "n_rows": n_rows}
        settings["setting"] = f"{title}; {n_rows:,} rows"
        for kind, unequal in [("gaps", True), ("scan", False)]:
            yield Cell(
                f"subgroups/{kind}-{name}", gaps, 300, settings | {"unequal": unequal}
            )
    for metric, n_centres, spread, sizes in [
        ("calibration_slope", 4, 0.3, (60, 600)),
        ("calibration_slope", 12, 0.1, (60, 600)),
        ("calibration_slope", 12, 0.3, (60, 600)),
        ("error", 4, 0.6, (60, 600)),
        ("error", 25, 0.5, (20, 100)),
        ("error", 12, 0, (20, 200)),
        ("roc_auc", 10, 0, (40, 200)),
        ("roc_auc", 10, 0.4, (60, 600)),
    ]:
        settings = {"metric": metric, "n_centres": n_centres, "spread": spread}
        title = "{} centres of {} to {} rows, SD {}".format(n_centres, *sizes, spread)
        name = f"subgroups/centres-{metric}-{n_centres}-{spread}"
        yield Cell(name, centres, 400, settings | {"sizes": sizes, "setting": title})
    for title, is_fitted in [("Test set", False), ("2 x 5 folds, LDA", True)]:
        settings = {"n_rows": 400, "shares": (55, 30, 12, 3), "is_fitted": is_fitted}
        name = f"subgroups/classes-{'lda' if is_fitted else 'test'}"
        yield Cell(name, classes, 300, settings | {"setting": title})


CELLS = list(_cells())


def _lines(rows, cells):
    """A line for each setting and metric; `cells` makes it from their rows."""
    return [
        [setting, metric, *cells(where(rows, setting=setting, metric=metric))]
        for setting in distinct(rows, "setting")
        for metric in distinct(where(rows, setting=setting), "metric")
    ]


def tables(rows):
    def of_gaps(own):
        unequal, equal = where(own, unequal=True), where(own, unequal=False)
        figures = span(unequal, "coverage"), span(equal, "coverage")
        power = span(where(unequal, method="auto:0"), "power", digits=0)
        return *figures, span(equal, "type_i_error"), power

    headings = ["Coverage, unequal", "Coverage, equal", "False alarms", "Power"]
    yield table(
        "Gaps between subgroups, in percent",
        ["Setting", "Metric", *headings],
        _lines([row for row in rows if "unequal" in row], of_gaps),
    )

    def of_centres(own):
        means = (where(own, quantity=name) for name in ("pooled", "new centre"))
        return *(span(one, "coverage") for one in means), span(own, "type_i_error")

    yield table(
        "Pooling over centres: coverage, and the Type I error of Q, in percent",
        ["Setting", "Metric", "Pooled", "New centre", "Q test"],
        _lines([row for row in rows if "n_centres" in row], of_centres),
    )
    yield table(
        "Classes of 55%, 30%, 12% and 3% of 400 rows: coverage in percent",
        ["Setting", "Metric", "Coverage"],
        _lines(
            [row for row in rows if "is_fitted" in row],
            lambda own: [span(own, "coverage")],
        ),
    )
