"""
========================
Selecting the full model
========================

Search the scaling, the feature selection, the learner and its parameters together, and
report a score that is corrected for the selection.
"""

# %%
# The search
# ----------
# On a study of 150 patients, luck plays a large part in which of 48 candidates wins.
# The other patients are set aside to check the answer.

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from sklearn_evalkit import ModelSelector, NestedCV, default_search_space

X, y = load_breast_cancer(return_X_y=True)
X, X_new, y, y_new = train_test_split(X, y, train_size=150, stratify=y, random_state=0)

pipeline, space = default_search_space("classification")
selector = ModelSelector(pipeline, space, scoring="ber", cv=3, random_state=0)
selector.fit(X, y).result_

# %%
# The selector now predicts with the winner. Its ``score`` negates a loss.

print(f"Balanced error rate on the other patients: {-selector.score(X_new, y_new):.3f}")

# %%
# How clear is the win?
# ---------------------
# Each dot is a candidate. Those in the band are within one standard error of the best.

display = selector.result_.plot(param_names="model")

# %%
# The simplest good model
# -----------------------
# The pipeline's own learner is logistic regression. Prefer fewer features, and then a
# stronger penalty.

linear = ModelSelector(
    pipeline,
    {"select__percentile": [10, 25, 100], "model__C": [0.01, 0.1, 1, 10]},
    rule="one_se",
    complexity=lambda params: (params["select__percentile"], params["model__C"]),
    scoring="ber",
    cv=5,
    random_state=0,
)
display = linear.fit(X, y).result_.plot()

# %%
# A second opinion
# ----------------
# Nested cross-validation repeats that search inside each outer fold, and shows how
# often it makes the same choice.

nested = NestedCV(linear, cv=5, random_state=0).fit(X, y)
nested.result_

# %%

display = nested.result_.plot()
