"""`record_predictions`: one model's held-out predictions, for scoring later."""

from typing import Any

from .._predictions import PredictionRecord, offered_responses
from .._splits import AutoFolds, make_plan
from .._utils._validation import draw_seed
from ._job import Job
from ._problem import prepare
from ._run import run


def record_predictions(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
    error_score: Any = "raise",
) -> PredictionRecord:
    """Fit on each split and keep the test predictions, to score them in any way later.

    Unlike :func:`~sklearn.model_selection.cross_val_predict`, this takes any splitter,
    repeated and bootstrap ones included.

    Parameters
    ----------
    estimator : estimator
        The model. It is cloned for each fit.
    X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
        The features.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The target.
    cv : int, splitter, iterable of (train, test) indices or None, default=None
        The splits. None is 10 shuffled folds, stratified for a classifier.
    scoring : str, callable, list, dict or None, default=None
        Metrics that are to be scored later. None keeps every response that the
        estimator has; naming metrics keeps only what they need, and is required for
        a scorer that reads the fitted model.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label stay on the same side of every split.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for both the fit and the scoring.
    params : dict, default=None
        Further parameters of the estimator's `fit`, or metadata to route.
    n_jobs : int, default=None
        The number of joblib workers. The predictions do not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the default splits, and any splitter or estimator left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Whether to compute a refit's predictions without refitting, where that is exact.
    error_score : "raise" or np.nan, default="raise"
        With NaN, a split whose fit fails is reported and has no score.

    Returns
    -------
    PredictionRecord

    References
    ----------
    M. Stone (1974). Cross-validatory choice and assessment of statistical
    predictions. Journal of the Royal Statistical Society B 36.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import record_predictions
    >>> record = record_predictions(GaussianNB(), *load_iris(return_X_y=True), cv=5)
    >>> record.score("ber").round(3)
    array([0.067, 0.033, 0.067, 0.067, 0.   ])
    >>> record.score("macro_f", pooled=True).round(3)
    array([0.953])
    """
    data, (model,) = prepare(
        {type(estimator).__name__: estimator},
        X,
        y,
        scoring=scoring,
        groups=groups,
        sample_weight=sample_weight,
        params=params,
    )
    seed = draw_seed(random_state)
    default = AutoFolds(n_repeats=1, by_size=False)
    plan = make_plan(data, cv, seed, default=default, metrics=model.metrics)
    kept = offered_responses(estimator) if scoring is None else ()
    job = Job(data, model, plan, seed, kept, training_sample=True)
    (record,) = run(
        [job],
        n_jobs=n_jobs,
        verbose=verbose,
        shortcuts=shortcuts,
        error_score=error_score,
    )
    record.require_a_success()
    return record
