"""Bootstrap resamples of the units of one test set."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from .._predictions import Metric, PredictionBatch
from ..stats._auc import tie_levels
from ..stats._one_model._test_set_intervals import (
    jackknife_acceleration,
)
from ..stats._resampler import draw_cells

_BLOCK_COUNTS = 2**17
_MAX_EXACT_JACKKNIFE = 500
_N_JACKKNIFE_BLOCKS = 100
RARE_CLASS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """The units of a test set, with those that the metric cannot tell apart merged.

    A resample is a count for each cell, and entry i of `predictions` is in cell
    ``of_entry[i]``. Without groups there is one entry for each cell.
    """

    predictions: PredictionBatch
    sizes: np.ndarray
    strata: list[np.ndarray | slice]
    of_entry: np.ndarray | slice

    @classmethod
    def of(cls, metric: Metric, predictions: PredictionBatch) -> "Cells":
        data, rows, every = metric.data, predictions.rows, slice(None)
        if data.group_codes is not None:
            units, n_units = tie_levels(data.group_codes[rows])
            return cls(predictions, np.ones(n_units, dtype=np.intp), [every], units)
        keys = _cell_keys(metric, predictions)
        _, first, sizes = np.unique(keys, return_index=True, return_counts=True)
        strata: list[np.ndarray | slice] = [every]
        if metric.needs_every_class:
            classes, n_classes = tie_levels(data.targets[rows[first]])
            # Otherwise a rare class would be missing from many resamples.
            if np.bincount(classes, sizes).min() < RARE_CLASS:
                strata = [np.flatnonzero(classes == c) for c in range(n_classes)]
        return cls(predictions.take(first), sizes, strata, every)

    def score(self, metric: Metric, counts: np.ndarray) -> np.ndarray:
        return score_counts(metric, self.predictions, counts, self.of_entry)

    def resamples(
        self, n_resamples: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Blocks of resamples, small enough to stay in the cache."""
        step = max(16, _BLOCK_COUNTS // len(self.predictions.rows))
        for start in range(0, n_resamples, step):
            counts = np.empty((min(step, n_resamples - start), len(self.sizes)))
            for cells in self.strata:
                counts[:, cells] = draw_cells(self.sizes[cells], len(counts), rng)
            yield counts

    def acceleration(self, metric: Metric, rng: np.random.Generator) -> float:
        """BCa's acceleration, leaving out one unit at a time or, of many, a block."""
        n_cells = len(self.sizes)
        if n_cells <= _MAX_EXACT_JACKKNIFE:
            copies = self.sizes
            left_out = (np.arange(n_cells) == cell for cell in range(n_cells))
        else:
            copies = np.ones(_N_JACKKNIFE_BLOCKS, dtype=np.intp)
            units = rng.permutation(np.repeat(np.arange(n_cells), self.sizes))
            blocks = np.array_split(units, _N_JACKKNIFE_BLOCKS)
            left_out = (np.bincount(block, minlength=n_cells) for block in blocks)
        step = max(16, _BLOCK_COUNTS // len(self.predictions.rows))
        scores = np.concatenate(
            [
                self.score(metric, self.sizes - np.array(list(islice(left_out, step))))
                for _ in range(0, len(copies), step)
            ]
        )
        defined = np.isfinite(scores)
        if not defined.any():
            return 0.0
        return jackknife_acceleration(scores[defined], copies[defined])


def score_counts(
    metric: Metric,
    predictions: PredictionBatch,
    counts: np.ndarray,
    of_entry: Any = slice(None),
) -> np.ndarray:
    """The metric under each line of counts; NaN where it is undefined."""
    lines: np.ndarray | slice = slice(None)
    if metric.formula is None:
        # Each line costs a call of the scorer, and on few cells many are equal.
        counts, inverse = np.unique(counts, axis=0, return_inverse=True)
        lines = inverse.ravel()
    counts = counts[:, of_entry]
    scores = metric.score_reweighted(predictions, counts)
    if metric.is_predictive_value:
        # With no row predicted to be of the class it is undefined, and not zero.
        scores[counts @ metric.trials(predictions) == 0] = np.nan
    return scores[lines]


def _cell_keys(metric: Metric, predictions: PredictionBatch) -> np.ndarray:
    """A number for each entry, which those that are alike to the metric share."""
    classes, distinct = metric.data.classes, np.arange(len(predictions.rows))
    if classes is None or metric.params or metric.requires_estimator:
        return distinct
    if metric.responses == ("predict",):
        true, predicted = metric._arrays(predictions)
        return true * len(classes) + predicted
    if not metric.is_auc:
        return distinct
    # The AUC is blind to the order within a run of one class.
    positive, scores = metric.ranked(predictions)
    levels, n_levels = tie_levels(scores)
    share = np.bincount(levels, positive) / np.bincount(levels)
    starts_run = (np.diff(share, prepend=-1) != 0) | ((share > 0) & (share < 1))
    return positive * n_levels + starts_run.cumsum()[levels]
