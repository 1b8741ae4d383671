"""Tests of whether one model is better than another, on one data set."""

from ._many import ModelComparison
from ._many_result import ModelComparisonResult
from ._paired import PairedModelTest
from ._paired_result import PairedTestResult

__all__ = [
    "ModelComparison",
    "ModelComparisonResult",
    "PairedModelTest",
    "PairedTestResult",
]
