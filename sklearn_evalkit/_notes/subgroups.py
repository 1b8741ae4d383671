"""Notes on subsets of the rows, subgroups and single classes."""

from .._utils._result import format_count
from ._note import info


@info
def rows_of_one_group() -> str:
    return (
        "These rows are all of one group. The intervals describe that group alone, and "
        "take its rows to be independent."
    )


@info
def undefined_here(metric: str, reason: str) -> str:
    return f"{metric} is undefined, as {reason}."


@info
def subgroups_share_units(n_shared: int, n_units: int, noun: str) -> str:
    return (
        f"{n_shared:,} of the {format_count(n_units, noun)} have rows in several "
        "subgroups. The gaps allow for that. Random effects cannot, so nothing is "
        "pooled."
    )


@info
def left_out_of_the_pool() -> str:
    return "The estimate has no standard error on the pooling scale, and is not pooled."


@info
def total_has_no_gaps(metric: str) -> str:
    return (
        f"{metric} is a sum over the rows, so a larger subgroup has more of it, and "
        "there are no gaps. Score with a mean."
    )
