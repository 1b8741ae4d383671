"""The one metric of items that were scored elsewhere: the mean of their scores."""

import math
from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from .._splits import Dataset
from ..metrics._declaration import MeanOf
from ._metric import Metric

NAME = "score"


def _given(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return scores


def _mean(y: np.ndarray, scores: np.ndarray, sample_weight: Any = None) -> float:
    return float(np.average(scores, weights=sample_weight))


class _ShareOfOnes(MeanOf):
    counts_events = True


def mean_of_items(scoring: Any, data: Dataset, params: dict[str, Any]) -> Metric:
    """The metric of `data.item_scores`; any other `scoring` is refused."""
    if scoring not in (None, NAME, [NAME], {NAME: NAME}):
        raise ValueError(
            f"A metric needs predictions, but {data.kind.description}. Leave "
            "scoring=None for their mean, or pass the predictions to from_predictions."
        )
    assert data.item_scores is not None
    greater_is_better, values = data.item_scores
    are_marks = values == "binary"
    bounds = {
        "binary": (0.0, 1.0),
        "non-negative": (0.0, math.inf),
        "non-positive": (-math.inf, 0.0),
    }
    return Metric(
        name=NAME,
        data=data,
        scorer=make_scorer(_mean, greater_is_better=greater_is_better),
        sign=1 if greater_is_better else -1,
        responses=("predict",),
        formula=_ShareOfOnes(_given, True) if are_marks else MeanOf(_given),
        bounds=bounds.get(values, (-math.inf, math.inf)),
        scale="logit" if are_marks else "linear",
        is_total=False,
        params=params,
    )


def kind_of_scores(scores: list[np.ndarray]) -> str:
    """The range that all these scores keep to, which shapes their intervals."""
    if all(((own == 0) | (own == 1)).all() for own in scores):
        return "binary"
    if all(own.min() >= 0 for own in scores):
        return "non-negative"
    return "non-positive" if all(own.max() <= 0 for own in scores) else "any"
