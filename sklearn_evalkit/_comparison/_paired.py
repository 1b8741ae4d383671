"""Is model a better than model b?"""

import os
from collections.abc import Sequence
from typing import Any, Self

from .._predictions import Metric, Predictions
from .._utils._estimators import last_step
from ._base import Comparison
from ._compare import compare
from ._methods import get_method


class PairedModelTest(Comparison):
    """Test whether two models differ, scoring both on the same splits of one data set.

    Scores on different splits are not independent, because the training sets overlap.
    The default test allows for that, and for what stratified folds hide, by reading the
    loss of each row. It is this package's own: :ref:`trust` has its measured level.

    Parameters
    ----------
    estimator_a : estimator
        The first model. It is cloned for each fit.
    estimator_b : estimator
        The second model: both classifiers, or both regressors.
    method : str, default="auto"
        The test, and with it the default splits:

        - "auto": the rule that suits the splits, by default repeated folds.
          For independent rows that is the adaptive t, also named "adaptive_t". On one
          holdout it combines the intervals of the two scores.
        - "corrected_t": Bouckaert and Frank's test, on 10 repeats of 10 folds.
        - "corrected_resampled_t": Nadeau and Bengio's, on 100 random 90/10 splits.
        - "conservative_t": this package's own, unpublished, on 10 repeats of 10 folds.
        - "conservative_z": Nadeau and Bengio's, on 15 random 90/10 splits, and as many
          again inside each of 20 halves of the data.
        - "5x2cv_t", "5x2cv_f": Dietterich's and Alpaydin's, on 5 repeats of 2 folds.
        - "sorted_runs_t", "sorted_runs_wilcoxon": Bouckaert's, on the same.
        - "mcnemar", "delong": for accuracy and AUC, on a holdout of a third.
        - "bootstrap", "permutation": for any metric, on a holdout of a third.
        - "diebold_mariano": for forecasts, on :class:`ForwardCV`'s splits. On splits
          that go forward in time, "auto" is a t on blocks of time, which is safer.
        - "kfold_t", "wilcoxon" (10 folds) and "resampled_t" (30 holdouts of a third):
          uncorrected. They reject too often, and warn of it.
    alternative : {"two-sided", "greater", "less"}, default="two-sided"
        The alternative hypothesis, about a − b in the metric's units. For a loss,
        "less" therefore asks whether a is better. "5x2cv_f" is two-sided only.
    alpha : float, default=0.05
        The significance level. The interval's level is ``1 - alpha``.
    rope : float, default=None
        The largest difference that does not matter in practice, in the metric's units.
        It adds the posterior probabilities of better, equivalent and worse.
    margin : float, default=None
        How much worse a may be, in the metric's units; fix it beforehand. It adds the
        tests of non-inferiority and of equivalence, each at the level `alpha`.
    names : (str, str), default=None
        What the result calls the two models; by default their classes.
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
    result_ : PairedTestResult
        The result for the first metric.
    results_ : dict of str to PairedTestResult
        The result for each metric.
    record_ : dict of str to PredictionRecord
        The predictions of the two models, under "a" and "b".
    n_features_in_ : int
        The number of features, where `X` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, where `X` has text column names.

    See Also
    --------
    ModelComparison : The same tests for more than two models.

    References
    ----------
    T. G. Dietterich (1998). Approximate statistical tests for comparing supervised
    classification learning algorithms. Neural Computation 10(7), 1895-1923.

    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    R. R. Bouckaert and E. Frank (2004). Evaluating the replicability of significance
    tests for comparing learning algorithms. PAKDD 2004, 3-12.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit import PairedModelTest
    >>> X, y = load_wine(return_X_y=True)
    >>> test = PairedModelTest(GaussianNB(), KNeighborsClassifier(), random_state=0)
    >>> test.fit(X, y).result_
    Comparison of accuracy (higher is better)
      verdict     GaussianNB is better than KNeighborsClassifier: accuracy 0.9747
                  against 0.6938.
      difference  0.2809, 95% CI [0.1941, 0.3777], for GaussianNB minus
                  KNeighborsClassifier
      p-value     8.534e-09 (statistic 6.382, df 177)
      method      adaptive t on 10 repeats of 10 folds
    """

    def __init__(
        self,
        estimator_a: Any,
        estimator_b: Any,
        *,
        method: str = "auto",
        alternative: str = "two-sided",
        alpha: float = 0.05,
        rope: float | None = None,
        margin: float | None = None,
        names: Sequence[str] | None = None,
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
        self.estimator_a = estimator_a
        self.estimator_b = estimator_b
        self.method = method
        self.alternative = alternative
        self.alpha = alpha
        self.rope = rope
        self.margin = margin
        self.names = names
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
        """Fit both models on every split, and test the difference.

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
        method = get_method(self.method)
        method.check_options(self.alternative, self.alpha, self.rope, self.margin)

        def ask(predictions: Predictions, metrics: dict[str, Metric]) -> Any:
            a, b = metrics.items()
            return compare(
                predictions,
                a,
                b,
                method,
                alternative=self.alternative,
                alpha=self.alpha,
                rope=self.rope,
                margin=self.margin,
            )

        keys = ("a", "b")
        return self._compare(
            method, ask, keys, X, y, groups, sample_weight, params, margin=self.margin
        )

    def _estimators(self) -> dict[str, Any]:
        a, b, names = self.estimator_a, self.estimator_b, self.names
        if names is None:
            names = type(last_step(a)).__name__, type(last_step(b)).__name__
        is_pair = isinstance(names, list | tuple) and len(names) == 2
        if not (is_pair and all(isinstance(name, str) for name in names)):
            raise TypeError(
                f"names must be two texts, as in ('new', 'old'), got {names!r}."
            )
        return {f"{names[0]} (a)": a, f"{names[1]} (b)": b}
