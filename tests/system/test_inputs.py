"""Every evaluator and splitter, on every form of input, against the plain array."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_array

import sklearn_evalkit as ek
from sklearn_evalkit._fit._fingerprint import fingerprint
from tests.samples import Minimal
from tests.system.evaluators import EVALUATORS, SPLITTERS, run

# These small data sets earn cautions that other tests are about.
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn_evalkit.exceptions.ReliabilityWarning"
)
every_evaluator = pytest.mark.parametrize("evaluator", EVALUATORS)

rng = np.random.default_rng(0)
y = rng.permutation(np.arange(60) % 2)
X = rng.poisson(4 + 2 * y[:, None] * [1, 0, -1, 0.5]).astype(float)
WEIGHTS = rng.uniform(0.2, 3, 60)
WORDS = ["aa", "bb", "cc", "dd"]
MODELS = (MultinomialNB(), MultinomialNB(alpha=300))


def frame(library="pandas"):
    return pytest.importorskip(library).DataFrame(dict(zip(WORDS, X.T, strict=True)))


def odd_index():
    features, index = frame(), np.arange(60)[::-1] // 2 + 100
    features.index = index
    return features, pytest.importorskip("pandas").Series(y, index=index)


def by_name():
    features = frame().assign(note="text")[["note", *WORDS[::-1]]]
    return features, y, make_column_transformer(("passthrough", WORDS))


def texts():
    rows = [" ".join(np.repeat(WORDS, row.astype(int))) for row in X]
    return rows, y, CountVectorizer()


def series(values, dtype):
    return pytest.importorskip("pandas").Series(values, dtype=dtype)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


# Each gives X, y and any steps that turn that X back into the plain one.
FORMS = {
    "pandas with a repeating index": odd_index,
    "columns picked by name": by_name,
    "polars": lambda: (frame("polars"), pytest.importorskip("polars").Series(y)),
    "csr": lambda: (sparse.csr_matrix(X), y),
    "coo": lambda: (sparse.coo_array(X), y),
    "lists": lambda: (X.tolist(), y.tolist()),
    "texts": texts,
    "nan": lambda: (
        np.where(X == 3, np.nan, X),
        y,
        SimpleImputer(strategy="constant", fill_value=3),
    ),
    "read-only": lambda: (read_only(X), read_only(y)),
    "digits as text": lambda: (X, y.astype(str)),
    "minus one and one": lambda: (X, 2 * y - 1),
    "words": lambda: (X, np.array(["no", "yes"], dtype=object)[y]),
    "bool": lambda: (X, y == 1),
    "float labels": lambda: (X, y * 1.0),
    "categorical": lambda: (X, series(np.array(["no", "yes"])[y], "category")),
    "nullable integers": lambda: (X, series(y, "Int64")),
}


@functools.cache
def plain(evaluator):
    return run(evaluator, *MODELS, X, y)


def test_every_evaluator_and_splitter_is_found():
    assert {ek.ErrorEstimator, ek.Benchmark, ek.ModelComparison} < set(EVALUATORS)
    assert {ek.Bootstrap, ek.Jackknife, ek.DisjointPairsCV} < set(SPLITTERS)


@every_evaluator
@pytest.mark.parametrize("form", FORMS)
def test_evaluators_give_the_plain_arrays_numbers(evaluator, form):
    features, target, *steps = FORMS[form]()
    models = [make_pipeline(*steps, model) if steps else model for model in MODELS]
    before = fingerprint(features, target, models)
    assert_allclose(run(evaluator, *models, features, target), plain(evaluator))
    assert fingerprint(features, target, models) == before


@pytest.mark.parametrize("splitter", SPLITTERS)
@pytest.mark.parametrize("form", FORMS)
def test_splitters_give_the_plain_arrays_splits(splitter, form):
    cv = (
        splitter()
        if splitter in (ek.Jackknife, ek.ForwardCV)
        else splitter(random_state=0)
    )
    features, target, *_ = FORMS[form]()
    groups = np.arange(60) // 2
    found = next(iter(cv.split(features, target, [f"{g:02}" for g in groups])))
    for rows, expected in zip(found, next(iter(cv.split(X, y, groups))), strict=True):
        assert_array_equal(rows, expected)


@every_evaluator
def test_a_precomputed_kernel_is_sliced_on_both_axes(evaluator):
    def on(kernel, features):
        models = [SVC(kernel=kernel, C=C) for C in (1, 0.003)]
        return run(evaluator, *models, features, y)

    jittered = X + np.random.default_rng(1).normal(size=X.shape)
    assert_allclose(on("precomputed", jittered @ jittered.T), on("linear", jittered))


@pytest.mark.parametrize("method", ["resubstitution", "optimism", "jackknife"])
@pytest.mark.parametrize("form", ["array", "frame", "csr", "kernel"])
def test_a_model_that_works_in_place_leaves_the_callers_data_alone(method, form):
    class Overwrites(DummyRegressor):
        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.pairwise = form == "kernel"
            return tags

        def fit(self, X, y):
            check_array(y, ensure_2d=False, force_writeable=True)[:] = 0
            self.predict(X)
            return self

        def predict(self, X):
            values = check_array(X, accept_sparse=True, force_writeable=True)
            (values.data if form == "csr" else values)[:] = 0
            return np.zeros(X.shape[0])

    features, target = X[:10].copy(), X[:10, 0].copy()
    if form == "csr":
        features = sparse.csr_matrix(features)
    elif form != "array":
        table = features @ features.T if form == "kernel" else features
        features = pytest.importorskip("pandas").DataFrame(table)
        target = series(target, float)
    before = fingerprint(features, target)
    cv = ek.Bootstrap(3) if method == "optimism" else None
    ek.ErrorEstimator(Overwrites(), method=method, cv=cv).fit(features, target)
    assert fingerprint(features, target) == before


@every_evaluator
def test_a_random_state_instance_is_reproducible(evaluator):
    first, second = (
        run(evaluator, *MODELS, X, y, {"random_state": np.random.RandomState(3)})
        for _ in range(2)
    )
    assert_array_equal(first, second)


@every_evaluator
@pytest.mark.parametrize("n_rare", [2, 3])
def test_a_rare_class_works_with_the_default_plan(evaluator, n_rare):
    if evaluator is ek.NestedCV:
        models = [DecisionTreeClassifier(max_depth=depth) for depth in (1, 2)]
    else:
        models = MODELS
    labels = np.where(np.arange(60) < n_rare, 2, y)
    assert np.isfinite(run(evaluator, *models, X, labels, {"cv": None})).all()


@every_evaluator
def test_two_equal_outputs_give_the_numbers_of_one(evaluator):
    models, options = (Ridge(), Ridge(300)), {"scoring": "mse"}
    target = X[:, 0] + y
    one = run(evaluator, *models, X[:, 1:], target, options)
    two = run(evaluator, *models, X[:, 1:], np.column_stack([target] * 2), options)
    # A decomposition may sum over the outputs where the metric averages.
    assert two[0] == pytest.approx(one[0])


@every_evaluator
def test_multilabel_targets_work_or_are_refused(evaluator):
    models = [DecisionTreeClassifier(max_depth=depth) for depth in (1, 3)]
    labels = np.column_stack([y, X[:, 1] > 4])
    if evaluator is ek.BiasVarianceDecomposer:
        with pytest.raises(ValueError, match=r"one label per row|multilabel"):
            run(evaluator, *models, X, labels)
    else:
        expected = run(evaluator, *models, X, labels)
        assert_allclose(run(evaluator, *models, X, labels.tolist()), expected)


class KnowsItsGroups(MultinomialNB):
    """Refuses to predict new rows of a group, the last feature, that it has seen."""

    def fit(self, X, y):
        self.groups_, self.rows_ = set(X[:, -1]), set(map(tuple, X))
        return super().fit(X[:, :-1], y)

    def predict(self, X):
        assert not self.groups_ & {row[-1] for row in set(map(tuple, X)) - self.rows_}
        return super().predict(X[:, :-1])

    def predict_proba(self, X):
        return super().predict_proba(X[:, :-1])


@every_evaluator
def test_groups_stay_whole(evaluator):
    groups = np.arange(60) % 20
    arguments = (evaluator, KnowsItsGroups(), None, np.column_stack([X, groups]), y)
    assert np.isfinite(run(*arguments, groups=groups.astype(str))).all()
    with pytest.raises(AssertionError):
        run(*arguments)


@pytest.mark.filterwarnings("ignore:The scoring .* does not support sample_weight")
@every_evaluator
def test_sample_weight_and_fit_parameters(evaluator):
    def on(wrap, **metadata):
        return run(evaluator, *map(wrap, MODELS), X, y, **metadata)

    def in_pipeline(model):
        return Pipeline([("last", model)])

    def requesting(model):
        model = MultinomialNB(alpha=model.alpha).set_fit_request(sample_weight=True)
        return model.set_score_request(sample_weight=True)

    weighted = on(lambda model: model, sample_weight=WEIGHTS)
    assert not np.array_equal(weighted, plain(evaluator))
    with config_context(enable_metadata_routing=True):
        assert on(requesting, sample_weight=WEIGHTS)[0] == pytest.approx(weighted[0])
    assert on(in_pipeline, sample_weight=list(WEIGHTS))[0] == pytest.approx(weighted[0])
    fit_alone = on(in_pipeline, last__sample_weight=np.where(y, 1e-9, 1.0))
    assert not np.array_equal(fit_alone, plain(evaluator))
    assert_allclose(on(in_pipeline, last__sample_weight=np.ones(60)), plain(evaluator))


@pytest.mark.parametrize("evaluator", [e for e in EVALUATORS if e is not ek.NestedCV])
def test_an_estimator_that_owes_nothing_to_scikit_learn(evaluator):
    options = {"scoring": "accuracy", "store_proba": False}
    found = run(evaluator, Minimal(), Minimal(), X, y, options)
    assert_allclose(found, run(evaluator, NearestCentroid(), None, X, y, options))


def imbalanced_learn():
    pipeline = pytest.importorskip("imblearn.pipeline")
    sampler = pytest.importorskip("imblearn.over_sampling").SMOTE(k_neighbors=1)
    return pipeline.make_pipeline(sampler, MultinomialNB())


def lightgbm():
    options = {"n_estimators": 3, "min_child_samples": 2, "verbose": -1, "n_jobs": 1}
    return pytest.importorskip("lightgbm").LGBMClassifier(**options)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@every_evaluator
@pytest.mark.parametrize("make", [imbalanced_learn, lightgbm])
def test_third_party_estimators(evaluator, make):
    expected = run(evaluator, make(), MODELS[0], X, y)
    assert_allclose(run(evaluator, make(), MODELS[0], frame(), y.astype(str)), expected)
