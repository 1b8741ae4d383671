"""Picking the winner of a search, and building its results."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from .._notes import Note, warnings_in
from .._notes import selection as notes
from .._uncertainty import Estimate
from .._utils._warnings import capture_warnings
from ..stats._one_model._selection_bias import choose
from ._correction import no_estimate
from ._optimisers import Optimiser
from ._rules import complexity_ranks, standard_error
from ._selector_result import ModelSelectionResult
from ._space import brief, edges_of
from ._trials import Trials

# A gap between two kinds of average is explained from this share of a standard error.
_NOTABLE_GAP = 0.25


@dataclass(frozen=True, eq=False, kw_only=True)
class Choice:
    """The `winner`, the candidate with the `top` score, and that score's error."""

    winner: int
    top: int
    standard_error: float | None
    rule: str
    complexity: np.ndarray | None = None


def pick_winner(trials: Trials, refit: Any, cv_results: dict[str, Any]) -> Choice:
    tried = trials.tried
    scores = np.array([trials.signed_score(index) for index in range(len(tried))])
    top = int(choose(scores))
    metric = tried[top].model.metrics[trials.criterion]
    error = standard_error(trials.procedure, trials.fits_of(top), metric)
    winner, rule, ranks = top, "best", None
    if callable(refit):
        winner, rule = refit(cv_results), "refit"
        is_position = isinstance(winner, Integral) and 0 <= int(winner) < len(tried)
        if not is_position or not tried[int(winner)].can_win:
            raise ValueError(
                f"refit must return the position (0 to {len(tried) - 1}) of a "
                f"candidate that did not fail or lose a race, got {winner!r}."
            )
    elif trials.complexity is not None:
        ranks = complexity_ranks(trials.complexity, [trial.params for trial in tried])
        winner, rule = int(choose(scores, ranks, error or 0.0)), "one_se"
    return Choice(
        winner=int(winner), top=top, standard_error=error, rule=rule, complexity=ranks
    )


def report(
    trials: Trials, choice: Choice, optimiser: Optimiser, raised: list[Note]
) -> list[ModelSelectionResult]:
    """One result for each metric. `raised` are the warnings of the search so far."""
    tried, planned = trials.tried, trials.procedure.planned
    winner, fits = tried[choice.winner], trials.fits_of(choice.winner)
    criterion = winner.model.metrics[trials.criterion]
    candidates = tuple(dict(trial.params) for trial in tried)
    scores = {trials.signed_score(i) for i, trial in enumerate(tried) if trial.can_win}
    # If all tie, the winner is only the first in the list.
    differ = len(scores) > 1 or any(trial.dropped_after for trial in tried)
    edges = edges_of(winner.params, optimiser.branches) if differ else {}
    shared = [*_search_notes(trials, optimiser), *fits.noting(raised).notes]
    if edges:
        values = [(f"{k}={brief(winner.params[k])}", side) for k, side in edges.items()]
        shared.append(notes.winner_on_edge(values))
    if choice.rule == "one_se" and choice.standard_error is None:
        shared.append(notes.no_standard_error_for_rule(criterion.name))

    results = []
    for position, metric in enumerate(winner.model.metrics):
        score = float(winner.scores[position])
        corrected = no_estimate("a function as refit cannot be repeated on resamples")
        if choice.rule != "refit":
            tolerance = choice.standard_error or 0.0
            corrected = trials.correction.estimate(
                position, choice.winner, fits.main, metric, choice.complexity, tolerance
            )
        with capture_warnings():  # the search raised them when it scored the winner
            on_method = warnings_in(trials.usual.result(fits, metric).notes)
        estimate = optimism = threshold = None
        if not math.isnan(corrected.estimate):
            estimate = corrected.estimate
            optimism = float(metric.signed_score(score) - metric.signed_score(estimate))
            corrected = corrected.noting(*_averaging_notes(corrected, score))
            if optimiser.is_adaptive:
                corrected = corrected.noting(notes.adaptive_sampler())
        if position == trials.criterion and choice.standard_error is not None:
            top_score = float(tried[choice.top].scores[position])
            threshold = top_score - metric.sign_at(top_score) * choice.standard_error
        results.append(
            ModelSelectionResult(
                **metric.result_fields,
                estimate=estimate,
                confidence_interval=corrected.interval(planned.level),
                confidence_level=planned.level,
                best_score=score,
                optimism=optimism,
                best_params=dict(winner.params),
                best_index=choice.winner,
                selected_by=criterion.name,
                rule=choice.rule,
                one_se_threshold=threshold,
                on_edge=tuple(edges),
                method=planned.name,
                description=winner.description,
                n_candidates=len(tried),
                n_failed=sum(trial.error is not None for trial in tried),
                notes=(*on_method, *corrected.notes, *shared),
                _search=optimiser.describe(len(tried)) + _race_savings(trials),
                _candidates=candidates,
                _scores=np.array([trial.scores[position] for trial in tried]),
            )
        )
    return results


def _averaging_notes(corrected: Estimate, best_score: float) -> list[Note]:
    """Say so if more than the selection separates the estimate from the best score."""
    average = corrected.held_out
    assert average is not None
    gap = abs(average.value - best_score)
    if gap <= np.fmax(_NOTABLE_GAP * corrected.standard_error, 1e-9 * abs(best_score)):
        return []
    is_bootstrap = average.plan.design.resamples
    return [notes.estimate_is_averaged_differently(average.value, is_bootstrap)]


def _search_notes(trials: Trials, optimiser: Optimiser) -> list[Note]:
    n_tried = len(trials.tried)
    remarks = [notes.grid_not_finished()] if optimiser.stopped_early(n_tried) else []
    if failed := [trial for trial in trials.tried if trial.error is not None]:
        name, error = failed[0].model.name, failed[0].error_summary
        remarks.append(notes.candidates_failed(len(failed), n_tried, name, error))
    return remarks


def _race_savings(trials: Trials) -> str:
    counts = [trial.dropped_after for trial in trials.tried if trial.dropped_after]
    if not counts:
        return ""
    n_splits = len(trials.procedure.planned.plan)
    saved = sum(n_splits - count for count in counts) / (n_splits * len(trials.tried))
    return f" ({len(counts)} dropped early, saving {saved:.0%} of the fits)"
