"""The outcome of ranking models over many data sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._tables import PaperTable, ScoreTable
from .._utils._result import Result, format_count, format_metric, format_number
from .._utils._validation import check_option
from ..plot._critical_difference import CriticalDifferenceDisplay
from ..plot._pvalue_matrix import PValueMatrixDisplay
from ..plot._simplex import SimplexDisplay
from ..stats._test_result import HypothesisTestResult
from ._posterior import BAYESIAN_TESTS, PairTests

# The name of each test, and the symbol of its statistic.
_OMNIBUS = {
    "friedman": ("Friedman test", "chi-squared"),
    "permutation": ("Friedman permutation test", "chi-squared"),
    "iman_davenport": ("Iman-Davenport test", "F"),
    "aligned_ranks": ("aligned-ranks test", "chi-squared"),
    "quade": ("Quade test", "F"),
    "skillings_mack": ("Skillings-Mack test", "chi-squared"),
    "wilcoxon": ("Wilcoxon signed-rank test", "T"),
}
_POSTHOC = {
    "nemenyi": "Nemenyi test",
    "bonferroni": "Bonferroni-Dunn test",
    "holm": "Holm procedure",
    "hochberg": "Hochberg procedure",
    "hommel": "Hommel procedure",
    "shaffer": "Shaffer procedure",
    "bergmann_hommel": "Bergmann-Hommel procedure",
    "conover": "Conover-Holm procedure",
    "wilcoxon_holm": "Wilcoxon-Holm procedure",
}
_RANK_NAMES = {"aligned_ranks": "mean aligned rank", "quade": "mean weighted rank"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RankingResult(Result):
    """The outcome of :func:`rank_models`. Arrays follow the order of `models`.

    Attributes
    ----------
    table : ScoreTable
        The scores that were ranked.
    greater_is_better : bool
        Their direction.
    models : tuple of str
        The models, in the table's order.
    mean_ranks : ndarray of shape (n_models,)
        The lowest is best. They are aligned or weighted ranks if `omnibus` is
        ``"aligned_ranks"`` or ``"quade"``. The ranks of a data set with missing cells
        are stretched to the range of a complete one.
    n_datasets : int
        The number of data sets with two scores or more.
    omnibus : str
        The omnibus test that was used; ``"wilcoxon"`` for two models.
    statistic : float
        Its statistic.
    pvalue : float
        Its p-value.
    df : float, tuple of two floats or None
        Its degrees of freedom.
    tie_correction : bool
        Whether Friedman's statistic allows for ties.
    posthoc : str
        The post-hoc test.
    control : str or None
        The model that the others were compared with.
    alpha : float
        The family-wise significance level.
    pvalues : ndarray of shape (n_models, n_models)
        The adjusted p-values, with NaN for pairs without the control.
    significant : ndarray of bool, of shape (n_models, n_models)
        Where `pvalues` is at most `alpha`.
    critical_difference : float or None
        The smallest difference in mean rank that is significant. Only the Nemenyi and
        Bonferroni-Dunn tests have one.
    sign_test : HypothesisTestResult or None
        For two models, the sign test of the first one's scores minus the second's.
    rope : float or None
        Half the width of the region of practical equivalence.
    bayesian : str or None
        With `rope`, the Bayesian test: ``"signed_rank"`` or ``"hierarchical"``.
    posterior : ndarray of shape (n_models, n_models, 3) or None
        With `rope`, the probabilities that the row's model is better, that the two
        are equivalent, and that the column's model is better.
    notes : tuple of str
        What to keep in mind when reading the numbers.

    Examples
    --------
    >>> from sklearn_evalkit import rank_models
    >>> scores = [[0.9, 0.8, 0.7]] * 7 + [[0.8, 0.9, 0.7]] * 3
    >>> rank_models(scores, greater_is_better=True).mean_ranks
    array([1.3, 1.7, 3. ])
    """

    table: ScoreTable
    greater_is_better: bool
    models: Sequence[str]
    mean_ranks: np.ndarray
    n_datasets: int
    omnibus: str
    statistic: float
    pvalue: float
    df: float | tuple[float, float] | None
    tie_correction: bool
    posthoc: str
    control: str | None
    alpha: float
    pvalues: np.ndarray
    critical_difference: float | None
    sign_test: HypothesisTestResult | None
    rope: float | None
    bayesian: str | None
    posterior: np.ndarray | None
    _pair_tests: PairTests | None
    _winners: np.ndarray

    @property
    def significant(self) -> np.ndarray:
        """Where `pvalues` is at most `alpha`."""
        return self.pvalues <= self.alpha

    def plot(self, ax: Any = None) -> CriticalDifferenceDisplay:
        """Draw the critical-difference diagram.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure, sized to fit.

        Returns
        -------
        CriticalDifferenceDisplay
        """
        return CriticalDifferenceDisplay(
            mean_ranks=self.mean_ranks,
            pvalues=self.pvalues,
            models=self.models,
            alpha=self.alpha,
            critical_difference=self.critical_difference,
            control=self.control,
            xlabel=self._words.rank_name.capitalize(),
        ).plot(ax)

    def plot_pvalues(self, ax: Any = None) -> PValueMatrixDisplay:
        """Draw the matrix of adjusted p-values, from the best model to the worst.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure, sized to fit.

        Returns
        -------
        PValueMatrixDisplay
        """
        return PValueMatrixDisplay(
            pvalues=self.pvalues[np.ix_(self._order, self._order)],
            models=[self.models[i] for i in self._order],
            alpha=self.alpha,
        ).plot(ax)

    def plot_posterior(
        self, a: str | None = None, b: str | None = None, ax: Any = None
    ) -> SimplexDisplay:
        """Draw the Bayesian test of two models on a triangle. Needs `rope`.

        Parameters
        ----------
        a : str, default=None
            A model; by default the control, or else the best-ranked one.
        b : str, default=None
            The other model; by default the best-ranked of the rest.
        ax : matplotlib.axes.Axes, default=None
            Where to draw; by default a new figure.

        Returns
        -------
        SimplexDisplay
        """
        if self._pair_tests is None:
            raise ValueError("There is no posterior. Pass a rope to rank_models.")
        ranked = [self.models[i] for i in (self._reference, *self._order)]
        a = next(m for m in ranked if m != str(b)) if a is None else str(a)
        check_option("a", a, self.models)
        b = next(m for m in ranked if m != a) if b is None else str(b)
        check_option("b", b, [model for model in self.models if model != a])
        i, j = self.models.index(a), self.models.index(b)
        test = self._pair_tests.test(min(i, j), max(i, j))
        step = 1 if i < j else -1
        return SimplexDisplay(
            draws=test.draws[:, ::step],
            models=(a, b),
            probabilities=(test.a_better, test.equivalent, test.b_better)[::step],
            rope=self.rope,
        ).plot(ax)

    def to_latex(self, *, digits: int | None = None) -> str:
        """Return the scores and mean ranks as a ``tabular``. Needs booktabs.

        The best of each row is bold. A mean rank is starred if the model differs
        significantly from the control, or else from the best-ranked model.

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

    def report(self) -> str:
        """Return a paragraph that reports the tests and names the pairs that differ.

        Returns
        -------
        str
        """
        return self._words.paragraph()

    @property
    def _order(self) -> np.ndarray:
        return np.argsort(self.mean_ranks, kind="stable")

    @property
    def _reference(self) -> int:
        """The control, or else the best-ranked model."""
        if self.control is None:
            return int(self._order[0])
        return self.models.index(self.control)

    @property
    def _words(self) -> "Report":
        return Report(self)

    def _paper_table(self, digits: int | None) -> PaperTable:
        test = self._words.omnibus_name if self.sign_test else self._words.posthoc_name
        return PaperTable(
            self.table,
            digits,
            self.greater_is_better,
            mean_ranks=self.mean_ranks,
            rank_marks=self.significant[self._reference],
            rank_name=self._words.rank_name.capitalize(),
            legend=[
                "Bold: best in its row.",
                f"* on a rank: differs from {self.models[self._reference]} over all "
                f"data sets ({test}, level {self.alpha:g}).",
            ],
        )

    def _title(self) -> str:
        size = (
            f"{len(self.models)} models on {format_count(self.n_datasets, 'data set')}"
        )
        return f"Ranking of {size} by {format_metric('score', self.greater_is_better)}"

    def _facts(self) -> list[tuple[str, str]]:
        words = self._words
        if self.sign_test is not None:
            facts = [("Wilcoxon", words.outcome), ("sign test", words.sign_outcome)]
        else:
            facts = [("omnibus", f"{words.outcome} ({words.omnibus_name})")]
            facts.append(("post-hoc", f"{words.posthoc_name}, alpha = {self.alpha:g}"))
        if self.critical_difference is not None:
            facts.append(
                ("critical difference", format_number(self.critical_difference))
            )
        if self.rope is not None:
            facts.append(("rope", f"±{self.rope:g} ({words.bayesian_name})"))
        return facts

    def _table(self) -> list[list[str]]:
        i = self._reference
        rows = [["model", self._words.rank_name, f"p against {self.models[i]}"]]
        if self.posterior is not None:
            rows[0].append("P(better / equivalent / worse)")
        for j in self._order:
            verdict = " (better)" if self._winners[j, i] else " (worse)"
            cells = [
                format_number(self.pvalues[i, j])
                + verdict * bool(self.significant[i, j])
            ]
            if self.posterior is not None:
                cells.append(format_shares(self.posterior[j, i]))
            rows.append([self.models[j], f"{self.mean_ranks[j]:.2f}"])
            rows[-1] += [cell if j != i else "" for cell in cells]
        return rows

    def _columns(self) -> dict[str, Any]:
        """One row for each pair that was tested."""
        a, b = np.nonzero(np.triu(~np.isnan(self.pvalues), 1))
        columns = {
            "model_a": [self.models[i] for i in a.tolist()],
            "model_b": [self.models[j] for j in b.tolist()],
            "mean_rank_a": self.mean_ranks[a],
            "mean_rank_b": self.mean_ranks[b],
            "pvalue": self.pvalues[a, b],
            "significant": self.significant[a, b],
        }
        if self.posterior is not None:
            names = ("a_better", "equivalent", "b_better")
            columns.update(zip(names, self.posterior[a, b].T, strict=True))
        return columns


@dataclass(frozen=True)
class Report:
    """The phrases of a ranking, which `paragraph` joins into sentences."""

    ranking: RankingResult

    @property
    def rank_name(self) -> str:
        return _RANK_NAMES.get(self.ranking.omnibus, "mean rank")

    @property
    def omnibus_name(self) -> str:
        omnibus = self.ranking.omnibus
        can_correct = omnibus in ("friedman", "iman_davenport")
        corrects = can_correct and self.ranking.tie_correction
        return "tie-corrected " * corrects + _OMNIBUS[omnibus][0]

    @property
    def posthoc_name(self) -> str:
        control = self.ranking.control
        family = "" if control is None else f" against {control}"
        return _POSTHOC[self.ranking.posthoc] + family

    @property
    def bayesian_name(self) -> str:
        return BAYESIAN_TESTS[str(self.ranking.bayesian)]

    @property
    def outcome(self) -> str:
        ranking = self.ranking
        df = ranking.df
        degrees = "" if df is None else f"({', '.join(map(str, np.ravel(df)))})"
        is_infinite = math.isinf(ranking.statistic)
        value = "infinity" if is_infinite else format_number(ranking.statistic)
        symbol = _OMNIBUS[ranking.omnibus][1]
        return f"{symbol}{degrees} = {value}, p = {format_number(ranking.pvalue)}"

    @property
    def sign_outcome(self) -> str:
        test = self.ranking.sign_test
        assert test is not None
        wins, ties, losses = (test.details[key] for key in ("wins", "ties", "losses"))
        if not self.ranking.greater_is_better:
            wins, losses = losses, wins
        return (
            f"{self.ranking.models[0]} won {wins}, tied {ties} and lost {losses} "
            f"(p = {format_number(test.pvalue)})"
        )

    def paragraph(self) -> str:
        ranking = self.ranking
        n_models, best = len(ranking.models), ranking.mean_ranks.min()
        leaders = self._listed(ranking.mean_ranks == best)
        verdict = "a" if ranking.pvalue <= ranking.alpha else "no"
        sentences = [
            f"We compared {n_models} models on {ranking.n_datasets} data sets.",
            f"The best {self.rank_name}, {best:.2f}, was achieved by {leaders}.",
            f"The {self.omnibus_name} found {verdict} significant difference at the "
            f"{ranking.alpha:g} level ({self.outcome}).",
        ]
        if ranking.sign_test is not None:
            sentences.append(f"In the sign test, {self.sign_outcome}.")
        else:
            sentences += [self._reference_sentences(), *self._other_pairs()]
        return " ".join([*sentences, *self._bayesian_sentences(), *ranking.notes])

    def _listed(self, chosen: np.ndarray) -> str:
        ranking = self.ranking
        *others, last = (ranking.models[i] for i in ranking._order if chosen[i])
        return f"{', '.join(others)} and {last}" if others else last

    def _reference_sentences(self) -> str:
        """The count of pairs that differ, and how the reference model stands."""
        ranking, i = self.ranking, self.ranking._reference
        differs, others = ranking.significant[i], np.arange(len(ranking.models)) != i
        verdicts = {
            "significantly better than": ranking._winners[i],
            "significantly worse than": differs & ~ranking._winners[i],
            "not significantly different from": ~differs & others,
        }
        clauses = [
            f"{verdict} {self._listed(chosen)}"
            for verdict, chosen in verdicts.items()
            if chosen.any()
        ]
        gap = ""
        if ranking.critical_difference is not None:
            gap = f" (critical difference {ranking.critical_difference:.2f})"
        pairs = ranking._columns()["significant"]
        return (
            f"By the {self.posthoc_name}{gap}, {pairs.sum()} of {len(pairs)} pairs "
            f"differed. {ranking.models[i]} was {', and '.join(clauses)}."
        )

    def _other_pairs(self) -> list[str]:
        """The pairs that differ, and do not hold the reference model."""
        ranking, beats = self.ranking, self.ranking._winners.copy()
        beats[ranking._reference] = beats[:, ranking._reference] = False
        models = ranking.models
        return [
            f"{models[i]} was significantly better than {self._listed(beats[i])}."
            for i in ranking._order
            if beats[i].any()
        ]

    def _bayesian_sentences(self) -> list[str]:
        ranking, i = self.ranking, self.ranking._reference
        if ranking.posterior is None:
            return []
        parts = [
            f"{format_shares(ranking.posterior[i, j])} against {ranking.models[j]}"
            for j in ranking._order
            if j != i
        ]
        return [
            f"By the {self.bayesian_name} with a rope of {ranking.rope:g}, the "
            f"probabilities that {ranking.models[i]} is better / equivalent / worse "
            f"were {'; '.join(parts)}."
        ]


def format_shares(posterior: np.ndarray) -> str:
    return " / ".join(f"{probability:.2f}" for probability in posterior)
