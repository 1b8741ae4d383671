"""The permutation test against chance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import model_selection as ms
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.dummy import DummyClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklearn_evalkit import Bootstrap, ErrorEstimator, chance_test
from tests.samples import NeverFitted

RNG = np.random.default_rng(0)
y = RNG.permutation(48) % 2
NOISE = RNG.normal(size=(48, 3))
X = NOISE + 2 * y[:, None]
PATIENTS = np.arange(48) // 3


def run(model, X=X, y=y, **options):
    return chance_test(
        model, X, y, **{"n_permutations": 19, "random_state": 0} | options
    )


def test_the_estimate_is_scikit_learns_and_the_pvalue_counts_the_null_scores():
    result = run(LDA(), NOISE, cv=4, scoring="accuracy", n_permutations=299)
    assert result.estimate == pytest.approx(
        ms.cross_val_score(LDA(), NOISE, y, cv=4).mean()
    )
    as_good = np.sum(result.null_scores >= result.estimate - 1e-9)
    assert result.pvalue == (1 + as_good) / 300
    assert run(LDA()).pvalue == 1 / 20
    assert run(DummyClassifier(), n_permutations=3).pvalue == 1


def test_the_null_scores_are_distributed_as_scikit_learns():
    cv = ms.StratifiedKFold(2, shuffle=True, random_state=0)
    theirs = ms.permutation_test_score(GaussianNB(), X, y, cv=cv, n_permutations=80)[1]
    ours = run(GaussianNB(), cv=cv, scoring="accuracy", n_permutations=999).null_scores
    assert stats.ks_2samp(ours.round(9), theirs.round(9), method="asymp").pvalue > 0.05


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (LDA(), {"scoring": "roc_auc"}),
        (KNeighborsClassifier(3), {"groups": PATIENTS}),
        (GaussianNB(), {"cv": ms.LeaveOneGroupOut(), "groups": PATIENTS % 3}),
        (make_pipeline(StandardScaler(), Ridge()), {"scoring": "r2"}),
        (Ridge(), {"sample_weight": 1 + PATIENTS}),
        (Ridge(), {"cv": list(ms.KFold(3).split(X))}),
        (KernelRidge(), {}),
        (KNeighborsRegressor(), {}),
    ],
)
def test_shortcuts_do_not_change_the_null_scores(model, options):
    target = y if hasattr(model, "predict_proba") else X[:, 0] ** 2
    options = {"cv": 3, "n_permutations": 4, **options}
    fast, slow = (run(model, y=target, shortcuts=s, **options) for s in (True, False))
    assert_allclose(fast.null_scores, slow.null_scores, rtol=1e-6)
    assert np.ptp(fast.null_scores) > 0


def seen_by_fits(y, **options):
    """The rows, targets and weights of each fit."""
    seen = []

    class Spy(DummyClassifier):
        def fit(self, X, y, sample_weight=None):
            seen.append((X[:, 0], y, sample_weight))
            return super().fit(X, y)

    run(Spy(), np.arange(48)[:, None], y, n_permutations=4, **options)
    return seen


def test_labels_that_are_constant_within_groups_move_between_them():
    groups = np.repeat(np.arange(12), [2, 6] * 6)
    labels = np.arange(12)[groups] // 6
    seen = seen_by_fits(labels, groups=groups, cv=3)
    assert len(seen) == 15
    assert any((target != labels[rows]).any() for rows, target, _ in seen)
    for rows, target, _ in seen:
        assert (
            len({*zip(groups[rows], target, strict=True)}) == len({*groups[rows]}) == 8
        )
        assert np.isin(groups, groups[rows]).sum() == len(rows)
    result = run(
        LDA(), NOISE + 3 * labels[:, None], labels, groups=groups, n_permutations=99
    )
    assert result.pvalue < 0.05
    assert "between whole groups" in repr(result)


def test_labels_that_vary_within_groups_stay_in_them():
    for rows, target, _ in seen_by_fits(y, groups=PATIENTS, cv=2):
        assert_array_equal(*(np.bincount(PATIENTS[rows], t) for t in (target, y[rows])))


def test_strata_and_class_weights_follow_the_labels():
    rare = (np.arange(48) < 6).astype(int)
    for _, target, weights in seen_by_fits(rare, cv=3, sample_weight=1 + 6 * rare):
        assert target.sum() == 4
        assert_array_equal(weights, 1 + 6 * target)


def test_each_weight_stays_with_its_target_and_goes_to_a_row_of_similar_weight():
    weights = np.where(np.arange(48) % 4 < 2, 1, 10) + np.arange(48) / 1000
    target_of = dict(zip(weights, y, strict=True))
    seen = seen_by_fits(y, cv=2, sample_weight=weights)
    assert any((given != weights[rows]).any() for rows, _, given in seen)
    for rows, target, given in seen:
        assert_array_equal(target, [target_of[weight] for weight in given])
        assert np.mean(np.abs(given - weights[rows]) < 1) > 0.7


def test_labels_move_between_groups_of_similar_size():
    groups = np.repeat(np.arange(16), [1] * 8 + [5] * 8)
    labels = np.isin(groups, [0, 1, 8, 9, 10, 11, 12, 13]).astype(int)
    seen = seen_by_fits(labels, groups=groups, cv=2)
    for (_, first, _), (_, second, _) in zip(seen[::2], seen[1::2], strict=True):
        assert first.sum() + second.sum() == labels.sum()
    with pytest.raises(ValueError, match="from the groups' sizes alone"):
        run(NeverFitted(), X, groups >= 8, groups=groups)


def test_a_series_is_shifted_and_a_table_sorted_by_class_is_shuffled():
    # The row number, which is the only feature, is as autocorrelated as can be.
    blocks = np.repeat([0, 1, 0, 1, 1, 0], 8)
    shifts = {tuple(np.roll(blocks, shift)) for shift in range(48)}
    seen = seen_by_fits(blocks, cv=2)
    for first, second in zip(seen[::2], seen[1::2], strict=True):
        rows, target = np.r_[first[0], second[0]], np.r_[first[1], second[1]]
        assert tuple(target[np.argsort(rows)]) in shifts
    result = run(
        GaussianNB(), np.arange(48.0)[:, None], blocks, groups=np.arange(48) // 24
    )
    assert "19 cyclic shifts of the targets along each group" in repr(result)
    assert run(LDA(), *load_iris(return_X_y=True)).permuted == "between rows"
    by_target = np.sort(NOISE[:, 0])
    assert run(Ridge(), by_target[:, None], by_target).permuted == "between rows"


@pytest.mark.parametrize(
    ("scoring", "cv"),
    [
        ("ici", ms.ShuffleSplit(8, test_size=20, random_state=0)),
        ("ppv", ms.KFold(4)),
        ("brier", 3),
    ],
)
def test_the_estimate_is_the_usual_one(scoring, cv):
    words = np.array(["ill", "well"])[y]
    options = {"scoring": scoring, "cv": cv, "pos_label": "ill"}
    usual = ErrorEstimator(LDA(), interval=None, **options).fit(NOISE, words).result_
    assert run(LDA(), NOISE, words, **options).estimate == pytest.approx(usual.estimate)


def test_a_checkpoint_resumes_without_a_fit(tmp_path, monkeypatch):
    options = {"checkpoint": tmp_path, "n_permutations": 3, "random_state": None}
    first = run(DummyClassifier(strategy="stratified"), **options)
    monkeypatch.setattr(DummyClassifier, "fit", lambda *_: pytest.fail("fitted"))
    again = run(DummyClassifier(strategy="stratified"), **options)
    assert_array_equal(again.null_scores, first.null_scores)


def test_a_search_a_frame_and_a_kernel_are_refitted():
    options = {"cv": 2, "n_permutations": 3}
    linear = run(SVC(kernel="linear"), **options).null_scores
    assert_allclose(
        run(SVC(kernel="precomputed"), X @ X.T, **options).null_scores, linear
    )
    pandas = pytest.importorskip("pandas")
    search = ms.GridSearchCV(SVC(), {"kernel": ["linear"]}, cv=2)
    words = pandas.Series(np.array(["a", "b"])[y])
    assert_allclose(
        run(search, pandas.DataFrame(X), words, **options).null_scores, linear
    )


def test_stopping_early_keeps_the_verdict():
    options = {"n_permutations": 199, "stop_above": 0.05}
    whole, early = run(LDA(), NOISE, n_permutations=199), run(LDA(), NOISE, **options)
    count = len(early.null_scores)
    assert count < 100
    assert_allclose(early.null_scores, whole.null_scores[:count])
    assert early.pvalue == 11 / (count + 1)
    assert "Stopped after" in early.notes[0]
    assert run(LDA(), **options).pvalue == 1 / 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": ms.TimeSeriesSplit()}, "time-ordered.*naive forecast"),
        ({"cv": Bootstrap(5)}, "no row twice"),
        (
            {"groups": 2 * y + PATIENTS % 2, "cv": 2},
            "too few groups to permute.*only 6 ways",
        ),
        ({"scoring": ["error", "ber"]}, "one metric"),
        ({"n_permutations": 0}, "n_permutations"),
        ({"stop_above": 5}, "stop_above"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, message):
    with pytest.raises(ValueError, match=message):
        run(NeverFitted(), **options)


def test_the_plot_shows_every_permutation():
    pytest.importorskip("matplotlib")
    result = run(LDA())
    ax = result.plot().ax_
    assert sum(bar.get_height() for bar in ax.patches) == 19
    assert ax.lines[0].get_xdata()[0] == result.estimate
