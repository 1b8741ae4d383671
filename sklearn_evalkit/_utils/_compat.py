"""Everything that leans on scikit-learn's private names or differs by version."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing as safe_indexing

__all__ = [
    "ScorerParts",
    "cv_takes_splitter",
    "passes_params_only_by_routing",
    "safe_indexing",
    "scorer_parts",
]

_SCORER_TYPE = type(get_scorer("accuracy"))
_ONLY_BY_ROUTING = {
    "BaseThresholdClassifier",
    "ClassifierChain",
    "LarsCV",
    "OneVsOneClassifier",
    "OneVsRestClassifier",
    "OrthogonalMatchingPursuitCV",
    "OutputCodeClassifier",
    "RFECV",
    "SelfTrainingClassifier",
}


class ScorerParts(NamedTuple):
    """The arguments that `make_scorer` was given."""

    function: Callable[..., float]
    sign: int
    options: dict[str, Any]
    responses: tuple[str, ...]


def scorer_parts(scorer: Any) -> ScorerParts | None:
    """Take a `make_scorer` product apart.

    Anything else gives None and is treated as an opaque callable, so a change in
    scikit-learn costs speed and never correctness.
    """
    if type(scorer) is not _SCORER_TYPE:
        return None
    try:
        method = scorer._response_method
        responses = (method,) if isinstance(method, str) else tuple(method)
        return ScorerParts(
            scorer._score_func, scorer._sign, dict(scorer._kwargs), responses
        )
    except AttributeError:  # pragma: no cover
        return None


def cv_takes_splitter(estimator: Any) -> bool:
    """False where `cv` must be a number, as in `TargetEncoder` before 1.9."""
    allowed = getattr(estimator, "_parameter_constraints", {}).get("cv")
    return not isinstance(allowed, list) or "cv_object" in allowed


def passes_params_only_by_routing(estimator: Any) -> bool:
    """Whether `fit` has ``**params``, yet refuses them with metadata routing off."""
    owner = next((c for c in type(estimator).__mro__ if "fit" in vars(c)), object)
    return (
        owner.__module__.startswith("sklearn.") and owner.__name__ in _ONLY_BY_ROUTING
    )
