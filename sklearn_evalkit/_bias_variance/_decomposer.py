"""The evaluator that splits a model's loss into noise, bias and variance."""

import os
from dataclasses import replace
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from .._fit import Evaluator, Job, open_checkpoint, run
from .._notes import keeping_warnings, warn_of
from .._splits import Dataset
from .._utils._estimators import has_method
from .._utils._validation import check_option
from ._methods import resolve_method, scoring_for, wants_proba
from ._protocol import make_protocol
from ._results import BiasVarianceResult

_MAX_CLASSES_STORED = 10


class BiasVarianceDecomposer(Evaluator):
    """Split the loss of a learning algorithm into noise, bias and variance.

    The estimator is fitted on many training sets. *Bias* is the loss of its typical
    prediction, and calls for a richer model or better features. *Variance* is what
    the scatter around that prediction adds, and calls for more data or more
    regularisation.

    Parameters
    ----------
    estimator : estimator
        A classifier or a regressor. It is cloned for each fit.
    method : str, default="auto"
        The definition. For a regressor, ``"squared_error"``, averaged over the outputs.
        For a classifier's 0-1 error, ``"kohavi_wolpert"``, ``"domingos"``, ``"james"``,
        ``"kong_dietterich"``, ``"breiman"``, or ``"friedman"`` (two classes, and the
        only one whose terms do not add up); for its probabilities, ``"log_loss"``.
        ``"auto"`` is the first of each kind.
    cv : splitter, iterable of (train, test) indices or None, default=None
        The splits; each row that is tested must be tested at least twice. None is
        :class:`DisjointPairsCV`: 100 fits on 40% of the data each. They are not
        stratified, because changing class proportions are part of the variance. With
        a fixed test set only the training sets are used, and None is 25 pairs of
        disjoint halves.
    correction : "auto" or bool, default="auto"
        Whether to divide the variance over M fits by M - 1 instead of M, and take the
        increase from the bias. ``"auto"`` corrects Kohavi-Wolpert and not squared
        error, as their papers do. Disjoint pairs need no correction and get none.
    store_proba : "auto" or bool, default="auto"
        Whether to keep the predicted probabilities although `method` does not need
        them, so that :meth:`decompose` can give ``"log_loss"`` and ``"friedman"``
        later. ``"auto"`` keeps them for up to 10 classes; False saves time and memory.
    pos_label : int, float, bool or str, default=None
        With two classes, the class whose probability a one-dimensional `truth` holds.
        None is the second of the sorted classes. The terms do not otherwise depend on
        it.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved, so that an interrupted run
        resumes; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. The numbers do not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the default splits, and any splitter or estimator left unseeded. Such an
        estimator gets a new seed in each fit, so its randomness counts as variance.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Whether to compute a refit's predictions without refitting, where that is exact.
    error_score : "raise" or np.nan, default="raise"
        With NaN, a failed fit is reported and left out, with the other fit of its pair.

    Attributes
    ----------
    result_ : BiasVarianceResult
        The `loss`, `noise`, `bias` and `variance`, for models of `train_size` rows.
    record_ : PredictionRecord
        The predictions. The rows of a fixed test set are numbered after those of `X`.
    n_features_in_ : int
        The number of features, if `X` has columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if these are all strings.

    See Also
    --------
    bias_variance_curve : The same over a parameter, or over the training size.
    sklearn_evalkit.stats.decompose : The same for predictions made elsewhere.

    References
    ----------
    S. Geman, E. Bienenstock and R. Doursat (1992). Neural networks and the
    bias/variance dilemma. Neural Computation 4(1).

    R. Kohavi and D. H. Wolpert (1996). Bias plus variance decomposition for zero-one
    loss functions. ICML.

    P. Domingos (2000). A unified bias-variance decomposition for zero-one and squared
    loss. AAAI.

    G. M. James (2003). Variance and bias for general loss functions. Machine Learning
    51.

    E. B. Kong and T. G. Dietterich (1995). Error-correcting output coding corrects bias
    and variance. ICML.

    L. Breiman (1996). Bias, variance, and arcing classifiers. Technical report 460,
    University of California, Berkeley.

    J. H. Friedman (1997). On bias, variance, 0/1-loss, and the curse-of-dimensionality.
    Data Mining and Knowledge Discovery 1.

    T. Heskes (1998). Bias/variance decompositions for likelihood-based estimators.
    Neural Computation 10(6).

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_evalkit import BiasVarianceDecomposer
    >>> decomposer = BiasVarianceDecomposer(DecisionTreeClassifier(), random_state=0)
    >>> result = decomposer.fit(*load_wine(return_X_y=True)).result_
    >>> result.variance > result.bias
    True
    >>> abs(result.loss - (result.noise + result.bias + result.variance)) < 1e-12
    True
    """

    def __init__(
        self,
        estimator: Any,
        *,
        method: str = "auto",
        cv: Any = None,
        correction: bool | str = "auto",
        store_proba: bool | str = "auto",
        pos_label: Any = None,
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        shortcuts: bool = True,
        error_score: Any = "raise",
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv
        self.correction = correction
        self.store_proba = store_proba
        self.pos_label = pos_label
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
        X_test: Any = None,
        y_test: Any = None,
        truth: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        **params: Any,
    ) -> Self:
        """Fit the estimator on every training set, and decompose its loss.

        Parameters
        ----------
        X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
            The features.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target. Only a regressor may have several outputs.
        X_test : like X, default=None
            A fixed test set, which every fit predicts in place of held-out rows.
        y_test : like y, default=None
            Its target.
        truth : array-like, default=None
            For each row of `X`, or of `X_test` if given: the noise-free target, or the
            true probability of each of the sorted classes (of `pos_label`, if there are
            two). Columns that name their classes or outputs are matched by name.
            Without it the noise is estimated from rows with identical features, and
            where there are none the bias includes it.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay together in every split, and count as one
            observation in the standard errors.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for both the fit and the averages. The rows of a fixed test set all
            count the same.
        **params : dict
            Further parameters of the estimator's `fit`, or metadata to route.

        Returns
        -------
        self : BiasVarianceDecomposer
        """
        check_option("store_proba", self.store_proba, ["auto", True, False])
        with keeping_warnings() as raised:
            data, models = self._prepare(X, y, groups, sample_weight, params)
            checkpoint, seed = open_checkpoint(self.checkpoint, self.random_state)
            protocol, (model,), method = make_protocol(
                data,
                models,
                method=self.method,
                correction=self.correction,
                cv=self.cv,
                seed=seed,
                X_test=X_test,
                y_test=y_test,
                truth=truth,
            )
            stores = self._stores_proba(protocol.data) or wants_proba(method, model)
            responses = ("predict_proba",) if stores else ()
            job = Job(protocol.data, model, protocol.plan, seed, responses)
            with protocol.explaining_failures():
                (record,) = run([job], checkpoint=checkpoint, **self._run_options())
        record.require_a_success()
        protocol = replace(protocol, notes=(*protocol.notes, *raised))
        result = protocol.decompose(record, method, self.correction)
        warn_of(result.notes)
        return self._store(X, result_=result, record_=record, _protocol=protocol)

    def decompose(
        self, method: str, *, correction: bool | str = "auto"
    ) -> BiasVarianceResult:
        """Apply another definition to the stored predictions, without refitting.

        Parameters
        ----------
        method : str
            Any `method` that suits the estimator. `result_` is left as it is.
        correction : "auto" or bool, default="auto"
            As in the constructor.

        Returns
        -------
        BiasVarianceResult
        """
        check_is_fitted(self)
        protocol, record = self._protocol, self.record_
        method = resolve_method(method, protocol.data, [record])
        result = protocol.decompose(record, method, correction)
        warn_of(result.notes)
        return result

    def _stores_proba(self, data: Dataset) -> bool:
        if not (data.n_classes and has_method(self.estimator, "predict_proba")):
            return False
        if self.store_proba == "auto":
            return data.n_classes <= _MAX_CLASSES_STORED
        return bool(self.store_proba)

    def _scoring(self) -> str:
        return scoring_for(self.estimator, self.method)
