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
        fix += ', or give them equal weight, by sample_weight or estimand="groups"'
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
def withheld(reason: str) -> str:
    return f"No interval: {reason.removesuffix('.')}."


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
    return (
        "The interval is degenerate: the scores show no variation, so it has no width "
        "and understates the uncertainty. Use more data, or a metric with finer steps."
    )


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


@info
def taken_for_a_series() -> str:
    return (
        "The test rows all come after the training rows, and neighbouring errors are "
        "dependent, so they are taken for a time series."
    )


@info
def assumes_stationarity() -> str:
    return (
        "This assumes a stationary process: a lasting change in the data is not "
        "allowed for."
    )


@warning
def too_dependent(n_times: int, effective: int) -> str:
    return (
        "No interval and no test: the losses are strongly autocorrelated, so the "
        f"{n_times:,} time points tested give an effective sample size of about "
        f"{effective}. Test on a longer period."
    )


@warning
def too_few_times(n_times: int) -> str:
    return (
        f"With only {n_times} time points tested, their autocorrelation cannot be "
        "measured well, so an interval may be too narrow and a p-value too small. Test "
        "on a longer period."
    )


@warning
def diebold_mariano_caution(text: str) -> str:
    return text
