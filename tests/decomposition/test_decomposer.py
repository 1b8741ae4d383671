import json
import pickle

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import clone, config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, RepeatedKFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from sklearn_evalkit import (
    BiasVarianceDecomposer,
    Bootstrap,
    Bootstrap632,
    DisjointPairsCV,
    FiveByTwoCV,
    KohaviWolpertCV,
    stats,
)
from sklearn_evalkit.exceptions import ReliabilityWarning

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 3))
target = X[:, 0] + rng.normal(size=60)
labels = (target > 0).astype(int)
SMALL = DisjointPairsCV(2, n_repeats=2, random_state=0)
TEST_SET = {"X_test": X[40:], "y_test": labels[40:]}


def fit(
    estimator, X=X, y=labels, *, cv=SMALL, method="auto", options=None, **arguments
):
    decomposer = BiasVarianceDecomposer(
        estimator, method=method, cv=cv, random_state=0, **(options or {})
    )
    return decomposer.fit(X, y, **arguments)


def terms(*args, **kwargs):
    return pytest.approx(fit(*args, **kwargs).result_.terms)


class LeastSquares:
    """A quick estimator, which declares nothing and inherits nothing."""

    def get_params(self, deep=True):
        return {}

    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(X, y, rcond=None)[0]
        return self

    def predict(self, X):
        return X @ self.coef_


class Threshold(LeastSquares):
    def predict(self, X):
        return (super().predict(X) > 0).astype(int)


class FailsOn(RegressorMixin, BaseEstimator):
    """Predicts the mean, but cannot be fitted on a set that starts with `value`."""

    def __init__(self, value=None):
        self.value = value

    def fit(self, X, y):
        if self.value is None or y[0] == self.value:
            raise RuntimeError("bad rows")
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


class NeverFitted(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        raise AssertionError("bad input must be refused before any fit")


def test_least_squares_has_its_theoretical_variance():
    """With Gaussian features it is sigma^2 p / (m - p - 1), and there is no bias."""
    rng, n_rows, n_features = np.random.default_rng(0), 200, 8
    found = []
    for seed in range(20):
        X = rng.normal(size=(n_rows, n_features))
        truth = X.sum(axis=1)
        decomposer = BiasVarianceDecomposer(
            LeastSquares(), method="squared_error", random_state=seed
        )
        result = decomposer.fit(X, rng.normal(truth), truth=truth).result_
        found.append(
            [result.noise, result.terms["bias_against_truth"], result.variance]
        )
    assert result.train_size == 80
    assert_array_equal(result.rows, np.arange(n_rows))
    noise, bias, variance = np.mean(found, axis=0)
    assert variance == pytest.approx(n_features / (80 - n_features - 1), rel=0.06)
    assert noise == pytest.approx(1, rel=0.06)
    assert bias == pytest.approx(0, abs=0.015)


def test_pairs_see_the_variance_that_overlap_halves():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2)), rng.permutation(300) % 2
    model = KNeighborsClassifier(1)
    paired = fit(model, X, y, cv=None).result_
    assert paired.variance == pytest.approx(0.25, abs=0.02)  # two fair coins
    assert (paired.method, paired.overlap, paired.notes) == ("kohavi_wolpert", 0, ())
    pooled = fit(model, X, y, cv=KohaviWolpertCV(20)).result_
    assert pooled.variance == pytest.approx(0.25 * 2 / 3, abs=0.03)
    assert pooled.overlap == pytest.approx(0.5, abs=0.01)
    assert "50% overlap" in repr(pooled)


@pytest.mark.parametrize(
    "method",
    [
        "kohavi_wolpert",
        "domingos",
        "james",
        "kong_dietterich",
        "breiman",
        "log_loss",
        "friedman",
    ],
)
def test_any_definition_matches_a_plain_loop(method):
    cv = list(KohaviWolpertCV(5, stratify=True, random_state=0).split(X, labels))
    test = cv[0][1]
    proba = [GaussianNB().fit(X[a], labels[a]).predict_proba(X[b]) for a, b in cv]
    expected = stats.decompose(labels[test], proba, method=method)
    decomposer = fit(GaussianNB(), cv=cv)
    for result in (
        decomposer.decompose(method),
        fit(GaussianNB(), cv=cv, method=method, options={"store_proba": False}).result_,
    ):
        assert result.terms == pytest.approx(expected.terms)
        assert result.standard_errors == pytest.approx(expected.standard_errors)
        assert_array_equal(result.rows, test)
    assert decomposer.result_.method == "kohavi_wolpert"


def test_default_plan_matches_a_plain_loop_with_weights_and_several_outputs():
    y, weights = np.c_[target, X[:, 1]], np.linspace(0.1, 2, 60)
    splits = list(SMALL.split(X))
    fits = [Ridge().fit(X[a], y[a], weights[a]).predict(X[b]) for a, b in splits]
    variance = np.zeros(60)
    for i in range(0, 8, 2):
        variance[splits[i][1]] += ((fits[i] - fits[i + 1]) ** 2).mean(axis=1) / 4
    decomposer = fit(Ridge(), y=y, sample_weight=weights)
    assert_allclose(decomposer.result_.row_terms["variance"], variance)
    expected = np.average(variance, weights=weights)
    assert decomposer.result_.variance == pytest.approx(expected)


def test_routed_weights_can_skip_the_fit():
    weights = np.linspace(0.1, 2, 60)
    plain = fit(KNeighborsClassifier()).result_.row_terms["loss"]
    with config_context(enable_metadata_routing=True):
        result = fit(KNeighborsClassifier(), sample_weight=weights).result_
    assert result.loss == pytest.approx(np.average(plain, weights=weights))


@pytest.mark.parametrize(
    "cv", [Bootstrap(4, random_state=0), Bootstrap632(4, random_state=0)]
)
def test_fixed_test_set_matches_a_plain_loop(cv):
    weights, y = np.linspace(0.1, 2, 40), labels[:40]
    predictions = [
        GaussianNB().fit(X[rows], y[rows], weights[rows]).predict(X[40:])
        for rows, _ in list(cv.split(X[:40], y))[:4]
    ]
    truth = np.linspace(0, 1, 20)
    expected = stats.decompose(labels[40:], predictions, method="james", truth=truth)
    result = fit(
        GaussianNB(),
        X[:40],
        y,
        cv=cv,
        method="james",
        sample_weight=weights,
        truth=truth,
        **TEST_SET,
    ).result_
    assert result.terms == pytest.approx(expected.terms)
    assert_array_equal(result.rows, np.arange(20))
    assert "duplicates_in_training_sets" in [note.code for note in result.notes]


@pytest.mark.parametrize("cv", [None, FiveByTwoCV()])
def test_fixed_test_set_is_predicted_by_disjoint_halves(cv):
    groups = np.arange(40) // 4
    decomposer = fit(
        GaussianNB(), X[:40], labels[:40], cv=cv, groups=groups, **TEST_SET
    )
    assert (decomposer.result_.train_size, decomposer.result_.overlap) == (20, 0)
    for train, _ in decomposer.record_.plan:
        assert len(set(groups[train])) == 5


def test_copies_of_a_group_neither_leak_nor_add_precision():
    rows = np.repeat(np.arange(60), 3)
    model, y = DummyRegressor(), target
    copied = fit(model, np.arange(180)[:, None], y[rows], groups=rows).result_
    plain = fit(model, X, y).result_
    assert copied.terms == pytest.approx(plain.terms)
    assert copied.standard_errors == pytest.approx(plain.standard_errors)


@pytest.mark.parametrize(("method", "noise"), [("auto", 0.16), ("james", 0.2)])
def test_noise_from_identical_rows(method, noise):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(4000, 1))
    y = X[:, 0] ^ (rng.random(4000) < 0.2)
    result = fit(DecisionTreeClassifier(), X, y, method=method).result_
    assert result.noise_source == "duplicates"
    assert result.noise == pytest.approx(noise, abs=0.015)
    assert result.loss == pytest.approx(result.noise + result.bias + result.variance)


def test_identical_rows_with_different_fits_are_not_pooled():
    cv = [([2], [0]), ([3], [0]), ([4], [1]), ([5], [1])]
    result = fit(DummyRegressor(), np.zeros((6, 1)), target[:6], cv=cv).result_
    assert (result.noise, result.noise_source) == (0, None)


def test_rows_that_are_always_wrong_stand_out():
    y = (X[:, 0] > 0).astype(int)
    y[X[:, 0].argmax()] = 0
    model = KNeighborsClassifier()
    result = fit(model, X[:, :1], y, cv=None).result_
    assert X[:, 0].argmax() in result.rows[result.row_terms["bias"] == 1]


@pytest.mark.parametrize("names", [[-1, 1], ["0", "1"], ["no", "yes"], [False, True]])
def test_any_labels(names):
    y = np.array(names)[labels]
    assert fit(GaussianNB(), y=list(y)).result_.terms == terms(GaussianNB())
    result = fit(
        GaussianNB(), X[:40], y[:40], X_test=X[40:], y_test=y[40:].astype(object)
    )
    assert result.result_.terms == terms(GaussianNB(), X[:40], labels[:40], **TEST_SET)


def as_pandas(values):
    pandas = pytest.importorskip("pandas")
    index = np.arange(len(values))[::-1]
    return pandas.DataFrame(values, columns=list("abc"), index=index)


def as_polars(values):
    return pytest.importorskip("polars").DataFrame(values, schema=list("abc"))


@pytest.mark.parametrize(
    "convert",
    [as_pandas, as_polars, sparse.csr_matrix, sparse.coo_array, np.ndarray.tolist],
)
def test_any_container(convert):
    counts, model = np.round(np.abs(X)), MultinomialNB()  # with identical rows
    assert fit(model, convert(counts)).result_.terms == terms(model, counts)
    split = {"y": labels[:40], "y_test": labels[40:]}
    result = fit(
        model, convert(counts[:40]), X_test=convert(counts[40:]), **split
    ).result_
    assert result.terms == terms(model, counts[:40], X_test=counts[40:], **split)
    assert result.noise > 0


def test_frames_keep_their_names_and_categories():
    frame = as_pandas(X).assign(c=["u"] * 40 + ["v"] * 20)
    train, test = (part.astype({"c": "category"}) for part in (frame[:40], frame[40:]))
    model = make_pipeline(make_column_transformer(("passthrough", ["a"])), GaussianNB())
    decomposer = fit(model, train, labels[:40], X_test=test, y_test=labels[40:])
    assert decomposer.record_.data.X["c"].dtype == "category"
    assert_array_equal(decomposer.feature_names_in_, list("abc"))
    with pytest.raises(ValueError, match="same columns in the same order"):
        fit(model, train, labels[:40], X_test=test[list("cba")], y_test=labels[40:])


def test_texts():
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    texts, y = ["good film", "bad film"] * 10, [1, 0] * 10
    result = fit(model, texts, y, X_test=["good", "good"], y_test=[1, 0]).result_
    assert (result.loss, result.noise) == (0.5, 0.25)


def test_precomputed_kernel():
    kernel, model = X @ X.T, KernelRidge(kernel="precomputed")
    assert fit(model, kernel, target).result_.terms == terms(KernelRidge(), X, target)
    split = {"y": target[:40], "y_test": target[40:]}
    result = fit(model, kernel[:40, :40], X_test=kernel[40:, :40], **split).result_
    assert result.terms == terms(KernelRidge(), X[:40], X_test=X[40:], **split)


def test_method_says_what_an_undeclared_estimator_is():
    assert fit(Threshold(), method="domingos").result_.metric == "0-1 error"
    with pytest.raises(ValueError, match="does not declare itself"):
        fit(Threshold())


def test_a_rare_class_keeps_the_probability_columns_aligned():
    y = labels + 1
    y[:2] = 0
    with pytest.warns(ReliabilityWarning, match="probability of zero"):
        result = fit(DummyClassifier(), y=y, method="log_loss").result_
    expected = np.zeros(60)
    for train, test in SMALL.split(X, y):
        shares = np.bincount(y[train], minlength=3) / len(train)
        expected[test] -= np.log(np.maximum(shares, np.finfo(float).eps))[y[test]] / 4
    assert_allclose(result.row_terms["loss"], expected)


def test_friedman_falls_back_on_votes():
    assert (
        "predicted votes" in fit(RidgeClassifier(), method="friedman").result_.notes[0]
    )


def test_probabilities_that_were_not_stored_are_asked_for():
    decomposer = fit(GaussianNB(), options={"store_proba": False})
    with pytest.raises(ValueError, match="store_proba=True"):
        decomposer.decompose("log_loss")
    with pytest.raises(NotFittedError):
        clone(decomposer).decompose("james")


def test_heavy_overlap_is_warned_of():
    with pytest.warns(ReliabilityWarning, match="most of the variance is hidden"):
        result = fit(GaussianNB(), cv=RepeatedKFold(n_repeats=5)).result_
    assert result.overlap == pytest.approx(0.8, abs=0.05)


def test_a_failed_fit_takes_its_partner_along():
    pairs = [([0, 1], [8, 9]), ([2, 3], [8, 9]), ([4, 5], [9, 10]), ([6, 7], [9, 10])]
    model, options = FailsOn(target[4]), {"error_score": np.nan}
    with (
        pytest.warns(FitFailedWarning, match="1 of 4 fits failed"),
        pytest.warns(ReliabilityWarning, match="only the other rows"),
    ):
        result = fit(model, y=target, cv=pairs, options=options).result_
    assert result.terms == terms(model, y=target, cv=pairs[:2])
    assert result.n_fits == 2
    assert "bad rows" in " ".join(result.notes)
    assert "other fit of its pair" in " ".join(result.notes)
    with pytest.raises(RuntimeError, match="FailsOn on split 2"):
        fit(model, y=target, cv=pairs)
    with (
        pytest.warns(FitFailedWarning),
        pytest.raises(ValueError, match="No row is left"),
    ):
        fit(model, y=target, cv=pairs[2:], options=options)


def test_a_failed_fit_drops_the_rows_left_with_one_prediction():
    cv = [([0, 1], [8, 9]), ([2, 3], [9]), ([4, 5], [8, 9])]
    with pytest.warns(FitFailedWarning), pytest.warns(ReliabilityWarning):
        result = fit(
            FailsOn(target[4]), y=target, cv=cv, options={"error_score": np.nan}
        )
    assert_array_equal(result.result_.rows, [9])
    means = [target[:2].mean(), target[2:4].mean()]
    assert result.result_.variance == pytest.approx(np.var(means))


def test_same_numbers_for_any_n_jobs_and_the_estimator_is_untouched():
    model = DecisionTreeClassifier(max_features=1)
    cv = DisjointPairsCV(2, n_repeats=2)
    with parallel_config(backend="threading"):
        parallel = fit(model, cv=cv, options={"n_jobs": 2}).result_
    assert parallel.terms == fit(model, cv=cv).result_.terms
    assert vars(model) == vars(clone(model))
    assert cv.random_state is None


def test_scikit_learn_checks():
    decomposer = BiasVarianceDecomposer(Ridge(), cv=DisjointPairsCV(2, n_repeats=1))
    reason = "the check sets a plain k-fold cv, which tests each row only once"
    exempt = {
        f"check_sample_weight_equivalence_on_{kind}_data": reason
        for kind in ("dense", "sparse")
    }
    checks = check_estimator(decomposer, expected_failed_checks=exempt, on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 40


def test_a_fitted_decomposer_travels():
    decomposer = fit(GaussianNB())
    copy = pickle.loads(pickle.dumps(decomposer))
    assert copy.decompose("james").terms == decomposer.decompose("james").terms
    assert json.loads(json.dumps(copy.result_.to_dict()))["train_size"] == 15
    assert "training sets of 15 rows" in " ".join(repr(copy.result_).split())


def test_plot():
    pytest.importorskip("matplotlib")
    result = fit(GaussianNB()).result_
    widths = [bar.get_width() for bar in result.plot().bars_]
    assert widths == [result.loss, result.bias, result.variance]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "kohavi"}, "Unknown method"),
        ({"method": "squared_error"}, "defined for regressors"),
        (
            {"method": "domingos", "estimator": LinearRegression()},
            "defined for classifiers",
        ),
        ({"method": "log_loss", "estimator": RidgeClassifier()}, "no predict_proba"),
        ({"method": "friedman", "y": np.arange(60) % 3}, "two classes"),
        ({"method": "friedman", "X_test": X[:1], "y_test": [2]}, "two classes"),
        ({"method": "james", "options": {"correction": True}}, "no finite-sample"),
        ({"options": {"store_proba": "yes"}}, "Unknown store_proba"),
        ({"y": np.c_[labels, labels]}, "each column by itself"),
        ({"y": np.zeros(60)}, "only one class"),
        ({"y": labels[1:]}, "inconsistent numbers"),
        ({"cv": KFold()}, "tested 60 rows only once"),
        ({"cv": Bootstrap632()}, "tests on rows that it trains on"),
        ({"cv": None, "groups": np.arange(60) % 4}, "at least 5 groups"),
        ({"cv": [([0, 1], [2])], **TEST_SET}, "one training set"),
        ({"truth": np.zeros(5)}, r"shape \(60, 2\)"),
        ({"X_test": X}, "Pass both"),
        ({"X_test": X[:0], "y_test": labels[:0]}, "no rows"),
        ({"X_test": X[:, :2], "y_test": labels}, "same columns"),
        ({"X_test": X, "y_test": np.c_[labels, labels]}, "number of outputs"),
        ({"X_test": X[:2], "y_test": [1, None]}, "y_test has missing values"),
        ({"X_test": X, "y_test": labels.astype(str)}, "same labels in both"),
    ],
)
def test_bad_input_is_refused_before_any_fit(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"estimator": NeverFitted(), **arguments})


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_of_true_probabilities_is_read_by_its_names(library):
    frame = pytest.importorskip(library).DataFrame
    rng = np.random.default_rng(0)
    risk = rng.random(60)
    labels = np.where(rng.random(60) < risk, "ill", "well")
    named = frame({"well": 1 - risk, "ill": risk})
    decomposer = BiasVarianceDecomposer(GaussianNB(), method="james", random_state=0)
    votes = rng.choice(["ill", "well"], (5, 60))
    for terms in (
        lambda truth: decomposer.fit(risk[:, None], labels, truth=truth).result_.terms,
        lambda truth: stats.decompose(labels, votes, method="james", truth=truth).terms,
    ):
        assert terms(named) == pytest.approx(terms(1 - risk))


def test_a_missing_label_or_group_is_refused():
    labels, gap = ["a", "b"] * 10, ["a", np.nan] * 10
    features = np.arange(20.0)[:, None]
    with pytest.raises(ValueError, match="y_test contains NaN"):
        BiasVarianceDecomposer(GaussianNB()).fit(
            features, labels, X_test=features, y_test=gap
        )
    with pytest.raises(ValueError, match="predictions contains NaN"):
        stats.decompose(labels, [labels, gap], method="james")
    with pytest.raises(ValueError, match="groups contains NaN"):
        stats.decompose(labels, [labels] * 2, method="james", groups=[1, np.nan] * 10)


@pytest.mark.parametrize("fixed_test_set", [False, True])
def test_the_default_includes_the_variance_from_class_proportions(fixed_test_set):
    # The majority of an odd number of fair coins is a fair coin: variance 1/4.
    def variance(seed, cv=None):
        y = np.random.default_rng(seed).integers(2, size=38)
        extra = TEST_SET if fixed_test_set else {}
        result = fit(DummyClassifier(), X[:38], y, cv=cv, **extra).result_
        return result.variance, [note.code for note in result.notes]

    found, notes = zip(*map(variance, range(12)), strict=True)
    assert np.mean(found) == pytest.approx(0.25, abs=0.08)
    assert not any(notes)
    stratified = DisjointPairsCV(n_repeats=1, stratify=True)
    assert variance(0, stratified)[1] == ["stratified_training_sets"]


def test_pos_label_names_the_class_of_the_true_probabilities():
    truth = 1 / (1 + np.exp(-X[:, 0]))
    first = fit(GaussianNB(), truth=1 - truth, options={"pos_label": 0}).result_
    assert first.terms == terms(GaussianNB(), truth=truth)
    assert first.terms != terms(GaussianNB(), truth=1 - truth)
    with pytest.raises(ValueError, match="pos_label"):
        fit(GaussianNB(), options={"pos_label": "ill"})


@pytest.mark.parametrize("extra", [{}, TEST_SET])
def test_a_checkpoint_resumes_without_fitting(tmp_path, monkeypatch, extra):
    tree, options = DecisionTreeClassifier(), {"checkpoint": tmp_path}
    first = terms(tree, options=options, **extra)
    monkeypatch.setattr(DecisionTreeClassifier, "_fit", None)
    assert fit(tree, options=options, **extra).result_.terms == first


def test_dates_are_split_at_random_only_on_request():
    dates = np.datetime64("2020-01-01") + np.arange(60) // 2
    with pytest.raises(ValueError, match=r"dates.*cv=DisjointPairsCV"):
        fit(GaussianNB(), cv=None, groups=dates)
    assert fit(GaussianNB(), groups=dates).result_.n_fits == 8


def test_a_fit_that_needs_more_of_a_rare_class_is_told_to_stratify():
    model, rare = CalibratedClassifierCV(GaussianNB(), cv=2), np.arange(60) < 5
    with pytest.raises(ValueError, match=r"DisjointPairsCV\(stratify=True\)"):
        fit(model, y=rare, cv=None)
    stratified = DisjointPairsCV(n_repeats=1, stratify=True)
    assert fit(model, y=rare, cv=stratified).result_.n_fits == 10


def test_repeated_folds_are_said_to_be_stratified():
    rows = np.arange(40)
    decomposer = BiasVarianceDecomposer(DummyClassifier(), cv="2x2", random_state=0)
    notes = decomposer.fit(rows[:, None], rows % 2).result_.notes
    assert "stratified_training_sets" in [note.code for note in notes]
