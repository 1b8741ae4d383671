"""The tests on one test set, against SciPy, brute force and the formulas in `stats`."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import binomtest, rankdata, ttest_1samp
from sklearn import metrics

from sklearn_evalkit import Evaluation, stats
from tests.evaluation.common import risks

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)
y, A, B = risks(300)
GROUPS, WEIGHTS = np.arange(300) // 5, 1.0 + np.arange(300) % 4


def compare(
    scoring, method="auto", rows=slice(None), *, a=A, b=B, options=(), **columns
):
    runs = Evaluation.from_predictions(
        y[rows],
        {"a": a[rows], "b": b[rows]},
        random_state=0,
        **{name: column[rows] for name, column in columns.items()},
    )
    return runs.compare("a", "b", scoring, method=method, **dict(options))


def macro_f(truth, labels, sample_weight=None):
    weights = np.ones(len(truth)) if sample_weight is None else sample_weight
    hits = np.bincount(truth, (truth == labels) * weights, 2)
    sizes = np.bincount(truth, weights, 2) + np.bincount(labels, weights, 2)
    return np.mean(2 * hits / sizes)


@pytest.mark.parametrize(
    ("scoring", "columns", "method"),
    [
        ("error", {}, "mcnemar"),
        ("error", {"groups": GROUPS}, "bootstrap"),
        ("error", {"sample_weight": WEIGHTS}, "bootstrap"),
        ("roc_auc", {}, "delong"),
        ("roc_auc", {"groups": GROUPS}, "delong"),
        ("macro_f", {}, "bootstrap"),
    ],
)
def test_on_ample_data_the_default_is_near_the_named_test(scoring, columns, method):
    found, named = compare(scoring, **columns), compare(scoring, method, **columns)
    assert (found.method, named.method) == ("auto", method)
    assert found.difference == pytest.approx(named.difference)
    expected = np.array(named.confidence_interval)
    assert_allclose(found.confidence_interval, expected, atol=0.15 * np.ptp(expected))


def test_the_named_tests_give_the_published_formulas():
    expected = stats.mcnemar_test(y, A >= 0.5, B >= 0.5)
    assert compare("error", "mcnemar").pvalue == expected.pvalue
    expected = stats.delong_test(y, A, B, groups=GROUPS)
    assert compare("roc_auc", "delong", groups=GROUPS).pvalue == expected.pvalue


def test_two_groups_give_no_test():
    assert np.isnan(compare("macro_f", groups=GROUPS % 2).pvalue)
    with pytest.raises(ValueError, match="at least 2"):
        compare("macro_f", "bootstrap", groups=0 * GROUPS)


@pytest.mark.parametrize("groups", [np.arange(300), GROUPS])
@pytest.mark.parametrize("weights", [np.ones(300), WEIGHTS])
def test_the_bootstrap_is_that_of_a_plain_loop(groups, weights):
    rng, n_groups, gaps = np.random.default_rng(1), groups.max() + 1, []
    for _ in range(3000):
        counts = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)
        a, b = (macro_f(y, (r >= 0.5) * 1, counts[groups] * weights) for r in (A, B))
        gaps.append(a - b)
    found = compare("macro_f", "bootstrap", groups=groups, sample_weight=weights)
    expected = np.quantile(gaps, [0.025, 0.975])
    assert found.confidence_interval == pytest.approx(expected, abs=0.25 * np.std(gaps))


def test_a_users_function_gets_the_built_in_answer():
    own = compare(metrics.make_scorer(macro_f), rows=slice(60), groups=GROUPS)
    built_in = compare("macro_f", rows=slice(60), groups=GROUPS)
    assert own.difference == pytest.approx(built_in.difference)
    assert own.confidence_interval == pytest.approx(
        built_in.confidence_interval, abs=0.02
    )


@pytest.mark.parametrize("n_rows", [12, 12_000])
def test_the_bootstrap_of_a_mean_is_close_to_students_t(n_rows):
    truth, a, b = np.random.default_rng(0).normal(size=(3, n_rows))
    runs = Evaluation.from_predictions(truth, {"a": a, "b": b}, random_state=0)
    t = ttest_1samp(np.abs(a - truth) - np.abs(b - truth), 0)
    found = runs.compare("a", "b", "mae", method="bootstrap")
    expected = t.confidence_interval()
    assert found.confidence_interval == pytest.approx(
        expected, abs=0.05 * np.ptp(expected)
    )
    assert found.pvalue == pytest.approx(t.pvalue, abs=0.04)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("scoring", ["macro_f", "brier", "roc_auc"])
def test_few_swaps_are_all_tried(scoring, alternative):
    rows, groups = slice(15), np.arange(300) // 3
    score, convert = {
        "macro_f": (macro_f, lambda risk: (risk >= 0.5) * 1),
        "brier": (lambda truth, risk: np.mean((truth - risk) ** 2), np.asarray),
        "roc_auc": (
            lambda t, r: np.mean(np.sign(r[t == 1, None] - r[t == 0])),
            rankdata,
        ),
    }[scoring]
    a, b, gaps = convert(A[rows]), convert(B[rows]), []
    for swapped in np.array(list(product([False, True], repeat=5)))[:, groups[rows]]:
        first, second = np.where(swapped, b, a), np.where(swapped, a, b)
        gaps.append(score(y[rows], first) - score(y[rows], second))
    gaps = {"two-sided": np.abs, "greater": np.array, "less": np.negative}[alternative](
        gaps
    )
    options = {"alternative": alternative}
    found = compare(scoring, "permutation", rows, groups=groups, options=options)
    assert found.pvalue == pytest.approx(np.mean(gaps >= gaps[0] - 1e-12))


def test_swapping_right_and_wrong_is_the_exact_mcnemar_test():
    right_a, right_b = ((risk[:100] >= 0.5) == y[:100] for risk in (A, B))
    exact = binomtest(np.sum(right_a > right_b), np.sum(right_a != right_b)).pvalue
    assert compare("error", "permutation", slice(100)).pvalue == pytest.approx(
        exact, abs=0.015
    )


@pytest.mark.parametrize("method", ["bootstrap", "permutation"])
def test_identical_models_give_one_and_distant_ones_never_zero(method):
    assert compare("macro_f", method, b=A).pvalue == 1
    assert 0 < compare("brier", method, b=1 - A).pvalue < 0.001


@settings(max_examples=8)
@given(st.integers(30, 80), st.sampled_from([0.01, 0.05, 0.3]), st.floats(0.01, 0.2))
def test_the_interval_the_p_value_and_the_margin_agree(n_rows, alpha, margin):
    found = compare(
        "brier", rows=slice(n_rows), options={"alpha": alpha, "margin": margin}
    )
    low, high = found.confidence_interval
    assert (found.pvalue <= alpha) == (not low <= 0 <= high)
    assert (found.equivalence_pvalue <= alpha / 2) == (-margin < low and high < margin)


def test_a_rope_gives_a_posterior_under_auto():
    found = compare("error", options={"rope": 0.01})
    assert found.posterior[0] > 0.9
