"""From a `scoring` argument to bound metrics, refusing what cannot work."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sklearn.utils.multiclass import type_of_target

from .._splits import Dataset
from .._utils._arrays import take_rows
from .._utils._compat import ScorerParts, scorer_parts
from .._utils._estimators import has_method
from .._utils._validation import check_quantiles
from .._utils._warnings import capture_warnings
from ..metrics._catalogue import declaration_of, is_builtin
from ..metrics._classification import macro_f_score
from ..metrics._declaration import SCORES, Declaration, Use
from ..metrics._scorers import (
    LOSS_NAMES,
    Distance,
    ErrorScorer,
    OfClass,
    get_scorer,
    scorer_of,
)
from ..stats._labels import positive_class
from ._batch import RESPONSES, Replay, offered_responses
from ._metric import Metric, trial_predictions
from ._own_score import (
    kind_of,
    meaning_of_score,
    name_scorers,
    own_score,
    swapped_in,
)


def resolve_metrics(
    scoring: Any,
    estimator: Any,
    data: Dataset,
    routed: dict[str | None, dict[str, Any]] | None = None,
    *,
    pos_label: Any = None,
) -> list[Metric]:
    """Bind `scoring` to the data. `routed` is each entry's metadata under routing.

    `pos_label`, or else the data's, is the positive class of a metric that names none.
    """
    pos_label = data.pos_label if pos_label is None else pos_label
    metrics = []
    for name, entry in name_scorers(scoring).items():
        weights = data.sample_weight
        params = {} if weights is None else {"sample_weight": weights}
        params = params if routed is None else routed[name]
        metrics += _resolve(name, entry, estimator, data, params, pos_label)
    return metrics


def takes_keyword(function: Callable[..., Any], name: str) -> bool:
    """Whether the function can be called with this keyword."""
    parameters = _parameters(function)
    kinds = [parameter.kind for parameter in parameters.values()]
    return name in parameters or inspect.Parameter.VAR_KEYWORD in kinds


@dataclass(frozen=True)
class _Entry:
    """One value of a scorer that returns a dict."""

    scorer: Callable[..., dict[str, float]]
    key: str

    def __call__(self, *args: Any, **params: Any) -> float:
        return self.scorer(*args, **params)[self.key]


def _resolve(
    name: str | None,
    entry: Any,
    estimator: Any,
    data: Dataset,
    params: dict[str, Any],
    pos_label: Any,
) -> list[Metric]:
    if entry is None:
        entry = meaning_of_score(estimator)
        if entry == "accuracy" and _has_several_multiclass_outputs(data):
            entry = own_score  # accuracy_score refuses them, and the model may not
    sign = -1 if isinstance(entry, str) and entry in LOSS_NAMES else 1
    hides_a_loss = _hides_a_loss(name, entry)
    if isinstance(entry, str):
        name, entry = name or entry, get_scorer(entry)
    if isinstance(entry, ErrorScorer):
        if data.task is None:
            raise ValueError(
                f"{name or entry.name!r} needs a classifier or a regressor, and "
                f"{kind_of(estimator)} declares neither. Name a metric, such as "
                "'accuracy' or 'mse'."
            )
        name = name or entry.name
        entry = entry.for_classifier if data.is_classifier else entry.for_regressor
    if not callable(entry):
        raise ValueError(
            "scoring must be a metric's name, a scorer, None, or a list or dict of "
            f"them, got {entry!r}."
        )
    if is_builtin(entry) and inspect.isfunction(entry) and entry is not own_score:
        raise ValueError(
            f"scoring={entry.__name__} is a metric function, not a scorer. Pass its "
            f"name, or make_scorer({entry.__name__})."
        )

    parts = scorer_parts(entry)
    if parts and isinstance(parts.function, Distance):
        # The scorer gives minus the distance from a target, and evaluators the value.
        parts = parts._replace(function=parts.function.__wrapped__, sign=1)
        entry = scorer_of(parts)
    name = name or _name_of(entry, parts)
    receiver = parts.function if parts else entry
    receiver = estimator.score if entry is own_score else receiver
    takes_weights = takes_keyword(receiver, "sample_weight")
    if "sample_weight" in params and not takes_weights:
        raise ValueError(
            f"sample_weight weights the scoring too, but {name!r} does not take it. "
            "Choose another metric, or weight the fit alone with step__sample_weight "
            "in a pipeline."
        )
    metric = Metric(
        name=name,
        data=data,
        scorer=entry,
        sign=sign,
        params=params,
        takes_weights=takes_weights,
        hides_a_loss=hides_a_loss,
    )
    if parts is None:
        return _opaque_metrics(replace(metric, requires_estimator=True), estimator)
    return [
        _transparent_metric(*one, estimator, pos_label)
        for one in _for_each_class(metric, parts)
    ]


def _hides_a_loss(name: str | None, entry: Any) -> bool:
    """Whether a scorer negates a loss, and its name would not tell the reader so."""
    parts = scorer_parts(entry)
    if parts is None or parts.sign > 0 or isinstance(parts.function, Distance):
        return False
    if name is not None:
        return not name.startswith("neg_")
    # A loss that needs options, as a cost does, cannot be asked for by its name.
    needs_options = bool(declaration_of(parts.function).shown_options)
    return needs_options or not is_builtin(parts.function)


def _name_of(scorer: Any, parts: ScorerParts | None) -> str:
    if parts is None:
        name = getattr(scorer, "__name__", "score")
        return "score" if scorer is own_score or not name.isidentifier() else name
    name = getattr(parts.function, "__name__", "score")
    name = name.removesuffix("_score") if name.isidentifier() else "score"
    if parts.options.get("average") not in (None, "binary"):
        name += f"_{parts.options['average']}"
    return name if parts.sign > 0 else f"neg_{name}"


def _offers(estimator: Any, response: str) -> bool:
    """Whether the model, or the one that a search may settle on, has the method."""
    if has_method(estimator, response):
        return True
    if response != "decision_function":
        return False
    # Probabilities stand in for it if another model wins, but not the other way round.
    return any(has_method(other, response) for other in swapped_in(estimator))


def _for_each_class(
    metric: Metric, parts: ScorerParts
) -> list[tuple[Metric, ScorerParts]]:
    """A rate with ``average=None`` is one metric for each class against the rest."""
    classes, options = metric.data.class_labels, dict(parts.options)
    if not classes or options.get("average", "") is not None:
        return [(metric, parts)]
    labels = options.pop("labels", None)
    options["average"] = "binary"
    declared = declaration_of(parts.function)
    if declared.ranks_rows or not declared.for_classifiers:
        return [(metric, parts)]
    each = {
        label: parts._replace(options=options | {"pos_label": label})
        for label in (classes if labels is None else labels)
    }
    return [
        (replace(metric, name=f"{metric.name}[{label}]", scorer=scorer_of(own)), own)
        for label, own in each.items()
    ]


def _has_several_multiclass_outputs(data: Dataset) -> bool:
    return data.y.ndim == 2 and type_of_target(data.y) != "multilabel-indicator"


def _transparent_metric(
    metric: Metric, parts: ScorerParts, estimator: Any, pos_label: Any
) -> Metric:
    """Complete the metric of a `make_scorer` product from its declaration."""
    data, declared = metric.data, declaration_of(parts.function)
    if declared.for_classifiers and data.task == "regressor":
        raise ValueError(
            f"{metric.name!r} is a classification metric, but {kind_of(estimator)} is "
            "a regressor. Score with 'mse', 'rmse', 'mae' or 'r2', or use a classifier."
        )
    if declared.of_labels and not any(_offers(estimator, r) for r in SCORES):
        declared = declared.of_labels
        parts = parts._replace(function=declared.function, responses=declared.responses)
        metric = replace(metric, scorer=scorer_of(parts))
    response = next((r for r in parts.responses if _offers(estimator, r)), None)
    if response is None and isinstance(estimator, Replay):
        response = parts.responses[-1]  # the record says what it lacks
    if response is None:
        raise ValueError(
            f"{metric.name!r} needs {' or '.join(parts.responses)}, which "
            f"{kind_of(estimator)} does not provide. Choose another metric, or wrap a "
            "classifier in CalibratedClassifierCV."
        )
    metric, parts = _with_quantiles(metric, parts)
    options = {k: v for k, v in parts.options.items() if k != "pos_label"}
    has_zero_weights = metric.weights is not None and not metric.weights.all()
    empty = data.empty_classes
    use = Use(options, response, data.y, data.classes, None, has_zero_weights, empty)
    declared = replace(declared, **declared.vary(use))
    metric = _with_positive_class(metric, parts, declared, pos_label)

    sign = metric.sign * parts.sign
    low, high = sorted(sign * bound + 0.0 for bound in declared.bounds)
    metric = replace(
        metric,
        bounds=(low, high),
        needs_every_class=declared.needs_every_class and data.classes is not None,
        ranks_rows=declared.ranks_rows,
        pooled=declared.pooled or declared.target is not None,
        target=None if declared.target is None else sign * declared.target,
        scale=declared.scale,
        options=_shown_options(parts, declared),
        is_total=None if declared.best is None else declared.grows_with_rows,
    )
    if response not in RESPONSES:
        return replace(metric, requires_estimator=True)
    formula = None
    if metric.params.keys() <= {"sample_weight"} and response in declared.responses:
        classes = data.class_labels
        if metric.pos_label in classes:
            use = replace(use, positive=classes.index(metric.pos_label))
        formula = declared.formula(use)
    metric = replace(metric, responses=(response,), formula=formula, formula_sign=sign)
    if empty:
        metric = _allow_for_empty_classes(metric, parts, empty)
    if formula is None and is_builtin(parts.function):
        _try_on_trial_predictions(metric)
    return metric


def _with_quantiles(metric: Metric, parts: ScorerParts) -> tuple[Metric, ScorerParts]:
    """Pass the levels of the predicted quantiles to a function that takes them."""
    levels, own = metric.data.quantiles, parts.options.get("quantiles")
    if levels is None:
        return metric, parts
    if "quantiles" not in _parameters(parts.function):
        if len(levels) > 1 and is_builtin(parts.function):
            raise ValueError(
                f"{metric.name!r} needs one prediction for each row, but the "
                f"predictions are {len(levels)} quantiles. Score with 'pinball', "
                "'coverage', 'width' or 'interval_score'."
            )
        return metric, parts
    if own is None:
        parts = parts._replace(options=parts.options | {"quantiles": levels})
        return replace(metric, scorer=scorer_of(parts)), parts
    if is_builtin(parts.function) and check_quantiles(own) != levels:
        raise ValueError(
            f"{metric.name!r} is for the quantiles {own}, but the predictions are of "
            f"{levels}. Leave quantiles out of the scorer."
        )
    return metric, parts


def _with_positive_class(
    metric: Metric, parts: ScorerParts, declared: Declaration, pos_label: Any
) -> Metric:
    """Settle the positive class, if the metric has one, and pass it to the scorer."""
    classes, own = metric.data.class_labels, parts.options.get("pos_label")
    if not classes:
        return metric
    named = pos_label if own is None else own
    takes_it = own is not None or "pos_label" in _parameters(parts.function)
    is_own_function = not is_builtin(parts.function)
    reads_labels = parts.responses == ("predict",)
    if is_own_function:
        gets_one_column = len(classes) == 2 and not reads_labels
        if named not in classes or not (takes_it or gets_one_column):
            return metric
    elif not declared.has_positive_class or (named is None and len(classes) > 2):
        return metric  # if it needs a class, the function says so in its own words
    if not takes_it:
        if len(classes) > 2:
            return metric
        # Left alone, scikit-learn takes the greater label.
        if named == classes[0]:
            recode = not is_own_function, not is_own_function and reads_labels
            options = parts.options | {"pos_label": named}
            function = OfClass(parts.function, recode)
            scorer = scorer_of(parts._replace(function=function, options=options))
            return replace(metric, scorer=scorer, pos_label=named)
        return replace(metric, pos_label=classes[1])
    try:
        label = positive_class(classes, named)
    except ValueError as error:
        raise ValueError(
            f"{metric.name!r} needs a positive class. {error} For a metric's name, use "
            f"metrics.get_scorer(name, pos_label={classes[-1]!r})."
        ) from None
    changes = {} if named is own else {"pos_label": label}
    is_rate = declared.has_positive_class and not declared.ranks_rows
    if len(classes) > 2 and is_rate and "average" in _parameters(parts.function):
        # This is how scikit-learn's rates take one class against the rest.
        changes = {"labels": [label], "average": "macro", "pos_label": None}
    if changes:
        scorer = scorer_of(parts._replace(options=parts.options | changes))
        metric = replace(metric, scorer=scorer)
    return replace(metric, pos_label=label)


def _allow_for_empty_classes(
    metric: Metric, parts: ScorerParts, empty: tuple[Any, ...]
) -> Metric:
    """Leave classes without rows out of a macro average, and refuse to rank them."""
    classes = metric.data.class_labels
    needed = (
        classes if len(classes) == 2 or metric.pos_label is None else [metric.pos_label]
    )
    if metric.ranks_rows and (missing := [label for label in needed if label in empty]):
        raise ValueError(
            f"{metric.name} ranks the rows of each class against the others, but no "
            f"row is of class {missing[0]!r}. Add rows of that class, or score with "
            "'error' or 'log_loss'."
        )
    is_macro = (
        parts.function is macro_f_score or parts.options.get("average") == "macro"
    )
    if not (is_macro and metric.reads_labels and is_builtin(parts.function)):
        return metric
    present = [label for label in classes if label not in empty]
    options = {"labels": present} | parts.options
    return replace(metric, scorer=scorer_of(parts._replace(options=options)))


def _shown_options(parts: ScorerParts, declared: Declaration) -> str:
    """The values, given or default, of the options that a reader needs to see."""
    if not declared.shown_options:
        return ""
    defaults = {name: p.default for name, p in _parameters(parts.function).items()}
    values = {name: (defaults | parts.options)[name] for name in declared.shown_options}
    return ", ".join(
        f"{k}={value:g}" for k, value in values.items() if value is not None
    )


def _parameters(function: Callable[..., Any]) -> Any:
    return inspect.signature(function).parameters


def _try_on_trial_predictions(metric: Metric) -> None:
    """Raise now, and not after the fits, if the metric does not suit the targets."""
    try:
        with capture_warnings():
            metric.score(trial_predictions(metric.data, metric.responses))
    except (TypeError, ValueError) as error:
        advice = ""
        if "pos_label" not in str(error) and re.search(
            "average|multi_class", str(error)
        ):
            advice = (
                " For several classes, use a metric such as 'ber', 'macro_f' or "
                "'roc_auc_ovr', or metrics.get_scorer('sensitivity', average=None) for "
                "a rate of each class."
            )
        raise ValueError(
            f"{metric.name!r} cannot score this y: {str(error).rstrip('.')}.{advice}"
        ) from error


class _TrialModel(Replay):
    """Lets a scorer that calls `score` finish, and so show the keys of its dict."""

    def score(self, *args: Any, **params: Any) -> float:
        self.asked_.append("score")
        return 1.0


def _opaque_metrics(metric: Metric, estimator: Any) -> list[Metric]:
    """Find by a trial run what a callable reads, and whether it returns a dict."""
    if metric.scorer is own_score:
        return [metric]
    data = metric.data
    trial = trial_predictions(data, offered_responses(estimator))
    X, y = data.features(trial.rows), take_rows(data.given_y, trial.rows)
    replay = _TrialModel(data, X, trial.responses)
    try:
        with capture_warnings():
            params = data.slice_params(metric.params, trial.rows)
            value = metric.scorer(replay, X, y, **params)
    except Exception:
        # Whatever went wrong, the fitted model will give the real answer or error.
        return [metric]
    if set(replay.asked_) <= set(RESPONSES):
        metric = replace(metric, responses=tuple(dict.fromkeys(replay.asked_)))
    if not isinstance(value, dict):
        return [metric]
    return [
        replace(metric, name=key, scorer=_Entry(metric.scorer, key)) for key in value
    ]


def only_metric(metrics: list[Metric]) -> Metric:
    """The one metric of a question that takes no more."""
    if len(metrics) > 1:
        raise ValueError(
            f"This question takes one metric, but scoring has {len(metrics)}. Ask once "
            "for each, or use an evaluation's summary for a table."
        )
    return metrics[0]
