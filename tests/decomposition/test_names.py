"""The truth and a fixed test set are matched to the data by their names."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import sklearn_evalkit as ek

pandas = pytest.importorskip("pandas")

rng = np.random.default_rng(0)
X = pandas.DataFrame(rng.normal(size=(40, 2)), index=rng.permutation(40) + 5)
TRUTH = pandas.DataFrame({"low": X[0], "high": 100 + X[1]})
Y = TRUTH + rng.normal(size=(40, 2))


def terms(model, y, **arguments):
    cv = ek.DisjointPairsCV(2, n_repeats=1, random_state=0)
    result = ek.BiasVarianceDecomposer(model, cv=cv).fit(X, y, **arguments).result_
    return result.loss, result.noise, result.bias


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_outputs_are_matched_by_name(library):
    def swapped(frame):
        columns = {name: frame[name].to_numpy() for name in ("high", "low")}
        index = {"index": X.index} if library == "pandas" else {}
        return pytest.importorskip(library).DataFrame(columns, **index)

    expected = terms(Ridge(), Y, X_test=X, y_test=Y.values, truth=TRUTH.values)
    named = terms(Ridge(), Y, X_test=X, y_test=swapped(Y), truth=swapped(TRUTH))
    assert named == pytest.approx(expected)


def test_a_column_of_true_probabilities_is_for_the_class_that_it_names():
    risk = 1 / (1 + np.exp(-3 * X[0]))
    y = rng.binomial(1, risk)
    expected = terms(LogisticRegression(), y, truth=risk.to_numpy())
    named = terms(LogisticRegression(), y, truth=(1 - risk).rename("proba_0"))
    assert named == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"truth": TRUTH[::-1]}, "index of truth"),
        ({"X_test": X, "y_test": Y[::-1]}, r"of y_test .* \.loc\[X_test.index\]"),
        ({"X_test": X, "y_test": Y, "truth": TRUTH[::-1]}, "index of truth"),
    ],
)
def test_rows_in_another_order_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        terms(Ridge(), Y, **arguments)


def test_so_are_the_strata_of_a_splitter():
    cv = ek.DisjointPairsCV(stratify=(X[0] > 0)[::-1])
    with pytest.raises(ValueError, match="index of stratify"):
        ek.BiasVarianceDecomposer(Ridge(), cv=cv).fit(X, Y)
