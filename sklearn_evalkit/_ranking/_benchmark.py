"""Run many models on many data sets."""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, Self

import numpy as np

from .._fit import (
    Evaluator,
    Job,
    check_error_score,
    iter_records,
    open_checkpoint,
    prepare,
    require_memory_for,
)
from .._notes import keeping_warnings, with_warnings
from .._predictions import PredictionRecord, require_poolable
from .._splits import AutoFolds, make_plan, require_scorable_splits
from .._utils._validation import check_fraction, check_named, check_option
from ._benchmark_result import BenchmarkResult
from ._cells import score_cell
from ._rows import Row, compare_on_dataset
from ._saved_cells import SavedCells
from ._summary import summarize


class Benchmark(Evaluator):
    """Score many models on many data sets, and rank them.

    On each data set all models share the same splits. The fits of all models, data
    sets and splits form one pool of tasks. A cell's scores depend on the model, the
    data set, its name and `random_state`, and not on what else is in the run.

    Parameters
    ----------
    estimators : dict of str to estimator
        The models by name: all classifiers or all regressors. They are cloned.
    cv : int, splitter, iterable of (train, test) indices or None, default=None
        The splits of every data set. None is 10 repeats of 10 folds, whatever the size
        of the data set. They are stratified for classifiers, and do not split groups.
        Each data set gets :class:`ModelComparison`'s default test, if that test accepts
        the splits.
    scoring : str, callable, list, dict or None, default=None
        The metric, or several. None is the estimators' own `score`.
    pos_label : int, float, bool or str, default=None
        The positive class, for metrics such as precision. Every data set must have it.
    control : str, default=None
        The name of a model, chosen beforehand, to compare all others with.
    alpha : float, default=0.05
        The significance level.
    checkpoint : str or path-like, default=None
        A folder in which each fit's predictions are saved as soon as they are made. A
        later `fit` computes only what is new, changed, failed or unfinished; see
        :ref:`checkpoints`.
    n_jobs : int, default=None
        The number of joblib workers. The scores do not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the default splits, and any splitter or estimator left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Whether to compute a refit's predictions without refitting, where that is exact.
    error_score : "raise" or np.nan, default="raise"
        With NaN, a model that fails on any split of a data set leaves a missing cell
        and its error, and the run goes on.

    Attributes
    ----------
    result_ : BenchmarkResult
        The scores, the tests on each data set and the ranking, for the first metric.
    results_ : dict of str to BenchmarkResult
        The result for each metric.

    See Also
    --------
    rank_models : Rank ``result_.table`` with other tests.
    ModelComparison : Compare models on one data set.

    References
    ----------
    J. Demšar (2006). Statistical comparisons of classifiers over multiple data sets.
    Journal of Machine Learning Research 7, 1-30.

    R. R. Bouckaert and E. Frank (2004). Evaluating the replicability of significance
    tests for comparing learning algorithms. PAKDD 2004, 3-12.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import NearestCentroid
    >>> from sklearn_evalkit import Benchmark
    >>> models = {"Bayes": GaussianNB(), "centroid": NearestCentroid()}
    >>> datasets = {"iris": load_iris, "wine": load_wine(return_X_y=True)}
    >>> Benchmark(models, cv=5).fit(datasets).result_.table
    Scores of 2 models on 2 data sets
      Data set  Bayes          centroid
      iris      0.953 ± 0.030  0.920 ± 0.038
      wine      0.966 ± 0.024  0.720 ± 0.098
    """

    def __init__(
        self,
        estimators: Mapping[str, Any],
        *,
        cv: Any = None,
        scoring: Any = None,
        pos_label: Any = None,
        control: str | None = None,
        alpha: float = 0.05,
        checkpoint: str | os.PathLike | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        shortcuts: bool = True,
        error_score: Any = "raise",
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.scoring = scoring
        self.pos_label = pos_label
        self.control = control
        self.alpha = alpha
        self.checkpoint = checkpoint
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.shortcuts = shortcuts
        self.error_score = error_score

    def fit(self, datasets: Mapping[str, Any]) -> Self:
        """Run every model on every data set.

        Parameters
        ----------
        datasets : dict of str to tuple or callable
            Each data set by name: ``(X, y)``, ``(X, y, groups)``, a dict or
            :class:`~sklearn.utils.Bunch`, or a function without arguments that
            returns one of these. A dict has the keys `data` and `target`, and may
            have `groups`, `sample_weight` and `params`, a dict of other metadata to
            pass to `fit` or to route. All are loaded and checked before the first fit.

        Returns
        -------
        self : Benchmark
            With `result_` set.
        """
        with keeping_warnings() as raised:
            results = self._run(datasets)
        results = {name: with_warnings(own, raised) for name, own in results.items()}
        return self._store(None, result_=next(iter(results.values())), results_=results)

    def _run(self, datasets: Mapping[str, Any]) -> dict[str, BenchmarkResult]:
        models = tuple(self._estimators())
        check_named("datasets", datasets, "{'iris': (X, y)}")
        check_option("control", self.control, [None, *models])
        alpha = check_fraction("alpha", self.alpha)
        keep_going = check_error_score(self.error_score)
        store, seed = open_checkpoint(self.checkpoint, self.random_state)
        cv = list(self.cv) if isinstance(self.cv, Iterator) else self.cv

        grid: dict[str, dict[str, Job]] = {}
        for name, source in datasets.items():
            with _naming(name):
                row = self._make_jobs(name, source, cv, seed)
            grid[name] = dict(zip(models, row, strict=True))
        plans = {name: jobs[models[0]].plan for name, jobs in grid.items()}
        metrics = row[0].model.metrics
        jobs = {(name, model): grid[name][model] for name in grid for model in models}

        saved = SavedCells(store, jobs, self.scoring, self.n_jobs) if store else None
        cells = dict(saved.without_fits) if saved else {}
        pending = [place for place in jobs if place not in cells]
        # A data set's predictions are kept only until its last model is done.
        kept: dict[str, dict[str, PredictionRecord]] = {name: {} for name in grid}

        def compare(name: str) -> list[Row]:
            own, records = {m: cells[name, m] for m in models}, kept.pop(name)
            indices = range(len(metrics))
            return [
                compare_on_dataset(grid[name], own, records, i, alpha) for i in indices
            ]

        rows = {}
        records = iter_records(
            [jobs[place] for place in pending], checkpoint=store, **self._run_options()
        )
        with closing(records):
            for index, record in records:
                name, model = place = pending[index]
                cells[place], kept[name][model] = score_cell(record, keep_going), record
                if saved:
                    saved.save(place, cells[place])
                if all((name, other) in cells for other in models):
                    rows[name] = compare(name)
        rows |= {name: compare(name) for name in list(kept)}

        return summarize(
            cells,
            rows,
            plans,
            models,
            metrics,
            control=self.control,
            alpha=alpha,
            n_resumed=saved.n_resumed if saved else 0,
        )

    def _estimators(self) -> Mapping[str, Any]:
        check_named("estimators", self.estimators, "{'SVM': SVC()}")
        return self.estimators

    def _make_jobs(self, name: str, source: Any, cv: Any, run_seed: int) -> list[Job]:
        arguments = _load(source)
        labelled = {f"{m!r} on {name!r}": e for m, e in self.estimators.items()}
        data, models = prepare(
            labelled, scoring=self.scoring, pos_label=self.pos_label, **arguments
        )
        metrics = [metric for model in models for metric in model.metrics]
        # By name and not by position, so that other data sets can come and go.
        entropy = [run_seed, zlib.crc32(name.encode(errors="replace"))]
        seed = int(np.random.SeedSequence(entropy).generate_state(1)[0])
        protocol = AutoFolds(by_size=False)  # every data set gets the same design
        plan = make_plan(
            data, cv, seed, default=protocol, metrics=metrics
        ).without_copies()
        if plan.design.one_row_out:
            for metric in metrics:
                require_poolable(plan, metric)
        else:
            require_scorable_splits(plan, data, metrics)
        jobs = [Job(data, model, plan, seed, training_sample=True) for model in models]
        require_memory_for(jobs)
        return jobs


@contextmanager
def _naming(dataset: str) -> Iterator[None]:
    """Say in an error which of the many data sets it is about."""
    try:
        yield
    except Exception as error:
        if type(error) in (ValueError, TypeError):
            error.args = (f"Data set {dataset!r}: {error}",)
        else:
            error.add_note(f"Raised by data set {dataset!r}.")
        raise


def _load(source: Any) -> dict[str, Any]:
    """One data set as the keywords of `prepare`."""
    loaded = source() if callable(source) else source
    if isinstance(loaded, Mapping) and {"data", "target"} <= loaded.keys():
        metadata = {k: loaded.get(k) for k in ("groups", "sample_weight", "params")}
        return {"X": loaded["data"], "y": loaded["target"], **metadata}
    if not isinstance(loaded, tuple | list) or len(loaded) not in (2, 3):
        raise TypeError(
            "expected (X, y), (X, y, groups), a dict with 'data' and 'target', or a "
            f"function that returns one, got {type(loaded).__name__}."
        )
    return dict(zip(("X", "y", "groups"), loaded, strict=False))
