"""Runs from the models that scikit-learn's `cross_validate` has fitted."""

import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._fit import fingerprint, prepare, stored_responses
from .._predictions import RESPONSES, PredictionRecord
from .._predictions._holder import Predictions
from .._splits import Dataset, Plan, make_plan
from .._utils._estimators import is_pairwise
from .._utils._validation import check_named, draw_seed, warn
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
    for name, record in records.items():
        if not _gives_the_scores(record, _test_scores(results[name], plan)):
            warn(
                f"No named metric gives the test scores of {name!r} on this X and y. "
                "If their rows differ from those that cross_validate had, or are in "
                "another order, every result is wrong: pass the same ones. If it ran "
                "with a scorer of your own, add a named metric to its scoring, so that "
                "this can be checked."
            )
    features = fingerprint(data.X)
    return Predictions(records=records, seed=seed, features=features)


def _common_splits(results: Mapping[str, Any], data: Dataset) -> list[tuple[Any, Any]]:
    splits = {
        name: list(zip(r["indices"]["train"], r["indices"]["test"], strict=True))
        for name, r in results.items()
    }
    (first, expected), *others = splits.items()
    for name, found in others:
        if len(found) != len(expected) or not all(
            np.array_equal(mine, theirs)
            for pair in zip(found, expected, strict=True)
            for mine, theirs in zip(*pair, strict=True)
        ):
            raise ValueError(
                f"{first!r} and {name!r} were run on different splits, so they cannot "
                "be paired. Give both the same cv, with a fixed random_state."
            )
    used = np.unique(np.concatenate(expected[-1]))
    if used[-1] >= data.n_samples or (used[-1] + 1 == len(used) < data.n_samples):
        raise ValueError(
            f"cross_validate used {used[-1] + 1:,} rows, but X has {data.n_samples:,}. "
            "Pass the X and y that it was given."
        )
    return expected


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
            found = stored_responses(model, methods, X, data)
        except Exception:
            if not unscored[split]:
                raise
            errors[split] = traceback.format_exc()  # the fit failed in cross_validate
            continue
        for method, values in found.items():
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


def _gives_the_scores(
    record: PredictionRecord, scores: Mapping[str, np.ndarray]
) -> bool:
    """Whether some named metric gives one of `scores`, whose scorer was not kept."""
    reported = np.abs([row for row in scores.values() if np.isfinite(row).any()])
    if not len(reported) or record.failed.all():
        return True
    known = np.isfinite(reported).any(axis=0) & ~record.failed
    record, reported = record.select_splits(known), reported[:, known]
    first = record.select_splits(slice(0, 1))

    def agree(found: np.ndarray) -> bool:
        expected = reported[:, : len(found)]
        close = np.isclose(np.abs(found), expected, rtol=1e-5, atol=1e-9)
        return bool((close | np.isnan(expected)).all(axis=1).any())

    for name in dict.fromkeys([*scores, "accuracy", "r2", *get_scorer_names()]):
        try:
            with capture_warnings():
                if agree(first.score(name)) and agree(record.score(name)):
                    return True
        except (ValueError, TypeError):
            continue  # the metric does not suit these predictions
    return False
