"""Notes on the calibration of risks."""

from .._utils._result import format_count
from ._note import info, warning


@warning
def certain_risks_were_wrong(n_certain: int, n_risks: int, n_wrong: int) -> str:
    return (
        f"{n_certain:,} of {format_count(n_risks, 'risk')} are exactly 0 or 1, and "
        f"{n_wrong:,} of these were wrong. They have no logit, so the calibration "
        "slope and curve leave them out. CalibratedClassifierCV gives risks that are "
        "not certain."
    )


@warning
def measure_undefined(measure: str, reason: str) -> str:
    return f"The {measure} is undefined, as {reason}."


@warning
def optimism_cannot_be_corrected(measure: str) -> str:
    return (
        f"The {measure} cannot be corrected for optimism, as it is undefined on the "
        "model's own training rows. Evaluate by cross-validation instead."
    )


@info
def corrected_for_optimism() -> str:
    return (
        "The slope, intercept and any O:E ratio are corrected for optimism. The rest "
        "describes the out-of-bag predictions, whose models saw fewer distinct rows "
        "and so calibrate a little worse."
    )
