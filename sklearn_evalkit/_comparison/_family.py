"""A family of paired tests, adjusted for their number. Nothing here fits or warns."""

import math
from collections.abc import Sequence

import numpy as np

from .. import stats
from .._notes import as_note
from .._notes import comparing as say
from .._uncertainty import HeldOutScore
from .._utils._result import format_count
from .._utils._validation import check_option
from ..stats._ranking._multiplicity import (
    GENERAL_METHODS,
    PAIRWISE_METHODS,
    check_pairwise_size,
)
from ._many_result import ModelComparisonResult, list_some
from ._methods import Method
from ._pair_table import PairTable
from ._scores import summary
from ._verdict import describe, method_name, method_notes, shared_notes


def check_correction(correction: str | None, n_models: int, has_control: bool) -> None:
    """Refuse a correction that is unknown, or does not suit this family."""
    check_option("correction", correction, [*PAIRWISE_METHODS, None])
    if correction is None or correction in GENERAL_METHODS:
        return
    if has_control:
        raise ValueError(
            f'correction="{correction}" is for all pairs. With a control, use '
            'correction="holm".'
        )
    check_pairwise_size(correction, n_models)


def compare_family(
    method: Method,
    models: Sequence[HeldOutScore],
    correction: str | None,
    control: int | None,
    alpha: float,
    *,
    rope: float | None = None,
    control_is_chosen: bool = False,
) -> ModelComparisonResult:
    """Test all pairs, or each model against `control`; not those with no score.

    If the control was chosen by these same scores, any pair could have been tested, so
    the correction counts all pairs.
    """
    metric = models[0].metric
    summaries = [summary(model, method.is_default) for model in models]
    means, scores = (np.array(column) for column in zip(*summaries, strict=True))
    scored = np.flatnonzero(~np.isnan(means))
    if control is None:
        first, second = scored[np.array(np.triu_indices(len(scored), 1))]
    else:
        others = scored[scored != control]
        first, second = np.minimum(others, control), np.maximum(others, control)
    # The first pair names the method, so pairs with predictions come first.
    is_coarse = np.array([model.has_only_split_scores for model in models])
    order = np.argsort(is_coarse[first] | is_coarse[second], kind="stable")
    first, second = first[order], second[order]
    fixed_control = None if control_is_chosen else control
    n_tests = math.comb(len(scored), 2) if control_is_chosen else len(first)
    # Bonferroni's intervals hold together, and no correction contradicts them.
    level = 1 - (alpha if correction is None else alpha / n_tests)

    table = PairTable(method, models, scored, alpha, level, rope)
    pair, outcome = table.fill(first, second)
    notes = [*method_notes(method, metric), *map(as_note, table.notes)]
    intervals = table.intervals

    pvalues = _adjust(table.raw, scored, correction, fixed_control)
    beats = (pvalues <= alpha) & (table.favours > 0)
    # Ranks rest on all the verdicts at once, so they need a correction in any case.
    joint = pvalues if correction else _adjust(table.raw, scored, "holm", fixed_control)
    ranks = _rank_intervals((joint <= alpha) & (table.favours > 0), scored)
    names = tuple(model.name for model in models)
    best = int(np.nanargmax(metric.signed_score(means)))
    indistinguishable = None
    if control in (None, best):
        ranked = np.argsort(-metric.signed_score(means), kind="stable")[: len(scored)]
        indistinguishable = tuple(
            names[i] for i in ranked if i != best and not beats[best, i]
        )

    def verdicts(which: np.ndarray) -> str:
        return list_some(
            [f"{names[i]} over {names[j]}" for i, j in np.argwhere(beats & which)]
        )

    if table.constant:
        notes.append(say.no_variance().about(*table.constant))
    notes += shared_notes(method, models)
    if any(models[i].failed.any() for i in scored.tolist()):
        notes.append(say.pairs_use_different_splits())

    def lost_under(other_pvalues: np.ndarray) -> str:
        return verdicts(
            _adjust(other_pvalues, scored, correction, fixed_control) > alpha
        )

    if not method.is_default:
        if lost := lost_under(table.by_default):
            notes.append(say.verdicts_overturned(method.label, lost))
        if lost := lost_under(table.cautious):
            notes.append(say.conservative_t_disagrees_on(lost))
    adjusted = "no" if correction is None else correction.title().replace("_", "-")
    includes_zero = (intervals[..., 0] < 0) & (intervals[..., 1] > 0)
    if correction and (sharper := verdicts(includes_zero)):
        notes.append(say.correction_sharper_than_intervals(adjusted, sharper))
    family = format_count(n_tests, "pair" if fixed_control is None else "comparison")
    return ModelComparisonResult(
        **metric.result_fields,
        models=names,
        mean_scores=means,
        best=names[best],
        indistinguishable=indistinguishable,
        pvalues=pvalues,
        unadjusted_pvalues=table.raw,
        beats=beats,
        rank_intervals=ranks,
        variance_shares=_shares_at_the_top(table, names, best),
        differences=table.differences,
        confidence_intervals=intervals,
        posteriors=table.posteriors,
        scores=scores,
        method=method_name(outcome),
        correction=correction,
        control=None if control is None else names[control],
        alpha=alpha,
        rope=rope,
        notes=tuple(notes),
        _procedure=(
            f"{describe(outcome, pair, len(pair.plan))}; {adjusted} correction for "
            f"{family}"
        ),
    )


def _rank_intervals(beats: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """Mogstad et al.'s (2024) intervals. Models without a score come last."""
    ranks = np.tile([len(scored) + 1, len(beats)], (len(beats), 1))
    ranks[scored, 0] = 1 + beats.sum(axis=0)[scored]
    ranks[scored, 1] = len(scored) - beats.sum(axis=1)[scored]
    return ranks


def _shares_at_the_top(
    table: PairTable, names: tuple[str, ...], best: int
) -> dict[str, float] | None:
    """The variance shares of the best model's closest contest, the one to settle."""

    def closeness(pair: tuple[str, str]) -> tuple[bool, float]:
        a, b = map(names.index, pair)
        return best in (a, b), float(table.raw[a, b])

    return table.shares[max(table.shares, key=closeness)] if table.shares else None


def _adjust(
    raw: np.ndarray, scored: np.ndarray, correction: str | None, control: int | None
) -> np.ndarray:
    """A pair without a p-value keeps none, and counts as one that found nothing."""
    adjusted = np.nan_to_num(raw, nan=1.0)
    if correction is not None and control is None:
        block = np.ix_(scored, scored)
        adjusted[block] = stats.adjust_pairwise_pvalues(
            adjusted[block], method=correction
        )
    elif correction is not None:
        others = scored[scored != control]
        row = stats.adjust_pvalues(adjusted[control, others], method=correction)
        adjusted[control, others] = adjusted[others, control] = row
    return np.where(np.isnan(raw), np.nan, adjusted)
