"""Racing: candidates that clearly lose on the first repeats are spared the others.

After Maron and Moore (1997) and Kuhn (2014). A candidate is dropped only after a whole
repeat, so it has predicted every row and still counts in the winner's correction.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import special

from .._estimation._jackknife import join
from .._fit import iter_records
from .._predictions import PredictionRecord, Predictions
from .._splits import Plan
from .._uncertainty import must_pool
from .._utils._warnings import capture_warnings
from ._space import Params
from ._trials import Trials

_LEVEL = 0.01
_FIRST_SPLITS = 10


class Race:
    """Evaluates candidates as `Trials.evaluate` does, in laps that double in length."""

    def __init__(self, trials: Trials) -> None:
        self.trials, self.plan = trials, trials.procedure.setup.plan
        _require_raceable(trials)
        ends = list(_lap_ends(self.plan))
        self.laps = [self.plan.subset(slice(*lap)) for lap in pairwise([0, *ends])]
        # The best finisher's merits, for later heats to race against.
        self.best = np.full(len(self.plan), np.nan)

    def evaluate(self, candidates: Sequence[Params], done: Callable[[], Any]) -> None:
        """Try more candidates, and call `done` after each."""
        for heat in self.trials.enter(candidates):
            parts: dict[int, list[PredictionRecord]] = {index: [] for index in heat}
            merits = {index: np.empty(0) for index in heat}
            for lap in self.laps:
                for index, record in self._run(list(parts), lap):
                    parts[index].append(record)
                    merits[index] = np.append(merits[index], self._merits(record))
                leaving = list(parts)
                if lap is not self.laps[-1]:
                    failed = [index for index in parts if parts[index][-1].errors]
                    running = {i: merits[i] for i in parts if i not in failed}
                    leaving = failed + _losers(running, self.best)
                for index in sorted(leaving):
                    self._finish(index, parts.pop(index), merits[index])
                    done()

    def _run(
        self, indices: list[int], lap: Plan
    ) -> Iterator[tuple[int, PredictionRecord]]:
        trials = self.trials
        whole = (trials.procedure.jobs(trials.tried[i].model)["main"] for i in indices)
        jobs = [replace(job, plan=lap) for job in whole]
        for position, record in iter_records(jobs, **trials.run_options):
            yield indices[position], record

    def _merits(self, record: PredictionRecord) -> np.ndarray:
        """One for each split, or for each repeat if single folds would mislead."""
        metric = record.metrics[self.trials.criterion]
        by_repeat = must_pool(self.plan, metric)
        score = record.pooled_scores if by_repeat else record.split_scores
        try:
            with capture_warnings():
                return metric.signed_score(score(metric))
        except ValueError:  # the final scoring reports this, or pools the folds
            return np.full(
                record.plan.n_repeats if by_repeat else record.n_splits, np.nan
            )

    def _finish(
        self, index: int, parts: list[PredictionRecord], merits: np.ndarray
    ) -> None:
        n_splits = sum(part.n_splits for part in parts)
        is_whole = n_splits == len(self.plan)
        plan = self.plan if is_whole else self.plan.subset(slice(n_splits))
        self.trials.take(index, Predictions.of(join(parts, plan)))
        if is_whole and self.trials.tried[index].error is None:
            self.best = max(merits, self.best, key=_mean)


def _require_raceable(trials: Trials) -> None:
    setup = trials.procedure.setup
    if trials.complexity is not None:
        raise ValueError(
            "rule='one_se' needs the scores of candidates that lose, and search='race' "
            "drops them. Use search='grid', or rule='best'."
        )
    has_laps = len(list(_lap_ends(setup.plan))) > 1 and setup.plan.design.has_folds
    if setup.name != "cv" or not (has_laps or setup.plan.is_default):
        unset = (
            "Leave method and cv unset, or use" if setup.plan.times is None else "Use"
        )
        raise ValueError(
            f"search='race' needs method='cv' on repeated folds, with more than "
            f"{_FIRST_SPLITS} splits, got method={setup.name!r} on "
            f"{setup.plan.describe()}. {unset} search='grid'."
        )


def _lap_ends(plan: Plan) -> Iterator[int]:
    end = -(-_FIRST_SPLITS // plan.n_folds) * plan.n_folds
    while plan.design.has_folds and 1.5 * end <= len(plan):
        yield end
        end *= 2
    yield len(plan)


def _mean(merits: np.ndarray) -> float:
    known = merits[np.isfinite(merits)]
    return float(known.mean()) if len(known) else -np.inf


def _losers(running: dict[int, np.ndarray], best: np.ndarray) -> list[int]:
    """Those behind the leader by a one-sided paired t test.

    The plain test is the right one: it asks who would win on this data set, where
    only the splits are random.
    """
    if not running:
        return []
    n_merits = len(next(iter(running.values())))
    leader = max([*running.values(), best[:n_merits]], key=_mean)
    losers = []
    for index, merits in running.items():
        paired = np.isfinite(leader) & np.isfinite(merits)
        gaps = leader[paired] - merits[paired]
        if len(gaps) > 2:
            margin = special.stdtrit(len(gaps) - 1, 1 - _LEVEL) * gaps.std(ddof=1)
            losers += [index] * bool(gaps.mean() * np.sqrt(len(gaps)) > margin)
    return losers
