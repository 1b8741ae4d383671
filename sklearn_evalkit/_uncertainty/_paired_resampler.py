"""Two fitted models' difference on one test set, under resamples and under swaps."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse, stats

from .._predictions import Metric, PredictionBatch
from ..stats._resampler import draw_cells
from ._resampler import RARE_CLASS, score_counts

Side = tuple[Metric, PredictionBatch]

_BLOCK_COUNTS = 2**19
# More units than this are dealt at random into this many, which are as independent.
_MAX_UNITS = 5000
_FEW_KINDS = 1000


class PairedUnits:
    """A test set's independent units, with what the metric cannot tell apart merged.

    A draw is a count for each kind of unit, of which there are `sizes`. `members` turns
    it into a weight for each cell, and each side holds one prediction for each cell.
    """

    def __init__(self, a: Side, b: Side, seed: int) -> None:
        metric, rows = a[0], a[1].rows
        data, self.seed = metric.data, seed
        units = np.unique(data.units.of_row[rows], return_inverse=True)[1]
        weights = np.ones(len(rows)) if metric.weights is None else metric.weights[rows]
        classes = data.targets[rows] if metric.needs_every_class else None
        self.effective_count = _effective_count(units, weights, classes)

        cells, first = _cells(a, b)
        # A formula takes any weight for a cell; a function takes whole copies of rows.
        if metric.formula is None:
            weights = np.ones(len(rows))
        self.sides = [(_for_resamples(m), p.take(first)) for m, p in (a, b)]
        kinds: np.ndarray | None  # an entry of each kind, where units are rows
        are_rows = units.max() + 1 == len(rows)
        if are_rows and np.ptp(weights) == 0 and len(first) <= _MAX_UNITS:
            self.sizes, kinds = np.bincount(cells), first
            self.members: Any = sparse.eye_array(len(first), format="csr")
        else:
            kinds = np.argsort(units) if are_rows else None
            if units.max() >= _MAX_UNITS:
                order = self._rng(0).permutation(units.max() + 1)
                units, kinds = order[units] % _MAX_UNITS, None
            self.sizes = np.ones(units.max() + 1, dtype=np.intp)
            self.members = sparse.csr_array((weights, (units, cells)))

        self.strata = [np.arange(len(self.sizes))]
        if classes is not None and kinds is not None:
            present, counts = np.unique(classes, return_counts=True)
            if counts.min() < RARE_CLASS:  # it would be missing from many resamples
                self.strata = [np.flatnonzero(classes[kinds] == c) for c in present]
        self.totals = None
        if metric.pointwise and metric.target is None:
            values_a, values_b = (m.row_values(p) for m, p in self.sides)
            per_cell = np.column_stack([values_a - values_b, np.ones(len(first))])
            self.totals = self.members @ per_cell

    @property
    def is_quick(self) -> bool:
        """Whether a draw is made and scored in microseconds."""
        metric, n_cells = self.sides[0][0], self.members.shape[1]
        on_cells = metric.formula is not None and metric.reads_labels
        is_light = self.totals is not None or (on_cells and n_cells <= _FEW_KINDS)
        return is_light and len(self.sizes) <= _FEW_KINDS

    def bootstrap(self, n_resamples: int) -> np.ndarray:
        """The difference on each resample of units; NaN where it is undefined."""
        distance = self.sides[0][0].distance
        differences, rng = [], self._rng(1)
        for size in self._blocks(n_resamples):
            counts = np.empty((size, len(self.sizes)))
            for kinds in self.strata:
                counts[:, kinds] = draw_cells(self.sizes[kinds], size, rng)
            if self.totals is None:
                counts = counts @ self.members
                a, b = (score_counts(*side, counts) for side in self.sides)
                differences.append(distance(a) - distance(b))
            else:
                total, weight = (counts @ self.totals).T
                differences.append(total / np.where(weight > 0, weight, np.nan))
        return np.concatenate(differences)

    def swaps(self, n_resamples: int) -> tuple[float, np.ndarray, bool]:
        """The difference as it is, and with the models exchanged in subsets of units.

        The last item is whether these are all the subsets, and not random ones.
        """
        metric, both = self._both_models()
        n_cells = self.members.shape[1]
        differs = np.zeros(n_cells)
        for values in both.responses.values():
            unequal = values[:n_cells] != values[n_cells:]
            differs += unequal.reshape(n_cells, -1).any(axis=1)
        movable = np.where(self.members @ differs > 0, self.sizes, 0)
        every = self.sizes @ self.members

        def difference(swapped: np.ndarray) -> np.ndarray:
            if self.totals is not None:
                weight = self.sizes @ self.totals[:, 1]
                return (self.sizes - 2 * swapped) @ self.totals[:, 0] / weight
            moved = swapped @ self.members
            kept = np.maximum(every - moved, 0)
            a = score_counts(metric, both, np.hstack([kept, moved]))
            b = score_counts(metric, both, np.hstack([moved, kept]))
            return metric.distance(a) - metric.distance(b)

        observed = float(difference(0 * movable[None])[0])
        is_exact = movable.sum() <= np.log2(n_resamples)
        if is_exact:
            owners = np.repeat(np.arange(len(movable)), movable)
            subsets = itertools.product([0, 1], repeat=len(owners))
            lines = (np.bincount(owners, chosen, len(movable)) for chosen in subsets)
            draws = (
                np.array(list(itertools.islice(lines, size)))
                for size in self._blocks(2 ** len(owners))
            )
        else:
            rng = self._rng(2)
            # One coin for each kind is far quicker to draw than a binomial.
            draw: Any = partial(rng.binomial, movable, 0.5)
            if movable.max() == 1:
                draw = partial(rng.integers, 0, 2)
            draws = (draw((size, len(movable))) for size in self._blocks(n_resamples))
        return observed, np.concatenate(list(map(difference, draws))), bool(is_exact)

    def _both_models(self) -> Side:
        """One metric, and a's predictions followed by b's in the form that it reads."""
        metric, predictions = self.sides[0]
        rows = np.tile(predictions.rows, 2)
        if metric.ranks_rows and len(np.unique(metric.data.targets)) == 2:
            # Two models' scores share no scale, but their ranks do.
            parts = [p.responses[m.responses[0]] for m, p in self.sides]
            scores = [part[:, 1] if part.ndim == 2 else part for part in parts]
            ranks = np.concatenate([stats.rankdata(s) / len(rows) for s in scores])
            if parts[0].ndim == 2:
                ranks = np.column_stack([1 - ranks, ranks])
            responses = {metric.responses[0]: ranks}
        elif metric.responses == self.sides[1][0].responses:
            responses = {
                name: np.concatenate([p.responses[name] for _, p in self.sides])
                for name in metric.responses
            }
        else:
            raise ValueError(
                f"{metric.name} reads probabilities of one model and scores of the "
                'other, which cannot be exchanged. Choose method="bootstrap".'
            )
        return metric, PredictionBatch(rows, np.array([0, len(rows)]), responses)

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    def _blocks(self, n_draws: int) -> Iterator[int]:
        width = len(self.sizes) if self.totals is not None else max(self.members.shape)
        step = max(_BLOCK_COUNTS // width, 4)
        return (min(step, n_draws - start) for start in range(0, n_draws, step))


def _cells(a: Side, b: Side) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's cell, and one entry of each cell. Only labels are ever merged."""
    (metric, predictions), classes = a, a[0].data.classes
    reads_labels = metric.responses == b[0].responses == ("predict",)
    reads_rows = metric.requires_estimator or (metric.params and metric.formula is None)
    if classes is None or reads_rows or not reads_labels:
        return (np.arange(len(predictions.rows)),) * 2
    keys = metric.data.targets[predictions.rows].astype(np.int64)
    for _, side in (a, b):
        keys = keys * len(classes) + side.responses["predict"]
    _, first, cells = np.unique(keys, return_index=True, return_inverse=True)
    # In the order of the rows, so that it does not matter which model is a.
    order = np.argsort(first)
    return np.argsort(order)[cells], first[order]


def _for_resamples(metric: Metric) -> Metric:
    """A resample may lack a class, and a formula's weights are in its counts."""
    params = metric.params if metric.formula is None else {}
    return replace(metric, needs_every_class=False, params=params)


def _effective_count(
    units: np.ndarray, weights: np.ndarray, classes: np.ndarray | None
) -> float:
    """Kish's count of equal units; for a metric of classes, Welch's mean of theirs."""
    parts = 0 * units if classes is None else np.unique(classes, return_inverse=True)[1]
    table = sparse.csr_array((weights, (parts, units)))
    totals = table.sum(axis=0)
    overall = totals.sum() ** 2 / (totals**2).sum()
    sums, squares = table.sum(axis=1), table.power(2).sum(axis=1)
    counts = sums[sums > 0] ** 2 / squares[sums > 0]
    return float(min(overall, (1 / counts).sum() ** 2 / (1 / counts**3).sum()))
