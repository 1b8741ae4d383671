"""Choose a shortcut by the estimator's exact type and parameters."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

from ._answers import Answers, Proposal
from ._discriminant import discriminant
from ._kernel import kernel_ridge
from ._least_squares import least_squares
from ._logistic import logistic
from ._naive_bayes import gaussian, multinomial
from ._neighbors import neighbors
from ._parameters import (
    Test,
    anything,
    at_least,
    check_parameters,
    class_weights,
    count,
    flag,
    one_of,
    shares,
    steps_of,
)
from ._problem import Declined, Problem, as_double, as_features
from ._table import check_steps


@dataclass(frozen=True)
class Family:
    """A shortcut. Parameters other than the `free` ones must have their defaults."""

    name: str
    answer: Callable[[Any, Problem], Answers]
    free: Mapping[str, Test]
    takes_scaler: bool = False
    takes_sparse: bool = False
    # Whether it reads X through a `Table` of the steps before it.
    takes_table: bool = False


_RIDGE = Family(
    "least squares",
    least_squares,
    {
        "alpha": at_least(1e-100),
        "fit_intercept": flag,
        "solver": one_of("cholesky", "svd"),
        "random_state": anything,
        "max_iter": count,
        "tol": at_least(0),
    },
    takes_scaler=True,
)
_NEIGHBORS = Family(
    "neighbour ordering",
    neighbors,
    {
        "n_neighbors": count,
        "weights": one_of("distance"),
        "algorithm": one_of("brute", "kd_tree", "ball_tree"),
        "metric": one_of("euclidean", "l2", "manhattan", "cityblock", "l1"),
        "p": one_of(1, 2),
        "leaf_size": count,
        "n_jobs": anything,
    },
)
FAMILIES: dict[type, Family] = {
    Ridge: _RIDGE,
    RidgeClassifier: _RIDGE,
    LinearRegression: Family(
        "least squares",
        least_squares,
        {"fit_intercept": flag, "tol": at_least(0), "n_jobs": anything},
        takes_scaler=True,
    ),
    KernelRidge: Family(
        "kernel inverse",
        kernel_ridge,
        {
            "alpha": at_least(1e-100),
            "kernel": one_of("rbf", "laplacian", "poly", "polynomial", "cosine"),
            "gamma": at_least(0),
            "degree": count,
            "coef0": at_least(0),
        },
    ),
    LinearDiscriminantAnalysis: Family(
        "class scatter",
        discriminant,
        {"priors": shares, "store_covariance": flag},
        takes_scaler=True,
    ),
    GaussianNB: Family(
        "class moments",
        gaussian,
        {"priors": shares, "var_smoothing": at_least(0)},
        takes_scaler=True,
    ),
    MultinomialNB: Family(
        "class counts",
        multinomial,
        {"alpha": at_least(1e-10), "fit_prior": flag, "class_prior": shares},
        takes_sparse=True,
    ),
    LogisticRegression: Family(
        "solver path",
        logistic,
        {
            "C": at_least(1e-12, np.inf),
            "tol": at_least(1e-8),
            "max_iter": count,
            "fit_intercept": flag,
            "class_weight": class_weights,
            "l1_ratio": one_of(0),
            "penalty": one_of("l2"),
            "random_state": anything,
            "n_jobs": anything,
        },
        takes_sparse=True,
        takes_table=True,
    ),
    KNeighborsClassifier: _NEIGHBORS,
    KNeighborsRegressor: _NEIGHBORS,
}


def propose(
    estimator: Any,
    data: Any,
    plan: Any,
    *,
    responses: Sequence[str],
    all_rows: bool,
    peers: Sequence[Any],
    cache: dict,
    ranked: Collection[str] = (),
    n_ranked: np.ndarray | None = None,
) -> Proposal | str:
    """Return the responses on every split of the plan, or the reason for declining.

    The responses are flat, and aligned with `plan.test_rows`, or with `all_rows`
    with every row for each split in turn. Classes are given by their codes.
    `peers` are the estimators of all jobs on this data and plan, which share
    `cache`. Rows may be put in order by the responses named in `ranked`: each
    split's first `n_ranked` rows, or by default all.
    """
    try:
        model, steps = _recognise(estimator)
        family = FAMILIES[type(model)]
        X = data.X
        if not family.takes_table:
            if "X" not in cache:
                cache["X"] = as_features(X)
            X = cache["X"]
        if sparse.issparse(X) and not family.takes_sparse:
            raise Declined("X is sparse")
        y, n_classes = _targets(model, data)
        for response in responses:
            if not hasattr(model, response):
                raise Declined(f"{type(model).__name__} has no {response}")
        if "peers" not in cache:
            cache["peers"] = _recognise_all(peers)
        problem = Problem(
            X=X,
            y=y,
            n_classes=n_classes,
            plan=plan,
            responses=responses,
            all_rows=all_rows,
            classes=data.classes,
            steps=steps,
            peers=cache["peers"],
            cache=cache if len(cache["peers"]) > 1 else {},
        )
        # Splits that divide by zero are refitted, and their numbers not used.
        with np.errstate(all="ignore"):
            answers = family.answer(model, problem)
        # Shares of equal votes are exact, and so are their ties.
        if n_classes and getattr(model, "weights", None) != "uniform":
            sizes = np.diff(problem.offsets) if n_ranked is None else n_ranked
            for name in responses:
                if name in ranked and name != "predict":
                    answers.refit_close_scores(name, sizes)
        proposal = answers.to_proposal(family.name)
    except Declined as reason:
        return str(reason)
    except MemoryError:  # the real fits are smaller, and may still succeed
        return "the shortcut would take too much memory"
    return proposal if proposal.exact.any() else proposal.reason


def has_family(estimator: Any) -> bool:
    """Whether the estimator's steps and parameters are those of some shortcut."""
    return bool(_recognise_all([estimator]))


def _recognise(estimator: Any) -> tuple[Any, list[Any]]:
    """Return the model, and the steps that come before it."""
    *before, model = steps_of(estimator)
    name = type(model).__name__
    if type(model) not in FAMILIES:
        raise Declined(f"there is no shortcut for {name}")
    family = FAMILIES[type(model)]
    check_parameters(model, family.free)
    if family.takes_table:
        check_steps(before)
    elif family.takes_scaler and list(map(type, before)) == [StandardScaler]:
        check_parameters(before[0], {})
    elif before:
        steps = " and ".join(type(step).__name__ for step in before)
        raise Declined(f"there is no shortcut for {name} after {steps}")
    return model, before


def _recognise_all(estimators: Sequence[Any]) -> list[Any]:
    models = []
    for estimator in estimators:
        try:
            models.append(_recognise(estimator)[0])
        except Declined:
            continue
    return models


def _targets(model: Any, data: Any) -> tuple[np.ndarray, int]:
    """Return the codes and the number of classes, or the targets and zero."""
    if np.ndim(data.y) != 1:
        raise Declined("y is not a single column")
    if not data.is_classifier:
        # The type that a real fit would compute in is that of y as it was given.
        return as_double("y", np.asarray(data.given_y).ravel()), 0
    n_classes = len(data.classes)
    if n_classes > min(data.n_samples / 2, 256):
        raise Declined("y has too many classes")
    for name in ("priors", "class_prior"):
        priors = getattr(model, name, None)
        if priors is not None and len(priors) != n_classes:
            raise Declined(f"{name} does not have one value for each class")
    return data.codes, n_classes
