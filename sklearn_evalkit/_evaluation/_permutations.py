"""Permuted targets, many at a time, as one job for the engine."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import gammaln
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
)

from .._fit import Job, run
from .._predictions import PredictionRecord
from .._splits import OTHER, Dataset, Plan, offsets_of
from .._utils._arrays import take_rows
from .._utils._estimators import is_pairwise
from ._columns import fits_by_column, records_by_column

# With fewer, no outcome could reach a p-value of 0.05.
_FEWEST_ARRANGEMENTS = 20
_BLIND_SPLITTERS = (KFold, RepeatedKFold, ShuffleSplit, GroupKFold, GroupShuffleSplit)
_MAX_PER_JOB = 200
_MAX_ENTRIES_PER_JOB = 2**21
_MAX_ROWS_PER_JOB = 2**12


class Permutations:
    """Draws permutations of a job's targets, and has the engine refit on them.

    A permutation gives each row a *source*, the row whose target it takes. Unless `cv`
    is known to ignore the targets, the row takes its source's place in the splits too.
    Splits that were stratified then suit each permutation as well as they suit the
    real targets, which the test needs to be exact.
    """

    def __init__(self, job: Job, cv: Any, shortcuts: bool) -> None:
        self.job, self.shortcuts, data, plan = job, shortcuts, job.data, job.plan
        self.values = _number_targets(data)
        self.unit = data.units.of_row
        self.leaders = np.unique(self.unit, return_index=True)[1]
        self.moves_units = _is_constant(self.values, within=self.unit)
        self._require_enough()
        self.leaves_one_out = plan.leaves_one_unit_out(data)
        ignores_targets = type(cv) in _BLIND_SPLITTERS or (
            data.codes is None and (cv is None or isinstance(cv, Integral))
        )
        self.moves_splits = self.moves_units and not (
            ignores_targets or self.leaves_one_out
        )
        self.by_column = shortcuts and not self.moves_splits and fits_by_column(job)

    def describe(self) -> str:
        """What is permuted, in words."""
        if self.job.data.groups is None:
            return "between rows"
        return "between whole groups" if self.moves_units else "within each group"

    @property
    def per_job(self) -> int:
        """How many permutations make a job of a size that shortcuts do well on."""
        n_rows, plan = self.job.data.n_samples, self.job.plan
        if self.by_column:
            count = _MAX_ENTRIES_PER_JOB // max(n_rows, len(plan.test_rows))
        elif self.leaves_one_out:
            count = 1
        else:
            count = _MAX_ENTRIES_PER_JOB // (n_rows * len(plan))
            if self.job.data.codes is None:
                count = min(count, _MAX_ROWS_PER_JOB // n_rows)
        return min(max(count, 1), _MAX_PER_JOB)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Each row's source."""
        if self.moves_units:
            return rng.permutation(self.leaders)[self.unit]
        sources = np.empty(len(self.unit), dtype=np.intp)
        shuffled = np.lexsort((rng.random(len(self.unit)), self.unit))
        sources[np.argsort(self.unit, kind="stable")] = shuffled
        return sources

    def refit(
        self, sources: np.ndarray, n_before: int, n_jobs: int | None
    ) -> list[PredictionRecord]:
        """Records that hold the splits of each line of `sources` in turn."""
        if self.by_column:
            targets = self.job.data.y[sources]
            return list(records_by_column(self.job, targets, n_jobs=n_jobs))
        job = self._job_for(sources, n_before)
        return run([job], n_jobs=n_jobs, shortcuts=self.shortcuts)

    def _job_for(self, sources: np.ndarray, n_before: int) -> Job:
        """One job with the splits of each line of `sources`, one line after another.

        Its data hold each pair of a row and a target once, and its splits choose among
        the pairs. With few classes they stay small, so a shortcut's work is shared.
        """
        job, n_values = self.job, self.values.max() + 1
        keys = np.arange(job.data.n_samples) * n_values + self.values[sources]
        pairs, first, ids = np.unique(keys, return_index=True, return_inverse=True)
        rows, donors = pairs // n_values, sources.ravel()[first]
        plan = job.plan
        if self.moves_splits or len(sources) > 1:
            plan = self._plan(sources, ids.reshape(sources.shape), len(pairs))
        numbers = (n_before + 1) * len(job.plan) + np.arange(len(plan))
        return replace(
            self._on_pairs(rows, donors), plan=replace(plan, numbers=numbers)
        )

    def _plan(self, sources: np.ndarray, ids: np.ndarray, n_pairs: int) -> Plan:
        plan = self.job.plan
        if not self.moves_splits:
            sources = np.broadcast_to(np.arange(plan.n_samples), sources.shape)

        def move(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            moved = members[:, sources].swapaxes(0, 1)
            chosen = np.broadcast_to(ids[:, None], moved.shape)[moved]
            return chosen, offsets_of(moved.sum(axis=2).ravel())

        tested = np.zeros((len(plan), plan.n_samples), dtype=bool)
        tested[plan.split_of_row, plan.test_rows] = True
        test_rows, offsets = move(tested)
        train_rows, train_offsets = move(plan.train_counts(0, len(plan)) > 0)
        repeats = np.arange(len(sources))[:, None] * (plan.repeat.max() + 1)
        return Plan(
            design=OTHER,
            n_samples=n_pairs,
            test_rows=test_rows,
            offsets=offsets,
            trains=tuple(np.split(train_rows, train_offsets[1:-1])),
            repeat=(repeats + plan.repeat).ravel(),
            fold=np.tile(plan.fold, len(sources)),
            numbers=np.arange(len(offsets) - 1),
        )

    def _on_pairs(self, rows: np.ndarray, donors: np.ndarray) -> Job:
        """The job on data with the features of `rows` and the targets of `donors`."""
        data, model = self.job.data, self.job.model

        def take(values: np.ndarray | None, chosen: np.ndarray) -> np.ndarray | None:
            return None if values is None else values[chosen]

        # Weights that balance the classes belong to the targets, others to the rows.
        weights = data.sample_weight
        weighed = rows
        if weights is not None and data.codes is not None:
            weighed = donors if _is_constant(weights, self.values) else rows

        def slice_params(params: dict) -> dict:
            moved = {k: v for k, v in params.items() if k.endswith("sample_weight")}
            return data.slice_params(params, rows) | data.slice_params(moved, weighed)

        pairs = replace(
            data,
            X=data.features(rows, rows if is_pairwise(model.estimator) else None),
            given_y=take_rows(data.given_y, donors),
            y=data.y[donors],
            codes=take(data.codes, donors),
            groups=take(data.groups, rows),
            group_codes=take(data.group_codes, rows),
            sample_weight=take(weights, weighed),
        )
        metrics = [
            replace(metric, data=pairs, params=slice_params(metric.params))
            for metric in model.metrics
        ]
        model = replace(
            model, fit_params=slice_params(model.fit_params), metrics=metrics
        )
        return replace(self.job, data=pairs, model=model)

    def _require_enough(self) -> None:
        if self.moves_units:
            sizes = np.array([len(self.leaders)])
            alike = np.bincount(self.values[self.leaders])
        else:
            sizes = np.bincount(self.unit)
            cells = self.unit * (self.values.max() + 1) + self.values
            alike = np.unique(cells, return_counts=True)[1]
        log_count = gammaln(sizes + 1).sum() - gammaln(alike + 1).sum()
        if (count := round(np.exp(min(log_count, 10)))) < _FEWEST_ARRANGEMENTS:
            noun = self.job.data.units.noun
            raise ValueError(
                f"There are too few {noun}s to permute: the targets of these "
                f"{len(self.leaders)} can be arranged {self.describe()} in only "
                f"{count} ways, so no p-value could reach 0.05. Provide more {noun}s."
            )


def _number_targets(data: Dataset) -> np.ndarray:
    """A number for each row, equal where the targets are."""
    if data.codes is not None:
        return data.codes
    columns = data.y.reshape(data.n_samples, -1).T
    codes = [np.unique(column, return_inverse=True)[1] for column in columns]
    return np.unique(codes, axis=1, return_inverse=True)[1].ravel()


def _is_constant(values: np.ndarray, within: np.ndarray) -> bool:
    _, first, codes = np.unique(within, return_index=True, return_inverse=True)
    return bool(np.array_equal(values, values[first][codes]))
