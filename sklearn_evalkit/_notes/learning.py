"""Notes on learning curves and on tests against chance."""

from .._utils._result import format_count, format_number
from ._note import info, warning


@info
def stopped_early(n_done: int, n_permutations: int, level: float) -> str:
    return (
        f"Stopped after {n_done} of {n_permutations:,} permutations, when the p-value "
        f"could no longer reach {level}."
    )


@info
def few_permutations(n_permutations: int) -> str:
    return (
        f"With {format_count(n_permutations, 'permutation')} the p-value cannot fall "
        f"under {format_number(1 / (n_permutations + 1))}. Raise n_permutations."
    )


@info
def tested_within_groups() -> str:
    return (
        "The targets vary within groups, so the test asks whether the features tell a "
        "group's rows apart. Differences between groups are not tested."
    )


@info
def targets_are_shifted() -> str:
    return (
        "Neighbouring rows are alike in both features and targets, as in a series, "
        "so the targets are shifted and not shuffled. If the rows are independent and "
        "only sorted, shuffle them first, which gives a more powerful test."
    )


@warning
def training_scores_are_sums(metric: str) -> str:
    return (
        f"{metric} is a sum, so the training scores grow with the size and cannot be "
        "compared with the held-out ones. Divide it by the number of rows."
    )
