"""Permuted targets, many at a time, as one job for the engine."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
)

from .._fit import Job, run
from .._predictions import PredictionRecord
from .._splits import OTHER, Plan, offsets_of
from .._utils._arrays import take_rows
from .._utils._estimators import is_pairwise
from ._columns import fits_by_column, records_by_column
from ._shuffling import Shuffler, number_rows

_BLIND_SPLITTERS = (KFold, RepeatedKFold, ShuffleSplit, GroupKFold, GroupShuffleSplit)
_MAX_PER_JOB = 200
_MAX_ENTRIES_PER_JOB = 2**21
_MAX_ROWS_PER_JOB = 2**12


class Permutations:
    """Has the engine refit a job on permutations of its targets.

    A permutation gives each row a *source*, the row whose target it takes. Unless `cv`
    is known to ignore the targets, the row takes its source's place in the splits too.
    Splits that were stratified then suit each permutation as well as they suit the
    real targets, which the test needs to be exact.
    """

    def __init__(self, job: Job, cv: Any, options: dict[str, Any]) -> None:
        self.job, self.options, data, plan = job, options, job.data, job.plan
        self.shuffler = shuffler = Shuffler(data)
        # One number for all that a row takes from its source.
        self.values = shuffler.targets
        if shuffler.moves_weights:
            self.values = number_rows(np.c_[self.values, data.sample_weight])
        self.leaves_one_out = plan.leaves_one_unit_out(data)
        ignores_targets = type(cv) in _BLIND_SPLITTERS or (
            data.codes is None and (cv is None or isinstance(cv, Integral | str))
        )
        self.moves_splits = not (
            shuffler.within_groups or ignores_targets or self.leaves_one_out
        )
        self.by_column = (
            options["shortcuts"]
            and not (self.moves_splits or shuffler.moves_weights)
            and fits_by_column(job)
        )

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
            if (
                self.job.data.codes is None
                or self.values.max() > self.job.data.codes.max()
            ):
                count = min(count, _MAX_ROWS_PER_JOB // n_rows)
        return min(max(count, 1), _MAX_PER_JOB)

    def records(self, count: int, step: int) -> Iterator[PredictionRecord]:
        """The record of each of `count` permutations, fitted `step` at a time."""
        job, n_splits = self.job, len(self.job.plan)
        # Another stream than the plan's, whose shuffle the same seed would repeat.
        rng = np.random.default_rng([job.seed, 3])
        for start in range(0, count, step):
            n_drawn = min(step, count - start)
            sources = np.array([self.shuffler.draw(rng) for _ in range(n_drawn)])
            if self.by_column:
                yield from records_by_column(job, job.data.y[sources], **self.options)
                continue
            (together,) = run([self._job_for(sources, start)], **self.options)
            # With the real splits' design, a permutation is averaged just as they are.
            repeats = np.tile(job.plan.repeat, n_drawn)
            plan = replace(together.plan, design=job.plan.design, repeat=repeats)
            together = together.replace(plan=plan)
            for first in range(0, together.n_splits, n_splits):
                yield together.select_splits(slice(first, first + n_splits))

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

        weighed = donors if self.shuffler.moves_weights else rows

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
            sample_weight=take(data.sample_weight, weighed),
        )
        metrics = [
            replace(metric, data=pairs, params=slice_params(metric.params))
            for metric in model.metrics
        ]
        model = replace(
            model, fit_params=slice_params(model.fit_params), metrics=metrics
        )
        return replace(self.job, data=pairs, model=model)
