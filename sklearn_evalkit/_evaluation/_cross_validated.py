"""Predictions from the models that scikit-learn's `cross_validate` has fitted."""

import traceback
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._fit import fingerprint, prepare, stored_responses
from .._notes import Note, keeping_warnings, warn_of
from .._notes.data import scores_not_reproduced
from .._predictions import RESPONSES, PredictionRecord
from .._predictions._holder import Predictions
from .._splits import Dataset, Plan, make_plan
from .._utils._arrays import distinct, take_rows
from .._utils._estimators import is_pairwise
from .._utils._validation import check_named, draw_seed
from .._utils._warnings import capture_warnings
from ..metrics import get_scorer_names


def from_cross_validate(
    results: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    groups: Any,
    pos_label: Any,
    random_state: Any,
) -> Predictions:
    check_named("results", results, "{'model': cross_validate(...)}")
    for name, result in results.items():
        if not isinstance(result, Mapping) or not {"estimator", "indices"} <= {*result}:
            raise ValueError(
                f"results[{name!r}] lacks the fitted estimators or the splits. Pass "
                "{'name': cross_validate(..., return_estimator=True, "
                "return_indices=True)}."
            )
    first = {name: result["estimator"][0] for name, result in results.items()}
    data, _ = prepare(first, X, y, groups=groups, pos_label=pos_label)
    seed = draw_seed(random_state)
    plan = make_plan(data, _common_splits(results, data), seed, as_given=True)
    if not plan.design.holds_out:
        raise ValueError(
            f"cross_validate ran on {plan.describe()}, whose estimates need a fit on "
            "all rows too. Pass that cv to evaluate."
        )
    plan = plan.without_copies()
    records = {
        name: _predict(name, result, data, plan) for name, result in results.items()
    }
    with keeping_warnings() as notes:
        for name, record in records.items():
            warn_of(_check_scores(record, results[name]))
    data = replace(data, notes=(*data.notes, *notes))
    records = {name: record.replace(data=data) for name, record in records.items()}
    features = fingerprint(data.X)
    return Predictions(records=records, seed=seed, features=features)


def _common_splits(results: Mapping[str, Any], data: Dataset) -> list[tuple[Any, Any]]:
    splits = {name: _splits_of(result, data) for name, result in results.items()}
    (first, expected), *others = splits.items()
    for name, other in others:
        if len(other) != len(expected) or not all(
            np.array_equal(mine, theirs)
            for pair in zip(other, expected, strict=True)
            for mine, theirs in zip(*pair, strict=True)
        ):
            raise ValueError(
                f"{first!r} and {name!r} were run on different splits, so they cannot "
                "be paired. Give both the same cv, with a fixed random_state."
            )
    used = [distinct(np.append(train, test)) for train, test in expected]
    n_used = max(rows[-1] for rows in used) + 1
    # Folds that all divide the same first rows were made for fewer rows than X has.
    are_folds = len(used) > 1 and all(len(rows) == n_used for rows in used)
    if n_used > data.n_samples or (are_folds and n_used < data.n_samples):
        raise _other_rows(n_used, data)
    return expected


def _splits_of(result: Mapping[str, Any], data: Dataset) -> list[tuple[Any, Any]]:
    def positions(rows: Any) -> np.ndarray:
        rows = np.asarray(rows)
        if rows.dtype != bool:
            return rows
        if len(rows) != data.n_samples:
            raise _other_rows(len(rows), data)
        return np.flatnonzero(rows)

    pairs = zip(result["indices"]["train"], result["indices"]["test"], strict=True)
    return [(positions(train), positions(test)) for train, test in pairs]


def _other_rows(n_used: int, data: Dataset) -> ValueError:
    return ValueError(
        f"cross_validate used {n_used:,} rows, but X has {data.n_samples:,}. Pass the "
        "X and y that it was given."
    )


def _predict(
    name: str, result: Mapping[str, Any], data: Dataset, plan: Plan
) -> PredictionRecord:
    fitted = [result["estimator"][number] for number in plan.numbers]
    unscored = np.isnan(list(_test_scores(result, plan).values())).mean(axis=0) == 1
    methods = tuple(m for m in RESPONSES if all(hasattr(f, m) for f in fitted))
    responses: dict[str, np.ndarray] = {}
    errors = {}
    for split, (model, (train, test)) in enumerate(zip(fitted, plan, strict=True)):
        X = data.features(test, train if is_pairwise(model) else None)
        try:
            own = stored_responses(model, methods, X, data)
        except Exception:
            if not unscored[split]:
                raise
            errors[split] = traceback.format_exc()  # the fit failed in cross_validate
            continue
        for method, values in own.items():
            if method not in responses:
                shape = len(plan.test_rows), *values.shape[1:]
                responses[method] = np.zeros(shape, values.dtype)
            responses[method][plan.offsets[split] : plan.offsets[split + 1]] = values
    return PredictionRecord(
        name=name,
        data=data,
        plan=plan,
        responses=responses,
        errors=errors,
        fit_times=np.asarray(result["fit_time"], dtype=float)[plan.numbers],
    )


def _test_scores(result: Mapping[str, Any], plan: Plan) -> dict[str, np.ndarray]:
    return {
        key.removeprefix("test_"): np.asarray(values, dtype=float)[plan.numbers]
        for key, values in result.items()
        if key.startswith("test_")
    }


def _check_scores(record: PredictionRecord, result: Mapping[str, Any]) -> list[Note]:
    """Require that X and y give some of the test scores again.

    `cross_validate` keeps no scorers. A key may name one; otherwise all are tried.
    """
    scores = {
        key: values
        for key, values in _test_scores(result, record.plan).items()
        if np.isfinite(values).any()
    }
    if not scores or record.failed.all():
        return []
    known = np.isfinite(list(scores.values())).any(axis=0) & ~record.failed
    record = record.select_splits(known)
    scores = {key: values[known] for key, values in scores.items()}
    names = get_scorer_names()
    named = {k: _scorer_values(record, k) for k in scores if k in names}
    reported = np.array(list(scores.values()))
    if any(_agree(computed, reported) for computed in named.values()):
        return []
    first = record.select_splits(slice(0, 1))
    for name in dict.fromkeys(["accuracy", "r2", *names]):
        if all(_agree(_scorer_values(r, name), reported) for r in (first, record)):
            return []
    if _agree(_own_scores(record, result), reported):
        return []
    for key, computed in named.items():
        if computed is not None:
            raise ValueError(
                f"On this X and y, {record.name!r} has a mean {key} of "
                f"{computed.mean():.4g}, but its test scores have "
                f"{np.nanmean(scores[key]):.4g}. Pass the X and y that cross_validate "
                f"was given, in the same order. If test_{key} is from a weighted "
                "scorer or one of your own, give it a key that is no metric's name."
            )
    return [scores_not_reproduced(record.name)]


def _scorer_values(record: PredictionRecord, name: str) -> np.ndarray | None:
    """What the named scorer gives on each split; None if it does not suit the model."""
    try:
        with capture_warnings():
            (metric,) = record.bind(name)
            return metric.signed_score(record.split_scores(metric))
    except (ValueError, TypeError):
        return None


def _own_scores(
    record: PredictionRecord, result: Mapping[str, Any]
) -> np.ndarray | None:
    """What each fitted model's `score` method gives, which is the default scorer."""
    data, plan, scores = record.data, record.plan, []
    for number, (train, test) in zip(plan.numbers, plan, strict=True):
        model = result["estimator"][number]
        X = data.features(test, train if is_pairwise(model) else None)
        try:
            with capture_warnings():
                scores.append(model.score(X, take_rows(data.given_y, test)))
        except (AttributeError, ValueError, TypeError):
            return None
    return np.array(scores, dtype=float)


def _agree(computed: np.ndarray | None, reported: np.ndarray) -> bool:
    """Whether `found` is the start of some line of `reported`."""
    if computed is None:
        return False
    expected = reported[:, : len(computed)]
    close = np.isclose(computed, expected, rtol=1e-5, atol=1e-9)
    return bool((close | np.isnan(expected)).all(axis=1).any())
