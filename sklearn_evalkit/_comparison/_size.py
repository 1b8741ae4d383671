"""What a comparison could detect, and how large a test set it would need."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from .._uncertainty import independent_units
from .._utils._result import format_number
from .._utils._validation import check_fraction
from ..stats._run_variance import RunVariance
from ..stats._samples import check_size
from ._outcome import Outcome
from ._scores import Pair

# The multiples of the test set between which a size is sought.
_FACTORS = 2.0 ** np.arange(-30, 41)


@dataclass(frozen=True, kw_only=True)
class Precision:
    """The variance of a difference, and the independent units that it rests on.

    A test whose `tail` is alpha, or half of it, detects a difference of
    (t[1 - tail] + t[power]) standard errors. `refusal` says why the variance does not
    simply fall with the number of units, if it does not.
    """

    variance: RunVariance
    tail: float
    n_units: int
    noun: str
    refusal: str

    @classmethod
    def of(cls, pair: Pair, outcome: Outcome, tail: float) -> "Precision":
        inferred, plan, df = outcome.inference, pair.plan, outcome.test.df
        error, df = inferred.standard_error, df[-1] if isinstance(df, tuple) else df
        if math.isnan(error) and outcome.method.on_one_holdout:
            df = None  # McNemar's are those of a chi-squared, and not of a t
        if math.isnan(error) and (ends := inferred.interval(0.95)) is not None:
            error = (ends.high - ends.low) / (2 * _quantile(0.975, df or math.inf))
        units, refusal = independent_units(plan, pair.metric.data), ""
        if len(plan) > 1:
            refusal = (
                f"With {plan.describe()}, more rows would change the models too, so "
                "the number needed cannot be told. Use detectable_difference, or "
                "learning_curve."
            )
        elif pair.metric.grows_with_rows:
            refusal = (
                f"{pair.metric.name} is a sum, which grows with the rows. Compare the "
                "models by a mean."
            )
        return cls(
            variance=inferred.runs or RunVariance(error**2, df or math.inf),
            tail=tail,
            n_units=int(np.count_nonzero(np.bincount(units.of_row[plan.test_rows]))),
            noun=units.noun,
            refusal=refusal,
        )

    def detectable_difference(self, power: float) -> float:
        self._check(power)
        return self._detectable(self.variance, power)

    def samples_needed(self, difference: float, power: float) -> int:
        size = abs(difference) if isinstance(difference, float | int) else difference
        wanted = check_size("difference", size)
        if self.refusal:
            raise ValueError(self.refusal)
        self._check(power)

        def excess(factor: float) -> float:
            return self._detectable(self._with_more_units(factor), power) - wanted

        # With few runs, more units also lower the degrees of freedom. So the excess
        # need not fall all the way, and the first size that is enough is sought.
        excesses = np.array([excess(factor) for factor in _FACTORS])
        if not (is_enough := excesses <= 1e-12 * wanted).any():
            floor = wanted + excesses.min()
            raise ValueError(self._out_of_reach(wanted, floor))
        first = int(is_enough.argmax())
        factor = _FACTORS[first]
        if first and excesses[first] < 0:
            factor = optimize.brentq(excess, _FACTORS[first - 1], factor)
        return max(math.ceil(self.n_units * factor - 1e-6), 2)

    def _with_more_units(self, factor: float) -> RunVariance:
        own = self.variance
        df = max(own.df_of_items * factor, 1)
        return replace(own, of_items=own.of_items / factor, df_of_items=df)

    def _detectable(self, variance: RunVariance, power: float) -> float:
        # The variance is known no better than now, and a size that took it for exact
        # would fall short of the power (Julious and Owen 2006).
        df = min(variance.df, self.variance.df)
        steps = _quantile(1 - self.tail, df) + _quantile(power, df)
        return steps * math.sqrt(variance.total)

    def _out_of_reach(self, difference: float, floor: float) -> str:
        if not self.variance.of_runs:
            return f"difference={difference:g} is too small for any test set to show."
        return (
            f"More runs are needed: with these, no number of {self.noun}s would detect "
            f"a difference below {format_number(floor)}. To detect "
            f"{format_number(difference)}, make about "
            f"{math.ceil((floor / difference) ** 2):,} times as many runs, and ask "
            "again."
        )

    def _check(self, power: float) -> None:
        if check_fraction("power", power) <= self.tail:
            raise ValueError(
                f"power={power:g} is no more than the test has when the models are "
                "equal. Pass a higher one, such as 0.8."
            )
        if not self.variance.total > 0:
            raise ValueError(
                "This comparison has no standard error above zero, so it does not show "
                "what could be detected. Test on more data."
            )


def _quantile(probability: float, df: float) -> float:
    if math.isinf(df):
        return float(special.ndtri(probability))
    return float(special.stdtrit(df, probability))
