"""Data, plans and records as JSON types and plain arrays, and back. X is left out."""

import datetime
import decimal
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

from .._splits import Dataset, Plan, design_named, offsets_of
from .._utils._validation import warn
from ._batch import RESPONSES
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
        "pos_label": _store_label(data.pos_label),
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
        _require(column is None or column.shape == y.shape[:1], "a column's length")
    return Dataset(
        X=None,
        given_y=y,
        y=y,
        task=task,
        classes=classes,
        codes=codes,
        groups=groups,
        group_codes=group_codes,
        sample_weight=weights,
        pos_label=_restore_label(stored["pos_label"]),
    )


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
        "notes": list(plan.notes),
        "is_default": plan.is_default,
        "adjustment": plan.adjustment,
        "times": plan.times,
        "timeless_design": plan.timeless_design and plan.timeless_design.name,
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
        _require(values is None or len(values) == len(offsets) - 1, "the splits' count")
    _require(draws is None or draws.shape[1:] == (n_samples,), "the resamples' size")
    times, timeless = stored["times"], stored["timeless_design"]
    _require(times is None or times.shape == (n_samples,), "the number of times")
    return Plan(
        design=design_named(stored["design"]),
        n_samples=n_samples,
        test_rows=test_rows,
        offsets=offsets,
        trains=trains,
        draws=draws,
        notes=tuple(stored["notes"]),
        is_default=stored["is_default"],
        adjustment=stored.get("adjustment", ""),
        times=times,
        timeless_design=timeless and design_named(timeless),
        **labels,
    )


def store_record(record: PredictionRecord) -> Stored:
    """The record without its data and its plan, which several may share."""
    return {
        "name": record.name,
        "responses": {k: _store_response(v) for k, v in record.responses.items()},
        "all_rows": record.all_rows,
        "errors": {str(split): text for split, text in record.errors.items()},
        "fit_times": record.fit_times,
        "n_fits": record.n_fits,
        "path": record.path,
        "path_reason": record.path_reason,
    }


def restore_record(stored: Stored, data: Dataset, plan: Plan) -> PredictionRecord:
    responses = {k: _restore_response(v) for k, v in stored["responses"].items()}
    n_entries = plan.entry_offsets(stored["all_rows"])[-1]
    for method, values in responses.items():
        _require(method in RESPONSES and len(values) == n_entries, "a model's length")
    if data.classes is not None and "predict" in responses:
        _require_positions(responses["predict"], len(data.classes))
    return PredictionRecord(
        name=stored["name"],
        data=data,
        plan=plan,
        responses=responses,
        all_rows=stored["all_rows"],
        errors={int(split): text for split, text in stored["errors"].items()},
        fit_times=stored["fit_times"],
        n_fits=stored["n_fits"],
        path=stored["path"],
        path_reason=stored["path_reason"],
    )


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
    if labels.dtype.kind in "OT":
        return {"labels": list(map(_store_label, labels)), "codes": codes}
    return {"labels": labels, "codes": codes}


def _restore_column(stored: Stored) -> tuple[np.ndarray, np.ndarray]:
    labels = stored["labels"]
    if isinstance(labels, list):
        labels = np.fromiter(map(_restore_label, labels), dtype=object)
    _require_positions(stored["codes"], len(labels))
    return labels, stored["codes"]


def _restore_sets(stored: Stored, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    rows, offsets = stored["rows"], stored["offsets"]
    _require_positions(rows, n_samples)
    in_order = offsets[0] == 0 and (np.diff(offsets) >= 0).all()
    _require(in_order and offsets[-1] == len(rows), "the sizes of the splits")
    return rows, offsets


def _require_positions(values: np.ndarray, count: int) -> None:
    within = values.dtype.kind in "iu" and ((values >= 0) & (values < count)).all()
    _require(bool(within), "a row's or a label's number")


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} does not fit the rest")
