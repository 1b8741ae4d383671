"""The outcome of running many models on many data sets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._notes import merge_notes
from .._tables import PaperTable, ScoreTable
from .._utils._result import MetricResult, format_count
from ..plot._critical_difference import CriticalDifferenceDisplay
from ._ranking_result import RankingResult


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BenchmarkResult(MetricResult):
    """The outcome of :class:`Benchmark`. Arrays follow the order of `table`.

    Attributes
    ----------
    metric : str
        The name of the metric.
    greater_is_better : bool or None
        Its direction; None if it is best at `target`.
    pos_label : object or None
        The positive class, if the metric has one.
    target : float or None
        The value at which the metric is best, if it has no direction.
    table : ScoreTable
        The scores, averaged over the splits as :class:`ModelComparison` averages them,
        so a ratio such as R² is pooled. The spreads are the standard deviations of the
        split scores, and the runs are the split scores themselves.
    ranking : RankingResult or None
        :func:`rank_models` on `table`; with the Skillings-Mack test if cells are
        missing, and without the models that have no score at all. None if the table
        is too small to rank, and `notes` then says why.
    split_scores : dict of str to ndarray of shape (n_models, n_splits)
        The scores on each data set. NaN marks a failed cell, or a fold that is too
        small for a metric which is pooled.
    fit_times : ndarray of shape (n_datasets, n_models)
        The mean time of a fit, in seconds; NaN if a shortcut replaced every fit.
    pvalues : ndarray of shape (n_datasets, n_models, n_models)
        :class:`ModelComparison`'s default test of each pair on each data set; NaN where
        there is none. They describe single cells, and are not adjusted for multiple
        testing.
    wins : ndarray of shape (n_models, n_models)
        On how many data sets the row's model is significantly better than the column's.
    ties : ndarray of shape (n_models, n_models)
        On how many the two were tested and do not differ significantly.
    losses : ndarray of shape (n_models, n_models)
        On how many it is significantly worse.
    control : str or None
        The model that the others are compared with.
    alpha : float
        The significance level.
    errors : dict of str to dict of str to str
        The traceback of each missing cell, as ``errors[dataset][model]``.
    n_resumed : int
        How many cells came from the checkpoint.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn.datasets import load_iris, load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import NearestCentroid
    >>> from sklearn_evalkit import Benchmark
    >>> models = {"Bayes": GaussianNB(), "centroid": NearestCentroid()}
    >>> benchmark = Benchmark(models, cv=5).fit({"iris": load_iris, "wine": load_wine})
    >>> benchmark.result_.wins
    array([[0, 1],
           [0, 0]])
    """

    table: ScoreTable
    ranking: RankingResult | None
    split_scores: Mapping[str, np.ndarray]
    fit_times: np.ndarray
    pvalues: np.ndarray
    wins: np.ndarray
    ties: np.ndarray
    losses: np.ndarray
    control: str | None
    alpha: float
    errors: Mapping[str, Mapping[str, str]]
    n_resumed: int
    _designs: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        for scores in self.split_scores.values():
            scores.flags.writeable = False

    def plot(self, ax: Any = None) -> CriticalDifferenceDisplay:
        """Draw the critical-difference diagram of `ranking`.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure, sized to fit.

        Returns
        -------
        CriticalDifferenceDisplay
        """
        if self.ranking is None:
            codes = ("no_ranking", "models_not_ranked")
            causes = (note for note in merge_notes(self.notes) if note.code in codes)
            raise ValueError(f"Nothing to draw. {' '.join(causes)}")
        return self.ranking.plot(ax)

    def to_latex(self, *, digits: int | None = None) -> str:
        """Return the scores and mean ranks as a ``tabular``. Needs booktabs.

        The best of each row is bold. A score is starred if it differs significantly
        from the control's, or else from the best, on that data set.

        Parameters
        ----------
        digits : int, default=None
            The number of decimals; by default it suits the size of the scores.

        Returns
        -------
        str
        """
        return self._paper_table(digits).latex()

    def to_markdown(self, *, digits: int | None = None) -> str:
        """Return the table of :meth:`to_latex` as Markdown.

        Parameters
        ----------
        digits : int, default=None
            The number of decimals; by default it suits the size of the scores.

        Returns
        -------
        str
        """
        return self._paper_table(digits).markdown()

    def _by_model(self, ranking: RankingResult, values: Any, fill: Any) -> Any:
        """An array of the ranking, with `fill` for the models that it leaves out."""
        known = dict(zip(ranking.models, values, strict=True))
        return np.array([known.get(model, fill) for model in self.table.models])

    def _paper_table(self, digits: int | None) -> PaperTable:
        rows = np.arange(len(self.table.datasets))
        losses = -self.table.values if self.greater_is_better else self.table.values
        if self.target is not None:
            losses = np.abs(losses - self.target)
        references: Any = np.nan_to_num(losses, nan=np.inf).argmin(axis=1)
        if self.control is not None:
            references = self.table.models.index(self.control)
        metric = self._metric_label
        spread = " ± standard deviation" * (self.table.spreads is not None)
        legend = [f"Mean{spread} of {metric}."]
        paper = PaperTable(self.table, digits, self.greater_is_better)
        if self.ranking is not None:
            paper = self.ranking._paper_table(digits)
            paper = replace(
                paper,
                table=self.table,
                mean_ranks=self._by_model(self.ranking, paper.mean_ranks, np.nan),
                rank_marks=self._by_model(self.ranking, paper.rank_marks, False),
            )
        legend += paper.legend
        if self.ties.any() or self.wins.any():
            legend.append(
                f"* on a score: differs from {self.control or 'the best'} on that data "
                f"set (paired test, level {self.alpha:g}, unadjusted)."
            )
        marks = self.pvalues[rows, references] <= self.alpha
        return replace(paper, marks=marks, legend=legend, target=self.target)

    def _title(self) -> str:
        models = format_count(len(self.table.models), "model")
        datasets = format_count(len(self.table.datasets), "data set")
        metric = self._metric_label
        return f"Benchmark of {models} on {datasets}: {metric}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [] if self.ranking is None else self.ranking._facts()
        facts.append(("splits", "; ".join(self._designs)))
        if self.n_resumed:
            facts.append(
                ("resumed", f"{self.n_resumed} of {self.fit_times.size} cells")
            )
        return facts

    def _table(self) -> list[list[str]]:
        if self.ranking is None:
            return self.table._table()
        rows = self.ranking._table()
        if self.ties.any() or self.wins.any():
            position = self.table.models.index
            reference = position(self.ranking.models[self.ranking._reference])
            counts = np.stack([self.wins, self.ties, self.losses])[:, :, reference]
            rows[0].append("wins/ties/losses")
            for row in rows[1:]:
                tally = "/".join(map(str, counts[:, position(row[0])]))
                row.append("" if position(row[0]) == reference else tally)
        return rows

    def _columns(self) -> dict[str, Any]:
        """One row for each cell."""
        table = self.table
        cells = [(name, model) for name in table.datasets for model in table.models]
        return {
            "dataset": [name for name, _ in cells],
            "model": [model for _, model in cells],
            "score": table.values.ravel(),
            "spread": np.nan if table.spreads is None else table.spreads.ravel(),
            "fit_time": self.fit_times.ravel(),
        }
