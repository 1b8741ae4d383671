"""Notes on comparisons of models."""

from ._note import warning


@warning
def all_fits_failed() -> str:
    return "All fits failed, so the model is left out of the comparison."
