"""The predictions that refitting would give, computed with fewer fits.

A shortcut is chosen by the estimator's exact type and parameters, and raises
`Declined` with its reason where it does not apply. There are three kinds.

- A *family* (the table in `_propose.py`) answers all the splits of a job at once. It
  bounds the rounding error of what it computes, and `Answers` marks a split for refit
  if that error could change a label or exceed `TOLERANCE`.
- A *grid* (the table in `_grids.py`) answers several candidates on one split, from
  whatever their pipeline's first steps made of the rows.
- `Tokens` stands in for a first step, and gives its output bit for bit.

To add a family or a grid, write one module and add a row to its table. The property
tests find it there.
"""

from ._answers import TOLERANCE, Proposal, agree, is_close
from ._fold import Fold
from ._grids import GridShortcut, grid_key, grid_of
from ._parameters import identity, steps_of
from ._problem import Declined
from ._propose import propose
from ._text import Tokens, is_vectorizer

__all__ = [
    "TOLERANCE",
    "Declined",
    "Fold",
    "GridShortcut",
    "Proposal",
    "Tokens",
    "agree",
    "grid_key",
    "grid_of",
    "identity",
    "is_close",
    "is_vectorizer",
    "propose",
    "steps_of",
]
