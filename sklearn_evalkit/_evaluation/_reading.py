"""Reading predictions from elsewhere as labels, probabilities, scores or values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimation._score_interval import check_column_name
from .._predictions._holder import positive_code
from .._splits import Dataset
from .._utils._arrays import class_columns
from .._utils._validation import check_option

READINGS = ("labels", "probabilities", "scores", "values")
# scikit-learn's names for them. What `predict` gave depends on the task.
_METHODS = {"predict_proba": "probabilities", "decision_function": "scores"}
_MANY_CLASSES = 20
# Probabilities rounded to two decimals, or held in half precision, still pass.
_SUM_TOLERANCE_PER_CLASS, _MAX_SUM_TOLERANCE = 0.005, 0.03
# Mostly inside [0, 1], numbers may be faulty probabilities as well as scores.
_MOSTLY = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Given:
    """One model's predictions, with one line for each row of each repeat."""

    name: str
    values: np.ndarray
    response: str
    original: Any

    def __str__(self) -> str:
        return f"The predictions of {self.name!r}"

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "biuf"

    @property
    def is_whole(self) -> bool:
        return not has_fractions(self.values)

    @property
    def share_in_unit_range(self) -> float:
        return float(np.mean((self.values >= 0) & (self.values <= 1)))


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
    found = {name: chosen.get(name, "auto") for name in models}
    return {name: _METHODS.get(value, value) for name, value in found.items()}


def as_array(values: Any, what: str) -> np.ndarray:
    """A plain array with nothing missing, and numbers held as numbers."""
    if values is None:
        raise ValueError(f"{what} is None. Give each row one entry.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(
            f"{what} has entries of different lengths. Give each row one entry, or one "
            "for each class."
        ) from None
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ValueError(f"{what} has masked values. Drop those rows for every model.")
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        array = np.array(values, dtype=object)  # NumPy would turn NaN into "nan"
    if array.dtype.kind in "fc":
        missing = ~np.isfinite(array)
    elif array.dtype == object:
        kinds = {type(value) for value in array.flat}
        if kinds <= {str, np.str_}:
            return array.astype(str) if isinstance(values, list | tuple) else array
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


def _is_missing(value: Any) -> bool:
    # pandas.NA refuses to say whether it equals itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def task_of_predictions(
    y: np.ndarray, given: Sequence[Given], has_classes: bool
) -> str:
    """Whether the models are classifiers or regressors; or a question."""
    named = {model.response for model in given} & set(READINGS)
    if "values" in named and (has_classes or len(named) > 1):
        raise ValueError(
            'response="values" is for regression, so it cannot go with classes, '
            "pos_label or another model's labels, probabilities or scores."
        )
    if named or has_classes:
        return "regressor" if "values" in named else "classifier"
    if y.dtype.kind not in "biuf" or has_fractions(y):
        return "regressor" if has_fractions(y) else "classifier"
    n_values = len(np.unique(y))
    if n_values <= 2 or any(m.values.ndim > y.ndim or not m.is_numeric for m in given):
        return "classifier"
    fractional = [model for model in given if not model.is_whole]
    if n_values <= _MANY_CLASSES and not fractional:
        return "classifier"
    if any(n_values > _MANY_CLASSES or m.share_in_unit_range < 1 for m in fractional):
        return "regressor"
    if fractional:
        raise ValueError(
            f"{fractional[0]} are one number from 0 to 1 for each row, but y_true has "
            f"{n_values} different values. For classes, pass one column of "
            'probabilities for each; for regression, pass response="values".'
        )
    raise ValueError(
        f"y_true has {n_values} different whole numbers and the predictions are whole "
        'too, so they may be classes or quantities. Pass response="labels" or '
        'response="values".'
    )


def read(
    given: Given, data: Dataset, order: np.ndarray | None
) -> tuple[str, dict[str, np.ndarray]]:
    """The reading, and the responses as a record stores them.

    `order` is the user's order of the classes, as positions in ``data.classes``.
    """
    reading = given.response
    if not data.is_classifier:
        reading = "values"
    elif reading == "predict":
        reading = "labels"
    elif reading == "auto":
        reading = _guess(given, data)
    if reading != "labels" and not given.is_numeric:
        raise ValueError(
            f"{given} must be numbers to be read as {reading}, but hold "
            f"{given.values.ravel()[:1].tolist()[0]!r}. Convert them to numbers."
        )
    values = given.values
    is_like_y = reading in ("labels", "values") or data.classes is None
    if is_like_y and values.shape[1:] != data.y.shape[1:]:
        raise ValueError(
            f"{given} are read as {reading}, so each row needs the shape of a row "
            f"of y_true, {data.y.shape[1:]}, but has {values.shape[1:]}."
        )
    if reading == "values":
        return reading, {"predict": values.astype(float)}
    if reading == "labels":
        return reading, {"predict": _labels(given, data)}

    values = values.astype(values.dtype if values.dtype == np.float32 else float)
    if reading == "probabilities":
        _check_probabilities(given, values, data.classes is not None)
    if data.classes is None:  # one column for each label
        if reading == "scores":
            return reading, {"decision_function": values}
        _refuse_one_hot(given, values, data)
        return reading, {"predict": (values >= 0.5) * 1, "predict_proba": values}
    if values.ndim == 1:
        purpose = f"Reading one number a row as the {reading} of {given.name!r}"
        _require_a_clear_class(data, purpose)
        code = positive_code(data, purpose, of_scores=True)
        classes = data.classes.tolist()
        check_column_name(given.original, repr(given.name), classes, classes[code])
        reading += f" of {classes[code]!r}"
        if reading.startswith("scores"):
            return reading, {"decision_function": values if code else -values}
        columns = [1 - values, values] if code else [values, 1 - values]
        labels = np.where(values >= 0.5, code, 1 - code)
        return reading, {"predict": labels, "predict_proba": np.column_stack(columns)}

    values = _in_class_order(given, values, data.classes, order)
    labels = values.argmax(axis=1)
    if reading == "probabilities":
        return reading, {"predict": labels, "predict_proba": values}
    scores = values[:, 1] - values[:, 0] if values.shape[1] == 2 else values
    return reading, {"predict": labels, "decision_function": scores}


def _guess(given: Given, data: Dataset) -> str:
    values = given.values
    if not given.is_numeric or (values.ndim == data.y.ndim and given.is_whole):
        return "labels"
    inside = given.share_in_unit_range
    if inside == 1:
        return "probabilities"
    if values.min() < 0 < values.max() and inside < _MOSTLY:
        return "scores"
    if values.max() <= 0:
        raise ValueError(
            f"{given} are all 0 or less, so they are not probabilities. If they are "
            "log-probabilities, pass np.exp of them. Otherwise pass "
            'response="scores" if they only rank the rows, or response="values" for '
            "regression."
        )
    raise ValueError(
        f"{given} run from {values.min():.4g} to {values.max():.4g}, outside [0, 1], "
        "so they are not probabilities. If they are percentages, divide by 100. "
        'Otherwise pass response="scores" if they only rank the rows, or '
        'response="values" for regression.'
    )


def _require_a_clear_class(data: Dataset, purpose: str) -> None:
    """scikit-learn's rates take 1 as positive, but its AUC the greater label."""
    labels = [] if data.classes is None else data.classes.tolist()
    if data.pos_label is None and len(labels) == 2 and labels[0] == 1:
        raise ValueError(
            f"{purpose} needs the class that they are of. Pass pos_label=1 or "
            f"pos_label={labels[1]!r}."
        )


def _refuse_one_hot(given: Given, values: np.ndarray, data: Dataset) -> None:
    sums = values.sum(axis=1)
    if (data.y.sum(axis=1) == 1).all() and np.allclose(
        sums, 1, atol=_MAX_SUM_TOLERANCE
    ):
        raise ValueError(
            f"{given} sum to 1 and y_true has a single 1 in each row, so these are "
            "classes, and not separate labels. Pass y_true.argmax(axis=1)."
        )


def _labels(given: Given, data: Dataset) -> np.ndarray:
    values = given.values
    known = np.unique(data.y) if data.classes is None else data.classes
    (example,), (true,) = values.ravel()[:1].tolist(), known[:1].tolist()
    kinds = {isinstance(v, str) for v in (example, true)}
    if len(kinds) > 1 or given.is_numeric != (known.dtype.kind in "biuf"):
        raise ValueError(
            f"y_true has labels like {true!r}, but {given.name!r} predicts labels of "
            f"another type, like {example!r}. Encode both in the same way."
        )
    position = {label: code for code, label in enumerate(known.tolist())}
    codes = np.array([position.get(label, -1) for label in values.ravel().tolist()])
    if (codes < 0).any():
        raise ValueError(
            f"{given} hold the label {values.ravel()[codes < 0].tolist()[0]!r}, which "
            f"is not among the classes, {_some(known.tolist())}. Encode both in the "
            "same way. If it is a real class, list them all in classes=; if these are "
            'not labels, pass response="scores" or response="values".'
        )
    return values.copy() if data.classes is None else codes


def _check_probabilities(given: Given, values: np.ndarray, sum_to_one: bool) -> None:
    if values.min() < 0 or values.max() > 1:
        raise ValueError(
            f"{given} run from {values.min():.4g} to {values.max():.4g}, but "
            'probabilities lie in [0, 1]. Rescale them, or pass response="scores".'
        )
    if values.ndim == 1 or not sum_to_one:
        return
    sums = values.sum(axis=1, dtype=float)
    tolerance = min(_SUM_TOLERANCE_PER_CLASS * values.shape[1], _MAX_SUM_TOLERANCE)
    if (off := np.abs(sums - 1) > tolerance + 1e-9).any():
        raise ValueError(
            f"{given} do not sum to 1 in {off.sum():,} of {len(off):,} rows: row "
            f"{off.argmax()} sums to {sums[off.argmax()]:.4g}. Pass a probability for "
            'every class, or response="scores".'
        )
    # scikit-learn's metrics refuse, or warn of, what rounding has left.
    rounded = np.abs(sums - 1) > 4 * np.finfo(values.dtype).eps
    values[rounded] /= sums[rounded, None]


def _in_class_order(
    given: Given, values: np.ndarray, classes: np.ndarray, order: np.ndarray | None
) -> np.ndarray:
    labels = classes.tolist()
    if values.shape[1] != len(labels):
        raise ValueError(
            f"{given} have {values.shape[1]} columns, but there are {len(labels)} "
            f"classes, {_some(labels)}. Pass one column for each class, and name the "
            "columns' classes in classes= if y_true lacks some."
        )
    names = list(getattr(given.original, "columns", ()))
    if order is not None and names in ([], list(range(len(labels)))):
        return values[:, np.argsort(order)]
    listed = labels if order is None else classes[order].tolist()
    values = values[:, class_columns(given.original, listed, repr(given.name))]
    return values if order is None else values[:, np.argsort(order)]


def _some(labels: list[Any]) -> str:
    return repr(labels) if len(labels) <= 10 else f"{repr(labels[:10])[:-1]}, ...]"
