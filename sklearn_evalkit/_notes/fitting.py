"""Notes on how the models were fitted."""

from ._note import warning


@warning
def eval_set_may_hold_test_rows(parameter: str) -> str:
    return (
        f"{parameter} may hold rows of X: its values cannot be read, or could match "
        "by chance. If it does, the model stops early on its test rows and its score "
        f"is too good. To be safe, drop {parameter} and wrap the model in "
        "EarlyStopping."
    )
