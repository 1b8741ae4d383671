"""Data, plans and records as JSON types and plain arrays, and back. X is left out.

To store one more attribute, add a line to `_DATA_FIELDS`, `_PLAN_FIELDS` or
`_RECORD_FIELDS`. A file that lacks it gets the attribute's default.
"""

import datetime
import decimal
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._data._index import digest_of
from .._splits import Dataset, Plan, Source, design_named, offsets_of
from .._utils._note import Note, as_note
from .._utils._validation import warn
from ._batch import RESPONSES, PredictionBatch
from ._record import PredictionRecord

Stored = dict[str, Any]

# The labels that JSON lacks: tag -> (type, to text, from text). Subclasses come first.
_LABEL_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (
        datetime.datetime,
        lambda label: label.isoformat(),
        datetime.datetime.fromisoformat,
    ),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "tuple": (
        tuple,
        lambda parts: [_store_label(part) for part in parts],
        lambda parts: tuple(map(_restore_label, parts)),
    ),
}


def _store_label(label: Any) -> Any:
    """One label as a JSON type."""
    label = label.item() if isinstance(label, np.generic) else label
    if label is None or isinstance(label, str | int | float):
        return label
    for tag, (kind, store, restore) in _LABEL_TYPES.items():
        if isinstance(label, kind) and restore(store(label)) == label:
            return {tag: store(label)}
    raise TypeError(
        f"Labels of type {type(label).__name__}, such as {label!r}, cannot be saved "
        "without pickle. Use text, numbers, booleans or dates as labels."
    )


def _restore_label(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    ((tag, value),) = stored.items()
    return _LABEL_TYPES[tag][2](value)


def _store_labels(labels: np.ndarray) -> Any:
    return list(map(_store_label, labels)) if labels.dtype.kind in "OT" else labels


def _restore_labels(stored: Any) -> np.ndarray:
    if not isinstance(stored, list):
        return stored
    return np.fromiter(map(_restore_label, stored), dtype=object)


class Field(NamedTuple):
    """How an optional attribute is stored and restored. None is stored as None."""

    store: Callable[[Any], Any]
    restore: Callable[[Any], Any]


def store_fields(holder: Any, fields: dict[str, Field]) -> Stored:
    values = {name: getattr(holder, name) for name in fields}
    return {k: None if v is None else fields[k].store(v) for k, v in values.items()}


def restore_fields(stored: Stored, fields: dict[str, Field]) -> dict[str, Any]:
    """The constructor's arguments for those of the fields that the file has."""
    present = [name for name in fields if stored.get(name) is not None]
    return {name: fields[name].restore(stored[name]) for name in present}


def _store_note(text: str) -> Stored:
    note = as_note(text)
    parts = {"code": note.code, "severity": note.severity, "message": note.message}
    return parts | {"subjects": list(note.subjects), "was_raised": note.was_raised}


def _restore_note(stored: Stored | str) -> Note:
    if isinstance(stored, str):  # version 1
        return as_note(stored)
    require(stored["severity"] in ("info", "warning"), "a note's severity")
    restored: Stored = {
        "subjects": tuple(stored["subjects"]),
        "fields": {"text": stored["message"]},
    }
    return Note(**stored | restored)


def _store_batch(batch: PredictionBatch) -> Stored:
    responses = {k: _store_response(v) for k, v in batch.responses.items()}
    return {"rows": batch.rows, "offsets": batch.offsets, "responses": responses}


def _restore_batch(stored: Stored) -> PredictionBatch:
    responses = {k: _restore_response(v) for k, v in stored["responses"].items()}
    return PredictionBatch(stored["rows"], stored["offsets"], responses)


def _store_source(source: Source) -> Stored:
    is_stored = source.index is None or isinstance(source.index, str)
    return source._asdict() | ({} if is_stored else {"index": digest_of(source.index)})


TEXT, FLAG = Field(str, str), Field(bool, bool)
TUPLE = Field(list, tuple)
NOTES = Field(
    lambda notes: list(map(_store_note, notes)),
    lambda stored: tuple(map(_restore_note, stored)),
)

_DATA_FIELDS = {
    "pos_label": Field(_store_label, _restore_label),
    "groups_are_ordered": FLAG,
    "groups_are_duplicates": FLAG,
    "output_names": TUPLE,
    "quantiles": TUPLE,
    "item_scores": TUPLE,
    "items": Field(_store_labels, _restore_labels),
    "items_were_sorted": FLAG,
    "notes": NOTES,
}
_PLAN_FIELDS = {
    "notes": NOTES,
    "is_default": FLAG,
    "adjustment": TEXT,
    "source": Field(_store_source, lambda stored: Source(**stored)),
    "timeless_design": Field(lambda design: design.name, design_named),
}
_RECORD_FIELDS = {
    "training_sample": Field(_store_batch, _restore_batch),
    "n_fits": Field(int, int),
    "path": TEXT,
    "path_reason": TEXT,
    "is_one_tree": FLAG,
    "run_names": Field(
        lambda names: list(map(_store_label, names)),
        lambda stored: tuple(map(_restore_label, stored)),
    ),
    "later_runs": Field(
        lambda runs: [{k: _store_response(v) for k, v in r.items()} for r in runs],
        lambda runs: tuple(
            {k: _restore_response(v) for k, v in r.items()} for r in runs
        ),
    ),
}


def store_data(data: Dataset) -> Stored:
    groups = None
    if data.groups is not None and data.group_codes is not None:
        names = data.groups[np.unique(data.group_codes, return_index=True)[1]]
        try:
            groups = _store_column(names, data.group_codes)
        except TypeError:
            kind = type(names[0]).__name__
            warn(f"The names of the groups are saved as text, not {kind}.", UserWarning)
            groups = _store_column(names.astype(str), data.group_codes)
    if data.classes is not None:
        y = _store_column(data.classes, data.targets)
    elif data.y.dtype.kind in "OT":
        labels, codes = np.unique(data.y, return_inverse=True)
        y = _store_column(labels, codes.reshape(data.y.shape))
    else:
        y = {"values": data.y}
    return {
        "task": data.task,
        "y": y,
        "groups": groups,
        "sample_weight": data.sample_weight,
        "index_digest": data.index_digest,
        **store_fields(data, _DATA_FIELDS),
    }


def restore_data(stored: Stored) -> Dataset:
    task, classes, codes, y = stored["task"], None, None, stored["y"].get("values")
    if y is None:
        labels, positions = _restore_column(stored["y"])
        y = labels[positions]
        if task == "classifier" and y.ndim == 1:
            classes, codes = labels, positions
    groups = group_codes = None
    if stored["groups"] is not None:
        names, group_codes = _restore_column(stored["groups"])
        groups = names[group_codes]
    weights = stored["sample_weight"]
    for column in (groups, weights):
        require(column is None or column.shape == y.shape[:1], "a column's length")
    is_usable = weights is None or (np.isfinite(weights) & (weights >= 0)).all()
    require(bool(is_usable), "a weight")
    is_coded = classes is not None or y.ndim > 1
    require(is_coded or task != "classifier", "the classes")
    require(task != "regressor" or y.dtype.kind == "f", "the type of the target")
    data = Dataset(
        X=None,
        given_y=y,
        y=y,
        task=task,
        classes=classes,
        codes=codes,
        groups=groups,
        group_codes=group_codes,
        sample_weight=weights,
        index=stored.get("index_digest"),
        **restore_fields(stored, _DATA_FIELDS),
    )
    if classes is not None:
        labels = classes.tolist()
        require(len(set(labels)) == len(labels), "a class that is listed twice")
        require(data.pos_label in (None, *labels), "the positive class")
    require(data.items is None or data.items.shape == y.shape[:1], "the items' names")
    require(
        data.item_scores is None or len(data.item_scores) == 2, "the kind of scores"
    )
    outputs = data.output_names
    require(outputs is None or y.shape[1:] == (len(outputs),), "the outputs' names")
    return data


def store_plan(plan: Plan) -> Stored:
    trains = None
    if plan.trains is not None:
        listed = [rows for rows in plan.trains if rows is not None]
        trains = {
            "listed": np.array([rows is not None for rows in plan.trains]),
            "rows": np.concatenate([np.empty(0, np.int32), *listed]),
            "offsets": offsets_of([len(rows) for rows in listed]),
        }
    return {
        "design": plan.design.name,
        "tests": {"rows": plan.test_rows, "offsets": plan.offsets},
        "trains": trains,
        "draws": plan.draws,
        "repeat": plan.repeat,
        "fold": plan.fold,
        "numbers": plan.numbers,
        "times": plan.times,
        **store_fields(plan, _PLAN_FIELDS),
    }


def restore_plan(stored: Stored, data: Dataset) -> Plan:
    n_samples, trains, draws = data.n_samples, stored["trains"], stored["draws"]
    test_rows, offsets = _restore_sets(stored["tests"], n_samples)
    if trains is not None:
        rows, edges = _restore_sets(trains, n_samples)
        sets = np.split(rows, edges[1:-1])[::-1]
        trains = tuple(sets.pop() if listed else None for listed in trains["listed"])
    labels = {name: stored[name] for name in ("repeat", "fold", "numbers")}
    for values in (*labels.values(), trains, draws):
        require(values is None or len(values) == len(offsets) - 1, "the splits' count")
    require(draws is None or draws.shape[1:] == (n_samples,), "the resamples' size")
    times = stored["times"]
    require(times is None or times.shape == (n_samples,), "the number of times")
    plan = Plan(
        design=design_named(stored["design"]),
        n_samples=n_samples,
        test_rows=test_rows,
        offsets=offsets,
        trains=trains,
        draws=draws,
        times=times,
        **labels,
        **restore_fields(stored, _PLAN_FIELDS),
    )
    if plan.source is not None:
        _require_positions(plan.source.rows, plan.source.n_samples)
        require(plan.source.rows.shape == (n_samples,), "the rows of a subset")
    require(plan.follows_its_design(), f"the design {plan.design.name!r}")
    return plan


def store_record(record: PredictionRecord) -> Stored:
    """The record without its data and its plan, which several may share."""
    return {
        "name": record.name,
        "responses": {k: _store_response(v) for k, v in record.responses.items()},
        "all_rows": record.all_rows,
        "errors": {str(split): text for split, text in record.errors.items()},
        "fit_times": record.fit_times,
        **store_fields(record, _RECORD_FIELDS),
    }


def restore_record(stored: Stored, data: Dataset, plan: Plan) -> PredictionRecord:
    responses = {k: _restore_response(v) for k, v in stored["responses"].items()}
    _check_responses(responses, plan.entry_offsets(stored["all_rows"])[-1], data)
    errors = {int(split): text for split, text in stored["errors"].items()}
    require(all(0 <= split < len(plan) for split in errors), "a failed split's number")
    require(stored["fit_times"].shape == (len(plan),), "the number of fit times")
    require(isinstance(stored["name"], str), "a model's name")
    record = PredictionRecord(
        name=stored["name"],
        data=data,
        plan=plan,
        responses=responses,
        all_rows=stored["all_rows"],
        errors=errors,
        fit_times=stored["fit_times"],
        **restore_fields(stored, _RECORD_FIELDS),
    )
    require(record.n_runs == max(len(record.run_names), 1), "the number of runs")
    for later in record.later_runs:
        _check_responses(later, len(plan.test_rows), data)
        require({*later} == {*responses}, "a run")
    if (sample := record.training_sample) is not None:
        _restore_sets(vars(sample), data.n_samples)
        _check_responses(sample.responses, len(sample.rows), data)
        is_matched = len(sample) == len(plan) and {*sample.responses} == {*responses}
        require(is_matched, "the training sample")
    return record


def _check_responses(
    responses: dict[str, np.ndarray], n_entries: int, data: Dataset
) -> None:
    for method, values in responses.items():
        require(method in RESPONSES and len(values) == n_entries, "a model's length")
    if data.classes is None:
        return
    if "predict" in responses:
        _require_positions(responses["predict"], len(data.classes))
    if "predict_proba" in responses:
        columns = responses["predict_proba"].shape[1:]
        require(columns == data.classes.shape, "the number of probabilities in a row")


def _store_response(values: np.ndarray) -> Any:
    """The labels of several outputs are not held as codes, and may be objects."""
    if values.dtype.kind not in "OT":
        return values
    # Not np.unique: the entries of a failed split are zeros among the text.
    places: dict[Any, int] = {}
    codes = [places.setdefault(label, len(places)) for label in values.ravel()]
    labels = np.fromiter(places, dtype=object)
    return _store_column(labels, np.reshape(codes, values.shape))


def _restore_response(stored: Any) -> np.ndarray:
    if not isinstance(stored, dict):
        return stored
    labels, codes = _restore_column(stored)
    return labels[codes]


def _store_column(labels: np.ndarray, codes: np.ndarray) -> Stored:
    return {"labels": _store_labels(labels), "codes": codes}


def _restore_column(stored: Stored) -> tuple[np.ndarray, np.ndarray]:
    labels = _restore_labels(stored["labels"])
    _require_positions(stored["codes"], len(labels))
    return labels, stored["codes"]


def _restore_sets(stored: Stored, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    rows, offsets = stored["rows"], stored["offsets"]
    _require_positions(rows, n_samples)
    in_order = offsets[0] == 0 and (np.diff(offsets) >= 0).all()
    require(in_order and offsets[-1] == len(rows), "the sizes of the splits")
    return rows, offsets


def _require_positions(values: np.ndarray, count: int) -> None:
    within = values.dtype.kind in "iu" and ((values >= 0) & (values < count)).all()
    require(bool(within), "a row's or a label's number")


def require(holds: bool, what: str) -> None:
    """Refuse a file that contradicts itself; `read_archive` reports it as damaged."""
    if not holds:
        raise ValueError(f"{what} does not fit the rest")
