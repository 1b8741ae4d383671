"""Which of several models differ, on one data set?"""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

from .._utils._validation import check_named, check_option
from ._base import Comparison
from ._compare import compare_all
from ._family import check_correction
from ._methods import get_method


class ModelComparison(Comparison):
    """Test several models against each other on one data set, fitting each only once.

    Each pair gets the two-sided test of :class:`PairedModelTest`. The p-values are then
    adjusted, so that `alpha` bounds the chance of any false finding among them, as far
    as the test itself keeps its level.

    Parameters
    ----------
    estimators : dict of str to estimator
        At least two models, by name: all classifiers, or all regressors.
    method : str, default="auto"
        Any test of :class:`PairedModelTest`.
    correction : str or None, default="holm"
        "bonferroni", "holm", "hochberg" or "hommel"; for all pairs also "shaffer" or
        "bergmann_hommel". None leaves the p-values unadjusted.
    control : str, default=None
        The name of a model to test each of the others against, which has more power
        than testing all pairs. Choose it before seeing the scores.
    alpha : float, default=0.05
        The significance level, for all the tests together.
    rope : float, default=None
        The largest difference that does not matter in practice, in the metric's units.
        It adds each pair's posterior probabilities to the result.
    cv : int, splitter, iterable of (train, test) indices or None, default=None
        The splits, which all models share. None is the method's own, which are
        stratified for classifiers and never split a group. Splits for which the method
        is not valid are refused before any fit.
    scoring : str, callable, list, dict or None, default=None
        The metric, or several. None is the estimators' `score`; for "mcnemar" it is
        the accuracy and for "delong" the AUC. Numbers are in the units of the name.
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
        The number of joblib workers. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the default splits, and any splitter or estimator left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Whether to compute a refit's predictions without refitting, where that is exact.
    error_score : "raise" or np.nan, default="raise"
        With NaN, a split on which either model of a pair fails is dropped for both,
        and the degrees of freedom fall with it. The 5x2cv, sorted runs and
        conservative Z tests need every split, and refuse instead.

    Attributes
    ----------
    result_ : ModelComparisonResult
        The result for the first metric.
    results_ : dict of str to ModelComparisonResult
        The result for each metric.
    record_ : dict of str to PredictionRecord
        The predictions of each model.
    n_features_in_ : int
        The number of features, where `X` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, where `X` has text column names.

    See Also
    --------
    compare_search : The same for the candidates of a fitted search.
    rank_models : For scores on many data sets.

    References
    ----------
    R. R. Bouckaert and E. Frank (2004). Evaluating the replicability of significance
    tests for comparing learning algorithms. PAKDD 2004, 3-12.

    S. Holm (1979). A simple sequentially rejective multiple test procedure.
    Scandinavian Journal of Statistics 6(2), 65-70.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit import ModelComparison
    >>> models = {
    ...     "lda": LinearDiscriminantAnalysis(),
    ...     "bayes": GaussianNB(),
    ...     "knn": KNeighborsClassifier(),
    ... }
    >>> X, y = load_wine(return_X_y=True)
    >>> result = ModelComparison(models, random_state=0).fit(X, y).result_
    >>> result.best, result.indistinguishable
    ('lda', ('bayes',))
    """

    def __init__(
        self,
        estimators: Mapping[str, Any],
        *,
        method: str = "auto",
        correction: str | None = "holm",
        control: str | None = None,
        alpha: float = 0.05,
        rope: float | None = None,
        cv: Any = None,
        scoring: Any = None,
        pos_label: Any = None,
        estimand: str = "auto",
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        shortcuts: bool = True,
        error_score: Any = "raise",
    ) -> None:
        self.estimators = estimators
        self.method = method
        self.correction = correction
        self.control = control
        self.alpha = alpha
        self.rope = rope
        self.cv = cv
        self.scoring = scoring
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
        """Fit every model on every split, and test the differences.

        Parameters
        ----------
        X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
            The features.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay on the same side of every split. "mcnemar"
            refuses them.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for both the fit and the scoring. "mcnemar" and "delong" refuse
            weighted scoring.
        **params : dict
            Further parameters of every estimator's `fit`, or metadata to route.

        Returns
        -------
        self
            With `result_` set.
        """
        names = list(self._estimators())
        method = get_method(self.method)
        method.check_options("two-sided", self.alpha, self.rope)
        check_option("control", self.control, [None, *names])
        check_correction(self.correction, len(names), self.control is not None)
        ask = partial(
            compare_all,
            method=method,
            control=self.control,
            correction=self.correction,
            alpha=self.alpha,
            rope=self.rope,
        )

        return self._compare(method, ask, names, X, y, groups, sample_weight, params)

    def _estimators(self) -> Mapping[str, Any]:
        estimators = self.estimators
        check_named("estimators", estimators, "{'SVM': SVC(), 'NB': GaussianNB()}")
        if len(estimators) < 2:
            raise ValueError(
                f"A comparison needs at least 2 models, got {len(estimators)}. To "
                "assess one model, use ErrorEstimator."
            )
        return estimators
