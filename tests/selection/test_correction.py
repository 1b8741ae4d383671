"""Bootstrap bias-corrected CV, against theory and against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge

from sklearn_evalkit import CVMethod, ErrorEstimator, ModelSelector, NestedCV
from sklearn_evalkit._uncertainty import _reweighting
from sklearn_evalkit._uncertainty._resampler import Resamples
from sklearn_evalkit.exceptions import ReliabilityWarning
from sklearn_evalkit.stats import bias_corrected_cv
from sklearn_evalkit.stats._one_model._selection_bias import choose
from sklearn_evalkit.stats._resampler import Resampler
from tests.samples import regression
from tests.selection.models import Guesses, coin_flips

X, y = coin_flips(60, 3)
X[:, 0] += y - 0.5
COLUMNS = {"column": [0, 1, 2]}


def select(data=(X, y), grid=COLUMNS, metadata=None, **options):
    options = {"cv": 2, "random_state": 0} | options
    return ModelSelector(Guesses(), grid, **options).fit(*data, **metadata or {})


def test_on_noise_only_the_best_score_is_above_chance():
    found = []
    for seed in range(6):
        data = coin_flips(200, 16, seed)
        selector = select(data, {"column": range(16)}, n_resamples=200)
        nested = NestedCV(selector, cv=2, random_state=0).fit(*data).result_
        found.append(
            [
                (selector.best_score_, nested.inner_estimate),
                (selector.result_.estimate, nested.estimate),
            ]
        )
    flattered, honest = np.mean(found, axis=0)
    assert np.all(flattered > 0.555)
    assert_allclose(honest, 0.5, atol=0.025)


@pytest.mark.parametrize("rule", ["best", "one_se"])
@pytest.mark.parametrize(
    ("scoring", "function"),
    [
        ("accuracy", metrics.accuracy_score),
        ("f1", metrics.f1_score),
        ("matthews_corrcoef", metrics.matthews_corrcoef),
    ],
)
def test_it_equals_the_papers_loop(scoring, function, rule, monkeypatch):
    drawn = []

    def spy(*arguments):
        drawn.append(resample(*arguments))
        return drawn[0]

    resample = Resamples.of_units
    monkeypatch.setattr(Resamples, "of_units", spy)
    groups, weights = np.arange(60) % 30, np.linspace(0.5, 2, 60)
    selector = select(
        metadata={"groups": groups, "sample_weight": weights},
        method=CVMethod(n_folds=2, n_repeats=2),
        cv=None,
        scoring=scoring,
        rule=rule,
        complexity="-column",
        n_resamples=20,
    )
    top = selector.cv_results_["mean_test_score"].max()
    tolerance = top - selector.result_.one_se_threshold if rule == "one_se" else 0
    gaps, best = [], X[:, selector.best_index_] > 0
    for counts in drawn[0].counts[:, drawn[0].column_of_row]:
        scores = [function(y, x > 0, sample_weight=counts * weights) for x in X.T]
        winner = np.flatnonzero(scores >= np.max(scores) - tolerance)[-1]
        left_out = {"sample_weight": (counts == 0) * weights}
        own = function(y, X[:, winner] > 0, **left_out)
        gaps.append(own - function(y, best, **left_out))
    assert np.any(gaps)
    assert selector.result_.optimism == pytest.approx(-np.mean(gaps))


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
@pytest.mark.parametrize("scoring", ["rmse", "r2", "mae"])
@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (None, None),
        (5, None),
        (None, np.arange(60) ** 2 // 300),
        (ms.TimeSeriesSplit(3), None),
        (ms.ShuffleSplit(1, test_size=30), None),
        (None, np.arange(60) % 2),
    ],
)
def test_the_interval_is_the_winners_own_moved_by_the_correction(scoring, cv, groups):
    features, target = regression()
    options = {"scoring": scoring, "cv": cv, "random_state": 0}
    for alphas in ([1], [1e-3, 1, 3]):
        selector = ModelSelector(Ridge(), {"alpha": alphas}, n_resamples=50, **options)
        ours = selector.fit(features, target, groups=groups).result_
        estimator = ErrorEstimator(Ridge(**selector.best_params_), **options)
        own = estimator.fit(features, target, groups=groups).result_
        shift = ours.estimate - own.estimate
        assert len(alphas) > 1 or shift == pytest.approx(0, abs=1e-12)
        if own.confidence_interval is None:
            assert ours.confidence_interval is None
            assert set(own.notes) <= set(ours.notes)
        else:
            assert_allclose(
                ours.confidence_interval, np.add(own.confidence_interval, shift)
            )


def test_auc_counts_pairs_within_each_test_set(monkeypatch):
    monkeypatch.setattr(_reweighting, "_BLOCK_VALUES", 70)
    record = select(scoring="roc_auc").record_
    (metric,), predictions = record.metrics, record.predictions()
    counts = Resampler(y).draw_compact(5, np.random.default_rng(0))
    found = _reweighting.score_counts(metric, predictions, counts, predictions.rows)
    for line, value in zip(counts.astype(float), found, strict=True):
        tests = [test for _, test in record.plan]
        areas = [
            metrics.roc_auc_score(y[t], X[t, 0], sample_weight=line[t]) for t in tests
        ]
        pairs = [(line[t] @ y[t]) * (line[t] @ (1 - y[t])) for t in tests]
        assert value == pytest.approx(np.average(areas, weights=pairs))


def test_repeating_the_same_predictions_does_not_change_the_correction():
    once, often = (
        select(cv=None, method=CVMethod(n_folds=2, n_repeats=n, pooled=True)).result_
        for n in (1, 5)
    )
    assert once.estimate == pytest.approx(often.estimate)
    # The interval is never narrower than for 60 independent rows.
    error = np.sqrt(often.best_score * (1 - often.best_score) / 60)
    assert np.ptp(often.confidence_interval) > 3.8 * error


def test_the_selector_and_the_formula_agree():
    result = select(n_resamples=300).result_
    seed = np.random.default_rng(0)
    right = (X > 0) == y[:, None]
    formula = bias_corrected_cv(right, greater_is_better=True, random_state=seed)
    assert result.estimate == pytest.approx(formula.estimate, abs=0.015)
    assert result.optimism == pytest.approx(result.best_score - result.estimate)


def test_one_candidate_has_the_variance_of_its_out_of_bag_mean():
    losses = np.random.default_rng(0).normal(size=(400, 1))
    result = bias_corrected_cv(losses, greater_is_better=False, random_state=0)
    # A share 1/e of the rows is sampled without replacement.
    error = losses.std() * np.sqrt((np.e - 1) / 400)
    assert result.estimate == pytest.approx(losses.mean(), abs=error / 8)
    assert np.ptp(result.confidence_interval) == pytest.approx(3.92 * error, rel=0.1)


@given(st.integers(0, 100), st.integers(1, 3))
def test_the_formula_ignores_direction_and_copies_within_groups(seed, n_copies):
    scores = np.random.default_rng(seed).normal(size=(6, 3))
    options = {"n_resamples": 10, "random_state": seed}
    plain = bias_corrected_cv(scores, greater_is_better=True, **options)
    groups = np.repeat(np.arange(6), n_copies)
    turned = bias_corrected_cv(
        -scores[groups], greater_is_better=False, groups=groups, **options
    )
    assert turned.estimate == pytest.approx(-plain.estimate)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2)), min_size=1))
def test_the_rule_equals_sorting(candidates):
    scores, complexity = np.array(candidates, dtype=float).T
    close = [i for i, score in enumerate(scores) if score >= max(scores) - 1]
    expected = min(close, key=lambda i: (complexity[i], -scores[i]))
    assert choose(np.append(scores, np.nan), np.append(complexity, -1), 1) == expected


def test_the_formula_refuses_or_warns():
    options = {"greater_is_better": True, "n_resamples": 5}
    with pytest.raises(ValueError, match="one label for each"):
        bias_corrected_cv(X, groups=[0, 1], **options)
    with pytest.raises(ValueError, match="number of groups"):
        bias_corrected_cv(X, groups=0 * y, **options)
    with pytest.warns(ReliabilityWarning, match="degenerate"):
        bias_corrected_cv(np.ones((2, 2)), **options)


def test_a_perfect_winner_keeps_a_width():
    result = select((np.c_[y - 0.5, X], y)).result_
    assert result.confidence_interval.low < 0.95 < result.estimate == 1


def test_notes_say_what_the_correction_could_not_do():
    def notes(**options):
        return " ".join(select(n_resamples=20, **options).result_.notes)

    def picky(y_true, y_pred):
        if len(y_true) not in (30, 60):
            raise ArithmeticError("another size")
        return 0.5

    assert "stationary process" in notes(cv=ms.TimeSeriesSplit(3))
    assert "too few rows" in notes(cv=[(np.arange(1, 60), [0])])
    assert "ArithmeticError: another size" in notes(scoring=metrics.make_scorer(picky))


def test_r2_is_corrected_on_pooled_predictions_and_says_so():
    features, target = regression()
    selector = ModelSelector(Ridge(), [{}], cv=20, random_state=0)
    selector.fit(features, target)
    pooled = metrics.r2_score(
        target, ms.cross_val_predict(Ridge(), features, target, cv=20)
    )
    assert selector.result_.estimate == pytest.approx(pooled, abs=0.02)
    assert f"gives the winner {pooled:.4g}" in " ".join(selector.result_.notes)


@pytest.mark.filterwarnings("ignore::sklearn_evalkit.exceptions.ReliabilityWarning")
def test_the_interval_covers_with_few_groups():
    rng, covered, n_groups = np.random.default_rng(0), [], 3
    selector = ModelSelector(
        Ridge(), {"alpha": [1, 2]}, scoring="mae", cv=n_groups, n_resamples=100
    )
    for seed in range(40):
        X, y = rng.normal(size=(300, 1)), rng.normal(size=300)
        selector.set_params(random_state=seed, refit=False)
        result = selector.fit(X, y, groups=np.arange(300) % n_groups).result_
        low, high = result.confidence_interval
        covered.append(low <= np.sqrt(2 / np.pi) <= high)
    assert np.mean(covered) >= 0.86


def test_a_trend_is_not_taken_for_skill():
    walk = np.random.default_rng(0).normal(size=301).cumsum()
    selector = ModelSelector(Ridge(), {"alpha": [0.1, 10]}, cv=ms.TimeSeriesSplit(10))
    result = selector.fit(walk[:-1, None], walk[1:]).result_
    # The steps have a variance of 1, and the walk within 27 of them about 27 / 6.
    assert result.estimate == pytest.approx(1 - 6 / 27, abs=0.08)
    assert 1 - 1 / walk[31:].var() > result.estimate + 0.08
    selector.set_params(scoring="mse").fit(walk[:-1, None], walk[1:])
    assert selector.result_.estimate == pytest.approx(1, abs=0.25)


def test_resamples_of_many_units_keep_their_strata_and_vary_as_a_bootstrap_does():
    strata = (np.arange(100_000) % 10 == 0).astype(int)
    counts = Resampler(strata).draw_compact(50, np.random.default_rng(0))
    assert set(counts[:, strata == 1].sum(axis=1)) == {10_000}
    assert set(counts.sum(axis=1)) == {100_000}
    assert np.mean(counts == 0) == pytest.approx(np.exp(-1), abs=0.001)
    # The first third of the rows is drawn a binomial number of times.
    spread = counts[:, :33_333].sum(axis=1).std()
    assert spread == pytest.approx(np.sqrt(100_000 * 2 / 9), rel=0.3)
