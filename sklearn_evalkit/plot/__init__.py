"""Displays that draw plain arrays. They need matplotlib only when they draw."""

from ._audit import AuditDisplay
from ._bias_variance import BiasVarianceCurveDisplay, BiasVarianceDisplay
from ._calibration import CalibrationCurveDisplay
from ._chance import ChanceDisplay
from ._confidence import ConfidenceDisplay
from ._confusion import ConfusionMatricesDisplay
from ._critical_difference import CriticalDifferenceDisplay
from ._decision_curve import DecisionCurveDisplay
from ._difference_posterior import DifferencePosteriorDisplay
from ._estimates import ErrorEstimateDisplay
from ._forest import ForestDisplay
from ._instability import InstabilityDisplay
from ._leaderboard import LeaderboardDisplay
from ._learning_curve import LearningCurveDisplay
from ._nested_scores import NestedScoresDisplay
from ._over_time import OverTimeDisplay
from ._paired_scores import PairedScoresDisplay
from ._pvalue_matrix import PValueMatrixDisplay
from ._quantile_calibration import QuantileCalibrationDisplay
from ._residuals import ResidualsDisplay
from ._roc import PrecisionRecallSpreadDisplay, RocSpreadDisplay
from ._selection import SelectionDisplay
from ._simplex import SimplexDisplay
from ._subgroups import SubgroupDisplay
from ._summary import SummaryDisplay
from ._thresholds import ClassScoresDisplay, ThresholdCurveDisplay

__all__ = [
    "AuditDisplay",
    "BiasVarianceCurveDisplay",
    "BiasVarianceDisplay",
    "CalibrationCurveDisplay",
    "ChanceDisplay",
    "ClassScoresDisplay",
    "ConfidenceDisplay",
    "ConfusionMatricesDisplay",
    "CriticalDifferenceDisplay",
    "DecisionCurveDisplay",
    "DifferencePosteriorDisplay",
    "ErrorEstimateDisplay",
    "ForestDisplay",
    "InstabilityDisplay",
    "LeaderboardDisplay",
    "LearningCurveDisplay",
    "NestedScoresDisplay",
    "OverTimeDisplay",
    "PValueMatrixDisplay",
    "PairedScoresDisplay",
    "PrecisionRecallSpreadDisplay",
    "QuantileCalibrationDisplay",
    "ResidualsDisplay",
    "RocSpreadDisplay",
    "SelectionDisplay",
    "SimplexDisplay",
    "SubgroupDisplay",
    "SummaryDisplay",
    "ThresholdCurveDisplay",
]
