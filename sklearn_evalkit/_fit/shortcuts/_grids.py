"""Choose a shortcut for candidates that differ in a few parameters of the last step."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import (
    ElasticNet,
    Lasso,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
)
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from ..._splits import HOLDOUT, plan_from_rows
from . import _ensembles
from ._fold import Fold, Reply
from ._lasso import lasso
from ._parameters import (
    Test,
    anything,
    at_least,
    check_parameters,
    count,
    flag,
    identity,
    steps_of,
)
from ._pls import pls
from ._problem import Declined, as_features
from ._propose import FAMILIES, has_family, propose


@dataclass(frozen=True)
class GridShortcut:
    """A shortcut for at least `least` candidates that differ only in `varies`.

    Other parameters must have their defaults, or be `free`. With a `size`, the
    candidate that has the most of that parameter is really fitted, and then any
    parameters and weights will do.
    """

    name: str
    answer: Callable[[Sequence[Any], Fold], list[Reply]]
    varies: Mapping[str, Test]
    free: Mapping[str, Test] | None = None
    size: str | None = None
    least: int = 2


def _by_family(models: Sequence[Any], fold: Fold) -> list[Reply]:
    """Apply a family's shortcut to the transformed rows, as a single holdout split."""
    data, blocks = fold.data, [as_features(fold.X), as_features(fold.queries)]
    X = sparse.vstack(blocks) if sparse.issparse(blocks[0]) else np.vstack(blocks)
    y = np.concatenate([fold.y, np.asarray(data.given_y)[fold.queried]])
    flat = y.reshape(len(y), *data.y.shape[1:])
    codes = None if data.classes is None else data.classes.searchsorted(flat)
    data = replace(data, X=X, given_y=y, y=flat, codes=codes)
    plan = plan_from_rows(HOLDOUT, len(y), [np.arange(len(fold.y), len(y))])
    cache: dict[Any, Any] = {}
    proposals = (
        propose(
            model,
            data,
            plan,
            responses=fold.responses,
            all_rows=False,
            peers=models,
            cache=cache,
            ranked=fold.ranked,
        )
        for model in models
    )
    return [each if isinstance(each, str) else each.responses for each in proposals]


def _members(answer: Any, size: str = "n_estimators") -> GridShortcut:
    return GridShortcut("first members", answer, {size: count}, size=size)


def _family(kind: type, least: int) -> GridShortcut:
    return GridShortcut(
        FAMILIES[kind].name, _by_family, FAMILIES[kind].free, least=least
    )


_LASSO = GridShortcut(
    "Gram matrix",
    lasso,
    {"alpha": at_least(1e-100), "l1_ratio": at_least(1e-3, 1)},
    {
        "fit_intercept": flag,
        "positive": flag,
        "max_iter": count,
        "tol": at_least(1e-8),
        "random_state": anything,
    },
)
GRIDS: dict[type | str, GridShortcut] = {
    ensemble.RandomForestClassifier: _members(_ensembles.forest),
    ensemble.RandomForestRegressor: _members(_ensembles.forest),
    ensemble.ExtraTreesClassifier: _members(_ensembles.forest),
    ensemble.ExtraTreesRegressor: _members(_ensembles.forest),
    ensemble.GradientBoostingClassifier: _members(_ensembles.boosting),
    ensemble.GradientBoostingRegressor: _members(_ensembles.boosting),
    ensemble.HistGradientBoostingClassifier: _members(_ensembles.boosting, "max_iter"),
    ensemble.HistGradientBoostingRegressor: _members(_ensembles.boosting, "max_iter"),
    "lightgbm.sklearn.LGBMClassifier": _members(_ensembles.lightgbm),
    "lightgbm.sklearn.LGBMRegressor": _members(_ensembles.lightgbm),
    "xgboost.sklearn.XGBClassifier": _members(_ensembles.xgboost),
    "xgboost.sklearn.XGBRegressor": _members(_ensembles.xgboost),
    PLSRegression: GridShortcut(
        "first components", pls, {"n_components": count}, size="n_components"
    ),
    Lasso: _LASSO,
    ElasticNet: _LASSO,
    # On one split, only these families gain anything, and only over several candidates.
    Ridge: _family(Ridge, 3),
    RidgeClassifier: _family(RidgeClassifier, 3),
    KNeighborsClassifier: _family(KNeighborsClassifier, 3),
    KNeighborsRegressor: _family(KNeighborsRegressor, 3),
    MultinomialNB: _family(MultinomialNB, 3),
    LogisticRegression: _family(LogisticRegression, 6),
}


def grid_of(model: Any) -> GridShortcut | None:
    """The grid shortcut for a last step's type, if there is one."""
    kind = type(model)
    return GRIDS.get(kind) or GRIDS.get(f"{kind.__module__}.{kind.__name__}")


def grid_key(estimator: Any, params: Mapping[str, Any]) -> Hashable | None:
    """A key that is equal for last steps that one grid can answer together.

    `params` are those of the last step's `fit`.
    """
    model = steps_of(estimator)[-1]
    grid = grid_of(model)
    # A family has had its chance at the whole plan, if it knows the first steps.
    if grid is None or has_family(estimator):
        return None
    if grid.size is None:
        try:
            check_parameters(model, {**(grid.free or {}), **grid.varies})
        except Declined:
            return None
    elif not count(getattr(model, grid.size)):
        return None
    if set(params) - ({"sample_weight"} if grid.size else set()):
        return None
    return identity(model, but=tuple(grid.varies)), id(params.get("sample_weight"))
