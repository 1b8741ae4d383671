"""Nested cross-validation: the whole search, repeated inside each outer split."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any, Self

import numpy as np
from sklearn import clone

from .._estimation._procedure import Procedure, plan_procedure
from .._fit import (
    Evaluator,
    Model,
    Split,
    has_inner_cv,
    open_checkpoint,
    run,
    shares_this_disk,
)
from .._notes import keeping_warnings, warn_of
from .._predictions import Metric, Predictions, name_scorers, own_score, resolve_metrics
from .._splits import AutoFolds, Dataset, Plan, forward_cv_within, plan_from_splits
from .._splitters import Bootstrap, Bootstrap632
from .._utils._compat import scorer_parts
from .._utils._estimators import last_step, tags_of
from ._nested_result import NestedCVResult, nested_result
from ._selector import ModelSelector

_SPACES = ("param_grid", "param_distributions", "search_spaces", "_run_search")


class NestedCV(Evaluator):
    """Estimate the score of a whole search, by repeating it inside each outer split.

    No outer test row takes part in choosing the model that predicts it, so the
    estimate holds for any search and any rule. It costs one search for each outer
    split, and selects no final model: for that, fit the search on all rows.

    Read more in :ref:`selecting`.

    Parameters
    ----------
    search : search estimator
        A :class:`ModelSelector`, any scikit-learn search that refits its winner, or a
        pipeline that ends in one. Its own `cv` makes the inner splits.
    cv : int, splitter, iterable of index pairs or None, default=None
        The outer splits. None is 10 shuffled folds or, on large data, 2 repeats of 5;
        see :ref:`default_splits`. A bootstrap gives the out-of-bag estimate.
    scoring : str, callable, list, dict or None, default=None
        The outer metrics. None is the one by which the search selects.
    pos_label : int, float, bool or str, default=None
        The positive class of every metric that has one. It is needed unless the labels
        are 0 and 1, -1 and 1, or booleans. A :class:`ModelSelector` that has none
        takes this one, and None takes the selector's.
    confidence_level : float, default=0.95
        The level of the interval.
    checkpoint : str or path-like, default=None
        A folder in which each outer split is saved, and each fit of a
        :class:`ModelSelector`, so that a later `fit` resumes; see :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers, which share the outer splits.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the outer splits, and whatever is left unseeded in the search.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    error_score : "raise" or np.nan, default="raise"
        With ``np.nan``, outer splits on which the search fails are reported and left
        out. A single candidate's failure is for the search's own `error_score`.

    Attributes
    ----------
    result_ : NestedCVResult
        The result for the first metric.
    results_ : dict of str to NestedCVResult
        The result for each metric.
    record_ : PredictionRecord
        The predictions on the outer test sets.
    n_features_in_ : int
        The number of features, if `X` is a table.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` has them.

    See Also
    --------
    ModelSelector : Corrects its winner's score with no extra fits.

    References
    ----------
    S. Varma and R. Simon (2006). Bias in error estimation when using cross-validation
    for model selection. BMC Bioinformatics 7, 91.

    G. Cawley and N. Talbot (2010). On over-fitting in model selection and subsequent
    selection bias in performance evaluation. Journal of Machine Learning Research 11,
    2079-2107.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.svm import SVC
    >>> from sklearn_evalkit import NestedCV
    >>> search = GridSearchCV(SVC(), {"C": [0.1, 10]}, cv=3)
    >>> nested = NestedCV(search, cv=5).fit(*load_iris(return_X_y=True))
    >>> round(nested.result_.estimate, 3), nested.result_.chosen_params[0]
    (0.98, {'C': 10})
    """

    def __init__(
        self,
        search: Any,
        *,
        cv: Any = None,
        scoring: Any = None,
        pos_label: Any = None,
        confidence_level: float = 0.95,
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        error_score: Any = "raise",
    ) -> None:
        self.search = search
        self.cv = cv
        self.scoring = scoring
        self.pos_label = pos_label
        self.confidence_level = confidence_level
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.error_score = error_score

    def _estimators(self) -> Mapping[str, Any]:
        return {type(self.search).__name__: self.search}

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        **params: Any,
    ) -> Self:
        """Run the search on each outer training set, and score its winner.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, ...)
            Whatever the search takes.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label stay on one side of every outer and inner split.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights, for both fitting and scoring.
        **params
            Passed to the search's `fit`, or routed if metadata routing is on.

        Returns
        -------
        NestedCV
            This object, with `result_` set.
        """
        search = _check_search(self.search)
        with keeping_warnings() as raised:
            data, (model,) = self._prepare(X, y, groups, sample_weight, params)
            procedure, fits = self._search_each_split(data, model)
        fits = fits.noting(raised)

        results, choices = {}, fits.main.probed
        chosen = [choice and _as_given(choice[0], search) for choice in choices]
        for metric in map(Metric.as_reported, model.metrics):
            outer = procedure.result(fits, metric)
            inner = _inner_scores(search, metric, choices)
            results[metric.name] = nested_result(metric, outer, inner, chosen)
        warn_of(note for result in results.values() for note in result.notes)
        first: NestedCVResult = next(iter(results.values()))
        return self._store(X, result_=first, results_=results, record_=fits.main)

    def _search_each_split(
        self, data: Dataset, model: Model
    ) -> tuple[Procedure, Predictions]:
        store, seed = open_checkpoint(self.checkpoint, self.random_state)
        if isinstance(last_step(self.search), ModelSelector):
            # The outer splits make the selector's own correction unnecessary.
            model = replace(model, estimator=clone(self.search))
            own = last_step(model.estimator).set_params(n_resamples=0)
            if own.pos_label is None:
                own.pos_label = self.pos_label
            if store and own.checkpoint is None and shares_this_disk(self.n_jobs):
                own.checkpoint = store.folder.absolute()
        method, cv = _outer_method(self.cv, data)
        procedure = plan_procedure(
            method,
            data,
            model.metrics,
            seed=seed,
            cv=cv,
            default=AutoFolds(n_repeats=1),
            checkpoint=store,
            confidence_level=self.confidence_level,
        )
        model = _with_forward_search(model, procedure.planned.plan)
        jobs = procedure.jobs(model)
        jobs["main"] = replace(jobs["main"], probe=_read_choice)
        records = run(list(jobs.values()), checkpoint=store, **self._run_options())
        return procedure, Predictions.of(*records)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # scikit-learn's searches take NaN if their estimator does, but do not say so.
        inner = getattr(self.search, "estimator", None)
        if not isinstance(inner, type) and (inner_tags := tags_of(inner)) is not None:
            tags.input_tags.allow_nan = inner_tags.input_tags.allow_nan
        return tags


def _check_search(estimator: Any) -> Any:
    """The search that `estimator` is or ends in."""
    search = last_step(estimator)
    if not any(hasattr(search, name) for name in _SPACES):
        raise TypeError(
            "search must be a ModelSelector or a search such as GridSearchCV, got "
            f"{type(search).__name__}. For any other model, use ErrorEstimator."
        )
    if not getattr(search, "refit", True):
        raise ValueError(
            "The search has refit=False, so it has no winner to score on the outer "
            "test sets. Set refit=True, or to the name of the metric to select by."
        )
    if "cv" in vars(search) and not has_inner_cv(search):
        raise ValueError(
            "The search's cv is a fixed set of row positions, but each outer split "
            "gives the search other rows. Give it a number of folds or a splitter."
        )
    return search


def _with_forward_search(model: Model, plan: Plan) -> Model:
    """If the outer splits go forward in time, make the search's own do so too.

    A search that names a splitter keeps it.
    """
    if (times := plan.forward_times) is None:
        return model
    estimator = clone(model.estimator)
    search = last_step(estimator)
    cv = vars(search).get("cv", "none")
    if getattr(search, "method", "cv") != "cv" or not isinstance(cv, Integral | None):
        return model
    first = int(plan.train_sizes.argmin())
    split = plan.train(first), plan.test(first)
    search.cv = forward_cv_within(times, *split, int(cv or 5)) or cv
    return replace(model, estimator=estimator)


def _outer_method(cv: Any, data: Dataset) -> tuple[Any, Any]:
    """The method that suits the outer splits, and those splits."""
    is_bootstrap = isinstance(cv, Bootstrap | Bootstrap632)
    if hasattr(cv, "__iter__") and not hasattr(cv, "split"):
        cv = list(cv)
        design = plan_from_splits(cv, data.n_samples).resamples_only().design
        is_bootstrap = design.resamples
    return "oob" if is_bootstrap else "cv", cv


def _listed_objects(search: Any) -> list[Any]:
    """The estimators and other objects among the values of the search's space."""
    spaces = [getattr(search, name, None) for name in _SPACES]
    branches = [b for s in spaces for b in (s if isinstance(s, list | tuple) else [s])]
    return [
        value
        for branch in branches
        if isinstance(branch, Mapping)
        for values in branch.values()
        if isinstance(values, list | tuple)
        for value in values
        if not isinstance(value, Number | str | np.generic | None)
    ]


def _read_choice(fitted: Any, split: Split) -> tuple[dict[str, Any], dict[str, float]]:
    """The winner's parameters and inner scores, with losses negated.

    Each parameter is a pair: its position in `_listed_objects`, or else its value.
    """
    search = last_step(fitted)
    if isinstance(search, ModelSelector):
        scores = {
            name: result.best_score * (-1 if result.greater_is_better is False else 1)
            for name, result in search.results_.items()
        }
    elif hasattr(search, "best_score_") and not getattr(search, "multimetric_", False):
        scores = {"score": search.best_score_}
    else:
        scores = {
            key.removeprefix("mean_test_"): column[search.best_index_]
            for key, column in search.cv_results_.items()
            if key.startswith("mean_test_")
        }
    places = {id(step): (i, None) for i, step in enumerate(_listed_objects(search))}
    params = {
        name: places.get(id(v), (None, v)) for name, v in search.best_params_.items()
    }
    return params, scores


def _as_given(params: dict[str, Any], search: Any) -> dict[str, Any]:
    """Report a chosen step as the user listed it, without the seeds we gave it."""
    steps = _listed_objects(search)
    return {
        name: value if place is None else clone(steps[place], safe=False)
        for name, (place, value) in params.items()
    }


def _inner_scores(
    search: Any, outer: Metric, choices: Sequence[Any]
) -> np.ndarray | None:
    """Each winner's inner score in the outer metric, if the search measured that."""
    if outer.target is not None and not isinstance(search, ModelSelector):
        return None  # it knows only the distance from the target
    scoring = getattr(search, "scoring", None)
    unweighted: dict[Any, Any] = {name: {} for name in name_scorers(scoring)}
    try:
        inner = resolve_metrics(scoring, search, outer.data, unweighted)
    except ValueError:  # it suits the candidates, but not the unfitted search
        return None
    names = [metric.name for metric in inner if _is_same(metric, outer)]
    if not names and outer.scorer is own_score:
        refit = getattr(search, "refit", None)
        names = [refit if isinstance(refit, str) and len(inner) > 1 else inner[0].name]
    if not names:
        return None

    def read(scores: dict[str, float]) -> float:
        return scores[names[0]] if len(scores) > 1 else next(iter(scores.values()))

    return outer.sign * np.array([read(c[1]) if c else np.nan for c in choices])


def _is_same(first: Metric, second: Metric) -> bool:
    parts = scorer_parts(first.scorer)
    if parts is None:
        return bool(first.scorer == second.scorer)
    # Options may hold arrays, which cannot be compared with ==.
    other = scorer_parts(second.scorer)
    return other is not None and parts[0] is other[0] and repr(parts) == repr(other)
