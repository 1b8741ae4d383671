"""How far an error estimate is from the truth."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import clone

from .._estimation import ErrorEstimateResult
from .._estimation._fitting import iter_fits
from .._estimation._intervals import INTERVALS
from .._estimation._methods import resolve_method
from .._estimation._procedure import Procedure, plan_procedure
from .._fit import Model, progress_bar
from .._notes import warn_of, warnings_in
from .._predictions import Metric, Predictions, name_scorers
from .._selection import ModelSelectionResult, NestedCVResult
from .._splits import Dataset
from .._utils._validation import (
    MAX_SIMULATED,
    check_count,
    check_fraction,
    check_option,
    draw_seed,
)
from ._results import EstimatorAuditResult
from ._sources import check_source, describe, draw, size_notes, take
from ._summary import summarise_estimates
from ._trials import (
    TRUTH,
    Trial,
    about,
    bind,
    call_method,
    check_models,
    has_several,
    metrics_of,
    name_methods,
    run_trials,
    true_scores,
)

_OUR_RESULTS = ErrorEstimateResult | ModelSelectionResult | NestedCVResult


def audit_estimator(
    estimator: Any,
    *,
    source: Any,
    n_samples: int,
    method: Any = "cv",
    scoring: Any = "error",
    confidence_level: float = 0.95,
    n_datasets: int = 1000,
    n_test: int = 10_000,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
) -> EstimatorAuditResult | dict[str, EstimatorAuditResult]:
    """Measure an error estimate's bias, variance and coverage by simulation.

    On each data set, the truth is the score on new rows of the model fitted on all of
    that data set. Read more in :doc:`/trust`.

    Parameters
    ----------
    estimator : estimator
        The model, which may be a search. It is cloned for each fit.
    source : callable or (X, y)
        A generator ``source(n_samples, rng) -> (X, y)`` of independent rows, or a large
        data set, which is subsampled while the rest serves as the truth.
    n_samples : int
        The number of rows in each simulated data set.
    method : str, method object, callable, list or dict, default="cv"
        The estimate, a list of them, or a dict of them by name. Those with the same
        splits share their fits. Each is one of:

        - A `method` of :class:`~sklearn_evalkit.ErrorEstimator`.
        - Inside a list or dict, a dict of its keywords `method`, `interval` and `cv`.
        - A function ``f(estimator, X, y)`` that returns an estimate in the units of
          `scoring`, a tuple ``(estimate, (low, high))``, or an object with `estimate`
          and `confidence_interval`. It is given `scoring`, `confidence_level` and
          `random_state` if it takes them. For scikit-learn's own tools, turn a name
          such as "error" into a scorer with
          :func:`~sklearn_evalkit.metrics.get_scorer`, which negates a loss.

        A data set on which a method or a fit raises a `ValueError` is left out for
        that method, and counted in the result's notes.
    scoring : str, callable, list, dict or None, default="error"
        The metric, or several, which share splits and fits.
    confidence_level : float, default=0.95
        The level of the intervals.
    n_datasets : int, default=1000
        The number of data sets. With 1,000, a coverage of 95% has a standard error of
        0.7 points.
    n_test : int, default=10_000
        The number of further rows on which the truth is measured; for a data set, at
        most the rest of it. Their own sampling error adds to the variance, so keep
        this well above `n_samples`.
    n_jobs : int, default=None
        The number of joblib workers. The result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the data, the splits and estimators left unseeded.
    verbose : int, default=0
        Above 0, always show progress; False, never. See :ref:`progress`.
    shortcuts : bool, default=True
        Compute a refit's predictions without refitting, where the model allows it.

    Returns
    -------
    EstimatorAuditResult
        For a list or dict of metrics, a dict of results by metric.

    References
    ----------
    U. Braga-Neto and E. Dougherty (2004). Is cross-validation valid for small-sample
    microarray classification? Bioinformatics 20(3), 374-380.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit.simulation import GaussianClasses, audit_estimator
    >>> audit = audit_estimator(
    ...     GaussianNB(),
    ...     source=GaussianClasses(),
    ...     n_samples=30,
    ...     method=["cv", "resubstitution"],
    ...     n_datasets=20,
    ...     random_state=0,
    ... )
    >>> cross_validation, resubstitution = audit.bias
    >>> bool(resubstitution < -abs(cross_validation))
    True
    """
    methods = name_methods(method, ("method", "interval", "cv"))
    for entry in methods.values():
        if not callable(entry):
            resolve_method(entry.get("method", "cv"))
            intervals = ["auto", *INTERVALS, None]
            check_option("interval", entry.get("interval", "auto"), intervals)
    check_count("n_samples", n_samples, minimum=2, maximum=MAX_SIMULATED)
    check_count("n_datasets", n_datasets, minimum=2)
    check_count("n_test", n_test, minimum=2, maximum=MAX_SIMULATED)
    level = check_fraction("confidence_level", confidence_level)
    source = check_source(source, n_samples)
    check_models([estimator])

    trial = _Estimates(estimator, methods, scoring, level, n_samples, n_test, shortcuts)
    with progress_bar(n_datasets, "data set", verbose) as advance:
        trials = run_trials(
            trial,
            source,
            methods,
            n_datasets=n_datasets,
            seed=(draw_seed(random_state), 0),
            n_jobs=n_jobs,
            advance=advance,
        )
    source_notes = size_notes(source, n_samples)
    results = {
        metric: summarise_estimates(
            trials,
            methods,
            metric=metric,
            level=level,
            n_samples=n_samples,
            source=describe(source),
            source_notes=source_notes,
        )
        for metric in metrics_of(trials)
    }
    warn_of(note for result in results.values() for note in result.notes)
    several = len(results) > 1 or has_several(scoring)
    return results if several else next(iter(results.values()))


@dataclass(frozen=True, eq=False)
class _Estimates:
    """One trial: each method's estimate, its interval's ends, and whether it warned."""

    estimator: Any
    methods: dict[str, Any]
    scoring: Any
    level: float
    n_samples: int
    n_test: int
    shortcuts: bool

    def __call__(self, source: Any, rng: np.random.Generator) -> Trial:
        drawn = draw(source, self.n_samples + self.n_test, rng)
        if len(drawn) > 2:
            raise ValueError(
                "audit_estimator has one model, so its source must give (X, y), not "
                "(X_a, X_b, y)."
            )
        X, y = take(drawn, np.arange(self.n_samples))
        seed = int(rng.integers(2**31))
        try:
            data, model = bind(self.estimator, X, y, self.scoring)
            whole = bind(self.estimator, drawn[0], drawn[1], self.scoring)
            truth = true_scores(*whole, self.n_samples, seed)
        except ValueError as refusal:  # such as a sample of one class
            return {(None, name): str(refusal) for name in [TRUTH, *self.methods]}
        if totals := [m.name for m in model.metrics if m.grows_with_rows]:
            raise ValueError(
                f"{totals[0]} is a sum over rows, and the truth is measured on more "
                "of them than the estimate. Divide it by their number."
            )

        trial: Trial = {(m.name, TRUTH): (truth[m.name],) for m in model.metrics}
        trial |= about(model.metrics)
        for name, entry in self.methods.items():
            if callable(entry):
                entries = name_scorers(self.scoring).values()
                for metric, scoring in zip(model.metrics, entries, strict=True):
                    trial[metric.name, name] = self._ask(entry, X, y, scoring, seed)
        return trial | self._run_ours(data, model, seed)

    def _run_ours(self, data: Dataset, model: Model, seed: int) -> Trial:
        trial: Trial = {}
        shared: dict[Hashable, Any] = {}
        planned: list[tuple[str, Procedure, list[Metric]]] = []

        def plan(name: str, metrics: list[Metric]) -> bool:
            keywords = {"method": "cv", **self.methods[name]}
            try:
                procedure = plan_procedure(
                    data=data,
                    metrics=metrics,
                    seed=seed,
                    confidence_level=self.level,
                    shared=shared,
                    **keywords,
                )
                procedure.jobs(model)
            except ValueError as refusal:
                trial.update({(metric.name, name): str(refusal) for metric in metrics})
                return False
            planned.append((name, procedure, metrics))
            return True

        for name, entry in self.methods.items():
            if not (callable(entry) or plan(name, model.metrics)):
                # The refusal may concern only some of the metrics.
                for metric in model.metrics if len(model.metrics) > 1 else ():
                    plan(name, [metric])

        fitted = self._fit([(procedure, model) for _, procedure, _ in planned])
        for (name, procedure, metrics), fits in zip(planned, fitted, strict=True):
            for metric in metrics:
                trial[metric.name, name] = _answer(procedure, fits, metric)
        return trial

    def _fit(self, work: list[tuple[Procedure, Model]]) -> list[Predictions | str]:
        """Each procedure's fits, or the reason why one of them failed."""
        try:
            fitted = dict(iter_fits(work, shortcuts=self.shortcuts))
        except ValueError as failure:
            if len(work) == 1:
                return [str(failure)]
            return [self._fit([pair])[0] for pair in work]
        return [fitted[index] for index in range(len(work))]

    def _ask(
        self, function: Callable[..., Any], X: Any, y: Any, scoring: Any, seed: int
    ) -> tuple[float, ...] | str:
        try:
            answer, warned = call_method(
                function,
                clone(self.estimator),
                X,
                y,
                scoring=scoring,
                confidence_level=self.level,
                random_state=seed,
            )
        except ValueError as refusal:
            return str(refusal)
        own = answer.metric if isinstance(answer, _OUR_RESULTS) else scoring
        if isinstance(scoring, str) and own != scoring:
            raise ValueError(
                f"A method estimated {own}, but the audit's truth is {scoring}. Give "
                "both the same scoring."
            )
        return _read(answer, warned)


def _answer(
    procedure: Procedure, fits: Predictions | str, metric: Metric
) -> tuple[float, ...] | str:
    if isinstance(fits, str):
        return fits
    try:
        result = procedure.result(fits, metric)
        return _read(result, bool(warnings_in(result.notes)))
    except ValueError as refusal:
        return str(refusal)


def _read(answer: Any, warned: bool) -> tuple[float, ...]:
    """The estimate and the ends of its interval, in any of the accepted forms."""
    parts = answer if isinstance(answer, tuple) else (answer, None)
    if hasattr(answer, "estimate"):
        parts = answer.estimate, getattr(answer, "confidence_interval", None)
    try:
        estimate, ends = parts
        low, high = (math.nan, math.nan) if ends is None else map(float, ends)
        valid = math.isfinite(estimate) and (ends is None or low <= high)
    except (TypeError, ValueError):
        valid = False
    if not valid:
        raise ValueError(
            "A method must return a finite estimate, (estimate, (low, high)), or an "
            f"object with an estimate attribute, got {answer!r}."
        )
    return float(estimate), low, high, warned
