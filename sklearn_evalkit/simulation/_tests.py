"""How often a test is wrong."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from .._comparison import PairedTestResult
from .._comparison._methods import get_method
from .._comparison._verdict import compare_pair
from .._fit import Job, Model, prepare, progress_bar, run
from .._notes import warn_of, warnings_in
from .._predictions import name_scorers
from .._splits import Dataset, Plan, halves_plan, make_plan
from .._uncertainty import HeldOutScore
from .._utils._arrays import count_rows, take_rows
from .._utils._validation import (
    MAX_SIMULATED,
    check_count,
    check_fraction,
    check_option,
    draw_seed,
)
from ._results import ComparisonAuditResult
from ._sources import (
    ExchangeableFeatures,
    check_source,
    describe,
    draw,
    size_notes,
    take,
)
from ._summary import summarise_tests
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


def audit_test(
    estimator_a: Any,
    estimator_b: Any = None,
    *,
    source: Any,
    n_samples: int,
    method: Any = "auto",
    null: Any = "exchangeable",
    scoring: Any = None,
    alpha: float = 0.05,
    n_datasets: int = 1000,
    n_runs: int = 2,
    n_test: int = 10_000,
    n_jobs: int | None = None,
    random_state: Any = None,
    verbose: int = 0,
    shortcuts: bool = True,
) -> ComparisonAuditResult | dict[str, ComparisonAuditResult]:
    """Measure a test's Type I error, Type II error and replicability by simulation.

    The Type I error comes from data on which the null hypothesis is exactly true, and
    the Type II error from comparing the two models on `source`. Read more in
    :doc:`/trust`.

    Parameters
    ----------
    estimator_a : estimator
        The first model. It is cloned for each fit.
    estimator_b : estimator, default=None
        The second model. Without it, no Type II error is measured.
    source : callable or (X, y)
        A generator ``source(n_samples, rng) -> (X, y)`` of independent rows, or a large
        data set to subsample. With ``(X_a, X_b, y)``, each model has its own features.
    n_samples : int
        The number of rows in each simulated data set.
    method : str, callable, list or dict, default="auto"
        The test, a list of tests, or a dict of them by name. Those with the same splits
        share their fits. Each is one of:

        - A `method` of :class:`~sklearn_evalkit.PairedModelTest`.
        - Inside a list or dict, a dict of its keywords `method`, `cv` and
          `alternative`.
        - A function ``f(estimator_a, estimator_b, X, y)`` that returns a p-value, or an
          object with `pvalue`. It is given `scoring` and `random_state` if it takes
          them. Where each model has its own features, as under the default null, `X`
          is a column of row numbers that the models look up.

        A data set on which a test or a fit raises a `ValueError`, or the default gives
        no p-value, is left out for that test, and counted in the result's notes.
    null : "exchangeable", callable, tuple or None, default="exchangeable"
        Where the Type I error comes from. By default each model meets itself on
        :class:`ExchangeableFeatures` of `source`, and the higher rate is reported.
        Otherwise a source on which the two models are equally good, or None to skip it.
    scoring : str, callable, list, dict or None, default=None
        The metric, or several, which share splits and fits. None is the estimators'
        `score`; for "delong" on its own, it is the AUC.
    alpha : float, default=0.05
        The significance level.
    n_datasets : int, default=1000
        The number of data sets for each rate. With 1,000, a rate of 5% has a standard
        error of 0.7 points.
    n_runs : int, default=2
        How often each test is run on each data set of `source`, with new splits, for
        the replicability; on those of the null if there is no `estimator_b`. With 1,
        it is not measured.
    n_test : int, default=10_000
        The number of further rows on which the true difference is measured; for a data
        set, at most the rest of it.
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
    ComparisonAuditResult
        For a list or dict of metrics, a dict of results by metric.

    See Also
    --------
    audit_replicability : Whether the verdict on your own data depends on the seed.

    References
    ----------
    T. G. Dietterich (1998). Approximate statistical tests for comparing supervised
    classification learning algorithms. Neural Computation 10(7), 1895-1923.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit.simulation import GaussianClasses, audit_test
    >>> audit = audit_test(
    ...     GaussianNB(),
    ...     source=GaussianClasses(),
    ...     n_samples=50,
    ...     method=["corrected_t", "resampled_t"],
    ...     n_datasets=20,
    ...     n_runs=1,
    ...     random_state=0,
    ... )
    >>> corrected, uncorrected = audit.type_i_error
    >>> bool(corrected < 0.2 < uncorrected)
    True
    """
    methods = name_methods(method, ("method", "cv", "alternative"))
    check_fraction("alpha", alpha)
    for entry in methods.values():
        if not callable(entry):
            test = get_method(entry.get("method", "auto"))
            test.check_options(entry.get("alternative", "two-sided"), alpha, None)
            if scoring is None and len(methods) == 1:
                scoring = test.scoring
    check_count("n_samples", n_samples, minimum=2, maximum=MAX_SIMULATED)
    check_count("n_datasets", n_datasets, minimum=2)
    check_count("n_test", n_test, minimum=2, maximum=MAX_SIMULATED)
    check_count("n_runs", n_runs)
    source = check_source(source, n_samples)
    models = [estimator_a] if estimator_b is None else [estimator_a, estimator_b]
    check_models(models)
    pair = models[0], models[-1]

    settings = []
    if isinstance(null, str):
        check_option("null", null, ["exchangeable", None])
        settings = [((model, model), ExchangeableFeatures(source)) for model in models]
    elif null is not None:
        settings = [(pair, check_source(null, n_samples))]
    n_nulls = len(settings)
    if estimator_b is not None:
        settings.append((pair, source))
    if not settings:
        raise ValueError(
            "With null=None and no estimator_b there is nothing to measure. Pass one."
        )

    seed, outcomes = draw_seed(random_state), []
    with progress_bar(n_datasets * len(settings), "data set", verbose) as advance:
        for index, (rivals, origin) in enumerate(settings):
            trial = _Comparisons(
                rivals,
                methods,
                scoring,
                alpha,
                n_samples,
                n_runs if index == len(settings) - 1 else 1,
                0 if index < n_nulls else n_test,
                shortcuts,
            )
            outcomes.append(
                run_trials(
                    trial,
                    origin,
                    methods,
                    n_datasets=n_datasets,
                    seed=(seed, index + 1 if index < n_nulls else 0),
                    n_jobs=n_jobs,
                    advance=advance,
                )
            )
    source_notes = [text for _, s in settings for text in size_notes(s, n_samples)]
    results = {
        metric: summarise_tests(
            outcomes[:n_nulls],
            outcomes[n_nulls] if estimator_b is not None else None,
            methods,
            metric=metric,
            alpha=alpha,
            n_samples=n_samples,
            source=describe(source),
            source_notes=tuple(dict.fromkeys(source_notes)),
        )
        for metric in metrics_of(outcomes[-1])
    }
    warn_of(note for result in results.values() for note in result.notes)
    several = len(results) > 1 or has_several(scoring)
    return results if several else next(iter(results.values()))


@dataclass(frozen=True, eq=False)
class _Comparisons:
    """One trial: each method's p-value and whether it warned, for each run in turn."""

    estimators: tuple[Any, Any]
    methods: dict[str, Any]
    scoring: Any
    alpha: float
    n_samples: int
    n_runs: int
    n_test: int
    shortcuts: bool

    def __call__(self, source: Any, rng: np.random.Generator) -> Trial:
        drawn = draw(source, self.n_samples + self.n_test, rng)
        sample = take(drawn, np.arange(self.n_samples))
        seeds = rng.integers(2**31, size=self.n_runs).tolist()
        try:
            sides = self._bind(sample)
            trial = self._true_differences(drawn, seeds[0]) if self.n_test else {}
        except ValueError as refusal:  # such as a sample of one class
            return {(None, name): str(refusal) for name in [TRUTH, *self.methods]}

        for seed in seeds:
            for key, answer in self._run(sample, sides, seed).items():
                earlier = trial.get(key, ())
                if isinstance(answer, str):
                    trial[key] = answer
                elif not isinstance(earlier, str):
                    trial[key] = (*earlier, *answer)
        return trial

    def _true_differences(self, drawn: tuple[Any, ...], seed: int) -> Trial:
        sides = self._bind(drawn)
        a, b = (true_scores(*side, self.n_samples, seed) for side in sides)
        return {
            (m.name, TRUTH): (m.distance(a[m.name]) - m.distance(b[m.name]),)
            for m in sides[0][1].metrics
        }

    def _bind(self, columns: tuple[Any, ...]) -> list[tuple[Dataset, Model]]:
        *views, y = columns
        named = {
            f"{type(estimator).__name__} ({side})": estimator
            for side, estimator in zip("ab", self.estimators, strict=True)
        }
        data, (a, b) = prepare(named, views[0], y, scoring=self.scoring)
        if len(views) == 1:
            return [(data, a), (data, b)]
        return [(data, a), bind(b.estimator, views[1], y, self.scoring)]

    def _run(
        self, sample: tuple[Any, ...], sides: list[tuple[Dataset, Model]], seed: int
    ) -> Trial:
        data, metrics = sides[0][0], sides[0][1].metrics
        trial = about(metrics)
        plans: dict[Hashable, Plan] = {}
        records: dict[Plan, list[Any]] = {}
        evidence: dict[Hashable, list[HeldOutScore]] = {}

        def plans_of(test: Any, cv: Any) -> tuple[Plan, ...]:
            key = test.default_plan if cv is None else id(cv)
            if key not in plans:
                plans[key] = make_plan(
                    data, cv, seed, default=test.default_plan, metrics=metrics
                ).without_copies()
            test.check_design(plans[key])
            if not test.uses_halves:
                return (plans[key],)
            if (key, "halves") not in plans:
                plans[key, "halves"] = halves_plan(
                    data, plans[key], metrics, seed, n_splits=len(plans[key])
                )
            return plans[key], plans[key, "halves"]

        def evidence_on(own: tuple[Plan, ...], index: int) -> list[HeldOutScore]:
            if (own, index) not in evidence:
                by_side = zip(*(records[plan] for plan in own), strict=True)
                evidence[own, index] = [
                    HeldOutScore.of(
                        main,
                        main.metrics[index],
                        seed=seed,
                        extra=next(iter(halves), None),
                    )
                    for main, *halves in by_side
                ]
            return evidence[own, index]

        for name, entry in self.methods.items():
            if callable(entry):
                entries = list(name_scorers(self.scoring).values())
                for metric, scoring in zip(metrics, entries, strict=True):
                    trial[metric.name, name] = self._ask(entry, sample, scoring, seed)
                continue
            test = get_method(entry.get("method", "auto"))
            try:
                own = plans_of(test, entry.get("cv"))
                for plan in own:
                    if plan not in records:
                        jobs = [
                            Job(*side, plan, seed, training_sample=True)
                            for side in sides
                        ]
                        records[plan] = run(jobs, shortcuts=self.shortcuts)
            except ValueError as refusal:
                trial |= {(metric.name, name): str(refusal) for metric in metrics}
                continue
            for index, metric in enumerate(metrics):
                try:
                    test.check_plan(own[0], data, [metric])
                    result = compare_pair(
                        test,
                        *evidence_on(own, index),
                        alternative=entry.get("alternative", "two-sided"),
                        alpha=self.alpha,
                    )
                except ValueError as refusal:
                    trial[metric.name, name] = str(refusal)
                else:
                    trial[metric.name, name] = _answer(
                        result, bool(warnings_in(result.notes))
                    )
        return trial

    def _ask(
        self,
        function: Callable[..., Any],
        sample: tuple[Any, ...],
        scoring: Any,
        seed: int,
    ) -> tuple[float, bool] | str:
        *views, y = sample
        X, models = views[0], [clone(estimator) for estimator in self.estimators]
        if len(views) > 1:
            X = np.arange(count_rows(y))[:, None]
            models = [
                make_pipeline(FunctionTransformer(_look_up, kw_args={"X": view}), model)
                for view, model in zip(views, models, strict=True)
            ]
        try:
            answer, warned = call_method(
                function, *models, X, y, scoring=scoring, random_state=seed
            )
        except ValueError as refusal:
            return str(refusal)
        return _answer(answer, warned)


def _answer(answer: Any, warned: bool) -> tuple[float, bool] | str:
    pvalue = getattr(answer, "pvalue", answer)
    if isinstance(answer, PairedTestResult) and np.isnan(pvalue):
        return " ".join(answer.notes)
    if not (isinstance(pvalue, Real) and 0 <= float(pvalue) <= 1):
        raise ValueError(
            "A test must return a p-value from 0 to 1, or an object with a pvalue "
            f"attribute, got {answer!r}."
        )
    return float(pvalue), warned


def _look_up(numbers: np.ndarray, X: Any) -> Any:
    return take_rows(X, np.asarray(numbers)[:, 0])
