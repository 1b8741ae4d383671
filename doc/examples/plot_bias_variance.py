"""
Bias and variance of nearest neighbours
=======================================

With one neighbour, a classifier fits all the noise in its training set: it makes no
training errors, and much of its test error is variance. More neighbours trade that
variance for bias. This example measures the trade-off for k = 1 to 25.
"""

# %%
# The data is generated: two interleaved half moons, blurred until they overlap.
from sklearn.datasets import make_moons
from sklearn.neighbors import KNeighborsClassifier

from sklearn_evalkit import BiasVarianceDecomposer, DisjointPairsCV, bias_variance_curve

X, y = make_moons(250, noise=0.25, random_state=0)
cv = DisjointPairsCV(random_state=0)
curve = bias_variance_curve(
    KNeighborsClassifier(),
    X,
    y,
    param_name="n_neighbors",
    param_range=range(1, 26),
    cv=cv,
)
print(curve)

# %%
# What the variance looks like
# ----------------------------
#
# Each column below shows two models with the same k, fitted on the two disjoint
# training sets of one pair. At k = 1 their decision surfaces have islands in different
# places. At k = 25 they are closer, but too smooth to follow the tips of the moons.
import matplotlib.pyplot as plt
from matplotlib.colors import ListedColormap
from sklearn.inspection import DecisionBoundaryDisplay

(first, _), (second, _), *_ = cv.split(X, y)
colors = ListedColormap(["#56B4E9", "#E69F00"])
figure = plt.figure(figsize=(12, 4.5), layout="constrained")
left, right = figure.subfigures(1, 2, width_ratios=[7, 5])
axes = left.subplots(2, 3)

for row, name, train in zip(axes, "AB", [first, second], strict=True):
    for ax, k in zip(row, [1, 7, 25], strict=True):
        model = KNeighborsClassifier(k).fit(X[train], y[train])
        DecisionBoundaryDisplay.from_estimator(
            model, X, response_method="predict", eps=0.2, cmap=colors, alpha=0.4, ax=ax
        )
        ax.scatter(*X[train].T, c=y[train], cmap=colors, s=12, edgecolor="k", lw=0.4)
        ax.set(title=f"k = {k}, training set {name}", xticks=[], yticks=[])

display = curve.plot(right.subplots())
plt.show()

# %%
# The bias includes the noise here, since nothing in the data tells the two apart.
#
# The rows that a model always gets wrong
# ---------------------------------------
#
# Under Domingos's definition, a row has a bias of 1 when most fits misclassify it. The
# definition is applied to the stored predictions, without another fit.
decomposer = BiasVarianceDecomposer(KNeighborsClassifier(7), cv=cv).fit(X, y)
domingos = decomposer.decompose("domingos")
print(domingos)
print("Mostly wrong:", domingos.rows[domingos.row_terms["bias"] == 1])

# %%
# Would more data help?
# ---------------------
#
# The same curve can run over the training size. Where the test loss is still falling
# at the right edge, more rows will lower it further.
bias_variance_curve(
    KNeighborsClassifier(7),
    X,
    y,
    param_name="train_size",
    param_range=[20, 40, 60, 80, 100],
    cv=cv,
).plot()
plt.show()
