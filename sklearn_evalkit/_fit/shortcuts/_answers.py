"""Turn what a family computes into responses, and mark splits to refit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ._problem import Block, Problem

# The largest estimated error, relative to the size of the responses, that is accepted.
TOLERANCE = 1e-6
# Scores that are this close, relative to their size, could rank either way.
NEAR_TIE = 1e-9

ROUNDING = "rounding error could matter, as with collinear or nearly constant columns"
TIED = "two classes are tied for a row"
CLOSE_SCORES = (
    "some rows have nearly the same score, so rounding could change their order"
)
FEW_ROWS = "a training set has too few rows or classes"


@dataclass(frozen=True, eq=False)
class Proposal:
    """A shortcut's responses, and the splits for which they can be trusted."""

    name: str
    responses: dict[str, np.ndarray]
    exact: np.ndarray
    reason: str


class Answers:
    """The responses to one problem, filled in block by block."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.exact = np.ones(len(problem.plan), dtype=bool)
        self.near_tie = np.full(len(problem.plan), NEAR_TIE)
        self.reasons: dict[str, None] = {}
        n_entries, n_classes = problem.offsets[-1], problem.n_classes
        self.responses: dict[str, np.ndarray] = {}
        for name in problem.responses:
            if name == "predict":
                empty = np.zeros(n_entries, dtype=np.intp if n_classes else np.float64)
            elif name == "decision_function" and n_classes == 2:
                empty = np.zeros(n_entries)
            else:
                empty = np.zeros((n_entries, n_classes))
            self.responses[name] = empty

    def to_proposal(self, name: str) -> Proposal:
        """Give the answers under the shortcut's name."""
        return Proposal(name, self.responses, self.exact, "; ".join(self.reasons))

    def require(self, splits: slice, holds: np.ndarray, reason: str) -> None:
        """Mark for refit the splits for which a condition does not hold."""
        if (self.exact[splits] & ~holds).any():
            self.exact[splits] &= holds
            self.reasons[reason] = None

    def mark_for_refit(self, entries: np.ndarray, reason: str) -> None:
        """Mark for refit the splits that own these entries."""
        if len(entries):
            splits = np.searchsorted(self.problem.offsets, entries, side="right") - 1
            if self.exact[splits].any():
                self.exact[splits] = False
                self.reasons[reason] = None

    def require_classes(self, block: Block, *, every: bool = False) -> None:
        """Mark for refit the splits whose class sizes make a fit warn or differ."""
        present = np.count_nonzero(block.class_sizes, axis=1)
        every = every or "decision_function" in self.responses
        enough = present >= (self.problem.n_classes if every else 2)
        self.require(
            block.splits, enough & (2 * present <= block.train_sizes), FEW_ROWS
        )

    def refit_small_predictions(self) -> None:
        """Mark for refit the predictions in which far larger targets cancelled."""
        if not self.problem.n_classes:
            floor = 1e-8 * np.abs(self.problem.y).max()
            small = np.abs(self.responses["predict"]) < floor
            self.mark_for_refit(np.flatnonzero(small), ROUNDING)

    def refit_close_scores(self, name: str, n_ranked: np.ndarray) -> None:
        """Mark for refit the splits whose first rows rounding could reorder."""
        problem, response = self.problem, self.responses[name]
        for split in np.flatnonzero(self.exact & (n_ranked > 1)):
            start = problem.offsets[split]
            stop = start + n_ranked[split]
            if _has_close_scores(name, response[start:stop], self.near_tie[split]):
                self.mark_for_refit(np.array([start]), CLOSE_SCORES)

    def add_linear(self, block: Block, scores: np.ndarray, error: np.ndarray) -> None:
        """Store (outputs, entries) scores, given each split's relative error."""
        self.require(block.splits, error < TOLERANCE, ROUNDING)
        if not self.problem.n_classes:
            self.responses["predict"][block.entries] = scores[0]
            return
        error = block.spread(error) * (1 + np.abs(scores.max(axis=0)))
        self._add_scores(block, scores, error, _from_decisions)

    def add_log_joint(
        self, block: Block, scores: np.ndarray, error: np.ndarray
    ) -> None:
        """Store (classes, entries) log probabilities, given their absolute error."""
        self._add_scores(block, scores, error, _from_log_joint)

    def _add_scores(
        self,
        block: Block,
        scores: np.ndarray,
        error: np.ndarray,
        # scikit-learn's own formula, so that probabilities round to 0 and 1 where
        # its do: those ties count in the AUC, and the last digits in the log loss.
        to_probabilities: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        if not block.class_sizes.all():
            absent = block.spread(block.class_sizes.T == 0)
            scores, error = (
                np.where(absent, -np.inf, scores),
                np.where(absent, 0, error),
            )
        start = block.entries.start
        lead = scores + error - (scores - error).max(axis=0)
        for name, response in self.responses.items():
            if name == "predict":
                response[block.entries], clear = sole_winner(lead >= 0)
                self.mark_for_refit(start + np.flatnonzero(~clear), TIED)
            elif name == "predict_proba":
                response[block.entries] = to_probabilities(scores).T
                inexact = ~(error * np.exp(np.minimum(lead, 0)) < TOLERANCE).all(axis=0)
                # A class that is far ahead has probability 1, whatever its error.
                inexact &= (lead > np.log(TOLERANCE) - 10).sum(axis=0) != 1
                self.mark_for_refit(start + np.flatnonzero(inexact), ROUNDING)
            elif len(scores) == 2:
                response[block.entries] = scores[1] - scores[0]
            else:
                response[block.entries] = scores.T


def _has_close_scores(name: str, scores: np.ndarray, near: float) -> bool:
    """Whether a response's ranking of one split's rows rests on the last digits."""
    columns = scores.reshape(len(scores), -1)
    if columns.shape[1] == 2:  # two classes are ranked by the second's probability
        columns = columns[:, 1:]
    return any(
        _share_of_close_pairs(column, near, name == "predict_proba") > TOLERANCE
        for column in columns.T
    )


def _share_of_close_pairs(
    scores: np.ndarray, near: float, are_probabilities: bool
) -> float:
    """The share of all pairs of rows that lie in one run of near ties.

    Ties within a class count too, since they change the average precision.
    """
    ordered = np.sort(scores)
    upper, gaps = ordered[1:], np.diff(ordered)
    if are_probabilities:
        # At 0 and next to 1, a real fit rounds to the very same values.
        close = (gaps < near * upper) & (gaps <= near * (1 - upper) + 1e-15)
        close &= upper < 1 - TOLERANCE
    else:
        close = gaps < near * (1 + np.abs(upper))
    if not close.any():
        return 0.0
    sizes = np.bincount(np.concatenate([[0], np.cumsum(~close)]))
    return float(np.sum((sizes[sizes > 1] / len(scores)) ** 2))


def _from_decisions(scores: np.ndarray) -> np.ndarray:
    if len(scores) == 2:
        positive = expit(scores[1] - scores[0])
        return np.stack([1 - positive, positive])
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


def _from_log_joint(scores: np.ndarray) -> np.ndarray:
    best = scores.max(axis=0)
    leads = scores == best
    rest = (np.exp(scores - best) * ~leads).sum(axis=0) + (leads.sum(axis=0) - 1)
    return np.exp(scores - (best + np.log1p(rest)))


def sole_winner(contends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the class that contends for each entry, and whether it is the only one."""
    clear = contends.sum(axis=0, dtype=np.int32) == 1
    labels = np.arange(len(contends), dtype=np.int32)[:, None]
    return (labels * contends).max(axis=0), clear


def agree(proposed: dict[str, np.ndarray], real: dict[str, np.ndarray]) -> bool:
    """Whether a real fit's responses agree with a shortcut's."""
    return all(is_close(proposed[name], values) for name, values in real.items())


def is_close(other: np.ndarray, real: np.ndarray, *, equal_nan: bool = False) -> bool:
    """Whether two arrays are equal; within `TOLERANCE` if both hold floats."""
    if other.shape != real.shape or {other.dtype.kind, real.dtype.kind} != {"f"}:
        return np.array_equal(other, real)
    # The huge score that stands for a class never seen must not set the scale.
    scale = np.abs(real[np.abs(real) < 1e29]).max(initial=0)
    return np.allclose(other, real, TOLERANCE, TOLERANCE * scale, equal_nan=equal_nan)
