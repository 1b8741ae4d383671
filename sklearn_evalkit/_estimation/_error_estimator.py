"""The evaluator that estimates one model's error."""

import os
from typing import Any, Self

from .._fit import Evaluator, open_checkpoint
from .._notes import keeping_warnings, warn_of
from ._fitting import iter_fits
from ._procedure import plan_procedure


class ErrorEstimator(Evaluator):
    """Estimate how well a model will do on new data, with a confidence interval.

    Read more in :doc:`/estimating`.

    Parameters
    ----------
    estimator : estimator
        A classifier, a regressor, a pipeline or a search. It is cloned for each fit.
    method : str or method object, default="cv"
        - ``"cv"``: repeated folds, by the :ref:`size of the data <default_splits>`;
          options in :class:`CVMethod`.
        - ``"holdout"``, ``"repeated_holdout"``: 1 or 50 random test sets of a
          quarter of the rows; options in :class:`HoldoutMethod`.
        - ``"loo"``: leave out one row, or one group, and pool the predictions.
        - ``"resubstitution"``: the score on the training rows.
        - ``"jackknife"``: that score with the jackknife's bias correction.
        - ``"oob"``, ``".632"``, ``".632+"``, ``"optimism"``: from 200 bootstrap
          resamples; an option in :class:`Point632Method`.
        - ``"smoothed_bootstrap"``: see :class:`SmoothedBootstrapMethod`.
        - ``"parametric_bootstrap"``: see :class:`ParametricBootstrapMethod`.
        - ``"bolstered"``, ``"semi_bolstered"``, ``"bolstered_loo"``: see
          :class:`BolsteringMethod`.
    scoring : str, callable, list, dict or None, default="error"
        Anything that scikit-learn takes, and the names of
        :func:`~sklearn_evalkit.metrics.get_scorer_names`. ``"error"`` is the 0-1
        error of a classifier and the mean squared error of a regressor. Several
        metrics cost one set of fits.
    interval : str or None, default="auto"
        - ``"auto"`` never adds a fit. It reads the loss of each row: the adaptive t
          (also named ``"adaptive_t"``) for independent rows, a t over groups, or over
          blocks of time. A single holdout gets that of :func:`score_interval`.
          These rules are this package's own; :ref:`trust` has their coverage.
        - ``"corrected_t"``, ``"conservative_t"``: from the scores of the splits.
        - ``"conservative_z"``: adds 300 fits on halves of the data.
        - ``"nested_cv"``: adds k(k - 1)/2 fits to each repetition of k folds, and
          corrects the estimate for the size of the training sets.
        - ``"wald"``: from the losses of single rows; for stable learners.
    confidence_level : float, default=0.95
        The level of the interval.
    cv : int, splitter, iterable of index pairs or None, default=None
        The splits. None is the method's own, which are stratified for a classifier and
        never split a group. ``Bootstrap(n_resamples, balanced=True)`` gives the
        balanced bootstrap.
    pos_label : int, float, bool or str, default=None
        The positive class of every metric that has one. It is needed unless the labels
        are 0 and 1, -1 and 1, or booleans.
    estimand : {"auto", "rows", "groups"}, default="auto"
        With `groups`, whether each row counts once in the score, or each group.
        "auto" counts rows.
    checkpoint : str or path-like, default=None
        A folder that keeps each finished fit, so that an interrupted run can resume.
        See :doc:`/checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the numbers.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, any noise, and estimators left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Compute a refit's predictions without refitting, where the model allows it.
    error_score : "raise" or np.nan, default="raise"
        With ``np.nan``, splits whose fit fails are counted, reported and left out.

    Attributes
    ----------
    result_ : ErrorEstimateResult
        The result for the first metric.
    results_ : dict of str to ErrorEstimateResult
        The result for each metric.
    record_ : PredictionRecord
        The predictions, to score with other metrics or to plot. For the parametric
        bootstrap they are those of the fit on all rows.
    n_features_in_ : int
        The number of features, if `X` is a table.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` has them.

    See Also
    --------
    score_interval : An interval for predictions that you already have.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    B. Efron and R. Tibshirani (1997). Improvements on cross-validation: the .632+
    bootstrap method. Journal of the American Statistical Association 92, 548-560.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import ErrorEstimator
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> ErrorEstimator(GaussianNB(), random_state=0).fit(X, y).result_
    Estimate of error (lower is better)
      estimate  0.06079, 95% CI [0.043, 0.08527]
      method    cross-validation, 10 repeats of 10 folds
      interval  adaptive t, for the mean score on new data over training sets of
                this size
    """

    def __init__(
        self,
        estimator: Any,
        *,
        method: Any = "cv",
        scoring: Any = "error",
        interval: str | None = "auto",
        confidence_level: float = 0.95,
        cv: Any = None,
        pos_label: Any = None,
        estimand: str = "auto",
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        shortcuts: bool = True,
        error_score: Any = "raise",
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.scoring = scoring
        self.interval = interval
        self.confidence_level = confidence_level
        self.cv = cv
        self.pos_label = pos_label
        self.estimand = estimand
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.shortcuts = shortcuts
        self.error_score = error_score

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        **params: Any,
    ) -> Self:
        """Fit the model on each split and estimate its error.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, ...)
            Whatever the estimator takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay on one side of every split, those inside a
            search included.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights, for both fitting and scoring.
        **params
            Passed to the estimator's `fit`, or routed if metadata routing is on.

        Returns
        -------
        ErrorEstimator
            This object, with `result_` set.
        """
        with keeping_warnings() as raised:
            data, (model,) = self._prepare(X, y, groups, sample_weight, params)
            checkpoint, seed = open_checkpoint(self.checkpoint, self.random_state)
            procedure = plan_procedure(
                self.method,
                data,
                model.metrics,
                seed=seed,
                cv=self.cv,
                interval=self.interval,
                confidence_level=self.confidence_level,
            )
            ((_, fits),) = iter_fits(
                [(procedure, model)], checkpoint=checkpoint, **self._run_options()
            )
        fits = fits.noting(raised)
        results = {
            m.name: procedure.result(fits, m.as_reported()) for m in model.metrics
        }
        warn_of(note for result in results.values() for note in result.notes)
        return self._store(
            X,
            result_=next(iter(results.values())),
            results_=results,
            record_=fits.main
            if fits.main.metrics == model.metrics
            else fits.on_all_rows,
        )
