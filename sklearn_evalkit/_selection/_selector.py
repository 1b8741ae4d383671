"""A search that corrects its winner's score for having been selected."""

import os
from functools import partial
from typing import Any, Self

from sklearn import get_config
from sklearn.utils.metadata_routing import MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from .._estimation._procedure import plan_procedure
from .._fit import Checkpoint, Model, open_checkpoint, prepare, requester
from .._notes import keeping_warnings, warn_of
from .._predictions import criterion_of, name_scorers
from .._splits import Dataset
from .._utils._validation import check_count
from .._utils._warnings import counted_warnings
from ._choice import pick_winner, report
from ._cv_results import cv_results
from ._optimisers import Optimiser
from ._optuna import allow_copies
from ._rules import check_rule
from ._trials import Trials
from ._winner import Refitted, refit_on_all_rows


class ModelSelector(Refitted):
    """Choose the best of many candidates, and estimate how good it really is.

    Use it in place of :class:`~sklearn.model_selection.GridSearchCV`: with the same
    `cv` it gives the same scores and winner. `best_score_` is optimistic, because the
    winner was chosen for it. ``result_.estimate`` is corrected, with no extra fits.

    Read more in :ref:`selecting`.

    Parameters
    ----------
    estimator : estimator
        A classifier, a regressor or a pipeline. It is cloned for each candidate.
    param_grid : dict, list of dicts or callable
        Parameter names, each with a list of values or, for a random or an Optuna
        search, a distribution. Each dict of a list is searched on its own, and a value
        may be a whole step of a pipeline. An Optuna search also takes a function that
        is given a trial and returns a dict of parameters.
    method : str or method object, default="cv"
        How each candidate is evaluated: any method of :class:`ErrorEstimator`.
    search : {"grid", "random", "optuna", "race"} or Optuna sampler, default="grid"
        Which candidates are tried. ``"optuna"`` is a seeded ``TPESampler``; a sampler
        of your own is copied, and keeps its own seed. ``"race"`` tries the whole grid,
        or random draws, and stops fitting the candidates that clearly lose.
    rule : {"best", "one_se"}, default="best"
        ``"one_se"`` picks the simplest candidate whose score is within one standard
        error of the best.
    refit : bool, str or callable, default=True
        Whether to fit the winner on all rows. With several metrics, the name of the
        one to select by, in place of the first. A function of `cv_results_` returns
        the winner's position, and leaves no corrected estimate.
    scoring : str, callable, list, dict or None, default=None
        Anything that scikit-learn takes, and the names of
        :func:`~sklearn_evalkit.metrics.get_scorer_names`. A loss such as ``"ber"`` is
        minimised. None is the estimator's `score`. A function that returns a dict may
        use only the model's predictions and `score`; otherwise pass a dict of scorers.
    pos_label : int, float, bool or str, default=None
        The positive class of every metric that has one. It is needed unless the labels
        are 0 and 1, -1 and 1, or booleans.
    cv : int, splitter, iterable of index pairs or None, default=None
        The splits, which all candidates share. None is the method's default, which
        for ``"cv"`` follows the size of the data; see :ref:`default_splits`. With a
        given `cv`, candidates are ranked by `GridSearchCV`'s mean over the splits.
    complexity : str or callable, default=None
        What simpler means, for ``rule="one_se"``: a parameter that makes the model
        more complex (``"max_depth"``), one that makes it simpler (``"-alpha"``), or a
        function from a candidate's parameters to a number or a tuple of numbers.
    max_candidates : int, default=None
        The most candidates to try. Without a budget, that is the whole grid, or 50 for
        the other searches.
    max_time : float, default=None
        The seconds after which no more candidates are started. The result then
        depends on the speed of the machine.
    n_resamples : int, default=None
        The bootstrap resamples behind the corrected estimate; 0 skips it. None is
        1,000, or 200 for a metric that is slow to score.
    confidence_level : float, default=0.95
        The level of the interval.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved as soon as they are made, so
        that a later `fit` resumes the search; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. It does not change the numbers.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the splits, the search, the resamples and estimators left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Compute a refit's predictions without refitting, where the model allows it.
    error_score : "raise" or np.nan, default="raise"
        With ``np.nan``, a candidate that fails on any split is reported and cannot win.

    Attributes
    ----------
    result_ : ModelSelectionResult
        The winner's corrected score, for the metric that selects.
    results_ : dict of str to ModelSelectionResult
        The same for each metric.
    best_estimator_ : estimator
        The winner, fitted on all rows. Absent if ``refit=False``.
    best_params_ : dict
        Its parameters.
    best_score_ : float
        The score that it was chosen by, uncorrected, in the units of the metric.
    best_index_ : int
        Its position in `cv_results_`.
    cv_results_ : dict of str to ndarray
        As in `GridSearchCV`, without the scoring times. ``mean_test_score`` is the
        score that picks the winner. With ``cv=None`` a ratio such as R² or F is pooled
        over the folds, and a bootstrap method uses its own formula.
    record_ : PredictionRecord
        The winner's predictions. A pickled selector holds these and the targets, but
        not `X`, unless `best_estimator_` itself does.
    scorer_ : callable or dict of str to callable
        The scorer, or one for each metric. Higher is better.
    multimetric_ : bool
        Whether `cv_results_` names its columns after the metrics.
    n_splits_ : int
        The number of splits.
    refit_time_ : float
        The seconds that the refit took. Absent if ``refit=False``.
    n_features_in_ : int
        The number of features, if `X` is a table.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` has them.

    See Also
    --------
    NestedCV : Estimates the score of any search by repeating it.
    default_search_space : A ready-made space of preprocessing and learners.

    References
    ----------
    I. Tsamardinos, E. Greasidou and G. Borboudakis (2018). Bootstrapping the
    out-of-sample predictions for efficient and accurate cross-validation. Machine
    Learning 107, 1895-1922.

    L. Breiman, J. Friedman, R. Olshen and C. Stone (1984). Classification and
    Regression Trees, section 3.4.3. Wadsworth.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn_evalkit import ModelSelector
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> grid = {"n_neighbors": [1, 3, 9, 27, 81]}
    >>> selector = ModelSelector(KNeighborsClassifier(), grid, random_state=0).fit(X, y)
    >>> selector.best_params_
    {'n_neighbors': 9}
    >>> round(selector.best_score_, 3), round(selector.result_.estimate, 3)
    (0.932, 0.928)
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        method: Any = "cv",
        search: Any = "grid",
        rule: str = "best",
        refit: Any = True,
        scoring: Any = None,
        pos_label: Any = None,
        cv: Any = None,
        complexity: Any = None,
        max_candidates: int | None = None,
        max_time: float | None = None,
        n_resamples: int | None = None,
        confidence_level: float = 0.95,
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        shortcuts: bool = True,
        error_score: Any = "raise",
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.method = method
        self.search = search
        self.rule = rule
        self.refit = refit
        self.scoring = scoring
        self.pos_label = pos_label
        self.cv = cv
        self.complexity = complexity
        self.max_candidates = max_candidates
        self.max_time = max_time
        self.n_resamples = n_resamples
        self.confidence_level = confidence_level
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
        """Evaluate the candidates, pick the winner and refit it.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, ...)
            Whatever the estimator takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay on one side of every split and resample.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights, for both fitting and scoring.
        **params
            Passed to each candidate's `fit`, or routed if metadata routing is on.

        Returns
        -------
        ModelSelector
            This object, with `result_` and the winner set.
        """
        store, seed = open_checkpoint(self.checkpoint, self.random_state)
        optimiser = Optimiser(
            self.search, self.param_grid, self.max_candidates, self.max_time, seed
        )
        if groups is None and self._outer_units is not None:
            groups = self._outer_units.as_groups(X)
        metadata = {"groups": groups, "sample_weight": sample_weight, "params": params}
        trials = self._start_trials(X, y, metadata, seed, store)
        with keeping_warnings() as raised, counted_warnings():
            optimiser.run(trials, self.verbose)
        trials.require_a_success()

        metrics = trials.tried[0].model.metrics
        multimetric = len(metrics) > 1 or None not in name_scorers(self.scoring)
        table = cv_results(
            trials, [m.name for m in metrics] if multimetric else ["score"]
        )
        choice = pick_winner(trials, self.refit, table)
        results = report(trials, choice, optimiser, raised)
        winner, fits = trials.tried[choice.winner], trials.fits_of(choice.winner)
        scorers = {m.name: m.signed_scorer for m in winner.model.metrics}
        result = results[trials.criterion]
        refitted = {}
        if self.refit:
            data, plan = trials.procedure.planned.data, trials.procedure.planned.plan
            model, seconds = refit_on_all_rows(data, winner.model, plan, seed)
            refitted = {"best_estimator_": model, "refit_time_": seconds}
        warn_of(note for result in results for note in result.notes)
        return self._store(
            X,
            result_=result,
            results_={result.metric: result for result in results},
            best_index_=choice.winner,
            best_params_=dict(winner.params),
            best_score_=result.best_score,
            cv_results_=table,
            record_=fits.main
            if fits.main.metrics == winner.model.metrics
            else fits.on_all_rows,
            scorer_=scorers if multimetric else scorers[result.metric],
            multimetric_=multimetric,
            n_splits_=len(trials.procedure.planned.plan),
            _seed=seed,
            _pooled=trials.usual.planned.pooled,
            _kept_records={index: own.main for index, own in trials.kept.items()},
            **refitted,
        )

    def _start_trials(
        self,
        X: Any,
        y: Any,
        metadata: dict[str, Any],
        seed: int,
        store: Checkpoint | None,
    ) -> Trials:
        complexity = check_rule(self.rule, self.complexity)
        if not (isinstance(self.refit, bool | str) or callable(self.refit)):
            raise ValueError(
                "refit must be True, False, a metric's name or a function, got "
                f"{self.refit!r}."
            )
        if callable(self.refit) and complexity is not None:
            raise ValueError(
                "rule='one_se' and a function as refit both pick the winner. Drop one."
            )
        if self.n_resamples is not None:
            check_count("n_resamples", self.n_resamples, minimum=0)

        def prepare_candidates(named: dict[str, Any]) -> tuple[Dataset, list[Model]]:
            return prepare(
                named, X, y, scoring=self.scoring, pos_label=self.pos_label, **metadata
            )

        return Trials(
            estimator=self.estimator,
            prepare=prepare_candidates,
            plan=partial(
                plan_procedure,
                self.method,
                seed=seed,
                cv=self.cv,
                checkpoint=store,
                interval=None,
                confidence_level=self.confidence_level,
            ),
            select_by=self.refit if isinstance(self.refit, str) else None,
            complexity=complexity,
            n_resamples=0 if callable(self.refit) else self.n_resamples,
            # A bar that was asked for counts candidates, and is the optimiser's.
            run_options=self._run_options()
            | {"verbose": min(self.verbose, 0), "checkpoint": store},
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> float:
        """Score the refitted winner by the metric that selected it.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, ...)
            Whatever the estimator takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.
        **params
            Passed to the scorer, or routed if metadata routing is on.

        Returns
        -------
        float
            Higher is better, as scikit-learn's tools assume, so a loss is negated.
        """
        self._require_refit("score")
        check_is_fitted(self)
        if sample_weight is not None:
            params["sample_weight"] = sample_weight
        if params and get_config()["enable_metadata_routing"]:
            params = process_routing(self, "score", **params)["scorer"]["score"]
        scorer = (
            self.scorer_[self.result_.metric] if self.multimetric_ else self.scorer_
        )
        return float(scorer(self.best_estimator_, X, y, **params))

    def __sklearn_clone__(self) -> Self:
        allow_copies(self.search)
        return super().__sklearn_clone__()

    def __getstate__(self) -> dict[str, Any]:
        allow_copies(self.search)
        # Only compare_search reads the losers' predictions, and it can refit them.
        state = super().__getstate__()
        return state | {"_kept_records": {}} if "_kept_records" in state else state

    def get_metadata_routing(self) -> Any:
        """Return how `fit` and `score` route metadata to the estimator and scorers.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRouter
        """
        scorer = requester(criterion_of(self), self.estimator)
        mapping = MethodMapping().add(caller="score", callee="score")
        return super().get_metadata_routing().add(scorer=scorer, method_mapping=mapping)
