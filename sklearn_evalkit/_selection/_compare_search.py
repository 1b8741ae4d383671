"""Which candidates of a fitted search differ from the best?"""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import special

from .._comparison._family import check_correction, compare_family
from .._comparison._many_result import ModelComparisonResult, list_some
from .._comparison._methods import get_method
from .._notes import Note, noting_warnings, warn_of
from .._notes import selection as notes
from .._notes.estimating import only_split_scores
from .._predictions import PredictionRecord
from .._splits import Plan
from .._uncertainty import HeldOutScore
from ._fitted_search import FittedSearch, read_search

# A test on predictions takes milliseconds, and 1,000 candidates make 499,500 pairs.
_MAX_CANDIDATES_FOR_ALL_PAIRS = 100


@noting_warnings
def compare_search(
    fitted_search: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    params: Mapping[str, Any] | None = None,
    method: str = "auto",
    correction: str | None = "holm",
    control: int | str | None = None,
    alpha: float = 0.05,
    scoring: str | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> ModelComparisonResult:
    """Test which candidates of a fitted search differ from each other.

    The split scores in ``cv_results_`` hide part of the variance, so they cannot prove
    a difference. The default test therefore reads each row's predictions, as
    :class:`ModelComparison` does. A :class:`ModelSelector` has usually kept them.
    Otherwise the candidates that may differ are refitted on the search's own splits,
    which costs at most as much as the search did. A named `method` fits nothing.

    Read more in :ref:`compare_search`.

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
    sample_weight : array-like of shape (n_samples,), default=None
        The weights that it was fitted with, for both refitting and scoring.
    params : dict, default=None
        The other parameters that its `fit` was given.
    method : str, default="auto"
        "auto" is the default test of :class:`ModelComparison`. Or name any test of
        :class:`PairedModelTest` that suits the search's splits and needs only their
        scores, such as "conservative_t" or "corrected_t".
    correction : str or None, default="holm"
        As in :class:`ModelComparison`.
    control : int, "best" or None, default=None
        A position in ``cv_results_`` tests that candidate against each of the others.
        So does "best" for the one with the best score; with ``method="auto"`` the
        correction then allows for its having been chosen. None tests all pairs, but
        with ``method="auto"`` and over 100 candidates it means "best".
    alpha : float, default=0.05
        The significance level, for all the tests together.
    scoring : str, default=None
        For a search with several metrics, the name of one; by default its `refit`.
    n_jobs : int, default=None
        The number of joblib workers for the refits.
    verbose : int, default=0
        Above 0, always show the refits' progress; False, never. See :ref:`progress`.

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
    search = read_search(
        fitted_search,
        X,
        y,
        scoring,
        {"groups": groups, "sample_weight": sample_weight, "params": params},
    )
    try:
        test.check_design(search.plan)
    except ValueError as error:
        raise ValueError(f"Fit the search again on other splits: {error}") from None
    n_scored = int(search.has_scores.sum())
    check_correction(correction, n_scored, control is not None)
    remarks = list(search.notes)
    if n_scored < len(search.names):
        failed = [search.names[i] for i in np.flatnonzero(~search.has_scores)]
        remarks.append(notes.candidates_left_out(list_some(failed)))
    if test.is_default and control is None and n_scored > _MAX_CANDIDATES_FOR_ALL_PAIRS:
        control = "best"
        remarks.append(notes.only_against_best(n_scored))
    position = _control_position(control, search)

    records: dict[int, PredictionRecord] = {}
    on_refits: list[Note] = []
    can_refit = test.is_default and bool(search.metric.responses)
    if can_refit:
        records, on_refits = _predictions(
            search, position, alpha, {"n_jobs": n_jobs, "verbose": verbose}
        )
        remarks += on_refits
    candidates = [
        HeldOutScore.of(
            records[i], records[i].metrics[0], search.pooled, seed=search.seed
        )
        if i in records
        else HeldOutScore.of_split_scores(name, scores, search.plan, search.metric)
        for i, (name, scores) in enumerate(
            zip(search.names, search.scores, strict=True)
        )
    ]
    if control == "best" and len(records) == n_scored:
        # A pooled score, or refits that differ, may favour another candidate.
        position = max(
            sorted(records),
            key=lambda i: search.metric.signed_score(candidates[i].value),
        )
    result = compare_family(
        test,
        candidates,
        correction,
        position,
        alpha,
        control_is_chosen=test.is_default and control == "best",
    )
    is_as_searched = np.isclose(
        result.mean_scores, search.searched_scores, rtol=1e-3, atol=0
    )
    if records and not (on_refits or is_as_searched[search.has_scores].all()):
        remarks.append(notes.scores_are_pooled(search.metric.name))
    on_tests = list(result.notes)
    if can_refit and len(records) < n_scored:
        remarks.append(notes.not_refitted(n_scored - len(records), n_scored))
        # No verdict rests on the split scores, so their weakness does not matter.
        on_tests = [note for note in on_tests if note != only_split_scores()]
    result = replace(result, notes=(*remarks, *on_tests))
    warn_of(result.notes)
    return result


def _predictions(
    search: FittedSearch, control: int | None, alpha: float, options: dict[str, Any]
) -> tuple[dict[int, PredictionRecord], list[Note]]:
    """The stored predictions, and new ones for the candidates that may differ."""
    scored = np.flatnonzero(search.has_scores)
    needed = scored
    if search.is_mean_over_splits:
        reference = None if control is None else int(np.searchsorted(scored, control))
        scores = search.metric.distance(search.scores[scored])
        needed = scored[_may_differ(scores, search.plan, reference, alpha)]
    records = search.stored | search.refit(
        np.setdiff1d(needed, [*search.stored]), options
    )
    if all(search.is_reproduced(index, record) for index, record in records.items()):
        return records, []
    # The scores of two different runs are not paired, so none of the search's are used.
    missing = np.setdiff1d(
        scored, [index for index in records if index not in search.stored]
    )
    records |= search.refit(missing, options)
    cause = search.why_not_repeatable
    note = notes.refit_is_not_repeatable(cause) if cause else notes.refit_differs()
    return records, [note]


def _may_differ(
    scores: np.ndarray, plan: Plan, control: int | None, alpha: float
) -> np.ndarray:
    """A mask of the candidates in some pair whose split scores leave the verdict open.

    Split scores can understate the variance without limit: on stratified folds, two
    classifiers that each predict one class never vary at all. So they can only settle
    that a pair gets no verdict. That is so if even a lenient test finds nothing: the
    corrected t of Nadeau and Bengio (2003), with a normal quantile and no correction
    for the number of pairs. The pair then keeps the stricter conservative t.
    """
    is_open = np.zeros(len(scores), dtype=bool)
    if not plan.is_resampled:
        return ~is_open
    factor = 1 / len(plan) + plan.test_sizes.mean() / plan.train_sizes.mean()
    for index in range(len(scores)) if control is None else [control]:
        gaps = scores - scores[index]
        errors = np.sqrt(factor * gaps.var(axis=1, ddof=1))
        differs = np.abs(gaps.mean(axis=1)) > special.ndtri(1 - alpha / 2) * errors
        is_open |= differs
        is_open[index] |= differs.any()
    return is_open


def _control_position(control: Any, search: FittedSearch) -> int | None:
    """Where the control is among the candidates that are compared."""
    if control is None:
        return None
    if control == "best":
        return int(np.nanargmax(search.metric.signed_score(search.scores.mean(axis=1))))
    rows = search.rows
    if not (isinstance(control, Integral) and control in rows[search.has_scores]):
        raise ValueError(
            f'control must be None, "best", or the position ({rows[0]} to {rows[-1]}) '
            f"of a candidate that did not fail, got {control!r}."
        )
    return int(np.searchsorted(rows, int(control)))
