"""
==========
Quickstart
==========

Fit two models once, and ask how good they are and which is better. Then tune one, and
split the other's error into bias and variance. The data are the Wisconsin breast cancer
measurements that ship with scikit-learn.
"""

# %%
# Fit once, then ask
# ------------------

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_evalkit import (
    BiasVarianceDecomposer,
    Bootstrap632,
    ErrorEstimator,
    PairedModelTest,
    evaluate,
    metrics,
)

X, y = load_breast_cancer(return_X_y=True)
logistic = make_pipeline(StandardScaler(), LogisticRegression())
neighbors = make_pipeline(StandardScaler(), KNeighborsClassifier())

runs = evaluate({"logistic": logistic, "neighbors": neighbors}, X, y, random_state=0)
print(runs)
print(runs.compare("logistic", "neighbors", "brier"))

# %%
# Our splitters and scorers in scikit-learn
# -----------------------------------------
# With :class:`~sklearn_evalkit.Bootstrap632`, a search ranks by the .632 estimate.

search = GridSearchCV(
    logistic,
    {"logisticregression__C": [0.01, 0.1, 1.0]},
    cv=Bootstrap632(random_state=0),
    scoring=metrics.ber_scorer,
).fit(X, y)
print(f"{search.best_params_}: .632 balanced error rate {-search.best_score_:.3f}")

# %%
# How good is the model, with a confidence interval?
# --------------------------------------------------
# These take the pipeline as it was before the search. To score a search's winner
# without optimistic bias, see :ref:`selecting`.

estimator = ErrorEstimator(logistic, method=".632+", scoring="ber", random_state=0)
print(estimator.fit(X, y).result_)

# %%
# Is the error due to bias or to variance?
# ----------------------------------------

print(BiasVarianceDecomposer(neighbors, random_state=0).fit(X, y).result_)

# %%
# Is one better than the other?
# -----------------------------

test = PairedModelTest(logistic, neighbors, scoring="ber", random_state=0)
print(test.fit(X, y).result_)

# %%
# Results can draw themselves, if matplotlib is installed.

from importlib.util import find_spec

if find_spec("matplotlib"):
    test.result_.plot()
