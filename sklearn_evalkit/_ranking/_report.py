"""A ranking in words: the phrases of its views, and the paragraph for a paper."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._utils._result import format_number
from ._posterior import BAYESIAN_TESTS

if TYPE_CHECKING:
    from ._ranking_result import RankingResult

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


@dataclass(frozen=True)
class Report:
    """The phrases of a ranking, which `paragraph` joins into sentences."""

    ranking: "RankingResult"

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
