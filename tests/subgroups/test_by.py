import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek

approx = pytest.approx
RNG = np.random.default_rng(0)
N = 600
X = RNG.normal(size=(N, 2))
AGE, SITE = RNG.integers(20, 80, N), RNG.choice(list("abc"), N)
SEX = RNG.choice(["f", "m"], N)
Y = (np.where(AGE > 64, -1, 3) * X[:, 0] + RNG.logistic(size=N) > 0) * 1
RISK = expit(2 * X[:, 0])
RUNS = ek.Evaluation.from_predictions(Y, {"new": RISK}, random_state=0)
BOTH = ek.Evaluation.from_predictions(Y, {"new": RISK, "old": expit(X.sum(axis=1))})


def with_hits(*counts):
    """Subgroups 0, 1, ... with these (hits, rows)."""
    right = np.concatenate([np.arange(n) < hits for hits, n in counts])
    y = np.arange(len(right)) % 2
    runs = ek.Evaluation.from_predictions(y, {"m": np.where(right, y, 1 - y)})
    return runs, np.repeat(np.arange(len(counts)), [n for _, n in counts])


def test_a_gap_has_newcombes_interval():
    runs, subgroups = with_hits((56, 70), (48, 80))
    result = runs.by(subgroups, "accuracy")
    assert result.overall == approx(104 / 150)
    assert result.overall_interval == runs.estimate("accuracy").confidence_interval
    assert result.gaps == approx([0.2, -0.2])
    assert result.gap_intervals[0] == approx([0.0524315, 0.3338727], abs=1e-7)
    # The two gaps are one test, whose p-value is where the interval reaches 0.
    at_p = runs.by(subgroups, "accuracy", confidence_level=1 - result.gap_pvalues[1])
    assert at_p.gap_intervals[0, 0] == approx(0, abs=1e-7)


def test_gaps_and_their_adjustment_are_those_of_statsmodels():
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    counts = np.array([(56, 70), (48, 80), (150, 200), (21, 40)])
    runs, subgroups = with_hits(*counts)
    result, rest = runs.by(subgroups, "accuracy"), counts.sum(axis=0) - counts
    against_one = runs.by(subgroups, "accuracy", reference=2)
    for code in (0, 1, 3):
        for found, other in [(result, rest[code]), (against_one, counts[2])]:
            assert found.gap_intervals[code] == approx(
                proportion.confint_proportions_2indep(
                    *counts[code], *other, method="newcomb"
                )
            )
    assert against_one.gaps[2] == 0
    assert np.isnan(against_one.gap_pvalues[2])
    raw = [runs.by(subgroups == code).gap_pvalues[0] for code in range(4)]
    assert result.gap_pvalues == approx(multitest.multipletests(raw, method="holm")[1])


@pytest.mark.parametrize("n_subgroups", [3, 25])
@pytest.mark.parametrize(
    ("scoring", "function"),
    [("brier", metrics.brier_score_loss), ("roc_auc", metrics.roc_auc_score)],
)
def test_a_gap_is_from_the_score_of_the_other_rows(scoring, function, n_subgroups):
    subgroups, weights = np.arange(N) % n_subgroups, 1 + X[:, 1] ** 2
    runs = ek.Evaluation.from_predictions(Y, {"m": RISK}, sample_weight=weights)
    result = runs.by(subgroups, scoring)
    for code in (0, 2):
        own, rest = (
            function(Y[rows], RISK[rows], sample_weight=weights[rows])
            for rows in (subgroups == code, subgroups != code)
        )
        assert (result.estimates[code], result.gaps[code]) == approx((own, own - rest))
        alone = runs.by(subgroups == code, scoring).gap_intervals[1]
        assert result.gap_intervals[code] == approx(alone, abs=0.03 * np.ptp(alone))


@pytest.mark.parametrize(
    "cv",
    [3, ShuffleSplit(3, test_size=0.5), ek.Bootstrap(10), TimeSeriesSplit(3)],
)
@pytest.mark.parametrize("scoring", ["error", "f1", "roc_auc"])
def test_a_subgroup_is_a_subset(cv, scoring):
    models = {"a": GaussianNB(), "b": LogisticRegression(C=0.01)}
    runs = ek.evaluate(models, X, Y, cv=cv, random_state=0)
    result, part = runs.by(SEX, scoring, model="a"), runs.subset(SEX == "m")
    method = "oob" if isinstance(cv, ek.Bootstrap) else "auto"
    alone = part.estimate(scoring, model="a", method=method)
    assert result.estimates[1] == approx(alone.estimate)
    assert result.confidence_intervals[1] == approx(alone.confidence_interval)
    assert result.overall == runs.estimate(scoring, model="a", method=method).estimate
    result, test = runs.by(SEX, scoring, against="b"), part.compare("a", "b", scoring)
    assert result.estimates[1] == approx(test.difference)
    assert result.confidence_intervals[1] == approx(test.confidence_interval)
    assert result.overall == approx(runs.compare("a", "b", scoring).difference)


def test_a_row_counts_once_however_few_share_its_test_set():
    y, month = np.where(np.arange(N) == 299, 101.0, 1), np.arange(1, N + 1) // 100
    zero = DummyRegressor(strategy="constant", constant=0)
    result = ek.evaluate(zero, X, y, cv=TimeSeriesSplit(5)).by(month, "mae")
    assert result.estimates[3] == approx(2)
    assert result.n_samples[0] == 0
    assert "For 0: mae is undefined, as no row was tested." in result.notes


def test_shared_patients_make_a_gap_a_paired_difference():
    rng, patient, visit = np.random.default_rng(1), np.arange(N) // 6, np.arange(N) % 6
    errors = 10 + rng.normal(size=100)[patient] + 0.2 * rng.normal(size=N)
    runs = ek.Evaluation.from_predictions(
        X[:, 0], {"m": X[:, 0] + errors}, groups=patient
    )
    result = runs.by(visit, "mae", reference=0)
    differences = errors[visit == 1] - errors[visit == 0]
    paired = 2 * 1.984 * differences.std(ddof=1) / 10
    assert np.ptp(result.gap_intervals[1]) == approx(paired, rel=0.25)
    assert result.pooled_interval is None
    assert [note.code for note in result.notes] == ["subgroups_share_units"]


def test_a_gap_of_differences_is_paired_over_models_and_patients():
    rng, patient, visit = np.random.default_rng(4), np.arange(N) // 2, np.arange(N) % 2
    old = 10 + rng.normal(size=N)
    change = 0.5 * rng.normal(size=300)[patient] + 0.1 * rng.normal(size=N)
    predictions = {"new": X[:, 0] + old + change, "old": X[:, 0] + old}
    runs = ek.Evaluation.from_predictions(X[:, 0], predictions, groups=patient)
    result = runs.by(visit, "mae", against="old")
    differences = change[1::2] - change[::2]
    assert result.gaps[1] == approx(differences.mean())
    paired = 2 * 1.968 * differences.std(ddof=1) / 300**0.5
    assert np.ptp(result.gap_intervals[1]) == approx(paired, rel=0.25)


@pytest.mark.parametrize("scoring", ["roc_auc", "oe_ratio"])
def test_many_subgroups_have_exact_gaps_of_differences(scoring):
    subgroups = np.arange(N) % 12
    own, rest = (
        BOTH.subset(rows).compare("new", "old", scoring).difference
        for rows in (subgroups == 3, subgroups != 3)
    )
    assert BOTH.by(subgroups, scoring, against="old").gaps[3] == approx(own - rest)


def test_a_subgroup_without_weight_or_variation_has_no_score():
    subgroups = np.minimum(np.arange(N) // 10, 2)
    y, weights = np.where(subgroups == 1, 3, X[:, 0]), 1.0 * (subgroups > 0)
    runs = ek.Evaluation.from_predictions(y, {"m": y + X[:, 1]}, sample_weight=weights)
    result = runs.by(subgroups, "r2")
    assert np.isnan(result.estimates).tolist() == [True, True, False]
    assert "For 0: r2 is undefined, as every weight is 0." in result.notes


def test_shops_that_share_their_days_are_paired_too():
    rng, day, shop = np.random.default_rng(2), np.arange(N) // 2, np.arange(N) % 2
    errors = 10 + rng.normal(size=300)[day] + 0.1 * rng.normal(size=N) + 0.1 * shop
    runs = ek.Evaluation.from_predictions(X[:, 0], {"m": X[:, 0] + errors}, times=day)
    result = runs.by(shop, "mae")
    assert 0.04 < result.gap_intervals[1, 0] < 0.1 < result.gap_intervals[1, 1] < 0.16


def test_a_scan_lists_the_worst_subgroup_first():
    columns = {"sex": SEX, "age": AGE, "site": SITE}
    for scoring, sign in [("error", 1), ("roc_auc", -1)]:
        result = RUNS.by(columns, scoring)
        assert result.levels[0] == ("age", "67 to 79")
        assert (np.diff(sign * result.gaps) <= 0).all()
        assert result.gap_pvalues[0] < 0.001
        assert result.pooled_interval is None
    alone, place = RUNS.by(SITE, "roc_auc"), result.levels.index(("site", "b"))
    assert result.gap_intervals[place] == approx(alone.gap_intervals[1])
    assert result.n_events[place] == Y[SITE == "b"].sum()
    slopes = RUNS.by(columns, "calibration_slope").estimates
    assert (np.diff(abs(slopes - 1)) <= 0).all()
    assert BOTH.by(columns, "brier", against="old").levels[0] == ("age", "67 to 79")
    for reference in [("site", "a"), {"site": "a"}]:
        result = RUNS.by(columns, reference=reference)
        gaps = dict(zip(result.levels, result.gaps, strict=True))
        assert gaps["site", "b"] == RUNS.by(SITE, reference="a").gaps[1]
        assert gaps["sex", "f"] == RUNS.by(SEX).gaps[0]
        assert "in other columns" in repr(result)


def test_a_rate_of_zero_is_found_as_its_interval_says():
    runs, subgroups = with_hits((0, 28), (160, 490))
    y, labels = runs["m"].data.y, runs["m"].responses["predict"]
    folds = np.random.default_rng(0).integers(5, size=518)
    runs = ek.Evaluation.from_predictions(y, {"m": labels}, folds=folds)
    assert runs.by(subgroups, "accuracy").gap_pvalues[0] < 0.005


def test_a_subgroup_that_missed_the_rare_large_losses_is_no_finding():
    rng = np.random.default_rng(3)
    errors = np.where(np.arange(N) % 50 == 49, 20, 1) * rng.normal(size=N)
    runs = ek.Evaluation.from_predictions(X[:, 0], {"m": X[:, 0] + errors})
    with pytest.warns(ek.exceptions.ReliabilityWarning, match="few rows carry"):
        assert runs.by(np.arange(N) < 45, "mse").gap_pvalues[0] > 0.2


def test_dates_with_a_time_zone_are_cut_too():
    pandas = pytest.importorskip("pandas")
    days = pandas.date_range("2024-01-01", periods=N, tz="Asia/Tokyo")
    for values in (days, days.date):
        assert ("day", "2024-01-01 to 2024-05-29") in RUNS.by({"day": values}).levels


def test_parity_is_two_one_sided_tests():
    runs, subgroups = with_hits((800, 1000), (790, 1000))
    reach = np.abs(runs.by(subgroups, confidence_level=0.9).gap_intervals).max()
    shown = runs.by(subgroups, margin=1.01 * reach, reference=0)
    assert shown.equivalent.all()
    assert "every gap is within" in repr(shown)
    not_shown = runs.by(subgroups, margin=0.99 * reach)
    assert not not_shown.equivalent.any()
    assert "not shown: 2 of 2" in repr(not_shown)


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([None, "a", np.nan, " ", "b", "a"], ("a", "b", "missing")),
        (["missing", None], ("missing", "(missing)")),
        (np.array([2, np.nan, 1]), (1, 2, "missing")),
        (np.ma.masked_equal([1, 2, 3], 3), (1, 2, "missing")),
        ([True, None, False], (False, True, "missing")),
        (np.float32([0.1, 0.2]), (0.1, 0.2)),
        (np.arange(30), tuple(range(30))),
        (np.arange(8) / 4, ("0 to 0.25", "0.5 to 0.75", "1 to 1.25", "1.5 to 1.75")),
        ([0.0] * 25 + [0.5, 1.5, 2.5, 3.5, 4.5], ("0", "0.5 to 4.5")),
        ([9.0] * 25 + [0.5, 1.5, 2.5, 3.5, 4.5], ("0.5 to 4.5", "9")),
    ],
)
def test_how_a_vector_is_read(values, levels):
    repeats = N // len(values)
    values = values * repeats if isinstance(values, list) else values.repeat(repeats)
    result = RUNS.by(values)
    assert result.levels == levels
    assert result.n_samples.sum() == N


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(-9, 9), st.floats(-6, 6))
def test_quartiles_are_equal_and_have_distinct_names(seed, centre, power):
    values = 10**centre + 10**power * np.random.default_rng(seed).normal(size=N)
    result = RUNS.by(values)
    assert len(set(result.levels)) == 4
    assert result.n_samples == approx(N / 4, abs=0.01 * N)
    lowest = values <= np.sort(values)[result.n_samples[0] - 1]
    assert result.estimates[0] == approx(np.mean(((RISK >= 0.5) != Y)[lowest]))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_of_any_library_are_read_alike(library):
    module = pytest.importorskip(library)
    columns = {
        "age": [None if age < 25 else int(age) for age in AGE],
        "site": [None if site == "a" else str(site) for site in SITE],
        "day": np.datetime64("2024-01-01", "ms") + AGE * np.timedelta64(1, "D"),
        "income": np.exp(10 + X[:, 1]).round(),
    }
    result, expected = RUNS.by(module.DataFrame(columns)), RUNS.by(columns)
    assert result.levels == expected.levels
    assert result.gap_pvalues == approx(expected.gap_pvalues)
    assert len(result.levels) == 5 + 3 + 4 + 4
    assert ("day", "2024-03-08 to 2024-03-20") in result.levels[:2]
    if library == "polars":
        ordered = module.Series(columns["site"], dtype=module.Enum(["c", "b"]))
    else:
        ordered = module.Series(
            columns["site"], dtype=module.CategoricalDtype(["c", "b"])
        )
    assert RUNS.by(ordered).levels == ("c", "b", "missing")
    assert RUNS.by(ordered).estimates == approx(RUNS.by(SITE).estimates[::-1])


def test_the_index_is_checked_also_after_loading(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"sex": SEX, "site": SITE}, index=np.arange(N)[::-1])
    runs = ek.Evaluation.from_predictions(pandas.Series(Y, frame.index), {"m": RISK})
    runs.save(tmp_path / "runs")
    for own in (runs, ek.Evaluation.load(tmp_path / "runs")):
        assert own.by(frame["sex"]).estimates == approx(RUNS.by(SEX).estimates)
        part = own.subset(frame["site"] == "a").by(frame["sex"])
        assert part.n_samples[0] == np.sum((SITE == "a") & (SEX == "f"))
        for wrong in (frame.sort_index(), frame["sex"].sort_index()):
            with pytest.raises(ValueError, match="index of subgroups"):
                own.by(wrong)


def test_small_subgroups_get_notes_and_no_warning():
    subgroups = np.where(np.arange(N) < 1, "alone", np.where(Y, "ill", SITE))
    recall = RUNS.by(subgroups, "recall")
    assert recall.estimates[-1] == approx(
        metrics.recall_score(Y, RISK >= 0.5), abs=0.01
    )
    assert np.isnan(recall.estimates[0])
    assert np.isnan(RUNS.by(subgroups, "roc_auc").gaps).all()
    runs = ek.evaluate(Ridge(), X[:30], X[:30].sum(axis=1) + Y[:30], cv=LeaveOneOut())
    result = runs.by(np.arange(30) == 0, "r2")
    assert np.isnan(result.estimates).tolist() == [False, True]


def test_a_sum_has_no_gaps():
    total = metrics.make_scorer(lambda y, labels: np.sum(y == labels))
    result = RUNS.by(SEX, total)
    assert result.estimates.sum() == result.overall
    assert np.isnan(result.gaps).all()


def test_quantiles_and_the_runs_of_item_scores_have_subgroups():
    y = X[:, 0] * np.where(SEX == "m", 2, 1)
    bounds = {"m": np.tile([-1.645, 1.645], (N, 1))}
    runs = ek.Evaluation.from_predictions(y, bounds, quantiles=[0.05, 0.95])
    result = runs.by({"sex": SEX}, "coverage")
    assert result.levels[0] == ("sex", "m")
    assert result.estimates[0] == approx(np.mean(abs(y[SEX == "m"]) <= 1.645))

    # Runs that are good or bad on all items say nothing about a gap.
    shifts = np.array([[0], [5], [-5], [2]])
    one, several, apart = (
        ek.Evaluation.from_scores({"m": scores}, greater_is_better=True).by(SEX)
        for scores in (y, y + shifts, y + shifts * (SEX == "m"))
    )
    assert several.gaps == approx(one.gaps)
    assert np.ptp(several.gap_intervals[0]) < 2 * np.ptp(one.gap_intervals[0])
    assert np.ptp(apart.gap_intervals[0]) > 10


def test_named_items_are_matched_by_name():
    pandas = pytest.importorskip("pandas")
    items = [f"q{index}" for index in range(N)]
    frame = pandas.DataFrame({"m": "a", "item": items, "score": RISK, "sex": SEX})
    runs = ek.Evaluation.from_frame(
        frame, model="m", item="item", score="score", greater_is_better=True
    )
    table, expected = frame.set_index("item")[::-1], RISK[SEX == "f"].mean()
    assert runs.by(table["sex"]).estimates[0] == approx(expected)
    assert runs.by(table["sex"].to_dict()).estimates[0] == approx(expected)
    part = runs.subset(table["sex"] == "f")
    assert part.by(table[["sex"]]).estimates == approx([expected])


@pytest.mark.parametrize(
    ("subgroups", "options", "message"),
    [
        (SITE, {"reference": "z"}, "not among the subgroups: 'a', 'b', 'c'"),
        ({"site": SITE}, {"reference": "z"}, "not among the subgroups of 'site'"),
        ({"site": SITE}, {"reference": ("town", "a")}, "names the column 'town'"),
        ({"site": SITE, "sex": SEX}, {"reference": "a"}, "names its column"),
        (np.arange(N), {}, "looks like identifiers"),
        ({"row": np.arange(N) + 1000}, {}, "'row' .* identifiers"),
        ({"user_id": np.arange(N) ** 2}, {}, "'user_id' .* identifiers"),
        ({"name": np.arange(N).astype(str)}, {}, "'name' .* identifiers"),
        ([1, "a"] * 300, {}, "mixes text"),
        (X, {}, "pass a frame or a dict"),
        ({}, {}, "no columns"),
        (SITE[1:], {}, "subgroups has 599"),
        (SITE, {"margin": 0}, "margin must be"),
        (SITE, {"model": "new", "against": "new"}, "both 'new'"),
        (SITE, {"against": "older"}, "older"),
    ],
)
def test_bad_input_is_refused(subgroups, options, message):
    with pytest.raises(ValueError, match=message):
        RUNS.by(subgroups, **options)


def test_the_result_prints_exports_and_draws():
    pytest.importorskip("pandas")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    two, scan = RUNS.by(SEX), BOTH.by({"sex": SEX, "age": AGE}, against="old")
    assert repr(two).splitlines()[1].startswith("  overall")
    assert "random effects" not in repr(two)
    assert "random effects" in repr(RUNS.by(np.arange(N) % 5))
    assert repr(scan).startswith("new minus old by subgroup")
    assert scan.to_frame().loc[0, ["column", "gap"]].tolist() == ["age", scan.gaps[0]]
    assert json.loads(json.dumps(scan.to_dict()))["levels"][0] == ["age", "67 to 79"]
    ax = two.plot().ax_
    assert len(ax.get_yticklabels()) == 2
    assert ax.lines[0].get_xdata()[0] == two.overall
    assert scan.plot().ax_.get_yticklabels()[0].get_text().startswith("age: 67 to 79")
    pyplot.close("all")
