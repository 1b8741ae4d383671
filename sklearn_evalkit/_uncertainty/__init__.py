"""From records to an estimate, a standard error, degrees of freedom and a transform.

::

    record, metric -> Average -> Contributions -> a variance estimator -> Inference

Intervals, tests, margins, posteriors and the one-standard-error band are all read off
an `Estimate`, so they cannot disagree. Nothing here fits a model or warns.
"""

from ._averaging import (
    Average,
    mean_score,
    undefined_notes,
    unscorable,
    with_estimand,
)
from ._contributions import Contributions
from ._difference import subtract
from ._estimate import Estimate, no_interval
from ._estimators import infer, infer_contributions
from ._fold_scores import from_split_scores
from ._jackknife import is_cheap, is_smooth
from ._paired_bootstrap import PairedResamples
from ._pooling import has_groups, must_pool, pools_ranks, should_pool
from ._published import (
    conservative_t,
    conservative_z,
    corrected_t,
    is_much_narrower,
    nested_cv,
    wald,
)
from ._resampler import Resamples
from ._runs import HeldOutScore
from ._small_samples import allow_for_few_errors, small_class_notes
from ._test_set import on_test_set
from ._transforms import Given, Transform
from ._units import independent_units

__all__ = [
    "Average",
    "Contributions",
    "Estimate",
    "Given",
    "HeldOutScore",
    "PairedResamples",
    "Resamples",
    "Transform",
    "allow_for_few_errors",
    "conservative_t",
    "conservative_z",
    "corrected_t",
    "from_split_scores",
    "has_groups",
    "independent_units",
    "infer",
    "infer_contributions",
    "is_cheap",
    "is_much_narrower",
    "is_smooth",
    "mean_score",
    "must_pool",
    "nested_cv",
    "no_interval",
    "on_test_set",
    "pools_ranks",
    "should_pool",
    "small_class_notes",
    "subtract",
    "undefined_notes",
    "unscorable",
    "wald",
    "with_estimand",
]
