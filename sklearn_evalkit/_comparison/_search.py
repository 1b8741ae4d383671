"""Which candidates of a fitted search can be told from the best?"""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import check_cv

from .._fit import Evaluator
from .._notes import warn_of
from .._predictions import Metric, resolve_metrics
from .._splits import Dataset, Plan, make_data, make_plan
from .._uncertainty import HeldOutScore
from .._utils._estimators import task_of
from .._utils._validation import check_option
from ._family import check_correction, compare_family
from ._many_result import ModelComparisonResult, list_some
from ._methods import SCORED_ALONE, get_method

_SEARCH_PARAMETERS = ("cv", "error_score", "refit", "return_train_score", "scoring")


def compare_search(
    fitted_search: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    method: str = "auto",
    correction: str | None = "holm",
    control: int | str | None = None,
    alpha: float = 0.05,
    scoring: str | None = None,
) -> ModelComparisonResult:
    """Compare the candidates of a fitted search, without fitting anything.

    The scores come from ``cv_results_``. The data serve only to find the design of the
    search's splits and their sizes. One run of five folds tells few candidates apart;
    repeated k-fold tells more. The best candidate's mean is flattered by having been
    chosen: :class:`NestedCV` estimates what it is really worth.

    Parameters
    ----------
    fitted_search : GridSearchCV, RandomizedSearchCV, a halving search or ModelSelector
        The fitted search. It is not changed. A halving search scores only the
        candidates of one iteration on the same splits, so those of its last iteration
        with at least two are compared.
    X : array-like, frame, sparse matrix or list of shape (n_samples, ...)
        The features that it was fitted on.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The target that it was fitted on.
    groups : array-like of shape (n_samples,), default=None
        The groups that it was fitted with.
    method : str, default="auto"
        "auto" is the conservative t, the safest rule that the scores of splits allow.
        It cannot see the rows' own losses, as :class:`ModelComparison` does. Or any
        test of :class:`PairedModelTest` that suits the search's splits and needs only
        the scores, unlike "adaptive_t", "conservative_z" and those for one holdout.
    correction : str or None, default="holm"
        As in :class:`ModelComparison`.
    control : int, "best" or None, default=None
        None tests all pairs. A position in ``cv_results_`` tests that candidate
        against each of the others. So does "best" for the one with the best mean,
        but its p-values do not allow for that choice having been made on the same
        scores.
    alpha : float, default=0.05
        The significance level, for all the tests together.
    scoring : str, default=None
        For a search with several metrics, the name of one; by default its `refit`.

    Returns
    -------
    ModelComparisonResult
        Its `models` are named by their parameters, in the order of ``cv_results_``.
        `indistinguishable` lists those that cannot be told from the best. A candidate
        that failed on any split is left out, with a warning.

    References
    ----------
    C. Nadeau and Y. Bengio (2003). Inference for the generalization error. Machine
    Learning 52, 239-281.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from sklearn_evalkit import compare_search
    >>> X, y = load_iris(return_X_y=True)
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> search = GridSearchCV(tree, {"max_depth": [1, 2, 3]}).fit(X, y)
    >>> result = compare_search(search, X, y)
    >>> result.best, result.indistinguishable
    ('max_depth=3', ('max_depth=2',))
    """
    test = get_method(method)
    test.check_options("two-sided", alpha, None)
    if test.uses_halves or test.on_one_holdout or test.name == "adaptive_t":
        raise ValueError(
            f'method="{method}" needs more than the scores that a search keeps. Choose '
            'method="auto", or fit the candidates with ModelComparison.'
        )
    results = _cv_results(fitted_search)
    data = make_data(X, y, task=task_of(fitted_search), groups=groups)
    read = _read_selector if _is_selector(fitted_search) else _read_search
    key, metric, plan = read(fitted_search, scoring, data)
    plan = plan.without_copies()
    if test.is_default:
        test = replace(test, splits=SCORED_ALONE)
    test.check_design(plan)

    scores = np.column_stack([results[f"split{i}_test_{key}"] for i in plan.numbers])
    paired, notes = _scored_alike(results, scores)
    names = candidate_names([results["params"][i] for i in paired])
    scores, plan = scores[paired], replace(plan, notes=(*plan.notes, *notes))
    failed = ~np.isfinite(scores).all(axis=1)
    scores[failed] = np.nan
    if np.sum(~failed) < 2:
        raise ValueError(
            "A comparison needs at least 2 candidates with a score on every split, but "
            f"the search has {np.sum(~failed)}."
        )
    cautions = []
    if failed.any():
        left_out = list_some([names[i] for i in np.flatnonzero(failed)])
        cautions.append(f"Left out, for lacking a score on some split: {left_out}.")
    check_correction(correction, int(np.sum(~failed)), control is not None)

    models = [
        HeldOutScore.of_split_scores(name, row, plan, metric)
        for name, row in zip(names, scores, strict=True)
    ]
    position = _control_position(
        control, paired, metric.signed_score(scores.mean(axis=1))
    )
    result = compare_family(test, models, correction, position, alpha, cautions)
    warn_of(result.notes)
    return result


def _is_selector(search: Any) -> bool:
    return isinstance(search, Evaluator) and hasattr(search, "param_grid")


def _cv_results(search: Any) -> Mapping[str, Any]:
    is_search = all(hasattr(search, name) for name in _SEARCH_PARAMETERS)
    if not (is_search or _is_selector(search)):
        raise TypeError(
            "fitted_search must be a GridSearchCV, a RandomizedSearchCV, a halving "
            f"search or a ModelSelector, got {type(search).__name__}. For other "
            "models, use ModelComparison."
        )
    if not hasattr(search, "cv_results_"):
        raise NotFittedError("The search is not fitted. Call its fit method first.")
    if "n_splits" in search.cv_results_:
        raise ValueError(
            "A race scores its candidates on different numbers of splits, so their "
            "scores are not paired. Compare its finalists with ModelComparison."
        )
    if search.error_score != "raise" and not np.isnan(search.error_score):
        raise ValueError(
            f"The search has error_score={search.error_score!r}, so a failed fit "
            "cannot be told from a real score. Fit it with error_score=np.nan."
        )
    return search.cv_results_


def _scored_alike(
    results: Mapping[str, Any], scores: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The positions of the candidates that share splits, and a note if not all do."""
    if "n_resources" not in results:
        return np.arange(len(scores)), []
    iterations = np.asarray(results["iter"])
    n_scored = np.bincount(iterations, np.isfinite(scores).all(axis=1))
    last = max(np.flatnonzero(n_scored >= 2), default=0)
    paired = np.flatnonzero(iterations == last)
    note = (
        f"A halving search scores each iteration on other resources, so these are the "
        f"{len(paired)} candidates of iteration {last} (n_resources="
        f"{results['n_resources'][paired[0]]:,}), out of {np.sum(iterations == 0)}."
    )
    return paired, [note]


def _read_search(
    search: Any, scoring: str | None, data: Dataset
) -> tuple[str, Metric, Plan]:
    """The metric's name in the keys of ``cv_results_``, the metric, and the splits."""
    key = _metric_key(search, scoring)
    return key, _metric_of(search, key, data), _plan_of(search, data)


def _read_selector(
    selector: Any, scoring: str | None, data: Dataset
) -> tuple[str, Metric, Plan]:
    """The same for a `ModelSelector`, which has kept its metrics and its splits."""
    plan = selector.record_.plan
    metrics = {metric.name: metric for metric in selector.record_.metrics}
    name = selector.result_.metric if scoring is None else scoring
    check_option("scoring", name, metrics)
    if data.n_samples != plan.n_samples:
        raise ValueError(
            f"The selector was fitted on {plan.n_samples} rows, but X has "
            f"{data.n_samples}. Pass the X and y it was fitted with."
        )
    key, method = name if selector.multimetric_ else "score", selector.result_.method
    held_out = method in ("cv", "holdout", "repeated_holdout", "loo")
    if not held_out or f"split0_test_{key}" not in selector.cv_results_:
        raise ValueError(
            f"The tests need each candidate's {name} on each test set, and method="
            f"{method!r} does not select by those. Fit the selector with method='cv'."
        )
    return key, metrics[name], plan


def _metric_key(search: Any, scoring: str | None) -> str:
    prefix = "split0_test_"
    keys = [k.removeprefix(prefix) for k in search.cv_results_ if k.startswith(prefix)]
    if scoring is None and len(keys) == 1:
        return keys[0]
    if isinstance(search.scoring, str):
        check_option("scoring", scoring, [search.scoring])
        return keys[0]
    key = search.refit if scoring is None else scoring
    if scoring is None and not isinstance(key, str):
        raise ValueError(
            f"The search has the metrics {keys} and refits on none of them by name. "
            f"Choose one, as in scoring={keys[0]!r}."
        )
    check_option("scoring", key, keys)
    return key


def _metric_of(search: Any, key: str, data: Dataset) -> Metric:
    """The search's metric, for its name and range. A search always maximises."""
    estimator = getattr(search, "best_estimator_", search.estimator)
    # Scoring is over, so a metric that cannot be bound loses only its name.
    with contextlib.suppress(ValueError):
        metrics = resolve_metrics(search.scoring, estimator, data)
        for metric in metrics:
            if metric.greater_is_better and (len(metrics) == 1 or metric.name == key):
                return metric
    return Metric(name=key, data=data, scorer=None)


def _plan_of(search: Any, data: Dataset) -> Plan:
    """Splits like the search's. Only their design and sizes are used."""
    if isinstance(search.cv, Iterator):
        raise ValueError(
            "The search's cv is a generator, which its fit has used up. Set search.cv "
            "to the splitter itself, or to a list of the same splits."
        )
    cv = check_cv(search.cv, data.y, classifier=data.is_classifier)
    plan = make_plan(data, cv, 0, as_given=True)
    if len(plan) != search.n_splits_:
        raise ValueError(
            f"The search was fitted on {search.n_splits_} splits, but its cv gives "
            f"{len(plan)} on these data. Pass the X, y and groups it was fitted with."
        )
    return plan


def candidate_names(candidates: Sequence[Mapping[str, Any]]) -> list[str]:
    """The parameters that vary, without the steps' prefixes where that is clear."""
    keys = {key for params in candidates for key in params}
    texts = [
        {key: brief(value) for key, value in params.items()} for params in candidates
    ]
    varied = {key for key in keys if len({text.get(key) for text in texts}) > 1} or keys
    short = {key: key.rpartition("__")[2] for key in varied}
    if len(set(short.values())) < len(short):
        short = {key: key for key in varied}
    names = [
        ", ".join(f"{short[key]}={text[key]}" for key in sorted(varied & text.keys()))
        or "defaults"
        for text in texts
    ]
    counts = Counter(names)
    return [n if counts[n] == 1 else f"{n} (#{i})" for i, n in enumerate(names)]


def brief(value: Any) -> str:
    """A parameter's value on one line."""
    return f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())


def _control_position(
    control: Any, paired: np.ndarray, means: np.ndarray
) -> int | None:
    """Where the control is among the `paired` candidates."""
    if control is None:
        return None
    if control == "best":
        return int(np.nanargmax(means))
    if not (isinstance(control, Integral) and control in paired[~np.isnan(means)]):
        raise ValueError(
            f'control must be None, "best", or the position ({paired[0]} to '
            f"{paired[-1]}) of a candidate that did not fail, got {control!r}."
        )
    return int(np.searchsorted(paired, int(control)))
