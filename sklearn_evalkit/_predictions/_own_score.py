"""What `scoring` names, and what an estimator's own `score` stands for."""

from collections.abc import Iterator
from typing import Any

from sklearn.pipeline import Pipeline

from .._utils._compat import scorer_parts
from .._utils._estimators import nested_objects, task_of
from ..metrics._scorers import ErrorScorer
from ._batch import Replay


def name_scorers(scoring: Any) -> dict[str | None, Any]:
    """The entries of `scoring`; the key is None where the user gave no name."""
    if isinstance(scoring, list | tuple | set | frozenset):
        names = list(scoring)
        if not all(isinstance(name, str) for name in names):
            raise ValueError(
                "A list of metrics may hold only names. Pass scorers in a dict, as in "
                "scoring={'name': scorer}."
            )
        if len(set(names)) < len(names):
            raise ValueError(f"scoring={names} names a metric twice. Name each once.")
        ordered = names if isinstance(scoring, list | tuple) else sorted(names)
        scoring = {name: name for name in ordered}
    if not isinstance(scoring, dict):
        return {None: scoring}
    if not scoring or not all(isinstance(name, str) for name in scoring):
        raise ValueError(
            f"scoring must hold at least one metric, with text names, got {scoring!r}."
        )
    return dict(scoring)


def criterion_of(search: Any) -> Any:
    """The entry of a search's `scoring` that picks its winner."""
    entries = name_scorers(getattr(search, "scoring", None))
    refit = getattr(search, "refit", None)
    is_named = isinstance(refit, str) and refit in entries
    return entries[refit] if is_named else next(iter(entries.values()))


def own_score(estimator: Any, X: Any, y: Any, **params: Any) -> float:
    """The scorer for an estimator that defines its own `score`."""
    return estimator.score(X, y, **params)


def meaning_of_score(estimator: Any) -> Any:
    """The scoring that equals ``estimator.score``, by name where that is certain."""
    if isinstance(estimator, Replay):
        return estimator.data.kind.score_method
    if not hasattr(estimator, "score"):
        raise ValueError(
            f"{kind_of(estimator)} has no score method. Name a metric with scoring=."
        )
    owner = next((c for c in type(estimator).__mro__ if "score" in vars(c)), object)
    if owner.__module__.startswith("sklearn_evalkit."):
        criterion = criterion_of(estimator)
        if criterion is None:
            return _meaning_of_inner_score(estimator)
        return criterion if _is_transparent(criterion) else own_score
    if not owner.__module__.startswith(("sklearn.", "imblearn.")):
        return own_score
    task, scoring = task_of(estimator), getattr(estimator, "scoring", None)
    is_mixin = owner.__module__ == "sklearn.base"
    if owner.__name__ == "BaseSearchCV" and scoring is not None:
        criterion = criterion_of(estimator)
        return criterion if _is_transparent(criterion) else own_score
    if isinstance(estimator, Pipeline):
        return meaning_of_score(estimator.steps[-1][1])
    if not is_mixin and scoring not in (None, "warn"):
        return own_score
    if not is_mixin and getattr(estimator, "estimator", None) is not None:
        return _meaning_of_inner_score(estimator)
    if task == "classifier":
        return "accuracy"
    is_r2 = is_mixin or owner.__module__ == "sklearn.dummy"
    return "r2" if task == "regressor" and is_r2 else own_score


def _meaning_of_inner_score(wrapper: Any) -> Any:
    """The wrapped model's scoring, unless a search may pick one that differs."""
    meaning = meaning_of_score(wrapper.estimator)
    others = (other for other in swapped_in(wrapper) if task_of(other) is not None)
    is_certain = not callable(getattr(wrapper, "param_grid", None)) and all(
        hasattr(other, "score") and meaning_of_score(other) == meaning
        for other in others
    )
    return meaning if is_certain else own_score


def _is_transparent(entry: Any) -> bool:
    return isinstance(entry, str | ErrorScorer) or scorer_parts(entry) is not None


def swapped_in(estimator: Any) -> Iterator[Any]:
    """The objects that a search may put in place of a step."""
    return (
        candidate
        for item in nested_objects(estimator)
        for name in ("param_grid", "param_distributions")
        for candidate in nested_objects(getattr(item, name, None))
    )


def kind_of(estimator: Any) -> str:
    if isinstance(estimator, Pipeline) and estimator.steps:
        return f"the pipeline's {kind_of(estimator.steps[-1][1])}"
    return "the model" if isinstance(estimator, Replay) else type(estimator).__name__
