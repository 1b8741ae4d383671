"""Notes on intervals and tests: too few units, time series and resamples."""

import math

from .._utils._result import format_count
from ..stats._interval_result import DEGENERATE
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


@info
def too_few_rows_for_metric(reason: str) -> str:
    return f"No interval: {reason}."


@warning
def biased_bootstrap(metric: str) -> str:
    return (
        f"{metric} is biased on a sample of this size, as with many classes of a few "
        "rows each, which spoils a bootstrap interval. Use method='auto'."
    )


@warning
def tiny_bootstrap(n_units: int, noun: str) -> str:
    return (
        f"A bootstrap of only {n_units} {noun}s gives too narrow an interval. Use "
        "method='auto'."
    )


@warning
def no_variation() -> str:
    return DEGENERATE


@warning
def wilson_in_place_of(method: str, n_trials: int) -> str:
    return (
        f"The scores do not vary, so the {method} interval is degenerate. This is a "
        f"Wilson interval with n = {n_trials}."
    )


@warning
def few_errors(method: str, limit: int) -> str:
    return (
        f"The {method} interval rests on the equivalent of fewer than {limit} errors "
        "or successes, and is then often too narrow. The default, 'auto', allows for "
        "that."
    )


@warning
def small_class(label: str, count: int, noun: str) -> str:
    return (
        f"Class {label} has only {format_count(count, noun)}. On so few, this test can "
        'call equal models different too often. Use method="auto".'
    )


@warning
def rows_are_a_series(method: str) -> str:
    return (
        f'method="{method}" takes the rows to be independent, but they follow the '
        "training rows and neighbouring errors are alike, as in a time series. Use "
        'method="auto".'
    )
