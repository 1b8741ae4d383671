"""Checks of class labels, and the rule that picks the positive class."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._notes.data import positive_class_is_assumed
from .._utils._arrays import as_labels, check_same_length, encode, to_array
from .._utils._validation import warn


class _Unnamed(int):
    """A default `pos_label` that can be told from one that the caller named."""


UNNAMED = _Unnamed(1)


def check_labels(name: str, values: ArrayLike) -> np.ndarray:
    """Return a vector of class labels: all text, or all whole numbers."""
    labels = as_labels(values, name)
    if labels.ndim != 1 or not labels.size:
        raise ValueError(
            f"{name} must hold one label for each row, got shape {labels.shape}."
        )
    if labels.dtype == object:
        if all(isinstance(label, str) for label in labels):
            return to_array(labels.tolist())
        labels = np.array(labels.tolist())
        if labels.dtype.kind not in "biuf":
            raise ValueError(f"{name} has missing labels, or mixes text and numbers.")
    if labels.dtype.kind == "f" and not (
        np.isfinite(labels).all() and np.array_equal(labels, np.round(labels))
    ):
        raise ValueError(
            f"{name} must hold class labels, but has fractions or missing values."
        )
    return labels


def check_length(name: str, values: np.ndarray, y_true: np.ndarray) -> None:
    """Refuse `values` that are not one for each row."""
    if values.shape != y_true.shape:
        raise ValueError(
            f"y_true has {len(y_true)} rows, but {name} has shape {values.shape}."
        )


def is_right(y_true: ArrayLike, name: str, y_pred: ArrayLike) -> np.ndarray:
    """Whether each prediction is its row's label."""
    truth, predicted = check_labels("y_true", y_true), check_labels(name, y_pred)
    check_length(name, predicted, truth)
    if _is_text(truth) != _is_text(predicted):
        raise ValueError(
            f"y_true has labels like {truth[:1].tolist()[0]!r}, but {name} has "
            f"labels like {predicted[:1].tolist()[0]!r}. Encode both in the same way."
        )
    return truth == predicted


def positive_class(classes: list[Any], pos_label: Any) -> Any:
    """The positive class, everywhere: the one named, or else 1 or True.

    A sample of one class may lack it.
    """
    pos_label = None if pos_label is UNNAMED else pos_label
    chosen = 1 if pos_label is None else pos_label
    are_text = isinstance(classes[0], str | bytes)
    if chosen in classes:
        chosen = classes[classes.index(chosen)]
    elif len(classes) > 1 or are_text != isinstance(chosen, str | bytes):
        problem = f"pos_label={pos_label!r} is not one of the labels {classes}"
        if pos_label is None:
            problem = f"The labels are {classes}, and none of them is 1 or True"
        raise ValueError(
            f"{problem}. Set pos_label to the positive class; it is never guessed."
        )
    if pos_label is None and not set(classes) <= {-1, 0, 1}:
        warn(positive_class_is_assumed(classes, chosen))
    return chosen


def event_and_scores(
    y_true: Any, y_score: Any, pos_label: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are positive, and that class's scores: given alone, or for all."""
    check_same_length(y_true=y_true, y_score=y_score)
    labels, codes = encode(y_true, "y_true")
    classes, scores = check_labels("y_true", labels).tolist(), np.asarray(y_score)
    if len(classes) > 2 and (pos_label is UNNAMED or pos_label is None):
        raise ValueError(
            f"This metric is about one class, but there are {len(classes)}. Name one "
            "to take against the rest, as in metrics.get_scorer(name, pos_label="
            f"{classes[-1]!r})."
        )
    label = positive_class(classes, pos_label)
    code = classes.index(label) if label in classes else -1
    if scores.ndim == 2:
        if scores.shape[1] != len(classes) or code < 0:
            raise ValueError(
                f"The predictions have {scores.shape[1]} columns, but y_true holds the "
                f"classes {classes}. Pass the column of {label!r} alone."
            )
        scores = scores[:, code]
    return codes == code, scores


def class_of_scores(classes: list[Any], pos_label: Any, scores: str) -> Any:
    """Which of two classes a single column is for. `scores` opens the refusal.

    A wrong guess turns the scores round. For the labels 1 and 2 there is no custom to
    follow: scikit-learn's rates take 1 as positive, and its AUC takes 2.
    """
    is_named = pos_label is not None and pos_label is not UNNAMED
    if not is_named and classes not in ([0, 1], [-1, 1]):
        raise ValueError(
            f"{scores}, and the labels are {classes[0]!r} and {classes[1]!r}. Set "
            f"pos_label to say which class it is for: pos_label={classes[0]!r} or "
            f"pos_label={classes[1]!r}."
        )
    return positive_class(classes, pos_label)


def split_by_class(labels: np.ndarray, pos_label: Any) -> tuple[np.ndarray, Any]:
    """Whether each of two-class `labels` is what high scores stand for, and which."""
    classes = np.unique(labels).tolist()
    if len(classes) != 2:
        raise ValueError(f"y_true must hold exactly 2 classes, got {len(classes)}.")
    chosen = class_of_scores(classes, pos_label, "There is one score for each row")
    return labels == chosen, chosen


def _is_text(labels: np.ndarray) -> bool:
    return labels.dtype.kind in "USO"
