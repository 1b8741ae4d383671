"""Formulas for losses that follow one another in time."""

from ._blocks import (
    block_standard_error,
    block_starts,
    effective_length,
)
from ._dependence import is_dependent
from ._diebold_mariano import diebold_mariano_test
from ._timeline import Timeline

__all__ = [
    "Timeline",
    "block_standard_error",
    "block_starts",
    "diebold_mariano_test",
    "effective_length",
    "is_dependent",
]
