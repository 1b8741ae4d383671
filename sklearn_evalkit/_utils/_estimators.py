"""What can be read off an estimator without fitting it."""

import copy
from collections.abc import Iterator
from typing import Any

from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags


def tags_of(estimator: Any) -> Any:
    """The estimator's tags, or None for a minimal estimator that has none."""
    return get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None


def task_of(estimator: Any) -> str | None:
    """``"classifier"``, ``"regressor"``, or None for anything else."""
    tags = tags_of(estimator)
    kind = tags and tags.estimator_type
    kind = kind or getattr(estimator, "_estimator_type", None)
    if kind is None and hasattr(estimator, "predict_proba"):
        return "classifier"
    return kind if kind in ("classifier", "regressor") else None


def is_pairwise(estimator: Any) -> bool:
    """Whether `X` is a precomputed kernel or distance matrix."""
    tags = tags_of(estimator)
    return tags is not None and bool(tags.input_tags.pairwise)


def last_step(estimator: Any) -> Any:
    """The model that a pipeline ends in, or any other estimator itself."""
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return estimator


def has_method(estimator: Any, name: str) -> bool:
    """Whether the estimator will have the method once it is fitted."""
    if hasattr(estimator, name):
        return True
    # An unfitted stack looks for its methods in a final estimator that may be None.
    if not any(map(_lacks_its_final_step, nested_objects(estimator))):
        return False
    estimator = copy.deepcopy(estimator)
    for stack in list(filter(_lacks_its_final_step, nested_objects(estimator))):
        is_classifier = task_of(stack) == "classifier"
        stack.final_estimator = LogisticRegression() if is_classifier else RidgeCV()
    return hasattr(estimator, name)


def _lacks_its_final_step(item: Any) -> bool:
    return getattr(item, "final_estimator", False) is None


def nested_objects(value: Any, skip: frozenset[int] = frozenset()) -> Iterator[Any]:
    """The estimators and splitters in `value`, itself first, except those in `skip`."""
    if isinstance(value, dict):
        children: Any = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, type) or id(value) in skip:
        return
    elif hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        yield value
        attributes = getattr(value, "__dict__", {})
        children = [v for name, v in attributes.items() if not name.startswith("_")]
    else:
        return
    for child in children:
        if child is not None and not isinstance(child, str | int | float):
            yield from nested_objects(child, skip)
