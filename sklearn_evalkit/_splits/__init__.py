"""Plans: the splits of a data set, and the design that they form."""

from .._data._dataset import Dataset, check_weights, make_data
from ._defaults import (
    AllRows,
    AutoFolds,
    BootstrapSamples,
    DefaultPlan,
    Folds,
    Forward,
    Holdouts,
    OneOut,
)
from ._designs import FORWARD, HOLDOUT, OTHER, Design, design_named
from ._drawing import (
    bootstrap_plan,
    holdout_plan,
    kfold_plan,
    loo_plan,
    rarest_class,
    require_scorable_splits,
    resubstitution_plan,
    splits_lacking_a_class,
)
from ._forward import forward_cv_within, named_times
from ._halves import half_means, halves_plan
from ._plan import (
    Plan,
    Source,
    gather_segments,
    offsets_of,
    plan_from_folds,
    plan_from_rows,
)
from ._planning import make_plan
from ._recognition import plan_from_splits

__all__ = [
    "FORWARD",
    "HOLDOUT",
    "OTHER",
    "AllRows",
    "AutoFolds",
    "BootstrapSamples",
    "Dataset",
    "DefaultPlan",
    "Design",
    "Folds",
    "Forward",
    "Holdouts",
    "OneOut",
    "Plan",
    "Source",
    "bootstrap_plan",
    "check_weights",
    "design_named",
    "forward_cv_within",
    "gather_segments",
    "half_means",
    "halves_plan",
    "holdout_plan",
    "kfold_plan",
    "loo_plan",
    "make_data",
    "make_plan",
    "named_times",
    "offsets_of",
    "plan_from_folds",
    "plan_from_rows",
    "plan_from_splits",
    "rarest_class",
    "require_scorable_splits",
    "resubstitution_plan",
    "splits_lacking_a_class",
]
