"""The Bayesian tests of pairs of models in a score table."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .. import stats
from .._notes import gather_notes
from .._notes.ranking import folds_not_used
from .._tables import ScoreTable
from .._utils._warnings import capture_warnings
from ..stats._ranking._hierarchical import MIN_SPLITS

BAYESIAN_TESTS = {
    "signed_rank": "Bayesian signed-rank test",
    "hierarchical": "Bayesian hierarchical test",
}


@dataclass(frozen=True)
class PairTests:
    """One test and seed for all pairs, so that any pair's draws can be made again."""

    table: ScoreTable
    method: str
    rope: float
    greater_is_better: bool
    n_draws: int | None
    seed: int

    def test(self, i: int, j: int) -> stats.SignedRankResult | stats.HierarchicalResult:
        """The test of two columns, on the data sets that they share."""
        table = self.table
        shared = ~np.isnan(table.values[:, [i, j]]).any(axis=1)
        options: dict[str, Any] = {
            "rope": self.rope,
            "greater_is_better": self.greater_is_better,
            "random_state": self.seed,
        }
        if self.n_draws is not None:
            options["n_draws"] = self.n_draws
        if self.method == "signed_rank" or table.runs is None:
            return stats.bayesian_signed_rank_test(
                *table.values[shared][:, [i, j]].T,
                **options,
            )
        return stats.bayesian_hierarchical_test(
            table.runs[shared, i],
            table.runs[shared, j],
            test_size=table.test_size[shared],
            **options,
        )

    def posterior(self, control: int | None, notes: list[str]) -> np.ndarray:
        """The three probabilities for each pair; their caveats go to `notes`."""
        models = self.table.models
        pairs = [
            p for p in combinations(range(len(models)), 2) if control in (None, *p)
        ]
        if self.method == "hierarchical":
            self._check_folds(pairs)
        elif self.table.test_size is not None:
            notes.append(folds_not_used())
        posterior = np.full((len(models), len(models), 3), np.nan)
        posterior[np.diag_indices(len(models))] = 0, 1, 0
        by_pair = {}
        for i, j in pairs:
            with capture_warnings():  # raised once for all pairs, from the notes
                test = self.test(i, j)
            posterior[i, j] = test.a_better, test.equivalent, test.b_better
            posterior[j, i] = posterior[i, j, ::-1]
            by_pair[f"{models[i]} against {models[j]}"] = test.notes
        notes += gather_notes(by_pair)
        return posterior

    def _check_folds(self, pairs: list[tuple[int, int]]) -> None:
        table = self.table
        if table.runs is None or table.test_size is None:
            raise ValueError(
                "bayesian='hierarchical' needs the score of each fold. Rank the table "
                "of a Benchmark with k-fold or repeated holdout splits, read a table "
                "with a column 'fold', or give ScoreTable its runs and test_size."
            )
        present, scored = ~np.isnan(table.runs), ~np.isnan(table.values)
        for i, j in pairs:
            shared = scored[:, i] & scored[:, j]
            counts = np.sum(present[:, i] & present[:, j], axis=1)
            short = np.flatnonzero(shared & (counts < MIN_SPLITS))
            if short.size or shared.sum() < 2:
                actual = "one data set"
                if short.size:
                    actual = f"{counts[short[0]]} on {table.datasets[short[0]]!r}"
                raise ValueError(
                    f"bayesian='hierarchical' needs {MIN_SPLITS} splits on each of two "
                    f"or more data sets, but {table.models[i]!r} and "
                    f"{table.models[j]!r} share only {actual}. Use 'signed_rank'."
                )
