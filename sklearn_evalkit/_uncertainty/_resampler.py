"""Bootstrap resamples of the independent units that were tested.

One set of rules serves a test set, a pair of models and the correction of a search:

- All the predictions for one unit are drawn together.
- Rows are drawn within their classes only if a metric needs a class that is rare.
- Many units are dealt at random into fewer, which are as independent.
- A resample on which a metric is undefined gives NaN, and is left out.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._predictions import Metric, PredictionBatch, PredictionRecord
from ..stats._auc import tie_levels
from ..stats._resampler import draw_cells
from ._averaging import Average
from ._contributions import Contributions
from ._reweighting import score_counts

Scored = tuple[Metric, PredictionBatch]
Scorer = Callable[[np.ndarray], np.ndarray]

_RARE_CLASS = 10
_MAX_COLUMNS = 5000
_BLOCK_COUNTS = 2**21


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Resamples:
    """Each resample is a line of counts, with a column for each unit.

    A column stands for `sizes` units that are alike. It is then scored on one of their
    rows, which `kept` marks. Each of `strata` lists columns that are drawn together.
    """

    column_of_row: np.ndarray
    sizes: np.ndarray
    strata: list[np.ndarray]
    n_resamples: int
    seed: int
    kept: np.ndarray | None = None

    @classmethod
    def of_units(
        cls,
        unit_of_row: np.ndarray,
        rows: np.ndarray,
        metrics: Sequence[Metric],
        n_resamples: int,
        seed: int,
        alike: Sequence[Scored] = (),
    ) -> "Resamples":
        """Resample the units of the distinct `rows`.

        Rows that none of the predictions in `alike` can tell apart share a column.
        """
        columns, n_units = tie_levels(unit_of_row[rows])
        are_rows = n_units == len(rows)
        classes = np.zeros(len(rows), dtype=np.intp)
        if are_rows and any(metric.needs_every_class for metric in metrics):
            codes = tie_levels(metrics[0].data.targets[rows])[0]
            if np.bincount(codes).min() < _RARE_CLASS:
                classes = codes
        cells = _cells(alike, rows) if are_rows and alike else None
        is_merged = cells is not None and cells.max() < min(_MAX_COLUMNS, n_units - 1)
        if cells is not None and is_merged:
            columns = cells
        elif n_units > _MAX_COLUMNS:
            dealt = _stream(seed, 1).permutation(n_units)[columns] % _MAX_COLUMNS
            columns = tie_levels(classes * _MAX_COLUMNS + dealt)[0]
        _, first, sizes = np.unique(columns, return_index=True, return_counts=True)
        column_of_row = np.zeros(len(unit_of_row), dtype=np.intp)
        column_of_row[rows] = columns
        order = np.argsort(classes[first], kind="stable")
        return cls(
            column_of_row=column_of_row,
            sizes=sizes if is_merged else np.ones_like(sizes),
            strata=np.split(order, np.bincount(classes[first]).cumsum()[:-1]),
            n_resamples=n_resamples,
            seed=seed,
            kept=np.isin(np.arange(len(unit_of_row)), rows[first])
            if is_merged
            else None,
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each resample draws each column, as (n_resamples, n_columns)."""
        return np.concatenate(list(self._draw()))

    def scorer(
        self, metric: Metric, record: PredictionRecord, *, pooled: bool = False
    ) -> Scorer:
        """The function from lines of counts to the record's score under each.

        An AUC compares rows within each test set or, if `pooled`, within each repeat.
        """
        predictions = record.predictions()
        if pooled:
            offsets = record.plan.offsets[:: record.plan.n_folds]
            predictions = replace(predictions, offsets=offsets)
        predictions, columns = self.entries(predictions)
        return partial(score_counts, metric, predictions, columns=columns)

    def scores(self, metric: Metric, record: PredictionRecord) -> np.ndarray:
        """The record's score on each resample, without holding all their counts."""
        score = self.scorer(metric, record)
        return np.concatenate([score(counts) for counts in self._draw()])

    def entries(
        self, predictions: PredictionBatch
    ) -> tuple[PredictionBatch, np.ndarray]:
        """The predictions that stand for the columns, and the column of each."""
        if self.kept is not None:
            predictions = predictions.take(self.kept[predictions.rows])
        return predictions, self.column_of_row[predictions.rows]

    def block_sizes(self, n_lines: int) -> Iterator[int]:
        """How many lines of counts to make at a time."""
        step = max(_BLOCK_COUNTS // len(self.sizes), 1)
        return (min(step, n_lines - start) for start in range(0, n_lines, step))

    def _draw(self) -> Iterator[np.ndarray]:
        rng = _stream(self.seed, 2)
        for size in self.block_sizes(self.n_resamples):
            counts = np.empty((size, len(self.sizes)))
            for columns in self.strata:
                counts[:, columns] = draw_cells(self.sizes[columns], size, rng)
            yield counts


class ResamplesOverTime(Resamples):
    """The columns are blocks of time, scored by their part in each split's score.

    Scoring the rows drawn all together would take a trend across splits for skill.
    """

    def scorer(
        self, metric: Metric, record: PredictionRecord, *, pooled: bool = False
    ) -> Scorer:
        parts = Contributions.of(Average.of(record, metric))
        totals, weights = (
            np.bincount(self.column_of_row[parts.rows], values, len(self.sizes))
            for values in (parts.deviations, parts.weights)
        )

        def score(counts: np.ndarray) -> np.ndarray:
            with np.errstate(invalid="ignore"):  # a resample may leave nothing out
                return parts.estimate + counts @ totals / (counts @ weights)

        return score


def _stream(seed: int, number: int) -> np.random.Generator:
    """Another stream than the plan's, whose resamples the same seed would repeat."""
    return np.random.default_rng([seed, number])


def _cells(alike: Sequence[Scored], rows: np.ndarray) -> np.ndarray | None:
    """A number for each row, shared by those that are alike to every metric."""
    keys = np.zeros(len(rows), dtype=np.intp)
    for metric, predictions in alike:
        if (own := _cell_keys(metric, predictions)) is None:
            return None
        own, n_keys = tie_levels(own[np.argsort(predictions.rows)])
        keys = keys * n_keys + own
    _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
    # In the order of the rows, so that it does not matter which model comes first.
    return np.argsort(np.argsort(first))[cells]


def _cell_keys(metric: Metric, predictions: PredictionBatch) -> np.ndarray | None:
    classes = metric.data.classes
    if classes is None or metric.params or metric.requires_estimator:
        return None
    if metric.reads_labels:
        truth = metric.data.targets[predictions.rows].astype(np.int64)
        return truth * len(classes) + predictions.responses["predict"]
    if not metric.is_auc:
        return None
    # The AUC is blind to the order within a run of one class.
    positive, scores = metric.ranked(predictions)
    levels, n_levels = tie_levels(scores)
    share = np.bincount(levels, positive) / np.bincount(levels)
    starts_run = (np.diff(share, prepend=-1) != 0) | ((share > 0) & (share < 1))
    return positive * (n_levels + 1) + starts_run.cumsum()[levels]
