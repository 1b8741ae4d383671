"""Racing: candidates that clearly lose on the first repeats skip the other repeats.

After Maron and Moore (1997) and Kuhn (2014). A candidate is dropped only after a whole
repeat, so it has predicted every row and still counts in the winner's correction.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from .._estimation._jackknife import join
from .._fit import iter_records
from .._predictions import PredictionRecord, Predictions
from .._splits import Plan
from .._uncertainty import HeldOutScore, must_pool
from .._utils._warnings import capture_warnings
from ._space import Params
from ._trials import Trials

_ALPHA = 0.01
_FIRST_SPLITS = 10
_FEWEST_PAIRS = 3


class RaceStanding(NamedTuple):
    """A candidate's results so far, signed so that higher is better.

    `score` is the one that picks the winner. `parts` are the scores of the single
    splits, or of the repeats where a split is too small to score.
    """

    score: float
    parts: np.ndarray


_NO_SCORE = RaceStanding(-np.inf, np.empty(0))


class Race:
    """Evaluates candidates in rounds, each of which doubles the number of splits."""

    def __init__(self, trials: Trials) -> None:
        self.trials, self.plan = trials, trials.procedure.planned.plan
        self.round_ends = list(_round_ends(self.plan))
        self._check()
        # The best finisher's standing after each round, for later batches to race.
        self.best = [_NO_SCORE] * len(self.round_ends)

    def evaluate(self, candidates: Sequence[Params], done: Callable[[], Any]) -> None:
        """Try more candidates, and call `done` after each."""
        for batch in self.trials.enter(candidates):
            running, start = list(batch), 0
            records: dict[int, PredictionRecord] = {}
            history: dict[int, list[RaceStanding]] = {index: [] for index in batch}
            for number, end in enumerate(self.round_ends):
                so_far = self.plan.subset(slice(end))
                for index, record in self._fit(running, slice(start, end)):
                    records[index] = (
                        join([records[index], record], so_far) if start else record
                    )
                    history[index].append(self._standing(records[index]))
                leaving, start = running, end
                if end < len(self.plan):
                    standings = {index: history[index][-1] for index in running}
                    leaving = [index for index in running if records[index].errors]
                    leaving += _losers(standings, self.best[number])
                running = [index for index in running if index not in leaving]
                for index in sorted(leaving):
                    self.trials.take(index, Predictions.of(records.pop(index)))
                    own, can_win = history[index], self.trials.tried[index].can_win
                    if can_win and own[-1].score > self.best[-1].score:
                        self.best = own
                    done()

    def _fit(
        self, indices: list[int], splits: slice
    ) -> Iterator[tuple[int, PredictionRecord]]:
        trials, plan = self.trials, self.plan.subset(splits)
        whole = (trials.procedure.jobs(trials.tried[i].model)["main"] for i in indices)
        jobs = [replace(job, plan=plan) for job in whole]
        for position, record in iter_records(jobs, **trials.run_options):
            yield indices[position], record

    def _standing(self, record: PredictionRecord) -> RaceStanding:
        if record.errors:
            return _NO_SCORE
        metric = record.metrics[self.trials.criterion]
        average = HeldOutScore.of(record, metric, self.trials.procedure.planned.pooled)
        try:
            with capture_warnings():  # the final scoring raises them
                score = average.value
                parts = None if must_pool(self.plan, metric) else average.split_scores
                if parts is None:
                    parts = average.pooled_scores
        except ValueError:  # more splits may give it a score; if not, it has failed
            return _NO_SCORE
        return RaceStanding(metric.signed_score(score), metric.signed_score(parts))

    def _check(self) -> None:
        method, plan = self.trials.procedure.planned.name, self.plan
        if self.trials.complexity is not None:
            raise ValueError(
                "rule='one_se' needs the scores of the candidates that lose, and "
                "search='race' drops them. Use search='grid', or rule='best'."
            )
        # Splits in time, and some default ones, cannot be repeated. On those, the race
        # is simply a grid search.
        is_unrepeatable = plan.is_default or plan.forward_times is not None
        if method != "cv" or not (len(self.round_ends) > 1 or is_unrepeatable):
            raise ValueError(
                "search='race' needs method='cv' on repeated folds, got "
                f"method={method!r} on {plan.describe()}. Leave method and cv unset, "
                "or use search='grid'."
            )


def _round_ends(plan: Plan) -> Iterator[int]:
    """The number of splits after each round. A round holds whole repeats."""
    if plan.design.has_folds:
        n_repeats = min(-(-_FIRST_SPLITS // plan.n_folds), plan.n_repeats // 2)
        end = n_repeats * plan.n_folds
        while 0 < 1.5 * end <= len(plan):
            yield end
            end *= 2
    yield len(plan)


def _losers(running: dict[int, RaceStanding], earlier_best: RaceStanding) -> list[int]:
    """The candidates that a one-sided paired t test puts behind the leader.

    The gap is in the score that picks the winner, and the single splits only tell its
    standard error. The plain test is the right one: it asks who would win on this data
    set, where only the splits are random.
    """
    leader = max([*running.values(), earlier_best], key=lambda own: own.score)
    losers = []
    for index, own in running.items():
        if len(own.parts) != len(leader.parts):
            continue
        paired = np.isfinite(leader.parts) & np.isfinite(own.parts)
        gaps = leader.parts[paired] - own.parts[paired]
        if len(gaps) >= _FEWEST_PAIRS:
            error = gaps.std(ddof=1) / np.sqrt(len(gaps))
            margin = special.stdtrit(len(gaps) - 1, 1 - _ALPHA) * error
            if leader.score - own.score > margin:
                losers.append(index)
    return losers
