"""A modest space of full models for tabular data."""

from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectPercentile, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    StandardScaler,
)
from sklearn.svm import SVC, SVR

from .._utils._frames import is_frame
from .._utils._validation import check_option

_MAX_CATEGORIES = 20


def default_search_space(task: str) -> tuple[Pipeline, list[dict[str, list[Any]]]]:
    """Return a pipeline and a space of full models, to pass to :class:`ModelSelector`.

    The pipeline fills in missing numbers and one-hot encodes the text and categorical
    columns of a data frame. The space then varies the scaling, the share of features
    kept, the learner and its parameters, over 48 candidates: a linear model, a support
    vector machine, nearest neighbours, a random forest and gradient boosting. It
    suits dense tables of two or more features and up to some 10,000 rows.

    Parameters
    ----------
    task : {"classification", "regression"}
        The kind of target.

    Returns
    -------
    pipeline : sklearn.pipeline.Pipeline
        The steps ``"encode"``, ``"scale"``, ``"select"`` and ``"model"``.
    space : list of dict
        One grid for each learner, new at each call and yours to edit. The support
        vector machine gives no probabilities, so drop its grid for a metric that needs
        them, such as ``"log_loss"``.

    References
    ----------
    H. J. Escalante, M. Montes and L. E. Sucar (2009). Particle swarm model selection.
    Journal of Machine Learning Research 10, 405-440.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn_evalkit import ModelSelector, default_search_space
    >>> pipeline, space = default_search_space("classification")
    >>> selector = ModelSelector(
    ...     pipeline, space, search="random", max_candidates=3, cv=3, random_state=0
    ... )
    >>> selector.fit(*load_wine(return_X_y=True)).result_.n_candidates
    3
    """
    check_option("task", task, ["classification", "regression"])
    linear: dict[str, list[Any]]
    machine: dict[str, list[Any]]
    if task == "classification":
        relevance = _class_relevance
        linear = {"model": [LogisticRegression(max_iter=1000)]}
        linear["model__C"] = [0.01, 0.1, 1.0, 10.0, 100.0]
        machine = {"model": [SVC()], "model__C": [0.1, 1.0, 10.0]}
        neighbours, forest = KNeighborsClassifier(), RandomForestClassifier()
        boosting = HistGradientBoostingClassifier()
    else:
        relevance = _target_relevance
        linear = {"model": [Ridge()], "model__alpha": [0.01, 0.1, 1.0, 10.0, 100.0]}
        # The meaning of C and epsilon depends on the scale of the target.
        scaled = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
        machine = {"model": [scaled], "model__regressor__C": [0.1, 1.0, 10.0]}
        neighbours, forest = KNeighborsRegressor(), RandomForestRegressor()
        boosting = HistGradientBoostingRegressor()

    categories = OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        max_categories=_MAX_CATEGORIES,
        sparse_output=False,
    )
    as_text = FunctionTransformer(_as_text, feature_names_out="one-to-one")
    as_numbers = FunctionTransformer(_as_numbers, feature_names_out="one-to-one")
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    encode = ColumnTransformer(
        [("categories", make_pipeline(as_text, categories), _categorical_columns)],
        remainder=make_pipeline(as_numbers, imputer),
    )
    pipeline = Pipeline(
        [
            ("encode", encode),
            ("scale", StandardScaler()),
            ("select", SelectPercentile(relevance, percentile=100)),
            ("model", clone(linear["model"][0])),
        ]
    )

    def selection() -> dict[str, list[Any]]:
        return {"select__percentile": [50, 100]}

    def scaling() -> dict[str, list[Any]]:
        return {"scale": [StandardScaler(), MinMaxScaler()]}

    return pipeline, [
        linear | selection(),
        machine | selection() | scaling(),
        {"model": [neighbours], "model__n_neighbors": [1, 3, 7, 15]}
        | selection()
        | scaling(),
        {"model": [forest], "model__min_samples_leaf": [1, 3, 10]} | selection(),
        {
            "model": [boosting],
            "model__learning_rate": [0.03, 0.1],
            "model__max_depth": [2, 5],
        },
    ]


def _columns(X: Any) -> list[nw.Series]:
    """The columns of a data frame; an array has none."""
    return (
        list(nw.from_native(X, eager_only=True).iter_columns()) if is_frame(X) else []
    )


def _values(column: nw.Series) -> list[Any]:
    """A column as Python's own values, with None for a missing one."""
    pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_missing else value for value, is_missing in pairs]


def _is_plain_number(column: nw.Series) -> bool:
    return column.dtype.is_integer() or column.dtype.is_float()


def _categorical_columns(X: Any) -> list[int]:
    """The positions of a data frame's columns that do not hold numbers."""
    return [i for i, column in enumerate(_columns(X)) if not _holds_numbers(column)]


def _holds_numbers(column: nw.Series) -> bool:
    """Look at the values, since numbers also come as objects and decimals."""
    if _is_plain_number(column) or column.dtype == nw.Boolean:
        return True
    if column.dtype in (nw.Categorical, nw.Enum):
        return False
    present = [value for value in _values(column) if value is not None]
    return bool(present) and all(isinstance(v, Number | np.bool_) for v in present)


def _as_numbers(X: Any) -> Any:
    """A frame as floats, with NaN for every kind of missing value."""
    if not is_frame(X):
        return X
    columns = [
        column.cast(nw.Float64).to_numpy()
        if _is_plain_number(column)
        else _values(column)
        for column in _columns(X)
    ]
    return np.array(columns, dtype=float).T


def _as_text(frame: Any) -> np.ndarray:
    """Every value as text, since the encoder cannot sort missing values among them."""
    columns = [list(map(str, _values(column))) for column in _columns(frame)]
    return np.array(columns, dtype=object).T


def _class_relevance(X: np.ndarray, y: Any) -> np.ndarray:
    return _relevance(f_classif, X, y)


def _target_relevance(X: np.ndarray, y: Any) -> np.ndarray:
    return _relevance(f_regression, X, y)


def _relevance(test: Any, X: np.ndarray, y: Any) -> np.ndarray:
    """The rank of each feature's F statistic. A constant feature comes last, quietly.

    Ranks have no ties, on which a percentile could keep no feature at all.
    """
    statistics, varies = np.full(X.shape[1], -1.0), np.ptp(X, axis=0) > 0
    if varies.any():
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics[varies] = test(X[:, varies], y)[0]
    return np.argsort(np.argsort(statistics, kind="stable")).astype(float)
