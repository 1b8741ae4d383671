"""Run a shortcut, and compare it with plain refitting."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone, is_classifier

from sklearn_evalkit._fit import Job, prepare
from sklearn_evalkit._fit import run as run_jobs
from sklearn_evalkit._fit.shortcuts import propose
from sklearn_evalkit._splits import design_named, make_data, plan_from_splits
from sklearn_evalkit._utils._arrays import take_rows
from sklearn_evalkit._utils._estimators import task_of

RESPONSES = ("predict", "predict_proba", "decision_function")


def make_pairs(design, n, rng, n_splits=4):
    """Draw index pairs, unstratified so that rare classes go missing."""
    rows = np.arange(n)
    if design == "loo":
        return [(np.delete(rows, i), rows[[i]]) for i in rng.permutation(n)[:n_splits]]
    if design == "kfold":
        folds = np.array_split(rng.permutation(n), n_splits)
        return [(np.setdiff1d(rows, test), test) for test in folds]
    if design == "bootstrap":
        draws = np.sort(rng.integers(n, size=(n_splits, n)))
        return [(train, np.setdiff1d(rows, train)) for train in draws]
    assert design == "subsample"
    return [
        (rng.permutation(n // 2)[: n // 3], rows[n // 2 :]) for _ in range(n_splits)
    ]


def run(estimator, X, y, pairs, *, responses=None, all_rows=False, **shared):
    data = make_data(X, y, task=task_of(estimator))
    if responses is None:
        responses = tuple(name for name in RESPONSES if hasattr(estimator, name))
    shared = {"peers": [estimator], "cache": {}, **shared}
    one_row_each = all(len(test) == 1 for _, test in pairs)
    plan = plan_from_splits(
        pairs, len(y), design_named("loo") if one_row_each else None
    )
    return propose(
        estimator, data, plan, responses=responses, all_rows=all_rows, **shared
    )


def check(estimator, X, y, pairs, *, all_rows=False, **options):
    """Refit each split that the shortcut vouches for; return the share of those."""
    proposal = run(estimator, X, y, pairs, all_rows=all_rows, **options)
    if isinstance(proposal, str):
        assert proposal
        return 0.0
    assert bool(proposal.reason) != proposal.exact.all()
    classes, stop = np.unique(y), 0
    for (train, test), exact in zip(pairs, proposal.exact, strict=True):
        queries = X if all_rows else take_rows(X, test)
        start, stop = stop, stop + queries.shape[0]
        if not exact:
            continue
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model = clone(estimator).fit(take_rows(X, train), y[train])
        for name, values in proposal.responses.items():
            actual, expected = values[start:stop], getattr(model, name)(queries)
            if name == "predict_proba":
                widened = np.zeros(actual.shape)
                widened[:, np.isin(classes, model.classes_)] = expected
                assert_allclose(actual, widened, rtol=0, atol=1e-6)
            elif name == "predict" and is_classifier(model):
                assert_array_equal(classes[actual], expected)
            else:
                size = 1 if is_classifier(model) else y.std()
                assert actual.shape == expected.shape
                assert_allclose(actual, expected, rtol=1e-6, atol=1e-6 * size)
    return proposal.exact.mean()


def together(models, X, y, *, cv=3, scoring="error", all_rows=False, **options):
    """The records of one run of several models, with every response that they have."""
    metadata = {name: options.pop(name, None) for name in ("sample_weight", "params")}
    named = {f"model {index}": model for index, model in enumerate(models)}
    data, prepared = prepare(named, X, y, scoring=scoring, **metadata)
    if isinstance(cv, int):
        cv = make_pairs("kfold", len(y), np.random.default_rng(0), cv)
    plan, jobs = plan_from_splits(cv, len(y)), []
    for model in prepared:
        kept = tuple(name for name in RESPONSES if hasattr(model.estimator, name))
        jobs.append(Job(data, model, plan, 0, responses=kept, all_rows=all_rows))
    return run_jobs(jobs, **options)


def same_as_refitting(models, X, y, **options):
    """Assert that shortcuts change no record, and return the records that took them."""
    fast = together(models, X, y, **options)
    slow = together(models, X, y, shortcuts=False, **options)
    for actual, expected in zip(fast, slow, strict=True):
        assert expected.path == "refit"
        assert actual.errors.keys() == expected.errors.keys()
        for name, values in expected.responses.items():
            size = np.abs(values[np.abs(values) < 1e29]).max()
            assert_allclose(actual.responses[name], values, rtol=1e-6, atol=1e-6 * size)
        if not expected.errors:
            scores = (r.split_scores(r.metrics[0]) for r in (actual, expected))
            assert_allclose(*scores, rtol=1e-5)
    return fast
