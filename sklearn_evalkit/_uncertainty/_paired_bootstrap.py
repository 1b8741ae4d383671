"""The paired bootstrap and the permutation test, for two models on one test set."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special, stats

from .._notes.intervals import undefined_on_resamples
from .._predictions import Metric, PredictionBatch, PredictionRecord
from .._utils._result import ConfidenceInterval
from ..stats._test_result import HypothesisTestResult, location_test
from ._resampler import Resamples
from ._reweighting import score_counts
from ._units import Rows, independent_units

Side = tuple[Metric, PredictionRecord]

_QUICK_RESAMPLES, _SLOW_RESAMPLES = 9999, 1999
_FEW_COLUMNS = 1000
_ROUNDING = 1e-12
_SMALLEST_PVALUE = 1e-15


@dataclass(frozen=True, eq=False, repr=False)
class PairedResamples:
    """Draws are made once, so that every level and margin reads the same ones.

    `difference` is a's score less b's, and `scale` the size of those scores.
    """

    a: Side
    b: Side
    difference: float
    scale: float
    seed: int

    @cached_property
    def df(self) -> float:
        return round(self._units.effective_size(self.a[0]) - 1, 6)

    @property
    def standard_error(self) -> float:
        spread = float(self._differences.std())
        return spread * self._expansion if spread > _ROUNDING * self.scale else 0.0

    def bootstrap_test(
        self, alternative: str, confidence_level: float
    ) -> HypothesisTestResult:
        """The more cautious of Hesterberg's (2015) expanded percentiles and a t.

        Plain percentiles reject up to three times too often on few units.
        """
        test = location_test(
            "paired bootstrap",
            self.difference,
            self.standard_error,
            df=self.df,
            alternative=alternative,
            confidence_level=confidence_level,
        )
        if not self.standard_error:
            return test
        assert test.confidence_interval is not None
        values, n_tails = self._differences, 1 + (alternative == "two-sided")
        quantile = special.stdtrit(self.df, (1 - confidence_level) / n_tails)
        share = special.ndtr(self._expansion * quantile)
        rank = min(max(math.floor(share * (len(values) + 1)), 1), len(values))
        low, high = test.confidence_interval
        ends = min(low, float(values[rank - 1])), max(high, float(values[-rank]))

        beyond = {"greater": np.sum(values <= 0), "less": np.sum(values >= 0)}
        count = beyond.get(alternative, min(beyond.values()))
        # Where no resample reaches zero, only the t can say how far off it is.
        z = special.ndtri((1 + count) / (1 + len(values))) if count else -math.inf
        pvalue = n_tails * float(special.stdtr(self.df, z / self._expansion))
        n_resamples = self._resamples.n_resamples
        lost = self.a[0].name, n_resamples - len(values), n_resamples
        return replace(
            test,
            confidence_interval=ConfidenceInterval(*ends),
            pvalue=min(max(pvalue, test.pvalue, _SMALLEST_PVALUE), 1.0),
            notes=(undefined_on_resamples(*lost),) if lost[1] else (),
        )

    def swap_test(
        self, alternative: str, confidence_level: float
    ) -> HypothesisTestResult:
        """The permutation test's p-value, beside the bootstrap's interval."""
        test = self.bootstrap_test(alternative, confidence_level)
        observed, swapped, is_exact = self._swaps
        towards = {"greater": np.positive, "less": np.negative}.get(alternative, np.abs)
        # An undefined value counts as extreme, which can only raise the p-value.
        count = np.sum(~(towards(swapped) < towards(observed) - _ROUNDING * self.scale))
        own = int(not is_exact)  # Phipson and Smyth (2010)
        return replace(
            test,
            method="permutation",
            statistic=self.difference,
            pvalue=float((own + count) / (own + len(swapped))),
            df=None,
            notes=test.notes if self.standard_error else (),
        )

    @cached_property
    def _units(self) -> Rows:
        return independent_units(self.a[1].plan, self.a[0].data)

    @property
    def _expansion(self) -> float:
        """The factor by which a bootstrap's spread falls short on few units."""
        return math.sqrt((self.df + 1) / self.df)

    @property
    def _sides(self) -> list[Side]:
        """A resample may lack a class, and is scored all the same."""
        return [(replace(m, needs_every_class=False), r) for m, r in (self.a, self.b)]

    @cached_property
    def _resamples(self) -> Resamples:
        metric, alike = self.a[0], [(m, r.predictions()) for m, r in (self.a, self.b)]
        # The permutation test mixes the two models' ranks, which merging would lose.
        resamples = self._units.resamples(
            [metric], _SLOW_RESAMPLES, self.seed, alike if metric.reads_labels else ()
        )
        is_light = metric.pointwise or (metric.formula and metric.reads_labels)
        if is_light and len(resamples.sizes) <= _FEW_COLUMNS:
            return replace(resamples, n_resamples=_QUICK_RESAMPLES)
        return resamples

    @cached_property
    def _differences(self) -> np.ndarray:
        """The difference on each resample where it is defined, in ascending order."""
        metric, noun = self.a[0], self._units.noun
        if self.df < 1 - 1e-6:
            raise ValueError(
                f"{metric.name} has an effective sample size of {self.df + 1:.1f} "
                f"{noun}s, and resampling needs at least 2. Use a test set with more "
                f"{noun}s, of every class."
            )
        a, b = (metric.distance(self._resamples.scores(*side)) for side in self._sides)
        values = np.sort((a - b)[np.isfinite(a - b)])
        if len(values) < len(a) / 2:
            raise ValueError(
                f"{metric.name} is undefined on {len(a) - len(values):,} of the "
                f"{len(a):,} resamples. The test set needs more {noun}s."
            )
        return np.where(np.abs(values) > _ROUNDING * self.scale, values, 0.0)

    @cached_property
    def _swaps(self) -> tuple[float, np.ndarray, bool]:
        """The difference as it is, and with the models exchanged in subsets of units.

        The last item is whether these are all the subsets, and not random ones.
        """
        resamples, sizes = self._resamples, self._resamples.sizes
        (metric, first), (other, second) = self._sides
        a, columns = resamples.entries(first.predictions())
        both = _stack(metric, a, other, resamples.entries(second.predictions())[0])
        differs = np.zeros(len(columns))
        for values in both.responses.values():
            unequal = values[: len(columns)] != values[len(columns) :]
            differs += unequal.reshape(len(columns), -1).any(axis=1)
        movable = np.where(np.bincount(columns, differs) > 0, sizes, 0)
        columns = np.concatenate([columns, columns + len(sizes)])

        def difference(swapped: np.ndarray) -> np.ndarray:
            kept = sizes - swapped
            of_a = score_counts(metric, both, np.hstack([kept, swapped]), columns)
            of_b = score_counts(metric, both, np.hstack([swapped, kept]), columns)
            return metric.distance(of_a) - metric.distance(of_b)

        is_exact = bool(movable.sum() <= np.log2(resamples.n_resamples))
        draws = _subsets(resamples, movable, is_exact)
        observed = float(difference(0 * movable[None])[0])
        return observed, np.concatenate(list(map(difference, draws))), is_exact


def _subsets(
    resamples: Resamples, movable: np.ndarray, is_exact: bool
) -> Iterator[np.ndarray]:
    """Blocks of lines, which count the units of each column that are exchanged."""
    if is_exact:
        owners = np.repeat(np.arange(len(movable)), movable)
        subsets = itertools.product([0, 1], repeat=len(owners))
        lines = (np.bincount(owners, chosen, len(movable)) for chosen in subsets)
        for size in resamples.block_sizes(2 ** len(owners)):
            yield np.array(list(itertools.islice(lines, size)))
        return
    rng = np.random.default_rng([resamples.seed, 3])
    for size in resamples.block_sizes(resamples.n_resamples):
        shape = size, len(movable)
        if movable.max() == 1:  # a coin is far quicker to draw than a binomial
            yield rng.integers(0, 2, shape)
        else:
            yield rng.binomial(movable, 0.5, shape)


def _stack(
    metric: Metric, a: PredictionBatch, other: Metric, b: PredictionBatch
) -> PredictionBatch:
    """a's predictions followed by b's, in the form that a's `metric` reads."""
    rows = np.tile(a.rows, 2)
    if metric.ranks_rows and len(np.unique(metric.data.targets)) == 2:
        # Two models' scores share no scale, but their ranks do.
        parts = [a.responses[metric.responses[0]], b.responses[other.responses[0]]]
        scores = [part[:, 1] if part.ndim == 2 else part for part in parts]
        ranks = np.concatenate([stats.rankdata(s) / len(rows) for s in scores])
        if parts[0].ndim == 2:
            ranks = np.column_stack([1 - ranks, ranks])
        responses = {metric.responses[0]: ranks}
    elif metric.responses == other.responses:
        responses = {
            name: np.concatenate([a.responses[name], b.responses[name]])
            for name in metric.responses
        }
    else:
        raise ValueError(
            f"{metric.name} reads probabilities of one model and scores of the "
            'other, which cannot be exchanged. Choose method="bootstrap".'
        )
    return PredictionBatch(rows, np.array([0, len(rows)]), responses)
