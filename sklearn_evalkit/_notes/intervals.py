"""Notes on intervals and tests: too few units, time series and resamples."""

import math

from .._utils._result import format_count
from ._note import info, warning


@warning
def too_few_groups(n_groups: int, effective: float, needed: int) -> str:
    cause, fix = format_count(n_groups, "group"), "Add groups"
    if n_groups >= needed:
        number = math.floor(10 * effective) / 10
        cause += f" so unequal in size that their effective number is {number}"
        fix += ", or give them equal weight"
    return (
        f"No interval and no test: the score rests on {cause}, and {needed} are needed "
        f"to tell how groups vary. {fix}."
    )


@info
def single_unit(noun: str) -> str:
    return f"No interval: a single {noun} was tested, and 2 are needed."


@info
def undefined_on_resamples(metric: str, n_undefined: int, n_resamples: int) -> str:
    return (
        f"{metric} is undefined on {n_undefined:,} of the {n_resamples:,} resamples, "
        "which are left out."
    )
