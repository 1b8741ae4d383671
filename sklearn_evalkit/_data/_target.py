"""The kinds of target. Each owns its responses, its default metrics and its baseline.

A response is what a model's `predict`, `predict_proba` or `decision_function` gives,
in the one form in which it is stored and scored.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._notes import Note
from .._notes.data import quantiles_cross

Responses = dict[str, np.ndarray]

# Finite, since scikit-learn's metrics refuse infinite scores.
_UNSEEN_CLASS_SCORE = -1e30
_TRIAL_ROWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class TargetKind:
    """A target that only the user's own scorer understands, such as survival times.

    The other kinds override what they know better. `y` has the form of the stored
    response of `predict`.
    """

    y: np.ndarray

    @property
    def description(self) -> str:
        """What `y` is, to end a message such as "This needs two classes, but ..."."""
        return "y is neither classes nor numbers"

    @property
    def default_metric(self) -> str | None:
        """The metric of a question that names none."""
        return None

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        """The columns of the default summary."""
        return ()

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        """The shape of one row's response to `predict`."""
        return self.y.shape[1:]

    @property
    def score_method(self) -> str:
        """The metric of the `score` method of scikit-learn's models."""
        return "r2"

    @property
    def model_classes(self) -> Any:
        """The `classes_` of a classifier that was fitted on all of `y`, or None."""
        return None

    def require_default_metric(self) -> str:
        """The default metric, or a refusal that asks for one."""
        if self.default_metric is None:
            raise ValueError(
                f"{self.description}, so there is no default metric. Pass a scorer of "
                "your own, as in scoring=make_scorer(function)."
            )
        return self.default_metric

    def n_columns(self, method: str) -> int:
        """How many numbers a response holds for each row."""
        return int(np.prod(self.prediction_shape))

    def stored(self, method: str, values: Any, model_classes: Any) -> np.ndarray:
        """A fitted model's response in its stored form.

        Predictions with other columns than expected are kept for the user's scorer.
        """
        if method == "predict" and values.size == len(values) * self.n_columns(method):
            return values.reshape(len(values), *self.prediction_shape)
        return values

    def as_given(self, method: str, values: np.ndarray) -> np.ndarray:
        """A stored response as the model gave it."""
        return values.copy()

    def as_scores(self, probabilities: np.ndarray) -> np.ndarray:
        """Stored probabilities in the form of a stored decision function."""
        return probabilities

    def column_labels(self, n_columns: int) -> list[Any]:
        """What each column of a response is for."""
        return list(range(n_columns))

    def notes_on(self, responses: Responses) -> tuple[Note, ...]:
        """What every result should say of one model's responses."""
        return ()

    def baseline(self, rows: np.ndarray, weights: np.ndarray | None) -> Responses:
        """What a model that ignores X predicts after training on these rows.

        Each response is that of a single row. `weights` are those of `rows`.
        """
        return {}

    def made_up(self, least_score: float) -> tuple[np.ndarray, Responses]:
        """A few rows with plausible responses, to try a metric on before any fit."""
        rows = np.arange(min(len(self.y), _TRIAL_ROWS))
        methods = "predict", "predict_proba", "decision_function"
        return rows, dict.fromkeys(methods, self.y[rows])


@dataclass(frozen=True, eq=False, repr=False)
class Classes(TargetKind):
    """One class for each row. `y` and predicted labels are positions in `labels`.

    Probabilities and scores have a column for every class, but the scores of two
    classes are those of the second alone.
    """

    labels: np.ndarray

    @property
    def description(self) -> str:
        return f"y has {len(self.labels)} classes"

    @property
    def default_metric(self) -> str:
        return "error"

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        if len(self.labels) == 2:
            return "error", "macro_f", "roc_auc", "brier"
        return "error", "macro_f", "log_loss"

    @property
    def score_method(self) -> str:
        return "accuracy"

    @property
    def model_classes(self) -> np.ndarray:
        return self.labels

    def as_given(self, method: str, values: np.ndarray) -> np.ndarray:
        return self.labels[values] if method == "predict" else values.copy()

    def as_scores(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities[:, 1] - 0.5 if len(self.labels) == 2 else probabilities

    def column_labels(self, n_columns: int) -> list[Any]:
        return list(self.labels)

    def n_columns(self, method: str) -> int:
        return 1 if method == "predict" else len(self.labels)

    def stored(self, method: str, values: Any, model_classes: Any) -> np.ndarray:
        if method == "predict":
            return self._encode(values.reshape(len(values)))
        seen = self._encode(
            self.labels if model_classes is None else np.asarray(model_classes)
        )
        if method == "predict_proba":
            return self._align(values.astype(np.result_type(values, 0.0)), seen, 0)
        if values.size == len(values) and len(seen) == 2:
            values = np.column_stack([-values, values])
        values = self._align(values, seen, _UNSEEN_CLASS_SCORE)
        return values[:, 1] if len(self.labels) == 2 else values

    def baseline(self, rows: np.ndarray, weights: np.ndarray | None) -> Responses:
        counts = np.bincount(self.y[rows], weights, len(self.labels))
        return {"predict": counts.argmax(), "predict_proba": counts / counts.sum()}

    def made_up(self, least_score: float) -> tuple[np.ndarray, Responses]:
        n_classes = len(self.labels)
        one_of_each = np.unique(self.y, return_index=True)[1]
        rows = np.union1d(np.arange(min(len(self.y), _TRIAL_ROWS)), one_of_each)
        shares = self.y[rows, None] == np.arange(n_classes)
        shares = (shares + least_score) / (1 + least_score * n_classes)
        return rows, {
            "predict": self.y[rows],
            "predict_proba": shares,
            "decision_function": self.as_scores(shares),
        }

    def _encode(self, labels: np.ndarray) -> np.ndarray:
        codes = self.labels[:-1].searchsorted(labels)
        unknown = self.labels[codes] != labels
        if unknown.any():
            raise ValueError(
                f"The model gave the label {labels[unknown].tolist()[0]!r}, which is "
                f"not among the classes of y, {self.labels.tolist()}."
            )
        return codes

    def _align(self, values: np.ndarray, seen: np.ndarray, fill: float) -> np.ndarray:
        """Add the columns of classes that were missing from the training rows."""
        if seen.tolist() == list(range(len(self.labels))):
            return values
        # LightGBM gives two columns even when it has seen one class.
        values = values.reshape(len(values), -1)[:, : 1 if len(seen) == 1 else None]
        aligned = np.full((len(values), len(self.labels)), fill, dtype=values.dtype)
        aligned[:, seen] = values
        return aligned


class ItemScores(TargetKind):
    """No target at all: `y` is zeros, and each row's response is its own score."""

    @property
    def description(self) -> str:
        return "this evaluation holds only each item's score"

    @property
    def default_metric(self) -> str:
        return "score"

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        return ("score",)


class SeveralLabels(TargetKind):
    """A label in each column. Probabilities and scores are those of the label 1."""

    @property
    def description(self) -> str:
        return "y has several outputs"

    @property
    def default_metric(self) -> str:
        return "error"

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        return ("error",)

    @property
    def score_method(self) -> str:
        return "accuracy"

    @property
    def model_classes(self) -> list[np.ndarray]:
        return [np.unique(column) for column in self.y.T]

    def baseline(self, rows: np.ndarray, weights: np.ndarray | None) -> Responses:
        y, most_frequent = self.y[rows], []
        for column in y.T:
            labels, codes = np.unique(column, return_inverse=True)
            most_frequent.append(labels[np.bincount(codes, weights).argmax()])
        return {
            "predict": np.array(most_frequent, dtype=y.dtype),
            "predict_proba": np.average(y == 1, axis=0, weights=weights),
        }


class Values(TargetKind):
    """Numbers, in one column or several."""

    @property
    def description(self) -> str:
        return "this is a regression"

    @property
    def default_metric(self) -> str:
        return "mse"

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        return "rmse", "mae", "r2"

    def baseline(self, rows: np.ndarray, weights: np.ndarray | None) -> Responses:
        return {"predict": np.average(self.y[rows], axis=0, weights=weights)}

    def made_up(self, least_score: float) -> tuple[np.ndarray, Responses]:
        rows, responses = super().made_up(least_score)
        # Not y itself: a deviance takes a zero as a target, but not as a prediction.
        # Nor its mean: y may be the labels of a model that does not declare its task.
        predicted = np.zeros((len(rows), *self.prediction_shape)) + self.y.max(axis=0)
        return rows, responses | {"predict": predicted}


@dataclass(frozen=True, eq=False, repr=False)
class Quantiles(Values):
    """Numbers whose quantiles are predicted: a column for each of several `levels`."""

    levels: tuple[float, ...]

    @property
    def description(self) -> str:
        return "the predictions are quantiles"

    @property
    def default_metric(self) -> str:
        return "pinball"

    @property
    def summary_metrics(self) -> tuple[str, ...]:
        of_interval = ("width", "interval_score") if len(self.levels) > 1 else ()
        return "pinball", "coverage", *of_interval

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return (len(self.levels),) if len(self.levels) > 1 else ()

    def stored(self, method: str, values: Any, model_classes: Any) -> np.ndarray:
        n_columns = values.size // len(values)
        if method == "predict" and n_columns != len(self.levels):
            raise ValueError(
                f"The quantiles {self.levels} need {len(self.levels)} predictions for "
                f"each row, got {n_columns}. Give the level of each column."
            )
        return super().stored(method, values, model_classes)

    def column_labels(self, n_columns: int) -> list[Any]:
        return list(self.levels)

    def notes_on(self, responses: Responses) -> tuple[Note, ...]:
        predicted = responses.get("predict")
        if predicted is None or predicted.ndim == 1:
            return ()
        n_crossed = int((predicted[:, :-1] > predicted[:, 1:]).any(axis=1).sum())
        return (quantiles_cross(n_crossed, len(predicted)),) if n_crossed else ()

    def baseline(self, rows: np.ndarray, weights: np.ndarray | None) -> Responses:
        """The lowest value with each level's share of the weight at or below it."""
        order = np.argsort(self.y[rows])
        total = np.cumsum(np.ones(len(rows)) if weights is None else weights[order])
        places = total.searchsorted(np.array(self.levels) * total[-1])
        return {"predict": self.y[rows][order[places]].reshape(self.prediction_shape)}
