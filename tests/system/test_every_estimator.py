"""Every classifier and regressor that `cross_val_score` takes, `ErrorEstimator` takes.

By default a sample runs, with one model for each way of handling folds, weights and
responses. Set SWEEP_ALL=1 for all of them.
"""

import inspect
import os

import numpy as np
import pytest
from sklearn import clone, ensemble, multiclass, multioutput
from sklearn import feature_selection as fs
from sklearn import model_selection as ms
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LassoCV,
    LogisticRegression,
    PoissonRegressor,
    RANSACRegressor,
    Ridge,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.utils import all_estimators

from sklearn_evalkit import Bootstrap, ErrorEstimator, ModelSelector, evaluate
from sklearn_evalkit._utils._estimators import nested_objects

pytestmark = pytest.mark.filterwarnings("ignore")

rng = np.random.default_rng(0)
X = rng.uniform(0, 4, size=(90, 4))
TARGET = 1 + X[:, 0] + X[:, 1] / 2 + rng.uniform(size=90)
LABELS = (np.median(TARGET) < TARGET) * 1
WEIGHTS, GROUPS = rng.uniform(0.5, 2, 90), np.arange(90) // 3
FOLDS = ms.KFold(2, shuffle=True, random_state=0)
FEWER = {"n_estimators": 3, "Cs": 2, "max_subpopulation": 20, "max_trials": 10}


def wrappers(model, is_classifier):
    grid = {"tol": [1e-4, 1e-3]}
    steps = [("model", model)]
    yield from (
        ms.GridSearchCV(model, grid, cv=2),
        ms.RandomizedSearchCV(model, grid, n_iter=1, cv=2),
        ms.HalvingGridSearchCV(model, grid, cv=2, min_resources=30),
        ms.HalvingRandomSearchCV(model, grid, cv=2, min_resources=30),
        fs.RFE(model),
        fs.RFECV(model, step=3, cv=2),
        make_pipeline(fs.SequentialFeatureSelector(model, cv=2), model),
        make_pipeline(fs.SelectFromModel(LassoCV(alphas=[0.01], cv=2)), model),
        FrozenEstimator(clone(model).fit(X, LABELS if is_classifier else TARGET)),
    )
    if is_classifier:
        yield from (
            ensemble.StackingClassifier(steps, cv=2),
            make_pipeline(StandardScaler(), ensemble.StackingClassifier(steps, cv=2)),
            ensemble.VotingClassifier(steps),
            CalibratedClassifierCV(model, cv=2),
            ms.FixedThresholdClassifier(model),
            ms.TunedThresholdClassifierCV(model, cv=2, thresholds=3),
            multiclass.OneVsOneClassifier(model),
            multiclass.OneVsRestClassifier(model),
            multiclass.OutputCodeClassifier(model),
            multioutput.ClassifierChain(model, cv=2),
            multioutput.MultiOutputClassifier(model),
            SelfTrainingClassifier(model),
        )
    else:
        yield from (
            ensemble.StackingRegressor(steps, cv=2),
            ensemble.VotingRegressor(steps),
            RANSACRegressor(model, min_samples=10),
            TransformedTargetRegressor(make_pipeline(StandardScaler(), model)),
            multioutput.RegressorChain(model, cv=2),
            multioutput.MultiOutputRegressor(model),
        )


def models():
    for name, kind in all_estimators(["classifier", "regressor"]):
        parameters = inspect.signature(kind).parameters
        needs_a_model = {"estimator", "estimators"} & parameters.keys()
        if not needs_a_model or name.startswith(("Ada", "Bagging")):
            yield name, kind
    for task, model in {
        "classifier": LogisticRegression(),
        "regressor": Ridge(),
    }.items():
        for wrapper in wrappers(model, task == "classifier"):
            names = (type(item).__name__ for item in nested_objects(wrapper))
            yield "-".join(dict.fromkeys(names)), wrapper
    for task in ("Classifier", "Regressor"):
        yield f"XGB{task}", ("xgboost", {"n_jobs": 1})
        yield f"LGBM{task}", ("lightgbm", {"n_jobs": 1, "verbose": -1})


MODELS = dict(models())
SAMPLE = [
    "CategoricalNB",
    "IsotonicRegression",
    "PLSCanonical",
    "PoissonRegressor",
    "RidgeClassifierCV",
    "LarsCV",
    "XGBClassifier",
    "LGBMRegressor",
    "StackingRegressor-Ridge",
    "FixedThresholdClassifier-LogisticRegression",
    "HalvingGridSearchCV-Ridge",
    "TransformedTargetRegressor-Pipeline-StandardScaler-Ridge",
    "RegressorChain-Ridge",
]


def problem(name):
    model = MODELS[name]
    if isinstance(model, tuple):
        model = getattr(pytest.importorskip(model[0]), name)(**model[1])
    model = model() if isinstance(model, type) else clone(model)
    for item in nested_objects(model):
        vars(item).update({k: v for k, v in FEWER.items() if k in vars(item)})
        if "random_state" in vars(item):
            item.random_state = 0
    y = LABELS if is_classifier(model) else TARGET
    if name.startswith(("MultiTask", "MultiOutput", "CCA", "PLSCa")) or "Chain" in name:
        y = np.column_stack([y, y[::-1]])
    features = {"CategoricalNB": X.astype(int), "IsotonicRegression": X[:, 0].round()}
    if name.startswith("Radius"):
        model.radius = 3
    return model, features.get(name, X), y


def estimate(model, X, y, metadata=None, **options):
    evaluator = ErrorEstimator(model, interval=None, random_state=0, **options)
    return evaluator.fit(X, y, **metadata or {}).result_


@pytest.mark.parametrize("name", MODELS if os.environ.get("SWEEP_ALL") else SAMPLE)
def test_plain_grouped_resampled_and_weighted(name):
    model, X, y = problem(name)
    expected = ms.cross_val_score(model, X, y, cv=FOLDS, error_score="raise")
    plain = estimate(model, X, y, cv=FOLDS, scoring=None)
    assert plain.split_scores == pytest.approx(expected, rel=1e-6)

    assert np.isfinite(estimate(model, X, y, {"groups": GROUPS}, cv=2).estimate)
    assert np.isfinite(estimate(model, X, y, method="oob", cv=Bootstrap(2)).estimate)

    summary = evaluate(model, X, y, cv=FOLDS).summary()
    assert np.isfinite(summary.estimates).all()

    keyword = {"Pipeline": "{}__", "TransformedTargetRegressor-Pipeline": "ridge__"}
    prefix = next((v for k, v in keyword.items() if name.startswith(k)), "")
    prefix = prefix.format(model.steps[-1][0]) if "{" in prefix else prefix
    weights = {"sample_weight": WEIGHTS}
    try:
        fits = ms.cross_validate(
            model,
            X,
            y,
            cv=FOLDS,
            params={f"{prefix}sample_weight": WEIGHTS},
            return_estimator=True,
            error_score="raise",
        )["estimator"]
    except (TypeError, ValueError):
        with pytest.raises(ValueError, match="sample_weight") as refusal:
            estimate(model, X, y, weights, cv=FOLDS)
        assert "on split" not in str(refusal.value)
        return
    loss = np.not_equal if is_classifier(model) else lambda a, b: (a - b) ** 2
    expected = []
    for fit, (_, test) in zip(fits, FOLDS.split(X), strict=True):
        losses = loss(fit.predict(X[test]), y[test]).reshape(len(test), -1)
        by_row = losses.any(axis=1) if is_classifier(model) else losses.mean(axis=1)
        expected.append(np.average(by_row, weights=WEIGHTS[test]))
    weighted = estimate(model, X, y, weights, cv=FOLDS)
    assert weighted.split_scores == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("search", [ms.GridSearchCV, ModelSelector])
def test_the_default_score_is_that_of_the_step_that_a_search_picks(search):
    model = search(Pipeline([("m", Ridge())]), {"m": [PoissonRegressor()]}, cv=2)
    result = estimate(model, X, TARGET, cv=FOLDS, scoring=None)
    expected = ms.cross_val_score(PoissonRegressor(), X, TARGET, cv=FOLDS)
    assert result.split_scores == pytest.approx(expected)


@pytest.mark.parametrize("kind", [str, object])
def test_several_outputs_may_be_text(kind):
    labels = np.array(["low", "mid", "high"], kind)[
        np.c_[LABELS, X[:, 0] // 1.5].astype(int)
    ]
    model = multioutput.MultiOutputClassifier(GaussianNB())
    expected = ms.cross_val_score(model, X, labels, cv=FOLDS)
    own = estimate(model, X, labels, cv=FOLDS, scoring=None)
    assert own.split_scores == pytest.approx(expected)
    assert estimate(model, X, labels, cv=FOLDS).split_scores == pytest.approx(
        1 - expected
    )
    summary = evaluate(model, X, labels, cv=FOLDS).summary("error")
    assert summary.estimates == pytest.approx(1 - expected.mean())
