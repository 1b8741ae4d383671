"""The interval of a score, from predictions that the user already has."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._notes import warn_of, warnings_in
from .._predictions import (
    Metric,
    PredictionBatch,
    PredictionRecord,
    Replay,
    resolve_metrics,
    takes_keyword,
)
from .._splits import HOLDOUT, Dataset, make_data, plan_from_rows
from .._uncertainty import on_test_set
from .._utils._arrays import as_labels, check_same_length, class_columns
from .._utils._compat import ScorerParts, scorer_parts
from .._utils._validation import (
    check_count,
    check_fraction,
    check_option,
    draw_seed,
)
from ..metrics._catalogue import declaration_of, is_builtin
from ..metrics._scorers import (
    LOSS_NAMES,
    Distance,
    ErrorScorer,
    TwinScorer,
    get_scorer,
    get_scorer_names,
    scorer_of,
)
from ..stats._arrays import finite_array
from ..stats._interval_result import IntervalResult
from ..stats._labels import check_labels, is_right, split_by_class
from ..stats._one_model._test_set_intervals import THIS_MODEL

_METHODS = ("auto", "wilson", "delong", "percentile", "bca")
_MANY_CLASSES = 20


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
        classes by their names; an array's are in the classes' sorted order.
    metric : str or callable
        A name from :func:`~sklearn_evalkit.metrics.get_scorer_names`, a `make_scorer`
        object, or a function ``metric(y_true, y_pred)``. ``"error"`` is the mean
        squared error if there are fractions, and otherwise the 0-1 error; where the
        values could be either labels or quantities, it is refused.
    method : {"auto", "wilson", "delong", "percentile", "bca"}, default="auto"
        ``"auto"`` takes Wilson's interval for a proportion (accuracy, error,
        sensitivity, specificity, PPV, NPV), DeLong's for the AUC, and the BCa
        bootstrap for any other metric or with `groups` or `sample_weight`. Where
        these would be too narrow (few errors, few groups, skewed losses) it widens
        them, and the result's `method` says so. Under 3 groups give no interval.
    n_resamples : int, default=2000
        The number of bootstrap resamples. They are drawn within each class if the
        metric needs every class and one has fewer than 10 rows.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label, such as one patient's, are resampled together.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights.
    pos_label : object, default=None
        The positive class, which a single column of scores stands for. By default 1
        or True; text labels need it. Of more than two classes, a rate such as
        ``"sensitivity"`` takes this one against the rest.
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
    seed = draw_seed(random_state)
    check_same_length(
        y_true=y_true, y_pred=y_pred, groups=groups, sample_weight=sample_weight
    )
    data = make_data(
        y_pred, y_true, task=None, groups=groups, sample_weight=sample_weight
    )
    name, parts, greater_is_better = _read_metric(metric, data.y, _values(y_pred))
    bound, predictions = _bind(name, parts, data, y_pred, pos_label)

    estimate = float(bound.score(predictions)[0])
    if not np.isfinite(estimate):
        raise ValueError(
            f"{name} is undefined on this test set. Check that y_true varies, and that "
            "y_pred is what the metric reads."
        )
    rows = predictions.rows
    plan = plan_from_rows(HOLDOUT, len(rows), [rows], [rows[:0]])
    record = PredictionRecord(
        name=name, data=bound.data, plan=plan, responses=predictions.responses
    )
    found = on_test_set(
        record, bound, estimate, seed, method=method, n_resamples=n_resamples
    )
    if found.method is None and not warnings_in(found.notes):
        raise ValueError(found.notes[0])
    warn_of(found.notes)
    error = found.standard_error
    return IntervalResult(
        estimate=estimate,
        confidence_interval=found.interval(level),
        confidence_level=level,
        standard_error=None if np.isnan(error) else error,
        method=found.name(level) or "none",
        covers=THIS_MODEL,
        metric=name,
        greater_is_better=greater_is_better,
        pos_label=bound.pos_label,
        target=bound.target,
        notes=found.notes,
    )


def _values(y_pred: Any) -> np.ndarray:
    values = as_labels(y_pred, "y_pred")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _read_metric(
    metric: Any, y_true: np.ndarray, y_pred: np.ndarray
) -> tuple[str, ScorerParts, bool | None]:
    """The metric's name, its parts with the sign to report, and its direction."""
    name = metric if isinstance(metric, str) else None
    if name is not None:
        check_option("metric", name, get_scorer_names())
        metric = get_scorer(name)
    if isinstance(metric, TwinScorer):
        are_risks = y_pred.ndim == 2 or len(np.unique(y_true)) <= 2
        metric = metric.for_classifier if are_risks else metric.for_regressor
    if isinstance(metric, ErrorScorer):
        are_labels = _are_labels(y_true, y_pred)
        metric = metric.for_classifier if are_labels else metric.for_regressor
    if (parts := scorer_parts(metric)) is not None:
        if isinstance(parts.function, Distance):
            parts = parts._replace(function=parts.function.__wrapped__, sign=1)
            return name or _name_of(parts.function), parts, None
        if name in LOSS_NAMES:
            return name, parts._replace(sign=1), False
        own_name = ("" if parts.sign > 0 else "neg_") + _name_of(parts.function)
        return name or own_name, parts, True
    if not callable(metric):
        raise TypeError(
            "metric must be a name, a make_scorer object or a function "
            f"metric(y_true, y_pred), got {metric!r}."
        )

    declared = declaration_of(metric)
    parts = ScorerParts(metric, 1, {}, declared.responses)
    return _name_of(metric), parts, declared.greater_is_better


def _are_labels(y_true: np.ndarray, y_pred: np.ndarray) -> bool:
    """Whether "error" is the 0-1 error; a refusal if it could be either."""
    true_fractions, predicted_fractions = (
        a.dtype.kind == "f" and bool((a % 1).any()) for a in (y_true, y_pred)
    )
    if true_fractions or y_true.dtype.kind not in "biuf":
        return not true_fractions
    n_values = len(np.unique(y_true))
    if predicted_fractions and n_values <= 2:
        raise ValueError(
            "metric='error' is ambiguous, as y_true looks like labels and y_pred like "
            "scores. Pass predicted labels, or use metric='brier', 'roc_auc' or 'mse'."
        )
    if not predicted_fractions and n_values > max(_MANY_CLASSES, y_true.size / 2):
        raise ValueError(
            f"metric='error' is ambiguous, as y_true has {n_values} different whole "
            "numbers. Use metric='mse' for quantities, or 'accuracy' for labels."
        )
    return not predicted_fractions


def _name_of(function: Any) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name.removesuffix("_score") if name.isidentifier() else "score"


def _bind(
    name: str, parts: ScorerParts, data: Dataset, given: Any, pos_label: Any
) -> tuple[Metric, PredictionBatch]:
    """Put the predictions in the form of a record, and bind the metric to them."""
    options, response, y_pred = dict(parts.options), "predict", _values(given)
    if pos_label is not None:
        options["pos_label"] = pos_label
    is_known, scored_class = is_builtin(parts.function), None
    for_classifiers = declaration_of(parts.function).for_classifiers
    reads_scores = parts.responses[0] != "predict" and (
        "predict" not in parts.responses or len(np.unique(data.y)) == 2
    )
    if is_known and reads_scores:
        response = parts.responses[0]
        data, y_pred, scored_class = _with_scores(name, parts, data, given, options)
    elif data.y.ndim == 1 and for_classifiers:
        data, y_pred = _with_labels(data, y_pred)
    elif is_known:
        y_pred = finite_array("y_pred", y_pred, ndim=data.y.ndim)
        if y_pred.shape != data.y.shape:
            raise ValueError(
                f"y_true has shape {data.y.shape} and y_pred {y_pred.shape}."
            )
        if not for_classifiers:
            data = replace(data, task="regressor")
    if "pos_label" in options and not takes_keyword(parts.function, "pos_label"):
        raise ValueError(f"{name!r} has no positive class. Leave out pos_label.")

    scorer = scorer_of(parts._replace(options=options, responses=(response,)))
    responses = {response: y_pred}
    metric, *others = resolve_metrics(
        {name: scorer}, Replay(data, None, responses), data
    )
    if others:
        raise ValueError(
            "average=None gives a score for each class, and score_interval takes one. "
            "Name the class with pos_label= instead."
        )
    if scored_class is not None and (metric.pos_label or _values(given).ndim == 1):
        metric = replace(metric, pos_label=scored_class)
    elif not is_known:
        metric = replace(metric, pos_label=options.get("pos_label"))
    rows = np.arange(data.n_samples)
    return metric, PredictionBatch(rows, np.array([0, len(rows)]), responses)


def _as_classes(data: Dataset, classes: np.ndarray, labels: np.ndarray) -> Dataset:
    codes = np.searchsorted(classes, labels)
    return replace(data, y=labels, task="classifier", classes=classes, codes=codes)


def _with_labels(data: Dataset, y_pred: np.ndarray) -> tuple[Dataset, np.ndarray]:
    is_right(data.y, "y_pred", y_pred)  # refuses scores, and labels of another kind
    true, predicted = check_labels("y_true", data.y), check_labels("y_pred", y_pred)
    classes = np.union1d(true, predicted)
    return _as_classes(data, classes, true), np.searchsorted(classes, predicted)


def _with_scores(
    name: str, parts: ScorerParts, data: Dataset, given: Any, options: dict[str, Any]
) -> tuple[Dataset, np.ndarray, Any]:
    """Also gives the class that became class 1, if one column was given or taken."""
    y_pred, are_probabilities = _values(given), parts.responses[0] == "predict_proba"
    scores = finite_array("y_pred", y_pred, ndim=min(y_pred.ndim, 2))
    if are_probabilities and not 0 <= scores.min() <= scores.max() <= 1:
        raise ValueError(f"{name!r} needs probabilities, but y_pred leaves [0, 1].")
    if data.y.ndim == 2:
        return replace(data, task="classifier"), scores, None
    labels = check_labels("y_true", data.y)
    classes = np.unique(labels)
    if scores.ndim == 2:
        if scores.shape[1] != len(classes):
            raise ValueError(
                f"y_pred has {scores.shape[1]} columns, but y_true has the classes "
                f"{classes.tolist()}. Pass one column for each, in that order."
            )
        scores = scores[:, class_columns(given, classes.tolist(), "y_pred")]
        if len(classes) > 2 or are_probabilities:
            return _as_classes(data, classes, labels), scores, None
    named = options.pop("pos_label", None)
    options.pop("labels", None)
    has_default = takes_keyword(parts.function, "pos_label")
    if named is None and scores.ndim == 2 and not has_default:
        named = classes.tolist()[-1]  # as for a model's AUC, which either class gives
    positive, chosen = split_by_class(labels, named)
    if scores.ndim == 2:
        scores = scores[:, classes.tolist().index(chosen)]
    else:
        check_column_name(given, "y_pred", classes.tolist(), chosen)
    if are_probabilities:
        scores = np.column_stack([1 - scores, scores])
    return _as_classes(data, np.arange(2), positive.astype(np.intp)), scores, chosen


def check_column_name(given: Any, what: str, classes: list[Any], positive: Any) -> None:
    """Refuse a single column that is named after the other class."""
    for name in getattr(given, "columns", [getattr(given, "name", None)]):
        if isinstance(name, str) and name in classes and name != positive:
            raise ValueError(
                f"{what} is the column {name!r}, but the positive class is "
                f"{positive!r}. Pass that class's column, or pos_label={name!r}."
            )
