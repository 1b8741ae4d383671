"""Holding predictions that were made elsewhere: the one way in for all of them."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._data._dataset import notes_on_weights, output_names
from .._data._index import common_index
from .._data._times import encode_times
from .._notes import Note, keeping_warnings, warn_of
from .._notes import data as notes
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
from .._utils._frames import given_names
from .._utils._validation import check_named, draw_seed
from ._reading import (
    GivenPredictions,
    as_array,
    has_fractions,
    read,
    responses_by_model,
    task_of_predictions,
)

_FOR_SEEDS = (
    "For several seeds on one test set, pass a long table to "
    "Evaluation.from_frame(..., run='seed'), or runs x items to Evaluation.from_scores"
)


def from_predictions(
    y_true: Any,
    predictions: Mapping[str, Any],
    *,
    response: Any = "auto",
    folds: Any = None,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    classes: Any = None,
    pos_label: Any = None,
    quantiles: Any = None,
    random_state: Any = None,
    for_one_metric: bool = False,
    column_names: Mapping[str, list[Any]] | None = None,
) -> Predictions:
    """Check and read the arguments of `Evaluation.from_predictions`.

    With `for_one_metric`, the call has no `response` or `classes` for the user to set.
    Predicted labels then count among the classes, and ``response=None`` leaves the
    predictions as they are, for a function of the user's own. `column_names` are those
    of predictions that were taken out of a frame.
    """
    check_named("predictions", predictions, "{'model': y_pred}")
    is_raw = for_one_metric and response is None
    responses = responses_by_model("auto" if is_raw else response, list(predictions))
    y = as_array(y_true, "y_true")
    check_same_length(y_true=y, times=times)
    ranks = None if times is None else encode_times(times, "times")[1]
    # As under ForwardCV, the times are the groups.
    units = times if groups is None else groups
    data = make_data(None, y, task=None, groups=units, sample_weight=sample_weight)
    fold_numbers = None if folds is None else _read_folds(folds, data)
    lead = (data.n_samples,) if fold_numbers is None else fold_numbers.shape

    columns = {"y_true": y_true, "groups": groups, "times": times}
    columns["sample_weight"] = sample_weight
    named = {repr(name): values for name, values in predictions.items()}
    for name, values in (named | {"folds": folds}).items():
        for repeat, part in enumerate(_by_repeat(values, lead)):
            columns[name if len(lead) == 1 else f"{name} (repeat {repeat})"] = part
    names = output_names(y_true, data.y)
    data = replace(data, index=common_index(columns), output_names=names)

    given = [
        replace(
            _flatten(name, values, responses[name], lead),
            can_be_told=not for_one_metric,
        )
        for name, values in predictions.items()
    ]
    if column_names is not None:
        given = [replace(g, column_names=[column_names[g.name]]) for g in given]
    has_classes = classes is not None or pos_label is not None
    if quantiles is not None:
        if has_classes or set(responses.values()) - {"auto", "predict", "values"}:
            raise ValueError(
                "quantiles are for regression, so they cannot go with classes, "
                "pos_label, or a response of labels, probabilities or scores."
            )
        data = data.with_quantiles(quantiles)
    task = data.task
    if task is None and not is_raw:
        task = task_of_predictions(data.y, given, has_classes)
    order = None
    if task == "classifier":
        if for_one_metric and response in ("labels", "auto"):
            classes = _labels_of_either(data.y, given[0].values, pos_label)
        data, order = _with_classes(data, classes, may_be_one=for_one_metric)
    elif task == "regressor":
        if data.y.dtype.kind not in "biuf":
            raise ValueError("A regression needs numbers, but y_true is text.")
        data = replace(data, task=task, y=data.y.astype(float))
    data = data.with_pos_label(pos_label)
    data = replace(data, notes=_notes_on(data, fold_numbers if times is None else None))

    if ranks is not None:
        plan = _forward(ranks, fold_numbers)
    else:
        plan = _one_test_set(data) if fold_numbers is None else _plan(fold_numbers)
    # The splits' numbers still count any repeat that was left out as a copy.
    lines = (plan.numbers // plan.n_folds)[plan.split_of_row]
    entries = lines * data.n_samples + plan.test_rows
    by_run = [entries]
    if len(lead) == 2 and plan.n_repeats == 1 and not _repeats_agree(given, lead):
        # Other predictions on the same folds come from other seeds.
        by_run = [entries + repeat * data.n_samples for repeat in range(lead[0])]
        plan = replace(plan, notes=(notes.repeats_are_runs(lead[0]),))
    records, readings = {}, {}
    for model in given:
        readings[model.name], model_responses = read(model, data, order)
        runs = [model_responses]
        if fold_numbers is not None:
            runs = [
                {k: values[own] for k, values in model_responses.items()}
                for own in by_run
            ]
        records[model.name] = PredictionRecord(
            name=model.name,
            data=data,
            plan=plan,
            responses=runs[0],
            run_names=tuple(range(len(runs))) if len(runs) > 1 else (),
            later_runs=tuple(runs[1:]),
        )
    return Predictions(
        records=records,
        seed=draw_seed(random_state),
        readings=readings,
    )


def _repeats_agree(given: list[GivenPredictions], lead: tuple[int, ...]) -> bool:
    tables = (model.values.reshape(lead[0], -1) for model in given)
    return all((table == table[0]).all() for table in tables)


def _by_repeat(values: Any, lead: tuple[int, ...]) -> list[Any]:
    """The parts of an argument whose index and columns may name rows and classes."""
    if len(lead) == 1:
        return [values]
    # The index of a single frame of all the repeats would name the repeats.
    return list(values) if isinstance(values, list | tuple) else [None]


def _flatten(
    name: str, given: Any, response: str, lead: tuple[int, ...]
) -> GivenPredictions:
    values = as_array(given, f"The prediction array of {name!r}")
    if values.ndim == len(lead) + 2 and values.shape[-1] == 1:
        values = values[..., 0]  # as MAPIE gives the bounds at one confidence level
    if values.shape[: len(lead)] != lead or values.ndim > len(lead) + 1:
        if len(lead) == 1:
            needed = f"y_true has {lead[0]:,} rows"
            fix = (
                "one prediction for each row; for repeats of a cross-validation, pass "
                f"folds too. {_FOR_SEEDS}"
            )
        else:
            needed = f"folds has {lead[0]} repeats of {lead[1]:,} rows"
            fix = "repeats x rows, or repeats x rows x classes"
        raise ValueError(
            f"{needed}, but the predictions of {name!r} have shape {values.shape}. "
            f"Pass {fix}."
        )
    values = values.reshape(-1, *values.shape[len(lead) :])
    values = values[:, 0] if values.shape[1:] == (1,) else values
    names = [given_names(part) for part in _by_repeat(given, lead)]
    return GivenPredictions(name, values, response, names)


def _labels_of_either(y: np.ndarray, predicted: np.ndarray, pos_label: Any) -> Any:
    """The true and the predicted labels; None where the two are not coded alike."""
    if y.ndim > 1 or predicted.ndim > 1 or has_fractions(predicted):
        return None
    true, distinct = (dict.fromkeys(labels.tolist()) for labels in (y, predicted))
    labels = true | distinct
    if len(labels) == 1 and (pos_label is not None or 0 in labels):
        labels[1 if pos_label is None else pos_label] = None
    mixes_types = len({isinstance(label, str) for label in labels}) > 1
    share_none = len(true) > 1 and true.keys().isdisjoint(distinct)
    return None if mixes_types or share_none else list(labels)


def _with_classes(
    data: Dataset, classes: Any, *, may_be_one: bool
) -> tuple[Dataset, np.ndarray | None]:
    """The data of classifiers, and the positions of `classes` among the sorted ones."""
    if has_fractions(data.y):
        raise ValueError(
            "y_true has fractions, so it does not hold class labels. For regression, "
            "leave out the arguments and metrics that are about classes."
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
    if len(labels) < 2 and not (may_be_one and classes is not None):
        listing = "" if may_be_one else ", or name all the classes in classes="
        raise ValueError(
            f"y_true holds only one class, {labels.tolist()[0]!r}. Check how it was "
            f"filtered{listing}."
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
                "With times, folds must be one run of periods that follow one "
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
            "folds holds a single fold. For one test set, leave folds=None. "
            f"{_FOR_SEEDS}."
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


def _plan(folds: np.ndarray) -> Plan:
    return replace(plan_from_folds(folds), is_listed=True).without_copies()


def _notes_on(data: Dataset, folds: np.ndarray | None) -> tuple[Note, ...]:
    """Warn of folds that cut through groups, and keep that with the other notes."""
    with keeping_warnings() as warned:
        if folds is not None and data.group_codes is not None:
            warn_of(_notes_on_split_groups(data.y, data.group_codes, folds))
    return (*warned, *notes_on_weights(data.sample_weight))


def _notes_on_split_groups(
    y: np.ndarray, groups: np.ndarray, folds: np.ndarray
) -> list[Note]:
    _, first, sizes = np.unique(groups, return_index=True, return_counts=True)
    if np.array_equal(folds, folds[..., first[groups]]):
        return []
    if folds.ndim == 1 and np.ptp(sizes) == 0 and np.array_equal(y, y[first[groups]]):
        return [notes.folds_may_be_stacked_repeats(int(sizes[0]))]
    return [notes.folds_split_groups()]
