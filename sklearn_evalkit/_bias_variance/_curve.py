"""Bias and variance over a parameter, or over the training size."""

import os
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from sklearn import clone

from .._fit import Job, iter_records, open_checkpoint, prepare
from .._notes import noting_warnings, warn_of
from .._notes.bias_variance import nothing_to_decompose
from .._utils._validation import check_option
from ..stats._decomposition._definitions import DEFINITIONS
from ._methods import scoring_for, wants_proba
from ._plans import shrink_training_sets
from ._protocol import (
    NothingToDecompose,
    make_protocol,
)
from ._results import BiasVarianceCurveResult, BiasVarianceResult, gather
from ._train_loss import TrainingRows


@noting_warnings
def bias_variance_curve(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    param_name: str,
    param_range: Any,
    method: str = "auto",
    cv: Any = None,
    correction: bool | str = "auto",
    return_train_loss: bool = True,
    X_test: Any = None,
    y_test: Any = None,
    truth: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    pos_label: Any = None,
    checkpoint: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
    error_score: Any = "raise",
) -> BiasVarianceCurveResult:
    """Decompose the loss at each value of a parameter, or at each training size.

    All values share the same splits, so that the curve is smoother than its standard
    errors suggest. Each point is what :class:`BiasVarianceDecomposer` gives for the
    same `random_state`.

    Parameters
    ----------
    estimator : estimator
        A classifier or a regressor. It is cloned for each fit.
    X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
        The features.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The target.
    param_name : str
        A parameter of the estimator, such as ``"svc__C"`` in a pipeline, or
        ``"train_size"`` to train on nested subsets of the training sets.
    param_range : iterable
        Its values. A training size is a number of rows, or a fraction up to 1.0 of
        each training set. Groups are not split, and the subsets are stratified only
        if `cv` is.
    method : str, default="auto"
        The definition, as in :class:`BiasVarianceDecomposer`.
    cv : splitter, iterable of (train, test) indices or None, default=None
        The splits, as in :class:`BiasVarianceDecomposer`.
    correction : "auto" or bool, default="auto"
        The finite-sample correction, as in :class:`BiasVarianceDecomposer`.
    return_train_loss : bool, default=True
        Whether to score the fits on their training rows too. False saves time where
        predicting is slow.
    X_test : like X, default=None
        A fixed test set, which every fit predicts in place of held-out rows.
    y_test : like y, default=None
        Its target.
    truth : array-like, default=None
        The noise-free targets or true class probabilities of the test rows.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label stay together in every split.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for both the fit and the averages.
    params : dict, default=None
        Further parameters of the estimator's `fit`, or metadata to route.
    pos_label : int, float, bool or str, default=None
        With two classes, the class whose probability a one-dimensional `truth` holds.
        None is the second of the sorted classes. The terms do not otherwise depend on
        it.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved, so that an interrupted run
        resumes; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. The numbers do not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the default splits, and any splitter or estimator left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Whether to compute a refit's predictions without refitting, where that is exact.
    error_score : "raise" or np.nan, default="raise"
        With NaN, failed fits are reported and left out, and a value at which too many
        fail gets NaN.

    Returns
    -------
    BiasVarianceCurveResult
        Arrays of `loss`, `noise`, `bias`, `variance`, `train_loss` and `train_size`.

    References
    ----------
    S. Geman, E. Bienenstock and R. Doursat (1992). Neural networks and the
    bias/variance dilemma. Neural Computation 4(1).

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit import bias_variance_curve
    >>> X, y = make_moons(300, noise=0.35, random_state=0)
    >>> curve = bias_variance_curve(
    ...     KNeighborsClassifier(), X, y,
    ...     param_name="n_neighbors", param_range=[1, 15], random_state=0,
    ... )
    >>> bool(curve.variance[0] > curve.variance[1])
    True
    """
    check_option("return_train_loss", return_train_loss, [True, False])
    values = _check_range(param_range)
    by_size = param_name == "train_size"
    variants = {type(estimator).__name__: estimator}
    if not by_size:
        variants = _variants(estimator, param_name, values)
    data, models = prepare(
        variants,
        X,
        y,
        scoring=scoring_for(next(iter(variants.values())), method),
        groups=groups,
        sample_weight=sample_weight,
        params=params,
        pos_label=pos_label,
    )
    store, seed = open_checkpoint(checkpoint, random_state)
    protocol, models, method = make_protocol(
        data,
        models,
        method=method,
        correction=correction,
        cv=cv,
        seed=seed,
        X_test=X_test,
        y_test=y_test,
        truth=truth,
    )
    data = protocol.data
    protocols = [protocol] * len(values)
    if by_size:
        plans = shrink_training_sets(
            protocol.plan, data, values, seed, protocol.stratified
        )
        protocols = [replace(protocol, plan=plan) for plan in plans]
        (model,) = models
        models = [replace(model, name=f"{model.name} (train_size={v})") for v in values]
    # Values that share a protocol share one plan object, and so a shortcut's work.
    distinct = dict.fromkeys(protocols) if return_train_loss else {}
    training = {point: TrainingRows(point.plan) for point in distinct}
    jobs = [
        Job(
            data,
            model,
            training[point].plan if training else point.plan,
            seed,
            responses=("predict_proba",) if wants_proba(method, model) else (),
        )
        for model, point in zip(models, protocols, strict=True)
    ]

    results: list[BiasVarianceResult | None] = [None] * len(jobs)
    notes: list[tuple[str, ...]] = [()] * len(jobs)
    train_loss = np.full(len(jobs), np.nan)
    train_size = np.array([round(job.plan.train_sizes.mean()) for job in jobs])
    records = iter_records(
        jobs,
        n_jobs=n_jobs,
        verbose=verbose,
        shortcuts=shortcuts,
        error_score=error_score,
        checkpoint=store,
    )
    # Each record is reduced as it arrives, so that they are never all held at once.
    with protocol.explaining_failures():
        for index, record in records:
            point = protocols[index]
            entries = training[point].is_test if training else slice(None)
            try:
                result = point.decompose(record, method, correction, entries)
            except NothingToDecompose as error:
                notes[index] = (nothing_to_decompose(str(error)),)
                continue
            results[index], notes[index] = result, result.notes
            train_size[index] = result.train_size
            if training:
                usable = point.usable_splits(record)
                train_loss[index] = training[point].loss(record, method, usable)
    if not any(results):
        raise ValueError(f"Every value of {param_name} failed. {notes[0][0]}")

    terms = gather(results, "terms")
    curve = BiasVarianceCurveResult(
        param_name=param_name,
        param_range=_as_array(values),
        loss=terms["loss"],
        noise=terms["noise"],
        bias=terms["bias"],
        variance=terms["variance"],
        train_loss=train_loss if return_train_loss else None,
        train_size=train_size,
        results=tuple(results),
        method=method,
        metric=DEFINITIONS[method].metric,
        notes=tuple(dict.fromkeys(note for point in notes for note in point)),
    )
    warn_of(curve.notes)
    return curve


def _check_range(param_range: Any) -> list[Any]:
    if isinstance(param_range, str) or not np.iterable(param_range):
        raise TypeError(f"param_range must be a list of values, got {param_range!r}.")
    values = [v.item() if isinstance(v, np.generic) else v for v in param_range]
    if not values:
        raise ValueError("param_range is empty. Give at least one value.")
    return values


def _variants(estimator: Any, param_name: str, values: list[Any]) -> dict[str, Any]:
    """The estimator at each value, under the name that messages give it."""
    variants: dict[str, Any] = {}
    for index, value in enumerate(values):
        variant = clone(estimator)
        check_option("param_name", param_name, [*variant.get_params(), "train_size"])
        variant.set_params(**{param_name: clone(value, safe=False)})
        name = f"{type(estimator).__name__}({param_name}={value!r})"
        variants[f"{name} #{index}" if name in variants else name] = variant
    return variants


def _as_array(values: list[Any]) -> np.ndarray:
    # max_features=1 is not max_features=1.0, so mixed types are kept as they are.
    if isinstance(values[0], Real) and len(set(map(type, values))) == 1:
        return np.array(values)
    return np.fromiter(values, dtype=object)
