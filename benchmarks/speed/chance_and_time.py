"""The test against chance, and inference on a long panel."""

from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import permutation_test_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_evalkit as ek

from ._measure import alone, side_by_side
from ._tables import table


@table()
def chance():
    """999 permutations of 5 folds, against ``permutation_test_score``"""
    cancer, diabetes = (
        load_breast_cancer(return_X_y=True),
        load_diabetes(return_X_y=True),
    )
    small = make_classification(200, 10, n_redundant=0, random_state=0)
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    for name, model, data, count in [
        ("LDA", LinearDiscriminantAnalysis(), cancer, 999),
        ("naive Bayes", GaussianNB(), cancer, 999),
        ("5-NN", KNeighborsClassifier(), cancer, 999),
        ("logistic, 200 rows of 10 features", logistic, small, 999),
        ("logistic, 19 permutations", logistic, cancer, 19),
        ("ridge", Ridge(), diabetes, 999),
        ("5-NN regression", KNeighborsRegressor(), diabetes, 999),
    ]:
        options = {"cv": 5, "scoring": None, "random_state": 0}
        ours = partial(ek.chance_test, model, *data, n_permutations=count, **options)
        peer = partial(
            permutation_test_score, model, *data, n_permutations=19, **options
        )
        yield name, partial(side_by_side, ours, peer, scale=(count + 1) / 20)


@table()
def forward():
    """``PairedModelTest`` of two ridge models by ``ForwardCV``, on 20 rows a day"""
    test = ek.PairedModelTest(Ridge(), Ridge(1e3), cv=ek.ForwardCV())
    for n_rows in (10_000, 100_000, 1_000_000):
        rng = np.random.default_rng(0)
        X, y = rng.normal(size=(n_rows, 5)), rng.normal(size=n_rows)
        days = np.datetime64("1900-01-01") + rng.permutation(n_rows) // 20
        yield f"{n_rows:,} rows", partial(alone, partial(test.fit, X, y, groups=days))
