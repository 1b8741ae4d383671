"""Why a model is wrong: bias and variance."""

from ._curve import bias_variance_curve
from ._decomposer import BiasVarianceDecomposer
from ._results import BiasVarianceCurveResult, BiasVarianceResult
from ._splitters import DisjointPairsCV, KohaviWolpertCV

__all__ = [
    "BiasVarianceCurveResult",
    "BiasVarianceDecomposer",
    "BiasVarianceResult",
    "DisjointPairsCV",
    "KohaviWolpertCV",
    "bias_variance_curve",
]
