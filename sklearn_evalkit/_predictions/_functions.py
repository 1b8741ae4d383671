"""A plain ``function(y_true, y_pred)`` as a metric, where it has one meaning."""

import inspect
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from .._splits import Dataset
from .._utils._warnings import capture_warnings


def with_scorers(scoring: Any, data: Dataset, responses: Collection[str]) -> Any:
    """`scoring`, with each such function wrapped. `responses` are all the models'."""
    if isinstance(scoring, dict):
        return {k: with_scorers(entry, data, responses) for k, entry in scoring.items()}
    if not _takes_two_arrays(scoring):
        return scoring
    name = getattr(scoring, "__name__", "")
    name = name if name.isidentifier() else "function"
    if set(responses) != {"predict"}:
        raise ValueError(
            f"scoring={name} could read the models' labels, or their probabilities or "
            f"scores. Pass make_scorer({name}) for labels, adding response_method="
            '"predict_proba" for probabilities and greater_is_better=False for a loss.'
        )
    if not _rewards_right_predictions(scoring, data):
        raise ValueError(
            f"Right predictions do not raise {name}, so it seems to be a loss. Pass "
            f"make_scorer({name}, greater_is_better=False)."
        )
    return make_scorer(scoring)


def _takes_two_arrays(entry: Any) -> bool:
    """A scorer needs three arguments: the model, X and y."""
    if not callable(entry):
        return False
    try:
        inspect.signature(entry).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def _rewards_right_predictions(function: Any, data: Dataset) -> bool:
    shuffled = np.random.default_rng(0).permutation(data.y)
    with capture_warnings():
        return bool(
            function(data.y.copy(), data.y.copy()) > function(data.y.copy(), shuffled)
        )
