"""
======================================
A lesson: six ways to misjudge a model
======================================

This lesson runs from the choice of a metric to the score of a search's winner. The data
are generated, so every estimate can be compared with the truth: the score on 50,000
further rows.
"""

# %%
# The data
# --------
# One case in ten is positive. Two of the five features are informative, and three are
# noise.

import matplotlib.pyplot as plt
import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import sklearn_evalkit as ek

rng = np.random.default_rng(0)
ber = ek.metrics.balanced_error_rate


def draw(n_rows, positive_share=0.1):
    y = rng.permutation(np.arange(n_rows) < positive_share * n_rows).astype(int)
    return rng.normal(size=(n_rows, 5)) + np.outer(y, [1.4, 1.4, 0, 0, 0]), y


X, y = draw(300)
X_new, y_new = draw(50_000)

# %%
# 1. Accuracy misleads on imbalanced classes
# ------------------------------------------
# A model that always says "negative" is right nine times in ten, and beats a useful
# model that finds most positives. The balanced error rate (BER) averages the error
# rates of the classes, so it gives any constant answer 0.5.

for model in DummyClassifier(), GaussianNB(priors=[0.5, 0.5]):
    predicted = model.fit(X, y).predict(X_new)
    print(
        f"{type(model).__name__:<16} accuracy {accuracy_score(y_new, predicted):.2f}"
        f"   BER {ber(y_new, predicted):.2f}"
    )

# %%
# 2. Training, validation and test sets
# -------------------------------------
# Fit on the training rows, choose on the validation rows, and touch the test rows once.
# With only six positives to test on, the interval is wide.

parts = ek.train_validation_test_split(X, y, stratify=y, random_state=0)
X_train, X_validation, X_test, y_train, y_validation, y_test = parts

depths = range(1, 11)
trees = [
    DecisionTreeClassifier(max_depth=depth, class_weight="balanced", random_state=0)
    for depth in depths
]
trees = [tree.fit(X_train, y_train) for tree in trees]
chosen = min(trees, key=lambda tree: ber(y_validation, tree.predict(X_validation)))
print(f"Chosen depth: {chosen.max_depth}")
ek.score_interval(y_test, chosen.predict(X_test), metric="ber", random_state=0)

# %%
# 3. Training error is not generalisation error
# ---------------------------------------------
# Deeper trees do ever better on the rows they have seen, and worse on new ones.

_, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
for label, style, features, labels in [
    ("Training rows", "o--", X_train, y_train),
    ("New rows", "s-", X_new, y_new),
]:
    errors = [ber(labels, tree.predict(features)) for tree in trees]
    ax.plot(depths, errors, style, label=label)
ax.set(xlabel="Depth of the tree", ylabel="Balanced error rate")
legend = ax.legend()

# %%
# 4. The estimators side by side
# ------------------------------
# With few rows, none can be spared for a test set. Here are 80, in two equal classes.
# Resubstitution is optimistic, one holdout is noisy, and the out-of-bag error is
# pessimistic on average, since a resample holds only 63% of the distinct rows. This
# sample happens to be an easy one, and no estimator can know that: read the intervals.

X, y = draw(80, positive_share=0.5)
X_new, y_new = draw(50_000, positive_share=0.5)
model = KNeighborsClassifier(3)

methods = ["resubstitution", "holdout", "cv", "loo", "oob", ".632+", "bolstered"]
fitted = [ek.ErrorEstimator(model, method=m, random_state=0).fit(X, y) for m in methods]
display = ek.plot.ErrorEstimateDisplay.from_results(fitted)

truth = 1 - model.fit(X, y).score(X_new, y_new)
display.ax_.axvline(truth, color="grey", linestyle="--")
title = display.figure_.suptitle(f"The dashed line is the true error, {truth:.3f}")

# %%
# 5. Bias against variance
# ------------------------
# Why is the error high with few neighbours? The predictions change from one training
# set to the next: that is variance. More neighbours make them more stable, at some cost
# in bias.

X, y = draw(300, positive_share=0.5)
sizes = {"param_name": "n_neighbors", "param_range": [1, 3, 5, 9, 15, 25, 45, 75, 115]}
display = ek.bias_variance_curve(model, X, y, **sizes, random_state=0).plot()

# %%
# 6. A search overfits its validation
# -----------------------------------
# These labels are coin flips, so every model's true accuracy is 0.5. Yet the best of
# many candidates looks better than that, because it was picked for its luck.

X, y = rng.normal(size=(80, 5)), rng.permutation(np.arange(80) % 2)
grid = {"n_neighbors": range(1, 31), "p": [1, 2]}
search = GridSearchCV(model, grid).fit(X, y)
print(f"best_score_: {search.best_score_:.3f}")

# %%
# :class:`~sklearn_evalkit.ModelSelector` runs the same search, and corrects the
# winner's score for that selection, with no extra fits.

ek.ModelSelector(model, grid, cv=5, random_state=0).fit(X, y).result_
