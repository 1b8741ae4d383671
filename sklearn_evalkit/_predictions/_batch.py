"""Stored predictions, and a stand-in estimator that replays them to a scorer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags

from .._splits import Dataset, gather_segments
from .._utils._estimators import has_method

RESPONSES = ("predict", "predict_proba", "decision_function")


def offered_responses(estimator: Any) -> tuple[str, ...]:
    """The responses that an estimator will have once it is fitted."""
    return tuple(name for name in RESPONSES if has_method(estimator, name))


@dataclass(frozen=True, eq=False, repr=False)
class PredictionBatch:
    """Responses for `rows`, in segments that are scored apart.

    They are in the form in which the kind of target stores them.
    """

    rows: np.ndarray
    offsets: np.ndarray
    responses: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(
        self, positions: Any, offsets: np.ndarray | None = None
    ) -> "PredictionBatch":
        """Some entries, as one segment unless `offsets` are given."""
        rows = self.rows[positions]
        return PredictionBatch(
            rows,
            np.array([0, len(rows)]) if offsets is None else offsets,
            {name: values[positions] for name, values in self.responses.items()},
        )

    def segments(self, which: Any) -> "PredictionBatch":
        """Some segments, by position or mask."""
        chosen = np.arange(len(self))[which]
        return self.take(*gather_segments(self.offsets, chosen))

    def segment(self, index: int) -> "PredictionBatch":
        return self.take(slice(self.offsets[index], self.offsets[index + 1]))


class NeedsLiveModel(Exception):
    """A scorer asked for something that stored predictions cannot give."""


class Replay(BaseEstimator):
    """Answers a scorer as the fitted model did, and notes what it was asked."""

    def __init__(self, data: Dataset, X: Any, responses: dict[str, np.ndarray]) -> None:
        self.data = data
        self.X = X
        self.responses = responses
        self.asked_: list[str] = []
        if (classes := data.kind.model_classes) is not None:
            self.classes_ = classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self.data.task
        if self.data.is_classifier:
            tags.classifier_tags = ClassifierTags()
        elif self.data.task == "regressor":
            tags.regressor_tags = RegressorTags()
        return tags

    def fit(self, *args: Any, **kwargs: Any) -> None:
        raise NeedsLiveModel

    def __getattr__(self, name: str) -> Callable[[Any], np.ndarray]:
        if name not in vars(self).get("responses", ()):
            if not name.startswith("_") and name not in RESPONSES:
                vars(self).get("asked_", []).append(name)
            raise AttributeError(f"Stored predictions have no {name!r}.")

        def respond(X: Any) -> np.ndarray:
            if X is not self.X:
                raise NeedsLiveModel
            self.asked_.append(name)
            return self.data.kind.as_given(name, self.responses[name])

        respond.__name__ = name  # scikit-learn dispatches on it
        return respond
