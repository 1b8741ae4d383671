"""Early stopping on rows that are taken from the training set."""

import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .._data._units import Units, count_units
from .._splits import Dataset, make_data
from .._splits._whole_groups import by_first_appearance
from .._utils._arrays import distinct, take_rows
from .._utils._estimators import last_step, nested_objects, tags_of, task_of
from .._utils._validation import check_fraction, check_option, draw_seed, warn
from .._utils._warnings import capture_warnings
from ._boosters import (
    VALIDATION_PARAMETERS,
    library_of,
    stops_early,
    validation_keywords,
)
from ._delegation import handed_on
from ._whole_units import OuterUnits, WholeUnitsCV


def _is_offered(self: "EarlyStopping", name: str) -> bool:
    return hasattr(self.estimator, name)


_handed_on = partial(handed_on, "EarlyStopping", "estimator_", _is_offered)


class EarlyStopping(MetaEstimatorMixin, BaseEstimator):
    """Stop a boosted model early, on validation rows taken from its training set.

    An `eval_set` that is fixed beforehand is, under cross-validation, either the test
    rows or the same rows for every split. This draws a new one in each `fit`. Inside
    an evaluator it keeps each group, and the duplicates of a resampled row, on one
    side. With splits that go forward in time, it takes the latest rows.

    The validation loss uses the model's class weights (`class_weight`,
    `scale_pos_weight` or `is_unbalance`). With metadata routing on, the model and a
    pipeline's earlier steps get the metadata that they request.

    Read more in :ref:`early_stopping`.

    Parameters
    ----------
    estimator : estimator
        A model whose `fit` takes a validation set, or a pipeline that ends in one:
        XGBoost, LightGBM or CatBoost with `early_stopping_rounds` set, or
        `HistGradientBoostingClassifier` and `HistGradientBoostingRegressor` from
        scikit-learn 1.7. A pipeline's earlier steps are fitted without the validation
        rows, and then transform them.
    validation_fraction : float, default=0.1
        The share of the rows, groups or times to hold out, rounded up.
    shuffle : bool, default=True
        Whether to draw them at random, stratified for a classifier. False takes the
        last ones, for rows in order of time.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draw.

    Attributes
    ----------
    estimator_ : estimator
        The fitted model or pipeline.
    validation_rows_ : ndarray of shape (n_validation,)
        The positions of the rows that were held out.
    classes_ : ndarray of shape (n_classes,)
        The class labels, for a classifier.
    n_features_in_ : int
        The number of features, if the model records it.

    References
    ----------
    L. Prechelt (1998). Early stopping - but when? In Neural Networks: Tricks of the
    Trade, 55-69. Springer.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import HistGradientBoostingRegressor
    >>> from sklearn_evalkit import EarlyStopping
    >>> booster = HistGradientBoostingRegressor(max_iter=1000)
    >>> model = EarlyStopping(booster, random_state=0)
    >>> model = model.fit(*load_diabetes(return_X_y=True))
    >>> len(model.validation_rows_), model.estimator_.n_iter_ < 200
    (45, True)
    """

    __metadata_request__fit = {"groups": True, "sample_weight": True}  # noqa: RUF012

    # Set on a clone that is being evaluated on groups, on a resample or over time.
    _outer_units: OuterUnits | None = None

    def __init__(
        self,
        estimator: Any,
        *,
        validation_fraction: float = 0.1,
        shuffle: bool = True,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.validation_fraction = validation_fraction
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        **params: Any,
    ) -> Self:
        """Hold the validation rows out, and fit on the others.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, ...)
            Whatever the estimator takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay on one side.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights, for both the fit and the validation score. Rows, groups or
            times without any weight do not count towards `validation_fraction`.
        **params
            Passed to the `fit` of the model that stops, such as `callbacks`. The
            validation rows get their part of `base_margin`, `init_score` or
            `baseline`.

        Returns
        -------
        EarlyStopping
            This object, with `estimator_` set.
        """
        check_early_stopping(self)
        model = clone(self.estimator)
        booster = last_step(model)
        if sample_weight is not None:
            params["sample_weight"] = sample_weight
        params, metadata = self._route(booster, params, groups)
        _set_to_stop(booster, params)
        weights = params.get("sample_weight")
        data = make_data(
            X, y, task=task_of(model), groups=groups, sample_weight=weights
        )
        held_out = self._hold_out(data)
        train, valid = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        X_train, y_train = data.features(train), take_rows(data.given_y, train)
        X_valid, y_valid = data.features(valid), take_rows(data.given_y, valid)
        for item in nested_objects(model):
            if isinstance(item, WholeUnitsCV) and len(item.units.labels) == len(
                held_out
            ):
                item.units = replace(item.units, labels=item.units.labels[train])
        if isinstance(model, Pipeline):
            # Going through the pipeline itself resamples the training rows alone.
            _replace_last_step(model, _Recorder())
            requested = _requested(model, metadata) if metadata else {}
            model.fit(X_train, y_train, **data.slice_params(requested, train))
            recorder = last_step(model)
            X_train, y_train, X_valid = recorder.X_, recorder.y_, model.predict(X_valid)
            _replace_last_step(model, booster)

        if data.sample_weight is not None:
            params["sample_weight"] = data.sample_weight
            if len(y_train) != len(train):
                raise ValueError(
                    "A sampler in the pipeline adds or drops rows, so sample_weight no "
                    "longer fits them. Drop the weights, or the sampler."
                )
        valid_params = data.slice_params(params, valid)
        validation = validation_keywords(
            booster, X_valid, y_valid, valid_params, y_train
        )
        with capture_warnings() as raised:
            booster.fit(
                X_train, y_train, **validation | data.slice_params(params, train)
            )
        # LightGBM 4.7 asks for eval_y instead, whose class labels it fails to encode.
        raised.drop("The argument 'eval_set' is deprecated")
        raised.show()
        self.estimator_, self.validation_rows_ = model, valid
        return self

    def _route(
        self, booster: Any, params: dict[str, Any], groups: Any
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The parameters of the booster's `fit`, and the metadata for earlier steps."""
        if not get_config()["enable_metadata_routing"]:
            return params, {}
        metadata = params | _requested(self.estimator, {"groups": groups})
        if not hasattr(booster, "get_metadata_routing"):
            # CatBoost cannot ask, so it gets all that its fit takes.
            taken = {k: v for k, v in params.items() if has_fit_parameter(booster, k)}
            return taken, metadata
        process_routing(self, "fit", **metadata)  # refuses what has no request
        routed = _router(booster).route_params(caller="fit", params=metadata)
        return dict(routed["estimator"]["fit"]), metadata

    def _hold_out(self, data: Dataset) -> np.ndarray:
        """A mask of the validation rows."""
        labels, times, outer = data.group_codes, None, self._outer_units
        if outer is not None:
            if outer.ordered:
                times = outer.of(data.X)
            elif labels is None:
                labels = outer.as_groups(data.X)
        if times is None and not self.shuffle:
            rows = np.arange(data.n_samples)
            times = rows if labels is None else by_first_appearance(labels)[0]
        if times is not None:
            labels = times
        codes = None if labels is None else np.unique(labels, return_inverse=True)[1]
        every = Units(data.n_samples, data.codes, codes)
        # A unit without weight can neither train nor validate, so it is not counted.
        has_weight = (
            slice(None) if data.sample_weight is None else data.sample_weight > 0
        )
        counted = distinct(every.of_row[has_weight])
        held_out = np.isin(every.of_row, counted)
        units = every.subset(np.flatnonzero(held_out))
        size = count_units("validation_fraction", self.validation_fraction, units.count)
        units.require(size + 1, f"Holding out {self.validation_fraction:.0%}")
        if times is not None:
            return every.of_row >= counted[-size]
        # Drawing the training side is what keeps every class in it.
        rng = np.random.default_rng(draw_seed(self.random_state))
        trained = units.draw_subset(units.count - size, rng, every_stratum=True)
        held_out[held_out.copy()] = ~trained
        return held_out

    predict = _handed_on("predict")
    predict_proba = _handed_on("predict_proba")
    decision_function = _handed_on("decision_function")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the fitted model's own score.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, ...)
            Whatever the model takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.

        Returns
        -------
        float
        """
        check_is_fitted(self)
        if library_of(last_step(self.estimator_)) == "catboost":
            # Its own score is the same, but takes no weights.
            metric = accuracy_score if task_of(self) == "classifier" else r2_score
            return metric(y, self.predict(X), sample_weight=sample_weight)
        with config_context(enable_metadata_routing=False):
            return self.estimator_.score(X, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> np.ndarray:
        """The class labels of the fitted model."""
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        """The number of features that the fitted model saw."""
        return self.estimator_.n_features_in_

    def get_metadata_routing(self) -> Any:
        """Return how `fit` routes metadata to the estimator.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
        """
        return _router(self.estimator).add_self_request(self)

    def __sklearn_clone__(self) -> Self:
        # A search clones its model again, after the evaluator has told it the units.
        twin = super().__sklearn_clone__()
        if self._outer_units is not None:
            twin._outer_units = self._outer_units
        return twin

    def __sklearn_tags__(self) -> Any:
        inner = None if isinstance(self.estimator, type) else tags_of(self.estimator)
        return copy.deepcopy(inner) or super().__sklearn_tags__()


def check_early_stopping(estimator: Any) -> None:
    """Refuse a model that is, or ends in, an `EarlyStopping` that cannot work."""
    if not isinstance(stopper := last_step(estimator), EarlyStopping):
        return
    check_fraction("validation_fraction", stopper.validation_fraction)
    check_option("shuffle", stopper.shuffle, [True, False])
    booster = last_step(stopper.estimator)
    if not any(has_fit_parameter(booster, name) for name in ("eval_set", "X_val")):
        raise ValueError(
            f"{type(booster).__name__}.fit takes no validation set (eval_set or "
            "X_val). Use XGBoost, LightGBM, CatBoost or, from scikit-learn 1.7, "
            "HistGradientBoosting; or drop EarlyStopping."
        )


class _Recorder(BaseEstimator):
    """Stands in for a pipeline's last step, to see what reaches it."""

    def fit(self, X: Any, y: Any) -> Self:
        self.X_, self.y_ = X, y
        return self

    def predict(self, X: Any) -> Any:
        return X


def _replace_last_step(pipeline: Pipeline, step: Any) -> None:
    name, last = pipeline.steps[-1]
    if isinstance(last, Pipeline):
        _replace_last_step(last, step)
    else:
        pipeline.steps[-1] = name, step


def _set_to_stop(booster: Any, params: dict[str, Any]) -> None:
    if given := sorted(params.keys() & set(VALIDATION_PARAMETERS)):
        raise ValueError(f"EarlyStopping makes the validation set. Drop {given[0]}.")
    if has_fit_parameter(booster, "X_val"):
        booster.set_params(early_stopping=True)  # "auto" is off below 10,000 rows
    if not stops_early(booster, params):
        warn(
            f"{type(booster).__name__} is not set to stop early, so the validation "
            "rows are wasted. Set its early_stopping_rounds.",
            UserWarning,
        )


def _router(estimator: Any) -> MetadataRouter:
    mapping = MethodMapping().add(caller="fit", callee="fit")
    router = MetadataRouter(owner="EarlyStopping")
    return router.add(estimator=estimator, method_mapping=mapping)


def _requested(estimator: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    """The metadata that an estimator's `fit` has asked for."""
    names = get_routing_for_object(estimator).consumes("fit", list(metadata))
    return {name: metadata[name] for name in names}
