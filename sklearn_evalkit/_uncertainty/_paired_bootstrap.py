"""The paired bootstrap and the swap test, for two fitted models on one test set."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from .._utils._result import ConfidenceInterval
from ..stats._test_result import HypothesisTestResult, location_test
from ._paired_resampler import PairedUnits, Side

_QUICK_RESAMPLES, _SLOW_RESAMPLES = 9999, 1999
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
    def units(self) -> PairedUnits:
        return PairedUnits(self.a, self.b, self.seed)

    @property
    def n_resamples(self) -> int:
        return _QUICK_RESAMPLES if self.units.is_quick else _SLOW_RESAMPLES

    @property
    def df(self) -> float:
        return round(self.units.effective_count - 1, 6)

    @property
    def standard_error(self) -> float:
        spread = float(self._differences.std())
        return spread * self._stretch if spread > _ROUNDING * self.scale else 0.0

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
        share = special.ndtr(self._stretch * quantile)
        rank = min(max(math.floor(share * (len(values) + 1)), 1), len(values))
        low, high = test.confidence_interval
        ends = min(low, float(values[rank - 1])), max(high, float(values[-rank]))

        beyond = {"greater": np.sum(values <= 0), "less": np.sum(values >= 0)}
        count = beyond.get(alternative, min(beyond.values()))
        # Where no resample reaches zero, only the t can say how far off it is.
        z = special.ndtri((1 + count) / (1 + len(values))) if count else -math.inf
        pvalue = n_tails * float(special.stdtr(self.df, z / self._stretch))
        n_lost = self.n_resamples - len(values)
        return replace(
            test,
            confidence_interval=ConfidenceInterval(*ends),
            pvalue=min(max(pvalue, test.pvalue, _SMALLEST_PVALUE), 1.0),
            notes=(f"{self._lost(n_lost)}, which are left out.",) if n_lost else (),
        )

    def swap_test(
        self, alternative: str, confidence_level: float
    ) -> HypothesisTestResult:
        """The p-value from swaps, beside the bootstrap's interval."""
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

    @property
    def _stretch(self) -> float:
        return math.sqrt((self.df + 1) / self.df)

    @cached_property
    def _swaps(self) -> tuple[float, np.ndarray, bool]:
        return self.units.swaps(self.n_resamples)

    @cached_property
    def _differences(self) -> np.ndarray:
        """Those of the resamples, in order."""
        metric, noun = self.a[0], self.a[0].data.units.noun
        if self.df < 1 - 1e-6:
            raise ValueError(
                f"{metric.name} rests on the equivalent of {self.df + 1:.1f} {noun}s, "
                f"and resampling needs at least 2. Use a test set with more {noun}s, "
                "of every class."
            )
        values = self.units.bootstrap(self.n_resamples)
        values = np.sort(values[np.isfinite(values)])
        if len(values) < self.n_resamples / 2:
            lost = self._lost(self.n_resamples - len(values))
            raise ValueError(f"{lost}. The test set needs more {noun}s.")
        return np.where(np.abs(values) > _ROUNDING * self.scale, values, 0.0)

    def _lost(self, count: int) -> str:
        return (
            f"{self.a[0].name} is undefined on {count:,} of the "
            f"{self.n_resamples:,} resamples"
        )
