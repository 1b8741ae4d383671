"""A job: one model on one plan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._predictions import RESPONSES
from .._splits import Dataset, Plan
from ._problem import Model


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
    """

    data: Dataset
    model: Model
    plan: Plan
    seed: int
    responses: tuple[str, ...] = ()
    all_rows: bool = False
    resample: Callable[[Split], tuple[Any, Any]] | None = None
    probe: Callable[[Any, Split], Any] | None = None

    @cached_property
    def kept_responses(self) -> tuple[str, ...]:
        wanted = {name for metric in self.model.metrics for name in metric.responses}
        return tuple(name for name in RESPONSES if name in {*wanted, *self.responses})

    @property
    def ranked_responses(self) -> set[str]:
        """Those that a metric may use to put rows in order, as the AUC does."""
        others = (metric for metric in self.model.metrics if not metric.pointwise)
        return {*self.responses, *(name for m in others for name in m.responses)}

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
