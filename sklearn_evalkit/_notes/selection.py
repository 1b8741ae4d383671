"""Notes on model selection: searches, races and the correction of a winner's score."""

from collections.abc import Sequence

from .._utils._result import format_count, format_number
from ._note import info, warning


@info
def no_corrected_estimate(reason: str) -> str:
    return (
        f"There is no corrected estimate: {reason}. The winner's own score is "
        "optimistic, because it was chosen for it. NestedCV gives a fair estimate."
    )


@info
def estimate_is_averaged_differently(score: float, is_out_of_bag: bool) -> str:
    how = (
        "uses the out-of-bag predictions alone"
        if is_out_of_bag
        else "scores the predictions of all folds together, where the search takes "
        "GridSearchCV's mean over the folds"
    )
    return (
        f"The estimate {how}. That gives the winner {format_number(score)} before the "
        "correction, and the optimism includes this gap."
    )


@info
def adaptive_sampler() -> str:
    return (
        "The sampler chose which candidates to try by their scores on all rows. The "
        "correction cannot undo that, so some optimism may remain. NestedCV has none."
    )


@warning
def no_standard_error_for_rule(metric: str) -> str:
    return (
        f"{metric} has no standard error on these splits, so rule='one_se' picked the "
        "best score, and the simplest candidate only among ties. Pass a cv with more "
        "splits."
    )


@info
def winner_on_edge(edges: Sequence[tuple[str, str]]) -> str:
    listed = "; ".join(f"{value} is the {side} value tried" for value, side in edges)
    return (
        f"The winner is on the edge of the grid: {listed}. Extend it there if you can."
    )


@info
def grid_not_finished() -> str:
    return (
        "The budget ran out before the end of the grid. search='random' spreads a "
        "budget over the whole grid."
    )


@info
def candidates_failed(n_failed: int, n_tried: int, first: str, error: str) -> str:
    return (
        f"{n_failed} of {format_count(n_tried, 'candidate')} failed and could not win. "
        f"The first was {first}: {error}"
    )


@info
def inner_score_is_a_sum(metric: str) -> str:
    return (
        f"There is no inner estimate: {metric} is a sum over rows, and the inner test "
        "sets are smaller than the outer ones. Score with a mean instead."
    )


@info
def inner_score_not_measured(metric: str) -> str:
    return f"There is no inner estimate: the search did not measure {metric}."


@warning
def candidates_left_out(names: str) -> str:
    return f"These candidates have no score on some split, and are left out: {names}."


@info
def halving_iteration(
    n_compared: int, n_candidates: int, iteration: int, n_resources: int
) -> str:
    return (
        "A halving search gives each iteration different resources, so only the "
        f"{n_compared} candidates of iteration {iteration} (n_resources="
        f"{n_resources:,}) are compared, out of {n_candidates}."
    )


@info
def only_against_best(n_candidates: int) -> str:
    return (
        f"With {n_candidates:,} candidates, each is tested against the best one only. "
        "Pass control= to test them against another."
    )


@info
def refit_is_not_repeatable(cause: str) -> str:
    return (
        f"{cause}, so refitting does not repeat the search exactly. The scores and "
        "tests here are those of the refits."
    )


@warning
def refit_differs() -> str:
    return (
        "Refitting the candidates gave other scores than cv_results_ holds, and the "
        "scores and tests here are those of the refits. Pass the same X, y, groups, "
        "sample_weight and params that the search was fitted with."
    )


@info
def scores_are_pooled(metric: str) -> str:
    return (
        f"{metric} is computed on the predictions of all test sets together, so it "
        "differs from the mean over the splits in cv_results_."
    )


@info
def not_refitted(n_settled: int, n_candidates: int) -> str:
    return (
        f"For {n_settled} of the {n_candidates} candidates the split scores show no "
        "difference, so there was no need to refit. Their intervals and p-values are "
        "those of the conservative t."
    )
