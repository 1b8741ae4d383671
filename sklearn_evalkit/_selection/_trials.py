"""Evaluating a search's candidates on shared splits, in bounded memory."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from .._estimation._fitting import iter_fits
from .._estimation._methods import METHODS
from .._estimation._procedure import Procedure
from .._fit import Model, check_error_score
from .._predictions import Metric, Predictions
from .._splits import Dataset
from .._utils._result import format_count
from .._utils._validation import check_option, warn
from ._correction import Correction
from ._rules import Complexity, complexity_ranks, require_standard_error
from ._space import Params, describe, make_candidate

# Workers can run ahead of the scoring, so a batch holds at most these predictions.
_POOL_BYTES = 2**28
# The best candidates' predictions are kept up to this size, for `compare_search`.
_KEPT_BYTES = 2**24


@dataclass(eq=False, repr=False)
class Trial:
    """One candidate, with a score for each metric; NaN and an `error` if it failed."""

    params: Params
    model: Model
    scores: np.ndarray
    split_scores: list[np.ndarray | None] = field(default_factory=list)
    fit_time: tuple[float, float] = (np.nan, np.nan)
    description: str = ""
    error: str | None = None
    error_summary: str = ""
    # If it lost a race, the number of splits that its scores rest on.
    dropped_after: int | None = None

    @property
    def can_win(self) -> bool:
        return self.error is None and self.dropped_after is None


@dataclass(eq=False, repr=False, kw_only=True)
class Trials:
    """The candidates tried so far. The splits are drawn when the first are checked.

    `procedure` gives the score that picks the winner. `usual` is `ErrorEstimator`'s,
    and differs only by pooling ratio metrics on a given `cv`.
    """

    estimator: Any
    prepare: Callable[[dict[str, Any]], tuple[Dataset, list[Model]]]
    plan: Callable[[Dataset, Sequence[Metric]], Procedure]
    select_by: str | None
    complexity: Complexity | None
    n_resamples: int | None
    run_options: dict[str, Any]
    tried: list[Trial] = field(default_factory=list)
    procedure: Procedure = field(init=False)
    usual: Procedure = field(init=False)
    correction: Correction = field(init=False)
    criterion: int = field(init=False)
    _n_kept: int = field(init=False)
    kept: dict[int, Predictions] = field(default_factory=dict)

    def check(self, candidates: Iterable[Params]) -> list[Model]:
        """Build the candidates, and raise any error that needs no fit."""
        candidates = list(candidates)
        estimators = {
            f"candidate {index} ({describe(params)})": make_candidate(
                self.estimator, params
            )
            for index, params in enumerate(candidates, len(self.tried))
        }
        data, models = self.prepare(estimators)
        if self.complexity is not None:
            complexity_ranks(self.complexity, candidates)
        if not hasattr(self, "procedure"):
            self._start(data, models[0].metrics)
        # Each call encodes the data anew, and only the first copy is to be kept.
        data = self.procedure.planned.data
        return [
            replace(model, metrics=[replace(m, data=data) for m in model.metrics])
            for model in models
        ]

    def _start(self, data: Dataset, metrics: Sequence[Metric]) -> None:
        names = [metric.name for metric in metrics]
        self.criterion = 0
        if self.select_by is not None:
            check_option("refit", self.select_by, [True, False, *names])
            self.criterion = names.index(self.select_by)
        self.usual = self.plan(data, metrics)
        self.procedure = _scoring_as_grid_search(self.usual, metrics)
        if self.complexity is not None:
            require_standard_error(self.usual)
        self.correction = Correction(
            self.usual.planned,
            metrics,
            self.criterion,
            self.n_resamples,
            best_wins=self.complexity is None,
        )

    def evaluate(self, candidates: Sequence[Params], done: Callable[[], Any]) -> None:
        """Try more candidates, and call `done` after each."""
        for batch in self.enter(candidates):
            work = [(self.procedure, self.tried[index].model) for index in batch]
            for position, fits in iter_fits(work, **self.run_options):
                self.take(batch[position], fits)
                done()

    def enter(self, candidates: Sequence[Params]) -> list[range]:
        """Add unscored trials; give their positions, in batches that fit in memory."""
        models, first = self.check(candidates), len(self.tried)
        self.tried += [
            Trial(params, model, np.full(len(model.metrics), np.nan))
            for params, model in zip(candidates, models, strict=True)
        ]
        job = self.procedure.jobs(models[0])["main"]
        # A scorer that needs the fitted model stores no response.
        n_bytes = max(job.n_bytes, 8 * job.offsets[-1])
        size = max(1, int(_POOL_BYTES // n_bytes))
        # Under the one-standard-error rule, the winner may be far from the top.
        self._n_kept = size if self.complexity else max(1, int(_KEPT_BYTES // n_bytes))
        new = range(first, len(self.tried))
        return [new[at : at + size] for at in range(0, len(new), size)]

    def take(self, index: int, fits: Predictions) -> None:
        """Score a candidate from its records, which a race may have cut short."""
        trial = self.tried[index]
        if not self._score(index, fits):
            return
        if fits.main.n_splits < len(self.procedure.planned.plan):
            trial.dropped_after = fits.main.n_splits
        else:
            self._keep(index, fits)

    def _score(self, index: int, fits: Predictions) -> bool:
        """Fill in a trial, and tell whether it succeeded."""
        trial = self.tried[index]
        # A mean over the other splits could win by lacking the hardest ones.
        failed = next((record for record in fits.all_records if record.errors), None)
        if failed is not None:
            trial.error = next(iter(failed.errors.values()))
            trial.error_summary = failed.error_summaries()[0]
            return False
        try:
            results = [self.procedure.result(fits, m) for m in trial.model.metrics]
        except ValueError as error:
            if not check_error_score(self.run_options["error_score"]):
                error.add_note(f"Raised by {trial.model.name}.")
                raise
            trial.error = trial.error_summary = f"ValueError: {error}"
            warn(f"{trial.model.name} has no score: {error}", FitFailedWarning)
            return False
        trial.scores = np.array([result.estimate for result in results])
        trial.split_scores = [result.split_scores for result in results]
        trial.description = results[self.criterion].description
        times = fits.main.fit_times[~np.isnan(fits.main.fit_times)]
        if len(times):
            trial.fit_time = times.mean(), times.std()
        self.correction.add(index, fits, trial.model.metrics, results[self.criterion])
        return True

    def _keep(self, index: int, fits: Predictions) -> None:
        """Keep the predictions of the best candidates."""
        self.kept[index] = fits
        if len(self.kept) > self._n_kept:
            del self.kept[min(self.kept, key=lambda i: (self.signed_score(i), -i))]

    def signed_score(self, index: int) -> float:
        """A candidate's criterion, on the scale where higher is better."""
        trial = self.tried[index]
        if not trial.can_win:
            return np.nan
        return trial.model.metrics[self.criterion].signed_score(
            trial.scores[self.criterion]
        )

    def fits_of(self, index: int) -> Predictions:
        """A candidate's predictions, made again if they were not kept."""
        if index not in self.kept:
            work = [(self.procedure, self.tried[index].model)]
            ((_, self.kept[index]),) = iter_fits(work, **self.run_options)
        return self.kept[index]

    def require_a_success(self) -> None:
        if not any(trial.can_win for trial in self.tried):
            failed = [trial for trial in self.tried if trial.error is not None]
            first = failed[0]
            which = "" if failed == self.tried else " left in the race"
            raise ValueError(
                f"All {format_count(len(failed), 'candidate')}{which} failed. The "
                f"first error, of {first.model.name}:\n\n{first.error}"
            )


def _scoring_as_grid_search(
    procedure: Procedure, metrics: Sequence[Metric]
) -> Procedure:
    """On a given `cv`, rank by the mean over the splits, as `GridSearchCV` does."""
    planned = procedure.planned
    if planned.plan.is_default or planned.pooled is not None:
        return procedure
    planned = replace(planned, pooled=False)
    METHODS[planned.name].check(planned, metrics)
    return replace(procedure, planned=planned)
