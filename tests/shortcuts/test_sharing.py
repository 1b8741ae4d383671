"""Pipelines that share their first steps give what each would give alone."""

import tracemalloc
from typing import ClassVar

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeClassifier

from sklearn_evalkit._fit.shortcuts import Tokens, identity

from .refit import same_as_refitting, together

rng = np.random.default_rng(0)
y = np.arange(45) % 3
X = rng.normal(size=(45, 4)) + y[:, None]
WORDS = np.array([a + b for a in "kaDé" for b in ("ta", "mi", "sun", "lo", "x", "ren")])


class Counted(TransformerMixin, BaseEstimator):
    fits: ClassVar[list] = []

    def __init__(self, name=""):
        self.name = name

    def fit(self, X, y=None, shift=0):
        self.fits.append(self.name)
        self.shift_ = shift
        return self

    def transform(self, X):
        return X * (1 + self.shift_)


def double_in_place(X):
    X *= 2
    return X


def test_equal_steps_are_fitted_once_a_split():
    a, b, c = map(Counted, "abc")
    models = [
        make_pipeline(a, b, GaussianNB()),
        make_pipeline(a, "passthrough", b, ExtraTreeClassifier()),
        make_pipeline(a, c, b, GaussianNB()),
        make_pipeline(a, GaussianNB()),
        make_pipeline(b, GaussianNB()),
    ]
    Counted.fits.clear()
    records = together(models, X, y)
    assert sorted(Counted.fits) == sorted("abcbb" * 3)
    assert [record.path for record in records] == ["shared steps"] * 4 + ["refit"]
    assert all((record.fit_times > 0).all() for record in records)


@pytest.mark.parametrize("all_rows", [False, True])
@pytest.mark.parametrize("scoring", ["accuracy", lambda m, X, y: m.score(X, y)])
def test_random_steps_and_steps_that_work_in_place(all_rows, scoring):
    first = GaussianRandomProjection(3)
    models = [
        make_pipeline(first, FunctionTransformer(double_in_place), RidgeClassifier()),
        make_pipeline(first, RidgeClassifier(copy_X=False)),
        make_pipeline(first, StandardScaler(copy=False), ExtraTreeClassifier()),
        make_pipeline(first, RidgeClassifier()),
    ]
    options = {"all_rows": all_rows, "scoring": scoring}
    assert same_as_refitting(models, X, y, **options)[0].path == "shared steps"


def test_a_step_with_its_own_folds_is_seeded_alike_whatever_follows():
    lasts = GaussianNB(), ExtraTreeClassifier()
    models = [make_pipeline(TargetEncoder(cv=2), last) for last in lasts]
    assert same_as_refitting(models, X.round(), y)[1].path == "shared steps"


def test_weights_reach_the_last_step_and_parameters_of_others_prevent_sharing():
    models = [make_pipeline(Counted(), RidgeClassifier(alpha)) for alpha in (1, 9, 99)]
    weighted = same_as_refitting(models, X, y, sample_weight=1.0 + y)
    assert (weighted[0].path, weighted[0].n_fits) == ("shared steps", 3)
    assert (
        same_as_refitting(models, X, y, params={"counted__shift": 2})[0].path == "refit"
    )


def test_a_sampler_changes_only_the_training_rows():
    pipeline = pytest.importorskip("imblearn.pipeline")
    sampler = pytest.importorskip("imblearn.over_sampling").RandomOverSampler()
    models = [pipeline.make_pipeline(sampler, RidgeClassifier(a)) for a in (1, 9, 99)]
    records = same_as_refitting(models, X, np.array(["no", "no", "yes"])[y])
    assert records[1].path == "shared steps and least squares"


def test_a_failure_belongs_to_the_models_that_have_the_step():
    steps = [PCA(9), GaussianNB()], [PCA(9), RidgeClassifier()], [GaussianNB()]
    models = [make_pipeline(Counted(), *each) for each in steps]
    with pytest.warns(FitFailedWarning, match="6 of 9 fits failed"):
        records = together(models, X, y, error_score=np.nan)
    assert [len(record.errors) for record in records] == [3, 3, 0]
    with pytest.raises(ValueError, match="Raised by model 0 on split 0"):
        together(models, X, y)


def test_a_pipeline_that_scikit_learn_refuses_is_still_refused():
    model = Pipeline([("same", Counted()), ("same", GaussianNB())])
    with pytest.raises(ValueError, match="not unique"):
        together([model, model], X, y)


def test_steps_are_equal_only_if_their_functions_and_settings_are():
    first, second = (FunctionTransformer(lambda X, k=k: X * k) for k in (1, 2))
    assert identity(first) == identity(FunctionTransformer(first.func))
    assert identity(first) != identity(second)
    assert identity(PCA(1)) != identity(PCA(1.0))
    assert identity(PCA()) != identity(PCA().set_output(transform="pandas"))


def test_workers_give_the_same_numbers():
    models = [make_pipeline(PCA(2), RidgeClassifier(alpha)) for alpha in (1, 9, 99)]
    with joblib.parallel_config(backend="threading"):
        spread = together(models, X, y, n_jobs=2)
    for one, other in zip(together(models, X, y), spread, strict=True):
        for name, values in one.responses.items():
            np.testing.assert_array_equal(other.responses[name], values)


def test_only_one_split_is_held_transformed():
    widen = FunctionTransformer(lambda X: np.tile(X, 1000))
    narrow = [FunctionTransformer(lambda X, k=k: X[:, :k].copy()) for k in (1, 2)]
    tracemalloc.start()
    together([make_pipeline(widen, step, GaussianNB()) for step in narrow], X, y, cv=15)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * 1000 * X.nbytes


def make_documents(rng):
    shares = 1 / np.arange(1, 25) ** 1.5
    draw = lambda: rng.choice(WORDS, rng.integers(9), p=shares / shares.sum())  # noqa: E731
    return [" ".join(draw()) for _ in y]


@settings(max_examples=20)
@given(
    kind=st.sampled_from([CountVectorizer, TfidfVectorizer]),
    options=st.fixed_dictionaries(
        {},
        optional={
            "min_df": st.sampled_from([2, 0.1]),
            "max_df": st.sampled_from([12, 0.5]),
            "max_features": st.sampled_from([3, 9, 15]),
            "ngram_range": st.just((1, 2)),
            "analyzer": st.sampled_from(["char_wb", "char"]),
            "binary": st.just(True),
            "dtype": st.just(np.float32),
            "strip_accents": st.just("unicode"),
        },
    ),
    seed=st.integers(0, 2**32 - 1),
)
def test_token_counts_are_the_real_matrices(kind, options, seed):
    rng = np.random.default_rng(seed)
    documents, step = np.array(make_documents(rng)), kind(**options)
    train, test = rng.integers(30, size=30), np.arange(25, 45)
    try:
        real = step.fit_transform(documents[train]), step.transform(documents[test])
    except ValueError:
        with pytest.raises(ValueError, match="No term"):
            Tokens(step, documents, None).transform(train, test)
    else:
        assert Tokens(step, documents, type(real[0])).gives(train, test, real)


@pytest.mark.parametrize(
    "last", [MultinomialNB(), LogisticRegression(), SGDClassifier()]
)
def test_documents_are_tokenised_once_besides_the_check(last):
    seen = []
    step = TfidfVectorizer(analyzer=lambda text: seen.append(text) or text.split())
    documents = make_documents(np.random.default_rng(0))
    models = [make_pipeline(step, last)]
    assert together(models, documents, y, cv=5)[0].path == "token counts"
    assert len(seen) == 2 * len(y)
    same_as_refitting(models, documents, y)


def test_token_counts_that_differ_from_the_real_ones_are_not_used(monkeypatch):
    monkeypatch.setattr(Tokens, "_vocabulary", lambda self, X: np.arange(2))
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    (record,) = same_as_refitting([model], make_documents(np.random.default_rng(0)), y)
    assert record.path == "refit"
    assert "disagreed" in record.path_reason


@pytest.mark.parametrize("container", [list, lambda rows: np.fromiter(rows, object)])
@pytest.mark.parametrize("row", [list, np.array, lambda row: dict(enumerate(row))])
def test_a_step_that_changes_nested_rows_spoils_no_other_branch(container, row):
    def read(rows, factor):
        for each in rows:
            each[0] *= factor
        return np.array([[each[0], each[1]] for each in rows])

    nest = FunctionTransformer(lambda X: container(map(row, X)))
    readers = [FunctionTransformer(read, kw_args={"factor": f}) for f in (0, 1)]
    models = [make_pipeline(nest, step, RidgeClassifier()) for step in readers]
    assert same_as_refitting(models, X, y, cv=2)[1].path == "shared steps"
