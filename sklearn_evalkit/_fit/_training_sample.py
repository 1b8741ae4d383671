"""The training sample: a few of its own training rows that a fit predicts as well.

How the score on these rows moves from fit to fit shows how much the training data add
to the variance of a cross-validated score. See ``_uncertainty/_training_effect.py``.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .._data._target import Responses
from .._predictions import PredictionBatch
from .._splits import Plan, offsets_of

# A checkpoint stores the sample's responses without their rows. Changing which rows
# are sampled, or by which fits, therefore needs a new version of its log of fits.
MAX_ROWS, MAX_FITS = 500, 30


def can_be_sampled(plan: Plan) -> bool:
    """Whether the default variance of this plan reads a training sample."""
    return plan.is_resampled and len(plan) > 2


def sample_mask(n_samples: int) -> np.ndarray:
    """The rows that may be sampled. They are the same for every fit and model."""
    # RandomState, because NumPy promises that its stream will never change.
    return np.random.RandomState(0).permutation(n_samples) < MAX_ROWS


def sampled_rows(mask: np.ndarray | None, number: int, train: np.ndarray) -> np.ndarray:
    """The training rows that the split with this number predicts."""
    return train[:0] if mask is None or number >= MAX_FITS else train[mask[train]]


def with_sample_tested(plan: Plan, samples: list[np.ndarray]) -> Plan:
    """A plan with the same fits, whose test rows are followed by the sampled rows.

    A shortcut answers such a plan in one pass.
    """
    parts = [part for i, rows in enumerate(samples) for part in (plan.test(i), rows)]
    listed = plan.trains or (None,) * len(plan)
    return replace(
        plan,
        test_rows=np.concatenate(parts),
        offsets=plan.offsets + offsets_of([len(rows) for rows in samples]),
        trains=tuple(
            plan.train(i) if len(rows) else listed[i] for i, rows in enumerate(samples)
        ),
    )


def separate(
    responses: Responses, plan: Plan, samples: list[np.ndarray]
) -> tuple[Responses, list[Responses]]:
    """Undo `with_sample_tested`: the test rows' responses, and each sample's."""
    sizes = np.column_stack([plan.test_sizes, [len(rows) for rows in samples]])
    edges = offsets_of(sizes.ravel()).tolist()
    parts = [
        {name: values[start:stop] for name, values in responses.items()}
        for start, stop in pairwise(edges)
    ]
    return _concatenate(parts[::2]), parts[1::2]


def as_batch(
    samples: list[np.ndarray], responses: list[Responses | None]
) -> PredictionBatch | None:
    """One segment for each split, which is empty where a fit has no responses."""
    rows = [
        own if sampled else own[:0]
        for own, sampled in zip(samples, responses, strict=True)
    ]
    present = [
        sampled
        for own, sampled in zip(rows, responses, strict=True)
        if sampled and len(own)
    ]
    if not present:
        return None
    offsets = offsets_of([len(own) for own in rows])
    return PredictionBatch(np.concatenate(rows), offsets, _concatenate(present))


def _concatenate(parts: list[Responses]) -> Responses:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
