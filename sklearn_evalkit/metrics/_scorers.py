"""Scorers, and the names that they go by."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import is_regressor

from .._utils._compat import ScorerParts, scorer_parts
from ._catalogue import NAMED
from ._declaration import Declaration

# Evaluators report these names as losses, though their scorers are negated.
LOSS_NAMES = frozenset(
    name
    for name, declared in NAMED.items()
    if declared.best == "lower" and name in declared.names
)


# Names that people try, and the metric here that answers the same question.
_NEAREST = {"auc": "roc_auc", "ece": "ici", "lift": "precision_at_top"}


class Distance:
    """How far a metric lies from its target, which is what its scorer negates."""

    def __init__(self, function: Callable[..., float], target: Any) -> None:
        # scikit-learn reads the metric's signature through `__wrapped__`.
        self.__wrapped__, self.target = function, target
        self.__name__ = f"{function.__name__}_distance"

    def __call__(self, y_true: Any, y_pred: Any, **options: Any) -> float:
        target = self.target(options) if callable(self.target) else self.target
        return abs(self.__wrapped__(y_true, y_pred, **options) - target)


class OfClass:
    """Gives `pos_label` to a metric function that has no such parameter.

    A scorer then hands the function that class's column of probabilities or scores.
    `recode` says whether the true labels, and the predictions, become booleans: that
    is for functions that take the greater label as the positive one.
    """

    def __init__(
        self, function: Callable[..., float], recode: tuple[bool, bool]
    ) -> None:
        self.__wrapped__, self.recode = function, recode
        self.__name__ = getattr(function, "__name__", "score")

    def __call__(
        self, y_true: Any, y_pred: Any, *, pos_label: Any, **options: Any
    ) -> float:
        arrays = (
            np.asarray(values) == pos_label if recode else values
            for values, recode in zip((y_true, y_pred), self.recode, strict=True)
        )
        return self.__wrapped__(*arrays, **options)


class ErrorScorer:
    """Minus the 0-1 error of a classifier, or the mean squared error of a regressor.

    A `make_scorer` product cannot see the estimator, so this chooses between two.
    """

    name = "neg_error"

    def __init__(self) -> None:
        self.for_classifier = _make("error", {})
        self.for_regressor = _make("mse", {})

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None
    ) -> float:
        scorer = self.for_regressor if is_regressor(estimator) else self.for_classifier
        return scorer(estimator, X, y_true, sample_weight=sample_weight)

    def _accept_sample_weight(self) -> bool:
        # scikit-learn's searches ask this of each scorer in a dict.
        return True

    def set_score_request(self, **requests: Any) -> "ErrorScorer":
        """Request metadata, as for any scorer."""
        self.for_classifier.set_score_request(**requests)
        self.for_regressor.set_score_request(**requests)
        return self

    def get_metadata_routing(self) -> Any:
        """Return the requests made through `set_score_request`."""
        return self.for_classifier.get_metadata_routing()

    def __repr__(self) -> str:
        return "get_scorer('error')"


class TwinScorer(ErrorScorer):
    """The scorer of a name that means one function for each kind of estimator."""

    def __init__(self, name: str, twin: Declaration) -> None:
        self.name = name
        self.for_classifier = _make(name, {})
        self.for_regressor = scorer_of(_declared_parts(twin, name))

    def __repr__(self) -> str:
        return f"get_scorer({self.name!r})"


def get_scorer_names() -> list[str]:
    """List the names that ``scoring=`` and :func:`get_scorer` take.

    Returns
    -------
    list of str
        This package's names, then scikit-learn's.

    Examples
    --------
    >>> from sklearn_evalkit.metrics import get_scorer_names
    >>> {"ber", "mcc", "roc_auc"} <= set(get_scorer_names())
    True
    """
    return list(dict.fromkeys([*sorted(NAMED), *metrics.get_scorer_names()]))


def get_scorer(name: str, **options: Any) -> Any:
    """Return a scorer by name. Higher is always better, so losses are negated.

    For a metric that is best at a target, the scorer gives minus the distance from it.

    Parameters
    ----------
    name : str
        One of :func:`get_scorer_names`: this package's, such as ``"error"``, ``"ber"``,
        ``"sensitivity"`` or ``"mcc"`` (see :ref:`splitters_and_metrics`), or any of
        scikit-learn's.
    **options
        Passed to the metric function, such as `pos_label`, `average`, `beta`,
        `weights`, `max_fpr` or `threshold`.

    Returns
    -------
    callable
        A scorer for ``scoring=``, here or anywhere in scikit-learn.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_evalkit.metrics import get_scorer
    >>> X, y = [[0], [1], [2]], ["lived", "lived", "died"]
    >>> model = DummyClassifier().fit(X, y)
    >>> get_scorer("sensitivity", pos_label="died")(model, X, y)
    0.0
    >>> get_scorer("ber")(model, X, y)
    -0.5
    """
    if not isinstance(name, str) or name not in NAMED:
        _check_name(name)
        if not options:
            return metrics.get_scorer(name)
    if name == "error" and not options:
        return ErrorScorer()
    if not options and (twin := NAMED[name].twin):
        return TwinScorer(name, twin)
    return _make(name, options)


def _check_name(name: Any) -> None:
    names = get_scorer_names()
    if isinstance(name, str) and name in names:
        return
    typed = str(name).lower()
    close = _NEAREST.get(typed) or next(iter(get_close_matches(typed, names, 1)), None)
    hint = f" Did you mean {close!r}?" if close else ""
    raise ValueError(
        f"Unknown scoring={name!r}.{hint} Choose from "
        f"{', '.join(map(repr, sorted(NAMED)))}, or any of scikit-learn's names; "
        "metrics.get_scorer_names() lists them all."
    )


def scorer_of(parts: ScorerParts) -> Any:
    """The `make_scorer` product of these parts."""
    responses = parts.responses
    return metrics.make_scorer(
        parts.function,
        greater_is_better=parts.sign > 0,
        response_method=responses[0] if len(responses) == 1 else responses,
        **parts.options,
    )


def _make(name: str, options: dict[str, Any]) -> Any:
    if name in NAMED:
        parts = _declared_parts(NAMED[name], name)
    elif (wrapped := scorer_parts(metrics.get_scorer(name))) is not None:
        parts = wrapped
    else:  # pragma: no cover
        raise ValueError(f"{name!r} takes no options here. Use make_scorer.")
    for option in options:
        accepted = list(inspect.signature(parts.function).parameters)[2:]
        if option not in accepted:
            raise ValueError(
                f"{name!r} has no option {option!r}. It takes {', '.join(accepted)}."
            )
    if name in NAMED:
        for option in options.keys() & NAMED[name].checks.keys():
            NAMED[name].checks[option](options[option])
        return scorer_of(parts._replace(options=parts.options | options))
    # Checkpoint keys hold a scorer's arguments, and here the responses are a tuple.
    fixed = {"greater_is_better": parts.sign > 0, "response_method": parts.responses}
    return metrics.make_scorer(parts.function, **fixed | parts.options | options)


def _declared_parts(declared: Declaration, name: str) -> ScorerParts:
    function, options = declared.function, dict(declared.names.get(name, {}))
    if declared.target is not None:
        function = Distance(function, declared.target)
    sign = 1 if declared.best == "higher" else -1
    return ScorerParts(function, sign, options, declared.responses)


#: Minus the balanced error rate.
ber_scorer = get_scorer("ber")
#: The mean of the classes' F1 scores.
macro_f_scorer = get_scorer("macro_f")
#: F1 from counts pooled over the classes; for one label per row, the accuracy.
micro_f_scorer = get_scorer("micro_f")
