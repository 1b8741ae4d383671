"""Notes on a bias-variance decomposition, and on the instability of predictions."""

from ._note import info, warning


@info
def noise_from_duplicates(n_duplicates: int, n_rows: int) -> str:
    return (
        f"The noise is estimated from the {n_duplicates:,} of {n_rows:,} test rows "
        "that have the same features as another row predicted by the same fits. It is "
        "a lower bound, and the bias includes the rest."
    )


@info
def no_noise_term() -> str:
    return "This definition has no noise term."


@info
def terms_do_not_add_up(predictions: str) -> str:
    return (
        "These terms do not add up to the loss. The bias is the boundary bias of the "
        f"predicted {predictions}, which is negative on the correct side of 1/2."
    )


@warning
def clipped_probabilities(smallest: float) -> str:
    return (
        "Some fits gave the observed class a probability of zero, so the log loss and "
        f"its terms depend on the clipping at {smallest:.0e}. Calibrate the model, or "
        "choose method='kohavi_wolpert'."
    )


@info
def no_standard_errors() -> str:
    return "Standard errors need at least two test rows, or two groups."


@info
def stratified_training_sets() -> str:
    return (
        "The training sets are stratified, so the variance leaves out the effect of "
        "class proportions that change from sample to sample, and the bias includes "
        "it. Use cv=None to measure the whole variance."
    )


@info
def duplicates_in_training_sets() -> str:
    return (
        "The training sets hold duplicates of rows, which distorts the variance of "
        "nearest-neighbour and other local models."
    )


@info
def training_sets_overlap() -> str:
    return (
        "The variance compares fits whose training sets overlap. They differ less than "
        "independent fits would, so some of the variance is counted as bias."
    )


@warning
def training_sets_mostly_overlap() -> str:
    return (
        "The training sets share more than two thirds of their rows, so most of the "
        "variance is hidden and counted as bias. Use cv=None."
    )


@info
def few_fits_per_row(minimum: int) -> str:
    return (
        f"Most rows are predicted by fewer than {minimum} fits. Their typical "
        "prediction is then noisy, so some of the variance is counted as bias."
    )


@info
def partners_of_failed_fits_left_out() -> str:
    return "For each failed fit, the other fit of its pair is left out too."


@warning
def rows_lost_to_failed_fits() -> str:
    return (
        "Failed fits left some rows without two predictions. The terms describe only "
        "the other rows, which may be the easier ones."
    )


@info
def nothing_to_decompose(reason: str) -> str:
    return reason


@warning
def too_few_bootstrap_models(n_models: int, needed: int) -> str:
    return (
        f"The ranges are too narrow, because the number of bootstrap models is only "
        f"{n_models:,}. Evaluate with at least {needed:,} resamples, or lower "
        "confidence_level."
    )
