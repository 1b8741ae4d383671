"""Notes on how the models were fitted."""

from ._note import info, warning


@warning
def eval_set_may_hold_test_rows(parameter: str) -> str:
    return (
        f"{parameter} may hold rows of X: its values cannot be read, or could match "
        "by chance. If it does, the model stops early on its test rows and its score "
        f"is too good. To be safe, drop {parameter} and wrap the model in "
        "EarlyStopping."
    )


@info
def only_fit_failed(fit: str, error: str) -> str:
    return f"{fit} failed: {error}"


@info
def fits_failed(n_failed: int, n_fits: int, model: str, first_error: str) -> str:
    return (
        f"{n_failed} of {n_fits:,} fits of {model} failed and are left out. The first "
        f"error: {first_error}"
    )
