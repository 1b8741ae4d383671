"""The independent unit of an evaluation: a row, a group, or a block of time.

The unit decides how the tested rows are resampled, which rule gives the variance, and
whether there is enough to go on. Other code asks it, and not the design's flags.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from .._notes import Note
from .._notes.intervals import single_unit, too_few_groups
from .._predictions import Metric
from .._splits import Dataset, Plan
from .._utils._arrays import distinct
from ._adaptive_t import effective_count, resampled
from ._blocks import blocks
from ._contributions import Contributions
from ._estimate import Estimate
from ._resampler import Resamples, ResamplesOverTime, Scored

_FEWEST_GROUPS = 3
_N_RESAMPLED_BLOCKS = 5


def independent_units(plan: Plan, data: Dataset) -> "Rows":
    """What is independent when these splits test this data."""
    if plan.design.ordered:
        return Times(plan, data)
    return (Groups if data.units.count < data.n_samples else Rows)(plan, data)


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """Rows that are independent of each other."""

    plan: Plan
    data: Dataset

    noun: ClassVar[str] = "row"

    @property
    def of_row(self) -> np.ndarray:
        """The number of each row's unit."""
        return self.data.units.of_row

    @cached_property
    def tested_rows(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.plan.test_rows))

    def too_few(self, weights: np.ndarray) -> Note | None:
        """Why units with these weights allow no interval, if they do not."""
        return single_unit(self.noun) if np.count_nonzero(weights) < 2 else None

    def estimate(self, parts: Contributions) -> Estimate:
        """A score or a difference with its standard error, by this unit's rule."""
        weights = np.bincount(self.of_row[parts.rows], parts.weights)
        if (note := self.too_few(weights)) is not None:
            return Estimate(estimate=parts.estimate, notes=(note,))
        return self._apply_rule(parts)

    def resamples(
        self,
        metrics: Sequence[Metric],
        n_resamples: int,
        seed: int,
        alike: Sequence[Scored] = (),
    ) -> Resamples:
        """Bootstrap resamples of the tested units, for scoring by these metrics.

        Given the only predictions to be scored, rows that are `alike` are merged.
        """
        # An estimate from bootstrap splits may also use the score on every row.
        every_row = np.arange(self.data.n_samples)
        rows = every_row if self.plan.design.resamples else self.tested_rows
        return Resamples.of_units(self.of_row, rows, metrics, n_resamples, seed, alike)

    def effective_size(self, metric: Metric) -> float:
        """The number of equally weighted units that would be as informative.

        A metric that needs every class is hardly better known than its rarest class,
        so the classes' own numbers are combined as Welch's degrees of freedom are.
        """
        rows = self.tested_rows
        weights = np.ones(len(rows)) if metric.weights is None else metric.weights[rows]
        classes = np.zeros(len(rows), dtype=np.intp)
        if metric.needs_every_class:
            classes = self.data.targets[rows]
        table = sparse.csr_array((weights, (classes, self.of_row[rows])))
        sums, squares = table.sum(axis=1), table.power(2).sum(axis=1)
        sizes = sums[sums > 0] ** 2 / squares[sums > 0]
        of_classes = (1 / sizes).sum() ** 2 / (1 / sizes**3).sum()
        return float(min(effective_count(table.sum(axis=0)), of_classes))

    def _apply_rule(self, parts: Contributions) -> Estimate:
        return resampled(parts)


class Groups(Rows):
    """Groups of rows, such as patients, that are independent of each other."""

    noun = "group"

    def too_few(self, weights: np.ndarray) -> Note | None:
        # Rounded, or three groups would have to be exactly equal to count as three.
        if round(effective := effective_count(weights), 1) >= _FEWEST_GROUPS:
            return None
        return too_few_groups(int(np.count_nonzero(weights)), effective, _FEWEST_GROUPS)


class Times(Rows):
    """Times that depend on their neighbours, of which long blocks are independent."""

    noun = "time"

    @property
    def of_row(self) -> np.ndarray:
        assert self.plan.times is not None
        return self.plan.times

    def resamples(
        self,
        metrics: Sequence[Metric],
        n_resamples: int,
        seed: int,
        alike: Sequence[Scored] = (),
    ) -> Resamples:
        tested = distinct(self.of_row[self.tested_rows])
        n_blocks = min(_N_RESAMPLED_BLOCKS, len(tested))
        starts = tested[np.arange(n_blocks) * len(tested) // n_blocks]
        block_of_row = np.searchsorted(starts, self.of_row, side="right")
        return ResamplesOverTime.of_units(
            block_of_row, self.tested_rows, (), n_resamples, seed
        )

    def _apply_rule(self, parts: Contributions) -> Estimate:
        return blocks(parts)
