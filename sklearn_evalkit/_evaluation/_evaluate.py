"""Fit once, and ask afterwards."""

import os
from typing import Any

from ._evaluation import Evaluation
from ._fitting import fit_runs


def evaluate(
    estimators: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    stratify: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    pos_label: Any = None,
    quantiles: Any = None,
    checkpoint: str | os.PathLike | None = None,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
    error_score: Any = "raise",
) -> Evaluation:
    """Fit models on the same splits, and keep their predictions for any question.

    Each model's labels or values are kept, with its probabilities and scores. No
    question that is put to the result fits anything.

    Parameters
    ----------
    estimators : estimator or dict of str to estimator
        The models: all classifiers, or all regressors. They are cloned for each fit.
    X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
        The features.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The target.
    cv : int, str, splitter, iterable of (train, test) indices or None, default=None
        The splits. None is repeated, shuffled folds, with fewer fits on large data, or
        splits forward in time if `groups` holds dates; see :ref:`default_splits`. Text
        such as ``"10x10"`` fixes the repeats and folds.
        With a bootstrap, each model is also fitted once on all rows.
    groups : array-like of shape (n_samples,), default=None
        Rows with the same label stay on the same side of every split.
    stratify : array-like of shape (n_samples,), default=None
        Labels, such as each row's site, whose shares the default folds keep as well as
        the classes'. Measurements, such as a numeric `y`, are cut into bins.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for both the fit and the scoring.
    params : dict, default=None
        Further parameters of every estimator's `fit`, or metadata to route.
    pos_label : int, float, bool or str, default=None
        The positive class, for the metrics and plots that have one. It is needed unless
        the labels are 0 and 1, -1 and 1, or booleans.
    quantiles : float or array-like of shape (n_quantiles,), default=None
        The levels of the predicted quantiles in rising order, one for each column of
        `predict`. By default they are read from quantile regressors that agree on
        them; see :ref:`quantiles`.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved as soon as they are made, so
        that the same call resumes an interrupted run; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the default splits, any splitter or estimator left unseeded, and the
        resampling in intervals and tests.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Whether to compute a refit's predictions without refitting, where that is exact.
    error_score : "raise" or np.nan, default="raise"
        With NaN, a split whose fit fails is reported and has no score.

    Returns
    -------
    Evaluation

    References
    ----------
    M. Stone (1974). Cross-validatory choice and assessment of statistical
    predictions. Journal of the Royal Statistical Society B 36.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit import evaluate
    >>> X, y = load_wine(return_X_y=True)
    >>> models = {"bayes": GaussianNB(), "neighbours": KNeighborsClassifier()}
    >>> runs = evaluate(models, X, y, random_state=0)
    >>> runs.summary(["error", "macro_f"]).estimates.round(1)
    array([[0. , 1. ],
           [0.3, 0.7]])
    >>> runs.compare("bayes", "neighbours").pvalue < 0.001
    True
    """
    runs = fit_runs(
        estimators,
        X,
        y,
        cv=cv,
        groups=groups,
        stratify=stratify,
        sample_weight=sample_weight,
        params=params,
        pos_label=pos_label,
        quantiles=quantiles,
        random_state=random_state,
        checkpoint=checkpoint,
        n_jobs=n_jobs,
        verbose=verbose,
        shortcuts=shortcuts,
        error_score=error_score,
    )
    return Evaluation(runs)
