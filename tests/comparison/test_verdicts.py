"""A comparison says its answer in a sentence, under the models' names."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_score

import sklearn_evalkit as ek

rng = np.random.default_rng(0)
Y, NOISE = rng.normal(size=300), rng.normal(size=(3, 300))
PREDICTIONS = {"old": Y + 2 * NOISE[0], "new": Y + NOISE[1], "twin": Y + NOISE[2]}
MSE = {name: f"{np.mean((p - Y) ** 2):.4g}" for name, p in PREDICTIONS.items()}
RUNS = ek.Evaluation.from_predictions(Y, PREDICTIONS, random_state=0)


def printed(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize("names", [("old", "new"), ("new", "old")])
@pytest.mark.parametrize("scoring", ["mse", "neg_mean_squared_error"])
def test_the_better_model_comes_first_and_a_loss_is_positive(names, scoring):
    result = RUNS.compare(*names, scoring)
    metric = scoring.removeprefix("neg_")
    sentence = f"new is better than old: {metric} {MSE['new']} against {MSE['old']}."
    assert sentence in printed(result)
    assert f"for {names[0]} minus {names[1]}" in printed(result)
    assert "Cohen" not in printed(result)


@pytest.mark.parametrize("scoring", ["mse", "neg_mean_squared_error"])
def test_without_a_winner_it_says_how_large_the_difference_could_be(scoring):
    low, high = RUNS.compare("new", "twin", "mse").confidence_interval
    text = printed(RUNS.compare("new", "twin", scoring))
    assert "No clear difference between new and twin" in text
    assert (
        f"new could be better by up to {-low:.4g}, or worse by up to {high:.4g}" in text
    )


def test_many_models_are_summed_up_with_or_without_a_control():
    best, other = sorted(["new", "twin"], key=lambda name: float(MSE[name]))
    sentence = f"{best} scores best, but is not clearly better than {other}."
    assert sentence in printed(RUNS.compare_all())
    assert f"{best} and {other} are better than old." in printed(
        RUNS.compare_all(control="old")
    )
    assert f"No model is clearly better than {other}." in printed(
        RUNS.compare_all(control=other)
    )


def test_the_kfold_t_takes_folds_of_one_row():
    X, y = NOISE.T[:30], PREDICTIONS["new"][:30]
    models = Ridge(0.01), Ridge(50)
    options = {"cv": LeaveOneOut(), "scoring": "neg_mean_absolute_error"}
    expected = ttest_rel(*(cross_val_score(m, X, y, **options) for m in models))
    test = ek.PairedModelTest(*models, method="kfold_t", **options)
    with pytest.warns(ek.exceptions.ReliabilityWarning, match="rejects too often"):
        test.fit(X, y)
    assert test.result_.pvalue == pytest.approx(expected.pvalue)
