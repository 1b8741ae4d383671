"""The interval of a score, from predictions that the user already has."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._notes import warn_of, warnings_in
from .._predictions import Metric, takes_keyword
from .._predictions._holder import Predictions
from .._uncertainty import on_test_set
from .._utils._arrays import check_same_length
from .._utils._compat import ScorerParts, scorer_parts
from .._utils._validation import (
    check_count,
    check_fraction,
    check_option,
)
from ..metrics._catalogue import declaration_of, is_builtin
from ..metrics._scorers import (
    ErrorScorer,
    TwinScorer,
    get_scorer,
    get_scorer_names,
    scorer_of,
)
from ..stats._interval_result import IntervalResult
from ..stats._one_model._test_set_intervals import THIS_MODEL
from ._from_predictions import from_predictions
from ._reading import MANY_CLASSES, as_array, has_fractions

_METHODS = ("auto", "wilson", "delong", "percentile", "bca")
_MODEL = "y_pred"


def score_interval(
    y_true: Any,
    y_pred: Any,
    *,
    metric: str | Callable[..., float],
    method: str = "auto",
    n_resamples: int = 2000,
    groups: Any = None,
    sample_weight: Any = None,
    pos_label: Any = None,
    confidence_level: float = 0.95,
    random_state: Any = None,
) -> IntervalResult:
    """A score on one test set, with its confidence interval.

    The interval covers this fitted model's score on new data like the test set. It
    says nothing of how a model trained on other data would do; for that, see
    :class:`ErrorEstimator`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The true targets.
    y_pred : array-like
        What the metric reads: labels, values, scores of the positive class, or one
        column of probabilities for each class. A frame's columns are matched to the
        classes by their names; an array's are in the classes' sorted order. pandas
        objects must share one index. See :ref:`names`.
    metric : str or callable
        A name from :func:`~sklearn_evalkit.metrics.get_scorer_names`, a `make_scorer`
        object, or a function ``metric(y_true, y_pred)``. ``"error"`` is the mean
        squared error if there are fractions, and otherwise the 0-1 error; where the
        values could be either labels or quantities, it is refused.
    method : {"auto", "wilson", "delong", "percentile", "bca"}, default="auto"
        ``"auto"`` takes Wilson's interval for a proportion (accuracy, error,
        sensitivity, specificity, PPV, NPV), DeLong's for the AUC, and the jackknife
        for other metrics or with `groups` or `sample_weight`. A function that may
        defeat the jackknife, such as a median, gets the BCa bootstrap. With few errors,
        few groups or skewed losses the interval is widened, and the result's `method`
        says so. Fewer than 3 groups give no interval.
    n_resamples : int, default=2000
        The number of bootstrap resamples. They are drawn within each class if the
        metric needs every class and one has fewer than 10 rows.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label, such as one patient's, are resampled together.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.
    pos_label : object, default=None
        The positive class, which a single column of scores stands for. It is needed
        unless the labels are 0 and 1, -1 and 1, or booleans. Of more than two classes,
        a rate such as ``"sensitivity"`` takes this one against the rest.
    confidence_level : float, default=0.95
        The level of the interval.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the resamples.

    Returns
    -------
    IntervalResult
        With `estimate` and `confidence_interval`.

    References
    ----------
    E. B. Wilson (1927). Probable inference, the law of succession, and statistical
    inference. Journal of the American Statistical Association 22, 209-212.

    E. DeLong, D. DeLong and D. Clarke-Pearson (1988). Comparing the areas under two
    or more correlated receiver operating characteristic curves. Biometrics 44,
    837-845.

    B. Efron (1987). Better bootstrap confidence intervals. Journal of the American
    Statistical Association 82, 171-185.

    Examples
    --------
    >>> from sklearn_evalkit import score_interval
    >>> score_interval([1] * 20, [1] * 17 + [0] * 3, metric="sensitivity")
    Test-set score: sensitivity (higher is better), positive class 1
      estimate  0.85, 95% CI [0.6396, 0.9476]
      interval  Wilson, for this model's score on new data like the test set
    """
    check_option("method", method, _METHODS)
    level = check_fraction("confidence_level", confidence_level)
    n_resamples = check_count("n_resamples", n_resamples, minimum=2)
    check_same_length(
        y_true=y_true, y_pred=y_pred, groups=groups, sample_weight=sample_weight
    )
    scorer = _as_scorer(metric, pos_label)
    response = _response_for(
        scorer, as_array(y_true, "y_true"), as_array(y_pred, "y_pred")
    )
    options = parts.options if (parts := scorer_parts(scorer)) else {}
    pos_label = options.get("pos_label") if pos_label is None else pos_label
    predictions = from_predictions(
        y_true,
        {_MODEL: y_pred},
        response=response,
        groups=groups,
        sample_weight=sample_weight,
        pos_label=None if response in (None, "values") else pos_label,
        quantiles=options.get("quantiles") if response == "values" else None,
        random_state=random_state,
        for_one_metric=True,
    )
    bound = _bind(predictions, metric, scorer)
    name, record = bound.name, predictions.records[_MODEL]
    is_own = response is None or (parts and _takes_raw_predictions(parts))
    has_no_class = not is_own and bound.reads_labels and bound.pos_label is None
    if pos_label is not None and has_no_class:
        raise ValueError(f"{name!r} has no positive class. Leave out pos_label.")
    estimate = float(record.split_scores(bound)[0])
    if not np.isfinite(estimate):
        raise ValueError(
            f"{name} is undefined on this test set. Check that y_true varies, and that "
            "y_pred is what the metric reads."
        )
    inferred = on_test_set(
        record,
        bound,
        estimate,
        predictions.seed,
        method=method,
        n_resamples=n_resamples,
    )
    if inferred.method is None and not warnings_in(inferred.notes):
        raise ValueError(inferred.notes[0])
    warn_of(inferred.notes)
    error = inferred.standard_error
    return IntervalResult(
        estimate=estimate,
        confidence_interval=inferred.interval(level),
        confidence_level=level,
        standard_error=None if np.isnan(error) else error,
        method=inferred.name(level) or "none",
        covers=THIS_MODEL,
        metric=name,
        greater_is_better=declaration_of(metric).greater_is_better
        if callable(metric) and _is_function(metric)
        else bound.greater_is_better,
        pos_label=pos_label if bound.pos_label is None else bound.pos_label,
        target=bound.target,
        notes=(*inferred.notes, *predictions.data.notes),
    )


def _is_function(metric: Any) -> bool:
    """Whether this is a ``metric(y_true, y_pred)``, and not a name or a scorer."""
    return not isinstance(metric, str | ErrorScorer) and scorer_parts(metric) is None


def _as_scorer(metric: Any, pos_label: Any) -> Any:
    if isinstance(metric, str):
        check_option("metric", metric, get_scorer_names())
        return get_scorer(metric)
    if not callable(metric):
        raise TypeError(
            "metric must be a name, a make_scorer object or a function "
            f"metric(y_true, y_pred), got {metric!r}."
        )
    if isinstance(metric, ErrorScorer):
        return metric
    responses = declaration_of(metric).responses
    parts = scorer_parts(metric) or ScorerParts(metric, 1, {}, responses)
    if pos_label is not None and _takes_raw_predictions(parts):
        if not takes_keyword(parts.function, "pos_label"):
            raise ValueError(
                "The metric's function takes no pos_label. Leave it out, or give the "
                "function that parameter."
            )
        parts = parts._replace(options=parts.options | {"pos_label": pos_label})
    return scorer_of(parts)


def _takes_raw_predictions(parts: ScorerParts) -> bool:
    """A function of the user's own may read labels, probabilities or anything else."""
    return not is_builtin(parts.function) and parts.responses == ("predict",)


def _response_for(scorer: Any, y: np.ndarray, y_pred: np.ndarray) -> str | None:
    """What the metric reads, as the `response` of `from_predictions`."""
    is_binary = not has_fractions(y) and len(np.unique(y)) <= 2
    if isinstance(scorer, TwinScorer):
        are_risks = is_binary or y_pred.size > len(y_pred)
        scorer = scorer.for_classifier if are_risks else scorer.for_regressor
    if isinstance(scorer, ErrorScorer):
        if is_binary and has_fractions(y_pred):
            raise ValueError(
                "metric='error' is ambiguous, as y_true looks like labels and y_pred "
                "like scores. Pass predicted labels, or use metric='brier', 'roc_auc' "
                "or 'mse'."
            )
        return "auto"
    parts = scorer_parts(scorer)
    if parts is None:
        return None
    if _takes_raw_predictions(parts):
        return "labels" if _are_labels(y, y_pred) else None
    method = parts.responses[0]
    if method != "predict" and (is_binary or "predict" not in parts.responses):
        return method
    return "labels" if declaration_of(parts.function).for_classifiers else "values"


def _are_labels(y: np.ndarray, y_pred: np.ndarray) -> bool:
    """Whether `from_predictions` would surely read these as predicted classes."""
    if y.ndim != 1 or y_pred.shape != y.shape or y_pred.dtype.kind != y.dtype.kind:
        return False
    if y.dtype.kind not in "biuU":
        return False
    classes = np.unique(y)
    return 2 <= len(classes) <= MANY_CLASSES and bool(np.isin(y_pred, classes).all())


def _bind(predictions: Predictions, metric: Any, scorer: Any) -> Metric:
    scoring = metric if isinstance(metric, str) else scorer
    if _is_function(metric):
        name = getattr(getattr(metric, "func", metric), "__name__", "")
        scoring = {
            name.removesuffix("_score") if name.isidentifier() else "score": scorer
        }
    bound, *others = predictions.records[_MODEL].bind(scoring)
    if others:
        raise ValueError(
            "average=None gives a score for each class, and score_interval takes one. "
            "Name the class with pos_label= instead."
        )
    return bound
