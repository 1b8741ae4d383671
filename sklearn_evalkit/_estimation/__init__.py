"""How good is this model, give or take?"""

from ._error_estimator import ErrorEstimator
from ._options import (
    BolsteringMethod,
    CVMethod,
    HoldoutMethod,
    ParametricBootstrapMethod,
    Point632Method,
    SmoothedBootstrapMethod,
)
from ._procedure import estimate_metric
from ._result import ErrorEstimateResult

__all__ = [
    "BolsteringMethod",
    "CVMethod",
    "ErrorEstimateResult",
    "ErrorEstimator",
    "HoldoutMethod",
    "ParametricBootstrapMethod",
    "Point632Method",
    "SmoothedBootstrapMethod",
    "estimate_metric",
]
