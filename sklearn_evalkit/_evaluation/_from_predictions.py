"""Runs from predictions that were made elsewhere."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data._index import common_index
from .._data._times import encode_times
from .._predictions import PredictionRecord
from .._predictions._holder import Predictions
from .._splits import (
    FORWARD,
    HOLDOUT,
    Dataset,
    Plan,
    make_data,
    plan_from_folds,
    plan_from_rows,
)
from .._utils._arrays import check_same_length, encode
from .._utils._validation import check_named, draw_seed, warn
from ._reading import (
    Given,
    as_array,
    has_fractions,
    read,
    responses_by_model,
    task_of_predictions,
)


def from_predictions(
    y_true: Any,
    predictions: Mapping[str, Any],
    *,
    response: Any,
    folds: Any,
    groups: Any,
    times: Any,
    sample_weight: Any,
    classes: Any,
    pos_label: Any,
    random_state: Any,
) -> Predictions:
    check_named("predictions", predictions, "{'model': y_pred}")
    responses = responses_by_model(response, list(predictions))
    y = as_array(y_true, "y_true")
    check_same_length(y_true=y, times=times)
    ranks = None if times is None else encode_times(times, "times")[1]
    # As under ForwardCV, the times are the groups.
    units = times if groups is None else groups
    data = make_data(None, y, task=None, groups=units, sample_weight=sample_weight)
    fold_numbers = None if folds is None else _read_folds(folds, data)
    lead = (data.n_samples,) if fold_numbers is None else fold_numbers.shape

    columns = {"y_true": y_true, "groups": groups, "sample_weight": sample_weight}
    columns["times"] = times
    if len(lead) == 1:  # otherwise an index would name the repeats
        columns |= {repr(name): values for name, values in predictions.items()}
        columns["folds"] = folds
    data = replace(data, index=common_index(columns))

    given = [
        _flatten(name, values, responses[name], lead)
        for name, values in predictions.items()
    ]
    has_classes = classes is not None or pos_label is not None
    order = None
    if task_of_predictions(data.y, given, has_classes) == "classifier":
        data, order = _with_classes(data, classes)
    elif data.y.dtype.kind in "biuf":
        data = replace(data, task="regressor", y=data.y.astype(float))
    else:
        raise ValueError('response="values" is for regression, but y_true is text.')
    data = data.with_pos_label(pos_label)

    if ranks is not None:
        plan = _forward(ranks, fold_numbers)
    else:
        plan = (
            _one_test_set(data) if fold_numbers is None else _plan(fold_numbers, data)
        )
    # The splits' numbers still count any repeat that was left out as a copy.
    lines = (plan.numbers // plan.n_folds)[plan.split_of_row]
    entries = lines * data.n_samples + plan.test_rows
    records, readings = {}, {}
    for model in given:
        readings[model.name], found = read(model, data, order)
        if fold_numbers is not None:
            found = {method: values[entries] for method, values in found.items()}
        records[model.name] = PredictionRecord(
            name=model.name, data=data, plan=plan, responses=found
        )
    return Predictions(
        records=records,
        seed=draw_seed(random_state),
        readings=readings,
    )


def _flatten(name: str, given: Any, response: str, lead: tuple[int, ...]) -> Given:
    values = as_array(given, f"The prediction array of {name!r}")
    if values.shape[: len(lead)] != lead or values.ndim > len(lead) + 1:
        if len(lead) == 1:
            needed = f"y_true has {lead[0]:,} rows"
            fix = "one prediction for each row; for several repeats, pass folds too"
        else:
            needed = f"folds has {lead[0]} repeats of {lead[1]:,} rows"
            fix = "repeats x rows, or repeats x rows x classes"
        raise ValueError(
            f"{needed}, but the predictions of {name!r} have shape {values.shape}. "
            f"Pass {fix}."
        )
    values = values.reshape(-1, *values.shape[len(lead) :])
    values = values[:, 0] if values.shape[1:] == (1,) else values
    return Given(name, values, response, given)


def _with_classes(data: Dataset, classes: Any) -> tuple[Dataset, np.ndarray | None]:
    """The data of classifiers, and the positions of `classes` among the sorted ones."""
    if has_fractions(data.y):
        raise ValueError(
            "y_true has fractions, so it does not hold class labels. For regression, "
            "leave out response, classes and pos_label."
        )
    data = replace(data, task="classifier")
    if data.y.ndim == 2:
        return data, None
    labels, codes = encode(data.y, "y_true")
    order = None
    if classes is not None:
        present = labels.tolist()
        labels, order = encode(as_array(classes, "classes"), "classes")
        position = {label: code for code, label in enumerate(labels.tolist())}
        lacking = [label for label in present if label not in position]
        if lacking or len(labels) < len(order):
            fault = f"lacks {lacking[0]!r}" if lacking else "names one twice"
            raise ValueError(
                f"classes must name each class of y_true once, but {fault}."
            )
        codes = np.array([position[label] for label in present])[codes]
    if len(labels) < 2:
        raise ValueError(
            f"y_true holds only one class, {labels.tolist()[0]!r}. Check how it was "
            "filtered, or name all the classes in classes=."
        )
    return replace(data, classes=labels, codes=codes), order


def _one_test_set(data: Dataset) -> Plan:
    rows = np.arange(data.n_samples)
    return plan_from_rows(HOLDOUT, data.n_samples, [rows], [rows[:0]])


def _forward(times: np.ndarray, folds: np.ndarray | None) -> Plan:
    """Test sets in time, whose training rows were not given."""
    n_rows = len(times)
    tests = [np.arange(n_rows)]
    if folds is not None:
        if folds.size == n_rows:
            tests = [test for _, test in plan_from_folds(folds)]
        spans = np.array(sorted((times[t].min(), times[t].max()) for t in tests))
        if folds.size > n_rows or (spans[1:, 0] < spans[:-1, 1]).any():
            raise ValueError(
                "With times, folds must be one run of stretches that follow one "
                "another, but these overlap in time. For forecasts from a rolling "
                "origin, pass one row for each forecast and leave out folds."
            )
    plan = plan_from_rows(FORWARD, n_rows, tests, [test[:0] for test in tests])
    return replace(plan, times=times, repeat=plan.fold, fold=plan.repeat)


def _read_folds(folds: Any, data: Dataset) -> np.ndarray:
    """Each row's fold, counted from 0 within each repeat."""
    if _holds_splits(folds):
        raise ValueError(
            "folds takes each row's fold number, and not a splitter or its splits. Set "
            "folds[test] = number for each of the test sets."
        )
    given = np.asarray(folds) if np.isscalar(folds) else as_array(folds, "folds")
    if given.shape == (data.n_samples, 1):
        given = given[:, 0]
    if given.ndim not in (1, 2) or given.shape[-1] != data.n_samples or not given.size:
        raise ValueError(
            f"folds must give the fold of each of the {data.n_samples:,} rows, with "
            f"one line for each repeat if there are several, got shape {given.shape}."
        )
    if given.dtype.kind in "if" and (given.min() < 0 or has_fractions(given)):
        raise ValueError(
            "folds must hold whole numbers from 0 up, or names. Drop the rows that "
            "were never tested."
        )
    numbers = np.array([encode(line, "folds")[1] for line in np.atleast_2d(given)])
    counts = np.unique(numbers.max(axis=1) + 1).tolist()
    if counts[0] < 2:
        raise ValueError(
            "folds holds a single fold. For one test set, leave folds=None."
        )
    if len(counts) > 1:
        raise ValueError(
            f"Every repeat must have as many folds, but they have {counts}."
        )
    return numbers.reshape(given.shape)


def _holds_splits(folds: Any) -> bool:
    first = folds[0] if isinstance(folds, list | tuple) and folds else None
    is_pair = isinstance(first, tuple) and len(first) == 2 and np.ndim(first[0]) == 1
    return is_pair or isinstance(folds, Generator) or hasattr(folds, "get_n_splits")


def _plan(folds: np.ndarray, data: Dataset) -> Plan:
    plan = replace(plan_from_folds(folds), is_listed=True).without_copies()
    if data.group_codes is None:
        return plan
    first = np.unique(data.group_codes, return_index=True)[1]
    if np.array_equal(folds, folds[..., first[data.group_codes]]):
        return plan
    note = (
        "folds puts rows of one group in different folds, so each model was trained on "
        "groups that it was tested on, which flatters it. Split by group."
    )
    warn(note)
    return replace(plan, notes=(*plan.notes, note))
