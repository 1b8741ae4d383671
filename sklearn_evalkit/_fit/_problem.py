"""Checking the arguments of `fit` once, and routing its metadata."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn import get_config
from sklearn.metrics import make_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from .._data._dataset import notes_on_weights
from .._data._duplicates import group_duplicates
from .._notes import warn_of
from .._predictions import (
    Metric,
    name_scorers,
    own_score,
    resolve_metrics,
    takes_keyword,
)
from .._predictions._own_score import meaning_of_score
from .._splits import Dataset, check_weights, make_data
from .._splitters import Jackknife
from .._uncertainty import with_estimand
from .._utils._compat import passes_params_only_by_routing
from .._utils._estimators import is_pairwise, last_step, task_of
from .._utils._validation import check_named
from ..metrics import get_scorer
from ._eval_sets import eval_set_notes
from ._leaks import frozen_model_notes
from ._quantile_levels import with_quantiles

# The `scoring` of a call whose metrics are named later, as after `evaluate`.
_NAMED_LATER: Any = object()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An unfitted estimator, with what it takes to fit and score it on one data set."""

    name: str
    estimator: Any
    fit_params: dict[str, Any]
    metrics: list[Metric]


def named_estimators(estimators: Any) -> Mapping[str, Any]:
    """A dict of estimators as it is, or one estimator under the name of its class."""
    if isinstance(estimators, Mapping | list | tuple):
        check_named("estimators", estimators, "{'forest': RandomForestClassifier()}")
        return estimators  # type: ignore[return-value]
    return {type(last_step(estimators)).__name__: estimators}


def prepare(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = _NAMED_LATER,
    groups: Any = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    pos_label: Any = None,
    quantiles: Any = None,
    estimand: str = "auto",
) -> tuple[Dataset, list[Model]]:
    """Check everything that can be checked before a fit. Every entry point calls this.

    `estimators` is one estimator or a dict of them. Leave out `scoring` where the
    metrics are named after the fits. The dataset's notes are warned of here, before
    any time is spent on fitting.
    """
    estimators, params = named_estimators(estimators), dict(params or {})
    data = make_data(
        X,
        y,
        task=_common_task(estimators),
        groups=groups,
        sample_weight=sample_weight,
        pos_label=_selectors_pos_label(estimators) if pos_label is None else pos_label,
        others=params,
    )
    if X is None:
        raise TypeError("X is None. Pass the features, with one entry per row.")
    notes = (
        *frozen_model_notes(estimators),
        *notes_on_weights(data.sample_weight),
        *eval_set_notes(estimators, data, params),
    )
    data = replace(data, notes=notes)
    data = with_quantiles(data, estimators, quantiles, note=scoring is _NAMED_LATER)
    if scoring is _NAMED_LATER:
        scoring = _stand_in_metric(data)
    elif scoring is None:
        scoring = _shared_score(estimators)
    routed = None
    if get_config()["enable_metadata_routing"]:
        routed = _route(estimators, scoring, data, params)
    # After routing, so that no model is sent these groups.
    data = group_duplicates(data)

    models = []
    for index, (name, estimator) in enumerate(estimators.items()):
        _check_kernel(name, estimator, data)
        if routed is None:
            fit_params, score_params = _weigh_fit(estimator, data, params), None
        else:
            fit_params = dict(routed[f"estimator_{index}"]["fit"])
            score_params = {
                key: _checked(routed[f"scorer_{index}_{key}"]["score"])
                for key in name_scorers(scoring)
            }
        metrics = resolve_metrics(scoring, estimator, data, score_params)
        metrics = [with_estimand(metric, estimand) for metric in metrics]
        models.append(Model(name, estimator, fit_params, metrics))
    _check_same_metric(models)
    warn_of(data.notes)
    return data, models


def _stand_in_metric(data: Dataset) -> Any:
    """A metric that asks for predictions and is never computed."""
    if data.kind.default_metric is None:
        return make_scorer(_no_score)
    if len(data.quantiles or ()) > 1:
        return data.kind.default_metric
    # Not the kind's default metric: the keys of stored checkpoints hold these names.
    return "error" if data.task else "mse"


def _no_score(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    return math.nan


def build_router(owner: str, estimators: Mapping[str, Any], scoring: Any) -> Any:
    """The routing of an evaluator's `fit`. `groups` are always welcome."""

    def calls(method: str) -> MethodMapping:
        return MethodMapping().add(caller="fit", callee=method)

    router = MetadataRouter(owner=owner)
    router.add(splitter=Jackknife(), method_mapping=calls("split"))
    for index, estimator in enumerate(estimators.values()):
        router.add(**{f"estimator_{index}": estimator}, method_mapping=calls("fit"))
        for key, entry in name_scorers(scoring).items():
            scorer = {f"scorer_{index}_{key}": requester(entry, estimator)}
            router.add(**scorer, method_mapping=calls("score"))
    return router


def requester(entry: Any, estimator: Any) -> Any:
    """The object that holds the metadata requests of one entry of `scoring`."""
    if entry is None:
        # In scikit-learn 1.6, check_scoring would drop a meta-estimator's requests.
        return estimator if hasattr(estimator, "score") else None
    if not isinstance(entry, str) or not get_config()["enable_metadata_routing"]:
        return entry
    # A name cannot carry a request, so it takes the weights as with routing off.
    return get_scorer(entry).set_score_request(sample_weight=True)


def _route(
    estimators: Mapping[str, Any], scoring: Any, data: Dataset, params: dict[str, Any]
) -> Any:
    metadata = dict(params)
    if data.sample_weight is not None:
        metadata["sample_weight"] = data.sample_weight
    if data.groups is not None and any(
        get_routing_for_object(consumer).consumes(method, ["groups"])
        for method, consumers in [
            ("fit", estimators.values()),
            ("score", name_scorers(scoring).values()),
        ]
        for consumer in consumers
    ):
        metadata["groups"] = data.groups
    router = build_router("the evaluator", estimators, scoring)
    return process_routing(router, "fit", **metadata)


def _checked(params: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: check_weights(value) if name == "sample_weight" else value
        for name, value in params.items()
        if value is not None
    }


def _common_task(estimators: Mapping[str, Any]) -> str | None:
    for name, estimator in estimators.items():
        if isinstance(estimator, type):
            raise TypeError(
                f"Got the class {estimator.__name__}, not an estimator. Pass "
                f"{estimator.__name__}()."
            )
        if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
            raise TypeError(
                f"{name} must be an estimator, with fit and get_params methods, got "
                f"{estimator!r}."
            )
    tasks = {task_of(estimator): name for name, estimator in estimators.items()}
    if "classifier" in tasks and "regressor" in tasks:
        raise ValueError(
            f"{tasks['classifier']} is a classifier and {tasks['regressor']} is a "
            "regressor, so they cannot be compared. Pass models of one kind."
        )
    return next((task for task in tasks if task), None)


def _selectors_pos_label(estimators: Mapping[str, Any]) -> Any:
    """The positive class that the `ModelSelector`s among the models agree on."""
    steps = map(last_step, estimators.values())
    ours = (step for step in steps if hasattr(step, "_outer_units"))
    labels = {getattr(step, "pos_label", None) for step in ours} - {None}
    return labels.pop() if len(labels) == 1 else None


def _check_kernel(name: str, estimator: Any, data: Dataset) -> None:
    shape = getattr(data.X, "shape", None)
    if is_pairwise(estimator) and shape not in (None, (data.n_samples,) * 2):
        raise ValueError(
            f"{name} takes a precomputed kernel or distances, so X must be square, "
            f"got shape {shape}. Pass the matrix between all pairs of rows."
        )


def _shared_score(estimators: Mapping[str, Any]) -> Any:
    """If only some models define their own `score`, the others' is used for all."""
    meanings = [meaning_of_score(estimator) for estimator in estimators.values()]
    known = [meaning for meaning in meanings if meaning is not own_score]
    is_mixed = 0 < len(known) < len(meanings)
    return known[0] if is_mixed and known.count(known[0]) == len(known) else None


def _check_same_metric(models: list[Model]) -> None:
    """With ``scoring=None``, each model's `score` may mean something else."""
    first = {_meaning(model): model for model in models}
    if len(first) > 1:
        listed = ", ".join(
            f"{model.name} uses {'its own' if own else name}"
            for (name, own), model in first.items()
        )
        raise ValueError(
            f"The models' score methods differ: {listed}. Name one metric as scoring."
        )


def _meaning(model: Model) -> tuple[str, Any]:
    """The metric's name and, for a model's own `score`, the code that computes it."""
    metric, step = model.metrics[0], last_step(model.estimator)
    if metric.scorer is not own_score:
        return metric.name, None
    owner = next((c for c in type(step).__mro__ if "score" in vars(c)), object)
    return metric.name, (owner, repr(getattr(step, "scoring", None)))


def _weigh_fit(estimator: Any, data: Dataset, params: dict[str, Any]) -> dict[str, Any]:
    if data.sample_weight is None:
        return params
    # Weights that were addressed to the fit by name take precedence there.
    return {_weight_keyword(estimator): data.sample_weight, **params}


def _weight_keyword(estimator: Any) -> str:
    """The keyword of `fit` that takes weights to the final step."""
    if isinstance(estimator, Pipeline):
        step, final = estimator.steps[-1]
        return f"{step}__{_weight_keyword(final)}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if passes_params_only_by_routing(estimator):
        raise ValueError(
            f"{type(estimator).__name__} passes sample_weight on only with metadata "
            "routing. Call sklearn.set_config(enable_metadata_routing=True), and "
            "set_fit_request(sample_weight=True) on the model inside it."
        )
    if takes_keyword(estimator.fit, "sample_weight"):
        inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
        return "sample_weight" if inner is None else _weight_keyword(inner)
    raise ValueError(
        f"sample_weight weights the fit too, but {type(estimator).__name__}.fit does "
        "not take it. Use an estimator that does, or turn on metadata routing to "
        "weight the scoring alone."
    )
