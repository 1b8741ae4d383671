"""Fitting: the one place where a model is cloned, fitted and asked to predict."""

import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import clone, config_context

from .._predictions import as_number
from .._splits import Dataset, Plan
from .._utils._arrays import take_rows
from .._utils._estimators import is_pairwise, nested_objects
from .._utils._warnings import new_warnings
from ._inner_splits import protect_inner_splits
from ._job import Job, Split
from ._nested import (
    needs_seed,
    seed_inside,
    skip_corrections,
    splits_its_rows,
)
from ._pool import stop_if_abandoned
from ._responses import stored_responses
from ._training_sample import sampled_rows


@dataclass
class SplitOutcome:
    """What one split brings back. `live_scores` is keyed by (metric, rows scored).

    `sample` holds the responses on the training sample. `path` names the shortcuts
    taken, and `reason` says why another was not.
    """

    responses: dict[str, np.ndarray] = field(default_factory=dict)
    live_scores: dict[tuple[str, str], float] = field(default_factory=dict)
    probed: Any = None
    fit_time: float = np.nan
    error: str | None = None
    fitted: bool = True
    path: tuple[str, ...] = ()
    reason: str = ""
    sample: dict[str, np.ndarray] | None = None
    warnings: list[list[Any]] = field(default_factory=list)


class WorkerJob:
    """The part of a job that a worker needs, without the data or the plan."""

    def __init__(self, job: Job, keep_going: bool) -> None:
        self.name = job.model.name
        self.estimator = job.model.estimator
        self.fit_params = job.model.fit_params
        self.live_scorers = [
            (metric.name, metric.sign, metric.scorer, metric.params)
            for metric in job.model.metrics
            if metric.requires_estimator
        ]
        self.responses = job.kept_responses
        self.ranked = job.ranked_responses
        self.all_rows, self.sample_mask = job.all_rows, job.sample_mask
        self.resample, self.probe = job.resample, job.probe
        self.seed = job.seed
        self.keep_going = keep_going
        # Set where tasks run in the caller's thread, to receive each outcome at once.
        self.report: Callable[[SplitOutcome], None] | None = None

    def reported(self, outcome: SplitOutcome) -> SplitOutcome:
        outcome.warnings = new_warnings()
        if self.report is not None:
            self.report(outcome)
        return outcome


def fit_splits(data: Dataset, fit_spec: WorkerJob, plan: Plan) -> list[SplitOutcome]:
    """Run one chunk of a job."""
    fitter = Fitter(data, fit_spec, plan)
    return [
        fit_spec.reported(fitter.attempt(fitter.run, split))
        for split in splits_of(data, fit_spec, plan)
    ]


def splits_of(data: Dataset, fit_spec: WorkerJob, plan: Plan) -> Iterator[Split]:
    for number, (train, test) in zip(plan.numbers, plan, strict=True):
        yield Split(data, int(number), train, test, fit_spec.seed)


def _locate(error: Exception, where: str) -> None:
    """Add the place to the error, keeping its type and traceback."""
    if error.args == (str(error),):
        error.args = (f"{error}\n\n{where}",)
    if where not in str(error):
        error.add_note(where)


class Fitter:
    """Fits one job's model, split after split."""

    def __init__(self, data: Dataset, fit_spec: WorkerJob, plan: Plan) -> None:
        self.data, self.fit_spec = data, fit_spec
        self.times = plan.forward_times
        self.has_fitted = False
        self.pairwise = is_pairwise(fit_spec.estimator)
        inside = list(nested_objects(fit_spec.estimator))
        # A clone may share objects with the original, as FrozenEstimator does.
        self.originals = frozenset(map(id, inside))
        self.needs_seeds = any(map(needs_seed, inside))
        self.splits_rows = any(map(splits_its_rows, inside))
        # One successful fit has shown the parameters valid, unless a search or a
        # scorer varies them; and only a lone estimator sees nothing but X itself.
        self.checks_to_skip = {}
        if not (self.splits_rows or fit_spec.live_scorers or fit_spec.probe):
            self.checks_to_skip["skip_parameter_validation"] = True
            if len(inside) == 1 and fit_spec.resample is None and data.is_finite:
                self.checks_to_skip["assume_finite"] = True

    def attempt(self, work: Callable[..., Any], split: Split, *arguments: Any) -> Any:
        """``work(split, *arguments)``, or the `SplitOutcome` of its failure."""
        stop_if_abandoned()
        try:
            with config_context(**(self.checks_to_skip if self.has_fitted else {})):
                return work(split, *arguments)
        except Exception as error:
            if not self.fit_spec.keep_going:
                _locate(
                    error, f"Raised by {self.fit_spec.name} on split {split.number}."
                )
                raise
            return SplitOutcome(error=traceback.format_exc())

    def run(self, split: Split) -> SplitOutcome:
        data, fit_spec, outcome = self.data, self.fit_spec, SplitOutcome()
        model = self.fresh_model(split)
        if fit_spec.resample is None:
            X, y = self.rows(split.train, split)
        else:
            X, y = fit_spec.resample(split)
        params = data.slice_params(fit_spec.fit_params, split.train)
        start = time.perf_counter()
        model.fit(X, y, **params)
        outcome.fit_time = time.perf_counter() - start
        self.has_fitted = True

        if fit_spec.responses:
            X = self._features(self.queried(split), split)
            outcome.responses = stored_responses(model, fit_spec.responses, X, data)
        # A call of its own, since a step may look at all the rows that it is given.
        if len(rows := self.sampled(split)):
            X = self._features(rows, split)
            outcome.sample = stored_responses(model, fit_spec.responses, X, data)
        self.examine(model, split, outcome)
        return outcome

    def sampled(self, split: Split) -> np.ndarray:
        """The training rows that this fit predicts as well."""
        return sampled_rows(self.fit_spec.sample_mask, split.number, split.train)

    def queried(self, split: Split) -> np.ndarray:
        """The rows whose responses are stored."""
        return np.arange(self.data.n_samples) if self.fit_spec.all_rows else split.test

    def examine(self, model: Any, split: Split, outcome: SplitOutcome) -> None:
        """Add what needs the fitted model itself."""
        data, fit_spec, scored = self.data, self.fit_spec, {"test": split.test}
        if fit_spec.all_rows:
            scored |= {"train": split.train, "all": self.queried(split)}
        for name, sign, scorer, params in fit_spec.live_scorers:
            for on, rows in scored.items():
                X, y = self.rows(rows, split)
                value = scorer(model, X, y, **data.slice_params(params, rows))
                outcome.live_scores[name, on] = sign * as_number(value, name)
        if fit_spec.probe is not None:
            outcome.probed = fit_spec.probe(model, split)

    def _features(self, rows: np.ndarray, split: Split) -> Any:
        return self.data.features(rows, split.train if self.pairwise else None)

    def rows(self, rows: np.ndarray, split: Split) -> tuple[Any, Any]:
        return self._features(rows, split), take_rows(self.data.given_y, rows)

    def fresh_model(self, split: Split) -> Any:
        model = clone(self.fit_spec.estimator)
        if self.needs_seeds:
            seed_inside(list(nested_objects(model, self.originals)), split.rng(0))
        if self.splits_rows:
            protect_inner_splits(model, split, self.times, self.originals)
            if not (self.fit_spec.live_scorers or self.fit_spec.probe):
                skip_corrections(nested_objects(model, self.originals))
        return model
