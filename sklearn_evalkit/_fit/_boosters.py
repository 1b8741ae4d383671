"""How each boosting library takes a validation set, and whether it stops on one."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import has_fit_parameter

from .._utils._estimators import task_of

# The parameters of `fit` that hold validation features.
VALIDATION_PARAMETERS = ("eval_set", "eval_X", "X_val", "validation_data")

# Values for each row, and the keywords by which libraries take the validation set's.
_ROW_PARAMETERS = {
    "sample_weight": ("sample_weight_eval_set", "eval_sample_weight"),
    "base_margin": ("base_margin_eval_set",),
    "init_score": ("eval_init_score",),
}
_STOPPING_PARAMETERS = (
    "callbacks",
    "early_stopping",
    "early_stopping_round",
    "early_stopping_rounds",
    "n_iter_no_change",
    "od_pval",
    "od_type",
    "od_wait",
)
_CATBOOST_COLUMNS = ("cat_features", "text_features", "embedding_features")


def library_of(item: Any) -> str | None:
    """The boosting library that an object's class comes or inherits from, if any."""
    packages = (kind.__module__.partition(".")[0] for kind in type(item).__mro__)
    return next((p for p in packages if p in ("catboost", "lightgbm", "xgboost")), None)


def stops_early(booster: Any, fit_params: dict[str, Any]) -> bool:
    """Whether its settings let a validation set choose the number of rounds."""
    settings = booster.get_params() | fit_params
    # Given a validation set, CatBoost keeps the best round unless told otherwise.
    if (
        library_of(booster) == "catboost"
        and settings.get("use_best_model") is not False
    ):
        return True
    return any(settings.get(name) for name in _STOPPING_PARAMETERS)


def validation_keywords(
    booster: Any, X: Any, y: Any, params: dict[str, Any], y_train: Any
) -> dict[str, Any]:
    """The keywords that give the booster's `fit` a validation set.

    `params` are the parameters of that `fit`, sliced to the validation rows.
    """
    if library_of(booster) == "catboost":  # which applies its class weights itself
        return _catboost_keywords(booster, X, y, params)
    class_weights = _class_weight_of_rows(booster, y, y_train)
    if class_weights is not None:
        weights = params.get("sample_weight")
        weights = class_weights * (1 if weights is None else np.asarray(weights))
        params = params | {"sample_weight": weights}
    if has_fit_parameter(booster, "X_val"):
        weights = params.get("sample_weight")
        return {"X_val": X, "y_val": y, "sample_weight_val": weights}
    # LightGBM takes lists to train on, but not to validate on.
    X, y = (np.asarray(part) if isinstance(part, list) else part for part in (X, y))
    keywords: dict[str, Any] = {"eval_set": [(X, y)]}
    if has_fit_parameter(booster, "verbose"):  # XGBoost would print every round
        keywords["verbose"] = False
    for name, candidates in _ROW_PARAMETERS.items():
        if params.get(name) is None:
            continue
        taken = [each for each in candidates if has_fit_parameter(booster, each)]
        if not taken:
            raise ValueError(
                f"{type(booster).__name__}.fit takes no {name} for its validation "
                f"set. Drop {name}."
            )
        keywords[taken[0]] = [params[name]]
    return keywords


def _catboost_keywords(
    booster: Any, X: Any, y: Any, params: dict[str, Any]
) -> dict[str, Any]:
    from catboost import Pool

    settings = booster.get_params() | params
    pool = Pool(
        X,
        y,
        weight=params.get("sample_weight"),
        baseline=params.get("baseline"),
        **{name: settings.get(name) for name in _CATBOOST_COLUMNS},
    )
    is_set = settings.keys() & {"verbose", "verbose_eval", "silent", "logging_level"}
    return {"eval_set": pool} | ({} if is_set else {"verbose": False})


def _class_weight_of_rows(booster: Any, y: Any, y_train: Any) -> np.ndarray | None:
    """The weight that the booster gives to the class of each validation row.

    These libraries weight the classes in training only. Left unweighted, the
    validation loss would stop them at the best round for another objective.
    """
    is_known = library_of(booster) or has_fit_parameter(booster, "X_val")
    y, y_train = np.asarray(y), np.asarray(y_train)
    if not is_known or task_of(booster) != "classifier" or y.size != len(y):
        return None
    classes, codes = np.unique(y_train.ravel(), return_inverse=True)
    weights, settings = np.ones(len(classes)), booster.get_params()
    if (class_weight := getattr(booster, "class_weight", None)) is not None:
        # scikit-learn's boosting looks a class up by its position, not by its label.
        keys = classes if library_of(booster) else np.arange(len(classes))
        weights *= compute_class_weight(class_weight, classes=keys, y=keys[codes])
    if len(classes) == 2:
        weights[1] *= settings.get("scale_pos_weight") or 1
        if settings.get("is_unbalance"):
            weights *= compute_class_weight("balanced", classes=np.arange(2), y=codes)
    return None if (weights == 1).all() else weights[classes.searchsorted(y.ravel())]
