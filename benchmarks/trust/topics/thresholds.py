"""Operating points and tuned thresholds, on one test set and under cross-validation.

The truth is the metric on many fresh rows: of the fixed scores for one test set, and
averaged over fits to fresh training sets for cross-validation.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import make_scorer
from sklearn.model_selection import RepeatedStratifiedKFold, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier

import sklearn_evalkit as ek
from sklearn_evalkit.metrics import get_scorer

from ..cell import Cell, covers, tally
from ..tables import distinct, span, table, where

N_POINTS, N_TUNED, N_FITS, N_FRESH = 300, 200, 100, 20_000
LEARNERS = {"LDA": LinearDiscriminantAnalysis(), "15-NN": KNeighborsClassifier(15)}
OPTIONS = {
    "sensitivity_at_specificity": "specificity",
    "specificity_at_sensitivity": "sensitivity",
    "precision_at_recall": "recall",
    "recall_at_precision": "precision",
    "precision_at_top": "fraction",
}
COST = get_scorer("cost", false_positive=1, false_negative=5)


@dataclass(frozen=True)
class Screening:
    """Positives have a first feature `shift` higher, and `spread` times as variable."""

    prevalence: float
    shift: float
    spread: float = 1.0
    step: float = 0.0
    group_size: int = 1

    def __call__(self, n_samples, rng):
        groups = np.arange(n_samples) // self.group_size
        y = (rng.random(n_samples) < self.prevalence)[groups] * 1
        X = rng.normal(size=(n_samples, 3))
        X = (X + rng.normal(size=X.shape)[groups]) / np.sqrt(2)
        X[:, 0] = np.where(y, self.shift + self.spread * X[:, 0], X[:, 0])
        return X, y, groups if self.group_size > 1 else None

    def scores(self, X):
        """A fixed score and a worse one, rounded to `step` if that is set."""
        both = {"a": X[:, 0], "b": X[:, 0] + X[:, 1]}
        return {k: (v / self.step).round() if self.step else v for k, v in both.items()}


def _given(population, X, y, groups, rng):
    options = {"response": "scores", "groups": groups, "random_state": rng}
    return ek.Evaluation.from_predictions(y, population.scores(X), **options)


def _value(scorer, y, scores):
    return scorer._score_func(y, scores, **scorer._kwargs)


def _true_points(population, n_samples, learner, scorers):
    rng = np.random.default_rng(0)
    if learner is None:
        X, y, _ = population(50 * N_FRESH, rng)
        return {
            (name, model): _value(scorer, y, scores)
            for name, scorer in scorers.items()
            for model, scores in population.scores(X).items()
        }
    values = []
    for _ in range(N_FITS):
        model = clone(LEARNERS[learner]).fit(*population(n_samples * 9 // 10, rng)[:2])
        X, y, _ = population(N_FRESH, rng)
        risks = model.predict_proba(X)[:, 1]
        values.append([_value(scorer, y, risks) for scorer in scorers.values()])
    return {(k, "a"): v for k, v in zip(scorers, np.mean(values, axis=0), strict=True)}


def points(*, population, n_samples, targets, learner=None, **cell):
    scorers = {
        name: get_scorer(name, **{option: target})
        for (name, option), target in zip(OPTIONS.items(), targets, strict=True)
    }
    truths = _true_points(population, n_samples, learner, scorers)

    def interval(runs, name):
        found = runs.estimate(scorers[name], model="a")
        return covers(found.confidence_interval, truths[name, "a"])

    def difference(runs, name):
        found = runs.compare("a", "b", scorers[name])
        return covers(found.confidence_interval, truths[name, "a"] - truths[name, "b"])

    def trial(rng):
        X, y, groups = population(n_samples, rng)
        if learner is None:
            runs = _given(population, X, y, groups, rng)
        else:
            runs = ek.evaluate({"a": LEARNERS[learner]}, X, y, random_state=rng)
        for name in scorers:
            yield name, "auto", partial(interval, runs, name)
            if learner is None:
                yield name, "auto:difference", partial(difference, runs, name)

    return tally(trial, cell["n_datasets"], cell["seed"])


def _cost(y, flagged):
    return np.mean(5 * (y > flagged) + (y < flagged))


def _judged(found, truth):
    return covers(found.confidence_interval, truth) | {"bias": found.estimate - truth}


def tuned(*, population, n_samples, learner=None, **cell):
    """The truth is the cost, on fresh rows, at the threshold that is deployed."""
    fresh_X, fresh_y, _ = population(5 * N_FRESH, np.random.default_rng(0))
    scoring = make_scorer(_cost, greater_is_better=False)

    def trial(rng):
        X, y, groups = population(n_samples, rng)
        if learner is None:
            runs, scores = _given(population, X, y, groups, rng), fresh_X[:, 0]
        else:
            model = LEARNERS[learner]
            runs = ek.evaluate({"a": model}, X, y, random_state=rng)
            scores = clone(model).fit(X, y).predict_proba(fresh_X)[:, 1]
        honest = runs.tune_threshold(COST)
        truth = _cost(fresh_y, scores >= honest.thresholds["a"])
        flattered = runs.at_threshold(honest.thresholds)
        for method, own in [("auto", honest), ("same rows", flattered)]:
            yield (
                "cost",
                method,
                lambda own=own: _judged(own.estimate(COST, model="a"), truth),
            )
        if learner is not None:
            inner = TunedThresholdClassifierCV(model, scoring=scoring, cv=3)
            cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
            refitted = ek.evaluate(inner, X, y, cv=cv, random_state=rng)
            own_truth = _cost(fresh_y, inner.fit(X, y).predict(fresh_X))
            yield (
                "cost",
                "refitted",
                lambda: _judged(refitted.estimate(COST), own_truth),
            )

    return tally(trial, cell["n_datasets"], cell["seed"])


def _setting(label, population, n_samples, targets=None, learner=None):
    where = "One test set" if learner is None else f"Cross-validation of {learner}"
    own = {"population": population, "n_samples": n_samples, "learner": learner}
    own |= {} if targets is None else {"targets": targets}
    return own | {"label": f"{where}: {n_samples:,} rows, {label}"}


EVEN, RARE = (0.9, 0.9, 0.8, 0.8, 0.1), (0.95, 0.8, 0.7, 0.4, 0.05)
POINTS = {
    "even": _setting("half positive", Screening(0.5, 1.5), 300, EVEN),
    "rare": _setting("4% positive", Screening(0.04, 2, 1.3), 1000, RARE),
    "tied": _setting("about 8 distinct scores", Screening(0.3, 1.6, step=1), 400, EVEN),
    "groups": _setting("in groups of 4", Screening(0.4, 1.8, group_size=4), 400, EVEN),
    "lda": _setting("40% positive", Screening(0.4, 1.6), 200, EVEN, "LDA"),
    "lda-rare": _setting("6% positive", Screening(0.06, 2), 600, RARE, "LDA"),
    "knn": _setting("tied scores", Screening(0.4, 1.8), 250, EVEN, "15-NN"),
}
TUNING = {
    "small": _setting(
        "small", Screening(0.4, 1.2, 0.8), 120, (0.8, 0.8, 0.6, 0.7, 0.2)
    ),
    "strong": _setting("strong", Screening(0.1, 3), 400, (0.98, 0.9, 0.9, 0.8, 0.05)),
    "tied": _setting(
        "tied", Screening(0.2, 1.4, step=0.5), 300, (0.85, 0.8, 0.7, 0.6, 0.1)
    ),
}
TUNING |= {
    f"coarse-{step}": _setting("coarse", Screening(share, shift, step=step), n, targets)
    for share, shift, step, n, targets in [
        (0.35, 1.5, 0.9, 300, (0.88, 0.85, 0.8, 0.75, 0.1)),
        (0.25, 1.8, 1.2, 500, (0.9, 0.92, 0.7, 0.7, 0.1)),
        (0.4, 1.3, 1, 350, (0.93, 0.8, 0.79, 0.84, 0.1)),
    ]
}
TUNED = {
    "test": _setting("20% positive", Screening(0.2, 1.3), 200),
    "test-rare": _setting("5% positive", Screening(0.05, 1.8), 1000),
    "test-groups": _setting("in groups of 4", Screening(0.25, 1.5, group_size=4), 400),
    "lda": _setting("20% positive", Screening(0.2, 1.3), 200, learner="LDA"),
}
CELLS = [
    *(Cell(f"points/{name}", points, N_POINTS, own) for name, own in POINTS.items()),
    *(
        Cell(f"tuning-points/{k}", points, N_POINTS, own, True)
        for k, own in TUNING.items()
    ),
    *(Cell(f"tuned/{name}", tuned, N_TUNED, own) for name, own in TUNED.items()),
]


def tables(rows):
    lines, own = [], where(rows, study="points")
    for label in distinct(own, "label"):
        single = where(own, label=label, method="auto")
        cells = [span(where(single, metric=name), "coverage") for name in OPTIONS]
        differences = where(own, label=label, method="auto:difference")
        withheld = f"{100 * max(row['no_interval'] for row in single):.0f}"
        lines.append([label, *cells, span(differences, "coverage"), withheld])
    names = [name.replace("_", " ").capitalize() for name in OPTIONS]
    yield table(
        f"Coverage (%) of 95% intervals for operating points, on {N_POINTS} data sets",
        ["Setting", *names, "Differences of two models", "Most withheld (%)"],
        lines,
    )
    lines, own = [], where(rows, study="tuned")
    for label in distinct(own, "label"):
        found = [
            where(own, label=label, method=m) for m in ("auto", "same rows", "refitted")
        ]
        cells = [
            f"{r[0]['bias']:+.3f}; {span(r, 'coverage')}" if r else "" for r in found
        ]
        lines.append([label, *cells])
    yield table(
        f"Bias and coverage (%) of a tuned threshold's cost, on {N_TUNED} data sets",
        [
            "Setting",
            "``tune_threshold``",
            "Chosen and scored on the same rows",
            "``TunedThresholdClassifierCV`` refitted in each fold",
        ],
        lines,
    )
