"""A job: one model on one plan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._predictions import RESPONSES
from .._splits import Dataset, Plan
from ._problem import Model
from ._training_sample import MAX_FITS, can_be_sampled, sample_mask, sampled_rows


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """What a hook is told. `number` is the split's position in its plan."""

    data: Dataset
    number: int
    train: np.ndarray
    test: np.ndarray
    job_seed: int

    def rng(self, stream: int = 1) -> np.random.Generator:
        """A generator that depends on the job's seed, the split and `stream` alone."""
        key = (self.number, stream)
        return np.random.default_rng(
            np.random.SeedSequence(self.job_seed, spawn_key=key)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Job:
    """Fit `model` on each split of `plan`, and keep what its metrics need.

    `responses` are kept besides. With `all_rows`, each fit predicts every row, so that
    it can be scored on its training rows and on all rows too. The hooks run in the
    worker and must pickle: ``resample(split)`` returns the (X, y) to fit on in place
    of the training rows, and what ``probe(fitted, split)`` returns is recorded.

    With `training_sample`, the first fits also predict some of their training rows.
    Ask for that wherever the record is to get the default interval or test.
    """

    data: Dataset
    model: Model
    plan: Plan
    seed: int
    responses: tuple[str, ...] = ()
    all_rows: bool = False
    resample: Callable[[Split], tuple[Any, Any]] | None = None
    probe: Callable[[Any, Split], Any] | None = None
    training_sample: bool = False

    @cached_property
    def kept_responses(self) -> tuple[str, ...]:
        wanted = {name for metric in self.model.metrics for name in metric.responses}
        return tuple(name for name in RESPONSES if name in {*wanted, *self.responses})

    @property
    def ranked_responses(self) -> set[str]:
        """The responses by which a metric may rank the rows, as the AUC does."""
        others = (metric for metric in self.model.metrics if not metric.pointwise)
        return {*self.responses, *(name for m in others for name in m.responses)}

    @cached_property
    def sample_mask(self) -> np.ndarray | None:
        """The rows of the training sample, if one is asked for and is of use."""
        is_wanted = self.training_sample and self.kept_responses
        if not is_wanted or self.all_rows or self.resample is not None:
            return None
        return sample_mask(self.data.n_samples) if can_be_sampled(self.plan) else None

    @cached_property
    def sampled_rows(self) -> list[np.ndarray]:
        """The training rows that each split predicts; [] if there is no sample."""
        mask, plan, none = self.sample_mask, self.plan, np.empty(0, dtype=np.intp)
        if mask is None:
            return []
        return [
            sampled_rows(mask, number, plan.train(i)) if number < MAX_FITS else none
            for i, number in enumerate(plan.numbers)
        ]

    @property
    def has_hooks(self) -> bool:
        return self.resample is not None or self.probe is not None

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each split's predictions start in the flat arrays."""
        return self.plan.entry_offsets(self.all_rows)

    @property
    def n_bytes(self) -> float:
        """The size of the stored responses."""
        columns = sum(map(self.data.kind.n_columns, self.kept_responses))
        return 8.0 * columns * self.offsets[-1]
