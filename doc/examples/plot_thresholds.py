"""
=================================
Choosing a threshold for its cost
=================================

Screen breast tumours by three measurements of their cells. A missed cancer counts as
ten false alarms. Which model is cheaper, at which threshold, and what will it cost on
new patients? :ref:`thresholds` explains each step.

The data are the 569 biopsies of Wolberg, Street and Mangasarian, which come with
scikit-learn.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB

from sklearn_evalkit import evaluate, metrics

X, benign = load_breast_cancer(return_X_y=True, as_frame=True)
X, y = X[["mean radius", "mean texture", "mean smoothness"]], benign == 0
models = {"LDA": LinearDiscriminantAnalysis(), "naive Bayes": GaussianNB()}
runs = evaluate(models, X, y, random_state=0)

# %%
# Tune the threshold
# ------------------
# No patient is labelled by a threshold that was chosen on that patient, so these costs
# are what new patients can expect.

cost = metrics.get_scorer("cost", false_positive=1, false_negative=10)
tuned = runs.tune_threshold(cost)
tuned

# %%
# Is one model cheaper?

tuned.compare("LDA", "naive Bayes")

# %%
# See the trade-off
# -----------------
# The cost is flat near its minimum, so the exact threshold matters little.

display = tuned.threshold_curve(model="LDA").plot()

# %%

display = tuned.plot_confidence()

# %%
# Deploy it
# ---------

final = FixedThresholdClassifier(models["LDA"], threshold=tuned.thresholds["LDA"]).fit(
    X, y
)
