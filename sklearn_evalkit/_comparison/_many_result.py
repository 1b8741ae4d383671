"""The result of comparing several models on one data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .._utils._result import (
    ConfidenceInterval,
    MetricResult,
    format_interval,
    format_level,
    format_number,
)
from ..plot import ForestDisplay, LeaderboardDisplay
from ..stats._run_variance import format_shares
from ..stats._two_models._correlated_t import Posterior

_MAX_LISTED = 5
_MAX_MODELS_FOR_ALL_PAIRS = 6
_MAX_PLOTTED = 40


def list_some(items: Sequence[str]) -> str:
    """The first few items in a sentence; by semicolons if they hold commas."""
    shown, n_more = list(items[:_MAX_LISTED]), len(items) - _MAX_LISTED
    shown += [f"{n_more} more"] * (n_more > 0)
    if len(shown) < 2:
        return "".join(shown)
    separator = "; " if any("," in item for item in shown) else ", "
    return f"{separator.join(shown[:-1])} and {shown[-1]}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelComparisonResult(MetricResult):
    """What :class:`ModelComparison` or :func:`compare_search` found.

    Entry ``[i, j]`` of a matrix is about model i less model j. It is NaN for a pair
    that was not tested: one without the control, or with a failed search candidate.
    `to_frame` gives one row for each pair that was.

    Attributes
    ----------
    models : tuple of str
        The names, in the order given.
    mean_scores : ndarray of shape (n_models,)
        Each model's score: its mean over the splits, unless predictions were pooled.
    best : str
        The model with the best mean.
    indistinguishable : tuple of str or None
        The other models that `best` was not shown to beat, best first. That does not
        make them equal to it. None if the control is another model.
    pvalues : ndarray of shape (n_models, n_models)
        The adjusted two-sided p-values.
    unadjusted_pvalues : ndarray of shape (n_models, n_models)
        The p-values before the correction.
    beats : ndarray of bool, of shape (n_models, n_models)
        Whether model i was shown to be better than model j.
    rank_intervals : ndarray of int, of shape (n_models, 2)
        The best and the worst rank that each model may truly hold, where 1 is best:
        from one more than the number that beat it, to the number that it does not beat
        (Mogstad et al. 2024). They hold together at the level ``1 - alpha``, by Holm's
        correction if none was chosen. With a control they rest on its pairs alone.
    differences : ndarray of shape (n_models, n_models)
        The mean differences, in the units of `metric`.
    confidence_intervals : ndarray of shape (n_models, n_models, 2)
        Their intervals. With a correction, they hold together at the level
        ``1 - alpha`` by Bonferroni's rule; a sharper correction can therefore find a
        difference whose interval includes zero.
    posteriors : ndarray of shape (n_models, n_models, 3) or None
        With `rope`, the probabilities that model i is better, that the two are within
        `rope` of each other, and that model j is better. They are not adjusted.
    scores : ndarray of shape (n_models, n_splits)
        The score on each split; NaN where the fit failed.
    metric : str
        The name of the metric.
    greater_is_better : bool or None
        Its direction.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction. Differences are
        then between the models' distances from it.
    method : str
        The test.
    correction : str or None
        The correction for multiple tests.
    control : str or None
        The model that the others were tested against; None for all pairs.
    alpha : float
        The significance level.
    rope : float or None
        Half the width of the region of practical equivalence.
    variance_shares : dict or None
        With several runs, :attr:`PairedTestResult.variance_shares` for the best model
        and its closest rival.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_evalkit import ModelComparison
    >>> models = {"guess": DummyClassifier(), "bayes": GaussianNB()}
    >>> ModelComparison(models, cv=5).fit(*load_iris(return_X_y=True)).result_.beats
    array([[False, False],
           [ True, False]])
    """

    models: tuple[str, ...]
    mean_scores: np.ndarray
    best: str
    indistinguishable: tuple[str, ...] | None
    pvalues: np.ndarray
    unadjusted_pvalues: np.ndarray
    beats: np.ndarray
    rank_intervals: np.ndarray
    differences: np.ndarray
    confidence_intervals: np.ndarray
    posteriors: np.ndarray | None = None
    scores: np.ndarray
    method: str
    correction: str | None
    control: str | None
    alpha: float
    rope: float | None = None
    variance_shares: dict[str, float] | None = None
    _procedure: str

    def plot(self, ax: Any = None) -> ForestDisplay:
        """Draw the differences and their intervals as a forest plot.

        It shows all pairs of up to six models. Otherwise it sets each model, up to the
        best forty, against the control or the best one.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        ForestDisplay
        """
        ranked, reference = self._ranked(), self._reference()
        metric = self._metric_label
        if self.control is None and len(ranked) <= _MAX_MODELS_FOR_ALL_PAIRS:
            pairs = list(combinations(ranked, 2))
            labels = [f"{self.models[i]} vs {self.models[j]}" for i, j in pairs]
            quantity = "First minus second"
        else:
            pairs = [(i, reference) for i in ranked if i != reference][:_MAX_PLOTTED]
            labels = [self.models[i] for i, _ in pairs]
            quantity = f"Difference from {self.models[reference]}"
        cells = tuple(np.transpose(pairs))
        return ForestDisplay(
            labels=labels,
            differences=self.differences[cells],
            confidence_intervals=self.confidence_intervals[cells],
            significant=(self.beats | self.beats.T)[cells],
            difference_label=f"{quantity}\n{metric}, {self._interval_name()}",
        ).plot(ax)

    def plot_leaderboard(self, ax: Any = None) -> LeaderboardDisplay:
        """Draw the models, up to the best forty, with the intervals of their ranks.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; a new figure by default.

        Returns
        -------
        LeaderboardDisplay
        """
        shown = self._ranked()[:_MAX_PLOTTED]
        losses, level = self._losses(), format_level(1 - self.alpha)
        return LeaderboardDisplay(
            labels=[
                f"{self.models[i]} ({format_number(self.mean_scores[i])})"
                for i in shown
            ],
            ranks=[1 + np.sum(losses < losses[i]) for i in shown],
            rank_intervals=self.rank_intervals[shown],
            rank_label=f"Rank by {self._metric_label}\n{level} joint intervals",
        ).plot(ax)

    def _losses(self) -> np.ndarray:
        if self.target is not None:
            return np.abs(self.mean_scores - self.target)
        return -self.mean_scores if self.greater_is_better else self.mean_scores

    def _ranked(self) -> list[int]:
        """The models that have a score, best first."""
        losses = self._losses()
        return np.argsort(losses, kind="stable")[: np.isfinite(losses).sum()].tolist()

    def _reference(self) -> int:
        return self.models.index(self.best if self.control is None else self.control)

    def _interval_name(self) -> str:
        joint = "" if self.correction is None else " joint"
        return f"{format_level(1 - self.alpha)}{joint} CI"

    def _title(self) -> str:
        metric = self._metric_label
        return f"Comparison of {len(self.models)} models by {metric}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [("verdict", self._verdict())]
        if self.variance_shares:
            shares = format_shares(self.variance_shares)
            facts.append(("variance", f"of the gap at the top: {shares}"))
        return [*facts, ("method", self._procedure)]

    def _verdict(self) -> str:
        """The answer in a sentence."""
        best, reference = self.best, self._reference()
        if np.isnan(np.delete(self.pvalues[reference], reference)).all():
            return f"{best} scores best, but no test is possible."
        if self.indistinguishable is None:
            better = [
                self.models[i] for i in self._ranked() if self.beats[i, reference]
            ]
            if not better:
                return f"No model is clearly better than {self.control}."
            verb = "is" if len(better) == 1 else "are"
            return f"{list_some(better)} {verb} better than {self.control}."
        if not self.indistinguishable:
            return f"{best} is better than every other model."
        others = list_some(self.indistinguishable)
        return f"{best} scores best, but is not clearly better than {others}."

    def _table(self) -> list[list[str]]:
        reference = self._reference()
        role = "best" if self.control is None else "control"
        rows = [["model", "score", f"vs {role}", self._interval_name(), "p-value", ""]]
        for i in self._ranked():
            row = [self.models[i], format_number(self.mean_scores[i])]
            if i == reference:
                rows.append([*row, "", "", "", role])
                continue
            interval = ConfidenceInterval(*self.confidence_intervals[i, reference])
            is_tested = not np.isnan(interval.low)
            verdict = "better" if self.beats[i, reference] else ""
            rows.append(
                [
                    *row,
                    format_number(self.differences[i, reference]),
                    format_interval(interval) if is_tested else "none",
                    format_number(self.pvalues[i, reference]) if is_tested else "none",
                    "worse" if self.beats[reference, i] else verdict,
                ]
            )
        if self.posteriors is not None:
            rows[0].insert(-1, f"within ±{format_number(self.rope or 0)}")
            for row, i in zip(rows[1:], self._ranked(), strict=True):
                share = self.posteriors[i, reference, 1]
                row.insert(-1, "" if np.isnan(share) else f"{share:.1%}")
        if self.control is None:
            rows[0].insert(1, "rank")
            for row, i in zip(rows[1:], self._ranked(), strict=True):
                low, high = self.rank_intervals[i]
                row.insert(1, f"{low}" if low == high else f"{low}-{high}")
        return rows

    def _columns(self) -> dict[str, Any]:
        a, b = np.nonzero(np.triu(~np.isnan(self.differences), 1))
        names = np.array(self.models, dtype=object)
        winners = np.where(self.beats[a, b], names[a], names[b])
        winners[~(self.beats | self.beats.T)[a, b]] = None
        by_rope = {}
        if self.posteriors is not None:
            by_rope = dict(zip(Posterior._fields, self.posteriors[a, b].T, strict=True))
        return {
            "model_a": names[a],
            "model_b": names[b],
            "mean_a": self.mean_scores[a],
            "mean_b": self.mean_scores[b],
            "difference": self.differences[a, b],
            "ci_low": self.confidence_intervals[a, b, 0],
            "ci_high": self.confidence_intervals[a, b, 1],
            "unadjusted_pvalue": self.unadjusted_pvalues[a, b],
            "pvalue": self.pvalues[a, b],
            "winner": winners,
            **by_rope,
        }
