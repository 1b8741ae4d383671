"""The outcomes of many pairs of models, in square arrays. Nothing here warns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from .._uncertainty import HeldOutScore
from ..stats._test_result import HypothesisTestResult
from ._methods import Method
from ._outcome import (
    Outcome,
    conservative_pvalue,
    conservative_test,
    default_instead,
    direction,
    posterior,
    run_test,
)
from ._scores import Pair

_BLOCK_ENTRIES = 2**18
# As shares of the scores' size: rounding, and a spread that is clear of it.
_ROUNDING, _CLEAR = 1e-12, 1e-6


class PairTable:
    """Unadjusted p-values: the method's own in `raw`, and two second opinions."""

    def __init__(
        self,
        method: Method,
        models: Sequence[HeldOutScore],
        scored: np.ndarray,
        alpha: float,
        level: float,
        rope: float | None,
    ) -> None:
        self.method, self.models = method, models
        self.alpha, self.level, self.rope = alpha, level, rope
        k = len(models)
        self.raw, self.cautious, self.by_default, self.differences = np.full(
            (4, k, k), np.nan
        )
        self.intervals = np.full((k, k, 2), np.nan)
        self.posteriors = None if rope is None else np.full((k, k, 3), np.nan)
        self.favours = np.zeros((k, k), dtype=int)
        self._store(scored, scored, 1, 0, (0, 0), 0)
        self.notes: dict[str, None] = {}
        self.constant: list[str] = []
        self.shares: dict[tuple[str, str], dict[str, float]] = {}

    def fill(self, first: np.ndarray, second: np.ndarray) -> tuple[Pair, Outcome]:
        """Test these pairs, and return one of them as an example."""
        example = self._test(first[0], second[0])
        left = np.arange(len(first)) > 0
        if self._takes_bulk(example[1]):
            left &= ~self._test_in_bulk(first, second)
        for i, j in zip(first[left].tolist(), second[left].tolist(), strict=True):
            self._test(i, j)
        return example

    def _test(self, i: int, j: int) -> tuple[Pair, Outcome]:
        method, both = self.method, ([i, j], [j, i])
        pair = Pair(self.models[i], self.models[j], method.is_default)
        outcome = run_test(method, pair, "two-sided", self.level)
        pvalue, ends = outcome.test.pvalue, outcome.interval or (np.nan, np.nan)
        self._store(i, j, pvalue, outcome.difference, ends, outcome.favours)
        if pvalue <= self.alpha and not method.is_default:  # a verdict to doubt
            second_opinion = conservative_pvalue(method, pair, "two-sided")
            self.cautious[both] = second_opinion or pvalue
            if (default := default_instead(method, pair, outcome)) is not None:
                self.by_default[both] = default.pvalue()
        if self.rope is not None and self.posteriors is not None:
            bayes = posterior(method, pair, outcome, self.rope)
            chances = bayes._posterior if bayes else (np.nan,) * 3
            self.posteriors[both] = chances, chances[::-1]
        if outcome.has_no_variance:
            self.constant.append(f"{pair.a.name} vs {pair.b.name}")
        if shares := outcome.inference.shares:
            self.shares[pair.a.name, pair.b.name] = shares
        self.notes |= dict.fromkeys(outcome.inference.notes)
        return pair, outcome

    def _store(
        self, i: Any, j: Any, pvalue: Any, difference: Any, ends: Any, favours: Any
    ) -> None:
        for table in (self.raw, self.cautious, self.by_default):
            table[i, j] = table[j, i] = pvalue
        for table, value in [(self.differences, difference), (self.favours, favours)]:
            table[j, i], table[i, j] = 0 - value, value
        for side in (0, 1):
            self.intervals[j, i, side] = 0 - ends[1 - side]
            self.intervals[i, j, side] = ends[side]

    def _takes_bulk(self, example: Outcome) -> bool:
        model = self.models[0]
        return (
            self.method.is_t_on_scores
            and model.plan.design.exchangeable
            and example.interval is not None
            and self.rope is None
            and all(
                m.has_only_split_scores and np.ptp(m.failed * 1) == 0
                for m in self.models
            )
        )

    def _test_in_bulk(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Scale one pair's t-test to the others; return a mask of the pairs done.

        On shared splits, every pair's standard error is the same multiple of the spread
        of its differences. A search of 1,000 candidates has half a million pairs.
        """
        scores = self.models[0].metric.distance(
            np.array([m.plain_scores for m in self.models])
        )
        means, spreads = np.empty((2, len(first)))
        step = max(_BLOCK_ENTRIES // scores.shape[1], 1)
        for start in range(0, len(first), step):
            block = slice(start, start + step)
            gaps = scores[first[block]] - scores[second[block]]
            means[block], spreads[block] = gaps.mean(axis=1), gaps.std(axis=1)
        sizes = np.abs(scores).max(axis=1)
        scale = np.maximum(sizes[first], sizes[second])
        means[np.abs(means) <= _ROUNDING * scale] = 0
        equal = (means == 0) & (spreads <= _ROUNDING * scale)
        self._store(first[equal], second[equal], 1, 0, (0, 0), 0)
        varied = spreads > _CLEAR * scale
        if not varied.any():
            return equal

        i, j, means, spreads = (a[varied] for a in (first, second, means, spreads))
        pair, outcome = self._test(i[0], j[0])

        def scaled(test: HypothesisTestResult) -> tuple[np.ndarray, np.ndarray]:
            errors = spreads / spreads[0] * test.details["standard_error"]
            return errors, 2 * special.stdtr(test.df, -np.abs(means) / errors)

        errors, pvalues = scaled(outcome.test)
        margins = errors * -special.stdtrit(outcome.test.df, (1 - self.level) / 2)
        ends = np.clip([means - margins, means + margins], *outcome.inference.bounds)
        self._store(i, j, pvalues, means, ends, np.sign(means) * direction(pair))
        test = conservative_test(self.method, pair, "two-sided")
        if test is not None and not self.method.is_default:
            cautious = np.where(pvalues <= self.alpha, scaled(test)[1], pvalues)
            self.cautious[i, j] = self.cautious[j, i] = cautious
        return equal | varied
