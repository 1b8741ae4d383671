"""k-nearest neighbours for every split and every k, from one ordering of the rows.

A split's neighbours are the first k of a row's ordering that it trains on, each
counted as often as it was drawn.
"""

from typing import Any

import numpy as np

from ._answers import FEW_ROWS, ROUNDING, TIED, TOLERANCE, Answers, sole_winner
from ._ordering import Ordering, Search
from ._problem import BLOCK_SIZE, FIT_OVERHEAD, Block, Declined, Problem

_TIED_NEIGHBORS = "equally distant neighbours have different targets"


def neighbors(model: Any, problem: Problem) -> Answers:
    """Answer for this model, and keep the answers of peers that differ only in k."""
    key = (_settings(model), tuple(problem.responses), problem.all_rows)
    waiting = problem.cache.setdefault(key, {})
    if model.n_neighbors not in waiting:
        wanted = {model.n_neighbors}
        if not waiting:
            wanted |= {
                peer.n_neighbors
                for peer in problem.peers
                if type(peer) is type(model) and _settings(peer) == key[0]
            }
        largest = problem.plan.train_sizes.min()
        if model.n_neighbors > largest:
            raise Declined("a training set has fewer rows than n_neighbors")
        waiting.update(
            _answer(model, problem, sorted(k for k in wanted if k <= largest))
        )
    return waiting.pop(model.n_neighbors)


def _settings(model: Any) -> tuple:
    return type(model), model.weights, model.metric, model.p, model.algorithm


def _answer(model: Any, problem: Problem, ks: list[int]) -> dict[int, Answers]:
    plan, n_samples = problem.plan, len(problem.y)
    answers = {k: Answers(problem) for k in ks}
    candidates, counts = _count(problem, list(answers.values()))
    everything = Block(problem, 0, len(plan))
    rows, splits = everything.rows, everything.spread(np.arange(len(plan)))

    # Deep enough that nearly every entry finds its neighbours at the first attempt.
    density = plan.train_sizes.min() / len(candidates)
    repeats = counts is not None and counts.max() > 1
    spread = np.sqrt(ks[-1] * (1 if repeats else max(1 - density, 0)))
    depth = int((ks[-1] + 4 * spread + 4 * repeats) / min(density, 1)) + 3
    # A pair of rows costs about 30 operations to compare, and 100 to count.
    shared = (
        min(len(rows), n_samples) * len(candidates) * 30.0 + len(rows) * depth * 100.0
    )
    refits = (np.diff(problem.offsets) * 30.0 * plan.train_sizes + FIT_OVERHEAD).sum()
    if shared > refits * len(ks):
        raise Declined("refitting is cheaper when the splits share so few rows")

    search = Search(model, problem, candidates, ks[-1])
    pending = np.arange(len(rows))
    for _ in range(3):
        depth = min(depth, len(candidates))
        asked = np.bincount(rows[pending], minlength=n_samples) > 0
        if asked.sum() * depth > max(64 * BLOCK_SIZE, n_samples * 4 * ks[-1]):
            break
        ordering = search.order(np.flatnonzero(asked), depth)
        column_of = np.cumsum(asked) - 1
        step, unresolved = max(BLOCK_SIZE // depth, 1), []
        for start in range(0, len(pending), step):
            entries = pending[start : start + step]
            columns = column_of[rows[entries]]
            near = ordering.neighbors.take(columns, axis=1)
            if counts is None:
                drawn = (near != plan.test_rows[splits[entries]]) & (near < n_samples)
                drawn = drawn.astype(np.int32)
            else:
                near += splits[entries] * counts.shape[1]
                drawn = counts.take(near)
            enough = drawn.sum(axis=0, dtype=drawn.dtype) >= ks[-1]
            unresolved.append(entries[~enough])
            if not enough.all():
                entries, columns = entries[enough], columns[enough]
                drawn = drawn.compress(enough, axis=1)
            ballot = _Ballot(problem, ordering, entries, columns, drawn)
            for k in ks:
                ballot.vote(k, model.weights == "distance", answers[k])
        pending = np.concatenate(unresolved)
        if not len(pending):
            break
        depth *= 4
    for answer in answers.values():
        answer.mark_for_refit(
            pending, "a row's neighbours are too remote or too often tied"
        )
    return answers


def _count(problem: Problem, answers: list[Answers]) -> tuple[np.ndarray, Any]:
    """Return the rows trained on, and each split's counts, padded with a zero."""
    plan, n_samples = problem.plan, len(problem.y)
    if problem.n_classes:
        # scikit-learn warns of targets that have nearly as many classes as rows.
        enough = (plan.train_sizes >= 2 * problem.n_classes) | (plan.train_sizes <= 20)
        for answer in answers:
            answer.require(slice(None), enough, FEW_ROWS)
    if problem.leaves_one_out:
        return np.arange(n_samples), None
    if len(plan) * n_samples > 64 * max(BLOCK_SIZE, plan.train_sizes.sum()):
        raise Declined("refitting is cheaper with such small training sets")
    dtype = np.int16 if plan.train_sizes.max() < 2**15 else np.int32
    counts = np.zeros((len(plan), n_samples + 1), dtype=dtype)
    for block in problem.blocks(1):
        counts[block.splits, :-1] = plan.train_counts(
            block.splits.start, block.splits.stop
        )
    candidates = np.flatnonzero(counts.any(axis=0))
    if len(candidates) < n_samples:
        counts = counts.take(np.append(candidates, n_samples), axis=1)
    return candidates, counts


class _Ballot:
    """Some entries' neighbours, as arrays of (depth, entries)."""

    def __init__(
        self,
        problem: Problem,
        ordering: Ordering,
        entries: np.ndarray,
        columns: np.ndarray,
        drawn: np.ndarray,
    ) -> None:
        self.n_classes = problem.n_classes
        self.ordering, self.entries, self.columns = ordering, entries, columns
        self.drawn = drawn
        # A loop, because np.cumsum is several times slower along the first axis.
        self.before = np.zeros_like(drawn)
        for place in range(1, len(drawn)):
            np.add(self.before[place - 1], drawn[place - 1], out=self.before[place])
        self.fewest_before = self.before.min(axis=1, initial=np.iinfo(drawn.dtype).max)
        targets = ordering.targets
        if self.n_classes:
            targets = targets.astype(np.min_scalar_type(self.n_classes))
        self.targets = targets.take(columns, axis=1)
        self.may_tie = np.flatnonzero(ordering.mixed.max(axis=0)[columns])

    def vote(self, k: int, weighted: bool, answers: Answers) -> None:
        """Store the responses of the k nearest, marking those that ties decide."""
        if not len(self.entries):
            return
        depth = np.searchsorted(self.fewest_before, k)
        # np.minimum is several times faster against an array than against a number.
        places = np.full(len(self.entries), k, dtype=self.drawn.dtype)
        taken = np.minimum(self.before[:depth], places)
        np.minimum(np.subtract(places, taken, out=taken), self.drawn[:depth], out=taken)
        weights = self._weigh(taken, answers) if weighted else taken
        total = weights.sum(axis=0) if weighted else k
        labels = None
        if self.n_classes:
            votes = self._tally(weights, self.targets[:depth])
            if "predict_proba" in answers.responses:
                answers.responses["predict_proba"][self.entries] = (votes / total).T
            if "predict" in answers.responses:
                labels = self._winner(votes, weighted, answers)
                answers.responses["predict"][self.entries] = labels
        else:
            sums = np.einsum("de,de->e", weights, self.targets[:depth])
            answers.responses["predict"][self.entries] = sums / total
        if len(self.may_tie):
            only_labels = not weighted and "predict_proba" not in answers.responses
            tied = self._tied(k, labels if only_labels else None)
            answers.mark_for_refit(self.entries[tied], _TIED_NEIGHBORS)

    def _tally(self, weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
        votes = np.empty((self.n_classes, weights.shape[1]), dtype=weights.dtype)
        for label, out in enumerate(votes):
            np.add.reduce(
                weights * (targets == label), axis=0, out=out, dtype=out.dtype
            )
        return votes

    def _winner(
        self, votes: np.ndarray, weighted: bool, answers: Answers
    ) -> np.ndarray:
        if not weighted:
            # As in scikit-learn, the first of the classes with most votes wins.
            last, _ = sole_winner(votes[::-1] == votes.max(axis=0))
            return self.n_classes - 1 - last
        labels, clear = sole_winner(votes >= votes.max(axis=0) * (1 - 4 * TOLERANCE))
        answers.mark_for_refit(self.entries[~clear], TIED)
        return labels

    def _weigh(self, taken: np.ndarray, answers: Answers) -> np.ndarray:
        """Weigh by inverse distance; coincident neighbours take all the weight."""
        distances = self.ordering.distances[: len(taken)].take(self.columns, axis=1)
        error = self.ordering.error[: len(taken)].take(self.columns, axis=1)
        inexact = ((error > TOLERANCE) & (taken > 0)).any(axis=0)
        answers.mark_for_refit(self.entries[inexact], ROUNDING)
        coincident = taken * (distances == 0)
        inverse = taken / np.where(distances == 0, 1, distances)
        return np.where(coincident.any(axis=0), coincident, inverse)

    def _tied(self, k: int, labels: np.ndarray | None) -> np.ndarray:
        """Find the entries whose response depends on which tied rows are taken.

        With `labels`, only a change of the winning class counts.
        """
        which = self.may_tie
        last = (self.before.take(which, axis=1) < k).sum(axis=0, dtype=np.int32) - 1
        in_mixed_group = self.ordering.mixed[last, self.columns[which]]
        which, last = which[in_mixed_group], last[in_mixed_group]
        # A group that holds one trained row leaves nothing to choose.
        groups = self.ordering.groups.take(self.columns[which], axis=1)
        in_group = groups == self.ordering.groups[last, self.columns[which]]
        trained = in_group & (self.drawn.take(which, axis=1) > 0)
        has_choice = trained.sum(axis=0, dtype=np.int32) > 1
        which, last = which[has_choice], last[has_choice]
        groups, in_group = groups[:, has_choice], in_group[:, has_choice]
        entries = np.arange(len(which))
        drawn, targets = self.drawn[:, which], self.targets[:, which]
        sure = drawn * (groups < groups[last, entries])
        tied = drawn * in_group
        places = k - sure.sum(axis=0)
        spare = tied.sum(axis=0) - places
        differs = ((tied > 0) & (targets != targets[last, entries])).any(axis=0)
        uncertain = (spare > 0) & differs
        if labels is not None:
            winner = labels[which], entries
            sure, tied = self._tally(sure, targets), self._tally(tied, targets)
            fewest = sure[winner] + np.maximum(tied[winner] - spare, 0)
            most = sure + np.minimum(tied, places)
            wins_draws = np.arange(self.n_classes)[:, None] < labels[which]
            most[winner] = 0
            uncertain &= (most + wins_draws > fewest).any(axis=0)
        return which[uncertain]
