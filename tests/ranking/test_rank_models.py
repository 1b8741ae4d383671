import json
import pickle
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_evalkit import ScoreTable, rank_models, read_scores, stats
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.stats._ranking import _permutation
from sklearn_evalkit.stats._ranking._ranks import rank_rows
from tests.reference import DATA, load_json

DEMSAR = read_scores(DATA / "demsar2006_auc.csv")
# This table is under the GPL, so it is not distributed with the package.
GARCIA = Path(__file__).parents[3] / "shared/reference/garcia2008_accuracy.csv"
STEPWISE = ["bonferroni", "holm", "hochberg", "hommel"]
OMNIBUS = ["friedman", "iman_davenport", "aligned_ranks", "quade", "skillings_mack"]


def rank(table, **options):
    return rank_models(table, **{"greater_is_better": True, **options})


def pairs(result):
    return result.pvalues[np.triu_indices(len(result.models), 1)]


@pytest.fixture(params=["demsar2006", "garcia2008"])
def paper(request):
    if request.param == "garcia2008" and not GARCIA.exists():
        pytest.skip("García and Herrera's table is not here")
    table = DEMSAR if request.param == "demsar2006" else read_scores(GARCIA)
    return table, load_json(request.param)["from_scores"]


def test_friedman_and_iman_davenport(paper):
    table, expected = paper[0], paper[1]["friedman"]
    for omnibus, correct, statistic, pvalue in [
        ("friedman", False, "chi2", "p"),
        ("friedman", True, "chi2_tie_corrected", "p_tie_corrected"),
        ("skillings_mack", True, "chi2", "p"),
        ("iman_davenport", False, "iman_davenport_f", "iman_davenport_p"),
    ]:
        result = rank(table, omnibus=omnibus, tie_correction=correct)
        assert_allclose(result.mean_ranks, expected["mean_ranks"])
        assert_allclose(result.statistic, expected[statistic])
        assert_allclose(result.pvalue, expected[pvalue], rtol=1e-6)
    assert_allclose(rank(table).statistic, expected["iman_davenport_f_tie_corrected"])


def test_all_pairs(paper):
    table, expected = paper
    for posthoc in [
        *STEPWISE,
        "shaffer",
        "bergmann_hommel",
        "wilcoxon_holm",
        "nemenyi",
    ]:
        key = posthoc.replace("nemenyi", "nemenyi_studentized_range")
        result = rank(table, posthoc=posthoc)
        assert_allclose(pairs(result), expected["all_pairs"][key], rtol=1e-6)
    assert_allclose(result.critical_difference, expected["nemenyi_cd_05"])


def test_against_a_control(paper):
    table, expected = paper
    for posthoc in reversed(STEPWISE):
        result = rank(table, posthoc=posthoc, control="C4.5")
        assert_allclose(result.pvalues[0, 1:], expected["versus_control"][posthoc])
    assert np.isnan(result.pvalues[1, 2])
    assert_allclose(result.critical_difference, expected["bonferroni_dunn_cd_05"])
    raw = expected["all_pairs"]["wilcoxon_p_exact"][: len(table.models) - 1]
    adjusted = rank(table, control="C4.5").pvalues[0, 1:]
    assert_allclose(adjusted, stats.adjust_pvalues(raw, method="holm"))


def test_aligned_ranks_and_quade(paper):
    table, expected = paper
    options = {"posthoc": "holm", "control": "C4.5"}
    with pytest.warns(ReliabilityWarning, match="reject too often"):
        aligned = rank(table, omnibus="aligned_ranks", **options)
    assert "reject too often" in aligned.notes[-1]
    quade = rank(table, omnibus="quade", **options)
    for result, ranks in [(aligned, "mean_ranks"), (quade, "weighted_ranks")]:
        values = expected[result.omnibus]
        assert_allclose(result.mean_ranks, values[ranks])
        assert_allclose(
            [result.statistic, result.pvalue], [values["statistic"], values["p"]]
        )
        assert_allclose(result.pvalues[0, 1:], values["versus_control"]["holm"])


def test_demsar_as_printed():
    printed = load_json("demsar2006")["printed"]
    ranks = read_scores(DATA / "demsar2006_printed_ranks.csv")
    options = {"greater_is_better": False, "tie_correction": False}
    result = rank(ranks, posthoc="nemenyi", alpha=0.1, **options)
    assert_allclose(result.mean_ranks, printed["mean_ranks"], atol=5e-4)
    assert round(result.statistic, 2) == printed["iman_davenport_f"]
    assert round(result.critical_difference, 2) == printed["nemenyi_cd_10"]
    friedman = rank(ranks, omnibus="friedman", **options)
    assert round(friedman.statistic, 2) == printed["chi2"]


def test_two_models():
    expected = load_json("demsar2006")["two_models"]
    table = ScoreTable(values=DEMSAR.values[:, [1, 0]], models=["new", "old"])
    result = rank(table, posthoc="nemenyi", rope=0.01, random_state=0)
    assert (result.omnibus, result.statistic) == ("wilcoxon", 12)
    assert result.pvalue == result.pvalues[0, 1] == expected["wilcoxon"]["p_exact"]
    assert_allclose(result.sign_test.pvalue, expected["sign"]["p_ties_split"])
    bayes = [
        expected["bayesian_signed_rank"][f"p_{x}"]
        for x in ("a_better", "rope", "b_better")
    ]
    assert_allclose(result.posterior[0, 1], bayes, atol=0.01)
    assert_allclose(result.posterior[1, 0], bayes[::-1], atol=0.01)
    assert "new won 10, tied 2 and lost 2" in result.report()
    assert "new won 2, tied 2 and lost 10" in repr(rank(table, greater_is_better=False))


def test_bayesian_test_matches_the_sum_over_all_pairs():
    points = np.array([0, -3, -1, 1, 1, 2, 2, 5])  # many sums fall on the rope
    weights = np.random.default_rng(0).dirichlet([0.5] + [1] * 7, 50_000)
    right, left = (
        np.sum(
            weights
            @ np.heaviside(sign * (points + points[:, None]) - 2, 0.5)
            * weights,
            1,
        )
        for sign in (1, -1)
    )
    expected = np.bincount(np.argmax([right, 1 - right - left, left], 0)) / 50_000
    result = stats.bayesian_signed_rank_test(
        0.7 + points[1:] / 100, [0.7] * 7, rope=0.01, random_state=1
    )
    assert_allclose(
        [result.a_better, result.equivalent, result.b_better], expected, atol=0.01
    )
    assert "within ±0.01" in repr(result)


def test_skillings_mack_reproduces_the_papers_assembly_example():
    nan = np.nan
    times = [
        [3.2, 3.1, 4.3, 3.5, 3.6, 4.5, nan, 4.3, 3.5],
        [4.1, 3.9, 3.5, 3.6, 4.2, 4.7, 4.2, 4.6, nan],
        [3.8, 3.4, 4.6, 3.9, 3.7, 3.7, 3.4, 4.4, 3.7],
        [4.2, 4.0, 4.8, 4.0, 3.9, nan, nan, 4.9, 3.9],
    ]
    result = stats.skillings_mack_test(np.transpose(times))
    assert (round(result.statistic, 2), result.df) == (15.49, 3)


def test_missing_cells():
    values = DEMSAR.values.copy()
    values[3, 1] = np.nan
    table = ScoreTable(values=values, models=DEMSAR.models, datasets=DEMSAR.datasets)
    with pytest.raises(
        ValueError, match=r"'C4.5\+m' has no score on .*'cmc'.*Skillings"
    ):
        rank(table)
    with pytest.raises(ValueError, match="needs a complete table"):
        rank(table, omnibus="skillings_mack", posthoc="holm")
    values[5, 1:] = np.nan
    result = rank(values, omnibus="skillings_mack", control=0)
    assert result.n_datasets == 13
    assert result.statistic == pytest.approx(
        stats.skillings_mack_test(values).statistic
    )
    assert "fewer than two scores: '5'" in result.notes[1]
    raw = [
        stats.wilcoxon_test(
            *np.ma.compress_rows(np.ma.masked_invalid(values[:, [0, j]])).T
        ).pvalue
        for j in (1, 2, 3)
    ]
    assert_allclose(result.pvalues[0, 1:], stats.adjust_pvalues(raw, method="holm"))


def test_ranks_of_an_incomplete_data_set_are_stretched():
    result = rank([[3, 2, 1]] * 4 + [[np.nan, 2, 1]], omnibus="skillings_mack")
    assert_allclose(result.mean_ranks, [1, (8 + 4 / 3) / 5, (12 + 8 / 3) / 5])


@pytest.mark.parametrize("omnibus", OMNIBUS)
def test_true_ties_stay_tied(omnibus):
    table = [[0.9533333333333333, 0.9533333333333334, 0.9533333333333333]] * 9
    result = rank(table, omnibus=omnibus)
    assert result.pvalue == 1
    assert np.ptp(result.mean_ranks) == 0
    assert_array_equal(result.pvalues, 1)


@pytest.mark.parametrize("digits", [0, 1, 12])
@pytest.mark.parametrize("error", [0, 1e-14])
def test_rows_are_ranked_as_by_scipy(digits, error):
    rng = np.random.default_rng(0)
    exact = np.asfortranarray(rng.normal(size=(30, 20)).round(digits))
    exact[rng.random(exact.shape) < 0.1] = np.nan
    expected = scipy.stats.rankdata(exact, axis=1, nan_policy="omit")
    assert_array_equal(rank_rows(exact * rng.normal(1, error, exact.shape)), expected)


@pytest.mark.parametrize("test", [stats.iman_davenport_test, stats.quade_test])
def test_perfect_agreement_has_its_exact_chance(test):
    assert test([[1, 2, 3]] * 3).pvalue == pytest.approx(1 / 36)
    assert test([[1, 1, 3]] * 3).pvalue == pytest.approx(1 / 9)


@given(st.integers(0, 9999), st.sampled_from(OMNIBUS))
def test_order_and_direction_do_not_matter(seed, omnibus):
    rng = np.random.default_rng(seed)
    values, order = rng.integers(5, size=(7, 4)) / 10, rng.permutation(4)
    posthoc = "wilcoxon_holm" if omnibus == "aligned_ranks" else "bergmann_hommel"
    options = {"omnibus": omnibus, "posthoc": posthoc}
    result = rank(values, **options)
    errors = 1 - rng.permutation(values)[:, order]
    other = rank(errors, greater_is_better=False, **options)
    assert_allclose(other.pvalue, result.pvalue)
    assert_allclose(other.mean_ranks, result.mean_ranks[order])
    assert_allclose(other.pvalues, result.pvalues[np.ix_(order, order)])
    if omnibus == "friedman":
        assert_allclose(result.pvalue, scipy.stats.friedmanchisquare(*values.T).pvalue)


@pytest.mark.parametrize("posthoc", ["nemenyi", "bonferroni"])
def test_critical_difference_agrees_with_the_pvalues(posthoc):
    values = np.random.default_rng(0).normal(np.arange(7), size=(60, 7))
    result = rank(values, posthoc=posthoc)
    gaps = np.abs(result.mean_ranks - result.mean_ranks[:, None])
    assert_array_equal(gaps >= result.critical_difference, result.significant)
    assert result.pvalues.min() > 0


def test_frames():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    wide = DEMSAR.to_frame()
    long = wide.reset_index().melt("dataset", var_name="model", value_name="auc")
    long = long.sample(frac=1, random_state=0)
    frames = [wide, wide.rename_axis(None), wide.reset_index(), wide.astype(str)]
    frames += [wide.reset_index(drop=True), wide.astype("Float64"), long]
    frames += [long.set_index(["model", "dataset"])]
    frames += [pandas.concat([wide, wide.mean().to_frame("Average").T])]
    frames += [
        polars.DataFrame(f.to_dict("list")) for f in (wide, wide.reset_index(), long)
    ]
    expected = rank(DEMSAR)
    for frame in frames:
        result = rank(frame)
        order = [result.models.index(model) for model in expected.models]
        assert_allclose(result.pvalues[np.ix_(order, order)], expected.pvalues)
    wide = wide.astype("Float64")
    wide.loc["cmc", "C4.5"] = None
    with pytest.raises(ValueError, match="no score on data set 'cmc'"):
        rank(wide)


def test_reports():
    result = rank(DEMSAR, posthoc="holm", control="C4.5+m", tie_correction=False)
    assert result.report() == (
        "We compared 4 models on 14 data sets. The best mean rank, 1.93, was achieved "
        "by "
        "C4.5+m+cf. The Iman-Davenport test found a significant difference at the 0.05 "
        "level (F(3, 39) = 3.987, p = 0.01435). By the Holm procedure against C4.5+m, "
        "0 of 3 pairs differed. C4.5+m was not significantly different from C4.5+m+cf, "
        "C4.5+cf and C4.5."
    )
    result = rank(DEMSAR, posthoc="bonferroni", control="C4.5", rope=0.01)
    assert "C4.5 was significantly worse than C4.5+m+cf" in result.report()
    assert "critical difference 1.17" in result.report()
    assert "0.03848 (better)" in repr(pickle.loads(pickle.dumps(result)))
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert plain["posterior"][1][2] == [None] * 3
    pytest.importorskip("pandas")
    frame = result.to_frame()
    assert frame["significant"].tolist() == [False, False, True]
    assert frame["b_better"][2] > 0.9


def test_the_verdict_follows_wilcoxon_where_mean_ranks_disagree():
    # 0 beats 1 on most data sets, but where it loses, it falls behind all others.
    usual, rare = [9, 8, 1, 2, 3, 4, 5, 6], [7, 7.9, 7.1, 7.2, 7.3, 7.4, 7.5, 7.6]
    result = rank([usual] * 15 + [rare] * 3)
    assert result.mean_ranks[1] < result.mean_ranks[0]
    assert "and significantly worse than 0." in result.report()


@pytest.mark.parametrize(("n", "k"), [(2, 4), (3, 3), (3, 4), (5, 3)])
@pytest.mark.parametrize("n_values", [3, 1000])
def test_the_default_omnibus_pvalue_is_that_of_all_permutations(n, k, n_values):
    table = np.random.default_rng(n + k).integers(n_values, size=(n, k))
    ranks = scipy.stats.rankdata(table, axis=1)
    every = np.array(list(product(*map(permutations, ranks))))
    extreme = np.sum(every.sum(axis=1) ** 2, axis=1) >= np.sum(ranks.sum(axis=0) ** 2)
    result = rank(table)
    assert result.omnibus == "permutation"
    assert result.pvalue == pytest.approx(extreme.mean())


def test_sampled_permutations_agree_with_counting_in_any_order(monkeypatch):
    table = np.random.default_rng(0).integers(5, size=(8, 4)) + np.arange(4) // 2
    exact = rank(table).pvalue
    monkeypatch.setattr(_permutation, "_MAX_ENUMERATED", 100)
    uncached = _permutation._null_distribution.__wrapped__
    monkeypatch.setattr(_permutation, "_null_distribution", uncached)
    sampled = rank(table).pvalue
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=0.01)
    assert rank(table[::-1, ::-1], greater_is_better=False).pvalue == sampled


def test_many_data_sets_get_the_iman_davenport_test():
    assert rank(DEMSAR).pvalue == stats.iman_davenport_test(DEMSAR.values).pvalue


def test_caveats():
    with pytest.warns(ReliabilityWarning, match="only 3 data sets"):
        result = rank([[1, 2, 3], [1, 2, 3], [1, 3, 2]], omnibus="iman_davenport")
    assert "at least 7 data sets" in result.notes[1]
    table = np.random.default_rng(0).normal(size=(12, 5))
    table[:, 1] = table[:, 0] + 1e-3
    assert "omnibus test is not significant" in rank(table).notes[0]


@pytest.mark.parametrize(
    ("table", "options", "error", "message"),
    [
        (DEMSAR, {"greater_is_better": "yes"}, TypeError, "True .* or False"),
        (DEMSAR, {"control": "c4.5"}, ValueError, "Did you mean 'C4.5'"),
        (DEMSAR, {"control": "C4.5", "posthoc": "shaffer"}, ValueError, "all pairs"),
        (DEMSAR, {"rope": -1}, ValueError, "rope"),
        (np.eye(19), {"posthoc": "bergmann_hommel"}, ValueError, "at most 18.*shaffer"),
        ("scores.csv", {}, TypeError, "read_scores"),
        ([[1, 2, 3]], {}, ValueError, "ModelComparison"),
        ([1, 2, 3], {}, ValueError, "a row for each data set"),
        ([["a", 2]], {}, ValueError, "table of numbers"),
        ([[1, np.inf]] * 2, {}, ValueError, r"\[0, 1\] is infinite"),
        (
            [[1, 2, None]] * 2,
            {"omnibus": "skillings_mack"},
            ValueError,
            "'2' shares no",
        ),
        (
            [[1, 2], [1, None]],
            {"omnibus": "skillings_mack"},
            ValueError,
            "two data sets",
        ),
    ],
)
def test_refusals(table, options, error, message):
    with pytest.raises(error, match=message):
        rank(table, **options)


def test_the_direction_is_required():
    with pytest.raises(TypeError, match="greater_is_better"):
        rank_models(DEMSAR)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.friedman_test([[1, 2]]), "at least two"),
        (lambda: stats.quade_test([[1, np.inf]] * 2), "infinite"),
        (lambda: stats.friedman_test([[1, np.nan]] * 2), "Skillings-Mack"),
        (lambda: stats.skillings_mack_test([[1, np.nan]] * 2), "none can be compared"),
        (lambda: stats.posthoc_pvalues(np.eye(3), control=3), "from 0 to 2"),
        (lambda: ScoreTable(values=np.eye(2), models=["a"]), "needs 2 names"),
        (lambda: ScoreTable(values=np.eye(2), models=["a", "a"]), "'a' 2 times"),
        (lambda: ScoreTable(values=np.eye(2), spreads=[[1]]), "spreads has shape"),
    ],
)
def test_formulas_and_tables_refuse_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
