"""Reading predictions from elsewhere as labels, probabilities, scores or values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._data._target import Responses
from .._splits import Dataset
from .._utils._arrays import to_array
from .._utils._column_names import (
    class_of_single_column,
    match_columns,
    match_levels,
    shortened,
)
from .._utils._result import format_count
from .._utils._validation import check_option
from ..stats._labels import class_of_scores

READINGS = ("labels", "probabilities", "scores", "values")
# scikit-learn's names for them. What `predict` gave depends on the task.
_METHODS = {"predict_proba": "probabilities", "decision_function": "scores"}
MANY_CLASSES = 20
# Probabilities rounded to two decimals, or held in half precision, still pass.
_SUM_TOLERANCE_PER_CLASS, _MAX_SUM_TOLERANCE = 0.005, 0.03
# Mostly inside [0, 1], numbers may be faulty probabilities as well as scores.
_MOSTLY = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class GivenPredictions:
    """One model's predictions, with one line for each row of each repeat.

    `column_names` has a list for each frame or series that they came in. `can_be_told`
    is whether the call takes ``response=`` and ``classes=``, which errors then advise.
    """

    name: str
    values: np.ndarray
    response: str
    column_names: Sequence[list[Any]] = ([],)
    can_be_told: bool = True

    def __str__(self) -> str:
        return f"The predictions of {self.name!r}"

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "biuf"

    @property
    def share_in_unit_range(self) -> float:
        return float(np.mean((self.values >= 0) & (self.values <= 1)))

    def refusal(self, problem: str, by_option: str = "") -> ValueError:
        """An error about these predictions, with the options that would mend it."""
        advice = f" {by_option}" if by_option and self.can_be_told else ""
        return ValueError(f"{self} {problem}{advice}")

    def in_order_of(
        self, labels: Sequence[Any], match: Callable[..., list[int]] = match_columns
    ) -> "GivenPredictions":
        """The same, with the columns of each repeat matched to these labels."""
        blocks = np.split(self.values, len(self.column_names))
        ordered = [
            block[:, match(names, labels, repr(self.name))]
            for block, names in zip(blocks, self.column_names, strict=True)
        ]
        return replace(self, values=np.concatenate(ordered), column_names=([],))


def has_fractions(values: np.ndarray) -> bool:
    return values.dtype.kind == "f" and bool(np.any(values % 1))


def responses_by_model(response: Any, models: Sequence[str]) -> dict[str, str]:
    """The `response` argument, for each model."""
    chosen = (
        response if isinstance(response, Mapping) else dict.fromkeys(models, response)
    )
    for name, value in chosen.items():
        check_option("model", name, models)
        check_option("response", value, ["auto", *READINGS, "predict", *_METHODS])
    by_model = {name: chosen.get(name, "auto") for name in models}
    return {name: _METHODS.get(value, value) for name, value in by_model.items()}


def as_array(values: Any, what: str) -> np.ndarray:
    """A plain array with nothing missing, and numbers held as numbers."""
    if values is None:
        raise ValueError(f"{what} is None. Give each row one entry.")
    try:
        array = to_array(values)
    except ValueError:
        raise ValueError(
            f"{what} has entries of different lengths. Give each row one entry, or one "
            "for each class."
        ) from None
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ValueError(f"{what} has masked values. Drop those rows for every model.")
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        # NumPy has turned any NaN or number among the text into text.
        objects = np.array(values, dtype=object)
        return array if _is_text(objects) else as_array(objects, what)
    if array.dtype.kind in "fc":
        missing = ~np.isfinite(array)
    elif array.dtype == object and not _is_text(array):
        kinds = set(map(type, array.flat))
        if all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
            return as_array(np.array(array.tolist()), what)
        if all(issubclass(kind, list | np.ndarray) for kind in kinds):
            return as_array(array.tolist(), what)
        missing = np.vectorize(_is_missing, otypes=[bool])(array)
    else:
        return array
    if missing.any():
        raise ValueError(
            f"{what} has NaN, missing or infinite values ({missing.sum():,}, the first "
            f"at position {', '.join(map(str, np.argwhere(missing)[0]))}). Drop those "
            "rows for every model, or fill them in."
        )
    return array


def _is_text(objects: np.ndarray) -> bool:
    return set(map(type, objects.flat)) <= {str, np.str_}


def _is_missing(value: Any) -> bool:
    # pandas.NA refuses to say whether it equals itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def task_of_predictions(
    y: np.ndarray, given: Sequence[GivenPredictions], has_classes: bool
) -> str | None:
    """Whether the models are classifiers or regressors; an error if it is unclear."""
    named = {model.response for model in given} & set(READINGS)
    if "values" in named and (has_classes or len(named) > 1):
        raise ValueError(
            'response="values" is for regression, so it cannot go with classes, '
            "pos_label or another model's labels, probabilities or scores."
        )
    if y.dtype.names:
        return None  # records, such as survival times
    if named or has_classes:
        return "regressor" if "values" in named else "classifier"
    if y.dtype.kind not in "biuf" or has_fractions(y):
        return "regressor" if has_fractions(y) else "classifier"
    n_values = len(np.unique(y))
    if n_values <= 2 or any(m.values.ndim > y.ndim or not m.is_numeric for m in given):
        return "classifier"
    fractional = [model for model in given if has_fractions(model.values)]
    if n_values <= MANY_CLASSES and not fractional:
        return "classifier"
    if any(n_values > MANY_CLASSES or m.share_in_unit_range < 1 for m in fractional):
        return "regressor"
    as_labels, as_values = 'response="labels"', 'response="values"'
    if not given[0].can_be_told:
        as_labels, as_values = "metric='accuracy'", "metric='mse'"
    if fractional:
        raise fractional[0].refusal(
            f"are one number from 0 to 1 for each row, but y_true has {n_values} "
            "different values. For classes, pass one column of probabilities for "
            f"each; for regression, pass {as_values}."
        )
    raise ValueError(
        f"y_true has {n_values} different whole numbers and the predictions are whole "
        f"too, so they may be classes or quantities. Pass {as_labels} or {as_values}."
    )


def read(
    given: GivenPredictions, data: Dataset, order: np.ndarray | None
) -> tuple[str, Responses]:
    """What the predictions are read as, and their responses in the stored form.

    `order` is the user's order of the classes, as positions in ``data.classes``.
    """
    if data.output_names and given.values.shape[1:] == data.y.shape[1:]:
        given = given.in_order_of(data.output_names)
    if data.task is None:
        given = _in_order_of_any_classes(given, data.y)
        return "given", {"predict": given.values.copy()}
    reading = _reading_of(given, data)
    if data.quantiles is not None:
        return "quantiles", {"predict": _read_quantiles(given, data.quantiles)}
    if reading == "values":
        if data.y.ndim > 1:  # further columns for one target are left to a scorer
            _require_shape_of_y(given, data, reading)
        return reading, {"predict": given.values.astype(float)}
    if reading == "labels":
        _require_shape_of_y(given, data, reading)
        return reading, {"predict": _read_labels(given, data)}
    precision = np.float32 if given.values.dtype == np.float32 else float
    given = replace(given, values=given.values.astype(precision))
    if reading == "probabilities":
        _require_unit_range(given)
    if data.classes is None:
        return reading, _read_column_per_label(given, data, reading)
    if given.values.ndim == 1:
        return _read_single_column(given, data, reading)
    return reading, _read_column_per_class(given, data.classes, order, reading)


def _in_order_of_any_classes(
    given: GivenPredictions, y: np.ndarray
) -> GivenPredictions:
    """Predictions that go to a function unread may still have a column per class."""
    if y.ndim > 1 or y.dtype.names or has_fractions(y) or given.values.ndim == 1:
        return given
    labels = np.unique(y).tolist()
    if len(labels) != given.values.shape[1]:
        return given
    return given.in_order_of(labels, partial(match_columns, is_ordered=True))


def _reading_of(given: GivenPredictions, data: Dataset) -> str:
    reading = given.response
    if not data.is_classifier:
        reading = "values"
    elif reading == "predict":
        reading = "labels"
    elif reading == "auto":
        reading = _guess_reading(given, data)
    if reading != "labels" and not given.is_numeric:
        raise given.refusal(
            f"must be numbers to be read as {reading}, but hold "
            f"{given.values.ravel()[:1].tolist()[0]!r:.60}. Convert them to numbers."
        )
    return reading


def _guess_reading(given: GivenPredictions, data: Dataset) -> str:
    values = given.values
    is_like_y = values.ndim == data.y.ndim and not has_fractions(values)
    if is_like_y or not given.is_numeric:
        return "labels"
    inside = given.share_in_unit_range
    if inside == 1:
        return "probabilities"
    if values.min() < 0 < values.max() and inside < _MOSTLY:
        return "scores"
    otherwise = (
        'Otherwise pass response="scores" if they only rank the rows, or '
        'response="values" for regression.'
    )
    if values.max() <= 0:
        raise given.refusal(
            "are all 0 or less, so they are not probabilities. If they are "
            "log-probabilities, pass np.exp of them.",
            otherwise,
        )
    raise given.refusal(
        f"run from {values.min():.4g} to {values.max():.4g}, outside [0, 1], so they "
        "are not probabilities. If they are percentages, divide by 100.",
        otherwise,
    )


def _require_shape_of_y(given: GivenPredictions, data: Dataset, reading: str) -> None:
    if given.values.shape[1:] != data.y.shape[1:]:
        raise given.refusal(
            f"are read as {reading}, so each row needs the shape of a row of y_true, "
            f"{data.y.shape[1:]}, but has shape {given.values.shape[1:]}."
        )


def _require_unit_range(given: GivenPredictions) -> None:
    low, high = given.values.min(), given.values.max()
    if low < 0 or high > 1:
        raise given.refusal(
            f"run from {low:.4g} to {high:.4g}, but probabilities lie in [0, 1]. "
            "Rescale them.",
            'If they only rank the rows, pass response="scores".',
        )


def _read_quantiles(given: GivenPredictions, levels: tuple[float, ...]) -> np.ndarray:
    table = given.values.astype(float).reshape(len(given.values), -1)
    if table.shape[1] != len(levels):
        raise given.refusal(
            f"have {format_count(table.shape[1], 'column')}, but the quantiles are "
            f"{levels}. Give the level of each column."
        )
    table = replace(given, values=table).in_order_of(levels, match_levels).values
    return table if len(levels) > 1 else table[:, 0]


def _read_labels(given: GivenPredictions, data: Dataset) -> np.ndarray:
    values = given.values
    known = np.unique(data.y) if data.classes is None else data.classes
    (example,), (true,) = values.ravel()[:1].tolist(), known[:1].tolist()
    kinds = {isinstance(v, str) for v in (example, true)}
    if len(kinds) > 1 or given.is_numeric != (known.dtype.kind in "biuf"):
        raise ValueError(
            f"y_true has labels like {true!r:.60}, but {given.name!r} predicts labels "
            f"of another type, like {example!r:.60}. Encode both in the same way."
        )
    if has_fractions(values):
        raise given.refusal(
            "must hold class labels, but have fractions. Turn them into labels.",
            'Or pass response="probabilities", "scores" or "values".',
        )
    position = {label: code for code, label in enumerate(known.tolist())}
    codes = np.array([position.get(label, -1) for label in values.ravel().tolist()])
    if (codes < 0).any():
        raise given.refusal(
            f"hold the label {values.ravel()[codes < 0].tolist()[0]!r:.60}, which is "
            f"not among the classes, {shortened(known.tolist())}. Encode both in the "
            "same way.",
            "If it is a real class, list them all in classes=; if these are not "
            'labels, pass response="scores" or response="values".',
        )
    return values.copy() if data.classes is None else codes


def _read_column_per_label(
    given: GivenPredictions, data: Dataset, reading: str
) -> Responses:
    _require_shape_of_y(given, data, reading)
    values = given.values
    if reading == "scores":
        return {"decision_function": values}
    sum_to_one = np.allclose(values.sum(axis=1), 1, atol=_MAX_SUM_TOLERANCE)
    if sum_to_one and (data.y.sum(axis=1) == 1).all():
        raise given.refusal(
            "sum to 1 and y_true has a single 1 in each row, so these are classes, and "
            "not separate labels. Pass y_true.argmax(axis=1)."
        )
    return {"predict": (values >= 0.5) * 1, "predict_proba": values}


def _read_single_column(
    given: GivenPredictions, data: Dataset, reading: str
) -> tuple[str, Responses]:
    values, code = given.values, _class_of_column(given, data, reading)
    assert data.classes is not None
    described = f"{reading} of {data.classes.tolist()[code]!r}"
    if reading == "scores":
        return described, {"decision_function": values if code else -values}
    columns = [1 - values, values] if code else [values, 1 - values]
    labels = np.where(values >= 0.5, code, 1 - code)
    return described, {"predict": labels, "predict_proba": np.column_stack(columns)}


def _class_of_column(given: GivenPredictions, data: Dataset, reading: str) -> int:
    """The code of the positive class, which a single column must be for."""
    classes = [] if data.classes is None else data.classes.tolist()
    has_one_column = f"{given.name!r} has one column of {reading}"
    if len(classes) != 2:
        raise ValueError(
            f"{has_one_column}, which needs two classes, but {data.kind.description}. "
            "Pass one column for each class."
        )
    code = classes.index(class_of_scores(classes, data.pos_label, has_one_column))
    for name in {name for names in given.column_names for name in names}:
        if class_of_single_column(name, classes) == 1 - code:
            raise ValueError(
                f"{given.name!r} is the column {name!r}, but the positive class is "
                f"{classes[code]!r}. Pass that class's column, or "
                f"pos_label={classes[1 - code]!r}. If the name stands for no class, "
                "pass .to_numpy()."
            )
    return code


def _read_column_per_class(
    given: GivenPredictions, classes: np.ndarray, order: np.ndarray | None, reading: str
) -> Responses:
    if given.values.shape[1] != len(classes):
        raise given.refusal(
            f"have {given.values.shape[1]} columns, but there are {len(classes)} "
            f"classes, {shortened(classes.tolist())}. Pass one column for each class.",
            "If y_true lacks some classes, list them all in classes=. If the columns "
            "are quantiles or bounds, pass their levels as quantiles=.",
        )
    if order is None:
        values = given.in_order_of(classes.tolist()).values
    else:
        match = partial(match_columns, is_ordered=True)
        listed = given.in_order_of(classes[order].tolist(), match)
        values = listed.values[:, np.argsort(order)]
    if reading == "probabilities":
        values = _summing_to_one(given, values)
        return {"predict": values.argmax(axis=1), "predict_proba": values}
    scores = values[:, 1] - values[:, 0] if len(classes) == 2 else values
    return {"predict": values.argmax(axis=1), "decision_function": scores}


def _summing_to_one(given: GivenPredictions, values: np.ndarray) -> np.ndarray:
    sums = values.sum(axis=1, dtype=float)
    tolerance = min(_SUM_TOLERANCE_PER_CLASS * values.shape[1], _MAX_SUM_TOLERANCE)
    if (off := np.abs(sums - 1) > tolerance + 1e-9).any():
        raise given.refusal(
            f"do not sum to 1 in {off.sum():,} of {len(off):,} rows: row "
            f"{off.argmax()} sums to {sums[off.argmax()]:.4g}. Pass a probability for "
            "every class.",
            'If they only rank the rows, pass response="scores".',
        )
    # scikit-learn's metrics refuse, or warn of, what rounding has left.
    rounded = np.abs(sums - 1) > 4 * np.finfo(values.dtype).eps
    values[rounded] /= sums[rounded, None]
    return values
