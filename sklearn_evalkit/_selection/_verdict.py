"""From the candidates' scores to the winner, and to what is reported of it."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .._comparison._search import brief
from .._notes import as_warning
from .._utils._result import format_count
from ..stats._one_model._selection_bias import choose
from ._correction import uncorrected
from ._optimisers import Optimiser
from ._rules import complexity_ranks, standard_error
from ._selector_result import ModelSelectionResult
from ._space import edges_of
from ._trials import Trials

_ADAPTIVE = (
    "The sampler chose its candidates by their scores on all rows, which the "
    "correction cannot undo, so some optimism may remain. NestedCV has none."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Verdict:
    """Who won and how. `error` is the standard error of the `top` score."""

    winner: int
    top: int
    error: float | None
    rule: str
    complexity: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def pick_winner(trials: Trials, refit: Any, cv_results: dict[str, Any]) -> Verdict:
    tried = trials.tried
    merits = np.array([trials.signed_score(index) for index in range(len(tried))])
    top = int(choose(merits))
    metric = tried[top].model.metrics[trials.criterion]
    error = standard_error(trials.procedure, trials.fits_of(top), metric)
    if callable(refit):
        winner = refit(cv_results)
        is_position = isinstance(winner, Integral) and 0 <= int(winner) < len(tried)
        if not is_position or not tried[int(winner)].can_win:
            raise ValueError(
                f"refit must return the position (0 to {len(tried) - 1}) of a "
                f"candidate that did not fail or lose a race, got {winner!r}."
            )
        return Verdict(winner=int(winner), top=top, error=error, rule="refit")
    if trials.complexity is None:
        return Verdict(winner=top, top=top, error=error, rule="best")
    ranks = complexity_ranks(trials.complexity, [trial.params for trial in tried])
    unknown = (
        f"These splits give {metric.name} no standard error, so rule='one_se' only "
        "broke ties for the best score. Use more splits, or more rows."
    )
    return Verdict(
        winner=int(choose(merits, ranks, error or 0.0)),
        top=top,
        error=error,
        rule="one_se",
        complexity=ranks,
        notes=(as_warning(unknown),) if error is None else (),
    )


def report(
    trials: Trials, verdict: Verdict, optimiser: Optimiser
) -> list[ModelSelectionResult]:
    """One result for each metric."""
    tried, setup = trials.tried, trials.procedure.setup
    winner, fits = tried[verdict.winner], trials.fits_of(verdict.winner)
    candidates = tuple(dict(trial.params) for trial in tried)
    merits = {trials.signed_score(i) for i, trial in enumerate(tried) if trial.can_win}
    # If all tie, the winner is only the first in the list.
    differ = len(merits) > 1 or any(trial.dropped_after for trial in tried)
    edges = edges_of(winner.params, optimiser.branches) if differ else {}
    shared_notes = (
        *_edge_notes(edges, winner.params),
        *_failure_notes(trials),
        *_race_notes(trials),
        *optimiser.notes(len(tried)),
        *setup.plan.notes,
    )
    results = []
    for position, metric in enumerate(winner.model.metrics):
        score = float(winner.scores[position])
        if verdict.rule == "refit":
            found = uncorrected("a function as refit cannot be repeated on resamples")
        else:
            found = trials.correction.correct(
                position, fits, metric, score, verdict.complexity, verdict.error or 0.0
            )
        optimism, notes = None, found.notes
        if found.estimate is not None:
            optimism = float(
                metric.signed_score(score) - metric.signed_score(found.estimate)
            )
            notes += (_ADAPTIVE,) if optimiser.is_adaptive else ()
        threshold = None
        if position == trials.criterion and verdict.error is not None:
            top_score = float(tried[verdict.top].scores[position])
            threshold = top_score - metric.sign_at(top_score) * verdict.error
        results.append(
            ModelSelectionResult(
                **metric.result_fields,
                estimate=found.estimate,
                confidence_interval=found.interval,
                confidence_level=setup.level,
                best_score=score,
                optimism=optimism,
                best_params=dict(winner.params),
                best_index=verdict.winner,
                selected_by=winner.model.metrics[trials.criterion].name,
                rule=verdict.rule,
                one_se_threshold=threshold,
                on_edge=tuple(edges),
                method=setup.name,
                description=winner.description,
                n_candidates=len(tried),
                n_failed=sum(trial.error is not None for trial in tried),
                notes=verdict.notes + winner.warnings + notes + shared_notes,
                _search=optimiser.describe(len(tried)),
                _candidates=candidates,
                _scores=np.array([trial.scores[position] for trial in tried]),
            )
        )
    return results


def _edge_notes(edges: dict[str, str], params: dict[str, Any]) -> list[str]:
    if not edges:
        return []
    found = "; ".join(
        f"{name}={brief(params[name])} is the {side} value tried"
        for name, side in edges.items()
    )
    return [
        f"The winner is on the edge of the grid: {found}. Extend it there if you can."
    ]


def _race_notes(trials: Trials) -> list[str]:
    ran = [trial.dropped_after for trial in trials.tried if trial.dropped_after]
    if not ran:
        return []
    n_splits, n_tried = len(trials.procedure.setup.plan), len(trials.tried)
    spared = sum(n_splits - count for count in ran) / (n_splits * n_tried)
    return [
        f"The race dropped {len(ran)} of {format_count(n_tried, 'candidate')} early, "
        f"which spared {spared:.0%} of the fits. Their scores rest on fewer splits."
    ]


def _failure_notes(trials: Trials) -> list[str]:
    failed = [trial for trial in trials.tried if trial.error is not None]
    if not failed:
        return []
    return [
        f"{len(failed)} of {format_count(len(trials.tried), 'candidate')} failed and "
        f"could not win. The first was {failed[0].model.name}: {failed[0].summary}"
    ]
