"""How close a bias-variance decomposition comes to the true terms, by splitter."""

from functools import cache

import numpy as np
from sklearn import clone

from sklearn_evalkit import (
    BiasVarianceDecomposer,
    Bootstrap,
    DisjointPairsCV,
    KohaviWolpertCV,
    stats,
)

from ..cell import Cell, mean_of
from ..learners import learner_named
from ..tables import by_method, span, where

# The title of each setting, its learner, and the arguments of `draw`.
SETTINGS = {
    "ridge": ("Ridge", "ridge", {}),
    "1nn": ("1-NN", "1nn", {}),
    "15nn": ("15-NN", "15nn", {}),
    "lda-weak": ("Weak LDA", "lda", {"n_features": 1, "distance": 0.4}),
    "lda-strong": ("Strong LDA", "lda", {"distance": 3}),
    "lda-rare": ("LDA, 10% positive", "lda", {"distance": 1.5, "prevalence": 0.1}),
    "1nn-rare": ("1-NN, 3% positive", "1nn", {"distance": 1.5, "prevalence": 0.03}),
}
SPLITTERS = {
    "cv=None": None,
    "DisjointPairsCV(stratify=True)": DisjointPairsCV(stratify="auto"),
    "KohaviWolpertCV()": KohaviWolpertCV(),
    "Bootstrap(50)": Bootstrap(50),
}
TERMS = ("bias", "variance")


def draw(rng, n_rows, *, regression, n_features=5, distance=None, prevalence=0.5):
    """Two Gaussian classes `distance` apart, or else a noisy sum of two features."""
    X = rng.normal(size=(n_rows, n_features))
    if distance is None:
        y = rng.normal(X[:, 0] + X[:, 1])
        return X, y if regression else y > 0
    y = np.zeros(n_rows, dtype=bool)
    while not y.any():
        y = rng.random(n_rows) < prevalence
    X[:, 0] += distance * y
    return X, y


def terms(*, setting, n_samples, n_datasets, seed):
    """The truth comes from models fitted on fresh data of the same training size."""
    _, learner, population = SETTINGS[setting]
    rng, model = np.random.default_rng(seed), learner_named(learner)
    regression = learner == "ridge"
    method = "squared_error" if regression else "kohavi_wolpert"

    def sample(n_rows):
        return draw(rng, n_rows, regression=regression, **population)

    @cache
    def true_terms(train_size):
        found = []
        for _ in range(60):
            X, y = sample(500)
            fits = [clone(model).fit(*sample(train_size)).predict(X) for _ in range(25)]
            found.append(stats.decompose(y, fits, method=method, correction=True))
        return {term: np.mean([f.terms[term] for f in found]) for term in TERMS}

    rows = []
    for name, cv in SPLITTERS.items():
        decomposer = BiasVarianceDecomposer(
            model, cv=cv, store_proba=False, error_score=np.nan
        )
        results = [
            decomposer.set_params(random_state=number).fit(*sample(n_samples)).result_
            for number in range(n_datasets)
        ]
        truth = true_terms(results[0].train_size)
        for term in TERMS:
            values = np.array([result.terms[term] for result in results])
            errors = np.array([result.standard_errors[term] for result in results])
            rows.append(
                {"metric": term, "method": name, "truth": float(truth[term])}
                | mean_of("share", values / truth[term])
                | mean_of("error_to_spread", errors / values.std(ddof=1))
            )
    return rows


CELLS = [
    Cell(f"bias_variance/{name}", terms, 200, {"setting": name, "n_samples": 200})
    for name in SETTINGS
]


def tables(rows):
    for term in TERMS[::-1]:
        yield by_method(
            f"The measured {term} as a fraction of the true one",
            [title for title, *_ in SETTINGS.values()],
            where(rows, metric=term),
            lambda own: [
                span(where(own, setting=name), "share", scale=1, digits=2)
                for name in SETTINGS
            ],
        )
