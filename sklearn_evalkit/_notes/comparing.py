"""Notes on comparisons of models."""

from .._utils._result import format_count, format_number
from ._note import info, warning


@warning
def all_fits_failed() -> str:
    return "All fits failed, so the model is left out of the comparison."


@warning
def no_variance() -> str:
    return (
        "The difference is not zero but shows no variation, so no variance could be "
        "estimated and nothing can be concluded; the p-value is set to 1. Use more "
        "data, or a metric with finer steps."
    )


@warning
def uncorrected_test(method: str) -> str:
    return (
        f'method="{method}" ignores that the training sets overlap, so it rejects too '
        'often: it calls equal models different. Use method="auto".'
    )


@info
def standard_error_too_small(test: str, pvalue: float) -> str:
    return (
        f"The per-row losses show that the standard error of the {test} is much too "
        f'small here. method="auto" gives p = {format_number(pvalue)}.'
    )


@warning
def verdicts_overturned(test: str, verdicts: str) -> str:
    return (
        f"The per-row losses show that the standard error of the {test} is much too "
        f'small, and method="auto" does not find these verdicts: {verdicts}.'
    )


@info
def conservative_t_disagrees(test: str, pvalue: float) -> str:
    return (
        f"This verdict does not survive the conservative t (p = "
        f"{format_number(pvalue)}). The {test} rejects too often for unstable "
        "learners, such as one nearest neighbour."
    )


@info
def conservative_t_disagrees_on(verdicts: str) -> str:
    return f"These verdicts do not survive the conservative t: {verdicts}."


@info
def correction_sharper_than_intervals(correction: str, verdicts: str) -> str:
    return (
        f"These verdicts stand though their intervals include zero: {verdicts}. The "
        f"intervals hold jointly by Bonferroni's rule, and the {correction} correction "
        "of the p-values has more power."
    )


@info
def no_posterior() -> str:
    return "The differences do not vary, so there is no posterior."


@info
def compared_by_distance(target: float) -> str:
    return f"The models are compared by their distance from {target:g}."


@info
def compares_fitted_models() -> str:
    return (
        "This compares the models as fitted on one training set. With another, the "
        "verdict could differ."
    )


@info
def compares_out_of_bag() -> str:
    return (
        "This compares the models as fitted on resamples, which hold about 63% of the "
        "rows."
    )


@info
def failed_splits_may_be_hard() -> str:
    return (
        "The splits on which a model failed may be the hard ones, so the rest may "
        "flatter it."
    )


@info
def pairs_use_different_splits() -> str:
    return (
        "Each pair is tested on the splits that both have a score for, so a difference "
        "need not be that of the two means."
    )


@info
def rejects_against_the_mean() -> str:
    return (
        "The test rejects, but not in the direction of the mean difference, so no "
        "winner is named."
    )


@info
def too_few_to_rank(n_ranked: int, alpha: float) -> str:
    return (
        f"With {format_count(n_ranked, 'value')} to rank, Wilcoxon's test can never "
        f"reach alpha = {alpha:g}. Use more folds."
    )


@info
def interval_and_pvalue_disagree() -> str:
    return (
        "The interval and the p-value disagree about zero. This test has no interval "
        "of its own, so the two come from different formulas."
    )
