"""The variance of a mean over several runs on the same items, and its shares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# A few runs often look more alike than they are, and Satterthwaite's degrees of freedom
# are then too many. So a model with 2 or 3 runs has its term multiplied by this; less
# if the other model has as many. They were chosen on normal scores, as about the least
# that keep a 5% test under 7.5% whatever the runs' share of the variance.
_CAUTION, _CAUTION_IF_EQUAL = {2: 6.0, 3: 1.5}, {2: 1.5}
_CLEAR_LEAD = 0.15


@dataclass(frozen=True)
class RunVariance:
    """A variance in parts. Only more runs reduce `of_runs`, and more items the rest.

    `of_both` is the part of `of_items` that more runs reduce too. `scatter` is the sum
    of the runs' terms in the denominator of Satterthwaite's degrees of freedom.
    """

    of_items: float
    df_of_items: float
    of_runs: float = 0.0
    of_both: float = 0.0
    scatter: float = 0.0
    least_df: float = 1.0

    @property
    def total(self) -> float:
        return self.of_items + self.of_runs

    @property
    def df(self) -> float:
        """Satterthwaite's (1946), and no more than the items have alone."""
        scatter = self.of_items**2 / self.df_of_items + self.scatter
        if not (scatter and self.total):
            return self.df_of_items
        return min(max(self.total**2 / scatter, self.least_df), self.df_of_items)

    @property
    def shares(self) -> dict[str, float] | None:
        """The parts as fractions of the total; None if nothing varies."""
        if not self.total:
            return None
        parts = self.of_items - self.of_both, self.of_runs, self.of_both
        names = "items", "runs", "both"
        return {k: part / self.total for k, part in zip(names, parts, strict=True)}


def run_variance(
    of_items: float,
    df_of_items: float,
    scores: Sequence[np.ndarray],
    residuals: Sequence[float],
) -> RunVariance:
    """Add each model's variance between runs to that of the items.

    Each model has the `scores` of its runs, and the part of their mean's variance
    that its `residuals`, runs by items, explain.
    """
    # Runs that differ only by rounding are those of a model without a seed.
    varies = [np.ptp(own) > 1e-12 * np.abs(own).max() for own in scores]
    counts = [len(own) for own, kept in zip(scores, varies, strict=True) if kept]
    cautions = _CAUTION_IF_EQUAL if counts[1:] == counts[:1] else _CAUTION
    of_runs = scatter = 0.0
    for own, residual, kept in zip(scores, residuals, varies, strict=True):
        between = float(own.var(ddof=1)) / len(own) if kept else 0.0
        if (added := between if len(own) == 2 else between - residual) > 0:
            of_runs += added
            scatter += cautions.get(len(own), 1) * between**2 / (len(own) - 1)
    return RunVariance(
        of_items,
        df_of_items,
        of_runs,
        of_both=min(math.fsum(residuals), of_items),
        scatter=scatter,
        least_df=min(counts, default=2) - 1,
    )


def format_shares(shares: dict[str, float]) -> str:
    """The shares of a variance in a sentence, with what would reduce it most."""
    lead = shares["runs"] - shares["items"]
    advice = f"more {'runs' if lead > 0 else 'items'} would help most"
    return (
        f"{shares['items']:.0%} from the items, {shares['runs']:.0%} from the runs and "
        f"{shares['both']:.0%} from both, so "
        f"{advice if abs(lead) > _CLEAR_LEAD else 'more of either would help'}"
    )
