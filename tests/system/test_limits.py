"""A count far beyond real use is refused at once, with its size."""

import inspect
import mmap
import os
import re
import tracemalloc

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import RepeatedKFold
from sklearn.naive_bayes import GaussianNB

import sklearn_evalkit as ek
from sklearn_evalkit import simulation, stats
from sklearn_evalkit._utils import _memory
from sklearn_evalkit._utils._memory import fits_in_memory
from tests.samples import classification
from tests.system.test_architecture import public_objects

X, y = classification()
MODEL, GRID = GaussianNB(), {"var_smoothing": [1e-9, 1e-3]}
SOURCE, SCORES = simulation.GaussianClasses(), np.arange(24.0).reshape(6, 4) % 5
TABLE = ek.ScoreTable(values=SCORES)
AUDIT = {"source": SOURCE, "n_samples": 30}


def fitted(**options):
    return ek.ErrorEstimator(MODEL, **options).fit(X, y)


def splitting(kind):
    return lambda **count: list(kind(**count).split(X, y))


CALLS = {
    "BolsteringMethod": ek.BolsteringMethod,
    "Bootstrap": splitting(ek.Bootstrap),
    "Bootstrap632": splitting(ek.Bootstrap632),
    "CVMethod": ek.CVMethod,
    "DisjointPairsCV": ek.DisjointPairsCV,
    "ForwardCV": splitting(ek.ForwardCV),
    "HoldoutMethod": ek.HoldoutMethod,
    "KohaviWolpertCV": ek.KohaviWolpertCV,
    "ModelSelector": lambda **n: ek.ModelSelector(MODEL, GRID, **n).fit(X, y),
    "ParametricBootstrapMethod": ek.ParametricBootstrapMethod,
    "chance_test": lambda **n: ek.chance_test(MODEL, X, y, **n),
    "rank_models": lambda **n: ek.rank_models(SCORES, greater_is_better=True, **n),
    "score_interval": lambda **n: ek.score_interval(y, y[::-1], metric="macro_f", **n),
    "GaussianClasses": simulation.GaussianClasses,
    "GaussianRegression": simulation.GaussianRegression,
    "audit_estimator": lambda **n: simulation.audit_estimator(MODEL, **AUDIT | n),
    "audit_test": lambda **n: simulation.audit_test(MODEL, **AUDIT | n),
    "audit_replicability": lambda **n: simulation.audit_replicability(
        ek.PairedModelTest(MODEL, MODEL), X, y, **n
    ),
    "bayesian_hierarchical_test": lambda **n: stats.bayesian_hierarchical_test(
        SCORES, test_size=0.25, rope=0.1, **n
    ),
    "bayesian_signed_rank_test": lambda **n: stats.bayesian_signed_rank_test(
        SCORES[:, 0], rope=0.1, **n
    ),
    "bias_corrected_cv": lambda **n: stats.bias_corrected_cv(
        SCORES, greater_is_better=True, **n
    ),
    "conservative_ttest": lambda **n: stats.conservative_ttest(SCORES.ravel(), **n),
    "nested_cv_interval": lambda **n: stats.nested_cv_interval(SCORES, SCORES, **n),
}
# Their counts describe what was observed, and order no work.
OBSERVED = {
    "bayesian_correlated_ttest",
    "corrected_t_interval",
    "corrected_ttest",
    "proportions_test",
    "wilson_interval",
}
COUNTS = [
    (name.rpartition(".")[2], parameter)
    for name, item in public_objects()
    if callable(item) and not name.endswith(("Result", "Record", "Warning", "Display"))
    for parameter in inspect.signature(item).parameters
    if re.match("n_(?!jobs)|max_candidates", parameter)
]


@pytest.mark.parametrize(("name", "count"), [c for c in COUNTS if c[0] not in OBSERVED])
def test_every_public_count_has_a_limit(name, count):
    with pytest.raises(ValueError, match=rf"{count} is 1,000,000,000, past the limit"):
        CALLS[name](**{count: 10**9})


def test_observed_counts_have_none():
    assert stats.wilson_interval(10**9, 2 * 10**9).estimate == 0.5


def test_so_have_the_splits_of_a_plan_and_the_digits_of_a_table():
    with pytest.raises(ValueError, match="12,000,000 splits"):
        fitted(cv=RepeatedKFold(n_splits=12, n_repeats=10**6))
    with pytest.raises(ValueError, match="digits is 1,000, past the limit"):
        TABLE.to_markdown(digits=1000)


def test_memory_is_guarded_without_sysconf(monkeypatch):
    def commit_limit(descriptor, size):
        raise OSError("The paging file is too small")

    monkeypatch.delattr(os, "sysconf", raising=False)
    assert fits_in_memory(2**27)
    monkeypatch.setattr(mmap, "mmap", commit_limit)
    with pytest.raises(ValueError, match=r"900,000 splits .* GiB of memory"):
        fitted(method="oob", cv=ek.Bootstrap(900_000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"param_grid": {"priors": range(10**9)}}, "length of .* is 1,000,000,000"),
        ({"param_grid": dict.fromkeys("abc", range(1000))}, "is 1,000,000,000"),
        ({"param_grid": GRID, "n_jobs": 10**6}, "n_jobs is 1,000,000"),
    ],
)
def test_so_have_a_space_and_the_workers(options, message):
    with pytest.raises(ValueError, match=message):
        ek.ModelSelector(MODEL, **options).fit(X, y)


def test_counts_within_their_limit_must_still_fit_in_memory():
    with pytest.raises(ValueError, match="GiB of memory"):
        next(ek.Bootstrap(10**6, balanced=True).split(np.empty((10**6, 0))))
    method = ek.ParametricBootstrapMethod(n_test=10**7)
    with pytest.raises(ValueError, match=r"10,000,000 simulated rows .* GiB"):
        ek.ErrorEstimator(MODEL, method=method).fit(np.tile(X, 10**4), y)


def test_a_benchmark_must_hold_all_models_of_a_data_set(monkeypatch):
    one_model = 8 * len(y)
    monkeypatch.setattr(_memory, "fits_in_memory", lambda size: size < 50 * one_model)
    models = {str(number): MODEL for number in range(60)}
    with pytest.raises(ValueError, match=r"Data set 'd': .* of 60 models"):
        ek.Benchmark(models, cv=2).fit({"d": (X, y)})


@pytest.mark.parametrize("role", ["groups", "documents"])
@pytest.mark.parametrize("library", [None, "polars"])
def test_one_long_text_does_not_widen_every_row(role, library):
    rows = np.arange(2000)
    texts = ["x" * 10_000] + [f"{row // 2:060}" for row in rows[1:]]
    if library:
        texts = pytest.importorskip(library).Series(texts)
    features, groups = (rows[:, None], texts) if role == "groups" else (texts, None)
    tracemalloc.start()
    try:
        ek.record_predictions(
            DummyClassifier(), features, rows // 2 % 2, groups=groups, cv=2
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20e6  # fixed-width text takes 80 MB
