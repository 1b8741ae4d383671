"""Reading a fitted search, ours or scikit-learn's, and refitting its candidates."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import check_cv

from .._fit import Job, Model, prepare, run
from .._fit._nested import is_unseeded
from .._notes import Note
from .._notes import selection as notes
from .._predictions import Metric, PredictionRecord
from .._splits import Dataset, Plan, make_plan
from .._uncertainty import HeldOutScore
from .._utils._arrays import count_rows
from .._utils._estimators import nested_objects
from .._utils._validation import check_option
from .._utils._warnings import capture_warnings
from ._selector import ModelSelector
from ._space import candidate_names, make_candidate

_SEARCH_PARAMETERS = ("cv", "error_score", "refit", "return_train_score", "scoring")
# Shortcuts and iterative solvers agree with a plain refit to about this share.
_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedSearch:
    """The candidates that a search scored on the same splits, and one of its metrics.

    `rows` are their positions in ``cv_results_``. `scores` are their split scores, NaN
    for a failed candidate, and `searched_scores` those that the search ranked them by.
    `pooled` is a selector's own option, as in `HeldOutScore.of`. `stored` has the
    predictions that the search kept, and `build` prepares candidates for a refit; both
    go by a candidate's position here.
    """

    rows: np.ndarray
    names: list[str]
    scores: np.ndarray
    searched_scores: np.ndarray
    metric: Metric
    plan: Plan
    build: Callable[[Sequence[int]], list[Model]]
    notes: tuple[Note, ...]
    pooled: bool | None = None
    seed: int = 0
    stored: dict[int, PredictionRecord] = field(default_factory=dict)
    why_not_repeatable: str = ""

    @property
    def has_scores(self) -> np.ndarray:
        return ~np.isnan(self.scores[:, 0])

    @property
    def is_mean_over_splits(self) -> bool:
        """Whether the split scores alone give a candidate's estimate."""
        data = self.metric.data
        blank = PredictionRecord(name="", data=data, plan=self.plan, responses={})
        average = HeldOutScore.of(blank, self.metric, self.pooled)
        return not (average.pooled or average.by_size or average.within_windows)

    def refit(
        self, positions: Iterable[int], options: dict[str, Any]
    ) -> dict[int, PredictionRecord]:
        """These candidates' predictions on the search's splits."""
        positions = [int(position) for position in positions]
        jobs = [
            Job(self.metric.data, model, self.plan, self.seed, training_sample=True)
            for model in (self.build(positions) if positions else [])
        ]
        return dict(zip(positions, run(jobs, **options), strict=True))

    def is_reproduced(self, position: int, record: PredictionRecord) -> bool:
        """Whether these predictions give the split scores that the search found."""
        if position in self.stored:
            return True
        expected = self.scores[position]
        with capture_warnings():  # the search raised them
            gaps = record.split_scores(record.metrics[0]) - expected
        return bool(np.abs(gaps).max() <= _TOLERANCE * np.abs(expected).max())


def read_search(
    search: Any, X: Any, y: Any, scoring: str | None, metadata: dict[str, Any]
) -> FittedSearch:
    """Read one metric. `metadata` are the other arguments that `fit` was given."""
    _check_search(search)
    is_selector = isinstance(search, ModelSelector)
    key = (_selector_key if is_selector else _metric_key)(search, scoring)
    columns = (f"split{i}_test_{key}" for i in range(search.n_splits_))
    scores = np.column_stack([search.cv_results_[name] for name in columns])
    rows, on_rows = _scored_alike(search.cv_results_, scores)
    scores = scores[rows]
    has_scores = np.isfinite(scores).all(axis=1)
    scores[~has_scores] = np.nan
    if has_scores.sum() < 2:
        raise ValueError(
            "A comparison needs at least 2 candidates with a score on every split, but "
            f"the search has {has_scores.sum()}."
        )
    candidates = [search.cv_results_["params"][row] for row in rows]
    names = candidate_names(candidates)
    if is_selector:
        metadata = _with_selectors_own(metadata, search, y)

    def prepare_some(positions: Sequence[int]) -> tuple[Dataset, list[Model]]:
        named = {
            names[i]: make_candidate(search.estimator, candidates[i]) for i in positions
        }
        data, models = prepare(named, X, y, scoring=search.scoring, **metadata)
        return data, [replace(m, metrics=[_pick(m.metrics, key)]) for m in models]

    data, (example,) = prepare_some([int(has_scores.argmax())])

    def build(positions: Sequence[int]) -> list[Model]:
        with capture_warnings():  # the first call raised those about the data
            _, models = prepare_some(positions)
        return [replace(m, metrics=[replace(m.metrics[0], data=data)]) for m in models]

    whole = search.record_.plan if is_selector else _plan_of(search, data)
    plan, metric = whole.without_copies(), example.metrics[0]
    read = FittedSearch(
        rows=rows,
        names=names,
        scores=scores[:, plan.numbers],
        searched_scores=search.cv_results_[f"mean_test_{key}"][rows],
        metric=metric,
        plan=plan,
        build=build,
        notes=on_rows,
    )
    if not is_selector:
        return replace(read, why_not_repeatable=_why_not_repeatable(search, candidates))
    return _with_stored(read, search, key)


def _check_search(search: Any) -> None:
    is_search = all(hasattr(search, name) for name in _SEARCH_PARAMETERS)
    if not (is_search or isinstance(search, ModelSelector)):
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


def _scored_alike(
    results: Mapping[str, Any], scores: np.ndarray
) -> tuple[np.ndarray, tuple[Note, ...]]:
    """The positions of the candidates that share splits, and a note if not all do."""
    if "n_resources" not in results:
        return np.arange(len(scores)), ()
    iterations = np.asarray(results["iter"])
    n_scored = np.bincount(iterations, np.isfinite(scores).all(axis=1))
    last = int(max(np.flatnonzero(n_scored >= 2), default=0))
    rows = np.flatnonzero(iterations == last)
    n_first, n_resources = np.sum(iterations == 0), results["n_resources"][rows[0]]
    note = notes.halving_iteration(len(rows), int(n_first), last, int(n_resources))
    return rows, (note,)


def _pick(metrics: Sequence[Metric], key: str) -> Metric:
    return (
        metrics[0] if len(metrics) == 1 else next(m for m in metrics if m.name == key)
    )


def _metric_key(search: Any, scoring: str | None) -> str:
    """The metric's name in the keys of a scikit-learn search's ``cv_results_``."""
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


def _plan_of(search: Any, data: Dataset) -> Plan:
    """The search's splits or, if its splitter is unseeded, splits like them."""
    if isinstance(search.cv, Iterator):
        raise ValueError(
            "The search's cv is a generator, which its fit has used up. Set search.cv "
            "to the splitter itself, or to a list of the same splits."
        )
    cv = check_cv(search.cv, data.y, classifier=data.is_classifier)
    try:
        plan = make_plan(data, cv, 0, as_given=True)
    except ValueError as error:
        raise ValueError(
            "The search's own splits cannot be used, so fit it again as a "
            f"ModelSelector, with another cv if needed. {error}"
        ) from None
    if len(plan) != search.n_splits_:
        raise ValueError(
            f"The search was fitted on {search.n_splits_} splits, but its cv gives "
            f"{len(plan)} on these data. Pass the X, y and groups it was fitted with."
        )
    return plan


def _why_not_repeatable(search: Any, candidates: Sequence[Mapping[str, Any]]) -> str:
    if getattr(search, "resource", None) == "n_samples":
        return "A halving search fits on subsamples of the rows"
    if is_unseeded(search.cv):
        return "The splitter has no random_state"
    steps = [search.estimator, *(v for params in candidates for v in params.values())]
    if any(is_unseeded(item) for step in steps for item in nested_objects(step)):
        return "The estimator has no random_state"
    return ""


def _selector_key(selector: ModelSelector, scoring: str | None) -> str:
    """The metric's name in the keys of a selector's ``cv_results_``."""
    name = selector.result_.metric if scoring is None else scoring
    check_option("scoring", name, selector.results_)
    key, method = name if selector.multimetric_ else "score", selector.result_.method
    held_out = method in ("cv", "holdout", "repeated_holdout", "loo")
    if not held_out or f"split0_test_{key}" not in selector.cv_results_:
        raise ValueError(
            f"The tests need each candidate's {name} on each test set, and method="
            f"{method!r} does not select by those. Fit the selector with method='cv', "
            "on folds that are large enough to be scored alone."
        )
    return key


def _with_selectors_own(
    metadata: dict[str, Any], selector: ModelSelector, y: Any
) -> dict[str, Any]:
    """The metadata, completed by what the selector remembers of its data."""
    data = selector.record_.data
    if (n_rows := count_rows(y)) != data.n_samples:
        raise ValueError(
            f"The selector was fitted on {data.n_samples} rows, but y has {n_rows}. "
            "Pass the X and y it was fitted with."
        )
    own = {
        "groups": None if data.groups_are_duplicates else data.groups,
        "sample_weight": data.sample_weight,
        "pos_label": data.pos_label,
    }
    return own | {name: v for name, v in metadata.items() if v is not None}


def _with_stored(read: FittedSearch, selector: ModelSelector, key: str) -> FittedSearch:
    """Add a selector's predictions, its seed and its way of averaging."""
    data, whole = read.metric.data, selector.record_.plan
    if not np.array_equal(data.y, selector.record_.data.y):
        raise ValueError(
            "y differs from the one that the selector was fitted on. Pass the X and y "
            "it was fitted with, in the same order."
        )
    stored = {}
    kept = {selector.best_index_: selector.record_} | selector._kept_records
    for index, record in kept.items():
        if len(read.plan) < len(whole):
            record = record.select_splits(read.plan.numbers)
        metric = replace(_pick(record.metrics, key), data=data)
        if read.has_scores[index]:
            stored[index] = record.replace(
                name=read.names[index], metrics=[metric], data=data
            )
    return replace(
        read,
        stored=stored,
        seed=selector._seed,
        pooled=selector._pooled,
    )
